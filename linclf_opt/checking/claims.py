"""The kinds of claim. Each maker has a `check_` twin that makes the claim and checks it at once.

Every maker also takes `assume=`, a condition on the instance, and any argument by name: a list of
values, a generator such as `lambda rng, n, d: ...`, or real data.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from inspect import getdoc, signature
from typing import Any

import numpy as np

from ..certificates.points import Point
from ..errors import InputError
from ..formulations.formulation import Formulation, as_formulation
from ..solution import Solution
from ..solving.building import build_problem
from ..support.calls import accepted, call, parameters, required
from . import trials
from .findings import Finding
from .optima import as_pair, data_for, dual_test, infeasible, same_value
from .relations import CERTIFIED, ROUNDING, Precision, Relation, Unusable, at_most, equal, numbers
from .searching import TRIALS, Claim
from .source_code import recipe

Function = Callable[..., Any]


def equivalent(
    f: Any, g: Any, *, map: Function | None = None, transform: Function | None = None, **where: Any
) -> Claim:
    """The claim that the formulations f and g have the same optimal value.

    `transform(value, ...)` takes f's value to g's. `map(solution, ...)` takes f's solution to a
    dict of g's variables, which must then be optimal for g. Both may ask for the data by name.
    """
    first, second = as_pair(f, g, ("the first", "the second"))

    def test(**data: Any) -> Iterator[Relation]:
        trials.assume(first.applies(data) and second.applies(data))
        one = trials.certified(first, **data_for(first, second, data))
        other = trials.certified(second, **data_for(second, first, data))
        yield same_value(one, other, transform, data)
        if map and one.values and other.values:
            yield from _is_optimal(call(map, data, one), second, other, data)

    title = f"{first.name} and {second.name} are equivalent"
    made = recipe("equivalent", first, second, map=map, transform=transform)
    claim = Claim.about(title, test, [first, second], made, [map, transform])
    claim = replace(claim, sides=(first, second), provable=not (map or transform))
    denial = f"{first.name} and {second.name} are not equivalent"
    return _finish(replace(claim, links=(first.name, second.name), denial=denial), where)


def is_dual(primal: Any, dual: Any, **where: Any) -> Claim:
    """The claim that `dual` is the Lagrange dual of `primal`.

    Each is a function from data to a cvxpy problem, a formulation, or LaTeX. The dual may use other
    letters, scale or eliminate multipliers, or minimise the negative. The arguments are generated
    to suit their use. To overrule that, name a kind, as in y="targets".
    """
    first, second = as_pair(primal, dual, ("the primal", "this"))
    title = f"{second.name} is the dual of {first.name}"
    made = recipe("is_dual", primal, dual)
    claim = Claim.about(title, dual_test(first, second), [first, second], made)
    claim = replace(claim, sides=(first, second), as_dual=True, provable=True)
    denial = f"{second.name} is not the dual of {first.name}"
    return _finish(replace(claim, links=(first.name, second.name), denial=denial), where)


def alternatives(f: Any, g: Any, **where: Any) -> Claim:
    """The claim that, on any data, exactly one of the formulations f and g is feasible."""
    pair = as_formulation(f), as_formulation(g)

    def test(**data: Any) -> Relation:
        one, other = (infeasible(trials.certified(side, **data)) for side in pair)
        names = f"{pair[0].name} is feasible", f"{pair[1].name} is infeasible"
        return Relation(np.array(not one), np.array(other), "=", names, precision=CERTIFIED)

    title = f"exactly one of {pair[0].name} and {pair[1].name} is feasible"
    claim = Claim.about(title, test, pair, recipe("alternatives", *pair))
    return _finish(replace(claim, links=(pair[0].name, pair[1].name)), where)


def at_optimum(f: Any, holds: Function, **where: Any) -> Claim:
    """The claim that `holds(solution, ...)` is true of the solution of the formulation f.

    `holds` may also ask for the data by name. It returns what the test of a `claim` does.
    """
    f = as_formulation(f)

    def test(**data: Any) -> Any:
        return call(holds, data, trials.optimum(f, **data))

    title = f"{_name(holds, 'the property')} holds at the optimum of {f.name}"
    return _finish(Claim.about(title, test, [f], recipe("at_optimum", f, holds), [holds]), where)


def identity(left: Function, right: Function, **where: Any) -> Claim:
    """The claim that two functions of the data return equal numbers or arrays."""
    return _between(left, right, equal, "identity", "equals", where)


def inequality(left: Function, right: Function, **where: Any) -> Claim:
    """The claim that each entry of `left(...)` is at most that of `right(...)`."""
    return _between(left, right, at_most, "inequality", "is at most", where)


def gradient(f: Function, slope: Function, wrt: str, **where: Any) -> Claim:
    """The claim that `slope` is the derivative of the function f in its argument named `wrt`.

    The slope's shape is f's followed by the argument's, so a Jacobian has one row for each entry of
    f. A symmetric argument is moved symmetrically, so only the symmetric part of the slope counts.
    """
    if wrt not in parameters(f):
        raise InputError(f"wrt must be one of f's arguments: {', '.join(parameters(f))}.")

    def test(**data: Any) -> Relation:
        point = numbers(data[wrt])

        symmetric = point.ndim == 2 and len(point) > 1 and _is_symmetric(point)
        differences, noise = _differences(
            lambda x: numbers(call(f, data | {wrt: x})), point, symmetric
        )
        claimed = numbers(call(slope, data))
        if symmetric and claimed.shape[-2:] == point.shape:
            claimed = (claimed + np.swapaxes(claimed, -1, -2)) / 2
        names, precision = ("claimed", "by finite differences"), Precision(1e-6, 1e-4, 0)
        return Relation(claimed, differences, "=", names, 1e6 * noise, precision)

    title = f"{_name(slope, 'the slope')} is the gradient of {_name(f, 'f')} in {wrt}"
    return _finish(Claim.about(title, test, [f, slope], recipe("gradient", f, slope, wrt)), where)


def claim(test: Function, **where: Any) -> Claim:
    """Any claim about data: `test` takes arguments by name, and says whether it holds on them.

    `test` returns `equal(a, b)`, `at_most(a, b)`, True or False, or a list of these.

    In every kind of claim, `where` may give `assume=`, a condition on the data, and for any
    argument its data, a list of values, a generator or a kind such as "labels". Other arguments are
    generated. The claim that is returned is for a step of a `Derivation`.
    """
    title = _name(test, "the claim")
    return _finish(Claim.about(title, test, [test], recipe("claim", test)), where)


def _checker(name: str, maker: Callable[..., Claim]) -> Callable[..., Finding]:
    def check(*parts: Any, seed: int = 0, trials: int = TRIALS, **options: Any) -> Finding:
        return maker(*parts, **options).check(seed, trials)

    *own, where = signature(maker).parameters.values()
    added = [signature(check).parameters[option] for option in ("seed", "trials")]
    check.__signature__ = signature(check).replace(parameters=[*own, *added, where])  # type: ignore[attr-defined]
    check.__name__ = check.__qualname__ = name
    check.__doc__ = (
        f"Check `{maker.__name__}` on `trials` generated instances, and return a `Finding`.\n\n"
        f"{getdoc(maker)}\n\nThe same `seed` gives the same finding. Raises InputError if an "
        "argument cannot be generated."
    )
    return check


check_equivalent = _checker("check_equivalent", equivalent)
check_dual = _checker("check_dual", is_dual)
check_alternatives = _checker("check_alternatives", alternatives)
check_optimum = _checker("check_optimum", at_optimum)
check_identity = _checker("check_identity", identity)
check_inequality = _checker("check_inequality", inequality)
check_gradient = _checker("check_gradient", gradient)
check_claim = _checker("check_claim", claim)


def _finish(made: Claim, where: dict[str, Any]) -> Claim:
    if "**" in made.optional:
        made = replace(made, optional=(*made.optional, *where))
    made = made.where(**where)
    wanted = {*made.names(), *(n for g in made.given.values() if callable(g) for n in required(g))}
    for name in set(where).difference(wanted, ("assume", "generators")):
        raise InputError(f"The claim has no argument {name!r}. It has: {', '.join(made.names())}.")
    return made


def _name(function: Function, otherwise: str) -> str:
    name = getattr(function, "__name__", "<")
    return otherwise if name.startswith("<") else name


def _between(
    left: Function, right: Function, relate: Function, maker: str, verb: str, where: dict[str, Any]
) -> Claim:
    names = _name(left, "the left side"), _name(right, "the right side")
    names = names if names[0] != names[1] else ("the left side", "the right side")

    def test(**data: Any) -> Relation:
        return relate(call(left, data), call(right, data), names)

    title = f"{names[0]} {verb} {names[1]}"
    return _finish(Claim.about(title, test, [left, right], recipe(maker, left, right)), where)


def _is_optimal(point: Any, g: Formulation, best: Solution, data: dict) -> Iterator[Relation]:
    """Optima need not be unique, so put the point into g's problem instead of comparing points."""
    problem = build_problem(g, accepted(g, data)).typed
    names = [variable.name() for variable in problem.variables()]
    point = point if isinstance(point, dict) or len(names) > 1 else {names[0]: point}
    if not isinstance(point, dict) or set(point) != set(names):
        raise InputError(
            f"map must return a dict of the variables of {g.name}: {', '.join(names)}."
        )
    values = {v.id: np.reshape(numbers(point[v.name()]), v.shape) for v in problem.variables()}
    mapped = Point(problem, values, best.certificate.bounds.scale)
    worst = mapped.feasibility()
    yield at_most(worst.residual, 0, (f"relative violation of {worst.where}", "allowed"), scale=1)
    sides = f"{g.name} at the mapped point", "its optimum"
    yield equal(mapped.objective, best.value, sides, best.certificate.bounds.scale)


def _is_symmetric(M: Any) -> bool:
    return M.shape == M.T.shape and bool(abs(M - M.T).max() <= ROUNDING * abs(M).max())


def _differences(f: Function, point: Any, symmetric: bool) -> tuple[Any, float]:
    """Extrapolated central differences, and a bound on their error."""
    here, noise = f(point), 0.0
    slopes, step = np.zeros((*here.shape, *point.shape)), 1e-4 * (abs(point).max() or 1.0)
    for index in np.ndindex(point.shape):
        move = np.zeros(point.shape)
        move[index] = step
        move = (move + move.T) / 2 if symmetric else move
        far_left, left, right, far_right = (f(point + k * move) for k in (-2, -1, 1, 2))
        slopes[(..., *index)] = (8 * (right - left) - (far_right - far_left)) / (12 * step)
        kink = abs(far_left - 4 * left + 6 * here - 4 * right + far_right)
        noise = np.max([noise, np.max(kink + 1e-15 * abs(here)) / step])
    if not noise <= 1e-5 * max(abs(slopes).max(), 1e-4 * abs(here).max() / step):
        raise Unusable("the function is not smooth here")
    return slopes, float(noise)
