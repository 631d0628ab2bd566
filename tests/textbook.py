"""Textbook problems, each with the number of scalar variables in the textbook's dual."""

import cvxpy as cp
import numpy as np

rng = np.random.default_rng(5)
n, d = 12, 4
X, A, F = rng.normal(size=(n, d)), rng.normal(size=(2, d)), rng.normal(size=(3, d, d))
X -= X.mean(axis=0)  # so that X w <= 1 is bounded
y, c, t = np.tile([1.0, -1.0], n // 2), rng.normal(size=d), rng.normal(size=n)
P, Q, T = X.T @ X, F[0] @ F[0].T, np.eye(3)[np.arange(n) % 3]
F = F + F.transpose(0, 2, 1)
b = A @ np.full(d, 1 / d)


def problems():
    w, v, r = cp.Variable(d, name="w"), cp.Variable(name="b"), cp.Variable(name="r")
    xi, W = cp.Variable(n, name="xi"), cp.Variable((d, 3), name="W")
    p, S = cp.Variable(d, name="p", nonneg=True), cp.Variable((d, d), name="S", PSD=True)
    V = cp.Variable((d, d), name="V", symmetric=True)
    plan = cp.Variable((d, 3), name="plan", nonneg=True)
    margin, error, half = cp.multiply(y, X @ w + v), X @ w - t, cp.sum_squares(w) / 2

    def least(objective, *constraints):
        return cp.Problem(cp.Minimize(objective), list(constraints))

    def most(objective, *constraints):
        return cp.Problem(cp.Maximize(objective), list(constraints))

    return {
        "standard LP": (least(c @ p, A @ p == b, cp.sum(p) == 1), 3),
        "inequality LP": (most(c @ w, X @ w <= 1), n),
        "transport": (
            least(
                cp.sum(cp.multiply(X[:3].T ** 2, plan)),
                plan.sum(axis=0) == 4,
                plan.sum(axis=1) == 3,
            ),
            7,
        ),
        "matrix game": (most(cp.min(X @ p), cp.sum(p) == 1), n + 1),
        "Chebyshev centre": (most(r, X @ w + r * np.linalg.norm(X, axis=1) <= 1), n),
        "least norm": (least(cp.sum_squares(w), A @ w == b), 2),
        "basis pursuit": (least(cp.norm1(w), A @ w == b), 2),
        "least squares": (least(cp.sum_squares(error)), n),
        "weighted least squares": (least((1 + t**2) @ cp.square(error)), n),
        "ridge": (least(cp.sum_squares(error) + 3 * half), n),
        "lasso": (least(cp.sum_squares(error) / 2 + 0.7 * cp.norm1(w)), n),
        "square-root lasso": (least(cp.norm(error) + 0.2 * cp.norm1(w)), n),
        "elastic net": (least(cp.sum_squares(error) + cp.norm1(w) + half), n + d),
        "group lasso": (least(cp.sum_squares(X @ W - T) + cp.sum(cp.norm(W, axis=1))), 3 * n),
        "non-negative least squares": (least(cp.sum_squares(X @ p - t)), n),
        "least deviations": (least(cp.sum(cp.abs(error))), n),
        "Chebyshev fit": (least(cp.norm_inf(error)), n),
        "quantile regression": (least(cp.sum(cp.maximum(0.3 * error, -0.7 * error))), n),
        "Huber": (least(cp.sum(cp.huber(error, 0.5))), n),
        "total variation": (least(cp.sum_squares(xi - t) / 2 + cp.norm1(cp.diff(xi))), n - 1),
        "isotonic": (least(cp.sum_squares(xi - t), xi[:-1] <= xi[1:]), n - 1),
        "SVM": (least(half + 2 * cp.sum(xi), margin >= 1 - xi, xi >= 0), n),
        "hinge SVM": (least(half + 2 * cp.sum(cp.pos(1 - margin))), n),
        "squared hinge": (least(half + cp.sum_squares(cp.pos(1 - margin))), n),
        "SVR": (least(half + cp.sum(cp.pos(cp.abs(error + v) - 0.1))), 2 * n),
        "logistic": (least(half + 2 * cp.sum(cp.logistic(-margin))), n),
        "softmax": (
            least(
                cp.sum_squares(W) + cp.sum(cp.log_sum_exp(X @ W, axis=1)) - cp.trace(T.T @ X @ W)
            ),
            3 * n,
        ),
        "Poisson": (least(cp.sum(cp.exp(X @ w)) - t**2 @ (X @ w)), n),
        "maximum entropy": (most(cp.sum(cp.entr(w)), A @ w == b, cp.sum(w) == 1), 3),
        "analytic centre": (most(cp.sum(cp.log(1 + t**2 - X @ w))), n),
        "QP": (least(cp.quad_form(w, P) / 2 + c @ w, A @ w <= b - 1), 2),
        "singular QP": (least(cp.quad_form(w, A.T @ A) + c @ w, cp.abs(w) <= 1), 3 * d),
        "QCQP": (least(cp.quad_form(w, P) + 9 * c @ w, cp.quad_form(w, Q) <= 0.1, half <= 0.2), 2),
        "Markowitz": (most(c @ p - cp.quad_form(p, P), cp.sum(p) == 1), d + 1),
        "ball projection": (least(cp.sum_squares(w - 3 * c), cp.norm(w) <= 1), d + 1),
        "enclosing ball": (least(r, cp.square(cp.norm(X - w[None], axis=1)) <= r), n),
        "ball, point by point": (least(r, *(cp.sum_squares(x - w) <= r for x in X)), n),
        "geometric median": (least(cp.sum(cp.norm(X - w[None], axis=1))), n * d),
        "SOCP": (least(c @ w, cp.SOC(5 + w[0], error)), n + 1),
        "largest eigenvalue": (least(r, r * np.eye(d) >> F[0] + v * F[1]), d * d),
        "max cut": (most(cp.trace(F[0] @ S), cp.diag(S) == 1), d),
        "standard SDP": (least(cp.trace(P @ V), V >> 0, cp.trace(V) == 1), 1),
        "exponential cone": (least(r - 2 * v, cp.ExpCone(v, cp.Constant(1), r)), 3),
    }
