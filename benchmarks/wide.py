"""Every interface at three sizes, to show how its time and memory grow.

python benchmarks/wide.py [word that a job's name must contain]
"""

import io
import sys
import tempfile
import tracemalloc
import warnings
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np

import linclf_opt as lo
from linclf_opt.cli import app
from linclf_opt.methods.catalogue import METHODS

SIZES = (100, 2000, 20_000)
HOMEWORK = """
import linclf_opt as lo
derivation = lo.Derivation("Homework")

@derivation.step("P = D")
def duality():
    return lo.equivalent(lo.least_squares.primal, lo.least_squares.dual)
"""
PRIMAL = r"\min_{w,b} \frac12 \|w\|^2 + C \sum_i \max(0, 1 - y_i (w^T x_i + b))"
DUAL = (
    r"\max_a \sum_i a_i - \frac12 \|\sum_i a_i y_i x_i\|^2 "
    r"\text{ s.t. } y^T a = 0, 0 \le a \le C"
)
ESTIMATOR_METHODS = ("predict", "decision_function", "score_samples", "transform", "predict_proba")


def command(*arguments):
    with redirect_stdout(io.StringIO()), suppress(SystemExit):
        app([*map(str, arguments)])


def solving(X, y):
    ball = {"X": X, "C": 10 / len(X), "kernel": "rbf"}
    for method in METHODS:
        data = {"X": X, "y": y, **method.settings(X, {})} if method.labelled else ball
        yield from ((f"solve {f.name}", partial(lo.solve, f, **data)) for f in method.formulations)
    problem = lo.perceptron.least_violation(X, y)
    yield "problem.solve, for scale", partial(problem.solve, solver="CLARABEL")
    for function in (lo.audit, lo.dualize, lo.dual_steps, lo.latex, lo.as_text):
        yield function.__name__, partial(function, problem)
    yield "separability", partial(lo.separability, X, y)
    yield "proof.verify", lo.separability(X, y).verify
    four = np.arange(len(X)) % 4
    for function in (lo.discriminants.one_versus_one, lo.discriminants.one_versus_rest):
        yield function.__name__, partial(function, lo.fisher.qp, X, four)
    yield "k_class", partial(lo.discriminants.k_class, X, four)
    pair = lo.least_squares.primal, lo.least_squares.dual
    yield "compare", partial(lo.compare, pair, X=X, y=y, time_limit=2)


def estimators(X, y):
    perceptrons = [lo.Perceptron(method) for method in ("lp", "max_margin", "update_rule")]
    machines = lo.SVDD(), lo.SVM(), lo.SVM(kernel="linear")
    for model in (lo.LeastSquaresClassifier(), lo.FisherDiscriminant(), *perceptrons, *machines):
        yield f"{model}.fit", partial(model.fit, X, y)
        for name in (name for name in ESTIMATOR_METHODS if hasattr(model, name)):
            yield f"{model}.{name}", partial(getattr(model.fit(X, y), name), X)


def claims(X, y):
    def square(X, w):
        return np.sum((X @ w) ** 2)

    ours, w = lo.least_squares, lambda rng, d: rng.normal(size=d)
    sides = lo.perceptron.feasibility, lo.perceptron.alternative
    yield "check_dual", partial(lo.check_dual, ours.primal, ours.dual, X=X, y=y)
    yield "check_equivalent", partial(lo.check_equivalent, ours.primal, ours.dual, X=X, y=y)
    yield "check_alternatives", partial(lo.check_alternatives, *sides, X=X, y=y)
    yield "check_optimum", partial(lo.check_optimum, ours.primal, lambda s: s.value >= 0, X=X, y=y)
    yield "check_identity", partial(lo.check_identity, square, square, X=X, w=w)
    yield "check_inequality, refuted", partial(lo.check_inequality, square, lambda: 0, X=X, w=w)
    slope = lambda X, w: 2 * X.T @ (X @ w)  # noqa: E731
    yield "check_gradient", partial(lo.check_gradient, square, slope, "w", X=X, w=w)
    yield "check_claim", partial(lo.check_claim, lambda X: X.size > 0, X=X)


def figures(X, y):
    names = ("decision_regions", "least_squares", "fisher_projection", "updates", "separability")
    for name in (*names, "approaches", "svm", "duality_gap"):
        yield f"plot.{name}", partial(getattr(lo.plot, name), X, y)
    yield "plot.svdd", partial(lo.plot.svdd, X)


def commands(X, y, folder):
    """A class hands in one file for each thousand rows."""
    np.savetxt(path := folder / "data.csv", np.c_[X, y], delimiter=",")
    for i in range(len(X) // 1000 or 1):
        (folder / f"homework{i}.py").write_text(HOMEWORK)
    yield "command: list", partial(command, "list")
    yield "command: show --steps", partial(command, "show", "svdd.primal", "--steps")
    for method in METHODS:
        arguments = "compare", method.name, path, "--label", 9, "--time-limit", 2
        yield f"command: compare {method.name}", partial(command, *arguments)
    yield "command: check", partial(command, "check", folder)
    yield "command: report", partial(command, "report", folder, "--output", folder / "page.html")


def notes(X, y, folder):
    """A line of prose for each row, and a pair or a submission for each thousand rows."""
    folder, count = folder / "_notes", len(X) // 1000 or 1
    (folder / "class").mkdir(parents=True, exist_ok=True)
    (folder / "primal.md").write_text(f"$${PRIMAL}$$")
    (folder / "prose.md").write_text("Take $x_i = 1$ here.\n" * len(X) + f"$${PRIMAL}$$ $${DUAL}$$")
    (folder / "pairs.md").write_text(f"$${PRIMAL}$$ has the dual $${DUAL}$$ Again:\n" * count)
    for i in range(count):
        (folder / "class" / f"{i}.md").write_text(f"$${DUAL}$$")
    yield "solve from_latex", lambda: lo.solve(lo.from_latex(PRIMAL), X=X, y=y, C=1)
    yield "command: check prose", partial(command, "check", folder / "prose.md")
    yield "command: check pairs", partial(command, "check", folder / "pairs.md")
    against = "--against", folder / "primal.md"
    yield "command: check --against", partial(command, "check", folder / "class", *against)


def jobs(n, folder):
    rng = np.random.default_rng(n)
    y = rng.choice([-1.0, 1.0], n)
    X = rng.gamma(2, size=(n, 8)) * rng.uniform(0.1, 50, 8) + 3 * y[:, None]
    files = (partial(group, folder=folder) for group in (commands, notes))
    for group in (solving, estimators, claims, figures, *files):
        yield from ((name, job) for name, job in group(X, y) if "".join(sys.argv[1:]) in name)


def seconds(job):
    """The update rule does not converge on these data, and a kernel matrix may be refused."""
    start = perf_counter()
    with (
        suppress(lo.NotVerifiedError, lo.NotApplicableError),
        warnings.catch_warnings(action="ignore"),
    ):
        job()
    plt.close("all")
    return perf_counter() - start


def megabytes(job):
    """The peak of what Python and numpy allocate. A solver's own memory is not seen."""
    tracemalloc.start()
    seconds(job)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    times, peaks = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for n in (SIZES[0], *SIZES):  # the first round loads the libraries
            for name, job in jobs(n, Path(folder)):
                times.setdefault(name, []).append(1e3 * seconds(job))
                if n > SIZES[0]:
                    peaks.setdefault(name, []).append(megabytes(job))
    print(f"{'rows':<50}", *(f"{n:>9}" for n in (*SIZES, *SIZES[1:])))
    print(f"{'':<50}", *(f"{unit:>9}" for unit in ("ms", "ms", "ms", "MB", "MB")))
    for name in times:
        print(f"{name:<50}", *(f"{x:9.1f}" for x in (*times[name][1:], *peaks[name])))
