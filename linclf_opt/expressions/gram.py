"""Let cvxpy accept the Gram matrices of raw data, which its own absolute test rejects."""

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from ..arithmetic.definite import allowed_lift, cholesky
from .tree import kind, nodes


def accept_gram_matrices(problem: cp.Problem) -> None:
    """This only lets a solver try. A certificate proves for itself that a form is convex."""
    for node in nodes(problem):
        if kind(node) == "QuadForm" and kind(matrix := node.args[1]) == "Constant":
            Q = (matrix.value + matrix.value.T) / 2
            lift = allowed_lift(Q) + (abs(Q).sum(axis=1) == 0)
            lifted = Q + (sp.diags_array(lift) if sp.issparse(Q) else np.diag(lift))
            if not matrix.is_complex() and cholesky(lifted) is not None:
                matrix._psd_test = True
