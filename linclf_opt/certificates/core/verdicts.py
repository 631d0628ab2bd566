"""What a witness proves about a program: a bound on its optimum, or that it has none."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...arithmetic.definite import distance_to_solution
from ...arithmetic.matrices import Matrix
from ...arithmetic.numbers import ALLOWANCE, TINY, UP, Interval, Values
from ...inputs import Array
from ...solution import TOLERANCE
from .program import Program, System


@dataclass(frozen=True, eq=False)
class Step:
    """Some equalities, and the unit in which each variable may move to meet them, or 0."""

    rows: Array
    freedom: Array


@dataclass(frozen=True, eq=False)
class Witness:
    """A point that is claimed to solve a system, in one of three ways."""

    point: Values
    steps: tuple[Step, ...] = ()  # the equalities hold after these small moves
    allowance: bool = False  # or the point solves the system once its numbers move by a few ulps

    @property
    def floats(self) -> Array:
        return self.point.interval.middle


@dataclass(frozen=True, eq=False)
class Solved:
    """Encloses a true solution. `moves` bounds what the allowance added to each row."""

    point: Values
    moves: Array


@dataclass(frozen=True)
class Bound:
    value: float
    proved: bool  # False if it needed the allowance


def solves(system: System, witness: Witness) -> Solved | None:
    """The one test that every witness must pass."""
    point, moves = witness.point, np.zeros(system.matrix.height)
    if point[:1].interval.middle[0] != 1 or point[:1].interval.radius[0]:
        return None
    point = point if system.matrix.entries.has_fractions else point.interval
    rows = system.matrix.times(point)
    if witness.allowance:
        rows, moves = _with_allowance(system, rows.interval, witness.floats)
    elif witness.steps:
        point, met = _moved_onto_equalities(system, point, rows, witness.steps)
        rows = system.matrix.times(point).zeroed(met)
    linear = rows[system.equal].is_zero.all() and rows[system.signed].is_nonneg.all()
    if linear and all(cone.holds(rows[cone.rows]) for cone in system.cones):
        return Solved(point, moves)
    return None


def _moved_onto_equalities(
    system: System, point: Interval, rows: Interval, steps: tuple[Step, ...]
) -> tuple[Interval, Array]:
    """An interval around the point, and the equalities that some point inside it meets exactly."""
    M, entries = system.matrix, system.matrix.entries.interval
    radius, met, residual = np.zeros(system.width), np.zeros(M.height, bool), rows.size
    for step in steps:
        freedom = np.r_[0, abs(step.freedom[1:])]
        moving = np.flatnonzero((freedom > 0)[M.columns])
        if met[M.rows[moving]].any():  # it would undo an earlier step
            break
        own = moving[step.rows[M.rows[moving]]]
        places = (np.cumsum(step.rows) - 1)[M.rows[own]], M.columns[own]
        move = _move(entries[own], places, freedom, residual[step.rows])
        effects = entries[moving].size * move[M.columns[moving]] + TINY
        residual = (residual + np.bincount(M.rows[moving], effects, M.height)) * UP
        radius, met = (radius + move) * UP, met | step.rows
    return point + Interval(np.zeros(system.width), radius), met


def _move(entries: Interval, places: tuple[Array, Array], freedom: Array, residual: Array) -> Array:
    """How far each variable may have to move to cancel residuals of this size."""
    (rows, columns), move = places, np.zeros(len(freedom))
    kept, columns = np.unique(columns, return_inverse=True)
    shape = len(residual), len(kept)
    if np.array_equal(rows, np.arange(shape[0])) and shape[0] == shape[1]:  # one variable a row
        move[places[1]] = (entries.reciprocal() * residual).size
        return move
    scaled = entries * freedom[places[1]]
    if shape[0] * shape[1] <= max(200_000, 20 * len(rows)):  # then dense arithmetic is quicker
        parts: Any = np.zeros((2, *shape))
        parts[:, rows, columns] = scaled.middle, scaled.radius
    else:
        parts = [
            sp.csr_array((a, (rows, columns)), shape=shape) for a in (scaled.middle, scaled.radius)
        ]
    move[kept] = (Interval(freedom[kept]) * distance_to_solution(parts[0], parts[1], residual)).size
    return move


def _with_allowance(system: System, rows: Interval, point: Array) -> tuple[Interval, Array]:
    """The rows, where one that a move of its nonzero numbers by a few ulps makes zero, is zero.

    That is so just if it is within that share of its terms (Oettli and Prager). A point that has
    drifted far has huge terms, so no row may move by a noticeable share of any constant either.
    """
    matrix = system.matrix
    close = (rows.size <= ALLOWANCE * matrix.terms(point)) & ~(system.signed & rows.is_nonneg)
    constant = matrix.columns == 0
    slopes = np.zeros(matrix.height)
    np.maximum.at(slopes, matrix.rows[~constant], abs(matrix.floats[~constant]))
    offsets = abs(matrix.floats[constant]) / slopes[matrix.rows[constant]]
    close &= ~(rows.size > TOLERANCE * slopes * offsets[offsets > 0].min(initial=np.inf))
    return rows.zeroed(close), np.where(close, rows.size, 0)


def upper_bound(program: Program, x: Witness, y: Array) -> Bound | None:
    """The objective at a feasible point. The multipliers y put a price on the allowance."""
    if (solved := solves(program.constraints, x)) is None:
        return None
    price = abs(y) @ solved.moves + _doubt(program, x.floats, y, objective=False)
    value = _objective(program, _usable(program, solved.point)).interval + price * UP
    return _bound(value.upper, program, x)


def vanishes(program: Program, x: Witness) -> Bound | None:
    """The upper bound 0, from a feasible point at which every term of the objective is zero."""
    return _bound(np.array(0.0), program, x) if solves(program.vanishing, x) else None


def sign_bound(program: Program) -> Bound | None:
    """The lower bound 0, for a sum of norms, squares and the like."""
    return Bound(0.0, program.is_exact and not program.doubts) if program.nonneg else None


def lower_bound(program: Program, multipliers: Witness, x: Array) -> Bound | None:
    """Weak duality. For any feasible x, since Q is semidefinite and y's(x) >= 0,

        objective(x)  >=  objective(x) - (u(x) - w)'Q (u(x) - w) - y's(x).

    Stationarity makes the right side the same for every x, so it can be evaluated at any. Near
    the optimum, little of it cancels.
    """
    if (solved := solves(program.dual, multipliers)) is None:
        return None
    point, k = _usable(program, solved.point), program.u.height
    w, y, at = point[1 : 1 + k], point[1 + k :], point.of_floats(np.r_[1, x[1:]])
    gap = (y * program.constraints.matrix.times(at)).sum()
    value = (_objective(program, at) - _form(program, program.u.times(at) - w) - gap).interval
    price = abs(x[1:]) @ solved.moves[: program.width - 1]
    price += _doubt(program, x, y.interval.middle, objective=False)
    shortfall = _indefiniteness(program, w.interval)
    if not shortfall <= TOLERANCE / 8 * abs(value.middle):  # then only the allowance can do
        shortfall = _doubt(program, x, y.interval.middle, objective=True)
        multipliers = replace(multipliers, allowance=True)
    return _bound((value - (price + shortfall) * UP).lower, program, multipliers)


def infeasibility(program: Program, ray: Witness) -> Bound | None:
    """The lower bound infinity. y's(x) >= 0 for a feasible x, but is a negative constant (Farkas).

    The program must have no objective.
    """
    rises = _rises(program.lagrangian[np.arange(1)], program.dual, ray)
    bare = not len(program.cost.rows) and not program.u.height
    return Bound(np.inf, program.is_exact and not ray.allowance) if rises and bare else None


def unboundedness(program: Program, x: Witness, direction: Witness) -> Bound | None:
    """The upper bound minus infinity: x is feasible, and stays so while the cost falls for ever."""
    slope = program.cost.where(program.cost.columns > 0)
    if solves(program.constraints, x) and _rises(-slope, program.recession, direction):
        return Bound(-np.inf, program.is_exact and not x.allowance and not direction.allowance)
    return None


def _rises(row: Matrix, system: System, ray: Witness) -> bool:
    """A ray has no optimum by which to price the allowance, so with it the rise must be plain."""
    if (solved := solves(system, ray)) is None:
        return False
    least = TOLERANCE * row.terms(ray.floats)[0] if ray.allowance else 0
    return bool(
        row.times(
            solved.point if row.entries.has_fractions else solved.point.interval
        ).interval.lower[0]
        > least
    )


def _bound(value: Array, program: Program, witness: Witness) -> Bound | None:
    proved = program.is_exact and not witness.allowance
    return Bound(float(value), proved) if np.isfinite(value) else None


def _usable(program: Program, point: Values) -> Values:
    """Fractions serve only if every number of the program has an exact form."""
    return point if program.has_fractions else point.interval


def _objective(program: Program, x: Values) -> Values:
    return program.cost.times(x)[0] + _form(program, program.u.times(x))


def _form(program: Program, u: Values) -> Values:
    return (u * program.Q.times(u)).sum()


def _doubt(program: Program, x: Array, y: Array, objective: bool) -> float:
    """What the optimum can change by if the nearly semidefinite matrices become so."""
    prices = [objective if doubt.row is None else 2 * abs(y[doubt.row]) for doubt in program.doubts]
    return float(
        np.dot(prices, [doubt.lift @ doubt.u.estimate(x) ** 2 for doubt in program.doubts])
    )


def _indefiniteness(program: Program, w: Interval) -> float:
    """How far (u - w)'Q (u - w) can fall below zero, given the bounds on single variables."""
    doubts = [doubt for doubt in program.doubts if doubt.row is None]
    if not doubts:
        return 0.0
    box = _box(program.constraints)
    reaches = ((d.u.times(box) - w[d.first : d.first + d.u.height]).size for d in doubts)
    return float(sum(d.lift @ reach**2 for d, reach in zip(doubts, reaches, strict=True)) * UP)


def _box(system: System) -> Interval:
    """What the inequalities a x_j + b >= 0 alone allow."""
    M = system.matrix
    varying = M.columns > 0
    alone = system.signed & (M.movable == 1)
    slopes = M.where(varying & alone[M.rows])
    a, origin = slopes.entries.interval, Interval(np.eye(1, system.width)[0])
    ends = -M.times(origin)[slopes.rows] / a
    lower, upper = np.full(system.width, -np.inf), np.full(system.width, np.inf)
    np.fmax.at(lower, slopes.columns[a.middle > 0], ends.lower[a.middle > 0])
    np.fmin.at(upper, slopes.columns[a.middle < 0], ends.upper[a.middle < 0])
    lower[0] = upper[0] = 1
    return Interval.between(lower, np.maximum(lower, upper))
