"""Pieces of LaTeX that know how tightly they bind, so that they get only the brackets they need."""

import re
from fractions import Fraction

SUM, PRODUCT, POWER, ATOM = range(4)
Piece = tuple[str, int]
ONE, ONES = ("1", ATOM), (r"\mathbf{1}", ATOM)
TALL = re.compile(r"\\frac|\\sum|\\begin")
OPEN_ENDED = re.compile(r"\\(sum|max_|min_|log )")  # these take in all that follows them


def wrapped(piece: Piece, level: int) -> str:
    if piece[1] >= level:
        return piece[0]
    return rf"\left({piece[0]}\right)" if TALL.search(piece[0]) else f"({piece[0]})"


def normed(latex: str) -> str:
    return rf"\left\|{latex}\right\|" if TALL.search(latex) else rf"\|{latex}\|"


def times(*pieces: Piece) -> Piece:
    kept = [piece for piece in pieces if piece != ONE] or [ONE]
    if len(kept) == 1:
        return kept[0]
    parts = [wrapped(p, POWER if OPEN_ENDED.search(p[0]) else PRODUCT) for p in kept[:-1]]
    parts.append(wrapped(kept[-1], PRODUCT))
    return (r" \cdot " if parts[-1][0].isdigit() else " ").join(parts), PRODUCT


def fraction(top: Piece, bottom: Piece) -> Piece:
    return top if bottom == ONE else (rf"\frac{{{top[0]}}}{{{bottom[0]}}}", PRODUCT)


def number(value: Fraction | int) -> tuple[Piece, Piece]:
    """A numerator and a denominator. 0.1 stays a decimal, and 1/3 a fraction."""
    value = Fraction(value)
    if value.denominator < 100 and value.denominator % 5 and value.numerator < 10**6:
        return (str(value.numerator), ATOM), (str(value.denominator), ATOM)
    digits = f"{float(value):.12g}"
    mantissa, _, exponent = (digits if len(digits) < 13 else f"{float(value):.6g}").partition("e")
    if not exponent:
        return (mantissa, ATOM), ONE
    power = f"10^{{{int(exponent)}}}"
    return (power if mantissa == "1" else rf"{mantissa} \cdot {power}", PRODUCT), ONE


def raised(base: Piece, exponent: Fraction | int) -> Piece:
    if exponent == 1:
        return base
    if exponent == Fraction(1, 2):
        return rf"\sqrt{{{base[0]}}}", ATOM
    above = str(exponent) if Fraction(exponent).denominator < 100 else f"{float(exponent):.6g}"
    return _above(base, above if len(above) == 1 else f"{{{above}}}")


def _above(base: Piece, mark: str) -> Piece:
    has_one = re.match(r"[^ ({]*\^", base[0])
    return f"{wrapped((base[0], SUM) if has_one else base, ATOM)}^{mark}", POWER


def applied(operator: str, *arguments: str) -> Piece:
    return operator + wrapped((", ".join(arguments), SUM), ATOM), ATOM


def transpose(piece: Piece) -> Piece:
    if re.fullmatch(r"[^ ]+\^\\top", piece[0]) and piece[1] == POWER:
        return piece[0].removesuffix(r"^\top"), ATOM
    return _above(piece, r"\top")


def subscripted(piece: Piece, index: str) -> Piece:
    if piece[1] == ATOM and (found := re.fullmatch(r"(\\?\w+)_\{([^:]*)\}", piece[0])):
        return f"{found[1]}_{{{found[2]},{index}}}", ATOM
    plain = piece[1] == ATOM and not re.search(r"(?<!\\)_", piece[0])
    base = piece[0] if plain else wrapped((piece[0], SUM), ATOM)
    return f"{base}_{index}" if len(index) == 1 else f"{base}_{{{index}}}", ATOM
