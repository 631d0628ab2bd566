"""Logistic and softmax regression. Any probabilities with the right totals bound the optimum."""

from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr

from .. import inputs
from ..algorithms import newton
from ..algorithms.threads import own_threads
from ..answers import Discriminant
from ..errors import NoOptimumError
from ..inputs import Array
from ..solution import Bounds, Check, Outcome
from .labelled import Labelled
from .separability import SeparabilityTask


class LogisticTask(Labelled):
    def __init__(self, X: Any, y: Any, C: float | None = 1.0) -> None:
        self.C = np.inf if C is None else inputs.positive(C, "C", infinity=True)
        super().__init__(X, y, C=self.C)
        modelled = np.arange(len(self.classes)) if len(self.classes) > 2 else np.array([1])
        size = (self.X.shape[1] + 1) * len(modelled)
        inputs.require_small(size**2, "The Hessian", "Use fewer features or classes.")
        self.T = (self.codes == modelled[:, None]).astype(float)  # one row a class
        self.penalised = bool(np.isfinite(self.C))
        self.mean = np.ones(len(self.X)) @ self.X / len(self.X)
        if not self.penalised:
            self._require_optimum()

    def _require_optimum(self) -> None:
        """Without a penalty, the weights run off along any direction that separates."""
        groups = [self.codes] if len(self.classes) == 2 else [*self.T, self.codes]
        for labels in groups:
            task = SeparabilityTask(self.typed, labels)
            if task.separable:
                one = self.classes[self.codes[labels.argmax()]]
                which = "the classes are" if labels is self.codes else f"class {one} is"
                raise NoOptimumError(
                    f"No optimum exists: {which} separable, so without a penalty the loss falls "
                    "for ever. This error's `proof` has the separator. Use a finite C.",
                    task.proof if len(task.classes) == 2 else task.decision[0],
                )
        if self._fit[1] is None:
            raise NoOptimumError(
                "No optimum was found: the weights keep growing, as when a hyperplane separates "
                "some of the points and the rest lie on it. Use a finite C."
            )

    @cached_property
    def basis(self) -> Array:
        """A penalty on |w| survives only a shift."""
        return np.eye(self.X.shape[1]) if self.penalised else super().basis

    @cached_property
    def Phi(self) -> Array:
        Phi = np.ones((len(self.X), self.X.shape[1] + 1))
        np.subtract(self.X, self.mean, out=Phi[:, 1:])
        return Phi if self.penalised else np.c_[Phi[:, 0], Phi[:, 1:] @ self.basis]

    def conditioned(self) -> dict[str, Any]:
        return self.given | {"X": self.Phi[:, 1:]}

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        weights = self.basis @ self._weights(named)
        named = named | {name: weights for name in ("w", "W") if name in named}
        return named | {"b": named["b"] - self.mean @ weights}

    def _weights(self, named: dict[str, Any]) -> Array:
        if "alpha" in named and "w" not in named:
            return (named["alpha"] * (2 * self.T[0] - 1)) @ self.Phi[:, 1:]
        if "P" in named and "W" not in named:
            return self.C * self.Phi[:, 1:].T @ (self.T.T - named["P"])
        return named["w"] if "w" in named else named["W"]

    def answer(self, named: dict[str, Any]) -> Discriminant:
        bias = named["b"] - (np.mean(named["b"]) if len(self.T) > 1 else 0)  # differences matter
        return Discriminant(self._weights(named), bias, self.classes)

    def fingerprint(self, answer: Discriminant) -> Array:
        return answer.probabilities(self.X)

    @cached_property
    def _fit(self) -> tuple[Array, Array | None, float]:
        """The weights, a feasible dual point if they yield one, and the primal value."""
        Phi, T, ridge = self.Phi, self.T, 1 / self.C
        with own_threads() if Phi.size > 50_000 else nullcontext():
            W = newton.fit(Phi, T, ridge)
        loss, P = newton.log_loss(W @ Phi.T, T)
        if ridge:  # mix in a little of a constant prediction, to match the class totals exactly
            full, counts = (np.vstack([1 - M, M]) if len(M) == 1 else M for M in (P, T))
            totals, counts = full.sum(axis=1), counts.sum(axis=1)
            share = max(0.0, np.max(1 - counts / totals))
            P = (1 - share) * full + ((counts - (1 - share) * totals) / len(Phi)).clip(0)[:, None]
            return W, P[-len(T) :], self.C * loss + np.sum(W[:, 1:] ** 2) / 2
        try:  # one more linearised step matches every feature's total
            change = newton.stepper(newton.hessian(Phi, P, 0))((P - T) @ Phi) @ Phi.T
        except np.linalg.LinAlgError:
            return W, None, loss
        change = change * (1 - P) if len(T) == 1 else change - np.sum(P * change, axis=0)
        return W, P * (1 + change) if abs(change).max() < 1e-3 else None, loss

    @cached_property
    def least_loss(self) -> Bounds:
        _, P, value = self._fit
        assert P is not None
        P = P.clip(0, 1)
        dual = entr(P).sum() + (entr(1 - P).sum() if len(P) == 1 else 0)
        if self.penalised:
            dual = self.C * dual - np.sum((self.C * (self.T - P) @ self.Phi[:, 1:]) ** 2) / 2
        lower, upper = sorted((float(dual), float(value)))
        return Bounds(lower - 1e-13 * value, upper + 1e-13 * value)

    def by_newton(self) -> Outcome:
        W, P, value = self._fit
        assert P is not None
        if len(W) == 1:
            values = {"w": W[0, 1:], "b": W[0, 0]}
            if self.penalised:
                values["alpha"] = self.C * abs(self.T - P)[0]
        else:
            values = {"W": W[:, 1:].T, "b": W[:, 0], "P": P.T}
        balance = Check("feasibility", float(abs((P - self.T).sum(axis=1)).max() / len(self.X)))
        return Outcome(value, self.restore(values), checks=(balance,))
