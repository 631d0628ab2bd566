"""Axes, colours and the drawing that the figures share."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.transforms import ScaledTranslation

from .. import inputs
from ..errors import InputError
from ..inputs import Array

# Okabe and Ito's palette. Classes also differ by marker, so colour is never the only cue.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#777777"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, "#F0E442", "#000000")
NARROW = 4.3  # inches. On a screen of 390 pixels, a 10-point label is then 11 pixels high
MARKERS = "os^DvP*X<>"


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def literal(text: Any) -> str:
    """Stop matplotlib from reading a label as mathematics, or hiding it for its underscore."""
    text = str(text).replace("$", r"\$")
    return " " + text if text.startswith("_") else text


def panels(
    ax: Any, columns: int = 1, rows: int = 1, size: tuple[float, float] = (4.2, 3.9)
) -> list:
    """The axes to draw on. One given axes is divided if the figure needs several."""
    if ax is None:
        figure = plt.figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        axes = list(np.ravel(figure.subplots(rows, columns)))
    elif np.size(ax) == rows * columns:
        axes = list(np.ravel(ax))
    elif np.size(ax) == 1 and (host := np.ravel(ax)[0]).get_subplotspec():
        axes = list(np.ravel(host.get_subplotspec().subgridspec(rows, columns).subplots()))
        host.set_axis_off()
    else:
        raise InputError(f"This figure has {rows * columns} panels. Pass that many axes, or one.")
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
    return axes


def stack(figure: Any) -> None:
    """Put the panels one above the other, at a width whose labels can be read on a phone."""
    panel_rows = figure.axes[0].get_gridspec().nrows
    grid = figure.add_gridspec(len(figure.axes), 1)
    for ax, place in zip(figure.axes, grid, strict=True):
        ax.set_subplotspec(place)
        ax.tick_params(labelleft=True)
    figure.set_size_inches(NARROW, figure.get_figheight() / panel_rows * len(figure.axes))


def legend(ax: Any, columns: int = 3, drop: float = 0.45, **options: Any) -> None:
    """`drop` inches below the axes, where it covers no data."""
    below = ax.transAxes + ScaledTranslation(0, -drop, ax.figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    ax.legend(ncols=columns, frameon=False, fontsize="small", columnspacing=1, **place, **options)


class Plane:
    """Points in the plane. With more than two features, their first two principal components."""

    def __init__(self, X: Any, y: Any = None) -> None:
        self.names = [*map(literal, X.columns)] if hasattr(X, "columns") else ["$x_1$", "$x_2$"]
        self.X = inputs.matrix(X)
        if self.X.shape[1] == 1:
            raise InputError("This figure needs at least two features.")
        if self.X.shape[1] > 2:
            centred = self.X - self.X.mean(axis=0)
            directions = np.linalg.svd(centred, full_matrices=False)[2]
            self.X = centred @ directions.take([0, 1], axis=0, mode="clip").T
            self.names = ["principal component 1", "principal component 2"]
        if y is not None:
            self.classes, self.codes = inputs.labels(y, len(self.X))

    def frame(self, ax: Any, title: str = "", pad: float = 0.12) -> None:
        low, high = self.X.min(axis=0), self.X.max(axis=0)
        room = pad * np.where(high > low, high - low, 1)
        (left, bottom), (right, top) = low - room, high + room
        ax.set(xlim=(left, right), ylim=(bottom, top), xlabel=self.names[0], ylabel=self.names[1])
        ax.set_title(title, fontsize="medium")

    def keep_angles(self, ax: Any) -> None:
        """So that a ball looks round, unless the features' scales are far apart."""
        if 0.2 < np.ptp(self.X[:, 0]) / (np.ptp(self.X[:, 1]) or 1) < 5:
            ax.set_aspect("equal")

    def scatter(self, ax: Any) -> None:
        for k, name in enumerate(self.classes):
            style = {"marker": MARKERS[k % len(MARKERS)], "edgecolors": "white", "linewidths": 0.4}
            points = self.X[self.codes == k].T
            ax.scatter(*points, 24, colour(k), label=literal(name), zorder=3, **style)


def on_grid(
    ax: Any, function: Callable[[Array], Array], steps: int = 250
) -> tuple[Array, Array, Array]:
    """A function of points over the visible area, as contour wants it."""
    u, v = np.meshgrid(*(np.linspace(a, b, steps) for a, b in (ax.get_xlim(), ax.get_ylim())))
    values = function(np.column_stack([u.ravel(), v.ravel()]))
    return u, v, np.reshape(values, (steps, steps, *np.shape(values)[1:]))


def boundary(
    ax: Any, score: Callable[[Array], Array], label: str = "", level: float = 0, **style: Any
) -> None:
    u, v, values = on_grid(ax, score)
    color, dashes = style.get("color", "black"), style.get("linestyle", "-")
    if values.min() < level < values.max():
        ax.contour(u, v, values, [level], colors=[color], linestyles=[dashes], linewidths=1.6)
    if label:
        ax.plot([], [], color=color, linestyle=dashes, label=label)


def regions(ax: Any, claims: Callable[[Array], Array]) -> bool:
    """Tint where one class claims the points, and hatch the rest. True if there is any rest."""
    u, v, claimed = on_grid(ax, claims, 400)
    sure = claimed.sum(axis=2) == 1
    for k in range(claimed.shape[2]):
        own = 1.0 * (sure & claimed[:, :, k])
        ax.contourf(u, v, own, [0.5, 1.5], colors=[colour(k)], alpha=0.18)
    if not sure.all():
        hatched = ax.contourf(u, v, 1.0 * ~sure, [0.5, 1.5], colors="none", hatches=["////"])
        hatched.set_edgecolor(GREY)
    return not sure.all()
