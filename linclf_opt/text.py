"""Show users' text as text."""


def printable(text: object) -> str:
    """With control characters spelled out, so that they cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def number(value: float | None, form: str = ".10g") -> str:
    return "" if value is None or value != value else format(value + 0.0, form)


def json_number(value: float | None) -> float | str | None:
    """JSON has no infinity or NaN."""
    if value is None or value != value:
        return None
    return str(value) if abs(value) == float("inf") else float(value)
