"""The rows z of the system z.w > 0 that says "w separates the classes", in floats and exactly.

With two classes a row is t (1, x). With K it is (e_own - e_other) kron (1, x), for each other
class: Kesler's construction, which makes every two-class method serve K classes.
"""

from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs import Array
from ..solution import EPS


def exact(value: Any) -> Fraction:
    """A float stands for its shortest decimal, as typed. Other numbers stand for themselves."""
    if isinstance(value, float | np.floating):
        return Fraction(Decimal(str(value)))  # three times as quick as parsing the text
    return Fraction(int(value) if isinstance(value, bool | np.bool_) else str(value))


def contrasts(codes: Array) -> tuple[Array, Array]:
    """For each row, the point it comes from and the sign that it gives each weight vector."""
    classes = int(codes.max()) + 1
    if classes == 2:
        return np.arange(len(codes)), 2.0 * codes[:, None] - 1
    point, other = np.nonzero(codes[:, None] != np.arange(classes))
    return point, np.eye(classes)[codes[point]] - np.eye(classes)[other]


class Rows:
    """The matrix Z of all rows. It is built only a few rows at a time."""

    def __init__(self, X: Array, codes: Array, typed: Array | None = None) -> None:
        self.X, self.typed = X, X if typed is None else typed
        self.point, self.signs = contrasts(codes)
        self.width = self.signs.shape[1] * (X.shape[1] + 1)

    def __len__(self) -> int:
        return len(self.point)

    def __getitem__(self, which: Any) -> Array:
        point, signs = self.point[which], self.signs[which]
        Z = np.empty((len(point), signs.shape[1], self.X.shape[1] + 1))
        Z[:, :, 0] = signs
        whole = isinstance(which, slice) and len(point) == len(self) == len(self.X)
        np.multiply(signs[:, :, None], (self.X if whole else self.X[point])[:, None], Z[:, :, 1:])
        return Z.reshape(len(point), -1)

    def __matmul__(self, w: Array) -> Array:
        W = np.reshape(w, (self.signs.shape[1], -1))
        scores = self.X @ W[:, 1:].T + W[:, 0]
        return np.einsum("ij,ij->i", self.signs, scores if len(W) == 1 else scores[self.point])

    def exactly(self, row: int) -> list[Fraction]:
        phi = [Fraction(1), *map(exact, self.typed[self.point[row]])]
        return [z for s in self.signs[row] for z in (phi if s > 0 else [int(s) * e for e in phi])]

    @cached_property
    def _peaks(self) -> Array:
        return np.append(1, np.maximum(self.X.max(axis=0), -self.X.min(axis=0)))

    @property
    def precision(self) -> float:
        """The share by which a float in X can differ from the number that it stands for."""
        return float(np.finfo(self.typed.dtype).eps) if self.typed.dtype.kind == "f" else EPS

    def rounding(self, w: Array) -> float:
        """A bound on the distance of any entry of `self @ w` from its exact value."""
        terms = abs(np.reshape(w, (-1, len(self._peaks)))) @ (self._peaks + 1e-290)
        return float((len(self._peaks) + 4) * EPS + self.precision) * float(
            np.sort(terms)[-2:].sum()
        )

    def mistakes(self, w: Array) -> int:
        """How many margins are not positive. Floats may count them, but only exactly say none."""
        return int(np.sum(self @ w <= 0)) or int(self.violated([*map(exact, w)]) is not None)

    def violated(self, w: list[Fraction], level: int = 0) -> int | None:
        """A row whose margin is not positive, or is below `level`. Decided exactly."""
        top = max(map(abs, w)) or 1
        floats = np.array([float(entry / top) for entry in w])
        margins, error = self @ floats - float(level / top), 2 * self.rounding(floats) + 1e-290
        doubtful = np.flatnonzero(~(margins > error))
        for row in doubtful[np.argsort(margins[doubtful])]:
            if margins[row] < -error:
                return int(row)
            margin = sum(z * entry for z, entry in zip(self.exactly(row), w, strict=True))
            if margin <= 0 or margin < level:
                return int(row)
        return None
