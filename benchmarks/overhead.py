"""What does the proof cost? The default `lo.solve` beside plain cvxpy on Clarabel.

python benchmarks/overhead.py [ROWS [COLUMNS]]
"""

import sys
from statistics import median
from time import perf_counter

import cvxpy as cp
import numpy as np

import linclf_opt as lo


def problems(X, y, t):
    """Each on fresh variables. y is a noisy target, and t its sign."""
    n, d = X.shape
    w, b, r, xi, alpha = (cp.Variable(shape) for shape in (d, (), (), n, n))
    margins, W = cp.multiply(t, X @ w + b), cp.Variable((d, 3))
    T = np.eye(3)[np.digitize(y, [-1, 1])]
    box = [alpha >= 0, alpha <= 1, t @ alpha == 0]
    return {
        "SVM": (cp.sum_squares(w) / 2 + cp.sum(xi), margins >= 1 - xi, xi >= 0),
        "SVM by the hinge": (cp.sum_squares(w) / 2 + cp.sum(cp.pos(1 - margins)),),
        "SVM dual": (cp.sum_squares(X.T @ cp.multiply(t, alpha)) / 2 - cp.sum(alpha), *box),
        "ridge": (cp.sum_squares(X @ w - y) + cp.sum_squares(w),),
        "lasso": (cp.sum_squares(X @ w - y) + 30 * cp.norm1(w),),
        "L1 fit": (cp.norm1(X @ w - y),),
        "Chebyshev fit": (cp.norm_inf(X @ w - y),),
        "Huber fit": (cp.sum(cp.huber(X @ w - y)),),
        "norm fit": (cp.norm(X @ w - y), w >= 0),
        "logistic": (cp.sum(cp.logistic(-margins)) + cp.sum_squares(w) / 2,),
        "softmax": (
            cp.sum(cp.log_sum_exp(X @ W, axis=1)) - cp.vdot(T, X @ W) + cp.sum_squares(W) / 2,
        ),
        "SVDD": (r + 10 / n * cp.sum(xi), cp.sum_squares(X - w[None], axis=1) <= r + xi, xi >= 0),
        "entropy": (
            -cp.sum(cp.entr(alpha)),
            cp.sum(alpha) == 1,
            X.T @ alpha == X[t > 0].mean(0) / 2,
        ),
    }


def best_time(solve, name, data):
    times = []
    while len(times) < 5 and sum(times) < 1:
        objective, *constraints = problems(*data)[name]
        problem, start = cp.Problem(cp.Minimize(objective), constraints), perf_counter()
        result = solve(problem)
        times.append(perf_counter() - start)
    return min(times), result


def main(n=300, d=10):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    y = X @ rng.normal(size=d) / np.sqrt(d) + rng.normal(size=n)
    data, ratios = (X, y, np.sign(y)), []
    for name in problems(*data):
        theirs, _ = best_time(lambda problem: problem.solve(solver="CLARABEL"), name, data)
        ours, solution = best_time(lo.solve, name, data)
        ratios.append(ours / theirs)
        verdict = "proved" if solution.certificate.proved else "verified"
        print(f"{name:<18}{ours * 1e3:9.1f} ms{theirs * 1e3:9.1f} ms{ratios[-1]:6.2f}  {verdict}")
    print(f"{n} x {d}: the median is {median(ratios):.2f} times cvxpy's time")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
