"""Judge the dual in a student's file against a primal that the student does not have."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import FunctionType
from typing import Any

import cvxpy as cp

from ..checking.claims import is_dual
from ..checking.results import Checked, StepResult
from ..errors import InputError
from ..formulations.formulation import Formulation, as_formulation
from ..formulations.printing import latex
from ..notation.documents import SUFFIXES, cells_of
from ..symbolic.layouts import layout_of
from .entries import entries_of
from .loading import read
from .scripts import Script

NO_PROBLEM = "It states no problem. Write a function from the data to a cvxpy Problem."


@dataclass(frozen=True)
class Primal:
    """Where it is. Each submission loads it afresh, so that none can change it for the next."""

    path: Path
    source: bytes
    name: str | None

    def is_in(self, path: Path) -> bool:
        return path.resolve() == self.path

    @contextmanager
    def loaded(self) -> Iterator[Formulation]:
        if self.path.suffix in SUFFIXES and self.path.suffix != ".ipynb":
            yield _chosen(_written_in(self.path), self.name or "primal", self.path)
            return
        with (script := Script(self.path, self.source)).active():
            found = _chosen(_problems_in(script), self.name or "primal", self.path, bool(self.name))
        yield found


def load_primal(against: str | Path) -> Primal:
    """From a file such as primal.py, or from one function in it, as in primal.py:svm."""
    file, colon, name = str(against).rpartition(":")
    named = bool(colon) and name.isidentifier() and not Path(against).exists()
    path = Path(file if named else against)
    primal = Primal(path.resolve(), _code(path), name if named else None)
    with primal.loaded() as found:
        layout_of([found])  # so that a fault in it is the caller's error, and no student's
    return primal


def mark(path: Path, primal: Primal, seed: int, trials: int) -> Checked:
    with primal.loaded() as first:
        if path.suffix == ".py" or path.suffix == ".ipynb":
            with (script := Script(path, _code(path))).active():
                found = _problems_in(script, keep_going=path.suffix == ".ipynb")
                if found or path.suffix == ".py":
                    return _judged(path, first, _chosen(found, "dual", path), seed, trials)
        return _judged(path, first, _chosen(_written_in(path), "dual", path), seed, trials)


def _judged(path: Path, primal: Formulation, dual: Formulation, seed: int, trials: int) -> Checked:
    claim = is_dual(primal, dual)
    finding, statement = claim.check(seed, trials), ""
    with suppress(InputError):
        statement = latex(claim.sides[1] if claim.sides else dual)
    # A printed test would import the primal, which the student must not get.
    step = StepResult(
        dual.name,
        statement,
        "",
        (),
        False,
        None,
        replace(finding, recipe=("", "lo.is_dual(primal, dual)")),
        statement_checked=True,
    )
    return Checked(path.name, str(path), {dual.name: step})


def _code(path: Path) -> bytes:
    """A notebook's cells as one script, without the lines that only IPython understands."""
    if path.suffix != ".ipynb":
        return read(path)
    cells = cells_of(path, read(path).decode("utf-8-sig", "replace"), "code")
    python = (cell for cell in cells if not re.match(r"\s*%%(?!time|capture)", cell))
    return "\n".join(re.sub(r"(?m)^(\s*)[%!].*", r"\1pass", cell) for cell in python).encode()


def _problems_in(script: Script, keep_going: bool = False) -> dict[str, Formulation]:
    """The file's own functions that make a cvxpy Problem, in order.

    A notebook may fail at a cell that loads the student's data, once it has defined its dual.
    """
    names: dict[str, Any] = {}
    try:
        script.run(names)
    except Exception:
        if not (
            keep_going
            and any(re.search("(?i)dual", name) and callable(v) for name, v in names.items())
        ):
            raise
    makers = {
        node.name
        for node in ast.walk(ast.parse(script.source))
        if isinstance(node, ast.FunctionDef) and _returns_problem(node)
    }
    found = {}
    for name, value in names.items():
        own = isinstance(value, FunctionType) and value.__code__.co_filename == str(script.path)
        if isinstance(value, Formulation) or (
            own and (name in makers or re.search("(?i)dual|primal", name) or name != value.__name__)
        ):
            found[name] = replace(as_formulation(value), name=name)
    if not found and any(isinstance(value, cp.Problem) for value in names.values()):
        raise InputError(
            "Its problem is built on its own data. "
            "Put it in a function of the data, such as def dual(X, y, C)."
        )
    return found


def _returns_problem(function: ast.FunctionDef) -> bool:
    text = ast.unparse(function)
    return "Problem(" in text and "return" in text


def _written_in(path: Path) -> dict[str, Formulation]:
    entries = [entry for entry in entries_of(path) if entry.passage.explicit]
    if entries and entries[-1].problem is None:
        raise entries[-1].passage.error  # type: ignore[misc]
    return {e.problem.name: e.problem for e in entries if e.problem}


def _chosen(
    found: dict[str, Formulation], word: str, path: Path, exactly: bool = False
) -> Formulation:
    """The one with this name, or else with it in its name, or else the last one for a dual."""
    if not found or (exactly and word not in found):
        raise InputError(f"{path} defines no {word!r}." if exactly else NO_PROBLEM)
    named = [name for name in found if word in name.lower()] or [
        name for name in found if "primal" not in name.lower()
    ]
    if word == "primal" and word not in found and len(named) > 1 and path.suffix == ".py":
        raise InputError(f"{path} has several problems. Name one, as in {path.name}:{named[0]}.")
    return found[word if word in found else (named or [*found])[-1 if word == "dual" else 0]]
