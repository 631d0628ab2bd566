"""The symbols under which one problem's variables and data print."""

from collections.abc import Mapping, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..inputs import Array
from .pieces import ATOM, POWER, PRODUCT, Piece
from .recognising import Candidate, derived, monomial, multiple, standard
from .symbols import symbol
from .tracing import Step, Trace
from .tree import Node, dense, given_name, kind

Reading = tuple[float, list[Piece]]  # a number, and the ways to write it, best first


class Names:
    """Recognises a formulation's arguments, by value, among a problem's constants.

    `scalars` must be generic numbers, so that no coefficient matches one by chance.
    """

    def __init__(
        self,
        leaves: list[Node],
        arrays: Mapping[str, Array],
        scalars: Mapping[str, float] | None,
        trace: Trace | None = None,
    ) -> None:
        self.arrays, self.scalars, self.trace = arrays, scalars, trace
        self.defined: dict[str, Step | None] = {}  # how the code computed each letter, if known
        arguments = [*arrays, *(scalars or ())]
        self.taken = {*arguments, *filter(None, map(given_name, leaves))}
        self.owners: dict[str, Any] = dict.fromkeys(symbol(n) for n in arguments if n != "d")
        self.unnamed: dict[Any, str] = {}
        self.seen: list[Candidate] = []
        self.computed: dict[str, Array] = {}  # the value of a letter on each sample
        self.example = ""  # the data, where the formulas hold for those alone
        self.readings: list[Reading] = []  # of each number, in order
        self.other_readings: list[list[Reading]] = []  # the same, on other samples

    def fresh(self, owner: Any, letters: Sequence[str]) -> str:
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
        formula = monomial(value, self.scalars or {})
        typed = self.scalars is None or float(f"{value:.7g}") == value
        ways = formula, _literal(value) if typed else None
        return self._agreed(value, [way for way in ways if way])

    def position(self, index: int, size: int) -> str:
        """An index counts from 1, as in a textbook. A negative one counts from the end."""
        place = index + 1 if index >= 0 else size + index + 1
        marks = {name: v for name, v in (self.scalars or {}).items() if name in ("n", "d")}
        marks = {r"\mathrm{end}": size} if index < 0 else marks | {r"\mathrm{end}": size}
        ways = [str(place)] if index >= 0 else []
        for name, mark in sorted(marks.items(), key=lambda item: abs(place - item[1])):
            ways.append(name if place == mark else f"{name}{place - mark:+}")
        return self._agreed(place, [(way, ATOM) for way in ways])[0]

    def _agreed(self, value: float, ways: list[Piece]) -> Piece:
        """The first way to write it that holds on every sample, or else a letter."""
        place = len(self.readings)  # the definitions, which come last, may differ in length
        others = [readings[place] for readings in self.other_readings if place < len(readings)]
        self.readings.append((value, ways))
        for way in ways:
            if all(way in other_ways for _, other_ways in others):
                return way
        values = np.array([value, *(other for other, _ in others)])
        for letter, known in self.computed.items():  # such as 2 c, for a number met before
            formulas = {monomial(v, {letter: c}) for v, c in zip(values, known, strict=True)}
            if len(formulas) == 1 and (formula := formulas.pop()):
                return formula
        steps = (
            step for step in self._steps() if step.value.shape == () and abs(step.value) == value
        )
        if (step := next(steps, None)) and step.value < 0:
            step = Step(step.trace, -step.value, "negative", (step,))
        letter = self._define(values.tobytes(), "ckhg", step)
        self.computed[self.unnamed[values.tobytes()]] = values
        return letter, ATOM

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
        if np.count_nonzero(value) == 1 == np.squeeze(value).ndim:
            where = int(np.flatnonzero(value)[0])
            return float(value.sum()), (f"e_{{{self.position(where, value.size)}}}", ATOM), None
        step = self._source(value)
        known = value if step is None else step.value.astype(float)
        letters = "ABDEFGHMPQ" if np.squeeze(value).ndim > 1 else "bcdfghpq"
        self.seen.append(Candidate(known, (self._define(len(self.seen), letters, step), ATOM)))
        return self.array(value) if step else (1.0, self.seen[-1].whole, None)

    def _steps(self) -> list[Step]:
        return [step for step in self.trace.steps if step.operation] if self.trace else []

    def _source(self, value: Array) -> Step | None:
        """The first step that gave this array, or its transpose, or else a multiple of either."""
        steps = [step for step in self._steps() if step.value.size == value.size]
        pairs = [(s, multiple(value, v.astype(float))) for s in steps for v in (s.value, s.value.T)]
        found = [s for s, factor in pairs if factor == 1] or [s for s, factor in pairs if factor]
        return found[0] if found else None

    def _define(self, owner: Any, letters: str, step: Step | None) -> str:
        letter = self.fresh(owner, [step.name, *letters] if step and step.name else letters)
        if self.trace:
            self.defined.setdefault(letter, step)
        return letter


def _literal(value: float) -> Piece:
    mantissa, _, exponent = f"{value:.6g}".partition("e")
    if not exponent:
        return mantissa.replace("inf", r"\infty"), ATOM
    power = f"10^{{{int(exponent)}}}"
    return power if mantissa == "1" else rf"{mantissa} \cdot {power}", PRODUCT
