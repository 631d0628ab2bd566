"""Try ever costlier ways to a proof, until the core accepts one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from math import inf

import numpy as np

from ...algorithms.threads import own_threads
from ...arithmetic.matrices import Matrix
from ...arithmetic.numbers import Exact, Interval
from ...inputs import Array
from ...solution import TOLERANCE, Bounds
from ..core import verdicts
from ..core.program import Program, System
from ..core.verdicts import Bound, Witness
from .geometry import shape_of
from .interior import interior_points
from .local import is_inside, sizes_at, with_zeros
from .solvers import Guess, Units, clarabel_guess, highs_guess
from .vertex import vertex_points

RESCALED = "CLARABEL, rescaled"
RESCALINGS = 4  # each costs a solve, and a fifth seldom helps
SHIFT = 1e-6  # into the cones: well above a solver's residual, and well below the room there is


@dataclass(frozen=True, eq=False)
class Side:
    """A bound, and the witnesses from which the core accepted it."""

    value: float
    proved: bool = True
    witnesses: tuple[Witness, ...] = ()


class Prover:
    """Holds the best bounds so far on one program's minimum."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.lower, self.upper = Side(-inf), Side(inf)
        self.first: Guess | None = None
        self.source = ""  # of the latest guess
        self.claims: list[str] = []  # what each guess said of the program
        self.searched = False

    @property
    def bounds(self) -> Bounds:
        lower, upper = self.lower.value, self.upper.value
        basis = "exact" if self.lower.proved and self.upper.proved else "allowance"
        return Bounds(lower, upper, self._unit, basis)  # type: ignore[arg-type]

    @cached_property
    def _unit(self) -> float:
        """What a value beside an optimum of exactly zero is measured against."""
        return min(abs(self.program.estimate(np.eye(1, self.program.width)[0])), 1.0) or 1.0

    @property
    def x(self) -> Array | None:
        """The feasible point behind the upper bound."""
        return self.upper.witnesses[0].floats if np.isfinite(self.upper.value) else None

    @property
    def y(self) -> Array | None:
        """The multipliers behind the lower bound."""
        first = 1 + self.program.u.height
        return self.lower.witnesses[0].floats[first:] if np.isfinite(self.lower.value) else None

    @property
    def obstacle(self) -> str:
        """Why the bounds are not closer."""
        if self.lower.value == -inf and self.upper.value < inf:
            return "no multipliers were found that bound it, so it may be unbounded or not attained"
        if self.upper.value == inf and "infeasible" in self.claims:
            return "neither a feasible point nor a proof that there is none was found"
        if self.upper.value == inf:
            return "no point was found that meets every constraint exactly, or to rounding"
        if self.lower.value <= 0 <= self.upper.value:
            return "it could be shown neither to be exactly zero nor to differ from zero"
        return "the problem is too ill-conditioned to bound more closely"

    def search(self, enough: Callable[[Bounds], bool], tol: float | None = None) -> None:
        """Solve the program ourselves, in one way after another."""
        if self.searched or enough(self.bounds):
            return
        self.searched = True
        for guess in self._guesses(tol or 1e-9):
            self.consider(guess)
            if enough(self.bounds):
                return
        if not self._is_small and self.x is not None and self.y is not None:
            self._on_the_face(self.x, self.y)

    @property
    def _is_small(self) -> bool:
        return len(self.program.constraints.matrix.rows) + len(self.program.u.rows) <= 3000

    def _guesses(self, tol: float) -> Iterator[Guess]:
        program = self.program
        yield (guess := clarabel_guess(program, tol=tol))
        if program.is_polyhedral and not program.u.height:
            yield highs_guess(program)
        yield (sharp := clarabel_guess(program, tol=1e-12, sharp=True))
        if guess.claim != "optimal":
            if self.x is None:  # the objective's cones only blur a ray
                bare = clarabel_guess(program.with_constraints_only(), tol=1e-12)
                yield from [bare] * (bare.claim == "infeasible")
            guess = sharp if sharp.claim == "optimal" else clarabel_guess(program, insist=True)
        for turn in range(RESCALINGS):
            if guess.x is None or not np.isfinite(guess.x).all():
                return
            units = Units.near(program, guess.x)
            guess = clarabel_guess(program, units, 1e-11, insist=True, sharp=turn % 2 == 1)
            yield replace(guess, source=RESCALED)

    def consider(self, guess: Guess, solving: bool = True) -> None:
        """Turn a guess into bounds. Without `solving`, the program is not solved again."""
        self.first, self.source, x, y = self.first or guess, guess.source, guess.x, guess.y
        self.claims.append(guess.claim)
        with own_threads():  # waking BLAS's threads would take longer than these small products
            if guess.claim == "infeasible":
                self._infeasible(guess)
            elif guess.claim == "unbounded" and x is not None:
                self._unbounded(x)
            elif x is not None and y is not None and np.isfinite(np.r_[x, y]).all():
                steps = [self._directly, self._zero, self._shifted, self._on_the_face]
                for step in steps[: 3 + self._is_small if solving else 2]:
                    if not self.bounds.tight:
                        step(x, y)

    def _keep(self, side: str, bound: Bound | None, *witnesses: Witness) -> bool:
        if bound is not None:
            old: Side = getattr(self, side)
            gain = (bound.value - old.value) * (1 if side == "lower" else -1)
            # A bound that needs the allowance must be clearly better than one that does not.
            needed = TOLERANCE / 8 * abs(bound.value) * (old.proved - bound.proved)
            if gain > needed or np.isinf(bound.value):
                setattr(self, side, Side(bound.value, bound.proved, witnesses))
        return bound is not None

    def _primal(self, candidates: Iterator[Witness], y: Array) -> bool:
        accept = partial(verdicts.upper_bound, self.program)
        return any(self._keep("upper", accept(witness, y), witness) for witness in candidates)

    def _dual(self, candidates: Iterator[Witness], x: Array) -> bool:
        accept = partial(verdicts.lower_bound, self.program)
        return any(self._keep("lower", accept(witness, x), witness) for witness in candidates)

    def _multipliers(self, x: Array, y: Array) -> Array:
        return np.r_[1, self.program.u.estimate(x), y]

    def _directly(self, x: Array, y: Array) -> None:
        program, point = self.program, self._multipliers(x, y)
        feasibility = not program.u.height and not program.cost.columns.any()
        if feasibility:
            point[1:] = 0
        value = program.estimate(x)
        primal = _repairs(program.constraints, x)
        dual = chain([Witness(Interval(point))] * feasibility, _repairs(program.dual, point))
        if self._primal(primal, y) and self.upper.value - value > TOLERANCE / 4 * abs(value) > 0:
            self._primal(_without_margins(primal), y)
        if self._dual(dual, x) and value - self.lower.value > TOLERANCE / 4 * abs(value) > 0:
            self._dual(_without_margins(dual), x)

    def _zero(self, x: Array, y: Array) -> None:
        """No bound is near zero in relative terms, so an optimum of zero must be hit exactly."""
        program, lower, upper = self.program, self.lower.value, self.upper.value
        terms = max(program.cost.terms(x)[0], abs(y) @ program.constraints.matrix.terms(x), 1.0)
        small = abs(program.estimate(x)) <= TOLERANCE * terms
        if not small or lower > 1e-15 * terms or upper < 0:
            return
        origin, point = np.eye(1, program.width)[0], self._multipliers(0 * x, y)
        dual, k = program.dual, program.u.height
        zeros = Matrix.stack([program.lagrangian[np.arange(1)], Matrix.picking(1 + np.arange(k))])
        dual = System.stack([dual, System.of_equalities(zeros, dual.width)])
        points = chain([Witness(Interval(np.eye(1, dual.width)[0]))], _on_edges(dual, point, 1.0))
        bounds = ((verdicts.lower_bound(program, w, origin), w) for w in points)
        floor = next(((b, w) for b, w in bounds if b and b.value == 0), None)
        if floor is None and (by_sign := verdicts.sign_bound(program)):
            floor = (by_sign, Witness(Interval(np.eye(1, dual.width)[0] * np.nan)))
        if floor is None:
            return
        for witness in _on_edges(program.vanishing, x, 1.0):
            if (top := verdicts.vanishes(program, witness)) and (lower <= 0 or not top.proved):
                self.lower = Side(0.0, floor[0].proved, floor[1:])
                self.upper = Side(0.0, top.proved, (witness,))
                return
        self._keep("lower", *floor)

    def _shifted(self, x: Array, y: Array) -> None:
        """Solve again with the cones moved inward, and mix in enough of that to lie inside."""
        program, system = self.program, self.program.constraints
        if not system.cones:
            return
        value, point = program.estimate(x), self._multipliers(x, y)
        units = Units.near(program, x) if self.source == RESCALED else None
        solve = partial(clarabel_guess, program, units, 1e-11, insist=True)
        if not self.upper.value - value <= TOLERANCE / 4 * abs(value):
            inner = solve(primal_shift=_inward(system, x))
            if inner.x is not None:
                self._primal(_mixtures(system, x, inner.x), y)
        if not self.bounds.tight and not value - self.lower.value <= TOLERANCE / 4 * abs(value):
            shift = np.zeros(len(y))
            shift[~system.equal] = _inward(program.dual, point)[program.width - 1 :]
            inner = solve(dual_shift=shift)
            if inner.x is not None and inner.y is not None:
                self._dual(_mixtures(program.dual, point, self._multipliers(inner.x, inner.y)), x)

    def _on_the_face(self, x: Array, y: Array) -> None:
        """For an LP or QP: guess the active rows, and solve the optimality conditions exactly."""
        program, system, n = self.program, self.program.constraints, self.program.width
        if system.cones:
            return
        dual, point, k = program.dual, self._multipliers(x, y), program.u.height
        slack = system.matrix.estimate(x) / (
            system.matrix.terms(sizes_at(system.matrix, x)) + 1e-300
        )
        active = system.equal | (y / sizes_at(dual.matrix, point)[1 + k :] > slack)
        moved = np.r_[0, np.arange(n, n + dual.width - 1)]
        tie = Matrix.total([program.u, -Matrix.picking(n + np.arange(k))])
        unused = np.r_[np.ones(n - 1, bool), ~active[~system.equal]]
        parts = [
            replace(system, equal=active),
            System(dual.matrix.renumbered(moved), n + dual.width - 1, unused),
            System.of_equalities(tie, n),
        ]
        for both in vertex_points(System.stack(parts), np.r_[x, point[1:]]):
            primal, multipliers = (replace(both, point=both.point[p]) for p in (slice(n), moved))
            if self._primal(iter([primal]), y) and self._dual(iter([multipliers]), primal.floats):
                return

    def _infeasible(self, guess: Guess) -> None:
        if guess.claim == "infeasible" and guess.y is not None:
            bare = self.program.with_constraints_only()
            for ray in _rays(bare.dual, np.r_[1, guess.y]):
                if self._keep("lower", verdicts.infeasibility(bare, ray), ray):
                    self.upper = Side(inf)
                    return

    def _unbounded(self, direction: Array) -> None:
        program, feasible = self.program, Prover(self.program.with_constraints_only())
        feasible.search(lambda bounds: bounds.tight)
        if feasible.lower.value == inf:
            self.lower, self.upper = feasible.lower, feasible.upper
        for start in feasible.upper.witnesses:
            for ray in _rays(program.recession, direction):
                if self._keep("upper", verdicts.unboundedness(program, start, ray), start, ray):
                    self.lower = Side(-inf)
                    return


def _repairs(system: System, point: Array) -> Iterator[Witness]:
    for witness in interior_points(system, point):
        yield witness
        point = witness.floats
    yield from vertex_points(system, point)
    if system.cones and system.width <= 1000 and system.matrix.entries.has_fractions:
        # Where a cone only touches the other constraints, the one point may be a round one.
        digits = -int(np.log10(abs(point).max()))
        yield from (Witness(Exact.of_decimals(point.round(max(digits + k, 0)))) for k in (7, 3))


def _without_margins(remaining: Iterator[Witness]) -> Iterator[Witness]:
    """Where the margins of an interior point cost too much, go on to the exact points."""
    return (w for w in remaining if not w.steps and not w.allowance)


def _on_edges(system: System, point: Array, reference: float) -> Iterator[Witness]:
    """Witnesses with exact zeros where the point has noise. Exact ones come first."""
    allowed = []
    for threshold in (1e-7, 1e-4, 0.0):
        edges = with_zeros(system, point, threshold * reference)
        for witness in vertex_points(
            edges, np.where(abs(point) <= threshold * reference, 0, point)
        ):
            if witness.allowance:
                allowed.append(witness)
            else:
                yield witness
    yield from allowed


def _rays(system: System, ray: Array) -> Iterator[Witness]:
    peak = abs(ray[1:]).max(initial=0)
    if 0 < peak < inf:
        ray = np.r_[1, ray[1:] / peak]
        yield from interior_points(system, ray)
        yield from _on_edges(system, ray, 1.0)


def _inward(system: System, point: Array) -> Array:
    """A step into every cone, in proportion to the rows' terms."""
    M, shift = system.matrix, np.zeros(system.matrix.height)
    values, terms = M.estimate(point), M.terms(sizes_at(M, point)) * (M.movable > 0)
    for cone in system.cones:
        shift[cone.rows] = SHIFT * shape_of(cone).inward(values[cone.rows]) * terms[cone.rows]
    return shift


def _mixtures(system: System, best: Array, inner: Array) -> Iterator[Witness]:
    cones = System(system.matrix, system.width, system.linear, system.cones)
    if not np.isfinite(inner).all():
        return
    for share in (1e-3, 1e-2, 1e-1, 1.0):
        if is_inside(cones, best + share / 2 * (inner - best)) or share == 1:
            yield from _repairs(system, best + share * (inner - best))
