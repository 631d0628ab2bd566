"""A claim is a test of one instance. Checking it is a search for an instance that fails."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from ..errors import InputError
from ..signatures import call, parameters, required, takes_anything
from .findings import Finding, Verdict
from .instances import KNOWN, Instance, Source
from .relations import Unusable, Vacuous
from .shrinking import shrink
from .trials import Failure, Unmet, try_instance

TRIALS = 60
DRAWS_PER_TRIAL = 20  # how hard to look for instances that meet the assumptions
FEWEST = 5


def require_seed_and_trials(seed: int, trials: int) -> None:
    whole = all(isinstance(number, int | np.integer) for number in (seed, trials))
    if not (whole and seed >= 0 and trials >= 1):
        raise InputError("seed must be a whole number from 0, and trials one from 1.")


@dataclass(frozen=True, eq=False)
class Claim:
    title: str
    test: Callable[..., Any]
    required: tuple[str, ...]
    optional: tuple[str, ...]  # made only if they are known or given
    recipe: tuple[str, str]
    assumptions: tuple[Callable[..., Any], ...] = ()
    given: dict[str, Any] = field(default_factory=dict)
    links: tuple[str, str] | None = None  # the two formulations that it relates
    defaults: dict[str, float] = field(default_factory=dict)  # that are varied

    @classmethod
    def about(
        cls,
        title: str,
        test: Callable[..., Any],
        functions: Sequence[Callable[..., Any]],
        recipe: tuple[str, str],
        callbacks: Sequence[Callable[..., Any] | None] = (),
    ) -> "Claim":
        """A claim over the arguments of `functions`, and all but the first of `callbacks`."""
        needed = [name for f in functions for name in required(f)]
        needed += [name for f in callbacks if f for name in required(f)[1:]]
        optional = [name for f in functions for name in parameters(f)]
        given = {k: v for f in functions for k, v in getattr(f, "generators", {}).items()}
        if any(map(takes_anything, functions)):  # **options takes whatever is given
            optional.append("**")
        defaults = {k: v for k, v in _shared_defaults(functions).items() if k not in needed}
        return cls(title, test, tuple(needed), tuple(optional), recipe, (), given, None, defaults)

    def where(self, assume: Callable[..., Any] | None = None, **given: Any) -> "Claim":
        """The claim under one more assumption, or with generators or data for its arguments."""
        given = dict(given.pop("generators", None) or {}) | given
        assumptions = (*self.assumptions, assume) if assume else self.assumptions
        return replace(self, assumptions=assumptions, given=self.given | given)

    def names(self) -> list[str]:
        """The arguments of an instance."""
        optional = [name for name in self.optional if name in (*KNOWN, *self.given, *self.defaults)]
        assumed = [name for assumption in self.assumptions for name in required(assumption)]
        return list(dict.fromkeys([*self.required, *optional, *assumed]))

    def check(self, seed: int = 0, trials: int = TRIALS, cache: dict | None = None) -> Finding:
        """Look for a counterexample. The same seed gives the same finding."""
        require_seed_and_trials(seed, trials)
        choices = {name: _near(default) for name, default in self.defaults.items()}
        source, cache = Source(self.names(), choices | self.given), {} if cache is None else cache
        usable, skipped, vacuous = 0, Counter[str](), Counter[str]()
        for instance in islice(source.instances(int(seed)), DRAWS_PER_TRIAL * trials):
            try:
                failure = self._try(source.arguments(instance), cache)
            except Unmet:
                continue
            except Vacuous as error:  # like an unmet assumption, unless it is all there is
                vacuous[str(error)] += 1
                continue
            except Unusable as error:
                skipped[str(error)] += 1
            except Exception as error:
                with suppress(Exception):  # it may be a generator that raised
                    error.add_note(f"The instance had {_shapes(source.arguments(instance))}.")
                raise
            else:
                if failure:
                    return self._refuted(source, instance, failure, usable + 1, cache)
                usable += 1
            if usable + skipped.total() >= trials:
                break
        enough = usable >= max(FEWEST, trials / 4, 2 * skipped.total())
        verdict: Verdict = "consistent" if enough else "inconclusive"
        return Finding(
            self.title,
            verdict,
            usable,
            dict((skipped if enough else skipped + vacuous).most_common()),
        )

    def assert_holds(self, **data: Any) -> None:
        """Raise AssertionError unless the claim holds on this one instance."""
        try:
            failure = try_instance(self.test, data, {})
        except Unmet:
            return
        except Unusable as error:
            raise AssertionError(f"{self.title}: cannot be decided here, since {error}") from None
        if failure:
            raise AssertionError(Finding(self.title, "refuted", 1, {}, data, failure.sides))

    def _try(self, data: dict[str, Any], cache: dict) -> Failure | None:
        if not all(np.all(call(assumption, data)) for assumption in self.assumptions):
            raise Unmet
        try:
            return try_instance(self.test, data, cache)
        except Exception:
            if any(data[k] != v for k, v in self.defaults.items() if k not in self.given):
                raise Unmet from None  # the functions need not cope with a value that we made up
            raise

    def _refuted(
        self, source: Source, instance: Instance, failure: Failure, tried: int, cache: dict
    ) -> Finding:
        failures = {id(instance): failure}

        def fails(candidate: Instance) -> bool:
            try:
                found = self._try(source.arguments(candidate), cache)
            except Exception:  # the user's code need not cope with a degenerate candidate
                return False
            # Two different numbers teach more than "infeasible", so never trade down to that.
            if found is None or (failure.finite and not found.finite):
                return False
            failures[id(candidate)] = found
            return True

        smallest = shrink(source, instance, fails)
        data, sides = source.arguments(smallest), failures[id(smallest)].sides
        return Finding(self.title, "refuted", tried, {}, data, sides, self.recipe)


def _shared_defaults(functions: Sequence[Callable[..., Any]]) -> dict[str, float]:
    """The numbers that both sides take by default. A slip in lam hides at lam=1."""
    if len(functions) != 2:
        return {}
    one, other = ({k: p.default for k, p in parameters(f).items()} for f in functions)
    shared = {k: v for k, v in one.items() if type(v) in (int, float) and k in other}
    shared = {k: v for k, v in shared.items() if k not in KNOWN and np.array_equal(other[k], v)}
    return {k: v for k, v in shared.items() if 0 < abs(v) < np.inf}


def _near(default: float) -> list[float]:
    """A count stays whole, and a share stays between 0 and 1."""
    if isinstance(default, int):
        return [default, default + 1]
    return [default, 0.75 * default, 0.5 * default]


def _shapes(data: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} of shape {np.shape(value)}" if np.ndim(value) else f"{name} = {value}"
        for name, value in data.items()
    )
