"""Check many derivation files. Whatever one of them does, the others get their verdicts."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import chdir
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from time import time_ns
from typing import Any

from .. import inputs
from ..checking.derivation import Derivation
from ..checking.results import Checked, StepResult
from ..checking.searching import TRIALS, require_seed_and_trials
from ..errors import InputError
from ..notation.documents import SUFFIXES
from ..support import isolation
from ..support.clock import STEP_SECONDS, SUBMISSION_SECONDS
from ..support.jobs import Interrupted, Progress, run_jobs
from .loading import derivations_in, is_helper, read, resolve
from .notes import NOTHING_CHECKED, check_note
from .scripts import Script
from .submissions import load_primal, mark


@dataclass(frozen=True)
class File:
    """The source goes with each job, since a cluster's workers need not have the file."""

    path: Path
    source: bytes
    seconds: float
    # A worker outlives the sweep. By the next one, the directory and the helpers may have changed.
    directory: str = field(default_factory=os.getcwd)
    read_at: int = field(default_factory=time_ns)


Plan = tuple[File, int, Checked]  # a derivation's position in its file, and its unchecked steps


def check(
    *files: str | Path,
    seed: int = 0,
    trials: int = TRIALS,
    steps: Sequence[str] | None = None,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    against: str | Path | None = None,
) -> list[Checked]:
    """Check derivations and notes in files or folders, or else the bundled derivations.

    It returns a list with one result for each derivation or note. A result has `ok`, `steps` by
    name, each with its `finding`, and `to_dict()`.

    `steps` picks a derivation's steps by name. With `against`, the name of a file that holds a
    primal, each file is instead a submission, whose dual is judged against that primal. `n_jobs`
    processes share the work, and `progress(done, total)` is called as it goes.

    A file or a step that raises, crashes or runs past `time_limit` seconds becomes a result with an
    error, and loses no other result.
    """
    require_seed_and_trials(seed, trials)
    if time_limit is None:
        time_limit = STEP_SECONDS if against is None else SUBMISSION_SECONDS
    if against is not None and not files:
        raise InputError("Name the submissions to judge: files, or a folder.")
    seconds, paths = inputs.positive(time_limit, "time_limit", infinity=True), resolve(files)
    if against is not None:
        jobs = [
            (File(path, b"", seconds), primal, seed, trials)
            for primal in [load_primal(against)]
            for path in paths
            if not primal.is_in(path)
        ]
        return _check_files(mark, jobs, n_jobs, progress)
    notes = [
        (File(path, b"", seconds), seed, trials)
        for path in paths
        if path.suffix in SUFFIXES and path.is_file()
    ]
    checked = _check_files(check_note, notes, n_jobs, progress) if notes else []
    # A folder's README states no pairs, and is passed over.
    named = {str(Path(name)) for name in files}
    kept = [
        c
        for c in checked
        if c.path in named
        or NOTHING_CHECKED not in c.error
        or len(checked) == len(paths)
        and not any(o.steps for o in checked)
    ]
    scripts = [path for path in paths if all(path != note[0].path for note in notes)]
    found = kept + (
        _check_derivations(scripts, seconds, seed, trials, steps, n_jobs, progress)
        if scripts
        else []
    )
    return sorted(
        found,
        key=lambda checked: paths.index(Path(checked.path)) if Path(checked.path) in paths else 0,
    )


def _check_files(
    work: Callable[..., Checked], jobs: list, n_jobs: int | None, progress: Progress | None
) -> list[Checked]:
    """`work(path, *options)` for each job, which is a file and its options."""
    done = _run_apart(partial(_check_file, work), jobs, _lost_file, n_jobs, progress)
    if len(done) < len(jobs):
        raise Interrupted(done)
    return done


def _check_file(work: Callable[..., Checked], file: File, *options: Any) -> Checked:
    try:
        with chdir(file.directory), isolation.deadline(file.seconds):
            return work(file.path, *options)
    except (InputError, OSError) as error:
        return _lost_file(str(error), file)


def _lost_file(reason: str, file: File, *options: Any) -> Checked:
    return Checked(file.path.name, str(file.path), error=_located(reason, file))


def _check_derivations(
    paths: list[Path],
    seconds: float,
    seed: int,
    trials: int,
    steps: Sequence[str] | None,
    n_jobs: int | None,
    progress: Progress | None,
) -> list[Checked]:
    plans = _plans(paths, seconds, n_jobs)
    plans = _only(plans, steps) if steps else plans
    jobs = [
        (slot, file, position, step, seed, trials)
        for slot, (file, position, outline) in enumerate(plans)
        for step in outline.steps.values()
    ]
    done = _run_apart(_check_step, jobs, _lost_step, n_jobs, progress)

    results = []
    for slot, (_, _, outline) in enumerate(plans):
        own = [step for owner, step in done if owner == slot]
        if len(own) == len(outline.steps):
            results.append(outline.with_steps(own))
        elif own:  # half a derivation must not pass for a whole one
            error = f"Interrupted after {len(own)} of {len(outline.steps)} steps."
            results.append(replace(outline, error=error).with_steps(own))
    if len(done) < len(jobs):
        raise Interrupted(results)
    return results


def _run_apart(
    function: Callable,
    jobs: list[tuple],
    lost: Callable,
    n_jobs: int | None,
    progress: Progress | None = None,
) -> list:
    """Each job in a process that can be ended. Threads are enough to wait for those."""
    done = run_jobs(partial(_apart, function, lost), jobs, lost, n_jobs, progress, "threads")
    if len(done) < len(jobs):
        isolation.stop_running_calls()
    return done


def _apart(function: Callable, lost: Callable, *job: Any) -> Any:
    file = next(part for part in job if isinstance(part, File))
    try:
        return isolation.call(function, *job)
    except isolation.Lost as error:
        return lost(_last_seen(error.stack, file) if error.stack else str(error), *job)


def _last_seen(stack: str, file: File) -> str:
    reason = "still running at the time limit. If it is only slow, raise the limit."
    path = str(file.path).encode("ascii", "backslashreplace").decode()  # as faulthandler writes it
    if not (found := re.search(rf'File "{re.escape(path)}", line (\d+)', stack)):
        return reason
    if not file.source:
        return f"{file.path}, line {found[1]}: {reason}"
    line = file.source.splitlines()[int(found[1]) - 1].decode(errors="replace").strip()
    return f"{file.path}, line {found[1]}: {reason}\n        {line}"


def _plans(paths: list[Path], seconds: float, n_jobs: int | None) -> list[Plan]:
    jobs, plans = [], []
    for path in paths:
        try:
            jobs.append((File(path, read(path), seconds),))
        except (InputError, OSError) as error:
            plans += _unusable(str(error), File(path, b"", seconds))
    done = _run_apart(_plan, jobs, _unusable, n_jobs)
    if len(done) < len(jobs):
        raise Interrupted([])
    plans += [plan for found in done for plan in found]
    sources = {file.path: file.source for (file,) in jobs}
    plans = [plan for plan in plans if not is_helper(plan[0].path, plan[2].error, sources)]
    return sorted(plans, key=lambda plan: paths.index(plan[0].path))


def _only(plans: list[Plan], names: Sequence[str]) -> list[Plan]:
    for name in set(names).difference(*(outline.steps for _, _, outline in plans)):
        errors = [outline.error for _, _, outline in plans if outline.error]
        raise InputError("\n".join([f"There is no step named {name!r}.", *errors]))
    chosen = []
    for file, position, outline in plans:
        steps = {name: step for name, step in outline.steps.items() if name in names}
        if steps or outline.error:
            chosen.append((file, position, replace(outline, steps=steps)))
    return chosen


@lru_cache(maxsize=8)  # a file's steps come one after another, and it holds all their solves
def _loaded(file: File) -> tuple[Script, list[Derivation]]:
    script = Script(file.path, file.source, file.directory)
    with script.active(), isolation.deadline(file.seconds):
        derivations = derivations_in(script)
        for derivation in derivations:
            derivation.graph()  # refuses cycles and unknown names
    return script, derivations


def _plan(file: File) -> list[Plan]:
    try:
        return [(file, i, found.outline()) for i, found in enumerate(_loaded(file)[1])]
    except InputError as error:
        return _unusable(str(error), file)


def _unusable(reason: str, file: File) -> list[Plan]:
    return [(file, 0, _lost_file(reason, file))]


def _located(reason: str, file: File) -> str:
    return reason if str(file.path) in reason else f"{file.path}: {reason}"


def _check_step(
    slot: int, file: File, position: int, step: StepResult, seed: int, trials: int
) -> tuple[int, StepResult]:
    try:
        script, derivations = _loaded(file)
        with script.active(), isolation.deadline(file.seconds):
            return slot, derivations[position].check_step(step.name, seed, trials)
    except InputError as error:
        return slot, replace(step, error=str(error))


def _lost_step(
    reason: str, slot: int, file: File, position: int, step: StepResult, *options: int
) -> tuple[int, StepResult]:
    return slot, replace(step, error=_located(reason, file))
