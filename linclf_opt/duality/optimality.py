"""What a worked solution says once it has the dual: slackness, recovery and strong duality."""

from collections.abc import Iterator

import cvxpy as cp

from ..expressions import tree
from ..expressions.tree import EQUALITIES, Node, kind
from .dualizer import Dualizer, Line
from .weights import is_data

POLYHEDRAL = "Strong duality holds if the primal is feasible, as its constraints are polyhedral"
SLATER = "Strong duality holds under Slater's condition, which has not been checked"


def closing_lines(derived: Dualizer) -> Iterator[Line]:
    own = {variable.id: variable for variable in derived.problem.variables()}
    stated = [p for p in derived.priced if all(v.id in own for v in p.constraint.variables())]
    words = "At the optimum, complementary slackness gives"
    for priced in stated:
        if kind(priced.constraint) not in EQUALITIES:
            pairs = zip(priced.variables, priced.parts, strict=True)
            products = [cp.multiply(y, -part if priced.is_sign else part) for y, part in pairs]
            total = products[0] if priced.is_inequality else sum(map(cp.sum, products))
            yield words, (), total == 0, None
            words = "and"
    expressions = derived.primal_expressions()
    for x, weight, _ in derived.recoverable():
        if is_data(weight):
            yield "Recover {} from the dual's solution", (x,), x, expressions[x.name()]
        else:
            yield (
                "Recover {} where {} is positive",
                (x, weight.expression()),
                x,
                expressions[x.name()],
            )
    for x, (constraint, factor) in derived.stationarity.items():
        if x.id in own:
            times = "proportional to " if abs(factor) != 1 else "minus " if factor < 0 else ""
            yield f"The primal's {{}} is {times}the multiplier of", (x,), constraint, None
    polyhedral = all(_is_polyhedral(priced.constraint) for priced in stated)
    finite = not any(map(_restricts, tree.walk(derived.problem.objective.expr)))
    yield POLYHEDRAL if polyhedral and finite else SLATER, (), None, None


def _is_polyhedral(constraint: Node) -> bool:
    linear = kind(constraint) in (*EQUALITIES, *tree.INEQUALITIES)
    return linear and constraint.expr.is_pwl()


def _restricts(node: Node) -> bool:
    """Whether the node is infinite somewhere, as a logarithm is."""
    if not node.args or not isinstance(node, cp.Expression):
        return False
    return not hasattr(node, "_domain") or bool(tree.domain_of(node))
