"""Run a user's file as if it had the interpreter to itself."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from threading import RLock
from types import ModuleType

from ..errors import InputError
from ..support.silence import prints_aside

_one_at_a_time = RLock()  # imports belong to the whole process


class Script:
    """A file, with the working directory, import path and neighbours that its code has set up.

    They are in force only while it is active, or one student's helper.py would serve the next.
    """

    def __init__(self, path: Path, source: bytes, directory: str = ".") -> None:
        self.path, self.source = path, source
        # A worker on another machine need not have the caller's directory.
        self.directory = os.path.abspath(directory if os.path.isdir(directory) else ".")
        self.folders = [str((self.directory / path).parent.resolve())]
        self.modules: dict[str, ModuleType] = {}

    def run(self, names: dict | None = None) -> ModuleType:
        """`names` gets what the file has defined, even if it then fails."""
        module = ModuleType(f"_linclf_opt_file_{self.path.stem}")
        module.__file__ = str(self.path)
        sys.modules[module.__name__] = module  # dataclasses look their module up
        try:
            exec(compile(self.source, str(self.path), "exec"), vars(module))
        finally:
            ({} if names is None else names).update(vars(module))
        return module

    @contextmanager
    def active(self) -> Iterator[None]:
        """Any error inside becomes an InputError that shows the file's line."""
        with _one_at_a_time, chdir(self.directory), prints_aside:
            search_path, before = sys.path[:], set(sys.modules)
            sys.path[:0] = self.folders
            sys.modules.update(self.modules)
            try:
                yield
            except (Exception, SystemExit) as error:
                raise InputError(self._explain(error)) from None
            finally:
                self.directory = os.getcwd()
                self.folders += [p for p in sys.path if p not in (*search_path, *self.folders)]
                imported = set(sys.modules) - before
                ours = {name for name in imported if "." not in name and self._is_neighbour(name)}
                names = [name for name in imported if name.partition(".")[0] in ours]
                self.modules = {name: sys.modules.pop(name) for name in names}
                sys.path[:] = search_path

    def _is_neighbour(self, name: str) -> bool:
        attributes = getattr(sys.modules[name], "__dict__", {})
        places = attributes.get("__path__") or [attributes.get("__file__")]
        folders = [Path(folder).resolve() for folder in self.folders]
        return any(place and Path(place).parent.resolve() in folders for place in places)

    def _explain(self, error: BaseException) -> str:
        """The error, at the last line of the file that it passed through."""
        path = str(self.path)
        what = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        what = " ".join([what, *getattr(error, "__notes__", ())])
        traces = (e.__traceback__ for e in (error, error.__cause__) if e is not None)
        frames = [f for trace in traces for f in traceback.extract_tb(trace) if f.filename == path]
        if isinstance(error, SyntaxError) and not frames:
            line, text, what = error.lineno, (error.text or "").strip(), f"SyntaxError: {error.msg}"
        elif frames:
            line, text = frames[-1].lineno, frames[-1].line or ""
        else:
            return f"{path}: {what}"
        return f"{path}, line {line}: {what}\n        {text}"
