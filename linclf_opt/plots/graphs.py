"""Figures of results: solves, derivations and equivalences."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import networkx as nx
import numpy as np

from ..checking.results import Checked
from ..errors import InputError
from ..running import routes
from ..solving.table import Comparison
from .canvas import BLUE, GREY, ORANGE, RED, legend, literal, panels

VERDICTS = {
    "verified": (BLUE, "o"),
    "unverified": (ORANGE, "s"),
    "wrong": (RED, "X"),
    "failed": (GREY, "v"),
}
STATUSES = {
    "holds": ("#cfe8f6", "-"),
    "refuted as expected": ("#fbe6b8", "--"),
    "refuted": ("#f0a878", "-"),
    "rests on a false step": ("#eeeeee", ":"),
}


def solvers(comparison: Comparison, ax: Any = None) -> Any:
    """Each solve's distance from the best verified value, beside its time."""
    rows = [row for row in comparison.rows if row.solution and row.verdict in VERDICTS]
    if not rows:
        raise InputError("The comparison has no solves to draw.")
    errors, times = axes = panels(ax, 2, size=(4.2, 1.6 + 0.24 * len(rows)))
    for verdict, (color, marker) in VERDICTS.items():
        if at := [i for i, row in enumerate(rows) if row.verdict == verdict]:
            distances = np.nan_to_num([rows[i].distance for i in at], nan=10).clip(1e-16, 10)
            errors.scatter(distances, at, 36, color, marker=marker, label=verdict, zorder=3)
            times.scatter([rows[i].seconds for i in at], at, 36, color, marker=marker, zorder=3)
    errors.axvline(1e-6, color=GREY, linestyle="--", linewidth=1)
    for one, label in ((errors, "relative error (clipped at both ends)"), (times, "seconds")):
        one.set(xscale="log", xlabel=label, ylim=(len(rows) - 0.5, -0.5))
        one.set(yticks=range(len(rows)), yticklabels=[])
        one.grid(axis="y", color="#eeeeee")
        one.tick_params(axis="x", which="minor", labelbottom=False)
    errors.set(xlim=(2e-17, 50), xticks=[1e-16, 1e-11, 1e-6, 1e-1])
    seconds = np.log10([row.seconds for row in rows])
    times.set_xlim(10 ** np.floor(seconds.min() - 0.1), 10 ** np.ceil(seconds.max() + 0.1))
    names = [literal(f"{row.formulation}, {row.solver}") for row in rows]
    errors.set_yticklabels(names, fontsize="small")
    legend(errors, 4, handletextpad=0.1)
    return axes


def derivation(checked: Checked, ax: Any = None) -> Any:
    """A derivation's steps, coloured by verdict. A step rests on those whose arrows reach it."""
    graph = checked.graph()
    if not graph:
        raise InputError("The derivation has no steps to draw.")
    # One step a line, so that no label can collide with another or with an arrow.
    (ax,) = panels(ax, size=(6.5, 1.2 + 0.33 * len(graph)))
    line = {name: i for i, name in enumerate(graph)}
    for parent, child in graph.edges:
        angles = np.linspace(0, np.pi, 40)
        span = line[child] - line[parent]
        bulge = -0.02 - (0.06 + 0.6 * np.sqrt(span / len(graph))) * np.sin(angles)
        ax.plot(bulge, line[parent] + span * (1 - np.cos(angles)) / 2, color=GREY, linewidth=0.9)
        ax.plot(-0.02, line[child], marker=">", markersize=5, color=GREY)
    for name, status in graph.nodes(data="status"):
        face, dashes = STATUSES.get(status, ("white", "-."))
        box = {"boxstyle": "round,pad=0.25", "facecolor": face, "edgecolor": GREY, "ls": dashes}
        label = literal(name.replace("_", " ")[:45])
        ax.text(0.03, line[name], label, va="center", fontsize=9, bbox=box)
        ax.text(1.75, line[name], status, va="center", ha="right", fontsize=8, color="#444444")
    ax.set(xlim=(-0.7, 1.75), ylim=(len(graph) - 0.4, -0.6))
    ax.set_title(literal(checked.title), fontsize="medium")
    ax.set_axis_off()
    return ax


def equivalences(results: Sequence[Checked] | Checked, ax: Any = None) -> Any:
    """Formulations, linked by the steps that hold. Each group of linked ones gets its own band."""
    graph = routes.equivalences(results)
    if not graph:
        raise InputError("No equivalence holds in these results, so there is nothing to draw.")
    place: dict[str, tuple[int, float]] = {}
    top = 0.0
    for group in nx.connected_components(graph):
        hub = max(sorted(group), key=graph.degree)
        layers = list(nx.bfs_layers(graph, hub))
        height = max(map(len, layers))
        for depth, layer in enumerate(layers):
            first = top + (height - len(layer)) / 2
            place |= {name: (depth, first + i) for i, name in enumerate(layer)}
        top += height + 0.3
    depth = max(x for x, _ in place.values()) + 1
    (ax,) = panels(ax, size=(2.4 * depth, 0.3 + 0.62 * top))
    for one, other in graph.edges:
        (x0, y0), (x1, y1) = sorted((place[one], place[other]))
        ax.plot([x0, x0 + 0.35, x1 - 0.35, x1], [y0, y0, y1, y1], color=GREY, linewidth=1)
    box = {"boxstyle": "round,pad=0.3", "facecolor": STATUSES["holds"][0], "edgecolor": GREY}
    for name, spot in place.items():
        label = "\n".join(fill(part, 22) for part in name.split(".", 1))
        ax.text(*spot, literal(label), ha="center", va="center", fontsize=9, bbox=box)
    ax.set(xlim=(-0.5, depth - 0.5), ylim=(top - 0.7, -0.6))
    ax.set_axis_off()
    return ax
