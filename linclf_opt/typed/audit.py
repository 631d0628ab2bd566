"""Judge a problem that the user has solved, however its quadratics are typed."""

from contextlib import suppress

import cvxpy as cp

from ..certificates import audit as certificates
from ..errors import InputError, NotConvexError
from ..solution import Certificate
from .problem import Restated


def audit(problem: cp.Problem, time_limit: float | None = None) -> Certificate:
    """Check a cvxpy problem that you have solved yourself, and return its `Certificate`.

    It judges the value, the variables and the multipliers, and leaves the problem as it was. What
    cannot be judged, or not within `time_limit` seconds, is not verified, and the certificate's
    `reason` says why.
    """
    if not isinstance(problem, cp.Problem):
        raise InputError(f"audit takes a solved cvxpy Problem, not a {type(problem).__name__}.")
    if not problem.is_dcp():
        with suppress(NotConvexError):  # then the certificate says so
            restated = Restated(problem, axes=0)
            restated.problem._status, restated.problem._value = problem._status, problem._value
            for whole, (member,) in restated.families:
                whole.dual_variables = member.dual_variables
            problem = restated.problem
    return certificates.audit(problem, time_limit)
