import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import load
from joblib import parallel_config
from test_checking import CHAIN

import linclf_opt as lo
from linclf_opt.support.jobs import Interrupted


def sweep(folder, **options):
    checked = [c.to_dict() for c in lo.check(folder, "logistic", seed=4, trials=8, **options)]
    rows = lo.compare([lo.svdd.primal, lo.svdd.dual], X=load("iris")[0], C=0.1, **options).rows
    return checked, [(row.formulation, row.solver, row.verdict, f"{row.value:.9g}") for row in rows]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "chain.py").write_text(CHAIN)
    (tmp_path / "broken.py").write_text("1 / 0")
    return tmp_path


def test_processes_give_the_serial_results(folder):
    serial = sweep(folder)
    assert [c["ok"] for c in serial[0]] == [False, False, True]
    assert sweep(folder, n_jobs=2) == serial


@pytest.mark.parametrize("processes", [True, False], ids=["processes", "threads"])
def test_a_dask_cluster_gives_the_serial_results(folder, processes):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    serial = sweep(folder)
    with (
        LocalCluster(n_workers=1, processes=processes, protocol="tcp", **options) as cluster,
        Client(cluster),
        parallel_config(backend="dask"),
    ):
        assert sweep(folder, n_jobs=-1) == serial
        with pytest.raises(lo.InputError, match="means are equal"):
            lo.compare([lo.fisher.qp], X=[[0], [2], [0], [2]], y=[0, 0, 1, 1], n_jobs=-1)


def test_threads_leave_printing_and_warnings_as_they_were():
    def solve(_):
        return lo.solve(lo.svdd.dual, X=load("iris")[0], C=0.1, solver="OSQP").status

    solve(0)
    before = sys.stdout, list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(solve, range(24))) == {"optimal"}
    assert sys.stdout is before[0] and warnings.filters[0] == before[1][0]


def test_ctrl_c_keeps_what_has_finished(folder, command):
    path = folder / "chain.py"
    path.write_text(CHAIN.replace("return lo.equal(X.sum() ** 4", "raise KeyboardInterrupt #"))
    with pytest.raises(Interrupted) as stop:
        lo.check(path)
    assert list(stop.value.finished[0].steps) == ["sound", "slip"]
    assert "2 of 3 steps" in stop.value.finished[0].error
    result = command("check", path)
    assert result.exit_code == 130 and "Interrupted. 2 steps" in result.stdout


def test_ctrl_c_keeps_the_finished_solves_of_a_formulation():
    def stop_at_two(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stop:
        lo.compare([lo.svdd.dual], X=load("iris")[0], C=0.1, progress=stop_at_two)
    result = stop.value.finished
    assert [row.solver for row in result.rows] == ["SMO", "CLARABEL"] and not result.agree


@pytest.mark.parametrize(
    ("old", "new"), [("derivation = lo", "DIE; derivation = lo"), ('print("chatter")', "DIE")]
)
def test_a_file_that_kills_its_worker_loses_no_other(folder, old, new):
    killer = CHAIN.replace(old, new.replace("DIE", "import os; os._exit(1)"))
    (folder / "a_killer.py").write_text(killer)
    killed, _, chain = lo.check(folder, trials=8, n_jobs=2)
    assert len(killed.errors) == 1 and "worker was lost" in killed.errors[0]
    assert chain.to_dict() == lo.check(folder / "chain.py", trials=8)[0].to_dict()


def test_a_solve_that_kills_its_worker_loses_no_other():
    def killer(X):
        os._exit(1)

    options = {"solvers": "CLARABEL", "n_jobs": 2}
    result = lo.compare([killer, lo.svdd.dual], X=load("iris")[0], C=0.1, **options)
    assert [row.verdict for row in result.rows] == ["failed", "verified"] and not result.agree


def test_threads_do_not_mix_the_solves_of_one_problem():
    problem = lo.svdd.dual(load("iris")[0], 0.1)
    serial = [(row.verdict, f"{row.value:.9g}") for row in lo.compare([problem]).rows]
    with parallel_config(backend="threading"):
        rows = lo.compare([problem], n_jobs=4).rows
    assert [(row.verdict, f"{row.value:.9g}") for row in rows] == serial
