"""Read a CSV file as people really save one."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..inputs import Array

MAX_BYTES = 200_000_000
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
NUMBER_LIKE = re.compile(r"[-+−(]?[$€£]?[\d.,' \xa0\u202f]*\d[.,]?([eE][-+]?\d+)? ?[%$€£)]?")
GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "#n/a"}

Line = tuple[int, list[str]]  # its number in the file, and its cells


@dataclass
class Table:
    names: list[str]
    lines: list[Line]
    has_header: bool
    delimiter: str
    notes: list[str]  # what was skipped

    def column(self, j: int) -> list[str]:
        return [cells[j] if j < len(cells) else "" for _, cells in self.lines]

    def is_text(self, j: int) -> bool:
        return _is_text(self.column(j)[:200])

    def where(self, i: int, j: int) -> str:
        name = f" ({self.names[j]!r})" if self.has_header else ""
        return f"row {self.lines[i][0]}, column {j + 1}{name}"

    def numbers(self, columns: list[int], decimal: str | None) -> Array:
        texts = {j: self.column(j) for j in columns}
        decimal = decimal or self._decimal_mark(texts)
        X = np.empty((len(self.lines), len(columns)))
        for k, (j, cells) in enumerate(texts.items()):
            joined = "\0".join(cells).replace("−", "-")
            foreign = "_" in joined or ("." if decimal == "," else ",") in joined
            try:
                X[:, k] = np.nan if foreign else joined.replace(",", ".").split("\0")
            except ValueError:
                X[:, k] = np.nan
            if not np.isfinite(X[:, k]).all():
                raise self._bad_cell(j, decimal)
        return X

    def _decimal_mark(self, texts: dict[int, list[str]]) -> str:
        commas = [
            (i, j, cell)
            for j, cells in texts.items()
            if "," in "".join(cells)
            for i, cell in enumerate(cells)
            if "," in cell and NUMBER.fullmatch(cell)
        ]
        dots = sum("".join(cells).count(".") for cells in texts.values())
        if len(commas) <= dots:
            return "."
        # Semicolons separate cells just where the comma is the decimal mark.
        if self.delimiter != ";" and all(GROUPED.fullmatch(cell) for _, _, cell in commas):
            i, j, cell = commas[0]
            raise InputError(
                f"In {self.where(i, j)}, {cell!r} could have a decimal comma or a thousands "
                "separator. Pass --decimal-comma, or save the file without thousands separators."
            )
        return ","

    def _bad_cell(self, j: int, decimal: str) -> InputError:
        def good(cell: str) -> bool:
            plain = NUMBER.fullmatch(cell) and ("." if decimal == "," else ",") not in cell
            return bool(plain) and np.isfinite(float(cell.replace(",", ".").replace("−", "-")))

        i, cell = next((i, cell) for i, cell in enumerate(self.column(j)) if not good(cell))
        if cell.lower() in MISSING:
            return InputError(
                f"The value in {self.where(i, j)} is missing. Fill it in or drop the row."
            )
        remedy = f"Write plain numbers, with {decimal!r} as the decimal mark."
        if self.is_text(j):
            remedy = "If the column is not a feature, name it with --label or --ignore."
        return InputError(f"{cell[:40]!r} in {self.where(i, j)} is not a number. {remedy}")


def read_table(path: Path, label: str | None) -> Table:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Load it in Python instead.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    raw = StringIO(text).readlines()
    try:
        delimiter = max(",;\t| ", key=lambda mark: _tidiness(_split(raw[:200], mark)))
        lines = _split(raw, delimiter)
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV ({error}).") from None
    if (
        text.count('"') % 2
        and (odd := [i for i, line in enumerate(raw, 1) if line.count('"') % 2])
        and odd[-1] > lines[0][0]
    ):
        raise InputError(f"Row {odd[-1]} has an unpaired quotation mark.")
    start = next((i for i, (_, cells) in enumerate(lines) if _is_data(cells)), None)
    if start is None:
        raise InputError(f"{path} has no rows of numbers.")

    width = _usual_width(lines[start:])
    # A short line above a header is a title, even if it has a number in it.
    for i, (_, cells) in enumerate(lines[:10]):
        if i >= start and len(cells) >= width:
            start = start if _is_data(cells) else i + 1
            break
    if start + 1 < len(lines) and _is_numeric_header(lines[start][1], lines[start + 1 :], label):
        start += 1
    while start and _repeats_a_label(lines[start - 1][1], lines[start:]):
        start -= 1  # a row of data with no number in it
    above, body = lines[:start], lines[start:]
    if not body:
        raise InputError(f"{path} has no rows of numbers.")
    names = above[-1][1] if above else []
    if len(names) == width - 1 and _is_row_names([cells[0] for _, cells in body]) and width > 2:
        names = ["", *names]  # R leaves out the heading of its row names
    if 1 < len(names) < width and len(names) >= width / 2:
        raise InputError(f"Row {above[-1][0]} has {len(names)} headings for {width} columns.")
    has_header = len(names) >= width
    if not has_header:
        names = [f"column {j + 1}" for j in range(width)]
    for number, cells in body:
        if len(cells) > len(names):
            raise InputError(
                f"Row {number} has {len(cells)} cells, but there are {len(names)} columns."
            )
    notes = [f"row {number} (a title)" for number, _ in above[: len(above) - has_header]]
    return Table(names, body, has_header, delimiter, notes)


def is_counter(cells: list[str]) -> bool:
    return cells[0] in ("0", "1") and cells == [str(int(cells[0]) + i) for i in range(len(cells))]


def _split(raw: list[str], delimiter: str) -> list[Line]:
    lines = []
    reader = csv.reader(raw, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            lines.append((reader.line_num, cells))
    return lines


def _usual_width(lines: list[Line]) -> int:
    counts = Counter(len(cells) for _, cells in lines)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _tidiness(lines: list[Line]) -> float:
    """The right delimiter gives rows of one width, whose cells are numbers."""
    width = _usual_width(lines)
    rows = [cells for _, cells in lines if len(cells) == width]
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cells in rows for cell in cells)
    torn = sum(any(mark in cell for mark in ";\t") for cells in rows for cell in cells)
    return (numbers - 2 * torn) / max(width, 1)


def _is_data(cells: list[str]) -> bool:
    numbers = sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in cells)
    return numbers > 0 or sum(cell.lower() in MISSING - {""} for cell in cells) > 1


def _is_text(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in present) < len(present)


def _is_row_names(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and (_is_text(cells) or all(map(str.isdigit, cells)))


def _repeats_a_label(cells: list[str], below: list[Line]) -> bool:
    """Whether a cell of text occurs again in its column, as a heading would not."""
    texts = [(j, c) for j, c in enumerate(cells) if c and not NUMBER_LIKE.fullmatch(c)]
    return any(row[j : j + 1] == [c] and _is_data(row) for _, row in below[:1000] for j, c in texts)


def _is_numeric_header(cells: list[str], below: list[Line], label: str | None) -> bool:
    """Headings can be numbers: years, wavelengths, or the 0, 1, 2 that pandas writes."""
    if _repeats_a_label(cells, below):
        return False
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    words = [cell.lower() for cell in cells if cell and cell not in numbers]
    if label and label.lower() in words:
        return True
    values = {cell for _, row in below[:1000] for cell in row}
    fractional = any(NUMBER.fullmatch(v) and not v.lstrip("-").isdigit() for v in values)
    if len(numbers) > 1 and numbers[0] == "0" and is_counter(numbers):
        last = {row[-1] for _, row in below[:1000]}
        return not cells[0] or fractional or (cells[-1] not in last and len(last) < len(below) / 2)
    # Whole numbers above fractions, with a word that no other row has.
    words = [word for word in words if word not in MISSING]
    labelled = any(
        _is_text([row[j] for _, row in below[:200] if j < len(row)])
        for j, c in enumerate(cells)
        if c.lower() in words
    )
    return labelled and fractional and all(map(str.isdigit, numbers))
