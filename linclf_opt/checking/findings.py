"""The result of checking a claim."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

import numpy as np

from ..formulations.printing import display
from ..notation.symbols import text
from ..support.display import for_json, printable
from .differences import Difference

Verdict = Literal["consistent", "refuted", "inconclusive"]


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """The result of a check. It prints as a sentence with its evidence, and is true if it holds.

    `verdict` is "consistent", "refuted" or "inconclusive". `proved` is true if algebra shows the
    claim for every size. `assumptions` lists what was taken for granted.

    If it is refuted, `counterexample` holds the arguments by name, and `sides` the two values. For
    two problems, `differences` lists what is wrong, each with `written` and `expected`.
    """

    claim: str
    verdict: Verdict
    instances: int  # that met the assumptions and could be decided
    skipped: dict[str, int] = field(default_factory=dict)  # that could not, by reason
    counterexample: dict[str, Any] | None = None  # keyword arguments
    sides: dict[str, Any] = field(default_factory=dict)  # their values on the counterexample
    recipe: tuple[str, str] = ("", "claim")  # the imports and the expression that rebuild the claim
    proved: bool = False  # by algebra, for every size and all data that meet the assumptions
    differences: tuple[Difference, ...] = ()  # the smallest change that would make it true
    assumptions: tuple[str, ...] = ()  # that were taken for granted
    unproved: str = ""  # why a consistent claim has no proof
    denial: str = ""  # the sentence that says that the claim is false
    as_dual: bool = False
    hidden: tuple[str, ...] = ()  # the arguments of the counterexample that follow from the others

    def __bool__(self) -> bool:
        return self.verdict == "consistent"

    @property
    def headline(self) -> str:
        if self.verdict == "refuted":
            return "refuted"
        if self.proved:
            return "proved"
        counted = "1 instance" if self.instances == 1 else f"{self.instances} instances"
        if self.verdict == "consistent" and self.skipped:
            undecided = f"{sum(self.skipped.values())} more undecided: {'; '.join(self.skipped)}"
            return f"consistent on {counted} ({undecided})"
        if self.verdict == "consistent":
            return f"consistent on {counted}"
        why = "; ".join(f"{count} skipped: {reason}" for reason, count in self.skipped.items())
        return f"inconclusive: only {counted} usable. {why or 'Too few meet the assumptions.'}"

    @property
    def sentence(self) -> str:
        if self.verdict == "refuted":
            return self.denial or f"It is false that {self.claim}"
        if self.verdict == "inconclusive":
            return f"It is undecided whether {self.claim} ({self.headline.rstrip('.')})"
        return f"{self.claim}: {'proved for every size' if self.proved else self.headline}"

    def evidence(self) -> list[str]:
        """The differences, the counterexample and the assumptions, as lines of two columns."""
        rows = [row for difference in self.differences for row in difference.rows()]
        rows += [("for example", self.example)] * (self.verdict == "refuted")
        rows += [("assuming", ", ".join(self.assumptions))] * bool(self.assumptions)
        rows += [("not proved", f"since {self.unproved}")] * bool(self.unproved)
        return [f"{left:<19}{right}" for left, right in rows]

    @property
    def example(self) -> str:
        """The counterexample and both sides' values, as one sentence."""
        named = (self.counterexample or {}).items()
        data = ", ".join(
            f"{name} = {brief(value)}" for name, value in named if name not in self.hidden
        )
        sides = [np.asarray(side, float) for side in self.sides.values()]
        peak = max((abs(side[np.isfinite(side)]).max(initial=0) for side in sides), default=0)
        # A solver's zeros are noise.
        values = [brief(np.where(abs(side) < 1e-8 * peak, 0.0, side), 7) for side in sides]
        said = [f"{name} is {value}" for name, value in zip(self.sides, values, strict=True)]
        if self.as_dual and len(values) == 2:
            said = [f"{name} gives {value}" for name, value in zip(self.sides, values, strict=True)]
        return ": ".join(filter(None, [data, ", and ".join(said)]))

    def as_test(self) -> str:
        """The source of a pytest test that fails until the claim is mended.

        Raises ValueError if there is no counterexample.
        """
        if self.counterexample is None:
            raise ValueError(f"There is no counterexample: the claim is {self.verdict}.")
        imports, claim = self.recipe
        name = re.sub(r"\W+", "_", self.claim, flags=re.ASCII).strip("_").lower()[:60]
        lines = ["import numpy as np", "", "import linclf_opt as lo", *imports.splitlines(), "", ""]
        lines.append(f"def test_{name}():")
        lines.append(f"    claim = {claim}")
        arguments = [f"        {name}={_literal(v)}," for name, v in self.counterexample.items()]
        return "\n".join([*lines, "    claim.assert_holds(", *arguments, "    )", ""])

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for `json.dumps`."""
        return {
            "claim": self.claim,
            "verdict": self.verdict,
            "proved": self.proved,
            "differences": [difference.to_dict() for difference in self.differences],
            "assumptions": list(self.assumptions),
            "instances": self.instances,
            "skipped": self.skipped,
            "counterexample": for_json(self.counterexample),
            "sides": for_json(self.sides),
            "test": None if self.counterexample is None else self.as_test(),
        }

    def __repr__(self) -> str:
        return printable("\n  ".join([self.sentence, *self.evidence()]))

    def _repr_latex_(self) -> str:
        """For a notebook, with the differences typeset."""
        rows = [(text(self.sentence, "textbf"), "")]
        for difference in self.differences:
            sides = {"written": difference.written_latex, "expected": difference.expected_latex}
            rows += [(text(word), side or text("nothing")) for word, side in sides.items()]
        plain = [
            line for line in self.evidence() if line[19:].split()[0] not in ("written", "expected")
        ]
        rows += [(text(line[:19].strip()), text(line[19:])) for line in plain]
        return display(
            "\\begin{aligned}\n"
            + " \\\\\n".join(rf"& {a} \quad {b}" for a, b in rows)
            + "\n\\end{aligned}"
        )

    def _repr_html_(self) -> str | None:
        """A notebook prefers this, so it gives way where there are formulas to typeset."""
        if self.differences:
            return None
        head = f"<p><b>{escape(self.sentence)}</b></p>"
        evidence = escape("\n".join(self.evidence()))
        test = self.counterexample is not None and escape(self.as_test())
        details = f"<details><summary>As a test</summary><pre>{test}</pre></details>"
        return head + f"<pre>{evidence}</pre>" * bool(evidence) + details * bool(test)


def brief(value: Any, digits: int = 6) -> str:
    """Numbers as a person would write them."""
    if isinstance(value, np.ndarray) and value.ndim:
        return f"[{', '.join(brief(entry, digits) for entry in value)}]"
    value = value.item() if isinstance(value, np.ndarray | np.generic) else value
    return f"{value + 0.0:.{digits}g}" if isinstance(value, float) else str(value)


def _literal(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({_literal(value.tolist())})"
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if isinstance(value, str) else re.sub(r"\b(inf|nan)\b", r"np.\1", text)
