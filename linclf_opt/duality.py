"""The Lagrange dual of a problem or a formulation, with its steps."""

import functools
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from .errors import NotApplicableError
from .expressions.dual import Dualizer
from .expressions.latex import Printer
from .expressions.names import text
from .expressions.plain import plain
from .expressions.statements import problem_rows
from .formulations import Formulation, as_formulation
from .inputs import Array
from .printing import aligned, built, latex, text_rows


class Dual(cp.Problem):
    """An ordinary cvxpy problem that remembers how it was derived from its `primal`."""

    def __init__(self, primal: cp.Problem) -> None:
        self.primal, self._derived = primal, Dualizer(primal).derive()
        super().__init__(self._derived.objective, self._derived.constraints)

    @property
    def multipliers(self) -> dict[str, cp.Expression]:
        """Each of the primal's multipliers, as an expression in the dual's variables."""
        return {name: build() for name, build in self._derived.multipliers.items()}

    @property
    def primal_expressions(self) -> dict[str, cp.Expression]:
        """The primal variables that stationarity fixes, in terms of the dual's variables."""
        return {name: build() for name, build in self._derived.primal.items()}

    def primal_values(self) -> dict[str, Array]:
        """After a solve: those variables, and the multipliers of the dual's equalities."""
        values = {
            name: sign * np.asarray(constraint.dual_value)
            for name, (constraint, sign) in self._derived.stationarity.items()
            if constraint.dual_value is not None
        }
        return values | {name: e.value for name, e in self.primal_expressions.items()}

    @property
    def steps(self) -> "Steps":
        return dual_steps(self)

    def _repr_latex_(self) -> str:
        return f"$$\n{latex(self)}\n$$"


def dualize(primal: Any) -> Any:
    """The Lagrange dual: a problem for a problem, and a formulation for a formulation."""
    if isinstance(primal, cp.Problem):
        return Dual(primal)
    primal = as_formulation(primal)
    if primal.statement:
        raise NotApplicableError(f"{primal.name} is a formula, not a problem, so it has no dual.")

    @functools.wraps(primal.build)
    def build(*args: Any, **data: Any) -> Dual:
        return Dual(primal(*args, **data))

    build.__doc__ = f"The Lagrange dual of {primal.name}."
    return Formulation(build, f"dual of {primal.name}", primal.assumes, primal.generators, primal)


@dataclass(frozen=True, repr=False)
class Steps:
    """A derivation of a dual: each line's words and equation, in LaTeX, and the result."""

    lines: list[tuple[str, str]]
    result: list[tuple[str, str]]

    def latex(self) -> str:
        rows = [
            row
            for words, equation in self.lines
            for row in (words, equation and rf"\qquad {equation}")
            if row
        ]
        rows += [text("The dual"), r"\qquad " + aligned(self.result)]
        return (
            "\\begin{aligned}\n" + " \\\\\n".join(f"& {row}" for row in rows) + "\n\\end{aligned}"
        )

    def __repr__(self) -> str:
        lines = [
            f"{plain(words)}" + f":\n    {plain(equation)}" * bool(equation)
            for words, equation in self.lines
        ]
        return "\n".join(
            [*lines, "The dual:", *(f"    {row}" for row in text_rows(self.result).splitlines())]
        )

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"


def dual_steps(thing: Any, /, **data: Any) -> Steps:
    """The Lagrangian, each stationarity condition, each substitution, and the dual."""
    is_dual = isinstance(thing, Dual) or getattr(thing, "dual_of", None)
    return built(thing if is_dual else dualize(thing), data, _steps)


def _steps(dual: Any, printer: Printer) -> Steps:
    problem_rows(dual.primal, printer)  # names the data in the order in which the primal has them
    lines = []
    for line in dual._derived.lines:
        words, things, left, right = line()
        parts = [text(part) for part in words.split("{}")]
        words = "".join(
            part + (printer(things[i]) if i < len(things) else "") for i, part in enumerate(parts)
        )
        sides = [
            side if isinstance(side, str) else printer(side)
            for side in (left, right)
            if side is not None
        ]
        lines.append((words.replace(r"\text{}", ""), " = ".join(sides)))
    return Steps(lines, problem_rows(dual, printer))
