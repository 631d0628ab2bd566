"""Call a formulation, and make sure that what it returns can be solved."""

from typing import Any

import cvxpy as cp
import numpy as np

from ..errors import InputError, NotConvexError, UndefinedError
from ..expressions import tree
from ..expressions.gram import accept_gram_matrices
from ..formulations import Formulation
from ..signatures import copied


def build_problem(formulation: Formulation, arguments: dict[str, Any]) -> cp.Problem:
    problem = formulation(**(arguments if formulation.quantity else copied(arguments)))
    if not isinstance(problem, cp.Problem):
        raise InputError(
            f"{formulation.name} must return a cvxpy Problem, but returned "
            f"{type(problem).__name__}. Return the problem itself, unsolved."
        )
    names = [variable.name() for variable in problem.variables()]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{formulation.name} has two variables named {twice!r}. Rename one.")
    if any(np.isnan(tree.entries(constant)).any() for constant in problem.constants()):
        raise UndefinedError(f"{formulation.name} has NaN in its data. Drop or fill in the gaps.")
    accept_gram_matrices(problem)
    if not problem.is_dcp():
        parts = [tree.describe(c, i) for i, c in enumerate(problem.constraints) if not c.is_dcp()]
        part = parts[0] if problem.objective.is_dcp() else "the objective"
        raise NotConvexError(
            f"In {formulation.name}, {part} is not convex by cvxpy's rules (DCP). Check its signs."
        )
    return problem
