"""Whether the verified answers of several formulations agree."""

from dataclasses import dataclass, field, replace
from math import inf, isfinite, isnan

import numpy as np

from ..formulations.formulation import Formulation
from ..formulations.task import Task
from ..solution import TOLERANCE, WRONG, Solution
from .table import Comparison, Row

# A value that is right to TOLERANCE pins the answer to about its square root.
ANSWER_TOLERANCE = 1e-2


@dataclass(frozen=True)
class Entry:
    """One formulation on one data set, and its solves so far."""

    formulation: Formulation
    task: Task
    rows: list[Row] = field(default_factory=list)

    @property
    def best(self) -> Solution | None:
        """The most accurate verified solution."""
        verified = [row.solution for row in self.rows if row.verified and row.solution]
        return min(verified, key=lambda solution: solution.certificate.gap, default=None)

    @property
    def applies(self) -> bool:
        return any(row.verdict != "not applicable" for row in self.rows)

    @property
    def wants_more_digits(self) -> bool:
        solved = any(row.solution for row in self.rows)
        return solved and not self.best and not self.formulation.statement

    def shown(self) -> list[Row]:
        """One row says it all if the formulation never reached a solver."""
        if any(row.solution for row in self.rows) or not self.rows:
            return [self._in_hindsight(row) for row in self.rows]
        first = next((row for row in self.rows if row.verdict == "failed"), self.rows[0])
        return [replace(first, solver="any")]

    def _in_hindsight(self, row: Row) -> Row:
        """Another solve's certificate can prove wrong an answer that its own could not judge."""
        best = self.best
        excluded = best and best.certificate.bounds.excludes(row.value, WRONG)
        if best and excluded and row.verdict == "unverified":
            return replace(row, verdict="wrong", reason=f"{best.solver} proves {best.value:.7g}")
        return row


def conclude(entries: list[Entry]) -> Comparison:
    rows, conflicts = [], []
    for entry in entries:
        best, reference = entry.best, _reference(entry, entries)
        for row in entry.shown():
            if reference and row.verdict != "not applicable":
                row = replace(row, distance=_distance(row.value, reference))
            rows.append(row)
        if best and reference and not _same(best, reference):
            conflicts.append(
                f"{best.formulation} gives {best.value:.8g}, but "
                f"{reference.formulation} gives {reference.value:.8g}"
            )
    conflicts += _answer_conflicts(entries)

    solved = [entry.formulation.name for entry in entries if entry.best]
    missing = [entry.formulation.name for entry in entries if entry.applies and not entry.best]
    if conflicts:
        return Comparison(rows, False, f"The formulations DISAGREE: {'; '.join(conflicts)}.")
    if missing:
        return Comparison(rows, False, f"Undecided: no verified answer for {', '.join(missing)}.")
    if not solved:
        return Comparison(rows, False, "Undecided: no formulation applies to these data.")
    if len(solved) == 1:
        return Comparison(rows, True, f"Only {solved[0]} has an answer, and it is verified.")
    return Comparison(rows, True, f"The verified answers of {len(solved)} formulations agree.")


def _reference(entry: Entry, entries: list[Entry]) -> Solution | None:
    """The solution whose value this entry's must match.

    Routes with different objectives have different quantities. A formulation that names none
    must match one of those that do or, without those, the first in the list.
    """
    firsts: dict[str | None, Solution] = {}
    for other in entries:
        if best := other.best:
            firsts.setdefault(other.formulation.quantity, best)
    named = [best for quantity, best in firsts.items() if quantity]
    if entry.formulation.quantity or not named or not entry.rows:
        return firsts.get(entry.formulation.quantity)
    value = (entry.best or entry.rows[0]).value
    return min(named, key=lambda candidate: _distance(value, candidate))


def _distance(value: float, best: Solution) -> float:
    if value == best.value or isnan(value):
        return 0.0 if value == best.value else value
    scale = best.certificate.bounds.scale
    return abs(value - best.value) / scale if isfinite(best.value) and scale else inf


def _same(one: Solution, other: Solution) -> bool:
    return min(_distance(one.value, other), _distance(other.value, one)) <= 2 * TOLERANCE


def _answer_conflicts(entries: list[Entry]) -> list[str]:
    marked = []
    for entry in entries:
        best = entry.best
        if best and best.answer is not None:
            mark = entry.task.fingerprint(best.answer)
            marked += [] if mark is None else [(best.formulation, mark)]
    conflicts = []
    for name, mark in marked[1:]:
        first, standard = marked[0]
        apart = inf if mark.shape != standard.shape else np.linalg.norm(mark - standard)
        if not apart <= ANSWER_TOLERANCE * np.linalg.norm(standard):
            conflicts.append(f"{name} and {first} find different answers")
    return conflicts
