"""Check, gather and write the report."""

import codecs
import os
from collections.abc import Sequence
from pathlib import Path

import jinja2

from ..checking.results import Checked
from ..checking.searching import TRIALS
from ..errors import InputError
from ..methods.catalogue import METHODS
from ..running.loading import read, resolve
from ..running.sweep import check
from ..support.jobs import Progress
from .content import chapter
from .mathml import mathml, prose

SPELLINGS = {
    name.lower(): name
    for name in ("LP", "QP", "SDP", "SVM", "RBF", "Lagrangian", "Laplace", "Gaussian")
}
SPELLINGS |= {"fishers": "Fisher's", "gordans": "Gordan's"}


def _words(name: str) -> str:
    return " ".join(SPELLINGS.get(word, word) for word in name.replace("_", " ").split())


def _sentence(name: str) -> str:
    return _words(name)[:1].upper() + _words(name)[1:]


def _require_replaceable(output: Path) -> None:
    """An earlier page may be replaced, and no other kind of file."""
    if not output.exists():
        return
    if output.is_file():
        with output.open("rb") as file:
            start = file.read(1000).removeprefix(codecs.BOM_UTF8).lstrip().lower()
        if start.startswith((b"<!doctype html", b"<html")) or not output.stat().st_size:
            return
    raise InputError(
        f"{output} exists and is not an HTML page, so it is left as it is. Name another."
    )


def write_report(
    output: str | Path,
    files: Sequence[str | Path] = (),
    seed: int = 0,
    trials: int = TRIALS,
    n_jobs: int | None = None,
    progress: Progress = lambda done, total: None,
    time_limit: float | None = None,
    against: str | Path | None = None,
) -> list[Checked]:
    """Report on these derivation files, or on every method. Returns their verdicts.

    A file with an error is marked on the page. If all have one, or anything else goes wrong, an
    existing `output` is left whole.
    """
    output = Path(output)
    if output.is_dir() or not output.parent.is_dir() or output.suffix == ".py":
        raise InputError(f"Cannot write to {output}. Name an HTML file in a folder that exists.")
    _require_replaceable(output)
    for path in resolve(files):
        read(path)  # a mistyped name is the caller's to mend, not a chapter

    def checking(done: int, total: int) -> None:
        progress(60 * done // total, 100)

    results = check(
        *files,
        seed=seed,
        trials=trials,
        time_limit=time_limit,
        n_jobs=n_jobs,
        progress=checking,
        against=against,
    )
    if against is None and all(checked.errors for checked in results):
        raise InputError("\n".join(error for checked in results for error in checked.errors))
    if not files:  # in the catalogue's order, after any derivation that precedes all methods
        order = {method.name: position for position, method in enumerate(METHODS)}
        results.sort(key=lambda checked: order.get(checked.method or "", -1))
    chapters = []
    for checked in results:
        chapters.append(chapter(checked, with_method=not files))
        progress(60 + 40 * len(chapters) // len(results), 100)

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"math": mathml, "prose": prose, "words": _words, "sentence": _sentence}
    page = templates.get_template("report.html.jinja").render(
        chapters=chapters, seed=seed, trials=trials, bundled=not files
    )
    draft = output.with_name(f".{output.name}.{os.getpid()}")
    try:
        draft.write_text(page, encoding="utf-8")
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)
    return results
