"""Find and run derivation files, bundled and users' alike."""

import ast
import os
import re
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from threading import RLock
from types import ModuleType

from ..errors import InputError
from ..jobs import OutOfTime
from ..quiet import prints_aside
from .derivation import Derivation, made

_PACKAGE = Path(__file__).parent.parent
_IN_WHEEL, _IN_CHECKOUT = _PACKAGE / "_bundled", _PACKAGE.parent / "derivations"
NO_DERIVATION = 'It has no derivation. Start one with derivation = lo.Derivation("...").'
_one_at_a_time = RLock()  # imports belong to the whole process


def bundled() -> list[Path]:
    return sorted((_IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT).glob("*.py"))


def resolve(names: Sequence[str | Path]) -> list[Path]:
    """Files, the files in folders, or bundled derivations by name. None means all bundled."""
    paths: list[Path] = []
    for path in map(Path, names):
        own = [path] if path.is_file() else _files_in(path)
        ours = [p for p in bundled() if p.stem == str(path).replace("-", "_")]
        paths += own or ours or [path]
    return list(dict.fromkeys(paths)) if names else bundled()


def _files_in(folder: Path) -> list[Path]:
    """Also in its subfolders, but not what is hidden, private or a virtual environment."""
    found: list[Path] = []
    for path in sorted(folder.glob("[!._]*")):
        if path.is_file():
            found += [path] if path.suffix == ".py" else []
        elif not (path.is_symlink() or (path / "pyvenv.cfg").exists()):
            found += _files_in(path)
    return found


def read(path: Path) -> bytes:
    if not path.is_file():
        names = ", ".join(p.stem for p in bundled())
        raise InputError(f"{path} is not a Python file, nor a bundled derivation ({names}).")
    return path.read_bytes()


@contextmanager
def as_script(path: Path) -> Iterator[None]:
    """Let a file's code import its neighbours, and make any error a message with its line.

    The neighbours are then forgotten, or one student's helper.py would stand in for the next's.
    """
    with _one_at_a_time, chdir(os.getcwd()), prints_aside:
        folder, search_path, before = path.parent.resolve(), sys.path[:], set(sys.modules)
        sys.path.insert(0, str(folder))
        try:
            yield
        except (Exception, SystemExit) as error:
            raise InputError(explain(error, path)) from None
        finally:
            added = [Path(entry) for entry in sys.path if entry not in search_path]
            _forget(set(sys.modules) - before, [folder, *added])
            sys.path[:] = search_path


def _forget(imported: set[str], folders: list[Path]) -> None:
    for name in imported:
        top = name.partition(".")[0]
        local = any((f / top).is_dir() or (f / f"{top}.py").is_file() for f in folders)
        if top in imported and local:
            del sys.modules[name]


def run_file(path: Path, source: bytes) -> ModuleType:
    """Run a Python file as a module. Call it under `as_script`."""
    module = ModuleType(f"_linclf_opt_file_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    exec(compile(source, str(path), "exec"), vars(module))
    return module


def explain(error: BaseException, path: Path) -> str:
    """The error, at the last line of the user's file that it passed through."""
    what = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    if isinstance(error, OutOfTime):
        what = "still running at the time limit. If it is only slow, raise the limit."
    what = " ".join([what, *getattr(error, "__notes__", ())])
    traces = (e.__traceback__ for e in (error, error.__cause__) if e is not None)
    frames = [f for trace in traces for f in traceback.extract_tb(trace) if f.filename == str(path)]
    if isinstance(error, SyntaxError) and not frames:
        line, text, what = error.lineno, (error.text or "").strip(), f"SyntaxError: {error.msg}"
    elif frames:
        line, text = frames[-1].lineno, frames[-1].line or ""
    else:
        return f"{path}: {what}"
    return f"{path}, line {line}: {what}\n        {text}"


def derivations_in(path: Path, source: bytes) -> list[Derivation]:
    """Those that the file makes or, failing that, imports."""
    everything: list[Derivation] = []
    token = made.set(everything)
    try:
        named = list(vars(run_file(path, source)).values())
    finally:
        made.reset(token)
    _refuse_redefinitions(source)
    named = list(dict.fromkeys(value for value in named if isinstance(value, Derivation)))
    own = [d for d in everything if d.path == str(path) and (d.steps or d in named)]
    if not own and not named:
        raise InputError(NO_DERIVATION)
    return own or named


def _refuse_redefinitions(source: bytes) -> None:
    """Steps run after the whole file, so an earlier one would check the later definition."""
    latest: dict[str, ast.FunctionDef] = {}
    used: set[str] = set()
    for node in ast.parse(source).body:
        if not isinstance(node, ast.FunctionDef):
            continue
        if node.name in latest and node.name in used:
            raise InputError(
                f"{node.name} is defined on line {latest[node.name].lineno} and again on line "
                f"{node.lineno}, so the steps between them would check the second. Rename one."
            )
        latest[node.name] = node
        used.discard(node.name)
        names = (n for part in node.body for n in ast.walk(part) if isinstance(n, ast.Name))
        used |= {name.id for name in names} - {node.name} if node.decorator_list else set()


def is_helper(path: Path, error: str, sources: Mapping[Path, bytes]) -> bool:
    """Whether the file has no derivation only because it is there for another to import."""
    if NO_DERIVATION not in error:
        return False
    imports = re.compile(rf"^\s*(from|import) .*\b{re.escape(path.stem)}\b".encode(), re.M)
    return any(imports.search(source) for other, source in sources.items() if other != path)


def load_derivation(path: str | Path, title: str | None = None) -> Derivation:
    """The derivation in a file, or a bundled one by name. `title` picks one of several."""
    path = resolve([path])[0]
    source = read(path)
    with as_script(path):
        found = derivations_in(path, source)
    return next((derivation for derivation in found if derivation.title == title), found[0])
