"""Write the Python source that rebuilds a claim, for the test that a counterexample prints."""

import ast
import linecache
from typing import Any

from ..formulations.formulation import Formulation
from ..formulations.printing import latex


def recipe(maker: str, *parts: Any, **options: Any) -> tuple[str, str]:
    """The imports and the expression for `lo.maker(*parts, **options)`."""
    imports: list[str] = []
    arguments = [_reference(part, imports) for part in parts]
    arguments += [f"{k}={_reference(v, imports)}" for k, v in options.items() if v is not None]
    return "\n".join(dict.fromkeys(imports)), f"lo.{maker}({', '.join(arguments)})"


def _reference(thing: Any, imports: list[str]) -> str:
    if isinstance(thing, Formulation):
        if thing.dual_of:
            return f"lo.dualize({_reference(thing.dual_of, imports)})"
        if thing.stated:
            return f"lo.from_latex({latex(thing)!r})"
        thing = thing.build
    if not callable(thing):
        return repr(thing)
    module, name = getattr(thing, "__module__", None) or "__main__", getattr(thing, "__name__", "f")
    if module.startswith("linclf_opt.methods."):
        return f"lo.{module.split('.')[2]}.{name}"
    if name == "<lambda>":
        used = {n: thing.__globals__[n] for n in thing.__code__.co_names if n in thing.__globals__}
        for other in [*(n for n in used if n not in ("np", "lo")), *thing.__code__.co_freevars]:
            imports.append(f"# Define or import {other} here.")
        return _lambda_source(thing)
    if module != "__main__" and getattr(thing, "__qualname__", "") == name:
        imports.append(f"from {module} import {name}")
    else:
        imports.append(f"# Define or import {name} here.")
    return name


def _lambda_source(function: Any) -> str:
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename))
    spots = {(line, column) for line, _, column, _ in code.co_positions()}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Lambda) and (node.body.lineno, node.body.col_offset) in spots:
            return ast.unparse(node)
    return "your_lambda"
