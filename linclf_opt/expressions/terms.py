"""Print sums and products as a textbook would: with signs and numbers in front of each term."""

import re
from abc import ABC, abstractmethod

from .forms import flattened, plain_number
from .indexing import Index, bare, is_matrix, is_row, is_uniform
from .names import Names
from .pieces import ATOM, POWER, PRODUCT, SUM, Piece, ones, subscripted, times, transpose, wrapped
from .tree import Node, given_name, kind, summands

Scaled = tuple[float, Piece]  # a number, and what it multiplies


class TermPrinter(ABC):
    def __init__(self, names: Names) -> None:
        self.names = names
        self.pulled = 1.0  # numbers that the current term's operands have handed up

    @abstractmethod
    def atom(self, node: Node, index: Index | None) -> Piece:
        """Any node that is not a sum, an entrywise product or plain data."""

    def __call__(self, node: Node, index: Index | None = None) -> str:
        return self.piece(node, index)[0]

    def piece(self, node: Node, index: Index | None = None) -> Piece:
        parts = []
        for sign, term in summands(node):
            factor, rest = self.scaled(term, index)
            rest = rest if index else _repeated(rest, term, node)
            if factor and rest[0] != "0":
                parts.append((sign * factor < 0, times(self.names.number(abs(factor)), rest)))
        if not parts:
            return "0", ATOM
        if len(parts) == 1 and not parts[0][0]:
            return parts[0][1]
        if len(parts) == 2 and parts[0][0] and not parts[1][0]:
            parts.reverse()
        signed = (f"{'-' if negative else '+'} {wrapped(p, PRODUCT)}" for negative, p in parts)
        return re.sub(r"^\+ |^(-) ", r"\1", " ".join(signed)), SUM

    def whole(self, node: Node) -> Piece:
        """Where the size matters, as in a norm: a repeated scalar must not pass for one."""
        return _filled(self.piece(node), node)

    def operand(self, node: Node, index: Index | None = None) -> Piece:
        """An operand of something linear, whose sign and number can go in front of the term."""
        factor, rest = self.scaled(node, index)
        self.pulled *= factor
        return rest if index else _filled(_repeated(rest, bare(node), node), node)

    def scaled(self, node: Node, index: Index | None) -> Scaled:
        node = bare(node)
        if (number := plain_number(node)) is not None:
            return number, ("1", ATOM)
        if index and not index.varies(node):
            return self.scaled(flattened(node), None)  # the same row for every i, as a vector
        name = kind(node)
        if name == "NegExpression":
            factor, rest = self.scaled(node.args[0], index)
            return -factor, rest
        if name == "multiply":
            return self._product(node, index)
        if name == "DivExpression":
            (a, top), (b, bottom) = (self.scaled(argument, index) for argument in node.args)
            if not index:
                pairs = zip((top, bottom), node.args, strict=True)
                top, bottom = (_repeated(piece, bare(part), node) for piece, part in pairs)
            fraction = rf"\frac{{{top[0]}}}{{{bottom[0]}}}", PRODUCT
            return a / b, top if bottom[0] == "1" else fraction
        if name == "Constant" and not given_name(node) and not hasattr(node, "inverse_of"):
            return self._data(node, index)
        if name == "AddExpression":
            terms = [(sign, term) for sign, term in summands(node) if plain_number(term) != 0]
            if len(terms) != 1:
                return 1.0, self.piece(node, index)
            factor, rest = self.scaled(terms[0][1], index)  # cvxpy stores x >= 0 as 0 - x <= 0
            return terms[0][0] * factor, rest
        outer, self.pulled = self.pulled, 1.0
        rest = self.atom(node, index)
        factor, self.pulled = self.pulled, outer
        return factor, rest

    def entry(self, whole: Piece, node: Node, index: Index | None) -> Piece:
        if index is None:
            return whole
        if not is_matrix(node):
            return subscripted(whole, index.letter)
        by_rows = index.across == whole[0].endswith(r"^\top")
        if re.fullmatch(r"\w\^\\top", whole[0]):
            whole = whole[0][0], ATOM
        if (
            by_rows
            and re.fullmatch("[A-Z]", whole[0])
            and whole[0].lower() not in {*self.names.taken, *"eijk"}
        ):
            return subscripted((whole[0].lower(), ATOM), index.letter)
        columns = not by_rows if len(whole[0]) == 1 else index.across
        return subscripted(whole, f":,{index.letter}" if columns else f"{index.letter},:")

    def _product(self, node: Node, index: Index | None) -> Scaled:
        (a, left), (b, right) = (self.scaled(argument, index) for argument in node.args)
        factors = [bare(argument) for argument in node.args]
        scalar = [is_uniform(x) or (index is not None and x.ndim == 1) for x in factors]
        if any(scalar) or "1" in (left[0], right[0]):
            return a * b, times(right, left) if scalar == [False, True] else times(left, right)
        if not index:
            left, right = _repeated(left, factors[0], node), _repeated(right, factors[1], node)
        return a * b, (rf"{wrapped(left, POWER)} \circ {wrapped(right, POWER)}", SUM)

    def _data(self, node: Node, index: Index | None) -> Scaled:
        factor, whole, entry = self.names.array(node.value)
        if not index:
            return factor, transpose(whole) if is_row(node) else whole
        if not entry or index.across:
            return factor, self.entry(whole, node, index)
        entry = re.sub(r"(?<=[_{])i+\b", lambda found: index.letter * len(found[0]), entry)
        return factor, (entry, PRODUCT if " " in entry else ATOM)


def _filled(piece: Piece, node: Node) -> Piece:
    """A scalar that stands for a whole array, as a product with ones."""
    if node.size == 1 or piece[0] == "0" or not is_uniform(node):
        return piece
    return ones(node.shape) if piece[0] == "1" else (times(piece, ones(node.shape))[0], SUM)


def _repeated(piece: Piece, part: Node, whole: Node) -> Piece:
    """A row or column that is broadcast to a matrix, as a product with ones."""
    if whole.ndim != 2 or not 1 < part.size < whole.size:
        return piece
    if part.shape[-1] == 1:
        return times(piece, transpose(ones(())))
    return times(ones(()), piece if is_row(part) else transpose(piece))
