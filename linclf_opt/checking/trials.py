"""Try a claim on one instance. Only certified solves count."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import cvxpy as cp
import numpy as np

from ..errors import InputError, NotConvexError, NotVerifiedError
from ..formulations import Formulation, accepted, as_formulation, call
from ..quiet import no_warnings
from ..solution import Solution
from ..solving.attempt import DIRECT, Settings, attempt
from .relations import ARITHMETIC, SOLVED, Relation, Unusable

FIRST_TRY, SECOND_LOOK = (1e-10, 1e-8), (1e-13, 1e-12, 1e-11, 1e-9)


class Unmet(Unusable):
    """The instance is outside the claim's assumptions."""


@dataclass
class _Context:
    tolerances: tuple[float, ...] = FIRST_TRY
    solved: bool = False
    cache: dict = field(default_factory=dict)  # the steps of a derivation repeat many solves


_context: ContextVar[_Context] = ContextVar("trial")


@dataclass(frozen=True)
class Failure:
    excess: float
    sides: dict[str, Any]

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.excess))


def assume(condition: Any) -> None:
    """Inside a check: skip this instance unless the condition holds."""
    if not np.all(condition):
        raise Unmet("the assumptions do not hold")


def certified(formulation: Any, /, **data: Any) -> Solution:
    """Inside a check: the verified solution of the formulation's own cvxpy problem.

    If the formulation's assumptions fail, or no solve is verified, the instance is skipped.
    """
    context = _context.get(_Context())
    context.solved = True
    function = getattr(formulation, "build", formulation)
    formulation = as_formulation(formulation)
    data = accepted(formulation, data)
    assume(formulation.applies(data))
    key = function, formulation.task, context.tolerances, *map(_fingerprint, sorted(data.items()))
    if key not in context.cache:
        context.cache[key] = _solve(formulation, data, context.tolerances)
    solution = context.cache[key]
    if not solution.verified:
        raise Unusable(f"{formulation.name} was not verified")
    return replace(
        solution, values=deepcopy(solution.values), multipliers=deepcopy(solution.multipliers)
    )


def optimum(formulation: Any, /, **data: Any) -> Solution:
    """`certified`, but also skip the instance if there is no optimal point."""
    solution = certified(formulation, **data)
    if not solution.values:
        raise Unusable(f"{solution.formulation} is {solution.status}")
    return solution


def _fingerprint(item: tuple[str, Any]) -> tuple:
    name, value = item
    array = np.asarray(value) if isinstance(value, np.ndarray | float | int | str) else None
    if array is None or array.dtype == object:
        return name, object()  # equal to nothing, so never reused
    return name, array.shape, array.dtype.str, array.tobytes()


def _solve(
    formulation: Formulation, data: dict[str, Any], tolerances: tuple[float, ...]
) -> Solution:
    try:
        task = formulation.prepare(data)
        for tol in tolerances:
            solver = DIRECT if formulation.statement else "CLARABEL"
            solution = attempt(formulation, task, solver, Settings(tol))
            if solution.verified or formulation.statement:
                break
    except InputError as error:
        if formulation.quantity:  # such as equal class means: outside the method's own domain
            raise Unmet(str(error)) from None
        raise
    return solution


def try_instance(test: Callable[..., Any], data: dict[str, Any], cache: dict) -> Failure | None:
    """None if the claim holds here. Raises Unusable if this instance cannot tell."""
    first = _Context(cache=cache)
    failure = _evaluate(test, data, first)
    if failure is None:
        return None
    # A real failure stays when the solves are more accurate, or the rounding falls differently.
    if first.solved:
        again = [_evaluate(test, data, _Context(SECOND_LOOK, cache=cache))]
    else:
        again = [_evaluate(test, nudged, _Context(cache=cache)) for nudged in _nudged(data)]
    for other in again:
        steady = other and (
            other.excess == failure.excess or abs(other.excess / failure.excess - 1) < 0.1
        )
        if not steady and (first.solved or other is not None):
            raise Unusable("the failure did not survive a second look")
    return failure


def _nudged(data: dict[str, Any]) -> Iterator[dict[str, Any]]:
    def rounds(name: str, value: Any) -> bool:
        listed = isinstance(value, list | tuple)
        return name != "y" and not listed and np.asarray(value).dtype.kind == "f"

    for factor in (1 + 3e-15, 1 - 7e-15):
        yield data | {name: value * factor for name, value in data.items() if rounds(name, value)}


def _evaluate(test: Callable[..., Any], data: dict[str, Any], context: _Context) -> Failure | None:
    token = _context.set(context)
    try:
        with no_warnings, np.errstate(all="ignore"):
            result = call(test, deepcopy(data))
            results = list(result) if isinstance(result, list | tuple | Iterator) else [result]
            return _first_failure(results, data, context.solved)
    except (np.linalg.LinAlgError, ZeroDivisionError, cp.SolverError, NotVerifiedError) as error:
        raise Unusable(f"{type(error).__name__}: {str(error).splitlines()[0]}") from None
    except NotConvexError as error:
        raise Unusable(str(error)) from None
    finally:
        _context.reset(token)


def _first_failure(results: list[Any], data: dict[str, Any], solved: bool) -> Failure | None:
    if not results:
        raise Unusable("the check had nothing to compare")
    tables = [
        v
        for name, v in data.items()
        if isinstance(v, np.ndarray) and v.dtype.kind in "fi" and name != "y"
    ]
    size = max((float(abs(table).max(initial=0)) for table in tables), default=1.0) or 1.0
    undecided = None
    for result in results:
        if isinstance(result, Relation):
            try:
                if excess := result.failure(SOLVED if solved else ARITHMETIC, size):
                    return Failure(
                        excess, dict(zip(result.names, (result.left, result.right), strict=True))
                    )
            except Unusable as error:
                undecided = error
        elif np.asarray(result).dtype != bool:
            raise InputError(
                "A check must return lo.equal(...), lo.at_most(...), True or False, or a list of "
                f"them. This one returned {type(result).__name__}."
            )
        elif not np.all(result):
            return Failure(1.0, {})
    if undecided:
        raise undecided
    return None
