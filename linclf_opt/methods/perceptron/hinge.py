"""The least total violation, minimise sum_i c_i max(0, 1 - z_i.w), by an interior-point method.

The dual is: maximise sum(u) subject to Z'u = 0 and 0 <= u <= c. Each step solves one system of
the size of w, so the time is linear in the number of rows.
"""

import numpy as np
from scipy.linalg import lapack

from ...inputs import Array
from ...support import clock


def least_violation(Z: Array, costs: Array) -> tuple[Array, Array]:
    """The optimal w and u, by Mehrotra's predictor and corrector. Z should be well scaled."""
    n, width = Z.shape
    w = np.zeros(width)
    u = np.stack([costs, costs]) / 2  # u, and its room c - u
    s = np.stack([np.ones(n), np.full(n, 2.0)])  # their partners: the surplus and the violation
    ridge, sizes = 1e-14 * np.eye(width), abs(Z).T @ costs
    for _ in range(150):
        clock.check()
        imbalance, gap = u[0] @ Z, np.vdot(u, s)
        if gap <= 1e-9 * u[0].sum() and np.all(abs(imbalance) <= 1e-15 * sizes):
            break
        ratio = s / u
        theta = 1 / (ratio[0] + ratio[1])
        scaled = Z * np.sqrt(theta)[:, None]
        normal = scaled.T @ scaled
        factor, failed = lapack.dpotrf(normal + ridge * normal.diagonal().max())
        if failed or gap <= 1e-14 * u[0].sum():
            break
        shortfall, wanted = 1 - Z @ w + s[0] - s[1], -s
        for corrector in (False, True):
            pull = theta * (shortfall + wanted[0] - wanted[1])
            dw = lapack.dpotrs(factor, pull @ Z + imbalance)[0]
            du = (pull - theta * (Z @ dw)) * [[1], [-1]]
            ds = wanted - ratio * du
            step_u, step_s = (1 / max(1, -(d / v).min() / 0.9995) for d, v in ((du, u), (ds, s)))
            if not corrector:
                centring = (np.vdot(u + step_u * du, s + step_s * ds) / gap) ** 3
                wanted = (centring * gap / (2 * n) - du * ds) / u - s
        u, s, w = u + step_u * du, s + step_s * ds, w + step_s * dw
    return w, u[0]
