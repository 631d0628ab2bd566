"""Figures of the update rule, and of separability."""

from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from .. import inputs
from ..answers import Discriminant
from ..certificates.proof import Proof
from ..errors import InputError
from ..methods.perceptron import formulations as perceptron
from ..methods.perceptron.separability import separability as decide
from ..solving.solve import solve
from . import toy_data
from .canvas import BLUE, GREY, RED, Plane, boundary, colour, legend, panels


def updates(X: Any = None, y: Any = None, max_epochs: int = 200, ax: Any = None) -> Any:
    """The boundary as it is updated, the mistakes going up and down, and the bound on updates."""
    plane = Plane(*toy_data.narrowly_separable() if X is None else (X, y))
    inputs.require_two_classes(plane.classes)
    run = perceptron.update_rule(plane.X, plane.codes, max_epochs=max_epochs)
    Z = perceptron.signed_rows(plane.X, plane.codes)
    path = np.cumsum(Z[run.values["trace"]], axis=0)
    left, right = axes = panels(ax, 2, size=(4.6, 4.2))
    plane.frame(left, "The boundary after each update")
    plane.scatter(left)
    for i, w in enumerate(path[:-1][:: len(path) // 8 + 1]):
        earlier = Discriminant.stacked(w, plane.classes)
        boundary(left, earlier.scores, "" if i else "earlier", color="#cccccc")
    boundary(left, Discriminant.stacked(path[-1], plane.classes).scores, "last")
    legend(left, 4, handletextpad=0.3)

    shown = np.unique(np.linspace(0, len(path) - 1, 500).astype(int))
    mistakes = [np.sum(Z @ w <= 0) for w in path[shown]]
    right.plot(shown + 1, mistakes, color=BLUE, marker=".", label="mistakes")
    widest = solve(perceptron.max_margin_primal, X=plane.X, y=plane.codes)
    title = "Not separable, so it never stops"
    if widest.values:
        bound = 2 * widest.value * np.sum(Z**2, axis=1).max()
        right.axvline(bound, color=RED, linestyle="--", label=rf"$(R/\gamma)^2$ = {bound:,.0f}")
        state = "Stops" if run.status == "optimal" else "Still running"
        title = f"{state} after {len(path):,} updates"
    right.set(xscale="log", xlabel="updates", ylabel="misclassified points")
    right.set_title(title, fontsize="medium")
    legend(right)
    return axes


def separability(X: Any = None, y: Any = None, ax: Any = None) -> Any:
    """The proof: a separator with its margin, or a point common to both convex hulls."""
    X, y = toy_data.overlapping() if X is None else (X, y)
    proof, plane, (ax,) = decide(X, y), Plane(X, y), panels(ax, size=(5.2, 4.5))
    if proof.separable is None:
        raise InputError(f"There is no proof to draw: {proof.reason}.")
    if proof.multipliers:
        _common_point(ax, plane, proof.multipliers)
    else:
        _separator(ax, plane, proof)
    for k in (0, 1):
        points = plane.X[plane.codes == k]
        try:
            ax.fill(*points[ConvexHull(points).vertices].T, color=colour(k), alpha=0.15)
        except QhullError:  # the hull is a segment or a point
            ax.plot(*points[np.lexsort(points.T)].T, color=colour(k), alpha=0.4)
    plane.scatter(ax)
    legend(ax, 4, handletextpad=0.3)
    return ax


def _separator(ax: Any, plane: Plane, proof: Proof) -> None:
    X, w = inputs.matrix(proof.X), np.array([proof.bias, *(proof.weights or ())], dtype=float)
    w /= np.linalg.norm(w[1:])
    scores = X @ w[1:] + w[0]
    if X.shape[1] > 2:  # a principal plane could hide the gap, so look along the separator
        rest = X - np.outer(X @ w[1:], w[1:])
        plane.X, w = np.column_stack([scores, Plane(rest).X[:, 0]]), np.array([0.0, 1.0, 0.0])
        plane.names = ["distance from the separator", "widest direction along it"]
    plane.frame(ax, "Separable: the classes clear the hyperplane")
    distance = Discriminant.stacked(w, plane.classes).scores
    boundary(ax, distance, "separator")
    for level, label in ((scores[scores > 0].min(), "margin"), (scores[scores < 0].max(), "")):
        boundary(ax, distance, label, level, color=GREY, linestyle="--")


def _common_point(ax: Any, plane: Plane, shares: dict) -> None:
    rows = list(shares)
    point = np.array([*shares.values()], dtype=float) @ plane.X[rows] / 2
    plane.frame(ax, "Not separable: the convex hulls share a point")
    for row in rows:
        ax.plot(*np.transpose([point, plane.X[row]]), color=colour(plane.codes[row]), linewidth=1)
    ring = {"facecolors": "none", "edgecolors": "black"}
    ax.scatter(*plane.X[rows].T, 110, label="rows in the proof", **ring)
    ax.scatter(*point, 150, RED, marker="*", zorder=4, label="common point")
