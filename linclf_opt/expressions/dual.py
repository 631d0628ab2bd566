"""The Lagrange dual, derived on the expression tree as a textbook would."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from ..errors import NotApplicableError, NotConvexError
from ..inputs import Array
from . import quadratics, tree
from .adjoints import ADJOINTS
from .conjugates import RULES, objection
from .forms import Form, filled, key, plain_number
from .lagrangian import Lagrangian
from .restating import accept_gram_matrices
from .tree import EQUALITIES, INEQUALITIES, Node, kind

CONES = ("SOC", "RSOC", "PSD", "ExpCone", "PowCone3D")
ATTRIBUTES = ("nonneg", "nonpos", "pos", "neg", "bounds", "symmetric", "PSD", "NSD")

# Words with a {} for each thing that they mention, those things, and an equation's two sides.
Line = tuple[str, tuple[Node, ...], Node, Node]


@dataclass
class Derived:
    objective: Node
    constraints: list[Node]
    multipliers: dict[str, Any]  # for each primal constraint, in terms of the dual's variables
    primal: dict[str, Callable[[], Node]]
    stationarity: dict[
        str, tuple[Node, float]
    ]  # the dual constraint whose multiplier is x, and the sign
    lines: list[Callable[[], Line]]  # built only when they are shown


def refuse_unsupported(problem: cp.Problem) -> None:
    found = [
        f"a {kind(c)} constraint"
        for c in problem.constraints
        if kind(c) not in (*INEQUALITIES, *EQUALITIES, *CONES)
    ]
    for variable in problem.variables():
        flags = [
            a
            for a, value in variable.attributes.items()
            if value is not None and value is not False
        ]
        found += [f"the attribute {a} of {variable.name()}" for a in flags if a not in ATTRIBUTES]

    def visit(node: Node) -> None:
        if node.args and not node.is_constant():
            known = kind(node) in RULES or kind(node) in ADJOINTS
            found.extend(filter(None, [objection(node) if known else kind(node)]))
            for argument in node.args:
                visit(argument)

    for root in (problem.objective, *problem.constraints):
        for argument in root.args:
            visit(argument)
    if found:
        raise NotApplicableError(
            f"dualize has no rule for {', '.join(dict.fromkeys(found))}. Restate the problem with "
            "affine operations, squares, the 1-, 2- and inf-norms, abs, pos, max, huber, logistic, "
            "log_sum_exp, entr, exp, log, or cone constraints."
        )
    accept_gram_matrices(problem)
    if not problem.is_dcp():
        raise NotConvexError("The problem is not convex by cvxpy's rules (DCP). Check its signs.")


class Dualizer:
    def __init__(self, problem: cp.Problem) -> None:
        refuse_unsupported(problem)
        self.problem, self.variables = problem, problem.variables()
        self.sense = tree.sense(problem)
        leaves = (*self.variables, *problem.parameters(), *problem.constants())
        self.L = Lagrangian(RULES, {name for leaf in leaves if (name := tree.given_name(leaf))})
        self.priced: list[tuple[Node, list[cp.Variable], list[Form]]] = []  # constraints
        self.lines: list[Callable[[], Line]] = []
        self.used: list[
            Form
        ] = []  # equalities that simplified the objective, which moves their multipliers

    def derive(self) -> Derived:
        L = self.L
        L.add(self.problem.objective.expr, Form([(self.sense, None)]))
        for constraint in self.problem.constraints:
            self._price(constraint, tree.multiplier_name(constraint))
        for variable in self.variables:  # an attribute is a constraint with a hidden multiplier
            for constraint in variable.domain:
                self._price(constraint, "M" if variable.ndim > 1 else "mu")
        quadratics.settle(L)
        self._describe_lagrangian()

        conditions = {v: self._stationarity(v) for v in self.variables}
        while any(self._eliminate(v, conditions) for v in list(conditions)):
            pass
        equalities = [*conditions.values(), *self._tighten_budgets()]
        self._simplify(equalities)

        constraints, gain, stationarity = [], Form(), {}
        for variable, form in zip(
            [*conditions, *[None] * len(equalities)], equalities, strict=False
        ):
            if form.terms:
                left, right, flipped = form.sides()
                constraints.append(cp.constraints.Equality(left, right))  # `==` may swap the sides
                intact = not any(form is used for used in self.used)
                if intact and variable is not None and constraints[-1].shape == variable.shape:
                    size = abs(form.terms[0][0]) if len(form.terms) == 1 else 1
                    stationarity[variable.name()] = constraints[-1], (1 if flipped else -1) / size
        constraints += self._cones()
        for data, shape, weight in L.gains:
            gain += weight.times(data).collapsed(shape, ())
        for piece in (piece for finish in L.finishers for piece in finish()):
            if isinstance(piece, Form):
                gain += piece
            else:
                constraints.append(piece)
        # A constraint on data alone is dropped if it holds. Otherwise the dual is infeasible.
        constraints = [c for c in constraints if c.variables() or c.parameters() or not c.value()]

        objective = (
            cp.Maximize(gain.expression()) if self.sense > 0 else cp.Minimize((-gain).expression())
        )
        primal = {x.name(): _ratio(z, w * 2, x.shape) for x, w, z in L.fixed.values()}
        return Derived(
            objective, constraints, self._multipliers(), primal, stationarity, self.lines
        )

    def _price(self, constraint: Node, name: str | None) -> None:
        """Give the constraint a multiplier, with cvxpy's own signs."""
        cone, sort = kind(constraint) in CONES, kind(constraint)
        parts = constraint.args if cone else [constraint.expr]
        usual: tuple[str, ...] = (
            ("nu", "omega") if sort in EQUALITIES else ("lambda", "mu", "eta", "rho")
        )
        usual = ("Lambda", "Gamma", "Omega") if parts[0].ndim > 1 else usual
        variables, forms = [], []
        for part in parts:
            free = next((n for n in usual if n not in self.L.taken), usual[0])
            variables.append(self.L.variable(name or free, part.shape, symmetric=sort == "PSD"))
            forms.append(self.L.track(Form.of(variables[-1])))
            self.L.add(part, forms[-1] * _sign(constraint))
        self.priced.append((constraint, variables, forms))

    def _describe_lagrangian(self) -> None:
        def lagrangian() -> Line:
            total = self.problem.objective.expr if self.sense > 0 else -self.problem.objective.expr
            for constraint, variables, _ in self.priced:
                parts = constraint.args if kind(constraint) in CONES else [constraint.expr]
                for part, y in zip(parts, variables, strict=True):
                    term = cp.sum(cp.multiply(y, part))
                    total = total + term if _sign(constraint) > 0 else total - term
            return "The Lagrangian", (), "L", total

        self.lines.append(lagrangian)
        for z, atom in self.L.conjugates:
            if z.id not in self.L.fixed:
                words = "Write {} as the envelope of its tangents, which have the slope {}"
                self.lines.append(partial(_remark, words, atom, z))

    def _stationarity(self, variable: cp.Variable) -> Form:
        slope = self.L.slopes.get(variable.id, Form())
        if _symmetric(variable):
            slope = slope.map(_symmetrised)
        self._record("Stationarity in {}", (variable,), slope, Form())
        return self.L.track(slope)

    def _record(self, words: str, things: tuple, left: Form, right: Form) -> None:
        sides = Form(left.terms), Form(right.terms)
        gradients = [(z, x, Form(w.terms)) for z, (x, w, _) in self.L.fixed.items()]

        def line() -> Line:
            for side in sides:  # show the slope of w x^2 as 2 w x, not as a new variable
                for z, x, w in gradients:
                    for variable in [v for v in side.variables() if v.id == z]:
                        side.substitute(variable, w.times(x) * 2)
            return words, things, sides[0].expression(), sides[1].expression()

        self.lines.append(line)

    def _eliminate(self, variable: cp.Variable, conditions: dict[Any, Form]) -> bool:
        """Solve a stationarity condition for a slope, or for the multiplier of a plain bound."""
        form = conditions[variable]
        slopes = [z for z, _ in reversed(self.L.conjugates)]
        priced = sorted(self.priced, key=lambda entry: not _is_sign(entry[0]))
        bounds = [ys[0] for c, ys, _ in priced if _is_bound(c)]
        present = form.variables()
        for y in (*slopes, *bounds, *present[: len(present) == 1]):
            coefficient = next((c for c, node in form.terms if node is y), None)
            alone = sum(v is y for v in present) == 1 and y.shape == variable.shape
            if coefficient and alone and _symmetric(y) == _symmetric(variable):
                value = Form(t for t in form.terms if t[1] is not y) * (-1 / coefficient)
                self._record("Substitute", (), Form.of(y), value)
                del conditions[variable]
                for other in self.L.forms:
                    other.substitute(y, value)
                return True
        return False

    def _tighten_budgets(self) -> Iterator[Form]:
        """Turn sum(y) <= k into an equality where more of y can only help, as in SVDD.

        That is so if y prices (something >= 0) <= (slack variables), y's only other limits are
        caps, and the caps allow the budget to be spent.
        """
        limits = [forms[0] for c, _, forms in self.priced if kind(c) in INEQUALITIES]
        for constraint, (y, *_), (own, *_) in self.priced:
            if (
                kind(constraint) not in INEQUALITIES
                or y.ndim != 1
                or [n for _, n in own.terms if n is y] == []
            ):
                continue
            terms = tree.summands(constraint.expr, _sign(constraint))
            slacks = [t for s, t in terms if s < 0 and isinstance(t, cp.Variable)]
            rest = [(s, t) for s, t in terms if not any(t is slack for slack in slacks)]
            if len(slacks) == len(terms) or not all(
                t.is_nonneg() if s > 0 else t.is_nonpos() for s, t in rest
            ):
                continue
            ours = [f for f in limits if f is not own and any(v is y for v in f.variables())]
            budgets = [(f, k) for f in ours if (k := _ceiling(f, cp.sum(y))) is not None]
            caps = [cap for f in ours if (cap := _ceiling(f, y)) is not None]
            unpriced = all(
                _is_sign(c) for c, _, (f, *_) in self.priced if any(f is o for o in ours)
            )
            if (
                len(budgets) != 1
                or len(caps) > 1
                or not len(ours) == len(slacks) == 1 + len(caps)
                or not unpriced
            ):
                continue
            budget, k = budgets[0]
            if not caps or np.broadcast_to(caps[0], y.shape).sum() >= k * (1 - 1e-12):
                words = (
                    "More of {} never lowers the dual, and its caps allow it, so the sum is tight"
                )
                self._record(words, (y,), Form.of(cp.sum(y)), Form([(float(k), None)]))
                yield self.L.track(budget)
                budget.terms = []

    def _simplify(self, equalities: list[Form]) -> None:
        """Use an equality such as sum(alpha) = 1 where it makes a weight constant."""
        for weight in self.L.weights:
            for equality in equalities:
                moving = [t for t in equality.terms if not Form([t]).is_constant()]
                match = [c for c, n in weight.terms if moving and key(n) == key(moving[0][1])]
                if match and (rest := weight - equality * (match[0] / moving[0][0])).is_constant():
                    self._record("Simplify", (), weight, rest)
                    weight.terms = rest.terms
                    self.used.append(equality)

    def _cones(self) -> Iterator[Node]:
        """Each multiplier lies in the dual of its constraint's cone."""
        for constraint, variables, forms in self.priced:
            if kind(constraint) in INEQUALITIES and forms[0].terms:
                yield forms[0].not_negative()
            elif kind(constraint) in CONES:
                values = [
                    filled(f.expression(), y.shape) for f, y in zip(forms, variables, strict=True)
                ]
                yield constraint._dual_cone(*values)

    def _multipliers(self) -> dict[str, Any]:
        return {
            y.name(): _ratio(form, Form.of(), y.shape)
            for _, variables, forms in self.priced
            for y, form in zip(variables, forms, strict=True)
        }


def _remark(words: str, *things: Node) -> Line:
    return words, things, None, None


def _sign(constraint: Node) -> int:
    return (INEQUALITIES | EQUALITIES).get(kind(constraint), -1)


def _symmetric(variable: cp.Variable) -> bool:
    return any(variable.attributes[name] for name in ("symmetric", "PSD", "NSD"))


def _symmetrised(node: Node) -> Node:
    if node is None or node.ndim == 0 or kind(node) == "diag_vec":
        return node
    if kind(node) == "transpose":
        return _symmetrised(node.args[0])
    factors = [tree.unbroadcast(f) for f in node.args] if kind(node) == "multiply" else [node]
    same = [
        f.ndim == 0 or (f.ndim == 2 and (f.args[0] if kind(f) == "transpose" else f).is_symmetric())
        for f in factors
    ]
    if all(same):
        return node
    node = filled(node, (max(node.shape),) * 2)
    return (node + node.T) / 2


def _is_bound(constraint: Node) -> bool:
    if kind(constraint) not in (*INEQUALITIES, "PSD"):
        return False
    moving = [term for _, term in tree.summands(constraint.expr) if not term.is_constant()]
    return len(moving) == 1 and isinstance(moving[0], cp.Variable)


def _is_sign(constraint: Node) -> bool:
    """Whether it is a bound of zero, whose multiplier costs the dual nothing."""
    return _is_bound(constraint) and all(
        plain_number(t) == 0 for _, t in tree.summands(constraint.expr) if t.is_constant()
    )


def _ceiling(form: Form, node: Node) -> Array | None:
    """k, if form >= 0 says that node <= k, for a number or an array k."""
    coefficient = sum(c for c, n in form.terms if key(n) == key(node))
    rest = form - Form([(coefficient, node)])
    if coefficient >= 0 or not rest.is_constant() or rest.expression().parameters():
        return None
    return tree.dense(rest.expression().value) / -coefficient


def _ratio(top: Form, bottom: Form, shape: tuple) -> Callable[[], Node]:
    def build() -> Node:
        size, rest = bottom.split()
        scaled = (top * (1 / size)).expression()
        return filled(scaled if rest is None else scaled / rest, shape)

    return build
