"""Problems and formulations as LaTeX, or as text."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import cvxpy as cp
import numpy as np

from .errors import InputError, NotApplicableError
from .expressions import tree
from .expressions.latex import Printer
from .expressions.names import Names
from .expressions.plain import plain
from .expressions.statements import constraint_line, problem_rows
from .formulations import Formulation, as_formulation
from .quiet import no_warnings
from .signatures import call, parameters, required

LABEL = 1.3  # in the second sample. With labels of +1 and -1 alone, y'y would print as n.
COUNTS = ("degree", "k", "m", "n", "d", "p")  # arguments that must stay whole numbers


def latex(thing: Any, /, **data: Any) -> str:
    """A problem, formulation or expression in plain amsmath, to go inside a display.

    A formulation is built on sample data. Pass any argument whose shape cannot be guessed, or
    that selects a variant, such as kernel="rbf".
    """
    if isinstance(thing, cp.Expression | cp.Constraint):
        printer = printer_for(
            cp.Problem(cp.Minimize(0), [thing == 0 if isinstance(thing, cp.Expression) else thing]),
            data,
        )
        return (
            printer(thing) if isinstance(thing, cp.Expression) else constraint_line(thing, printer)
        )
    if statement := getattr(thing, "statement", None):
        return statement
    return aligned(built(thing, data))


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


def printer_for(problem: cp.Problem, data: dict[str, Any], scalars: dict | None = None) -> Printer:
    numeric = {
        n: np.asarray(v)
        for n, v in data.items()
        if isinstance(v, np.ndarray) and v.dtype.kind in "fiu"
    }
    problems = [problem, *filter(None, [getattr(problem, "primal", None)])]
    leaves = [leaf for p in problems for leaf in (*p.variables(), *p.parameters(), *p.constants())]
    return Printer(Names(leaves, {n: v for n, v in numeric.items() if v.size > 1}, scalars))


def built(
    thing: Any, given: dict[str, Any], show: Callable[[cp.Problem, Printer], Any] = problem_rows
) -> Any:
    """`show` of the problem to print, with a printer that knows its data by name.

    A formulation is built on two samples. A number prints as a literal, or as a formula such as
    C/n, only if it reads the same in both.
    """
    if isinstance(thing, cp.Problem):
        return show(thing, printer_for(thing, given))
    formulation = as_formulation(thing)
    problem, printer = _on_sample(formulation, given, 23, 11)
    if sum(1 for _ in tree.nodes(problem)) > 150:  # it loops over its points, so show only a few
        with suppress(InputError):
            problem, printer = _on_sample(formulation, given, 3, 2)
        return show(problem, printer)
    with suppress(InputError):
        second = _on_sample(formulation, given, 37, 13, label=LABEL)
        first = problem, deepcopy(printer)  # printing uses up letters, so rehearse on a copy
        show(*second), show(*first)
        if len(first[1].names.readings) == len(second[1].names.readings):
            pairs = zip(first[1].names.readings, second[1].names.readings, strict=True)
            printer.names.second_opinion = [a if _only_labels(a, b) else b for a, b in pairs]
    return show(problem, printer)


def _only_labels(one: tuple, other: tuple) -> bool:
    """Whether two readings differ just by a label y[i] that was multiplied into a coefficient."""
    scaled = any(np.isclose(other[0], one[0] * LABEL**power) for power in (-2, -1, 1, 2))
    return scaled and one[1] is not None and "n" not in one[1][0]


def _on_sample(
    formulation: Formulation, given: dict[str, Any], n: int, d: int, label: float = 1.0
) -> tuple[cp.Problem, Printer]:
    data = sample(formulation, given, n, d, label)
    try:
        with no_warnings:
            problem = formulation(**data)
    except NotApplicableError:
        raise
    except Exception as error:
        raise InputError(
            f"{formulation.name} failed on sample data ({type(error).__name__}: {error}). Pass "
            "arguments of the right shape by name, or declare them with generators=."
        ) from error
    if not isinstance(problem, cp.Problem):
        raise InputError(f"{formulation.name} must return a cvxpy Problem.")
    scalars = {name: v for name, v in data.items() if isinstance(v, float) and v > 0}
    generic = n > 9 and not any(np.ndim(value) for value in given.values())
    return problem, printer_for(problem, data, scalars | ({"n": n, "d": d} if generic else {}))


def sample(
    formulation: Formulation, given: dict[str, Any], n: int, d: int, label: float
) -> dict[str, Any]:
    """Arguments of the usual shapes, with values that match nothing by chance."""
    rng = np.random.default_rng(n)
    n, d = next((np.shape(v) for v in given.values() if np.ndim(v) == 2), (n, d))
    shapes = (
        dict.fromkeys("bth", (n,)) | dict.fromkeys("cqwx", (d,)) | dict.fromkeys("XAGZ", (n, d))
    )
    orders = {"K": n} | dict.fromkeys(("P", "Q", "S", "Sigma"), d)
    defaults = {k: p.default for k, p in parameters(formulation).items()}
    numbers = [name for name, value in defaults.items() if isinstance(value, float) and value]

    def guess(name: str) -> Any:
        maker = formulation.generators.get(name)
        if callable(maker):
            return call(maker, data | {"rng": rng, "n": n, "d": d})
        if maker is not None:
            return maker[-1] if isinstance(maker, list | tuple) else maker
        if name == "y":
            return np.where(np.arange(n) % 3, label, -label)
        if name in orders and name not in numbers:
            return np.cov(rng.normal(size=(orders[name], 2 * orders[name])))
        return rng.normal(size=shapes[name]) if name in shapes and name not in numbers else 0.6

    data = dict(given)
    for name in [*required(formulation), *numbers]:
        if name not in data:
            data[name] = guess(name)
    for name, value in data.items():
        if isinstance(value, float) or (type(value) is int and value and name not in COUNTS):
            data[name] = float(value) * rng.uniform(1.01, 1.02)
    return data
