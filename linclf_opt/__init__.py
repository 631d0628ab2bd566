"""Linear classifiers and SVDD as certified cvxpy formulations.

Names load on first use, so that the command starts quickly and the estimators run without cvxpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, NoOptimumError, NotApplicableError, NotVerifiedError

if TYPE_CHECKING:
    from ._api import *  # noqa: F403

_HOMES = {
    "formulations": ("formulation", "Formulation", "Assumption"),
    "solution": ("Solution", "Certificate", "Bounds", "Outcome"),
    "tasks.task": ("Task",),
    "certificates.audit": ("audit",),
    "certificates.separability": ("separability",),
    "solving.solve": ("solve",),
    "solving.compare": ("compare",),
}
_MODULES = {
    name: f"methods.{name}"
    for name in ("least_squares", "fisher", "perceptron", "discriminants", "svdd")
}
_NAMES = {name: home for home, names in _HOMES.items() for name in names}

__all__ = ["InputError", "NoOptimumError", "NotApplicableError", "NotVerifiedError"]
__all__ += [*_NAMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{_MODULES[name]}", __name__)
    if name in _NAMES:
        return getattr(import_module(f".{_NAMES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
