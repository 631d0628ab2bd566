"""A Gaussian posterior over the weights, and the probabilities that it predicts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from ... import inputs
from ...answers import Discriminant
from ...inputs import Array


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
        scores, Phi = self.scores(X), np.insert(inputs.matrix(X) - self.origin, 0, 1, axis=1)
        deviation = np.sqrt(np.einsum("ij,ij->i", Phi @ self.centred_covariance, Phi))
        positive = mean_sigmoid(scores, deviation)
        return np.column_stack([1 - positive, positive])
