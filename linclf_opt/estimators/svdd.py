"""SVDD as a scikit-learn estimator."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from .. import inputs
from ..errors import InputError
from ..inputs import Array
from ..methods.svdd.outliers import OutlierTask
from ..methods.svdd.task import SvddTask
from .base import Certified, show_gap, weighted_rows


class SVDD(OutlierMixin, Certified):
    """A scikit-learn outlier detector: the smallest ball around most of the points.

    At most a share `nu` of the training points lies outside. `C`, if given, replaces it: C = 1/(nu
    n). The kernel options are those of scikit-learn's `SVC`. `solver` names a cvxpy solver to use
    in place of our own algorithm. With `verbose`, the duality gap is shown as it closes.

    A positive score means inside. With kernel="precomputed", scoring needs each new point's k(x, x)
    as `diagonal`. A fit has `support_`, `dual_coef_`, `radius_squared_` and `certificate_`.
    """

    verbose = False  # for an estimator that was pickled without it

    def __init__(
        self,
        nu: float = 0.1,
        C: float | None = None,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        solver: str | None = None,
        verbose: bool = False,
    ) -> None:
        self.nu, self.C, self.solver, self.verbose = nu, C, solver, verbose
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, outliers: Any = None) -> Self:
        """`outliers` marks with True the points that are known to lie outside."""
        X = self._training_points(X)
        if outliers is not None and (np.shape(outliers) != X.shape[:1] or self.solver):
            raise InputError("outliers needs one True or False for each point, and no solver.")
        rows, weights = weighted_rows(X, sample_weight)
        if len(rows) < X.shape[0]:
            X = X[np.ix_(rows, rows) if self.kernel == "precomputed" else rows]
        if self.C is not None:
            C = inputs.positive(self.C, "C", infinity=True)
        elif inputs.positive(self.nu, "nu") <= 1:
            C = 1 / (self.nu * (len(rows) if weights is None else weights.sum()))
        else:
            raise InputError(f"nu is a share of the points, so it is at most 1, not {self.nu}.")

        prices = C if weights is None else np.minimum(C * weights, 2)
        data = {"X": X, "C": prices, "weights": weights}
        data |= {name: getattr(self, name) for name in SvddTask.options}
        if outliers is not None and np.any(outliers):
            data |= {
                "C": C if weights is None else C * weights,
                "outliers": np.asarray(outliers)[rows],
            }
        task = (OutlierTask if "outliers" in data else SvddTask)(**data)
        task.report = partial(show_gap, "SVDD") if self.verbose else None
        name = "svdd.dual" if task.budget == 1 else "svdd.primal"
        ball = self._solve(task, task.by_smo, "least_cost", name, data)

        self._ball = replace(ball, support=rows[ball.support], width=self.n_features_in_)
        self.support_, self.dual_coef_ = self._ball.support, ball.alpha
        self.radius_squared_ = ball.radius_squared
        self.radius_squared_interval_ = ball.radius_interval
        self.offset_ = -(ball.radius_squared + ball.slack)
        return self

    @property
    def center_(self) -> Array:
        if self._ball.center is None:
            raise AttributeError('center_ exists only for kernel="linear".')
        return self._ball.center

    def score_samples(self, X: Any, diagonal: Any = None) -> Array:
        """Minus the squared distance from the centre."""
        X = self._points(X)
        return -self._ball.distances(X, diagonal)

    def decision_function(self, X: Any, diagonal: Any = None) -> Array:
        return self.score_samples(X, diagonal) - self.offset_

    def predict(self, X: Any, diagonal: Any = None) -> Array:
        return np.where(self.decision_function(X, diagonal) >= 0, 1, -1)

    def fit_predict(
        self, X: Any, y: Any = None, sample_weight: Any = None, outliers: Any = None
    ) -> Array:
        self.fit(X, sample_weight=sample_weight, outliers=outliers)
        return self.predict(X, np.diag(X) if self.kernel == "precomputed" else None)
