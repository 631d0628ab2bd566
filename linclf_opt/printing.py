"""Problems and formulations as LaTeX, or as text."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from .errors import InputError, NotApplicableError
from .expressions import tree
from .expressions.latex import Printer
from .expressions.names import Names, Reading
from .expressions.plain import plain
from .expressions.statements import constraint_line, problem_rows
from .quiet import no_warnings
from .samples import Sample
from .signatures import copied

FIRST, FEW = Sample(23, 11), Sample(3, 2)
OTHERS = Sample(37, 13, label=1.3), Sample(19, 7, number=2.7)  # max(C, 1) differs across 1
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
        return show(thing, _printer(thing, given))
    if not callable(thing):
        raise InputError(f"Only a problem or a formulation can be printed, not {thing!r:.60}.")
    problem, printer = _on_sample(thing, given, FIRST)
    if sum(1 for _ in tree.nodes(problem)) > 150:  # it loops over its points, so show only a few
        with suppress(InputError):
            problem, printer = _on_sample(thing, given, FEW)
        return show(problem, printer)
    own = _readings(show, problem, deepcopy(printer))  # printing uses up letters
    for sample in OTHERS:
        with suppress(InputError):
            other = _readings(show, *_on_sample(thing, given, sample))
            if len(other) == len(own):
                agreed = map(partial(_unless_labels, sample.label), own, other)
                printer.names.other_readings.append(list(agreed))
    return show(problem, printer)


def _readings(show: Show, problem: cp.Problem, printer: Printer) -> list[Reading]:
    show(problem, printer)
    return printer.names.readings


def _unless_labels(label: float, own: Reading, other: Reading) -> Reading:
    """The other reading, unless it differs just by a y[i] that was multiplied into it."""
    scaled = any(np.isclose(other[0], own[0] * label**power) for power in (-2, -1, 1, 2))
    return own if scaled and own[1] is not None and "n" not in own[1][0] else other


def _on_sample(function: Any, given: dict[str, Any], sample: Sample) -> tuple[cp.Problem, Printer]:
    name = getattr(function, "name", None) or getattr(function, "__name__", "The formulation")
    data = sample.arguments(function, given)
    try:
        with no_warnings:
            problem = function(**copied(data))
    except NotApplicableError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} failed on sample data ({type(error).__name__}: {error}). Pass "
            "arguments of the right shape by name, or declare them with generators=."
        ) from error
    if not isinstance(problem, cp.Problem):
        raise InputError(f"{name} must return a cvxpy Problem.")
    scalars = {name: v for name, v in data.items() if isinstance(v, float) and v > 0}
    if sample is not FEW and not any(np.ndim(value) for value in given.values()):
        scalars |= {"n": sample.n, "d": sample.d}
    return problem, _printer(problem, data, scalars)


def _printer(problem: cp.Problem, data: dict[str, Any], scalars: dict | None = None) -> Printer:
    arrays = {name: np.asarray(v) for name, v in data.items() if isinstance(v, np.ndarray)}
    arrays = {name: v for name, v in arrays.items() if v.dtype.kind in "fiu" and v.size > 1}
    problems = [problem, *filter(None, [getattr(problem, "primal", None)])]
    leaves = [leaf for p in problems for leaf in (*p.variables(), *p.parameters(), *p.constants())]
    return Printer(Names(leaves, arrays, scalars))
