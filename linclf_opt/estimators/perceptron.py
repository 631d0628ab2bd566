"""The perceptron as a scikit-learn estimator."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..answers import Discriminant
from ..certificates.proof import Proof
from ..errors import InputError
from ..inputs import Array
from ..methods.perceptron import update_rule
from ..methods.perceptron.task import MarginTask, PerceptronTask
from ..solution import Bounds
from .base import Classifier

METHODS = ("lp", "max_margin", "update_rule")


class Perceptron(Classifier):
    """A scikit-learn classifier that finds a hyperplane between the classes, if there is one.

    The `method` "lp" separates all separable data, and otherwise minimises the total violation.
    "max_margin" finds the shortest separator, bias included. "update_rule" is the classic rule,
    with steps of `eta` for at most `max_epochs`. `solver` names a cvxpy solver for the first two.

    After `fit`, `separable_` is True, False, or None if that is not known. For two classes,
    `proof_` proves it.
    """

    def __init__(
        self,
        method: str = "lp",
        eta: float = 1.0,
        max_epochs: int = 1000,
        solver: str | None = None,
    ) -> None:
        self.method, self.eta, self.max_epochs, self.solver = method, eta, max_epochs, solver

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.method not in METHODS:
            raise InputError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        data, rows = self._data(X, y, sample_weight)
        task = PerceptronTask(**data)
        task.require_room(unless_separable=self.method != "update_rule")
        if self.method == "update_rule":
            self._adopt(self._by_updates(task))
            return self

        self.separable_, self.proof_ = task.separable, None
        if len(task.classes) == 2:
            self.proof_ = task.proof if sample_weight is None else _renumbered(task, rows, X, y)
        if self.method == "max_margin" and task.separable:
            data.pop("weights", None)  # a hard margin only asks whether a point is there
            decision, task = task.decision, MarginTask(**data)
            task.decision = decision
            route = task.primal_by_nnls, "shortest", "perceptron.max_margin_primal"
        else:
            route = task.violation_by_ipm, "least_violation", "perceptron.least_violation"
        if self.method == "max_margin" and not task.separable:
            message = "The classes are not separable, so this is the least-violation classifier."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self._adopt(self._solve(task, *route, data))
        return self

    def _by_updates(self, task: PerceptronTask) -> Discriminant:
        if self.solver is not None:
            raise InputError('The update rule takes no solver. Use method="lp" or "max_margin".')
        Z = task.rows[:]
        weights = np.ones(len(Z)) if task.weights is None else task.weights[task.rows.point]
        if task.weights is not None and np.all(weights % 1 == 0) and weights.mean() <= 100:
            Z = Z.repeat(weights.astype(int), axis=0)
            weights = np.ones(len(Z))
        run = update_rule.run(Z, self.eta, self.max_epochs, weights)
        mistakes = float(task.rows.mistakes(run.w))
        self.n_iter_, self.n_updates_, self.proof_ = run.epochs, run.updates, None
        self.separable_ = True if mistakes == 0 else None
        self._record(mistakes, run.outcome(mistakes).certified(Bounds(0.0, mistakes, 1.0, "exact")))
        return task.discriminant(run.w)


def _renumbered(task: PerceptronTask, rows: Array, X: Any, y: Any) -> Proof:
    """The proof on the caller's rows, some of which had no weight."""
    if not task.proof.multipliers:
        return task.proof
    shares = {int(rows[row]): share for row, share in task.proof.multipliers.items()}
    positive = np.asarray(y).ravel() == task.classes[1]
    return replace(task.proof, X=np.asarray(X), positive=positive, multipliers=shares)
