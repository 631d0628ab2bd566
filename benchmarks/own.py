"""Formulations as users write them, on raw data. Does the default solve give the right answer?

python benchmarks/own.py
"""

from time import perf_counter

import cvxpy as cp
import numpy as np
import scipy.linalg as la
from sklearn import datasets

import linclf_opt as lo


def ball(X, y, square=lambda D: cp.sum_squares(D, axis=1)):
    a, r, xi = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(X), nonneg=True)
    problem = cp.Problem(cp.Minimize(r + 0.1 * cp.sum(xi)), [square(X - a[None]) <= r + xi])
    return problem, lo.SVDD(C=0.1, kernel="linear").fit(X).objective_  # another algorithm


def ball_by_entries(X, y):
    return ball(X, y, lambda D: cp.sum(cp.square(D), axis=1))


def ball_by_norms(X, y):
    return ball(X, y, lambda D: cp.square(cp.norm(D, axis=1)))


def ball_dual(X, y):
    alpha, K = cp.Variable(len(X), nonneg=True), X @ X.T
    gain = np.diag(K) @ alpha - cp.quad_form(alpha, K)
    return cp.Problem(cp.Maximize(gain), [cp.sum(alpha) == 1, alpha <= 0.1]), ball(X, y)[1]


def fisher(X, y):
    S, delta = np.cov(X[y > 0].T) + np.cov(X[y < 0].T), X[y > 0].mean(0) - X[y < 0].mean(0)
    w = cp.Variable(len(S))
    problem = cp.Problem(cp.Maximize(delta @ w), [cp.quad_form(w, S) <= 1])
    return problem, la.norm(la.solve_triangular(la.cholesky(S, lower=True), delta, lower=True))


def ridge_optimum(X, y):
    A, t = np.vstack([X, np.eye(X.shape[1])]), np.r_[y, np.zeros(X.shape[1])]
    return np.sum((t - A @ la.lstsq(A, t)[0]) ** 2)


def ridge_epigraph(X, y):
    w, t = cp.Variable(X.shape[1]), cp.Variable()
    problem = cp.Problem(cp.Minimize(t + cp.sum_squares(w)), [cp.sum_squares(X @ w - y) <= t])
    return problem, ridge_optimum(X, y)


def ridge_dual(X, y):
    u = cp.Variable(len(X))
    gain = 2 * y @ u - cp.sum_squares(u) - cp.sum_squares(X.T @ u)
    return cp.Problem(cp.Maximize(gain)), ridge_optimum(X, y)


def gaussian(X, y):
    S = np.cov(X[:, :12].T)
    precision = cp.Variable(S.shape, PSD=True)
    problem = cp.Problem(cp.Minimize(cp.trace(S @ precision) - cp.log_det(precision)))
    return problem, len(S) + np.linalg.slogdet(S)[1]


def largest_variance(X, y):
    S = np.cov(X.T)
    V = cp.Variable(S.shape, PSD=True)
    return cp.Problem(cp.Maximize(cp.trace(S @ V)), [cp.trace(V) == 1]), la.eigvalsh(S)[-1]


def far_exponential(X, y):
    x = cp.Variable()
    return cp.Problem(cp.Minimize(cp.exp(x)), [x >= 10 + X.shape[1]]), np.exp(10 + X.shape[1])


def far_cube(X, y):
    x = cp.Variable()
    return cp.Problem(cp.Minimize(x**3), [x >= X.max()]), X.max() ** 3


def far_reciprocal(X, y):
    x = cp.Variable()
    return cp.Problem(cp.Minimize(cp.inv_pos(x)), [x <= X.sum()]), 1 / X.sum()


FORMULATIONS = [ball, ball_by_entries, ball_by_norms, ball_dual, fisher, ridge_epigraph, ridge_dual]
FORMULATIONS += [gaussian, largest_variance, far_exponential, far_cube, far_reciprocal]


def data(name, scale=1.0):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    return scale * X[:: len(X) // 200 + 1], np.where(y[:: len(X) // 200 + 1] == 0, 1.0, -1.0)


def outcome(formulation, X, y):
    problem, optimum = formulation(X, y)
    try:
        solution = lo.solve(problem)
    except lo.NotVerifiedError:
        return "refused"
    if abs(solution.value / optimum - 1) > 1e-6:
        return "WRONG"
    return "proved" if solution.certificate.proved else "verified"


if __name__ == "__main__":
    tables = [(n, s) for n in ("iris", "wine", "breast_cancer") for s in (1e-3, 1, 1e3)]
    print(f"{'':<18}", *(f"{name[:6]} x{scale:<6g}" for name, scale in tables))
    for formulation in FORMULATIONS:
        cells = []
        for table in tables:
            start = perf_counter()
            cells.append(f"{outcome(formulation, *data(*table)):<8}{perf_counter() - start:4.1f}s")
        print(f"{formulation.__name__:<18}", *cells, flush=True)
