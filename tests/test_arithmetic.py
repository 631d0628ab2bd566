"""What proofs trust, against exact fractions and Arb."""

from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from flint import arb, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st

from linclf_opt.algorithms import kernels
from linclf_opt.arithmetic import matrices
from linclf_opt.arithmetic.definite import allowed_lift, distance_to_solution, is_semidefinite
from linclf_opt.arithmetic.numbers import LIBRARY, Exact, Interval, is_own_decimal
from linclf_opt.certificates.affine import Reader

floats = st.floats(-1e30, 1e30) | st.integers(-9, 9).map(float) | st.sampled_from([0.1, 1e-200])


def encloses(interval, exact):
    middle, radius = Fraction(interval.middle.item()), Fraction(interval.radius.item())
    return abs(exact - middle) <= radius


@given(floats, floats, floats)
def test_an_interval_holds_the_result_for_the_shortest_decimals(a, b, c):
    (x, y, z) = map(Interval.of_decimals, (a, b, c))
    (p, q, r) = (Fraction(str(v)) for v in (a, b, c))
    assert encloses(x * y - z, p * q - r) and encloses((x + y) * (y - z), (p + q) * (q - r))
    if abs(b) > 1e-100:
        assert encloses(x / y, p / q)
    assert not is_own_decimal(np.array(a)) or p == Fraction(a)


@given(st.lists(floats, min_size=1, max_size=30))
def test_a_sum_is_enclosed_and_loses_almost_nothing(terms):
    total = Interval(terms).sum()
    assert encloses(total, exact := sum(map(Fraction, terms)))
    assert total.radius <= 2e-16 * abs(exact) + 1e-28 * sum(map(abs, terms))


def test_the_functions_that_proofs_assume_accurate_are(monkeypatch):
    monkeypatch.setattr(ctx, "prec", 200)
    rng = np.random.default_rng(0)
    x = np.r_[
        rng.uniform(0, 45, 1500), 10 ** rng.uniform(-30, 0, 500), 1 + rng.normal(size=200) / 1e6
    ]
    pairs = [(np.log(x), arb.log, LIBRARY), (np.exp(-x), lambda v: (-v).exp(), LIBRARY)]
    pairs.append((kernels._expm1.function(-x), lambda v: (-v).expm1(), kernels.EXPM1))
    for ours, exact, error in pairs:
        assert all(
            abs(arb(a) / exact(arb(v)) - 1) < error / 2 for a, v in zip(ours, x, strict=True)
        )


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("seed", range(8))
def test_definiteness_is_decided_to_the_last_few_bits(seed, form):
    rng = np.random.default_rng(seed)
    root = rng.integers(-9, 10, (11, 12)).astype(float) * 2.0 ** rng.integers(-20, 20, 12)
    singular, diagonal = root.T @ root, np.sum(root**2, axis=0)
    M, zero = form(singular), form(0 * singular)
    assert is_semidefinite(M, zero, allowed_lift(M))
    assert not is_semidefinite(M, zero, -1e-17 * diagonal)
    assert not is_semidefinite(M, form(1e-9 * np.diag(diagonal)), 1e-10 * diagonal)


def test_the_distance_to_a_solution_is_bounded_only_at_full_rank():
    rng = np.random.default_rng(0)
    E, r = rng.normal(size=(5, 9)), rng.random(5)
    shortest = np.linalg.norm(np.linalg.pinv(E) @ r)
    assert shortest <= distance_to_solution(E, 0 * E, r) < 200 * shortest
    assert distance_to_solution(E, abs(E), r) == np.inf
    E[4] = E[0] + E[1]
    assert distance_to_solution(E, 0 * E, r) == np.inf


def expressions(rng):
    def data(*shape):
        return rng.integers(-3, 4, shape).astype(float)

    s, v, M, T = (cp.Variable(shape) for shape in ((), 3, (3, 4), (2, 3, 4)))
    S, D = cp.Variable((3, 3), symmetric=True), cp.Variable((3, 3), diag=True)
    p = cp.Parameter((2, 3), value=data(2, 3))
    yield from (s * data(2, 3) + v, M + v[:, None], data(3) @ v, v @ data(3, 2), data(2, 3) @ M)
    yield from (M @ data(4), data(3) @ M, M @ data(4, 2), p @ M, (p @ p.T) @ data(2, 3) @ v)
    yield from (data(2, 2, 3) @ T, T @ data(4, 2), data(2, 3) @ T, data(2, 2, 3) @ M, T @ data(4))
    yield from (data(3) @ T, v @ data(2, 3, 2), data(2, 2, 3) @ v, sp.csr_array(data(2, 3)) @ M)
    yield from (M / 4, v / np.array([1, 2, 4]), cp.multiply(sp.csr_array(data(3, 4)), M), -M.T)
    yield from (cp.sum(T, axis=a, keepdims=k) for a in (None, 0, -1, (0, 2)) for k in (False, True))
    yield from (M[::-1, 1:3], M[[0, 2], [1, 1]], M[data(3, 4) > 0], v[None], T[1, :, ::2])
    yield from (M.reshape((2, 6), order=order) for order in "CF")
    yield from (cp.hstack([v, s, 1]), cp.vstack([M, M[0]]), cp.concatenate([T, T], axis=1))
    yield from (cp.diag(v, 1), cp.diag(S, -1), cp.upper_tri(S), cp.trace(S + D), S @ data(3), D)
    yield from (cp.kron(data(2, 3), M), cp.kron(M, data(2, 2)), cp.convolve(data(4), v), cp.diff(M))
    yield from (cp.transpose(T, (1, 2, 0)), cp.broadcast_to(v, (2, 3)), cp.trace(data(4, 3) @ M))


def test_every_affine_atom_is_read_as_cvxpy_evaluates_it():
    rng = np.random.default_rng(0)
    for expression in expressions(rng):
        read = Reader()
        matrix = read(expression)
        x = np.r_[1, rng.integers(-9, 10, read.width - 1)].astype(float)
        for variable, columns in read.variables.values():
            variable.save_value(np.asarray(np.r_[0, x[1:]][columns]))
        expected = np.ravel(sp.csr_array(e).toarray() if sp.issparse(e := expression.value) else e)
        assert np.array_equal(matrix.times(Interval(x)).middle, expected), expression
        assert list(matrix.times(Exact.of_floats(x)).values * 4) == [*map(int, 4 * expected)]


def test_reading_loses_nothing_to_cancellation():
    x = cp.Variable()
    assert list(Reader()(1e16 * x + x - 1e16 * x).entries.exact.values) == [1]
    assert list(Reader()(0.1 * x + 0.2 * x - x / 3).entries.exact.values) == [fmpq(-1, 30)]


def test_a_large_product_encloses_the_exact_one(monkeypatch):
    A, B = np.random.default_rng(0).normal(size=(2, 12, 12))
    product = A @ (B @ cp.Variable(12))
    exact = Reader()(product).entries.exact.values
    monkeypatch.setattr(matrices, "MOST_PRODUCTS", 0)
    entries = Reader()(product).entries
    assert not entries.has_fractions
    assert all(encloses(entries.interval[i], Fraction(str(e))) for i, e in enumerate(exact))
