"""Gaussian classes that share one covariance. Their posterior is a softmax of linear scores.

The value is minus the log-likelihood of x given its class, per point, without the constant
(d/2) log 2 pi. It is convex in the natural parameters: the precision Lambda and H = Lambda M,
where M has the class means as columns.
"""

import cvxpy as cp
import numpy as np

from ...errors import NotApplicableError
from ...formulations.formulation import formulation
from ...inputs import Array
from ...solution import Outcome
from ..notation import named, one_hot
from .task import GenerativeTask as Task

MAX_FEATURES = 60  # beyond which the semidefinite program takes minutes


@formulation(task=Task, quantity="least_surprise")
def likelihood(X: Array, y: Array) -> cp.Problem:
    """Maximise the likelihood in the natural parameters."""
    (n, d), T = X.shape, one_hot(y)
    if d > MAX_FEATURES:
        raise NotApplicableError(f"This takes at most {MAX_FEATURES} features. Use closed_form.")
    S, B = named("S", X.T @ X / n), named("B", X.T @ T / n)  # second and first moments
    root = named("D", np.diag(np.sqrt(T.mean(axis=0))))  # of the class shares
    Lambda, H = cp.Variable((d, d), name="Lambda", symmetric=True), cp.Variable(B.shape, name="H")
    normaliser = (cp.matrix_frac(H @ root, Lambda) - cp.log_det(Lambda)) / 2
    fit = cp.sum(cp.multiply(B, H)) - cp.sum(cp.multiply(S, Lambda)) / 2
    return cp.Problem(cp.Minimize(normaliser - fit))


@formulation(task=Task, quantity="least_surprise", statement=r"\mu_k = m_k, \quad \Sigma = S_W / n")
def closed_form(X: Array, y: Array) -> Outcome:
    """Take the class means and the pooled covariance."""
    T = one_hot(y)
    M = X.T @ T / T.sum(axis=0)
    deviations = X - T @ M.T
    Lambda = np.linalg.inv(deviations.T @ deviations / len(X))
    squares = np.sum(deviations @ Lambda * deviations) / len(X)
    value = (squares - np.linalg.slogdet(Lambda)[1]) / 2
    return Outcome(value, {"Lambda": Lambda, "H": Lambda @ M})
