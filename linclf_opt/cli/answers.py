"""The answer that `compare --answer` prints: a classifier's weights, or a ball."""

from typing import Any

import numpy as np
import pandas as pd

from ..answers import Ball
from ..solving.table import Comparison


def answer_of(result: Comparison) -> dict[str, Any] | None:
    """From the first formulation that has a verified one, by its most accurate solver."""
    solved = [row.solution for row in result.rows if row.verified and row.solution]
    if not (found := [solution for solution in solved if solution.answer is not None]):
        return None
    rivals = (solution for solution in found if solution.formulation == found[0].formulation)
    best = min(rivals, key=lambda solution: solution.certificate.gap)
    head = {"formulation": best.formulation, "solver": best.solver}
    if isinstance(ball := best.answer, Ball):
        sphere = {"center": ball.center, "radius": np.sqrt(ball.radius_squared)}
        return head | sphere | {"support": ball.support, "alpha": ball.alpha}
    linear = best.answer.binary()
    return head | {"classes": linear.classes, "weights": linear.weights, "bias": linear.bias}


def answer_text(answer: dict[str, Any] | None, columns: list[str]) -> str:
    if answer is None:
        return "There is no verified answer to print."
    lines = [f"The answer of {answer['formulation']}, by {answer['solver']}:"]
    if "radius" in answer:
        lines.append(
            f"radius {answer['radius']:.7g}, with {len(answer['support'])} support vectors"
        )
        if answer["center"] is None:
            return "\n".join(
                [*lines, "The centre lies in the kernel's feature space. --json has its weights."]
            )
        table = pd.DataFrame({"centre": answer["center"]}, columns)
    else:
        classes, two = answer["classes"], np.ndim(answer["bias"]) == 0
        lines.append(
            f"A score of 0 or more means {classes[1]}." if two else "The highest score wins."
        )
        rows = np.concatenate([answer["weights"], [answer["bias"]]])
        table = pd.DataFrame(rows, [*columns, "(bias)"], ["weight"] if two else classes)
    return "\n".join([*lines, table.to_string(float_format="{:.7g}".format)])
