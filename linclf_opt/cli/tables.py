"""The cells of a CSV file by column, and the numbers in them."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..inputs import Array
from .cells import GROUPED, MISSING, NUMBER, is_text

Line = tuple[int, list[str]]  # its number in the file, and its cells
OTHER_MARK = {".": ",", ",": "."}


@dataclass
class Table:
    names: list[str]
    lines: list[Line]
    has_header: bool
    delimiter: str
    notes: list[str]  # what was skipped

    def column(self, j: int, rows: int | None = None) -> list[str]:
        return [cells[j] if j < len(cells) else "" for _, cells in self.lines[:rows]]

    def is_text(self, j: int) -> bool:
        return is_text(self.column(j, 200))

    def where(self, i: int, j: int) -> str:
        name = f" ({self.names[j]!r})" if self.has_header else ""
        return f"row {self.lines[i][0]}, column {j + 1}{name}"

    def numbers(self, columns: list[int], decimal: str | None) -> Array:
        texts = {j: self.column(j) for j in columns}
        decimal = decimal or self._decimal_mark(texts)
        X = np.empty((len(self.lines), len(columns)))
        for k, (j, cells) in enumerate(texts.items()):
            if (column := _parsed(cells, decimal)) is None:
                raise self._bad_cell(j, decimal)
            X[:, k] = column
        return X

    def _decimal_mark(self, texts: dict[int, list[str]]) -> str:
        joined = {j: "".join(cells) for j, cells in texts.items()}
        commas = [c for j in texts if "," in joined[j] for c in texts[j] if "," in c]
        dots = sum(column.count(".") for column in joined.values())
        mark = "," if sum(bool(NUMBER.fullmatch(cell)) for cell in commas) > dots else "."

        marked = [j for j in texts if mark in joined[j]]
        cells = (cell for j in marked for cell in texts[j] if mark in cell)
        if not marked or not all(GROUPED.fullmatch(c) for c in cells if NUMBER.fullmatch(c)):
            return mark
        # Semicolons separate cells just where the comma is the decimal mark.
        usual = "," if self.delimiter == ";" else "."
        hundreds = any(len(cell) == 3 and cell.isdecimal() for j in marked for cell in texts[j])
        if mark == usual and not (hundreds and self.delimiter not in ",;"):
            return mark
        j = marked[0]
        i, cell = next((i, cell) for i, cell in enumerate(texts[j]) if mark in cell)
        word = "comma" if mark == "," else "point"
        raise InputError(
            f"In {self.where(i, j)}, {cell!r} could have a decimal {word} or a thousands "
            f"separator. Pass --decimal-{word}, or save the file without thousands separators."
        )

    def _bad_cell(self, j: int, decimal: str) -> InputError:
        cells = enumerate(self.column(j))
        i, cell = next((i, cell) for i, cell in cells if _parsed([cell], decimal) is None)
        where = self.where(i, j)
        if cell.lower() in MISSING:
            return InputError(f"The value in {where} is missing. Fill it in or drop the row.")
        remedy = f"Write plain numbers, with {decimal!r} as the decimal mark."
        if self.is_text(j):
            remedy = "If the column is not a feature, name it with --label or --ignore."
        return InputError(f"{cell[:40]!r} in {where} is not a number. {remedy}")


def _parsed(cells: list[str], decimal: str) -> Array | None:
    """The numbers, if every cell is a plain and finite one."""
    joined = "\0".join(cells)  # one pass over a column is much quicker than one a cell
    if "_" in joined or OTHER_MARK[decimal] in joined:
        return None
    try:
        numbers = np.array(joined.replace("−", "-").replace(",", ".").split("\0"), dtype=float)
    except ValueError:
        return None
    return numbers if len(numbers) == len(cells) and np.isfinite(numbers).all() else None
