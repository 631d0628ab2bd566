"""What the subcommands share: printing, progress, and errors without tracebacks."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from ..errors import InputError, MissingExtraError, NotVerifiedError
from ..support.display import printable
from ..support.jobs import Interrupted
from ..support.silence import prints_aside

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def reserve_standard_output() -> None:
    """Keep it for results. What C code or a child process prints goes to standard error."""
    results = os.dup(1)
    os.dup2(2, 1)
    sys.stdout = open(results, "w", encoding=sys.stdout.encoding, errors="backslashreplace")  # noqa: SIM115


def show(thing: Any = "") -> None:
    if isinstance(thing, str):
        print(printable(thing), flush=True)
        return
    from rich.console import Console

    Console(highlight=False, width=None if sys.stdout.isatty() else 100).print(thing)


def show_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False), flush=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (InputError, MissingExtraError, NotVerifiedError, OSError) as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        raise typer.Exit(FAILED if isinstance(error, NotVerifiedError) else BAD_INPUT) from None


@contextmanager
def progress_bar(description: str) -> Iterator[Any]:
    """Yields a function of (done, total). The bar goes to standard error, and only a terminal's."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda done, total: None
        return
    columns = *Progress.get_default_columns()[:3], TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def with_progress(description: str, sweep: Callable[..., Any]) -> tuple[Any, bool]:
    """The sweep's result, or after Ctrl-C what had finished, and whether that is so."""
    try:
        with prints_aside, progress_bar(description) as progress:
            return sweep(progress=progress), False
    except Interrupted as stop:
        return stop.finished, True
