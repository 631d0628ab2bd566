"""The primal and dual vectors behind an answer, as the solver saw the problem."""

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from ..inputs import Array
from .conic import ConeProgram


@dataclass(frozen=True, eq=False)
class Witness:
    """The primal and dual vectors that a solver returned for a cone program."""

    program: ConeProgram
    x: Array | None
    y: Array | None

    @classmethod
    def read(cls, data: dict, chain: Any, inverse: list, raw: Any) -> "Witness | None":
        """From the pieces of a solve. None if this solver lays out its cones in its own way."""
        compiled, solver = data.get(cp.settings.PARAM_PROB), chain.solver.name()
        if compiled is None or compiled.dir_cones:
            return None
        dims = compiled.cone_dims
        if solver not in ("CLARABEL", "SCS") and any([dims.psd, dims.exp, dims.p3d, dims.pnd]):
            return None
        result = chain.solver.invert(raw, inverse[-1])
        x = (result.primal_vars or {}).get(compiled.x.id)
        parts: list[Any] = [(result.dual_vars or {}).get(c.id) for c in compiled.constraints]
        y = None
        if all(part is not None for part in parts):
            y = np.concatenate([np.zeros(0), *map(np.ravel, parts)])
        return cls(ConeProgram.read(compiled, solver), None if x is None else np.ravel(x), y)

    @classmethod
    def find(cls, problem: cp.Problem) -> "Witness":
        """From a fresh, tight solve that leaves the problem's own values alone."""
        copy = cp.Problem(problem.objective, problem.constraints)
        data = copy.get_problem_data(cp.CLARABEL, solver_opts={})[0]
        program = ConeProgram.read(data[cp.settings.PARAM_PROB], cp.CLARABEL)
        return cls(program, *program.solve())
