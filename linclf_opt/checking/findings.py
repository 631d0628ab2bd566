"""The result of checking a claim."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

import numpy as np

from ..text import for_json, printable

Verdict = Literal["consistent", "refuted", "inconclusive"]


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    claim: str
    verdict: Verdict
    instances: int  # that met the assumptions and could be decided
    skipped: dict[str, int] = field(default_factory=dict)  # that could not, by reason
    counterexample: dict[str, Any] | None = None  # keyword arguments
    sides: dict[str, Any] = field(default_factory=dict)  # their values on the counterexample
    recipe: tuple[str, str] = ("", "claim")  # the imports and the expression that rebuild the claim

    def __bool__(self) -> bool:
        return self.verdict == "consistent"

    @property
    def headline(self) -> str:
        if self.verdict == "refuted":
            return "refuted"
        counted = "1 instance" if self.instances == 1 else f"{self.instances} instances"
        if self.verdict == "consistent" and self.skipped:
            undecided = f"{sum(self.skipped.values())} more undecided: {'; '.join(self.skipped)}"
            return f"consistent on {counted} ({undecided})"
        if self.verdict == "consistent":
            return f"consistent on {counted}"
        why = "; ".join(f"{count} skipped: {reason}" for reason, count in self.skipped.items())
        return f"inconclusive: only {counted} usable. {why or 'Too few meet the assumptions.'}"

    def evidence(self) -> list[str]:
        """The counterexample and both sides' values, a line each."""
        lines = [f"{name} = {brief(value)}" for name, value in (self.counterexample or {}).items()]
        sides = [np.asarray(side, float) for side in self.sides.values()]
        peak = max((abs(side[np.isfinite(side)]).max(initial=0) for side in sides), default=0)
        for name, side in zip(self.sides, sides, strict=True):  # a solver's zeros are noise
            lines.append(f"{name}: {brief(np.where(abs(side) < 1e-8 * peak, 0.0, side), 7)}")
        return lines

    def as_test(self) -> str:
        """A pytest test that fails until the claim is mended."""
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
            "instances": self.instances,
            "skipped": self.skipped,
            "counterexample": for_json(self.counterexample),
            "sides": for_json(self.sides),
            "test": None if self.counterexample is None else self.as_test(),
        }

    def __repr__(self) -> str:
        return printable("\n  ".join([f"{self.claim}: {self.headline}", *self.evidence()]))

    def _repr_html_(self) -> str:
        head = f"<p>{escape(self.claim)}: <b>{escape(self.headline)}</b></p>"
        if self.counterexample is None:
            return head
        evidence, test = escape("\n".join(self.evidence())), escape(self.as_test())
        details = f"<details><summary>As a test</summary><pre>{test}</pre></details>"
        return f"{head}<pre>{evidence}</pre>{details}"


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
