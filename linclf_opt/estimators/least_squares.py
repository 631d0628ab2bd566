"""Least squares as a scikit-learn estimator."""

from typing import Any, Self

from ..methods.least_squares.task import LeastSquaresTask
from .base import Classifier


class LeastSquaresClassifier(Classifier):
    """A scikit-learn classifier that fits 1-of-K targets by least squares.

    `ridge` is the penalty on the weights, like `alpha` in RidgeClassifier. `solver` names a cvxpy
    solver to use in place of our own algorithm. A fit has `coef_`, `intercept_`, `objective_` and
    `certificate_`.
    """

    def __init__(self, ridge: float = 0.0, solver: str | None = None) -> None:
        self.ridge, self.solver = ridge, solver

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = self._data(X, y, sample_weight)[0] | {"ridge": self.ridge}
        task = LeastSquaresTask(**data)
        self._adopt(self._solve(task, task.by_qr, "least_error", "least_squares.primal", data))
        return self
