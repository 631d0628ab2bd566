"""Support vector data description: the smallest ball around most of the points.

r is the squared radius, which keeps the problem convex. C is the price of a point outside: one
number, one number a point, or None to leave no point outside. The kernel options are
scikit-learn's: kernel, gamma, degree and coef0.
"""

from typing import Any

import cvxpy as cp
import numpy as np

from ... import inputs
from ...arithmetic.numbers import ALLOWANCE
from ...errors import InputError
from ...formulations.formulation import Assumption, formulation
from ...inputs import Array
from ..notation import features, gram, named, total
from .outliers import OutlierTask
from .task import DualTask, HardTask, OneClassTask
from .task import SvddTask as Task

HARD = Assumption(lambda C=None: C is None or np.min(C) >= 1, "C >= 1")
ROOM = Assumption(
    lambda X, C=None: C is None or np.mean(C) * len(X) >= 1 - ALLOWANCE,
    "C >= 1/n, or it is infeasible",
)


def spread(alpha: cp.Variable, X: Array, kernel: Any = "linear", **options: Any) -> cp.Expression:
    """sum_i alpha_i k(x_i, x_i) - sum_ij alpha_i alpha_j k(x_i, x_j)."""
    if kernel == "linear":
        return np.sum(X**2, axis=1) @ alpha - cp.sum_squares(X.T @ alpha)
    K = named("K", gram(X, kernel=kernel, **options))
    return cp.diag(K) @ alpha - cp.quad_form(alpha, cp.psd_wrap(K))


def simplex(alpha: cp.Variable, C: Any = None) -> list[cp.Constraint]:
    constraints = [
        (cp.sum(alpha) == 1).set_label("nu: weights sum to one"),
        (alpha >= 0).set_label("s: weights are not negative"),
    ]
    if C is not None and np.all(np.isfinite(C)):
        constraints.append((alpha <= C).set_label("xi: weights are at most C"))
    return constraints


@formulation(task=Task, quantity="least_cost", algorithms={"SMO": Task.by_smo})
def primal(X: Array, C: Any, **kernel: Any) -> cp.Problem:
    """Trade the squared radius against the squared distances that stick out."""
    if C is None or np.all(np.isinf(C)):
        return hard_primal(X, **kernel)
    X = features(X, **kernel)
    a, r = cp.Variable(X.shape[1], name="a"), cp.Variable(name="r")
    xi = cp.Variable(len(X), name="xi")
    constraints = [
        (cp.sum_squares(X - a[None], axis=1) <= r + xi).set_label("alpha: inside the ball"),
        (xi >= 0).set_label("beta: slacks are not negative"),
        (r >= 0).set_label("mu: the squared radius is not negative"),
    ]
    return cp.Problem(cp.Minimize(r + total(xi, C)), constraints)


@formulation(
    task=DualTask, quantity="least_cost", algorithms={"SMO": DualTask.by_smo}, assumes=ROOM
)
def dual(X: Array, C: Any, **kernel: Any) -> cp.Problem:
    """Spread the weights as widely as possible, with at most C on any point."""
    alpha = cp.Variable(len(X), name="alpha")
    return cp.Problem(cp.Maximize(spread(alpha, X, **kernel)), simplex(alpha, C))


@formulation(task=HardTask, quantity="least_cost", algorithms={"SMO": Task.by_smo}, assumes=HARD)
def hard_primal(X: Array, C: Any = None, **kernel: Any) -> cp.Problem:
    """Find the smallest ball that holds every point."""
    X = features(X, **kernel)
    a, r = cp.Variable(X.shape[1], name="a"), cp.Variable(name="r")
    inside = (cp.sum_squares(X - a[None], axis=1) <= r).set_label("alpha: inside the ball")
    return cp.Problem(cp.Minimize(r), [inside])


@formulation(task=HardTask, quantity="least_cost", algorithms={"SMO": Task.by_smo}, assumes=HARD)
def hard_dual(X: Array, C: Any = None, **kernel: Any) -> cp.Problem:
    """Weigh the points so that they spread as widely as possible."""
    alpha = cp.Variable(len(X), name="alpha")
    return cp.Problem(cp.Maximize(spread(alpha, X, **kernel)), simplex(alpha))


@formulation(
    task=OneClassTask,
    quantity="least_norm",
    algorithms={"SMO": OneClassTask.norm_by_smo},
    assumes=ROOM,
)
def one_class_svm(X: Array, C: Any, **kernel: Any) -> cp.Problem:
    """Solve the nu one-class SVM, with C = 1/(nu n). For constant k(x, x) it has SVDD's alpha."""
    K = cp.psd_wrap(named("K", gram(X, **kernel)))
    alpha = cp.Variable(len(X), name="alpha")
    return cp.Problem(cp.Minimize(cp.quad_form(alpha, K) / 2), simplex(alpha, C))


@formulation(
    task=OutlierTask, quantity="least_cost_with_outliers", algorithms={"SMO": OutlierTask.by_smo}
)
def with_outliers(X: Array, C: Any, outliers: Array | None = None, **kernel: Any) -> cp.Problem:
    """Keep known outliers out of the ball. That is convex in s = r - |a|^2."""
    X, t = features(X, **kernel), 1 if outliers is None else 1 - 2 * np.asarray(outliers, float)
    a, s = cp.Variable(X.shape[1], name="a"), cp.Variable(name="s")
    xi = cp.Variable(len(X), name="xi", nonneg=True)
    beyond = np.sum(X**2, axis=1) - 2 * X @ a - s  # the squared distance less r
    sides = (cp.multiply(t, beyond) <= xi).set_label("alpha: each point on its side")
    return cp.Problem(cp.Minimize(s + cp.sum_squares(a) + total(xi, C)), [sides])


def defaults(X: Array, nu: float | None = None, **given: Any) -> dict[str, Any]:
    """On the command line, C follows from nu, which is 0.1 unless either is given."""
    if "C" in given and nu is not None:
        raise InputError("Set C or nu, not both: C = 1/(nu n).")
    return {"C": 1 / (inputs.positive(0.1 if nu is None else nu, "nu") * len(X))} | given
