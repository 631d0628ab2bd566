"""The symbols under which one problem's variables and data print."""

from collections.abc import Mapping
from itertools import chain, count
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..inputs import Array
from .pieces import ATOM, POWER, PRODUCT, Piece
from .recognising import Candidate, derived, monomial, multiple, standard
from .symbols import symbol
from .tree import Node, dense, given_name, kind

Reading = tuple[float, Piece | None]  # a number, and its formula if it has one


class Names:
    """Recognises a formulation's arguments, by value, among a problem's constants.

    `scalars` must be generic numbers, so that no coefficient matches one by chance.
    """

    def __init__(
        self, leaves: list[Node], arrays: Mapping[str, Array], scalars: Mapping[str, float] | None
    ) -> None:
        self.arrays, self.scalars = arrays, scalars
        arguments = [*arrays, *(scalars or ())]
        self.taken = {*arguments, *filter(None, map(given_name, leaves))}
        self.owners: dict[str, Any] = dict.fromkeys(symbol(n) for n in arguments if n != "d")
        self.unnamed: dict[Any, str] = {}
        self.seen: list[Candidate] = []
        self.readings: list[Reading] = []  # of each number, in order
        self.other_readings: list[list[Reading]] = []  # the same, on other samples

    def fresh(self, owner: Any, letters: str) -> str:
        if owner not in self.unnamed:
            numbered = (f"{letters[0]}{k}" for k in count(1))
            self.unnamed[owner] = next(n for n in chain(letters, numbered) if n not in self.taken)
            self.taken.add(self.unnamed[owner])
        return symbol(self.unnamed[owner])

    def variable(self, leaf: Node) -> str:
        name = given_name(leaf)
        if name is None:
            return self.fresh(leaf.id, ("tsrq", "xwuvz", "XWUVZ")[min(leaf.ndim, 2)])
        printed = symbol(name)
        if kind(leaf) == "Multiplier" and printed.startswith(r"\text"):
            printed = rf"\lambda_{{{printed}}}"
        while self.owners.setdefault(printed, leaf.id) != leaf.id:  # never two things, one symbol
            printed = rf"\hat{{{printed}}}"
        return printed

    def number(self, value: float) -> Piece:
        """A number that is not negative, as a formula, a literal, or else a letter."""
        formula, position = monomial(value, self.scalars or {}), len(self.readings)
        self.readings.append((value, formula))
        others = [readings[position] for readings in self.other_readings]
        if formula and all(formula == other for _, other in others):
            return formula
        literal = float(f"{value:.7g}") == value and all(value == other for other, _ in others)
        if self.scalars is not None and not literal:  # it came from the sample data
            values = (value, *(other for other, _ in others))
            return self.fresh(tuple(f"{v:.12g}" for v in values), "ckhg"), ATOM
        mantissa, _, exponent = f"{value:.6g}".partition("e")
        if not exponent:
            return mantissa.replace("inf", r"\infty"), ATOM
        power = f"10^{{{int(exponent)}}}"
        return power if mantissa == "1" else rf"{mantissa} \cdot {power}", PRODUCT

    def array(self, value: Any) -> tuple[float, Piece, str | None]:
        """A factor, what it multiplies, and its i-th entry or row if that has a good form."""
        if sp.issparse(value) and np.prod(value.shape) > 10**6:
            return 1.0, (self.fresh(id(value), "EFGH"), ATOM), None
        value = dense(value).astype(float)
        if not value.any():
            return 1.0, ("0", ATOM), "0"
        given = (Candidate(array, (symbol(name), ATOM)) for name, array in self.arrays.items())
        candidates = chain(given, standard(value), self.seen, derived(value, self.arrays))
        for known, (latex, level), entry in candidates:
            if factor := multiple(value, known):
                return factor, (latex, level), entry
            if known.ndim > 1 and (factor := multiple(value, known.T)):
                return factor, ((latex if level == ATOM else f"({latex})") + r"^\top", POWER), None
        letters = "ABDEFGHMPQ" if np.squeeze(value).ndim > 1 else "bcdfghpq"
        self.seen.append(Candidate(value, (self.fresh(len(self.seen), letters), ATOM)))
        return 1.0, self.seen[-1].whole, None
