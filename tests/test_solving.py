import json
import subprocess
import sys
import tracemalloc

import battery
import cvxpy as cp
import numpy as np
import pytest
from conftest import close, load

import linclf_opt as lo
from linclf_opt.expressions.tree import backend
from linclf_opt.solving.solvers import installed

SETOSA = load("iris")[0][:50]
X, y = load("iris")


def dual_with(linear_term):
    def mine(X, C):
        alpha = cp.Variable(len(X), name="alpha")
        gain = linear_term(X) @ alpha - cp.sum_squares(X.T @ alpha)
        return cp.Problem(cp.Maximize(gain), [cp.sum(alpha) == 1, alpha >= 0, alpha <= C])

    return mine


right, wrong = dual_with(lambda X: (X**2).sum(axis=1)), dual_with(lambda X: np.ones(len(X)))


def test_the_hostile_battery():
    solves = battery.run(seed=0, rounds=36)
    counts = battery.table(solves).loc["all"]
    assert counts["solves"] >= 1000 and counts["yet `optimal`"] > 50
    assert counts["yet verified"] == 0
    assert counts["and verified"] >= 0.99 * counts["within 1e-8"]


def test_a_users_formulation_is_compared_with_ours():
    assert lo.compare([lo.svdd.primal, lo.svdd.dual, right], X=SETOSA, C=0.1).agree
    result = lo.compare([lo.svdd.primal, wrong], X=SETOSA, C=0.1)
    assert not result.agree and "-30.478" in result.summary
    assert not lo.compare([right, wrong], X=SETOSA, C=0.1).agree
    frame = result.to_frame()
    assert {"status", "verdict", "value", "distance", "seconds"} <= set(frame.columns)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["agree"] is False


def test_failures_are_rows_and_text_stays_text():
    @lo.formulation(name="<b>[red]\x1b")
    def broken(X):
        raise ZeroDivisionError("<i>oops")

    result = lo.compare([lo.svdd.primal, broken], X=SETOSA, C=0.1)
    verdicts = {(row.formulation, row.solver): row.verdict for row in result.rows}
    assert verdicts["svdd.primal", "OSQP"] == "not applicable"
    assert result.rows[-1].verdict == "failed" and not result.agree
    assert "<b>[red]\\x1b" in repr(result) and "<i>" not in result._repr_html_()


def test_as_written_shows_what_conditioning_buys():
    data = {"X": load("wine")[0][:59], "C": 0.1, "solver": "SCS"}
    raw = lo.solve(lo.svdd.primal, condition=False, options={"max_iters": 2000}, **data)
    assert raw.solver == "SCS" and not raw.verified and abs(raw.value / 163821.8 - 1) > 0.01
    assert lo.solve(lo.svdd.primal, tol=1e-9, **data).verified


@pytest.mark.parametrize("solver", installed())
def test_tol_and_time_limit_work_on_every_solver(solver):
    data = {"X": [[0], [1], [2]], "y": [0, 1, 0], "solver": solver}
    assert lo.solve(lo.perceptron.least_violation, tol=1e-9, time_limit=30, **data).value == close(
        2, 1e-8
    )


@pytest.mark.parametrize("solver", ["CLARABEL", "SCS", "OSQP", "HIGHS"])
def test_a_time_limit_stops_the_solver(solver):
    solution = lo.solve(lo.svdd.dual, X=load("digits")[0], C=0.01, solver=solver, time_limit=1e-6)
    assert not solution.verified and "time limit" in solution.certificate.reason


def test_a_size_limit_is_met_before_any_large_allocation():
    points, labels = np.random.default_rng(0).normal(size=(6000, 101)), np.arange(6000) % 2
    too_large = [
        (lo.svdd.primal, {"C": 0.1, "kernel": "rbf"}),
        (lo.fisher.sdp, {"y": labels}),
        (lo.generative.likelihood, {"y": labels}),
        (lo.perceptron.feasibility, {"y": np.arange(6000) % 10}),
    ]
    tracemalloc.start()
    for formulation, data in too_large:
        with pytest.raises(lo.NotApplicableError, match="[Uu]se "):
            lo.solve(formulation, X=points, solver="CLARABEL", **data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * points.nbytes


def test_an_unverified_default_solve_raises():
    with pytest.raises(lo.NotVerifiedError, match="No solver gave a verified answer"):
        lo.solve(right, X=SETOSA + 1e9, C=0.1)


@pytest.mark.parametrize(
    ("formulation", "data", "message"),
    [
        (lo.svdd.dual, {"X": [[1, np.nan]], "C": 1}, "NaN at row 0, column 1"),
        (right, {"X": [[1, np.inf]], "C": 1}, "infinity at row 0"),
        (lo.svdd.dual, {"X": np.zeros((0, 2)), "C": 1}, "no rows"),
        (lo.svdd.dual, {"X": [1, 2], "C": 1}, "reshape"),
        (lo.svdd.dual, {"X": X, "C": 0}, "C must be a positive number"),
        (lo.svdd.dual, {"X": X}, "missing a required argument: 'C'"),
        (lo.svdd.dual, {"X": X, "C": 1, "kernal": "rbf"}, "no option 'kernal'"),
        (lo.svdd.dual, {"X": [[1, 2], [2, 1]], "C": 1, "kernel": "precomputed"}, "indefinite"),
        (lo.svdd.dual, {"X": X, "C": 1, "solver": "NOPE"}, "not installed"),
        (lo.svdd.dual, {"X": X, "C": 1, "solver": "SCS", "options": {"nope": 1}}, "rejected"),
        (lo.svdd.primal, {"X": X, "C": 1, "solver": "OSQP"}, "does not take"),
        (lo.svdd.dual, {"X": np.eye(6000, 2), "C": 1, "kernel": "rbf", "solver": "SCS"}, "lo.SVDD"),
        (lo.fisher.qp, {"X": X, "y": np.ones(150)}, "only one class"),
        (lo.fisher.qp, {"X": X, "y": y[:9]}, "150 rows but y has 9"),
        (lo.fisher.qp, {"X": X, "y": y}, "two classes"),
        (lo.least_squares.primal, {"X": [[1, 2], [3]], "y": [0, 1]}, "equal length"),
        (lo.least_squares.primal, {"X": X * 1e-170, "y": y}, "Rescale"),
        (lo.least_squares.primal, {"X": X * 1e170, "y": y}, "Rescale"),
    ],
)
def test_bad_input_names_its_cause(formulation, data, message):
    with pytest.raises(lo.InputError, match=message):
        lo.solve(formulation, **data)


def test_nan_in_a_problem_is_bad_input():
    with pytest.raises(lo.InputError, match="NaN"):
        lo.solve(cp.Problem(cp.Minimize(cp.sum_squares(cp.Variable(2) - [np.nan, 1]))))


def test_a_failure_gives_the_solvers_own_reason():
    options = {"min_terminate_step_length": 0.999}
    solution = lo.solve(lo.svdd.primal, X=X, C=0.1, solver="CLARABEL", options=options)
    assert "InsufficientProgress" in solution.certificate.reason


@pytest.mark.parametrize("solver", ["SCS", "OSQP"])
def test_ctrl_c_is_not_lost_in_a_solver_that_catches_it(solver):
    code = f"""
import os, signal, subprocess, cvxpy as cp, numpy as np, linclf_opt as lo
signal.signal(signal.SIGINT, signal.default_int_handler)
A, x, solve = np.random.default_rng(0).normal(size=(200, 50)), cp.Variable(50), lo.solve
problem = cp.Problem(cp.Minimize(cp.norm1(A @ x - 1)))
subprocess.Popen(f"sleep 1; kill -INT {{os.getpid()}}", shell=True)
most = {{"max_iters" if "{solver}" == "SCS" else "max_iter": 10**9}}
solve(problem, solver="{solver}", tol=1e-30, time_limit=20, options=most)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stderr.endswith("KeyboardInterrupt\n")


def test_one_solvers_proof_shows_another_wrong():
    x = cp.Variable(2)
    rows = lo.compare([cp.Problem(cp.Minimize(x[0]), [x[1] >= 1, x[1] <= 0])]).rows
    assert {(row.status, row.verdict) for row in rows if row.solver in ("CLARABEL", "SCS")} == {
        ("infeasible", "verified"),
        ("unbounded", "wrong"),
    }


def test_highs_is_spared_a_qp_that_it_cannot_finish():
    points, labels = np.random.default_rng(0).normal(size=(5000, 2)), np.arange(5000) % 2
    solution = lo.solve(lo.least_squares.dual, X=points, y=labels, solver="HIGHS")
    assert "9,994 free directions" in solution.certificate.reason


def test_only_a_tall_broadcast_leaves_cvxpys_default_compiler():
    points, labels = np.random.default_rng(0).normal(size=(1200, 2)), np.arange(1200) % 3
    tall = lo.logistic.primal(points, labels)
    assert backend(tall) == "COO" and backend(lo.least_squares.primal(points, labels)) is None
    assert lo.solve(tall).value == close(lo.solve(lo.logistic.primal, X=points, y=labels).value)
