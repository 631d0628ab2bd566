"""The SVM's data for two classes, and the certificate of its solution."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ... import inputs
from ...algorithms import kernels
from ...algorithms.weights import State
from ...formulations.task import Task
from ...inputs import Array
from ...solution import Bounds, Check, Outcome
from ..shared.kernelised import KernelTask
from . import algorithm
from .bounds import cost_bounds, offset_of


@dataclass(frozen=True, eq=False)
class Machine:
    """f(x) = sum_i beta_i k(x_i, x) + offset, which is positive for `classes[1]`."""

    classes: Array
    support: Array
    beta: Array
    offset: float
    kernel: kernels.Kernel | None  # none if it was precomputed
    points: Any  # the support vectors, in the kernel's own form

    def scores(self, X: Any) -> Array:
        """For a precomputed kernel, X holds each new point's k(x, x_i) for all training points."""
        if self.kernel is None:
            return np.asarray(X)[:, self.support] @ self.beta + self.offset
        points = self.kernel.points(inputs.rows(X))
        return self.kernel.apply(points, self.points, self.beta) + self.offset

    def predict(self, X: Any) -> Array:
        return self.classes[(self.scores(X) > 0).astype(int)]


class SvmTask(KernelTask):
    def __init__(self, X: Any, y: Any, C: Any = 1.0, **options: Any) -> None:
        super().__init__(X, None, **options)
        n = self.X.shape[0]
        self.classes, codes = inputs.labels(y, n)
        inputs.require_two_classes(self.classes)
        self.y = 2.0 * codes - 1
        inputs.positive(np.min(C), "C")
        prices = inputs.row_weights(C, n) if np.ndim(C) else None
        self.prices = np.full(n, float(C)) if prices is None else prices
        self.given = {"X": self.X, "y": np.asarray(y), "C": C, **options}

    def conditioned(self) -> dict[str, Any]:
        """Centring moves only the offset."""
        return self.given | {"X": self.points} if self.linear else self.given

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        if not self.linear or "b" not in named:
            return named
        w = named["w"] if "w" in named else (self.y * named["alpha"]) @ self.points
        return named | {"b": named["b"] - w @ self.kernel.origin}

    @cached_property
    def state(self) -> State:
        return algorithm.separate(self.kernel, self.points, self.y, self.prices, report=self.report)

    @property
    def least_cost(self) -> Bounds:
        state, offsets = self.state, self.offsets
        bounds = cost_bounds(self.kernel, state, self.y, offsets, self.indefinite)
        if bounds.tight:
            return bounds
        fresh = self._state_of(state.alpha)  # without the rounding of all the steps
        return bounds & cost_bounds(self.kernel, fresh, self.y, offsets, self.indefinite)

    def _state_of(self, beta: Array) -> State:
        return algorithm.margin_state(self.kernel, self.points, self.y, self.prices, beta)

    def by_smo(self) -> Outcome:
        beta = self.state.alpha
        balance = Check(
            "feasibility", float(abs(beta.sum()) / abs(beta).sum()), where="y'alpha = 0"
        )
        value = float(beta @ (self.state.scores + 2 * self.y)) / 4
        return Outcome(value, {"alpha": abs(beta)}, checks=(balance,), unchecked=self.untested)

    def primal_by_smo(self) -> Outcome:
        """The primal's variables, from the dual's. With a kernel there is no w to give."""
        found, b = self.by_smo(), offset_of(self.state)
        values = found.values | {"xi": np.maximum(self.y * (self.state.scores / 2 - b), 0)}
        if self.linear:
            values = self.restore(values | {"w": self.state.alpha @ self.points, "b": np.array(b)})
        return replace(found, values=values)

    def answer(self, named: dict[str, Any]) -> Machine | None:
        if "alpha" not in named:
            return None
        beta = self.y * np.clip(named["alpha"], 0, self.prices)
        ours = np.array_equal(beta, self.state.alpha)
        # Another solver leaves no weight exactly at a bound, so its offset is the tuned one.
        support, offset = np.flatnonzero(beta), offset_of(self.state)
        kernel = None if isinstance(self.kernel, kernels.Precomputed) else self.kernel
        beta = beta if ours else np.where(beta != 0, beta - beta.sum() / len(support), 0)
        return Machine(self.classes, support, beta[support], offset, kernel, self.points[support])


class HardTask(Task):
    """The hard margin has an optimum of its own, which the general proof bounds."""

    least_length = Bounds()


class NuTask(Task):
    """So has the nu form."""

    least_nu_cost = Bounds()
