"""Turn the command's DATA and its options into X and y, and say what was used."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..inputs import Array
from .cells import MISSING, canonical, is_counter
from .layout import read_table
from .tables import Table

BUNDLED = ("iris", "wine", "breast_cancer", "digits")
USUAL_LABELS = ("label", "class", "target", "species", "y")


@dataclass(frozen=True)
class Dataset:
    source: str
    X: Array
    y: Array | None
    columns: list[str]
    label: str | None
    skipped: list[str]
    total_rows: int

    def select(self, classes: list[str], labelled: bool) -> "Dataset":
        """Only these classes. For a classifier, a single class means it against the rest."""
        if self.y is None and (labelled or classes):
            raise InputError(
                "Name the column of labels with --label, by heading or by number from 1. "
                f"The columns are: {', '.join(self.columns[:30])}."
            )
        if self.y is None or not classes:
            return self
        present = [str(label) for label in np.unique(self.y)]
        parts = [part for c in classes for part in ([c] if c in present else c.split(","))]
        classes = [name if name in present else canonical(name) for name in map(str.strip, parts)]
        for name in set(classes).difference(present):
            raise InputError(f"There is no class {name!r}. Choose from {', '.join(present[:30])}.")
        chosen = np.isin(self.y, classes)
        if labelled and len(set(classes)) == 1:
            return replace(self, y=np.where(chosen, self.y, f"not {classes[0]}"))
        return replace(self, X=self.X[chosen], y=self.y[chosen])

    def class_counts(self) -> dict[str, int]:
        names, counts = np.unique([] if self.y is None else self.y, return_counts=True)
        return dict(zip(names.tolist(), counts.tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        head = {"source": self.source, "rows": len(self.X), "label": self.label}
        used = {"columns": self.columns, "classes": self.class_counts(), "skipped": self.skipped}
        return head | used

    def describe(self) -> str:
        def some(items: list[str]) -> str:
            return ", ".join(items if len(items) <= 15 else [*items[:8], "…", items[-1]])

        lines = [f"{self.source}: {len(self.X)} of {self.total_rows} rows"]
        if self.y is not None:
            counts = [f"{name} ({count})" for name, count in self.class_counts().items()]
            lines.append(f"Classes, from {self.label}: {some(counts)}")
        lines.append(f"Columns ({len(self.columns)}): {some(self.columns)}")
        if self.skipped:
            lines.append(f"Skipped: {some(self.skipped)}")
        return "\n".join(lines)


def load(
    source: str,
    label: str | None = None,
    ignore: list[str] | None = None,
    decimal: str | None = None,
) -> Dataset:
    path, name = Path(source), source.lower().replace("-", "_")
    if path.is_file():
        return _from_table(source, read_table(path, label), label, ignore or [], decimal)
    if name not in BUNDLED:
        raise InputError(f"{source!r} is not a file, nor one of {', '.join(BUNDLED)}.")
    if label or ignore:
        raise InputError(f"--label and --ignore are for CSV files. {name} has its own labels.")
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    y = np.asarray(bunch.target_names).astype(str)[bunch.target]
    return Dataset(name, bunch.data, y, [*map(str, bunch.feature_names)], "target", [], len(y))


def _from_table(
    source: str, table: Table, label: str | None, ignore: list[str], decimal: str | None
) -> Dataset:
    skipped, ignored = list(table.notes), [_position(table, name) for name in ignore]
    columns: list[int] = []
    for j, name in enumerate(table.names):
        if j in ignored:
            skipped.append(name)
        elif (_is_unnamed(name) or not table.has_header) and not any(table.column(j)):
            skipped.append(f"column {j + 1} (empty)")
        elif not columns and label != str(j + 1) and _is_index(table, j):
            skipped.append(f"column {j + 1} (an index)")
        else:
            columns.append(j)

    chosen = _label_column(table, columns, label)
    y, label = (None, None) if chosen is None else (_labels(table, chosen), table.names[chosen])
    columns = [j for j in columns if j != chosen]
    if not columns:
        raise InputError(f"{source} has no columns of features.")
    X = table.numbers(columns, decimal)
    return Dataset(source, X, y, [table.names[j] for j in columns], label, skipped, len(X))


def _is_unnamed(heading: str) -> bool:
    return heading == "" or heading.startswith("Unnamed: ")


def _is_index(table: Table, j: int) -> bool:
    """Row names, numbers or dates, as pandas and R write them."""
    if not table.has_header:
        large = len(table.lines) >= 10 and len(table.names) > 2
        return j == 0 and large and is_counter(table.column(j))
    if not _is_unnamed(table.names[j]):
        return False
    return table.is_text(j) or all(re.fullmatch(r"[\d\-:/ T]+", cell) for cell in table.column(j))


def _labels(table: Table, j: int) -> Array:
    cells = table.column(j)
    spelled = {cell: canonical(cell) for cell in dict.fromkeys(cells)}
    for cell in spelled:
        if cell.lower() in MISSING - {"-", "none"}:  # those two can be classes
            raise InputError(f"The label in {table.where(cells.index(cell), j)} is missing.")
    return np.array([spelled[cell] for cell in cells])


def _label_column(table: Table, columns: list[int], label: str | None) -> int | None:
    texts = [j for j in columns if table.is_text(j)]
    if label and (table.has_header or label.lstrip("-").isdigit() or len(texts) != 1):
        return _position(table, label)
    usual = [j for j in columns if table.names[j].lower() in USUAL_LABELS[: -1 if texts else None]]
    if len(texts) == 1:
        return texts[0]
    # A numeric column called y is a coordinate, unless it has as few values as labels do.
    usual = [j for j in usual if table.names[j].lower() != "y" or len(set(table.column(j))) == 2]
    return usual[0] if len(usual) == 1 else None


def _position(table: Table, name: str) -> int:
    matches = [j for j, heading in enumerate(table.names) if heading == name]
    matches = matches or [j for j, h in enumerate(table.names) if h.lower() == name.strip().lower()]
    if len(matches) > 1:
        raise InputError(f"Several columns are called {name!r}. Give its number, from 1.")
    if matches:
        return matches[0]
    if name.removeprefix("-").isdecimal() and 0 < abs(int(name)) <= len(table.names):
        return int(name) - 1 if int(name) > 0 else int(name) + len(table.names)
    raise InputError(
        f"There is no column {name!r}. Give a number from 1 to {len(table.names)}"
        + (f", or one of: {', '.join(table.names[:30])}." if table.has_header else ".")
    )
