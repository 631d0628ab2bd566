"""Linear classifiers and SVDD as certified cvxpy formulations.

Names load on first use, so that the command starts quickly and the estimators run without cvxpy.
`__init__.pyi` lists them, for this file and for type checkers alike.
"""

import ast
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

_stub = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
_imports = [node for node in _stub.body if isinstance(node, ast.ImportFrom) and node.module]
_HOMES = {alias.name: node.module for node in _imports for alias in node.names}
# Each method is a module of its own, as in lo.svdd.primal.
_MODULES = {m.name: f"methods.{m.name}" for m in iter_modules([f"{__path__[0]}/methods"])}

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
