"""Turn each kind of cvxpy constraint into rows of our standard form, and back again."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arithmetic.matrices import Matrix
from ..arithmetic.numbers import gamma
from ..errors import NotCoveredError
from ..expressions.tree import EQUALITIES, INEQUALITIES, Node, dense, kind
from ..inputs import Array
from .core import cones


@dataclass(frozen=True, eq=False)
class Layout:
    """A cone constraint's rows, as sums of the entries of its arguments laid end to end.

    The rows of `mixing` are orthogonal, so multipliers go both ways with no solve.
    """

    mixing: Matrix
    cone: cones.Cone


def is_linear(constraint: Node) -> bool:
    return kind(constraint) in INEQUALITIES or kind(constraint) in EQUALITIES


def sign_of(constraint: Node) -> int:
    """The factor that takes a linear constraint's expression to its rows."""
    return -INEQUALITIES.get(kind(constraint), 1)


def layout_of(constraint: Node) -> Layout:
    name, starts = kind(constraint), np.cumsum([0, *(a.size for a in constraint.args)])
    numbers = [s + np.arange(a.size).reshape(a.shape) for a, s in zip(constraint.args, starts)]  # noqa: B905
    if name == "PSD":  # of twice the symmetric part
        i, j = np.tril_indices(numbers[0].shape[-1])
        lower, upper = (numbers[0][..., a, b].reshape(-1, len(i)) for a, b in ((i, j), (j, i)))
        return _layout(cones.Semidefinite, lower, 1, upper, 1)
    if name not in ("SOC", "RSOC", "ExpCone", "PowCone3D", "PowConeND"):
        raise NotCoveredError(f"{name} constraints are not covered")
    lines = _by_cone(constraint, numbers)
    if name == "SOC":  # |x| <= t as (t + x_1)(t - x_1) >= the other squares
        first, second = np.ones(lines.shape[1]), np.zeros(lines.shape[1])
        first[1], second[:2] = -1, 1
        return _layout(
            cones.Quadratic, lines, first, lines[:, [1, 0, *range(2, len(first))]], second
        )
    if name == "RSOC":  # |x|^2 <= 2 t u
        return _layout(cones.Quadratic, lines, 1, lines, np.arange(lines.shape[1]) == 0)
    if name == "ExpCone":
        return _layout(cones.Exponential, lines, 1, lines, 0)
    alpha = dense(constraint.alpha.value)
    if name == "PowCone3D":
        exponents = np.column_stack([alpha.ravel(), 1 - alpha.ravel()])
    else:
        exponents = np.atleast_2d(alpha.T if constraint.axis == 0 else alpha)
    if np.any(abs(exponents.sum(axis=1) - 1) > gamma(exponents.shape[1] + 2)):
        raise NotCoveredError("a power cone's exponents do not sum to 1")
    made = _layout(cones.Power, lines, 1, lines, 0)
    return replace(made, cone=cones.Power(made.cone.rows, exponents=exponents))


def _by_cone(constraint: Node, parts: list[Array]) -> Array:
    """Arrays in the shapes of a cone constraint's arguments, as one line a cone."""
    count = min(part.size for part in parts)
    by_columns = getattr(constraint, "axis", None) == 0
    return np.hstack([np.reshape(p.T if by_columns else p, (count, -1)) for p in parts])


def _layout(cone: type[cones.Cone], first: Array, a: Any, second: Array, b: Any) -> Layout:
    """Each row is a times one entry plus b times another."""
    rows = np.arange(first.size)
    factors = np.concatenate([np.broadcast_to(f, first.shape).ravel() for f in (a, b)])
    used, entries = factors != 0, np.concatenate([first.ravel(), second.ravel()])
    mixing = Matrix.of_integers(np.tile(rows, 2)[used], entries[used], factors[used], len(rows))
    return Layout(mixing, cone(rows.reshape(first.shape)))
