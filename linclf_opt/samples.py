"""Sample arguments on which a formulation is built in order to print it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .signatures import call, parameters, required

COUNTS = ("degree", "k", "m", "n", "d", "p")  # arguments that must stay whole numbers


class Sample(NamedTuple):
    n: int
    d: int
    label: float = 1.0  # with labels of +1 and -1 alone, y'y would print as n
    number: float = 0.6  # for an argument of no known shape

    def arguments(self, function: Callable, given: dict[str, Any]) -> dict[str, Any]:
        """Arguments of the usual shapes, with values that match nothing by chance."""
        rng = np.random.default_rng(self.n)
        n, d = next((np.shape(v) for v in given.values() if np.ndim(v) == 2), (self.n, self.d))
        shapes = dict.fromkeys("bth", (n,)) | dict.fromkeys("cqwx", (d,))
        shapes |= dict.fromkeys("XAGZ", (n, d))  # type: ignore[arg-type]
        orders = {"K": n} | dict.fromkeys(("P", "Q", "S", "Sigma"), d)
        defaults = {name: p.default for name, p in parameters(function).items()}
        numbers = [name for name, value in defaults.items() if isinstance(value, float) and value]

        def guess(name: str) -> Any:
            maker = getattr(function, "generators", {}).get(name)
            if callable(maker):
                return call(maker, data | {"rng": rng, "n": n, "d": d})
            if maker is not None:
                return maker[-1] if isinstance(maker, list | tuple) else maker
            if name == "y":
                return np.where(np.arange(n) % 3, self.label, -self.label)
            if name in numbers or name not in (*shapes, *orders):
                return self.number
            if name in orders:
                return np.cov(rng.normal(size=(orders[name], 2 * orders[name])))
            return rng.normal(size=shapes[name])

        data = dict(given)
        for name in [*required(function), *numbers]:
            if name not in data:
                data[name] = guess(name)
        for name, value in data.items():
            if isinstance(value, float) or (type(value) is int and value and name not in COUNTS):
                data[name] = float(value) * rng.uniform(0.98, 0.99)  # a share stays below 1
        return data
