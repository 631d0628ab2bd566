"""What a claim says about one instance, and how closely that must hold."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..errors import InputError
from ..inputs import Array


class Unusable(Exception):
    """This instance can neither support the claim nor refute it."""


class Vacuous(Unusable):
    """A side has no entries, so the relation says nothing."""


ROUNDING = 1e-14  # an entry can inherit this share of the largest one from cancellation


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
    excusable: bool = False  # if it fails only since a dual is infeasible, which others may not be

    def __bool__(self) -> bool:
        raise InputError(
            "Return the relation, or a list of them. It has no truth value of its own."
        )

    @property
    def sides(self) -> dict[str, Array]:
        return {self.names[0]: self.left, self.names[1]: self.right}

    def difference(self) -> tuple[Array, Array]:
        """By how much each entry fails, and the size of its sides."""
        left, right = self.left.astype(float), self.right.astype(float)
        if {left.size, right.size} == {0, 1}:
            raise Vacuous("a side is empty, so there was nothing to compare")
        if 1 not in (left.size, right.size) and left.shape != right.shape:
            left, right = np.squeeze(left), np.squeeze(right)
            if left.shape != right.shape:
                return np.array([np.inf]), np.ones(1)
        if np.isnan(left).any() or np.isnan(right).any():
            raise Unusable("a side is NaN")
        excess = np.where(left == right, 0.0, left - right)
        sizes = np.maximum(*(np.where(np.isfinite(side), abs(side), 0) for side in (left, right)))
        return np.ravel(abs(excess) if self.sign == "=" else excess), np.ravel(sizes)

    def failure(self, default: Precision, data_size: float) -> tuple[float, bool]:
        """0 if each entry holds on its own scale, or else by how much the worst one fails.

        The flag says that the failure is faint beside the largest entry.
        """
        precision = self.precision or default
        excess, sizes = self.difference()
        sizes = np.maximum(sizes, self.scale)
        largest, noise = sizes.max(initial=0), precision.noise * 100 * max(1.0, data_size) ** 2
        # Against an exact zero, the data and the other entries are the only yardsticks.
        zero = precision.noise * 10 * min(1.0, data_size) ** 2
        holds = excess <= np.maximum(precision.holds * sizes, min(precision.holds * largest, noise))
        if np.all(holds) or max(excess.max(), largest) <= zero:
            return 0.0, False
        fails = excess > precision.fails * sizes + noise + ROUNDING * largest
        if not fails.any():
            raise Unusable("the sides differ by too little to tell from noise")
        return float(excess[fails].max()), bool(excess[fails].max() <= precision.fails * largest)


def equal(
    left: Any, right: Any, names: tuple[str, str] = ("left", "right"), scale: float = 0.0
) -> Relation:
    """For a test to return: two numbers or arrays are equal, but for rounding or a solver's error.

    `names` label the two in a counterexample. Where both may be zero, give their natural size as
    `scale`.
    """
    return Relation(numbers(left), numbers(right), "=", names, float(scale))


def at_most(
    left: Any, right: Any, names: tuple[str, str] = ("left", "right"), scale: float = 0.0
) -> Relation:
    """Like `equal`, but each entry of `left` is at most that of `right`."""
    return Relation(numbers(left), numbers(right), "<=", names, float(scale))


def numbers(side: Any) -> Array:
    side = getattr(side, "value", side)  # a cvxpy expression, or a solution
    if side is None:
        raise InputError("A side of the relation has no value. Does its function lack a return?")
    return np.asarray(side, dtype=float)
