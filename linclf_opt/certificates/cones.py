"""How far points lie outside the curved cones.

The points are the rows of an array. A row's deficit is the least t for which row + t e lies in
the cone, where e is a fixed direction in the interior of both the cone and its dual.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..inputs import Array

ByRow = Callable[[Array], Array]


@dataclass(frozen=True)
class Cone:
    name: str
    interior: Array
    deficit: ByRow
    dual_deficit: ByRow
    # From the sizes of a point's entries, divisors that even them out and keep the cone.
    balance: ByRow = np.ones_like
    exact_to_rounding: ByRow | None = None

    def holds_ray(self, rows: Array, dual: bool) -> bool:
        """Whether the rows lie in the cone, with each entry judged by its own size."""
        if self.exact_to_rounding:
            return bool(self.exact_to_rounding(rows).all())
        return not (self.dual_deficit if dual else self.deficit)(rows).any()


def second_order(size: int) -> Cone:
    def deficit(rows: Array) -> Array:
        return np.maximum(np.linalg.norm(rows[:, 1:], axis=1) - rows[:, 0], 0)

    def inside(rows: Array) -> Array:
        # cvxpy states a square through the sum and the difference of the first two entries.
        top, first, rest = rows[:, 0], abs(rows[:, 1]), np.sum(rows[:, 2:] ** 2, axis=1)
        room = top - first + np.where(rest > 0, -1e-14, 1e-14) * top
        return (room >= 0) & (room * (top + first) >= rest * (1 - 1e-13))

    return Cone("second order", np.eye(1, size)[0], deficit, deficit, exact_to_rounding=inside)


def negative_part(matrices: Array) -> Array:
    """The deficit of square matrices in the semidefinite cone."""
    symmetric = (matrices + np.swapaxes(matrices, -1, -2)) / 2
    return np.maximum(-np.linalg.eigvalsh(symmetric)[..., 0], 0)


def diagonal_roots(sizes: Array) -> Array:
    """Scaling rows and columns by these stops a large entry from excusing a small one's error."""
    largest = sizes.max(axis=-1, keepdims=True)
    return np.sqrt(np.where(sizes > 0, sizes, np.where(largest > 0, largest, 1)))


def semidefinite(order: int, by_columns: bool) -> Cone:
    """A row holds the lower triangle, with the entries off the diagonal times sqrt(2)."""
    i, j = np.triu_indices(order) if by_columns else np.tril_indices(order)

    def deficit(rows: Array) -> Array:
        matrices = np.zeros((len(rows), order, order))
        matrices[:, i, j] = rows * np.where(i == j, 1, np.sqrt(2))
        # Beside a zero on the diagonal, the eigenvalues show only the square of an error.
        roots = np.sqrt(rows[:, i == j].clip(0))
        beside = (abs(rows) - 2 * roots[:, i] * roots[:, j]).max(axis=1)
        return np.maximum(negative_part(matrices), beside)

    def balance(sizes: Array) -> Array:
        roots = diagonal_roots(sizes[:, i == j])
        return roots[:, i] * roots[:, j]

    def inside(rows: Array) -> Array:
        roots = np.sqrt(abs(rows[:, i == j])) + 1e-150
        return deficit(rows / roots[:, i] / roots[:, j]) <= 1e-14 * order

    return Cone("semidefinite", (i == j).astype(float), deficit, deficit, balance, inside)


def exponential() -> Cone:
    def contains(rows: Array) -> Array:
        x, y, z = rows.T
        return ((y > 0) & (y * np.exp(x / y) <= z)) | ((y == 0) & (x <= 0) & (z >= 0))

    def dual_contains(rows: Array) -> Array:
        return contains(rows[:, [1, 0, 2]] * [-1, -1, np.e])

    return _by_search("exponential", np.array([-1.0, 1.0, 1.0]), contains, dual_contains)


def power(exponents: Array) -> Cone:
    def contains(rows: Array) -> Array:
        bases = rows[:, :-1]
        return (bases.min(axis=1) >= 0) & (np.prod(bases**exponents, axis=1) >= abs(rows[:, -1]))

    def dual_contains(rows: Array) -> Array:
        return contains(np.c_[rows[:, :-1] / exponents, rows[:, -1]])

    def balance(sizes: Array) -> Array:
        bases = np.where(sizes[:, :-1] > 0, sizes[:, :-1], 1)
        return np.c_[bases, np.prod(bases**exponents, axis=1)]

    interior = np.r_[np.ones(exponents.shape[-1]), 0]
    return replace(_by_search("power", interior, contains, dual_contains), balance=balance)


def _by_search(name: str, interior: Array, contains: ByRow, dual_contains: ByRow) -> Cone:
    """These cones have no formula for the deficit, so find it to within a factor of four."""

    def search(rows: Array, inside: ByRow) -> Array:
        deficit, step = np.zeros(len(rows)), 1e-16 * abs(rows).max(axis=1)
        with np.errstate(all="ignore"):
            for _ in range(32):
                outside = ~inside(rows + deficit[:, None] * interior)
                if not outside.any():
                    return deficit
                deficit, step = np.where(outside, step, deficit), 4 * step
        return np.where(outside, np.inf, deficit)

    return Cone(name, interior, lambda r: search(r, contains), lambda r: search(r, dual_contains))
