"""Keep a problem as the user typed it beside the tidy form that is solved, and map between them."""

from math import inf
from typing import Any

import cvxpy as cp
import numpy as np

from ..errors import NotConvexError
from ..expressions import tree
from ..expressions.gram import accept_gram_matrices
from ..expressions.tree import INEQUALITIES, Node, kind
from .loops import Loops
from .quadratics import as_convex

PRINTABLE = 2  # axes


class Restated:
    """`problem` has the loops of `typed` rolled up and, if asked, its quadratics in cvxpy's atoms.

    It is `typed` itself where there was nothing to restate. `axes` limits the number of axes that
    rolling up may give an expression, and 0 leaves the loops alone.
    """

    def __init__(self, typed: cp.Problem, convex: bool = True, axes: float = inf) -> None:
        self.typed = typed
        try:
            self._restate(Loops(typed, roll=axes > 0), convex)
            if self.problem is typed or axes in (0, inf):
                return
            if all(len(getattr(node, "shape", ())) <= axes for node in tree.nodes(self.problem)):
                return
        except NotConvexError:  # each member of a family may still be convex, taken alone
            if not self._rolled:
                raise
        self._restate(Loops(typed, roll=False), convex)

    def _restate(self, loops: Loops, convex: bool) -> None:
        self.variables, self.stacks = loops.variables, loops.stacks
        self.problem = self._assembled(loops.objective, loops.constraints)
        self._rolled = self.problem is not self.typed
        if convex:
            accept_gram_matrices(self.problem)
        if convex and not self.problem.is_dcp():
            objective = _convex(loops.objective, self.typed)
            constraints = [(_convex(c, self.typed, at[0]), at) for c, at in loops.constraints]
            self.problem = self._assembled(objective, constraints)

    def _assembled(self, objective: Node, constraints: list[tuple[Node, list[int]]]) -> cp.Problem:
        own = self.typed.constraints
        self.families = [(c, [own[i] for i in at]) for c, at in constraints if c is not own[at[0]]]
        if objective is self.typed.objective and not self.families:
            return self.typed
        problem = cp.Problem(objective, [constraint for constraint, _ in constraints])
        problem.origins = {id(c): [(i, own[i]) for i in at] for c, at in constraints}
        problem.rows_of = {stack.id: [] for stack, _ in self.stacks.values()}
        for variable in sorted(self.variables, key=lambda v: self.stacks.get(v.id, (0, 0))[1]):
            if variable.id in self.stacks:
                problem.rows_of[self.stacks[variable.id][0].id].append(variable)
        return problem

    def hand_back(self) -> None:
        """Give the typed variables and constraints what a solve left in the restated ones."""
        if self.problem is self.typed:
            return
        self.typed._status, self.typed._value = self.problem._status, self.problem._value
        for variable in self.variables:
            if variable.id in self.stacks:
                stack, row = self.stacks[variable.id]
                variable.save_value(_row(stack.value, row))
        for whole, members in self.families:
            for k, dual in enumerate(whole.dual_variables):
                for row, member in enumerate(members):
                    member.dual_variables[k].save_value(
                        dual.value if len(members) == 1 else _row(dual.value, row)
                    )


def readable(problem: cp.Problem) -> cp.Problem:
    """The problem to print, which need not be convex. A dual is in that form already."""
    if hasattr(problem, "primal"):
        return problem
    try:
        return Restated(problem, axes=PRINTABLE).problem
    except NotConvexError:
        return Restated(problem, convex=False, axes=PRINTABLE).problem


def _row(values: Any, row: int) -> Any:
    return None if values is None else np.asarray(values)[row]


def _convex(part: Node, typed: cp.Problem, position: int | None = None) -> Node:
    """The objective, or the constraint at this position, in a form that obeys cvxpy's rules."""
    if part.is_dcp():
        return part
    sign = tree.sense(typed) if position is None else INEQUALITIES.get(kind(part), 0)
    name = (
        "the objective"
        if position is None
        else tree.describe(typed.constraints[position], position)
    )
    try:
        if sign:
            part = _with_convex_sides(part, sign)
    except NotConvexError as error:
        name = "the negative of the objective" if position is None and sign < 0 else name
        raise NotConvexError(f"{name} is not convex: {error}.") from None
    if not part.is_dcp():
        raise NotConvexError(f"{name} is not convex by cvxpy's rules (DCP). Check its signs.")
    return part


def _with_convex_sides(part: Node, sign: int) -> Node:
    try:
        found = part.copy(
            [as_convex(side, s) for side, s in zip(part.args, (sign, -sign), strict=False)]
        )
    except NotConvexError:
        if len(part.args) == 1:
            raise
        found = part.copy([as_convex(part.expr, sign), cp.Constant(0)])  # the sides may make up
    return found.set_label(part.label) if getattr(part, "label", None) else found
