"""Print constraints and whole problems."""

import re
from collections.abc import Iterator
from math import log2

import cvxpy as cp

from .definitions import branch_lines, where_lines
from .forms import filled, plain_number
from .indexing import Index, along_axis, bare, broadcast, is_uniform, wants_index
from .latex import Printer
from .symbols import text
from .tree import EQUALITIES, INEQUALITIES, Node, kind, nodes, summands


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
    left, right = broadcast(constraint) if len(args) == 2 else (args[0], cp.Constant(0))
    sign = "=" if name in EQUALITIES else r"\ge" if name == "NonNeg" else r"\le"
    if name == "Inequality" and _weight(right) > _weight(left):  # cvxpy stores a >= b as b <= a
        left, right, sign = right, left, r"\ge"
    by_rows = len(constraint.shape) == 1 and any(along_axis(bare(side)) for side in args)
    slackness = sign == "=" and kind(left) == "multiply" and plain_number(right) == 0
    if by_rows or ((sign != "=" or slackness) and any(map(wants_index, args))):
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


def _two_sided(lines: list[str], variables: list[str]) -> list[str]:
    """A variable's lower and upper bound share a line."""
    names = set(variables)
    bounds: dict[tuple[str, str], tuple[int, str]] = {}
    for position, line in enumerate(lines):
        found = re.fullmatch(r"(.+?) \\(ge|le) (.+)", line)
        if found and found[1] in names:
            bounds.setdefault((found[1], found[2]), (position, found[3]))
    merged = dict(enumerate(lines))
    for name in names:
        if (name, "ge") in bounds and (name, "le") in bounds:
            (first, low), (second, high) = bounds[name, "ge"], bounds[name, "le"]
            merged[min(first, second)] = rf"{low} \le {name} \le {high}"
            del merged[max(first, second)]
    return list(merged.values())


def _hidden_domains(problem: cp.Problem) -> Iterator[Node]:
    """To cvxpy, x^3 and x^-2 say x >= 0, which a reader would not guess."""
    for node in nodes(problem):
        if kind(node) == "Power" and not (node.is_constant() or node.args[0].is_nonneg()):
            p = node.p.value
            if p is not None and (p < 0 or (p > 1 and log2(p) % 1)):
                yield node.args[0] >= 0


def bare_rows(problem: cp.Problem, printer: Printer) -> list[tuple[str, str]]:
    """The objective and the constraints."""
    if hasattr(problem, "primal"):  # so that a dual calls the data what its primal does
        bare_rows(problem.primal, printer)
    variables = problem.variables()
    over = [printer(v) for v in variables]
    constraints = [*problem.constraints, *(c for v in variables for c in v.domain)]
    lines = [constraint_line(constraint, printer) for constraint in constraints]
    hidden = dict.fromkeys(constraint_line(c, printer) for c in _hidden_domains(problem))
    lines = _two_sided([*lines, *(line for line in hidden if line not in lines)], over)
    for v in variables:
        kinds = (name for name in ("symmetric", "integer", "boolean") if v.attributes[name])
        lines += [rf"{printer(v)} \text{{ {name}}}" for name in kinds]

    over = over if len(over) <= 5 else [over[0], r"\dots", over[-1]]
    objective, verb = printer(problem.objective.expr), text(problem.objective.NAME)
    if not variables:
        rows = [(text("value"), objective)]
    elif objective == "0" and lines:
        rows = [(text("find"), r",\ ".join(over))]
    else:
        rows = [(r"\underset{" + r",\,".join(over) + f"}}{{{verb}}}", objective)]
    return rows + [("" if i else text("subject to"), line) for i, line in enumerate(lines)]


def problem_rows(problem: cp.Problem, printer: Printer) -> list[tuple[str, str]]:
    """The two columns of the printed problem, with its conditions and definitions."""
    rows = bare_rows(problem, printer)
    if printer.names.scalars:  # the derivation saw only a sample's numbers
        for caps, budget in getattr(problem, "provisos", ()):
            cap, total = printer(caps, Index("i", caps.shape)), printer(budget)
            share = rf"{cap} \ge \frac{{{total}}}{{{printer(cp.Constant(caps.size))}}}"
            rows.append(
                (text("provided"), share if is_uniform(caps) else rf"\sum_i {cap} \ge {total}")
            )
    if (trace := printer.names.trace) and trace.branches and not printer.names.example:
        rows += [(text("provided"), line) for line in branch_lines(trace.branches, printer)]
    rows += [("" if i else text("where"), line) for i, line in enumerate(where_lines(printer))]
    if printer.names.example:
        rows.append((text("shown for"), printer.names.example))
    return rows
