"""The SVM's data for two classes, and the certificate of its solution."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import inputs
from ..algorithms import kernels, separating
from ..algorithms.weights import State
from ..errors import InputError
from ..inputs import Array
from ..solution import EPS, Bounds, Check, Outcome
from .margins import cost_bounds, offset_of
from .spheres import indefiniteness, row_errors
from .svdd import MAX_TESTED, OPTIONS
from .task import Task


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


class SvmTask(Task):
    report: Callable[[float], None] | None = None  # it gets the gap as the fit goes on

    def __init__(self, X: Any, y: Any, C: Any = 1.0, **options: Any) -> None:
        for name in set(options).difference(OPTIONS):
            raise InputError(f"The SVM has no option {name!r}. It has C, {', '.join(OPTIONS)}.")
        self.X = inputs.rows(X)
        n = self.X.shape[0]
        self.classes, codes = inputs.labels(y, n)
        inputs.require_two_classes(self.classes)
        self.y = 2.0 * codes - 1
        inputs.positive(np.min(C), "C")
        prices = inputs.row_weights(C, n) if np.ndim(C) else None
        self.prices = np.full(n, float(C)) if prices is None else prices
        self.kernel = kernels.choose(self.X, None, **options)
        self.points = self.kernel.points(self.X)
        self.given = {"X": self.X, "y": np.asarray(y), "C": C, **options}
        self.indefinite, self.untested = 0.0, ""
        if not self.kernel.semidefinite:
            step = 1 if isinstance(self.kernel, kernels.Precomputed) else -(-n // MAX_TESTED)
            eps = np.finfo(X.dtype).eps if getattr(X, "dtype", np.dtype(int)).kind == "f" else EPS
            self.indefinite = indefiniteness(self.kernel, self.points[::step], float(eps))
            self.untested = "unchecked: the kernel was tested on only some rows" * (step > 1)

    def conditioned(self) -> dict[str, Any]:
        """Centring moves only the offset."""
        return self.given | {"X": self.points} if self._is_centred else self.given

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        if not self._is_centred or "b" not in named:
            return named
        w = named["w"] if "w" in named else (self.y * named["alpha"]) @ self.points
        return named | {"b": named["b"] - w @ self.kernel.origin}

    @property
    def _is_centred(self) -> bool:
        return isinstance(self.kernel, kernels.Linear)

    @cached_property
    def state(self) -> State:
        return separating.separate(
            self.kernel, self.points, self.y, self.prices, report=self.report
        )

    @property
    def least_cost(self) -> Bounds:
        state, offsets = self.state, row_errors(self.X)
        bounds = cost_bounds(self.kernel, state, self.y, offsets, self.indefinite)
        if bounds.tight:
            return bounds
        fresh = self._state_of(state.alpha)  # without the rounding of all the steps
        return bounds & cost_bounds(self.kernel, fresh, self.y, offsets, self.indefinite)

    def _state_of(self, beta: Array) -> State:
        return separating.margin_state(self.kernel, self.points, self.y, self.prices, beta)

    def by_smo(self) -> Outcome:
        beta = self.state.alpha
        balance = Check(
            "feasibility", float(abs(beta.sum()) / abs(beta).sum()), where="y'alpha = 0"
        )
        value = float(beta @ (self.state.scores + 2 * self.y)) / 4
        return Outcome(value, {"alpha": abs(beta)}, checks=(balance,), unchecked=self.untested)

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
