"""Figures of the support vector machine."""

from typing import Any

import numpy as np

from ..algorithms.smo import pair_by_pair
from ..methods.svm.algorithm import margin_state
from ..methods.svm.task import SvmTask
from .canvas import BLUE, ORANGE, Plane, boundary, legend, literal, panels


def _task(X: Any, y: Any, C: float, **options: Any) -> SvmTask:
    if X is None:
        y = np.arange(40) % 2
        X = np.random.default_rng(3).normal(size=(40, 2)) + 2.4 * y[:, None]
    return SvmTask(Plane(X).X, y, C, **options)


def svm(X: Any = None, y: Any = None, C: float = 1.0, ax: Any = None, **options: Any) -> Any:
    """The boundary, its margin, and the support vectors, which lie on the margin or within it."""
    task, (ax,) = _task(X, y, C, **options), panels(ax)
    machine, plane = task.answer(task.by_smo().values), Plane(task.X if X is None else X)
    assert machine
    plane.frame(ax, f"C = {C:g}", 0.08)
    plane.keep_angles(ax)
    for sign, colour, marker, label in zip(
        (-1, 1), (BLUE, ORANGE), "o^", task.classes, strict=True
    ):
        ax.scatter(
            *task.X[task.y == sign].T, 18, colour, marker=marker, label=f"class {literal(label)}"
        )
    ring = {"facecolors": "none", "edgecolors": "black", "label": "support vector"}
    ax.scatter(*task.X[machine.support].T, 90, **ring)
    boundary(ax, machine.scores, "boundary")
    for level in (-1, 1):
        boundary(ax, machine.scores, "margin" * (level > 0), level, linestyle="dashed")
    legend(ax)
    return ax


def duality_gap(
    X: Any = None, y: Any = None, C: float = 1.0, ax: Any = None, **options: Any
) -> Any:
    """Each step of SMO raises the dual value. The primal value of the same weights closes on it."""
    task, (ax,) = _task(X, y, C, **options), panels(ax)
    state = margin_state(task.kernel, task.points, task.y, task.prices, np.zeros(len(task.y)))
    dual, gap = np.array(
        [
            (s.alpha @ (s.scores + 2 * task.y) / 4, s.gap() / 2)
            for s in pair_by_pair(task.kernel, state)
        ]
    ).T
    ax.plot(dual + gap, color=ORANGE, label="primal: an upper bound")
    ax.plot(dual, color=BLUE, label="dual: a lower bound")
    ax.set(xlabel="steps", ylabel="value", ylim=(0, 3 * dual[-1]))
    legend(ax, 1)
    return ax
