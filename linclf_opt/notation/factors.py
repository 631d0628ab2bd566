"""Write one factor of a product in LaTeX: a letter with its indices, a norm, or a function."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain

from ..symbolic.functions import single, unbracketed
from ..symbolic.terms import (
    ABS,
    BRACKETS,
    END,
    Call,
    Delta,
    Entry,
    Factor,
    Factors,
    Index,
    Number,
    Poly,
    Tensor,
    is_call,
)
from ..symbolic.values import axes_of
from .brackets import (
    ATOM,
    POWER,
    PRODUCT,
    Piece,
    applied,
    normed,
    raised,
    subscripted,
    transpose,
    wrapped,
)
from .letters import Letters
from .symbols import text

Shown = Mapping[Index, str]
Open = tuple[Index, ...]

COMPARISONS = {"less": "<", "less_equal": r"\le", "greater": ">", "greater_equal": r"\ge"}
COMPARISONS |= {"equal": "=", "not_equal": r"\ne"}
OPERATORS = {
    **{name: "\\" + name[:3] for name in ("exp", "log", "maximum", "minimum")},
    "log_det": r"\log\det",
    "lambda_max": r"\lambda_{\max}",
    "MulExpression": r"\operatorname{matmul}",
    "AddExpression": r"\operatorname{add}",
    "diag_mat": r"\operatorname{diag}",
    "GeoMean": r"\operatorname{geomean}",
}
NORMS = {"sigma_max": "_2", "normNuc": "_*"}
EXPONENTS = {"inv": "-1", "square_root": "1/2"}


class NeedsIndex(Exception):
    """The formula cannot be written with this index hidden."""


class FactorWriter(ABC):
    def __init__(self, letters: Letters) -> None:
        self.letters = letters
        self.ones = True  # whether a number may stand for a vector, as b does in X w + b 1

    def __call__(self, poly: Poly) -> str:
        return self.formula(poly, self.showing(sorted(poly.free, key=lambda i: i.id), {}), ())[0]

    def showing(self, indices: Sequence[Index], shown: Shown) -> dict[Index, str]:
        """`shown`, with a letter for each of these indices."""
        shown = dict(shown)
        for index in (i for i in indices if not i.fixed and i not in shown):
            spare = chain("ijklpqrstuv", (f"i_{{{k}}}" for k in range(99)))
            shown[index] = next(
                c for c in spare if c not in shown.values() and self.letters.is_free(c)
            )
        return shown

    def whole(self, tensor: Tensor, shown: Shown) -> Piece:
        """An array, or else its entry in brackets with the indices below."""
        tensor = tensor.opened()
        if all(len(axis) <= 1 for axis in tensor.axes) and len(tensor.indices) <= 2:
            with suppress(NeedsIndex):
                piece = self.formula(tensor.entry, shown, tensor.indices)
                return (
                    transpose(piece)
                    if len(tensor.axes) == 2 and tensor.axes[1] and not tensor.axes[0]
                    else piece
                )
        shown = self.showing(tensor.indices, shown)
        below = ",".join("".join(shown[i] for i in axis) for axis in tensor.axes if axis)
        return rf"\big({self.formula(tensor.entry, shown, ())[0]}\big)_{{{below}}}", POWER

    @abstractmethod
    def formula(self, poly: Poly, shown: Shown, open: Open) -> Piece:
        """A factor may hold a whole formula. formulas.py writes those, and explains the terms."""

    def _norm(self, base: Factor, p: Number, shown: Shown, axes: Open, rooted: bool) -> Piece:
        """The sum of the p-th powers of an array, or its p-th root."""
        absolute = isinstance(base, Call) and base.operation == ABS
        if (
            len(axes) > 2
            or not (absolute or p == 2 or (rooted and p < 1))
            or (len(axes) == 2 and p != 2)
        ):
            raise NeedsIndex(*axes)
        inner = base.inner if absolute else unbracketed(base)  # type: ignore[attr-defined]
        if p >= 1 and all(c < 0 for c in inner.terms.values()):
            inner = -inner
        below = (
            "_F" if len(axes) == 2 else "" if p == 2 and not rooted else f"_{{{number_text(p)}}}"
        )
        norm = normed(self._spread(inner, shown, axes)[0]) + re.sub(r"\{(\d)\}", r"\1", below)
        return (
            norm if rooted or p == 1 else f"{norm}^{{{number_text(p)}}}".replace("^{2}", "^2")
        ), POWER

    def _spread(self, poly: Poly, shown: Shown, axes: Open) -> Piece:
        ones, self.ones = self.ones, True
        try:
            return self.formula(poly, shown, axes)
        finally:
            self.ones = ones

    def _power(self, factor: Factor, p: Number, shown: Shown) -> Piece:
        inner = unbracketed(factor)
        if is_call(factor, BRACKETS) and list(inner.terms.values()) == [1]:
            ((base, q), *others), summed = next(iter(inner.terms)).opened()
            if summed and not others and p * q == 1:
                with suppress(NeedsIndex):
                    return self._norm(
                        base, q, shown, tuple(i for i in axes_of(base) if i in summed), rooted=True
                    )
        if p == 2 and is_call(factor, BRACKETS) and all(c < 0 for c in inner.terms.values()):
            return raised(self.formula(-inner, shown, ()), p)
        return raised(self._array(factor, shown, ()), p)

    def _array(self, factor: Factor, shown: Shown, open: Open) -> Piece:
        """One factor, as a number, a column or a matrix."""
        if isinstance(factor, Entry):
            name = self.letters(factor.symbol)
            sizes, symmetric = factor.symbol.sizes, factor.symbol.is_symmetric
            return self._entry((name, ATOM), factor.indices, sizes, shown, open, symmetric)
        if isinstance(factor, Delta):
            return self._delta(factor, shown, open)
        assert isinstance(factor, Call)
        if factor.operation == BRACKETS:
            return self.formula(factor.inner, shown, open)
        if factor.operation.entrywise:
            return self._entrywise(factor, shown, open)
        if hidden := [i for i in open if any(i in argument.entry.free for argument in factor.args)]:
            raise NeedsIndex(*hidden)
        sizes = tuple(size for size in factor.shape if size.number != 1)
        return self._entry(
            self._call(factor, shown),
            factor.indices,
            sizes,
            shown,
            open,
            factor.operation.symmetric,
        )

    def _entry(
        self,
        whole: Piece,
        indices: Sequence[Index],
        sizes: Sequence[Poly],
        shown: Shown,
        open: Open,
        symmetric: bool,
    ) -> Piece:
        for index in open:
            own = [(i, size) for i, size in zip(indices, sizes, strict=True) if i.base == index]
            if (
                own != [(index, index.size)]
                or len(indices) > 3
                or (len(indices) == 3 and indices[0] in open)
            ):
                raise NeedsIndex(index)
        places = [":" if i in open else self._place(i, shown) for i in indices]
        turned = len(open) == 2 and not symmetric and [i for i in indices if i in open] != [*open]
        if len(indices) == 2 and len(open) == 1:
            by_rows = places[1] == ":" or symmetric
            if by_rows and not symmetric and (row := self.letters.row(whole[0])):
                return subscripted((row, ATOM), places[0])
            turned = places[1] == ":"
        elif len(indices) == 3 and len(open) == 1 and places[2] != ":":
            raise NeedsIndex(*open)
        else:
            places = [place for place in places if place != ":"]
        if places:
            short = all(re.fullmatch("[a-z]", place) for place in places)
            whole = subscripted(whole, ("" if short else ",").join(places))
        return transpose(whole) if turned else whole

    def _place(self, index: Index, shown: Shown) -> str:
        """A textbook counts from 1."""
        if index.fixed:
            return (
                self(index.size + (index.shift + 1)).replace(" ", "")
                if index.id == END
                else str(index.shift + 1)
            )
        return shown[index.base] + (f"{index.shift:+}" if index.shift else "")

    def _delta(self, delta: Delta, shown: Shown, open: Open) -> Piece:
        others = [i for i in delta.indices if i not in open]
        if not open:
            return subscripted(
                (r"\delta", ATOM), ",".join(sorted(self._place(i, shown) for i in others))
            )
        if (
            len(others) + len(open) != 2
            or any(i.base in open for i in others)
            or (not others and open[0].size != open[1].size)
        ):
            raise NeedsIndex(*open)
        if others and not others[0].fixed:
            raise NeedsIndex(*open)
        return subscripted(("e", ATOM), self._place(others[0], shown)) if others else ("I", ATOM)

    def _entrywise(self, call: Call, shown: Shown, open: Open) -> Piece:
        if open and (call.varies or call.name in ("exp", "log", "power", "abs", "huber")):
            raise NeedsIndex(*open)
        entries = [argument.entry for argument in call.args]
        if call.name in ("maximum", "minimum"):
            entries.sort(key=lambda u: (bool(u) and not u.symbols, bool(u), u.varies))
        args = [self.formula(u, shown, () if u.free.isdisjoint(open) else open) for u in entries]
        if call.name in COMPARISONS:
            return f"[{args[0][0]} {COMPARISONS[call.name]} {args[1][0]}]", ATOM
        if call.name == "abs":
            return f"|{args[0][0]}|", ATOM
        if call.name == "power":
            return f"{wrapped(args[0], ATOM)}^{{{args[1][0]}}}", POWER
        if call.name == "huber":
            return applied(rf"\operatorname{{huber}}_{{{args[1][0]}}}", args[0][0])
        if call.name == "log" and args[0][1] == ATOM and "(" not in args[0][0]:
            return rf"\log {args[0][0]}", PRODUCT
        return applied(_operator(call.name), *(argument[0] for argument in args))

    def _call(self, call: Call, shown: Shown) -> Piece:
        """A function of whole arrays. One of the data alone gets a letter, and is defined below."""
        if call.name in ("max", "min") and call.operation.run is None:
            return self._extreme(call, shown)
        inline = call.name in EXPONENTS or call.varies or call.free.difference(call.indices)
        return self.definition(call, shown) if inline else (self.letters(call), ATOM)

    def definition(self, call: Call, shown: Shown) -> Piece:
        if call.name == "named":
            inner, p = single(call.args[0].entry) or (None, 0)
            same = p == 1 and isinstance(inner, Call) and not inner.operation.entrywise
            if same and inner.indices == call.args[0].indices:  # type: ignore[union-attr]
                return self.definition(inner, shown)  # type: ignore[arg-type]
            return self.whole(call.args[0], shown)
        args = [self.whole(argument, shown) for argument in call.args]
        options = call.operation.options
        if call.name in EXPONENTS:
            return f"{wrapped(args[0], ATOM)}^{{{EXPONENTS[call.name]}}}", POWER
        if call.name in NORMS:
            return normed(args[0][0]) + NORMS[call.name], POWER
        if call.name in ("index", "special_index"):
            return subscripted(args[0], _words(options[0]))
        if call.name in ("Hstack", "Vstack"):
            return _blocks(call, args)
        if not (options and "\0" in options[0]):
            return applied(_operator(call.name), *(a[0] for a in args), *map(_words, options))
        first, *words = map(_words, options[0].split("\0"))
        rest = [argument[0] + after for argument, after in zip(args, words, strict=True)]
        if call.name == "getitem":
            key = "".join([words[0], *rest[1:]]).removeprefix(", ")
            return subscripted(
                args[0],
                re.sub(r"^\((.*)\)$", r"\1", key)
                if key.count("(") == 1 and "\0" in options[0][1:]
                else key,
            )
        return applied(_operator(call.name), first + "".join(rest))

    def _extreme(self, call: Call, shown: Shown) -> Piece:
        argument = call.args[0].opened()
        factor, p = single(argument.entry) or (None, 0)
        if (
            call.name == "max"
            and p == 1
            and isinstance(factor, Call)
            and factor.operation == ABS
            and len(argument.indices) == 1
        ):
            with suppress(NeedsIndex):
                inner = (
                    -factor.inner
                    if all(c < 0 for c in factor.inner.terms.values())
                    else factor.inner
                )
                return normed(self._spread(inner, shown, argument.indices)[0]) + r"_\infty", POWER
        shown = self.showing(argument.indices, shown)
        factors = list(argument.entry.factors())
        below = ",".join(
            shown[i] + ("" if is_whole_axis(i, factors) else rf" \le {self(i.size)}")
            for i in argument.indices
        )
        body = wrapped(self.formula(argument.entry, shown, ()), PRODUCT)
        return rf"\{call.name}_{below if len(below) == 1 else f'{{{below}}}'} {body}", PRODUCT


def is_whole_axis(index: Index, factors: Factors) -> bool:
    """Whether a reader can tell the index's range from the arrays that it subscripts."""
    inner = (
        pair
        for f, _ in factors
        if isinstance(f, Call)
        for a in f.args
        for pair in a.entry.factors()
    )
    uses = []
    for factor, _ in chain(factors, inner):
        sizes = (
            factor.symbol.sizes
            if isinstance(factor, Entry)
            else [s for s in getattr(factor, "shape", ()) if s.number != 1]
        )
        uses += [
            (i, size) for i, size in zip(factor.indices, sizes, strict=False) if i.base == index
        ]
    return bool(uses) and all(use == (index, index.size) for use in uses)


def _blocks(call: Call, args: list[Piece]) -> Piece:
    rows, wide = call.name == "Vstack", call.name == "Hstack" and len(call.shape) > 1
    cells = [
        (transpose(a) if rows and len(t.axes) == 1 and t.indices else a)[0]
        for a, t in zip(args, call.args, strict=True)
    ]
    return r"\begin{bmatrix} " + (" & " if wide else r" \\ ").join(cells) + r" \end{bmatrix}", ATOM


def _operator(name: str) -> str:
    return OPERATORS.get(name) or text(name, "operatorname")


def _words(words: str) -> str:
    """Numbers and punctuation stay mathematics."""
    return re.sub(r"[^-\d.,:()\[\] =]+", lambda found: text(found[0]), words)


def number_text(value: Number) -> str:
    return str(Fraction(value)) if Fraction(value).denominator < 100 else f"{float(value):.6g}"
