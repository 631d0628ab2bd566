"""The bounds that a problem's functions imply, as log x implies x >= 0."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import log2

from .functions import alone, multiplied_out, power, unbracketed
from .problems import Constraint, Form
from .signs import always_positive, never_negative
from .terms import LOG, Call, Entry, Factor, Number, Poly, Symbol, term
from .values import running


def hidden_bounds(form: Form) -> list[Constraint]:
    """To cvxpy, x^3 and x^-2 say x >= 0, which a reader would not guess."""
    return _bounds(form, lambda f, p: unbracketed(f) if p < 0 or (p > 1 and log2(p) % 1) else None)


def argument_bounds(form: Form) -> list[Constraint]:
    """The bounds that roots and logarithms imply."""

    def argument(factor: Factor, p: Number) -> Poly | None:
        if isinstance(factor, Call) and factor.operation == LOG:
            return factor.inner
        return unbracketed(factor) if 0 < p < 1 else None

    return _bounds(form, argument)


def as_bound(c: Constraint) -> Constraint | None:
    """The constraint as x <= data or x >= data, if it bounds each entry of one variable."""
    excess = multiplied_out(c.excess, (1,))
    moving = excess.only(lambda t: t.varies)
    if c.relation not in ("<=", ">=") or len(moving) != 1:
        return None
    ((t, k),) = moving.terms.items()
    (x, p), *others = (pair for pair in t.factors if pair[0].varies)
    if others or p != 1 or t.summed or not is_whole(x):
        return None
    scale = term([pair for pair in t.factors if pair[0] != x])
    if not always_positive(scale):
        return None
    limit = (moving - excess) * power(scale * k, -1)
    return (
        replace(c, left=alone(x), relation="<=" if k > 0 else ">=", right=limit, indices=x.indices)
        if limit.free <= x.free
        else None
    )


def is_whole(factor: Factor) -> bool:
    """Whether it is an entry that runs over all of its array."""
    if not isinstance(factor, Entry) or len(set(factor.indices)) < len(factor.indices):
        return False
    pairs = zip(factor.indices, factor.symbol.sizes, strict=True)
    return all(not (i.fixed or i.shift) and i.size == size for i, size in pairs)


def _bounds(form: Form, bounded: Callable[[Factor, Number], Poly | None]) -> list[Constraint]:
    def within(poly: Poly) -> Iterator[Constraint]:
        for factor, p in (pair for t in poly.terms if t.varies for pair in t.opened()[0]):
            base = bounded(factor, p) if factor.varies else None
            if base is not None and not never_negative(base):
                yield Constraint(base, ">=", indices=tuple(running(base.free)))
            for argument in factor.args if isinstance(factor, Call) else ():
                yield from within(argument.opened().entry)

    return [*{c.key: c for formula in form.formulas() for c in within(formula)}.values()]


def not_negative(form: Form) -> set[Symbol]:
    """The variables that have a lower bound of zero or more."""
    bounds = filter(None, map(as_bound, form.constraints))
    return {
        s for c in bounds if c.relation == ">=" and never_negative(c.right) for s in c.left.symbols
    }
