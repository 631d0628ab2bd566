from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from conftest import cases, close, load
from scipy.optimize import linprog
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import OneClassSVM

import linclf_opt as lo
from linclf_opt.methods.catalogue import METHODS
from linclf_opt.support.calls import accepted

ROUTES = [None, "CLARABEL"]
FORMULATIONS = [(m, f) for m in METHODS for f in m.formulations]


def solve(formulation, solver, **data):
    solver = None if formulation.statement else solver
    solution = lo.solve(formulation, solver=solver, tol=1e-11, **data)
    assert solution.verified, solution
    return solution


def data_for(method, X, y):
    return {"X": X, "y": y} if method.labelled else {"X": X, "C": 0.1}


def test_the_hard_margin_of_raw_data_is_proved():
    X, y = load("breast_cancer")
    primal = lo.solve(lo.svm.hard_primal, X=X, y=y)
    dual = lo.solve(lo.svm.hard_dual, solver="CLARABEL", X=X, y=y)
    assert primal.certificate.proved
    assert primal.value == pytest.approx(dual.value, rel=2e-6)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_all_routes_agree_on_raw_data(method, name):
    X, y = load(name)
    for labels in (y, y == 0)[: 1 + (y.max() > 1)]:
        if not method.takes(labels):
            continue
        data = data_for(method, X, labels)
        tuned = [name for f in method.formulations for name in f.algorithms]
        settings = method.settings(X, {k: v for k, v in data.items() if k not in "Xy"})
        # Clarabel's defaults miss the hard margin of raw data, which has its own test.
        routes = [f for f in method.formulations if f is not lo.svm.hard_primal]
        result = lo.compare(routes, solvers=["CLARABEL", *tuned], **data | settings)
        assert result.agree, result
        assert all(row.distance <= 1e-6 for row in result.rows if row.verified)


@pytest.mark.parametrize(("shift", "scale"), [(1e8, 1), (0, 1e-8)])
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_svdd_ignores_shift_and_scale(name, shift, scale):
    X, _ = load(name)
    plain = lo.solve(lo.svdd.dual, X=X, C=0.1).value
    for f, solver in product((lo.svdd.primal, lo.svdd.dual), ROUTES):
        assert solve(f, solver, X=X * scale + shift, C=0.1).value == close(plain * scale**2)


@pytest.mark.parametrize(
    "f", [f for _, f in FORMULATIONS if f.algorithms], ids=lambda formulation: formulation.name
)
@pytest.mark.parametrize("positive", [0, 1])
def test_a_tuned_answer_solves_the_problem_as_stated(f, positive):
    X, y = load("iris")
    data = {"X": X[::3], "y": y[::3] == positive, "C": 0.3}
    data = accepted(lambda X, C: 0, data) if "svdd" in f.name else data
    data = accepted(f, data) | ({"kernel": "rbf"} if "one_class" in f.name else {})
    solution, problem = lo.solve(f, **data), f(**data)
    if not solution.values:
        assert problem.solve(solver="CLARABEL") == solution.value
        return
    for variable in problem.variables():
        variable.value = solution[variable.name()]
    assert problem.objective.value == pytest.approx(solution.value, rel=1e-7, abs=1e-9)
    assert all(constraint.violation() < 1e-7 for constraint in problem.constraints)


@cases("svdd")
@pytest.mark.parametrize("solver", ROUTES)
@pytest.mark.parametrize("f", [lo.svdd.primal, lo.svdd.dual], ids=["primal", "dual"])
def test_svdd_cases(case, solver, f):
    data, expected = {"X": case["X"], **case["params"]}, case["expected"]
    if "error" in expected:
        with pytest.raises(lo.InputError, match="not positive semidefinite"):
            lo.solve(f, solver=solver, **data)
        return
    solution = solve(f, solver, **data)
    if not f.applies(data):
        assert solution.status == "infeasible"
        return
    assert solution.value == pytest.approx(
        expected["objective"], rel=1e-6, abs=1e-9 * (not expected["objective"])
    )
    precision = 1e-9 if solver is None else 1e-4
    assert solution.answer.radius_interval == close(expected["R2_interval"], precision)
    if "center" in expected:
        assert solution.answer.center == close(expected["center"], precision)
    if "alpha" in expected:
        assert solution["alpha"] == close(expected["alpha"], precision)


@cases("fisher")
@pytest.mark.parametrize("solver", ROUTES)
def test_fisher_cases(case, solver):
    data, expected = {"X": case["X"], "y": case["y"]}, case["expected"]
    routes = [lo.fisher.eigenproblem, lo.fisher.closed_form, lo.fisher.qp, lo.fisher.least_squares]
    for f in routes:
        if "error" in expected:
            with pytest.raises(lo.InputError, match="means are equal"):
                lo.solve(f, solver=None if f.statement else solver, **data)
            continue
        answer = solve(f, solver, **data).answer
        assert answer.direction == close(expected["w"] / np.linalg.norm(expected["w"]))
        assert answer.ratios[0] == pytest.approx(float(expected["J"]))
    if "w" in expected:
        assert solve(lo.fisher.qp, solver, **data)["w"] == close(expected["w"])


@cases("least_squares")
@pytest.mark.parametrize("solver", ROUTES)
def test_least_squares_cases(case, solver):
    for f in (lo.least_squares.primal, lo.least_squares.dual, lo.least_squares.closed_form):
        solution = solve(f, solver, X=case["X"], y=case["y"])
        assert solution.answer.binary().scores(case["X"]) == close(case["expected"]["fitted"])
        assert 4 * solution.value == close(case["expected"]["sse"])  # 1-of-K halves the targets


@pytest.mark.parametrize("solver", ROUTES)
@pytest.mark.parametrize("rows", [slice(None), slice(None, None, 20)], ids=["tall", "wide"])
def test_ridge_matches_scikit_learn(solver, rows):
    X, y = (part[rows] for part in load("wine"))
    peer = Ridge(alpha=3.0, solver="svd").fit(X, np.eye(3)[y])
    for f in (lo.least_squares.primal, lo.least_squares.dual, lo.least_squares.closed_form):
        answer = solve(f, solver, X=X, y=y, ridge=3.0).answer
        assert answer.weights == close(peer.coef_.T)
        assert answer.bias == close(peer.intercept_)


def test_fishers_published_direction():
    X, y = load("iris")
    published = np.array([-0.0311511, -0.1839075, 0.2221044, 0.3147370])
    solution = lo.solve(lo.fisher.qp, X=X[:100], y=y[:100])
    assert solution["w"] / solution.value == pytest.approx(published, abs=1e-6)


@pytest.mark.parametrize("f", [lo.fisher.multiclass, lo.fisher.multiclass_qp], ids=repr)
@pytest.mark.parametrize("solver", ROUTES)
def test_the_published_discriminants_of_iris(f, solver):
    X, y = load("iris")
    answer = solve(f, solver, X=X, y=y).answer
    scalings = answer.directions / answer.deviations * np.sqrt(150 - 3)
    published = [
        [0.8293776, 1.5344731, -2.2012117, -2.8104603],
        [0.02410215, 2.16452123, -0.93192121, 2.83918785],
    ]
    assert pytest.approx(np.array(published), abs=1e-6) == (scalings * np.sign(scalings[0])).T
    assert answer.ratios / answer.ratios.sum() == pytest.approx([0.9912, 0.0088], abs=5e-5)
    assert list(np.flatnonzero(answer.predict(X) != y) + 1) == [71, 84, 134]


def test_an_eigenvector_that_is_not_the_top_one_is_wrong():
    def second(X, y):
        B, R = lo.fisher.criterion_roots(X, y)
        w = lo.fisher.eigenvectors(B, R)[:, 1]
        return lo.Outcome(lo.fisher.ratio(B, R, w), {"w": w})

    f = lo.formulation(second, task=lo.fisher.Task, quantity="best_ratio", statement="w")
    X, y = load("iris")
    assert not lo.solve(f, solver="DIRECT", X=X, y=y).verified


@pytest.mark.parametrize("seed", range(6))
def test_least_violation_matches_highs(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 4, (60, 3)).astype(float), rng.integers(0, 2 + seed % 2, 60)
    X[:, 0] += 9 * (seed > 3) * (y == 0)  # one class is cut off, so the dual has no interior
    Z = lo.perceptron.signed_rows(X, y)
    peer = linprog(-np.ones(len(Z)), A_eq=Z.T, b_eq=np.zeros(Z.shape[1]), bounds=(0, 1))
    solution = lo.solve(lo.perceptron.least_violation, X=X + 1e6, y=y)
    assert (solution.solver, solution.value) == ("IPM", pytest.approx(-peer.fun, rel=1e-6))


def test_the_widest_margin_of_timestamps():
    X, y = 1.7e9 + np.arange(4.0)[:, None], [0, 0, 1, 1]
    w, b = 2, -2 * (1.7e9 + 1.5)
    assert lo.solve(lo.perceptron.max_margin_primal, X=X, y=y).value == close((w**2 + b**2) / 2)


def test_the_update_rule_keeps_its_trace_and_never_stops_silently():
    X, y = np.array([[0.0], [1.0]]), [-1, 1]
    run = lo.perceptron.update_rule(X, y).values
    assert (list(run["trace"]), list(run["w"])) == ([0, 1, 0, 1, 0], [-1, 2])
    with pytest.raises(lo.NotVerifiedError, match="still makes mistakes"):
        lo.solve(lo.perceptron.update_rule, X=[[0], [1], [2]], y=[0, 1, 0])


@pytest.mark.parametrize("kernel", ["rbf", "poly", "precomputed", lambda A, B: (A @ B.T) ** 2])
def test_kernels_on_both_sides(kernel):
    X = load("iris")[0][:40] / 3
    options = {"gamma": 0.7, "coef0": 1.0, "degree": 2}
    if callable(kernel) or kernel == "precomputed":
        K, options = (X @ X.T) ** 2, {}
    else:
        K = pairwise_kernels(X, metric=kernel, filter_params=True, **options)
    alpha = cp.Variable(40)
    gain = np.diag(K) @ alpha - cp.quad_form(alpha, cp.psd_wrap(K))
    expected = cp.Problem(cp.Maximize(gain), [cp.sum(alpha) == 1, alpha >= 0, alpha <= 0.1])
    expected.solve(solver="CLARABEL")
    data = {"X": K if kernel == "precomputed" else X, "C": 0.1, "kernel": kernel, **options}
    for f, solver in product((lo.svdd.primal, lo.svdd.dual), ROUTES):
        assert solve(f, solver, **data).value == close(expected.value)


def test_published_svdd_values():
    assert lo.solve(lo.svdd.dual, X=load("iris")[0][:50], C=0.1).value == close(0.8465932)
    assert lo.solve(lo.svdd.primal, X=load("wine")[0][:59], C=0.1).value == close(163821.8)


@pytest.mark.parametrize("solver", ROUTES)
def test_the_one_class_svm_has_libsvms_alpha(solver):
    X = np.random.default_rng(0).normal(size=(50, 5))
    peer = OneClassSVM(nu=0.4, gamma=0.2, tol=1e-10).fit(X)
    alpha = solve(lo.svdd.one_class_svm, solver, X=X, C=1 / 20, kernel="rbf", gamma=0.2)["alpha"]
    assert alpha[peer.support_] * 20 == close(peer.dual_coef_[0], 1e-5)


def test_committees_report_their_ambiguous_points():
    X, y = np.array([[0, 2], [-2, -1], [2, -1.0]]), np.array(["a", "b", "c"])
    binary = lo.perceptron.max_margin_primal
    rest = lo.discriminants.one_versus_rest(binary, X, y)
    assert list(rest.predict([*X, [0, 0]])) == ["a", "b", "c", None]
    assert rest.claims([[0, -50]]).tolist() == [[False, True, True]]
    assert not lo.discriminants.one_versus_rest(binary, X, y, last=False).ambiguous([[0, 0]])[0]
    assert list(lo.discriminants.one_versus_one(lo.fisher.qp, X, y).predict(X)) == ["a", "b", "c"]
    assert list(lo.discriminants.k_class(X, y).predict(X)) == ["a", "b", "c"]
    with pytest.raises(lo.InputError, match="no classifier for 1 against the rest"):
        lo.discriminants.one_versus_rest(binary, [[0], [1], [2]], [0, 1, 2])
