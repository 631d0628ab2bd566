"""The optimality conditions on a cvxpy problem's multipliers, constraint by constraint."""

from collections.abc import Iterator

import cvxpy as cp
import numpy as np

from ..expressions import tree
from ..expressions.restating import exactly
from ..expressions.tree import EQUALITIES, INEQUALITIES, Node, dense, kind
from ..inputs import Array
from ..solution import MULTIPLIER_TOLERANCE, Check
from .feasibility import CONES, Scales, finite, violation


def signs_and_complementarity(problem: cp.Problem, scales: Scales, scale: float) -> list[Check]:
    """Signs and complementarity, each as its effect on the Lagrangian relative to `scale`."""
    signs, products = [(0.0, -1)], [(0.0, -1)]
    for position, constraint in enumerate(problem.constraints):
        if kind(constraint) in EQUALITIES:
            continue
        if kind(constraint) in INEQUALITIES:
            multiplier = np.reshape(constraint.dual_value, constraint.shape)
            wrong = np.maximum(-multiplier, 0)
            product = abs(multiplier * finite(constraint.expr.value))
        else:
            duals = [cp.Constant(dual) for _, dual in _pairs(constraint)]
            wrong = violation(constraint._dual_cone(*duals))
            product = abs(_term(constraint).value)
        effect = np.sum(wrong * scales(constraint)) if wrong.any() else 0.0
        signs.append((float(effect), position))
        products.append((float(np.sum(product)), position))

    def check(name: str, effects: list[tuple[float, int]]) -> Check:
        effect, position = max(effects)
        residual = effect / scale if effect else 0.0
        failed = residual > MULTIPLIER_TOLERANCE
        where = tree.describe(problem.constraints[position], position) if failed else ""
        return Check(name, residual, MULTIPLIER_TOLERANCE, where)

    return [check("multiplier sign", signs), check("complementarity", products)]


def stationarity(problem: cp.Problem, scale: float) -> Check:
    """Whether the point minimises the Lagrangian of the problem's own multipliers.

    One proximal step measures this with no gradient, so kinks and hidden multipliers need no
    special case. The step gains half the square of the relative residual.
    """
    lagrangian = tree.sense(problem) * problem.objective.expr + sum(map(_term, problem.constraints))
    variables = problem.variables()
    start = [v.value for v in variables]
    sizes = [abs(dense(value)).max() for value in start]
    # A variable that is zero has no size of its own.
    sizes = [max(size, 1e-3 * max(sizes)) or 1.0 for size in sizes]
    steps = [
        cp.sum_squares((v - value) / size)
        for v, value, size in zip(variables, start, sizes, strict=True)
    ]
    scale = max(scale, 1e-3 * tree.magnitude(lagrangian).item())
    step = exactly(cp.Problem(cp.Minimize(lagrangian / scale + sum(steps) / 2)))
    before = step.objective.value
    try:
        try:
            step.solve(solver=cp.CLARABEL, canon_backend=tree.backend(step), accept_unknown=True)
        except cp.SolverError:
            step.solve(solver=cp.SCS, canon_backend=tree.backend(step), eps=1e-9, max_iters=5000)
        if step.objective.value is None:
            raise cp.SolverError("the Lagrangian could not be minimised")
        gain = before - step.objective.value
        moved = variables[int(np.argmax([s.value for s in steps]))].name()
    finally:
        for variable, value in zip(variables, start, strict=True):
            variable.save_value(value)
    residual = np.sqrt(2 * np.maximum(gain, 0)).item()
    return Check("stationarity", residual, 3 * MULTIPLIER_TOLERANCE, f"the Lagrangian in {moved}")


def _pairs(constraint: Node) -> Iterator[tuple[Node, Array]]:
    for argument, dual in zip(constraint.args, constraint.dual_variables, strict=True):
        yield argument, np.reshape(dual.value, argument.shape)


def _term(constraint: Node) -> Node:
    """The constraint's term in the Lagrangian."""
    if kind(constraint) in CONES:
        return -sum(cp.sum(cp.multiply(dual, argument)) for argument, dual in _pairs(constraint))
    multiplier = np.reshape(constraint.dual_value, constraint.shape)
    if kind(constraint) in INEQUALITIES:
        multiplier = INEQUALITIES[kind(constraint)] * np.maximum(multiplier, 0)
    limited = np.isfinite(dense(constraint.expr.value))
    if limited.all():
        return cp.sum(cp.multiply(multiplier, constraint.expr))
    if limited.any():
        return multiplier[limited] @ _without_infinities(constraint.expr)[limited]
    return cp.Constant(0)


def _without_infinities(node: Node) -> Node:
    if kind(node) == "Constant":
        return cp.Constant(finite(node.value))
    return node.copy([_without_infinities(a) for a in node.args]) if node.args else node
