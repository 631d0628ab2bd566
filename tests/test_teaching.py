import os
import shutil

import matplotlib.pyplot as plt
import numpy as np
import pytest
from conftest import load
from test_checking import CHAIN

import linclf_opt as lo
from linclf_opt.methods.catalogue import METHODS

X, y = load("iris")
LABELS = np.array(["$a", "_b", r"$\oops$"])[y]
FIGURES = {
    "decision_regions": (X, LABELS),
    "least_squares": (X, LABELS),
    "fisher_projection": (X[50:], LABELS[50:]),
    "updates": (X[50:], LABELS[50:]),
    "separability": (X[:100], LABELS[:100]),
    "approaches": (X[50:], LABELS[50:]),
    "svdd": (X, 0.1, "rbf"),
}


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_draws_the_users_data_on_the_users_axes(name, tmp_path):
    figure, ax = plt.subplots()
    axes = np.ravel(getattr(lo.plot, name)(*FIGURES[name], ax=ax))
    assert axes[0].figure is figure
    assert sum(len(c.get_offsets()) for c in axes[0].collections) >= len(FIGURES[name][0])
    for suffix in ("pdf", "svg", "png"):
        figure.savefig(tmp_path / f"figure.{suffix}")
    plt.close(figure)


def test_a_failed_report_leaves_the_old_one_whole(tmp_path, command):
    (output := tmp_path / "report.html").write_text("<html>old")
    (path := tmp_path / "broken.py").write_text("1 / 0")
    assert command("report", path, "--output", output).exit_code == 2
    assert output.read_text() == "<html>old"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    from linclf_opt.report import write_report

    folder = tmp_path_factory.mktemp("reports")
    (folder / "chain.py").write_text(CHAIN)
    write_report(folder / "users.html", [folder / "chain.py"])
    write_report(folder / "bundled.html", trials=12)
    return folder / "users.html", folder / "bundled.html"


@pytest.mark.xdist_group("reports")
def test_the_report_covers_every_method_and_keeps_text_as_text(reports):
    users, bundled = (path.read_text(encoding="utf-8") for path in reports)
    assert "earliest false step" in users and "Chain &lt;b&gt;" in users
    assert not any(markup in users for markup in ("<script", "<img src=x", "javascript:"))
    assert "as written: each solver gets the raw data" in bundled and "conditioned:" in bundled
    assert all(f.name in bundled for method in METHODS for f in method.formulations)
    assert "<code>" not in bundled and "\\" not in bundled


@pytest.mark.xdist_group("reports")
@pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("chromedriver")), reason="needs Chromium"
)
def test_the_report_in_a_browser(reports):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        for path in reports:
            browser.get(path.as_uri())
            assert (
                browser.get_log("browser") == []
            )  # a request that the page's policy blocks is logged
            assert (
                browser.execute_script("return performance.getEntriesByType('resource').length")
                == 0
            )
            assert browser.execute_script("return document.documentElement.scrollWidth") <= 390
            assert browser.execute_script("return [...document.images].every(i => i.naturalWidth)")
