"""One run of a user's function on stand-ins: what each call to numpy or cvxpy means in formulas."""

import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from . import arrays
from .arrays import Irregular, scalar
from .from_cvxpy import Reader, key_text, variable_kind
from .from_numpy import ENTRYWISE, RESHAPING, RULES
from .functions import call, single
from .problems import Constraint
from .rolling import rolled
from .signs import always_positive
from .sizes import LARGEST_LITERAL, Sizes
from .terms import (
    LABELS_AS_SIGNS,
    ONE,
    START,
    Call,
    Entry,
    Index,
    Operation,
    Poly,
    Symbol,
    Tensor,
    as_poly,
)
from .traced import IN_PLACE, Traced, TracedConstraint, TracedObjective, TracedProblem, Untraceable

OPPOSITES = {"less": np.greater_equal, "less_equal": np.greater, "equal": np.not_equal}
OPPOSITES |= {"greater_equal": np.less, "greater": np.less_equal, "not_equal": np.equal}


class Trace:
    def __init__(self, sizes: Sizes) -> None:
        self.sizes, self.read = sizes, Reader(sizes)
        self.conditions: list[Poly] = []  # the tests on the data that steered the code
        self.lost: str | None = None
        self.options: set[Symbol] = set()  # numbers that pick a variant, such as a norm's p
        self.variables: list[tuple[Symbol, tuple[Index, ...]]] = []  # as made, with their loops
        self.bounds: list[Constraint] = []  # that their declarations imply
        self.names: dict[Any, str] = {}  # in Python, of variables and of computed arrays
        self.renamed: dict[Symbol, Symbol] = {}  # the variables, as they are in the form
        self.looped = False
        self.numbers: set[int] = set()  # the whole numbers in the code that ran
        self._loops: list[Index] = []
        self._families: dict[Any, Symbol] = {}

    def lose(self, reason: str) -> Untraceable:
        """The code may catch the exception, so the trace remembers it."""
        self.lost = self.lost or reason
        return Untraceable(reason)

    def count(self, size: Poly) -> Any:
        value = self.sizes.value(size)
        return value if size.number is not None else Traced(self, scalar(size), value)

    def lengths(self, tensor: Tensor) -> tuple[int, ...]:
        return tuple(map(self.sizes.value, arrays.shape_of(tensor)))

    def loop(self, size: Poly, items: Sequence[Any]) -> Iterator[Any]:
        """The items. A variable that is made meanwhile is one of a family."""
        self.looped = True
        for k, item in enumerate(items):
            self._loops.append(place := Index(size, START, k))
            try:
                yield item
            finally:
                del self._loops[[found is place for found in self._loops].index(True)]

    def branch(self, test: Traced) -> bool:
        outcome, condition = bool(test.sample), test.tensor.entry
        factor = (single(condition) or [None])[0]
        if test.in_cvxpy and test.sample is None:
            raise self.lose("it tests an expression")
        if isinstance(factor, Call) and factor.name in OPPOSITES:
            left, right = (argument.entry for argument in factor.args)
            if always_positive(left - right) or always_positive(right - left) or left == right:
                return outcome
            if "equal" in factor.name and "_equal" not in factor.name.replace("not_", ""):
                self.options |= condition.symbols
            opposite = _operation(OPPOSITES[factor.name], entrywise=True)
            self.conditions.append(condition if outcome else call(opposite, left, right))
        elif condition.number is None and not always_positive(condition):
            negation = _operation(np.logical_not, entrywise=True)
            self.conditions.append(condition if outcome else call(negation, condition))
        return outcome

    def is_operand(self, thing: Any) -> bool:
        return isinstance(thing, Traced | int | float | np.generic | np.ndarray | list | tuple)

    def is_count(self, things: Sequence[Any]) -> bool:
        return any(isinstance(t, Traced) and isinstance(t.sample, int | np.integer) for t in things)

    def plain(self, thing: Any) -> Any:
        """With the sample's values in place of the stand-ins."""
        return _mapped(lambda traced: traced.sample, thing)

    def tensor(self, thing: Any) -> Tensor:
        if isinstance(thing, Traced):
            return thing.tensor
        if not (isinstance(thing, list | tuple) and found_in(thing)):
            value = np.asarray(thing)
            if value.dtype.kind not in "fiub":
                raise Irregular
            return self.read.constant(value)
        whole = arrays.stacked([*map(self.tensor, thing)], self.sizes.of(len(thing)))
        return Tensor(whole.axes, rolled(whole.entry, self.sizes))

    def apply(self, function: Callable, args: Sequence[Any], options: dict[str, Any]) -> Any:
        """A call to a library."""
        name, found = getattr(function, "__name__", "function"), found_in((args, options))
        if (getattr(function, "__module__", None) or "").startswith("cvxpy"):
            return self.in_cvxpy(function, args, options)
        if not found:
            return function(*self.plain(args), **self.plain(options))
        if name in ("ndim", "shape", "size", "isscalar") and isinstance(args[0], Traced):
            return not args[0].ndim if name == "isscalar" else getattr(args[0], name)
        if (
            name in IN_PLACE
            or "out" in options
            or isinstance(
                getattr(function, "__self__", 0), np.random.Generator | np.random.RandomState
            )
        ):
            raise self.lose(f"it calls {name}")
        if any(traced.in_cvxpy for traced in found):
            if name == "sum" and isinstance(args[0], list) and len(args) + len(options) == 1:
                return sum(args[0])
            raise self.lose(f"it hands an expression to {name}")
        value = function(*self.plain(args), **self.plain(options))
        with suppress(Irregular, TypeError):  # a TypeError is an option that the rule has not
            tensor = self._by_rule(function, args, options, value)
            if self.lengths(tensor) == np.shape(value):
                return Traced(self, tensor, value)
        return self.by_name(function, args, options, value)

    def _by_rule(self, function: Callable, args: Any, options: dict, value: Any) -> Tensor:
        name, home = function.__name__, getattr(function, "__module__", None) or "numpy"
        if not home.startswith(("numpy", "math", "builtins", "scipy.linalg")):
            raise Irregular
        first = self.tensor(args[0]) if name in (*RESHAPING, "all", "any") else scalar(ONE)
        if name in RESHAPING and not options:
            return arrays.reshaped(first, np.shape(value), "C", self.sizes.value)
        if name in ("all", "any") and first.entry.number is not None:
            return scalar(first.entry)
        if name == "int" and self.is_count(args):
            return self.tensor(args[0])
        if name in RULES and not isinstance(getattr(function, "__self__", None), np.ufunc):
            return RULES[name](self.tensor, *args, **options)
        if options or not (isinstance(function, np.ufunc) or name in ENTRYWISE):
            raise Irregular
        return arrays.entrywise(partial(call, _operation(function, True)), *map(self.tensor, args))

    def by_name(
        self, function: Callable, args: Any, options: dict, value: Any, part: Any = None
    ) -> Any:
        """The result of a call that has no formula, as a new array that the call defines."""
        if isinstance(value, tuple | list) and part is None:
            parts = [self.by_name(function, args, options, v, k) for k, v in enumerate(value)]
            return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
        if (
            not isinstance(value, np.ndarray | np.generic | int | float)
            or np.asarray(value).dtype.kind not in "fiub"
        ):
            raise self.lose(f"it calls {getattr(function, '__name__', 'a function')}")
        operation, inputs = _named_call(function, args, options, part)
        tensors = [traced.tensor for traced in inputs]
        known = {length: size for size, length in reversed(self.sizes.lengths.items())}
        known |= {self.sizes.value(s): s for tensor in tensors for s in arrays.shape_of(tensor)}
        shape = []
        for axis, length in enumerate(np.shape(value)):
            size = known.get(length) if length > 1 else None
            if size is None and length > LARGEST_LITERAL:  # it is as long as the result makes it
                size = arrays.by_name(_length_of(operation, axis), tensors, ()).entry
                self.sizes.lengths[size] = length
            shape.append(size or as_poly(length))
        return Traced(self, arrays.by_name(operation, tensors, shape), value)

    def picked(self, whole: Traced, key: Any) -> Traced:
        """An irregular subscript. How many entries it picks can depend on the data."""
        value = (
            np.broadcast_to(0, self.lengths(whole.tensor)) if whole.sample is None else whole.sample
        )
        value = value[self.plain(key)]
        result = self.by_name(operator.getitem, (whole, key), {}, value)
        shape, keys = [*arrays.shape_of(result.tensor)], key if isinstance(key, tuple) else (key,)
        if all(isinstance(k, slice) or np.ndim(self.plain(k)) == 1 for k in keys):
            for axis, k in enumerate(keys[: len(shape)]):
                if isinstance(k, Traced) and k.dtype == bool:
                    shape[axis] = k.tensor.entry.summed(k.tensor.indices)
                elif isinstance(k, slice) and k != slice(None):
                    size = self.count(arrays.length(whole.tensor.axes[axis]))
                    shape[axis] = self.by_name(
                        length, (size, k), {}, value.shape[axis]
                    ).tensor.entry
                self.sizes.lengths.setdefault(shape[axis], value.shape[axis])
        factor = next(iter(result.tensor.entry.factors()))[0]
        tensor = arrays.by_name(factor.operation, factor.args, shape)
        return Traced(self, tensor, None if whole.sample is None else value, whole.in_cvxpy)

    def operand(self, thing: Any) -> Any:
        """A cvxpy leaf that stands for the traced array."""
        if thing.sample is None:
            entry = thing.tensor.entry
            symmetric = thing.ndim == 2 and len(thing.tensor.indices) == 2
            symmetric = symmetric and thing.tensor.at(*thing.tensor.indices[::-1]) == entry
            leaf = cp.Variable(self.lengths(thing.tensor), symmetric=symmetric)
        else:
            leaf = cp.Constant(np.asarray(thing.sample, float))
        leaf.formula = thing.tensor
        return leaf

    def in_cvxpy(self, function: Callable, args: Sequence[Any], options: dict[str, Any]) -> Any:
        if function is cp.Variable:
            return self._variable(*args, **options)
        if function.__name__ == "mean":  # cvxpy would divide by a plain number
            return Traced(self, RULES["mean"](self.tensor, *args, **options), None, True)
        if function is cp.Problem:
            return TracedProblem(*args, **options)
        if function is cp.Constant and isinstance(args[0], Traced):
            name = (*args, options.get("name"))[1]
            tensor = arrays.named(name, args[0].tensor) if name else args[0].tensor
            return Traced(self, tensor, args[0].sample, True)
        if function.__name__ in ("hstack", "vstack") and isinstance(args[0], Iterator):
            args = [list(args[0])]
        if function.__name__ != "sum" and function.__name__ not in ("hstack", "vstack", "bmat"):
            args = [self._as_array(argument) for argument in args]
        try:
            result = function(*_mapped(self.operand, args), **_mapped(self.operand, options))
        except Exception:  # a shape, or a norm's p, must be a plain number

            def number(traced: Traced) -> Any:
                if traced.ndim or traced.in_cvxpy:
                    return self.operand(traced)
                self.options |= traced.tensor.entry.symbols
                return traced.sample

            result = function(*_mapped(number, args), **_mapped(number, options))
        return self.adopted(result)

    def _as_array(self, thing: Any) -> Any:
        data = (
            isinstance(thing, list)
            and (found := found_in(thing))
            and not any(t.in_cvxpy for t in found)
        )
        return self.apply(np.array, (thing,), {}) if data else thing

    def adopted(self, result: Any) -> Any:
        """A stand-in for one of cvxpy's own objects."""
        if isinstance(result, cp.Expression):
            value = None if result.variables() else result.value
            return Traced(self, self.read(result), value, True)
        if isinstance(result, cp.Constraint):
            return TracedConstraint(self.read.constraint(result))
        if isinstance(result, cp.Minimize | cp.Maximize):
            return TracedObjective(
                1 if isinstance(result, cp.Minimize) else -1, self.adopted(result.expr)
            )
        raise self.lose("it asks cvxpy about an expression")

    def _variable(self, shape: Any = (), name: str | None = None, **attributes: Any) -> Traced:
        shape = shape if isinstance(shape, tuple | list) else (shape,)
        sizes = tuple(self.tensor(length).entry for length in shape)
        self.sizes.lengths.update(zip(sizes, self.plain(shape), strict=True))
        bounds = attributes.pop("bounds", None) or (None, None)
        made = cp.Variable(self.plain(tuple(shape)), name, **attributes)
        places, frame, site = tuple(i for i in self._loops if i.size != ONE), sys._getframe(), []
        while frame.f_back and frame.f_code.co_name != "run_traced":
            site.append((frame.f_code, frame.f_lasti))
            frame = frame.f_back
        whole = (*(i.size for i in places), *sizes)
        stem = (name or "").rstrip("0123456789_,[]{}() ") if places else name or ""
        family = Symbol(
            stem, whole, "variable", variable_kind(made.attributes), tag=len(self.variables) + 1
        )
        symbol = self._families.setdefault((*site, whole), family)
        symbol = family if (symbol, places) in self.variables else symbol
        self.variables.append((symbol, places))
        axes = tuple(map(arrays.axis_of, sizes))
        made.formula = Tensor(axes, symbol(*places, *(i for axis in axes for i in axis)))
        variable = Traced(self, made.formula, None, True)
        found = [self.read.constraint(c) for c in made.domain]
        for bound, relation in zip(bounds, (operator.ge, operator.le), strict=True):
            if bound is not None and not np.all(np.isinf(self.plain(bound))):
                found.append(relation(variable, bound).stated)
        self.bounds += [replace(c, attribute=True) for c in found]
        return variable

    def learn_names(self, scope: dict[str, Any]) -> None:
        """The outermost function names a variable last, and a list names a family of them."""
        families = {symbol for symbol, places in self.variables if places}
        for name, value in sorted(scope.items(), key=lambda item: not isinstance(item[1], Traced)):
            for traced in found_in(value) if name.strip("_") else ():
                factor, exponent = single(traced.tensor.entry) or (None, 0)
                if factor is None or exponent != 1:
                    continue
                whole = traced is value and factor.indices == traced.tensor.indices
                if isinstance(factor, Call) and whole:
                    self.names.setdefault(factor.whole, name)
                elif isinstance(factor, Entry) and factor.varies:
                    listed = factor.symbol in families and not isinstance(value, tuple)
                    self.names |= {factor.symbol: name} if whole or listed else {}


def length(size: int, span: slice) -> int:
    return len(range(round(float(size)))[span])


def _length_of(operation: Operation, axis: int) -> Operation:
    def run(*args: Any) -> int:
        return np.shape(operation.run(*args))[axis]  # type: ignore[misc]

    options = f"{operation.name}({operation.options[0]}), axis = {axis}"
    return Operation("length", (options,), run, operation.source)


def _operation(function: Any, entrywise: bool) -> Operation:
    return Operation(function.__name__, (), partial(_on_numbers, function), entrywise=entrywise)


def _on_numbers(function: Callable, *args: Any) -> Any:
    """Formulas give floats, also for true and false."""
    logical = getattr(
        np,
        function.__name__.replace("bitwise", "logical").replace("invert", "logical_not"),
        function,
    )
    return (logical if isinstance(function, np.ufunc) else function)(*args)


def _named_call(
    function: Any, args: Any, options: dict, part: int | None
) -> tuple[Operation, list[Traced]]:
    """The operation takes the traced arguments. Its one option spells out the whole call."""
    inputs = found_in((args, options))
    kinds = [np.asarray(traced.sample).dtype for traced in inputs]

    def run(*values: Any) -> Any:
        typed = (
            v if hasattr(v, "is_dcp") or kind.kind in "fO" else np.round(v).astype(kind)[()]
            for v, kind in zip(values, kinds, strict=True)
        )
        filled_args, filled_options = _mapped(lambda _: next(typed), (args, options))
        result = function(*filled_args, **filled_options)
        return result if part is None else result[part]

    def spelled(thing: Any) -> str:
        if isinstance(thing, Traced):
            return "\0"
        if isinstance(thing, slice) and found_in(thing):
            return ":".join("" if k is None else spelled(k) for k in (thing.start, thing.stop))
        if isinstance(thing, tuple | list) and found_in(thing):
            return f"({', '.join(map(spelled, thing))})"
        if isinstance(thing, slice) or (function is operator.getitem and not callable(thing)):
            return key_text(thing)
        thing = getattr(thing, "original", thing)
        if callable(thing):
            return f"{getattr(thing, '__name__', 'function')}"
        return str(np.asarray(thing).tolist() if isinstance(thing, np.ndarray) else thing)

    words = [*map(spelled, args), *(f"{k} = {spelled(v)}" for k, v in options.items())]
    name = getattr(function, "__name__", "function").strip("<>")
    source = (
        "" if name in dir(np.ndarray) else str([*map(id, _callables((function, args, options)))])
    )
    source = LABELS_AS_SIGNS if getattr(function, "gives_signs", False) else source
    return Operation(
        name if part is None else f"{name}_{part + 1}", (", ".join(words),), run, source
    ), inputs


def _callables(thing: Any) -> list[Any]:
    if isinstance(thing, list | tuple | dict):
        return [
            f
            for item in (thing.values() if isinstance(thing, dict) else thing)
            for f in _callables(item)
        ]
    return [getattr(thing, "original", thing)] if callable(thing) else []


def found_in(thing: Any) -> list[Traced]:
    found: list[Traced] = []
    _mapped(found.append, thing)
    return found


def _mapped(change: Callable[[Traced], Any], thing: Any) -> Any:
    if isinstance(thing, Traced):
        return change(thing)
    if type(thing) is dict:
        return {key: _mapped(change, value) for key, value in thing.items()}
    if type(thing) in (list, tuple):
        return type(thing)(_mapped(change, item) for item in thing)
    if type(thing) is slice:
        return slice(*_mapped(change, (thing.start, thing.stop, thing.step)))
    return getattr(thing, "original", thing) if callable(thing) else thing
