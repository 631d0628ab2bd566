"""Check the values that the user receives against the problem as it was written.

The bounds say what the optimum is. These checks say that the returned point attains it: it meets
each constraint, and gives the objective that value, to within the tolerance.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from ..arithmetic.numbers import ALLOWANCE
from ..expressions import tree
from ..expressions.tree import EQUALITIES, Node, dense, kind
from ..inputs import Array
from ..solution import TOLERANCE, WRONG, Check, attains
from .layouts import is_linear, layout_of, sign_of
from .search.geometry import shape_of


@dataclass(frozen=True)
class Point:
    """Values of a problem's variables, by id. `scale` is the size of its optimum.

    A point that was `checked` in other coordinates is excused what floats lose in these.
    """

    problem: cp.Problem
    values: dict[int, Array]
    scale: float
    checked: bool = False

    def __call__(self, node: Node) -> Array:
        return dense(tree.evaluate(node, self.values))

    @property
    def objective(self) -> float:
        return float(np.sum(self(self.problem.objective.expr)))

    def checks(self, value: float) -> tuple[Check, Check]:
        """That the point is feasible, and that its objective is `value`."""
        objective, scale = self.objective, self.scale or abs(value) or 1.0
        if not (attained := attains(objective, value, scale)).passed:
            attained = attains(
                objective, value, scale, self._noise(self.problem.objective.expr).sum()
            )
        return self.feasibility(), attained

    def feasibility(self) -> Check:
        worst = 0.0
        where: Any = ""
        for constraint, position, name in self._constraints():
            miss = (
                self._linear_miss(constraint) if is_linear(constraint) else self._miss(constraint)
            )
            if not np.max(miss, initial=0) <= worst:
                miss = np.where(np.isnan(miss), np.inf, miss)
                worst, row = float(np.max(miss)), int(np.argmax(miss))
                where = name or tree.origin(self.problem, constraint, position, row)
        where = (
            where if isinstance(where, str) else tree.describe(*where) if worst > TOLERANCE else ""
        )
        return Check("feasibility", worst, where=where)

    def _constraints(self) -> Iterator[tuple[Node, int, str]]:
        """The stated ones with their positions, and the implied ones with names."""
        problem = self.problem
        for variable in problem.variables():
            name = f"the domain of {variable.name()}"
            yield from ((c, 0, name) for c in (*variable.domain, *tree.structure(variable)))
        for part in (problem.objective, *problem.constraints):
            yield from ((c, 0, "the domain of an atom") for c in tree.atom_domains(part))
        yield from ((constraint, i, "") for i, constraint in enumerate(problem.constraints))

    def _linear_miss(self, constraint: Node) -> Any:
        """Relative to the row's terms. But terms that cancel do not excuse a wrong constant."""
        expression = constraint.expr
        rows = sign_of(constraint) * self(expression)
        miss = abs(rows) if kind(constraint) in EQUALITIES else np.maximum(-rows, 0)
        if not miss.any():
            return 0.0
        miss = np.maximum(miss - self._noise(expression), 0)
        constant = abs(_finite(tree.linear_parts(expression, lambda _: 0.0, signed=True)))
        terms = _finite(tree.linear_parts(expression, self))
        slopes = _finite(tree.linear_parts(expression, lambda _: 1.0))
        slopes = slopes - _finite(tree.linear_parts(expression, lambda _: 0.0))
        sizes = np.where(constant > 0, np.minimum(terms, constant * WRONG / TOLERANCE), terms)
        floor = np.where(slopes > 0, np.minimum(slopes, 1), 1) * self._floor(terms)
        return miss / np.where(constant > ALLOWANCE * floor, sizes, np.maximum(sizes, floor))

    def _miss(self, constraint: Node) -> float:
        """The share of its own size by which an entry must move to enter the cone."""
        layout = layout_of(constraint)

        def rows(part: Array) -> Array:
            return part[layout.cone.rows]

        entries = np.concatenate([self(argument).ravel() for argument in constraint.args])
        lines, shape = rows(layout.mixing.estimate(entries)), shape_of(layout.cone)
        if shape.inside(lines).all():
            return 0.0
        if kind(constraint) == "PSD":  # its diagonal cancels at an optimum
            entries = dense(tree.linear_parts(constraint.expr, self)).ravel()
        noise = np.concatenate([self._noise(argument).ravel() for argument in constraint.args])
        sizes = rows(layout.mixing.terms(abs(entries) + noise / TOLERANCE))
        parts = (tree.linear_parts(argument, lambda _: 0.0, True) for argument in constraint.args)
        constants = rows(
            layout.mixing.terms(np.concatenate([dense(part).ravel() for part in parts]))
        )
        least = self._floor(sizes)
        floor = np.where(constants > ALLOWANCE * least, 0, least)
        return float(shape.deficit(lines, np.maximum(sizes, floor)).max() / 2)

    def _floor(self, sizes: Array) -> float:
        """A row such as x >= 0 vanishes, so it takes its size from its fellows or the optimum."""
        size = max(self.scale, float(sizes.sum())) or 1.0
        return size if self.checked else min(size, 1.0)

    def _noise(self, node: Node) -> Array:
        return ALLOWANCE * _finite(self._gross(node)) if self.checked else np.zeros(node.shape)

    def _gross(self, node: Node) -> Array:
        """The size of the numbers whose rounding reaches the node's value."""

        def through(atom: Node) -> Array:
            value = self(atom)
            if not atom.args:
                return value
            sizes = [dense(self._gross(argument)) for argument in atom.args]
            if kind(atom) == "QuadForm":
                return np.reshape(atom.numeric(sizes), ())
            pairs = zip(map(self, atom.args), sizes, strict=True)
            moved = atom.numeric([v + np.copysign(ALLOWANCE * size, v) for v, size in pairs])
            return abs(value) + abs(np.reshape(moved, value.shape) - value) / ALLOWANCE

        return tree.linear_parts(node, through)


def _finite(value: Array) -> Array:
    """An infinite limit has no size."""
    value = dense(value)
    return np.where(np.isfinite(value), value, 0)
