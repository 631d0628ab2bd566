"""The support vector machine as a scikit-learn estimator."""

from functools import partial
from itertools import combinations
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from .. import inputs
from ..algorithms import kernels
from ..errors import InputError
from ..inputs import Array
from ..methods.svm.task import SvmTask
from ..solution import Bounds, Outcome
from .base import Certified, show_gap


class SVM(ClassifierMixin, Certified):
    """The soft-margin support vector machine, with the options and attributes of `SVC`.

    `C` is the price of missing the margin, and `class_weight` multiplies it for each class. Each
    pair of classes gets a machine, and the machines vote. `objective_` is the sum of their optima,
    and `certificate_` bounds it. Sparse X stays sparse. With `verbose`, the duality gap is shown as
    it closes. `fit` raises InputError for a kernel that is not positive semidefinite.
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: Any = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: Any = None,
        verbose: bool = False,
    ) -> None:
        self.C, self.class_weight, self.verbose = C, class_weight, verbose
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._training_data(X, y)
        X = inputs.rows(X) if self.kernel != "precomputed" else X
        weights = inputs.row_weights(sample_weight, len(y))
        weights = np.ones(len(y)) if weights is None else weights
        self.classes_ = inputs.labels(y[weights > 0], int(np.count_nonzero(weights)))[0]
        members = [np.flatnonzero((y == label) & (weights > 0)) for label in self.classes_]
        self.class_weight_ = self._class_weights(y, [weights[rows].sum() for rows in members])
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel must be square, but has shape {X.shape}.")
        options = {name: getattr(self, name) for name in SvmTask.options}
        options["gamma"] = kernels.gamma_of(X, weights, self.gamma)  # the same for every pair

        k, solved = len(members), list[tuple[Outcome, Bounds]]()
        weights_of, self._offsets = np.zeros((k - 1, len(y))), np.zeros(k * (k - 1) // 2)
        self._kernel = kernels.choose(X, weights, **options)
        for pair, (first, second) in enumerate(combinations(range(k), 2)):
            rows = np.r_[members[first], members[second]]
            counts = len(members[first]), len(members[second])
            shares = np.repeat(self.class_weight_[[first, second]], counts)
            prices = inputs.positive(self.C, "C") * weights[rows] * shares
            own = X[np.ix_(rows, rows) if self.kernel == "precomputed" else rows]
            # As in libsvm, a positive score means the first class, or with two the second.
            task = SvmTask(own, np.repeat([k > 2, k == 2], counts), prices, **options)
            if self.verbose:
                words = f"{self.classes_[first]} against {self.classes_[second]}"
                task.report = partial(show_gap, words)
            solved.append((task.by_smo(), task.least_cost))
            machine, beta = task.answer(solved[-1][0].values), task.state.alpha
            assert machine
            weights_of[second - 1, members[first]] = beta[: counts[0]]
            weights_of[first, members[second]] = beta[counts[0] :]
            self._offsets[pair] = machine.offset
            if isinstance(task.kernel, kernels.Linear):  # it has an origin of its own
                self._offsets[pair] -= (beta @ task.points) @ task.kernel.origin

        support = [rows[weights_of[:, rows].any(axis=0)] for rows in members]
        self.support_ = np.concatenate(support)
        self.n_support_ = np.array([*map(len, support)], np.int32)
        self.dual_coef_, self.intercept_ = weights_of[:, self.support_], self._offsets
        self.support_vectors_ = (
            np.empty((0, 0)) if self.kernel == "precomputed" else X[self.support_]
        )
        self._certify(solved)
        return self

    def _class_weights(self, y: Array, totals: list[float]) -> Array:
        if self.class_weight == "balanced":
            return np.mean(totals) / np.array(totals)
        found = compute_class_weight(self.class_weight, classes=np.unique(y), y=y)
        inputs.positive(found.min(), "Every class weight")
        return found[np.isin(np.unique(y), self.classes_)]

    def _certify(self, solved: list[tuple[Outcome, Bounds]]) -> None:
        lower, upper = (sum(getattr(b, end) for _, b in solved) for end in ("lower", "upper"))
        basis: Any = "exact" if all(b.basis == "exact" for _, b in solved) else "allowance"
        rounding = len(solved) * np.finfo(float).eps
        worst = max((outcome.checks[0] for outcome, _ in solved), key=lambda check: check.residual)
        unchecked = max(outcome.unchecked for outcome, _ in solved)
        whole = Outcome(
            sum(outcome.value for outcome, _ in solved), checks=(worst,), unchecked=unchecked
        )
        self._record(
            whole.value,
            whole.certified(Bounds(lower * (1 - rounding), upper * (1 + rounding), basis=basis)),
        )

    def _of_pairs(self, products: Any) -> list[Any]:
        """`products(rows, coefficients)` sums over some support vectors, for each other class."""
        ends = np.cumsum([0, *self.n_support_])
        sums = [
            products(slice(a, b), self.dual_coef_[:, a:b])
            for a, b in zip(ends, ends[1:], strict=False)
        ]
        return [sums[i][j - 1] + sums[j][i] for i, j in combinations(range(len(sums)), 2)]

    @property
    def coef_(self) -> Array:
        if self.kernel != "linear":
            raise AttributeError('coef_ exists only for kernel="linear".')
        return np.array(
            self._of_pairs(
                lambda rows, weights: weights @ self.support_vectors_[rows].astype(float)
            )
        )

    def _pair_scores(self, X: Any) -> Array:
        X = inputs.rows(self._points(X))
        if self.kernel == "linear":
            return X @ self.coef_.T + self.intercept_
        if self.kernel == "precomputed":
            sums = self._of_pairs(lambda rows, weights: weights @ X[:, self.support_[rows]].T)
        else:
            X = X.toarray() if sp.issparse(X) and not sp.issparse(self.support_vectors_) else X
            new, old = (self._kernel.points(M.astype(float)) for M in (X, self.support_vectors_))
            sums = self._of_pairs(
                lambda rows, weights: self._kernel.apply(new, old[rows], weights.T).T
            )
        return np.column_stack(sums) + self.intercept_

    def _tally(self, scores: Array) -> tuple[Array, Array]:
        """Each class's votes, and the sum of the scores in its favour."""
        k = len(self.classes_)
        sides = np.array([np.eye(k)[i] - np.eye(k)[j] for i, j in combinations(range(k), 2)])
        wins = (scores > 0).astype(float)
        return wins @ (sides > 0) + (1 - wins) @ (sides < 0), scores @ sides

    def decision_function(self, X: Any) -> Array:
        """With two classes, a score that favours `classes_[1]`. Else votes, with ties broken."""
        scores = self._pair_scores(X)
        if len(self.classes_) == 2:
            return scores[:, 0]
        votes, lead = self._tally(scores)
        return votes + lead / (3 * (abs(lead) + 1))

    def predict(self, X: Any) -> Array:
        scores = self._pair_scores(X)
        if len(self.classes_) == 2:
            return self.classes_[(scores[:, 0] > 0).astype(int)]
        return self.classes_[self._tally(scores)[0].argmax(axis=1)]
