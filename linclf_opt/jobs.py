"""Run independent jobs, in this process or through joblib, and keep what has finished."""

from collections.abc import Callable, Sequence
from typing import Any

from .errors import InputError

Progress = Callable[[int, int], None]  # called with the jobs done, and the total


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `finished` holds the results so far."""

    def __init__(self, finished: Any) -> None:
        super().__init__()
        self.finished = finished


def run_jobs(
    function: Callable[..., Any],
    jobs: Sequence[tuple],
    n_jobs: int | None,
    progress: Progress | None,
    combine: Callable[[list[Any]], Any],
) -> Any:
    """`combine` of the results of `function(*job)`, in the order of the jobs.

    With n_jobs=None, an enclosing `joblib.parallel_config` decides.
    """
    from joblib import Parallel, delayed

    if n_jobs == 0:
        raise InputError("n_jobs must not be 0. Use 1 for this process, or -1 for every core.")
    done: dict[int, Any] = {}
    calls = (delayed(_numbered)(i, function, job) for i, job in enumerate(jobs))
    try:
        for i, result in Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(calls):
            done[i] = result
            if progress:
                progress(len(done), len(jobs))
    except KeyboardInterrupt:
        raise Interrupted(combine([done[i] for i in sorted(done)])) from None
    return combine([done[i] for i in sorted(done)])


def _numbered(i: int, function: Callable[..., Any], job: tuple) -> tuple[int, Any]:
    return i, function(*job)
