"""The problems that a note states, each read as a formulation."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError, UnreadableError
from ..formulations.formulation import Formulation
from ..formulations.written import formulation_of
from ..notation.clauses import INDICES, Clause, Written, codes, written
from ..notation.documents import document_at
from ..notation.grammar import lone
from ..notation.misprints import Change
from ..notation.passages import Passage, passages_in
from ..notation.roles import SLACKS
from ..notation.tokens import is_goal


@dataclass(eq=False)
class Entry:
    """A problem of the note, and what has become of it."""

    passage: Passage
    problem: Formulation | None = None  # as it reads alone
    is_dual: bool = False
    has_dual: bool = False
    paired: bool = False
    _readings: dict[tuple, Formulation | None] = field(default_factory=dict)

    @property
    def place(self) -> str:
        return self.passage.formula.place

    @property
    def is_saddle(self) -> bool:
        """Whether it is a step such as max min L, between a primal and its dual."""
        marks = [t for t in self.passage.tokens if t.kind != "GAP"][:4]
        if [is_goal(t) or t.kind for t in marks] != [True, "SUB", True, "SUB"]:
            return False
        return not any(t.text in (*INDICES, "1") for t in marks[3].inner[:1])

    def mended(self, change: Change) -> "Entry":
        passage = replace(self.passage, tokens=tuple(change.applied(self.passage.tokens)))
        try:
            passage.problem = written(passage.tokens, passage.sense)
        except UnreadableError:
            passage.problem = None
        return entry_of(passage)

    def beside(self, other: "Entry") -> Formulation:
        assert self.passage.problem and other.problem
        known = other.problem.stated.layout.symbols
        key = tuple((name, s.shape) for name, s in known.items())
        if key not in self._readings:
            self._readings[key] = None
            self._readings[key] = formulation_of(
                self.passage.problem, "this", known, self.passage.definitions
            )
        if (found := self._readings[key]) is None:
            raise InputError("It does not fit those data.")
        return found


def entries_of(path: Path) -> list[Entry]:
    return [entry_of(passage) for passage in passages_in(document_at(path))]


def entry_of(passage: Passage) -> Entry:
    entry = Entry(passage)
    functions = [c for c in passage.definitions if len(c.chain.sides[0][0][0][1]) > 1]
    try:
        if passage.problem:
            # f(x) may be defined twice. The one in the objective's own letters comes first.
            own = {t.text for t in passage.problem.tokens if t.kind == "NAME"} - {"x", "y"}
            functions.sort(key=lambda c: own.isdisjoint(t.text for t in c.tokens))
            passage.problem = _with_slacks(passage.problem, passage.preceding + passage.following)
            name = f"the problem at line {passage.formula.line}"
            entry.problem = formulation_of(passage.problem, name, None, functions)
            passage.explicit &= _has_its_listed_variables(passage.problem, entry.problem)
    except UnreadableError as error:
        passage.error, error.line = error, passage.formula.line
    return entry


def _has_its_listed_variables(problem: Written, read: Formulation) -> bool:
    """g(a) = inf_w (...), where w is already gone, is a function of a and no goal."""
    below = {item.token.text for f in problem.listed if (item := lone(f)) and item.token}
    stems = {name.partition("_")[0] for name in below} | {*map(str.upper, below)}
    own = {v.name.partition("_")[0].rstrip("²") for v in read.stated.found.form.variables}
    return not below or bool(own & stems)


def _with_slacks(problem: Written, around: list[Clause]) -> Written:
    """Authors introduce "slacks xi >= 0" in the prose, and may not say it again."""

    def slack(clause: Clause) -> list[str]:
        sign = re.fullmatch(r"a[_^]*(,a[_^]*)*<1", codes(clause.tokens).replace(" ", ""))
        names = [t.text for t in clause.tokens if t.kind == "NAME"]
        above = clause.chain.relations in (("ge",), ("gt",))
        return names if sign and above and clause.tokens[-1].text == "0" else []

    own = {t.text for t in problem.tokens if re.fullmatch(SLACKS, t.text)}
    own -= {name for clause in problem.constraints for name in slack(clause)}
    return replace(
        problem,
        constraints=problem.constraints
        + [c for c in around if slack(c) and own >= {*slack(c)}][:1],
    )


def problem_at(path: Path, line: int) -> Formulation:
    """The problem that starts on this line, or else the one that spans it."""
    entries = [
        e
        for e in entries_of(path)
        if e.place.startswith(f"{path}:") and (e.passage.explicit or e.passage.formula.line == line)
    ]
    for entry in sorted(entries, key=lambda e: abs(e.passage.formula.line - line)):
        if -2 <= line - entry.passage.formula.line <= entry.passage.latex.count("\n") + 1:
            if entry.problem is None:
                raise entry.passage.error  # type: ignore[misc]
            return entry.problem
    lines = ", ".join(str(entry.passage.formula.line) for entry in entries) or "none"
    raise InputError(
        f"{path} has no problem at line {line}. Its problems are at these lines: {lines}."
    )
