"""Recognise numbers and arrays that a formulation computed from its arguments with numpy."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from .pieces import ATOM, PRODUCT, SUM, Piece, ones
from .symbols import symbol


class Candidate(NamedTuple):
    value: Array
    whole: Piece
    entry: str | None = None  # its i-th entry or row, if that has a good form


def monomial(value: float, scalars: Mapping[str, float]) -> Piece | None:
    """The number as a small fraction times powers of the scalars, such as C/(2 n)."""
    if not 0 < value < np.inf:
        return None
    names = list(scalars)[:5]
    choices = product((0, 1, -1, 2, -2), repeat=len(names))
    for exponents in sorted(choices, key=lambda exponents: sum(map(abs, exponents))):
        powers = dict(zip(names, exponents, strict=True))
        rest = value / np.prod([scalars[name] ** power for name, power in powers.items()])
        ratio = Fraction(rest).limit_denominator(4 if any(exponents) else 9)
        if abs(ratio - rest) > 1e-12 * rest or ratio.numerator > 9 or ratio.denominator == 5:
            continue
        top = _product(ratio.numerator, powers)
        bottom = _product(ratio.denominator, {name: -power for name, power in powers.items()})
        if bottom != "1":
            return rf"\frac{{{top}}}{{{bottom}}}", PRODUCT
        return top, PRODUCT if " " in top else ATOM
    return None


def _product(whole: int, powers: dict[str, int]) -> str:
    factors = [symbol(name) + {1: "", 2: "^2"}[p] for name, p in powers.items() if p > 0]
    return " ".join(factors if whole == 1 and factors else [str(whole), *factors])


def multiple(value: Array, known: Array) -> float:
    """The factor that takes `known` to `value`, or 0 if there is none."""
    value, known = np.squeeze(value), np.squeeze(known)
    if known.shape != value.shape or not known.any():
        return 0.0
    top = np.argmax(abs(known))
    factor = float(value.flat[top] / known.flat[top])
    return factor if np.allclose(value, factor * known, 1e-10, 1e-13 * abs(value).max()) else 0.0


def standard(value: Array) -> Iterator[Candidate]:
    """The arrays of this shape that need no data."""
    yield Candidate(np.ones(value.shape), ones(value.shape), "1")
    if _is_square(value):
        yield Candidate(np.eye(len(value)), ("I", ATOM))


def derived(value: Array, arrays: Mapping[str, Array]) -> Iterator[Candidate]:
    """What formulations commonly compute before cvxpy sees it. `value` limits the work."""
    y, order = arrays.get("y", np.zeros(0)), len(value) if _is_square(value) else None
    if y.shape == (order,):
        yield Candidate(np.diag(y), (r"\operatorname{diag}(y)", ATOM))
    for name, M in arrays.items():
        if M.ndim != 2:
            continue
        A, row = symbol(name), symbol(name.lower())
        diagonal = rf"\operatorname{{diag}}({A} {A}^\top)", ATOM
        yield Candidate(np.sum(M**2, axis=1), diagonal, rf"\|{row}_i\|^2")
        yield Candidate(M.ravel(), (rf"\operatorname{{vec}}({A}^\top)", ATOM))
        grams = [(M @ M.T, rf"{A} {A}^\top")] if order == len(M) else []
        if len(M) <= 12:  # a formulation that loops over its points
            yield from (Candidate(x, (f"{row}_{{{i}}}", ATOM)) for i, x in enumerate(M, 1))
        if _is_square(M):
            yield Candidate(np.diag(M), (rf"\operatorname{{diag}}({A})", ATOM), f"{A}_{{ii}}")
            grams.append((M, A))
        if order == M.shape[1]:
            yield Candidate(M.T @ M, (rf"{A}^\top {A}", PRODUCT))
        if y.shape == M.shape[:1]:
            signed = rf"\operatorname{{diag}}(y) {A}", PRODUCT
            yield Candidate(y[:, None] * M, signed, rf"y_i {row}_i")
            yield Candidate(M.T @ y, (rf"{A}^\top y", PRODUCT))
            for G, gram in grams:
                factor = f"({gram})" if " " in gram else gram
                yield Candidate(np.outer(y, y) * G, (rf"(y y^\top) \circ {factor}", SUM))
        yield from (Candidate(G, (gram, PRODUCT)) for G, gram in grams)


def _is_square(array: Array) -> bool:
    return array.ndim == 2 and array.shape[0] == array.shape[1]
