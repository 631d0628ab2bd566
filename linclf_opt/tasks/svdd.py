"""SVDD's data, centred and scaled in feature space, and the certificate of any alpha."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
from scipy.linalg import lapack

from .. import inputs
from ..algorithms import kernels, smo
from ..answers import Ball
from ..errors import InputError, NotApplicableError
from ..inputs import Array
from ..solution import EPS, Bounds, Check, Outcome
from .task import Task

MAX_TESTED = 5000  # rows of a kernel function's Gram matrix that are tested for definiteness
OPTIONS = ("kernel", "gamma", "degree", "coef0")
GRAM_REMEDY = "Name no solver, or use lo.SVDD: neither builds this matrix."


@dataclass(frozen=True)
class Fit:
    """A centre, given by alpha, and all that follows from the distances to it."""

    alpha: Array
    distances: Array
    center_norm: float
    interval: tuple[float, float]
    primal: float
    dual: float
    rounding: float


class SvddTask(Task):
    def __init__(self, X: Any, C: Any = None, weights: Any = None, **options: Any) -> None:
        for name in set(options).difference(OPTIONS):
            raise InputError(
                f"SVDD has no option {name!r}. It has C, {', '.join(OPTIONS)}. "
                "A solver's own options go in options={...}."
            )
        self.X, self.precision = inputs.matrix(X), np.asarray(X).dtype
        n = len(self.X)
        self.kernel = kernels.choose(self.X, inputs.row_weights(weights, n), **options)
        self.points = self.kernel.points(self.X)
        self.linear = isinstance(self.kernel, kernels.Linear)
        if np.ndim(C) == 1:
            self.C: Any = inputs.row_weights(C, n)
            inputs.positive(np.min(C), "Every C")
        else:
            self.C = inf if C is None else inputs.positive(C, "C", infinity=True)
        # No alpha exceeds 1, so a larger cap only harms the conditioning.
        self.caps = np.broadcast_to(np.minimum(self.C, 2.0), n).copy()
        self.budget = self.caps.sum() if self.caps.sum() < 1 - 1e-12 else 1.0
        self.given = {"X": self.X, "C": None if C is None else self.C, **options}
        self.given |= {} if weights is None else {"weights": weights}  # for gamma="scale"
        self.untested = "" if self.kernel.semidefinite else self._test_kernel()

    def _test_kernel(self) -> str:
        """Refuse a kernel that has no feature space. Returns what was left untested."""
        n, whole = len(self.X), isinstance(self.kernel, kernels.Precomputed)
        points = self.points if whole else self.points[:: -(-n // MAX_TESTED)]
        K = self.kernel.block(points, points)
        eps = np.finfo(self.precision).eps if self.precision.kind == "f" else EPS
        noise = (1e-12 + 8 * eps * len(K)) * abs(K).max() + 1e-300
        if abs(K - K.T).max() > noise:
            raise InputError("The kernel matrix is not symmetric. Pass k(x_i, x_j) for all pairs.")
        centred = _centred(K)  # only differences of points matter
        centred[np.diag_indices_from(centred)] += noise
        if lapack.dpotrf(centred, overwrite_a=True)[1]:
            raise InputError(
                "The kernel is not positive semidefinite (PSD) on these data, even on "
                "sum(alpha) = 1: it is indefinite, so no feature space exists. Use a PSD kernel."
            )
        if len(points) == n:
            return ""
        return f"unchecked: the kernel was tested for definiteness on {len(points)} of {n} rows"

    @cached_property
    def _frame(self) -> tuple[Array, float]:
        """The centred points, or their Gram matrix, and their mean squared length."""
        if self.linear:
            centred = self.points - self.points.mean(axis=0)
            return centred, float(np.mean(np.sum(centred**2, axis=1))) or 1.0
        inputs.require_small(len(self.X) ** 2, "The kernel matrix", GRAM_REMEDY)
        K = _centred(self.kernel.block(self.points, self.points))
        return K, max(float(np.mean(np.diag(K))), 0.0) or 1.0

    def conditioned(self) -> dict[str, Any]:
        data, size = self._frame
        C = None if self.given["C"] is None else np.minimum(self.C, 2.0)
        if self.linear:
            return {"X": data / np.sqrt(size), "C": C}
        return {"X": data / size, "C": C, "kernel": "precomputed"}

    def value_map(self) -> tuple[float, float]:
        return self._frame[1], 0.0

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        size = self._frame[1]
        restored = {name: size * value for name, value in named.items() if name in ("r", "xi", "s")}
        restored |= {name: value for name, value in named.items() if name in ("alpha", "mu")}
        if "beta" in named and np.max(self.C) <= 2:
            restored["beta"] = named["beta"]
        if "a" in named:
            shift = self.points.mean(axis=0) + self.kernel.origin if self.linear else 0
            restored["a"] = shift + np.sqrt(size) * named["a"]
        return restored

    def _assess(self, alpha: Array, scores: Array) -> Fit:
        """Weak duality. The centre's best radius gives an upper bound, and alpha a lower one."""
        diagonal = self.kernel.diagonal(self.points)
        center_norm = float(alpha @ (diagonal - scores)) / 2
        distances = np.maximum(scores + center_norm, 0)
        # Shrink the ball until the points outside it cost as much as the radius saves.
        order = np.argsort(-distances)
        ranked, cost = np.append(distances[order], 0.0), np.cumsum(self.caps[order])
        low, high = ranked[np.searchsorted(cost, [1 + 1e-9, 1 - 1e-9])]
        primal = min(r + self.caps @ np.maximum(distances - r, 0) for r in (low, high))
        used = alpha > 0
        terms = max(abs(diagonal[used]).max(), abs(scores[used]).max(), abs(center_norm))
        return Fit(
            alpha,
            distances,
            center_norm,
            (float(low), float(high)),
            float(primal),
            self.budget * float(alpha @ distances),
            self.kernel.rounding * terms,
        )

    def _fit_of(self, alpha: Array) -> Fit:
        return self._assess(alpha, smo.scores_of(self.kernel, self.points, alpha))

    @cached_property
    def fit(self) -> Fit:
        if self.caps.sum() <= 1 + 1e-12:  # every point is outside, and the centre is the mean
            return self._fit_of(self.caps / self.caps.sum())
        # Only the few points near the sphere add their error to the gap, so start loose.
        accuracy = 1e-12 if len(self.X) <= 1000 else min(5e-4 * self.caps.mean(), 3e-6)
        found = None
        for _ in range(4):
            found = smo.enclose(self.kernel, self.points, self.caps, accuracy, found)
            fit, accuracy = self._assess(*found), accuracy / 4
            if fit.primal - fit.dual <= 4.5e-7 * fit.primal + fit.rounding:
                break
        return fit

    @property
    def least_cost(self) -> Bounds:
        if self._one_point:
            return Bounds(0.0, 0.0, 1.0)
        fit, slack = self.fit, self.fit.rounding * self.budget
        return Bounds(min(fit.dual, fit.primal) - slack, fit.primal + slack)

    @cached_property
    def _one_point(self) -> bool:
        return np.array_equal(self.X[0], self.X[-1]) and not np.ptp(self.X, axis=0).any()

    def by_smo(self) -> Outcome:
        fit, caps = self.fit, self.caps / self.budget
        r, scale = fit.interval[0], fit.primal + fit.rounding / 1e-6 or 1.0
        xi, inside = np.maximum(fit.distances - r, 0), np.maximum(r - fit.distances, 0)
        overshoot = max(abs(fit.alpha.sum() - 1), ((fit.alpha - caps) / caps).max())
        checks = (
            Check("feasibility", float(overshoot), where="sum(alpha) = 1 and alpha <= C"),
            Check("multiplier sign", float(max(-fit.alpha.min(), 0)), where="alpha"),
            Check("complementarity", float(fit.alpha @ inside + (caps - fit.alpha) @ xi) / scale),
        )
        values = {"alpha": self.budget * fit.alpha, "r": np.array(r), "xi": xi}
        if self.linear:
            values["a"] = self._center(fit.alpha)
        value = 0.0 if self._one_point else fit.dual
        return Outcome(value, values, checks=checks, unchecked=self.untested)

    def _center(self, alpha: Array) -> Array:
        return self.kernel.origin + alpha @ self.points

    def answer(self, named: dict[str, Any]) -> Ball | None:
        alpha = np.maximum(named.get("alpha", 0.0), 0)
        if not alpha.sum() > 0:
            return None
        ours = np.array_equal(alpha, self.budget * self.fit.alpha)
        fit = self.fit if ours else self._fit_of(alpha / alpha.sum())
        support, (low, high) = np.flatnonzero(fit.alpha), fit.interval
        # Points on the sphere differ by the solver's tolerance, and all of them are inside.
        below_cap = fit.distances[fit.alpha < self.caps * (1 - 1e-9)] if ours else ()
        radius = max((low + high) / 2, np.max(below_cap, initial=0)) if self.budget == 1 else 0.0
        precomputed = isinstance(self.kernel, kernels.Precomputed)
        return Ball(
            self._center(fit.alpha) if self.linear else None,
            float(radius),
            (low, max(high, float(radius))),
            support,
            fit.alpha[support],
            None if precomputed else self.kernel,
            self.points[support],
            fit.center_norm,
            8 * fit.rounding + 1e-11 * radius,
            self.X.shape[1],
        )

    def fingerprint(self, answer: Ball) -> Array:
        diagonal = np.diag(self.X) if answer.kernel is None else None
        return answer.distances(self.X, diagonal) + 1e6 * answer.slack


class HardTask(SvddTask):
    """No point may lie outside, whatever C is."""

    def __init__(self, X: Any, C: Any = None, **options: Any) -> None:
        if C is not None and np.ndim(C) == 0:
            inputs.positive(C, "C", infinity=True)
        super().__init__(X, None, **options)


class DualTask(SvddTask):
    """The weights cannot sum to 1 if their caps do not."""

    @property
    def least_cost(self) -> Bounds:
        return super().least_cost if self.budget == 1 else Bounds(-inf, -inf)

    def by_smo(self) -> Outcome:
        return super().by_smo() if self.budget == 1 else Outcome(-inf, status="infeasible")


class OneClassTask(DualTask):
    """Centring would destroy the constant k(x, x) that the one-class SVM relies on."""

    def height(self) -> float:
        """The constant k(x, x). It refuses any other kernel."""
        diagonal = self.kernel.diagonal(self.X if self.linear else self.points) + self.kernel.offset
        if np.ptp(diagonal) > 1e-12 * abs(diagonal).max():
            raise NotApplicableError(
                "The one-class SVM matches SVDD only where k(x, x) is constant, as for kernel=rbf."
            )
        return float(diagonal.mean())

    def conditioned(self) -> dict[str, Any]:
        self.height()
        return self.given

    def value_map(self) -> tuple[float, float]:
        return 1.0, 0.0

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        return named

    @property
    def least_norm(self) -> Bounds:
        height = self.height()
        return replace(self.least_cost.mapped(-0.5, height / 2), unit=height)

    def norm_by_smo(self) -> Outcome:
        height, found = self.height(), self.by_smo()
        values = {"alpha": found.values["alpha"]} if found.values else {}
        return replace(found, value=(height - found.value) / 2, values=values)


def _centred(K: Array) -> Array:
    K = K - K.mean(axis=0)
    K -= K.mean(axis=1, keepdims=True)
    return (K + K.T) / 2
