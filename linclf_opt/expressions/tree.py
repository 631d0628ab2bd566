"""Small questions about a cvxpy expression tree."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.atom import Atom
from cvxpy.atoms.axis_atom import AxisAtom

from ..inputs import Array

Node: TypeAlias = Any  # an expression, a constraint or an objective

INEQUALITIES = {"Inequality": 1, "NonPos": 1, "NonNeg": -1}  # the sign that makes it g(x) <= 0
EQUALITIES = {"Equality": 1, "Zero": 1}


def sense(problem: cp.Problem) -> int:
    """The sign that makes the objective one to minimise."""
    return 1 if isinstance(problem.objective, cp.Minimize) else -1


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
    unnamed = kind(node) == "Constant" and not given_name(node)
    return unnamed and bool(np.all(dense(node.value) == 1))


def summands(node: Node, sign: int = 1) -> list[tuple[int, Node]]:
    """The signed terms of a sum, looking through negation and broadcasting."""
    node = unbroadcast(node)
    if isinstance(node, AddExpression):
        return [term for argument in node.args for term in summands(argument, sign)]
    if kind(node) == "NegExpression":
        return summands(node.args[0], -sign)
    return [(sign, node)]


def atom_domains(root: Node) -> list[Node]:
    """The constraints that atoms such as inv_pos imply. cvxpy evaluates them outside these too."""
    atoms = (node for argument in root.args for node in walk(argument) if node.args)
    return [c for atom in atoms for c in atom._domain() if c.variables()]


def magnitude(node: Node) -> Array:
    """The size of each entry if no terms cancelled: the yardstick for its errors."""
    if isinstance(node, cp.Variable):
        # A solver's noise in one entry grows with the largest, but must not hide a plain error.
        sizes = abs(dense(node.value))
        return np.maximum(sizes, min(sizes.max(), 1 + 1e-4 * sizes.max()))
    if isinstance(node, AffAtom):
        return abs(node.numeric([magnitude(argument) for argument in node.args]))
    return abs(node.value)


def entries(leaf: Node) -> Array:
    """The numbers that a constant stores."""
    return leaf.value.data if sp.issparse(leaf.value) else np.asarray(leaf.value)


def constant_sizes(problem: cp.Problem) -> list[float]:
    """The scales in the problem's data: each array's largest entry, and how much it varies."""
    sizes = []
    for leaf in (*problem.constants(), *problem.parameters()):
        value = entries(leaf).astype(float, copy=False)
        if value.size and 0 < (size := abs(value).max()) < np.inf:
            spreads = [np.ptp(value, axis=axis).max() for axis in range(value.ndim)]
            sizes += [size, *(spread for spread in spreads if spread > 1e-14 * size)]
    return [float(size) for size in sizes]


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
    text = ""
    if all(leaf.size <= 4 for leaf in constraint.constants()):
        with suppress(TypeError):  # cvxpy cannot print x[None]
            text = " ".join(str(constraint).split())
    return f"constraint {position}" + (f" ({text})" if 0 < len(text) <= 60 else "")


def backend(problem: cp.Problem) -> str | None:
    """How to compile it. cvxpy's default is quickest, but quadratic in a tall matrix's height."""

    def repeats(node: Node) -> int:
        """How many rows, or columns, get the same operation."""
        if kind(node) == "MulExpression" and node.variables():
            side = 1 if node.args[0].is_constant() else 0
            return node.args[side].shape[side] if node.args[side].ndim == 2 else 0
        by_axis = isinstance(node, AxisAtom) and kind(node) not in ("Sum", "Pnorm", "quad_over_lin")
        return node.size if by_axis else 0

    large = (node for node in nodes(problem) if isinstance(node, Atom) and node.size > 1000)
    return cp.COO_CANON_BACKEND if any(repeats(node) > 1000 for node in large) else None
