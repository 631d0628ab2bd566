"""Problems and formulations as LaTeX, or as text."""

from typing import Any

import cvxpy as cp
import numpy as np

from .errors import InputError, NotApplicableError
from .expressions import tree
from .expressions.latex import Printer, problem_rows
from .expressions.names import Names
from .expressions.plain import plain
from .formulations import Formulation, as_formulation, call, parameters, required

ROWS, COLUMNS = 23, 11  # primes that no coefficient equals by chance


def latex(thing: Any, /, **data: Any) -> str:
    """A problem, formulation or expression in plain amsmath, to go inside a display.

    A formulation is built on sample data. Pass any argument whose shape cannot be guessed, or
    that selects a variant, such as kernel="rbf".
    """
    if isinstance(thing, cp.Expression | cp.Constraint):
        printer = printer_for(
            cp.Problem(cp.Minimize(0), [thing == 0 if isinstance(thing, cp.Expression) else thing]),
            data,
        )
        return printer(thing) if isinstance(thing, cp.Expression) else printer.constraint(thing)
    if statement := getattr(thing, "statement", None):
        return statement
    return aligned(problem_rows(*built(thing, data)))


def aligned(rows: list[tuple[str, str]]) -> str:
    # Without the braces, amsmath spaces a leading minus as a subtraction.
    body = " \\\\\n".join(rf"& {left} && {right}" for left, right in rows).replace("&& -", "&& {-}")
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


def as_text(thing: Any, /, **data: Any) -> str:
    if statement := getattr(thing, "statement", None):
        return plain(statement)
    return text_rows(problem_rows(*built(thing, data)))


def text_rows(rows: list[tuple[str, str]]) -> str:
    cells = [(plain(left), plain(right)) for left, right in rows]
    width = max(len(left) for left, _ in cells)
    return "\n".join(f"{left:<{width}}  {right}" for left, right in cells)


def printer_for(problem: cp.Problem, data: dict[str, Any], scalars: dict | None = None) -> Printer:
    numeric = {
        n: np.asarray(v)
        for n, v in data.items()
        if isinstance(v, np.ndarray) and v.dtype.kind in "fiu"
    }
    problems = [problem, *filter(None, [getattr(problem, "primal", None)])]
    leaves = [leaf for p in problems for leaf in (*p.variables(), *p.parameters(), *p.constants())]
    return Printer(Names(leaves, {n: v for n, v in numeric.items() if v.size > 1}, scalars))


def built(thing: Any, given: dict[str, Any]) -> tuple[cp.Problem, Printer]:
    """The problem to print, and a printer that knows its data by name."""
    if isinstance(thing, cp.Problem):
        return thing, printer_for(thing, given)
    formulation = as_formulation(thing)
    data = _sample(formulation, given)
    try:
        problem = formulation(**data)
        if not isinstance(problem, cp.Problem):
            raise InputError(f"{formulation.name} must return a cvxpy Problem.")
    except NotApplicableError:
        raise
    except Exception as error:
        raise InputError(
            f"{formulation.name} failed on sample data ({type(error).__name__}: {error}). Pass "
            "arguments of the right shape by name, or declare them with generators=."
        ) from error
    if "y" in data and "y" not in given:
        data, problem = _with_real_targets(formulation, data, problem)
    scalars = {
        name: value for name, value in data.items() if isinstance(value, float) and value > 0
    }
    sizes = {} if any(np.ndim(v) for v in given.values()) else {"n": ROWS, "d": COLUMNS}
    return problem, printer_for(problem, data, scalars | sizes)


def _sample(formulation: Formulation, given: dict[str, Any]) -> dict[str, Any]:
    rng = np.random.default_rng(7)
    n, d = next((np.shape(v) for v in given.values() if np.ndim(v) == 2), (ROWS, COLUMNS))
    root = rng.normal(size=(n, min(n, 50)))
    guesses = {"y": lambda: np.where(np.arange(n) % 3, 1.0, -1.0), "K": lambda: root @ root.T}
    guesses |= dict.fromkeys("bt", lambda: rng.normal(size=n)) | dict.fromkeys(
        "cqwx", lambda: rng.normal(size=d)
    )
    guesses |= dict.fromkeys("XAGZ", lambda: rng.normal(size=(n, d))) | {
        "h": lambda: rng.normal(size=n)
    }
    guesses |= dict.fromkeys(("P", "Q", "S", "Sigma"), lambda: np.cov(rng.normal(size=(d, 3 * d))))
    data = dict(given)
    numbers = [
        name
        for name, p in parameters(formulation).items()
        if isinstance(p.default, float) and p.default
    ]
    for name in [*required(formulation), *numbers]:
        maker = formulation.generators.get(name)
        if name in data:
            continue
        if callable(maker):
            data[name] = call(maker, data | {"rng": rng, "n": n, "d": d})
        elif maker is not None:
            data[name] = maker[-1] if isinstance(maker, list | tuple) else maker
        else:
            data[name] = guesses[name]() if name in guesses and name not in numbers else 0.6
    # A generic value can be told from the constants in the formula. Counts must stay whole.
    counts = ("degree", "k", "m", "n", "d", "p")
    return {
        name: float(value) * rng.uniform(1.01, 1.02)
        if isinstance(value, float) or (type(value) is int and name not in counts and value)
        else value
        for name, value in data.items()
    }


def _with_real_targets(
    formulation: Formulation, data: dict, problem: cp.Problem
) -> tuple[dict, cp.Problem]:
    """With labels of +1 and -1, y'y would print as n. So scale them, if that is harmless."""
    other = data | {"y": data["y"] * np.sqrt(1.7)}
    try:
        with np.errstate(all="raise"):
            second = formulation(**other)
    except Exception:
        return data, problem
    shapes = [[getattr(node, "shape", None) for node in tree.nodes(p)] for p in (problem, second)]
    return (other, second) if shapes[0] == shapes[1] else (data, problem)
