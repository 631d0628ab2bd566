"""Where cvxpy would solve a slightly different problem from the one that was written."""

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.elementwise.power import Power
from cvxpy.atoms.geo_mean import GeoMean
from cvxpy.atoms.pnorm import Pnorm
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from ..inputs import Array
from ..solution import EPS
from .tree import Node, dense, kind, nodes

# These hide constraints that the audit cannot see, or are compiled to a quadrature.
OPAQUE = ("indicator", "PartialProblem", "quantum_rel_entr")


def opaque_atom(problem: cp.Problem) -> str | None:
    found = (n for n in nodes(problem) if kind(n) in OPAQUE or getattr(n, "quad_approx", None))
    return next(map(kind, found), None)


def exactly(problem: cp.Problem, squares_kept: bool = True) -> cp.Problem:
    """The problem in atoms that cvxpy compiles faithfully. It shares variables and multipliers.

    cvxpy rounds an exponent to a fraction, and drops the small pivots of a quad_form that it must
    turn into a cone. One in the objective is spared if the solver has `squares_kept`.
    """
    if not any(kind(n) == "QuadForm" or _is_rounded(n) for n in nodes(problem)):
        return problem
    objective = _restated(problem.objective, squares_kept)
    constraints = [_restated(constraint, False) for constraint in problem.constraints]
    pairs = list(zip(constraints, problem.constraints, strict=True))
    if objective is problem.objective and all(new is old for new, old in pairs):
        return problem
    for new, old in pairs:
        new.dual_variables = old.dual_variables
    return cp.Problem(objective, constraints)


def _is_rounded(node: Node) -> bool:
    return getattr(node, "approx_error", 0) > 1e-14


def _restated(node: Node, spared: bool) -> Node:
    passes = spared and isinstance(node, AffAtom | cp.Minimize | cp.Maximize)
    args = [_restated(argument, passes) for argument in node.args]
    if kind(node) == "QuadForm" and not spared and _has_fixed_matrix(node):
        matrix = dense(node.args[1].value)
        sign = np.sign(np.trace(matrix))  # cvxpy takes a tiny matrix for both PSD and NSD
        return sign * cp.sum_squares(root(sign * matrix) @ args[0])
    if _is_rounded(node):
        if kind(node) == "Power":
            return Power(args[0], node.p)
        if kind(node) == "Pnorm":
            return Pnorm(args[0], node.original_p, node.axis, node.keepdims)
        return GeoMean(args[0], node._p_orig, axis=node.axis, keepdims=node.keepdims)
    return node if all(a is b for a, b in zip(args, node.args, strict=True)) else node.copy(args)


def _has_fixed_matrix(form: Node) -> bool:
    point, matrix = form.args
    if not matrix.is_constant() or point.is_constant() or matrix.is_complex():
        return False
    return not sp.issparse(matrix.value) or not _is_definite(matrix.value)  # else, by Cholesky


def root(matrix: Array) -> Array:
    """R with R'R = matrix. With the diagonal scaled to 1, only rounding is too small to keep."""
    units = np.sqrt(abs(np.diag(matrix)))
    inverse = np.divide(1, units, out=np.zeros_like(units), where=units > 0)
    scaled = (matrix + matrix.T) / 2 * np.outer(inverse, inverse)
    # Cholesky with pivoting stops at the rank, and keeps a banded matrix sparse.
    factor, order, rank, _ = lapack.dpstrf(scaled, tol=max(1e-14, 4 * EPS * len(scaled)))
    return np.triu(factor)[: max(rank, 1), np.argsort(order)] * units


def is_semidefinite(matrix: Array) -> bool:
    """Up to rounding: that of each row, and a little of the largest entry's."""
    n, symmetric = matrix.shape[0], (matrix + matrix.T) / 2
    shifts = 1e-14 * n * abs(matrix.diagonal()) + 4 * EPS * np.sqrt(n) * (abs(matrix).max() or 1)
    if sp.issparse(matrix):
        return _is_definite(symmetric + sp.diags_array(shifts))
    return not lapack.dpotrf(symmetric + np.diag(shifts))[1]


def _is_definite(matrix: sp.sparray) -> bool:
    """Elimination down the diagonal meets only positive pivots."""
    try:
        factors = splu(sp.csc_array(matrix), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    except RuntimeError:
        return False
    return np.array_equal(factors.perm_r, factors.perm_c) and bool(factors.U.diagonal().min() > 0)


def accept_gram_matrices(problem: cp.Problem) -> None:
    """cvxpy's test of a quad_form's matrix is absolute, and rejects Gram matrices of raw data."""
    for node in nodes(problem):
        if kind(node) == "QuadForm" and kind(matrix := node.args[1]) == "Constant":
            matrix.accepted = is_semidefinite(matrix.value)
            matrix._psd_test = matrix.accepted or matrix._psd_test


def indefinite_form(problem: cp.Problem) -> bool:
    """Whether a quad_form has an indefinite matrix, which `psd_wrap` or a tiny scale can hide."""
    matrices = [node.args[1] for node in nodes(problem) if kind(node) == "QuadForm"]
    matrices = [matrix for matrix in matrices if matrix.is_constant()]
    for matrix in (m for m in matrices if not getattr(m, "accepted", False)):
        convex = is_semidefinite(matrix.value) and matrix.is_psd()
        if not (convex or (is_semidefinite(-matrix.value) and matrix.is_nsd())):
            return True
    tiny = any(abs(matrix.value).max() < 1e-8 for matrix in matrices)  # passes as either sign
    return tiny and not exactly(problem, squares_kept=False).is_dcp()
