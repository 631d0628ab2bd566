"""Solve several formulations on several solvers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import isnan
from threading import RLock
from typing import Any

from ..errors import InputError, NotApplicableError
from ..formulations.formulation import Formulation, as_formulation
from ..formulations.task import Task
from ..solution import WRONG, Solution
from ..support import clock
from ..support.calls import accepted
from ..support.jobs import Interrupted, Progress, run_jobs
from .agreement import Entry, conclude
from .attempt import DIRECT, Settings, attempt
from .solve import first_verified, solvers_for
from .solvers import installed
from .table import Comparison, Row

TIGHT = "tight"  # in place of a solver: whichever verifies when asked for more digits
_one_at_a_time = RLock()  # users' formulations may share variables, which threads would overwrite


def compare(
    formulations: Sequence[Any],
    /,
    *,
    solvers: Sequence[str] | str | None = None,
    tol: float | None = None,
    time_limit: float | None = 10.0,
    condition: bool = True,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    **data: Any,
) -> Comparison:
    """Solve a list of formulations on several solvers, and return the table of results.

    Each formulation gets the part of `data` that it names. The default is every installed solver,
    each at its own default accuracy and with `time_limit` seconds. `tol` and `condition` are as for
    `solve`, and `n_jobs` processes share the solves.

    The table prints, and has `agree`, `rows`, `to_frame()` and `to_dict()`. A solver that fails is
    a row in it. Raises InputError for bad data or an unknown solver.
    """
    chosen, settings = _distinct(formulations), Settings(tol, time_limit, condition)
    for name in set(data).difference(*(accepted(f, data) for f in chosen)):
        raise InputError(f"None of the formulations takes the argument {name!r}.")
    entries = {f.name: Entry(f, f.prepare(accepted(f, data))) for f in chosen}
    named = None if solvers is None else _known(solvers, chosen)

    def solve_all(pairs: list[tuple[Entry, str]]) -> None:
        jobs = [(entry.formulation, entry.task, solver, settings) for entry, solver in pairs]
        rows = run_jobs(_solve, jobs, _failed, n_jobs, progress)
        for row in filter(None, rows):
            entries[row.formulation].rows.append(row)
        if len(rows) < len(jobs):
            summary = f"Interrupted after {len(rows)} of {len(jobs)} solves."
            raise Interrupted(Comparison(conclude([*entries.values()]).rows, False, summary))

    pairs = []
    for entry in entries.values():
        f, names = entry.formulation, _solvers(entry.formulation, named, condition)
        if f.assumes and not f.applies(entry.task.given | accepted(f, data)):
            entry.rows.append(_refused(f"This needs {f.assumes.text}.", f, "any"))
        elif not names:
            entry.rows.append(_refused("No solver fits.", f, "any"))
        else:
            pairs += [(entry, name) for name in names]
    solve_all(pairs)
    if named is None:
        solve_all([(entry, TIGHT) for entry in entries.values() if entry.wants_more_digits])
    for entry in entries.values():
        _explain_infeasibility(entry, time_limit)
    return conclude([*entries.values()])


def _explain_infeasibility(entry: Entry, seconds: float | None) -> None:
    """Note the conflict on each row that rightly says infeasible."""
    with suppress(TimeoutError, ValueError), clock.limit(seconds):
        if entry.best and (conflict := entry.best.conflict):
            note = f"These cannot hold together: {conflict.summary}."
            entry.rows[:] = [
                replace(row, reason=note) if row.verified else row for row in entry.rows
            ]


def _distinct(listed: Any) -> list[Formulation]:
    chosen = [*map(as_formulation, listed if isinstance(listed, list | tuple) else [listed])]
    if not chosen:
        raise InputError("There is nothing to compare. Pass a list of formulations.")
    names = [f.name for f in chosen]
    return [
        replace(f, name=f"{f.name} ({names[:i].count(f.name) + 1})") if f.name in names[:i] else f
        for i, f in enumerate(chosen)
    ]


def _known(solvers: Sequence[str] | str, chosen: list[Formulation]) -> list[str]:
    names = [name.upper() for name in ([solvers] if isinstance(solvers, str) else solvers)]
    known = dict.fromkeys([*(s for f in chosen for s in solvers_for(f)), *installed()])
    for name in set(names).difference(known):
        raise InputError(f"The solver {name} is not installed. Choose from {', '.join(known)}.")
    return names


def _solvers(formulation: Formulation, named: list[str] | None, condition: bool) -> list[str]:
    if named:
        return [name for name in solvers_for(formulation) if name in (DIRECT, *named)]
    # A tuned algorithm always conditions its data.
    return [s for s in solvers_for(formulation) if condition or s not in formulation.algorithms]


def _solve(formulation: Formulation, task: Task, solver: str, settings: Settings) -> Row | None:
    try:
        with _one_at_a_time:
            if solver != TIGHT:
                return _row(attempt(formulation, task, solver, settings))
            solution, _ = first_verified(formulation, task, settings)
        return replace(_row(solution), solver=f"{solution.solver}, {TIGHT}") if solution else None
    except NotApplicableError as error:
        return _refused(str(error).replace(solver, "The solver", 1), formulation, solver)
    except (Exception, SystemExit) as error:
        if isinstance(error, InputError) and formulation.has_task:
            raise  # bad data is the user's to mend, not a row in the table
        return _failed(f"{type(error).__name__}: {error}", formulation, task, solver, settings)


def _refused(reason: str, formulation: Formulation, solver: str) -> Row:
    return Row(formulation.name, solver, "", "not applicable", reason=reason)


def _failed(reason: str, formulation: Formulation, task: Task, solver: str, _: Settings) -> Row:
    return Row(formulation.name, solver, "", "failed", reason=reason)


def _row(solution: Solution) -> Row:
    certificate, value = solution.certificate, solution.value
    if solution.verified:
        verdict = "verified"
    elif solution.status == "iteration_limit":  # the update rule has nothing to say yet
        verdict = "not applicable"
    elif isnan(value) or solution.status == "user_limit":
        verdict = "failed"
    else:
        verdict = "wrong" if certificate.bounds.excludes(value, WRONG) else "unverified"
    row = Row(solution.formulation, solution.solver, solution.status, verdict, value)
    return replace(row, seconds=solution.seconds, reason=certificate.reason, solution=solution)
