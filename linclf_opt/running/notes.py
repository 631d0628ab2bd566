"""Check a note's problems against each other. Their mathematics decides the pairs."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..checking.claims import equivalent, is_dual
from ..checking.pairs import Pair
from ..checking.results import Checked, StepResult
from ..checking.searching import Claim
from ..duality.conditions import conditions
from ..errors import InputError
from ..formulations.printing import latex
from ..formulations.written import formulation_of
from ..symbolic.domains import as_bound
from ..symbolic.normal import normal
from ..symbolic.problems import Constraint
from ..symbolic.terms import Entry as Symbolic
from .entries import Entry, entries_of

REACH = 8  # how many earlier problems each one is compared with
MOST_SLIPS = 2  # with more differences, two problems are taken to be unrelated
MOST_CHANGES = 60  # of variables, that are tried for each pair
NOTHING_CHECKED = "Nothing in it was checked: no two of its problems belong together."


def check_note(path: Path, seed: int, trials: int) -> Checked:
    entries, steps = entries_of(path), dict[str, StepResult]()
    for k, entry in enumerate(entries):
        earlier = [
            e
            for e in entries[:k]
            if e.passage.explicit or (e.passage.problem and e.passage.problem.constraints)
        ][::-1]
        if entry.passage.problem and (step := _step(entry, earlier, seed, trials)):
            name = step.name + "'" * sum(known.rstrip("'") == step.name for known in steps)
            steps[name] = replace(step, name=name)
    unchecked = tuple(
        (e.place, "unread", str(e.passage.error))
        if e.problem is None
        else (e.place, "unpaired", "no other problem is its primal, its dual or its restatement")
        for e in entries
        if e.passage.explicit and not e.paired
    )
    unchecked = tuple({u[0]: u for u in unchecked if u[0] not in steps}.values())
    error = "" if steps else f"{path}: {NOTHING_CHECKED}"
    return Checked(path.name, str(path), steps, error=error, unchecked=unchecked, is_note=True)


def _step(entry: Entry, earlier: list[Entry], seed: int, trials: int) -> StepResult | None:
    """A proved dual, or else a restatement, or else a near miss. `earlier` runs backwards."""
    readable = [other for other in earlier if other.problem][:REACH]
    tried, primal_slips = [], False
    for other, pair in _pairs(entry, [other for other in readable if not other.is_dual], True):
        between = earlier[: earlier.index(other)]
        tried.append((other, between, pair))
        if not between and not pair.proved and pair.primal_edit:
            primal_slips = True
            if _is_plainly_meant(entry, other, [], pair):
                break  # it belongs to the primal just before it, even if an earlier one is right
        rivals = (e.passage for e in between if not e.is_dual)
        nearest = not any(rival.looks_concrete and rival.explicit for rival in rivals)
        if found := _accepted(entry, pair, nearest):
            entry.is_dual = other.has_dual = True
            return _result(entry, other, *found, "the dual of", seed, trials)
    if entry.passage.explicit and not primal_slips:
        for other, pair in _pairs(entry, readable, as_dual=False):
            if pair.proved:
                entry.is_dual = other.is_dual
                return _result(entry, other, pair, (), "a restatement of", seed, trials)
    for other, between, pair in tried[:1]:
        if _is_plainly_meant(entry, other, between, pair):
            entry.is_dual = True
            return _result(entry, other, pair, (), "the dual of", seed, trials)
    return None


def _pairs(entry: Entry, others: list[Entry], as_dual: bool) -> Iterator[tuple[Entry, Pair]]:
    """Those that share their data."""
    for k, other in enumerate(others):
        with suppress(InputError):
            assert other.problem
            if not _may_match(entry, other, as_dual):
                continue
            pair = Pair(
                other.problem,
                entry.beside(other),
                {},
                as_dual,
                turned=True,
                effort=MOST_CHANGES if as_dual else 4,
            )
            own = (
                pair.second.stated.layout.symbols.keys()
                - other.problem.stated.layout.symbols.keys()
            )
            if own <= pair.arguments.tied.keys() and (
                pair.match or (as_dual and k == 0 and pair.primal_edit)
            ):
                yield other, pair


def _may_match(entry: Entry, other: Entry, as_dual: bool) -> bool:
    """A quick look at their letters, before any algebra."""
    if entry.problem is None or other.problem is None:
        return as_dual
    ours, theirs = (e.problem.stated.found.form for e in (entry, other))  # type: ignore[union-attr]
    shared = {v.name for v in ours.variables} & {v.name for v in theirs.variables}
    if as_dual:
        return len(shared) < len(theirs.variables)
    return bool(shared) or len(ours.variables) == len(theirs.variables)


def _accepted(entry: Entry, pair: Pair, nearest: bool) -> tuple[Pair, tuple[str, ...]] | None:
    """The pair as it is proved, and what had to be understood for that."""
    if pair.proved:
        return pair, ()
    edits, problem = pair.edits, entry.passage.problem
    assert problem
    if edits and all(edit.place == "constraint" and edit.written is None for edit in edits):
        for count in range(1, len(entry.passage.following) + 1):  # the prose may go on with them
            whole = replace(
                problem, constraints=problem.constraints + entry.passage.following[:count]
            )
            with suppress(InputError):
                again = formulation_of(
                    whole, "this", pair.first.stated.layout.symbols, entry.passage.definitions
                )
                if (longer := replace(pair, second=again)).proved:
                    return longer, ()
    bare = (
        nearest
        and not entry.passage.explicit
        and all(
            e.place == "sense"
            or (e.place == "constraint" and e.written is None and not problem.constraints)
            for e in edits
        )
    )
    bare = bare and _has_a_plain_domain(pair)
    if edits and (bare or edits[0].harmless) and (mended := pair.mended()).proved:
        missing = ", ".join(d.expected for d in pair.differences() if d.place == "constraint")
        if not bare:
            return mended, ("its value is meant up to a constant factor or term",)
        return mended, (f"its domain is {missing}",) if missing else ()
    return None


def _has_a_plain_domain(pair: Pair) -> bool:
    """Some domain excuses any linear function, and alpha <= 0 would excuse a slip in a sign."""
    missing = [edit.expected for edit in pair.edits if isinstance(edit.expected, Constraint)]
    bounds = [as_bound(part) for c in missing for part in conditions(c).values()]
    negated = any(bound and bound.relation == "<=" and not bound.right for bound in bounds)
    powers = [
        [p if isinstance(f, Symbolic) else 2 for f, p in t.factors if f.varies]
        for t in normal(pair.forms[1].objective).terms
    ]
    return not missing or not (negated or all(sum(own) in (0, 1) for own in powers))


def _is_plainly_meant(entry: Entry, primal: Entry, between: list[Entry], pair: Pair) -> bool:
    """A false accusation is the worst outcome, so each doubt about the pairing rules it out."""
    problem, edits = entry.passage.problem, pair.edits
    assert problem
    sure = entry.passage.explicit and primal.passage.explicit
    # An unread problem in between may be the true primal.
    unread = any(
        e.problem is None and e.passage.explicit and e.passage.looks_concrete for e in between
    )
    guessed = any(
        tie.how == "same" and not tie.by_name and {name, tie.table} != {"X", "Phi"} or tie.labels
        for name, tie in pair.arguments.tied.items()
    )
    lacking = (
        pair.first.stated.layout.symbols.keys()
        - {s.name for s in pair.forms[1].symbols}
        - {tie.table for tie in pair.arguments.tied.values()}
    )
    partial = not problem.constraints and any(edit.place == "constraint" for edit in edits)
    # A dual has variables of its own, and a near miss has most of its terms right.
    letters = {s.name for s in pair.forms[0].symbols}
    own = entry.problem is None or not letters.isdisjoint(
        v.name for v in entry.problem.stated.found.form.variables if v.name != "y"
    )
    most = min(
        MOST_SLIPS, max(len(pair.forms[1].objective) + len(pair.forms[1].constraints) - 2, 1)
    )
    near = pair.match is not None and 0 < len(edits) <= most and pair.match.cost < MOST_SLIPS + 0.6
    sure &= near or pair.primal_edit is not None
    return sure and not (
        unread or guessed or partial or own or len(lacking) > (not primal.has_dual)
    )


def _result(
    entry: Entry,
    other: Entry,
    pair: Pair,
    understood: tuple[str, ...],
    relation: str,
    seed: int,
    trials: int,
) -> StepResult | None:
    claim: Claim = is_dual(pair.first, pair.second)
    if not pair.as_dual:
        sign = pair.forms[0].sense * pair.forms[1].sense
        claim = replace(
            equivalent(pair.first, pair.second, transform=lambda value: sign * value), provable=True
        )
    try:
        finding = replace(claim, pair=pair).check(seed, trials)
    except InputError:  # they cannot take the same data, and so are no pair
        return None
    if not (finding.proved or finding.verdict == "refuted"):
        return None
    entry.paired = other.paired = True
    where = (
        f"line {other.passage.formula.line}"
        if other.place.rpartition(":")[0] == entry.place.rpartition(":")[0]
        else other.place
    )
    words = f"{relation} the problem at {where}"
    finding = replace(
        finding,
        claim=f"this is {words}",
        denial=f"this is not {words}",
        assumptions=finding.assumptions + understood,
        unproved="",
    )
    statement = latex(pair.second) if not understood else latex(entry.beside(other))
    reading = f"Read with {pair.second.stated}."
    return StepResult(
        entry.place,
        statement,
        reading,
        (),
        False,
        None,
        finding,
        statement_checked=True,
        rests_on_statement=latex(pair.first),
    )
