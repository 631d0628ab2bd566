"""Load derivation files, bundled and users' alike, and check many of them."""

import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError
from ..jobs import Progress, run_jobs
from ..quiet import prints_aside
from .claim import TRIALS
from .derivation import Derivation
from .results import Checked, StepResult

_PACKAGE = Path(__file__).parent.parent
# The wheel carries the folder inside the package. In a checkout it lies beside it.
BUNDLED = (
    _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent / "derivations"
)


def bundled() -> list[Path]:
    return sorted(BUNDLED.glob("*.py"))


def resolve(names: Sequence[str | Path]) -> list[Path]:
    """Files, the files in folders, or bundled derivations by name. None means all bundled."""
    paths: list[Path] = []
    for path in map(Path, names):
        ours = [p for p in bundled() if p.stem == str(path).replace("-", "_")]
        if path.is_dir() and any(path.glob("[!_]*.py")) and not ours:
            paths += sorted(path.glob("[!_]*.py"))
        else:
            paths += [path] if path.is_file() else ours or [path]
    return list(dict.fromkeys(paths)) if names else bundled()


def read(path: Path) -> bytes:
    if not path.is_file():
        names = ", ".join(p.stem for p in bundled())
        raise InputError(f"{path} is not a Python file, nor a bundled derivation ({names}).")
    return path.read_bytes()


def run_file(path: Path, source: bytes) -> ModuleType:
    """Run a Python file as a module. An error in it becomes a message with its line."""
    module = ModuleType(f"_linclf_opt_file_{path.stem}")
    module.__file__, folder = str(path), str(path.parent.resolve())
    sys.modules[module.__name__] = module  # dataclasses look their module up
    sys.path.insert(0, folder)  # as for a script, so that it can import its neighbours
    try:
        with prints_aside:
            exec(compile(source, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(explain(error, path)) from None
    finally:
        sys.path.remove(folder)
    return module


def explain(error: BaseException, path: Path) -> str:
    """The error, at the last line of the user's file that it passed through."""
    what = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    what = " ".join([what, *getattr(error, "__notes__", ())])
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    if isinstance(error, SyntaxError) and not frames:
        line, text, what = error.lineno, (error.text or "").strip(), f"SyntaxError: {error.msg}"
    elif frames:
        line, text = frames[-1].lineno, frames[-1].line or ""
    else:
        return f"{path}: {what}"
    return f"{path}, line {line}: {what}\n        {text}"


def _derivations(path: Path, source: bytes) -> list[Derivation]:
    values = vars(run_file(path, source)).values()
    found = list({id(v): v for v in values if isinstance(v, Derivation)}.values())
    found = [derivation for derivation in found if derivation.path == str(path)] or found
    if not found:
        raise InputError(
            f'{path} has no derivation. Start one with derivation = lo.Derivation("...").'
        )
    return found


_loaded = lru_cache(maxsize=8)(_derivations)


def load_derivation(path: str | Path, title: str | None = None) -> Derivation:
    """The derivation in a file, or a bundled one by name. `title` picks one of several."""
    path = resolve([path])[0]
    found = _derivations(path, read(path))
    return next((derivation for derivation in found if derivation.title == title), found[0])


def check(
    *files: str | Path,
    seed: int = 0,
    trials: int = TRIALS,
    steps: Sequence[str] | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Checked]:
    """Check the derivations in files or folders, or the bundled ones. `steps` picks some by name.

    A file or a step that raises becomes a result with an error, and loses no other result.
    """
    if seed < 0 or trials < 1:
        raise InputError("seed must be a whole number from 0, and trials one from 1.")
    _loaded.cache_clear()
    outlines: list[Checked] = []
    jobs = []
    for path in resolve(files):
        try:
            source = read(path)
            plans = [(d, d.order()) for d in _loaded(path, source)]
        except InputError as error:
            where = "" if str(path) in str(error) else f"{path}: "
            outlines.append(Checked(path.name, str(path), error=f"{where}{error}"))
            continue
        for position, (derivation, order) in enumerate(plans):
            # The source goes with the job, since a cluster's workers need not have the file.
            chosen = [name for name in order if not steps or name in steps]
            jobs += [(len(outlines), path, source, position, name, seed, trials) for name in chosen]
            outlines += [derivation.conclude([])] * bool(chosen)
    for name in set(steps or ()).difference(job[4] for job in jobs):
        raise InputError(f"There is no step named {name!r}.")

    def combine(results: list[tuple[int, StepResult]]) -> list[Checked]:
        combined = []
        for slot, outline in enumerate(outlines):
            own = [result for owner, result in results if owner == slot]
            if own or outline.error:
                combined.append(outline.with_steps(own))
        return combined

    return run_jobs(_check_step, jobs, n_jobs, progress, combine)


def _check_step(
    slot: int, path: Path, source: bytes, position: int, name: str, seed: int, trials: int
) -> tuple[int, Any]:
    derivation = None
    try:
        derivation = _loaded(path, source)[position]
        with prints_aside:
            return slot, derivation.check_step(name, seed, trials)
    except (Exception, SystemExit) as error:
        blank = (
            derivation.unchecked(name) if derivation else StepResult(name, "", "", (), False, None)
        )
        return slot, replace(blank, error=explain(error, path))
