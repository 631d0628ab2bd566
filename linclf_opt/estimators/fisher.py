"""Fisher's discriminant as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .. import inputs
from ..errors import InputError
from ..inputs import Array
from ..methods.fisher.task import FisherTask
from .base import Classifier


class FisherDiscriminant(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Classifier):
    """Fisher's discriminant, as a scikit-learn classifier and transformer.

    `transform` projects on at most `n_components` directions. Predictions are those of Gaussian
    classes that share one covariance. `priors` replaces the classes' shares of the data in them.

    `shrinkage` moves the within-class scatter towards a multiple of the identity, by a share from 0
    to 1, or towards its own diagonal by Ledoit and Wolf's estimate ("auto"). `solver` names a cvxpy
    solver to use in place of our own algorithm. `fit` raises InputError if the class means are
    equal.
    """

    priors: Any = None  # for an estimator that was pickled without it

    def __init__(
        self,
        n_components: int | None = None,
        shrinkage: float | str | None = None,
        solver: str | None = None,
        priors: Any = None,
    ) -> None:
        self.priors = priors
        self.n_components, self.shrinkage, self.solver = n_components, shrinkage, solver

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = self._data(X, y, sample_weight)[0] | {"shrinkage": self.shrinkage}
        task = FisherTask(**data)
        most = min(len(task.classes) - 1, task.X.shape[1])
        if self.n_components is not None and self.n_components not in range(1, most + 1):
            raise InputError(f"n_components must be from 1 to {most}, not {self.n_components!r}.")
        task.require_distinct_means()
        found = self._solve(task, task.by_whitening, "share_sum", "fisher.multiclass_qp", data)
        counts, kept = task.scatter.counts, slice(self.n_components)
        priors = counts if self.priors is None else np.asarray(self.priors, float)
        if priors.shape != counts.shape or not np.all((priors > 0) & np.isfinite(priors)):
            raise InputError(
                f"priors must hold {len(counts)} positive numbers, one for each class."
            )
        self._adopt(found)
        shift = np.log(priors / priors.sum() * counts.sum() / counts) * (self.priors is not None)
        self.intercept_ = self.intercept_ + (np.diff(shift) if len(counts) == 2 else shift)

        freedom = counts.sum() - len(counts) if counts.sum() >= len(counts) + 1 else counts.sum()
        self.directions_, self.ratios_ = found.directions[:, kept], found.ratios[kept]
        self.scalings_ = (found.directions / found.deviations * np.sqrt(freedom))[:, kept]
        shares = np.isinf(found.ratios) if np.isinf(found.ratios).any() else found.ratios
        self.explained_variance_ratio_ = (shares / shares.sum())[kept]
        self.mean_, self.priors_ = found.mean, priors / priors.sum()
        self.means_ = found.mean + task.scatter.offsets
        self._n_features_out = self.scalings_.shape[1]
        return self

    def transform(self, X: Any) -> Array:
        """The projection, scaled to unit variance within the classes."""
        return (inputs.matrix(self._points(X)) - self.mean_) @ self.scalings_

    def predict_proba(self, X: Any) -> Array:
        X = self._points(X)
        return self._discriminant().probabilities(X)
