"""Small questions about a cvxpy expression tree."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.affine_atom import AffAtom

from ..inputs import Array

Node: TypeAlias = Any  # an expression, a constraint or an objective

INEQUALITIES = {"Inequality": 1, "NonPos": 1, "NonNeg": -1}  # the sign that makes it g(x) <= 0
EQUALITIES = {"Equality": 1, "Zero": 1}


def kind(node: Node) -> str:
    """The node's class name. Several of the classes are not exported, so tables key on this."""
    return type(node).__name__.removesuffix("Approx")


def walk(node: Node) -> Iterator[Node]:
    yield node
    for argument in node.args:
        yield from walk(argument)


def nodes(problem: cp.Problem) -> Iterator[Node]:
    for root in (problem.objective, *problem.constraints):
        yield from walk(root)


def dense(value: Any) -> Array:
    return value.toarray() if sp.issparse(value) else np.asarray(value)


def unbroadcast(node: Node) -> Node:
    """The node without the wrappers that cvxpy adds to make shapes match."""
    while True:
        if kind(node) in ("Promote", "broadcast_to"):
            node = node.args[0]
        elif kind(node) == "MulExpression" and node.ndim == 2 and node.args[0].shape[1:] == (1,):
            # A column or a row is repeated by a product with ones.
            ones = [_is_ones(factor) for factor in node.args]
            if not any(ones):
                return node
            node = node.args[1] if ones[0] else node.args[0]
        else:
            return node


def _is_ones(node: Node) -> bool:
    return kind(node) == "Constant" and not given_name(node) and bool(np.all(dense(node.value) == 1))


def summands(node: Node, sign: int = 1) -> list[tuple[int, Node]]:
    """The signed terms of a sum, looking through negation and broadcasting."""
    node = unbroadcast(node)
    if isinstance(node, AddExpression):
        return [term for argument in node.args for term in summands(argument, sign)]
    if kind(node) == "NegExpression":
        return summands(node.args[0], -sign)
    return [(sign, node)]


def magnitude(node: Node) -> Array:
    """The size of each entry if no terms cancelled: the yardstick for its errors."""
    if isinstance(node, cp.Variable):
        return np.full(node.shape, abs(node.value).max() if node.ndim else abs(node.value))
    if isinstance(node, AffAtom):
        return abs(node.numeric([magnitude(argument) for argument in node.args]))
    return abs(node.value)


def constant_sizes(problem: cp.Problem) -> list[float]:
    """The largest entry of each nonzero piece of data in the problem."""
    leaves = (*problem.constants(), *problem.parameters())
    sizes = [float(np.max(abs(leaf.value))) for leaf in leaves if leaf.size]
    return [size for size in sizes if 0 < size < np.inf]


def given_name(leaf: Node) -> str | None:
    """The name that the user gave to a variable, constant or parameter, if any."""
    if isinstance(leaf, cp.Constant):
        return leaf._name
    return None if leaf.name() in (f"var{leaf.id}", f"param{leaf.id}") else leaf.name()


def multiplier_name(constraint: Node) -> str | None:
    """A label names its multiplier. In "alpha: inside the ball", the part before the colon does."""
    return constraint.label.partition(":")[0].strip() if constraint.label else None


def describe(constraint: Node, position: int) -> str:
    if constraint.label:
        return f"constraint {constraint.label!r}"
    # Printing a large constant is slow and unreadable.
    small = all(leaf.size <= 4 for leaf in constraint.constants())
    text = " ".join(str(constraint).split()) if small else ""
    return f"constraint {position}" + (f" ({text})" if 0 < len(text) <= 60 else "")


def indefinite_form(problem: cp.Problem) -> bool:
    """Whether a `psd_wrap` in the problem vouches for a matrix that is not semidefinite."""
    for node in nodes(problem):
        if kind(node) in ("psd_wrap", "nsd_wrap") and node.is_constant():
            matrix = dense(node.value) * (1 if kind(node) == "psd_wrap" else -1)
            shift = 1e-13 * len(matrix) * (abs(matrix).max() or 1)
            try:
                np.linalg.cholesky((matrix + matrix.T) / 2 + shift * np.eye(len(matrix)))
            except np.linalg.LinAlgError:
                return True
    return False
