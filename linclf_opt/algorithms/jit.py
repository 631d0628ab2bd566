"""Compile a loop with numba only once that pays."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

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
            import numba

            if self.elementwise:
                compiler = numba.vectorize(["float64(float64)"], cache=True)
            else:
                compiler = numba.njit(cache=True, nogil=True, error_model="numpy")
            self.compiled = compiler(self.function)
        return self.compiled(*args)
