"""Print what a trace found: the meaning of each letter, and the branches that the code took."""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np

from .latex import Printer
from .pieces import ATOM, SUM, Piece, applied, subscripted
from .symbols import text
from .tracing import Step
from .tree import Node

LONGEST = 30  # operations in one definition
MOST_BRANCHES = 3
IN_CVXPY: dict[str, Callable[..., Node]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": cp.multiply,
    "divide": operator.truediv, "negative": operator.neg, "matmul": operator.matmul,
    "dot": operator.matmul, "power": cp.power, "square": cp.square, "sqrt": cp.sqrt,
    "exp": cp.exp, "log": cp.log, "absolute": cp.abs, "maximum": cp.maximum,
    "minimum": cp.minimum, "sum": cp.sum, "transpose": cp.transpose, "diag": cp.diag,
    "trace": cp.trace, "getitem": operator.getitem, "copy": lambda u: u,
    "astype": lambda u, kind: u, "outer": lambda u, v: u[:, None] @ v[None, :],
}  # fmt: skip
RELATIONS = {  # how each reads, and how its opposite does
    "less": ("<", r"\ge"), "less_equal": (r"\le", ">"), "greater": (">", r"\le"),
    "greater_equal": (r"\ge", "<"), "equal": ("=", r"\ne"), "not_equal": (r"\ne", "="),
}  # fmt: skip


def where_lines(printer: Printer) -> list[str]:
    lines: list[str] = []
    while len(lines) < len(printer.names.defined):  # a definition can use further letters
        letter, step = list(printer.names.defined.items())[len(lines)]
        if step is None or not _is_known(step):
            lines.append(letter + text(" is a computed constant"))
        else:
            lines.append(f"{letter} = {printer(_node(step, printer))}")
    return lines


def branch_lines(branches: list[Step], printer: Printer) -> list[str]:
    if len(branches) > MOST_BRANCHES or not all(map(_is_known, branches)):
        return [text("the code's tests on the data come out as they did on a sample")]
    return list(dict.fromkeys(_condition(step, printer) for step in branches))


def _condition(step: Step, printer: Printer) -> str:
    if step.operation in RELATIONS:
        return _relation(step, printer, holds=bool(step.value))[0]
    return _written(step, printer) + text(" is true" if step.value else " is false")


def _is_known(step: Step) -> bool:
    waiting: list[Any] = [step]
    for _ in range(3 * LONGEST):
        if not waiting:
            return True
        if isinstance(thing := waiting.pop(), Step):
            if not (thing.operation or thing.name):
                return False
            waiting += [*thing.args, *thing.options.values()]
        elif isinstance(thing, list | tuple):
            waiting += thing
    return False


def _node(step: Step, printer: Printer) -> Node:
    """As a cvxpy expression, which the printer knows how to write."""
    if not step.operation:
        return cp.Constant(step.value, name=step.name)
    keys = _keys(step) if step.operation == "getitem" else ()
    # cvxpy would cut X[:100] down to the sample's size.
    if step.operation in IN_CVXPY and not any(isinstance(k, Step) or _has_end(k) for k in keys):
        with suppress(ValueError, TypeError):  # cvxpy has not every option of numpy
            args = (_node(a, printer) if isinstance(a, Step) else a for a in step.args)
            node = IN_CVXPY[step.operation](*args, **step.options)
            if node.shape == step.value.shape and all(n.ndim <= 2 for n in (node, *node.args)):
                return node
    leaf = cp.Constant(step.value, name="a function")
    leaf.written = lambda: _function(step, printer)
    return leaf


def _function(step: Step, printer: Printer) -> Piece:
    if step.operation in RELATIONS:
        return f"[{_relation(step, printer)[0]}]", ATOM
    if step.operation in ("getitem", "replace"):
        places = (k + 1 if isinstance(k, int | np.integer) and k >= 0 else k for k in _keys(step))
        keys = ",".join(_written(place, printer) for place in places)
        if step.operation == "replace":
            old, new = (_written(step.args[k], printer) for k in (0, 2))
            return rf"({old}{text(' with ')}{new}{text(' at ')}{keys})", ATOM
        return subscripted(
            (_written(step.args[0], printer), ATOM if step.args[0].name else SUM), keys
        )
    parts = [_written(argument, printer) for argument in step.args]
    parts += [f"{text(name)} = {_written(value, printer)}" for name, value in step.options.items()]
    return applied(text(step.operation, "operatorname"), *parts)


def _relation(step: Step, printer: Printer, holds: bool = True) -> Piece:
    left, right = (_written(side, printer) for side in step.args)
    return f"{left} {RELATIONS[step.operation][not holds]} {right}", SUM


def _has_end(key: Any) -> bool:
    return isinstance(key, slice) and (key.stop or 0) > 0 and key.step is None


def _keys(step: Step) -> tuple:
    return step.args[1] if isinstance(step.args[1], tuple) else step.args[1:2]


def _written(thing: Any, printer: Printer) -> str:
    if isinstance(thing, Step):
        return printer(_node(thing, printer))
    if isinstance(thing, list | tuple):
        return f"({', '.join(_written(item, printer) for item in thing)})"
    if isinstance(thing, slice):
        if _has_end(thing) and (thing.start or 0) >= 0:
            return f"{_written((thing.start or 0) + 1, printer)}:{_written(thing.stop, printer)}"
        return ":" if thing == slice(None) else text(str(thing))
    if isinstance(thing, int | float | np.number | np.ndarray) and not isinstance(thing, bool):
        return printer.whole(cp.Constant(thing))[0]
    return text(getattr(thing, "__name__", None) or str(thing))
