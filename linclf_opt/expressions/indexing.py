"""When a node prints entry by entry.

A node prints whole, or as its i-th entry where a textbook would use an index: in a sum, or in a
constraint on each point. The i-th entry of a matrix is its row, or in `across` mode its column.
"""

from copy import copy
from dataclasses import dataclass
from math import prod

from cvxpy.atoms.elementwise.elementwise import Elementwise

from .forms import filled
from .tree import Node, kind, unbroadcast

TRANSPARENT = ("psd_wrap", "nsd_wrap", "symmetric_wrap", "nonneg_wrap", "conj", "real")
REDUCTIONS = ("Sum", "quad_over_lin", "Pnorm", "norm1", "norm_inf", "log_sum_exp", "max", "min")
ARITHMETIC = ("AddExpression", "NegExpression", "multiply", "DivExpression")


@dataclass(frozen=True)
class Index:
    letter: str
    shape: tuple[int, ...]  # of the thing whose entry is wanted
    across: bool = False

    def varies(self, node: Node) -> bool:
        """Whether the node differs from entry to entry, rather than being repeated."""
        shape = (1,) * (len(self.shape) - node.ndim) + node.shape
        return node.size > 1 and shape[self.across] > 1


def bare(node: Node) -> Node:
    """Without the wrappers that do not print."""
    while kind(node := unbroadcast(node)) in TRANSPARENT:
        node = node.args[0]
    return node


def broadcast(node: Node, index: Index | None = None) -> list[Node]:
    """The arguments, where a row or column that is repeated to fill a matrix shows that it is."""
    repeated = (
        not index and len(node.shape) == 2 and 1 < part.size < prod(node.shape)
        for part in node.args
    )
    pairs = zip(node.args, repeated, strict=True)
    return [filled(part, node.shape) if fills else part for part, fills in pairs]


def is_row(node: Node) -> bool:
    return node.ndim == 2 and node.shape[0] == 1 < node.shape[1]


def is_matrix(node: Node) -> bool:
    return node.ndim == 2 and min(node.shape) > 1


def is_uniform(node: Node) -> bool:
    """Whether every entry is the same scalar."""
    node = bare(node)
    entrywise = kind(node) in ARITHMETIC or isinstance(node, Elementwise)
    return node.size == 1 or (entrywise and all(map(is_uniform, node.args)))


def along_axis(node: Node) -> bool:
    return kind(node) in REDUCTIONS and node.size > 1 and node.args[0].ndim == 2


def without_kept_axis(node: Node) -> Node:
    """A reduction with keepdims, as a reshaped vector."""
    vector = copy(node)
    vector.keepdims = False
    return vector.copy().reshape(node.shape, order="F")


def wants_index(node: Node) -> bool:
    """Whether a vector reads better entry by entry."""
    node = bare(node)
    if node.size == 1 or node.ndim != 1 or not node.args:
        return False
    if along_axis(node) or isinstance(node, Elementwise):
        return True
    if kind(node) == "multiply" and all(bare(factor).size > 1 for factor in node.args):
        return True
    return kind(node) in ARITHMETIC and any(map(wants_index, node.args))
