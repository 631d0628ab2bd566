"""Figures of SVDD."""

from itertools import product
from typing import Any

import numpy as np

from ..errors import InputError
from ..methods.svdd.formulations import primal
from ..solving.solve import solve
from . import toy_data
from .canvas import BLUE, ORANGE, RED, Plane, boundary, legend, literal, panels


def svdd(
    X: Any = None, C: Any = None, kernel: Any = ("linear", "rbf"), ax: Any = None, **options: Any
) -> Any:
    """The boundary, and the points inside, on and outside it. Lists of C or kernels give a grid."""
    plane = Plane(toy_data.two_lumps() if X is None else X)
    usual = [1, *(float(f"{k / len(plane.X):.2g}") for k in (9, 3))]
    prices = np.atleast_1d(usual if C is None else C)
    kernels = list(kernel) if isinstance(kernel, list | tuple) else [kernel]
    if "precomputed" in kernels:
        raise InputError("A boundary needs the points themselves, not a precomputed kernel.")
    axes = panels(ax, len(prices), len(kernels), (3.6, 3.3))
    grid = list(product(kernels, prices))
    balls = [solve(primal, X=plane.X, C=float(c), kernel=k, **options).answer for k, c in grid]
    # All panels show the same area, which holds every circle whole.
    circles = [b for b in balls if b.center is not None]
    ends = [b.center + side * np.sqrt(b.radius_squared) for b in circles for side in (-1, 1)]
    view = Plane(np.vstack([plane.X, *ends]))
    view.names = plane.names
    for one, (kernel, price), ball in zip(axes, grid, balls, strict=True):
        name = literal(getattr(kernel, "__name__", kernel))
        view.frame(one, f"{name} kernel, C = {price:g}", 0.08)
        plane.keep_angles(one)
        scores = ball.scores(plane.X)
        on = abs(scores) <= 1e-6 * ball.radius_squared
        one.scatter(*plane.X[(scores > 0) & ~on].T, 12, BLUE, label="inside")
        diamond = {"marker": "D", "edgecolors": "black", "zorder": 3}
        one.scatter(*plane.X[on].T, 40, ORANGE, label="on the sphere", **diamond)
        one.scatter(*plane.X[(scores < 0) & ~on].T, 28, RED, marker="x", label="outside")
        boundary(one, ball.scores)
    legend(axes[-(len(prices) + 1) // 2], handletextpad=0.2)
    return axes if len(axes) > 1 else axes[0]
