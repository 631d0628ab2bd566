"""The SVM against libsvm and the general proof, and what else users of our peers ask for."""

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import close, load
from sklearn.datasets import make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

import linclf_opt as lo
from linclf_opt.methods.svm.bounds import cost_bounds
from linclf_opt.methods.svm.task import SvmTask

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
X, y = make_moons(1200, noise=0.3, random_state=0)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_it_agrees_with_libsvm_on_raw_data(name, kernel):
    X, y = load(name)
    C = 0.001 if kernel == "linear" and name != "iris" else 1  # libsvm's floats fail beyond that
    ours = lo.SVM(C, kernel, class_weight="balanced").fit(X, y)
    theirs = SVC(C=C, kernel=kernel, tol=1e-7, class_weight="balanced").fit(X, y)
    assert ours.certificate_.proved and np.array_equal(ours.predict(X), theirs.predict(X))
    assert np.array_equal(ours.support_, theirs.support_)
    assert ours.dual_coef_ == pytest.approx(theirs.dual_coef_, abs=2e-2 * C)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-2)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_its_bounds_hold_the_optimum_whatever_the_weights(kernel):
    options = {"X": X[:60] + 3, "y": y[:60], "C": 2.0, "kernel": kernel}
    best, task = lo.audit(solved(lo.svm.dual(**options))), SvmTask(**options)
    assert task.least_cost.tight
    for noise in (0, 1e-6, 1e-2, 1):
        alpha = abs(task.state.alpha) + noise * np.random.default_rng(0).normal(size=60)
        state = task._state_of(task.y * alpha.clip(0, 2))
        bounds = cost_bounds(task.kernel, state, task.y, np.zeros(60), 0.0)
        assert bounds.lower <= best.upper and best.lower <= bounds.upper
        assert noise < 1e-2 or not bounds.tight


def solved(problem):
    problem.solve(solver="CLARABEL", tol_gap_rel=1e-11, tol_gap_abs=1e-11)
    return problem


@pytest.mark.parametrize(
    "model", [lo.SVM(), lo.SVM(kernel="linear"), lo.SVDD(), lo.SVDD(kernel="poly")], ids=repr
)
def test_sparse_points_give_the_dense_answer(model):
    Z = X * (abs(X) > 0.3)
    dense = model.fit(Z, y).objective_, model.decision_function(Z)
    model.fit(sp.csr_matrix(Z), y)
    assert model.certificate_.proved and model.objective_ == close(dense[0])
    assert model.decision_function(sp.csr_matrix(Z)) == pytest.approx(dense[1], abs=1e-3)
    assert model.decision_function(Z) == pytest.approx(dense[1], abs=1e-3)


def test_very_wide_sparse_points_stay_sparse():
    wide = sp.hstack([X[:300], sp.csr_array((300, 20_000_000))], format="csr")
    assert lo.SVM(gamma=1).fit(wide, y[:300]).objective_ == close(
        lo.SVM(gamma=1).fit(X[:300], y[:300]).objective_
    )


@pytest.mark.parametrize(("kernel", "n"), [("linear", 400), ("rbf", 60)])
def test_known_outliers_stay_out_of_the_ball(kernel, n):
    options, marks = {"C": 0.2, "kernel": kernel}, (y[:n] == 1) & (X[:n, 0] > 0.8)
    model = lo.SVDD(**options).fit(X[:n], outliers=marks)
    stated = lo.solve(lo.svdd.with_outliers(X[:n], outliers=marks, **options))
    tuned = lo.solve(lo.svdd.with_outliers, X=X[:n], outliers=marks, **options)
    assert tuned.solver == "SMO" and tuned.value == close(stated.value)
    assert model.certificate_.proved and model.objective_ == close(stated.value)
    plain = lo.SVDD(**options).fit(X[:n])
    assert (model.predict(X[:n][marks]) > 0).sum() < (plain.predict(X[:n][marks]) > 0).sum()
    with pytest.raises(lo.InputError, match="True or False"):
        model.fit(X[:n], outliers=y[:n] * 2)


@pytest.mark.parametrize("priors", [[0.9, 0.1], [0.7, 0.2, 0.1]])
def test_priors_move_the_posterior_as_in_scikit_learn(priors):
    X, y = (part[: 50 * len(priors)] for part in load("iris"))
    ours = [lo.FisherDiscriminant(priors=p).fit(X, y).intercept_ for p in (priors, None)]
    theirs = [LinearDiscriminantAnalysis("lsqr", priors=p).fit(X, y) for p in (priors, None)]
    change = np.log(theirs[0].priors_ / theirs[1].priors_)
    assert ours[0] - ours[1] == pytest.approx(np.diff(change) if len(priors) == 2 else change)


def test_a_fit_can_show_its_gap(capsys):
    for model in lo.SVM(verbose=True), lo.SVDD(verbose=True):
        model.fit(X, y)
        assert float(capsys.readouterr().err.split()[-1]) < 1e-6


def test_text_like_data_agree_with_libsvm():
    words = sp.random(500, 3000, 0.01, "csr", random_state=0)
    labels = words @ np.random.default_rng(0).normal(size=3000) > 0.5
    ours, theirs = lo.SVM(kernel="linear"), SVC(kernel="linear", tol=1e-7)
    scores = [model.fit(words, labels).decision_function(words) for model in (ours, theirs)]
    assert ours.certificate_.proved and scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_an_entry_stored_twice_counts_as_its_sum():
    once = sp.csr_array(X[:50])
    twice = sp.csr_array((once.data.repeat(2) / 2, once.indices.repeat(2), 2 * once.indptr))
    assert lo.SVM().fit(twice, y[:50]).objective_ == close(lo.SVM().fit(once, y[:50]).objective_)
    assert twice.nnz == 2 * once.nnz


def test_more_points_than_a_working_set_agree_with_libsvm():
    X, y = make_moons(9000, noise=0.3, random_state=1)
    ours, theirs = lo.SVM(30).fit(X, y), SVC(C=30, tol=1e-5).fit(X, y)
    assert ours.certificate_.proved
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=2e-2)


@pytest.mark.parametrize("C", [1e-6, 1, 1e6])
def test_a_linear_fit_on_many_noisy_points_reaches_the_primal_optimum(C):
    ours = lo.SVM(C, "linear").fit(X, y)
    theirs = lo.solve(lo.svm.hinge, X=X, y=y, C=C, solver="CLARABEL", tol=1e-10)
    assert ours.certificate_.proved and ours.objective_ == pytest.approx(theirs.value, rel=1e-6)


def test_a_price_that_rounding_would_swamp_is_refused():
    with pytest.raises(lo.InputError, match="Standardise X"):
        lo.SVM(1e6, "linear").fit(1e7 * X, y)
    assert lo.SVM(1e12, "linear").fit(X + 9 * y[:, None], y).certificate_.proved
