"""Fisher's discriminant: the direction w with the largest J(w) = w'S_B w / w'S_W w.

S_W may be singular, and then a direction with J = infinity separates perfectly. So wherever the
textbook inverts S_W, these invert S_W + S_B, which gives the same directions and loses none.
"""

from typing import Any

import cvxpy as cp
import numpy as np
import scipy.linalg

from ...algorithms.scatter import Scatter
from ...errors import NotApplicableError
from ...formulations.formulation import formulation
from ...inputs import Array
from ...solution import Outcome
from ..notation import class_codes, named, signs
from .task import FisherTask as Task
from .task import UnitTask, ratio

MAX_SDP_FEATURES = 100  # beyond which a solver needs gigabytes


def scatter_roots(
    X: Array, y: Array, weights: Array | None = None, shrinkage: float = 0.0, target: Any = None
) -> tuple[Array, Array]:
    """B and R with S_B = B'B and S_W = R'R. Row k of B is sqrt(n_k) (m_k - m)."""
    scatter = Scatter.of(X, class_codes(y), weights)
    if shrinkage:
        scatter = scatter.with_rows(np.sqrt(shrinkage) * target, keep=1 - shrinkage)
    return scatter.between, scatter.within


def mean_difference(X: Array, y: Array) -> Array:
    t = signs(y)
    return X[t > 0].mean(axis=0) - X[t < 0].mean(axis=0)


def criterion_roots(X: Array, y: Array) -> tuple[Array, Array]:
    """The roots in J. With two classes, S_B is the outer product of the mean difference."""
    B, R = scatter_roots(X, y)
    return (mean_difference(X, y)[None] if len(B) == 2 else B), R


def eigenvectors(B: Array, R: Array) -> Array:
    """Solutions of S_B w = lambda S_W w, of length 1, with the largest lambda first."""
    S_B, S_W = B.T @ B, R.T @ R
    W = scipy.linalg.eigh(S_B, S_W + S_B)[1][:, ::-1]
    return W / np.linalg.norm(W, axis=0)


@formulation(task=UnitTask, quantity="best_ratio", statement=r"S_B w = \lambda S_W w")
def eigenproblem(X: Array, y: Array) -> Outcome:
    """Take the top generalized eigenvector. Its eigenvalue is the largest J."""
    B, R = criterion_roots(X, y)
    w = eigenvectors(*scatter_roots(X, y))[:, 0]
    w *= -1 if B[-1] @ w < 0 else 1
    return Outcome(ratio(B, R, w), {"w": w})


@formulation(task=UnitTask, quantity="best_ratio", statement=r"w \propto S_W^{-1} (m_2 - m_1)")
def closed_form(X: Array, y: Array) -> Outcome:
    """Correct the mean difference for the shape of the classes."""
    delta, (B, R) = mean_difference(X, y), scatter_roots(X, y)
    w = np.linalg.solve(R.T @ R + B.T @ B, delta)
    return Outcome(ratio(delta, R, w), {"w": w / np.linalg.norm(w)})


@formulation(task=Task, quantity="least_scatter", algorithms={"WHITENING": Task.qp_by_whitening})
def qp(X: Array, y: Array) -> cp.Problem:
    """Fix the projected mean difference delta'w, and minimise the scatter. The optimum is 1/J."""
    delta, (_, R) = named("delta", mean_difference(X, y)), scatter_roots(X, y)
    S_W = cp.psd_wrap(named("S_W", R.T @ R))
    w = cp.Variable(X.shape[1], name="w")
    apart = (delta @ w == 1).set_label("nu: means one apart")
    return cp.Problem(cp.Minimize(cp.quad_form(w, S_W)), [apart])


@formulation(task=Task, quantity="best_ratio", algorithms={"WHITENING": Task.sdp_by_whitening})
def sdp(X: Array, y: Array) -> cp.Problem:
    """Find the least t that bounds J in every direction. The multiplier is w w'."""
    if X.shape[1] > MAX_SDP_FEATURES:
        raise NotApplicableError(
            f"The SDP is too large: it takes at most {MAX_SDP_FEATURES} features. Use fisher.qp."
        )
    B, R = criterion_roots(X, y)
    S_B, S_W = named("S_B", B.T @ B), named("S_W", R.T @ R)
    t = cp.Variable(name="t")
    return cp.Problem(cp.Minimize(t), [(t * S_W >> S_B).set_label("V: t bounds the ratio")])


@formulation(task=Task, quantity="least_error")
def least_squares(X: Array, y: Array) -> cp.Problem:
    """Regress on the targets n/n_2 and -n/n_1, which gives the same direction."""
    positive = signs(y) > 0
    t = named("t", np.where(positive, 1 / positive.mean(), -1 / (~positive).mean()))
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ w + b - t) / 2))


@formulation(task=UnitTask, quantity="ratio_sum", statement=r"S_B W = S_W W \Lambda")
def multiclass(X: Array, y: Array) -> Outcome:
    """Take the top K - 1 eigenvectors. The value is the sum of their eigenvalues."""
    B, R = scatter_roots(X, y)
    W = eigenvectors(B, R)[:, : len(B) - 1]
    return Outcome(sum(ratio(B, R, w) for w in W.T), {"W": W})


@formulation(task=Task, quantity="share_sum", algorithms={"WHITENING": Task.by_whitening})
def multiclass_qp(
    X: Array, y: Array, weights: Array | None = None, shrinkage: Any = 0.0, target: Any = None
) -> cp.Problem:
    """Find the span of those eigenvectors by a QP, with S_B = M M' and S_W + S_B = R'R."""
    B, R = scatter_roots(X, y, weights, shrinkage, target)
    M, R = named("M", B.T), named("R", np.vstack([R, B]))
    W = cp.Variable(M.shape, name="W")
    return cp.Problem(cp.Maximize(2 * cp.sum(cp.multiply(M, W)) - cp.sum_squares(R @ W)))
