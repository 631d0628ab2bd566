"""Gaussian classes that share one covariance. Their posterior is a softmax of linear scores.

The value is minus the log-likelihood of x given its class, per point, without the constant
(d/2) log 2 pi. It is convex in the natural parameters: the precision Lambda and H = Lambda M,
where M has the class means as columns.
"""

from typing import Any

import cvxpy as cp
import numpy as np

from ..answers import Discriminant
from ..arithmetic.numbers import gamma
from ..errors import NotApplicableError
from ..formulations import formulation
from ..inputs import Array
from ..solution import Bounds, Outcome
from ..tasks.labelled import Labelled
from .notation import named, one_hot

MAX_FEATURES = 60


class Task(Labelled):
    def spread(self) -> Array:
        """The singular values of the whitened deviations from the class means, if none is 0."""
        T = self.scatter.whitening
        spread = np.linalg.svdvals(self.scatter.within @ T) if T.size else np.zeros(0)
        if len(spread) < len(T) or spread[-1] < 1e-7:
            raise NotApplicableError(
                "The shared covariance is singular, so the likelihood has no maximum. Drop "
                "constant or dependent features, or use FisherDiscriminant."
            )
        return spread

    def conditioned(self) -> dict[str, Any]:
        self.spread()  # refuses before any solver starts
        return super().conditioned()

    def value_map(self) -> tuple[float, float]:
        return 1.0, -float(np.linalg.slogdet(self.basis)[1])

    @property
    def least_surprise(self) -> Bounds:
        """log det S <= tr(Lambda S) - log det Lambda - d, with equality at the inverse of S."""
        d, n = len(self.spread()), len(self.X)
        if self.spectrum is None or self.spectrum.log_volume is None:
            return Bounds(basis="exact")
        volume, error = self.spectrum.log_volume
        value = volume + d * (1 - np.log(n)) / 2
        error += gamma(32) * (abs(volume) + d * (1 + np.log(n)))
        return Bounds(float(value - error), float(value + error), basis=self.spectrum.basis)

    def objective(self, quantity: str | None, named: dict[str, Any]) -> float:
        scatter, precision = self.scatter, named["Lambda"]
        errors = (named["H"] - precision @ (scatter.mean + scatter.offsets).T) * np.sqrt(
            scatter.counts
        )
        squares = np.vdot(scatter.within @ precision, scatter.within)
        squares += np.vdot(errors, np.linalg.solve(precision, errors))
        return float(squares / len(self.X) - np.linalg.slogdet(precision)[1]) / 2

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        precision = self.basis @ named["Lambda"] @ self.basis.T
        centred = self.basis @ named["H"]
        return {"Lambda": precision, "H": centred + (precision @ self.scatter.mean)[:, None]}

    def answer(self, named: dict[str, Any]) -> Discriminant:
        mean, counts = self.scatter.mean, self.scatter.counts
        weights = named["H"] - (named["Lambda"] @ mean)[:, None]  # the same posterior, centred
        offsets = np.linalg.solve(named["Lambda"], weights)
        bias = np.log(counts / counts.sum()) - np.sum(weights * offsets, axis=0) / 2
        return Discriminant(weights, bias - mean @ weights, self.classes)

    def fingerprint(self, answer: Discriminant) -> Array:
        return answer.probabilities(self.X)


@formulation(task=Task, quantity="least_surprise")
def likelihood(X: Array, y: Array) -> cp.Problem:
    """Maximise the likelihood in the natural parameters."""
    (n, d), T = X.shape, one_hot(y)
    if d > MAX_FEATURES:
        raise NotApplicableError(f"This takes at most {MAX_FEATURES} features. Use closed_form.")
    S, B = named("S", X.T @ X / n), named("B", X.T @ T / n)  # second and first moments
    root = named("D", np.diag(np.sqrt(T.mean(axis=0))))  # of the class shares
    Lambda, H = cp.Variable((d, d), name="Lambda", symmetric=True), cp.Variable(B.shape, name="H")
    normaliser = (cp.matrix_frac(H @ root, Lambda) - cp.log_det(Lambda)) / 2
    fit = cp.sum(cp.multiply(B, H)) - cp.sum(cp.multiply(S, Lambda)) / 2
    return cp.Problem(cp.Minimize(normaliser - fit))


@formulation(task=Task, quantity="least_surprise", statement=r"\mu_k = m_k, \quad \Sigma = S_W / n")
def closed_form(X: Array, y: Array) -> Outcome:
    """Take the class means and the pooled covariance."""
    T = one_hot(y)
    M = X.T @ T / T.sum(axis=0)
    deviations = X - T @ M.T
    Lambda = np.linalg.inv(deviations.T @ deviations / len(X))
    squares = np.sum(deviations @ Lambda * deviations) / len(X)
    value = (squares - np.linalg.slogdet(Lambda)[1]) / 2
    return Outcome(value, {"Lambda": Lambda, "H": Lambda @ M})
