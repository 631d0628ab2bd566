"""The part that every classifier's task shares."""

from functools import cached_property
from typing import Any

import numpy as np

from ... import inputs
from ...algorithms.scatter import Scatter
from ...errors import InputError
from ...formulations.task import Task
from ...inputs import Array
from .spectrum import Data, Spectrum, spectrum_of


class Labelled(Task):
    """Points with labels, conditioned by centring and whitening."""

    def __init__(self, X: Any, y: Any, weights: Any = None, **others: Any) -> None:
        self.X = inputs.matrix(X)
        self.typed = np.asarray(X)  # exact proofs read integers and fractions unrounded
        self.classes, self.codes = inputs.labels(y, len(self.X))
        self.weights = inputs.row_weights(weights, len(self.X))
        self.given = {"X": self.X, "y": np.ravel(y), **others}
        if self.weights is not None:
            self.given["weights"] = self.weights
            empty = self.classes[np.bincount(self.codes, self.weights) == 0]
            if len(empty):
                raise InputError(f"The class {empty[0]} has no weight. Drop its rows.")

    @cached_property
    def scatter(self) -> Scatter:
        return Scatter.of(self.X, self.codes, self.weights)

    @property
    def data(self) -> Data:
        return Data(self.X, self.codes, self.weights, self.scatter)

    @cached_property
    def spectrum(self) -> Spectrum | None:
        return spectrum_of(self.data)

    @cached_property
    def basis(self) -> Array:
        """The conditioned features are (X - mean) @ basis. They have unit variance."""
        T = self.scatter.whitening * np.sqrt(self.scatter.counts.sum())
        return T if T.size else np.zeros((len(T), 1))  # cvxpy needs a column, if only of zeros

    def conditioned(self) -> dict[str, Any]:
        return self.given | {"X": (self.X - self.scatter.mean) @ self.basis}

    def unconditioned(self, W: Array) -> Array:
        """Weights for the conditioned features, bias first, as weights for the user's."""
        weights = self.basis @ W[1:]
        return np.concatenate([W[:1] - self.scatter.mean @ weights, weights])
