"""How the dualizer treats each nonlinear atom.

A convex f with the weight w is the upper envelope of its tangents:

    w f(u) = max over z of  <z, u> - w f*(z / w).

A rule adds <z, u> to the Lagrangian. It returns a function that later yields the rest, as gains
and constraints. A concave atom has a negative weight, and is treated as its convex opposite.
"""

from collections.abc import Callable, Iterator
from typing import Any

import cvxpy as cp
import numpy as np

from ..atoms import ATOMS
from ..expressions.tree import Node, dense, kind
from . import powers, quadratics, spectral
from .adjoints import spread
from .cones import through_cones
from .lagrangian import Finish, Lagrangian, full, summed
from .quadratics import even_slope, square_cost
from .weights import Weight, divided, filled, positive


def _norm(dual_norm: Callable[..., Node]) -> Callable:
    def rule(L: Lagrangian, node: Node, weight: Weight) -> Finish:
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


def _abs(L: Lagrangian, node: Node, weight: Weight) -> Finish:
    z = even_slope(L, node, node.args[0])
    return lambda: [cp.abs(full(z, node.shape)) <= weight.expression()]


def _huber(L: Lagrangian, node: Node, weight: Weight) -> Finish:
    z = even_slope(L, node, node.args[0])

    def finish() -> Iterator[Any]:
        yield cp.abs(full(z, node.shape)) <= (weight.times(node.M) * 2).expression()
        yield from square_cost(L, z, weight, node.shape)

    return finish


def _largest_of(sign: int) -> Callable:
    """The arguments share out the weight. The last, a constant if there is one, gets the rest."""

    def rule(L: Lagrangian, node: Node, weight: Weight) -> Finish:
        *others, last = sorted(node.args, key=lambda argument: argument.is_constant())
        shares = [L.conjugate(node, node.shape) for _ in others]
        shares.append(L.track(weight * sign - sum(shares, Weight())))
        for argument, share in zip([*others, last], shares, strict=True):
            L.add(argument, share * sign, node.shape)
        return lambda: [share.not_negative() for share in shares]

    return rule


def _shares(L: Lagrangian, node: Node, weight: Weight, sign: int) -> tuple[Weight, Finish]:
    """Slopes that sum to the weight, along the atom's axis."""
    inner, z = node.args[0], L.slope(node, sign)

    def finish() -> Iterator[Any]:
        total = cp.sum(full(z, inner.shape), axis=node.axis, keepdims=node.keepdims)
        yield total == (weight * sign).expression()

    return z, finish


def _largest_entry(sign: int) -> Callable:
    def rule(L: Lagrangian, node: Node, weight: Weight) -> Finish:
        z, sums = _shares(L, node, weight, sign)
        return lambda: [*sums(), z.not_negative()]

    return rule


def _entropy(z: Weight, weight: Weight, shape: tuple) -> Weight:
    """The gain -sum z log(z / weight)."""
    size, rest = weight.split()
    if rest is None and size > 0:
        return summed(cp.entr(full(z * (1 / size), shape)), size)
    return summed(cp.rel_entr(full(z, shape), full(weight, shape)), -1)


def _log_sum_exp(L: Lagrangian, node: Node, weight: Weight) -> Finish:
    z, sums = _shares(L, node, weight, 1)
    return lambda: [*sums(), _entropy(z, spread(node, weight), node.args[0].shape)]


def _from_the_table(L: Lagrangian, node: Node, weight: Weight) -> Finish:
    z, conjugate = L.slope(node), ATOMS[kind(node)].conjugate
    assert conjugate

    def finish() -> Iterator[Any]:
        size, rest = weight.split()
        c = float(size) if rest is None and size > 0 else full(weight, node.shape)
        for piece in conjugate(full(z, node.shape), c):
            yield summed(piece) if isinstance(piece, cp.Expression) else piece

    return finish


def _log(L: Lagrangian, node: Node, weight: Weight) -> Finish:
    z = L.slope(node, -1)

    def finish() -> Iterator[Any]:
        size, rest = (-weight).split()
        if rest is None:
            yield summed(cp.log(full(z * (1 / size), node.shape)), size)
        else:
            yield summed(cp.rel_entr(full(-weight, node.shape), full(z, node.shape)), -1)
        yield (-weight).collapsed(node.shape, ())

    return finish


def _entr(L: Lagrangian, node: Node, weight: Weight) -> Finish:
    z = L.slope(node)

    def finish() -> Iterator[Any]:
        (size, rest), w = (-weight).split(), (-weight).expression()
        if not (w.is_constant() and np.all(dense(w.value) > 0)):
            t = L.variable("t", node.shape)
            yield cp.ExpCone(full(z + weight, node.shape), filled(w, node.shape), t)
            yield summed(t, -1)
            return
        ratio = z * (1 / size) if rest is None else Weight.of(z.expression() / w)
        point = cp.exp(full(ratio - Weight.of(), node.shape))
        if isinstance(node.args[0], cp.Variable):
            L.fixed[node.args[0].id] = node.args[0], Weight([(0.5, None)]), Weight.of(point)
        yield summed(point, -size) if rest is None else summed(cp.multiply(w, point), -1)

    return finish


def _relative_entropy(L: Lagrangian, node: Node, weight: Weight) -> Finish:
    """a log(a / b) has the slopes z and -s, where s is at least weight exp(z / weight - 1)."""
    (a, b), shape, w = node.args, node.shape, positive(weight)
    z = L.conjugate(node, shape)
    L.add(a, z, shape)

    def least() -> Node:
        return cp.exp(full(divided(z, w) - Weight.of(), shape))

    if w is not None and b.is_constant() and b.is_nonneg():
        return lambda: [-Weight.of(least()).times(b).times(w).collapsed(shape, ())]
    s = L.conjugate(node, shape)
    L.add(b, -s, shape)
    if w is not None:
        return lambda: [least() <= full(divided(s, w), shape)]
    return lambda: [cp.ExpCone(*(full(part, shape) for part in (z - weight, weight, s)))]


def _log1p(L: Lagrangian, node: Node, weight: Weight) -> None:
    L.add(cp.log(1 + node.args[0]), weight, node.shape)


def _kl_div(L: Lagrangian, node: Node, weight: Weight) -> Finish:
    L.add(node.args[1] - node.args[0], weight, node.shape)
    return _relative_entropy(L, node, weight)


def _p_norm(L: Lagrangian, node: Node, weight: Weight) -> Finish | None:
    euclidean = _norm(lambda z, axis=None: cp.pnorm(z, 2, axis))
    return (euclidean if node.original_p == 2 else powers.p_norm)(L, node, weight)


def rule_for_any_atom(L: Lagrangian, node: Node, weight: Weight) -> Finish | None:
    return (
        RULES[kind(node)][0](L, node, weight)
        if kind(node) in RULES
        else through_cones(L, node, weight)
    )


def identity_for(atom: Node) -> str | None:
    """The conjugate that the atom's rule rests on, in LaTeX, for the weight c > 0."""
    square = kind(atom) == "quad_over_lin" and atom.args[1].is_constant()
    return SQUARE if square else RULES.get(kind(atom), (None, None))[1]


def _envelope(atom: str, where: str, rest: str = "", product: str = r"z^\top u") -> str:
    return rf"c\, {atom} = \max_{{{where or 'z'}}}\ {product} {rest}".rstrip()


SQUARE = _envelope(r"\|u\|^2", "", r"- \frac{\|z\|^2}{4 c}")
_SHARES, _MATRICES = r"z \ge 0,\ \sum_i z_i = c", r"\langle z, u \rangle"
_LARGEST = _envelope(r"\max_i u_i", _SHARES)
_SMALLEST = _envelope(r"(-\min_i u_i)", _SHARES, product=r"-z^\top u")
_LOG = _envelope(r"(-\log u)", "z > 0", r"+ c \log(z / c) + c", "-z u")
_RATIO = _envelope(r"u \log(u / v)", "", r"- c\, v \exp(z / c - 1)", "z u")
_EIGENVALUES = r"z \succeq 0,\ \operatorname{tr}(z) = c"

# Each atom's rule, and the identity that it rests on.
RULES: dict[str, tuple[Callable[[Lagrangian, Node, Weight], Finish | None], str | None]] = {
    **{name: (_from_the_table, a.identity) for name, a in ATOMS.items() if a.conjugate},
    "Power": (
        powers.power,
        _envelope("u^p", "", r"- c\, (p - 1) \left(\frac{z}{c p}\right)^{p / (p - 1)}", "z u"),
    ),
    "quad_over_lin": (
        powers.quad_over_lin,
        _envelope(r"\|u\|^2 / t", "", r"- \frac{t \|z\|^2}{4 c}"),
    ),
    "QuadForm": (
        quadratics.quad_form,
        _envelope(r"u^\top P u", "", r"- \frac{z^\top P^{-1} z}{4 c}"),
    ),
    "norm1": (_norm(cp.norm_inf), _envelope(r"\|u\|_1", r"\|z\|_\infty \le c")),
    "Pnorm": (_p_norm, _envelope(r"\|u\|_p", r"\|z\|_q \le c", r"\quad (1/p + 1/q = 1)")),
    "norm_inf": (_norm(cp.norm1), _envelope(r"\|u\|_\infty", r"\|z\|_1 \le c")),
    "abs": (_abs, _envelope("|u|", r"|z| \le c", product="z u")),
    "HuberAtom": (
        _huber,
        _envelope(r"\operatorname{huber}_M(u)", r"|z| \le 2 c M", r"- \frac{z^2}{4 c}", "z u"),
    ),
    "maximum": (_largest_of(1), _LARGEST),
    "minimum": (_largest_of(-1), _SMALLEST),
    "max": (_largest_entry(1), _LARGEST),
    "min": (_largest_entry(-1), _SMALLEST),
    "log_sum_exp": (
        _log_sum_exp,
        _envelope(r"\log \sum_i \exp(u_i)", _SHARES, r"- \sum_i z_i \log(z_i / c)"),
    ),
    "log": (_log, _LOG),
    "log1p": (_log1p, _LOG),
    "entr": (_entr, _envelope(r"u \log u", "", r"- c \exp(z / c - 1)", "z u")),
    "rel_entr": (_relative_entropy, _RATIO),
    "kl_div": (_kl_div, _RATIO),
    "GeoMean": (
        powers.geo_mean,
        _envelope(
            r"(-\operatorname{geomean}(u))",
            r"\operatorname{geomean}(z / p) \ge c",
            r"\quad \text{for the weights } p",
            r"-z^\top u",
        ),
    ),
    "sum_largest": (
        spectral.largest_entries,
        _envelope(r"\sum_{i \le k} u_{[i]}", r"0 \le z \le c,\ \sum_i z_i = c k"),
    ),
    "lambda_max": (
        spectral.largest_eigenvalues,
        _envelope(r"\lambda_{\max}(u)", _EIGENVALUES, product=_MATRICES),
    ),
    "lambda_sum_largest": (
        spectral.largest_eigenvalues,
        _envelope(
            r"\sum_{i \le k} \lambda_i(u)", rf"c I \succeq {_EIGENVALUES} k", product=_MATRICES
        ),
    ),
    "sigma_max": (
        spectral.matrix_norm(cp.normNuc),
        _envelope(r"\|u\|_2", r"\|z\|_* \le c", product=_MATRICES),
    ),
    "normNuc": (
        spectral.matrix_norm(cp.sigma_max),
        _envelope(r"\|u\|_*", r"\|z\|_2 \le c", product=_MATRICES),
    ),
    "log_det": (
        spectral.log_det,
        _envelope(
            r"(-\log\det u)",
            r"z \succeq 0",
            r"+ c \log\det(z / c) + c \operatorname{tr}(I)",
            f"-{_MATRICES}",
        ),
    ),
}
