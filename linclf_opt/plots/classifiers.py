"""Figures of linear classifiers."""

from typing import Any

import numpy as np

from .. import inputs
from ..methods import discriminants
from ..methods.bayesian import formulations as bayesian
from ..methods.fisher import formulations as fisher
from ..methods.generative import formulations as generative
from ..methods.least_squares import formulations as squares
from ..methods.logistic import formulations as logistic
from ..solving.solve import solve
from . import toy_data
from .canvas import GREY, PURPLE, RED, Plane, boundary, colour, legend, literal, panels, regions


def _winner(model: Any) -> Any:
    return lambda X: model.predict(X)[:, None] == model.classes


def decision_regions(X: Any = None, y: Any = None, binary: Any = fisher.qp, ax: Any = None) -> Any:
    """One against the rest, one against one, and one K-class discriminant, side by side."""
    plane = Plane(*toy_data.three_classes() if X is None else (X, y))
    X, y = plane.X, plane.codes
    ways = {
        "One versus the rest": discriminants.one_versus_rest(binary, X, y).claims,
        "One versus one": discriminants.one_versus_one(binary, X, y).claims,
        "One K-class discriminant": _winner(discriminants.k_class(X, y, fisher.multiclass)),
    }
    axes = panels(ax, 3, size=(3.6, 3.9))
    for one, (title, claims) in zip(axes, ways.items(), strict=True):
        plane.frame(one, title)
        plane.scatter(one)
        if regions(one, claims):
            one.fill([], [], facecolor="none", edgecolor=GREY, hatch="////", label="ambiguous")
        legend(one, 4, handletextpad=0.3)
    return axes


def least_squares(X: Any = None, y: Any = None, ax: Any = None) -> Any:
    """Least squares beside logistic regression: far points pull it, and it masks a middle class."""
    tables = [toy_data.far_points(), toy_data.three_in_a_row()] if X is None else [(X, y)]
    planes = [Plane(*table) for table in tables]
    axes = panels(ax, len(planes))
    for one, plane in zip(axes, planes, strict=True):
        data: dict[str, Any] = {"X": plane.X, "y": plane.codes}
        fits = [solve(f, **data).answer for f in (squares.primal, logistic.primal)]
        wrong = [int(np.sum(fit.predict(plane.X) != plane.codes)) for fit in fits]
        title = f"Least squares misclassifies {wrong[0]} of {len(plane.X)},"
        plane.frame(one, f"{title}\nlogistic regression {wrong[1]}")
        plane.scatter(one)
        regions(one, _winner(fits[0]))
        if len(plane.classes) == 2:
            boundary(one, fits[0].binary().scores, "least squares")
            boundary(one, fits[1].scores, "logistic", linestyle="--")
        legend(one, 4, handletextpad=0.3)
    return axes if len(axes) > 1 else axes[0]


def fisher_projection(X: Any = None, y: Any = None, ax: Any = None) -> Any:
    """The data, and their histograms along the mean difference and along Fisher's direction."""
    X, y = toy_data.slanted() if X is None else (X, y)
    plane, X = Plane(X, y), inputs.matrix(X)
    difference = fisher.mean_difference(X, plane.codes)
    roots = fisher.criterion_roots(X, plane.codes)
    best = solve(fisher.closed_form, X=X, y=plane.codes)["w"]
    axes, centre = panels(ax, 3, size=(3.6, 3.7)), X.mean(axis=0)
    plane.frame(axes[0], "The data")
    plane.scatter(axes[0])
    directions = (
        ("the mean difference", difference / np.linalg.norm(difference), "--"),
        ("Fisher's direction", best, "-"),
    )
    for one, (name, w, dashes) in zip(axes[1:], directions, strict=True):
        if X.shape[1] == 2:
            style = {"color": "black", "linestyle": dashes, "label": name.removeprefix("the ")}
            axes[0].axline(centre, centre + w * np.ptp(X), **style)
            plane.keep_angles(axes[0])
        projected = (X - centre) @ w
        bins = np.histogram_bin_edges(projected, 30)
        for k, label in enumerate(map(literal, plane.classes)):
            one.hist(projected[plane.codes == k], bins, color=colour(k), alpha=0.65, label=label)
        one.set(xlabel="projection", ylabel="points")
        one.set_title(f"Along {name}\nJ = {fisher.ratio(*roots, w):.3g}", fontsize="medium")
        legend(one)
    legend(axes[0], 2)
    return axes


def approaches(X: Any = None, y: Any = None, C: float = 1.0, ax: Any = None) -> Any:
    """The boundaries of the generative, discriminative and Bayesian approaches to two classes."""
    plane = Plane(*toy_data.far_points() if X is None else (X, y))
    inputs.require_two_classes(plane.classes)
    data: dict[str, Any] = {"X": plane.X, "y": plane.codes}
    (ax,) = panels(ax, size=(6, 4.8))
    plane.frame(ax, "Three probabilistic approaches")
    plane.scatter(ax)
    gaussian = solve(generative.closed_form, **data).answer.binary()
    posterior = solve(bayesian.mode, C=C, **data).answer

    def chance(points: Any) -> Any:
        return posterior.probabilities(points)[:, 1]

    boundary(ax, gaussian.scores, "Gaussian classes", color=RED, linestyle="--")
    boundary(ax, posterior.scores, "logistic, and the Bayesian mode")
    for level, label in ((0.1, "Bayesian p = 0.1 and 0.9"), (0.9, "")):
        boundary(ax, chance, label, level, color=PURPLE, linestyle=":")
    legend(ax, 2)
    return ax
