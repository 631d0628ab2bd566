"""Bayesian logistic regression for two classes, by the Laplace approximation.

The prior is w ~ N(0, C I), and is flat in the bias. The posterior is taken to be the Gaussian
at its mode, with the inverse Hessian as its covariance.
"""

import cvxpy as cp

from ...formulations.formulation import formulation
from ...inputs import Array
from ..notation import named, signs
from .task import BayesianTask as Task


@formulation(task=Task, quantity="least_energy", algorithms={"NEWTON": Task.mode_by_newton})
def mode(X: Array, y: Array, C: float = 1.0) -> cp.Problem:
    """Minimise minus the log of the prior times the likelihood."""
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    margins = cp.multiply(named("t", signs(y)), X @ w + b)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / (2 * C) + cp.sum(cp.logistic(-margins))))
