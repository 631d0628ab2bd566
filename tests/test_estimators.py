import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from conftest import cases, close, load
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info

import linclf_opt as lo
from linclf_opt.algorithms import jit, kernels

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

ESTIMATORS = [lo.LeastSquaresClassifier(), lo.FisherDiscriminant(), lo.Perceptron(), lo.SVDD()]
VARIANTS = [
    lo.LeastSquaresClassifier(ridge=2.0),
    lo.FisherDiscriminant(shrinkage="auto"),
    lo.SVDD(kernel="linear"),
]
X, y = load("iris")
rng = np.random.default_rng(0)
CLOUD = rng.normal(size=(700, 3))


@parametrize_with_checks([*ESTIMATORS, *VARIANTS, lo.SVM(), lo.SVM(kernel="linear")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS[:3], ids=repr)
def test_pipelines_frames_strings_and_pickles(estimator):
    frame, names = pd.DataFrame(X, columns=list("abcd")), np.array(["s", "ve", "vi"])[y]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), estimator), {"standardscaler__with_std": [True, False]}
    )
    assert pickle.loads(pickle.dumps(search.fit(frame, names))).score(frame, names) > 0.8


@pytest.mark.parametrize("estimator", ESTIMATORS + VARIANTS, ids=repr)
@pytest.mark.parametrize("solver", [None, "CLARABEL"])
def test_a_weight_is_a_repeat_on_either_route(estimator, solver):
    points, labels = CLOUD[:90], CLOUD[90:180, 0] + CLOUD[:90, 0] > 0
    weights = np.arange(90) % 4
    weighted = clone(estimator).set_params(solver=solver).fit(points, labels, sample_weight=weights)
    repeated = clone(estimator).fit(points.repeat(weights, axis=0), labels.repeat(weights))
    assert weighted.certificate_.verified
    precision = 1e-4 if solver else 1e-7
    assert weighted.decision_function(CLOUD) == close(repeated.decision_function(CLOUD), precision)
    assert weights[getattr(weighted, "support_", [1])].all()


@pytest.mark.parametrize("nu", [0.001, 0.01, 0.1, 1 / 7, 0.5, 0.999, 1])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_at_most_nu_n_points_are_outside(nu, kernel):
    model = lo.SVDD(nu=nu, kernel=kernel).fit(CLOUD)
    assert np.sum(model.predict(CLOUD) < 0) <= nu * 700 + 1e-9 <= len(model.support_) + 2e-9
    assert model.dual_coef_.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_points_on_the_sphere_are_inside(kernel):
    angles = np.arange(24) * np.pi / 12
    for points in (np.c_[np.cos(angles), np.sin(angles)], np.full((5, 2), 0.1)):
        assert np.all(lo.SVDD(nu=0.5, kernel=kernel).fit_predict(points) == 1)


@cases("svdd")
def test_svdd_cases(case):
    model = lo.SVDD(**case["params"] | {"C": case["params"]["C"] or np.inf})
    expected = case["expected"]
    if "error" in expected:
        with pytest.raises(ValueError, match="PSD"):
            model.fit(case["X"])
        return
    model.fit(case["X"])
    assert model.objective_ == close(expected["objective"])
    assert model.radius_squared_interval_ == close(expected["R2_interval"])
    assert "center" not in expected or model.center_ == close(expected["center"], 1e-12)


@cases("separability")
def test_separability_cases(case):
    model = lo.Perceptron().fit(case["X"], case["y"])
    assert model.separable_ is case["expected"]["separable"] and model.proof_.verify()
    assert model.score(case["X"], case["y"]) == 1 or not model.separable_


@cases("fisher")
def test_fisher_cases(case):
    if "error" in case["expected"]:
        with pytest.raises(ValueError, match="means are equal"):
            lo.FisherDiscriminant().fit(case["X"], case["y"])
        return
    model, w = lo.FisherDiscriminant().fit(case["X"], case["y"]), case["expected"]["w"]
    assert model.directions_[:, 0] == close(w / np.linalg.norm(w))
    assert model.score(case["X"], case["y"]) == 1


@cases("least_squares")
def test_least_squares_cases(case):
    model = lo.LeastSquaresClassifier().fit(case["X"], case["y"])
    assert model.decision_function(case["X"]) == close(case["expected"]["fitted"])


def test_a_precomputed_kernel_asks_for_the_diagonal():
    K, model = rbf_kernel(X, gamma=0.3), lo.SVDD(kernel="precomputed")
    with pytest.raises(ValueError, match="diagonal"):
        model.fit(K).predict(K)
    expected = lo.SVDD(gamma=0.3).fit(X).decision_function(X)
    assert model.decision_function(K, diagonal=1.0) == close(expected)


def test_a_large_svdd_matches_libsvm_in_little_memory():
    points, before = rng.normal(size=(6000, 4)), threadpool_info()
    lo.SVDD().fit(points)
    tracemalloc.start()
    model = lo.SVDD(nu=0.2).fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    peer = OneClassSVM(nu=0.2, tol=1e-7).fit(points)
    assert model.decision_function(points) == close(2 * peer.decision_function(points) / 1200, 1e-4)
    assert peak < 6000**2 and threadpool_info()[: len(before)] == before


def test_our_exponential_is_accurate_and_the_same_when_compiled():
    x = -np.r_[0, np.logspace(-300, 3, 5000), np.linspace(0, 45, 5000)]
    assert kernels._expm1.function(x.copy()) == pytest.approx(np.expm1(x), rel=1e-15, abs=0)
    kernels._expm1.spent = 1e9
    assert np.array_equal(kernels._expm1(x.copy()), kernels._expm1.function(x.copy()))


def test_fisher_finds_a_perfect_direction():
    wide = rng.normal(size=(12, 40))
    for points, labels in (
        (np.c_[X, y], y),
        (np.c_[X, 0.1 * (y == 1)], y == 1),
        (wide, np.arange(12) % 3),
    ):
        assert lo.FisherDiscriminant().fit(points, labels).score(points, labels) == 1


def test_shrinkage_and_ridge_match_scikit_learn():
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3).fit(X, y)
    assert lo.FisherDiscriminant(shrinkage=0.3).fit(X, y).predict_proba(X) == close(
        peer.predict_proba(X)
    )
    peer = RidgeClassifier(alpha=2.0).fit(X, y == 1)
    assert lo.LeastSquaresClassifier(ridge=2.0).fit(X, y == 1).coef_ == close(
        np.atleast_2d(peer.coef_)
    )


@pytest.mark.parametrize("power", [0, 6, 14, 26])
def test_least_squares_keeps_qr_accuracy(power):
    base = rng.integers(-50, 50, (4000, 3)).astype(float)
    labels = base @ [1, 2, 3] + rng.normal(size=4000) * 50 > 0
    A = np.c_[np.ones(4000), base]
    expected = A @ np.linalg.lstsq(A, 2.0 * labels - 1)[0]
    # The same column space, exactly, but nearly collinear, redundant and of mixed scale.
    points = np.c_[
        base[:, 0], base[:, 0] + base[:, 1] / 2**power, base[:, 2] * 2.0**40, base[:, 0] * 2
    ]
    fitted = lo.LeastSquaresClassifier().fit(points, labels).decision_function(points)
    assert fitted == close(expected, 1e-13 * 2**power)


@pytest.mark.parametrize("method", ["lp", "max_margin"])
@pytest.mark.parametrize("name", ["breast_cancer", "wine"])
def test_the_perceptron_separates_raw_data(name, method):
    assert lo.Perceptron(method).fit(*load(name)).score(*load(name)) == 1


def test_the_update_rule_never_stops_silently():
    assert lo.Perceptron("update_rule").fit(X, y == 0).certificate_.verified
    with pytest.warns(ConvergenceWarning, match="still makes mistakes"):
        assert not lo.Perceptron("update_rule").fit(X, y).certificate_.verified


def test_a_small_fit_loads_neither_cvxpy_nor_numba():
    code = "import sys, numpy, linclf_opt as lo; lo.SVDD().fit(numpy.sin(numpy.c_[:150]))"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert not {{'cvxpy', 'numba'}} & set(sys.modules)"],
        check=True,
    )


@pytest.mark.parametrize(("n", "d", "gamma"), [(500, 1, 10), (3000, 2, 300)])
def test_a_narrow_kernel_crowds_the_sphere_and_is_still_solved(n, d, gamma):
    X = np.random.default_rng(3).normal(size=(n, d))
    ours, peer = lo.SVDD(nu=0.05, gamma=gamma).fit(X), OneClassSVM(nu=0.05, gamma=gamma, tol=1e-5)
    alpha = peer.fit(X).dual_coef_[0] / (0.05 * n)
    optimum = 1 - alpha @ rbf_kernel(peer.support_vectors_, gamma=gamma) @ alpha
    assert ours.certificate_.verified and ours.objective_ == pytest.approx(optimum, rel=1e-6)


def test_the_running_argmax_finds_the_best_and_is_the_same_when_compiled():
    draw = np.random.default_rng(0)
    for merits in (draw.normal(size=700), np.r_[np.full(300, -np.inf), 1e-20, 0]):
        best = np.int32(0)
        for k, merit in enumerate(merits):
            best = jit._better_of_two(best, merit, k)
        assert best == jit.better(np.int32(0), merits, None)
        assert merits[best % jit.MOST_RANKED] >= 0.999 * merits.max()


def test_wide_data_need_no_square_matrix():
    X, y = np.random.default_rng(0).normal(size=(20, 6000)), np.arange(20) % 2
    tracemalloc.start()
    assert lo.Perceptron("max_margin").fit(X, y).certificate_.verified
    with pytest.raises(lo.NotApplicableError, match="LeastSquaresClassifier"):
        lo.solve(lo.least_squares.closed_form, X=X, y=y, ridge=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * X.nbytes


def test_the_update_rule_refuses_a_matrix_that_it_cannot_hold():
    X = np.random.default_rng(0).normal(size=(2000, 40))
    with pytest.raises(lo.NotApplicableError, match="one class against the rest"):
        lo.Perceptron("update_rule").fit(X, np.arange(2000) % 60)
