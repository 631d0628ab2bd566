"""The SVM, SVDD, logistic regression and Fisher beside their peers, at equal accuracy.

python benchmarks/machines.py FOLDER [svm linear_svm svdd_5000 svdd_600 svdd_large logistic small]

FOLDER holds magic, letter, penbased, texture, pima, heart and vehicle as `.dat` files, from the
KEEL collection of UCI data sets. Our time includes the certificate.
"""

import sys
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC, OneClassSVM
from speed import ball_gap, timed

import linclf_opt as lo

rng = np.random.default_rng(2027)


def real(name):
    table = pd.read_csv(Path(sys.argv[1], f"{name}.dat"), header=None, comment="@")
    table = table.sample(frac=1, random_state=0)
    return table.iloc[:, :-1].to_numpy(float), pd.factorize(table.iloc[:, -1], sort=True)[0]


def large_sets():
    (magic, kind), (letter, code) = real("magic"), real("letter")
    yield "magic", scale(magic), kind
    yield "letter, A to M", scale(letter), code < 13
    yield "Hastie 10.2", *datasets.make_hastie_10_2(24_000, random_state=7)
    X, height = datasets.make_friedman1(16_000, 40, noise=2, random_state=7)
    yield "Friedman 1, 40 features", scale(X), height > 14
    yield "circles", *datasets.make_circles(30_000, noise=0.15, factor=0.6, random_state=7)


def svm_gap(model, X, y):
    """Between the primal and the dual value of an `SVC`'s own solution."""
    beta, scores = model.dual_coef_[0], model.decision_function(X)
    square = beta @ (scores[model.support_] - model.intercept_[0])
    primal = square / 2 + model.C * np.maximum(1 - np.where(y > 0, 1, -1) * scores, 0).sum()
    return 1 - (abs(beta).sum() - square / 2) / primal


def libsvm(model, gap, *data):
    """Its time at the first tolerance that gives a gap of 1e-6, and at its default."""
    times = []
    for tol in 1e-3, 1e-4, 1e-5, 1e-6, 1e-7:
        times.append(timed(partial(model.set_params(tol=tol, cache_size=1000).fit, *data), 0.1)[0])
        if gap(model) <= 1e-6:
            break
    return times[-1], times[0]


def ours(job):
    seconds, result = timed(job)
    certificate = getattr(result, "certificate_", None) or result.certificate
    assert certificate.proved, certificate
    return seconds


def svm():
    for name, X, y in large_sets():
        mine, peer = lo.SVM(), SVC()
        fits = ours(partial(mine.fit, X, y)), *libsvm(peer, partial(svm_gap, X=X, y=y), X, y)
        yield "RBF SVM fit", name, *fits
        (quick, labels), (slow, theirs) = (timed(partial(m.predict, X)) for m in (mine, peer))
        assert np.mean(labels != theirs) < 2e-4  # a few points lie within its tolerance of zero
        yield "RBF SVM predict", name, quick, slow, slow


def linear_svm():
    for name, X, y in large_sets():
        mine = ours(partial(lo.SVM(kernel="linear").fit, X, y))
        gap = partial(svm_gap, X=X, y=y)
        yield "Linear SVM, beside SVC", name, mine, *libsvm(SVC(kernel="linear"), gap, X, y)
        peers = LinearSVC(loss="hinge", tol=1e-6, max_iter=10**5), LinearSVC(loss="hinge")
        times = [timed(partial(peer.fit, X, y))[0] for peer in peers]
        yield "Linear SVM, beside LinearSVC", name, mine, *times


def svdd_row(name, X, nu, narrowing):
    options = {"nu": nu, "gamma": narrowing / (X.shape[1] * X.var())}
    theirs = libsvm(OneClassSVM(**options), ball_gap(X, **options), X)
    return f"{name}, {narrowing} γ, ν = {nu}", ours(partial(lo.SVDD(**options).fit, X)), *theirs


def svdd_grid(n):
    magic = scale(real("magic")[0][:n])
    sets = {
        "magic, 1 feature": magic[:, 8:9],
        "uniform, d = 2": rng.random((n, 2)),
        "Student, d = 4": rng.standard_t(4, (n, 4)),
        "magic, d = 10": magic,
        "penbased, d = 12": real("penbased")[0][:n, :12],
    }
    for name, narrowing, nu in product(sets, (1, 10, 100), (0.01, 0.1)):
        yield f"RBF SVDD, n = {n}", *svdd_row(name, sets[name], nu, narrowing)


def svdd_5000():
    return svdd_grid(5000)


def svdd_600():
    return svdd_grid(600)


def svdd_large():
    sets = {
        "letter": scale(real("letter")[0]),
        "Student, 30000 × 4": rng.standard_t(4, (30_000, 4)),
        "blobs, 40000 × 30": datasets.make_blobs(40_000, 30, centers=5, random_state=7)[0],
    }
    for name, nu in product(sets, (0.01, 0.05, 0.2)):
        yield "RBF SVDD, n ≥ 20000", *svdd_row(name, sets[name], nu, 1)


def logistic():
    """The peer is scikit-learn's fastest solver that comes within 1e-8 of the optimum."""
    for name in "magic", "penbased", "texture", "pima", "vehicle":
        X, y = real(name)
        job = partial(lo.solve, lo.logistic.primal, X=(X := scale(X)), y=y)
        best, times, defaults = job().value, [], []
        for solver in "lbfgs", "newton-cholesky", "newton-cg":
            for tol in 1e-4, 1e-5, 1e-6, 1e-7, 1e-8:
                peer = LogisticRegression(solver=solver, tol=tol, max_iter=2000)
                seconds = timed(partial(peer.fit, X, y), 0.2)[0]
                defaults += [seconds] * (tol == 1e-4)
                loss = log_loss(y, peer.predict_proba(X), normalize=False)
                if np.sum(peer.coef_**2) / 2 + loss <= best * (1 + 1e-8):
                    times.append(seconds)
                    break
        yield "Logistic regression", name, ours(job), min(times), min(defaults)


def small():
    for name in "heart", "pima", "vehicle":
        X, y = (part[:200] for part in real(name))
        peers = (LinearDiscriminantAnalysis(solver) for solver in ("svd", "lsqr", "eigen"))
        peer = min(timed(partial(peer.fit, X, y))[0] for peer in peers)
        yield "Fisher, 200 rows", name, ours(partial(lo.FisherDiscriminant().fit, X, y)), peer, peer
        yield "SVDD, 200 rows", *svdd_row(name, scale(X), 0.1, 1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for n in (150, 3000) * 5:  # compiles the loops
        lo.SVDD(gamma=30).fit(rng.normal(size=(n, 2)))
    ratios = {}
    for job in svm, linear_svm, svdd_5000, svdd_600, svdd_large, logistic, small:
        for group, name, mine, matched, default in (
            job() if job.__name__ in sys.argv[2:] or len(sys.argv) == 2 else ()
        ):
            print(f"{group}, {name}: {mine:.4f} s to {matched:.4f} s", file=sys.stderr)
            ratios.setdefault(group, []).append((matched / mine, default / mine))
    print("| Job | Cases | Mean | Worst | Mean at the peer's default |\n|---|--:|--:|--:|--:|")
    for group, rows in ratios.items():
        (mean, at_default), worst = np.exp(np.log(rows).mean(axis=0)), min(rows)[0]
        print(f"| {group} | {len(rows)} | {mean:.1f} | {worst:.1f} | {at_default:.1f} |")
