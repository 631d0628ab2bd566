"""What a claim says about one instance, and how closely that must hold."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..errors import InputError
from ..inputs import Array


class Unusable(Exception):
    """This instance can neither support the claim nor refute it."""


@dataclass(frozen=True)
class Precision:
    """A relative difference up to `holds` is noise, and one past `fails` is real.

    One between them decides nothing. Nor does one below `noise` times the square of the data.
    """

    holds: float
    fails: float
    noise: float


ARITHMETIC = Precision(1e-9, 1e-6, 1e-10)
SOLVED = Precision(5e-5, 3e-4, 1e-6)  # a solver's variables have half the digits of its value
CERTIFIED = Precision(2e-6, 1e-5, 0.0)


@dataclass(frozen=True, eq=False)
class Relation:
    left: Array
    right: Array
    sign: Literal["=", "<="]
    names: tuple[str, str] = ("left", "right")
    scale: float = 0.0  # the natural size of the sides, where they may be zero
    precision: Precision | None = None  # by default, it depends on whether a solver took part

    def __bool__(self) -> bool:
        raise InputError(
            "Return the relation, or a list of them. It has no truth value of its own."
        )

    @property
    def sides(self) -> dict[str, Array]:
        return {self.names[0]: self.left, self.names[1]: self.right}

    def difference(self) -> tuple[float, float]:
        """By how much the relation fails, and the size of its sides."""
        left, right = self.left, self.right
        if left.size > 1 and right.size > 1 and left.shape != right.shape:
            left, right = np.squeeze(left), np.squeeze(right)
            if left.shape != right.shape:
                return np.inf, 1.0
        if np.isnan(left).any() or np.isnan(right).any():
            raise Unusable("a side is NaN")
        left, right = left.astype(float), right.astype(float)
        excess = np.where(left == right, 0.0, left - right)
        size = max(abs(side[np.isfinite(side)]).max(initial=0) for side in (left, right))
        return float(np.max(abs(excess) if self.sign == "=" else excess, initial=0)), float(size)

    def failure(self, default: Precision, data_size: float) -> float:
        """0 if the relation holds, or else by how much it fails."""
        precision = self.precision or default
        excess, size = self.difference()
        size = max(size, self.scale)
        # Against an exact zero, the data are the only yardstick.
        zero = precision.noise * 10 * min(1.0, data_size) ** 2
        if excess <= precision.holds * size or max(excess, size) <= zero:
            return 0.0
        if excess <= precision.fails * size + precision.noise * 100 * max(1.0, data_size) ** 2:
            raise Unusable("the sides differ by too little to tell from noise")
        return excess


def equal(
    left: Any, right: Any, names: tuple[str, str] = ("left", "right"), scale: float = 0.0
) -> Relation:
    """Two numbers or arrays are equal. Where both may be zero, `scale` gives their natural size."""
    return Relation(numbers(left), numbers(right), "=", names, float(scale))


def at_most(
    left: Any, right: Any, names: tuple[str, str] = ("left", "right"), scale: float = 0.0
) -> Relation:
    """Each entry of `left` is at most that of `right`."""
    return Relation(numbers(left), numbers(right), "<=", names, float(scale))


def numbers(side: Any) -> Array:
    side = getattr(side, "value", side)  # a cvxpy expression, or a solution
    if side is None:
        raise InputError("A side of the relation has no value. Does its function lack a return?")
    return np.asarray(side, dtype=float)
