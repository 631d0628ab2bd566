"""A class's derivation files, as students write them."""

import os

import pytest
from test_checking import CHAIN

import linclf_opt as lo

HOMEWORK = """
import linclf_opt as lo
{top}
derivation = lo.Derivation("Homework")

@derivation.step("a")
def doubling(X):
    {inside}
    return lo.equal(twice(X), X + X)
"""
IMPORT = "from helper import twice"


def hand_in(folder, factor, top=IMPORT, inside=""):
    folder.mkdir(parents=True)
    (folder / "helper.py").write_text(f"def twice(X): return {factor} * X")
    (folder / "homework.py").write_text(HOMEWORK.format(top=top, inside=inside))


@pytest.mark.parametrize("where", [{}, {"top": "", "inside": IMPORT}], ids=["top", "in a step"])
def test_each_file_gets_its_own_helper(where, tmp_path, command):
    for name, factor in (("alice", 2), ("bob", 3), ("carol", 2)):
        hand_in(tmp_path / name, factor, **where)
    assert [checked.ok for checked in lo.check(tmp_path)] == [True, False, True]
    result = command("check", tmp_path)
    assert result.exit_code == 1 and f"Homework ({tmp_path / 'bob/homework.py'})" in result.stdout


def test_a_file_without_a_derivation_is_an_error_unless_it_is_imported(tmp_path):
    hand_in(tmp_path / "alice", 2)
    (tmp_path / "alice/forgot.py").write_text("x = 1")
    assert [checked.ok for checked in lo.check(tmp_path)] == [False, True]
    (tmp_path / "alice/twice.py").write_text("x = 1")  # only a function of this name is imported
    assert [checked.ok for checked in lo.check(tmp_path)] == [False, True, False]


def test_a_folder_is_not_mistaken_for_the_bundled_derivation_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hand_in(tmp_path / "svdd", 3)
    assert [checked.blamed for checked in lo.check("svdd")] == [["doubling"]]


def test_a_change_of_directory_is_undone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hand_in(tmp_path / "alice", 2, top=f"{IMPORT}; import os; os.chdir('alice')")
    hand_in(tmp_path / "bob", 2)
    assert all(lo.check("alice", "bob")) and os.getcwd() == str(tmp_path)


def test_an_endless_loop_is_stopped_at_its_line(tmp_path):
    hand_in(tmp_path / "alice", 2, inside="while True: twice(X)")
    hand_in(tmp_path / "bob", 2)
    stuck, fine = lo.check(tmp_path, time_limit=1, trials=5)
    assert "line 8: still running" in stuck.errors[0] and fine.ok


def test_reusing_the_name_drops_no_derivation(tmp_path):
    second = HOMEWORK.format(top="def twice(X): return 2 * X", inside="")
    (path := tmp_path / "two.py").write_text(CHAIN + second)
    assert [checked.ok for checked in lo.check(path)] == [False, True]


def test_a_later_definition_cannot_stand_in_for_the_one_that_a_step_meant(tmp_path):
    source = HOMEWORK.format(top="def twice(X): return 3 * X", inside="")
    (path := tmp_path / "notebook.py").write_text(source + "def twice(X): return 2 * X")
    assert "twice is defined on line 3 and again on line 10" in lo.check(path)[0].error


def test_the_report_marks_a_broken_file_and_keeps_the_others(tmp_path, command):
    hand_in(tmp_path / "alice", 2)
    (tmp_path / "bob.py").write_text("raise ValueError('<b>')")
    assert command("report", tmp_path, "-o", page := tmp_path / "all.html").exit_code == 2
    html = page.read_text(encoding="utf-8")
    assert "Consistent on 60" in html and "ValueError: &lt;b&gt;" in html and "homework.py" in html


def test_what_a_file_sets_up_still_holds_in_its_steps(tmp_path):
    top = f"import helper, os; helper.twice = lambda X: 2 * X; os.chdir({str(tmp_path)!r})"
    hand_in(tmp_path / "alice", 3, top, f"{IMPORT}; assert os.path.isdir('alice')")
    assert lo.check(tmp_path)[0].ok


def test_a_redefinition_is_seen_through_other_functions(tmp_path):
    source = HOMEWORK.format(top="k = lambda: 3\ndef twice(X): return k() * X", inside="")
    (path := tmp_path / "notebook.py").write_text(source + "k = lambda: 2")
    assert "k is defined on line 3 and again" in lo.check(path)[0].error


def test_workers_follow_the_caller_to_another_directory(tmp_path, monkeypatch):
    for name, factor in (("alice", 2), ("bob", 3)):
        hand_in(tmp_path / name, factor)
        monkeypatch.chdir(tmp_path / name)
        assert lo.check("homework.py", trials=5, n_jobs=2)[0].ok == (name == "alice")
