"""Problems and formulations as LaTeX, or as text."""

from dataclasses import replace
from typing import Any

import cvxpy as cp

from ..duality.derived import Derived, derived
from ..errors import InputError
from ..notation.plain import plain
from ..notation.statements import Row, constraint_line, problem_rows, writer_for
from ..symbolic.from_cvxpy import Reader
from ..symbolic.layouts import layout_of
from ..symbolic.problems import Form
from ..symbolic.sizes import Sizes
from ..symbolic.tracing import form_of, form_of_problem, on_one_sample


def latex(thing: Any, /, **data: Any) -> str:
    """The LaTeX of a problem, a formulation or an expression, to go inside a display.

    It needs only amsmath. Pass by name any argument that selects a variant, such as kernel="rbf".
    For a bare problem, pass the arrays that should print by name. Raises InputError if a
    formulation fails to run.
    """
    if not isinstance(thing, cp.Expression | cp.Constraint):
        return getattr(thing, "statement", None) or aligned(rows_of(thing, data))
    read = Reader(Sizes({}), data)
    stated = read.constraint(thing if isinstance(thing, cp.Constraint) else thing == 0)
    write = writer_for(Form(1, stated.left, (stated,), ()))
    return (
        constraint_line(stated, write)
        if isinstance(thing, cp.Constraint)
        else write.whole(read(thing), {})[0]
    )


def as_text(thing: Any, /, **data: Any) -> str:
    """Like `latex`, but it returns plain text for a terminal."""
    if isinstance(thing, cp.Expression | cp.Constraint) or getattr(thing, "statement", None):
        return plain(latex(thing, **data))
    return text_rows(rows_of(thing, data))


def rows_of(thing: Any, data: dict[str, Any]) -> list[Row]:
    if isinstance(thing, cp.Problem) and hasattr(thing, "primal"):
        read = Reader(Sizes({}), data)  # so that a dual calls the data what its primal does
        primal, form = read.problem(thing.primal), read.problem(thing)
        problem_rows(primal, write := writer_for(form, replace(primal, variables=())))
        write.letters.used.clear()
        return problem_rows(form, write)
    form = read_form(thing, data)
    return problem_rows(form, writer_for(form))


def read_form(thing: Any, data: dict[str, Any]) -> Form:
    if isinstance(thing, cp.Problem):
        return form_of_problem(thing, data)
    if not callable(thing):
        raise InputError(f"Only a problem or a formulation can be printed, not {thing!r:.60}.")
    if primal := getattr(thing, "dual_of", None):
        return derivation(primal, data).dual
    return form_of(thing, layout_of([thing], data))


def derivation(primal: Any, data: dict[str, Any]) -> Derived:
    found = derived(read_form(primal, data))
    if found.dual.doubts and not found.primal.doubts:
        return derived(on_one_sample(primal, layout_of([primal], data), found.dual.doubts[0]))
    return found


def display(latex: str) -> str:
    """For a notebook."""
    return f"$$\n{latex}\n$$"


def aligned(rows: list[Row]) -> str:
    # Without the braces, amsmath spaces a leading minus as a subtraction.
    body = " \\\\\n".join(rf"& {left} && {right}" for left, right in rows).replace("&& -", "&& {-}")
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


def text_rows(rows: list[Row]) -> str:
    cells = [(plain(left), plain(right)) for left, right in rows]
    width = max(len(left) for left, _ in cells)
    return "\n".join(f"{left:<{width}}  {right}" for left, right in cells)
