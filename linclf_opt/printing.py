"""Problems and formulations as LaTeX, or as text."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from .errors import InputError
from .expressions.definitions import MOST_BRANCHES
from .expressions.latex import Printer
from .expressions.names import Names, Reading
from .expressions.plain import plain
from .expressions.statements import constraint_line, problem_rows
from .expressions.symbols import symbol
from .expressions.tracing import Trace
from .inputs import Array
from .samples import SIGNS, Sample
from .typed.restating import readable

Show = Callable[[cp.Problem, Printer], Any]


def latex(thing: Any, /, **data: Any) -> str:
    """A problem, formulation or expression in plain amsmath, to go inside a display.

    A formulation is built on sample data. Pass any argument whose shape cannot be guessed, or
    that selects a variant, such as kernel="rbf".
    """
    if not isinstance(thing, cp.Expression | cp.Constraint):
        return getattr(thing, "statement", None) or aligned(built(thing, data))
    if isinstance(thing, cp.Constraint):
        return constraint_line(thing, _printer(cp.Problem(cp.Minimize(0), [thing]), data))
    return _printer(cp.Problem(cp.Minimize(0), [thing == 0]), data)(thing)


def display(latex: str) -> str:
    """For a notebook."""
    return f"$$\n{latex}\n$$"


def aligned(rows: list[tuple[str, str]]) -> str:
    # Without the braces, amsmath spaces a leading minus as a subtraction.
    body = " \\\\\n".join(rf"& {left} && {right}" for left, right in rows).replace("&& -", "&& {-}")
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


def as_text(thing: Any, /, **data: Any) -> str:
    if statement := getattr(thing, "statement", None):
        return plain(statement)
    return text_rows(built(thing, data))


def text_rows(rows: list[tuple[str, str]]) -> str:
    cells = [(plain(left), plain(right)) for left, right in rows]
    width = max(len(left) for left, _ in cells)
    return "\n".join(f"{left:<{width}}  {right}" for left, right in cells)


def built(thing: Any, given: dict[str, Any], show: Show = problem_rows) -> Any:
    """`show` of the problem to print, with a printer that knows its data by name.

    A formulation is built on several samples. A number prints as a literal, or as a formula such
    as C/n, only if it reads the same in all.
    """
    if isinstance(thing, cp.Problem):
        thing = readable(thing)
        return show(thing, _printer(thing, given))
    if not callable(thing):
        raise InputError(f"Only a problem or a formulation can be printed, not {thing!r:.60}.")
    first = Sample.generic(thing, given)
    second = replace(first, n=37, d=13)
    problem, printer = _on_sample(first)
    structure = first.structure()
    if len(second.structure() or structure or ()) != len(structure or ()):  # it has a loop
        with suppress(InputError):
            problem, printer = _on_sample(replace(first, n=3, d=2, y=SIGNS))
        printer.names.example = _example(printer.names.arrays)
        return show(problem, printer)
    count = len(_readings(show, problem, deepcopy(printer)))  # printing uses up letters
    for other in (second, replace(first, n=29, d=17, number=2.7)):
        with suppress(InputError):
            again, its = _on_sample(other)
            if (
                _branches(its) == _branches(printer)
                and len(readings := _readings(show, again, its)) == count
            ):
                printer.names.other_readings.append(readings)
    return show(problem, printer)


def _branches(printer: Printer) -> list[bool]:
    """How the code's first tests on the data came out. A few are printed as conditions."""
    steps = printer.names.trace.branches if printer.names.trace else []
    return [bool(step.value) for step in steps] if len(steps) <= MOST_BRANCHES else []


def _readings(show: Show, problem: cp.Problem, printer: Printer) -> list[Reading]:
    show(problem, printer)
    return printer.names.readings


def _example(arrays: Mapping[str, Array]) -> str:
    """What a loop was unrolled for, since its size and labels show in the formulas."""
    tables = [(name, M.shape) for name, M in arrays.items() if M.ndim == 2][:1]
    parts = [rf"{symbol(name)}\text{{ of size }}{n} \times {d}" for name, (n, d) in tables]
    if np.array_equal(arrays.get("y", 0), SIGNS):
        parts.append("y = (-1, 1, 1)")
    return r",\ ".join(parts)


def _on_sample(sample: Sample) -> tuple[cp.Problem, Printer]:
    problem, data, trace = sample.traced()
    return problem, _printer(problem, data, sample.scalars(data), trace)


def _printer(
    problem: cp.Problem,
    data: dict[str, Any],
    scalars: dict | None = None,
    trace: Trace | None = None,
) -> Printer:
    arrays = {name: np.asarray(v) for name, v in data.items() if isinstance(v, np.ndarray)}
    arrays = {name: v for name, v in arrays.items() if v.dtype.kind in "fiu" and v.size > 1}
    problems = [problem, *filter(None, [getattr(problem, "primal", None)])]
    leaves = [leaf for p in problems for leaf in (*p.variables(), *p.parameters(), *p.constants())]
    return Printer(Names(leaves, arrays, scalars, trace))
