"""Least squares on 1-of-K targets T. The first row of W is the bias, and has no ridge."""

from typing import Any

import cvxpy as cp
import numpy as np

from ...formulations.formulation import formulation
from ...inputs import Array
from ...solution import Outcome
from ..notation import named, one_hot, squares, with_ones
from .task import LeastSquaresTask as Task


@formulation(task=Task, quantity="least_error", algorithms={"QR": Task.by_qr})
def primal(X: Array, y: Array, ridge: Any = 0.0, weights: Array | None = None) -> cp.Problem:
    """Fit the targets as closely as possible."""
    X_tilde, T = named("X_tilde", with_ones(X)), named("T", one_hot(y))
    W = cp.Variable((X_tilde.shape[1], T.shape[1]), name="W")
    error = squares(T - X_tilde @ W, weights) / 2
    if np.any(ridge):
        error += squares(W[1:], ridge) / 2
    return cp.Problem(cp.Minimize(error))


@formulation(task=Task, quantity="least_error", algorithms={"QR": Task.residual_by_qr})
def dual(X: Array, y: Array, ridge: Any = 0.0) -> cp.Problem:
    """Find the residual: the part of the targets that is orthogonal to the data."""
    X_tilde, T = named("X_tilde", with_ones(X)), named("T", one_hot(y))
    Lambda = cp.Variable(T.shape, name="Lambda")
    gain = cp.sum(cp.multiply(T, Lambda)) - cp.sum_squares(Lambda) / 2
    if np.any(ridge):
        gain -= squares(X.T @ Lambda, 1 / ridge) / 2
        orthogonal = (cp.sum(Lambda, axis=0) == 0).set_label("b: residuals sum to zero")
    else:
        orthogonal = (X_tilde.T @ Lambda == 0).set_label("W: orthogonal to the data")
    return cp.Problem(cp.Maximize(gain), [orthogonal])


@formulation(task=Task, quantity="least_error", statement=r"W = \tilde{X}^{\dagger} T")
def closed_form(X: Array, y: Array, ridge: Any = 0.0) -> Outcome:
    """Apply the pseudo-inverse."""
    X_tilde, T = with_ones(X), one_hot(y)
    if np.any(ridge):  # a ridge is one more row for each weight, with target 0
        d = X.shape[1]
        X_tilde = np.vstack([X_tilde, np.c_[np.zeros(d), np.sqrt(ridge) * np.eye(d)]])
        T = np.vstack([T, np.zeros((d, T.shape[1]))])
    W = np.linalg.lstsq(X_tilde, T)[0]
    return Outcome(np.sum((T - X_tilde @ W) ** 2) / 2, {"W": W})
