"""Turn the command's DATA and its options into X and y, and say what was used."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..inputs import Array
from .tables import MISSING, Table, is_counter, read_table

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
        classes = [
            part.strip() for c in classes for part in ([c] if c in present else c.split(","))
        ]
        classes = [name if name in present else _canonical(name) for name in classes]
        for name in set(classes).difference(present):
            raise InputError(f"There is no class {name!r}. Choose from {', '.join(present[:30])}.")
        chosen = np.isin(self.y, classes)
        if labelled and len(set(classes)) == 1:
            return replace(self, y=np.where(chosen, self.y, f"not {classes[0]}"))
        return replace(self, X=self.X[chosen], y=self.y[chosen])

    def class_counts(self) -> dict[str, int]:
        names, counts = np.unique([] if self.y is None else self.y, return_counts=True)
        return dict(zip(names.tolist(), counts.tolist(), strict=True))

    def describe(self) -> str:
        def some(items: list[str]) -> str:
            return ", ".join(items if len(items) <= 15 else [*items[:8], "…", items[-1]])

        lines = [f"{self.source}: {len(self.X)} of {self.total_rows} rows"]
        if self.y is not None:
            counts = [f"{name} ({count})" for name, count in self.class_counts().items()]
            lines.append(f"Classes, from {self.label}: {some(counts)}")
        lines.append(f"Columns ({len(self.columns)}): {some(self.columns)}")
        return "\n".join(lines + [f"Skipped: {some(self.skipped)}"] * bool(self.skipped))


def load(
    source: str, label: str | None = None, ignore: list[str] | None = None, comma: bool = False
) -> Dataset:
    path, name = Path(source), source.lower().replace("-", "_")
    if path.is_file():
        return _from_table(source, read_table(path, label), label, ignore or [], comma)
    if name not in BUNDLED:
        raise InputError(f"{source!r} is not a file, nor one of {', '.join(BUNDLED)}.")
    if label or ignore:
        raise InputError(f"--label and --ignore are for CSV files. {name} has its own labels.")
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    y = np.asarray(bunch.target_names).astype(str)[bunch.target]
    return Dataset(name, bunch.data, y, [*map(str, bunch.feature_names)], "target", [], len(y))


def _from_table(
    source: str, table: Table, label: str | None, ignore: list[str], comma: bool
) -> Dataset:
    skipped, ignored = list(table.notes), [_position(table, name) for name in ignore]
    columns: list[int] = []
    for j, name in enumerate(table.names):
        unnamed = name == "" or name.startswith("Unnamed: ")
        counts = j == 0 and not table.has_header and len(table.lines) >= 10 and len(table.names) > 2
        cells = table.column(j)
        if j in ignored:
            skipped.append(name)
        elif not any(cells) and (unnamed or not table.has_header):
            skipped.append(f"column {j + 1} (empty)")
        elif (unnamed and not columns and _is_index(table, j) and label != str(j + 1)) or (
            counts and is_counter(cells)
        ):
            skipped.append(f"column {j + 1} (an index)")
        else:
            columns.append(j)

    chosen, y = _label_column(table, columns, label), None
    if chosen is not None:
        cells = table.column(chosen)
        for i, cell in enumerate(cells):
            if cell.lower() in MISSING - {"-", "none"}:
                raise InputError(f"The label in {table.where(i, chosen)} is missing.")
        spelled = {cell: _canonical(cell) for cell in set(cells)}
        y, columns = (
            np.array([spelled[cell] for cell in cells]),
            [j for j in columns if j != chosen],
        )
    if not columns:
        raise InputError(f"{source} has no columns of features.")
    X = table.numbers(columns, "," if comma else None)
    label = None if chosen is None else table.names[chosen]
    return Dataset(source, X, y, [table.names[j] for j in columns], label, skipped, len(X))


def _is_index(table: Table, j: int) -> bool:
    return table.is_text(j) or all(re.fullmatch(r"[\d\-:/ T]+", cell) for cell in table.column(j))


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


def _canonical(label: str) -> str:
    """1, +1, 1.0 and 1,0 are one label."""
    whole = re.fullmatch(r"\+?([-−]?\d+)([.,]0*(e\+00)?)?", label)
    return whole[1].replace("−", "-") if whole else label
