"""The one table of what each cvxpy solver calls its options and statuses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import cvxpy as cp
import numpy as np

HIGHS_NULL_SPACE = 4000  # its own limit on a QP's free directions


@dataclass(frozen=True)
class Dialect:
    tolerances: tuple[str, ...] = ()
    status: Callable[[Any], Any] = lambda raw: ""  # from its raw result. cvxpy drops the reasons.
    time_limit: str | None = None
    nested_in: str | None = None
    finest: float = 0.0  # a smaller tolerance is an error, or is ignored


_EPS, _TOLS = ("eps_abs", "eps_rel"), ("abstol", "reltol", "feastol")
_HIGHS = ("primal_feasibility_tolerance", "dual_feasibility_tolerance", "ipm_optimality_tolerance")
_CLARABEL = ("tol_gap_abs", "tol_gap_rel", "tol_feas")
_PIQP = (*_EPS, "eps_duality_gap_abs", "eps_duality_gap_rel")

# In order of preference. A solver that is not listed still runs, with its own defaults.
DIALECTS = {
    "CLARABEL": Dialect(_CLARABEL, lambda raw: raw.status, "time_limit"),
    "HIGHS": Dialect(_HIGHS, lambda raw: raw["model_status"], "time_limit", finest=1e-10),
    "OSQP": Dialect(_EPS, lambda raw: raw.info.status, "time_limit"),
    "SCS": Dialect(_EPS, lambda raw: raw["info"]["status"], "time_limit_secs"),
    "SCIPY": Dialect(_HIGHS, lambda raw: raw["message"], "time_limit", "scipy_options", 1e-10),
    "ECOS": Dialect(_TOLS, lambda raw: raw["info"]["infostring"]),
    "PIQP": Dialect(_PIQP, lambda raw: raw.info.status.name),
    "DAQP": Dialect(("primal_tol", "dual_tol"), lambda raw: f"exit flag {raw[2]}"),
    "PROXQP": Dialect(_EPS, lambda raw: raw.info.status.name),
    "QOCO": Dialect(_TOLS[:2], lambda raw: raw.status),
    "CVXOPT": Dialect(_TOLS),
}
# These repeat another solver for integer problems, or are not convex solvers.
_LEFT_OUT = ("ECOS_BB", "GLPK_MI", "DIFFCP", "IPOPT", "UNO")


@cache
def installed() -> tuple[str, ...]:
    names = set(cp.installed_solvers()).difference(_LEFT_OUT)
    return (*(name for name in DIALECTS if name in names), *sorted(names.difference(DIALECTS)))


def own_status(solver: str, raw: Any) -> str:
    return str(DIALECTS.get(solver, Dialect()).status(raw))


def native_options(
    solver: str, tol: float | None, time_limit: float | None, options: dict[str, Any]
) -> dict[str, Any]:
    """Our two options in the solver's words. The user's native `options` win."""
    dialect = DIALECTS.get(solver, Dialect())
    ours = dict.fromkeys(dialect.tolerances, max(tol, dialect.finest)) if tol else {}
    if time_limit and dialect.time_limit:
        ours[dialect.time_limit] = time_limit
    if time_limit and solver == "HIGHS":
        # Its QP solver factors the null space without looking at the clock: 90 s for 4,000.
        affordable = 4000 * (time_limit / 90) ** (1 / 3)
        ours["qp_nullspace_limit"] = int(np.clip(affordable, 500, HIGHS_NULL_SPACE))
    if dialect.nested_in:
        return options | {dialect.nested_in: ours | options.get(dialect.nested_in, {})}
    return ours | options
