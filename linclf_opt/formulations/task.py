"""What `solve` needs to know about a method's data."""

from typing import Any

import numpy as np

from .. import inputs
from ..inputs import Array


class Task:
    """One data set, prepared for one method. Subclass it to give a method conditioning and bounds.

    It takes the formulation's arguments by name, and raises InputError for data that cannot be
    used. This base class passes them on as they are. A subclass overrides what it can do better,
    and has a property of type `Bounds` for each `quantity` that its formulations name.
    """

    options: tuple[str, ...] = ()  # the names that its formulations take as **options

    def __init__(self, **data: Any) -> None:
        self.given = {name: _checked(name, value) for name, value in data.items()}
        X, y = self.given.get("X"), self.given.get("y", 0)
        if isinstance(X, np.ndarray) and np.ndim(y) == 1 and np.size(y) not in X.shape:
            inputs.labels(y, len(X))  # raises, with the two lengths

    def conditioned(self) -> dict[str, Any]:
        """Arguments that state the same problem in well-scaled coordinates."""
        return self.given

    def value_map(self) -> tuple[float, float]:
        """The factor and offset that take the conditioned optimum to the user's units."""
        return 1.0, 0.0

    def restore(self, named: dict[str, Any]) -> dict[str, Any]:
        """The conditioned problem's variables and multipliers, in the user's units."""
        return named

    @property
    def is_small(self) -> bool:
        """Whether the formulation is quick to build, so that a tuned answer can be put into it."""
        return np.size(self.given.get("X", 0)) <= 1_000_000

    def objective(self, quantity: str | None, named: dict[str, Any]) -> float | None:
        """What a closed form's variables attain, since it has no problem to put them into."""
        return None

    def answer(self, named: dict[str, Any]) -> Any:
        """The classifier, projection or ball that these variables and multipliers describe."""
        return None

    def fingerprint(self, answer: Any) -> Array | None:
        """Numbers that every right answer shares, whichever route found it."""
        return None


class AsGiven(Task):
    """List it first among a task's bases, to do without the conditioning of the others."""

    conditioned, value_map, restore = Task.conditioned, Task.value_map, Task.restore


def _checked(name: str, value: Any) -> Any:
    """Tables become arrays, so that a formulation can use numpy on them."""
    if hasattr(value, "to_numpy") or (isinstance(value, list) and name in ("X", "y", "K")):
        value = np.asarray(value)
    if isinstance(value, np.ndarray) and name in ("X", "K") and value.ndim != 1:
        return inputs.matrix(value, name)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and np.isnan(value).any():
        inputs.require_finite(np.atleast_1d(value), name)
    return value
