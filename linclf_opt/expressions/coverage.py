"""What the dualizer has rules for."""

from collections.abc import Iterator

import cvxpy as cp

from ..errors import NotApplicableError, NotConvexError
from .adjoints import ADJOINTS
from .conjugates import RULES
from .gram import accept_gram_matrices
from .tree import EQUALITIES, INEQUALITIES, Node, kind

CONES = ("SOC", "RSOC", "PSD", "ExpCone", "PowCone3D")
ATTRIBUTES = ("nonneg", "nonpos", "pos", "neg", "bounds", "symmetric", "PSD", "NSD")


def refuse_unsupported(problem: cp.Problem) -> None:
    if found := list(dict.fromkeys(_unsupported(problem))):
        raise NotApplicableError(
            f"dualize has no rule for {', '.join(found)}. Restate the problem with affine "
            "operations, squares, the 1-, 2- and inf-norms, abs, pos, max, huber, logistic, "
            "log_sum_exp, entr, exp, log, or cone constraints."
        )
    accept_gram_matrices(problem)
    if not problem.is_dcp():
        raise NotConvexError("The problem is not convex by cvxpy's rules (DCP). Check its signs.")


def _unsupported(problem: cp.Problem) -> Iterator[str]:
    for constraint in problem.constraints:
        if kind(constraint) not in (*INEQUALITIES, *EQUALITIES, *CONES):
            yield f"a {kind(constraint)} constraint"
    for variable in problem.variables():
        for name, value in variable.attributes.items():
            if value is not None and value is not False and name not in ATTRIBUTES:
                yield f"the attribute {name} of {variable.name()}"
    for root in (problem.objective, *problem.constraints):
        for argument in root.args:
            yield from _unsupported_atoms(argument)


def _unsupported_atoms(node: Node) -> Iterator[str]:
    if not node.args or node.is_constant():
        return
    name = kind(node)
    if name not in RULES and name not in ADJOINTS:
        yield name
    elif name in ("Power", "Pnorm") and (p := float(getattr(node.p, "value", node.p))) != 2:
        special = {0.5: " (sqrt)", -1: " (inv_pos)"}.get(p, "") if name == "Power" else ""
        yield f"{name.lower()} with p = {p:g}{special}"
    elif name in ("quad_over_lin", "QuadForm") and not node.args[1].is_constant():
        yield f"{name.replace('QuadForm', 'quad_form')} with a variable second argument"
    elif name == "MulExpression" and max(argument.ndim for argument in node.args) > 2:
        yield "a matrix product in more than two dimensions"
    for argument in node.args:
        yield from _unsupported_atoms(argument)
