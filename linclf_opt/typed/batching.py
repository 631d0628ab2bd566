"""Turn a family of expressions that differ only in their data and indices into one expression.

The result has one more axis, in front, which runs over the family. Only entries are moved, and no
number is computed, so it is exactly the same mathematics.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from cvxpy.atoms.elementwise.elementwise import Elementwise

from ..expressions.tree import Node, dense, kind, with_args
from ..inputs import Array

REDUCTIONS: dict[str, Callable[..., Node]] = {
    "Sum": cp.sum,
    "norm1": cp.norm1,
    "norm_inf": cp.norm_inf,
    "max": cp.max,
    "min": cp.min,
    "log_sum_exp": cp.log_sum_exp,
}
ARITHMETIC = ("AddExpression", "NegExpression", "multiply", "DivExpression")
REARRANGING = ("index", "special_index", "reshape", "transpose")


class Unbatchable(Exception):
    """The family has an atom with no form for many arguments at once."""


class Batch(NamedTuple):
    expression: Node
    varies: bool  # if not, every member is this same expression, with no axis in front

    def full(self, count: int, shape: tuple[int, ...]) -> Node:
        """With the front axis, and each member at this shape."""
        aligned = self.aligned(len(shape))
        return (
            aligned
            if aligned.shape == (count, *shape)
            else cp.broadcast_to(aligned, (count, *shape))
        )

    def aligned(self, ndim: int) -> Node:
        """Ready to be broadcast against members with this many axes."""
        shape = self.expression.shape
        if not self.varies:
            return (
                _shaped(self.expression, (1, *shape)) if len(shape) == ndim > 0 else self.expression
            )
        return _shaped(self.expression, (shape[0], *[1] * (ndim + 1 - len(shape)), *shape[1:]))


# For a variable's id: the stack that has it, and its row.
Stacks = dict[int, tuple[cp.Variable, int]]


def batch(family: Sequence[Node], stacks: Stacks) -> Batch:
    try:
        found = _batch(family, stacks)
    except ValueError:  # cvxpy broadcasts a 1 x 1 matrix as a number, but not a stack of them
        raise Unbatchable from None
    if found.expression.shape != (len(family),) * found.varies + family[0].shape:
        raise Unbatchable  # broadcasting would mix the members up
    return found


def _batch(family: Sequence[Node], stacks: Stacks) -> Batch:
    first, count = family[0], len(family)
    name = kind(first)
    if not first.args:
        return _leaves(family, stacks)
    if not stacks and all(member is first for member in family):
        return Batch(first, False)
    args = [batch([member.args[k] for member in family], stacks) for k in range(len(first.args))]
    if name in REARRANGING:
        return _rearranged(family, args[0])
    if not any(argument.varies for argument in args):
        return Batch(with_args(first, [argument.expression for argument in args]), False)
    if name in ("Promote", "broadcast_to"):
        return Batch(args[0].full(count, first.shape), True)
    if name in ARITHMETIC or isinstance(first, Elementwise):
        parts = [argument.aligned(first.ndim) for argument in args]
        if name not in ARITHMETIC:  # cvxpy compiles some atoms only with scalars or equal shapes
            pairs = zip(args, parts, strict=True)
            parts = [a.full(count, first.shape) if part.ndim else part for a, part in pairs]
        if name == "AddExpression":
            return Batch(sum(parts[1:], parts[0]), True)
        return Batch(parts[0] / parts[1] if name == "DivExpression" else first.copy(parts), True)
    if name == "MulExpression":
        return Batch(_product(first, args[0], args[1], count), True)
    if name == "Hstack" and first.ndim == 1:
        blocks = (
            _shaped(a.full(count, n.shape), (count, n.size))
            for a, n in zip(args, first.args, strict=True)
        )
        return Batch(cp.hstack(list(blocks)), True)
    return Batch(_shaped(_reduced(first, args, count), (count, *first.shape)), True)


def _shaped(node: Node, shape: tuple[int, ...]) -> Node:
    if kind(node) == "NegExpression" and node.shape != shape:  # keep the sign where it shows
        return -_shaped(node.args[0], shape)
    while kind(node) == "reshape" and node.order == "C" and node.shape != shape:
        node = node.args[0]
    return node if node.shape == shape else cp.reshape(node, shape, order="C")


def _leaves(family: Sequence[Node], stacks: Stacks) -> Batch:
    first = family[0]
    if isinstance(first, cp.Variable) and first.id in stacks:
        stack, rows = stacks[first.id][0], np.array([stacks[member.id][1] for member in family])
        if np.ptp(rows) == 0:
            return Batch(stack[int(rows[0])], False)
        return Batch(_gathered(stack, np.arange(stack.size).reshape(stack.shape)[rows]), True)
    if all(member is first for member in family):
        return Batch(first, False)
    if kind(first) != "Constant" or first.size * len(family) > 10**8:
        raise Unbatchable
    values = np.array([dense(member.value) for member in family])
    return Batch(first, False) if (values == values[0]).all() else Batch(cp.Constant(values), True)


def _rearranged(family: Sequence[Node], source: Batch) -> Batch:
    """Follow where each member takes its entries from."""
    first = family[0]
    numbers = np.arange(first.args[0].size).reshape(first.args[0].shape)
    places = np.array(
        [np.reshape(member.numeric([numbers]), first.shape) for member in family], int
    )
    if source.varies:
        offsets = numbers.size * np.arange(len(family)).reshape(-1, *[1] * first.ndim)
        return Batch(_gathered(source.expression, places + offsets), True)
    if (places == places[0]).all():
        return Batch(with_args(first, [source.expression]), False)
    return Batch(_gathered(source.expression, places), True)


def _gathered(source: Node, places: Array) -> Node:
    """The entries at these places, counted in C order, in the plainest words that cvxpy has."""
    while kind(source) in REARRANGING:  # go back to where the entries came from
        inner = source.args[0]
        moved = source.numeric([np.arange(inner.size).reshape(inner.shape)])
        source, places = inner, np.ravel(moved).astype(int)[places]
    numbers = np.arange(source.size).reshape(source.shape)
    if places.size == source.size and np.array_equal(places.ravel(), numbers.ravel()):
        return _shaped(source, places.shape)
    if source.ndim == 2 and np.array_equal(places, numbers.T):
        return source.T
    box = tuple(
        slice(int(i.min()), int(i.max()) + 1) for i in np.unravel_index(places, source.shape)
    )
    if np.array_equal(numbers[box].ravel(), places.ravel()):
        whole = (
            slice(None) if s == slice(0, n) else s for s, n in zip(box, source.shape, strict=True)
        )
        return _shaped(source[tuple(whole)], places.shape)
    return _shaped(_shaped(source, (source.size,))[places.ravel()], places.shape)


def _product(node: Node, left: Batch, right: Batch, count: int) -> Node:
    a, b = (argument.shape for argument in node.args)
    L, R = left.expression, right.expression
    if node.size == 1 and a and b:  # an inner product
        size = node.args[0].size
        u, v = (
            _shaped(s.expression, (count, size) if s.varies else (size,)) for s in (left, right)
        )
        if left.varies and right.varies:
            return _shaped(cp.sum(cp.multiply(u, v), axis=1), (count, *node.shape))
        return _shaped(u @ v if left.varies else v @ u, (count, *node.shape))
    if not right.varies and len(b) <= 2:
        return _shaped(_shaped(L, (L.size // a[-1], a[-1])) @ R, (count, *node.shape))
    if not left.varies and len(a) == 2 and node.args[1].size == a[1]:
        return _shaped(_shaped(R, (count, a[1])) @ L.T, (count, *node.shape))
    if not left.varies and len(a) == 1 and len(b) == 2:
        columns = _shaped(cp.swapaxes(R, 1, 2), (count * b[1], b[0]))
        return _shaped(columns @ L, (count, *node.shape))
    if (len(a), len(b)) == (2, 1):
        return cp.sum(cp.multiply(L, right.aligned(2)), axis=2)
    if (len(a), len(b)) == (1, 2):
        return cp.sum(cp.multiply(_shaped(L, (count, *a, 1)), R), axis=1)
    raise Unbatchable


def _reduced(node: Node, args: list[Batch], count: int) -> Any:
    name, inner = kind(node), node.args[0]
    if node.size != 1 or any(argument.varies for argument in args[1:]) or not inner.size:
        raise Unbatchable
    rows = _shaped(args[0].expression, (count, inner.size))
    if name in REDUCTIONS:
        return REDUCTIONS[name](rows, axis=1)
    if name == "Pnorm" and node.original_p == 2:
        return cp.pnorm(rows, 2, axis=1)
    if name == "quad_over_lin":
        return cp.quad_over_lin(rows, args[1].expression, axis=1)
    raise Unbatchable
