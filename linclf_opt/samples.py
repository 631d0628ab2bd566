"""A formulation is printed by building it on sample arguments. This chooses them."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, product
from typing import Any

import cvxpy as cp
import numpy as np

from .errors import InputError, NotApplicableError
from .expressions import tree
from .expressions.symbols import ALIASES, GREEK
from .expressions.tracing import Trace
from .python_names import call_naming
from .quiet import unwarned
from .signatures import call, copied, parameters, required
from .typed.restating import readable

COUNTS = ("degree", "k", "m", "n", "d")  # arguments that must stay whole numbers
SHAPES = dict.fromkeys("bth", "n") | dict.fromkeys("cqwx", "d") | dict.fromkeys("XAGZ", "nd")
SHAPES |= {"K": "nn"} | dict.fromkeys(("P", "Q", "S", "Sigma"), "dd")
AXES = "nd", "dd", "nn", "dn", "n", "d"  # read backwards for a lower-case name
MOST_GUESSES = 2000
BROKEN = NameError, ImportError, OSError, SyntaxError  # errors that no other shape would mend
SIGNS = (-1.0, 1.0, 1.0)
# y may be labels or targets. On labels alone, |y| would print as ones and y'y as n.
TARGETS = (-1.0, 1.0, 0.37, 1.0, -2.9, 1.7)


@dataclass(frozen=True)
class Sample:
    function: Callable
    given: dict[str, Any]
    n: int = 23
    d: int = 11
    number: float = 0.6  # for an argument of no known shape
    y: tuple[float, ...] = SIGNS  # repeated to length n
    varied: tuple[str, ...] = ()  # given or default numbers that are moved, to print by name
    shapes: dict[str, str] = field(default_factory=dict)  # where the usual ones do not fit

    @classmethod
    def generic(cls, function: Callable, given: dict[str, Any]) -> "Sample":
        """The one that matches least by chance, and still leads to the same kind of problem."""
        sample = cls(function, given)._with_fitting_shapes()
        if "y" in parameters(function) and "y" not in given:
            sample = sample._with_best_y()
        structure = sample.structure()
        for name, value in sample._numbers().items():
            if type(value) is not int or name not in COUNTS:
                trial = replace(sample, varied=(*sample.varied, name))
                sample = trial if trial.structure() == structure else sample
        return sample

    def _with_fitting_shapes(self) -> "Sample":
        """If the usual shapes fail, the fewest changes to them that do not."""
        declared = {*self.given, *getattr(self.function, "generators", {}), *COUNTS, "y"}
        names = [name for name in required(self.function) if name not in declared]
        # A word that is given to cp.multiply would pass for a number, but is surely an array.
        usual = dict.fromkeys(_multiplied_words(self.function).intersection(names), "nd")
        changes = (
            usual | dict(zip(chosen, shapes, strict=True))
            for k in range(len(names) + 1)
            for chosen in combinations(names, k)
            for shapes in product(*(AXES if name[0].isupper() else AXES[::-1] for name in chosen))
        )
        for shapes in islice(changes, MOST_GUESSES):
            try:
                (trial := replace(self, shapes=shapes)).build()
                return trial
            except InputError as error:
                if error.__cause__ is None or isinstance(error.__cause__, BROKEN):
                    break
        return self

    def _with_best_y(self) -> "Sample":
        on_signs = self.structure()
        for y in (TARGETS, (0.0, *TARGETS), (0.0, 1.0, 1.0)):
            structure = (trial := replace(self, y=y)).structure()
            if structure and on_signs in (structure, None):
                return trial
        return self

    def structure(self) -> list | None:
        """The operations in the problem. None if there is none, or it has empty data."""
        with suppress(InputError):
            problem = self.build()[0]
            problem = getattr(problem, "primal", problem)  # a dual drops its factors of 1
            if all(constant.size for constant in problem.constants()):
                return [(tree.kind(n), str(getattr(n, "p", ""))) for n in tree.nodes(problem)]
        return None

    def traced(self) -> tuple[cp.Problem, dict[str, Any], Trace]:
        """With the steps that made its data. They are kept only if they changed nothing."""
        (problem, data), trace = self.build(), Trace()
        with suppress(InputError):
            if _alike(again := self.build(trace)[0], problem):
                return again, data, trace
        return problem, data, Trace()

    def build(self, trace: Trace | None = None) -> tuple[cp.Problem, dict[str, Any]]:
        """The problem, and the arguments that it was built on."""
        name = getattr(self.function, "name", None) or getattr(self.function, "__name__", "It")
        try:
            data = self._arguments()
            with unwarned():
                arguments = copied(data)
                if trace:
                    arrays = (
                        k for k, v in data.items() if type(v) is np.ndarray and v.dtype.kind in "fi"
                    )
                    for key in (*arrays, *self.scalars(data).keys() & data.keys()):
                        arguments[key] = trace.argument(key, data[key])
                problem = call_naming(self.function, **arguments)
        except NotApplicableError:
            raise
        except Exception as error:
            raise InputError(
                f"{name} failed on sample data ({type(error).__name__}: {error}). Pass "
                "arguments of the right shape by name, or declare them with generators=."
            ) from error
        if not isinstance(problem, cp.Problem):
            raise InputError(f"{name} must return a cvxpy Problem.")
        return readable(problem), data

    def scalars(self, data: dict[str, Any]) -> dict[str, float]:
        """The numbers that are generic, so that a coefficient which matches one is that one."""
        fixed = set(self._numbers()).difference(self.varied)
        named = {k: v for k, v in data.items() if isinstance(v, float) and v > 0 and k not in fixed}
        free = {size: getattr(self, size) for size in "nd" if size not in self._given_sizes()}
        return named | (free if self.n > 9 else {})

    def _numbers(self) -> dict[str, Any]:
        defaults = {k: p.default for k, p in parameters(self.function).items()}
        defaults = {k: v for k, v in defaults.items() if isinstance(v, float)}
        values = (defaults | self.given).items()
        return {k: v for k, v in values if (isinstance(v, float) or type(v) is int) and v}

    def _given_sizes(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for name, value in self.given.items():
            by_points = name == "y" or np.ndim(value) == 2
            axes = SHAPES.get(name, "n" if by_points else "")
            sizes = dict(zip(axes, np.shape(value), strict=False)) | sizes
        return sizes

    def _arguments(self) -> dict[str, Any]:
        rng, sizes = np.random.default_rng(self.n), {"n": self.n, "d": self.d} | self._given_sizes()

        def guess(name: str) -> Any:
            maker = getattr(self.function, "generators", {}).get(name)
            if callable(maker):
                return call(maker, data | sizes | {"rng": rng})
            if maker is not None:
                return maker[-1] if isinstance(maker, list | tuple) else maker
            if name == "y" and name not in self.varied:
                y = np.resize(self.y, sizes["n"])  # a target differs from sample to sample
                return np.where(y % 1, y * rng.uniform(0.9, 1, len(y)), y)
            axes = self.shapes.get(name) or SHAPES.get(name)
            if axes is None or name in self.varied:
                return self.number
            if len(axes) == 1 and name not in SHAPES:  # it may hold weights or prices
                return rng.uniform(0.5, 2, sizes[axes])
            if axes in ("nn", "dd"):
                return np.cov(rng.normal(size=(sizes[axes[0]], 2 * sizes[axes[0]])))
            return 1 + rng.normal(
                size=[sizes[axis] for axis in axes]
            )  # weights have a positive sum

        data = dict(self.given)
        for name in [*required(self.function), *self.varied]:
            if name not in data:
                data[name] = guess(name)
        for name, value in data.items():
            guessed = name not in self.given and type(value) in (float, np.float64, int)
            if name in self.varied or (guessed and (type(value) is not int or name not in COUNTS)):
                data[name] = value * rng.uniform(0.98, 0.99)  # a share stays below 1
        return data


def _multiplied_words(function: Callable) -> set[str]:
    try:
        source = inspect.getsource(getattr(function, "build", function))
    except (OSError, TypeError):
        return set()
    return set(re.findall(r"multiply\(\s*(\w{4,})\s*,", source)).difference(GREEK, ALIASES)


def _alike(one: cp.Problem, other: cp.Problem) -> bool:
    first, second = (list(tree.nodes(getattr(p, "primal", p))) for p in (one, other))
    forms = ([(tree.kind(n), getattr(n, "shape", ())) for n in nodes] for nodes in (first, second))
    return next(forms) == next(forms) and all(
        np.allclose(tree.dense(a.value), tree.dense(b.value), 1e-5, 1e-5)
        for a, b in zip(first, second, strict=True)
        if tree.kind(a) == "Constant"
    )
