"""No wrong answer, lost file or crash under default settings."""

import json
import os
import subprocess
import sys
import time

import cvxpy as cp
import numpy as np
import pytest
from conftest import close, load
from joblib import parallel_config
from scipy.optimize import linprog
from sklearn.exceptions import ConvergenceWarning
from test_files import hand_in

import linclf_opt as lo
from linclf_opt.solving import solvers

X, y = (part[50:] for part in load("iris"))


def run(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.filterwarnings("ignore:The classes are not separable")
@pytest.mark.parametrize("solver", [None, "CLARABEL"])
@pytest.mark.parametrize("method", ["lp", "max_margin"])
@pytest.mark.parametrize(
    ("points", "labels"),
    [
        (X * [1, 10, 100, 1000], y),
        (np.c_[X, X[:, 0]] + 1e4, y),
        (np.array([[0, 1], [1, 1], [2, 1], [3, 1.0]]), np.array([0, 1, 0, 1])),
        load("iris"),
    ],
    ids=["scaled", "repeated", "constant", "three classes"],
)
def test_on_overlapping_classes_the_perceptron_has_the_least_violation(
    points, labels, method, solver
):
    Z = lo.perceptron.signed_rows(points - points[0], labels)
    least = -linprog(-np.ones(len(Z)), A_eq=Z.T, b_eq=np.zeros(Z.shape[1]), bounds=(0, 1)).fun
    fitted = lo.Perceptron(method, solver=solver).fit(points, labels)
    w = np.c_[fitted.intercept_ + fitted.coef_ @ points[0], fitted.coef_].ravel()
    assert np.maximum(1 - Z @ w, 0).sum() == close(least) and fitted.objective_ == close(least)
    assert fitted.certificate_.verified and fitted.separable_ is False


def test_the_other_fallbacks_give_what_is_documented():
    with pytest.warns(ConvergenceWarning, match="least-violation"):
        assert (
            lo.Perceptron("max_margin")
            .fit(X * [1, 10, 100, 1000], y)
            .score(X * [1, 10, 100, 1000], y)
            == 0.98
        )
    with pytest.warns(ConvergenceWarning, match="still makes mistakes"):
        last = lo.Perceptron("update_rule", max_epochs=1).fit([[1], [2], [3]], [1, 0, 1])
    assert (last.intercept_[0], last.coef_[0, 0]) == (1, 2)  # (1, 1) - (1, 2) + (1, 3)
    for solver in (None, "CLARABEL"):
        ball = lo.SVDD(C=0.001, kernel="linear", solver=solver).fit(X)  # C < 1/n
        assert ball.center_ == close(X.mean(axis=0), 1e-4) and ball.radius_squared_ == 0
        wide = np.random.default_rng(0).normal(size=(12, 40)), np.arange(12) % 3
        for estimator in (
            lo.FisherDiscriminant(solver=solver),
            lo.LeastSquaresClassifier(solver=solver),
        ):
            assert estimator.fit(*wide).score(*wide) == 1 and estimator.certificate_.verified


@pytest.mark.parametrize("relation", [lo.equal, lo.at_most])
def test_each_entry_is_compared_on_its_own_scale(relation):
    assert lo.check_claim(lambda X: relation([1e12, 2], [1e12, 1])).verdict == "refuted"
    assert not lo.check_claim(lambda X: relation([1e17, 2], [1e17, 1]))
    empty = lo.check_claim(lambda X: relation([], 17))
    assert empty.verdict == "inconclusive" and "empty" in str(empty)
    assert lo.check_claim(lambda X: relation((X.T @ X) @ X.T, X.T @ (X @ X.T)))
    assert lo.check_claim(lambda X: relation(np.sign(X[X > 0]), 1))


def test_gradients_of_symmetric_matrices_jacobians_and_hessians():
    def S(rng, d):
        return np.eye(d + 1) + np.cov(rng.normal(size=(d + 1, 9)))

    def log_det(S):
        return 2 * np.log(np.diag(np.linalg.cholesky(S))).sum()

    assert lo.check_gradient(log_det, lambda S: np.linalg.inv(S), "S", S=S)
    assert lo.check_gradient(log_det, lambda S: 1 / S, "S", S=S).verdict == "refuted"
    w = {"w": lambda rng, d: rng.normal(size=d)}
    assert lo.check_gradient(
        lambda X, w: (X @ w) ** 2, lambda X, w: 2 * (X @ w)[:, None] * X, "w", **w
    )
    for factor, verdict in ((2, "consistent"), (1, "refuted")):
        hessian = lo.check_gradient(
            lambda X, w: 2 * X.T @ X @ w, lambda X, k: k * X.T @ X, "w", k=[factor], **w
        )
        assert hessian.verdict == verdict


@pytest.mark.parametrize("name", ["marks.csv", "marks.html"])
def test_a_report_replaces_only_a_page(name, tmp_path, command):
    hand_in(tmp_path / "alice", 2)
    (marks := tmp_path / name).write_text("name,mark\n")
    result = command("report", tmp_path / "alice", "--trials", 5, "--output", marks)
    assert result.exit_code == 2 and marks.read_text() == "name,mark\n"
    for _ in range(2):
        assert (
            command(
                "report", tmp_path / "alice", "--trials", 5, "-o", tmp_path / "page.html"
            ).exit_code
            == 0
        )


STUBBORN = "exec('while True:\\n try: sum(range(10**12))\\n except: pass')"


def test_no_loop_outlasts_the_time_limit(tmp_path, command):
    hand_in(tmp_path / "alice", 2, inside=STUBBORN)
    hand_in(tmp_path / "bob", 2)
    result = command(
        "report", tmp_path, "--time-limit", 1, "--trials", 5, "-o", tmp_path / "page.html"
    )
    assert result.exit_code == 2 and "line 8: still running" in result.stdout
    assert "Consistent on 5" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_what_c_code_prints_stays_out_of_json(tmp_path):
    hand_in(tmp_path / "alice", 2, inside="import ctypes; ctypes.CDLL(None).puts(b'Licence')")
    result = run("-m", "linclf_opt", "check", tmp_path, "--json", "--trials", 5)
    assert json.loads(result.stdout)["ok"]
    noisy = """
import ctypes, sys, linclf_opt.cli as cli, linclf_opt.solving.cvxpy_calls as cvxpy_calls
def run(*arguments, run=cvxpy_calls._run):
    ctypes.CDLL(None).puts(b"Licence"); print("Licence"); run(*arguments)
cvxpy_calls._run, sys.argv[1:] = run, "compare svdd iris --solver SCS --json".split()
cli.main()"""
    result = run("-c", noisy)
    assert "rows" in json.loads(result.stdout) and "Licence" in result.stderr


@pytest.mark.parametrize(
    "trouble",
    [
        "import numba.core.caching as c; c.CacheImpl._locator_classes = []",
        "import os; os.environ['NUMBA_DISABLE_JIT'] = '1'",
    ],
    ids=["nowhere to cache", "no JIT"],
)
def test_a_large_fit_needs_no_compiler_cache(trouble, tmp_path):
    fit = """
import numpy as np, linclf_opt as lo, linclf_opt.algorithms.jit as jit
jit.PATIENCE = 0
assert lo.SVDD().fit(np.random.default_rng(0).normal(size=(400, 3))).certificate_.proved"""
    result = run("-c", trouble + fit, NUMBA_CACHE_DIR=str(tmp_path))
    assert result.returncode == 0, result.stderr


def test_a_solver_with_no_limit_of_its_own_is_stopped_and_one_with_no_tol_says_so(monkeypatch):
    monkeypatch.setitem(solvers.DIALECTS, "SCS", solvers.Dialect())
    rng, w = np.random.default_rng(0), cp.Variable(20, name="w")
    fit = cp.Problem(cp.Minimize(cp.norm1(rng.normal(size=(90, 20)) @ w - 1)), [w <= 0.1])
    solved = lo.solve(fit, solver="SCS", time_limit=30, options={"eps": 1e-9})
    assert solved.certificate.proved and solved.value == close(lo.solve(fit).value)
    start, endless = time.perf_counter(), {"eps": 0, "max_iters": 10**9}
    assert lo.solve(fit, solver="SCS", time_limit=0.3, options=endless).status == "user_limit"
    assert time.perf_counter() - start < 20
    with pytest.raises(lo.NotApplicableError, match="cannot be given tol"):
        lo.solve(fit, solver="SCS", tol=1e-9)


@pytest.mark.parametrize("solver", ["GUROBI", "MOSEK", "GLPK", "SCIP"])
def test_tol_reaches_the_solvers_that_are_installed_apart(solver):
    assert "1e-07" in str(solvers.native_options(solver, 1e-7, None, {}))


def test_an_option_that_cvxpy_would_drop_is_refused():
    with pytest.raises(lo.InputError, match="does not pass the option 'speed'"):
        solvers.native_options("PROXQP", None, None, {"speed": 1})


def test_an_estimator_asks_for_fewer_digits_if_its_solver_breaks_down(monkeypatch):
    from linclf_opt.solving import cvxpy_calls

    def fussy(problem, solver, tol, options, run=cvxpy_calls._run):
        if tol < 1e-9:
            raise cp.SolverError("singular KKT matrix")
        run(problem, solver, tol, options)

    monkeypatch.setattr(cvxpy_calls, "_run", fussy)
    assert lo.SVDD(solver="CLARABEL").fit(X).certificate_.verified


def test_numpy_scalars_serve_as_options():
    options = {"tol": np.float32(1e-8), "time_limit": np.float32(9), "solver": "HIGHS"}
    assert lo.solve(lo.perceptron.least_violation, X=X, y=y, **options).value == close(5.6)


def test_joblibs_multiprocessing_backend_works():
    with parallel_config(backend="multiprocessing", n_jobs=2):
        assert lo.compare([lo.svdd.dual], X=X, C=0.1, solvers=["SMO", "CLARABEL"]).agree
