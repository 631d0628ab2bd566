"""Linear classifiers and SVDD as certified cvxpy formulations.

Names load on first use, so that the command starts quickly and the estimators run without cvxpy.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from .errors import InputError, NoOptimumError, NotApplicableError, NotVerifiedError

_HOMES = {
    "formulations": ("formulation", "Formulation", "Assumption"),
    "solution": ("Solution", "Certificate", "Bounds", "Outcome"),
    "tasks.task": ("Task",),
    "certificates.audit": ("audit",),
    "tasks.separability": ("separability",),
    "printing": ("latex", "as_text"),
    "duality": ("dualize", "dual_steps"),
    "solving.solve": ("solve",),
    "solving.compare": ("compare",),
    "checking.relations": ("equal", "at_most"),
    "checking.trials": ("assume", "certified", "optimum"),
    "checking.claims": (
        *(
            "equivalent",
            "alternatives",
            "at_optimum",
            "identity",
            "inequality",
            "gradient",
            "claim",
        ),
        *("check_equivalent", "check_alternatives", "check_optimum", "check_identity"),
        *("check_inequality", "check_gradient", "check_claim"),
    ),
    "estimators.least_squares": ("LeastSquaresClassifier",),
    "estimators.fisher": ("FisherDiscriminant",),
    "estimators.perceptron": ("Perceptron",),
    "estimators.svdd": ("SVDD",),
    "checking.findings": ("Finding",),
    "checking.derivation": ("Derivation",),
    "checking.sweep": ("check",),
    "checking.loading": ("load_derivation",),
    "checking.routes": ("equivalences", "route"),
}
# Each method is a module of its own, as in lo.svdd.primal.
_MODULES = {m.name: f"methods.{m.name}" for m in iter_modules([f"{__path__[0]}/methods"])}
_MODULES["plot"] = "plots"
_NAMES = {name: home for home, names in _HOMES.items() for name in names}

__all__ = ["InputError", "NoOptimumError", "NotApplicableError", "NotVerifiedError"]
__all__ += [*_NAMES, *(name for name in _MODULES if name != "plot")]  # which may not be installed


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{_MODULES[name]}", __name__)
    if name in _NAMES:
        return getattr(import_module(f".{_NAMES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
