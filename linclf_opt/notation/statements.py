"""Write constraints and whole problems, with the conditions and definitions that they need."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..symbolic.domains import hidden_bounds
from ..symbolic.functions import single
from ..symbolic.problems import Constraint, Form
from ..symbolic.terms import Call, Poly, Symbol, Tensor
from .factors import COMPARISONS, NeedsIndex, is_whole_axis
from .formulas import Writer
from .letters import Letters
from .symbols import text

SIGNS = {"<=": r"\le", ">=": r"\ge", "=": "=", ">>": r"\succeq"}
Row = tuple[str, str]


def writer_for(*forms: Form) -> Writer:
    symbols = [s for form in forms for s in (*form.arguments, *form.variables)]
    symbols += sorted((s for form in forms for s in form.symbols), key=lambda s: (s.name, s.tag))
    return Writer(Letters(symbols, {k: v for form in forms for k, v in form.names.items()}))


def constraint_line(constraint: Constraint, write: Writer) -> str:
    if constraint.relation == "in":
        cone = next(constraint.left.factors())[0]
        assert isinstance(cone, Call)
        parts = ", ".join(write.whole(argument, {})[0] for argument in cone.args)
        return rf"({parts}) \in \mathcal{{K}}_{{{text(cone.name.replace('Cone', '').lower())}}}"
    c = oriented(constraint)
    return _chain([c.left, c.right], c, write)


def oriented(c: Constraint) -> Constraint:
    """With the side that says more on the left."""
    if c.relation == ">>" and not c.right and any(k < 0 for k in c.left.terms.values()):
        plus = c.left.only(lambda t: c.left.terms[t] > 0)
        return replace(c, left=plus, right=plus - c.left) if len(c.left) == 2 and plus else c
    if (
        c.relation in ("<=", ">=", "=")
        and _weight(c.right) > _weight(c.left)
        and (c.relation != "=" or not c.left.varies)
    ):
        return replace(
            c, left=c.right, right=c.left, relation=c.relation.translate({60: 62, 62: 60})
        )
    return c


def _weight(side: Poly) -> tuple:
    factors = list(side.factors())
    curved = any(
        f.varies and (p != 1 or getattr(f, "name", "brackets") != "brackets") for f, p in factors
    )
    return (
        side.varies,
        curved,
        max((len(f.indices) for f, _ in factors if not f.varies), default=0) > 1,
    )


def _chain(sides: list[Poly], c: Constraint, write: Writer) -> str:
    """As whole arrays if they read well, and else for each index."""
    matrix = c.indices[-2:] if c.relation == ">>" else ()
    indices = [i for i in c.indices if i not in matrix and any(i in side.free for side in sides)]

    def line(visible: int, ones: bool) -> str:
        shown, open = write.showing(indices[:visible], {}), (*indices[visible:], *matrix)
        if len(open) > 2:
            raise NeedsIndex
        write.ones = ones
        try:
            if matrix:
                parts = [
                    write.whole(Tensor([(i,) for i in matrix], side), shown)[0] for side in sides
                ]
            else:
                parts = [
                    write.formula(side, shown, () if side.free.isdisjoint(open) else open)[0]
                    for side in sides
                ]
        finally:
            write.ones = True
        factors = [pair for side in sides for pair in side.factors()]
        every = ",".join(shown[i] for i in shown if is_whole_axis(i, factors))
        ranges = [rf"\forall {every}"] * bool(every)
        ranges += [
            rf"{shown[i]} = 1, \dots, {write(i.size)}"
            for i in shown
            if not is_whole_axis(i, factors)
        ]
        return r" \quad ".join([f" {SIGNS[c.relation]} ".join(parts), *ranges])

    plans = [(0, bool(matrix)), (min(1, len(indices)), False), (0, True), (1, True)]
    for visible, ones in plans:
        with suppress(NeedsIndex):
            found = line(visible, ones)
            if ":" not in found or ones:
                return found
    return line(len(indices), True)


def constraint_lines(constraints: list[Constraint], write: Writer) -> list[str]:
    """A variable's lower and upper bound share a line."""
    waiting, lines = [*map(oriented, constraints)], []
    while waiting:
        c = waiting.pop(0)
        pair = next((other for other in waiting if _bound_alike(c, other)), None)
        if pair is None:
            lines.append(constraint_line(c, write))
            continue
        waiting.remove(pair)
        end = pair.right.renamed(dict(zip(pair.indices, c.indices, strict=True)))
        low, high = (c.right, end) if c.relation == ">=" else (end, c.right)
        lines.append(_chain([low, c.left, high], replace(c, relation="<="), write))
    return list(dict.fromkeys(lines))


def _bound_alike(c: Constraint, other: Constraint) -> bool:
    if {c.relation, other.relation} != {"<=", ">="} or c.right.varies or other.right.varies:
        return False
    sides = (Tensor([x.indices], x.left).closed() for x in (c, other))
    return c.left.varies and next(sides) == next(sides)


def bare_rows(form: Form, write: Writer) -> list[Row]:
    """The objective and the constraints."""
    over = [write.letters(v) for v in form.variables]
    objective = write(form.objective)
    lines = constraint_lines([*form.constraints, *hidden_bounds(form)], write)
    for v in form.variables:  # to a reader, a semidefinite matrix is symmetric
        ordered = rf"{write.letters(v)} \succeq 0" in lines
        if v.kind != ("symmetric" if ordered else "real"):
            lines.append(
                write.letters(v) + text(f" {v.kind}".replace("real", "need not be symmetric"))
            )
    verb = text("minimize" if form.sense > 0 else "maximize")
    if not over:
        rows = [(text("value"), objective)]
    elif objective == "0" and lines:
        rows = [(text("find"), r",\ ".join(over))]
    else:
        rows = [(r"\underset{" + r",\,".join(over) + f"}}{{{verb}}}", objective)]
    return rows + _headed("subject to", lines)


def problem_rows(form: Form, write: Writer) -> list[Row]:
    """The two columns of the printed problem."""
    rows = bare_rows(form, write)
    rows += _headed("provided", [condition_line(test, write) for test in form.conditions])
    rows += _headed("where", list(_definitions(form, write)))
    if form.doubts and (
        examples := [_example(s, write) for s in form.arguments if s.value is not None]
    ):
        rows.append((text("shown for"), r",\ ".join(examples)))
    return rows + _headed("since", [text(doubt) for doubt in form.doubts])


def _headed(words: str, lines: list[str]) -> list[Row]:
    return [("" if k else text(words), line) for k, line in enumerate(lines)]


def condition_line(test: Poly, write: Writer) -> str:
    factor = (single(test) or [None])[0]
    if isinstance(factor, Call) and factor.name in COMPARISONS:
        return write(test)[1:-1]
    if isinstance(factor, Call) and factor.name.endswith("definite"):
        order = r"\succ" if factor.name == "definite" else r"\succeq"
        return f"{write.whole(factor.args[0], {})[0]} {order} 0"
    return write(test) + text(" is true")


def _definitions(form: Form, write: Writer) -> Iterator[str]:
    done, used = 0, write.letters.used
    while done < len(used):  # a definition can use further letters
        thing, done = list(used.values())[done], done + 1
        if isinstance(thing, Call):
            yield f"{write.letters(thing)} = {write.definition(thing, {})[0]}"
        elif thing.role == "size" and thing not in form.arguments:
            yield from _shape_line(thing, form, write)
        elif not thing.name and not thing.is_variable and form.arguments:
            yield write.letters(thing) + _contents(thing)


def _shape_line(size: Symbol, form: Form, write: Writer) -> Iterator[str]:
    holders = [s for s in (*form.arguments, *form.variables) if size() in s.shape]
    earlier = [s for s in write.letters.used.values() if isinstance(s, Symbol) and s.role == "size"]
    if holders and not any(s() in holders[0].shape for s in earlier[: earlier.index(size)]):
        lengths = r" \times ".join(map(write, holders[0].shape))
        yield rf"{write.letters(holders[0])} \in \mathbf{{R}}^{{{lengths}}}"


def _contents(symbol: Symbol) -> str:
    if np.ndim(symbol.value) == 1 and len(symbol.value) <= 6:
        return f" = ({', '.join(f'{float(x):.6g}' for x in symbol.value)})"
    return text(" is a computed constant")


def _example(symbol: Symbol, write: Writer) -> str:
    if not symbol.shape:
        return f"{write.letters(symbol)} = {symbol.value:.6g}"
    if re.fullmatch(r"[yY]", symbol.name) and len(symbol.shape) == 1:
        return write.letters(symbol) + _contents(symbol)
    return write.letters(symbol) + text(" of size ") + r" \times ".join(map(write, symbol.shape))
