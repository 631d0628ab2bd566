"""Bounds on the optimum of any convex cvxpy problem, from its cone program.

    minimise  x'Px / 2 + c'x + d   subject to  Ax + s = b,  s in K

A feasible x gives an upper bound. Any w, and y in K's dual, with Pw + c + A'y = 0 give the lower
bound d - b'y - w'Pw / 2. A solver only proposes these witnesses: each is repaired and checked.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import clarabel
import numpy as np
import scipy.sparse as sp
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import dims_to_solver_cones

from ..inputs import Array
from ..solution import EPS, TOLERANCE, Bounds
from . import cones
from .repair import repair

# An entry that should be zero comes back as noise, so also try with the small ones cleared.
SNAPS = (0.0, 1e-7, 1e-4)
CURVED = 1e-7  # how far outside a curved cone a repaired point may lie


@dataclass(frozen=True, eq=False)
class ConeProgram:
    P: sp.coo_array
    c: Array
    d: float
    A: sp.coo_array
    b: Array
    dims: Any  # cvxpy's ConeDims. Rows past those it counts are bounds on variables.
    triangle_by_columns: bool = False

    @classmethod
    def read(cls, compiled: Any, solver: str) -> "ConeProgram":
        """From the `param_prob` that cvxpy compiled for a solver."""
        n = compiled.x.size
        if compiled.has_quad_obj:
            P, c, d, A, b = compiled.apply_parameters(quad_obj=True)
        else:
            P, (c, d, A, b) = sp.coo_array((n, n)), compiled.apply_parameters()
        A = sp.coo_array(-A)
        for sign, bound in ((-1, compiled.lower_bounds), (1, compiled.upper_bounds)):
            if bound is not None and (finite := np.isfinite(bound)).any():
                A = sp.vstack([A, sign * sp.eye_array(n, format="csr")[finite]], format="coo")
                b = np.r_[b, sign * bound[finite]]
        if not (finite := b < np.inf).all():  # a row with an infinite limit says 0 <= 1
            A.data, b = A.data * finite[A.row], np.where(finite, b, 1.0)
        return cls(sp.coo_array(P), c, float(d), A, b, compiled.cone_dims, solver == "SCS")

    @cached_property
    def curved(self) -> list[tuple[cones.Cone, Array]]:
        """Each run of equal curved cones, with its rows: one line of indices a cone."""
        dims = self.dims
        runs = [(cones.second_order(k), len(list(run))) for k, run in groupby(dims.soc)]
        runs += [(cones.semidefinite(k, self.triangle_by_columns), 1) for k in dims.psd]
        runs += [(cones.exponential(), dims.exp)] if dims.exp else []
        if len(dims.p3d):
            runs.append((cones.power(np.c_[dims.p3d, 1 - np.array(dims.p3d)]), len(dims.p3d)))
        runs += [(cones.power(np.array(exponents)), 1) for exponents in dims.pnd]
        blocks, start = [], dims.zero + dims.nonneg
        for cone, count in runs:
            rows = start + np.arange(count * len(cone.interior)).reshape(count, -1)
            blocks.append((cone, rows))
            start += rows.size
        return blocks

    @cached_property
    def signed(self) -> Array:
        """Which rows are plain inequalities."""
        signed = np.arange(len(self.b)) >= self.dims.zero
        for _, rows in self.curved:
            signed[rows] = False
        return signed

    def with_bound_multipliers(self, x: Array, y: Array) -> Array:
        """Solvers hide the multipliers of bounds on variables. Stationarity gives them."""
        if len(y) == len(self.b):
            return y
        A = self.A.tocsr()
        force = self.P @ x + self.c + A[: len(y)].T @ y
        return np.r_[y, np.maximum(-(A[len(y) :] @ force), 0)]

    def imbalance(self, x: Array, y: Array) -> tuple[float, float]:
        """The residual of stationarity, and the size of its terms, in the objective's units."""
        residual = self.P @ x + self.c + self.A.T @ y
        terms = abs(self.P) @ abs(x) + abs(self.c) + abs(self.A).T @ abs(y)
        return float(abs(residual) @ abs(x)), float(terms @ abs(x))

    def bounds(self, x: Array, y: Array, sizes: list[float]) -> Bounds:
        """The bounds that these witnesses prove. `sizes` are those of the problem's data."""
        if not (np.isfinite(x).all() and np.isfinite(y).all()):
            return Bounds()
        if not self.dims.psd:
            return self._bounds(x, y, sizes)
        divisors, terms = np.ones(len(y)), self._terms(x)
        for cone, rows in self.curved:
            divisors[rows] = cone.balance(terms[rows])
        A = sp.coo_array((self.A.data / divisors[self.A.row], self.A.coords), shape=self.A.shape)
        return replace(self, A=A, b=self.b / divisors)._bounds(x, y * divisors, sizes)

    @cached_property
    def _alone(self) -> Array:
        """Which rows hold one variable and nothing else."""
        return (np.bincount(self.A.row, minlength=len(self.b)) <= 1) & (self.b == 0)

    def _terms(self, x: Array) -> Array:
        """The size of each row. A row that is one vanishing variable takes that of the rest."""
        terms = abs(self.A) @ abs(x) + abs(self.b)
        return np.where(self._alone, np.maximum(terms, 1e-3 * terms.max(initial=0)), terms)

    def _bounds(self, x: Array, y: Array, sizes: list[float]) -> Bounds:
        lower, upper = -np.inf, np.inf
        terms: Any = abs(self.c) @ abs(x) + _form(abs(self.P), abs(x)) + abs(self.b) @ abs(y)
        terms = float(terms + abs(self.d))
        zero = 1e-12 * max(terms, smallest_plausible(sizes))
        unit = min(1.0, min(sizes, default=1.0) ** 2)
        for snap in SNAPS:
            lower = max(lower, self._lower(x, y, snap) - EPS * terms)
            upper = min(upper, self._upper(x, y, snap) + EPS * terms)
            if max(abs(lower), abs(upper)) <= min(zero, TOLERANCE * unit / 100):
                return Bounds(0.0, 0.0, unit)
            if Bounds(lower, upper).tight:
                break
        return Bounds(float(lower), float(upper))

    def proves_infeasible(self, y: Array) -> bool:
        """Farkas: no x is feasible if some y in the dual cone has A'y = 0 and b'y < 0."""
        for snap in SNAPS:
            start = _snapped(y, snap * abs(y).max(initial=0))
            ray = repair(self.A.T, np.zeros(len(self.c)), start, self.signed, self._sizes(start))
            if ray is not None and _falls(self.b, ray, y) and self._inside(ray, dual=True):
                return True
        return False

    def proves_unbounded(self, direction: Array) -> bool:
        """The objective falls for ever along a feasible ray, and some point is feasible."""
        n, start = len(self.c), replace(self, P=0 * self.P, c=0 * self.c).solve()[0]
        if not np.isfinite(self._upper(start, np.zeros(len(self.b)), 0.0)):
            return False
        M = sp.vstack([self._primal_matrix, _beside(self.P, sp.coo_array((n, len(self.b))))])
        for snap in SNAPS:
            slack = -np.atleast_1d(self.A @ direction)
            slack = _snapped(slack, snap * abs(slack).max(initial=0))
            ray = self._repair_primal(M.tocoo(), np.zeros(M.shape[0]), direction, slack)
            if (
                ray is not None
                and _falls(self.c, ray[:n], direction)
                and self._inside(ray[n:], False)
            ):
                return True
        return False

    def solve(self, size: float = 1.0) -> tuple[Array, Array]:
        """Ask Clarabel for witnesses x and y, with the objective divided by its `size`."""
        settings = clarabel.DefaultSettings()
        settings.verbose = False
        settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = 1e-12
        if size != 1:  # rescaled to the limit, which suits some problems and harms others
            settings.equilibrate_min_scaling, settings.equilibrate_max_scaling = 1e-12, 1e12
            settings.static_regularization_constant = 1e-12
        P, c = sp.triu(self.P / size, format="csc"), self.c / size
        kinds = dims_to_solver_cones(self.dims)
        result = clarabel.DefaultSolver(P, c, self.A.tocsc(), self.b, kinds, settings).solve()
        return np.array(result.x), np.array(result.z) * size

    def _lower(self, x: Array, y: Array, snap: float) -> float:
        n = len(x)
        scale = max(abs(y).max(initial=0), abs(self.c).max(initial=0))
        if snap and not self.c.any():
            scale = max(scale, 1.0)  # all multipliers may be noise
        y = _snapped(y, snap * scale)
        point = repair(
            _beside(self.P, self.A.T),
            -self.c,
            np.r_[x, y],
            np.r_[np.zeros(n, bool), self.signed],
            np.r_[np.full(n, np.nan), self._sizes(y)],
        )
        if point is None:
            return -np.inf
        w, y = point[:n], point[n:]
        price = self._price(y, self.b - self.A @ x, np.full(len(y), scale), dual=True)
        bound = self.d - self.b @ y - _form(self.P, w) / 2
        return bound - _if_negligible(price, bound)

    def _upper(self, x: Array, y: Array, snap: float) -> float:
        terms = self._terms(x)
        slack = _snapped(self.b - self.A @ x, snap * terms.max(initial=0))
        point = None if snap else self._step_inside(x, slack, terms)
        if point is None:
            point = self._repair_primal(self._primal_matrix, self.b, x, slack)
        if point is None:
            return np.inf
        x, slack = point[: len(x)], point[len(x) :]
        x = x.copy()  # on a bound of zero, a variable is zero and not merely rounding
        x[self.A.col[(self._alone & (slack == 0))[self.A.row] & (self.A.data != 0)]] = 0
        price = self._price(slack, y, terms, dual=False)
        bound = self.d + self.c @ x + _form(self.P, x) / 2
        return bound + _if_negligible(price, bound)

    def _step_inside(self, x: Array, slack: Array, terms: Array) -> Array | None:
        """Aim a little inside the inequalities. More can be active than there are variables."""
        margin = -4 * slack[self.signed].min(initial=0)
        start = np.where(self.signed, np.maximum(slack, margin), slack)
        sizes = np.where(self.signed, np.maximum(start, 1e-3 * terms), self._sizes(slack))
        start[: self.dims.zero] = sizes[: self.dims.zero] = 0
        free = np.zeros(len(x) + len(slack), bool)
        sizes = np.r_[np.full(len(x), np.nan), sizes]
        point = repair(self._primal_matrix, self.b, np.r_[x, start], free, sizes)
        return point if point is not None and np.all(point[len(x) :][self.signed] >= 0) else None

    @cached_property
    def _primal_matrix(self) -> sp.coo_array:
        return _beside(self.A, sp.eye_array(len(self.b), format="coo"))

    def _repair_primal(self, M: sp.coo_array, rhs: Array, x: Array, slack: Array) -> Array | None:
        equality = np.arange(len(slack)) < self.dims.zero
        return repair(
            M,
            rhs,
            np.r_[x, np.where(equality, 0, slack)],
            np.r_[np.zeros(len(x), bool), self.signed],
            np.r_[np.full(len(x), np.nan), np.where(equality, 0, self._sizes(slack))],
        )

    def _sizes(self, v: Array) -> Array:
        """An entry of a curved cone moves on the scale of its cone, unless it was cleared."""
        sizes = np.full(len(v), np.nan)
        for _, rows in self.curved:
            sizes[rows] = abs(v[rows]).max(axis=1, keepdims=True) * (v[rows] != 0)
        return sizes

    def _price(self, v: Array, partner: Array, terms: Array, dual: bool) -> float:
        """What it costs the bound that the repair left `v` just outside its curved cones."""
        price = 0.0
        for cone, rows in self.curved:
            deficit = (cone.dual_deficit if dual else cone.deficit)(v[rows])
            if not np.all(deficit <= CURVED * terms[rows].max(axis=1)):
                return np.inf
            price += deficit @ abs(partner[rows] @ cone.interior)
        return price

    def _inside(self, ray: Array, dual: bool) -> bool:
        """A ray goes on for ever, so even the smallest entry's deficit cannot be paid for."""
        return all(cone.holds_ray(ray[rows], dual) for cone, rows in self.curved)


def smallest_plausible(sizes: list[float]) -> float:
    """A tiny optimum is not zero if data of these sizes, small or large, can account for it."""
    return min([1.0, *sizes, *(1 / size for size in sizes)]) ** 2


def _if_negligible(price: float, bound: float) -> float:
    """The price is only an estimate at this point, so it must not be what makes the bound."""
    return price if price <= TOLERANCE * abs(bound) or price <= 1e-13 else np.inf


def _falls(slope: Array, ray: Array, start: Array) -> bool:
    """Whether the slope is negative along the ray. One that the repair shrank is only noise."""
    return bool(slope @ ray < min(slope @ start / 2, -1e-12 * (abs(slope) @ abs(start))))


def _form(P: sp.coo_array, x: Array) -> float:
    return float(P.data @ (x[P.row] * x[P.col]))


def _snapped(v: Array, threshold: float) -> Array:
    return np.where(abs(v) < threshold, 0.0, v)


def _beside(left: sp.coo_array, right: sp.coo_array) -> sp.coo_array:
    """[left, right], at a tenth of the overhead of scipy's hstack."""
    where = np.r_[left.row, right.row], np.r_[left.col, right.col + left.shape[1]]
    shape = left.shape[0], left.shape[1] + right.shape[1]
    return sp.coo_array((np.r_[left.data, right.data], where), shape=shape)
