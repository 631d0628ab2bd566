"""Read a cvxpy problem as a program, and carry points and multipliers between the two."""

from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np

from ..arithmetic.matrices import Matrix
from ..arithmetic.numbers import UP, Numbers
from ..errors import NotCoveredError
from ..expressions import tree
from ..expressions.graphs import Graph, Part
from ..expressions.tree import EQUALITIES, Node, dense, kind
from ..inputs import Array
from ..support import clock
from .affine import SQUARES, Reader, totals
from .core.cones import Cone
from .core.program import Doubt, Program, System
from .layouts import is_linear, layout_of, sign_of
from .quadratics import convexity_lift, root_of


@dataclass(frozen=True, eq=False)
class Block:
    """One constraint's rows in the program."""

    part: Part
    rows: slice
    mixing: Matrix | None = None  # for a cone
    count: int = 1  # of cones, or of rows for a linear constraint
    hidden: bool = False  # a variable's attribute, whose multiplier solvers do not report


class Reading:
    """The program is always a minimisation: `sense` times the user's objective.

    With `convex`, a method has vouched for the objective, and the program proves nothing exactly.
    """

    def __init__(self, problem: cp.Problem, convex: bool = False) -> None:
        self._convex = convex
        self.problem, self.sense, self._read = problem, tree.sense(problem), Reader()
        self.graph = Graph(problem, lambda matrix: root_of(self._symmetric(matrix)))
        self.blocks: list[Block] = []
        self._matrices: list[Matrix] = []
        self._cones: list[Cone] = []
        self._doubts: list[Doubt] = []
        cost, u, Q = self._objective()
        for part in self.graph.parts:
            self._add(part)
        for variable in problem.variables():
            self._read(variable)  # even one that only a zero power holds
        owners = {variable.id for variable in problem.variables()}
        for variable, _ in list(self._read.variables.values()):
            owner = variable if variable.id in owners else problem.objective
            for constraint in variable.domain:
                self._add(Part(constraint, owner), hidden=True)

        matrix = Matrix.stack(self._matrices)
        equal = np.zeros(matrix.height, bool)
        for block in self.blocks:
            equal[block.rows] = kind(block.part.constraint) in EQUALITIES
        system = System(matrix, self._read.width, equal, _merged(self._cones))
        rounded = self.graph.rounded or convex
        self._require_true_signs()
        nonneg = (self.sense * problem.objective.expr).is_nonneg() and not self.graph.asserts_signs
        self.program = Program(cost, u, Q, system, tuple(self._doubts), rounded, nonneg)
        if not all(np.isfinite(m.entries.interval.size).all() for m in (cost, u, Q, matrix)):
            raise NotCoveredError("a coefficient overflows, or divides by what may be zero")

    def _require_true_signs(self) -> None:
        """cvxpy's rules for convexity take the declared sign of a constant on trust."""
        for node in self.graph.signed_constants:
            entries = self._read(node).entries
            values: Any = entries.interval
            if not (values.size > 2 * values.radius).all() and entries.has_fractions:
                values = entries.exact
            if not (values if node.is_nonneg() else -values).is_nonneg.all() or (
                node.is_zero() and not values.is_zero.all()
            ):
                raise NotCoveredError(
                    "a parameter or a constant lacks the sign on which convexity rests. Clip it"
                )

    def _objective(self) -> tuple[Matrix, Matrix, Matrix]:
        read = self._read
        cost = read.read_below(self.graph.objective)
        cost = cost if self.sense > 0 else -cost
        weights, parts, forms, first = read.weights_of_squares(cost), [], [], 0
        for node, columns in read.squares:
            u = read(node.args[0])
            owners = np.arange(u.height)
            if kind(node) != "Power":
                owners = totals(node.args[0].shape, getattr(node, "axis", None))
            diagonal = weights[columns[owners] - SQUARES]
            Q = replace(diagonal, columns=diagonal.rows)
            if kind(node) == "quad_over_lin":
                divisor = read(node.args[1]).entries
                if not (divisor.interval.lower > 0).any():
                    raise NotCoveredError("quad_over_lin has a divisor that is not positive")
                Q = replace(Q, entries=Q.entries * divisor.reciprocal()[0 * Q.rows])
            if kind(node) == "QuadForm" and len(Q.rows):
                Q = self._weighted_form(Q, node.args[1], u, first)
            elif not Q.entries.interval.is_nonneg.all():
                raise NotCoveredError("a square has a weight that may be negative")
            used = (
                np.diff(Q.starts) > 0
            )  # a square with no weight need not vanish at a zero optimum
            parts.append(u.where(used[u.rows]))
            forms.append(replace(Q, columns=Q.columns + first))
            first += u.height
        return cost.where(cost.columns < SQUARES), Matrix.stack(parts), Matrix.stack(forms)

    def _weighted_form(self, weight: Matrix, matrix: Node, u: Matrix, first: int) -> Matrix:
        Q, size = self._symmetric(matrix), weight.entries[:1].interval
        if not abs(size.middle) >= size.radius:
            raise NotCoveredError("a quad_form has a weight whose sign is lost to rounding")
        lift = None if self._convex else convexity_lift(Q if size.middle > 0 else -Q)
        if lift is not None:
            self._doubts.append(Doubt(u, lift * size.size * UP, None, first))
        return replace(Q, entries=Q.entries * weight.entries[:1])

    def _symmetric(self, matrix: Node) -> Matrix:
        """The symmetric part of a constant matrix, with its own rows and columns."""
        flat, n = self._read(matrix), matrix.shape[0]
        Q = Matrix(*np.divmod(flat.rows, n), flat.entries, n)
        while kind(matrix).endswith("_wrap"):
            matrix = matrix.args[0]
        if not matrix.args and not (matrix.value != matrix.value.T).sum():
            return Q
        both = Matrix.total([Q, Q.transposed(n)])
        return replace(both, entries=both.entries * Numbers.of_decimals([0.5]))

    def _add(self, part: Part, hidden: bool = False) -> None:
        clock.check()
        constraint, mixing = part.constraint, None
        first = self.blocks[-1].rows.stop if self.blocks else 0
        if is_linear(constraint):
            matrix, count = self._linear(constraint), constraint.size
        else:
            layout = layout_of(constraint)
            mixing, cone = layout.mixing, replace(layout.cone, rows=layout.cone.rows + first)
            matrix = mixing @ Matrix.stack([*map(self._read, constraint.args)])
            if part.root:
                root, argument = part.root
                cone = replace(cone, stretch=root.stretch)  # type: ignore[call-arg]
                if root.lift is not None:
                    self._doubts.append(Doubt(self._read(argument), root.lift, first + 1))
            self._cones.append(cone)
            count = len(cone.rows)
        self._matrices.append(matrix)
        self.blocks.append(Block(part, slice(first, first + matrix.height), mixing, count, hidden))

    def _linear(self, constraint: Node) -> Matrix:
        for side, limit in enumerate(constraint.args if kind(constraint) == "Inequality" else ()):
            leaf = tree.unbroadcast(limit)
            if not leaf.args and leaf.is_constant() and np.isinf(tree.entries(leaf)).any():
                return self._with_infinities(constraint, side)
        matrix = self._read.read_below(constraint.expr)
        return matrix if sign_of(constraint) > 0 else -matrix

    def _with_infinities(self, constraint: Node, side: int) -> Matrix:
        """An infinite limit says 1 >= 0, or on the wrong side -1 >= 0."""
        sign = 2 * side - 1
        leaf = dense(tree.unbroadcast(constraint.args[side]).value)
        limit = sign * np.broadcast_to(leaf, constraint.shape)
        finite = np.isfinite(limit)
        other = self._read(constraint.args[1 - side], constraint.shape)
        other = other.where(finite.ravel()[other.rows])
        constants = self._read(cp.Constant(np.where(finite, limit, np.sign(limit))))
        return Matrix.total([constants, -other if side else other])

    def columns(self, variable: Node) -> Array:
        """Where each of the variable's entries stands in (1, x). An entry that is zero has 0."""
        return self._read.variables[variable.id][1]

    def point(self) -> Array | None:
        """(1, x) from the values that the variables hold, or None if one of them has none."""
        x = np.ones(self.program.width)
        for variable, columns in self._read.variables.values():
            if (value := tree.value_of(variable)) is None:
                return None
            x[columns[columns > 0]] = np.reshape(value, columns.shape)[columns > 0]
        return x

    def values(self, x: Array) -> dict[int, Array]:
        """Each of the user's variables at this point, by its id."""
        x = np.r_[0, x[1:]]
        return {v.id: np.asarray(x[self.columns(v)]) for v in self.problem.variables()}

    def multipliers(self, stated_only: bool = False) -> Array:
        """y from the multipliers that the constraints hold, with NaN for those that they lack."""
        y = np.full(self.program.constraints.matrix.height, np.nan)
        for block in self.blocks:
            duals = [dual.value for dual in block.part.constraint.dual_variables]
            wanted = block.part.stated or not (stated_only or block.hidden)
            if wanted and all(dual is not None for dual in duals):
                flat = np.concatenate([np.ravel(dense(dual)) for dual in duals])
                if (L := block.mixing) is None:
                    y[block.rows] = flat
                else:
                    y[block.rows] = L.estimate(flat) / np.bincount(L.rows, L.floats**2)
        return y

    @property
    def has_own_variables(self) -> bool:
        """Whether atoms added variables to the user's."""
        return len(self._read.variables) > len(self.problem.variables())

    def has_multipliers(self, y: Array, atoms: bool = False) -> bool:
        """Whether y has those of the user's constraints, and if asked those of the atoms."""
        wanted = (b for b in self.blocks if b.part.stated or (atoms and not b.hidden))
        return not any(np.isnan(y[block.rows]).any() for block in wanted)

    def store(
        self, status: str, value: float, values: dict[int, Array] | None, y: Array | None
    ) -> None:
        """Leave an answer in the problem, as cvxpy's own solve does."""
        self.problem._status, self.problem._value = status, None if np.isnan(value) else value
        for variable in self.problem.variables():
            variable.save_value(None if values is None else values[variable.id])
        for block in (block for block in self.blocks if block.part.stated):
            constraint = block.part.owner
            duals: list[Any] = [None] * len(constraint.dual_variables)
            if y is not None and (L := block.mixing) is None:
                duals = [y[block.rows].reshape(constraint.shape)[()]]
            elif y is not None and L is not None:
                ends = np.cumsum([argument.size for argument in constraint.args])
                flat = np.bincount(L.columns, L.floats * y[block.rows][L.rows], ends[-1])
                pairs = zip(np.split(flat, ends[:-1]), constraint.args, strict=True)
                duals = [part.reshape(argument.shape) for part, argument in pairs]
            for dual, value in zip(constraint.dual_variables, duals, strict=True):
                dual.save_value(value)


def _merged(cones: list[Cone]) -> tuple[Cone, ...]:
    """Cones of one kind and size in one table, so that a loop's are handled together."""
    groups: dict[tuple, list[Any]] = {}
    for cone in cones:
        key = type(cone), cone.rows.shape[1], getattr(cone, "stretch", 1)
        groups.setdefault(key, []).append(cone)
    merged = []
    for group in groups.values():
        names = [name for name in ("rows", "exponents") if hasattr(group[0], name)]
        merged.append(
            replace(group[0], **{n: np.vstack([getattr(c, n) for c in group]) for n in names})
        )
    return tuple(merged)
