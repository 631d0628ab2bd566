"""Decide whether classes can be separated, with an exact proof either way."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ... import inputs
from ...algorithms.rows import Rows, exact
from ...certificates.proof import Proof
from ...inputs import Array
from ...support import clock
from ..shared.labelled import Labelled
from . import margin

EXACT_SECONDS = 60.0  # fractions can grow without limit, so the proof has a deadline


class SeparabilityTask(Labelled):
    seconds = EXACT_SECONDS
    widest = False  # whether to go on to the widest separator in whitened coordinates

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.X, self.codes, self.typed)

    def stacked_basis(self) -> Array:
        """`unconditioned` as a matrix, for all the weight vectors laid end to end."""
        one = self.unconditioned(np.eye(self.basis.shape[1] + 1))
        return np.kron(np.eye(self.rows.signs.shape[1]), one)

    @cached_property
    def guess(self) -> tuple[Array | None, Array]:
        """In floats: a separator if there seems to be one, and the rows that matter."""
        return margin.search(self.rows, self.stacked_basis(), self.widest)

    @cached_property
    def decision(self) -> tuple[list[Fraction] | None, dict[int, Fraction]]:
        """An exact separator, or Gordan's multipliers, or neither if time ran out."""
        w, support = self.guess
        if w is not None and np.isfinite(w).all():
            on_paper = len(self.rows) <= 1000 and not self.widest
            for digits in (3, 17) if on_paper else (17,):
                rounded = [exact(float(f"{entry:.{digits}g}")) for entry in w]
                if self.rows.violated(rounded) is None:
                    return rounded, {}
        try:
            separator, multipliers = margin.finish(self.rows, support, False, self.seconds)
        except TimeoutError:
            clock.check()  # a caller's limit must not leave the decision cached as open
            return None, {}
        return separator, {} if separator else multipliers

    @property
    def separable(self) -> bool | None:
        separator, multipliers = self.decision
        return bool(separator) if separator or multipliers else None

    @cached_property
    def proof(self) -> Proof:
        inputs.require_two_classes(self.classes)
        (separator, multipliers), data = self.decision, (self.typed, self.codes == 1)
        if separator:
            return Proof(True, *data, tuple(separator[1:]), separator[0])
        if multipliers:
            shares = {row: 2 * u for row, u in sorted(multipliers.items())}
            return Proof(False, *data, multipliers=shares)
        return Proof(None, *data, reason=f"exact arithmetic did not finish in {self.seconds:g} s")


def separability(X: Any, y: Any, time_limit: float = EXACT_SECONDS) -> Proof:
    """Prove in exact fractions that a hyperplane separates two classes, or that none does.

    X has one row a point, and the larger label in y is the positive class. The proof that is
    returned has `separable`, `verify()` and `script()`. `separable` is None if `time_limit` seconds
    ran out. Raises InputError unless there are exactly two classes.
    """
    task = SeparabilityTask(X, y)
    inputs.require_two_classes(task.classes)
    task.seconds = inputs.positive(time_limit, "time_limit", infinity=True)
    return task.proof
