"""Figures of results: solves, derivations and equivalences."""

from collections.abc import Sequence
from os.path import commonprefix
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
    for one, label in ((errors, "relative error, clipped"), (times, "seconds")):
        one.set(xscale="log", xlabel=label, ylim=(len(rows) - 0.5, -0.5))
        one.set_yticks(range(len(rows)))
        one.grid(axis="y", color="#eeeeee")
        one.tick_params(axis="x", which="minor", labelbottom=False)
    errors.set(xlim=(2e-17, 50), xticks=[1e-16, 1e-6, 1])
    seconds = np.log10([row.seconds for row in rows])
    times.set_xlim(10 ** np.floor(seconds.min() - 0.1), 10 ** np.ceil(seconds.max() + 0.1))
    method = commonprefix([row.formulation for row in rows]).rpartition(".")[:2]
    names = [f"{row.formulation.removeprefix(''.join(method))}, {row.solver}" for row in rows]
    names = [*map(literal, names)]
    for one in axes:
        one.set_yticklabels(names, fontsize="small")
    times.tick_params(labelleft=False)
    legend(errors, 2, handletextpad=0.1)
    return axes


def derivation(checked: Checked, ax: Any = None) -> Any:
    """A derivation's steps, coloured by verdict. A step rests on those whose arrows reach it."""
    graph = checked.graph()
    if not graph:
        raise InputError("The derivation has no steps to draw.")
    ax = _listed(graph, nx.get_node_attributes(graph, "status"), ax)
    ax.set_title(fill(literal(checked.title), 45), fontsize="medium")
    for status in dict.fromkeys(status for _, status in graph.nodes(data="status")):
        ax.fill([], [], label=status, **_box(status))
    legend(ax, 2, drop=0.05)
    return ax


def equivalences(results: Sequence[Checked] | Checked, ax: Any = None) -> Any:
    """Formulations, linked by the steps that show them to be equivalent."""
    found = routes.equivalences(results)
    if not found:
        raise InputError("No equivalence holds in these results, so there is nothing to draw.")
    graph = nx.Graph()
    graph.add_nodes_from(nx.dfs_preorder_nodes(found))  # so that linked ones stand together
    graph.add_edges_from(found.edges)
    return _listed(graph, dict.fromkeys(graph, "holds"), ax)


def _box(status: str) -> dict[str, str]:
    face, dashes = STATUSES.get(status, ("white", "-."))
    return {"facecolor": face, "edgecolor": GREY, "linestyle": dashes}


def _listed(graph: nx.Graph, statuses: dict[str, str], ax: Any) -> Any:
    """One node a line, with arcs beside them. So no labels collide, and it fits a phone."""
    (ax,) = panels(ax, size=(4.2, 0.2 + 0.3 * len(graph) + 0.9 * graph.is_directed()))
    line, angles = {name: i for i, name in enumerate(graph)}, np.linspace(0, np.pi, 40)
    for start, end in graph.edges:
        span = line[end] - line[start]
        bulge = -0.02 - (0.04 + 0.3 * np.sqrt(abs(span) / len(graph))) * np.sin(angles)
        ax.plot(bulge, line[start] + span * (1 - np.cos(angles)) / 2, color=GREY, linewidth=0.9)
        ax.plot(-0.02, line[end], marker=">" * graph.is_directed(), markersize=5, color=GREY)
    for name, place in line.items():
        label = name if "." in name else name.replace("_", " ")
        box = {"boxstyle": "round,pad=0.25", **_box(statuses[name])}
        ax.text(0.02, place, literal(label[:42]), va="center", fontsize=9, bbox=box)
    ax.set(xlim=(-0.37, 1), ylim=(len(graph) - 0.4, -0.6))
    ax.set_axis_off()
    return ax
