"""Every interface at three sizes, to show how its time grows.

python benchmarks/wide.py
"""

import io
import tempfile
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np

import linclf_opt as lo
from linclf_opt.cli import app
from linclf_opt.methods.catalogue import METHODS


def command(*arguments):
    with redirect_stdout(io.StringIO()), suppress(SystemExit):
        app([*map(str, arguments)])


def jobs(n, folder):
    rng = np.random.default_rng(n)
    y = rng.choice([-1.0, 1.0], n)
    X = rng.gamma(2, size=(n, 8)) * rng.uniform(0.1, 50, 8) + 3 * y[:, None]
    ball = {"X": X, "C": 10 / n}
    for method in METHODS:
        for f in method.formulations:
            data = {"X": X, "y": y} if method.labelled else ball | {"kernel": "rbf"}
            yield f"solve {f.name}", partial(lo.solve, f, **data)
    for estimator in (
        lo.LeastSquaresClassifier(),
        lo.FisherDiscriminant(),
        lo.Perceptron(),
        lo.SVDD(),
    ):
        for name in ("fit", "predict", "transform", "predict_proba"):
            if hasattr(estimator, name):
                yield (
                    f"{estimator}.{name}",
                    partial(getattr(estimator, name), *(X, y)[: 1 + (name == "fit")]),
                )
    problem = lo.perceptron.least_violation(X, y)
    yield "problem.solve, for scale", partial(problem.solve, solver="CLARABEL")
    yield "audit", partial(lo.audit, problem)
    yield "dualize", partial(lo.dualize, problem)
    yield "latex", partial(lo.latex, problem)
    yield "separability", partial(lo.separability, X, y)
    yield (
        "one_versus_one",
        partial(lo.discriminants.one_versus_one, lo.fisher.qp, X, np.arange(n) % 4),
    )
    yield (
        "compare",
        partial(
            lo.compare, [lo.least_squares.primal, lo.least_squares.dual], X=X, y=y, time_limit=2
        ),
    )
    yield (
        "check_equivalent",
        partial(lo.check_equivalent, lo.least_squares.primal, lo.least_squares.dual, X=X, y=y),
    )
    for name in ("decision_regions", "fisher_projection", "updates", "separability", "approaches"):
        yield f"plot.{name}", partial(getattr(lo.plot, name), X, y)
    yield "plot.svdd", partial(lo.plot.svdd, X)
    np.savetxt(path := folder / "data.csv", np.c_[X, y], delimiter=",")
    yield (
        "command: compare fisher",
        partial(command, "compare", "fisher", path, "--label", 9, "--time-limit", 2),
    )


if __name__ == "__main__":
    sizes, times = (100, 2000, 20_000), {}
    with tempfile.TemporaryDirectory() as folder:
        for n in (100, *sizes):  # the first round loads the libraries
            for name, job in jobs(n, Path(folder)):
                start = perf_counter()
                with suppress(
                    lo.NotVerifiedError
                ):  # the update rule, on data that it cannot separate
                    job()
                times.setdefault(name, []).append(perf_counter() - start)
                plt.close("all")
    print(f"{'milliseconds, for rows:':<44}", *(f"{n:>9}" for n in sizes))
    for name, seconds in times.items():
        print(f"{name:<44}", *(f"{1e3 * t:9.1f}" for t in seconds[1:]))
