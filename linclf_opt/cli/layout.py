"""Find the delimiter, the header and the rows of a CSV file as people really save one."""

import csv
from collections import Counter
from io import StringIO
from pathlib import Path

from ..errors import InputError
from .cells import MISSING, NUMBER, NUMBER_LIKE, is_counter, is_data, is_row_names, is_text
from .tables import Line, Table

MAX_BYTES = 200_000_000


def read_table(path: Path, label: str | None) -> Table:
    lines, delimiter = _read_lines(path)
    start = next((i for i, (_, cells) in enumerate(lines) if is_data(cells)), len(lines))
    width = _usual_width(lines[start:])
    start = _first_row(lines, start, width, label)
    above, body = lines[:start], lines[start:]
    if not body:
        raise InputError(f"{path} has no rows of numbers.")

    headings = _headings(above[-1], body, width) if above else None
    names = headings or [f"column {j + 1}" for j in range(width)]
    for row, cells in body:
        if len(cells) > len(names):
            raise InputError(f"Row {row} has {len(cells)} cells for {len(names)} columns.")
    titles = above[:-1] if headings else above
    return Table(names, body, bool(headings), delimiter, [f"row {i} (a title)" for i, _ in titles])


def _read_lines(path: Path) -> tuple[list[Line], str]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Load it in Python instead.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    raw = StringIO(text.removeprefix("# ")).readlines()  # numpy puts that before its header
    try:
        delimiter = max(",;\t| ", key=lambda mark: _tidiness(_split(raw[:200], mark)))
        lines = _split(raw, delimiter)
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV ({error}).") from None
    if lines and text.count('"') % 2:
        last = max(i for i, line in enumerate(raw, 1) if line.count('"') % 2)
        if last > lines[0][0]:  # in a heading it may stand for inches
            raise InputError(f"Row {last} has an unpaired quotation mark.")
    return lines, delimiter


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


def _first_row(lines: list[Line], start: int, width: int, label: str | None) -> int:
    """Where the data begin, given the first line that has a number in it."""
    # A short line above a header is a title, even if it has a number in it.
    for i, (_, cells) in enumerate(lines[:10]):
        if i >= start and len(cells) >= width:
            start = start if is_data(cells) else i + 1
            break
    headed = start > 0 and len(lines[start - 1][1]) >= width
    below = lines[start + 1 :]
    if below and not headed and _is_numeric_header(lines[start][1], below, label):
        start += 1
    while start and _repeats_a_label(lines[start - 1][1], lines[start:]):
        start -= 1  # a row of data with no number in it
    return start


def _headings(line: Line, body: list[Line], width: int) -> list[str] | None:
    """The names in the line above the data, unless it is a title."""
    row, names = line
    if len(names) == width - 1 > 1 and is_row_names([cells[0] for _, cells in body]):
        return ["", *names]  # R leaves out the heading of its row names
    if 1 < len(names) < width <= 2 * len(names):
        raise InputError(f"Row {row} has {len(names)} headings for {width} columns.")
    return names if len(names) >= width else None


def _repeats_a_label(cells: list[str], below: list[Line]) -> bool:
    """Whether a cell of text occurs again in its column, as a heading would not."""
    texts = [(j, c) for j, c in enumerate(cells) if c and not NUMBER_LIKE.fullmatch(c)]
    return any(row[j : j + 1] == [c] and is_data(row) for _, row in below[:1000] for j, c in texts)


def _is_numeric_header(cells: list[str], below: list[Line], label: str | None) -> bool:
    """Headings can be numbers: years, wavelengths, or the 0, 1, 2 that pandas writes."""
    if _repeats_a_label(cells, below):
        return False
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    words = {j: cell.lower() for j, cell in enumerate(cells) if cell and cell not in numbers}
    if label and label.lower() in words.values():
        return True
    rows = [row for _, row in below[:1000]]
    values = {cell for row in rows for cell in row}
    fractional = any(NUMBER.fullmatch(v) and not v.lstrip("-").isdigit() for v in values)
    if len(numbers) > 1 and numbers[0] == "0" and is_counter(numbers):
        last = {row[-1] for row in rows}
        return not cells[0] or fractional or (cells[-1] not in last and len(last) < len(below) / 2)
    # Whole numbers above fractions, with a word that no other row has.
    headed = [j for j, word in words.items() if word not in MISSING]
    labelled = any(is_text([row[j] for row in rows[:200] if j < len(row)]) for j in headed)
    return labelled and fractional and all(map(str.isdigit, numbers))
