"""The formula of each numpy function that has one, by its name. Any other is kept by name.

A rule takes `of`, which gives the tensor of any argument, and then the function's own arguments.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from . import arrays
from .arrays import Irregular, entrywise
from .from_cvxpy import raised
from .functions import call, divided, norm, over, power, times
from .terms import ABS, EXP, LOG, MAX, MAXIMUM, MIN, MINIMUM, ONE, ZERO, Index, Poly, Tensor, fresh

Of = Callable[[Any], Tensor]


def _each(function: Callable[..., Poly]) -> Callable:
    return lambda of, *args: entrywise(function, *map(of, args))


def _along_axis(function: Callable[[Poly, list[Index]], Poly]) -> Callable:
    def rule(of: Of, a: Any, axis: Any = None, *, keepdims: bool = False) -> Tensor:
        return arrays.reduced(function, of(a), axis, keepdims)

    return rule


def _mean(entry: Poly, indices: list[Index]) -> Poly:
    return divided(entry.summed(indices), arrays.length(tuple(indices)))


def _same(of: Of, a: Any, dtype: Any = None, copy: Any = None) -> Tensor:
    if dtype is not None and np.dtype(getattr(dtype, "original", dtype)) != float:
        raise Irregular
    return of(a)


def _norm(of: Of, a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    if ord not in (None, "fro") and axis is None and len(of(a).axes) > 1:
        raise Irregular
    if ord == np.inf:
        return arrays.reduced(lambda u, i: over(MAX, i, call(ABS, u)), of(a), axis, keepdims)
    if ord not in (None, "fro", 1, 2):
        raise Irregular
    return arrays.reduced(lambda u, i: norm(u, i, 1 if ord == 1 else 2), of(a), axis, keepdims)


def _shape(of: Of, shape: Any) -> list[Poly]:
    return [of(size).entry for size in (shape if isinstance(shape, tuple | list) else [shape])]


def _filled(value: Poly) -> Callable:
    return lambda of, shape, dtype=None: arrays.filled(_shape(of, shape), value)


def _like(value: Poly) -> Callable:
    return lambda of, a, dtype=None: Tensor(of(a).opened().axes, value)


def _eye(of: Of, N: Any, M: Any = None, k: int = 0, dtype: Any = None) -> Tensor:
    return arrays.identity(of(N).entry, of(N if M is None else M).entry, k)


def _transpose(of: Of, a: Any, *axes: Any) -> Tensor:
    return arrays.transposed(of(a), axes[0] if len(axes) == 1 else axes)


def _einsum(of: Of, subscripts: str, *operands: Any, optimize: Any = False) -> Tensor:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if "." in subscripts:
        raise Irregular
    output = output if arrow else "".join(c for c in sorted(inputs) if inputs.count(c) == 1)
    letters, entry = dict[str, Index](), ONE
    for own, tensor in zip(inputs.split(","), map(of, operands), strict=True):
        if any(len(axis) != 1 for axis in tensor.axes):
            raise Irregular
        pairs = zip(own, tensor.indices, strict=True)
        entry = times(entry, tensor.at(*(letters.setdefault(c, fresh(i.size)) for c, i in pairs)))
    summed = [index for c, index in letters.items() if c not in output]
    return Tensor([(letters[c],) for c in output.replace(",", "")], entry.summed(summed))


def _diff(of: Of, a: Any) -> Tensor:
    before = [slice(None)] * (len(of(a).axes) - 1)
    ends = (arrays.indexed(of(a), [*before, k]) for k in (slice(ONE, None), slice(None, -ONE)))
    return entrywise(Poly.__sub__, *ends)


RULES: dict[str, Callable[..., Tensor]] = {
    "add": _each(Poly.__add__),
    "subtract": _each(Poly.__sub__),
    "multiply": _each(times),
    "divide": _each(divided),
    "reciprocal": _each(lambda u: power(u, -1)),
    "negative": _each(Poly.__neg__),
    "square": _each(lambda u: power(u, 2)),
    "sqrt": _each(lambda u: power(u, Fraction(1, 2))),
    "exp": _each(partial(call, EXP)),
    "log": _each(lambda u: call(LOG, u)),
    "maximum": _each(partial(call, MAXIMUM)),
    "minimum": _each(partial(call, MINIMUM)),
    "sum": _along_axis(Poly.summed),
    "mean": _along_axis(_mean),
    "max": _along_axis(lambda entry, indices: over(MAX, indices, entry)),
    "min": _along_axis(lambda entry, indices: over(MIN, indices, entry)),
    "norm": _norm,
    "outer": lambda of, a, b: arrays.outer(of(a), of(b)),
    "inner": lambda of, a, b: arrays.matmul(of(a), arrays.transposed(of(b))),
    "transpose": _transpose,
    "trace": lambda of, a: arrays.trace(of(a)),
    "inv": lambda of, a: arrays.inverse(of(a)),
    "solve": lambda of, a, b: arrays.matmul(arrays.inverse(of(a)), of(b)),
    "einsum": _einsum,
    "diff": _diff,
    "ones": _filled(ONE),
    "ones_like": _like(ONE),
    "full": lambda of, shape, value: arrays.broadcast(of(value), _shape(of, shape)),
    "broadcast_to": lambda of, value, shape: arrays.broadcast(of(value), _shape(of, shape)),
    "isfinite": _each(lambda u: ONE),  # a symbol stands for finite numbers
    **dict.fromkeys(("isinf", "isnan"), _each(lambda u: ZERO)),
    **dict.fromkeys(("zeros", "empty"), _filled(ZERO)),
    **dict.fromkeys(("zeros_like", "empty_like"), _like(ZERO)),
    **dict.fromkeys(("eye", "identity"), _eye),
    **dict.fromkeys(("power", "pow"), _each(raised)),
    **dict.fromkeys(("absolute", "fabs"), _each(partial(call, ABS))),
    **dict.fromkeys(("matmul", "dot"), lambda of, a, b: arrays.matmul(of(a), of(b))),
    **dict.fromkeys(("diag", "diagonal"), lambda of, a: arrays.diagonal(of(a))),
    **dict.fromkeys(("array", "asarray", "ascontiguousarray", "astype", "copy"), _same),
    **dict.fromkeys(("positive", "float", "float64", "item", "stack", "vstack"), _same),
}
# These only rearrange entries, so the shape of their result says what they did.
RESHAPING = ("reshape", "ravel", "flatten", "squeeze", "expand_dims", "atleast_1d", "atleast_2d")
ENTRYWISE = ("clip", "where", "round", "int")  # though they are no ufuncs
