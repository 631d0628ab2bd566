"""Run independent jobs, in this process or through joblib, and keep what has finished."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..errors import InputError

Progress = Callable[[int, int], None]  # called with the jobs done, and the total


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `finished` holds the results so far."""

    def __init__(self, finished: Any) -> None:
        super().__init__()
        self.finished = finished


def run_jobs(
    function: Callable[..., Any],
    jobs: Sequence[tuple],
    lost: Callable[..., Any],
    n_jobs: int | None,
    progress: Progress | None = None,
    prefer: str | None = None,
) -> list[Any]:
    """`function(*job)` for each job, or `lost(reason, *job)` for one that takes its worker down.

    With n_jobs=None, an enclosing `joblib.parallel_config` decides. After Ctrl-C, the list is
    short: it holds the results that were finished, in order.
    """
    if n_jobs == 0:
        raise InputError("n_jobs must not be 0. Use 1 for this process, or -1 for every core.")
    done: dict[int, Any] = {}
    try:
        for i, result in _results(function, dict(enumerate(jobs)), lost, n_jobs, prefer):
            done[i] = result
            if progress:
                progress(len(done), len(jobs))
    except KeyboardInterrupt:
        pass
    return [done[i] for i in sorted(done)]


def _results(
    function: Callable[..., Any],
    waiting: dict[int, tuple],
    lost: Callable[..., Any],
    n_jobs: int | None,
    prefer: str | None,
) -> Iterator[tuple[int, Any]]:
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend

    options: dict[str, Any] = {
        "return_as": "generator_unordered",
        "batch_size": 1,
        "prefer": prefer,
    }
    backend = get_active_backend()[0]
    if type(backend).__name__ == "MultiprocessingBackend":  # it hangs if a worker dies
        options["backend"] = "loky"
    elif not backend.supports_return_generator:
        options["return_as"] = "list"
    n_jobs = n_jobs or get_active_backend()[1]
    suspects = 0  # a dead worker does not say which job it had, so try those in flight one by one
    while waiting:
        batch = list(waiting)[: 1 if suspects else None]
        calls = [delayed(_numbered)(i, function, waiting[i]) for i in batch]
        try:
            for i, result in Parallel(n_jobs, **options)(calls):
                if isinstance(result, InputError):
                    raise result
                del waiting[i]
                yield i, result
            suspects = max(suspects - 1, 0)
        except InputError:
            raise
        except Exception as error:
            if len(batch) > 1:
                suspects = 2 * effective_n_jobs(n_jobs)
                continue
            suspects, cause = 0, str(error).partition("\n")[0].partition(". ")[0]
            reason = f"its worker was lost ({type(error).__name__}: {cause})"
            yield batch[0], lost(reason, *waiting.pop(batch[0]))


def _numbered(i: int, function: Callable[..., Any], job: tuple) -> tuple[int, Any]:
    try:
        return i, function(*job)
    except InputError as error:  # joblib waits for ever for a Dask task that raises
        return i, error
