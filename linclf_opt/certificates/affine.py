"""Read an affine cvxpy expression as a matrix on (1, x), with one row an entry in C order.

cvxpy's own compiler rounds as it goes: it takes 1e16*x + x - 1e16*x for 0. This one does not.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..arithmetic.matrices import Matrix
from ..arithmetic.numbers import Numbers
from ..errors import NotCoveredError
from ..expressions.graphs import is_square
from ..expressions.tree import Node, dense, kind
from ..inputs import Array
from .constants import atom_of_constants

SQUARES = 2**30  # columns from here on stand for the values of squares in the objective
REARRANGING = (
    *("index", "special_index", "reshape", "transpose", "Promote", "broadcast_to"),
    *("Hstack", "Vstack", "Concatenate", "diag_vec", "diag_mat", "upper_tri", "real", "conj"),
)


class Reader:
    def __init__(self) -> None:
        self.width = 1
        self.variables: dict[int, tuple[Node, Array]] = {}  # each entry's column, or 0 for a zero
        self.squares: list[tuple[Node, Array]] = []
        self._read: dict[int, tuple[Node, Matrix]] = {}

    def __call__(self, node: Node, shape: tuple[int, ...] | None = None) -> Matrix:
        """The node's matrix, broadcast to `shape` if that is given."""
        if id(node) not in self._read:
            self._read[id(node)] = node, self._matrix(node)  # holding it keeps the id its own
        matrix = self._read[id(node)][1]
        if shape is None or np.prod(shape) == matrix.height:
            return matrix
        return matrix[np.broadcast_to(_numbered(node), shape).ravel()]

    def read_below(self, root: Node) -> Matrix:
        """The same as a call, but from the leaves up, so that a deep tree needs no deep stack."""
        waiting, order, seen = [(root, False)], [], set(self._read)
        while waiting:
            node, ready = waiting.pop()
            if ready:
                order.append(node)
            elif id(node) not in seen:
                seen.add(id(node))
                waiting += [(node, True), *((a, False) for a in reversed(node.args) if a.args)]
        for node in order:
            self(node)
        return self(root)

    def weights_of_squares(self, row: Matrix) -> Matrix:
        """The weight that this row gives each entry of each square, as a column."""
        weights = row.where(row.columns >= SQUARES)
        weights = replace(weights, columns=weights.columns - SQUARES)
        return weights.transposed(sum(node.size for node, _ in self.squares))

    def _matrix(self, node: Node) -> Matrix:
        name = kind(node)
        if hasattr(node, "exact_entries"):  # we computed it, and its floats are rounded
            return node.exact_entries
        if not node.args:
            return _constant(node.value) if node.is_constant() else self._variable(node)
        if not node.size:
            return Matrix.stack([])
        if name == "AddExpression":
            return Matrix.total([self(term, node.shape) for term in node.args])
        if name == "NegExpression":
            return -self(node.args[0])
        if name.endswith("_wrap"):
            return self(node.args[0])
        if name in REARRANGING:
            return self._rearranged(node)
        if name in ("Sum", "Trace"):
            return self._summed(node)
        if name in ("multiply", "DivExpression", "MulExpression", "kron", "conv", "convolve"):
            return self._product(node)
        if node.is_constant():
            return atom_of_constants(node, [*map(self, node.args)])
        if not is_square(node):
            raise NotCoveredError(f"{name} is not covered")
        first = SQUARES + sum(square.size for square, _ in self.squares)
        self.squares.append((node, first + np.arange(node.size)))
        return Matrix.picking(self.squares[-1][1])

    def _variable(self, variable: Node) -> Matrix:
        if variable.id in self.variables:  # a copy, which to cvxpy is the same variable
            return self(self.variables[variable.id][0])
        places, marks = _numbered(variable), variable.attributes
        if marks["symmetric"] or marks["PSD"] or marks["NSD"]:
            places = np.minimum(places, np.swapaxes(places, -1, -2))
        live = np.eye(*variable.shape) > 0 if marks["diag"] else places >= 0
        if variable.sparse_idx is not None:
            live[:] = False
            live[variable.sparse_idx] = True
        live, columns = np.ravel(live), np.zeros(variable.size, int)
        columns[live] = self.width + np.unique(places.ravel()[live], return_inverse=True)[1]
        self.width = max(self.width, int(columns.max(initial=0)) + 1)
        self.variables[variable.id] = variable, columns.reshape(variable.shape)
        return Matrix.of_integers(np.flatnonzero(live), columns[live], 1, variable.size)

    def _rearranged(self, node: Node) -> Matrix:
        """Apply the atom to the numbers of the entries. It gives 0 for an entry that is zero."""
        starts = np.cumsum([1, *(argument.size for argument in node.args)])
        numbers = [_numbered(a) + float(start) for a, start in zip(node.args, starts, strict=False)]
        sources = np.ravel(dense(node.numeric(numbers))).astype(int) - 1
        whole, live = Matrix.stack([*map(self, node.args)]), np.flatnonzero(sources >= 0)
        if len(sources) == whole.height and (sources == np.arange(whole.height)).all():
            return whole
        picked = whole[sources[live]]
        return Matrix(live[picked.rows], picked.columns, picked.entries, node.size)

    def _summed(self, node: Node) -> Matrix:
        argument = node.args[0]
        matrix, axis = self(argument), (-2, -1) if kind(node) == "Trace" else node.axis
        if kind(node) == "Trace":
            i, j = np.divmod(matrix.rows % argument.shape[-1] ** 2, argument.shape[-1])
            matrix = matrix.where(i == j)
        rows = totals(argument.shape, axis)[matrix.rows]
        return Matrix.summed(rows, matrix.columns, matrix.entries, node.size)

    def _product(self, node: Node) -> Matrix:
        """The constant factor becomes a matrix that acts on the other factor's entries."""
        name, (left, right) = kind(node), node.args
        fixed = int(name == "DivExpression" or not left.is_constant())
        if name in ("multiply", "DivExpression") or not (left.ndim and right.ndim):
            factor = self(node.args[fixed], node.shape)
            other = self(node.args[1 - fixed], node.shape)
            if name == "DivExpression" and len(factor.rows) < node.size:
                raise NotCoveredError("the problem divides by zero")
            entries = factor.entries.reciprocal() if name == "DivExpression" else factor.entries
            return Matrix(factor.rows, factor.rows, entries, node.size) @ other

        shapes = [left.shape, right.shape]
        if name == "MulExpression":  # as stacks of matrices
            a, b = (1, *left.shape)[left.ndim > 1 :], (*right.shape, 1)[: max(2, right.ndim)]
            batch = np.broadcast_shapes(a[:-2], b[:-2])
            shapes = [(*batch, *a[-2:]), (*batch, *b[-2:])]
        wide = [None if a.ndim < 2 and len(s) < 3 else s for a, s in zip(node.args, shapes)]  # noqa: B905
        if name == "MulExpression" and right.ndim == 1 and wide[1]:
            wide[1] = wide[1][:-1]
        factor, other = (self(node.args[side], wide[side]) for side in (fixed, 1 - fixed))
        out, inner = _pairings(name, shapes, fixed, factor.rows[:, None], other.height)
        count = out.shape[1]
        entries = factor.entries if count == 1 else factor.entries[np.arange(out.size) // count]
        return Matrix.summed(out.ravel(), inner.ravel(), entries, node.size) @ other


def _pairings(name: str, shapes: list, fixed: int, own: Array, size: int) -> tuple[Array, Array]:
    """For each of the constant's entries: the results that it adds to, and its partners."""
    if name == "MulExpression":
        (m, k), n = shapes[0][-2:], shapes[1][-1]
        if fixed == 0:
            line, j = np.divmod(own, k)
            return line * n + np.arange(n), (line // m * k + j) * n + np.arange(n)
        (batch, j), column = np.divmod(own // n, k), own % n
        lines = batch * m + np.arange(m)
        return lines * n + column, lines * k + j
    partners = np.broadcast_to(np.arange(size), (len(own), size))
    if name != "kron":
        return own + partners, partners
    first, second = (partners, own) if fixed else (own, partners)
    (_, n), (p, q) = shapes
    return ((first // n * p + second // q) * n + first % n) * q + second % q, partners


def totals(shape: tuple[int, ...], axis: Any) -> Array:
    """For each entry, the number of the total to which it adds in a sum over these axes."""
    kept = np.ones(len(shape), int) if axis is None else np.array(shape, int)
    if axis is not None and shape:
        kept[np.atleast_1d(axis)] = 1
    return np.broadcast_to(np.arange(kept.prod()).reshape(kept), shape).ravel()


def _numbered(node: Node) -> Array:
    return np.arange(node.size).reshape(node.shape)


def _constant(value: Any) -> Matrix:
    if sp.issparse(value):
        value = sp.coo_array(value)
        rows, entries = np.ravel_multi_index(value.coords, value.shape), value.data
        rows, entries = rows[entries != 0], entries[entries != 0]
    else:
        rows = np.flatnonzero(value)
        entries = np.ravel(value)[rows]
    if not np.isfinite(entries).all():
        raise NotCoveredError("infinity is covered only as one whole side of an inequality")
    size = int(np.prod(np.shape(value)))
    return Matrix.summed(rows, np.zeros(len(rows), int), Numbers.of_decimals(entries), size)
