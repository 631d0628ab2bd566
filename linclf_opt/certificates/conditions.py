"""The optimality conditions of a cvxpy problem, checked constraint by constraint as written."""

from collections.abc import Iterator
from functools import cached_property

import cvxpy as cp
import numpy as np

from ..expressions import tree
from ..expressions.tree import EQUALITIES, INEQUALITIES, Node, dense, kind
from ..inputs import Array
from ..solution import MULTIPLIER_TOLERANCE, TOLERANCE, Check
from . import cones

CONES = ("SOC", "RSOC", "PSD", "ExpCone", "PowCone3D", "PowConeND")
JUDGED = (*INEQUALITIES, *EQUALITIES, *CONES)


def feasibility(problem: cp.Problem, scales: "Scales") -> Check:
    """The worst violation of a constraint or of a variable's attribute, relative to its terms."""
    named = [(c, i, "") for i, c in enumerate(problem.constraints)]
    named += [(c, 0, f"the domain of {v.name()}") for v in problem.variables() for c in v.domain]
    parts = (problem.objective, *problem.constraints)
    named += [(c, 0, "the domain of an atom") for part in parts for c in tree.atom_domains(part)]
    worst, where = 0.0, ""
    for constraint, position, name in named:
        violation = _violation(constraint)
        if not violation.any():
            continue
        relative = float(np.max(violation / scales(constraint)))
        if kind(constraint) == "PSD":
            sizes = np.diagonal(dense(tree.magnitude(constraint.expr)), axis1=-2, axis2=-1)
            roots = cones.diagonal_roots(sizes)
            balanced = dense(constraint.expr.value) / roots[..., None] / roots[..., None, :]
            relative = max(relative, cones.negative_part(balanced).max() if np.ptp(sizes) else 0)
        if not relative <= worst:
            worst, where = float(relative), name or tree.describe(constraint, position)
        if np.isnan(worst):
            break
    return Check("feasibility", worst, where=where)


def multiplier_checks(problem: cp.Problem, scales: "Scales", scale: float) -> list[Check]:
    """Signs and complementarity, each as its effect on the Lagrangian relative to `scale`."""
    signs, products = [(0.0, -1)], [(0.0, -1)]
    for position, constraint in enumerate(problem.constraints):
        if kind(constraint) in EQUALITIES:
            continue
        if kind(constraint) in INEQUALITIES:
            multiplier = np.reshape(constraint.dual_value, constraint.shape)
            wrong, product = (
                np.maximum(-multiplier, 0),
                abs(multiplier * _finite(constraint.expr.value)),
            )
        else:
            duals = [cp.Constant(dual) for _, dual in _pairs(constraint)]
            wrong = _violation(constraint._dual_cone(*duals))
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
    sense = 1 if isinstance(problem.objective, cp.Minimize) else -1
    lagrangian = sense * problem.objective.expr + sum(map(_term, problem.constraints))
    variables = problem.variables()
    start = [v.value for v in variables]
    sizes = [abs(dense(value)).max() for value in start]
    # A variable that is zero has no size of its own.
    sizes = [max(size, 1e-3 * max(sizes)) or 1.0 for size in sizes]
    steps = [
        cp.sum_squares((v - value) / size)
        for v, value, size in zip(variables, start, sizes, strict=True)
    ]
    scale = max(scale, 1e-3 * float(tree.magnitude(lagrangian)))
    step = cp.Problem(cp.Minimize(lagrangian / scale + sum(steps) / 2))
    before = step.objective.value
    try:
        try:
            step.solve(solver=cp.CLARABEL, accept_unknown=True)
        except cp.SolverError:
            step.solve(solver=cp.SCS, eps=1e-9, max_iters=5000)
        if step.objective.value is None:
            raise cp.SolverError("the Lagrangian could not be minimised")
        gain = before - step.objective.value
        moved = variables[int(np.argmax([s.value for s in steps]))].name()
    finally:
        for variable, value in zip(variables, start, strict=True):
            variable.save_value(value)
    residual = float(np.sqrt(2 * max(gain, 0)))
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
    if not limited.all():
        return (
            multiplier[limited] @ _without_infinities(constraint.expr)[limited]
            if limited.any()
            else cp.Constant(0)
        )
    return cp.sum(cp.multiply(multiplier, constraint.expr))


def _finite(value: Array) -> Array:
    """An infinite limit is no limit."""
    return np.nan_to_num(dense(value), nan=np.nan, posinf=0, neginf=0)


def _without_infinities(node: Node) -> Node:
    if kind(node) == "Constant":
        return cp.Constant(_finite(node.value))
    return node.copy([_without_infinities(a) for a in node.args]) if node.args else node


def _violation(constraint: Node) -> Array:
    name = kind(constraint)
    if name in INEQUALITIES:
        return np.maximum(INEQUALITIES[name] * dense(constraint.expr.value), 0)
    if name in EQUALITIES:
        return abs(dense(constraint.expr.value))
    values = [dense(argument.value) for argument in constraint.args]
    if name == "PSD":
        return cones.negative_part(values[0]).max()
    # cvxpy would call a solver to measure the next three.
    if name == "ExpCone":
        return cones.exponential().deficit(np.column_stack([v.ravel() for v in values])).max()
    if name == "PowCone3D":
        alpha = np.ravel(constraint.alpha.value)
        rows = np.column_stack([v.ravel() for v in values])
        return cones.power(np.c_[alpha, 1 - alpha]).deficit(rows).max()
    if name == "PowConeND":
        bases, alpha = (
            np.atleast_2d(v.T if constraint.axis == 0 else v)
            for v in (values[0], constraint.alpha.value)
        )
        return cones.power(alpha).deficit(np.c_[bases, values[1].ravel()]).max()
    return np.max(constraint.residual)


class Scales:
    """The size against which each entry of a constraint is judged."""

    def __init__(self, problem: cp.Problem) -> None:
        self.problem = problem

    @cached_property
    def data_sizes(self) -> list[float]:
        return tree.constant_sizes(self.problem)

    @cached_property
    def _borrowed(self) -> dict[int, float]:
        """A bound such as xi >= 0 has no size of its own, so xi takes that of its fellow terms."""
        borrowed: dict[int, float] = {}
        for constraint in self.problem.constraints:
            if kind(constraint) not in CONES:
                terms = [t for _, t in tree.summands(constraint.expr) if not t.is_constant()]
                if variables := [t for t in terms if isinstance(t, cp.Variable)]:
                    size = max(np.max(tree.magnitude(term)) for term in terms)
                    borrowed |= {v.id: max(size, borrowed.get(v.id, 0)) for v in variables}
        return borrowed

    def __call__(self, constraint: Node) -> Array:
        floor = min([1.0, *self.data_sizes]) ** 2
        if kind(constraint) in CONES:
            return np.array(max(floor, *(tree.magnitude(a).max() for a in constraint.args)))
        terms = [term for _, term in tree.summands(constraint.expr)]
        sizes = [_finite(tree.magnitude(term)) for term in terms]
        total = sum(sizes)
        constant = sum(size for size, term in zip(sizes, terms, strict=True) if term.is_constant())
        if len(variables := constraint.variables()) == 1:
            floor = max(floor, self._borrowed.get(variables[0].id, 0))
        # Large terms that cancel, as on shifted data, must not excuse missing a margin of 1.
        capped = np.minimum(total, 100 * constant) + 1e-11 / TOLERANCE * total
        return np.where(constant > 1e-12 * total, capped, np.maximum(total, floor))
