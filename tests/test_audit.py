from contextlib import suppress

import cvxpy as cp
import numpy as np
import own
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine

import linclf_opt as lo
from linclf_opt.algorithms.roots import root

rng = np.random.default_rng(0)
A, b, c = rng.normal(size=(12, 4)), rng.normal(size=12), rng.normal(size=4)
S = A.T @ A
FITS = A @ c


def minimise(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints))


def vector(n=4, **attributes):
    return cp.Variable(n, name="x", **attributes)


def square(**attributes):
    return cp.Variable((4, 4), name="x", **attributes)


# Each entry is a variable and the problem built on it.
PROBLEMS = {
    "lp": (vector, lambda x: minimise(c @ x, A @ x <= 1, cp.sum(x) == 0.1, x >= -3)),
    "nonneg": (lambda: vector(nonneg=True), lambda x: minimise(cp.sum_squares(A @ x - b))),
    "bounds": (lambda: vector(bounds=[-1, 2]), lambda x: minimise(c @ x)),
    "lasso": (vector, lambda x: minimise(cp.sum_squares(A @ x - b) + 3 * cp.norm1(x))),
    "chebyshev": (vector, lambda x: minimise(cp.norm_inf(A @ x - b))),
    "huber": (vector, lambda x: minimise(cp.sum(cp.huber(A @ x - b, 0.5)))),
    "hinge": (vector, lambda x: minimise(cp.sum(cp.pos(1 - A @ x)) + cp.norm(x))),
    "maximise": (vector, lambda x: cp.Problem(cp.Maximize(c @ x), [cp.quad_form(x, S) <= 2])),
    "soc": (vector, lambda x: minimise(c @ x, cp.SOC(5 + x[0], A @ x - b))),
    "entropy": (vector, lambda x: minimise(c @ x - cp.sum(cp.entr(x)), cp.sum(x) == 1)),
    "logistic": (vector, lambda x: minimise(cp.sum(cp.logistic(A @ x)) + cp.sum_squares(x))),
    "exp cone": (
        vector,
        lambda x: minimise(x[1] - 2 * x[0], cp.ExpCone(x[0], x[2], x[1]), x[2] == 1),
    ),
    "power cone": (
        vector,
        lambda x: minimise(-x[2], cp.PowCone3D(x[0], x[1], x[2], 0.3), x[0] + x[1] <= 1),
    ),
    "rotated cone": (
        vector,
        lambda x: minimise(x[0] + 2 * x[1], cp.RSOC(x[0], x[1], A[:, 2:] @ x[2:] - b)),
    ),
    "rotated cones": (
        square,
        lambda x: minimise(cp.sum(x[:2]), cp.RSOC(x[0], x[1], x[2:]), x[2:] == A[:2]),
    ),
    "cones by row": (square, lambda x: minimise(cp.sum(x), cp.SOC(1 + abs(b), A @ x, axis=1))),
    "power cones": (
        vector,
        lambda x: minimise(-x[3], cp.PowConeND(x[:3], x[3], [0.2, 0.3, 0.5]), cp.sum(x[:3]) <= 1),
    ),
    "geo_mean": (vector, lambda x: minimise(-cp.geo_mean(x), abs(c) @ x <= 1)),
    "3-norm": (vector, lambda x: minimise(cp.pnorm(A @ x - b, 3))),
    "sdp": (
        lambda: square(symmetric=True),
        lambda x: minimise(cp.trace(S @ x), x >> 0, cp.trace(x) == 1),
    ),
    "log_det": (lambda: square(PSD=True), lambda x: minimise(cp.trace(S @ x) - cp.log_det(x))),
    "nuclear": (square, lambda x: minimise(cp.normNuc(x) + cp.sum_squares(x - S / 9))),
    "exact fit": (vector, lambda x: minimise(cp.sum_squares(A @ x - FITS))),
    "exact fit, norm": (vector, lambda x: minimise(cp.norm(A @ x - FITS))),
    "exact fit, 1-norm": (vector, lambda x: minimise(cp.norm1(A @ x - FITS))),
    "zero at a bound": (vector, lambda x: minimise(cp.sum(x), x >= 0)),
    "feasibility": (vector, lambda x: minimise(0, A @ x <= FITS + 1, cp.sum(x) == c.sum())),
}


def build(name):
    variable, problem = PROBLEMS[name]
    return problem(variable())


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_right_answer_is_verified_and_left_alone(name):
    problem = build(name)
    problem.solve(solver="CLARABEL")
    before = problem.variables()[0].value.copy()
    certificate = lo.audit(problem)
    assert certificate.verified, certificate
    assert np.array_equal(problem.variables()[0].value, before)
    assert lo.solve(build(name)).value == pytest.approx(problem.value, rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_moved_point_is_not_verified(name):
    problem = build(name)
    problem.solve(solver="CLARABEL")
    x = problem.variables()[0]
    x.save_value(x.value * 1.02 + 0.03)
    assert not lo.audit(problem).verified


@pytest.mark.parametrize("factor", [-1, 0, 1.1])
@pytest.mark.parametrize("name", ["lp", "maximise", "soc", "entropy", "sdp", "exp cone"])
def test_wrong_multipliers_are_not_verified(name, factor):
    problem = build(name)
    problem.solve(solver="CLARABEL")
    for dual in problem.constraints[0].dual_variables:
        dual.save_value(factor * dual.value)
    assert not lo.audit(problem).verified


def test_the_failing_constraint_is_named():
    x = vector()
    problem = minimise(cp.sum(x), (x >= 1).set_label("floor"), (x <= 9).set_label("ceiling"))
    problem.solve()
    x.value = np.array([0.5, 1.5, 1, 1])  # the same objective
    assert "floor" in lo.audit(problem).reason


def ball(X, C=0.1):
    a, r, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(X), nonneg=True)
    return minimise(r + C * cp.sum(xi), cp.sum_squares(X - a[None], axis=1) <= r + xi)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("scale", [1, 1e-8])
def test_a_false_optimal_on_wine_is_caught(scale):
    X, y = load_wine(return_X_y=True)
    problem = ball(X[y == 0] * scale)
    problem.solve(solver="SCS")
    assert abs(problem.value / (163821.8 * scale**2) - 1) > 1e-4
    assert not lo.audit(problem).verified


@pytest.mark.parametrize("solver", ["CLARABEL", "SCS", "HIGHS", "SCIPY"])
def test_true_claims_of_infeasible_and_unbounded_are_proved(solver):
    x = vector()
    for problem in (minimise(c @ x, x >= 1, cp.sum(x) <= 3), minimise(cp.sum(x), x <= 1)):
        problem.solve(solver=solver)
        assert lo.audit(problem).verified


def test_an_unbounded_cone_problem_is_proved():
    a, r, xi = cp.Variable(4), cp.Variable(nonneg=True), cp.Variable(12)
    problem = minimise(r + cp.sum(xi) / 2, cp.sum_squares(A - a[None], axis=1) <= r + xi)
    solution = lo.solve(problem)
    assert solution.value == -np.inf


@pytest.mark.parametrize("gap", [1e-8, 1e-10, 1e-12])
def test_a_false_claim_of_infeasible_is_not_verified(gap):
    Z = np.array([[-1, 0, 0], [-1, -2, -2], [1, 1, 1 + gap], [1, 0, 2]])
    x = vector(3)
    problem = minimise(0, Z @ x >= 1)
    problem.solve(solver="SCS")
    assert problem.status.startswith("infeasible")
    assert not lo.audit(problem).verified


def test_what_cannot_be_judged_says_why():
    x = vector(2)
    assert "not been solved" in lo.audit(minimise(cp.norm(x))).reason
    whole = minimise(cp.sum(n := vector(integer=True)), n >= 0.5)
    whole.solve()
    assert "integer" in lo.audit(whole).reason
    saddle = minimise(cp.quad_form(x, cp.psd_wrap(np.diag([1, -1e-3]))), cp.abs(x) <= 1)
    saddle.solve(solver="CLARABEL")
    assert "indefinite" in lo.audit(saddle).reason


def test_a_far_optimum_is_not_mistaken_for_a_near_one_or_for_none():
    x, X = cp.Variable(), cp.Variable((2, 2), PSD=True)
    traps = [
        (minimise(cp.inv_pos(x), x <= 1e9), 1e-9),
        (minimise(cp.exp(x), x >= 45), np.exp(45)),
        (minimise(cp.norm(cp.hstack([x, 1]) ** 2, 1), x >= 1e9), 1e18),
        (minimise(X[0, 0] + 1, X[0, 0] == 0, X[0, 1] == 1e-4), np.inf),
    ]
    for problem, optimum in traps:
        for solver in ("CLARABEL", "SCS"):
            solution = lo.solve(problem, solver=solver, tol=1e-9, time_limit=0.5)
            assert not solution.verified or solution.value == pytest.approx(
                optimum, rel=1e-5, abs=0
            )


@pytest.mark.parametrize("atom", [cp.inv_pos, lambda x: cp.power(x, 3)])
def test_a_point_outside_an_atoms_domain_is_infeasible(atom):
    x = cp.Variable()
    problem = minimise(0, atom(x) <= 2)
    problem.solve()
    x.value = -5
    assert "domain" in lo.audit(problem).reason


def test_thousands_of_active_constraints_are_repaired():
    draw = np.random.default_rng(1)
    t = draw.choice([-1.0, 1.0], 4000)
    X = draw.normal(size=(4000, 20)) + 0.1 * t[:, None]
    w, bias, xi = cp.Variable(20), cp.Variable(), cp.Variable(4000, nonneg=True)
    svm = minimise(cp.sum_squares(w) / 2 + cp.sum(xi), cp.multiply(t, X @ w + bias) >= 1 - xi)
    assert lo.solve(svm, solver="CLARABEL").verified


def test_optima_at_which_the_variables_vanish():
    X, y = load_diabetes(return_X_y=True)
    w = cp.Variable(10)
    assert lo.solve(minimise(cp.sum_squares(X @ w - y) + 1e4 * cp.norm1(w))).value == pytest.approx(
        y @ y
    )
    separable = lo.perceptron.least_violation(*load_breast_cancer(return_X_y=True))
    assert lo.solve(separable).value == pytest.approx(0, abs=1e-9)


def test_unusual_but_right_answers_are_verified():
    x, D = vector(2), cp.Variable((2, 2), diag=True)
    for problem in (
        minimise(cp.sum(x), x >= 1, x <= np.array([np.inf, 3])),
        minimise(cp.trace(D), cp.diag(D) >= 1),
        minimise(cp.sum(cp.huber(x - [1, 2]))),
        minimise(cp.sum_squares(x), cp.norm(x) <= 1, x >= 5),
        minimise(cp.sum(cp.exp(x)), cp.sum_squares(x) <= 1, x >= 5),
    ):
        problem.solve()
        assert lo.audit(problem).verified, lo.audit(problem)
        assert lo.solve(problem).value == pytest.approx(problem.value, abs=1e-6)


@pytest.mark.parametrize("table", [("iris", 1e3), ("wine", 1), ("breast_cancer", 1)], ids=str)
@pytest.mark.parametrize("formulation", own.FORMULATIONS, ids=lambda f: f.__name__)
def test_a_users_formulation_on_raw_data_is_solved(formulation, table):
    assert own.outcome(formulation, *own.data(*table)) == "proved"


@pytest.mark.parametrize(
    ("solver", "condition"), [(None, True), ("CLARABEL", False), ("SCS", False)]
)
def test_what_cvxpy_rounds_is_judged_as_written(solver, condition):
    x, best = vector(2), (1.001 / 1.0004) ** 2500
    traps = [
        (minimise(-x[1], cp.quad_form(x, np.diag([1e6, 1e-6])) <= 1), -1000),
        (minimise(cp.power(x[0], 1.0004) - 1.001 * x[0], x >= 0), best**1.0004 - 1.001 * best),
        (minimise(-cp.geo_mean(x, [0.3333, 0.6667]), x <= [1, 1e4]), -(1e4**0.6667)),
        (minimise(cp.pnorm(x, 1.3335), x >= 1), 2 ** (1 / 1.3335)),
    ]
    for problem, optimum in traps:
        solution = lo.solve(problem, solver=solver, condition=not solver, time_limit=2)
        assert not solution.verified or solution.value == pytest.approx(optimum, rel=2e-6)


def test_a_large_sparse_form_is_tested_for_convexity():
    x, diagonal = vector(20_000), np.ones(20_000)
    for last, verified in ((1, True), (-1e-3, False)):
        diagonal[-1] = last
        form = cp.quad_form(x, cp.psd_wrap(sp.diags_array(diagonal, format="csc")))
        assert lo.solve(minimise(form + 1, cp.abs(x) <= 1), solver="CLARABEL").verified == verified


@pytest.mark.parametrize("shift", [0, 1e4, 1e6])
def test_shifted_data_do_not_excuse_a_point_outside_its_cone(shift):
    x, r = vector(), cp.Variable()
    problem = minimise(r, cp.SOC(r * np.ones(12), A + shift - x[None], axis=1))
    problem.solve(solver="CLARABEL")
    assert lo.audit(problem).verified
    x.value = x.value + [0.01, 0, 0, 0]
    assert "feasibility" in lo.audit(problem).reason


def test_a_large_entry_does_not_excuse_a_small_ones_sign():
    x = vector(2)
    problem = minimise(x[0], x >= 0, x[0] >= 1e8)
    problem.solve(solver="HIGHS")
    assert lo.audit(problem).verified
    x.value = [1e8, -0.05]
    assert "feasibility" in lo.audit(problem).reason


def test_unusual_atoms_end_in_a_verdict():
    x, s = vector(2), cp.Variable(nonneg=True)
    hidden = minimise(cp.sum(x) + cp.transforms.indicator([x >= 1]))
    perspective = minimise(cp.perspective(cp.sum_squares(x), s), x[None] >= 1, s <= 2)
    hidden.solve()
    assert "indicator is not covered" in lo.audit(hidden).reason
    perspective.solve(solver="CLARABEL")
    assert lo.audit(perspective).verified
    x.value = [0, 1]
    assert "constraint 0" in lo.audit(perspective).reason


def test_drifting_far_does_not_pass_for_meeting_a_cone():
    x = vector(2)
    traps = [
        (minimise(x[0], cp.norm(x) <= x[1], x[0] >= -1), 0),
        (minimise(x[0], cp.norm(cp.hstack([x[1], 1])) <= x[1], x[0] >= 1), np.inf),
        (minimise(-cp.log(x[0])), -np.inf),
        (minimise(-cp.sqrt(x[0])), -np.inf),
        (minimise(x[0], cp.square(x[0]) <= x[1]), -np.inf),
        (minimise(1 + cp.inv_pos(x[0])), 1),
    ]
    for problem, optimum in traps:
        with suppress(lo.NotVerifiedError):
            assert lo.solve(problem, time_limit=0.5).value == pytest.approx(optimum, abs=1e-6)


def test_a_form_is_judged_by_its_true_sign_however_small():
    x = vector(2)
    for size in (0, 1e-11):
        concave = minimise(-cp.sum(x), cp.quad_form(x, -size * np.eye(2)) >= -1, x <= 1)
        assert lo.solve(concave).value == pytest.approx(-2)
    for matrix in (np.diag([1e8, -1e-6]), -1e-11 * np.eye(2)):
        saddle = minimise(cp.quad_form(x, cp.psd_wrap(matrix)) + 1, cp.abs(x) <= 1e6)
        assert not lo.solve(saddle, solver="CLARABEL").verified


def test_a_banded_form_keeps_a_sparse_root():
    path = np.diff(np.eye(200), axis=0)
    R = root(path.T @ path)
    assert len(R) == 199 and np.count_nonzero(R) < 600 and np.allclose(R.T @ R, path.T @ path)


@pytest.mark.parametrize("p", [2.0, 4.0])
def test_an_even_power_typed_as_a_float_allows_a_negative_base(p):
    x = cp.Variable(name="x")
    solution = lo.solve(cp.Problem(cp.Minimize(x**p + p * x)))
    assert solution.certificate.proved and solution.value == pytest.approx(1 - p)
