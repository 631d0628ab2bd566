"""Any convex cvxpy problem as its cone program.

minimise  x'Px / 2 + c'x + d   subject to  Ax + s = b,  s in K
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import clarabel
import numpy as np
import scipy.sparse as sp
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import dims_to_solver_cones

from ..inputs import Array
from . import cones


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

    @cached_property
    def alone(self) -> Array:
        """Which rows hold one variable and nothing else."""
        return (np.bincount(self.A.row, minlength=len(self.b)) <= 1) & (self.b == 0)

    @cached_property
    def with_slacks(self) -> sp.coo_array:
        """[A, I], which acts on x and s together."""
        return beside(self.A, sp.eye_array(len(self.b), format="coo"))

    def objective(self, x: Array) -> float:
        return float(self.d + self.c @ x + form(self.P, x) / 2)

    def terms(self, x: Array) -> Array:
        """The size of each row. A row that is one vanishing variable takes that of the rest."""
        terms = abs(self.A) @ abs(x) + abs(self.b)
        return np.where(self.alone, np.maximum(terms, 1e-3 * terms.max(initial=0)), terms)

    def solve(self, **options: Any) -> tuple[Array, Array]:
        """Ask Clarabel for witnesses x and y."""
        settings = clarabel.DefaultSettings()
        tight = dict.fromkeys(("tol_feas", "tol_gap_abs", "tol_gap_rel"), 1e-12)
        for name, value in (tight | {"verbose": False} | options).items():
            setattr(settings, name, value)
        P, kinds = sp.triu(self.P, format="csc"), dims_to_solver_cones(self.dims)
        result = clarabel.DefaultSolver(P, self.c, self.A.tocsc(), self.b, kinds, settings).solve()
        return np.array(result.x), np.array(result.z)


def form(P: sp.coo_array, x: Array) -> float:
    return float(P.data @ (x[P.row] * x[P.col]))


def beside(left: sp.coo_array, right: sp.coo_array) -> sp.coo_array:
    """[left, right], at a tenth of the overhead of scipy's hstack."""
    where = np.r_[left.row, right.row], np.r_[left.col, right.col + left.shape[1]]
    shape = left.shape[0], left.shape[1] + right.shape[1]
    return sp.coo_array((np.r_[left.data, right.data], where), shape=shape)
