"""The Lagrange dual of a problem or a formulation, with its steps."""

import functools
from dataclasses import dataclass
from textwrap import indent
from typing import Any

import cvxpy as cp
import numpy as np

from .errors import NotApplicableError
from .expressions.dual import Dualizer, Line
from .expressions.latex import Printer
from .expressions.optimality import closing_lines
from .expressions.plain import plain
from .expressions.statements import bare_rows, constraint_line, problem_rows
from .expressions.symbols import text
from .expressions.tree import multiplier_name
from .formulations import Formulation, as_formulation
from .inputs import Array
from .printing import aligned, built, display, latex, text_rows
from .typed.restating import PRINTABLE, Restated

NOISE = 1e-4  # a solver may return this share of the largest multiplier for one that is zero


class Dual(cp.Problem):
    """An ordinary cvxpy problem that remembers how it was derived from its `primal`."""

    def __init__(self, primal: cp.Problem) -> None:
        self._restated = Restated(primal, axes=PRINTABLE)
        self.primal, self._derived = self._restated.problem, Dualizer(self._restated.problem)
        self.provisos = self._derived.provisos
        super().__init__(self._derived.objective, self._derived.constraints)

    @property
    def multipliers(self) -> dict[str, cp.Expression]:
        """Each of the primal's multipliers, as an expression in the dual's variables."""
        found = self._derived.multipliers()
        for whole, members in self._restated.families:  # labels from a loop name a family's rows
            name = multiplier_name(whole)
            if name in found and name is not None and members[0].label != whole.label:
                found |= {multiplier_name(m) or name: found[name][i] for i, m in enumerate(members)}
        return found

    @property
    def primal_expressions(self) -> dict[str, cp.Expression]:
        """The primal variables that stationarity fixes, in terms of the dual's variables."""
        return self._derived.primal_expressions()

    def primal_values(self) -> dict[str, Array]:
        """After a solve: those variables, and the multipliers of the dual's equalities."""
        values, own = {}, {variable.id for variable in self.primal.variables()}
        for x, (constraint, sign) in self._derived.stationarity.items():
            if constraint.dual_value is not None and x.id in own:
                value = sign * np.asarray(constraint.dual_value)
                values[x.name()] = (value + value.T) / 2 if x.is_symmetric() else value
        noise = NOISE * max(
            [1, *(np.max(abs(v.value)) for v in self.variables() if v.value is not None)]
        )
        expressions = self.primal_expressions
        for x, weight, _ in self._derived.recoverable():
            size = weight.expression().value
            if size is None or np.min(size) > (0 if weight.is_constant() else noise):
                values[x.name()] = expressions[x.name()].value
        return values

    def unpack(self, solution: Any) -> None:
        """cvxpy evaluates the objective, which is infinite at a slope of -1e-12 in an entropy."""
        reported = solution.opt_val
        with np.errstate(invalid="ignore", divide="ignore"):
            super().unpack(solution)
        if self.value is not None and not np.isfinite(self.value):
            self._value = reported

    @property
    def steps(self) -> "Steps":
        return dual_steps(self)

    def _repr_latex_(self) -> str:
        return display(latex(self))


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
    """A derivation of a dual. A line has words and an equation, in LaTeX."""

    lines: list[tuple[str, str]]
    result: list[tuple[str, str]]
    closing: list[tuple[str, str]]

    def latex(self) -> str:
        rows = []
        for words, equation in self._with_result(aligned(self.result)):
            rows += [f"& {words}", rf"& \qquad {equation}"] if equation else [f"& {words}"]
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def __repr__(self) -> str:
        lines, result = [], aligned(self.result)
        for words, equation in self._with_result(result):
            body = text_rows(self.result) if equation is result else plain(equation)
            lines.append(f"{plain(words)}:\n{indent(body, '    ')}" if equation else plain(words))
        return "\n".join(lines)

    def _with_result(self, result: str) -> list[tuple[str, str]]:
        return [*self.lines, (text("The dual"), result), *self.closing]

    def _repr_latex_(self) -> str:
        return display(self.latex())


def dual_steps(thing: Any, /, **data: Any) -> Steps:
    """The Lagrangian, stationarity, the dual, slackness, and how to recover the primal."""
    is_dual = isinstance(thing, Dual) or getattr(thing, "dual_of", None)
    return built(thing if is_dual else dualize(thing), data, _steps)


def _steps(dual: Any, printer: Printer) -> Steps:
    printer.names.taken |= dual._derived.L.taken  # the steps also show what was eliminated
    bare_rows(dual.primal, printer)  # names the data in the order in which the primal has them
    lines = [_printed(line(), printer) for line in dual._derived.lines]
    closing = [_printed(line, printer) for line in closing_lines(dual._derived)]
    return Steps(lines, problem_rows(dual, printer), closing)


def _printed(line: Line, printer: Printer) -> tuple[str, str]:
    words, things, left, right = line
    first, *parts = map(text, words.split("{}"))
    pairs = zip(things, parts, strict=True)
    words = first + "".join(printer(thing) + part for thing, part in pairs)
    if isinstance(left, cp.Constraint):
        equation = constraint_line(left, printer)
    else:
        sides = (s if isinstance(s, str) else printer(s) for s in (left, right) if s is not None)
        equation = " = ".join(sides)
    return words.replace(r"\text{}", ""), equation
