"""Logistic and softmax regression. Any probabilities with the right totals bound the optimum."""

from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr

from ... import inputs
from ...algorithms.threads import own_threads
from ...answers import Discriminant
from ...arithmetic.definite import is_semidefinite
from ...arithmetic.numbers import UP, U, decimal_offsets, gamma
from ...errors import NoOptimumError
from ...inputs import Array
from ...solution import Basis, Bounds, Check, Outcome
from ..perceptron.separability import SeparabilityTask
from ..shared.labelled import Labelled
from ..shared.spectrum import dependence
from . import newton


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
        """The loss at our weights lies above the optimum, and any feasible entropy below it."""
        (W, P, value), Phi, (n, d) = self._fit, self.Phi, self.X.shape
        assert P is not None
        lengths = np.sqrt(np.einsum("ij,ij->j", Phi, Phi)) * UP
        slips, basis = self._slips(lengths)
        D, entropy = _residuals_and_entropy(self.T, P)
        rounding, each = gamma(n + 2 * len(W) + 40), n * gamma(40 * len(W) + 80)
        entropy = entropy * (1 - rounding) - each

        # The loss has slope T - P in the scores, and curvature at most 1.
        off = np.linalg.norm(abs(W) @ (slips + gamma(d + 4) * lengths))
        slope = np.linalg.norm(self.T - newton.log_loss(W @ Phi.T, self.T)[1]) + np.sqrt(each)
        weight = self.C if self.penalised else 1.0
        upper = value * (1 + rounding + gamma(W.size)) + weight * (slope * off + off**2 + each)

        totals = D @ Phi
        errors = np.linalg.norm(D, axis=1)[:, None] * (rounding * lengths + slips)
        if self.penalised:
            # Mixing in this share of a constant prediction matches the class totals exactly.
            share = 2 * (abs(totals[:, 0]) + errors[:, 0]).max() / np.bincount(self.codes).min()
            pull = np.linalg.norm((abs(totals) + errors)[:, 1:])
            pull += share * np.sqrt(2 * n) * np.linalg.norm((lengths + slips)[1:])
            penalty = (self.C * pull) ** 2 / 2 * (1 + gamma(W.size + 16))
            lower = self.C * entropy * (1 - share) - penalty if share < 1 else 0.0
        else:
            share = self._imbalance(P, np.linalg.norm(abs(totals) + errors), lengths, slips)
            lower = entropy * (1 - share) - n * share**2 if share < 1 else 0.0
        return Bounds(
            max(float(lower), 0.0) if basis else 0.0, float(upper), basis=basis or "exact"
        )

    def _slips(self, lengths: Array) -> tuple[Array, Basis | None]:
        """A bound on the error in each column of Phi. None if Phi lacks a feature."""
        if self.penalised:
            sizes = lengths[1:] + np.sqrt(len(self.X)) * abs(self.mean)
            if np.any(sizes > 1e5 * lengths[1:]):  # whole numbers such as timestamps are exact
                sizes = np.linalg.norm(decimal_offsets(self.X), axis=0) / U
            return np.r_[0, U * (sizes + lengths[1:]) * UP], "exact"
        data = self.data
        if (moved := dependence(data)) is None:
            return 0 * lengths, None
        centred = np.linalg.norm(self.X - self.mean, axis=0)
        errors = (
            np.linalg.norm(decimal_offsets(self.X), axis=0)
            if np.any(data.magnitudes > 1e5 * centred)
            else U * data.magnitudes
        )
        errors = (errors + gamma(len(centred) + 2) * centred + moved) @ abs(self.basis)
        return np.r_[0, errors * UP], "allowance" if moved.any() else "exact"

    def _imbalance(self, P: Array, residual: Any, lengths: Array, slips: Array) -> float:
        """A share by which P can change to match every feature's total exactly: one Newton step."""
        H = newton.hessian(self.Phi, P, 0)
        size = np.linalg.norm(lengths)
        slip = np.linalg.norm(slips)
        used = np.tile(lengths > 0, len(P))
        H = H[used][:, used]
        doubt = 2 * (gamma(len(self.X) + 64) * size**2 + (2 * size + slip) * slip)
        for least in np.diag(H).min() * np.array([1e-1, 1e-3, 1e-6]):
            if is_semidefinite(H, 0 * H, -least - doubt):
                widest = np.sqrt(np.einsum("ij,ij->i", self.Phi, self.Phi).max()) + slip
                return float(2 * widest * residual / least * UP)
        return np.inf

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


def _residuals_and_entropy(T: Array, P: Array) -> tuple[Array, float]:
    """T - P and P's entropy, where a point's own class gets exactly what the others leave."""
    others = (abs(T - P) if len(T) == 1 else P * (1 - T)).clip(0, 1) * (1 - gamma(len(T) + 2))
    rest = others.sum(axis=0)
    if not rest.max() <= 1 - gamma(len(T)):
        others /= np.maximum(rest * (1 + gamma(2 * len(T) + 2)), 1)
        rest = others.sum(axis=0)
    D = (2 * T - 1) * others if len(T) == 1 else T * rest - others
    return D, float(entr(others).sum() + entr(1 - rest).sum())
