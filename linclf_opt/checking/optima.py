"""Compare the optimal values of two problems on one instance."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from ..errors import NotConvexError
from ..expressions import tree
from ..formulations.formulation import Formulation, as_formulation
from ..formulations.written import beside, from_latex
from ..solution import Solution
from ..support.calls import call, parameters, required
from ..symbolic.layouts import layout_of
from . import trials
from .nonconvex import best_of_a_quadratic, values_at_feasible_points
from .relations import CERTIFIED, SOLVED, Relation, Unusable, Vacuous

MOST_UNKNOWNS = 6  # of a dual that is not convex, since a small counterexample is enough


def as_pair(first: Any, second: Any, names: tuple[str, str]) -> tuple[Formulation, Formulation]:
    """LaTeX takes these names, and the second is read as a problem on the first one's data."""
    pairs = zip((first, second), names, strict=True)
    one, other = (
        from_latex(x, name) if isinstance(x, str) else as_formulation(x) for x, name in pairs
    )
    if other.stated and not other.stated.paired and not one.statement:
        other = beside(other, layout_of([one.dual_of or one]).symbols)
    return one, other


def data_for(side: Formulation, other: Formulation, data: dict[str, Any]) -> dict[str, Any]:
    """A side that takes any options does not get the arguments that only the other one needs."""
    foreign = set(required(other))
    if side.has_task:
        foreign |= parameters(other).keys() - set(getattr(side.task, "options", ()))
    foreign -= parameters(side).keys()
    return {name: value for name, value in data.items() if name not in foreign}


def infeasible(solution: Solution) -> bool:
    return solution.status.startswith("infeasible")


def same_value(one: Solution, other: Solution, transform: Callable | None, data: dict) -> Relation:
    """The sides come from the certified bounds, so a solver's error cannot separate them."""
    if infeasible(one) and infeasible(other):
        raise Vacuous("both are infeasible")  # which even a right primal and dual can be
    ends = np.array([one.certificate.lower, one.certificate.upper])
    scale = max(other.certificate.bounds.scale, 0 if transform else one.certificate.bounds.scale)
    if transform:
        ends = np.array([call(transform, data, end) for end in ends], dtype=float)
    left, right = ends.mean(), (other.certificate.lower + other.certificate.upper) / 2
    if ends[0] != ends[1] and not np.ptp(ends) <= 1e-6 * max(scale, abs(left)):
        raise Unusable("the transform magnifies the solver's error")
    if left == right and np.isinf(left):
        raise Vacuous("neither has an optimum")
    names = f"{one.formulation}, transformed" if transform else one.formulation, other.formulation
    names = names if names[0] != names[1] else ("the first", "the second")
    return Relation(np.array(left), np.array(right), "=", names, scale, CERTIFIED)


def dual_test(primal: Formulation, dual: Formulation) -> Callable[..., Relation]:
    """A dual in the primal's own sense, such as a min for a min, has its sign turned."""
    senses: list[int] = []

    def test(**data: Any) -> Relation:
        trials.assume(primal.applies(data) and dual.applies(data))
        own, its = data_for(primal, dual, data), data_for(dual, primal, data)
        senses[:] = senses or [tree.sense(call(primal, own)), tree.sense(call(dual, its))]
        sign = -senses[0] * senses[1]
        try:
            one = trials.certified(primal, **own)
        except NotConvexError:  # the roles are the same, the other way round
            return _beaten(
                trials.certified(dual, **its), call(primal, own), sign, ("this", "the primal")
            )
        try:
            other = trials.certified(dual, **its)
        except NotConvexError:
            return _beaten(one, call(dual, its), sign, ("the primal", "this"))
        found = same_value(one, other, None if sign > 0 else lambda value: -value, data)
        names = "the primal", "this" if sign > 0 else "the negative of this"
        excusable = infeasible(other) and bool(one.values)
        return replace(
            found,
            left=sign * found.left,
            right=sign * found.right,
            names=names,
            excusable=excusable,
        )

    return test


def _beaten(primal: Solution, dual: cp.Problem, sign: int, roles: tuple[str, str]) -> Relation:
    """No solver takes the dual, but it may still be seen to beat the primal, or to fall short."""
    if not primal.values:
        raise Vacuous("the primal has no optimum")
    sense, scale = tree.sense(dual), max(abs(primal.value), primal.certificate.bounds.scale)
    with suppress(NotConvexError, Unusable):  # if only min and max are swapped, that shows the sign
        goal = (cp.Maximize if sense > 0 else cp.Minimize)(dual.objective.expr)
        swapped = trials.certified(cp.Problem(goal, dual.constraints)).value
        sign = -sign if abs(swapped + sign * primal.value) <= 1e-6 * scale else sign
    if sum(v.size for v in dual.variables()) > MOST_UNKNOWNS:
        raise Vacuous("the dual is not convex")

    def beyond(value: float) -> int:
        """1 if the value beats the primal's optimum, and -1 if it falls short of it."""
        lead = sense * (sign * primal.value - value)
        return int(np.sign(lead)) * (abs(lead) > 2 * SOLVED.fails * max(scale, abs(value), 1e-2))

    best = best_of_a_quadratic(dual)
    found = (
        [(f"{roles[1]}, if it has an optimum,", best)]
        if best is not None and beyond(best) < 0
        else []
    )
    for words, value in found or [
        (f"a feasible point of {roles[1]}", v)
        for v in values_at_feasible_points(dual)
        if beyond(v) > 0
    ]:
        names = roles[0], words if sign > 0 else f"the negative of {words}"
        return Relation(np.array(primal.value), np.array(sign * value), "=", names, scale)
    raise Unusable("the dual is not convex, and no feasible point was found that refutes it")
