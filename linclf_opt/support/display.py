"""Make users' text and numbers safe to print, and fit for JSON."""

from math import isinf, isnan
from typing import Any


def printable(text: object) -> str:
    """With control characters spelled out, so that they cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def number(value: float | None, form: str = ".10g") -> str:
    return "" if value is None or isnan(value) else format(value + 0.0, form)


def for_json(value: Any) -> Any:
    """Arrays as lists, and with no infinity or NaN, which JSON lacks."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(name): for_json(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(entry) for entry in value]
    if isinstance(value, float) and not isinf(value):
        return None if isnan(value) else value
    return value if value is None or isinstance(value, int | str) else str(value)
