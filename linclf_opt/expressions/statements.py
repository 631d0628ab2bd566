"""Print constraints and whole problems."""

import cvxpy as cp

from .forms import plain_number
from .latex import Index, Printer, along_axis, bare, wants_index
from .names import text
from .tree import EQUALITIES, Node, kind, summands


def constraint_line(constraint: Node, printer: Printer) -> str:
    name, args = kind(constraint), constraint.args
    if name == "PSD":
        terms = [(s, t) for s, t in summands(args[0]) if plain_number(t) != 0]
        if len(terms) == 2 and terms[0][0] > 0 > terms[1][0]:
            return rf"{printer(terms[0][1])} \succeq {printer(terms[1][1])}"
        return rf"{printer(args[0])} \succeq 0"
    if name == "SOC":
        return constraint_line(
            cp.pnorm(args[1], 2, constraint.axis if args[1].ndim == 2 else None) <= args[0], printer
        )
    if name not in ("Inequality", "NonNeg", "NonPos", *EQUALITIES):
        cone = text(name.replace("Cone", "").lower())
        return rf"({', '.join(map(printer, args))}) \in \mathcal{{K}}_{{{cone}}}"
    left, right = args if len(args) == 2 else (args[0], cp.Constant(0))
    sign = "=" if name in EQUALITIES else r"\ge" if name == "NonNeg" else r"\le"
    # cvxpy stores a >= b as b <= a, so put the side that says more on the left.
    weights = [
        (
            not side.is_constant(),
            not side.is_affine(),
            sum(leaf.ndim for leaf in side.constants()),
        )
        for side in (left, right)
    ]
    if name == "Inequality" and weights[1] > weights[0]:
        left, right, sign = right, left, r"\ge"
    by_rows = constraint.ndim == 1 and any(along_axis(bare(side)) for side in args)
    if by_rows or (sign != "=" and any(map(wants_index, args))):
        index = Index("i", constraint.shape)
        return rf"{printer(left, index)} {sign} {printer(right, index)} \quad \forall i"
    return f"{printer(left)} {sign} {printer(right)}"


def problem_rows(problem: cp.Problem, printer: Printer) -> list[tuple[str, str]]:
    """The two columns of the printed problem."""
    if hasattr(problem, "primal"):  # so that a dual calls the data what its primal does
        problem_rows(problem.primal, printer)
    variables = problem.variables()
    over = [printer(v) for v in variables]
    over = over if len(over) <= 5 else [over[0], r"\dots", over[-1]]
    constraints = [*problem.constraints, *(c for v in variables for c in v.domain)]
    lines = [constraint_line(constraint, printer) for constraint in constraints]
    lines += [
        rf"{printer(v)} \text{{ {a}}}"
        for v in variables
        for a in ("symmetric", "integer", "boolean")
        if v.attributes[a]
    ]
    verb = r"\text{minimize}" if isinstance(problem.objective, cp.Minimize) else r"\text{maximize}"
    objective = printer(problem.objective.expr)
    head = (
        (r"\text{find}", r",\ ".join(over))
        if objective == "0" and lines
        else (r"\underset{" + r",\,".join(over) + f"}}{{{verb}}}", objective)
    )
    head = head if variables else (r"\text{value}", objective)
    return [head, *((r"\text{subject to}" * (i == 0), line) for i, line in enumerate(lines))]
