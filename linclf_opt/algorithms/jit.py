"""Compile a loop with numba only once that pays."""

from collections.abc import Callable
from functools import cache, partial
from time import perf_counter
from typing import Any

import numpy as np

from ..inputs import Array

PATIENCE = 0.05  # seconds: one small fit stays under it, so it never waits for numba


class Hot:
    """A numpy function that runs as plain Python until the process has spent a while in it.

    Both forms do the same arithmetic, so the switch changes no result.
    """

    def __init__(self, function: Callable, elementwise: bool = False) -> None:
        self.function, self.elementwise = function, elementwise
        self.spent = 0.0
        self.compiled: Callable | None = None

    def __call__(self, *args: Any) -> Any:
        if self.spent < PATIENCE:
            start = perf_counter()
            result = self.function(*args)
            self.spent += perf_counter() - start
            return result
        if self.compiled is None:
            self.compiled = self._compile()
        return self.compiled(*args)

    def _compile(self) -> Callable:
        numba = _numba()
        if numba.config.DISABLE_JIT:
            return self.function
        compiler = partial(numba.njit, nogil=True, error_model="numpy")
        if self.elementwise:
            compiler = partial(numba.vectorize, ["float64(float64)"])
        try:
            return compiler(cache=True)(self.function)
        except (RuntimeError, OSError):  # there is nowhere to keep the compiled code
            return compiler()(self.function)


def each(n: int) -> Any:
    """`for k in each(n)` takes all entries at once in numpy, and is a fused loop once compiled."""
    return [slice(None)]


def argmax(values: Array) -> Any:
    return values.argmax()


def _argmax_by_bits(values: Array) -> Any:
    """numba's own argmax is not vector code, but a maximum of integers is."""
    bits, top, start = values.view(np.int64), -(2**63), 0
    for first in range(0, len(bits), 256):
        part, best = bits[first : first + 256], top
        for k in range(len(part)):  # a negative float's bits count down, so flip those
            best = max(best, part[k] ^ ((part[k] >> 63) & (2**63 - 1)))
        if best > top:
            top, start = best, first
    return start + np.argmax(values[start : start + 256])


@cache
def _numba() -> Any:
    import numba

    numba.extending.overload(each, strict=False, inline="always")(lambda n: lambda n: range(n))
    numba.extending.overload(argmax, strict=False)(lambda values: _argmax_by_bits)
    return numba
