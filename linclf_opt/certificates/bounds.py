"""What witnesses prove about a cone program: bounds on its optimum, or that it has none.

A feasible x gives an upper bound. Any w, and y in K's dual, with Pw + c + A'y = 0 give the lower
bound d - b'y - w'Pw / 2. A solver only proposes these witnesses: each is repaired and checked.
"""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from ..inputs import Array
from ..solution import EPS, TOLERANCE, Bounds
from .conic import ConeProgram, beside, form
from .repair import repair

# An entry that should be zero comes back as noise, so also try with the small ones cleared.
SNAPS = (0.0, 1e-7, 1e-4)
CURVED = 1e-7  # how far outside a curved cone a repaired point may lie


def proved_bounds(p: ConeProgram, x: Array, y: Array, sizes: list[float] | None) -> Bounds:
    """The bounds that these witnesses prove. `sizes` are those of the problem's data.

    Without them the proof is strict: x must lie inside its cones, and no optimum counts as zero.
    """
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        return Bounds()
    if p.dims.psd:
        p, y = _balanced(p, x, y)
    lower, upper = -np.inf, np.inf
    terms = float(abs(p.c) @ abs(x) + form(abs(p.P), abs(x)) + abs(p.b) @ abs(y) + abs(p.d))
    unit = min([1.0, *(sizes or ())]) ** 2
    zero = min(1e-12 * max(terms, smallest_plausible(sizes or [])), TOLERANCE * unit / 100)
    zero, leeway = (-1.0, 0.0) if sizes is None else (zero, CURVED)
    for snap in SNAPS:
        lower = max(lower, _lower(p, x, y, snap) - EPS * terms)
        upper = min(upper, _upper(p, x, y, snap, leeway) + EPS * terms)
        if max(abs(lower), abs(upper)) <= zero:
            return Bounds(0.0, 0.0, unit)
        if Bounds(lower, upper).tight:
            break
    return Bounds(float(lower), float(upper))


def smallest_plausible(sizes: list[float]) -> float:
    """A tiny optimum is not zero if data of these sizes, small or large, can account for it."""
    return min([1.0, *sizes, *(1 / size for size in sizes)]) ** 2


def proves_infeasible(p: ConeProgram, y: Array) -> bool:
    """Farkas: no x is feasible if some y in the dual cone has A'y = 0 and b'y < 0."""
    for snap in SNAPS:
        start = _snapped(y, snap * abs(y).max(initial=0))
        ray = repair(p.A.T, np.zeros(len(p.c)), start, p.signed, _cone_sizes(p, start))
        if ray is not None and _falls(p.b, ray, y) and _holds_ray(p, ray, dual=True):
            return True
    return False


def proves_unbounded(p: ConeProgram, direction: Array) -> bool:
    """The objective falls for ever along a feasible ray, and some point is feasible."""
    n, start = len(p.c), replace(p, P=0 * p.P, c=0 * p.c).solve()[0]
    if not np.isfinite(_upper(p, start, np.zeros(len(p.b)), 0.0)):
        return False
    M = sp.vstack([p.with_slacks, beside(p.P, sp.coo_array((n, len(p.b))))]).tocoo()
    slack = -np.atleast_1d(p.A @ direction)
    for snap in SNAPS:
        cleared = _snapped(slack, snap * abs(slack).max(initial=0))
        ray = _repair_primal(p, M, np.zeros(M.shape[0]), direction, cleared)
        if ray is not None and _falls(p.c, ray[:n], direction) and _holds_ray(p, ray[n:], False):
            return True
    return False


def _balanced(p: ConeProgram, x: Array, y: Array) -> tuple[ConeProgram, Array]:
    """In a semidefinite cone, a large entry must not excuse a small one's error."""
    divisors, terms = np.ones(len(y)), p.terms(x)
    for cone, rows in p.curved:
        divisors[rows] = cone.balance(terms[rows])
    A = sp.coo_array((p.A.data / divisors[p.A.row], p.A.coords), shape=p.A.shape)
    return replace(p, A=A, b=p.b / divisors), y * divisors


def _lower(p: ConeProgram, x: Array, y: Array, snap: float) -> float:
    n = len(x)
    scale = max(abs(y).max(initial=0), abs(p.c).max(initial=0))
    if snap and not p.c.any():
        scale = max(scale, 1.0)  # all multipliers may be noise
    y = _snapped(y, snap * scale)
    signed, sizes = np.r_[np.zeros(n, bool), p.signed], np.r_[np.full(n, np.nan), _cone_sizes(p, y)]
    point = repair(beside(p.P, p.A.T), -p.c, np.r_[x, y], signed, sizes)
    if point is None:
        return -np.inf
    w, y = point[:n], point[n:]
    price = _price(p, y, p.b - p.A @ x, np.full(len(y), CURVED * scale), dual=True)
    bound = p.d - p.b @ y - form(p.P, w) / 2
    return bound - _if_negligible(price, bound)


def _upper(p: ConeProgram, x: Array, y: Array, snap: float, leeway: float = CURVED) -> float:
    terms = p.terms(x)
    slack = _snapped(p.b - p.A @ x, snap * terms.max(initial=0))
    point = None if snap else _step_inside(p, x, slack, terms)
    if point is None:
        point = _repair_primal(p, p.with_slacks, p.b, x, slack)
    if point is None:
        return np.inf
    x, slack = point[: len(x)].copy(), point[len(x) :]
    # On a bound of zero, a variable is zero and not merely rounding.
    x[p.A.col[(p.alone & (slack == 0))[p.A.row] & (p.A.data != 0)]] = 0
    bound, slack = p.objective(x), slack if leeway else p.b - p.A @ x
    return bound + _if_negligible(_price(p, slack, y, leeway * terms, dual=False), bound)


def _step_inside(p: ConeProgram, x: Array, slack: Array, terms: Array) -> Array | None:
    """Aim a little inside the inequalities. More can be active than there are variables."""
    margin = -4 * slack[p.signed].min(initial=0)
    start = np.where(p.signed, np.maximum(slack, margin), slack)
    sizes = np.where(p.signed, np.maximum(start, 1e-3 * terms), _cone_sizes(p, slack))
    start[: p.dims.zero] = sizes[: p.dims.zero] = 0
    free = np.zeros(len(x) + len(slack), bool)
    point = repair(p.with_slacks, p.b, np.r_[x, start], free, np.r_[np.full(len(x), np.nan), sizes])
    return point if point is not None and np.all(point[len(x) :][p.signed] >= 0) else None


def _repair_primal(
    p: ConeProgram, M: sp.coo_array, rhs: Array, x: Array, slack: Array
) -> Array | None:
    equality = np.arange(len(slack)) < p.dims.zero
    signed = np.r_[np.zeros(len(x), bool), p.signed]
    sizes = np.r_[np.full(len(x), np.nan), np.where(equality, 0, _cone_sizes(p, slack))]
    return repair(M, rhs, np.r_[x, np.where(equality, 0, slack)], signed, sizes)


def _cone_sizes(p: ConeProgram, v: Array) -> Array:
    """An entry of a curved cone moves on the scale of its cone, unless it was cleared."""
    sizes = np.full(len(v), np.nan)
    for _, rows in p.curved:
        sizes[rows] = abs(v[rows]).max(axis=1, keepdims=True) * (v[rows] != 0)
    return sizes


def _price(p: ConeProgram, v: Array, partner: Array, allowed: Array, dual: bool) -> float:
    """What it costs the bound that the repair left `v` just outside its curved cones."""
    price = 0.0
    for cone, rows in p.curved:
        deficit = (cone.dual_deficit if dual else cone.deficit)(v[rows])
        if not np.all(deficit <= allowed[rows].max(axis=1)):
            return np.inf
        price += deficit @ abs(partner[rows] @ cone.interior)
    return price


def _holds_ray(p: ConeProgram, ray: Array, dual: bool) -> bool:
    """A ray goes on for ever, so even the smallest entry's deficit cannot be paid for."""
    return all(cone.holds_ray(ray[rows], dual) for cone, rows in p.curved)


def _if_negligible(price: float, bound: float) -> float:
    """The price is only an estimate at this point, so it must not be what makes the bound."""
    return price if price <= TOLERANCE * abs(bound) or price <= 1e-13 else np.inf


def _falls(slope: Array, ray: Array, start: Array) -> bool:
    """Whether the slope is negative along the ray. One that the repair shrank is only noise."""
    return bool(slope @ ray < min(slope @ start / 2, -1e-12 * (abs(slope) @ abs(start))))


def _snapped(v: Array, threshold: float) -> Array:
    return np.where(abs(v) < threshold, 0.0, v)
