"""A claim is a test of one instance. Checking it is a search for an instance that fails."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from ..errors import InputError
from ..formulations import accepted, call, parameters, required
from .findings import Finding
from .instances import KNOWN, Instance, Source
from .relations import Unusable
from .shrinking import shrink
from .trials import Failure, Unmet, try_instance

TRIALS = 60
DRAWS_PER_TRIAL = 20  # how hard to look for instances that meet the assumptions
FEWEST = 5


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
        if any(accepted(f, {"?": 0}) for f in functions):  # **options takes whatever is given
            optional.append("**")
        return cls(title, test, tuple(needed), tuple(optional), recipe, given=given)

    def where(self, assume: Callable[..., Any] | None = None, **given: Any) -> "Claim":
        """The claim under one more assumption, or with generators or data for its arguments."""
        given = dict(given.pop("generators", None) or {}) | given
        assumptions = (*self.assumptions, assume) if assume else self.assumptions
        return replace(self, assumptions=assumptions, given=self.given | given)

    def names(self) -> list[str]:
        """The arguments of an instance."""
        optional = [name for name in self.optional if name in KNOWN or name in self.given]
        assumed = [name for assumption in self.assumptions for name in required(assumption)]
        return list(dict.fromkeys([*self.required, *optional, *assumed]))

    def check(self, seed: int = 0, trials: int = TRIALS, cache: dict | None = None) -> Finding:
        """Look for a counterexample. The same seed gives the same finding."""
        if not (isinstance(seed, int | np.integer) and seed >= 0 and trials >= 1):
            raise InputError("seed must be a whole number from 0, and trials one from 1.")
        source, cache = Source(self.names(), self.given), {} if cache is None else cache
        usable, skipped = 0, Counter[str]()
        for instance in islice(source.instances(int(seed)), DRAWS_PER_TRIAL * trials):
            try:
                failure = self._try(source.arguments(instance), cache)
            except Unmet:
                continue
            except Unusable as error:
                skipped[str(error)] += 1
            except Exception as error:
                with suppress(Exception):
                    shown = (
                        f"{n} of shape {np.shape(v)}" if np.ndim(v) else f"{n} = {v}"
                        for n, v in source.arguments(instance).items()
                    )
                    error.add_note(f"The instance had {', '.join(shown)}.")
                raise
            else:
                if failure:
                    return self._refuted(source, instance, failure, usable + 1, cache)
                usable += 1
            if usable + skipped.total() >= trials:
                break
        enough = usable >= max(FEWEST, trials / 4, 2 * skipped.total())
        verdict = "consistent" if enough else "inconclusive"
        return Finding(self.title, verdict, usable, dict(skipped.most_common()))  # type: ignore[arg-type]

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
        return try_instance(self.test, data, cache)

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
