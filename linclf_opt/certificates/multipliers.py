"""Check the multipliers that the user receives: their signs, complementarity and stationarity.

The proof has multipliers of its own, so these checks decide nothing about the optimum.
"""

from dataclasses import replace

import numpy as np

from ..arithmetic.matrices import Matrix
from ..arithmetic.numbers import Numbers
from ..expressions import tree
from ..inputs import Array
from ..solution import MULTIPLIER_TOLERANCE, Check
from .core.program import Program
from .reading import Reading
from .search.geometry import shape_of
from .search.solvers import clarabel_guess


def completed(program: Program, x: Array, y: Array) -> Array:
    """Solvers do not report the multipliers of a variable's attributes. Stationarity gives them."""
    M, missing = program.constraints.matrix, np.isnan(y)
    if not missing.any():
        return y
    y = np.where(missing, 0, y)
    force = program.lagrangian.estimate(np.r_[1, program.u.estimate(x), y])
    own = missing[M.rows] & (M.columns > 0)
    y[M.rows[own]] = force[M.columns[own]] / M.floats[own]
    return np.where(missing & program.constraints.signed, np.maximum(y, 0), y)


def multiplier_checks(reading: Reading, x: Array, y: Array, scale: float) -> list[Check]:
    """Each condition, as its effect on the Lagrangian at the optimal point x."""
    program, system = reading.program, reading.program.constraints
    slack, terms = system.matrix.estimate(x), system.matrix.terms(x)
    signs, products = np.maximum(-y, 0) * system.signed * terms, abs(y * slack) * system.signed
    for cone in system.cones:
        lines, first = y[cone.rows], cone.rows[:, 0]
        sizes = np.broadcast_to(abs(lines).max(axis=1, keepdims=True), lines.shape)
        deficit = shape_of(replace(cone, dual=True)).deficit(lines, sizes)
        signs[first] = deficit / 2 * np.sum(abs(lines) * terms[cone.rows], axis=1)
        products[first] = abs(np.sum(lines * slack[cone.rows], axis=1))

    def check(name: str, effects: Array) -> Check:
        residual = float(effects.sum() / scale)
        where = "" if residual <= MULTIPLIER_TOLERANCE else _owner(reading, int(effects.argmax()))
        return Check(name, residual, MULTIPLIER_TOLERANCE, where)

    point, sizes = np.r_[1, program.u.estimate(x), y], _sizes(x)
    force, gross = program.lagrangian.estimate(point)[1:], program.lagrangian.terms(point)[1:]
    residual = float(abs(force) @ sizes / (gross @ sizes + scale))
    stationary = Check("stationarity", residual, MULTIPLIER_TOLERANCE)
    return [check("multiplier sign", signs), stationary, check("complementarity", products)]


def best_completion(program: Program, x: Array, y: Array, scale: float) -> Array:
    """The missing multipliers that best suit the given ones, where multipliers are not unique.

    They are those of a short step from x that lowers the Lagrangian of the given ones.
    """
    missing, n = np.isnan(y), program.width
    given = np.flatnonzero(~missing)
    pull = Matrix.summed(0 * given, given, Numbers.of_decimals(-y[given]), 1)
    cost = Matrix.total([program.cost, pull @ program.constraints.matrix])
    every = np.arange(n - 1)
    start = Matrix(every, 0 * every, Numbers.of_decimals(-x[1:]), n - 1)
    u = Matrix.stack([program.u, Matrix.total([start, Matrix.picking(1 + every)])])
    stiffness = Matrix(
        every, program.u.height + every, Numbers.of_decimals(scale / _sizes(x) ** 2), n - 1
    )
    step = Program(cost, u, Matrix.stack([program.Q, stiffness]), program.constraints.only(missing))
    found, y = clarabel_guess(step).y, y.copy()
    y[missing] = 0 if found is None else found
    return y


def _sizes(x: Array) -> Array:
    """A variable that is zero has no size of its own."""
    return abs(x[1:]) + MULTIPLIER_TOLERANCE * (abs(x[1:]).max() or 1)


def _owner(reading: Reading, row: int) -> str:
    owner = next(block.part.owner for block in reading.blocks if row < block.rows.stop)
    return tree.name_of(owner, reading.problem)
