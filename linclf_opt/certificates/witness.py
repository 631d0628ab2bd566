"""The primal and dual vectors behind an answer, as the solver saw the problem."""

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from ..expressions.restating import exactly
from ..expressions.tree import backend
from ..inputs import Array
from ..solution import Bounds
from .conic import ConeProgram


@dataclass(frozen=True, eq=False)
class Witness:
    """A point of a cone program with its multipliers, or a ray of either kind."""

    program: ConeProgram
    x: Array | None
    y: Array | None
    bounds: Bounds = Bounds()  # any that it has been shown to prove

    @classmethod
    def read(cls, data: dict, chain: Any, inverse: list, raw: Any) -> "Witness | None":
        """From the pieces of a solve. None if this solver lays out its cones in its own way."""
        compiled, solver = data.get(cp.settings.PARAM_PROB), chain.solver.name()
        if compiled is None or compiled.dir_cones:
            return None
        dims = compiled.cone_dims
        if solver not in ("CLARABEL", "SCS") and any([dims.psd, dims.exp, dims.p3d, dims.pnd]):
            return None
        program, result = ConeProgram.read(compiled, solver), chain.solver.invert(raw, inverse[-1])
        x = (result.primal_vars or {}).get(compiled.x.id)
        x = None if x is None else np.ravel(x)
        parts: list[Any] = [(result.dual_vars or {}).get(c.id) for c in compiled.constraints]
        if any(part is None for part in parts):
            return cls(program, x, None)
        y = np.concatenate([np.zeros(0), *map(np.ravel, parts)])
        return cls(program, x, y if x is None else program.with_bound_multipliers(x, y))


def program_of(problem: cp.Problem) -> ConeProgram:
    """Compiled afresh, which leaves the problem's own values alone."""
    copy = exactly(cp.Problem(problem.objective, problem.constraints))
    data = copy.get_problem_data(cp.CLARABEL, canon_backend=backend(copy), solver_opts={})[0]
    return ConeProgram.read(data[cp.settings.PARAM_PROB], cp.CLARABEL)
