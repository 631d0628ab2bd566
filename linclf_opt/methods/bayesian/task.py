"""The mode of the posterior is a logistic regression, whose Hessian gives the covariance."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from ... import inputs
from ...solution import Bounds, Outcome
from ..logistic.newton import hessian
from ..logistic.task import LogisticTask
from .posterior import Posterior


class BayesianTask(LogisticTask):
    def __init__(self, X: Any, y: Any, C: float = 1.0) -> None:
        super().__init__(X, y, inputs.positive(C, "C"))

    @property
    def least_energy(self) -> Bounds:
        inputs.require_two_classes(self.classes)
        return self.least_loss.mapped(1 / self.C)

    def mode_by_newton(self) -> Outcome:
        found = self.by_newton()
        return replace(found, value=found.value / self.C)

    def answer(self, named: dict[str, Any]) -> Posterior:
        inputs.require_two_classes(self.classes)
        mode = super().answer(named)
        H = hessian(self.Phi, expit(mode.scores(self.X))[None], 1 / self.C)
        return Posterior(mode.weights, mode.bias, self.classes, self.mean, np.linalg.inv(H))
