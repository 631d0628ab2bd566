"""Pieces of LaTeX that know how tightly they bind, so that they get only the brackets they need."""

import re

SUM, PRODUCT, POWER, ATOM = range(4)
Piece = tuple[str, int]


def wrapped(piece: Piece, level: int) -> str:
    if piece[1] >= level:
        return piece[0]
    tall = re.search(r"\\frac|\\sum|\\begin", piece[0])
    return rf"\left({piece[0]}\right)" if tall else f"({piece[0]})"


def _factor(piece: Piece, last: bool) -> str:
    """A sum sign takes in all that follows it, so it needs brackets unless it comes last."""
    return wrapped(piece, POWER if not last and piece[0].startswith(r"\sum") else PRODUCT)


def times(*pieces: Piece) -> Piece:
    kept = [piece for piece in pieces if piece[0] != "1"] or [pieces[0]]
    if len(kept) == 1:
        return kept[0]
    parts = [_factor(piece, piece is kept[-1]) for piece in kept]
    return (r" \cdot " if parts[-1][0].isdigit() else " ").join(parts), PRODUCT


def applied(operator: str, *arguments: str) -> Piece:
    return operator + wrapped((", ".join(arguments), SUM), ATOM), ATOM


def ones(shape: tuple[int, ...]) -> Piece:
    matrix = sum(length > 1 for length in shape) > 1
    return r"\mathbf{1} \mathbf{1}^\top" if matrix else r"\mathbf{1}", ATOM


def transpose(piece: Piece) -> Piece:
    if re.fullmatch(r"[^ ]+\^\\top", piece[0]) and piece[1] == POWER:
        return piece[0].removesuffix(r"^\top"), ATOM
    return wrapped(piece, ATOM) + r"^\top", POWER


def subscripted(piece: Piece, index: str) -> Piece:
    if piece[1] == ATOM and (found := re.fullmatch(r"(\\?\w+)_\{([^:]*)\}", piece[0])):
        return f"{found[1]}_{{{found[2]},{index}}}", ATOM
    plain = piece[1] == ATOM and "_" not in piece[0] and r"\mathbf{1} " not in piece[0]
    base = piece[0] if plain else wrapped((piece[0], SUM), ATOM)
    return f"{base}_{index}" if len(index) == 1 else f"{base}_{{{index}}}", ATOM
