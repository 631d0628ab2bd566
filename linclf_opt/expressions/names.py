"""The symbols under which variables and data print."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import count, product
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..inputs import Array
from .pieces import ATOM, POWER, PRODUCT, SUM, Piece
from .tree import Node, dense, given_name

GREEK = dict(
    zip(
        [
            "alpha",
            "beta",
            "gamma",
            "delta",
            "epsilon",
            "zeta",
            "eta",
            "theta",
            "iota",
            "kappa",
            "lambda",
            "mu",
            "nu",
            "xi",
            "pi",
            "rho",
            "sigma",
            "tau",
            "upsilon",
            "phi",
            "chi",
            "psi",
            "omega",
            "Gamma",
            "Delta",
            "Theta",
            "Lambda",
            "Xi",
            "Pi",
            "Sigma",
            "Phi",
            "Psi",
            "Omega",
        ],
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        strict=True,
    )
)
ALIASES = {
    "lam": "lambda",
    "lamb": "lambda",
    "lmbda": "lambda",
    "ridge": "lambda",
    "eps": "epsilon",
}
ALIASES |= {letter: name for name, letter in GREEK.items()}
ESCAPES = {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def text(words: str) -> str:
    """Any text, safe in LaTeX. pdflatex cannot set other scripts, so those are spelled out."""
    words = "".join(
        c if " " <= c <= "~" or "À" <= c <= "ÿ" and c not in "ÐðÞþ" else f"U+{ord(c):04X}"
        for c in words
    )
    return r"\text{" + "".join(ESCAPES.get(c, "\\" * (c in "#$%&_{}") + c) for c in words) + "}"


def symbol(name: str) -> str:
    """alpha, X_tilde, S_W and w1 as mathematics. Any other name as text."""
    stem, below = re.fullmatch(r"(.*?)(?:_(.+)|(\d*))", name.rstrip("_"), re.S).group(1), ""  # type: ignore[union-attr]
    below, stem = name.rstrip("_")[len(stem) :].lstrip("_"), ALIASES.get(stem, stem)
    if stem not in GREEK and not re.fullmatch("[A-Za-z]", stem):
        return text(name)
    head = "\\" + stem if stem in GREEK else stem
    if below in ("tilde", "hat", "bar"):
        return rf"\{below}{{{head}}}"
    return head + (
        f"_{{{below if below.isdecimal() and below.isascii() else symbol(below)}}}" if below else ""
    )


class Names:
    """Recognises a formulation's arguments, by value, among a problem's constants.

    `scalars` must be generic numbers, so that no coefficient matches one by chance.
    """

    def __init__(
        self, leaves: list[Node], arrays: Mapping[str, Array], scalars: Mapping[str, float] | None
    ) -> None:
        self.arrays, self.scalars = arrays, scalars
        self.taken = {*arrays, *(scalars or ()), *filter(None, map(given_name, leaves))}
        self.unnamed: dict[Any, str] = {}
        self.owners: dict[str, Any] = dict.fromkeys(
            symbol(n) for n in [*arrays, *(scalars or ())] if n != "d"
        )
        self.readings: list[tuple[float, Piece | None]] = []  # of each number, in order
        self.second_opinion: list[tuple[float, Piece | None]] = []  # the same, on other sample data
        self.seen: list[tuple[Array, str]] = []

    def fresh(self, owner: Any, letters: str) -> str:
        if owner not in self.unnamed:
            numbered = (f"{letters[0]}{k}" for k in count(1))
            name = next(
                n for options in (letters, numbered) for n in options if n not in self.taken
            )
            self.taken.add(name)
            self.unnamed[owner] = name
        return symbol(self.unnamed[owner])

    def variable(self, leaf: Node) -> str:
        name = given_name(leaf)
        if name is None:
            return self.fresh(leaf.id, ("tsrq", "xwuvz", "XWUVZ")[min(leaf.ndim, 2)])
        printed = symbol(name)
        wordy = type(leaf).__name__ == "Multiplier" and printed.startswith(r"\text")
        printed = rf"\lambda_{{{printed}}}" if wordy else printed
        while self.owners.setdefault(printed, leaf.id) != leaf.id:  # never two things, one symbol
            printed = rf"\hat{{{printed}}}"
        return printed

    def number(self, value: float) -> Piece:
        """A number that is not negative."""
        piece, literal = self._monomial(value), float(f"{value:.7g}") == value
        self.readings.append((value, piece))
        if value != 1 and len(self.readings) <= len(self.second_opinion):
            other_value, other_piece = self.second_opinion[len(self.readings) - 1]
            piece, literal = (
                piece if piece == other_piece else None,
                literal and value == other_value,
            )
        if piece:
            return piece
        if self.scalars is not None and not literal:
            return self.fresh(f"{value:.12g}", "ckhg"), ATOM  # it came from the sample data
        mantissa, _, exponent = f"{value:.6g}".partition("e")
        if exponent:
            return (mantissa + r" \cdot ") * (mantissa != "1") + f"10^{{{int(exponent)}}}", PRODUCT
        return mantissa.replace("inf", r"\infty"), ATOM

    def _monomial(self, value: float) -> Piece | None:
        scalars = list((self.scalars or {}).items())[:5]
        choices = sorted(
            product((0, 1, -1, 2, -2), repeat=len(scalars)), key=lambda e: sum(map(abs, e))
        )
        for exponents in choices if 0 < value < np.inf else ():
            rest = value / np.prod([v**e for (_, v), e in zip(scalars, exponents, strict=True)])
            ratio = Fraction(rest).limit_denominator(4 if any(exponents) else 9)
            if abs(ratio - rest) > 1e-12 * rest or ratio.numerator > 9 or ratio.denominator == 5:
                continue
            top, bottom = (
                " ".join(
                    [str(whole)] * (whole != 1)
                    + [
                        symbol(name) + "^2" * (abs(e) == 2)
                        for (name, _), e in zip(scalars, exponents, strict=True)
                        if e * side > 0
                    ]
                )
                or "1"
                for whole, side in ((ratio.numerator, 1), (ratio.denominator, -1))
            )
            return (
                (rf"\frac{{{top}}}{{{bottom}}}", PRODUCT)
                if bottom != "1"
                else (top, PRODUCT if " " in top else ATOM)
            )
        return None

    def array(self, value: Any) -> tuple[float, Piece, str | None]:
        """A factor, what it multiplies, and its i-th entry or row if that has a good form."""
        if sp.issparse(value) and np.prod(value.shape) > 10**6:
            return 1.0, (self.fresh(id(value), "EFGH"), ATOM), None
        value = dense(value).astype(float)
        for candidate, piece, entry in self._candidates(value):
            for turned in (False, True)[: candidate.ndim]:
                known = np.squeeze(candidate.T if turned else candidate)
                if known.shape != np.squeeze(value).shape or not known.any():
                    continue
                top = np.argmax(abs(known))
                factor = np.squeeze(value).flat[top] / known.flat[top]
                if factor and np.allclose(
                    np.squeeze(value), factor * known, 1e-10, 1e-13 * abs(value).max()
                ):
                    if turned:
                        return (
                            factor,
                            (
                                f"{piece[0]}^\\top" if piece[1] == ATOM else f"({piece[0]})^\\top",
                                POWER,
                            ),
                            None,
                        )
                    return factor, piece, entry
        if not value.any():
            return 1.0, ("0", ATOM), "0"
        name = self.fresh(
            len(self.seen), "ABDEFGHMPQ" if np.squeeze(value).ndim > 1 else "bcdfghpq"
        )
        self.seen.append((value, name))
        return 1.0, (name, ATOM), None

    def _candidates(self, value: Array) -> Iterator[tuple[Array, Piece, str | None]]:
        yield from ((array, (symbol(name), ATOM), None) for name, array in self.arrays.items())
        yield (
            np.ones(value.shape),
            (r"\mathbf{1}" if np.squeeze(value).ndim < 2 else r"\mathbf{1} \mathbf{1}^\top", ATOM),
            "1",
        )
        square = value.ndim == 2 and value.shape[0] == value.shape[1]
        if square:
            yield np.eye(len(value)), ("I", ATOM), None
        if value.size <= 12:
            yield from (
                (e, (f"e_{{{i}}}", ATOM), None) for i, e in enumerate(np.eye(value.size), 1)
            )
        yield from ((array, (name, ATOM), None) for array, name in self.seen)
        # What formulations commonly compute with numpy before cvxpy sees it.
        y = self.arrays.get("y")
        if square and y is not None and y.shape == value.shape[:1]:
            yield np.diag(y), (r"\operatorname{diag}(y)", ATOM), None
        for name, M in self.arrays.items():
            if M.ndim != 2:
                continue
            A, row, labelled = (
                symbol(name),
                symbol(name.lower()),
                y is not None and y.shape == M.shape[:1],
            )
            yield (
                np.sum(M**2, axis=1),
                (rf"\operatorname{{diag}}({A} {A}^\top)", ATOM),
                rf"\|{row}_i\|^2",
            )
            grams = [(M @ M.T, rf"{A} {A}^\top")] if square and len(value) == len(M) else []
            if len(M) <= 12:  # a formulation that loops over its points
                yield from ((x, (f"{row}_{{{i}}}", ATOM), None) for i, x in enumerate(M, 1))
            if M.shape[0] == M.shape[1]:
                yield np.diag(M), (rf"\operatorname{{diag}}({A})", ATOM), f"{A}_{{ii}}"
                grams.append((M, A))
            if square and len(value) == M.shape[1]:
                yield M.T @ M, (rf"{A}^\top {A}", PRODUCT), None
            if labelled and y is not None:
                yield y[:, None] * M, (rf"\operatorname{{diag}}(y) {A}", PRODUCT), rf"y_i {row}_i"
                yield M.T @ y, (rf"{A}^\top y", PRODUCT), None
                yield from (
                    (
                        np.outer(y, y) * G,
                        (r"(y y^\top) \circ " + (f"({g})" if " " in g else g), SUM),
                        None,
                    )
                    for G, g in grams
                )
            yield from ((G, (g, PRODUCT), None) for G, g in grams)
