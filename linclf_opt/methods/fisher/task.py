"""Fisher's discriminant, in coordinates where the total scatter S_W + S_B is the identity."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...answers import Projection
from ...arithmetic.numbers import gamma
from ...errors import InputError
from ...inputs import Array, require_small, require_two_classes
from ...solution import Bounds, Outcome
from ..shared.labelled import Labelled
from ..shared.spectrum import Data

PERFECT = 1e-10  # a direction whose within-class spread is this share of its total has none


def ratio(B: Array, R: Array, w: Array) -> float:
    between, within = np.sum((B @ w) ** 2), np.sum((R @ w) ** 2)
    return between / within if within > PERFECT**2 * between else np.inf


class FisherTask(Labelled):
    def __init__(
        self, X: Any, y: Any, weights: Any = None, shrinkage: Any = None, target: Any = None
    ) -> None:
        super().__init__(X, y, weights)
        self._data = super().data
        if shrinkage:
            shrinkage, target = self._shrinkage(shrinkage, target)
            self.given |= {"shrinkage": shrinkage, "target": target}
            self._data = replace(self._data, rows=np.sqrt(shrinkage) * target, keep=1 - shrinkage)
            self.scatter = self._data.shrunk

    @property
    def data(self) -> Data:
        return self._data

    def _shrinkage(self, shrinkage: Any, target: Array | None) -> tuple[float, Array]:
        """How far S_W moves, and the root of the matrix that it moves towards."""
        require_small(self.X.shape[1] ** 2, "The shrunk scatter matrix", "Use no shrinkage.")
        squares = np.sum(self.scatter.within**2, axis=0)
        if shrinkage == "auto":
            return self._ledoit_wolf(squares), np.diag(np.sqrt(squares))
        if isinstance(shrinkage, str) or not 0 <= shrinkage <= 1:
            raise InputError(f'shrinkage must be "auto" or between 0 and 1, not {shrinkage!r}.')
        if target is None:
            target = np.sqrt(squares.mean()) * np.eye(len(squares))
        return shrinkage, target

    def _ledoit_wolf(self, squares: Array) -> float:
        """Ledoit and Wolf's estimate, on the standardised deviations from the class means."""
        n, scatter = self.scatter.counts.sum(), self.scatter
        inverse = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)
        deviations = self.X - (scatter.mean + scatter.offsets)[self.codes]
        lengths = n * np.einsum("ij,ij,j->i", deviations, deviations, inverse)
        size = np.sum(((scatter.within * inverse) @ scatter.within.T) ** 2)
        noise = (np.average(lengths**2, weights=self.weights) - size) / n
        distance = size - np.count_nonzero(squares)
        return float(np.clip(noise / distance, 0, 1)) if distance > 1e-12 else 0.0

    @cached_property
    def basis(self) -> Array:
        self.require_distinct_means()  # before any solver sees the data
        return self.scatter.whitening

    def conditioned(self) -> dict[str, Any]:
        data = super().conditioned()
        return data | ({"target": data["target"] @ self.basis} if "target" in data else {})

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        named = dict(named)
        for name in {"w", "W"}.intersection(named):
            named[name] = self.basis @ named[name]
        if "b" in named:
            named["b"] = named["b"] - self.scatter.mean @ named["w"]
        if "V" in named:
            named["V"] = self.basis @ named["V"] @ self.basis.T
        return named

    def require_distinct_means(self) -> None:
        spectrum, noise = self.spectrum, self.scatter.noise[:, None] * self.scatter.whitening
        if spectrum and spectrum.sizes.max(initial=0) <= spectrum.blur + np.linalg.norm(noise) / 4:
            raise InputError(
                "The class means are equal, so every direction has J = 0 and Fisher's "
                "discriminant does not exist. Add features in which the means differ."
            )

    @cached_property
    def ratios(self) -> tuple[Array, Array]:
        """Lower and upper bounds on the generalized eigenvalues, largest first."""
        self.require_distinct_means()
        return self.spectrum.ratios() if self.spectrum else (np.zeros(1), np.full(1, np.inf))

    def _bounds(self, function: Any) -> Bounds:
        """Bounds on a monotone function of the eigenvalues, which takes a few roundings."""
        with np.errstate(divide="ignore"):
            lower, upper = sorted(float(function(ratios)) for ratios in self.ratios)
        if not self.spectrum:
            return Bounds(0.0, np.inf, basis="exact")
        rounding = gamma(len(self.classes) + 16 + (0 if self.weights is None else 4 * len(self.X)))
        unit = min(float(function(np.ones(1))), 1.0)
        return Bounds(lower * (1 - rounding), upper * (1 + rounding), unit, self.spectrum.basis)

    @property
    def pairing(self) -> float:
        """The K-class S_B over the two-class one: n1 n2 / n for two classes."""
        counts = self.scatter.counts
        return counts.prod() / counts.sum() if len(counts) == 2 else 1.0

    @property
    def best_ratio(self) -> Bounds:
        return self._bounds(lambda ratios: ratios[0] / self.pairing)

    @property
    def least_scatter(self) -> Bounds:
        return self._bounds(lambda ratios: self.pairing / ratios[0])

    @property
    def least_error(self) -> Bounds:
        total = self.scatter.counts.sum() ** 2 / self.pairing / 2
        return self._bounds(lambda ratios: total / (1 + ratios[0]))

    @property
    def ratio_sum(self) -> Bounds:
        return self._bounds(np.sum)

    @property
    def share_sum(self) -> Bounds:
        return self._bounds(lambda ratios: np.sum(1 / (1 + 1 / ratios)))

    def objective(self, quantity: str | None, named: dict[str, Any]) -> float | None:
        W = np.reshape(named["W" if "W" in named else "w"], (len(self.scatter.mean), -1))
        total = sum(ratio(self.scatter.between, self.scatter.within, w) for w in W.T)
        return total / self.pairing if quantity == "best_ratio" else total

    def answer(self, named: dict[str, Any]) -> Projection | None:
        """The best directions within the span of those found."""
        scatter = self.scatter
        if "V" in named:  # the multiplier of the SDP is w w'
            span = named["V"] @ scatter.between.T
            span = span[:, [np.linalg.norm(scatter.total @ span, axis=0).argmax()]]
        elif "w" in named or "W" in named:
            span = np.reshape(named["W" if "W" in named else "w"], (len(scatter.mean), -1))
        else:
            return None
        _, sizes, mix = np.linalg.svd(scatter.total @ span, full_matrices=False)
        real = min(np.count_nonzero(sizes > 1e-9 * sizes[0]), len(self.classes) - 1)
        if real == 0:
            return None
        span = span @ mix[:real].T / sizes[:real]
        W = span @ np.linalg.svd(scatter.between @ span, full_matrices=False)[2].T
        tied = np.linalg.norm(scatter.within @ W, axis=0) <= PERFECT
        W[:, tied] @= np.linalg.eigh(W[:, tied].T @ W[:, tied])[1]  # the widest gap comes first
        means = scatter.offsets @ W
        return self._projection(W * np.where(means[-1] >= means[0], 1, -1))

    def _projection(self, W: Array) -> Projection:
        """With the classifier of Gaussian classes that share a covariance along W."""
        scatter = self.scatter
        means, within = scatter.offsets @ W, np.sum((scatter.within @ W) ** 2, axis=0)
        with np.errstate(divide="ignore"):
            ratios = np.where(within > PERFECT**2, scatter.counts @ means**2 / within, np.inf)
        # A perfect direction must outvote the others, but not drown them in its rounding.
        within = np.maximum(within, 1e-8)
        n, lengths = scatter.counts.sum(), np.linalg.norm(W, axis=0)
        weights = n * (W / within) @ means.T
        bias = np.log(scatter.counts / n) - n * means**2 @ (1 / within) / 2 - scatter.mean @ weights
        if len(self.classes) == 2:
            weights, bias = weights @ [-1, 1], bias @ [-1, 1]
        directions = W / lengths, ratios / self.pairing, np.sqrt(within) / lengths
        return Projection(weights, bias, self.classes, *directions, scatter.mean)

    def fingerprint(self, answer: Projection) -> Array | None:
        lower, upper = self.ratios
        if lower[0] == np.inf or (len(lower) > 1 and upper[1] > 0.9 * lower[0]):
            return None  # the top direction is not unique, or barely
        projected = abs(self.scatter.total @ answer.direction)
        return projected / np.linalg.norm(projected)

    def by_whitening(self) -> Outcome:
        """W = S_T^-1 B', which spans all of the discriminant directions."""
        T = self.scatter.whitening
        whitened = (self.scatter.between @ T).T
        W = T @ whitened
        value = 2 * np.vdot(self.scatter.between.T, W) - np.sum((self.scatter.total @ W) ** 2)
        return Outcome(value, {"W": W})

    def sdp_by_whitening(self) -> Outcome:
        if self.best_ratio.lower == np.inf:
            return Outcome(np.inf, status="infeasible")
        scatter, T = self.scatter, self.scatter.whitening
        w = T @ np.linalg.svd(scatter.between @ T, full_matrices=False)[2][0]
        w /= np.linalg.norm(scatter.within @ w)
        t = np.sum((scatter.between @ w) ** 2) / self.pairing
        return Outcome(t, {"t": np.array(t), "V": np.outer(w, w)})

    def qp_by_whitening(self) -> Outcome:
        require_two_classes(self.classes)
        self.require_distinct_means()
        T, difference = self.scatter.whitening, np.diff(self.scatter.offsets, axis=0)[0]
        w = T @ (difference @ T)
        w /= difference @ w
        value = 0.0 if self.best_ratio.lower == np.inf else np.sum((self.scatter.within @ w) ** 2)
        return Outcome(value, {"w": w})


class UnitTask(FisherTask):
    """J ignores the length of a direction, which is reported as 1."""

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        return {k: W / np.linalg.norm(W, axis=0) for k, W in super().restore(named).items()}
