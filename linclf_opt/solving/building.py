"""Call a formulation, and make sure that what it returns can be solved."""

from collections import Counter
from typing import Any

import cvxpy as cp
import numpy as np

from ..errors import InputError, NotConvexError, UndefinedError
from ..expressions import tree
from ..formulations.formulation import Formulation
from ..support.calls import copied
from ..typed.problem import Restated


def build_problem(formulation: Formulation, arguments: dict[str, Any]) -> Restated:
    # A task makes arguments of its own. Otherwise they are the caller's, which must not change.
    typed = formulation(**(arguments if formulation.has_task else copied(arguments)))
    if not isinstance(typed, cp.Problem):
        raise InputError(
            f"{formulation.name} must return a cvxpy Problem, but returned "
            f"{type(typed).__name__}. Return the problem itself, unsolved."
        )
    try:
        restated = Restated(typed)
    except NotConvexError as error:
        _refuse_nan(formulation, typed)  # which has no sign, and so breaks the rules too
        raise NotConvexError(f"In {formulation.name}, {error}") from None
    _refuse_nan(formulation, restated.problem)
    for name, count in Counter(variable.name() for variable in restated.variables).most_common(1):
        if count > 1:
            raise InputError(f"{formulation.name} has two variables named {name!r}. Rename one.")
    return restated


def _refuse_nan(formulation: Formulation, problem: cp.Problem) -> None:
    if any(np.isnan(tree.entries(constant)).any() for constant in problem.constants()):
        raise UndefinedError(f"{formulation.name} has NaN in its data. Drop or fill in the gaps.")
