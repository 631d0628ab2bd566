import ast
import re
import runpy
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest
from conftest import ROOT

import linclf_opt as lo

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "tests/stored/0.2.0.md"]
LAYERS = """errors inputs support solution arithmetic algorithms answers atoms expressions
certificates typed symbolic duality notation formulations solving methods checking running
estimators plots report cli __main__""".split()  # noqa: SIM905


def imports(path):
    """The modules of the package that a file imports, as tuples of names."""
    parts = path.relative_to(ROOT / "linclf_opt").parts
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            home = (
                *parts[: len(parts) - node.level],
                *filter(None, (node.module or "").split(".")),
            )
            yield from ((*home, alias.name) for alias in node.names)


def test_imports_run_one_way():
    upwards = []
    for path in (ROOT / "linclf_opt").rglob("*.py"):
        layer = path.relative_to(ROOT / "linclf_opt").parts[0].removesuffix(".py")
        for target in imports(path) if layer != "__init__" else ():
            if target[0] not in LAYERS[: LAYERS.index(layer) + 1]:
                upwards.append((layer, *target))
            if layer == "certificates" and target[0] == "expressions":
                assert target[1] in ("tree", "graphs"), "a judge must not depend on the dualizer"
    assert not upwards


def test_help_loads_no_numerical_library():
    code = "import sys, linclf_opt.cli; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch, capsys, command):
    text, names = page.read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    for block in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(block, names)
    printed = capsys.readouterr().out
    for block in re.findall(r"```text\n(.*?)```", text, re.S):
        assert block in printed
    for line in re.findall(r"^linclf-opt (.*)", text, re.M):
        assert command(*shlex.split(line)).exit_code == 0, line
    for target, anchor in re.findall(r"\]\(([\w./]+)#?([\w-]*)", text):
        assert (page.parent / target).exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem
)
def test_the_examples_run(path, capsys):
    runpy.run_path(str(path))
    printed = capsys.readouterr().out
    assert re.search(r"\b(proved|consistent|agree|verified|checked: True)", printed)
    assert not re.search("inconclusive|Undecided|DISAGREE|(?i:NOT verified)|FALSE", printed)


def test_the_reference_is_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "reference.py"))["page"]()
    assert page == (ROOT / "docs" / "reference.md").read_text("utf-8"), "Run `make reference`."


def test_every_public_name_loads():
    assert len(lo.__all__) > 50 and all(getattr(lo, name) for name in lo.__all__)


def test_the_version_is_shown(command):
    assert command("--version").stdout.startswith(f"linclf-opt {version('linclf-opt')}, on cvxpy")
