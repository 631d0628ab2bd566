import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from conftest import cases, load
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import linclf_opt as lo


def recheck(proof):
    """In a Python that cannot see any installed package."""
    return subprocess.run([sys.executable, "-I", "-S"], input=proof.script(), text=True).returncode


@cases("separability")
def test_cases(case):
    proof, expected = lo.separability(case["X"], case["y"]), case["expected"]
    assert proof.separable is expected["separable"]
    assert proof.verify() and recheck(proof) == 0
    if "common_point" in expected:
        assert proof.common_point == tuple(Fraction(str(v)) for v in expected["common_point"])
    solution = lo.solve(lo.perceptron.feasibility, X=case["X"], y=case["y"])
    assert (solution.status == "optimal") is expected["separable"]


def test_published_answers():
    X, y = load("iris")
    assert lo.separability(X, y == 0).separable
    assert lo.separability(*load("breast_cancer")).separable
    proof = lo.separability(X[50:], y[50:])
    assert proof.separable is False and len(proof.multipliers) <= 6
    shares = {77: 226, 83: 238, 126: 157, 127: 56, 129: 51, 133: 200}
    published = {row - 50: Fraction(share, 464) for row, share in shares.items()}
    assert replace(proof, multipliers=published).verify()


def test_a_false_proof_fails_both_checks():
    X, y = load("iris")
    good, bad = lo.separability(X, y == 0), lo.separability(X[50:], y[50:])
    row = next(iter(bad.multipliers))
    forgeries = [
        replace(good, bias=good.bias + 100),
        replace(good, weights=(0, 0, 0, 0), bias=0),
        replace(
            bad, multipliers=bad.multipliers | {row: bad.multipliers[row] + Fraction(1, 10**30)}
        ),
        replace(bad, multipliers=dict.fromkeys(bad.multipliers, Fraction(0))),
    ]
    for forgery in forgeries:
        assert not forgery.verify() and recheck(forgery) != 0


@given(st.integers(0, 10**6), st.sampled_from([0, 1e9]), st.sampled_from([1, 2.0**-40, 2.0**40]))
def test_agrees_with_an_lp_on_the_undisguised_points(seed, shift, scale):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(2, 12), rng.integers(1, 5)
    X, t = rng.integers(-2, 3, (n, d)), np.arange(n) % 2 * 2 - 1
    peer = linprog(
        np.zeros(d + 1), -t[:, None] * np.c_[X, np.ones(n)], -np.ones(n), bounds=(None, None)
    )
    proof = lo.separability(
        [[(int(v) + Fraction(shift)) * Fraction(scale) for v in x] for x in X], t
    )
    assert proof.separable is (peer.status == 0) and proof.verify()
    assert len(proof.multipliers or ()) <= d + 2


@pytest.mark.parametrize("gap", [1e-9, -1e-9, 1e-13, -1e-13])
def test_a_thin_oblique_gap_among_many_points(gap):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(3000, 6))
    y = X.sum(axis=1) > 0
    corners = np.eye(6) - np.roll(np.eye(6), 1, axis=1)
    X, y = np.vstack([X, corners, np.full((1, 6), gap)]), np.r_[y, [False] * 6, True]
    proof = lo.separability(X, y)
    assert proof.separable is (gap > 0) and proof.verify()


def test_numbers_are_read_as_typed():
    stamps = 1_700_000_000_000_000_000 + np.arange(4)[:, None]  # one float, four integers
    assert lo.separability(stamps, [0, 0, 1, 1]).separable
    segment = np.array([[0, 0], [1, 3], [0.1, 0.3], [1, 0]], dtype=np.float32)
    assert lo.separability(segment, [0, 0, 1, 1]).separable is False


def test_the_larger_label_is_positive():
    proof = lo.separability([[0], [1]], ["yes", "no"])
    assert proof.bias > 0 > proof.weights[0] + proof.bias


def test_it_says_when_it_cannot_decide():
    proof = lo.separability([[0], [1], [2]], [0, 1, 0], time_limit=1e-12)
    assert proof.separable is None and not proof.verify() and "undecided" in repr(proof)
