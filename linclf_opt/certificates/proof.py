"""An exact proof that two classes can, or cannot, be separated by a hyperplane."""

from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from ..algorithms.rows import Rows, exact
from ..inputs import Array

_SCRIPT = '''"""Recheck a separability proof with the standard library alone."""
from fractions import Fraction

rows = {rows}
signs = {signs}
X = [[Fraction(entry) for entry in row] for row in rows]
'''
_SEPARABLE = """weights, bias = [Fraction(w) for w in {weights}], Fraction("{bias}")
for x, sign in zip(X, signs):
    assert sign * (sum(w * entry for w, entry in zip(weights, x)) + bias) > 0
print("separable: every point is strictly on its own side")
"""
_INSEPARABLE = """shares = [Fraction(share) for share in {shares}]
assert min(shares) >= 0
assert all(sum(s for s, sign in zip(shares, signs) if sign == side) == 1 for side in (1, -1))
for column in zip(*X):
    assert sum(s * sign * entry for s, sign, entry in zip(shares, signs, column)) == 0
print("not separable: the two convex hulls share a point")
"""


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """A separator, or a point common to both hulls. `separable` is None if it is undecided."""

    separable: bool | None
    X: Array = field(repr=False)
    positive: Array = field(repr=False)  # which rows have the larger label
    weights: tuple[Fraction, ...] | None = None
    bias: Fraction | None = None
    multipliers: dict[int, Fraction] | None = None  # by row; each class's sum to 1
    reason: str = ""

    def verify(self) -> bool:
        """Recheck the proof against the data, with no rounding that could change the answer."""
        if self.separable and self.weights is not None and self.bias is not None:
            rows = Rows(self.X.astype(float, copy=False), self.positive.astype(int), self.X)
            w = [exact(entry) for entry in (self.bias, *self.weights)]
            return len(w) == rows.width and rows.violated(w) is None
        if self.separable is False and self.multipliers:
            if not all(0 <= row < len(self.X) and s >= 0 for row, s in self.multipliers.items()):
                return False
            one, other = self._combination(True), self._combination(False)
            return one == other and one[0] == 1
        return False

    @property
    def common_point(self) -> tuple[Fraction, ...] | None:
        return tuple(self._combination(True)[1:]) if self.multipliers else None

    def script(self) -> str:
        """A Python program that rechecks the proof and needs only the standard library."""
        if self.separable is None:
            raise ValueError(f"There is no proof to recheck: {self.reason}.")
        used = list(self.multipliers or range(len(self.X)))
        head = _SCRIPT.format(
            rows=[[str(exact(entry)) for entry in self.X[row]] for row in used],
            signs=np.where(self.positive[used], 1, -1).tolist(),
        )
        if self.multipliers:
            return head + _INSEPARABLE.format(shares=[*map(str, self.multipliers.values())])
        return head + _SEPARABLE.format(weights=[*map(str, self.weights or ())], bias=self.bias)

    def _shares(self, side: bool) -> dict[int, Fraction]:
        shares = (self.multipliers or {}).items()
        return {row: exact(share) for row, share in shares if self.positive[row] == side}

    def _combination(self, side: bool) -> list[Fraction]:
        """One class's total multiplier, followed by its weighted sum of points."""
        total = [Fraction(0)] * (self.X.shape[1] + 1)
        for row, share in self._shares(side).items():
            point = [Fraction(1), *map(exact, self.X[row])]
            total = [t + share * entry for t, entry in zip(total, point, strict=True)]
        return total

    def __repr__(self) -> str:
        if self.separable is None:
            return f"undecided: {self.reason}"
        if self.separable:
            shown = ", ".join(f"{float(w):.6g}" for w in self.weights or ())
            return f"separable: w = ({shown}), b = {float(self.bias or 0):.6g}"
        return f"not separable: {self._sum_text(False)} = {self._sum_text(True)}"

    def _sum_text(self, side: bool) -> str:
        terms = []
        for row, share in self._shares(side).items():
            shown = str(share) if share.denominator < 10**9 else f"{float(share):.6g}…"
            terms.append(f"{shown} x[{row}]")
        return " + ".join(terms)
