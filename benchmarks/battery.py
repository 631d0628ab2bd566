"""How often is `optimal` wrong, and how often is `verified`?

Every problem has integer data, scaled by powers of two and shifted by integers, so its optimum is
known in exact arithmetic with no help from the package.

    python benchmarks/battery.py [seed]
"""

import sys
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pandas as pd
from flint import fmpq_mat

import linclf_opt as lo
from linclf_opt.solving.solvers import installed


def exact(M):
    return fmpq_mat([[int(entry) for entry in row] for row in M])


def ball(rng):
    """Opposite pairs of far points fix the centre at 0, whatever lies inside."""
    d, pairs = rng.integers(2, 6), rng.integers(4, 9)
    far = rng.integers(20, 60, (pairs, d)) * rng.choice([-1, 1], (pairs, d))
    X = np.vstack([far, -far, rng.integers(-5, 19, (20, d))])
    C = Fraction(1, int(rng.choice([1, 2, 4, 8]))) * Fraction(9, 8)
    squares = [int(s) for s in (X**2).sum(axis=1)]
    optimum = min(r + C * sum(max(s - r, 0) for s in squares) for r in squares)
    scale, shift = 2.0 ** rng.choice([-27, -12, 0, 0, 12]), rng.choice([0, 0, 1e3, 1e6, 1e9])
    data = {"X": (X + shift) * scale, "C": float(C)}
    return [(f, data, float(optimum) * scale**2) for f in (lo.svdd.primal, lo.svdd.dual)]


def disguised(rng, X):
    """Shifting and scaling columns changes neither least squares nor Fisher's ratio."""
    d = X.shape[1]
    shift = rng.choice([0, 0, 1e4, 1e8]) * rng.integers(0, 2, d)
    return (X + shift) * 2.0 ** (rng.choice([0, 8, 24]) * rng.integers(-1, 2, d))


def classifiers(rng):
    n, d = 30, rng.integers(2, 6)
    y = np.arange(n) % 2
    X = rng.integers(-20, 20, (n, d)) + 9 * y[:, None]
    A, t = exact(np.c_[np.ones(n), X]), exact(y[:, None])
    residual = t - A * (A.transpose() * A).solve(A.transpose() * t)
    error = (residual.transpose() * residual)[0, 0]  # two columns of T, each with half of this
    error = Fraction(int(error.p), int(error.q))
    J = (n / 4 / float(error) - 1) / (n / 4)
    data = {"X": disguised(rng, X), "y": y}
    routes = [(lo.least_squares.primal, error), (lo.least_squares.dual, error)]
    routes += [(lo.fisher.qp, 1 / J), (lo.fisher.sdp, J)]
    return [(f, data, float(optimum)) for f, optimum in routes]


def programme(A, b, c, P):
    x = cp.Variable(len(c), name="x")
    objective = c @ x + (cp.sum_squares(P @ x) / 2 if P.any() else 0)
    return cp.Problem(cp.Minimize(objective), [A @ x <= b])


def planted(rng):
    """Choose the solution and the multipliers first, then the data that make them optimal."""
    m, n = 24, rng.integers(3, 8)
    A, x = rng.integers(-9, 10, (m, n)), rng.integers(-9, 10, n)
    A[:, 0] += rng.choice([0, 0, 10**3, 10**6]) * A[:, 1]
    active = np.arange(m) < n
    y, b = active * rng.integers(1, 9, m), A @ x + ~active * rng.integers(1, 9, m)
    P = rng.integers(-3, 4, (n, n)) * rng.integers(0, 2)
    c = -A.T @ y - P.T @ P @ x
    optimum = int(c @ x) + Fraction(int((P @ x) @ (P @ x)), 2)
    columns, rows = (2.0 ** (rng.choice([0, 6, 20]) * rng.integers(-1, 2, k)) for k in (n, m))
    size = 2.0 ** rng.choice([-15, 0, 0, 10])
    data = {"A": rows[:, None] * A * columns, "b": rows * b}
    data |= {"c": c * columns * size**2, "P": P * columns * size}
    return [(lo.formulation(programme), data, float(optimum) * size**2)] if optimum else []


def run(seed=0, rounds=25, time_limit=0.3):
    """One row a solve. Each built-in is solved conditioned, as written, and as a user's own."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(rounds):
        cases = [*ball(rng), *classifiers(rng), *planted(rng), *planted(rng)]
        for f, data, optimum in cases:
            way = rng.choice(["conditioned", "as written", "user's"]) if f.quantity else "user's"
            f = lo.formulation(f.build, name=f.name) if way == "user's" else f
            for solver in installed():
                options = {"time_limit": time_limit, "condition": way == "conditioned"}
                try:
                    s = lo.solve(f, solver=solver, **options, **data)
                except lo.NotApplicableError:
                    continue
                error = np.nan_to_num(abs(s.value / optimum - 1), nan=np.inf, posinf=np.inf)
                rows.append(
                    (
                        f.name,
                        way,
                        solver,
                        s.status,
                        error,
                        s.verified,
                        s.certificate.proved,
                        s.certificate.reason,
                    )
                )
    names = ["formulation", "way", "solver", "status", "error", "verified", "proved", "reason"]
    return pd.DataFrame(rows, columns=names)


def table(solves):
    wrong, right = solves.error > 1e-6, solves.error <= 1e-8
    columns = {
        "solves": solves.error >= 0,
        "off by over 1e-6": wrong,
        "yet `optimal`": wrong & (solves.status == "optimal"),
        "yet verified": wrong & solves.verified,
        "within 1e-8": right,
        "and verified": right & solves.verified,
        "and proved": right & solves.proved,
    }
    counts = pd.DataFrame(columns).groupby(solves.solver).sum()
    counts.loc["all"] = counts.sum()
    return counts


if __name__ == "__main__":
    print(table(run(int(sys.argv[1]) if len(sys.argv) > 1 else 0, rounds=50)).to_string())
