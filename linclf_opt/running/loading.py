"""Find and load derivation files, bundled and users' alike."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import networkx as nx

from ..checking.derivation import Derivation, made
from ..errors import InputError
from ..notation.documents import SUFFIXES
from .scripts import Script

_PACKAGE = Path(__file__).parent.parent
_IN_WHEEL, _IN_CHECKOUT = _PACKAGE / "_bundled", _PACKAGE.parent / "derivations"
NO_DERIVATION = 'It has no derivation. Start one with derivation = lo.Derivation("...").'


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
            found += [path] if path.suffix in (".py", *SUFFIXES) else []
        elif not (path.is_symlink() or (path / "pyvenv.cfg").exists()):
            found += _files_in(path)
    return found


def read(path: Path) -> bytes:
    if not path.is_file():
        names = ", ".join(p.stem for p in bundled())
        raise InputError(f"{path} is not a file, nor a bundled derivation ({names}).")
    return path.read_bytes()


def derivations_in(script: Script) -> list[Derivation]:
    """Those that the file makes or imports. Call this while the script is active."""
    everything: list[Derivation] = []
    token = made.set(everything)
    try:
        named = [value for value in vars(script.run()).values() if isinstance(value, Derivation)]
    finally:
        made.reset(token)
    _refuse_redefinitions(script.source)
    own = [d for d in everything if d.path == str(script.path) and d.steps]
    if not own and not named:
        raise InputError(NO_DERIVATION)
    return list(dict.fromkeys([*own, *named]))


def _refuse_redefinitions(source: bytes) -> None:
    """Steps run after the whole file, so an earlier one would check the later definition."""
    calls, used = nx.DiGraph(), set[str]()
    lines: dict[str, int] = {}
    for name, line, body, is_step in _definitions(source):
        if name in lines and name in used:
            raise InputError(
                f"{name} is defined on line {lines[name]} and again on line {line}, so the steps "
                "between them would check the second. Rename one."
            )
        lines[name] = line
        calls.add_node(name)
        calls.remove_edges_from(list(calls.out_edges(name)))
        names = (n.id for part in body for n in ast.walk(part) if isinstance(n, ast.Name))
        calls.add_edges_from((name, other) for other in names)
        used |= nx.descendants(calls, name) if is_step else set()


def _definitions(source: bytes) -> Iterator[tuple[str, int, list, bool]]:
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            marks = " ".join(map(ast.unparse, node.decorator_list))
            yield node.name, node.lineno, node.body, ".step(" in marks or ".mistake(" in marks
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            yield ast.unparse(node.targets[0]), node.lineno, [node.value], False


def is_helper(path: Path, error: str, sources: Mapping[Path, bytes]) -> bool:
    """Whether the file has no derivation only because it is there for another to import."""
    if NO_DERIVATION not in error:
        return False
    # Not `from other import stem`, which takes only a function of that name.
    stem, folder = re.escape(path.stem), re.escape(path.resolve().parent.name)
    start = rf"import [^#\n]*|from [\w.]*|from [\w.]*\b{folder} import .*"
    imports = re.compile(rf"^\s*({start})\b{stem}\b".encode(), re.M)
    return any(imports.search(source) for other, source in sources.items() if other != path)


def load_derivation(path: str | Path, title: str | None = None) -> Derivation:
    """Run a Python file, or a bundled derivation by name, and return its `Derivation`.

    `title` picks one of several. Raises InputError if there is no such derivation.
    """
    path = resolve([path])[0]
    script = Script(path, read(path))
    with script.active():
        found = derivations_in(script)
    return next((derivation for derivation in found if derivation.title == title), found[0])
