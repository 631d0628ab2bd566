"""Solve several formulations on several solvers, and say which answers are right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite, isnan
from typing import Any

import numpy as np

from ..errors import InputError, NotApplicableError
from ..formulations import Formulation, accepted, as_formulation
from ..inputs import Array
from ..jobs import Progress, run_jobs
from ..solution import TOLERANCE, Solution
from ..tasks.task import Task
from .attempt import DIRECT, Settings, attempt
from .comparison import Comparison, Row
from .solve import first_verified, solvers_for
from .solvers import installed

# A value that is right to TOLERANCE pins the answer to about its square root.
ANSWER_TOLERANCE = 1e-2


@dataclass(frozen=True)
class Entry:
    """One formulation's rows, and its most accurate verified solution."""

    formulation: Formulation
    rows: list[Row]
    best: Solution | None = None
    fingerprint: Array | None = None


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
    """Solve each formulation on each solver. Each gets the data that its signature names.

    The default is every installed solver, each with its own default accuracy and `time_limit`
    seconds. `n_jobs` spreads the formulations over joblib's workers.
    """
    listed = formulations if isinstance(formulations, list | tuple) else [formulations]
    chosen = _distinct([as_formulation(f) for f in listed])
    if not chosen:
        raise InputError("There is nothing to compare. Pass a list of formulations.")
    for name in data:
        if not any(name in accepted(f, data) for f in chosen):
            raise InputError(f"None of the formulations takes the argument {name!r}.")
    for formulation in chosen:  # bad data is the user's to mend, not a row in the table
        formulation.prepare(accepted(formulation, data))
    if solvers is not None:
        solvers = [name.upper() for name in ([solvers] if isinstance(solvers, str) else solvers)]
        known = dict.fromkeys([*(s for f in chosen for s in solvers_for(f)), *installed()])
        for name in set(solvers).difference(known):
            raise InputError(f"The solver {name} is not installed. Choose from {', '.join(known)}.")

    settings = Settings(tol, time_limit, condition)
    jobs = [(f, accepted(f, data), solvers, settings) for f in chosen]
    return run_jobs(_entry, jobs, n_jobs, progress, lambda done: _conclude(done, len(chosen)))


def _distinct(formulations: list[Formulation]) -> list[Formulation]:
    names = [f.name for f in formulations]
    return [
        replace(f, name=f"{f.name} ({names[:i].count(f.name) + 1})") if f.name in names[:i] else f
        for i, f in enumerate(formulations)
    ]


def _entry(
    formulation: Formulation, data: dict[str, Any], solvers: list[str] | None, settings: Settings
) -> Entry:
    def refused(solver: str, reason: str) -> Row:
        return Row(formulation.name, solver, "", "not applicable", reason=reason)

    task = formulation.prepare(data)
    if formulation.assumes and not formulation.applies(task.given | data):
        return Entry(formulation, [refused("any", f"This needs {formulation.assumes.text}.")])
    names = [s for s in solvers_for(formulation) if s == DIRECT or s in (solvers or [s])]
    if not settings.condition and solvers is None:
        names = [name for name in names if name not in formulation.algorithms]
    rows = []
    for solver in names:
        try:
            rows.append(_row(attempt(formulation, task, solver, settings)))
        except NotApplicableError as error:
            rows.append(refused(solver, str(error).replace(solver, "The solver", 1)))
        except Exception as error:
            if isinstance(error, InputError) and formulation.quantity:
                raise
            reason = f"{type(error).__name__}: {error}"
            return Entry(formulation, [Row(formulation.name, "any", "", "failed", reason=reason)])
    if all(row.solution is None for row in rows):
        return Entry(formulation, [refused("any", rows[0].reason if rows else "No solver fits.")])

    if solvers is None and not formulation.statement and not any(row.verified for row in rows):
        solution, _ = first_verified(formulation, task, settings)  # this asks for more digits
        rows += [replace(_row(solution), solver=f"{solution.solver}, tight")] if solution else []
    return _with_best(formulation, task, rows)


def _row(solution: Solution) -> Row:
    certificate, value = solution.certificate, solution.value
    if solution.verified:
        verdict = "verified"
    elif solution.status == "iteration_limit":  # the update rule has nothing to say yet
        verdict = "not applicable"
    elif isnan(value) or solution.status == "user_limit":
        verdict = "failed"
    else:
        verdict = "wrong" if certificate.bounds.excludes(value, 100 * TOLERANCE) else "unverified"
    name, solver, status = solution.formulation, solution.solver, solution.status
    reason, seconds = certificate.reason, solution.seconds
    return Row(
        name, solver, status, verdict, value, seconds=seconds, reason=reason, solution=solution
    )


def _with_best(formulation: Formulation, task: Task, rows: list[Row]) -> Entry:
    verified = [row.solution for row in rows if row.verified and row.solution]
    best = min(verified, key=lambda solution: solution.certificate.gap, default=None)
    if best is None or best.answer is None:
        return Entry(formulation, rows, best)
    return Entry(formulation, rows, best, task.fingerprint(best.answer))


def _distance(value: float, best: Solution) -> float:
    if value == best.value or isnan(value):
        return 0.0 if value == best.value else value
    scale = best.certificate.bounds.scale
    return abs(value - best.value) / scale if isfinite(best.value) and scale else inf


def _same(one: Solution, other: Solution) -> bool:
    return min(_distance(one.value, other), _distance(other.value, one)) <= 2 * TOLERANCE


def _conclude(entries: list[Entry], expected: int) -> Comparison:
    solved = [(entry, entry.best) for entry in entries if entry.best]
    # Routes with different objectives have different quantities. A user's formulation has none:
    # it must match one of the built-in ones or, without those, the first in the list.
    references: dict[str | None, Solution] = {}
    for entry, best in solved:
        if entry.formulation.quantity:
            references.setdefault(entry.formulation.quantity, best)
    candidates = list(references.values()) or [best for _, best in solved[:1]]

    rows, conflicts = [], []
    for entry in entries:
        reference = references.get(entry.formulation.quantity)
        if not entry.formulation.quantity and candidates:
            value = (entry.best or entry.rows[0]).value
            reference = min(candidates, key=lambda candidate: _distance(value, candidate))
        for row in entry.rows:
            if reference and row.verdict != "not applicable":
                row = replace(row, distance=_distance(row.value, reference))
            rows.append(row)
        if entry.best and reference and not _same(entry.best, reference):
            conflicts.append(
                f"{entry.formulation.name} gives {entry.best.value:.8g}, but "
                f"{reference.formulation} gives {reference.value:.8g}"
            )
    conflicts += _answer_conflicts(entries)

    applicable = [e for e in entries if any(row.verdict != "not applicable" for row in e.rows)]
    missing = [entry.formulation.name for entry in applicable if not entry.best]
    if conflicts:
        return Comparison(rows, False, f"The formulations DISAGREE: {'; '.join(conflicts)}.")
    if len(entries) < expected:
        return Comparison(
            rows, False, f"Interrupted after {len(entries)} of {expected} formulations."
        )
    if missing:
        return Comparison(rows, False, f"Undecided: no verified answer for {', '.join(missing)}.")
    if not solved:
        return Comparison(rows, False, "Undecided: no formulation applies to these data.")
    if len(solved) == 1:
        summary = f"Only {solved[0][1].formulation} has an answer, and it is verified."
        return Comparison(rows, True, summary)
    return Comparison(rows, True, f"The verified answers of {len(solved)} formulations agree.")


def _answer_conflicts(entries: list[Entry]) -> list[str]:
    marked = [(e.formulation.name, e.fingerprint) for e in entries if e.fingerprint is not None]
    conflicts = []
    for name, mark in marked[1:]:
        first, standard = marked[0]
        apart = inf if mark.shape != standard.shape else np.linalg.norm(mark - standard)
        if not apart <= ANSWER_TOLERANCE * np.linalg.norm(standard):
            conflicts.append(f"{name} and {first} find different answers")
    return conflicts
