"""What the estimators share."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import inputs
from ..answers import Discriminant
from ..errors import NotVerifiedError
from ..formulations.task import Task
from ..inputs import Array
from ..solution import Certificate, Outcome

# Our own check for NaN is quicker than scikit-learn's, and names the row.
FLOATS: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}
TOLERANCES = 1e-10, 1e-8, None  # some solvers break down when asked for every digit


def weighted_rows(X: Array, sample_weight: Any) -> tuple[Array, Array | None]:
    """The rows whose weight is not 0, and their weights."""
    weights = inputs.row_weights(sample_weight, X.shape[0])
    if weights is None or weights.all():
        return np.arange(X.shape[0]), weights
    inputs.rows(X)  # now, while an error can still name the caller's row
    rows = np.flatnonzero(weights)
    return rows, weights[rows]


def show_gap(subject: str, gap: float) -> None:
    """What `verbose=True` prints as a fit goes on."""
    print(f"{subject}: gap {gap:.1e}", file=sys.stderr)


class Certified(BaseEstimator):
    """An estimator whose fit comes with a certificate.

    After `fit`, `certificate_` says whether `objective_` is the optimum. If it is not verified,
    `fit` gives a ConvergenceWarning.
    """

    solver: str | None

    def _solve(
        self, task: Task, tuned: Callable[[], Outcome], quantity: str, name: str, data: dict
    ) -> Any:
        """The answer of the tuned algorithm, or of the formulation `name` on the named solver."""
        if self.solver is None:
            outcome = tuned()
            value, certificate = outcome.value, outcome.certified(getattr(task, quantity))
            answer = task.answer(outcome.values) if outcome.values else None
        else:  # only this route needs cvxpy
            from ..methods.catalogue import formulation_named
            from ..solving.solve import solve
            from ..solving.solvers import takes_tol

            for tol in TOLERANCES if takes_tol(str(self.solver).upper()) else [None]:
                solution = solve(formulation_named(name), solver=self.solver, tol=tol, **data)
                if solution.verified:
                    break
            value, certificate, answer = solution.value, solution.certificate, solution.answer
        if answer is None:
            raise NotVerifiedError(f"{name} gave no answer: {certificate.reason}.")
        self._record(value, certificate)
        return answer

    def _record(self, value: float, certificate: Certificate) -> None:
        # A fitted estimator is often pickled and shared, so it keeps no copy of the data.
        self.objective_, self.certificate_ = float(value), replace(certificate, evidence=None)
        if not certificate.verified:
            message = f"{type(self).__name__} is NOT verified: {certificate.reason}."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _points(self, X: Any) -> Array:
        check_is_fitted(self, "certificate_")
        return validate_data(self, X, reset=False, **self._formats())

    def _training_points(self, X: Any) -> Any:
        if not self._is_plain(X):
            return validate_data(self, X, **self._formats())
        self.n_features_in_ = X.shape[1]
        return X

    def _training_data(self, X: Any, y: Any) -> tuple[Any, Array]:
        whole_numbers = type(y) is np.ndarray and y.dtype.kind in "biu"
        if whole_numbers and self._is_plain(X) and y.shape == (len(X),):
            return self._training_points(X), y
        X, y = validate_data(self, X, y, **self._formats())
        check_classification_targets(y)
        return X, y

    def _is_plain(self, X: Any) -> bool:
        """Whether X needs none of scikit-learn's checks, which take longer than a small fit."""
        is_table = type(X) is np.ndarray and X.ndim == 2 and X.size > 0
        return is_table and X.dtype == float and not hasattr(self, "feature_names_in_")

    def _formats(self) -> dict[str, Any]:
        """A named kernel takes sparse points."""
        kernel = getattr(self, "kernel", None)
        return FLOATS | {
            "accept_sparse": isinstance(kernel, str) and kernel != "precomputed" and "csr"
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = getattr(self, "kernel", None) == "precomputed"
        tags.input_tags.sparse = bool(self._formats()["accept_sparse"])
        return tags


class Classifier(ClassifierMixin, Certified):
    def _data(self, X: Any, y: Any, sample_weight: Any) -> tuple[dict[str, Any], Array]:
        """The formulation's arguments without the rows of weight 0, and the rows that remain."""
        X, y = self._training_data(X, y)
        rows, weights = weighted_rows(X, sample_weight)
        if len(rows) < len(X):
            X, y = X[rows], y[rows]
        return {"X": X, "y": y} | ({} if weights is None else {"weights": weights}), rows

    def _adopt(self, discriminant: Discriminant) -> None:
        binary = discriminant.binary()
        self.classes_ = binary.classes
        self.coef_, self.intercept_ = np.atleast_2d(binary.weights.T), np.atleast_1d(binary.bias)

    def _discriminant(self) -> Discriminant:
        if len(self.coef_) == 1:
            return Discriminant(self.coef_[0], self.intercept_[0], self.classes_)
        return Discriminant(self.coef_.T, self.intercept_, self.classes_)

    def decision_function(self, X: Any) -> Array:
        """One score a class. With two classes, one score that favours `classes_[1]`."""
        X = self._points(X)
        return self._discriminant().scores(X)

    def predict(self, X: Any) -> Array:
        X = self._points(X)
        return self._discriminant().predict(X)
