"""Solve one formulation, and return an answer with its certificate."""

from collections.abc import Iterator
from dataclasses import replace
from math import isfinite
from time import perf_counter
from typing import Any

from ..errors import InputError, NotApplicableError, NotVerifiedError
from ..formulations.formulation import Formulation, as_formulation
from ..formulations.task import Task
from ..solution import Solution
from ..support.calls import parameters
from .attempt import DIRECT, SEARCH, Settings, attempt
from .solvers import installed

# With no solver named, go from the most accurate request to the ones that fail in other ways.
LADDER = ((SEARCH, None), ("HIGHS", 1e-9), ("OSQP", 1e-9), ("SCS", 1e-9))
FALLBACK_SECONDS = 3.0  # HiGHS can cycle for ever on a degenerate QP


def solve(
    formulation: Any,
    /,
    *,
    solver: str | None = None,
    tol: float | None = None,
    time_limit: float | None = None,
    condition: bool = True,
    options: dict[str, Any] | None = None,
    **data: Any,
) -> Solution:
    """Solve a formulation on the data given by keyword, and return a `Solution`.

    With no `solver`, the answer is verified, or else NotVerifiedError is raised. A named solver is
    the only one tried, and its answer is returned either way, so read `solution.verified`.

    `tol` and `time_limit` (in seconds) are translated for each solver, and `options` are passed to
    it as they are. `condition=False` stops a built-in method from centring and scaling the data.
    Raises InputError for bad data, an unknown solver, or a problem that is not convex.
    """
    formulation = as_formulation(formulation)
    if tol is not None and "tol" in parameters(formulation):
        data["tol"], tol = tol, None
    settings = Settings(tol, time_limit, condition, dict(options or {}))
    if options and solver is None:
        raise InputError("Native options belong to one solver. Name it with solver=.")
    task = formulation.prepare(data)
    if solver is not None:
        return attempt(formulation, task, named_solver(formulation, solver), settings)
    solution, attempts = first_verified(formulation, task, settings)
    if solution is None:
        raise NotVerifiedError(_refusal(formulation, attempts), attempts)
    return solution


def _refusal(formulation: Formulation, attempts: list[Solution]) -> str:
    """The first reason is the fullest, since the later solvers do not repeat the search."""
    first, *others = attempts
    lines = [f"No solver gave a verified answer for {formulation.name}."]
    lines.append(f"  {first.solver} says {_claim(first)}, but: {first.certificate.reason}")
    lines += [
        f"  {other.solver} says {_claim(other)}, which is not verified either" for other in others
    ]
    lines.append(f"To get an unverified answer, name its solver: solver={first.solver!r}.")
    return "\n".join(lines)


def _claim(solution: Solution) -> str:
    return solution.status + (f", {solution.value:.7g}" if isfinite(solution.value) else "")


def solvers_for(formulation: Formulation) -> tuple[str, ...]:
    return (*formulation.algorithms, *((DIRECT,) if formulation.statement else installed()))


def named_solver(formulation: Formulation, solver: str) -> str:
    name, choices = str(solver).upper(), solvers_for(formulation)
    if name in choices:
        return name
    if name in installed():
        raise NotApplicableError(f"{formulation.name} is computed directly, and takes no solver.")
    raise InputError(
        f"The solver {solver!r} is not installed, or does not solve {formulation.name}. "
        f"Install it, or choose from {', '.join(choices)}."
    )


def first_verified(
    formulation: Formulation, task: Task, settings: Settings
) -> tuple[Solution | None, list[Solution]]:
    """The first verified solution, if any, and every attempt made."""
    attempts: list[Solution] = []
    start, refusal = perf_counter(), None
    for solver, tol in _ladder(formulation, settings.condition):
        spent = perf_counter() - start
        limit = max(FALLBACK_SECONDS, 3 * spent) if attempts else None
        if settings.time_limit:
            limit = settings.time_limit - spent
            if attempts and limit <= 0:
                break
        rung = replace(settings, tol=settings.tol or tol, time_limit=limit and max(limit, 1e-9))
        rung = replace(rung, searched=solver != SEARCH)
        try:
            attempts.append(attempt(formulation, task, solver, rung))
        except NotApplicableError as error:
            refusal = refusal or error
            continue
        if attempts[-1].verified:
            return attempts[-1], attempts
    if refusal and not attempts:
        raise refusal
    return None, attempts


def _ladder(formulation: Formulation, tuned: bool) -> Iterator[tuple[str, float | None]]:
    if tuned:
        yield from ((name, None) for name in formulation.algorithms)
    if formulation.statement:
        yield DIRECT, None
    else:
        yield from (rung for rung in LADDER if rung[0] in (SEARCH, *installed()))
