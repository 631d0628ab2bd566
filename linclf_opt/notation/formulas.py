"""Write a formula in LaTeX as a textbook would: with matrices where they fit, and else indices.

An index is either `shown` as a subscript, or hidden in a matrix product. The indices that a
formula leaves `open` are the axes of its value: none for a number, one for a column, two for a
matrix.
"""

import re

from ..symbolic.terms import (
    ABS,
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
    term,
)
from ..symbolic.values import axes_of
from .brackets import (
    ATOM,
    ONES,
    POWER,
    PRODUCT,
    SUM,
    Piece,
    applied,
    fraction,
    normed,
    number,
    times,
    transpose,
    wrapped,
)
from .factors import FactorWriter, NeedsIndex, Open, Shown, is_whole_axis


class Writer(FactorWriter):
    def formula(self, poly: Poly, shown: Shown, open: Open) -> Piece:
        parts = [
            (c < 0, self._term(*t.opened(), max(c, -c), shown, open)) for t, c in poly.terms.items()
        ]
        if len(parts) == 1 and not parts[0][0]:
            return parts[0][1]
        if (
            parts
            and parts[0][0]
            and (first := next((p for p in parts if not p[0]), None))
            and len(parts) < 4
        ):
            parts.remove(first)
            parts.insert(0, first)
        signed = (f"{'-' if negative else '+'} {wrapped(p, PRODUCT)}" for negative, p in parts)
        return (re.sub(r"^\+ |^(-) ", r"\1", " ".join(signed)), SUM) if parts else ("0", ATOM)

    def _term(
        self, factors: Factors, summed: list[Index], c: Number, shown: Shown, open: Open
    ) -> Piece:
        if (
            open
            and summed
            and len(factors) == 1
            and factors[0][0].varies
            and isinstance(factors[0][0], Entry)
        ):
            raise NeedsIndex(*open)  # the sums of a variable's rows read better one by one
        if found := self._diagonal(factors, summed, shown, open):
            factors, summed, piece = found
            return times(self._term(factors, summed, c, shown, ()), piece)
        hidden = [i for i in summed if _can_hide(i, factors)]
        while True:
            try:
                return self._with_hidden(factors, summed, hidden, c, shown, open)
            except NeedsIndex as need:
                needed = [i for i in need.args if i in hidden]
                if not needed:
                    raise
                hidden.remove(needed[0])

    def _diagonal(
        self, factors: Factors, summed: list[Index], shown: Shown, open: Open
    ) -> tuple[Factors, list[Index], Piece] | None:
        """The numbers in the term, and its trace or its diagonal matrix, if that is the rest."""
        numbers = [pair for pair in factors if not pair[0].free]
        rest = [pair for pair in factors if pair[0].free]
        if len(rest) == 1 == len(summed) and not open and rest[0][1] == 1:
            matrix = rest[0][0]
            if (
                isinstance(matrix, Entry)
                and matrix.indices == (*summed, *summed)
                and is_whole_axis(summed[0], rest)
            ):
                return numbers, [], applied(r"\operatorname{tr}", self.letters(matrix.symbol))
        if (
            len(open) == 2
            and (Delta(*open), 1) in rest[:]
            and len(rest) > 1
            and open[0].size == open[1].size
        ):
            rest.remove((Delta(*open), 1))
            vector = term(rest, summed).renamed({open[1]: open[0]})
            return (
                numbers,
                [],
                applied(r"\operatorname{Diag}", self.whole(Tensor([open[:1]], vector), shown)[0]),
            )
        return None

    def _with_hidden(
        self,
        factors: Factors,
        summed: list[Index],
        hidden: list[Index],
        c: Number,
        shown: Shown,
        open: Open,
    ) -> Piece:
        factors = sorted(factors, key=lambda pair: _rank(pair[0], summed))
        visible = [
            *dict.fromkeys(
                i for f, _ in factors for i in axes_of(f) if i in summed and i not in hidden
            )
        ]
        shown, unseen = self.showing(visible, shown), [*open, *hidden]
        factors.sort(
            key=lambda pair: (_rank(pair[0], summed), [shown.get(i, "") for i in axes_of(pair[0])])
        )
        # Each piece comes with the factors that it was made of.
        pieces: list[tuple[Piece, list[Factor]]] = []
        over, under = list[Piece](), list[Piece]()
        for f, p in factors:
            if f.free.isdisjoint(unseen):
                if p < 0 and not f.varies and f.free.isdisjoint(shown):
                    under.append(self._power(f, -p, shown))
                elif p > 0 and not f.varies and isinstance(f, Entry) and not f.indices:
                    over.append(self._power(f, p, shown))
                elif p > 0:
                    pieces.append((self._power(f, p, shown), [f]))
        arrays = [(f, p) for f, p in factors if not f.free.isdisjoint(unseen)]
        products = self._products(arrays, hidden, shown, open)
        late = [
            pair
            for pair in pieces
            if isinstance(pair[1][0], Call) and pair[1][0].varies and not open
        ]
        pieces = [pair for pair in pieces if pair not in late] + products + late
        below = [
            (self._power(f, -p, shown), [f])
            for f, p in factors
            if p < 0 and f.free.isdisjoint(unseen) and (f.varies or not f.free.isdisjoint(shown))
        ]

        def part(inside: bool, *more: Piece) -> list[Piece]:
            top, bottom = (
                [
                    p
                    for p, made in found
                    if any(not f.free.isdisjoint(visible) for f in made) == inside
                ]
                for found in (pieces, below)
            )
            return [fraction(times(*top, *more), times(*bottom))] if bottom else [*top, *more]

        sums = (
            [
                (
                    self._sum_sign(visible, factors, shown)
                    + " "
                    + wrapped(times(*part(True)), PRODUCT),
                    PRODUCT,
                )
            ]
            if visible
            else []
        )
        top, bottom = number(c)
        if (
            under
            and len(pieces) == 1
            and not (visible or products or below)
            and pieces[0][0][1] in (SUM, ATOM)
        ):
            return fraction(times(top, *over, pieces[0][0]), times(bottom, *under))
        front = fraction(times(top, *over), times(bottom, *under))
        return times(front, *part(False, *sums))

    def _sum_sign(self, indices: list[Index], factors: Factors, shown: Shown) -> str:
        if all(is_whole_axis(i, factors) for i in indices):
            below = ",".join(shown[i] for i in indices)
            return rf"\sum_{below}" if len(below) == 1 else rf"\sum_{{{below}}}"
        return " ".join(rf"\sum_{{{shown[i]}=1}}^{{{self(i.size)}}}" for i in indices)

    def _products(self, arrays: Factors, hidden: list[Index], shown: Shown, open: Open) -> list:
        """The products of vectors and matrices. The one with the open indices comes last."""
        unseen, numbers = [*open, *hidden], list[tuple[Piece, list[Factor]]]()
        axes = {f: [i for i in axes_of(f) if i in unseen] for f, _ in arrays}
        waiting = []
        for f, p in arrays:
            sole = all(i in hidden and sum(i in g.free for g in axes) == 1 for i in axes[f])
            if len(axes[f]) > 2 or not (sole or p == 1):
                raise NeedsIndex(*axes[f])
            if sole:
                numbers.append((self._norm(f, p, shown, tuple(axes[f]), rooted=False), [f]))
            else:
                waiting.append(f)
        alike = [f for f in waiting if len(open) == 2 and {*axes[f]} == {*open}]
        if len(alike) > 1 and len(alike) == len(waiting):
            product = r" \circ ".join(wrapped(self._array(f, shown, open), POWER) for f in alike)
            return [*numbers, ((product, SUM), alike)]
        for index in open:
            if sum(index in axes[f] for f in waiting) > 1:
                raise NeedsIndex(index)

        def walk(index: Index) -> tuple[list[Piece], list[Factor], Index | None]:
            """The product that starts with this index, and the index with which it ends."""
            pieces, made, last = [], [], index
            while f := next((f for f in waiting if last in axes[f]), None):
                waiting.remove(f)
                after = [i for i in axes[f] if i != last]
                pieces.append(self._array(f, shown, (last, *after)))
                made.append(f)
                if not after or after[0] in open:
                    return pieces, made, (*after, None)[0]
                last = after[0]
            if not pieces and not self.ones:
                raise NeedsIndex(index)
            return pieces or [ONES], made, None

        last: list[tuple[Piece, list[Factor]]] = []
        if open:
            pieces, made, end = walk(open[0])
            if len(open) == 2 and end is None:
                more, also, _ = walk(open[1])
                pieces, made = [*pieces, transpose(times(*more))], made + also
            last = [(times(*pieces), made)]
        while waiting:
            start = min(
                waiting,
                key=lambda f: (len(axes[f]), f.varies, [shown.get(i, "") for i in axes_of(f)]),
            )
            waiting.remove(start)
            first = self._array(start, shown, tuple(axes[start]))
            pieces, made, _ = walk(axes[start][-1])
            numbers.append((_closed(first, pieces, len(axes[start]) == 2), [start, *made]))
        if len(numbers) + len(last) > 1:
            numbers = [((wrapped(piece, POWER), ATOM), made) for piece, made in numbers]
        return numbers + last


def _can_hide(index: Index, factors: Factors) -> bool:
    users = [(f, p) for f, p in factors if index in f.free]
    if len(users) == 1:
        return users[0][1] == 2 or is_call(users[0][0], ABS)
    return [p for _, p in users] == [1, 1]


def _rank(factor: Factor, summed: list[Index]) -> tuple:
    """Numbers come first, then multipliers and variables, then labels, then functions."""
    if not isinstance(factor, Entry):
        return (
            4 if factor.varies or factor.free else 0.5,
            factor.varies,
            getattr(factor, "name", "") != "brackets",
        )
    weighs = factor.symbol.role == "multiplier" or not factor.free.isdisjoint(summed)
    group = (1 if weighs else 3) if factor.varies else 2 if factor.indices else 0
    return group, factor.symbol.role == "size", factor.symbol.name


def _closed(first: Piece, rest: list[Piece], is_matrix: bool) -> Piece:
    """A product of vectors and matrices that is a number."""
    if is_matrix:
        if len(rest) == 1 and rest[0][0].endswith(r"^\top"):
            return rf"\langle {first[0]}, {transpose(rest[0])[0]} \rangle", ATOM
        return applied(r"\operatorname{tr}", times(first, *rest)[0])
    pieces, half = [transpose(first), *rest], (len(rest) + 1) // 2
    mirrored = len(rest) % 2 and [transpose(p)[0] for p in pieces[half - 1 :: -1]] == [
        p[0] for p in pieces[half:]
    ]
    return (normed(times(*pieces[half:])[0]) + "^2", POWER) if mirrored else times(*pieces)
