"""Which problems of a note belong together, and when a near miss is plainly meant as a pair."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from ..checking.pairs import Pair
from ..duality.conditions import conditions
from ..errors import InputError
from ..formulations.written import formulation_of
from ..notation import misprints
from ..notation.misprints import Change
from ..symbolic.domains import as_bound
from ..symbolic.normal import normal
from ..symbolic.problems import Constraint
from ..symbolic.terms import Entry as Symbolic
from .entries import Entry

MOST_SLIPS = 2  # with more differences, two problems are taken to be unrelated
MOST_CHANGES = 60  # of variables, that are tried for each pair


def changes_to_try(primal: Entry, dual: Entry) -> Iterator[tuple[Entry, Change]]:
    """Only where the second has multipliers for variables, since each change costs a proof."""
    first, second = primal.passage.tokens, dual.passage.tokens
    letters = [{t.text for t in tokens if t.kind == "NAME"} for tokens in (first, second)]
    if not (dual.passage.problem and dual.passage.problem.constraints):
        return
    if not (letters[0] & letters[1] or "K" in letters[1]) or letters[1] <= letters[0]:
        return
    assert primal.problem
    if dual.problem is None:
        yield from ((dual, change) for change in misprints.lost_sums(second))
    elif _may_match(dual, primal, as_dual=True):
        own = misprints.lost_powers(first), misprints.lost_letters(first, letters[1])
        yield from ((primal, change) for change in chain(*own))
        own = misprints.lost_transposes(second), misprints.wrong_letters(second)
        yield from ((dual, change) for change in chain(*own))
        yield from ((primal, change) for change in misprints.reversals(first))


def may_replace(primal: Entry, later: Entry) -> bool:
    """Whether the later one may be the true primal, as in "so we minimise |w|^2 instead"."""
    if later.problem is None or primal.problem is None:
        return later.passage.explicit and later.passage.looks_concrete and not later.is_saddle
    own, theirs = ({t.text for t in e.passage.tokens if t.kind == "NAME"} for e in (later, primal))
    return own <= theirs and later.passage.looks_concrete


def pairs_with(entry: Entry, others: list[Entry], as_dual: bool) -> Iterator[tuple[Entry, Pair]]:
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
    data = [{s.name for s in form.arguments if s.role == "data"} for form in (ours, theirs)]
    if entry.is_saddle or other.is_saddle or len(data[0] - data[1]) > len(data[1] - data[0]) + 2:
        return False  # read alone, a multiplier or two may have passed for data, but no more
    shared = {v.name for v in ours.variables} & {v.name for v in theirs.variables}
    assert entry.passage.problem
    complete = len(entry.passage.problem.listed) >= len(ours.variables)  # and so with no misprint
    if complete and data[1] & {v.name for v in ours.variables}:
        return False  # it optimises over what the other takes as given
    if as_dual:  # a dual may reuse the letter x, if it turns the goal round
        return len(shared) < len(theirs.variables) or (
            ours.sense != theirs.sense and shared == {"x"}
        )
    return bool(shared) or len(ours.variables) == len(theirs.variables)


def accepted(entry: Entry, pair: Pair, nearest: bool) -> tuple[Pair, tuple[str, ...]] | None:
    """The pair as it is proved, and what had to be understood for that."""
    if pair.proved:
        return pair, ()
    edits, problem = pair.edits, entry.passage.problem
    assert problem
    definitions = entry.passage.definitions
    for used in (c for c in definitions if f"{c.tokens[0].text} is as" in str(pair.second.stated)):
        if any(c.tokens[0].text == used.tokens[0].text and c is not used for c in definitions):
            definitions = [c for c in definitions if c is not used]  # it may mean the earlier one
            with suppress(InputError):
                again = formulation_of(
                    problem, "this", pair.first.stated.layout.symbols, definitions
                )
                if (other := replace(pair, second=again)).proved:
                    return other, ()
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


def is_plainly_meant(entry: Entry, primal: Entry, between: list[Entry], pair: Pair) -> bool:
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
