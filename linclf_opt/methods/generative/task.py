"""Gaussian classes in whitened coordinates, with bounds on the best likelihood."""

from typing import Any

import numpy as np

from ...answers import Discriminant
from ...arithmetic.numbers import gamma
from ...errors import NotApplicableError
from ...inputs import Array
from ...solution import Bounds
from ..shared.labelled import Labelled


class GenerativeTask(Labelled):
    def spread(self) -> Array:
        """The singular values of the whitened deviations from the class means, if none is 0."""
        T = self.scatter.whitening
        spread = np.linalg.svdvals(self.scatter.within @ T) if T.size else np.zeros(0)
        if len(spread) < len(T) or spread[-1] < 1e-7:
            raise NotApplicableError(
                "The shared covariance is singular, so the likelihood has no maximum. Drop "
                "constant or dependent features, or use FisherDiscriminant."
            )
        return spread

    def conditioned(self) -> dict[str, Any]:
        self.spread()  # refuses before any solver starts
        return super().conditioned()

    def value_map(self) -> tuple[float, float]:
        return 1.0, -float(np.linalg.slogdet(self.basis)[1])

    @property
    def least_surprise(self) -> Bounds:
        """log det S <= tr(Lambda S) - log det Lambda - d, with equality at the inverse of S."""
        d, n = len(self.spread()), len(self.X)
        if self.spectrum is None or self.spectrum.log_volume is None:
            return Bounds(basis="exact")
        volume, error = self.spectrum.log_volume
        value = volume + d * (1 - np.log(n)) / 2
        error += gamma(32) * (abs(volume) + d * (1 + np.log(n)))
        return Bounds(float(value - error), float(value + error), basis=self.spectrum.basis)

    def objective(self, quantity: str | None, named: dict[str, Any]) -> float:
        scatter, precision = self.scatter, named["Lambda"]
        errors = (named["H"] - precision @ (scatter.mean + scatter.offsets).T) * np.sqrt(
            scatter.counts
        )
        squares = np.vdot(scatter.within @ precision, scatter.within)
        squares += np.vdot(errors, np.linalg.solve(precision, errors))
        return float(squares / len(self.X) - np.linalg.slogdet(precision)[1]) / 2

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        precision = self.basis @ named["Lambda"] @ self.basis.T
        centred = self.basis @ named["H"]
        return {"Lambda": precision, "H": centred + (precision @ self.scatter.mean)[:, None]}

    def answer(self, named: dict[str, Any]) -> Discriminant:
        mean, counts = self.scatter.mean, self.scatter.counts
        weights = named["H"] - (named["Lambda"] @ mean)[:, None]  # the same posterior, centred
        offsets = np.linalg.solve(named["Lambda"], weights)
        bias = np.log(counts / counts.sum()) - np.sum(weights * offsets, axis=0) / 2
        return Discriminant(weights, bias - mean @ weights, self.classes)

    def fingerprint(self, answer: Discriminant) -> Array:
        return answer.probabilities(self.X)
