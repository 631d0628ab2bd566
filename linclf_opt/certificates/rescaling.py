"""Restate a cone program in the units that a rough solution suggests, and solve it again.

A solver scales rows and columns by their coefficients, not by the sizes that they take on. Nor
can it mend cvxpy's cone for x^2 <= t, which sets t beside 1 however large t is. Every map here
takes each cone onto itself, so the feasible x stay the same.
"""

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
import scipy.sparse as sp

from ..inputs import Array
from ..solution import Bounds
from .bounds import proved_bounds
from .conic import ConeProgram

ROUNDS = 4
FLOOR = 1e-2  # a row that vanishes takes this share of the size of its fellows
TINY = 1e-100
# With no claim of infeasible or unbounded allowed, a failed solve still heads for a far optimum.
PERSIST = {f"{kind}tol_infeas_{name}": TINY for kind in ("", "reduced_") for name in ("abs", "rel")}


@dataclass(frozen=True, eq=False)
class Rescaled:
    program: ConeProgram
    x: Array
    y: Array
    original_y: Array
    bounds: Bounds


def solve_rescaled(p: ConeProgram, sizes: list[float], seconds: float = np.inf) -> Rescaled:
    """The first round that bounds the optimum tightly, or else the last."""
    deadline = perf_counter() + seconds
    x, y = p.solve(max_iter=50, time_limit=seconds, **PERSIST)
    found = Rescaled(p, x, y, y, Bounds())
    for _ in range(ROUNDS):
        seconds = deadline - perf_counter()
        if found.bounds.tight or seconds <= 0 or not np.isfinite(p.objective(found.x)):
            break
        found = _round(p, found.x, sizes, seconds)
    return found


def _round(p: ConeProgram, x: Array, sizes: list[float], seconds: float) -> Rescaled:
    maps = _row_maps(p, x)
    A, b, size = p.A, p.b, abs(p.objective(x)) or 1.0
    for M in maps:  # one at a time, since their product would lose the smaller scale to rounding
        A, b = M @ A, M @ b

    # A variable's unit is the step that changes some row, or the objective, by its whole size.
    bound = p.alone & p.signed
    slopes = abs(sp.diags_array(1.0 * ~bound) @ A).max(axis=0).toarray().ravel() if len(b) else 0
    slopes = np.maximum(slopes, np.maximum(abs(p.c) / size, np.sqrt(abs(p.P.diagonal()) / size)))
    units = 1 / np.where(slopes > 0, slopes, 1)
    maps.append(sp.diags_array(np.where(bound, 1 / (abs(A) @ units + TINY), 1)))
    mixed, U = replace(p, A=sp.coo_array(maps[-1] @ A), b=maps[-1] @ b), sp.diags_array(units)

    scaled = replace(mixed, A=sp.coo_array(mixed.A @ U), c=units * p.c, P=sp.coo_array(U @ p.P @ U))
    steps, y = scaled.solve(size, max_iter=100, time_limit=seconds, **PERSIST)
    x, original_y = units * steps, y
    for M in reversed(maps):
        original_y = M.T @ original_y
    return Rescaled(mixed, x, y, original_y, proved_bounds(mixed, x, y, sizes))


def _row_maps(p: ConeProgram, x: Array) -> list[sp.sparray]:
    """Matrices which, applied in turn, bring every row to a size near 1 at x."""
    m, rotated = len(p.b), _rotated_cones(p)
    first, second = np.concatenate([np.zeros((0, 2), int), *(r[:, :2] for r in rotated)]).T
    # Adding and subtracting the first two rows shows such a cone as |rest|^2 <= u v.
    turn = sp.eye_array(m) + _entries(m, np.r_[first, second], np.r_[second, first], 1.0)
    turn -= _entries(m, second, second, 2.0)
    A, b = sp.csr_array(turn @ p.A), turn @ p.b
    terms = abs(A) @ abs(x) + abs(b)
    sizes = np.maximum(abs(b - A @ x), 1e-9 * terms) + TINY

    linear = p.signed | (np.arange(m) < p.dims.zero)
    divisors, shear = np.ones(m), sp.eye_array(m)
    divisors[linear] = _floored(terms[linear], terms[linear & ~p.alone])
    for cone, rows in p.curved:
        if cone.name == "second order":
            peaks = sizes[rows].max(axis=1, keepdims=True)
            divisors[rows] = np.maximum(peaks, FLOOR * peaks.max())
        elif cone.name == "exponential":  # y exp(x / y) <= z
            y, z = _floored(sizes[rows[:, 1]]), sizes[rows[:, 2]]
            divisors[rows] = np.c_[y, y, z]
            shear += _entries(m, rows[:, 0], rows[:, 1], np.log(y / z))
        else:
            divisors[rows] = cone.balance(sizes[rows])
    for rows in rotated:
        u, v, rest = sizes[rows[:, 0]], sizes[rows[:, 1]], np.sum(sizes[rows[:, 2:]] ** 2, axis=1)
        constant = abs(A[rows[:, 1]]).sum(axis=1) == 0  # then u must grow to hold the rest
        u, v = _floored(np.where(constant, np.maximum(u, rest / v), u)), _floored(v)
        divisors[rows] = np.sqrt(u * v)[:, None]
        divisors[rows[:, :2]] = 2 * np.c_[u, v]  # turning twice doubles them
    return [turn, sp.diags_array(1 / divisors) @ shear, turn]


def _rotated_cones(p: ConeProgram) -> list[Array]:
    """The second-order cones whose first two rows are u + v and u - v, up to a factor."""
    A, found = abs(p.A.tocsr()), []
    for cone, rows in p.curved:
        if cone.name == "second order" and rows.shape[1] > 2:
            first, second = A[rows[:, 0]], A[rows[:, 1]]
            twins = (abs(first - second).sum(axis=1) == 0) & (first.sum(axis=1) > 0)
            found += [rows[twins]] if twins.any() else []
    return found


def _floored(sizes: Array, fellows: Array | None = None) -> Array:
    fellows = sizes if fellows is None else fellows
    typical = np.median(fellows) if len(fellows) else 0
    return np.where((sizes > 0) | (typical > 0), np.maximum(sizes, FLOOR * typical), 1)


def _entries(order: int, rows: Array, columns: Array, values: Array | float) -> sp.coo_array:
    return sp.coo_array((values * np.ones(len(rows)), (rows, columns)), shape=(order, order))
