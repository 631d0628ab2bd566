"""The support vector machine: the widest margin, less a price C for each point that falls short.

t is -1 or 1 for the two classes. C is one number, or one number a point. The kernel options are
scikit-learn's: kernel, gamma, degree and coef0.
"""

from typing import Any

import cvxpy as cp

from ...formulations.formulation import formulation
from ...inputs import Array
from ..notation import features, gram, named, signs, total
from .task import HardTask, NuTask
from .task import SvmTask as Task


def margins(X: Array, y: Array, **kernel: Any) -> tuple[cp.Variable, cp.Expression]:
    """The weights w, and each point's margin t_i (w'x_i + b)."""
    X = features(X, **kernel)
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    return w, cp.multiply(named("t", signs(y)), X @ w + b)


def squared_length(beta: cp.Expression, X: Array, kernel: Any = "linear", **options: Any) -> Any:
    """|w|^2 for w = sum_i beta_i phi(x_i)."""
    if kernel == "linear":
        return cp.sum_squares(X.T @ beta)
    return cp.quad_form(beta, cp.psd_wrap(named("K", gram(X, kernel=kernel, **options))))


@formulation(task=Task, quantity="least_cost", algorithms={"SMO": Task.primal_by_smo})
def primal(X: Array, y: Array, C: Any, **kernel: Any) -> cp.Problem:
    """Trade the length of w against the amounts by which points miss a margin of 1."""
    (w, margin), xi = margins(X, y, **kernel), cp.Variable(len(y), name="xi")
    constraints = [
        (margin >= 1 - xi).set_label("alpha: margins"),
        (xi >= 0).set_label("mu: slacks are not negative"),
    ]
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + total(xi, C)), constraints)


@formulation(task=Task, quantity="least_cost", algorithms={"SMO": Task.by_smo})
def dual(X: Array, y: Array, C: Any, **kernel: Any) -> cp.Problem:
    """Weigh the points that hold the margin, with at most C on each."""
    t, alpha = named("t", signs(y)), cp.Variable(len(y), name="alpha")
    gain = cp.sum(alpha) - squared_length(cp.multiply(t, alpha), X, **kernel) / 2
    constraints = [
        (t @ alpha == 0).set_label("b: the classes balance"),
        (alpha >= 0).set_label("s: weights are not negative"),
        (alpha <= C).set_label("xi: weights are at most C"),
    ]
    return cp.Problem(cp.Maximize(gain), constraints)


@formulation(task=Task, quantity="least_cost", algorithms={"SMO": Task.primal_by_smo})
def hinge(X: Array, y: Array, C: Any, **kernel: Any) -> cp.Problem:
    """Write each slack as the hinge loss that it is."""
    w, margin = margins(X, y, **kernel)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + total(cp.pos(1 - margin), C)))


@formulation(task=HardTask, quantity="least_length")
def hard_primal(X: Array, y: Array, C: Any = None, **kernel: Any) -> cp.Problem:
    """Give every point a margin of 1, whatever C is. That needs separable classes."""
    w, margin = margins(X, y, **kernel)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2), [(margin >= 1).set_label("alpha")])


@formulation(task=HardTask, quantity="least_length")
def hard_dual(X: Array, y: Array, C: Any = None, **kernel: Any) -> cp.Problem:
    """Weigh the points that hold the margin, without a cap."""
    t, alpha = named("t", signs(y)), cp.Variable(len(y), name="alpha")
    gain = cp.sum(alpha) - squared_length(cp.multiply(t, alpha), X, **kernel) / 2
    return cp.Problem(cp.Maximize(gain), [t @ alpha == 0, alpha >= 0])


@formulation(task=NuTask, quantity="least_nu_cost")
def nu_primal(X: Array, y: Array, C: Any = None, nu: float = 0.25, **kernel: Any) -> cp.Problem:
    """Let the margin rho vary. In place of C, nu bounds the share of points within it."""
    (w, margin), xi = margins(X, y, **kernel), cp.Variable(len(y), name="xi")
    rho = cp.Variable(name="rho")
    cost = cp.sum_squares(w) / 2 - nu * rho + cp.sum(xi) / len(y)
    return cp.Problem(
        cp.Minimize(cost), [(margin >= rho - xi).set_label("alpha"), xi >= 0, rho >= 0]
    )


@formulation(task=NuTask, quantity="least_nu_cost")
def nu_dual(X: Array, y: Array, C: Any = None, nu: float = 0.25, **kernel: Any) -> cp.Problem:
    """Spread a weight of at least nu over the points, with at most 1/n on each."""
    t, alpha = named("t", signs(y)), cp.Variable(len(y), name="alpha")
    gain = -squared_length(cp.multiply(t, alpha), X, **kernel) / 2
    limits = [t @ alpha == 0, alpha >= 0, alpha <= 1 / len(y), cp.sum(alpha) >= nu]
    return cp.Problem(cp.Maximize(gain), limits)


def defaults(X: Array, **given: Any) -> dict[str, Any]:
    return {"C": 1.0} | given
