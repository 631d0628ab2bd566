"""The perceptron: find w with t_i w'phi_i > 0 for every point, where phi_i = (1, x_i).

Z has the rows t_i phi_i, so Z w holds the margins. With K classes, w holds all K weight vectors,
and Z has one row for each point and each class that it must beat.
"""

import cvxpy as cp
import numpy as np

from ... import inputs
from ...algorithms.rows import Rows
from ...formulations.formulation import formulation
from ...inputs import Array
from ...solution import Outcome
from ..notation import class_codes, named, one_hot, total, with_ones
from . import update_rule as rule
from .task import MarginTask, UpdateTask
from .task import PerceptronTask as Task


def signed_rows(X: Array, y: Array) -> Array:
    rows = Rows(np.asarray(X, dtype=float), class_codes(y))
    inputs.require_small(len(rows) * rows.width, "The matrix Z", "Use lo.Perceptron.")
    return rows[:]


@formulation(task=Task, quantity="separator_exists", algorithms={"NNLS": Task.separator_by_nnls})
def feasibility(X: Array, y: Array) -> cp.Problem:
    """Give every point a margin of 1, which any separator does once it is scaled."""
    Z = named("Z", signed_rows(X, y))
    w = cp.Variable(Z.shape[1], name="w")
    return cp.Problem(cp.Minimize(0), [(Z @ w >= 1).set_label("lambda: margins")])


@formulation(
    task=Task, quantity="common_point_exists", algorithms={"NNLS": Task.common_point_by_nnls}
)
def alternative(X: Array, y: Array) -> cp.Problem:
    """Find a point in both convex hulls. There is one exactly when there is no separator."""
    Z = named("Z", signed_rows(X, y))
    lam = cp.Variable(Z.shape[0], name="lambda")
    constraints = [
        (Z.T @ lam == 0).set_label("v: the hulls meet"),
        (cp.sum(lam) == 1).set_label("nu: shares sum to one"),
        (lam >= 0).set_label("mu: shares are not negative"),
    ]
    return cp.Problem(cp.Minimize(0), constraints)


@formulation(task=Task, quantity="least_violation", algorithms={"IPM": Task.violation_by_ipm})
def least_violation(X: Array, y: Array, weights: Array | None = None) -> cp.Problem:
    """Miss the margins by as little as possible. The optimum is 0 just for separable data."""
    Z = named("Z", signed_rows(X, y))
    w, xi = cp.Variable(Z.shape[1], name="w"), cp.Variable(Z.shape[0], name="xi")
    costs = None if weights is None else np.repeat(weights, xi.size // len(X))
    constraints = [
        (Z @ w >= 1 - xi).set_label("lambda: margins"),
        (xi >= 0).set_label("mu: violations are not negative"),
    ]
    return cp.Problem(cp.Minimize(total(xi, costs)), constraints)


@formulation(task=MarginTask, quantity="shortest", algorithms={"NNLS": MarginTask.primal_by_nnls})
def max_margin_primal(X: Array, y: Array) -> cp.Problem:
    """Find the shortest separator. Its margin is gamma = 1/|w|, and the bias counts in |w|."""
    Z = named("Z", signed_rows(X, y))
    w = cp.Variable(Z.shape[1], name="w")
    margins = (Z @ w >= 1).set_label("alpha: margins")
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2), [margins])


@formulation(task=MarginTask, quantity="shortest", algorithms={"NNLS": MarginTask.dual_by_nnls})
def max_margin_dual(X: Array, y: Array) -> cp.Problem:
    """Weigh the points that hold the margin. Then w = Z'alpha."""
    Z = named("Z", signed_rows(X, y))
    alpha = cp.Variable(Z.shape[0], name="alpha")
    gain = cp.sum(alpha) - cp.sum_squares(Z.T @ alpha) / 2
    return cp.Problem(cp.Maximize(gain), [(alpha >= 0).set_label("s: weights are not negative")])


@formulation(task=Task, quantity="separator_exists", algorithms={"NNLS": Task.scores_by_nnls})
def multiclass(X: Array, y: Array) -> cp.Problem:
    """Make each point's own score beat the score of every other class by 1."""
    Phi, T = named("Phi", with_ones(X)), named("T", one_hot(y))
    W = cp.Variable((Phi.shape[1], T.shape[1]), name="W")
    own = cp.sum(cp.multiply(T, Phi @ W), axis=1, keepdims=True)
    return cp.Problem(cp.Minimize(0), [(own >= Phi @ W + 1 - T).set_label("Lambda: margins")])


@formulation(
    task=UpdateTask,
    quantity="separator_exists",
    statement=r"w \leftarrow w + \eta\, t_i \phi_i "
    r"\quad \text{while some } t_i w^\top \phi_i \le 0",
)
def update_rule(X: Array, y: Array, eta: float = 1.0, max_epochs: int = 1000) -> Outcome:
    """Add each misclassified point to w. The trace lists them, and the value counts mistakes."""
    Z = signed_rows(X, y)
    run = rule.run(Z, eta, max_epochs)
    return run.outcome(float(np.sum(Z @ run.w <= 0)))
