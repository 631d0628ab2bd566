"""K classes from two-class classifiers, and the points on which those cannot agree.

`binary` is any formulation whose answer is a linear classifier, or a user's own that takes X and
labels y of +1 and -1, and has a variable named w and, optionally, one named b.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from .. import inputs
from ..answers import Discriminant
from ..errors import InputError
from ..inputs import Array
from ..solving.solve import solve
from .least_squares import formulations as least_squares

SIGNS = np.array([-1, 1])


@dataclass(frozen=True, eq=False)
class Committee:
    """Two-class classifiers, and how their verdicts add up."""

    classes: Array
    members: list[Discriminant]
    pairs: list[tuple[int, int]] | None = None  # for one-versus-one: (negative, positive)

    def claims(self, X: Any) -> Array:
        """Which classes claim each point: one row a point and one column a class."""
        wins = np.column_stack([member.predict(X) == 1 for member in self.members])
        if self.pairs is not None:
            winners = np.where(wins, *np.transpose(self.pairs)[::-1])
            votes = (winners[:, :, None] == np.arange(len(self.classes))).sum(axis=1)
            return votes == votes.max(axis=1, keepdims=True)
        if len(self.members) < len(self.classes):  # the last class takes what is left
            return np.column_stack([wins, ~wins.any(axis=1)])
        return wins

    def ambiguous(self, X: Any) -> Array:
        """Whether each point is claimed by several classes, or by none."""
        return self.claims(X).sum(axis=1) != 1

    def predict(self, X: Any) -> Array:
        """Each point's class, or None where it is ambiguous."""
        claims = self.claims(X)
        winners = self.classes[claims.argmax(axis=1)].astype(object)
        winners[claims.sum(axis=1) != 1] = None
        return winners


def one_versus_rest(binary: Any, X: Any, y: Any, *, last: bool = True, **data: Any) -> Committee:
    """One classifier a class. With last=False there are K - 1, and the last class has none."""
    X = inputs.matrix(X)
    classes, codes = inputs.labels(y, len(X))
    members = [
        _fit(binary, X, codes == k, f"{classes[k]} against the rest", data)
        for k in range(len(classes) if last else len(classes) - 1)
    ]
    return Committee(classes, members)


def one_versus_one(binary: Any, X: Any, y: Any, **data: Any) -> Committee:
    """One classifier a pair of classes, and a majority vote."""
    X = inputs.matrix(X)
    classes, codes = inputs.labels(y, len(X))
    pairs, members = list(combinations(range(len(classes)), 2)), []
    for j, k in pairs:
        both, what = (codes == j) | (codes == k), f"{classes[j]} and {classes[k]}"
        members.append(_fit(binary, X[both], codes[both] == k, what, data))
    return Committee(classes, members, pairs)


def k_class(X: Any, y: Any, formulation: Any = least_squares.primal, **data: Any) -> Discriminant:
    """One score a class, and the largest wins. No region is ambiguous."""
    return _classifier(solve(formulation, X=X, y=y, **data), "all the classes")


def _fit(binary: Any, X: Array, positive: Array, what: str, data: dict[str, Any]) -> Discriminant:
    solution = solve(binary, X=X, y=np.where(positive, 1.0, -1.0), **data)
    if solution.answer is None and "w" in solution.values and solution.verified:
        w = np.ravel(solution["w"])
        if len(w) == X.shape[1] + 1:
            return Discriminant.stacked(w, SIGNS)
        return Discriminant(w, solution.values.get("b", 0.0), SIGNS)
    return _classifier(solution, what)


def _classifier(solution: Any, what: str) -> Discriminant:
    if not (solution.verified and isinstance(solution.answer, Discriminant)):
        raise InputError(
            f"There is no classifier for {what}: {solution!r}. Use a formulation that always has "
            "one, such as perceptron.least_violation. In your own, name the weights w and b."
        )
    return solution.answer
