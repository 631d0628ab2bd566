"""Let cvxpy accept the Gram matrices of raw data, which its own absolute test rejects."""

from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from ..arithmetic.definite import allowed_lift, cholesky
from .tree import kind, nodes


def accept_gram_matrices(problem: cp.Problem) -> None:
    """This only lets a solver try. A certificate proves for itself that a form is convex."""
    for node in nodes(problem):
        P: Any = node.args[1] if kind(node) == "QuadForm" else None
        if kind(P) == "Constant" and not P.is_complex() and seems_semidefinite(P.value):
            P._psd_test = True


def seems_semidefinite(matrix: Any) -> bool:
    """Whether its symmetric part is so, to rounding."""
    Q = (matrix + matrix.T) / 2
    lift = allowed_lift(Q) + (abs(Q).sum(axis=1) == 0)
    return cholesky(Q + (sp.diags_array(lift) if sp.issparse(Q) else np.diag(lift))) is not None
