"""One formulation on one solver, with its certificate."""

from dataclasses import dataclass, field, replace
from math import inf, nan
from time import perf_counter
from typing import Any

import cvxpy as cp
import numpy as np

from .. import inputs
from ..certificates.audit import judge
from ..certificates.witness import Witness
from ..errors import InputError, NotConvexError, UndefinedError
from ..expressions import tree
from ..expressions.restating import accept_gram_matrices, exactly
from ..formulations import Formulation
from ..quiet import no_warnings
from ..signatures import copied
from ..solution import Bounds, Certificate, Outcome, Solution
from ..tasks.task import Task
from .running import run, run_rescaled
from .solvers import native_options

DIRECT = "DIRECT"  # the "solver" of a formulation that computes its own answer
RESCALED = "CLARABEL, rescaled"


@dataclass(frozen=True)
class Settings:
    tol: float | None = None
    time_limit: float | None = None
    condition: bool = True
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("tol", "time_limit"):
            if getattr(self, name) is not None:
                inputs.positive(getattr(self, name), name)


def attempt(formulation: Formulation, task: Task, solver: str, settings: Settings) -> Solution:
    """Solve and judge. A solver that crashes gives an unverified solution, not an exception."""
    start = perf_counter()
    if solver in formulation.algorithms:
        solution = _from_outcome(formulation, task, formulation.algorithms[solver](task), False)
    elif solver == DIRECT:
        try:
            outcome = formulation(**_arguments(task, settings))
            solution = _from_outcome(formulation, task, outcome, settings.condition)
        except np.linalg.LinAlgError as error:
            solution = _failure("solver_error", f"the formula broke down: {error}")
    else:
        solution = _from_cvxpy(formulation, task, solver, settings)
    return replace(
        solution,
        formulation=formulation.name,
        solver=solver,
        answer=task.answer(solution.multipliers | solution.values) if solution.values else None,
        seconds=perf_counter() - start,
    )


def build_problem(formulation: Formulation, arguments: dict[str, Any]) -> cp.Problem:
    problem = formulation(**(arguments if formulation.quantity else copied(arguments)))
    if not isinstance(problem, cp.Problem):
        raise InputError(
            f"{formulation.name} must return a cvxpy Problem, but returned "
            f"{type(problem).__name__}. Return the problem itself, unsolved."
        )
    names = [variable.name() for variable in problem.variables()]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{formulation.name} has two variables named {twice!r}. Rename one.")
    if any(np.isnan(tree.entries(constant)).any() for constant in problem.constants()):
        raise UndefinedError(f"{formulation.name} has NaN in its data. Drop or fill in the gaps.")
    accept_gram_matrices(problem)
    if not problem.is_dcp():
        parts = [tree.describe(c, i) for i, c in enumerate(problem.constraints) if not c.is_dcp()]
        part = parts[0] if problem.objective.is_dcp() else "the objective"
        raise NotConvexError(
            f"In {formulation.name}, {part} is not convex by cvxpy's rules (DCP). Check its signs."
        )
    return problem


def _arguments(task: Task, settings: Settings) -> dict[str, Any]:
    return task.conditioned() if settings.condition else task.given


def _optimum(formulation: Formulation, task: Task) -> Bounds:
    return getattr(task, formulation.quantity) if formulation.quantity else Bounds()


def _failure(status: str, reason: str) -> Solution:
    return Solution("", "", status, nan, Certificate(unchecked=" ".join(reason.split())))


def _from_outcome(
    formulation: Formulation, task: Task, outcome: Outcome, conditioned: bool
) -> Solution:
    if conditioned:
        factor, offset = task.value_map()
        value, values = factor * outcome.value + offset, task.restore(outcome.values)
        outcome = replace(outcome, value=value, values=values)
    certificate = outcome.certified(_optimum(formulation, task))
    return Solution("", "", outcome.status, float(outcome.value), certificate, outcome.values)


def _from_cvxpy(formulation: Formulation, task: Task, solver: str, settings: Settings) -> Solution:
    if formulation.quantity:
        remedy = "Name no solver, or use the method's estimator: the tuned algorithms scale."
        inputs.require_small(np.size(task.given.get("X", 0)), "X for a cvxpy solver", remedy)
    problem = build_problem(formulation, _arguments(task, settings))
    problem = exactly(problem) if settings.condition else problem
    deadline = perf_counter() + (settings.time_limit or inf)
    stopped = f"stopped at the time limit of {settings.time_limit or inf:g} s"
    try:
        witness = _run(problem, solver, settings)
    except cp.SolverError as error:
        if perf_counter() >= deadline:
            return _failure("user_limit", stopped)
        return _failure("solver_error", f"the solver failed: {error}")
    timed_out = perf_counter() >= deadline

    factor, offset = task.value_map() if settings.condition else (1.0, 0.0)
    known = _optimum(formulation, task).mapped(1 / factor, -offset / factor)
    # Past the time limit, further solves in search of a better witness are not welcome.
    certificate = judge(problem, witness, known, search=not timed_out)
    certificate = replace(certificate, bounds=certificate.bounds.mapped(factor, offset))
    if timed_out and not certificate.verified:
        certificate = replace(certificate, unchecked=stopped)

    values, multipliers = _named(problem)
    if settings.condition and values:
        named = task.restore(multipliers | values)
        values = {name: named[name] for name in values}
        multipliers = {name: named[name] for name in multipliers if name in named}
    value = nan if problem.value is None else factor * float(problem.value) + offset
    return Solution("", "", problem.status, value, certificate, values, multipliers)


def _run(problem: cp.Problem, solver: str, settings: Settings) -> Witness | None:
    """Any way in which the solver can fail becomes a SolverError."""
    options = native_options(solver, settings.tol, settings.time_limit, settings.options)
    try:
        with no_warnings, np.errstate(all="ignore"):  # the certificate replaces "may be inaccurate"
            if solver == RESCALED:
                return run_rescaled(problem, settings.time_limit)
            return run(problem, solver, options)
    except (cp.SolverError, InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust solver is not an Exception
        if settings.options:
            raise InputError(f"{solver} rejected the options {settings.options}: {error}") from None
        raise cp.SolverError(error) from None


def _named(problem: cp.Problem) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values of the variables, and the multipliers."""
    solved = [variable for variable in problem.variables() if variable.value is not None]
    values, multipliers = {v.name(): np.array(tree.dense(v.value)) for v in solved}, {}
    for position, constraint in enumerate(problem.constraints if values else ()):
        name = tree.multiplier_name(constraint)
        if constraint.dual_value is not None:
            unique = name if name and name not in multipliers else f"constraint {position}"
            multipliers[unique] = constraint.dual_value
    return values, multipliers
