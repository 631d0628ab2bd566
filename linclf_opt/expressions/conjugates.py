"""The one table from a nonlinear atom to its rule.

A convex f with the weight w is the upper envelope of its tangents:

    w f(u) = max over z of  <z, u> - w f*(z / w).

A rule adds <z, u> to the Lagrangian. It returns a function that later yields the rest, as gains
and constraints. A concave atom has a negative weight, and is treated as its convex opposite.
"""

from collections.abc import Callable, Iterator
from typing import Any

import cvxpy as cp
import numpy as np

from . import powers, quadratics, spectral
from .adjoints import spread
from .cones import through_cones
from .forms import Form, divided, filled, positive
from .lagrangian import Finish, Lagrangian, full, summed
from .quadratics import even_slope, square_cost
from .tree import Node, dense, kind


def _norm(dual_norm: Callable[..., Node]) -> Callable:
    def rule(L: Lagrangian, node: Node, weight: Form) -> Finish:
        inner = node.args[0]
        whole = node.axis is None
        inner = inner.args[0] if whole and kind(inner) == "reshape" else inner
        z = even_slope(L, node, inner)

        def finish() -> Iterator[Any]:
            factor, slope = z.split()
            slope = filled(slope, inner.shape)
            slope = cp.vec(slope, order="F") if whole and slope.ndim != 1 else slope
            size = dual_norm(slope) if whole else dual_norm(slope, axis=node.axis)
            bound = (weight * (1 / abs(factor))).expression()
            yield size <= (bound if bound.ndim < 2 else cp.vec(bound, order="F"))

        return finish

    return rule


def _abs(L: Lagrangian, node: Node, weight: Form) -> Finish:
    z = even_slope(L, node, node.args[0])
    return lambda: [cp.abs(full(z, node.shape)) <= weight.expression()]


def _huber(L: Lagrangian, node: Node, weight: Form) -> Finish:
    z = even_slope(L, node, node.args[0])

    def finish() -> Iterator[Any]:
        yield cp.abs(full(z, node.shape)) <= (weight.times(node.M) * 2).expression()
        yield from square_cost(L, z, weight, node.shape)

    return finish


def _largest_of(sign: int) -> Callable:
    """The arguments share out the weight. The last, a constant if there is one, gets the rest."""

    def rule(L: Lagrangian, node: Node, weight: Form) -> Finish:
        *others, last = sorted(node.args, key=lambda argument: argument.is_constant())
        shares = [L.conjugate(node, node.shape) for _ in others]
        shares.append(L.track(weight * sign - sum(shares, Form())))
        for argument, share in zip([*others, last], shares, strict=True):
            L.add(argument, share * sign, node.shape)
        return lambda: [share.not_negative() for share in shares]

    return rule


def _shares(L: Lagrangian, node: Node, weight: Form, sign: int) -> tuple[Form, Finish]:
    """Slopes that sum to the weight, along the atom's axis."""
    inner, z = node.args[0], L.slope(node, sign)

    def finish() -> Iterator[Any]:
        total = cp.sum(full(z, inner.shape), axis=node.axis, keepdims=node.keepdims)
        yield total == (weight * sign).expression()

    return z, finish


def _largest_entry(sign: int) -> Callable:
    def rule(L: Lagrangian, node: Node, weight: Form) -> Finish:
        z, sums = _shares(L, node, weight, sign)
        return lambda: [*sums(), z.not_negative()]

    return rule


def _entropy(z: Form, weight: Form, shape: tuple) -> Form:
    """The gain -sum z log(z / weight)."""
    size, rest = weight.split()
    if rest is None and size > 0:
        return summed(cp.entr(full(z * (1 / size), shape)), size)
    return summed(cp.rel_entr(full(z, shape), full(weight, shape)), -1)


def _log_sum_exp(L: Lagrangian, node: Node, weight: Form) -> Finish:
    z, sums = _shares(L, node, weight, 1)
    return lambda: [*sums(), _entropy(z, spread(node, weight), node.args[0].shape)]


def _logistic(L: Lagrangian, node: Node, weight: Form) -> Finish:
    z = L.slope(node)
    return lambda: [_entropy(share, weight, node.shape) for share in (z, weight - z)]


def _exp(L: Lagrangian, node: Node, weight: Form) -> Finish:
    z = L.slope(node)
    return lambda: [_entropy(z, weight, node.shape), summed(full(z, node.shape))]


def _log(L: Lagrangian, node: Node, weight: Form) -> Finish:
    z = L.slope(node, -1)

    def finish() -> Iterator[Any]:
        size, rest = (-weight).split()
        if rest is None:
            yield summed(cp.log(full(z * (1 / size), node.shape)), size)
        else:
            yield summed(cp.rel_entr(full(-weight, node.shape), full(z, node.shape)), -1)
        yield (-weight).collapsed(node.shape, ())

    return finish


def _entr(L: Lagrangian, node: Node, weight: Form) -> Finish:
    z = L.slope(node)

    def finish() -> Iterator[Any]:
        (size, rest), w = (-weight).split(), (-weight).expression()
        if not (w.is_constant() and np.all(dense(w.value) > 0)):
            t = L.variable("t", node.shape)
            yield cp.ExpCone(full(z + weight, node.shape), filled(w, node.shape), t)
            yield summed(t, -1)
            return
        ratio = z * (1 / size) if rest is None else Form.of(z.expression() / w)
        point = cp.exp(full(ratio - Form.of(), node.shape))
        if isinstance(node.args[0], cp.Variable):
            L.fixed[node.args[0].id] = node.args[0], Form([(0.5, None)]), Form.of(point)
        yield summed(point, -size) if rest is None else summed(cp.multiply(w, point), -1)

    return finish


def _relative_entropy(L: Lagrangian, node: Node, weight: Form) -> Finish:
    """a log(a / b) has the slopes z and -s, where s is at least weight exp(z / weight - 1)."""
    (a, b), shape, w = node.args, node.shape, positive(weight)
    z = L.conjugate(node, shape)
    L.add(a, z, shape)

    def least() -> Node:
        return cp.exp(full(divided(z, w) - Form.of(), shape))

    if w is not None and b.is_constant() and b.is_nonneg():
        return lambda: [-Form.of(least()).times(b).times(w).collapsed(shape, ())]
    s = L.conjugate(node, shape)
    L.add(b, -s, shape)
    if w is not None:
        return lambda: [least() <= full(divided(s, w), shape)]
    return lambda: [cp.ExpCone(*(full(part, shape) for part in (z - weight, weight, s)))]


def _log1p(L: Lagrangian, node: Node, weight: Form) -> None:
    L.add(cp.log(1 + node.args[0]), weight, node.shape)


def _kl_div(L: Lagrangian, node: Node, weight: Form) -> Finish:
    L.add(node.args[1] - node.args[0], weight, node.shape)
    return _relative_entropy(L, node, weight)


def _p_norm(L: Lagrangian, node: Node, weight: Form) -> Finish | None:
    euclidean = _norm(lambda z, axis=None: cp.pnorm(z, 2, axis))
    return (euclidean if node.original_p == 2 else powers.p_norm)(L, node, weight)


def rule_for_any_atom(L: Lagrangian, node: Node, weight: Form) -> Finish | None:
    return RULES.get(kind(node), through_cones)(L, node, weight)


RULES: dict[str, Callable[[Lagrangian, Node, Form], Finish | None]] = {
    "Power": powers.power,
    "quad_over_lin": powers.quad_over_lin,
    "QuadForm": quadratics.quad_form,
    "norm1": _norm(cp.norm_inf),
    "Pnorm": _p_norm,
    "norm_inf": _norm(cp.norm1),
    "abs": _abs,
    "HuberAtom": _huber,
    "maximum": _largest_of(1),
    "minimum": _largest_of(-1),
    "max": _largest_entry(1),
    "min": _largest_entry(-1),
    "log_sum_exp": _log_sum_exp,
    "logistic": _logistic,
    "exp": _exp,
    "log": _log,
    "log1p": _log1p,
    "entr": _entr,
    "rel_entr": _relative_entropy,
    "kl_div": _kl_div,
    "GeoMean": powers.geo_mean,
    "sum_largest": spectral.largest_entries,
    "lambda_max": spectral.largest_eigenvalues,
    "lambda_sum_largest": spectral.largest_eigenvalues,
    "sigma_max": spectral.matrix_norm(cp.normNuc),
    "normNuc": spectral.matrix_norm(cp.sigma_max),
    "log_det": spectral.log_det,
}
