"""One time limit for everything that a solve sets off: the solver, the search and the proof."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import perf_counter

_end: ContextVar[float] = ContextVar("end", default=inf)


@contextmanager
def limit(seconds: float | None) -> Iterator[None]:
    """Allow the code inside this much time, or less if an enclosing limit ends sooner."""
    token = _end.set(min(_end.get(), perf_counter() + (inf if seconds is None else seconds)))
    try:
        yield
    finally:
        _end.reset(token)


def remaining() -> float:
    return _end.get() - perf_counter()


def check() -> None:
    """Long loops call this between their steps."""
    if remaining() <= 0:
        raise TimeoutError("stopped at the time limit")
