"""Print a cvxpy expression as amsmath.

A node prints whole, or as its i-th entry where a textbook would use an index: in a sum, or in a
constraint on each point. The i-th entry of a matrix is its row, or in `across` mode its column.
"""

import re
from dataclasses import dataclass

import cvxpy as cp
from cvxpy.atoms.elementwise.elementwise import Elementwise

from .forms import flattened, only_reshapes, plain_number
from .names import Names, symbol, text
from .pieces import ATOM, POWER, PRODUCT, SUM, Piece, subscripted, times, transpose, wrapped
from .tree import Node, given_name, kind, summands, unbroadcast, walk

NORMS = {"norm1": "_1", "norm_inf": r"_\infty", "sigma_max": "_2", "normNuc": "_*"}
OPERATORS = {
    "Trace": r"\operatorname{tr}",
    "diag_mat": r"\operatorname{diag}",
    "diag_vec": r"\operatorname{Diag}",
    "log_det": r"\log\det",
    "lambda_max": r"\lambda_{\max}",
    "HuberAtom": r"\operatorname{huber}",
    **{name: "\\" + name[:3] for name in ("exp", "log", "max", "min", "maximum", "minimum")},
}
TRANSPARENT = ("psd_wrap", "nsd_wrap", "symmetric_wrap", "nonneg_wrap", "conj", "real")
REDUCTIONS = ("Sum", "quad_over_lin", "Pnorm", "norm1", "norm_inf", "log_sum_exp", "max", "min")


@dataclass(frozen=True)
class Index:
    letter: str
    shape: tuple[int, ...]  # of the thing whose entry is wanted
    across: bool = False


def bare(node: Node) -> Node:
    while True:
        node = unbroadcast(node)
        if kind(node) not in TRANSPARENT:
            return node
        node = node.args[0]


def _is_row(node: Node) -> bool:
    return node.ndim == 2 and node.shape[0] == 1 < node.shape[1]


def _repeated(piece: Piece, part: Node, whole: Node) -> Piece:
    """A row or column that is broadcast to a matrix, as a product with ones."""
    if whole.ndim != 2 or not 1 < part.size < whole.size:
        return piece
    ones = r"\mathbf{1}", ATOM
    if part.shape[-1] == 1:
        return times(piece, transpose(ones))
    return times(ones, piece if _is_row(part) else transpose(piece))


def along_axis(node: Node) -> bool:
    return kind(node) in REDUCTIONS and node.axis is not None and node.args[0].ndim == 2


def wants_index(node: Node) -> bool:
    """Whether a vector reads better entry by entry."""
    node = bare(node)
    if node.size == 1 or node.ndim != 1 or not node.args:
        return False
    if along_axis(node) or isinstance(node, Elementwise):
        return True
    if kind(node) == "multiply" and all(bare(factor).size > 1 for factor in node.args):
        return True
    passes = kind(node) in ("AddExpression", "NegExpression", "multiply", "DivExpression")
    return passes and any(map(wants_index, node.args))


class Printer:
    def __init__(self, names: Names) -> None:
        self.names = names
        self._pulled = 1.0  # numbers that the current term's operands have handed up

    def __call__(self, node: Node, index: Index | None = None) -> str:
        return self.piece(node, index)[0]

    def piece(self, node: Node, index: Index | None = None) -> Piece:
        """The sum of the node's terms, with their signs and numbers in front."""
        parts = []
        for sign, term in summands(node):
            factor, rest = self._scaled(term, index)
            factor *= sign
            rest = rest if index else _repeated(rest, term, node)
            if factor and rest[0] != "0":
                parts.append((factor < 0, times(self.names.number(abs(factor)), rest)))
        if len(parts) == 1 and not parts[0][0]:
            return parts[0][1]
        if len(parts) == 2 and parts[0][0] and not parts[1][0]:
            parts.reverse()
        joined = " ".join(
            f"{'-' if negative else '+'} {wrapped(p, PRODUCT)}" for negative, p in parts
        )
        return re.sub(r"^\+ |^(-) ", r"\1", joined) or "0", SUM if parts else ATOM

    def _scaled(self, node: Node, index: Index | None) -> tuple[float, Piece]:
        """The node as a number times the rest."""
        node = bare(node)
        if (number := plain_number(node)) is not None:
            return number, ("1", ATOM)
        if index and not self._varies(node, index):
            return self._scaled(flattened(node), None)  # the same row for every i, as a vector
        name = kind(node)
        if name == "NegExpression":
            factor, rest = self._scaled(node.args[0], index)
            return -factor, rest
        if name in ("multiply", "DivExpression"):
            (a, left), (b, right) = (self._scaled(argument, index) for argument in node.args)
            if name == "DivExpression":
                return a / b, left if right[0] == "1" else (
                    rf"\frac{{{left[0]}}}{{{right[0]}}}",
                    PRODUCT,
                )
            sizes = [1 if index and bare(x).ndim == 1 else bare(x).size for x in node.args]
            if sizes[1] == 1 < sizes[0]:
                left, right = right, left
            if not index and min(sizes) > 1:
                left, right = (
                    _repeated(p, bare(x), node)
                    for p, x in zip((left, right), node.args, strict=True)
                )
            if min(sizes) > 1 and "1" not in (left[0], right[0]):
                return a * b, (rf"{wrapped(left, POWER)} \circ {wrapped(right, POWER)}", SUM)
            return a * b, times(left, right)
        if name == "Constant" and not given_name(node) and not hasattr(node, "inverse_of"):
            factor, whole, entry = self.names.array(node.value)
            whole = transpose(whole) if _is_row(node) and not index else whole
            if index and entry and not index.across:
                return factor, (
                    re.sub(r"(?<=[_{])i+\b", lambda m: index.letter * len(m[0]), entry),
                    PRODUCT if " " in entry else ATOM,
                )
            return factor, self._entry(whole, node, index)
        if name == "AddExpression":
            terms = [(sign, term) for sign, term in summands(node) if plain_number(term) != 0]
            if len(terms) != 1:
                return 1.0, self.piece(node, index)
            factor, rest = self._scaled(terms[0][1], index)  # cvxpy stores x >= 0 as 0 - x <= 0
            return terms[0][0] * factor, rest
        outer, self._pulled = self._pulled, 1.0
        rest = self._atom(node, index)
        factor, self._pulled = self._pulled, outer
        return factor, rest

    def _operand(self, node: Node, index: Index | None = None) -> Piece:
        """An operand of something linear, whose sign and number can go in front of the term."""
        factor, rest = self._scaled(node, index)
        self._pulled *= factor
        return rest

    def _varies(self, node: Node, index: Index) -> bool:
        """Whether the node differs from entry to entry, rather than being repeated."""
        shape = (1,) * (len(index.shape) - node.ndim) + node.shape
        return node.size > 1 and shape[index.across] > 1

    def _entry(self, whole: Piece, node: Node, index: Index | None) -> Piece:
        if index is None:
            return whole
        if min(node.shape) > 1 and node.ndim == 2:
            by_rows = index.across == whole[0].endswith(r"^\top")
            whole = (
                (whole[0].removesuffix(r"^\top"), ATOM)
                if re.fullmatch(r"\w\^\\top", whole[0])
                else whole
            )
            if (
                re.fullmatch("[A-Z]", whole[0])
                and by_rows
                and whole[0].lower() not in self.names.taken
            ):
                return subscripted((whole[0].lower(), ATOM), index.letter)
            columns = not by_rows if len(whole[0]) == 1 else index.across
            return subscripted(whole, f":,{index.letter}" if columns else f"{index.letter},:")
        return subscripted(whole, index.letter)

    def _atom(self, node: Node, index: Index | None) -> Piece:
        name, args = kind(node), node.args
        if not args:
            if hasattr(node, "inverse_of"):
                whole = wrapped(self.piece(node.inverse_of), ATOM) + "^{-1}", POWER
            elif isinstance(node, cp.Variable):
                whole = self.names.variable(node), ATOM
            else:
                whole = (
                    symbol(n) if (n := given_name(node)) else self.names.fresh(node.id, "pqh"),
                    ATOM,
                )
            return self._entry(whole, node, index)
        if only_reshapes(node) and not index:
            turned = _is_row(node) != _is_row(args[0]) and node.ndim == 2
            return transpose(self._operand(args[0])) if turned else self._operand(args[0])
        if only_reshapes(node):
            return self.piece(
                args[0],
                index
                and Index(
                    index.letter,
                    args[0].shape if args[0].ndim < 2 else index.shape,
                    index.across and args[0].ndim == 2,
                ),
            )
        if isinstance(node, Elementwise):
            return self._elementwise(node, index)
        if name in REDUCTIONS and (index or not along_axis(node)):
            return self._reduction(node, index)
        if name in REDUCTIONS:
            if name == "Sum" and not any(isinstance(n, Elementwise) for n in walk(args[0])):
                matrix = self.piece(args[0])
                return times(transpose(matrix) if node.axis == 0 else matrix, (r"\mathbf{1}", ATOM))
            return rf"\big({self(node, Index('i', node.shape))}\big)_i", ATOM
        if name == "transpose" and index and node.ndim == 2:
            return self.piece(args[0], Index(index.letter, args[0].shape, not index.across))
        if (
            name == "MulExpression"
            and index
            and not index.across
            and args[0].ndim == 2
            and args[1].ndim == 1
        ):
            row = self._operand(args[0], Index(index.letter, args[0].shape))
            return times(row if ":" in row[0] else transpose(row), self._operand(args[1]))
        return self._entry(self._whole(node), node, index)

    def _whole(self, node: Node) -> Piece:
        name, args = kind(node), node.args
        if name == "MulExpression":
            if node.ndim == 0:
                return self._dot(*args)
            left, right = self._operand(args[0]), self._operand(args[1])
            return times(transpose(left) if args[0].ndim == 1 else left, right)
        if name == "transpose":
            return transpose(self._operand(args[0]))
        if name in ("QuadForm", "MatrixFrac"):
            x, P = self.piece(args[0]), self.piece(args[1])
            P = (wrapped(P, ATOM) + "^{-1}", POWER) if name == "MatrixFrac" else P
            x = wrapped(x, POWER), ATOM
            form = times(transpose(x), P, x)
            return (
                form
                if min(args[0].shape[1:], default=1) == 1
                else (rf"\operatorname{{tr}}({form[0]})", ATOM)
            )
        if name in NORMS:
            return rf"\|{self(args[0])}\|{NORMS[name]}", POWER
        if name in ("index", "special_index"):
            keys = node.get_data()[-1]
            keys = keys if isinstance(keys, tuple) else (keys,)
            keys = (
                keys[:1]
                if len(keys) == 2
                and isinstance(keys[1], slice)
                and keys[1] == slice(None)
                and args[0].ndim == 1
                else keys
            )
            sizes = (*args[0].shape, 1, 1)
            return subscripted(
                self.piece(args[0]),
                ",".join(map(self._key, keys, sizes)) + ",:" * (len(keys) < args[0].ndim),
            )
        if name in ("Hstack", "Vstack"):
            joint = " & " if name == "Hstack" and node.ndim > 1 else r" \\ "
            cells = (
                [self(a) for a in args]
                if len(args) <= 4
                else [self(args[0]), r"\cdots", self(args[-1])]
            )
            return rf"\begin{{bmatrix}} {joint.join(cells)} \end{{bmatrix}}", ATOM
        title = "vec" if name == "reshape" and node.ndim == 1 else name
        operator = OPERATORS.get(name) or text(title).replace(r"\text{", r"\operatorname{", 1)
        numbers = [
            f"{d:g}" for d in node.get_data() or () if name.startswith("sum_") and type(d) is int
        ][:1]
        return operator + wrapped((", ".join([*map(self, args), *numbers]), SUM), ATOM), ATOM

    def _key(self, key: Node, size: int) -> str:
        """An index counts from 1, as in a textbook."""
        if isinstance(key, slice):
            start, stop, step = key.indices(size)
            last = (
                ""
                if stop >= size
                else r"\mathrm{end}" + f"{stop - size}"
                if (key.stop or 0) < 0
                else str(stop)
            )
            return (
                ":"
                if (start, stop, step) == (0, size, 1)
                else f"{start + 1}:" + f"{step}:" * (step != 1) + (last or r"\mathrm{end}")
            )
        if hasattr(key, "__index__") and not getattr(key, "ndim", 0):
            return str(key + 1) if key >= 0 else r"\mathrm{end}" + f"{key + 1}" * (key < -1)
        return self.names.fresh(str(key), "JSN")

    def _dot(self, left: Node, right: Node) -> Piece:
        if left.ndim == 2:
            return rf"\langle {self._operand(left)[0]}, {self._operand(right)[0]} \rangle", ATOM
        if left.ndim == 0:
            return times(self._operand(left), self._operand(right))
        if any(
            kind(bare(n)) == "reshape" and bare(n).args[0].ndim == 2 for n in (left, right)
        ) and all(kind(bare(n)) == "reshape" for n in (left, right)):
            return self._dot(bare(left).args[0], bare(right).args[0])
        one = self._scaled(left, None)[1]
        if (
            wants_index(left)
            or wants_index(right)
            or one[0].startswith((r"\operatorname{diag}", r"\mathbf{1}"))
        ):
            index = Index("i", left.shape)
            pair = (
                (right, left)
                if left.is_constant()
                and one[0].startswith(r"\operatorname")
                or along_axis(bare(left))
                else (left, right)
            )
            return (
                rf"\sum_i {wrapped(times(*(self._operand(n, index) for n in pair)), PRODUCT)}",
                PRODUCT,
            )
        return times(transpose(self._operand(left)), self._operand(right))

    def _elementwise(self, node: Node, index: Index | None) -> Piece:
        name, pieces = kind(node), [self.piece(argument, index) for argument in node.args]
        x = pieces[0]
        if name == "Power":
            p = float(node.p.value)
            if p == 0.5:
                return rf"\sqrt{{{x[0]}}}", ATOM
            base = (
                x[0].removesuffix("_2")
                if kind(node.args[0]) == "Pnorm" and p == 2
                else wrapped(x, ATOM)
            )
            return base + ("^2" if p == 2 else f"^{{{p:.4g}}}"), POWER
        if name == "abs":
            return f"|{x[0]}|", ATOM
        if name == "logistic":
            return rf"\log\big(1 + e^{{{x[0]}}}\big)", PRODUCT
        if name == "entr" and index:
            self._pulled *= -1
            return rf"{wrapped(x, POWER)} \log {wrapped(x, ATOM)}", PRODUCT
        if name == "rel_entr":
            return (
                rf"{wrapped(x, PRODUCT)} \log({wrapped(x, PRODUCT)} / {wrapped(pieces[1], POWER)})",
                PRODUCT,
            )
        operator = OPERATORS.get(name) or text(name).replace(r"\text{", r"\operatorname{", 1)
        operator += f"_{{{self(node.M)}}}" if name == "HuberAtom" else ""
        return operator + wrapped((", ".join(piece[0] for piece in pieces), SUM), ATOM), ATOM

    def _reduction(self, node: Node, outer: Index | None) -> Piece:
        """A sum, norm or maximum: of all entries, or of the row or column that `outer` picks."""
        name, inner = kind(node), bare(node.args[0]) if kind(node) != "Sum" else node.args[0]
        index = Index(outer.letter, inner.shape, node.axis == 0) if outer else None
        if kind(inner) == "reshape" and not index:
            inner = inner.args[0]
        if (
            name == "Sum"
            and kind(inner) == "Power"
            and inner.p.value == 2
            and (index or inner.is_constant())
        ):
            return rf"\|{self(inner.args[0], index)}\|" + "_F" * (
                not index and inner.ndim == 2
            ) + "^2", POWER
        if name in ("Pnorm", "norm1", "norm_inf", "quad_over_lin"):
            matrix = not index and inner.ndim == 2 and min(inner.shape) > 1
            body = self(inner, index)
            body = rf"\operatorname{{vec}}({body})" if matrix and name in NORMS else body
            norm = (
                rf"\left\|{body}\right\|"
                if re.search(r"\\frac|\\sum|\\begin", body)
                else rf"\|{body}\|"
            )
            if name != "quad_over_lin":
                return norm + (
                    NORMS.get(name)
                    or ("_F" if matrix else "_2" if node.p == 2 else f"_{{{float(node.p):.4g}}}")
                ), POWER
            square = (
                norm + "_F" * matrix + "^2"
                if inner.size > 1
                else wrapped(self.piece(inner), ATOM) + "^2"
            )
            return (
                (square, POWER)
                if plain_number(node.args[1]) == 1
                else (rf"\frac{{{square}}}{{{self(node.args[1])}}}", PRODUCT)
            )
        factors = [bare(n) for n in inner.args] if kind(inner) == "multiply" else []
        if name == "Sum" and factors and factors[0].shape == factors[1].shape:
            if not index:
                return self._dot(*factors)
            return rf"\langle {self(factors[0], index)}, {self(factors[1], index)} \rangle", ATOM
        if inner.size == 1 and name == "Sum":
            return self._operand(inner)
        letters = (
            "k" if index else "i" if inner.ndim == 1 or min(inner.shape, default=1) == 1 else "ik"
        )
        entry = (
            (self._operand if name == "Sum" else self.piece)(inner, Index("i", inner.shape))
            if letters == "i" and inner.ndim == 1
            else self._cell(inner, index, letters)
        )
        below = "_" + (letters if len(letters) == 1 else "{i,k}")
        if name == "log_sum_exp":
            return rf"\log \sum{below} \exp{wrapped((entry[0], SUM), ATOM)}", PRODUCT
        return (
            "\\sum" if name == "Sum" else "\\" + name
        ) + f"{below} {wrapped(entry, PRODUCT)}", PRODUCT

    def _cell(self, node: Node, row: Index | None, letters: str) -> Piece:
        """One entry of a matrix. A function of the entries goes outside the subscript."""
        subscript = letters if not row else "k" + row.letter if row.across else row.letter + "k"
        whole = self.piece(node)
        if isinstance(node, Elementwise) and len(node.args) == 1:
            inner = self.piece(node.args[0])
            stand_in = self._elementwise(node.copy([cp.Variable(name="Z_9")]), None)
            return stand_in[0].replace("Z_{9}", subscripted(inner, subscript)[0]), stand_in[1]
        return subscripted(whole, subscript)
