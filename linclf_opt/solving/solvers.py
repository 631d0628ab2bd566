"""The one table of what each cvxpy solver calls its options."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cvxpy as cp


@dataclass(frozen=True)
class Dialect:
    tolerances: tuple[str, ...] = ()
    time_limit: str | None = None
    nested_in: str | None = None
    finest: float = 0.0  # a smaller tolerance is an error, or is ignored


_HIGHS = ("primal_feasibility_tolerance", "dual_feasibility_tolerance", "ipm_optimality_tolerance")

# In order of preference. A solver that is not listed still runs, with its own defaults.
DIALECTS = {
    "CLARABEL": Dialect(("tol_gap_abs", "tol_gap_rel", "tol_feas"), "time_limit"),
    "HIGHS": Dialect(_HIGHS, "time_limit", finest=1e-10),
    "OSQP": Dialect(("eps_abs", "eps_rel"), "time_limit"),
    "SCS": Dialect(("eps_abs", "eps_rel"), "time_limit_secs"),
    "SCIPY": Dialect(_HIGHS, "time_limit", "scipy_options", finest=1e-10),
    "ECOS": Dialect(("abstol", "reltol", "feastol")),
    "PIQP": Dialect(("eps_abs", "eps_rel", "eps_duality_gap_abs", "eps_duality_gap_rel")),
    "DAQP": Dialect(("primal_tol", "dual_tol")),
    "PROXQP": Dialect(("eps_abs", "eps_rel")),
    "QOCO": Dialect(("abstol", "reltol")),
    "CVXOPT": Dialect(("abstol", "reltol", "feastol")),
}
# These repeat another solver for integer problems, or are not convex solvers.
_LEFT_OUT = ("ECOS_BB", "GLPK_MI", "DIFFCP", "IPOPT", "UNO")


@cache
def installed() -> tuple[str, ...]:
    names = set(cp.installed_solvers()).difference(_LEFT_OUT)
    return (*(name for name in DIALECTS if name in names), *sorted(names.difference(DIALECTS)))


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
        ours["qp_nullspace_limit"] = int(min(4000, max(500, 4000 * (time_limit / 90) ** (1 / 3))))
    if dialect.nested_in:
        return options | {dialect.nested_in: ours | options.get(dialect.nested_in, {})}
    return ours | options
