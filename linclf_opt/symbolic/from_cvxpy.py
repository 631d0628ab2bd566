"""Read cvxpy's expression trees into index notation.

The table `RULES` gives the formula of each atom that has one. Any other atom is kept by name.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.elementwise.elementwise import Elementwise

from ..atoms import ATOMS
from ..expressions.tree import (
    EQUALITIES,
    INEQUALITIES,
    Node,
    dense,
    given_name,
    kind,
    sense,
    unbroadcast,
)
from . import arrays
from .arrays import Irregular, entrywise, scalar
from .functions import (
    alone,
    call,
    divided,
    exact,
    log_sum_exp,
    norm,
    over,
    power,
    relative_entropy,
    single,
    times,
)
from .problems import Constraint, Form
from .sizes import Sizes
from .terms import (
    ABS,
    EXP,
    HUBER,
    LOG,
    MAX,
    MAXIMUM,
    MIN,
    MINIMUM,
    ONE,
    POWER,
    START,
    Call,
    Index,
    Operation,
    Poly,
    Symbol,
    Tensor,
    as_poly,
    total,
)

BOUNDS = ("nonneg", "nonpos", "pos", "neg", "bounds")
SYMMETRIC = ("symmetric", "PSD", "NSD")


class Reader:
    """A leaf with the attribute `formula` stands for that array. `data` names other constants."""

    def __init__(self, sizes: Sizes, data: Mapping[str, Any] | None = None) -> None:
        self.sizes, self.data = sizes, data or {}
        self._read: dict[int, tuple[Node, Tensor]] = {}
        self._constants: dict[tuple, Symbol] = {}

    def __call__(self, node: Node) -> Tensor:
        if id(node) not in self._read:
            self._read[id(node)] = node, self._atom(node) if node.args else self._leaf(node)
        return self._read[id(node)][1]

    def problem(self, problem: cp.Problem) -> Form:
        variables = problem.variables()
        constraints = [*map(self.constraint, problem.constraints)]
        constraints += [
            replace(self.constraint(c), attribute=True) for v in variables for c in v.domain
        ]
        symbols = (symbol for v in variables for symbol in self(v).entry.symbols)
        objective = self(problem.objective.expr).entry
        return Form(sense(problem), objective, tuple(constraints), tuple(dict.fromkeys(symbols)))

    def constraint(self, constraint: Node) -> Constraint:
        name, args = kind(constraint), [*map(self, constraint.args)]
        if name == "SOC":
            axis = constraint.axis if len(args[1].axes) == 2 else None
            name, args = "Inequality", [arrays.reduced(_euclidean, args[1], axis, False), args[0]]
        if name == "PSD":
            found = related(args[0].opened(), ">>", scalar(as_poly(0)))
        elif name in (*INEQUALITIES, *EQUALITIES):
            relation = "=" if name in EQUALITIES else ">=" if name == "NonNeg" else "<="
            found = related(args[0], relation, (*args, scalar(as_poly(0)))[1])
        else:
            cone = Operation(name, run=lambda *parts: _copy(constraint, *parts))
            found = Constraint(arrays.by_name(cone, args, ()).entry, "in")
        return replace(found, label=constraint.label)

    def shape(self, node: Node) -> tuple[Poly, ...]:
        return tuple(map(self.sizes.of, node.shape))

    def _atom(self, node: Node) -> Tensor:
        args = [*map(self, node.args)]
        try:
            if kind(node) in RULES:
                return RULES[kind(node)](self, node, *args)
        except Irregular:
            pass
        operation = Operation(kind(node), _options(node), partial(_copy, node))
        if isinstance(node, Elementwise):
            return entrywise(partial(call, replace(operation, entrywise=True)), *args)
        known = {self.sizes.value(size): size for a in args for size in arrays.shape_of(a)}
        shape = [known.get(length) or self.sizes.of(length) for length in node.shape]
        return arrays.by_name(operation, args, shape)

    def _leaf(self, node: Node) -> Tensor:
        if hasattr(node, "formula"):
            return node.formula
        if hasattr(node, "inverse_of"):
            return arrays.inverse(self(node.inverse_of))
        if hasattr(node, "counts"):
            return scalar(
                arrays.length(arrays.filled(map(self.sizes.of, node.counts), ONE).indices)
            )
        name, shape = given_name(node) or "", self.shape(node)
        if isinstance(node, cp.Variable):
            role = "multiplier" if kind(node) == "Multiplier" else "variable"
            return Symbol(name, shape, role, variable_kind(node.attributes), tag=node.id).tensor()
        if isinstance(node, cp.Parameter):
            return Symbol(name, shape, value=node.value, tag=node.id).tensor()
        return self.constant(node.value, name)

    def constant(self, value: Any, name: str = "") -> Tensor:
        shape = tuple(map(self.sizes.of, np.shape(value)))
        if not name and (plain := _patterned(value, shape)) is not None:
            return plain
        if sp.issparse(value) and np.prod(value.shape) > 10**6:
            return Symbol(name, shape, value=value, tag=id(value)).tensor()
        value = dense(value)
        for sign, turned in ((1, False), (1, True), (-1, False), (-1, True)) if not name else ():
            other = np.squeeze(sign * (value.T if turned else value) + 0.0)
            if symbol := self._known(other):
                tensor = arrays.transposed(symbol.tensor()) if turned else symbol.tensor()
                tensor = arrays.reshaped(tensor, value.shape, "C", self.sizes.value)
                return Tensor(tensor.axes, tensor.entry * sign)
        key = _fingerprint(np.squeeze(value + 0.0))
        symmetric = value.ndim == 2 and len(value) > 1 and np.array_equal(value, value.T)
        symbol = Symbol(name, shape, "data", "symmetric" if symmetric else "real", value, key[1])
        self._constants.setdefault(key, symbol)
        return symbol.tensor()

    def _known(self, value: Any) -> Symbol | None:
        for name, given in self.data.items():
            if isinstance(given, np.ndarray) and np.array_equal(np.squeeze(given), value):
                return Symbol(name, tuple(map(self.sizes.of, given.shape)), value=given)
        return self._constants.get(_fingerprint(value))


def related(left: Tensor, relation: str, right: Tensor) -> Constraint:
    """A constraint between two arrays, with broadcasting."""
    sides: list[Poly] = []
    whole = entrywise(lambda *entries: sides.extend(entries) or ONE, left, right)  # type: ignore[func-returns-value]
    if relation == ">>" and len(whole.indices) < 2:
        relation = ">="
    return Constraint(sides[0], relation, sides[1], whole.indices)


def variable_kind(attributes: Mapping[str, Any]) -> str:
    marks = [name for name, v in attributes.items() if v is not None and v is not False and v != []]
    marks = ["symmetric" if name in SYMMETRIC else name for name in marks if name not in BOUNDS]
    return " and ".join(marks) or "real"


def _fingerprint(value: Any) -> tuple:
    digest = blake2b(np.ascontiguousarray(value).tobytes(), digest_size=12).digest()
    return value.shape, int.from_bytes(digest)


def _patterned(value: Any, shape: tuple[Poly, ...]) -> Tensor | None:
    """An array that is one number everywhere, or along one diagonal, or in one place."""
    if np.ndim(value) == 2 and ONE not in shape:
        cells = sp.coo_array(value) if sp.issparse(value) or not np.all(value) else None
        if (
            cells is not None
            and cells.nnz
            and np.ptp(cells.data) == np.ptp(cells.col - cells.row) == 0
        ):
            above = int(cells.col[0] - cells.row[0])
            if cells.nnz == min(value.shape[0] + min(above, 0), value.shape[1] - max(above, 0)):
                eye = arrays.identity(shape[0], shape[1], above)
                return Tensor(eye.axes, eye.entry * exact(cells.data[0]))
        if sp.issparse(value):
            return None if value.nnz else arrays.filled(shape, as_poly(0))
    flat = dense(value).ravel()
    if flat.dtype.kind not in "fiub" or not flat.size or np.isnan(flat).any():
        return None
    if np.all(flat == flat[0]):
        return arrays.filled(shape, exact(flat[0]))
    whole = arrays.filled(shape, ONE)
    if np.count_nonzero(flat) == 1 == len(whole.indices):
        (i,), at = whole.indices, int(np.flatnonzero(flat)[0])
        last = at == len(flat) - 1 and i.size.number is None
        place = arrays.place(i.size, as_poly(-1)) if last else Index(i.size, START, at)
        return Tensor(whole.axes, arrays.delta(i, place) * exact(flat[at]))
    return None


def _copy(node: Node, *args: Any) -> Node:
    return node.copy([cp.Expression.cast_to_const(argument) for argument in args])


def _options(node: Node) -> tuple[str, ...]:
    """What an atom takes besides its arguments, as words."""
    name = kind(node)
    if name in ("index", "special_index"):
        return (key_text(node.get_data()[-1]),)
    options = [f"{node.k:g}"] if getattr(node, "k", 0) else []
    if name == "GeoMean" and len(set(node.p)) > 1:
        options.append(f"weights {', '.join(f'{float(p):g}' for p in node.p)}")
    if getattr(node, "axis", None) is not None and node.args[0].ndim > 1:
        options.append(f"axis {node.axis}")
    if name == "reshape":
        options.append(f"{' by '.join(map(str, node.shape))}, order {node.order}")
    if name == "perspective":  # its function is no argument of the node
        options.append(str(node.f))
    return tuple(options)


def key_text(key: Any) -> str:
    """Positions as a textbook counts them: from 1, and with both ends of a span included."""
    if isinstance(key, tuple):
        return ",".join(map(key_text, key))
    if isinstance(key, slice):
        if key == slice(None):
            return ":"
        back = (key.step or 1) < 0
        first = -back if key.start is None else key.start
        last = back - 1 if key.stop is None else key.stop + (1 if back else -1)
        step = "" if key.step in (None, 1) else f"{key.step}:"
        return f"{key_text(first)}:{step}{key_text(last)}"
    if isinstance(key, int | np.integer):
        return str(key + 1) if key >= 0 else "end" if key == -1 else f"end{key + 1}"
    if key is None or key is Ellipsis:
        return "new" if key is None else "..."
    chosen = np.flatnonzero(key) if np.asarray(key).dtype == bool else np.ravel(key)
    return "(" + ", ".join(key_text(int(k)) for k in chosen) + ")"


def keys_as_formulas(key: Any, ndim: int, formula: Callable[[Any], Any]) -> list[Any]:
    """A subscript as `arrays.indexed` takes it."""
    keys = list(key) if isinstance(key, tuple) else [key]
    if any(k is Ellipsis for k in keys):
        at, used = [k is Ellipsis for k in keys].index(True), sum(k is not None for k in keys) - 1
        keys[at : at + 1] = [slice(None)] * (ndim - used)

    def one(k: Any) -> Any:
        if isinstance(k, slice):
            return slice(*map(one, (k.start, k.stop, k.step)))
        return None if k is None else formula(k)

    return [*map(one, keys)]


def _index(read: Reader, node: Node, tensor: Tensor) -> Tensor:
    def position(k: Any) -> Poly:
        if not isinstance(k, int | np.integer):
            raise Irregular
        return as_poly(int(k))

    key = node.get_data()[-1]
    if kind(node) == "special_index" and node.size == node.args[0].size:
        order = np.arange(node.size)
        if np.array_equal(order.reshape(node.args[0].shape)[key].ravel(), order):
            return arrays.reshaped(tensor, node.shape, "C", read.sizes.value)
    if kind(node) == "index":  # cvxpy's own atoms write x[:-1] as x[0 : len(x) - 1]
        keys = zip(key if isinstance(key, tuple) else [key], node.args[0].shape, strict=False)
        key = tuple(_from_the_end(k, length) for k, length in keys)
    return arrays.indexed(tensor, keys_as_formulas(key, len(tensor.axes), position))


def _from_the_end(key: Any, length: int) -> Any:
    if isinstance(key, slice) and key.step is None and key.stop in (length - 1, length):
        return slice(key.start, key.stop - length or None)
    return key


def _each(function: Callable[..., Poly]) -> Callable:
    def rule(read: Reader, node: Node, *args: Tensor) -> Tensor:
        # cvxpy's own broadcasting knows lengths, and not the sizes that they stand for.
        bare = [*map(unbroadcast, node.args)]
        fills = np.broadcast_shapes(*(part.shape for part in bare)) == node.shape
        return entrywise(function, *(map(read, bare) if fills else args))

    return rule


def _along_axis(function: Callable[[Poly, list[Index]], Poly]) -> Callable:
    return lambda read, node, inner: arrays.reduced(function, inner, node.axis, node.keepdims)


def _euclidean(entry: Poly, indices: list[Index]) -> Poly:
    return norm(entry, indices, 2)


def raised(base: Poly, exponent: Poly) -> Poly:
    return call(POWER, base, exponent) if exponent.number is None else power(base, exponent.number)


def _p_norm(read: Reader, node: Node, inner: Tensor) -> Tensor:
    p = exact(node.original_p).number
    assert p is not None
    return _along_axis(lambda entry, indices: norm(entry, indices, p))(read, node, inner)


def _quad_over_lin(read: Reader, node: Node, top: Tensor, bottom: Tensor) -> Tensor:
    squares = _along_axis(lambda entry, indices: power(entry, 2).summed(indices))(read, node, top)
    return Tensor(squares.axes, divided(squares.entry, bottom.entry))


def _quadratic(x: Tensor, P: Tensor) -> Tensor:
    if len(x.axes) == 2 and not x.axes[0]:
        x = arrays.transposed(x)
    form = arrays.matmul(arrays.matmul(arrays.transposed(x), P), x)
    return arrays.trace(form) if len(form.axes) == 2 else form


def _symmetric(P: Tensor) -> Tensor:
    """cvxpy takes only a symmetric matrix for a quadratic form."""
    factor, exponent = single(P.entry) or (None, 0)
    if not isinstance(factor, Call) or exponent != 1 or len(factor.indices) != 2:
        return P
    operation = replace(factor.operation, symmetric=True)
    return Tensor(P.axes, alone(Call(operation, factor.args, factor.indices, factor.shape)))


def _diagonal(read: Reader, node: Node, inner: Tensor) -> Tensor:
    if node.k:
        raise Irregular
    return arrays.diagonal(inner)


def _stack(read: Reader, node: Node, *parts: Tensor) -> Tensor:
    """Only entries or rows, one for each value of an index."""
    size, rows = read.sizes.of(len(parts)), kind(node) == "Vstack"
    if size.number is not None or node.shape[0 if rows else -1] != len(parts):
        raise Irregular
    parts = tuple(Tensor([axis for axis in p.axes if axis], p.entry) for p in parts)
    whole = arrays.stacked(parts, size)
    whole = whole if rows else arrays.transposed(whole)
    return arrays.reshaped(whole, node.shape, "C", read.sizes.value)


def _repeated(read: Reader, node: Node, inner: Tensor) -> Tensor:
    own = (ONE,) * (node.ndim - len(inner.axes)) + arrays.shape_of(inner)
    pairs = zip(own, read.shape(node), strict=True)
    return arrays.broadcast(inner, [new if old == ONE else old for old, new in pairs])


ALGEBRA = SimpleNamespace(
    times=times,
    exp=partial(call, EXP),
    log=partial(call, LOG),
    log1p=lambda u: call(LOG, ONE + u),
    abs=partial(call, ABS),
    relative_entropy=lambda u, v: relative_entropy(u, as_poly(v)),
)
RULES: dict[str, Callable[..., Tensor]] = {
    **{name: _each(partial(atom.formula, ALGEBRA)) for name, atom in ATOMS.items()},
    "AddExpression": _each(lambda *entries: total(entries)),
    "NegExpression": _each(Poly.__neg__),
    "multiply": _each(times),
    "DivExpression": _each(divided),
    "MulExpression": lambda read, node, left, right: arrays.matmul(left, right),
    "transpose": lambda read, node, inner: arrays.transposed(inner, node.axes),
    "reshape": lambda read, n, inner: arrays.reshaped(inner, n.shape, n.order, read.sizes.value),
    "Trace": lambda read, node, inner: arrays.trace(inner),
    "Sum": _along_axis(Poly.summed),
    "maximum": _each(partial(call, MAXIMUM)),
    "minimum": _each(partial(call, MINIMUM)),
    "HuberAtom": lambda read, node, u: entrywise(partial(call, HUBER), u, read(node.M)),
    "Power": lambda read, node, u: entrywise(raised, u, read(node.p)),
    "max": _along_axis(lambda entry, indices: over(MAX, indices, entry)),
    "min": _along_axis(lambda entry, indices: over(MIN, indices, entry)),
    "norm1": _along_axis(lambda entry, indices: call(ABS, entry).summed(indices)),
    "norm_inf": _along_axis(lambda entry, indices: over(MAX, indices, call(ABS, entry))),
    "Pnorm": _p_norm,
    "log_sum_exp": _along_axis(log_sum_exp),
    "quad_over_lin": _quad_over_lin,
    "QuadForm": lambda read, node, x, P: _quadratic(x, _symmetric(P)),
    "MatrixFrac": lambda read, node, x, P: _quadratic(x, arrays.inverse(P)),
    **dict.fromkeys(("index", "special_index"), _index),
    **dict.fromkeys(("diag_mat", "diag_vec"), _diagonal),
    **dict.fromkeys(("Hstack", "Vstack"), _stack),
    **dict.fromkeys(("Promote", "broadcast_to"), _repeated),
    **dict.fromkeys(
        ("conj", "real", "psd_wrap", "nsd_wrap", "symmetric_wrap", "nonneg_wrap", "nonpos_wrap"),
        lambda read, node, inner: inner,
    ),
}
