"""Least squares on 1-of-K targets, reduced to a problem with d + K rows."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ... import inputs
from ...algorithms.scatter import whiten
from ...answers import Discriminant
from ...arithmetic.numbers import Interval, gamma
from ...inputs import Array
from ...solution import MULTIPLIER_TOLERANCE, TOLERANCE, Bounds, Check, Outcome
from ..shared.labelled import Labelled
from ..shared.spectrum import Data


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
    def _fit(self) -> tuple[Array, float, Check]:
        """The weights, their error, and stationarity."""
        scatter, noise = self.scatter, self.scatter.noise
        counts, A, rotation = scatter.counts, scatter.total, None
        T = np.vstack([np.zeros((len(scatter.within), len(counts))), self._targets])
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

        residual = T - A @ W
        slope = float(np.linalg.norm(Q.T @ residual) / np.linalg.norm(T))
        W = W if rotation is None else rotation @ W
        W = np.vstack([counts / counts.sum() - scatter.mean @ W, W])
        return W, np.sum(residual**2) / 2, Check("stationarity", slope, MULTIPLIER_TOLERANCE)

    @property
    def _targets(self) -> Array:
        """The centred targets, with each class's rows in one."""
        counts = self.scatter.counts
        return np.sqrt(counts)[:, None] * (np.eye(len(counts)) - counts / counts.sum())

    @property
    def data(self) -> Data:
        rows = np.sqrt(self.ridge) * np.eye(self.X.shape[1]) if self.ridge else None
        return replace(super().data, rows=rows)

    @cached_property
    def least_error(self) -> Bounds:
        if self.ridge and self.X.shape[1] > len(self.X):
            return self._by_duality()
        if (spectrum := self.spectrum) is None:
            return Bounds(0.0, np.inf, basis="exact")
        targets = self._targets
        if np.isinf(spectrum.sizes).sum() == len(targets) - 1:
            return Bounds(0.0, 0.0, min(np.sum(targets**2) / 2, 1.0), spectrum.basis)
        rounding = gamma(8 + (0 if self.weights is None else 3 * len(self.X)))
        lower, upper = spectrum.least_squares(
            targets, rounding * np.sqrt(self.scatter.counts.sum())
        )
        return Bounds(lower / 2, upper / 2, basis=spectrum.basis)

    def _by_duality(self) -> Bounds:
        """For wide data with a ridge: the primal at our weights, and the dual at its residual."""
        W, ridge = Interval(self._fit[0][1:]), Interval.of_decimals(self.ridge)
        X = Interval.of_decimals(self.X) - self.scatter.origin
        weights = Interval.of_decimals(
            np.ones(len(self.X)) if self.weights is None else self.weights
        )
        targets = np.eye(len(self.classes))[self.codes]
        residual = targets - X @ W
        residual -= (weights[None] @ residual) / weights.sum()  # the best bias
        pull = weights[:, None] * residual
        value = ((pull * residual).sum() + ridge * (W * W).sum()) * 0.5

        def dual_at(guess: Array) -> float:
            dual = Interval(guess) - (weights[None] @ guess) / weights.sum()
            pull = weights[:, None] * dual
            slope = X.T @ pull
            gain = (pull * (targets - dual * 0.5)).sum() - (slope * slope).sum() / (ridge * 2)
            return float(gain.lower)

        if (lower := dual_at(residual.middle)) < (1 - TOLERANCE / 8) * value.upper:
            # The residual has cancelled to a few digits, but by stationarity X'pull = ridge W.
            centred = self.X - self.scatter.mean
            system = np.vstack([centred.T, np.full(len(centred), abs(centred).max() or 1.0)])
            wanted = np.vstack([self.ridge * W.middle, np.zeros(len(self.classes))])
            change = np.linalg.lstsq(system * weights.middle, wanted - system @ pull.middle)[0]
            lower = max(lower, dual_at(residual.middle + change))
        return Bounds(lower, float(value.upper), basis="exact")

    def objective(self, quantity: str | None, named: dict[str, Any]) -> float | None:
        W, scatter = named["W"], self.scatter
        bias = W[0] + scatter.mean @ W[1:] - scatter.counts / scatter.counts.sum()
        parts = self._targets - scatter.between @ W[1:], scatter.within @ W[1:]
        penalties = self.ridge * np.sum(W[1:] ** 2) + scatter.counts.sum() * bias @ bias
        return float(sum(np.sum(part**2) for part in parts) + penalties) / 2

    def by_qr(self) -> Outcome:
        W, value, stationary = self._fit
        return Outcome(value, {"W": W}, checks=(stationary,))

    def residual_by_qr(self) -> Outcome:
        W, value, stationary = self._fit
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
