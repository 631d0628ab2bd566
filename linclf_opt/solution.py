"""What a solver claims, and what we checked."""

from dataclasses import dataclass, field
from math import inf, isfinite, isnan
from typing import Any

from .inputs import Array

TOLERANCE = 1e-6  # on the value and on feasibility
# Near an optimum the value is quadratic in the error, so multipliers get the square root.
MULTIPLIER_TOLERANCE = 1e-3
EPS = 2.0**-52


@dataclass(frozen=True)
class Check:
    """One optimality condition. The residual is relative to the problem's own scale."""

    name: str
    residual: float
    tolerance: float = TOLERANCE
    where: str = ""

    @property
    def passed(self) -> bool:
        return bool(self.residual <= self.tolerance)  # false for NaN

    def __str__(self) -> str:
        where = f" of {self.where}" if self.where else ""
        if self.passed:
            return f"{self.name} holds to {self.residual:.1e}"
        size = f"is off by {self.residual:.1e}" if isfinite(self.residual) else "fails"
        if self.name == "gap":
            return f"{self.where} {size if isfinite(self.residual) else 'is false'} (duality gap)"
        return f"{self.name}{where} {size}"


@dataclass(frozen=True)
class Bounds:
    """An interval that contains the optimum.

    No error is small relative to an optimum of zero. There, errors are measured against `unit`,
    the natural size of the objective.
    """

    lower: float = -inf
    upper: float = inf
    unit: float = 0.0

    @property
    def scale(self) -> float:
        size = max((abs(end) for end in (self.lower, self.upper) if isfinite(end)), default=0.0)
        return self.unit if size <= 1e-12 * self.unit else size

    def error(self, value: float) -> float:
        """The largest relative distance that `value` can have from the optimum."""
        if value == self.lower == self.upper:
            return 0.0
        distance = max(abs(value - self.lower), abs(value - self.upper))
        return distance / self.scale if self.scale > 0 and not isnan(distance) else inf

    def excludes(self, value: float, tolerance: float = TOLERANCE) -> bool:
        """Whether `value` is provably not the optimum."""
        slack = tolerance * self.scale
        return value < self.lower - slack or value > self.upper + slack

    @property
    def tight(self) -> bool:
        return self.error(self.lower) <= TOLERANCE / 2

    def mapped(self, factor: float, offset: float = 0.0) -> "Bounds":
        ends = sorted((factor * self.lower + offset, factor * self.upper + offset))
        return Bounds(float(ends[0]), float(ends[1]), abs(factor) * self.unit)

    def __and__(self, other: "Bounds") -> "Bounds":
        lower, upper = max(self.lower, other.lower), min(self.upper, other.upper)
        return Bounds(lower, upper, self.unit or other.unit)


@dataclass(frozen=True)
class Certificate:
    """The checks on one answer, recomputed from the data. It never reads the solver's status."""

    checks: tuple[Check, ...] = ()
    bounds: Bounds = Bounds()
    unchecked: str = ""  # why the answer could not be judged

    @property
    def verified(self) -> bool:
        return bool(self.checks) and not self.unchecked and all(c.passed for c in self.checks)

    @property
    def lower(self) -> float:
        return self.bounds.lower

    @property
    def upper(self) -> float:
        return self.bounds.upper

    @property
    def gap(self) -> float:
        """A bound on the relative error of the value."""
        return next((c.residual for c in self.checks if c.name == "gap"), inf)

    @property
    def reason(self) -> str:
        """Why the answer is not verified. Empty if it is."""
        failures = [str(check) for check in self.checks if not check.passed]
        return "; ".join(filter(None, [*failures, self.unchecked]))

    def __bool__(self) -> bool:
        return self.verified

    def __repr__(self) -> str:
        lines = ["verified" if self.verified else "NOT verified"]
        lines += [f"  {'ok  ' if c.passed else 'FAIL'} {c}" for c in self.checks]
        if self.unchecked:
            lines.append(f"  {self.unchecked}")
        if (self.lower, self.upper) != (-inf, inf):
            lines.append(f"  the optimum lies in [{self.lower:.10g}, {self.upper:.10g}]")
        return "\n".join(lines)


def certify(value: float, bounds: Bounds, *checks: Check) -> Certificate:
    """Add to `checks` the last one: that `value` is the optimum."""
    if not bounds.tight and bounds.error(value) > TOLERANCE and not bounds.excludes(value):
        reason = "unchecked: the optimum could not be bounded closely enough to judge the value"
        return Certificate(checks, bounds, reason)
    gap = Check("gap", float(bounds.error(value)), where=f"the value {value:.7g}")
    return Certificate((*checks, gap), bounds)


@dataclass(frozen=True)
class Outcome:
    """What a closed form or a tuned algorithm returns, to be judged like any solver's answer."""

    value: float
    values: dict[str, Any] = field(default_factory=dict)
    status: str = "optimal"
    checks: tuple[Check, ...] = ()
    unchecked: str = ""

    def certified(self, bounds: Bounds) -> Certificate:
        if self.unchecked:
            return Certificate(self.checks, bounds, self.unchecked)
        return certify(self.value, bounds, *self.checks)


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """One solve of one formulation. Every number is in the user's units."""

    formulation: str
    solver: str
    status: str  # what the solver claims
    value: float
    certificate: Certificate  # what we checked
    values: dict[str, Array] = field(default_factory=dict)
    multipliers: dict[str, Any] = field(default_factory=dict)
    answer: Any = None  # a built-in method's classifier, projection or ball
    seconds: float = 0.0

    @property
    def verified(self) -> bool:
        return self.certificate.verified

    def __getitem__(self, name: str) -> Any:
        """A variable or a multiplier, by name."""
        known = self.multipliers | self.values
        if name not in known:
            raise KeyError(f"{self.formulation} has no {name!r}. It has: {', '.join(known)}.")
        return known[name]

    def __repr__(self) -> str:
        verdict = "verified" if self.verified else f"NOT VERIFIED: {self.certificate.reason}"
        return f"<{self.formulation} by {self.solver}: {self.status}, {self.value:.10g}, {verdict}>"
