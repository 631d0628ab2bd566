"""Check a note's problems against each other. Their mathematics decides the pairs."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..checking.claims import equivalent, is_dual
from ..checking.differences import Difference
from ..checking.findings import Finding
from ..checking.pairs import Pair
from ..checking.results import Checked, StepResult
from ..checking.searching import Claim
from ..errors import InputError
from ..formulations.printing import latex
from ..notation.documents import document_at
from ..notation.passages import passages_in
from .entries import Entry, entry_of
from .pairing import accepted, changes_to_try, is_plainly_meant, may_replace, pairs_with

REACH = 8  # how many earlier problems each one is compared with
NOTHING_CHECKED = "Nothing in it was checked: no two of its problems belong together."


def check_note(path: Path, seed: int, trials: int) -> Checked:
    document, steps = document_at(path), dict[str, StepResult]()
    entries = [entry_of(passage) for passage in passages_in(document)]
    for k, entry in enumerate(entries):
        earlier = [
            e
            for e in entries[:k]
            if e.passage.explicit or (e.passage.problem and e.passage.problem.constraints)
        ][::-1]
        step = entry.passage.problem and (
            _step(entry, earlier, seed, trials)
            or _misprinted(entry, entries[:k][::-1], seed, trials)
        )
        if step:
            name = step.name + "'" * sum(known.rstrip("'") == step.name for known in steps)
            steps[name] = replace(step, name=name)
    unchecked = tuple(
        (e.place, "unread", str(e.passage.error))
        if e.problem is None
        else (e.place, "unpaired", "no other problem is its primal, its dual or its restatement")
        for e in entries
        if e.passage.explicit and not e.paired
    )
    # Several problems may share a line. What is unread there is never hidden behind the others.
    kept = (u for u in sorted(unchecked, key=lambda u: u[1]) if u[0] not in steps)
    unchecked = tuple({u[0]: u for u in kept}.values())
    outside = "it inputs a file from outside the note's own folder, so its macros are not known"
    unchecked += tuple((place, "unread", outside) for place in document.left_out)
    error = "" if steps else f"{path}: {NOTHING_CHECKED}"
    return Checked(path.name, str(path), steps, error=error, unchecked=unchecked, is_note=True)


def _step(entry: Entry, earlier: list[Entry], seed: int, trials: int) -> StepResult | None:
    """A proved dual, or else a restatement, or else a near miss. `earlier` runs backwards."""
    readable = [other for other in earlier if other.problem][:REACH]
    tried, primal_slips = [], False
    for other, pair in pairs_with(entry, [other for other in readable if not other.is_dual], True):
        between = earlier[: earlier.index(other)]
        tried.append((other, between, pair))
        if not between and not pair.proved and pair.primal_edit:
            primal_slips = True
            if is_plainly_meant(entry, other, [], pair):
                break  # it belongs to the primal just before it, even if an earlier one is right
        rivals = (e.passage for e in between if not e.is_dual)
        nearest = not any(rival.looks_concrete and rival.explicit for rival in rivals)
        if found := accepted(entry, pair, nearest):
            return _result(entry, other, *found, seed, trials)
    if entry.passage.explicit and not primal_slips:
        for other, pair in pairs_with(entry, readable, as_dual=False):
            if pair.proved:
                return _result(entry, other, pair, (), seed, trials)
    for other, between, pair in tried[:1]:
        if is_plainly_meant(entry, other, between, pair):
            return _result(entry, other, pair, (), seed, trials)
    return None


def _misprinted(entry: Entry, earlier: list[Entry], seed: int, trials: int) -> StepResult | None:
    """The two are a pair if one small change in either makes this the dual of the one before."""
    before = [e for e in earlier if e.passage.explicit and e.passage.problem][:REACH]
    primal = next((e for e in before if e.problem and not e.is_saddle), None)
    if not (entry.passage.explicit and primal) or primal.is_dual or primal.has_dual:
        return None
    if any(may_replace(primal, other) for other in earlier[: earlier.index(primal)]):
        return None
    for slipped, change in changes_to_try(primal, entry):
        if not (mended := slipped.mended(change)).passage.problem:
            continue
        first, second = (mended, entry) if slipped is primal else (primal, mended)
        if first.problem and any(pair.proved for _, pair in pairs_with(second, [first], True)):
            place = "primal" if slipped is primal else "dual"
            difference = Difference(place, *change.shown(slipped.passage.tokens))
            return _result_of_a_misprint(entry, primal, difference, seed, trials)
    return None


def _result_of_a_misprint(
    entry: Entry, primal: Entry, difference: Difference, seed: int, trials: int
) -> StepResult | None:
    """Refuted if a counterexample shows it. As written, the two may have no data in common."""
    assert primal.problem
    finding = Finding("", "inconclusive", 0, {"it cannot be solved": 1})
    written = entry.passage.latex
    with suppress(InputError):
        second = entry.beside(primal)
        written, pair = latex(second), Pair(primal.problem, second, {}, True, turned=True)
        finding = replace(is_dual(primal.problem, second), pair=pair).check(seed, trials)
    if finding.verdict == "consistent":  # so the change was not needed
        return None
    finding = replace(finding, differences=(difference,))
    return _reported(entry, primal, finding, True, written, latex(primal.problem))


def _result(
    entry: Entry,
    other: Entry,
    pair: Pair,
    understood: tuple[str, ...],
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
    finding = replace(finding, assumptions=finding.assumptions + understood)
    statement = latex(entry.beside(other) if understood else pair.second)
    step = _reported(entry, other, finding, pair.as_dual, statement, latex(pair.first))
    return replace(step, words=f"Read with {pair.second.stated}.")


def _reported(
    entry: Entry, other: Entry, finding: Finding, as_dual: bool, statement: str, compared: str
) -> StepResult:
    entry.paired = other.paired = True
    entry.is_dual, relation = as_dual or other.is_dual, "the dual" if as_dual else "a restatement"
    other.has_dual |= as_dual and finding.proved
    same_file = other.place.rpartition(":")[0] == entry.place.rpartition(":")[0]
    where = f"line {other.passage.formula.line}" if same_file else other.place
    words = f"{relation} of the problem at {where}"
    finding = replace(finding, claim=f"this is {words}", denial=f"this is not {words}", unproved="")
    step = StepResult(entry.place, statement, "", (), False, None, finding)
    return replace(step, statement_checked=True, rests_on_statement=compared)
