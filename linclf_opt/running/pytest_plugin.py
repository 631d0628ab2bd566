"""Lets `pytest my_derivation.py` run a derivation, one test a step."""

import sys
from typing import Any

import pytest


def pytest_pycollect_makeitem(collector: Any, name: str, obj: Any) -> list[Any] | None:
    # Every pytest run loads this plugin, so it must not import cvxpy itself.
    module = sys.modules.get("linclf_opt.checking.derivation")
    if module is None or not isinstance(obj, module.Derivation):
        return None
    results: dict[str, Any] = {}

    def test_for(step: str) -> Any:
        def test() -> None:
            results[step] = obj.check_step(step)
            result = obj.conclude(list(results.values())).steps[step]
            if not result.ok:
                pytest.fail("\n".join([result.summary, *result.evidence()]), pytrace=False)

        return pytest.Function.from_parent(collector, name=f"{name}[{step}]", callobj=test)

    return [test_for(step) for step in obj.order()]
