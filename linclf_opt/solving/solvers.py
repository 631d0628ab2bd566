"""The one table of what each cvxpy solver calls its options and statuses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import cvxpy as cp
import numpy as np

from ..errors import InputError, NotApplicableError

HIGHS_NULL_SPACE = 4000  # its own limit on a QP's free directions


@dataclass(frozen=True)
class Dialect:
    tolerances: tuple[str, ...] = ()
    status: Callable[[Any], Any] = lambda raw: ""  # from its raw result. cvxpy drops the reasons.
    time_limit: str | None = None
    nested_in: str | None = None
    finest: float = 0.0  # a smaller tolerance is an error, or is ignored
    only: tuple[str, ...] | None = None  # the options that cvxpy passes on, if it drops the rest


_EPS, _TOLS = ("eps_abs", "eps_rel"), ("abstol", "reltol", "feastol")
_HIGHS = ("primal_feasibility_tolerance", "dual_feasibility_tolerance", "ipm_optimality_tolerance")
_CLARABEL = ("tol_gap_abs", "tol_gap_rel", "tol_feas")
_PIQP = (*_EPS, "eps_duality_gap_abs", "eps_duality_gap_rel")
_DAQP = tuple(cp.reductions.solvers.qp_solvers.daqp_qpif.DAQP.ALLOWED_SOLVER_OPTS)
_PROXQP = (*_EPS, "backend", "max_iter", "rho", "mu_eq", "mu_in")
_GUROBI = ("FeasibilityTol", "OptimalityTol", "BarConvTol", "BarQCPConvTol")
_MOSEK = tuple(
    f"MSK_DPAR_INTPNT_{kind}TOL_{name}"
    for kind in ("", "CO_")
    for name in ("PFEAS", "DFEAS", "REL_GAP")
)

# In order of preference. One with no `time_limit` of its own runs in a process that can be ended.
DIALECTS = {
    "CLARABEL": Dialect(_CLARABEL, lambda raw: raw.status, "time_limit"),
    "HIGHS": Dialect(_HIGHS, lambda raw: raw["model_status"], "time_limit", finest=1e-10),
    "OSQP": Dialect(_EPS, lambda raw: raw.info.status, "time_limit"),
    "SCS": Dialect(_EPS, lambda raw: raw["info"]["status"], "time_limit_secs"),
    "SCIPY": Dialect(_HIGHS, lambda raw: raw["message"], "time_limit", "scipy_options", 1e-10),
    "ECOS": Dialect(_TOLS, lambda raw: raw["info"]["infostring"]),
    "PIQP": Dialect(_PIQP, lambda raw: raw.info.status.name),
    "DAQP": Dialect(("primal_tol", "dual_tol"), lambda raw: f"exit flag {raw[2]}", only=_DAQP),
    "PROXQP": Dialect(_EPS, lambda raw: raw.info.status.name, only=_PROXQP),
    "QOCO": Dialect(_TOLS[:2], lambda raw: raw.status),
    "CVXOPT": Dialect(_TOLS),
    "GUROBI": Dialect(_GUROBI, time_limit="TimeLimit", finest=1e-9),
    "MOSEK": Dialect(_MOSEK, time_limit="MSK_DPAR_OPTIMIZER_MAX_TIME", nested_in="mosek_params"),
    "GLPK": Dialect(("tol_bnd", "tol_dj"), nested_in="glpk"),
    "SCIP": Dialect(
        ("numerics/feastol", "numerics/dualfeastol"),
        nested_in="scip_params",
        finest=1e-9,
    ),
}
# These repeat another solver for integer problems, or are not convex solvers.
_LEFT_OUT = ("ECOS_BB", "GLPK_MI", "DIFFCP", "IPOPT", "UNO")


@cache
def installed() -> tuple[str, ...]:
    names = set(cp.installed_solvers()).difference(_LEFT_OUT)
    return (*(name for name in DIALECTS if name in names), *sorted(names.difference(DIALECTS)))


def takes_tol(solver: str) -> bool:
    return bool(DIALECTS.get(solver, Dialect()).tolerances)


def keeps_time(solver: str) -> bool:
    return DIALECTS.get(solver, Dialect()).time_limit is not None


def own_status(solver: str, raw: Any) -> str:
    return str(DIALECTS.get(solver, Dialect()).status(raw))


def native_options(
    solver: str, tol: float | None, time_limit: float | None, options: dict[str, Any]
) -> dict[str, Any]:
    """Our two options in the solver's words. The user's native `options` win."""
    dialect = DIALECTS.get(solver, Dialect())
    if tol and not dialect.tolerances:
        raise NotApplicableError(
            f"{solver} cannot be given tol, since its name for that is not known here. Leave tol "
            "out, and pass the solver's own option in options={...}."
        )
    for name in () if dialect.only is None else set(options).difference(dialect.only, ["verbose"]):
        raise InputError(f"cvxpy does not pass the option {name!r} on to {solver}.")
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
