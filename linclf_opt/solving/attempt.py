"""One formulation on one solver, with its certificate.

Every route ends in `_concluded`, which judges the value and the variables in the user's units.
"""

from dataclasses import dataclass, field, replace
from math import inf, nan
from time import perf_counter
from typing import Any

import cvxpy as cp
import numpy as np

from .. import inputs
from ..certificates.audit import Answer, Judge
from ..certificates.evidence import Deferred
from ..certificates.points import Point
from ..certificates.search.solvers import clarabel_guess
from ..errors import NotApplicableError, NotCoveredError
from ..expressions import tree
from ..formulations.formulation import Formulation
from ..formulations.task import Task
from ..solution import WIDE, Bounds, Certificate, Outcome, Solution, attains, worst_of
from ..support import clock
from ..support.silence import unwarned
from ..typed.problem import Restated
from .building import build_problem
from .cvxpy_calls import SOLVERS_SHARE, run

DIRECT = "DIRECT"  # the "solver" of a formulation that computes its own answer
SEARCH = "search"  # in place of a solver: the proof's own solves, whose point is the answer


@dataclass(frozen=True)
class Settings:
    tol: float | None = None
    time_limit: float | None = None
    condition: bool = True
    options: dict[str, Any] = field(default_factory=dict)
    searched: bool = False  # whether the proof's own solves have been tried already

    def __post_init__(self) -> None:
        for name in ("tol", "time_limit"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, inputs.positive(getattr(self, name), name))


def attempt(formulation: Formulation, task: Task, solver: str, settings: Settings) -> Solution:
    """Solve and judge. A solver that crashes gives an unverified solution, not an exception."""
    start = perf_counter()
    try:
        with clock.limit(settings.time_limit):
            if solver in formulation.algorithms:
                solution = _concluded(formulation, task, formulation.algorithms[solver](task))
            elif solver == DIRECT:
                solution = _from_formula(formulation, task, settings)
            else:
                solution = _from_cvxpy(formulation, task, solver, settings)
            solution = _in_time(solution, settings)
            named = solution.multipliers | solution.values
            answer = task.answer(named) if solution.values else None
    except TimeoutError:
        solution, answer = _failure("user_limit", _stopped(settings)), None
    solver = solution.solver or ("CLARABEL" if solver == SEARCH else solver)
    seconds = perf_counter() - start
    return replace(
        solution, formulation=formulation.name, solver=solver, answer=answer, seconds=seconds
    )


def _stopped(settings: Settings) -> str:
    return f"stopped at the time limit of {settings.time_limit or inf:.3g} s"


def _in_time(solution: Solution, settings: Settings) -> Solution:
    if solution.verified or clock.remaining() > (1 - SOLVERS_SHARE) * (settings.time_limit or 0):
        return solution
    certificate = replace(solution.certificate, unchecked=_stopped(settings))
    status = "user_limit" if solution.status == "solver_error" else solution.status
    return replace(solution, status=status, certificate=certificate)


def _arguments(task: Task, settings: Settings) -> dict[str, Any]:
    return task.conditioned() if settings.condition else task.given


def _optimum(formulation: Formulation, task: Task) -> Bounds:
    return getattr(task, formulation.quantity) if formulation.quantity else Bounds()


def _failure(status: str, reason: str) -> Solution:
    return Solution("", "", status, nan, Certificate(unchecked=" ".join(reason.split())))


def _from_formula(formulation: Formulation, task: Task, settings: Settings) -> Solution:
    try:
        outcome = formulation(**_arguments(task, settings))
        if settings.condition:
            factor, offset = task.value_map()
            value, values = factor * outcome.value + offset, task.restore(outcome.values)
            outcome = replace(outcome, value=value, values=values)
        attained = task.objective(formulation.quantity, outcome.values)
    except np.linalg.LinAlgError as error:
        return _failure("solver_error", f"the formula broke down: {error}")
    if attained is not None and attained != outcome.value:
        scale = _optimum(formulation, task).scale or 1.0
        outcome = replace(
            outcome, checks=(*outcome.checks, attains(attained, outcome.value, scale))
        )
    return _concluded(formulation, task, outcome)


def _from_cvxpy(formulation: Formulation, task: Task, solver: str, settings: Settings) -> Solution:
    if formulation.has_task:
        remedy = "Name no solver, or use the method's estimator: the tuned algorithms scale."
        inputs.require_small(np.size(task.given.get("X", 0)), "X for a cvxpy solver", remedy)
    restated = build_problem(formulation, _arguments(task, settings))
    transformed = settings.condition and type(task) is not Task
    factor, offset = task.value_map() if transformed else (1.0, 0.0)
    known = _optimum(formulation, task)
    try:
        with unwarned():
            local = known.mapped(1 / factor, -offset / factor)
            source, answer, certificate = _solved(restated.problem, solver, settings, local)
    except cp.SolverError as error:
        return _failure("solver_error", f"the solver failed: {error}")

    restated.hand_back()
    values, multipliers = _named(restated) if answer.values is not None else ({}, {})
    value = factor * answer.value + offset
    if not transformed:
        return Solution("", source, answer.status, value, certificate, values, multipliers)
    if values:
        named = task.restore(multipliers | values)
        values = {name: named[name] for name in values}
        multipliers = {name: named[name] for name in multipliers if name in named}
    # Those bounds were for rounded data in other units, so only the checks on the point carry over.
    checks = tuple(check for check in certificate.checks if check.name != "gap")
    unchecked = "" if certificate.unchecked.startswith(WIDE) else certificate.unchecked
    solution = _concluded(
        formulation, task, Outcome(value, values, answer.status, checks, unchecked)
    )
    return replace(solution, solver=source, multipliers=multipliers)


def _solved(
    problem: cp.Problem, solver: str, settings: Settings, known: Bounds
) -> tuple[str, Answer, Certificate]:
    """Who solved the problem, if that was left to us, with the answer and its certificate."""
    try:
        judge = Judge(problem, convex=known.basis != "stated")
    except NotCoveredError as error:
        run(problem, "CLARABEL" if solver == SEARCH else solver, settings.tol, settings.options)
        answer = Answer(
            problem.status, nan if problem.value is None else problem.value, tree.values_in(problem)
        )
        return "", answer, Certificate(unchecked=f"unchecked: {error}")
    judge.prover.searched = settings.searched
    if solver != SEARCH:
        answer = _by_named_solver(judge, solver, settings)
        return "", answer, judge.certificate(answer, known)
    if known.basis != "stated":  # the method has proved the optimum, so any good point will do
        answer = judge.answer_from(clarabel_guess(judge.prover.program, tol=settings.tol or 1e-10))
        if certificate := judge.certificate(answer, known):
            return "", answer, certificate
    answer = judge.own_answer(settings.tol)
    return judge.prover.source * judge.prover.bounds.tight, answer, judge.certificate(answer, known)


def _by_named_solver(judge: Judge, solver: str, settings: Settings) -> Answer:
    """It solves the restated problem, and so also reports the multipliers inside the atoms."""
    problem, restated = judge.problem, judge.reading.graph.problem
    try:
        run(restated, solver, settings.tol, settings.options)
    except NotApplicableError:  # it may still take cvxpy's approximation of a power cone
        run(problem, solver, settings.tol, settings.options)
        return judge.held_answer(stated_only=True)
    return judge.adopted(restated.status)


def _concluded(formulation: Formulation, task: Task, outcome: Outcome) -> Solution:
    """Judge an answer in the user's units against the formulation on the user's data."""
    bounds, value = _optimum(formulation, task), float(outcome.value)
    problem = _as_written(formulation, task, needed=bounds.basis == "stated")
    evidence, why = None, ""
    if problem is not None:
        evidence = Deferred(problem, value)
        with unwarned():
            if bounds.basis == "stated" or (bounds.lower <= 0 <= bounds.upper and not bounds.tight):
                bounds, why = _with_general_proof(problem, bounds)
            if (values := _by_id(problem, outcome.values)) is not None:
                scale = bounds.scale if bounds.tight else abs(value)
                found = Point(problem, values, scale, checked=True).checks(value)
                outcome = replace(outcome, checks=worst_of(*outcome.checks, *found))
    certificate = replace(outcome.certified(bounds, why), evidence=evidence)
    return Solution("", "", outcome.status, value, certificate, outcome.values)


def _as_written(formulation: Formulation, task: Task, needed: bool) -> cp.Problem | None:
    if formulation.statement or not (needed or task.is_small):
        return None
    try:
        if needed:
            return build_problem(formulation, task.given).problem
        return formulation(**task.given)
    except NotApplicableError:  # past a size limit, so the algorithm's own checks must do
        return None


def _with_general_proof(problem: cp.Problem, known: Bounds) -> tuple[Bounds, str]:
    try:
        judge = Judge(problem)
    except NotCoveredError as error:
        return known, str(error)
    judge.prover.search(lambda bounds: bounds.tight)
    return judge.with_known(known), judge.prover.obstacle


def _by_id(problem: cp.Problem, named: dict[str, Any]) -> dict[int, Any] | None:
    variables = problem.variables()
    if any(np.size(named.get(v.name(), ())) != v.size for v in variables):
        return None
    return {v.id: np.reshape(named[v.name()], v.shape).astype(float) for v in variables}


def _named(restated: Restated) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values of the user's variables, and the multipliers of the user's constraints."""
    multipliers: dict[str, Any] = {}
    for position, constraint in enumerate(restated.typed.constraints):
        name = tree.multiplier_name(constraint)
        if (multiplier := constraint.dual_value) is not None:
            unique = name if name and name not in multipliers else f"constraint {position}"
            multipliers[unique] = multiplier
    values = {}
    for variable in restated.variables:
        value = tree.value_of(variable)  # one that cancels from a quadratic is free, so 0 will do
        values[variable.name()] = np.zeros(variable.shape) if value is None else np.array(value)
    return values, multipliers
