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
from ..checking.routes import equivalences
from ..formulations import Formulation
from ..methods.catalogue import METHODS, Method
from ..printing import built
from ..solving.compare import compare
from ..solving.comparison import Comparison


@dataclass
class Chapter:
    title: str
    checked: Checked
    formulations: list[tuple[Formulation, list[tuple[str, str]]]] = field(default_factory=list)
    comparison: Comparison | None = None
    data: str = ""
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
    if len(checked.steps) > 1:
        result.figures.append(picture(plots.derivation, checked))
    if equivalences(checked):
        result.figures.append(picture(plots.equivalences, checked))
    return result


def _add_method(chapter: Chapter, method: Method) -> None:
    for f in method.formulations:
        chapter.formulations.append((f, [("", f.statement)] if f.statement else built(f, {})))
    X, y = load_wine(return_X_y=True)
    data = {"X": X, "y": y == 0} if method.labelled else {"X": X[y == 0]}
    settings = method.settings(data["X"], {})
    chapter.comparison = compare(method.formulations, time_limit=1.0, **data, **settings)
    chapter.data = "The raw wine data, class 0" + (" against the rest" if method.labelled else "")
    chapter.data += "".join(f", with {name} = {value:.3g}" for name, value in settings.items())
    chapter.figures.append(picture(plots.solvers, chapter.comparison))
