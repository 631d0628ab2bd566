"""Print a cvxpy expression as amsmath: how each kind of atom reads."""

import re

import cvxpy as cp
from cvxpy.atoms.elementwise.elementwise import Elementwise

from .forms import only_reshapes, plain_number
from .indexing import (
    REDUCTIONS,
    Index,
    along_axis,
    bare,
    broadcast,
    is_matrix,
    is_row,
    is_uniform,
    wants_index,
    without_kept_axis,
)
from .pieces import (
    ATOM,
    POWER,
    PRODUCT,
    SUM,
    Piece,
    applied,
    ones,
    subscripted,
    times,
    transpose,
    wrapped,
)
from .symbols import symbol, text
from .terms import TermPrinter
from .tree import Node, given_name, kind, walk

NORMS = {"norm1": "_1", "norm_inf": r"_\infty", "sigma_max": "_2", "normNuc": "_*"}
OPERATORS = {
    "Trace": r"\operatorname{tr}",
    "diag_mat": r"\operatorname{diag}",
    "diag_vec": r"\operatorname{Diag}",
    "log_det": r"\log\det",
    "lambda_max": r"\lambda_{\max}",
    "GeoMean": r"\operatorname{geomean}",
    "HuberAtom": r"\operatorname{huber}",
    **{name: "\\" + name[:3] for name in ("exp", "log", "max", "min", "maximum", "minimum")},
}


def _operator(name: str) -> str:
    return OPERATORS.get(name) or text(name, "operatorname")


class Printer(TermPrinter):
    def atom(self, node: Node, index: Index | None) -> Piece:
        name, args = kind(node), node.args
        if not args:
            return self.entry(self._leaf(node), node, index)
        if only_reshapes(node):
            return self._reshaped(node, index)
        if isinstance(node, Elementwise):
            return self._elementwise(node, index)
        if along_axis(node) and node.ndim == 2:
            return self.operand(without_kept_axis(node), index)
        if name in REDUCTIONS and (index or not along_axis(node)):
            return self._reduction(node, index)
        if name == "Sum" and not any(isinstance(n, Elementwise) for n in walk(args[0])):
            matrix = self.whole(args[0])
            return times(transpose(matrix) if node.axis == 0 else matrix, ones(()))
        if name in REDUCTIONS:
            return rf"\big({self(node, Index('i', node.shape))}\big)_i", ATOM
        if index and name == "transpose" and node.ndim == 2:
            return self.piece(args[0], Index(index.letter, args[0].shape, not index.across))
        if index and name == "MulExpression" and (args[0].ndim, args[1].ndim) == (2, 1):
            row = self.operand(args[0], Index(index.letter, args[0].shape))
            return times(row if row[0].endswith(",:}") else transpose(row), self.operand(args[1]))
        return self.entry(self._function(node), node, index)

    def _leaf(self, node: Node) -> Piece:
        if hasattr(node, "written"):  # a function that only numpy has
            return node.written()
        if hasattr(node, "inverse_of"):
            return wrapped(self.piece(node.inverse_of), ATOM) + "^{-1}", POWER
        if isinstance(node, cp.Variable):
            return self.names.variable(node), ATOM
        name = given_name(node)
        return symbol(name) if name else self.names.fresh(node.id, "pqh"), ATOM

    def _reshaped(self, node: Node, index: Index | None) -> Piece:
        inner = node.args[0]
        if index:
            shape = inner.shape if inner.ndim < 2 else index.shape
            return self.piece(inner, Index(index.letter, shape, index.across and inner.ndim == 2))
        turned = is_row(node) != is_row(inner) and node.ndim == 2
        return transpose(self.operand(inner)) if turned else self.operand(inner)

    def _function(self, node: Node) -> Piece:
        """An atom that takes its arguments whole."""
        name, args = kind(node), node.args
        if name == "MulExpression" and node.ndim == 0:
            return self._dot(*args)
        if name == "MulExpression":
            left, right = self.operand(args[0]), self.operand(args[1])
            return times(transpose(right), left) if args[0].ndim == 1 else times(left, right)
        if name == "transpose":
            same = isinstance(args[0], cp.Variable) and args[0].is_symmetric()
            return self.operand(args[0]) if same else transpose(self.operand(args[0]))
        if name in ("QuadForm", "MatrixFrac"):
            return self._quadratic(node)
        if name in NORMS:
            return rf"\|{self.whole(args[0])[0]}\|{NORMS[name]}", POWER
        if name in ("index", "special_index"):
            return self._indexed(node)
        if name in ("Hstack", "Vstack"):
            joint = " & " if name == "Hstack" and node.ndim > 1 else r" \\ "
            shown = args if len(args) <= 4 else [args[0], None, args[-1]]
            cells = [r"\cdots" if a is None else self._block(a, name == "Vstack") for a in shown]
            return rf"\begin{{bmatrix}} {joint.join(cells)} \end{{bmatrix}}", ATOM
        parts = [self.whole(argument) for argument in args]
        if name == "reshape" and node.ndim == 1:
            by_rows = node.order == "C" and is_matrix(args[0])
            return applied(_operator("vec"), (transpose(parts[0]) if by_rows else parts[0])[0])
        return applied(_operator(name), *(part[0] for part in parts), *self._options(node))

    def _block(self, node: Node, as_row: bool) -> str:
        vector = node.ndim == 1 and node.size > 1
        return (transpose(self.whole(node)) if as_row and vector else self.whole(node))[0]

    def _options(self, node: Node) -> list[str]:
        """What an atom takes besides expressions."""
        options = []
        if k := getattr(node, "k", 0):
            options.append(self._number(k))
        if kind(node) == "GeoMean" and len(set(node.p)) > 1:
            options.append(self(cp.Constant(node.p)))
        if getattr(node, "axis", None) in (0, 1) and node.args[0].ndim == 2:
            options.append(text("by rows" if node.axis else "by columns"))
        return options

    def _number(self, value: float) -> str:
        return ("-" if value < 0 else "") + self.names.number(abs(value))[0]

    def _quadratic(self, node: Node) -> Piece:
        x, P = (wrapped(self.whole(node.args[0]), POWER), ATOM), node.args[1]
        if kind(node) == "MatrixFrac":
            P = wrapped(self.piece(P), ATOM) + "^{-1}", POWER
        else:
            P = self.operand(P)
        form = times(transpose(x), P, x)
        if min(node.args[0].shape[1:], default=1) > 1:
            return rf"\operatorname{{tr}}({form[0]})", ATOM
        return form

    def _indexed(self, node: Node) -> Piece:
        inner, keys = node.args[0], node.get_data()[-1]
        keys = [key for key in (keys if isinstance(keys, tuple) else [keys]) if key is not None]
        keys = [*keys, *[slice(None)] * inner.ndim][: max(inner.ndim, 1)]
        parts = map(self._key, keys, (*inner.shape, 1))
        return subscripted(self.piece(inner), ",".join(parts))

    def _key(self, key: Node, size: int) -> str:
        if isinstance(key, slice):
            return self._span(key, size)
        if hasattr(key, "__index__") and not getattr(key, "ndim", 0):
            return self.names.position(int(key), size)
        return self.names.fresh(str(key), "JSN")

    def _span(self, key: slice, size: int) -> str:
        step = key.step or 1
        if step == 1 and not key.start and key.stop is None:
            return ":"
        ends = (0, -1) if step > 0 else (-1, 0)
        first = ends[0] if key.start is None else key.start
        last = ends[1] if key.stop is None else key.stop - (1 if step > 0 else -1)
        first, last = (self.names.position(min(end, size - 1), size) for end in (first, last))
        if first == last:
            return first
        return f"{first}:{last}" if step == 1 else f"{first}:{step}:{last}"

    def _dot(self, left: Node, right: Node) -> Piece:
        if left.ndim == 2:
            return rf"\langle {self.operand(left)[0]}, {self.operand(right)[0]} \rangle", ATOM
        if left.ndim == 0:
            return times(self.operand(left), self.operand(right))
        if kind(bare(left)) == kind(bare(right)) == "reshape":
            inner = bare(left).args[0], bare(right).args[0]
            if any(side.ndim == 2 for side in inner):
                return self._dot(*inner)
        if kind(left) == "MulExpression" and left.args[0].ndim == 1 and not wants_index(right):
            c, A = map(self.operand, left.args)
            return times(transpose(c), A, self.operand(right))
        for scalar, other in ((left, right), (right, left)):
            if is_uniform(scalar) and plain_number(scalar) is None and not is_uniform(other):
                return times(
                    self.operand(bare(scalar), Index("i", left.shape)), self.operand(cp.sum(other))
                )
        first = self.scaled(left, None)[1][0]
        by_entry = first.startswith((r"\operatorname{diag}", r"\mathbf{1}"))
        if not (by_entry or wants_index(left) or wants_index(right)):
            return times(transpose(self.operand(left)), self.operand(right))
        if along_axis(bare(left)) or (left.is_constant() and first.startswith(r"\operatorname")):
            left, right = right, left  # the weight comes first, as in alpha_i |x_i|^2
        index = Index("i", left.shape)
        term = times(self.operand(left, index), self.operand(right, index))
        return rf"\sum_i {wrapped(term, PRODUCT)}", PRODUCT

    def _elementwise(self, node: Node, index: Index | None) -> Piece:
        name, pieces = kind(node), [self.piece(part, index) for part in broadcast(node, index)]
        # Of a square matrix, a bare power or exponential would read as a matrix function.
        x, mark = pieces[0], r"\circ" if not index and is_matrix(node) else ""
        if name == "Power" and mark:
            return rf"{wrapped(x, ATOM)}^{{\circ{{{self._number(float(node.p.value))}}}}}", POWER
        if name in ("exp", "log") and mark:
            return applied(rf"\{name}_\circ", x[0])
        if name == "Power":
            p = float(node.p.value)
            if p == 0.5:
                return rf"\sqrt{{{x[0]}}}", ATOM
            if p != 2:
                return f"{wrapped(x, ATOM)}^{{{self._number(p)}}}", POWER
            of_norm = kind(node.args[0]) == "Pnorm"
            return (x[0].removesuffix("_2") if of_norm else wrapped(x, ATOM)) + "^2", POWER
        if name == "abs":
            return f"|{x[0]}|", ATOM
        if name == "logistic":
            return rf"\log\big(1 + e^{{{x[0]}}}\big)", PRODUCT
        if name == "entr" and index:
            self.pulled *= -1
            return rf"{wrapped(x, POWER)} \log {wrapped(x, ATOM)}", PRODUCT
        if name == "rel_entr":
            top, bottom = wrapped(x, PRODUCT), wrapped(pieces[1], POWER)
            return rf"{top} \log({top} / {bottom})", PRODUCT
        below = f"_{{{self(node.M)}}}" if name == "HuberAtom" else ""
        return applied(_operator(name) + below, *(piece[0] for piece in pieces))

    def _reduction(self, node: Node, outer: Index | None) -> Piece:
        """A sum, norm or maximum: of all entries, or of the row or column that `outer` picks."""
        name, inner = kind(node), node.args[0]
        index = Index(outer.letter, inner.shape, node.axis == 0) if outer else None
        if along_axis(inner) and inner.ndim == 2 and not index:
            inner = without_kept_axis(inner)
        if kind(inner) == "reshape" and not index:
            inner = inner.args[0]
        if name in ("Pnorm", "norm1", "norm_inf", "quad_over_lin"):
            return self._norm(node, inner, index)
        if name == "Sum" and not index and inner.size > 1 and kind(inner) == "multiply":
            for scalar, other in (inner.args, inner.args[::-1]):  # it goes in front of the sum
                if bare(scalar).size == 1 and other.shape == inner.shape and not is_uniform(other):
                    return times(self.operand(bare(scalar)), self.operand(cp.sum(other)))
        if name == "Sum" and (short := self._short_sum(inner, index)):
            return short
        if inner.size == 1:
            return self.piece(inner)
        if inner.ndim == 1 and not index:
            term = self.operand if name == "Sum" else self.piece
            below, entry = "i", term(inner, Index("i", inner.shape))
        else:
            below, entry = self._cell(inner, index)
        if name == "log_sum_exp":
            return applied(rf"\log \sum_{below} \exp", entry[0])[0], PRODUCT
        return rf"\{name.lower()}_{below} {wrapped(entry, PRODUCT)}", PRODUCT

    def _short_sum(self, inner: Node, index: Index | None) -> Piece | None:
        """A sum that reads better as a squared norm or an inner product."""
        if kind(inner) == "Power" and inner.p.value == 2 and (index or inner.is_constant()):
            frobenius = "_F" if not index and inner.ndim == 2 else ""
            return rf"\|{self(inner.args[0], index)}\|{frobenius}^2", POWER
        if kind(inner) == "multiply":
            left, right = map(bare, inner.args)
            if left.shape == right.shape == inner.shape and not index:
                return self._dot(left, right)
            if left.shape == right.shape == inner.shape:
                return rf"\langle {self(left, index)}, {self(right, index)} \rangle", ATOM
        return self.operand(inner) if inner.size == 1 else None

    def _norm(self, node: Node, inner: Node, index: Index | None) -> Piece:
        name, matrix = kind(node), not index and is_matrix(inner)
        piece = self.piece(inner, index) if index else self.whole(inner)
        negated = piece[0].startswith("-") and self.scaled(inner, index)[0] < 0
        if negated and getattr(node, "p", 1) >= 1:
            piece = piece[0][1:], SUM  # a norm ignores the sign
        body = rf"\operatorname{{vec}}({piece[0]})" if matrix and name in NORMS else piece[0]
        tall = re.search(r"\\frac|\\sum|\\begin", body)
        norm = rf"\left\|{body}\right\|" if tall else rf"\|{body}\|"
        if name in NORMS:
            return norm + NORMS[name], POWER
        if name == "Pnorm" and node.p != 2:
            return f"{norm}_{{{self._number(float(node.original_p))}}}", POWER
        if name == "Pnorm":
            return norm + ("_F" if matrix else "_2"), POWER
        base = wrapped(piece, ATOM) if inner.size == 1 else f"{norm}_F" if matrix else norm
        if plain_number(node.args[1]) == 1:
            return f"{base}^2", POWER
        return rf"\frac{{{base}^2}}{{{self(node.args[1])}}}", PRODUCT

    def _cell(self, node: Node, row: Index | None) -> tuple[str, Piece]:
        """The running indices, and one entry of a matrix. A function goes outside the subscript."""
        if row:
            below, subscript = "k", f"k{row.letter}" if row.across else f"{row.letter}k"
        else:
            below, subscript = ("{i,k}", "ik") if min(node.shape, default=1) > 1 else ("i", "i")
        if isinstance(node, Elementwise) and len(node.args) == 1:
            inner = subscripted(self.whole(node.args[0]), subscript)[0]
            outer, level = self._elementwise(node.copy([cp.Constant(1, name="Z_9")]), None)
            return below, (outer.replace("Z_{9}", inner), level)
        return below, subscripted(self.whole(node), subscript)
