"""Hand a problem to a solver. This is `problem.solve`, but keeps the solver's own vectors."""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np

from ..certificates.conic import ConeProgram
from ..certificates.rescaling import solve_rescaled
from ..certificates.witness import Witness
from ..errors import NotApplicableError
from ..expressions import tree
from ..expressions.restating import exactly
from ..quiet import no_prints
from .solvers import HIGHS_NULL_SPACE, own_status


def run(problem: cp.Problem, solver: str, options: dict[str, Any]) -> Witness | None:
    """Leaves the answer in the problem, or raises SolverError with the solver's own reason."""
    verbose = options.pop("verbose", False)
    data, chain, inverse = _compiled(problem, solver, options)
    if solver == "HIGHS":
        _require_small_null_space(data, options.get("qp_nullspace_limit", HIGHS_NULL_SPACE))
    with nullcontext() if verbose or solver not in ("OSQP", "SCS") else no_prints:  # they chatter
        raw = chain.solve_via_data(problem, data, False, verbose, options)
    said = own_status(solver, raw)
    if "interrupt" in said.lower():  # ECOS, OSQP and SCS catch Ctrl-C themselves
        raise KeyboardInterrupt
    try:
        problem.unpack_results(raw, chain, inverse)
    except (cp.SolverError, ValueError):
        raise cp.SolverError(said or "it gave no reason") from None
    squares_kept = getattr(data.get(cp.settings.PARAM_PROB), "has_quad_obj", False)
    faithful = exactly(problem, squares_kept) is problem
    return Witness.read(data, chain, inverse, raw) if faithful else None


def run_rescaled(problem: cp.Problem, seconds: float | None) -> Witness:
    """The same for Clarabel, but in units that it finds by solving several times."""
    data, chain, inverse = _compiled(problem, cp.CLARABEL, {})
    program = ConeProgram.read(data[cp.settings.PARAM_PROB], cp.CLARABEL)
    found = solve_rescaled(program, seconds or np.inf)
    if found.x is None or not found.bounds.tight:
        raise cp.SolverError("it did not converge")
    raw = SimpleNamespace(status="Solved", solve_time=0.0, iterations=0)  # as Clarabel's result
    raw.x, raw.z, raw.obj_val = found.x, found.y, program.objective(found.x) - program.d
    problem.unpack_results(raw, chain, inverse)
    return found


def _compiled(problem: cp.Problem, solver: str, options: dict[str, Any]) -> tuple:
    backend = tree.backend(problem)
    try:
        return problem.get_problem_data(solver, canon_backend=backend, solver_opts=options)
    except cp.SolverError:
        raise NotApplicableError(
            f"{solver} does not take this kind of problem (CLARABEL takes every kind)."
        ) from None


def _require_small_null_space(data: dict[str, Any], limit: int) -> None:
    """HiGHS would find that out too, but in quadratic time and without looking at the clock."""
    compiled = data[cp.settings.PARAM_PROB]
    bounds = (b for b in (compiled.lower_bounds, compiled.upper_bounds) if b is not None)
    free = compiled.x.size - compiled.constr_size - sum(np.isfinite(b).sum() for b in bounds)
    if compiled.has_quad_obj and free > limit:
        raise cp.SolverError(f"the QP has {free:,} free directions, past its limit of {limit:,}")
