"""Silence warnings or printing for a while, safely from several threads.

The standard context managers save and restore a global. If two threads overlap, the later one
restores the silence for good. Here the first to enter sets it, and the last to leave restores it.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout
from io import StringIO
from threading import Lock


class _Shared:
    def __init__(self, make: Callable[[], AbstractContextManager]) -> None:
        self.make, self.users, self.lock, self.stack = make, 0, Lock(), ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if self.users == 0:
                self.stack.enter_context(self.make())
            self.users += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                self.stack.close()


no_warnings = _Shared(lambda: warnings.catch_warnings(action="ignore"))
no_prints = _Shared(lambda: redirect_stdout(StringIO()))
prints_aside = _Shared(lambda: redirect_stdout(sys.stderr))  # keeps standard output for results


@contextmanager
def unwarned() -> Iterator[None]:
    """Also numpy's. Overflow and NaN make a test fail, which is all the warning that they need."""
    import numpy as np  # not at the top, since `--help` loads this module

    with no_warnings, np.errstate(all="ignore"):
        yield
