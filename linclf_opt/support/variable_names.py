"""Give each variable that has no name the one that it has in the user's function."""

import inspect
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any


def call_naming(function: Callable[..., Any], *args: Any, **data: Any) -> Any:
    """`function(*args, **data)`, after which its variables have their Python names."""
    result, scope = call_with_locals(function, *args, **data)
    if hasattr(result, "objective"):
        _name(scope, result)
    return result


def call_with_locals(function: Callable[..., Any], /, *args: Any, **data: Any) -> tuple[Any, dict]:
    """The function's result, and its local names as it left them, but for its arguments."""
    code, frames = getattr(inspect.unwrap(function), "__code__", None), list[FrameType]()
    # Python has two hooks that see a call. A profiler or a debugger may be using one.
    hooks = [(sys.getprofile, sys.setprofile), (sys.gettrace, sys.settrace)]
    install: Any = next((put for get, put in hooks if get() is None), None)
    if code is None or install is None:
        return function(*args, **data), {}

    def catch(frame: FrameType, event: str, argument: Any) -> None:
        if frame.f_code is code:
            frames.append(frame)  # a frame that is held keeps its locals after it returns
            install(None)

    install(catch)
    try:
        result = function(*args, **data)
    finally:
        install(None)
    given, scope = {*map(id, (*args, *data.values()))}, frames.pop().f_locals if frames else {}
    return result, {name: value for name, value in scope.items() if id(value) not in given}


def _name(scope: dict[str, Any], problem: Any) -> None:
    # A list comes first, since a loop leaves its last item under a second name.
    pairs = sorted(
        scope.items(),
        key=lambda pair: (not isinstance(pair[1], list | dict), isinstance(pair[1], tuple)),
    )
    found = [pair for name, value in pairs for pair in _variables(name, value)]
    unnamed = [(name, v) for name, v in found if v.name() == f"var{v.id}"]
    taken = {variable.name() for variable in problem.variables()} if unnamed else set()
    for name, variable in unnamed:
        if name not in taken and name.strip("_") and variable.name() == f"var{variable.id}":
            variable._name = name


def _variables(name: str, value: Any, depth: int = 2) -> Iterator[tuple[str, Any]]:
    if type(value).__name__ == "Variable" and hasattr(value, "attributes"):
        yield name, value
    elif depth and isinstance(value, list | tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            below = "_".join(map(str, key)) if isinstance(key, tuple) else key
            yield from _variables(f"{name}_{below}", item, depth - 1)
