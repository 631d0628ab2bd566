"""Run blocks of array work side by side."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller sees it)
from threadpoolctl import ThreadpoolController

T = TypeVar("T")

_owner = Lock()  # BLAS limits belong to the whole process, so one caller at a time sets them
_budget = [1]


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def own_threads() -> Any:
    """Take over the threads that the user allows BLAS, and give them back afterwards.

    BLAS is slow on several threads for the small blocks that fit in cache.
    """
    if not _owner.acquire(blocking=False):
        yield
        return
    try:
        _budget[0] = max((pool.num_threads for pool in _blas().lib_controllers), default=1)
        with _blas().limit(limits=1):
            yield
    finally:
        _owner.release()


def split(work: Callable[[int, int], T], n: int, cost: float) -> list[T]:
    """`work(start, stop)` over consecutive parts of range(n). `cost` is in nanoseconds."""
    if cost < 2e6:
        return [work(0, n)]
    with own_threads():
        parts = min(_budget[0], n)
        edges = [n * part // parts for part in range(parts + 1)]
        with ThreadPoolExecutor(parts) as pool:
            return list(pool.map(work, edges[:-1], edges[1:]))
