"""What the cells of a table mean: numbers, missing values and labels."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import Array

NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,3})?")
NUMBER_LIKE = re.compile(r"[-+−(]?[$€£]?[\d.,' \xa0\u202f]*\d[.,]?([eE][-+]?\d+)? ?[%$€£)]?")
GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # its mark could also separate thousands
MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "#n/a"}


def is_text(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells[:200] if cell.lower() not in MISSING]
    return 2 * sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in present) < len(present)


def is_counter(cells: Sequence[str]) -> bool:
    return cells[0] in ("0", "1") and all(c == str(i) for i, c in enumerate(cells, int(cells[0])))


def canonical(label: str) -> str:
    """1, +1, 1,0 and 1.0e+00 are one label. So are Spam, spam and "spam."."""
    if NUMBER.fullmatch(label):
        return format(Decimal(label.replace("−", "-").replace(",", ".")).normalize() + 0, "f")
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".。").split()) or label


def where(table: pd.DataFrame, i: int, j: int) -> str:
    name = f" ({table.columns[j]!r})" if table.attrs["header"] else ""
    return f"row {table.index[i]}, column {j + 1}{name}"


def rows_with_gaps(table: pd.DataFrame, columns: list[int], label: int | None, drop: bool) -> Array:
    gaps = np.zeros(table.shape, bool)
    for j in columns if label is None else [*columns, label]:
        cells, marks = table.iloc[:, j], MISSING - ({"-", "none"} if j == label else set())
        gaps[:, j] = cells.isin([cell for cell in set(cells) if cell.lower() in marks])
    if gaps.any() and (not drop or gaps.any(axis=1).all()):
        i, j = np.argwhere(gaps)[0]
        remedy = "So is one in every row." if drop else "Fill it in, or pass --drop-missing."
        what = "label" if j == label else "value"
        raise InputError(f"The {what} in {where(table, i, j)} is missing. {remedy}")
    return np.count_nonzero(gaps, axis=1) > 0


def numbers(table: pd.DataFrame, columns: list[int], decimal: str | None) -> Array:
    texts = {j: table.iloc[:, j].tolist() for j in columns}
    decimal, parsed = decimal or _decimal_mark(table, texts), []
    for j, cells in texts.items():
        parsed.append(_parsed(cells, decimal))
        if parsed[-1] is None:
            i = next(i for i, cell in enumerate(cells) if _parsed([cell], decimal) is None)
            remedy = f"Write plain numbers, with {decimal!r} as the decimal mark."
            remedy = (
                "If it is no feature, name it with --label or --ignore."
                if is_text(cells)
                else remedy
            )
            raise InputError(f"{cells[i][:40]!r} in {where(table, i, j)} is not a number. {remedy}")
    return np.column_stack(parsed)  # type: ignore[arg-type]


def _decimal_mark(table: pd.DataFrame, texts: dict[int, list[str]]) -> str:
    joined = {j: "".join(cells) for j, cells in texts.items()}
    commas = [
        c for j in texts if "," in joined[j] for c in texts[j] if "," in c and NUMBER.fullmatch(c)
    ]
    mark = "," if len(commas) > sum(column.count(".") for column in joined.values()) else "."
    marked, delimiter = [j for j in texts if mark in joined[j]], table.attrs["delimiter"]
    cells = (cell for j in marked for cell in texts[j] if mark in cell and NUMBER.fullmatch(cell))
    if not marked or not all(map(GROUPED.fullmatch, cells)):
        return mark
    # Semicolons separate cells just where the comma is the decimal mark.
    hundreds = any(len(cell) == 3 and cell.isdecimal() for j in marked for cell in texts[j])
    if (mark == ",") == (delimiter == ";") and not (hundreds and delimiter not in ",;"):
        return mark
    i, cell = next((i, cell) for i, cell in enumerate(texts[marked[0]]) if mark in cell)
    word = "comma" if mark == "," else "point"
    raise InputError(
        f"In {where(table, i, marked[0])}, {cell!r} could have a decimal {word} or a thousands "
        f"separator. Pass --decimal-{word}, or save the file without thousands separators."
    )


def _parsed(cells: list[str], decimal: str) -> Array | None:
    """The numbers, if every cell is a plain and finite one, or True or False."""
    joined = "\0".join(cells).lower()  # one pass over a column is much quicker than one a cell
    if joined.startswith(("true", "false")) and set(joined.split("\0")) <= {"true", "false"}:
        return 1.0 * (np.array(joined.split("\0")) == "true")
    try:
        parts = joined.replace("−", "-").replace(",", ".").split("\0")
        values = np.array(parts, dtype=float)
    except ValueError:
        return None
    foreign = "_" in joined or {".": ",", ",": "."}[decimal] in joined
    return (
        values if len(values) == len(cells) and np.isfinite(values).all() and not foreign else None
    )
