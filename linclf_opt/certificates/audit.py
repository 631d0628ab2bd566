"""Judge the answer that a solved cvxpy problem holds."""

from math import inf

import cvxpy as cp
import numpy as np

from ..errors import InputError
from ..expressions import tree
from ..quiet import no_warnings
from ..solution import MULTIPLIER_TOLERANCE, Bounds, Certificate, Check, certify
from . import conditions
from .conic import smallest_plausible
from .witness import Witness


def audit(problem: cp.Problem) -> Certificate:
    """Check the values and multipliers in a solved convex problem, whatever its status says.

    The problem is left as it was. What cannot be judged is not verified, and says why.
    """
    if not isinstance(problem, cp.Problem):
        raise InputError(f"audit takes a solved cvxpy Problem, not a {type(problem).__name__}.")
    return judge(problem)


def judge(
    problem: cp.Problem,
    witness: Witness | None = None,
    known: Bounds | None = None,
    search: bool = True,
) -> Certificate:
    """`audit`, made faster by the solver's own `witness` or by bounds that are `known`.

    Where these do not settle it, `search` allows one more solve to find a better witness.
    """
    if obstacle := _obstacle(problem):
        return Certificate(unchecked=f"unchecked: {obstacle}")
    if not (known and known.tight) and tree.indefinite_form(problem):
        return Certificate(unchecked="unchecked: a quad_form is indefinite, so it is not convex")
    with (
        no_warnings,
        np.errstate(all="ignore"),
    ):  # the helper solves may be inaccurate: arithmetic decides
        try:
            if all(variable.value is not None for variable in problem.variables()):
                return _judge_point(problem, witness, known or Bounds(), search)
            return _judge_claim(problem, witness, known or Bounds(), search)
        except (cp.SolverError, ValueError) as error:
            return Certificate(unchecked=f"unchecked: the check itself failed ({error})")


def _obstacle(problem: cp.Problem) -> str:
    if not problem.variables():
        return "the problem has no variables"
    if problem.is_mixed_integer():
        return "the problem has integer variables, so it is not convex"
    if not problem.is_dcp():
        return "the problem is not convex by cvxpy's rules (DCP)"
    leaves = (*problem.variables(), *problem.parameters(), *problem.constants())
    if any(parameter.value is None for parameter in problem.parameters()):
        return "a parameter has no value"
    if any(leaf.is_complex() for leaf in leaves):
        return "complex numbers are not covered"
    for constraint in problem.constraints:
        if tree.kind(constraint) not in conditions.JUDGED:
            return f"{tree.kind(constraint)} constraints are not covered"
    return ""


def _sense(problem: cp.Problem) -> int:
    return 1 if isinstance(problem.objective, cp.Minimize) else -1


def _judge_point(
    problem: cp.Problem, witness: Witness | None, bounds: Bounds, search: bool
) -> Certificate:
    value = float(problem.objective.value)
    scales = conditions.Scales(problem)
    feasible = conditions.feasibility(problem, scales)
    if not np.isfinite(value):
        return Certificate((feasible, Check("the objective's domain", inf)), bounds)

    own = None
    if witness and witness.x is not None and witness.y is not None:
        own = (
            witness.program,
            witness.x,
            witness.program.with_bound_multipliers(witness.x, witness.y),
        )
    sizes = scales.data_sizes
    floor = smallest_plausible(sizes)
    signed = problem.objective.expr if _sense(problem) > 0 else -problem.objective.expr
    if problem.objective.expr.is_constant():
        bounds &= Bounds(unit=1.0)  # any feasible point is optimal, once a repair shows one
    elif not problem.constraints and signed.is_nonneg() and abs(value) <= 1e-20 * floor:
        bounds &= Bounds(0.0, 0.0, floor)  # a loss that cannot be negative has vanished
    if own and not bounds.tight:
        bounds &= own[0].bounds(own[1], own[2], sizes).mapped(_sense(problem))
    if search and not bounds.tight and feasible.passed and not bounds.excludes(value):
        fresh = Witness.find(problem)
        assert fresh.x is not None and fresh.y is not None
        program = fresh.program
        bounds &= program.bounds(fresh.x, fresh.y, sizes).mapped(_sense(problem))
        if value and not bounds.tight and not bounds.excludes(value):
            bounds &= program.bounds(*program.solve(abs(value)), sizes).mapped(_sense(problem))

    if any(dual.value is None for c in problem.constraints for dual in c.dual_variables):
        checks = certify(value, bounds, feasible).checks
        return Certificate(checks, bounds, "unchecked: there are no multipliers to check")
    scale = bounds.scale or abs(value) or 1.0
    if own:
        residual, terms = own[0].imbalance(own[1], own[2])
        stationary = Check("stationarity", residual / (terms + scale), MULTIPLIER_TOLERANCE)
    else:
        stationary = conditions.stationarity(problem, scale)
    signs, complementary = conditions.multiplier_checks(problem, scales, scale)
    return certify(value, bounds, feasible, signs, stationary, complementary)


def _judge_claim(
    problem: cp.Problem, witness: Witness | None, known: Bounds, search: bool
) -> Certificate:
    """Check a claim that the problem is infeasible or unbounded."""
    claim = str(problem.status).removesuffix("_inaccurate")
    if claim not in ("infeasible", "unbounded"):
        what = "has not been solved" if problem.status is None else f"ended as {problem.status}"
        return Certificate(unchecked=f"unchecked: the problem {what}, and holds no answer")
    value = _sense(problem) * (inf if claim == "infeasible" else -inf)
    if known.tight:
        gap = Check("gap", known.error(value), where=f"the claim that it is {claim}")
        return Certificate((gap,), known)

    def proves(ray: Witness) -> bool:
        if claim == "unbounded":
            return ray.x is not None and ray.program.proves_unbounded(ray.x)
        complete = ray.y is not None and len(ray.y) == len(ray.program.b)
        return complete and ray.y is not None and ray.program.proves_infeasible(ray.y)

    # The objective has no bearing on feasibility, and its cones would only blur the ray.
    bare = cp.Problem(cp.Minimize(0), [*problem.constraints, *tree.atom_domains(problem.objective)])
    others = [bare, problem] if claim == "infeasible" and bare.variables() else [problem]
    if (witness and proves(witness)) or (search and any(map(proves, map(Witness.find, others)))):
        return Certificate((Check("gap", 0.0),), Bounds(value, value))
    return Certificate(bounds=known, unchecked=f"unchecked: no ray proves that it is {claim}")
