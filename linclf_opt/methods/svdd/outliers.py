"""SVDD with known outliers, which get negative weights."""

from functools import cached_property
from math import fsum
from typing import Any

import numpy as np

from ...algorithms import kernels, smo, weights
from ...answers import Ball
from ...arithmetic.numbers import UP, U, gamma
from ...errors import InputError, NotApplicableError
from ...formulations.task import AsGiven
from ...inputs import Array
from ...solution import Bounds, Check, Outcome
from . import algorithm
from .task import SvddTask


class OutlierTask(AsGiven, SvddTask):
    def __init__(self, X: Any, C: Any, outliers: Any = None, **options: Any) -> None:
        super().__init__(X, C, **options)
        marks = np.zeros(len(self.caps), bool) if outliers is None else np.asarray(outliers)
        self.given |= {"outliers": marks}
        if marks.dtype != bool or marks.shape != self.caps.shape:
            raise InputError(
                f"outliers must hold True or False for each of the {len(self.caps)} points."
            )
        self.sides, self.prices = np.where(marks, -1.0, 1.0), np.broadcast_to(self.C, marks.shape)
        if not (np.all(np.isfinite(self.prices)) and self.prices[~marks].sum() > 1 + 1e-9):
            raise NotApplicableError(
                "With outliers, C must be finite, and sum to more than 1 over the other points."
            )

    @cached_property
    def state(self) -> weights.State:
        kernel, points, signed = self.kernel, self.points, self.sides * self.prices
        own, diagonal, start = self.sides > 0, kernel.diagonal(self.points), np.zeros(len(signed))
        start[own] = algorithm.enclose(kernel, points[own], np.minimum(signed[own], 2), 1e-3).alpha
        state = weights.state_of(
            kernel, points, np.minimum(signed, 0), np.maximum(signed, 0), start, diagonal
        )
        value = float(start @ (state.scores + diagonal)) / 2  # the outliers can only raise it
        smo.improve(kernel, state, lambda: value, smo.accuracy_for(len(signed)), self.report)
        return weights.state_of(kernel, *state[:4], diagonal)

    @cached_property
    def _sphere(self) -> tuple[Array, float, float]:
        """Squared distances from the centre, its squared length, and the best squared radius."""
        beta, scores = self.state.alpha, self.state.scores
        norm = float(beta @ (self.kernel.diagonal(self.points) - scores)) / 2
        order = np.argsort(-scores)
        rank = np.searchsorted(np.cumsum(self.prices[order]), 1 + self.prices[self.sides < 0].sum())
        return scores + norm, norm, float(scores[order[min(rank, len(order) - 1)]] + norm)

    @property
    def least_cost(self) -> Bounds:
        """The centre gives an upper bound. The weights, once they sum to exactly 1, a lower one."""
        (distances, _, r), beta, kernel = self._sphere, self.state.alpha, self.kernel
        sizes, rounding = abs(beta), gamma(kernels.tiled_depth(len(beta)))
        h, diagonal = kernel.errors(self.points, rounding), abs(kernel.diagonal(self.points))
        errors = 2 * (h * (sizes.sum() + 1) + sizes @ h) + 4 * U * (abs(distances) + diagonal)
        errors += sizes @ errors + gamma(len(beta)) * (sizes @ (diagonal + abs(self.state.scores)))
        # Mending the weights moves the centre, as reading the data exactly moves every point.
        mended = abs(fsum([*beta, -1])) + 4 * U * sizes.sum()
        reach = np.sqrt(max(diagonal.max() + abs(kernel.offset), kernel.largest))
        moves = kernel.displacement(self.points, self.offsets) + np.zeros(len(beta))
        moves = moves + sizes @ moves + 2 * mended * reach
        errors = (errors + moves * (2 * np.sqrt(abs(distances) + errors) + moves)) * 1.01 * UP
        lower = beta @ distances - (
            sizes @ errors
            + (mended + gamma(len(beta)) * sizes.sum()) * (abs(distances) + errors).max()
        )
        missed = self.prices @ np.maximum(self.sides * (distances - r) + errors, 0)
        upper = (
            r
            + missed
            + gamma(len(beta) + 4) * (abs(r) + missed)
            + self.indefinite * (self.prices @ self.prices)
        )
        return Bounds(float(lower), float(upper), basis="allowance" if self.indefinite else "exact")

    @property
    def least_cost_with_outliers(self) -> Bounds:
        """Under a name of its own, since the other formulations need not match it."""
        return self.least_cost

    def by_smo(self) -> Outcome:
        beta = self.state.alpha
        check = Check("feasibility", float(abs(beta.sum() - 1)), where="the weights sum to 1")
        distances, _, r = self._sphere
        values = {"alpha": abs(beta), "xi": np.maximum(self.sides * (distances - r), 0)}
        if self.linear:
            a = self._center(beta)
            values |= {"a": a, "s": np.array(r - a @ a)}
        return Outcome(float(beta @ distances), values, checks=(check,), unchecked=self.untested)

    def answer(self, named: dict[str, Any]) -> Ball:
        (distances, norm, r), beta = self._sphere, self.state.alpha
        support, kernel = np.flatnonzero(beta), self.kernel
        r = max(r, distances[(self.sides > 0) & (beta < self.prices)].max(initial=r))
        center = self._center(beta) if self.linear else None
        slack = 8 * kernel.rounding * abs(distances).max() * abs(beta).sum()
        return Ball(
            center,
            r,
            (r, r),
            support,
            beta[support],
            None if isinstance(kernel, kernels.Precomputed) else kernel,
            self.points[support],
            norm,
            slack,
            self.X.shape[1],
        )
