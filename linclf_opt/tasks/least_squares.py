"""Least squares on 1-of-K targets, reduced to a problem with d + K rows."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import inputs
from ..algorithms.scatter import whiten
from ..answers import Discriminant
from ..inputs import Array
from ..solution import EPS, MULTIPLIER_TOLERANCE, Bounds, Check, Outcome
from .labelled import Labelled


class LeastSquaresTask(Labelled):
    def __init__(self, X: Any, y: Any, ridge: float = 0.0, **others: Any) -> None:
        self.ridge = inputs.positive(ridge, "ridge", zero=True)
        super().__init__(X, y, ridge=self.ridge, **others)

    @cached_property
    def basis(self) -> Array:
        if not self.ridge:
            return super().basis
        remedy = "Use least_squares.primal with no named solver, or lo.LeastSquaresClassifier."
        inputs.require_small(self.X.shape[1] ** 2, "The ridge's matrix", remedy)
        # A ridge survives only a scaling of the columns, as one penalty a column.
        squares = np.sum(self.scatter.total**2, axis=0) + self.ridge
        return np.diag(np.sqrt(self.scatter.counts.sum() / squares))

    def conditioned(self) -> dict[str, Any]:
        ridge = self.ridge and self.ridge * np.diag(self.basis) ** 2
        return super().conditioned() | {"ridge": ridge}

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        if "W" in named:
            return named | {"W": self.unconditioned(named["W"])}
        if "b" in named:  # the dual with a ridge, whose one multiplier is the bias
            weights = self._ridge_weights(named)
            return named | {"b": named["b"] - self.scatter.mean @ weights}
        return named

    def answer(self, named: dict[str, Any]) -> Discriminant | None:
        if "W" in named:
            return Discriminant.stacked(named["W"], self.classes)
        return Discriminant(self._ridge_weights(named), named["b"], self.classes)

    def _ridge_weights(self, named: dict[str, Any]) -> Array:
        return (self.X - self.scatter.mean).T @ named["Lambda"] / self.ridge

    def fingerprint(self, answer: Discriminant) -> Array:
        return answer.scores(self.X)

    @cached_property
    def _fit(self) -> tuple[Array, float, Bounds, Check]:
        """The weights, their error, the bounds on the least error, and stationarity."""
        scatter, noise = self.scatter, self.scatter.noise
        counts, A, rotation = scatter.counts, scatter.total, None
        targets = np.sqrt(counts)[:, None] * (np.eye(len(counts)) - counts / counts.sum())
        T = np.vstack([np.zeros((len(scatter.within), len(counts))), targets])
        if self.ridge:
            if len(A) < A.shape[1]:  # the weights lie in the span of the rows
                rotation, triangle = np.linalg.qr(A.T)
                A = triangle.T
            d = A.shape[1]
            A, noise = np.vstack([A, np.sqrt(self.ridge) * np.eye(d)]), np.zeros(d)
            T = np.vstack([T, np.zeros((d, len(counts)))])
        basis = whiten(A, noise, counts.sum())
        Q = A @ basis
        W = basis @ (Q.T @ T)
        W += basis @ (Q.T @ (T - A @ W))  # Q is orthonormal only to the condition number
        if 0 < basis.shape[1] < len(basis):
            W = _shortest(A, Q, W)

        # The dual point is the residual less its part in the range, which is the gradient.
        residual = T - A @ W
        value, excess = np.sum(residual**2) / 2, np.sum((Q.T @ residual) ** 2) / 2
        unit = np.sum(T**2) / 2
        slip = 2 * EPS * np.linalg.norm(np.linalg.norm(A, axis=0) @ abs(W))
        rounding = slip * (np.sqrt(2 * value) + slip) + 8 * EPS * value
        bounds = Bounds(float(max(value - excess - rounding, 0)), float(value + rounding), unit)
        stationary = Check("stationarity", float(np.sqrt(excess / unit)), MULTIPLIER_TOLERANCE)
        W = W if rotation is None else rotation @ W
        return np.vstack([counts / counts.sum() - scatter.mean @ W, W]), value, bounds, stationary

    @property
    def least_error(self) -> Bounds:
        return self._fit[2]

    def by_qr(self) -> Outcome:
        W, value, _, stationary = self._fit
        return Outcome(value, {"W": W}, checks=(stationary,))

    def residual_by_qr(self) -> Outcome:
        W, value, _, stationary = self._fit
        counts = self.scatter.counts
        fitted = (self.X - self.scatter.mean) @ W[1:] + counts / counts.sum()
        values = {"Lambda": np.eye(len(counts))[self.codes] - fitted, "W": W}
        return Outcome(value, values, checks=(stationary,))


def _shortest(A: Array, Q: Array, W: Array) -> Array:
    """Of all weights with this fit, the shortest, unless finding them would cost accuracy."""
    span = np.linalg.qr(A.T @ Q)[0]
    shortest = span @ (span.T @ W)
    unharmed = np.linalg.norm(A @ (shortest - W)) <= 1e-12 * np.linalg.norm(A @ W)
    return shortest if unharmed else W
