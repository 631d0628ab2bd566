"""Our fits beside the fastest peer's, with each side's error. Our time includes the certificate.

python benchmarks/speed.py [svdd linear separability small cvxpy start]
"""

import subprocess
import sys
import warnings
from time import perf_counter

import cvxpy as cp
import numpy as np
from scipy.optimize import linprog
from sklearn import datasets, linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import OneClassSVM

import linclf_opt as lo

rng = np.random.default_rng(0)


def timed(job, budget=0.6):
    """The best time within the budget, and the result."""
    times = []
    while sum(times) < budget and len(times) < 40:
        start = perf_counter()
        result = job()
        times.append(perf_counter() - start)
    return min(times), result


def row(name, ours, peers, error=None, check=None):
    """`error` measures either side's result. `check` reads our own certificate."""
    ours()  # the first call is measured by `start`
    mine, result = timed(ours)
    theirs, peer, answer = min(
        (*(t := timed(job))[:1], label, t[1]) for label, job in peers.items()
    )
    errors = f"{(check or error)(result):8.0e} {error(answer):8.0e}" if error else ""
    print(
        f"{name:<44}{mine * 1e3:9.1f}{theirs * 1e3:10.1f}{theirs / mine:7.1f}x {errors:<18} {peer}",
        flush=True,
    )
    return theirs / mine


def classes(n, d, K=2, apart=0.3):
    y = rng.integers(K, size=n)
    return rng.normal(size=(n, d)) + apart * rng.normal(size=(K, d))[y], y


def ball_gap(X, nu, gamma):
    """The relative duality gap of any model's alpha, by scikit-learn's own kernel."""

    def gap(model):
        alpha, support = np.ravel(model.dual_coef_) / model.dual_coef_.sum(), X[model.support_]
        parts = np.array_split(X, len(X) // 1000 + 1)
        cross = np.concatenate([rbf_kernel(part, support, gamma) @ alpha for part in parts])
        norm = cross[model.support_] @ alpha
        D = 1 - 2 * cross + norm
        r = np.sort(D)[-int(nu * len(X)) - 1]
        return abs((r + np.maximum(D - r, 0).mean() / nu) / (1 - norm) - 1)

    return gap


def svdd():
    for d in (2, 10, 100):
        X = classes(20_000, d, 3, 1)[0]
        ours, peer = lo.SVDD().fit(X), OneClassSVM(nu=0.1).fit(X)
        row(
            f"SVDD scoring, 20000 x {d}",
            lambda m=ours, X=X: m.predict(X),
            {"OneClassSVM": lambda m=peer, X=X: m.predict(X)},
        )


def linear_rows(name, X, y):
    A, T = np.c_[np.ones(len(X)), X - X.mean(axis=0)], 2.0 * np.eye(y.max() + 1)[y] - 1
    exact = np.linalg.lstsq(A, T)[0][1:, -1]
    within = X - np.array([X[y == k].mean(axis=0) for k in range(y.max() + 1)])[y]
    w = np.linalg.lstsq(within.T @ within, X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))[0]

    def angle(u, v):
        return np.linalg.norm(u / np.linalg.norm(u) - v / np.linalg.norm(v))

    def fisher_error(model):
        return angle(
            model.coef_[0] if len(model.coef_) == 1 else model.coef_[1] - model.coef_[0], w
        )

    ridge = {"RidgeClassifier": lambda: linear_model.RidgeClassifier(alpha=1e-12).fit(X, y)}
    row(
        f"Least squares, {name}",
        lambda: lo.LeastSquaresClassifier().fit(X, y),
        ridge,
        lambda m: angle(np.atleast_2d(m.coef_)[-1], exact),
    )
    solvers = ("lsqr", "eigen") + ("svd",) * (len(X) < 5000)
    lda = {f"LDA {s}": lambda s=s: LinearDiscriminantAnalysis(solver=s).fit(X, y) for s in solvers}
    row(f"Fisher, {name}", lambda: lo.FisherDiscriminant().fit(X, y), lda, fisher_error)


def linear():
    for n, d, K in ((1_000_000, 20, 2), (200_000, 100, 5), (40_000, 500, 2)):
        linear_rows(f"{n} x {d}, {K} classes", *classes(n, d, K))
    X, y = datasets.load_breast_cancer(return_X_y=True)
    linear_rows("breast cancer x 1200", np.tile(X, (1200, 1)), np.tile(y, 1200))
    X, y = classes(100_000, 30)
    peer = {
        "Perceptron": lambda: linear_model.Perceptron(max_iter=50, tol=None, shuffle=False).fit(
            X, y
        )
    }
    row(
        "Update rule, 50 epochs, 100000 x 30",
        lambda: lo.Perceptron("update_rule", max_epochs=50).fit(X, y),
        peer,
    )


def separability():
    for d, separable in ((20, True), (20, False), (50, True), (50, False)):
        X, y = classes(100_000, d)
        y = X @ rng.normal(size=d) > 0.3 if separable else y
        Z = np.where(y, 1, -1)[:, None] * np.c_[X, np.ones(len(X))]
        peer = {
            "HiGHS": lambda Z=Z: linprog(
                0 * Z[0], -Z, -np.ones(len(Z)), bounds=(None, None), options={"time_limit": 30}
            )
        }
        row(
            f"Separability, 100000 x {d}, {'yes' if separable else 'no'}",
            lambda X=X, y=y: lo.separability(X, y),
            peer,
        )


def small():
    for name, (X, y) in {
        "wine": datasets.load_wine(return_X_y=True),
        "2000 x 20": classes(2000, 20),
    }.items():
        linear_rows(name, X, y)
        row(
            f"Perceptron by LP, {name}",
            lambda X=X, y=y: lo.Perceptron().fit(X, y),
            {"Perceptron": lambda X=X, y=y: linear_model.Perceptron().fit(X, y)},
        )


def cvxpy():
    X = classes(2000, 10, 3, 1)[0]
    data = {"X": X, "C": 1 / 200, "kernel": "rbf"}
    peers = {
        s: lambda s=s: lo.svdd.dual(**data).solve(solver=s) for s in ("CLARABEL", "SCS", "OSQP")
    }
    row("SVDD fit, 2000 x 10, against cvxpy", lambda: lo.SVDD().fit(X), peers)

    def svm(X, y, C):
        w, b, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(X), nonneg=True)
        return cp.Problem(
            cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(xi)),
            [cp.multiply(y, X @ w + b) >= 1 - xi],
        )

    X, y = classes(4000, 20)
    y = 2.0 * y - 1
    print("  lo.solve beside problem.solve; 0.8x means 1.25 times as long")
    for f, data in (
        (lo.svdd.primal, {"X": X[:2000], "C": 0.01}),
        (lo.svdd.dual, {"X": X, "C": 0.01}),
        (lo.least_squares.primal, {"X": X, "y": y}),
        (lo.perceptron.least_violation, {"X": X, "y": y}),
        (svm, {"X": X, "y": y, "C": 1.0}),
    ):
        peer = {"CLARABEL": lambda f=f, data=data: f(**data).solve(solver="CLARABEL")}
        row(
            f"lo.solve, {getattr(f, 'name', 'an SVM of your own')}",
            lambda f=f, data=data: lo.solve(f, solver="CLARABEL", **data),
            peer,
        )
    for n in (100, 100_000):
        problem = lo.svdd.primal(rng.normal(size=(n, 3)), 10 / n)
        fresh = lambda p=problem: cp.Problem(p.objective, p.constraints)  # noqa: E731
        row(
            f"dualize beside one solve, {n} rows",
            lambda fresh=fresh: lo.dualize(fresh()),
            {"CLARABEL": lambda fresh=fresh: fresh().solve(solver="CLARABEL")},
        )


def start():
    def run(*arguments):
        return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    cvxpy = {"import cvxpy": run("-c", "import cvxpy")}
    row("linclf-opt --help", run("-m", "linclf_opt", "--help"), cvxpy)
    row("import linclf_opt, and lo.solve", run("-c", "from linclf_opt import solve"), cvxpy)
    for n in (150, 20_000):
        fit = f"import numpy; M().fit(numpy.random.default_rng(0).normal(size=({n}, 10)))"
        peer = {
            "OneClassSVM": run(
                "-c", "from sklearn.svm import OneClassSVM; M = lambda: OneClassSVM(nu=0.1);" + fit
            )
        }
        row(
            f"New process, SVDD fit, {n} x 10",
            run("-c", "from linclf_opt import SVDD as M;" + fit),
            peer,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(f"{'':<44}{'ours, ms':>9}{'peer, ms':>10}{'ratio':>8} {'our error':>8} {'theirs':>7}")
    for job in (svdd, linear, separability, small, cvxpy, start):
        if job.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            job()
