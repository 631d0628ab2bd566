"""Judge the answer that a solved cvxpy problem holds."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from math import inf

import cvxpy as cp
import numpy as np

from ..errors import InputError
from ..expressions import tree
from ..expressions.restating import indefinite_form, opaque_atom
from ..quiet import no_warnings
from ..solution import MULTIPLIER_TOLERANCE, Bounds, Certificate, Check, certify
from . import multipliers
from .bounds import proved_bounds, proves_infeasible, proves_unbounded, smallest_plausible
from .feasibility import JUDGED, Scales, feasibility
from .rescaling import solve_rescaled
from .witness import Witness, program_of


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

    Where these do not settle it, `search` allows further solves to find a better witness.
    """
    if obstacle := _obstacle(problem):
        return Certificate(unchecked=f"unchecked: {obstacle}")
    if not (known and known.tight) and indefinite_form(problem):
        return Certificate(unchecked="unchecked: a quad_form is indefinite, so it is not convex")
    with no_warnings, np.errstate(all="ignore"):  # helper solves may be off: arithmetic decides
        try:
            if all(variable.value is not None for variable in problem.variables()):
                return _judge_point(problem, witness, known or Bounds(), search)
            return _judge_claim(problem, witness, known or Bounds(), search)
        except (cp.SolverError, cp.error.DCPError, ValueError) as error:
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
    if atom := opaque_atom(problem):
        return f"{atom} is not covered"
    for constraint in problem.constraints:
        if tree.kind(constraint) not in JUDGED:
            return f"{tree.kind(constraint)} constraints are not covered"
    return ""


def _judge_point(
    problem: cp.Problem, witness: Witness | None, bounds: Bounds, search: bool
) -> Certificate:
    value, scales = float(np.sum(problem.objective.value)), Scales(problem)
    feasible = feasibility(problem, scales)
    if not np.isfinite(value):
        return Certificate((feasible, Check("the objective's domain", inf)), bounds)

    bounds &= _evident_bounds(problem, value, scales.data_sizes)
    for found in _proved(problem, witness, scales.data_sizes, search and feasible.passed):
        if bounds.tight or bounds.excludes(value):
            break
        bounds &= found().mapped(tree.sense(problem))

    if any(dual.value is None for c in problem.constraints for dual in c.dual_variables):
        checks = certify(value, bounds, feasible).checks
        return Certificate(checks, bounds, "unchecked: there are no multipliers to check")
    scale = bounds.scale or abs(value) or 1.0
    if witness and witness.x is not None and witness.y is not None:
        residual, terms = witness.program.imbalance(witness.x, witness.y)
        stationary = Check("stationarity", residual / (terms + scale), MULTIPLIER_TOLERANCE)
    else:
        stationary = multipliers.stationarity(problem, scale)
    signs, complementary = multipliers.signs_and_complementarity(problem, scales, scale)
    return certify(value, bounds, feasible, signs, stationary, complementary)


def _evident_bounds(problem: cp.Problem, value: float, sizes: list[float]) -> Bounds:
    objective, floor = problem.objective.expr, smallest_plausible(sizes)
    if objective.is_constant():
        return Bounds(unit=1.0)  # any feasible point is optimal, once a repair shows one
    one_sided = objective.is_nonneg() if tree.sense(problem) > 0 else objective.is_nonpos()
    if one_sided and not problem.constraints and abs(value) <= 1e-20 * floor:
        return Bounds(0.0, 0.0, floor)  # a loss that cannot be negative has vanished
    return Bounds()


def _proved(
    problem: cp.Problem, witness: Witness | None, sizes: list[float], search: bool
) -> Iterator[Callable[[], Bounds]]:
    """Ways to bound the optimum, from the cheapest."""
    if witness and witness.x is not None and witness.y is not None:
        yield lambda: witness.bounds
        yield partial(proved_bounds, witness.program, witness.x, witness.y, sizes)
    if search:
        program = cache(partial(program_of, problem))
        yield lambda: proved_bounds(program(), *program().solve(), sizes)
        yield lambda: solve_rescaled(program()).bounds


def _judge_claim(
    problem: cp.Problem, witness: Witness | None, known: Bounds, search: bool
) -> Certificate:
    """Check a claim that the problem is infeasible or unbounded."""
    claim = str(problem.status).removesuffix("_inaccurate")
    if claim not in ("infeasible", "unbounded"):
        what = "has not been solved" if problem.status is None else f"ended as {problem.status}"
        return Certificate(unchecked=f"unchecked: the problem {what}, and holds no answer")
    value = tree.sense(problem) * (inf if claim == "infeasible" else -inf)
    if known.tight:
        gap = Check("gap", known.error(value), where=f"the claim that it is {claim}")
        return Certificate((gap,), known)

    def proves(ray: Witness) -> bool:
        if claim == "unbounded":
            return ray.x is not None and proves_unbounded(ray.program, ray.x)
        if ray.y is None or len(ray.y) < len(ray.program.b):
            return False
        return proves_infeasible(ray.program, ray.y)

    # The objective has no bearing on feasibility, and its cones would only blur the ray.
    bare = cp.Problem(cp.Minimize(0), [*problem.constraints, *tree.atom_domains(problem.objective)])
    others = [bare, problem] if claim == "infeasible" and bare.variables() else [problem]
    fresh = (Witness(program, *program.solve()) for program in map(program_of, others))
    if (witness and proves(witness)) or (search and any(map(proves, fresh))):
        return Certificate((Check("gap", 0.0),), Bounds(value, value))
    return Certificate(bounds=known, unchecked=f"unchecked: no ray proves that it is {claim}")
