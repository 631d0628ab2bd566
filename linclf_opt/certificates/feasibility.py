"""Whether a point meets a cvxpy problem's constraints, each as written and on its own scale."""

from collections.abc import Iterator
from functools import cached_property

import cvxpy as cp
import numpy as np

from ..expressions import tree
from ..expressions.tree import EQUALITIES, INEQUALITIES, Node, dense, kind
from ..inputs import Array
from ..solution import TOLERANCE, Check
from . import cones

CONES = ("SOC", "RSOC", "PSD", "ExpCone", "PowCone3D", "PowConeND")
JUDGED = (*INEQUALITIES, *EQUALITIES, *CONES)
CANCELLED = 1e-11 / TOLERANCE  # the share of a large term that its neighbours may be judged by


def feasibility(problem: cp.Problem, scales: "Scales") -> Check:
    """The worst violation of a constraint or of a variable's attribute, relative to its terms."""
    worst, where = 0.0, ""
    for constraint, position, name in _constraints(problem):
        excess = violation(constraint)
        if not excess.any():
            continue
        relative = float(np.max(excess / scales(constraint)))
        if kind(constraint) == "PSD":
            relative = max(relative, _balanced_deficit(constraint.expr))
        if not relative <= worst:
            worst, where = relative, name or tree.describe(constraint, position)
        if np.isnan(worst):
            break
    return Check("feasibility", worst, where=where)


def _constraints(problem: cp.Problem) -> Iterator[tuple[Node, int, str]]:
    """The stated ones with their positions, and the implied ones with names."""
    yield from ((constraint, i, "") for i, constraint in enumerate(problem.constraints))
    for variable in problem.variables():
        yield from ((c, 0, f"the domain of {variable.name()}") for c in variable.domain)
    for part in (problem.objective, *problem.constraints):
        yield from ((c, 0, "the domain of an atom") for c in tree.atom_domains(part))


def _balanced_deficit(matrix: Node) -> float:
    sizes = np.diagonal(dense(tree.magnitude(matrix)), axis1=-2, axis2=-1)
    roots = cones.diagonal_roots(sizes)
    balanced = dense(matrix.value) / roots[..., None] / roots[..., None, :]
    return float(cones.negative_part(balanced).max()) if np.ptp(sizes) else 0.0


def finite(value: Array) -> Array:
    """An infinite limit is no limit."""
    return np.nan_to_num(dense(value), nan=np.nan, posinf=0, neginf=0)


def violation(constraint: Node) -> Array:
    """By how much each entry, or each cone, is missed."""
    name = kind(constraint)
    if name in INEQUALITIES:
        return np.maximum(INEQUALITIES[name] * dense(constraint.expr.value), 0)
    if name in EQUALITIES:
        return abs(dense(constraint.expr.value))
    values = [dense(argument.value) for argument in constraint.args]
    if name == "PSD":
        return cones.negative_part(values[0]).max()
    rows = _by_cone(constraint, values)
    if name == "SOC":
        return cones.second_order(rows.shape[1]).deficit(rows)
    if name == "RSOC":  # |x|^2 <= 2 t u
        t, u, x = rows[:, 0], rows[:, 1], rows[:, 2:]
        turned = np.c_[t + u, t - u, np.sqrt(2) * x]
        return cones.second_order(rows.shape[1]).deficit(turned)
    if name == "ExpCone":
        return cones.exponential().deficit(rows)
    alpha = dense(constraint.alpha.value)
    if name == "PowCone3D":
        return cones.power(np.c_[alpha.ravel(), 1 - alpha.ravel()]).deficit(rows)
    return cones.power(np.atleast_2d(alpha.T if constraint.axis == 0 else alpha)).deficit(rows)


def _by_cone(constraint: Node, parts: list[Array]) -> Array:
    """Arrays in the shapes of a cone constraint's arguments, as one row a cone."""
    count = min(part.size for part in parts)
    by_columns = getattr(constraint, "axis", None) == 0
    return np.hstack([np.reshape(p.T if by_columns else p, (count, -1)) for p in parts])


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
            if kind(constraint) in CONES:
                continue
            terms = [t for _, t in tree.summands(constraint.expr) if not t.is_constant()]
            variables = [t for t in terms if isinstance(t, cp.Variable)]
            if variables and len(terms) > 1:
                size = max(np.max(tree.magnitude(term)) for term in terms)
                borrowed |= {v.id: max(size, borrowed.get(v.id, 0)) for v in variables}
        return borrowed

    def __call__(self, constraint: Node) -> Array:
        floor = min([1.0, *self.data_sizes]) ** 2
        if kind(constraint) == "PSD":
            return np.array(max(floor, tree.magnitude(constraint.expr).max()))
        if kind(constraint) in CONES:
            own = _by_cone(constraint, [abs(dense(a.value)) for a in constraint.args]).max(axis=1)
            total = max(tree.magnitude(a).max() for a in constraint.args)
            return np.maximum(np.minimum(total, 100 * own) + CANCELLED * total, floor)
        terms = [term for _, term in tree.summands(constraint.expr)]
        sizes = [finite(tree.magnitude(term)) for term in terms]
        total = sum(sizes)
        constant = sum(size for size, term in zip(sizes, terms, strict=True) if term.is_constant())
        if len(variables := constraint.variables()) == 1:
            floor = max(floor, self._borrowed.get(variables[0].id, 0))
        # Large terms that cancel, as on shifted data, must not excuse missing a margin of 1.
        capped = np.minimum(total, 100 * constant) + CANCELLED * total
        return np.where(constant > 1e-12 * total, capped, np.maximum(total, floor))
