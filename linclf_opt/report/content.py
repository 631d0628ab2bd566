"""Gather what the report shows for each method: formulations, solver tables and figures."""

import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from itertools import takewhile
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_wine

from .. import plots
from ..checking.results import Checked
from ..formulations.formulation import Formulation
from ..formulations.printing import rows_of
from ..methods.catalogue import METHODS, Method
from ..plots.canvas import NARROW, stack
from ..running.routes import equivalences
from ..solving.compare import compare
from ..solving.table import Comparison


class Picture(NamedTuple):
    caption: str
    wide: str  # SVG, in base 64
    narrow: str  # the same for a phone, or empty if that one fits


@dataclass
class Chapter:
    title: str
    checked: Checked
    formulations: list[tuple[Formulation, list[tuple[str, str]]]] = field(default_factory=list)
    comparisons: list[tuple[str, Comparison]] = field(default_factory=list)  # each with its caption
    figures: list[Picture] = field(default_factory=list)
    symbols: dict[str, str] = field(default_factory=dict)


def picture(draw: Callable[..., Any], *results: Any) -> Picture:
    figure = np.ravel(draw(*results))[0].figure
    wide, narrow = _svg(figure), ""
    if figure.get_figwidth() > NARROW:
        stack(figure)
        narrow = _svg(figure)
    plt.close(figure)
    return Picture((draw.__doc__ or "").partition("\n")[0], wide, narrow)


def _svg(figure: Any) -> str:
    figure.savefig(svg := BytesIO(), format="svg", metadata={"Date": None})
    return b64encode(svg.getvalue()).decode()


def chapter(checked: Checked, with_method: bool) -> Chapter:
    """A derivation and, if asked, the rest of what we have on its method."""
    result = Chapter(checked.title, checked)
    if with_method:
        result.figures += [picture(getattr(plots, name)) for name in checked.figures]
        for method in METHODS:
            if method.name == checked.method:
                _add_method(result, method)
    if len(checked.steps) > 1 and not checked.is_note:
        result.figures.append(picture(plots.derivation, checked))
    if equivalences(checked):
        result.figures.append(picture(plots.equivalences, checked))
    return result


def _add_method(chapter: Chapter, method: Method) -> None:
    chapter.symbols = method.symbols
    for f in method.formulations:
        rows = [("", f.statement)] if f.statement else rows_of(f, {})
        if method.symbols:  # they define its letters better than its code does
            rows = list(takewhile(lambda row: not re.search("where|provided", row[0]), rows))
        chapter.formulations.append((f, rows))
    X, y = load_wine(return_X_y=True)
    data = {"X": X, "y": y == 0} if method.labelled else {"X": X[y == 0]}
    settings = method.settings(data["X"], {})
    name = "The wine data, class 0" + (" against the rest" if method.labelled else "")
    name += "".join(f", with {setting} = {value:.3g}" for setting, value in settings.items())
    ways = {
        False: "as written: each solver gets the raw data",
        True: "conditioned: where a formulation allows it, the data are centred and scaled first",
    }
    for condition, words in ways.items():
        result = compare(
            method.formulations, time_limit=1.0, condition=condition, **data, **settings
        )
        chapter.comparisons.append((f"{name}, {words}", result))
    drawn = picture(plots.solvers, chapter.comparisons[0][1])
    caption = f"{drawn.caption} These are the solves as written, on the raw data."
    chapter.figures.append(drawn._replace(caption=caption))
