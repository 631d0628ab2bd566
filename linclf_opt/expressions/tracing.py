"""Data that remember what numpy did to them, so that each printed letter can be defined."""

import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..inputs import Array
from .recognising import multiple

LIBRARIES = ("numpy", "scipy", "cvxpy", "sklearn", "linclf_opt")  # whose tests are not the user's
# If a rational function returns its input on generic data, it always does.
RATIONAL = """add subtract multiply divide negative positive matmul dot power square sum mean outer
diag trace transpose reshape ravel flatten squeeze copy astype einsum hstack vstack concatenate
atleast_1d atleast_2d ones_like zeros_like broadcast_to""".split()  # noqa: SIM905
METHODS = """sum mean std var min max all any clip round cumsum dot trace transpose reshape ravel
flatten squeeze copy astype""".split()  # noqa: SIM905
OPERATORS = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide, "pow": np.power,
    "neg": np.negative, "abs": np.absolute, "lt": np.less, "le": np.less_equal, "gt": np.greater,
    "ge": np.greater_equal, "eq": np.equal, "ne": np.not_equal,
}  # fmt: skip


@dataclass(eq=False)
class Step:
    """`value` is `operation(*args, **options)`. An argument, or an unknown, has no operation."""

    trace: "Trace"
    value: Array
    operation: str = ""
    args: tuple = ()
    options: dict[str, Any] = field(default_factory=dict)
    name: str | None = None


class Trace:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.branches: list[Step] = []  # the tests on the data that steered the user's code
        self.rng = np.random.default_rng(0)

    def __deepcopy__(self, memo: dict) -> "Trace":
        return self

    def argument(self, name: str, value: Any) -> Any:
        return self.record(Step(self, np.array(value), name=name), np.array(value))

    def record(self, step: Step, result: Any) -> Any:
        self.steps.append(step)
        scalar = np.ndim(result) == 0 and step.value.dtype == float
        traced: Any = Number(result) if scalar else np.asarray(result).view(Traced)
        traced.step = step
        return traced

    def told_apart(self, value: Array, inputs: list[Step]) -> Array:
        """Letters are matched by value, so X[:100] must not equal X just because X is short."""
        alike = any(multiple(value, step.value.astype(float)) for step in inputs)
        if value.ndim and not (alike or np.ptp(value) == 0):
            return value
        if not value.ndim and value % 1 and all(np.all(value != s.value) for s in inputs):
            return value
        noise = self.rng.uniform(1e-8, 2e-8, value.shape[:1])
        square = value.ndim == 2 and value.shape[0] == value.shape[1]  # it may be semidefinite
        rows = (1 + noise).reshape(value.shape[:1] + (1,) * (value.ndim - 1))
        return (value if value.any() else value + 1e-9) * (rows * rows.T if square else rows)


class _Recording:
    step: Step | None = None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if any(hasattr(argument, "is_dcp") for argument in args):
            return NotImplemented
        name = ufunc.__name__ + ("" if method == "__call__" else f".{method}")
        out = options.pop("out", None)
        result = _traced(name, getattr(ufunc, method), args, options)
        if out is None:
            return result
        np.asarray(out[0])[...] = result
        if isinstance(out[0], Traced):
            out[0].step = getattr(result, "step", None)
        return out[0]

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _traced(function.__name__, function, args, options)

    def __bool__(self) -> bool:
        caller = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0]
        if self.step and caller not in LIBRARIES:
            self.step.trace.branches.append(self.step)
        return bool(np.asarray(self))


class Traced(_Recording, np.ndarray):  # type: ignore[misc]
    def __getitem__(self, key: Any) -> Any:
        return _traced("getitem", operator.getitem, (self, key), {})

    def __setitem__(self, key: Any, new: Any) -> None:
        replaced = _traced("replace", _replaced, (self, key, new), {})
        np.asarray(self)[...] = replaced
        self.step = getattr(replaced, "step", None)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    T = property(lambda self: self.transpose())  # type: ignore[assignment]


class Number(_Recording, float):
    __hash__ = float.__hash__

    def __getattr__(self, name: str) -> Any:
        """It stands in for a number of numpy's."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.float64(float(self)), name)


def _replaced(array: Array, key: Any, new: Any) -> Array:
    array = array.copy()
    array[key] = new
    return array


def _method(name: str) -> Callable:
    def call(*args: Any, **options: Any) -> Any:
        return _traced(name, getattr(np.ndarray, name), args, options)

    return call


def _operator(ufunc: np.ufunc, order: int) -> Callable:
    def call(*args: Any) -> Any:
        numeric = all(isinstance(a, int | float | np.number | np.ndarray) for a in args)
        return _traced(ufunc.__name__, ufunc, args[::order], {}) if numeric else NotImplemented

    return call


for _name in METHODS:
    setattr(Traced, _name, _method(_name))
for _name, _ufunc in OPERATORS.items():
    setattr(Number, f"__{_name}__", _operator(_ufunc, 1))
    setattr(Number, f"__r{_name}__", _operator(_ufunc, -1))


def _traced(name: str, function: Callable, args: tuple, options: dict[str, Any]) -> Any:
    inputs: list[Step] = []

    def as_step(traced: Any) -> Any:
        step, value = traced.step, np.array(traced)
        if step is None:
            return value
        changed = not np.array_equal(step.value, value, equal_nan=True)  # it was written into
        inputs.append(Step(step.trace, value) if changed else step)
        return inputs[-1]

    recorded = _mapped(as_step, (args, options))
    plain_args, plain_options = _mapped(lambda t: np.asarray(t)[()], (args, options))
    if isinstance(args[0] if args else None, Traced):
        plain_args = (np.asarray(args[0]), *plain_args[1:])
    result = function(*plain_args, **plain_options)
    numeric = isinstance(result, np.ndarray | np.floating | np.bool_) and result.dtype.kind in "fib"
    if not (inputs and numeric):
        return result
    trace, rational = inputs[0].trace, name in RATIONAL or _is_plain_index(name, args)
    if result.dtype == float and result.size and not rational:
        result = trace.told_apart(result, inputs)
    return trace.record(Step(trace, np.array(result), name, *recorded), result)


def _is_plain_index(name: str, args: tuple) -> bool:
    keys = () if name != "getitem" else args[1] if isinstance(args[1], tuple) else args[1:]
    plain = (
        k is None or isinstance(k, int | np.integer) or repr(k) == repr(slice(None)) for k in keys
    )
    return bool(keys) and all(plain)


def _mapped(function: Callable, thing: Any) -> Any:
    if type(thing) is dict:
        return {key: _mapped(function, value) for key, value in thing.items()}
    if type(thing) in (list, tuple):
        return type(thing)(_mapped(function, item) for item in thing)
    return function(thing) if isinstance(thing, _Recording) else thing
