import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from sklearn import datasets
from typer.testing import CliRunner

from linclf_opt.cli import app

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
CASES = json.loads((ROOT / "tests" / "cases.json").read_text())


def cases(task):
    chosen = [case | {"X": np.array(case["X"], float)} for case in CASES if case["task"] == task]
    return pytest.mark.parametrize("case", chosen, ids=[case["id"] for case in chosen])


def load(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def close(expected, rel=1e-6):
    """Relative only: pytest's default absolute tolerance would pass any tiny number."""
    expected = np.asarray(expected, float)
    return pytest.approx(expected, rel=0, abs=rel * np.abs(expected).max() or 1e-12)


@pytest.fixture
def command():
    def run(*arguments):
        return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)

    return run
