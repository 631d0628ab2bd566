"""Linear classifiers and SVDD as certified cvxpy formulations.

Names load on first use, so that the command starts quickly and the estimators run without cvxpy.
`__init__.pyi` lists them, for this file and for type checkers alike.
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

_stub = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
_imports = [node for node in _stub.body if isinstance(node, ast.ImportFrom) and node.module]
_HOMES = {a.name: node.module for node in _imports for a in node.names if a.asname == a.name}
# A method's name stands for its formulations, as in lo.svdd.primal.
_folders = (path.parent.name for path in Path(__file__).parent.glob("methods/*/formulations.py"))
_MODULES = {name: f"methods.{name}.formulations" for name in _folders}
_MODULES["discriminants"] = "methods.discriminants"

__all__ = sorted({*_HOMES, *_MODULES})  # without `plot`, whose extra may not be installed
_MODULES["plot"] = "plots"


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{_MODULES[name]}", __name__)
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
