"""The shape of each curved cone near a point, in floats. Points come one line a cone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...inputs import Array
from ..core import cones
from ..core.cones import Cone


@dataclass(frozen=True)
class Shape:
    cone: Any

    def inward(self, lines: Array) -> Array:
        """The sign of a change in each entry that can only lead into the cone."""
        raise NotImplementedError

    def inside(self, lines: Array) -> Array:
        raise NotImplementedError

    def scales(self, sizes: Array) -> Array:
        """Units for the entries, from their sizes at a point inside."""
        raise NotImplementedError

    def normals(self, lines: Array) -> tuple[Array, Array]:
        """The tangent planes near points inside, and the line to which each belongs."""
        raise NotImplementedError

    def vital(self, lines: Array) -> Array:
        """The entries that are zero only at an edge of the cone."""
        return self.inward(lines) != 0

    def forced(self, zero: Array) -> Array:
        """The entries that must be zero if these are."""
        return self.scales(np.where(zero, 0.0, 1.0)) == 0

    def deficit(self, lines: Array, sizes: Array) -> Array:
        """The share of `sizes` by which each line must move inward, to within a factor of 2."""
        deficit, outside = np.zeros(len(lines)), np.flatnonzero(~self.inside(lines))
        if len(outside):
            steps, lines = (self.inward(lines) * sizes)[outside], lines[outside]
            exponent = np.full(len(outside), 8.0)
            for change in (32, 16, 8, 4, 2, 1):
                trial = lines + np.exp2(exponent - change)[:, None] * steps
                exponent -= change * self.inside(trial)
            deficit[outside] = np.exp2(exponent)
        return deficit


class Quadratic(Shape):
    def inward(self, lines: Array) -> Array:
        return np.broadcast_to(np.arange(lines.shape[1]) < 2, lines.shape) * 1.0

    def length(self, lines: Array) -> Array:
        return np.sqrt(self.cone.factor * np.einsum("ij,ij->i", lines[:, 2:], lines[:, 2:]))

    def inside(self, lines: Array) -> Array:
        return np.sqrt(lines[:, 0]) * np.sqrt(lines[:, 1]) >= self.length(lines)

    def scales(self, sizes: Array) -> Array:
        scales = np.repeat(np.sqrt(sizes[:, :1] * sizes[:, 1:2]), sizes.shape[1], axis=1)
        scales[:, :2] = sizes[:, :2]
        return scales

    def normals(self, lines: Array) -> tuple[Array, Array]:
        ratio = np.sqrt(lines[:, 1] / lines[:, 0])
        unit = self.cone.factor * lines[:, 2:] / (self.length(lines)[:, None] + 1e-300)
        return np.column_stack([ratio, 1 / ratio, -2 * unit]), np.arange(len(lines))


class Exponential(Shape):
    def primal(self, lines: Array) -> Array:
        x, y, z = lines.T
        return np.array([x - y, -x, z]) if self.cone.dual else lines.T

    def inward(self, lines: Array) -> Array:
        edge, ones = self.primal(lines)[1] <= 0, np.ones(len(lines))
        return np.column_stack(
            [-ones * edge, ones, ones] if self.cone.dual else [-ones, edge, ones]
        )

    def inside(self, lines: Array) -> Array:
        x, y, z = self.primal(lines)
        return (x <= y * np.log(z / y)) & (y > 0) | ((y == 0) & (x <= 0) & (z >= 0))

    def scales(self, sizes: Array) -> Array:
        return sizes[:, [0, 0, 2] if self.cone.dual else [1, 1, 2]]

    def normals(self, lines: Array) -> tuple[Array, Array]:
        _, y, z = self.primal(lines)
        slope, ones = np.log(z / y) - 1, np.ones(len(lines))
        normals = [-1 - slope, ones, y / z] if self.cone.dual else [-ones, slope, y / z]
        return np.column_stack(normals), np.arange(len(lines))

    def vital(self, lines: Array) -> Array:
        return np.broadcast_to([self.cone.dual, not self.cone.dual, True], lines.shape)

    def forced(self, zero: Array) -> Array:
        zero = zero.copy()
        zero[:, 0 if self.cone.dual else 1] |= zero[:, 2]
        return zero


class Power(Shape):
    def mean(self, lines: Array) -> Array:
        a = self.cone.exponents
        return np.prod((lines[:, :-1] / (a if self.cone.dual else 1)) ** a, axis=1)

    def inward(self, lines: Array) -> Array:
        return np.broadcast_to(np.arange(lines.shape[1]) < lines.shape[1] - 1, lines.shape) * 1.0

    def inside(self, lines: Array) -> Array:
        return self.mean(lines) >= abs(lines[:, -1])

    def deficit(self, lines: Array, sizes: Array) -> Array:
        outside = ~self.inside(lines)
        if outside.all():
            return super().deficit(lines, sizes)
        deficit = np.zeros(len(lines))  # each line has exponents of its own
        if outside.any():
            deficit[outside] = Power(self.cone.only(outside)).deficit(
                lines[outside], sizes[outside]
            )
        return deficit

    def scales(self, sizes: Array) -> Array:
        return np.column_stack([sizes[:, :-1], np.prod(sizes[:, :-1] ** self.cone.exponents, 1)])

    def normals(self, lines: Array) -> tuple[Array, Array]:
        slopes = self.cone.exponents * self.mean(lines)[:, None] / lines[:, :-1]
        return np.column_stack([slopes, -np.sign(lines[:, -1])]), np.arange(len(lines))


class Semidefinite(Shape):
    def inward(self, lines: Array) -> Array:
        return np.broadcast_to(np.equal(*self.cone.places), lines.shape) * 1.0

    def balanced(self, lines: Array) -> tuple[Array, Array]:
        """The matrices with a diagonal of ones, so that a large entry hides no small one."""
        matrices = self.cone.matrices(lines)
        roots = np.sqrt(abs(np.diagonal(matrices, axis1=1, axis2=2))) + 1e-150
        return np.nan_to_num(matrices / roots[:, None] / roots[..., None], nan=-1), roots

    def inside(self, lines: Array) -> Array:
        return np.linalg.eigvalsh(self.balanced(lines)[0].clip(-2, 2))[:, 0] >= 0

    def scales(self, sizes: Array) -> Array:
        i, j = self.cone.places
        roots = np.sqrt(sizes[:, i == j])
        return roots[:, i] * roots[:, j]

    def normals(self, lines: Array) -> tuple[Array, Array]:
        (matrices, roots), (i, j) = self.balanced(lines), self.cone.places
        values, vectors = np.linalg.eigh(matrices)
        owners, which = np.nonzero((values < 1e-4) | (np.arange(self.cone.order) == 0))
        v = vectors[owners, :, which] / roots[owners]
        return v[:, i] * v[:, j] * (1 if self.cone.dual else 1 + (i != j)), owners


SHAPES = {
    cones.Quadratic: Quadratic,
    cones.Exponential: Exponential,
    cones.Power: Power,
    cones.Semidefinite: Semidefinite,
}


def shape_of(cone: Cone) -> Shape:
    return SHAPES[type(cone)](cone)
