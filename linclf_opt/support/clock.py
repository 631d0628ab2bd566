"""One time limit for everything that a solve sets off: the solver, the search and the proof."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import perf_counter

STEP_SECONDS = 600.0  # for a step of a derivation: long enough to stop only an endless loop
SUBMISSION_SECONDS = 30.0  # a check takes about one, and a hung file must not hold up the class

_end: ContextVar[float] = ContextVar("end", default=inf)


@contextmanager
def limit(seconds: float | None) -> Iterator[None]:
    """Allow the code inside this much time, or less if an enclosing limit ends sooner."""
    token = _end.set(min(_end.get(), perf_counter() + (inf if seconds is None else seconds)))
    try:
        yield
    finally:
        _end.reset(token)


@contextmanager
def paused() -> Iterator[None]:
    """Do not count the time that the code inside takes."""
    start = perf_counter()
    yield
    _end.set(_end.get() + perf_counter() - start)


def remaining() -> float:
    return _end.get() - perf_counter()


def check() -> None:
    """Long loops call this between their steps."""
    if remaining() <= 0:
        raise TimeoutError("stopped at the time limit")
