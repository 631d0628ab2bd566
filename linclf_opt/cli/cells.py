"""What the cells of a CSV file look like."""

import re

NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
NUMBER_LIKE = re.compile(r"[-+−(]?[$€£]?[\d.,' \xa0\u202f]*\d[.,]?([eE][-+]?\d+)? ?[%$€£)]?")
GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # its mark could also separate thousands
MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "#n/a"}


def is_text(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in present) < len(present)


def is_data(cells: list[str]) -> bool:
    """Whether a row is no title or header."""
    gaps = sum(cell.lower() in MISSING for cell in cells if cell)
    return gaps > 1 or any(map(NUMBER_LIKE.fullmatch, cells))


def is_counter(cells: list[str]) -> bool:
    return cells[0] in ("0", "1") and cells == [str(int(cells[0]) + i) for i in range(len(cells))]


def is_row_names(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and (is_text(cells) or all(map(str.isdigit, cells)))


def canonical(label: str) -> str:
    """1, +1, 1.0 and 1,0 are one label."""
    whole = re.fullmatch(r"\+?([-−]?\d+)([.,]0*(e\+00)?)?", label)
    return whole[1].replace("−", "-") if whole else label
