"""Make a failing instance small enough to check on paper."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from .instances import Instance, Source

BUDGET = 250  # trials. A budget in seconds would make the result depend on the machine.
SMALL_SIZES = [(2, 1)] * 5 + [(3, 1)] * 7 + [(3, 2)] * 7
SMALL_SIZES += [(4, 1), (4, 2)] * 5 + [(5, 2), (6, 2)] * 4
# For a counterexample that is checked by hand, the simplest first.
ROUND_PRICES = (1.0, 0.5, 2.0, 0.25, 0.75, 0.4, 0.2, 0.1, 10.0)


def shrink(source: Source, instance: Instance, fails: Callable[[Instance], bool]) -> Instance:
    """Greedy: take the first simpler instance that still fails, until none does."""
    seen: set[str] = set()

    def first(candidates: Iterator[Instance]) -> Instance | None:
        for candidate in candidates:
            if source.down_to_one_class(candidate.rows):
                continue
            # Points that coincide make a poor illustration, so they appear only if they must.
            if _repeats(candidate) > allowed_repeats:
                continue
            key = repr([np.asarray(v).tolist() for v in source.arguments(candidate).values()])
            if len(seen) < BUDGET and key not in seen:
                seen.add(key)
                if fails(candidate):
                    return candidate
        return None

    # Most mistakes also show on a few fresh whole numbers, which saves the long way down.
    fresh = (
        source.draw((*instance.seed, i), size)
        for i, size in enumerate(SMALL_SIZES)
        if size[0] < len(instance.X) or instance.rows is None
    )
    small, allowed_repeats = list(fresh), 0
    found = first(iter(small))
    if found is None:
        allowed_repeats = len(instance.X) + 6
        found = first(iter(small))
    instance = found or instance
    while simpler := first(_simpler(instance)):
        instance = simpler
    return instance


def _repeats(instance: Instance) -> int:
    return 0 if instance.rows is not None else len(instance.X) - len(np.unique(instance.X, axis=0))


def _simpler(instance: Instance) -> Iterator[Instance]:
    X = instance.X
    n, d = X.shape
    chunk = n // 2
    while chunk >= 1 and n > 2:
        for start in range(0, n, chunk):
            keep = np.r_[:start, start + chunk : n]
            if len(keep) >= 2:
                smaller = instance.subset(keep)
                if np.ptp(smaller.y) == 0:  # both labels must stay present
                    smaller.y[0] *= -1
                yield smaller
        chunk //= 2
    if instance.kernel != "linear":
        yield replace(instance, kernel="linear")
    for digits in range(3 if instance.digits is None else instance.digits):
        yield replace(instance, digits=digits)
    simplest = ROUND_PRICES.index(instance.C) if instance.C in ROUND_PRICES else None
    yield from (replace(instance, C=C) for C in ROUND_PRICES[:simplest])
    if instance.rows is not None:  # the user's own numbers stay as they are
        return

    yield from (replace(instance, X=np.delete(X, j, axis=1)) for j in range(d) if d > 1)
    whole = np.array_equal(X, X.round())
    peak = abs(X).max()
    if not whole or peak > 4:
        for top in (2, 4, 9):
            yield replace(instance, X=np.round(X * top / peak) + 0.0)
    if not whole:
        for digits in range(4):
            if np.array_equal(X, rounded := X.round(digits) + 0.0):
                break
            yield replace(instance, X=rounded)
    for (i, j), entry in np.ndenumerate(X):
        for value in (0.0, 1.0, 2.0, -1.0):
            if entry == value:
                break
            changed = X.copy()
            changed[i, j] = value
            yield replace(instance, X=changed)
