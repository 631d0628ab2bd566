"""Move a weight across an affine operation: <w, A(x)> = <A'(w), x>."""

from collections.abc import Callable, Iterator

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from .forms import Form, filled, only_reshapes, plain_number, product, reshaped
from .tree import Node, dense, kind, unbroadcast

Adjoint = Callable[[Node, Form], Iterator[tuple[Node, Form]]]


def transposed(node: Node) -> Node:
    return node.args[0] if kind(node) == "transpose" and node.ndim == 2 else node.T


def spread(node: Node, weight: Form) -> Form:
    """The weight of a reduction such as a sum along an axis, as that of each of its entries."""
    inner = node.args[0].shape
    if node.axis is None or node.size == 1:
        return weight.collapsed(node.shape, ())
    axes = np.atleast_1d(node.axis) % len(inner)
    kept = tuple(1 if axis in axes else k for axis, k in enumerate(inner))
    return _moved(weight, node.shape, lambda w: reshaped(w, kept))


def _moved(weight: Form, shape: tuple, move: Callable[[Node], Node]) -> Form:
    """A scalar weighs every entry alike, wherever they go."""
    return weight.map(lambda w: w if w is None or not w.ndim else move(filled(w, shape)))


def _add(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    yield from ((argument, weight.collapsed(node.shape, argument.shape)) for argument in node.args)


def _negate(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    yield node.args[0], -weight


def _sum(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    yield node.args[0], spread(node, weight)


def _multiply(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    data, other = node.args if node.args[0].is_constant() else node.args[::-1]
    yield other, weight.times(data).collapsed(node.shape, other.shape)


def _divide(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    number, divisor = plain_number(node.args[1]), unbroadcast(node.args[1])
    if number:
        moved = weight * (1 / number)
    else:
        moved = weight.map(lambda w: (1 if w is None else w) / divisor)
    yield node.args[0], moved.collapsed(node.shape, node.args[0].shape)


def _matmul(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    left, right = node.args
    on_left = left.is_constant()
    data, other = (left, right) if on_left else (right, left)

    def move(w: Node) -> Node:
        if node.ndim == 0:
            return product(w, data)
        w = filled(w, node.shape)
        if data.ndim == 1:
            return cp.outer(data, w) if on_left else cp.outer(w, data)
        if on_left:
            return transposed(data) @ w
        return data @ w if other.ndim == 1 else w @ transposed(data)

    yield other, weight.map(move)


def _trace(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    yield node.args[0], weight.times(cp.Constant(sp.eye_array(node.args[0].shape[0], format="csc")))


def _cumsum(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    steps = [-1 if axis == node.axis % node.ndim else 1 for axis in range(node.ndim)]
    back = tuple(slice(None, None, step) for step in steps)
    backwards = weight.map(lambda w: filled(w, node.shape)[back])
    yield node.args[0], backwards.map(lambda w: cp.cumsum(w, axis=node.axis)[back])


def _rearrange(node: Node, weight: Form) -> Iterator[tuple[Node, Form]]:
    """For any operation that only moves entries: follow where each one goes."""
    first = node.args[0]
    if back := _inverse(node):
        yield first, _moved(weight, node.shape, back)
    elif kind(node) in ("diag_mat", "diag_vec") and node.k == 0 and min(node.size, first.size) > 1:
        yield first, weight.map(lambda w: cp.diag(filled(w, node.shape)))
    else:
        for position, argument in enumerate(node.args):
            yield argument, _gathered(node, position, weight)


def _inverse(node: Node) -> Callable[[Node], Node] | None:
    """The operation that puts the entries back, if it has a name of its own."""
    shape = node.args[0].shape
    if only_reshapes(node):
        return lambda w: reshaped(w, shape)
    if kind(node) == "reshape":
        return lambda w: cp.reshape(w, shape, order=node.order)
    if kind(node) == "transpose" and node.ndim == 2 and tuple(node.axes or (1, 0)) == (1, 0):
        return transposed
    return None


def _gathered(node: Node, position: int, weight: Form) -> Form:
    """Number one argument's entries, and see where the node puts them."""
    argument, numbered = node.args[position], [np.zeros(a.shape) for a in node.args]
    numbered[position] = 1.0 + np.arange(argument.size).reshape(argument.shape, order="F")
    source = dense(node.numeric(numbered)).ravel(order="F").astype(int)
    used = np.flatnonzero(source)
    entries = np.ones(len(used)), (source[used] - 1, used)
    back = cp.Constant(sp.csc_array(entries, (argument.size, node.size)))
    flat = weight.map(lambda w: cp.vec(filled(w, node.shape), order="F"))
    return flat.map(lambda w: reshaped(back @ w, argument.shape))


ADJOINTS: dict[str, Adjoint] = {
    "AddExpression": _add,
    "NegExpression": _negate,
    "Sum": _sum,
    "multiply": _multiply,
    "DivExpression": _divide,
    "MulExpression": _matmul,
    "Trace": _trace,
    "cumsum": _cumsum,
    **dict.fromkeys(
        ("Promote", "broadcast_to", "conj", "real", "psd_wrap", "symmetric_wrap"), _add
    ),
    **dict.fromkeys(("index", "special_index", "reshape", "transpose", "upper_tri"), _rearrange),
    **dict.fromkeys(("Hstack", "Vstack", "Concatenate", "diag_mat", "diag_vec"), _rearrange),
}
