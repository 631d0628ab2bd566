"""What can be known of the optimum of a very small problem that is not convex."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from scipy.optimize import minimize

from ..certificates.points import Point
from ..expressions import tree
from ..inputs import Array

STARTS = 3  # of a local search. Other instances give further chances
FEASIBLE = 1e-9  # the relative violation that rounding alone can cause in so small a problem
MOST_INEQUALITIES = 10  # since there are up to 2^10 faces to try


def _point(problem: cp.Problem, x: Array) -> dict[int, Array]:
    variables = problem.variables()
    parts = np.split(x, np.cumsum([v.size for v in variables])[:-1])
    shaped = ((v, part.reshape(v.shape)) for v, part in zip(variables, parts, strict=True))
    return {v.id: (p + p.T) / 2 if v.ndim == 2 and v.is_symmetric() else p for v, p in shaped}


def _cost(problem: cp.Problem) -> Callable[[Array], float]:
    def cost(x: Array) -> float:
        value = tree.sense(problem) * tree.evaluate(problem.objective.expr, _point(problem, x))
        return float(np.nan_to_num(np.sum(value), nan=1e30, posinf=1e30))

    return cost


def _room(problem: cp.Problem, constraint: tree.Node) -> Callable[[Array], Array]:
    """Not negative where an inequality holds, and zero where an equality does."""

    def room(x: Array) -> Array:
        value = tree.dense(tree.evaluate(constraint.expr, _point(problem, x)))
        if tree.kind(constraint) == "PSD":
            return np.linalg.eigvalsh(value + value.T)
        return -tree.INEQUALITIES.get(tree.kind(constraint), 1) * np.ravel(value)

    return room


def _constraints(problem: cp.Problem) -> list[tree.Node]:
    bounds = (c for v in problem.variables() for c in v.domain)
    return [*problem.constraints, *bounds, *tree.atom_domains(problem.objective)]


def values_at_feasible_points(problem: cp.Problem) -> list[float]:
    """The objective at points that a local search finds, each checked against the constraints."""
    size, found = sum(v.size for v in problem.variables()), []
    rooms: list[Any] = [
        {"type": "eq" if tree.kind(c) in tree.EQUALITIES else "ineq", "fun": _room(problem, c)}
        for c in _constraints(problem)
        if tree.kind(c) in (*tree.INEQUALITIES, *tree.EQUALITIES, "PSD")
    ]
    for start in np.random.default_rng(0).uniform(0, 0.5, (STARTS, size)):
        box, limit = [(-16, 16)] * size, {"maxiter": 15}
        x = minimize(
            _cost(problem), start, method="SLSQP", bounds=box, constraints=rooms, options=limit
        ).x
        for point in (Point(problem, _point(problem, z), 1.0) for z in (np.round(x, 6), x)):
            if point.feasibility().residual <= FEASIBLE and np.isfinite(point.objective):
                found.append(point.objective)
    return found


def best_of_a_quadratic(problem: cp.Problem) -> float | None:
    """A value that the optimum of a quadratic over a polyhedron cannot beat, unless it is infinite.

    By Frank and Wolfe, a finite optimum is attained. There it is stationary on some face, so it is
    enough to try every face.
    """
    constraints = _constraints(problem)
    linear = (
        tree.kind(c) in (*tree.INEQUALITIES, *tree.EQUALITIES) and _degree(c.expr) <= 1
        for c in constraints
    )
    if _degree(problem.objective.expr) > 2 or not all(linear):
        return None
    steps, cost = np.eye(sum(v.size for v in problem.variables())), _cost(problem)
    origin = 0 * steps[0]
    H = np.array([[cost(a + b) - cost(a) - cost(b) + cost(origin) for a in steps] for b in steps])
    slope = np.array([cost(a) - cost(origin) for a in steps]) - np.diag(H) / 2
    equal, unequal = list[Array](), list[Array]()
    for c in constraints:  # each row holds the slopes of its room, and then the room at the origin
        room = _room(problem, c)
        rows = np.column_stack([*(room(a) - room(origin) for a in steps), room(origin)])
        (equal if tree.kind(c) in tree.EQUALITIES else unequal).extend(rows)
    if len(unequal) > MOST_INEQUALITIES:
        return None
    costs = []
    for face in (found for k in range(len(steps) + 1) for found in combinations(unequal, k)):
        rows = np.reshape([*equal, *face], (-1, len(steps) + 1))
        A, zeros = rows[:, :-1], np.zeros((len(rows),) * 2)
        system, right = np.block([[H, A.T], [A, zeros]]), -np.r_[slope, rows[:, -1]]
        solution, _, rank, _ = np.linalg.lstsq(system, right)
        x, slack = solution[: len(steps)], 1e-7 * (1 + abs(right).max() + abs(solution).max())
        # Where a face has many stationary points, they share a value, and one may be feasible.
        many = rank < len(steps) + np.linalg.matrix_rank(A)
        feasible = all(row @ np.r_[x, 1] >= -slack for row in unequal)
        if abs(system @ solution - right).max() <= slack and (feasible or many):
            costs.append(cost(x))
    return tree.sense(problem) * min(costs) if costs else None


def _degree(node: tree.Node) -> float:
    """As a polynomial in the variables, or infinity."""
    if node.is_constant() or not node.args:
        return float(not node.is_constant())
    degrees, name = [*map(_degree, node.args)], tree.kind(node)
    if name in ("multiply", "MulExpression", "kron", "conv", "convolve"):
        return sum(degrees)
    if name in ("QuadForm", "quad_over_lin", "DivExpression"):
        return np.inf if degrees[1] else degrees[0] * (1 if name == "DivExpression" else 2)
    if name == "Power" and node.p.value == 2:
        return 2 * degrees[0]
    return max(degrees) if isinstance(node, AffAtom) else np.inf
