"""Write a proof about an LP or a QP as a program that needs only Python's standard library."""

from importlib.resources import files
from math import inf
from pprint import pformat
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..arithmetic.definite import cholesky
from ..arithmetic.matrices import Matrix
from ..arithmetic.numbers import Exact
from .core import verdicts
from .core.program import Program, System
from .core.verdicts import Witness
from .search.prover import Prover
from .search.vertex import vertex_points


def write_script(prover: Prover, sense: int, value: float, names: dict[str, list[int]]) -> str:
    program, system = prover.program, prover.program.constraints
    if not program.is_polyhedral:
        raise ValueError("A script is written only for an LP or a QP, and this problem has cones.")
    if not prover.bounds.tight or prover.bounds.basis != "exact":
        raise ValueError("There is no proof for exactly the numbers of the problem as written.")
    data: dict[str, Any] = {"sense": sense, "value": repr(value), "variables": names}
    data |= {"cost": _rows(program.cost)[0], "u": _rows(program.u), "Q": _rows(program.Q)}
    data |= {"s": _rows(system.matrix), "equalities": np.flatnonzero(system.equal).tolist()}
    data |= dict.fromkeys(("x", "direction", "w", "y", "lift", "factor"), [])
    lower, upper, k = prover.lower, prover.upper, program.u.height
    if lower.value == inf:
        data["y"] = _exactly(program.with_constraints_only().dual, lower.witnesses[0])[1:]
    else:
        data["x"] = _exactly(system, upper.witnesses[0])
    if upper.value == -inf:
        data["direction"] = _exactly(program.recession, upper.witnesses[1])
    elif lower.value < inf:
        multipliers = _exactly(program.dual, lower.witnesses[0])
        data |= {"w": multipliers[1 : 1 + k], "y": multipliers[1 + k :], **_convexity(program)}
    lines = [f"{name} = {pformat(entry, compact=True, width=100)}" for name, entry in data.items()]
    template = files(__package__).joinpath("recheck.txt").read_text(encoding="utf-8")
    return template.replace("# DATA", "\n".join(lines))


def _rows(matrix: Matrix) -> list[dict[int, str]]:
    rows: list[dict[int, str]] = [{} for _ in range(matrix.height)]
    entries = matrix.entries.exact.values
    for i, j, entry in zip(matrix.rows.tolist(), matrix.columns.tolist(), entries, strict=True):
        rows[i][j] = str(entry)
    return rows


def _exactly(system: System, witness: Witness) -> list[str]:
    """The core may have shown only that a solution lies near the witness. Find one."""
    if np.isnan(witness.floats[0]):
        raise ValueError("The lower bound rests on the sign of the objective, which has no script.")
    if witness.steps:
        found = (w for w in vertex_points(system, witness.floats) if not w.allowance)
        witness = next((w for w in found if verdicts.solves(system, w)), witness)
        if witness.steps:
            raise ValueError("The proof is too large to write out in fractions.")
    point = witness.point if isinstance(witness.point, Exact) else Exact.of_floats(witness.floats)
    return [*map(str, point.values)]


def _convexity(program: Program) -> dict[str, Any]:
    """What Q's diagonal must gain, and a factor that spares the script an exact elimination."""
    k, lift = program.u.height, np.zeros(program.u.height)
    for doubt in program.doubts:
        lift[doubt.first : doubt.first + len(doubt.lift)] = 1000 * doubt.lift
    Q, used = program.Q.sparse(k), np.flatnonzero(np.diff(program.Q.starts) > 1)
    lowered = lift / 2 if lift.any() else -1e-11 * Q.diagonal()
    L = cholesky((Q + sp.diags_array(lowered))[used][:, used]) if len(used) else None
    if L is None:
        return {"lift": lift.tolist()}
    columns = sp.lil_array(L.T)
    pairs = zip(columns.rows, columns.data, strict=True)
    factor = [dict(zip(used[rows].tolist(), entries, strict=True)) for rows, entries in pairs]
    return {"lift": lift.tolist(), "factor": factor}
