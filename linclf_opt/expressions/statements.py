"""Print constraints and whole problems."""

import cvxpy as cp

from .forms import filled, plain_number
from .indexing import Index, along_axis, bare, wants_index
from .latex import Printer
from .symbols import text
from .tree import EQUALITIES, INEQUALITIES, Node, kind, summands


def constraint_line(constraint: Node, printer: Printer) -> str:
    name, args = kind(constraint), constraint.args
    if name == "PSD":
        return _semidefinite(args[0], printer)
    if name == "SOC":
        axis = constraint.axis if args[1].ndim == 2 else None
        return constraint_line(cp.pnorm(args[1], 2, axis) <= args[0], printer)
    if name not in (*INEQUALITIES, *EQUALITIES):
        cone = text(name.replace("Cone", "").lower())
        return rf"({', '.join(map(printer, args))}) \in \mathcal{{K}}_{{{cone}}}"
    left, right = args if len(args) == 2 else (args[0], cp.Constant(0))
    sign = "=" if name in EQUALITIES else r"\ge" if name == "NonNeg" else r"\le"
    if name == "Inequality" and _weight(right) > _weight(left):  # cvxpy stores a >= b as b <= a
        left, right, sign = right, left, r"\ge"
    by_rows = constraint.ndim == 1 and any(along_axis(bare(side)) for side in args)
    if by_rows or (sign != "=" and any(map(wants_index, args))):
        index = Index("i", constraint.shape)
        return rf"{printer(left, index)} {sign} {printer(right, index)} \quad \forall i"
    return f"{printer(left)} {sign} {printer(right)}"


def _weight(side: Node) -> tuple:
    """The side that says more goes on the left."""
    return not side.is_constant(), not side.is_affine(), sum(c.ndim for c in side.constants())


def _semidefinite(matrix: Node, printer: Printer) -> str:
    # Here a reader would take a scalar for a multiple of I, but cvxpy adds it to every entry.
    terms = [(sign, term) for sign, term in summands(matrix) if plain_number(term) != 0]
    if len(terms) == 2 and terms[0][0] > 0 > terms[1][0]:
        left, right = (printer.whole(filled(term, matrix.shape))[0] for _, term in terms)
        return rf"{left} \succeq {right}"
    return rf"{printer.whole(matrix)[0]} \succeq 0"


def problem_rows(problem: cp.Problem, printer: Printer) -> list[tuple[str, str]]:
    """The two columns of the printed problem."""
    if hasattr(problem, "primal"):  # so that a dual calls the data what its primal does
        problem_rows(problem.primal, printer)
    variables = problem.variables()
    over = [printer(v) for v in variables]
    over = over if len(over) <= 5 else [over[0], r"\dots", over[-1]]
    constraints = [*problem.constraints, *(c for v in variables for c in v.domain)]
    lines = [constraint_line(constraint, printer) for constraint in constraints]
    for v in variables:
        kinds = (name for name in ("symmetric", "integer", "boolean") if v.attributes[name])
        lines += [rf"{printer(v)} \text{{ {name}}}" for name in kinds]

    objective, verb = printer(problem.objective.expr), text(problem.objective.NAME)
    if not variables:
        rows = [(text("value"), objective)]
    elif objective == "0" and lines:
        rows = [(text("find"), r",\ ".join(over))]
    else:
        rows = [(r"\underset{" + r",\,".join(over) + f"}}{{{verb}}}", objective)]
    rows += [("" if i else text("subject to"), line) for i, line in enumerate(lines)]
    if printer.names.scalars:  # the derivation saw only a sample's numbers
        for caps, budget in getattr(problem, "provisos", ()):
            caps = printer(caps, Index("i", caps.shape))
            rows.append((text("provided"), rf"\sum_i {caps} \ge {printer(budget)}"))
    if printer.names.example:
        rows.append((text("shown for"), printer.names.example))
    return rows
