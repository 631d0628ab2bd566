"""Show that a quad_form is convex, and find a root of its matrix with a bound on the error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..algorithms.roots import root
from ..arithmetic.definite import allowed_lift, cholesky, is_exactly_semidefinite, is_semidefinite
from ..arithmetic.matrices import Matrix
from ..arithmetic.numbers import TINY, UP, gamma
from ..errors import NotCoveredError
from ..inputs import MAX_DENSE_ENTRIES, Array


@dataclass(frozen=True, eq=False)
class Root:
    """|R u|^2 is u'Qu to within the factor `stretch`, or else to within lift'u^2."""

    R: Any
    stretch: float = 1.0
    lift: Array | None = None


def convexity_lift(Q: Matrix) -> Array | None:
    """None if Q is semidefinite. If it is so only to rounding, what its diagonal must gain."""
    middle, radius = _parts(Q)
    if is_semidefinite(middle, radius):
        return None
    lift = allowed_lift(middle)
    if not is_semidefinite(middle, radius, lift):
        raise NotCoveredError("a quad_form is indefinite, so the problem is not convex")
    typed = np.array_equal(
        Q.floats, Q.floats.round(9)
    )  # a computed matrix is never exactly singular
    return None if typed and is_exactly_semidefinite(Q) else lift


def root_of(Q: Matrix) -> Root:
    lift, (middle, radius) = convexity_lift(Q), _parts(Q)
    R = _root(middle)
    # With E = Q - R'R, including the rounding in R's own decimals, |u'E u| <= error'u^2.
    roots = np.sqrt(abs(middle.diagonal()))
    inverse, sizes = np.divide(1, roots, out=0 * roots, where=roots > 0), abs(R)
    rounding = gamma(int((R != 0).sum(axis=0).max()) + 4) * (sizes.T @ (sizes @ inverse))
    error = roots * ((abs(middle - R.T @ R) + radius) @ inverse + rounding + TINY) * UP
    for share in (2.0**-44, 2.0**-36, 2.0**-30, 2.0**-25):
        if lift is None and is_semidefinite(middle, radius, -error / share):
            return Root(R, 1 + 2 * share)
    return Root(R, lift=error if lift is None else error + lift)


def _parts(Q: Matrix) -> tuple[Any, Any]:
    """The middle and the radius, dense unless the matrix is large and sparse."""
    n, entries = Q.height, Q.entries.interval
    if n * n > max(40_000, 10 * len(Q.rows)):
        return Q.sparse(n), Q.sparse(n, entries.radius)
    parts = np.zeros((2, n, n))
    parts[:, Q.rows, Q.columns] = entries.middle, entries.radius
    return parts[0], parts[1]


def _root(matrix: Any) -> Any:
    """R with R'R near the matrix. With the diagonal scaled to 1, only rounding is dropped."""
    if sp.issparse(matrix):
        if (L := cholesky(matrix)) is not None:
            return L.T
        if matrix.shape[0] ** 2 > MAX_DENSE_ENTRIES:
            raise NotCoveredError("a singular quad_form in a constraint is too large to factor")
        matrix = matrix.toarray()
    return root(matrix)
