"""The graph of formulations, linked by the equivalences that were checked."""

from collections.abc import Sequence
from typing import Any

import networkx as nx

from ..checking.results import Checked, StepResult
from ..errors import InputError
from .loading import bundled, load_derivation
from .sweep import check


def equivalences(results: Sequence[Checked] | Checked) -> nx.Graph:
    """The networkx graph of the formulations that the results of `check` show to be equivalent.

    Each node is a formulation's name. Each edge has, as `step`, the step that links the two.
    """
    graph = nx.Graph()
    for checked in [results] if isinstance(results, Checked) else results:
        for step in checked.steps.values():
            if step.links and step.status == "holds" and step.links[0] != step.links[1]:
                graph.add_edge(*step.links, step=step)
    return graph


def route(
    start: Any, end: Any, results: Sequence[Checked] | Checked | None = None
) -> list[StepResult]:
    """The shortest list of checked steps that leads from one formulation to another.

    `results` come from `check`. Without them, the bundled derivations that mention `start` are
    checked. Raises InputError if no steps link the two.
    """
    start, end = (getattr(f, "name", getattr(f, "__name__", f)) for f in (start, end))
    if results is None:
        loaded = [(path, load_derivation(path)) for path in bundled()]
        paths = [path for path, d in loaded if any(start in (d[s].links or ()) for s in d.steps)]
        results = check(*paths) if paths else []
    graph = equivalences(results)
    if start not in graph or end not in graph or not nx.has_path(graph, start, end):
        raise InputError(f"No chain of checked equivalences leads from {start} to {end}.")
    edges = nx.utils.pairwise(nx.shortest_path(graph, start, end))
    return [graph.edges[edge]["step"] for edge in edges]
