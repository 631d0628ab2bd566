"""The perceptron's problems. Their bounds rest on the exact decision about separability."""

from dataclasses import replace
from functools import cached_property
from math import inf, nan
from typing import Any

import numpy as np
import scipy.linalg as la
import scipy.sparse as sp

from ...algorithms.rows import Rows
from ...answers import Discriminant
from ...arithmetic.numbers import gamma
from ...errors import NotApplicableError
from ...inputs import Array
from ...solution import EPS, Bounds, Check, Outcome
from . import hinge, margin
from .bounds import violation_bounds
from .separability import SeparabilityTask

UNDECIDED = Outcome(nan, status="user_limit", unchecked="separability could not be decided in time")
MAX_ROW_ENTRIES = 200_000_000  # 1.6 GB


class PerceptronTask(SeparabilityTask):
    widest = True  # that separator is unique, so it does not depend on the order of the rows

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        named = dict(named)
        if "w" in named:
            named["w"] = self.stacked_basis() @ named["w"]
        if "W" in named:
            named["W"] = self.unconditioned(named["W"])
        return named

    def answer(self, named: dict[str, Any]) -> Discriminant | None:
        if "W" in named:
            return Discriminant.stacked(named["W"], self.classes)
        return self.discriminant(named["w"]) if "w" in named else None

    def discriminant(self, w: Array) -> Discriminant:
        K = len(self.classes)
        return Discriminant.stacked(w if K == 2 else w.reshape(K, -1).T, self.classes)

    def require_room(self, unless_separable: bool = False) -> None:
        """Refuse to hold every row. Separable data need only a few at a time."""
        if len(self.rows) * self.rows.width <= MAX_ROW_ENTRIES:
            return
        if not unless_separable or self.guess[0] is None:
            raise NotApplicableError(
                f"The perceptron's matrix has more than {MAX_ROW_ENTRIES:,} entries. "
                "Fit one class against the rest, or use least squares."
            )

    def _if_separable(self, yes: float, no: float) -> Bounds:
        value = yes if self.separable else no
        return Bounds() if self.separable is None else Bounds(value, value, 1.0, "exact")

    @property
    def separator_exists(self) -> Bounds:
        return self._if_separable(0.0, inf)

    @property
    def common_point_exists(self) -> Bounds:
        return self._if_separable(inf, 0.0)

    @property
    def least_violation(self) -> Bounds:
        return Bounds(0.0, 0.0, 1.0, "exact") if self.separable else self._violation[1]

    def separator_by_nnls(self) -> Outcome:
        separator, _ = self.decision
        if separator is None:
            return UNDECIDED if self.separable is None else Outcome(inf, status="infeasible")
        top = max(map(abs, separator))
        w = np.array([float(entry / top) for entry in separator])
        least = (self.rows @ w).min() - self.rows.rounding(w)
        if not least > 0:
            reason = "the classes are separable, but too narrowly for floats: use separability()"
            return Outcome(0.0, unchecked=reason)
        w /= least
        return Outcome(0.0, {"w": w}, checks=(self._margins(w),))

    def scores_by_nnls(self) -> Outcome:
        found = self.separator_by_nnls()
        if not found.values:
            return found
        W = found.values["w"].reshape(-1, self.X.shape[1] + 1).T
        return replace(found, values={"W": W if W.shape[1] > 1 else W * [0, 1]})

    def _margins(self, w: Array) -> Check:
        shortfall = max(1 - (self.rows @ w).min(), 0)
        return Check("feasibility", float(shortfall), where="the margins")

    def common_point_by_nnls(self) -> Outcome:
        if self.separable is not False:
            return Outcome(inf, status="infeasible") if self.separable else UNDECIDED
        return Outcome(0.0, {"lambda": self._spread(self.decision[1])})

    def _spread(self, multipliers: dict) -> Array:
        spread = np.zeros(len(self.rows))
        spread[list(multipliers)] = [float(value) for value in multipliers.values()]
        return spread

    def violation_by_ipm(self) -> Outcome:
        self.require_room(unless_separable=True)
        if not self.separable:
            return self._violation[0]
        found = self.separator_by_nnls()
        values = found.values and found.values | {"xi": np.zeros(len(self.rows))}
        return Outcome(0.0, values, checks=found.checks, unchecked=found.unchecked)

    @cached_property
    def _violation(self) -> tuple[Outcome, Bounds]:
        self.require_room()
        # With K classes only differences matter, so the first class's weights stay 0.
        first = 0 if len(self.classes) == 2 else self.basis.shape[1] + 1
        basis = self.stacked_basis()[:, first:]
        Z = np.ascontiguousarray(Rows(self.conditioned()["X"], self.codes)[:][:, first:])
        costs = np.ones(len(Z)) if self.weights is None else self.weights[self.rows.point]
        v, u = hinge.least_violation(Z, costs)
        w, xi = basis @ v, np.maximum(1 - Z @ v, 0)
        bounds = violation_bounds(self.X, self.codes, costs, w, u)
        if not bounds.tight and self.decision[1]:
            # Gordan's multipliers are an exact dual point, which settles hulls that barely touch.
            heaviest = (self._spread(self.decision[1]) / costs).max()
            bounds &= Bounds(float((1 - gamma(8)) / heaviest), basis="exact")
        return Outcome(float(costs @ xi), {"w": w, "xi": xi, "lambda": u}), bounds


class UpdateTask(PerceptronTask):
    def conditioned(self) -> dict[str, Any]:
        """Wait a few seconds for the rule where it is sure to stop."""
        affordable = 4e9 // (len(self.rows) * self.rows.width + 200)
        patience = 1000 + (affordable if self.separable else 0)
        return super().conditioned() | {"max_epochs": self.given.get("max_epochs", patience)}


class MarginTask(PerceptronTask):
    """The length of w depends on the coordinates, so the data stay as they are."""

    def conditioned(self) -> dict[str, Any]:
        return self.given

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        return named

    def answer(self, named: dict[str, Any]) -> Discriminant | None:
        if "w" not in named:
            used = np.flatnonzero(named["alpha"])
            named = {"w": named["alpha"][used] @ self.rows[used]}
        return super().answer(named)

    def fingerprint(self, answer: Discriminant) -> Array:
        return answer.scores(self.X)

    @cached_property
    def _widest(self) -> tuple[Outcome, Bounds]:
        if not self.separable:
            return self.separator_by_nnls(), self.separator_exists
        rows = self.rows
        w, support = margin.search(rows, sp.eye_array(rows.width), shortest=True)
        if w is not None:
            alpha = np.zeros(len(rows))
            alpha[support] = la.lstsq(rows[support].T, w, cond=1e-15)[0].clip(0)
            bounds = _margin_bounds(rows, w, alpha, support)
            if bounds.error(w @ w / 2) < 1e-7:
                return self._outcome(w, alpha), bounds
        shortest, multipliers = margin.finish(rows, support, True, self.seconds)
        w, value = np.array(shortest, dtype=float), float(sum(multipliers.values()) / 2)
        bounds = Bounds(value * (1 - EPS), value * (1 + EPS), basis="exact")
        return self._outcome(w, self._spread(multipliers)), bounds

    def _outcome(self, w: Array, alpha: Array) -> Outcome:
        return Outcome(w @ w / 2, {"w": w, "alpha": alpha}, checks=(self._margins(w),))

    @property
    def shortest(self) -> Bounds:
        return self._widest[1]

    def primal_by_nnls(self) -> Outcome:
        return self._widest[0]

    def dual_by_nnls(self) -> Outcome:
        return Outcome(inf, status="unbounded") if self.separable is False else self._widest[0]


def _margin_bounds(rows: Rows, w: Array, alpha: Array, support: Array) -> Bounds:
    """Any separator and any alpha >= 0, each at its best scale, bound |w|^2 / 2."""
    least = (rows @ w).min() - rows.rounding(w)
    Z, alpha = rows[support], alpha[support]
    length = np.linalg.norm(abs(alpha @ Z) + (len(alpha) * EPS + rows.precision) * (alpha @ abs(Z)))
    if not (least > 0 and length > 0):
        return Bounds()
    rounding = gamma(4 * (len(alpha) + len(w)) + 16)
    lower, upper = float(alpha.sum() / length) ** 2 / 2, float(w @ w / least**2) / 2
    return Bounds(lower * (1 - rounding), upper * (1 + rounding), basis="exact")
