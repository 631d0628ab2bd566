"""Make sure that the problem which a step shows is one that its code checks."""

from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from ..formulations.printing import latex
from ..formulations.written import from_latex
from .claims import equivalent
from .findings import Finding
from .pairs import Pair
from .searching import Claim


def statement_of(claim: Claim) -> str:
    """For a step that has none of its own: the problem that it arrives at."""
    with suppress(InputError):
        return (
            latex(
                claim.sides[1],
                **{k: v for k, v in claim.given.items() if isinstance(v, str) and k == "kernel"},
            )
            if claim.sides
            else ""
        )
    return ""


def judge_statement(
    statement: str, claim: Claim, seed: int, trials: int
) -> tuple[bool, Finding | None]:
    """Whether the statement could be compared with the claim, and how it differs if it does."""
    findings = []
    for side in reversed(claim.sides or ()):
        with suppress(InputError):
            if side.statement:
                continue
            same = replace(
                equivalent(side, from_latex(statement, "the statement")),
                given=claim.own_given(),
                assumptions=claim.assumptions,
            )
            assert same.sides
            pair = Pair(*same.sides, claim.own_given(), False, turned=True)
            own = same.sides[1].stated.layout.symbols.keys() - {
                s.name for s in pair.forms[0].arguments
            }
            ties = pair.arguments.tied
            if not all(
                name in ties and (ties[name].how != "same" or ties[name].by_name) for name in own
            ):
                continue  # it has letters that the code does not explain
            if pair.proved and pair.forms[0].sense == pair.forms[1].sense:
                return True, None
            finding = same.check(seed, trials)
            if finding and not pair.edits:
                return True, None
            findings.append(
                (len(pair.edits) or 99, replace(finding, differences=pair.differences()))
            )
    wrong = [
        pair
        for pair in findings
        if pair[1].verdict == "refuted" or pair[0] < 99 and pair[1].verdict != "consistent"
    ]
    if len(wrong) < len(findings) or not wrong:
        return any(finding for _, finding in findings), None
    return True, replace(min(wrong, key=lambda pair: pair[0])[1], verdict="refuted")
