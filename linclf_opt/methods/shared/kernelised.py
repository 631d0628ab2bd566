"""Points in a kernel's feature space, as the SVM and SVDD both take them."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from ... import inputs
from ...algorithms import kernels
from ...algorithms.kernels import Kernel
from ...algorithms.smo import Report
from ...arithmetic.numbers import UP, U, gamma
from ...errors import InputError
from ...formulations.task import Task
from ...inputs import Array
from ...solution import EPS

MAX_TESTED = 5000  # rows of a kernel's matrix that are tested for definiteness, in a few seconds
GRAM_REMEDY = "Name no solver, or use lo.SVDD or lo.SVM: they do not build this matrix."


class KernelTask(Task):
    """It refuses a kernel that has no feature space. `weights` count only for gamma="scale"."""

    options = ("kernel", "gamma", "degree", "coef0")
    report: Report = None  # it gets the gap as the fit goes on

    def __init__(self, X: Any, weights: Any = None, **options: Any) -> None:
        for name in set(options).difference(self.options):
            raise InputError(
                f"This method has no option {name!r}. It has C, {', '.join(self.options)}. "
                "A solver's own options go in options={...}."
            )
        self.X = inputs.rows(X)
        n = self.X.shape[0]
        self.kernel = kernels.choose(self.X, inputs.row_weights(weights, n), **options)
        self.points = self.kernel.points(self.X)
        self.linear = isinstance(self.kernel, kernels.Linear)
        self.indefinite, self.untested = 0.0, ""
        if not self.kernel.semidefinite:
            step = 1 if isinstance(self.kernel, kernels.Precomputed) else -(-n // MAX_TESTED)
            kind, tested = getattr(X, "dtype", np.dtype(float)), self.points[::step]
            precision = np.finfo(kind.name).eps if kind.kind == "f" else EPS
            self.indefinite = indefiniteness(self.kernel, tested, float(precision))
            if step > 1:
                rows = f"{len(tested)} of {n} rows"
                self.untested = f"unchecked: the kernel was tested for definiteness on {rows}"

    @cached_property
    def offsets(self) -> Array:
        """How far each row may be from its decimals. A sparse kernel's errors allow for that."""
        if sp.issparse(self.X):
            return np.zeros(self.X.shape[0])
        return U * np.sqrt(np.einsum("ij,ij->i", self.X, self.X)) * UP


def indefiniteness(kernel: Kernel, points: Array, precision: float) -> float:
    """A bound on -z'K z / |z|^2 where z sums to zero. It raises if that is more than rounding.

    A Cholesky factorisation that runs to its end is exact for a matrix whose distance is at most
    gamma(n + 1) times the trace (Demmel).
    """
    K, n = kernel.block(points, points), len(points)
    kernel.largest, kernel.asymmetry = float(abs(K).max()), float(abs(K - K.T).max())
    noise = (1e-12 + 8 * precision * n) * kernel.largest + 1e-300
    if kernel.asymmetry > noise:
        raise InputError("The kernel matrix is not symmetric. Pass k(x_i, x_j) for all pairs.")
    pivot = int(np.argmin(np.diag(K) - 2 * K.mean(axis=0)))  # only differences of points matter
    K = K - K[pivot]
    K = np.delete(np.delete(K - K[:, [pivot]], pivot, 0), pivot, 1)
    doubt = 2 * gamma(n + 2) * abs(np.diag(K)).sum()
    entries = 8 * n * (kernel.errors(points, 4 * U).max())
    lifts = [
        -doubt - entries,
        *np.geomspace(8 * U * np.sqrt(n) * kernel.largest + 1e-300, noise, 4),
    ]
    for lift in lifts:
        lifted = K.copy()
        lifted[np.diag_indices_from(lifted)] += lift
        if n == 1 or not lapack.dpotrf(lifted.T, overwrite_a=True, clean=False)[1]:
            return float(lift + doubt + 64 * U * kernel.largest) if lift > 0 else 0.0
    raise InputError(
        "The kernel is not positive semidefinite (PSD) on these data, even on "
        "sum(alpha) = 1: it is indefinite, so no feature space exists. Use a PSD kernel."
    )


def features_of(kernel: Kernel, points: Array) -> Array:
    """Centred points that lie as far apart as the kernel says."""
    sizes, directions = np.linalg.eigh(centred_gram(kernel, points))
    kept = sizes >= min(1e-15 * len(points) * sizes[-1], sizes[-1])
    return directions[:, kept] * np.sqrt(sizes[kept].clip(0))


def centred_gram(kernel: Kernel, points: Array) -> Array:
    inputs.require_small(len(points) ** 2, "The kernel matrix", GRAM_REMEDY)
    K = kernel.block(points, points)
    K = K - K.mean(axis=0)
    K -= K.mean(axis=1, keepdims=True)
    return (K + K.T) / 2
