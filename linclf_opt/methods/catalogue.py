"""Every method, found by its folder. The tests, the command and the report all use this list."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError
from ..formulations.formulation import Formulation
from ..support.calls import parameters


@dataclass(frozen=True)
class Method:
    """One folder of `methods/`. docs/architecture.md says what its `__init__.py` may set."""

    about: ModuleType  # that `__init__.py`
    module: ModuleType  # its `formulations.py`

    @property
    def name(self) -> str:
        return self.about.__name__.rpartition(".")[2].replace("_", "-")

    @property
    def title(self) -> str:
        return (self.about.__doc__ or self.name).partition("\n")[0].rstrip(".")

    @property
    def symbols(self) -> dict[str, str]:
        return getattr(self.about, "SYMBOLS", {})

    @property
    def formulations(self) -> list[Formulation]:
        prefix = self.name.replace("-", "_") + "."
        found = [f for f in vars(self.module).values() if isinstance(f, Formulation)]
        return [f for f in found if f.name.startswith(prefix)]

    @property
    def labelled(self) -> bool:
        return "y" in parameters(self.formulations[0])

    def takes(self, y: Any) -> bool:
        return not getattr(self.about, "TWO_CLASSES", False) or len(set(y)) <= 2

    def settings(self, X: Any, given: dict[str, Any]) -> dict[str, Any]:
        """The given settings, with the module's `defaults` for those that the data need."""
        return getattr(self.module, "defaults", lambda X, **given: given)(X, **given)


def _method_in(folder: str) -> Method:
    about = import_module(f".{folder}", __package__)
    return Method(about, import_module(f".{folder}.formulations", __package__))


METHODS = sorted(
    (_method_in(path.parent.name) for path in Path(__file__).parent.glob("*/formulations.py")),
    key=lambda method: (getattr(method.about, "CHAPTER", float("inf")), method.name),
)


def method_named(name: str) -> Method:
    for method in METHODS:
        if method.name == name.lower().replace("_", "-"):
            return method
    choices = ", ".join(method.name for method in METHODS)
    raise InputError(f"There is no method {name!r}. Choose from {choices}.")


def formulation_named(name: str) -> Formulation:
    method = method_named(name.partition(".")[0])
    for formulation in method.formulations:
        if formulation.name == name.replace("-", "_"):
            return formulation
    choices = ", ".join(f.name for f in method.formulations)
    raise InputError(f"There is no formulation {name!r}. Choose from {choices}.")
