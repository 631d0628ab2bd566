"""Figures of SVDD."""

from itertools import product
from typing import Any

import numpy as np

from ..errors import InputError
from ..methods.svdd import primal
from ..solving.solve import solve
from . import samples
from .canvas import BLUE, ORANGE, RED, Plane, boundary, legend, literal, panels


def svdd(
    X: Any = None, C: Any = None, kernel: Any = ("linear", "rbf"), ax: Any = None, **options: Any
) -> Any:
    """The boundary, and the points inside, on and outside it. Lists of C or kernels give a grid."""
    plane = Plane(samples.two_lumps() if X is None else X)
    prices = np.atleast_1d(
        [1, *(float(f"{k / len(plane.X):.2g}") for k in (9, 3))] if C is None else C
    )
    kernels = list(kernel) if isinstance(kernel, list | tuple) else [kernel]
    if "precomputed" in kernels:
        raise InputError("A boundary needs the points themselves, not a precomputed kernel.")
    axes = panels(ax, len(prices), len(kernels), (3.6, 3.3))
    for one, (kernel, price) in zip(axes, product(kernels, prices), strict=True):
        ball = solve(primal, X=plane.X, C=float(price), kernel=kernel, **options).answer
        plane.frame(
            one, f"{literal(getattr(kernel, '__name__', kernel))} kernel, C = {price:g}", pad=0.15
        )
        if kernel == "linear":  # make room for the whole circle
            reach = 1.08 * np.sqrt(ball.radius_squared)
            for limits, middle in zip((one.set_xlim, one.set_ylim), ball.center, strict=True):
                low, high = limits()
                limits(min(low, middle - reach), max(high, middle + reach))
        if 0.2 < np.ptp(plane.X[:, 0]) / (np.ptp(plane.X[:, 1]) or 1) < 5:
            one.set_aspect("equal")  # so that a ball looks round
        scores = ball.scores(plane.X)
        on = abs(scores) <= 1e-6 * ball.radius_squared
        one.scatter(*plane.X[(scores > 0) & ~on].T, 12, BLUE, label="inside")
        one.scatter(
            *plane.X[on].T,
            40,
            ORANGE,
            marker="D",
            edgecolors="black",
            zorder=3,
            label="on the sphere",
        )
        one.scatter(*plane.X[(scores < 0) & ~on].T, 28, RED, marker="x", label="outside")
        boundary(one, ball.scores)
    legend(axes[-(len(prices) + 1) // 2], handletextpad=0.2)
    return axes if len(axes) > 1 else axes[0]
