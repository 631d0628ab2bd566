"""Restate a convex problem with affine expressions and cone constraints alone, rounding nothing.

Each nonlinear atom becomes new variables that bound it. For most atoms that is cvxpy's own
graph, which is an exact identity while it is still a tree. The atoms whose graphs cvxpy rounds
have rules of their own here. Squares in the objective stay, since solvers handle them better.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.atom import Atom
from cvxpy.reductions.dcp2cone.canonicalizers import CANON_METHODS

from ..errors import NotCoveredError
from . import tree
from .tree import INEQUALITIES, Node, kind

# These hide constraints from us, or are compiled to a quadrature.
OPAQUE = ("indicator", "PartialProblem", "quantum_rel_entr", "SuppFuncAtom")
APPROXIMATIONS = cp.loggamma, cp.log_normcdf


@dataclass(frozen=True, eq=False)
class Part:
    """A constraint on affine expressions, and where it came from."""

    constraint: Node
    owner: Node  # the user's constraint, objective or variable
    stated: bool = False  # whether it is the owner itself, and not an atom's or a variable's domain
    root: Any = None  # for a quad_form's cone: what `root_of` returned, and the form's argument


class Graph:
    """`root_of(matrix)` gives an object whose `R` has R'R = matrix."""

    def __init__(self, problem: cp.Problem, root_of: Callable[[Node], Any]) -> None:
        kinds = _covered_kinds(problem)
        declared = any(k in ("Parameter", "CallbackParam", "Trace") or "_wrap" in k for k in kinds)
        curved = kinds & {atom.__name__ for atom in CANON_METHODS}
        self.signed_constants = _signed_constants(problem) if declared and curved else []
        self.original, self.root_of = problem, root_of
        self.parts: list[Part] = []
        self.rounded = False  # whether cvxpy compiled a piece of it in floats
        self.asserts_signs = bool(kinds & {"nonneg_wrap", "nonpos_wrap"})  # on the user's word
        self._curved: dict[int, tuple[Node, bool]] = {}
        self._owner, self._done = problem.objective, {}  # type: ignore[var-annotated]
        self.objective = self._lift(problem.objective.expr, tree.sense(problem), squares=True)
        for constraint in problem.constraints:
            self._owner, self._done = constraint, {}
            self._add(constraint, stated=True)

    @cached_property
    def problem(self) -> cp.Problem:
        """For a cvxpy solver. It shares the user's variables and multipliers."""
        objective = type(self.original.objective)(self.objective)
        return cp.Problem(objective, [part.constraint for part in self.parts])

    def _add(self, constraint: Node, stated: bool = False, root: Any = None) -> None:
        sign = INEQUALITIES.get(kind(constraint), 0)
        args = [self._lift(a, s) for a, s in zip(constraint.args, _signs(sign), strict=False)]
        lifted = constraint
        if any(new is not old for new, old in zip(args, constraint.args, strict=True)):
            lifted = constraint.copy(args)
            lifted.dual_variables = constraint.dual_variables
        self.parts.append(Part(lifted, self._owner, stated, root))

    def _is_curved(self, node: Node) -> bool:
        if not node.args:
            return False
        if id(node) not in self._curved:
            plain = isinstance(node, AffAtom) and kind(node) != "cumsum"
            curved = any(map(self._is_curved, node.args)) if plain else not node.is_constant()
            self._curved[id(node)] = node, curved  # holding the node keeps its id its own
        return self._curved[id(node)][1]

    def _lift(self, node: Node, sign: int, squares: bool = False) -> Node:
        """An expression that can equal the node, and otherwise errs on the side of `sign`."""
        if not self._is_curved(node):
            return node
        key = id(node), sign, squares
        if key not in self._done:
            affine = isinstance(node, AffAtom) and kind(node) != "cumsum"
            signs = (1 if node.is_incr(i) else -int(node.is_decr(i)) for i in range(len(node.args)))
            pairs = zip(node.args, signs, strict=True)
            args = [self._lift(a, sign * s, squares and affine) for a, s in pairs]
            lifted = tree.with_args(node, args)
            if not (affine or (squares and is_square(node))):
                lifted = self._graph(lifted, sign, squares)
            if lifted.shape != node.shape:
                lifted = cp.reshape(lifted, node.shape, order="F")
            self._done[key] = lifted
        return self._done[key]

    def _graph(self, node: Node, sign: int, squares: bool) -> Node:
        if kind(node) == "QuadForm":
            root = self.root_of(sign * node.args[1] if sign != 1 else node.args[1])
            if not sign and np.any(root.R):
                raise NotCoveredError("a quad_form is not convex where it is used")
            square = cp.sum_squares(root.R @ node.args[0])
            value, (cone,) = CANON_METHODS[type(square)](square, square.args)
            self._add(cone, root=(root, node.args[0]))
            return sign * value
        if kind(node) == "HuberAtom":
            near, far = cp.Variable(node.shape), cp.Variable(node.shape)
            self._add(node.args[0] == near + far)
            return self._lift(cp.square(near) + 2 * node.M * cp.abs(far), sign, squares)
        node = tree.with_exact_exponent(node)
        if type(node) not in CANON_METHODS:
            raise NotCoveredError(f"{kind(node)} is not covered")
        value, constraints = CANON_METHODS[type(node)](node, node.args)
        if kind(node) == "Power" and (p := float(node.p.value)) > 1 and np.log2(p) % 1:
            constraints = [*constraints, node.args[0] >= 0]  # its stated domain
        self.rounded |= kind(node) == "PerspectiveAtom"
        for constraint in constraints:
            self._add(constraint)
        return self._lift(value, sign)


def is_square(node: Node) -> bool:
    """Whether the atom is a quadratic form in its first argument."""
    if kind(node) == "Power":
        return bool(node.p.value == 2)
    return kind(node) == "QuadForm" or (
        kind(node) == "quad_over_lin" and node.args[1].is_constant()
    )


def _signs(sign: int) -> tuple[int, ...]:
    return sign, -sign, 0


def _covered_kinds(problem: cp.Problem) -> set[str]:
    """The kinds of node in the problem. It raises NotCoveredError unless a proof can be sought."""
    if not problem.variables():
        raise NotCoveredError("the problem has no variables")
    if problem.is_mixed_integer():
        raise NotCoveredError("the problem has integer variables, so it is not convex")
    if not problem.is_dcp():
        raise NotCoveredError("the problem is not convex by cvxpy's rules (DCP)")
    if any(parameter.value is None for parameter in problem.parameters()):
        raise NotCoveredError("a parameter has no value")
    constants = problem.constants()
    if any(leaf.is_complex() for leaf in (*problem.variables(), *problem.parameters(), *constants)):
        raise NotCoveredError("complex numbers are not covered")
    kinds = set()
    for node in tree.nodes(problem):
        kinds.add(kind(node))
        if kind(node) in OPAQUE or getattr(node, "quad_approx", None):
            raise NotCoveredError(f"{kind(node)} is not covered")
    numbers = _small_constants(constants)
    for function in APPROXIMATIONS:
        if _telltale(function) <= numbers:
            raise NotCoveredError(f"cp.{function.__name__} only approximates that function")
    return kinds


def _signed_constants(problem: cp.Problem) -> list[Node]:
    """The constant expressions whose sign cvxpy declares, and does not read off their entries."""
    found = []
    for atom in tree.nodes(problem):
        if isinstance(atom, Atom) and atom.variables() and kind(atom) != "QuadForm":
            constants = (a for a in atom.args if a.is_constant() and kind(a) != "Constant")
            found += [a for a in constants if a.is_nonneg() or a.is_nonpos()]
    return found


@cache
def _telltale(function: Callable[[Node], Node]) -> set[float]:
    """These functions return ordinary expressions, which only their fitted numbers give away."""
    return {
        number for number in _small_constants(function(cp.Variable()).constants()) if number % 0.5
    }


def _small_constants(constants: list[Node]) -> set[float]:
    arrays = [tree.entries(constant) for constant in constants]
    return {number for array in arrays if array.size < 8 for number in array.ravel().tolist()}
