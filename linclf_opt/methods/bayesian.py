"""Bayesian logistic regression for two classes, by the Laplace approximation.

The prior is w ~ N(0, C I), and is flat in the bias. The posterior is taken to be the Gaussian
at its mode, with the inverse Hessian as its covariance.
"""

from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.special import expit, ndtr

from .. import inputs
from ..algorithms.newton import hessian
from ..answers import Discriminant
from ..formulations import formulation
from ..inputs import Array
from ..solution import Bounds, Outcome
from ..tasks.logistic import LogisticTask
from .notation import named, signs, with_ones


def mean_sigmoid(mean: Array, deviation: Array) -> Array:
    """E sigmoid(a) for a Gaussian a: by the trapezoid rule, over the narrower of the two curves."""
    z, narrow = np.linspace(-30, 30, 121), deviation < 1
    gaussian, logistic = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi), expit(z) * expit(-z)
    means = np.empty(len(mean))
    for rows in np.array_split(np.arange(len(mean)), len(mean) // 1000 + 1):  # to save memory
        i, j = rows[narrow[rows], None], rows[~narrow[rows], None]
        means[i[:, 0]] = expit(mean[i] + deviation[i] * z) @ gaussian
        means[j[:, 0]] = ndtr((mean[j] + z) / deviation[j]) @ logistic
    return means * (z[1] - z[0])


@dataclass(frozen=True, eq=False)
class Posterior(Discriminant):
    origin: Array  # the covariance is kept about the data's mean, where it does not cancel
    centred_covariance: Array

    @property
    def covariance(self) -> Array:
        """Of the bias and the weights, in that order."""
        shift = np.eye(len(self.origin) + 1)
        shift[0, 1:] = -self.origin
        return shift @ self.centred_covariance @ shift.T

    def probabilities(self, X: Any) -> Array:
        """The predictive probabilities: averaged over the posterior, so nearer to one half."""
        scores, Phi = self.scores(X), with_ones(inputs.matrix(X) - self.origin)
        deviation = np.sqrt(np.einsum("ij,ij->i", Phi @ self.centred_covariance, Phi))
        positive = mean_sigmoid(scores, deviation)
        return np.column_stack([1 - positive, positive])


class Task(LogisticTask):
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


@formulation(task=Task, quantity="least_energy", algorithms={"NEWTON": Task.mode_by_newton})
def mode(X: Array, y: Array, C: float = 1.0) -> cp.Problem:
    """Minimise minus the log of the prior times the likelihood."""
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    margins = cp.multiply(named("t", signs(y)), X @ w + b)
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / (2 * C) + cp.sum(cp.logistic(-margins))))
