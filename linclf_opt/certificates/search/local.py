"""Linearise a system of constraints at a point that nearly solves it."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ...arithmetic.matrices import Matrix
from ...arithmetic.numbers import Interval
from ...inputs import Array
from ..core.program import System
from .geometry import shape_of


@dataclass(frozen=True, eq=False)
class Local:
    """The system's own rows come first, and then the tangent planes of its cones."""

    rows: Array
    columns: Array
    slopes: Array
    values: Array
    targets: Array  # a little inside the inequalities and the cones
    leeway: Array  # by how much a target can be missed. It is 0 for an equality
    terms: Array
    sizes: Array  # of the variables
    violation: float  # the worst, as a share of the row's terms


def sizes_at(matrix: Matrix, point: Array) -> Array:
    """A size for each variable. One that vanishes takes it from the other terms of its rows."""
    norms, sizes = np.bincount(matrix.columns, matrix.floats**2, len(point)), abs(point)
    for _ in range(2):  # in |w| <= t with both near zero, t learns from w in the second round
        reach = matrix.pulled(matrix.terms(sizes), len(point))
        sizes = np.maximum(abs(point), 0.05 * reach / np.where(norms > 0, norms, 1))
        sizes[0] = 1
    return np.where(sizes > 0, sizes, 1e-6 * (sizes[1:].max(initial=0) or 1))


def look(
    system: System, point: Array, margin: float, push: float = 0.0, exact: bool = False
) -> Local:
    """Aim inside by `margin` of each row's terms, and by `push` times the worst violation.

    With `exact`, each row is summed with no more error than its products have.
    """
    M, sizes = system.matrix, sizes_at(system.matrix, point)
    values = M.times(Interval(point)).middle if exact else M.estimate(point)
    terms = M.terms(sizes) + 1e-300
    varying = M.columns > 0
    movable = terms * (M.movable > 0)
    missed = np.where(system.equal, abs(values), -values * system.signed)
    shapes = [shape_of(cone) for cone in system.cones]
    deficits = [s.deficit(values[s.cone.rows], movable[s.cone.rows]) for s in shapes]
    violation = float(max(d.max(initial=0) for d in [missed / terms, *deficits]))
    margin = max(margin, push * violation)

    targets = np.maximum(np.maximum(values, -2 * values), margin * terms) * ~system.equal
    leeway, planes = targets.copy(), []
    for shape, deficit in zip(shapes, deficits, strict=True):
        at = shape.cone.rows
        step = shape.inward(values[at]) * movable[at]
        targets[at] = inside = values[at] + (3 * deficit + margin)[:, None] * step
        normals, owners = shape.normals(inside)
        normals = np.nan_to_num(normals, nan=0, posinf=0, neginf=0)
        depth = abs(np.einsum("ij,ij->i", normals, inside[owners]))
        scales = shape.scales(abs(inside))
        # Along the boundary a point can move by the root of what it can move across it.
        share = np.ones(len(at))
        np.fmin.at(share, owners, depth / np.einsum("ij,ij->i", abs(normals), scales[owners]))
        leeway[at] = 0.3 * scales * np.sqrt(np.maximum(share, 1e-16))[:, None] + 1e-300
        starts = np.arange(len(owners) + 1) * at.shape[1]
        shape_ = len(owners), M.height
        planes.append(sp.csr_array((normals.ravel(), at[owners].ravel(), starts), shape=shape_))

    rows, columns, slopes = M.rows[varying], M.columns[varying], M.floats[varying]
    if planes:
        N = planes[0] if len(planes) == 1 else sp.vstack(planes, format="csr")
        cuts, depth = (N @ M.sparse(system.width, M.floats * varying)).tocoo(), abs(N @ targets)
        rows, columns = np.r_[rows, cuts.row + M.height], np.r_[columns, cuts.col]
        slopes, values = np.r_[slopes, cuts.data], np.r_[values, N @ values]
        targets, leeway = np.r_[targets, depth], np.r_[leeway, depth + 1e-300]
        terms = np.r_[terms, abs(N) @ terms + 1e-300]
    return Local(rows, columns, slopes, values, targets, leeway, terms, sizes, violation)


def is_inside(system: System, point: Array) -> bool:
    """A quick look in floats at the inequalities and the cones."""
    values = system.matrix.estimate(point)
    curved = (shape_of(cone).inside(values[cone.rows]).all() for cone in system.cones)
    return bool(np.all(values[system.signed] >= 0)) and all(curved)


def with_zeros(system: System, point: Array, threshold: float) -> System:
    """The system with each row that is below the threshold at this point held at zero.

    A cone that is then at its edge has no interior to aim for, so only its signs are kept.
    """
    values = system.matrix.estimate(point)
    equal, curved, flipped = system.equal | (abs(values) <= threshold), [], []
    for cone in system.cones:
        shape = shape_of(cone)
        vital = shape.vital(values[cone.rows])
        zero = equal[cone.rows] | shape.forced(equal[cone.rows] & vital)
        edge = np.count_nonzero(zero & vital, axis=1) > 0
        equal[cone.rows] = zero & edge[:, None]
        flipped.append(cone.rows[edge][values[cone.rows[edge]] < 0])
        curved += [cone.only(~edge)] if not edge.all() else []
    signs = np.ones(len(values))
    signs[np.concatenate([np.arange(0), *flipped])] = -1
    numbers = np.arange(len(values))
    matrix = Matrix.of_integers(numbers, numbers, signs, len(values)) @ system.matrix
    return System(matrix, system.width, equal, tuple(curved))
