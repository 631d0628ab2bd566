"""Right duals with realistic slips in them. How small is the counterexample, and how quick?

python benchmarks/slips.py [seeds]
"""

import sys
from functools import partial
from time import perf_counter

import cvxpy as cp
import numpy as np

import linclf_opt as lo


def svm(X, y, C):
    w, b = cp.Variable(X.shape[1]), cp.Variable()
    hinge = cp.pos(1 - cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(hinge)))


def svm_dual(X, y, C, slip=None):
    alpha = cp.Variable(len(X))
    signed = alpha if slip == "labels dropped" else cp.multiply(y, alpha)
    half = {"half dropped": 1, "0.1% in the half": 0.5005, "quarter": 0.25}.get(slip, 0.5)
    length = cp.norm(X.T @ signed) if slip == "norm not squared" else cp.sum_squares(X.T @ signed)
    cap = {"C squared": C**2, "1/C": 1 / C, "C/n": C / len(X), "0.1% in C": 1.001 * C}.get(slip, C)
    constraints = {"no lower bound": alpha >= 0, "no cap": alpha <= cap}
    constraints["no balance"] = (
        y @ alpha <= 0 if slip == "balance as inequality" else y @ alpha == 0
    )
    constraints.pop(slip, None)
    gain = (-1 if slip == "sign" else 1) * cp.sum(alpha) - half * length
    return cp.Problem(cp.Maximize(gain), list(constraints.values()))


def lasso(X, y, C):
    w = cp.Variable(X.shape[1])
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ w - y) / 2 + C * cp.norm1(w)))


def lasso_dual(X, y, C, slip=None):
    u = cp.Variable(len(X))
    norm = {"2-norm": cp.norm2, "1-norm": cp.norm1, "one-sided": cp.max}.get(slip, cp.norm_inf)
    bound = {"2C": 2 * C, "0.1% in C": 0.999 * C, "bound of 1": 1}.get(slip, C)
    gain = y @ u - cp.sum_squares(u) * (1 if slip == "half dropped" else 0.5)
    gain -= y @ y / 2 * (slip == "constant dropped")
    return cp.Problem(cp.Maximize(gain), [norm(X.T @ u) <= bound])


def ridge(X, y, C):
    w = cp.Variable(X.shape[1])
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ w - y) + C * cp.sum_squares(w)))


def ridge_dual(K, y, C, slip=None):
    u = cp.Variable(len(y))
    factor = {"C for 1/C": C, "1/2C": 0.5 / C, "0.1% in C": 1.001 / C}.get(slip, 1 / C)
    K = np.diag(np.diag(K)) if slip == "diagonal only" else K
    gain = (
        (1 if slip == "2 dropped" else 2) * y @ u - cp.sum_squares(u) - factor * cp.quad_form(u, K)
    )
    return cp.Problem(cp.Maximize(gain), [cp.sum(u) == 0] * (slip == "intercept added"))


def svdd_dual(X, C, slip=None):
    alpha = cp.Variable(len(X))
    squares = np.sum(X**2, axis=1)
    linear = {"sum of alpha": squares**0, "norm not squared": squares**0.5}.get(slip, squares)
    factor = {"half added": 0.5, "0.1% in the square": 1.001}.get(slip, 1)
    constraints = {
        "no lower bound": alpha >= 0,
        "no cap": alpha <= C * (1 + 0.001 * (slip == "0.1% in C")),
    }
    constraints["no sum"] = cp.sum(alpha) == 1
    constraints.pop(slip, None)
    gain = linear @ alpha - factor * cp.sum_squares(X.T @ alpha)
    return cp.Problem(cp.Maximize(gain), list(constraints.values()))


PAIRS = {
    "svm": (svm, svm_dual),
    "lasso": (lasso, lasso_dual),
    "ridge": (ridge, ridge_dual),
    "svdd": (lo.svdd.primal, svdd_dual),
}
SLIPS = {
    "svm": "labels dropped, half dropped, 0.1% in the half, quarter, norm not squared, C squared, "
    "1/C, C/n, 0.1% in C, no lower bound, no cap, no balance, balance as inequality, sign",
    "lasso": "2-norm, 1-norm, one-sided, 2C, 0.1% in C, bound of 1, half dropped, constant dropped",
    "ridge": "C for 1/C, 1/2C, 0.1% in C, diagonal only, 2 dropped, intercept added",
    "svdd": "sum of alpha, norm not squared, half added, 0.1% in the square, 0.1% in C, "
    "no lower bound, no cap, no sum",
}
ALL = [(name, slip) for name, slips in SLIPS.items() for slip in slips.split(", ")]


def check(name, slip=None, seed=0):
    primal, dual = PAIRS[name]
    room = (lambda X, C: C * len(X) >= 1) if name == "svdd" else None
    return lo.check_equivalent(primal, partial(dual, slip=slip), assume=room, seed=seed)


def timed(*arguments):
    start = perf_counter()
    return check(*arguments), perf_counter() - start


def print_times(runs):
    times = [seconds for _, seconds in runs]
    print(f"  seconds: median {np.median(times):.2f}, most {max(times):.2f}")


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
    wrong = [timed(name, slip, seed) for name, slip in ALL for seed in seeds]
    sizes = [len(f.counterexample["X"]) for f, _ in wrong if f.verdict == "refuted"]
    print(f"slips refuted: {len(sizes)} of {len(wrong)}, with at most {max(sizes)} points")
    print_times(wrong)
    right = [timed(name, None, seed) for name in PAIRS for seed in seeds]
    print(f"right duals consistent: {sum(bool(f) for f, _ in right)} of {len(right)}")
    print_times(right)
    start = perf_counter()
    runs = [lo.check(seed=seed) for seed in seeds]
    failed = [
        (seed, s.name, s.summary)
        for seed, run in enumerate(runs)
        for c in run
        for s in c.steps.values()
        if not s.ok
    ]
    print(
        f"bundled derivations: {(perf_counter() - start) / len(runs):.1f} s a run; failed: {failed}"
    )
