"""Judge an answer to a cvxpy problem: prove what the optimum is, and check the answer by it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf, isinf

import cvxpy as cp
import numpy as np

from ..errors import NotCoveredError
from ..expressions import tree
from ..inputs import Array
from ..solution import TOLERANCE, WRONG, Bounds, Certificate, Check, certify
from ..support import clock
from ..support.silence import unwarned
from . import multipliers
from .evidence import Deferred, Evidence
from .points import Point
from .reading import Reading
from .search.prover import Prover
from .search.solvers import Guess


@dataclass(frozen=True, eq=False)
class Answer:
    """What a solve left in a problem. An infinite value says infeasible or unbounded."""

    status: str
    value: float
    values: dict[int, Array] | None = None  # by the variables' ids
    x: Array | None = None  # the same with the atoms' own variables, if they are known
    y: Array | None = None  # with NaN for each multiplier that is not known
    checked: bool = False  # whether it is the proof's own point


def audit(problem: cp.Problem, time_limit: float | None = None) -> Certificate:
    """The certificate of the answer that a solved problem holds."""
    try:
        with clock.limit(time_limit), unwarned():
            judge = Judge(problem)
            return judge.certificate(judge.held_answer(stated_only=True), Bounds())
    except (NotCoveredError, TimeoutError) as error:
        return Certificate(unchecked=f"unchecked: {error}")


class Judge:
    """One problem, and what has been proved about it so far. It may raise NotCoveredError."""

    def __init__(self, problem: cp.Problem, convex: bool = False) -> None:
        try:
            self.problem, self.reading = problem, Reading(problem, convex)
        except RecursionError:
            raise NotCoveredError("the expression is nested too deeply") from None
        self.prover = Prover(self.reading.program)

    @property
    def bounds(self) -> Bounds:
        return self.prover.bounds.mapped(self.reading.sense)

    def held_answer(self, stated_only: bool = False) -> Answer:
        """The answer in the problem. With `stated_only`, the atoms' variables took no part."""
        problem, status = self.problem, str(self.problem.status)
        y, values = self.reading.multipliers(stated_only), tree.values_in(problem)
        if values is None:
            claim = {"infeasible": inf, "unbounded": -inf}.get(status.removesuffix("_inaccurate"))
            return Answer(status, self.reading.sense * (claim or np.nan), y=y)
        value = Point(problem, values, 0).objective if problem.value is None else problem.value
        complete = not stated_only or not self.reading.has_own_variables
        return Answer(status, float(value), values, self.reading.point() if complete else None, y)

    def adopted(self, status: str) -> Answer:
        """The answer that a solver has just left in the restated problem."""
        self.problem._status, self.problem._value = status, None
        answer = self.held_answer()
        self.problem._value = None if np.isnan(answer.value) else answer.value
        return answer

    def own_answer(self, tol: float | None) -> Answer:
        """Search for a proof. Its feasible point and multipliers are left in the problem too."""
        prover = self.prover
        with suppress(TimeoutError):
            prover.search(lambda bounds: bounds.tight, tol)
        if prover.bounds.tight or prover.x is not None:
            return self.answer_from(
                Guess(_claim(prover.upper.value), prover.x, prover.y), checked=True
            )
        return self.answer_from(prover.first or Guess("user_limit", None, None))

    def answer_from(self, guess: Guess, checked: bool = False) -> Answer:
        reading, status, x = self.reading, guess.claim, guess.x
        if status in ("infeasible", "unbounded") or x is None or not np.isfinite(x).all():
            value = reading.sense * {"infeasible": inf, "unbounded": -inf}.get(status, np.nan)
            answer = Answer(
                status if isinf(value) or status == "user_limit" else "solver_error", value
            )
        else:
            values = reading.values(x)
            status = status if status == "optimal" else "optimal_inaccurate"
            value = Point(self.problem, values, 0).objective
            if checked and not self.bounds.lower <= value <= self.bounds.upper:  # lost to rounding
                value = reading.sense * self.prover.upper.value + 0.0
            answer = Answer(status, value, values, x, guess.y, checked)
        reading.store(
            answer.status, answer.value, answer.values, answer.y if answer.values else None
        )
        return answer

    def with_known(self, known: Bounds) -> Bounds:
        """Our bounds, beside those that a method gave."""
        ours = self.bounds
        if known.basis != "stated":  # then the method's data were rounded on their way to us
            zero = ours.lower == ours.upper == 0 and known.lower <= 0 <= known.upper
            return replace(ours, basis="allowance", unit=known.unit or ours.unit) if zero else known
        return (
            ours
            if ours.tight and not (known.crossed or known.excludes(ours.lower))
            else ours & known
        )

    def certificate(self, answer: Answer, known: Bounds) -> Certificate:
        """Judge the answer. Unless a method has proved the `known` bounds, prove some first."""
        if answer.values is None and not isinf(answer.value):
            what = "has not been solved" if answer.status == "None" else f"ended as {answer.status}"
            return Certificate(unchecked=f"unchecked: the problem {what}, and holds no answer")
        try:
            if known.basis != "stated" and (known.tight or not known.lower <= 0 <= known.upper):
                return replace(
                    self._against(answer, known), evidence=Deferred(self.problem, answer.value)
                )
            self._prove(answer)
            certificate = self._against(answer, self.with_known(known), self.prover.obstacle)
        except NotCoveredError as error:
            return Certificate(unchecked=f"unchecked: {error}")
        except TimeoutError as error:
            return Certificate(
                bounds=self.with_known(known), unchecked=f"unchecked: the proof {error}"
            )
        return replace(certificate, evidence=Evidence.of(self.reading, self.prover, answer.value))

    def _prove(self, answer: Answer) -> None:
        prover, value = self.prover, self.reading.sense * answer.value
        hint = answer.y is not None and self.reading.has_multipliers(answer.y, atoms=True)

        def enough(bounds: Bounds) -> bool:
            return bounds.tight or bounds.error(value) <= TOLERANCE or bounds.excludes(value, WRONG)

        if value == -inf and self.reading.graph.asserts_signs:
            raise NotCoveredError("a ray cannot be checked against a sign that a wrap asserts")
        if enough(prover.bounds):
            return
        if answer.y is not None and value == inf and not np.isnan(answer.y).all():
            prover.consider(Guess("infeasible", None, np.nan_to_num(answer.y)))
        elif hint and answer.x is not None and answer.y is not None:
            y = multipliers.completed(prover.program, answer.x, answer.y)
            prover.consider(Guess("optimal", answer.x, y), solving=False)
        prover.search(enough)

    def _against(self, answer: Answer, bounds: Bounds, why: str = "") -> Certificate:
        checks: Sequence[Check] = ()
        if answer.values is not None:
            scale = bounds.scale if bounds.tight else abs(answer.value)
            checks = Point(self.problem, answer.values, scale, answer.checked).checks(answer.value)
            if not bounds.tight and answer.checked:
                return certify(answer.value, bounds, *checks, why=why)
            if answer.y is None or not self.reading.has_multipliers(answer.y):
                checks = certify(answer.value, bounds, *checks, why=why).checks
                return Certificate(checks, bounds, "unchecked: there are no multipliers to check")
            checks = *checks, *self._multiplier_checks(answer.x, answer.y, scale or 1.0)
        return certify(answer.value, bounds, *checks, why=why)

    def _multiplier_checks(self, x: Array | None, y: Array, scale: float) -> list[Check]:
        """Optimal multipliers suit every optimal point, so the proof's can stand in for x."""
        program, proof = self.prover.program, self.prover
        if (x := proof.x if x is None else x) is None or not np.isfinite(x).all():
            return []
        if self.reading.has_multipliers(y, atoms=True):
            return multipliers.multiplier_checks(
                self.reading, x, multipliers.completed(program, x, y), scale
            )
        if proof.y is not None:
            borrowed = np.where(np.isnan(y), proof.y, y)
            checks = multipliers.multiplier_checks(self.reading, x, borrowed, scale)
            if all(check.passed for check in checks):
                return checks
        best = multipliers.best_completion(program, x, y, scale)
        return multipliers.multiplier_checks(self.reading, x, best, scale)


def _claim(value: float) -> str:
    return {inf: "infeasible", -inf: "unbounded"}.get(value, "optimal")
