"""What the report says about each method."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_wine

from .. import plots
from ..checking.results import Checked
from ..formulations.formulation import Formulation
from ..formulations.printing import rows_of
from ..methods.catalogue import METHODS, Method
from ..running.routes import equivalences
from ..solving.compare import compare
from ..solving.table import Comparison


@dataclass
class Chapter:
    title: str
    checked: Checked
    formulations: list[tuple[Formulation, list[tuple[str, str]]]] = field(default_factory=list)
    comparisons: list[tuple[str, Comparison]] = field(default_factory=list)  # each with its caption
    figures: list[tuple[str, str]] = field(default_factory=list)  # a caption and an image


def picture(draw: Callable[..., Any], *results: Any) -> tuple[str, str]:
    figure, svg = np.ravel(draw(*results))[0].figure, BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    plt.close(figure)
    return (draw.__doc__ or "").partition("\n")[0], b64encode(svg.getvalue()).decode()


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
    for f in method.formulations:
        chapter.formulations.append((f, [("", f.statement)] if f.statement else rows_of(f, {})))
    X, y = load_wine(return_X_y=True)
    data = {"X": X, "y": y == 0} if method.labelled else {"X": X[y == 0]}
    settings = method.settings(data["X"], {})
    name = "The wine data, class 0" + (" against the rest" if method.labelled else "")
    name += "".join(f", with {setting} = {value:.3g}" for setting, value in settings.items())
    ways = {
        False: "as written: each solver gets the raw data",
        True: "conditioned: the data are centred and scaled first, and the answer is mapped back",
    }
    for condition, words in ways.items():
        result = compare(
            method.formulations, time_limit=1.0, condition=condition, **data, **settings
        )
        chapter.comparisons.append((f"{name}, {words}", result))
    caption, image = picture(plots.solvers, chapter.comparisons[0][1])
    chapter.figures.append((f"{caption} These are the solves as written, on the raw data.", image))
