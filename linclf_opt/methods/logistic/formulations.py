"""Logistic and softmax regression, which model the class probabilities directly.

The objective is scikit-learn's, with an unpenalised intercept. C=None means no penalty.
"""

import cvxpy as cp
import numpy as np

from ...errors import NotApplicableError
from ...formulations.formulation import Assumption, formulation
from ...inputs import Array
from ..notation import named, one_hot, signs
from .task import LogisticTask as Task

PENALISED = Assumption(lambda C=1.0: C is not None and np.isfinite(C), "a finite C")


@formulation(task=Task, quantity="least_loss", algorithms={"NEWTON": Task.by_newton})
def primal(X: Array, y: Array, C: float | None = 1.0) -> cp.Problem:
    """Trade the log-loss against the length of the weights."""
    T = one_hot(y)
    if T.shape[1] == 2:
        w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
        loss = cp.sum(cp.logistic(-cp.multiply(named("t", signs(y)), X @ w + b)))
    else:
        w, b = cp.Variable((X.shape[1], T.shape[1]), name="W"), cp.Variable(T.shape[1], name="b")
        scores = X @ w + b[None]
        loss = cp.sum(cp.log_sum_exp(scores, axis=1)) - cp.sum(cp.multiply(named("T", T), scores))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss if PENALISED.holds(C) else loss))


@formulation(
    task=Task, quantity="least_loss", algorithms={"NEWTON": Task.by_newton}, assumes=PENALISED
)
def dual(X: Array, y: Array, C: float = 1.0) -> cp.Problem:
    """Maximise the entropy of predictions that nearly reproduce the data's feature totals."""
    if not PENALISED.holds(C):
        raise NotApplicableError("The entropy dual needs a finite C.")
    T = named("T", one_hot(y))
    if T.shape[1] == 2:
        t, alpha = named("t", signs(y)), cp.Variable(len(X), name="alpha")
        entropy = C * cp.sum(cp.entr(alpha / C)) + C * cp.sum(cp.entr(1 - alpha / C))
        gain = entropy - cp.sum_squares(X.T @ cp.multiply(t, alpha)) / 2
        return cp.Problem(cp.Maximize(gain), [(t @ alpha == 0).set_label("b: balance")])
    P = cp.Variable(T.shape, name="P")
    gain = C * cp.sum(cp.entr(P)) - C**2 * cp.sum_squares(X.T @ (T - P)) / 2
    constraints = [
        (cp.sum(P, axis=1) == 1).set_label("nu: rows are probabilities"),
        (C * cp.sum(T - P, axis=0) == 0).set_label("b: class totals match"),
    ]
    return cp.Problem(cp.Maximize(gain), constraints)
