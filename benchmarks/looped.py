"""Problems written in loops: `lo.solve`, and dualizing and printing, beside one cvxpy solve.

python benchmarks/looped.py [ROWS]
"""

import sys
from statistics import geometric_mean
from time import perf_counter

import cvxpy as cp
import numpy as np

import linclf_opt as lo


def svm(X, y, C):
    theta, offset, zeta = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(X))
    constraints = []
    for i in range(len(X)):
        constraints += [y[i] * (X[i] @ theta + offset) >= 1 - zeta[i], zeta[i] >= 0]
    return cp.Problem(cp.Minimize(cp.sum_squares(theta) / 2 + C * cp.sum(zeta)), constraints)


def svm_with_a_list_of_slacks(X, y, C):
    w, b, xi = cp.Variable(X.shape[1]), cp.Variable(), [cp.Variable(nonneg=True) for _ in X]
    margins = [t * (w @ x + b) >= 1 - s for x, t, s in zip(X, y, xi, strict=True)]
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * sum(xi)), margins)


def hinge(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    loss = sum(cp.pos(1 - t * (x @ w + b)) for x, t in zip(X, y, strict=True))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss))


def ball(X, y, C):
    a, r, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(X), nonneg=True)
    inside = [cp.sum_squares(x - a) <= r + xi[i] for i, x in enumerate(X)]
    return cp.Problem(cp.Minimize(r + C * cp.sum(xi)), inside)


def chebyshev(X, y, C):
    w, t = cp.Variable(X.shape[1]), cp.Variable()
    fits = [cp.abs(X[i] @ w - y[i] - X[i, 0] ** 2) <= t for i in range(len(X))]
    return cp.Problem(cp.Minimize(t), fits)


def entry_by_entry(X, y, C):
    (n, d), w = X.shape, cp.Variable(X.shape[1])
    rows = [sum(X[i, j] * w[j] for j in range(d)) <= 1 for i in range(n)]
    return cp.Problem(cp.Maximize(sum(w[j] for j in range(d))), rows)


def isotonic(X, y, C):
    u = cp.Variable(len(y))
    rising = [u[i] <= u[i + 1] for i in range(len(y) - 1)]
    return cp.Problem(cp.Minimize(cp.sum_squares(u - y)), rising)


FORMULATIONS = [svm, svm_with_a_list_of_slacks, hinge, ball, chebyshev, entry_by_entry, isotonic]


def data(n, d=10):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    return {"X": X, "y": np.sign(X[:, 0] + rng.normal(size=n)), "C": 0.1}


def seconds(job, formulation, n):
    problem, start = lo.formulation(formulation)(**data(n)), perf_counter()
    job(problem)
    return perf_counter() - start


def main(n=1000):
    jobs = lambda p: p.solve(solver="CLARABEL"), lo.solve, lambda p: lo.latex(lo.dualize(p))
    print(f"{'':<28}{'cvxpy':>8}{'lo.solve':>10}{'ratio':>7}{'dualize and print':>19}")
    ratios = []
    for f in FORMULATIONS:
        theirs, ours, dual = (min(seconds(job, f, n) for _ in range(2)) for job in jobs)
        ratios.append(theirs / ours)
        print(f"{f.__name__:<28}{theirs:8.3f}{ours:10.3f}{ratios[-1]:7.1f}{dual:19.3f}")
    print(f"The geometric mean is {geometric_mean(ratios):.1f}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
