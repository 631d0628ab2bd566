"""Which columns of a table are features, which holds the labels, and which are left out."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import Array
from .cells import NUMBER, canonical, is_counter, is_text

LABELS = ("label", "class", "target", "species", "类别", "标签")
IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uid|identifier)|id[\W_].*|index|idx|row\W?_?(names?|n[ou]\w*|id)?|n[or]\.?|#|№)"
    r"|.*[a-z]I[dD]|.*(编号|序号|学号|編號|番号)"
)


def position(table: pd.DataFrame, name: str) -> int:
    names = list(table.columns)
    matches = [j for j, heading in enumerate(names) if heading == name]
    matches = matches or [j for j, h in enumerate(names) if h.lower() == name.strip().lower()]
    if len(matches) > 1:
        raise InputError(f"Several columns are called {name!r}. Give its number, from 1.")
    if name.removeprefix("-").isdecimal() and 0 < abs(int(name)) <= len(names):
        matches.append(int(name) - 1 if int(name) > 0 else int(name) + len(names))
    if not matches:
        others = f", or one of: {', '.join(names[:30])}." if table.attrs["header"] else "."
        raise InputError(
            f"There is no column {name!r}. Give a number from 1 to {len(names)}{others}"
        )
    return matches[0]


def why_skipped(table: pd.DataFrame, j: int, first: bool) -> str:
    """Empty for a column that holds data. `first` says that none before it does."""
    name, cells, headed = table.columns[j], table.iloc[:, j].tolist(), table.attrs["header"]
    unnamed = not headed or name == "" or name.startswith("Unnamed: ")
    if unnamed and not any(cells):
        return "empty"
    if not (first or IDENTIFIER.fullmatch(name)) or _has_classes(cells):
        return ""
    whole = all(re.fullmatch(r"[\d\-:/ T]*(\.0)?", cell) for cell in cells)
    if headed and (unnamed or IDENTIFIER.fullmatch(name)):
        return "an identifier" if whole or is_text(cells) else ""
    if len(cells) >= 10 and len(table.columns) > 2 and whole and len(set(cells)) == len(cells):
        if not headed and is_counter(cells):
            return "an identifier"
        if is_counter(cells) or (not headed and len(cells) >= 20):
            advice = f"Pass --ignore {j + 1} if it does, or --keep {j + 1} if it is a feature."
            raise InputError(f"Column {j + 1} may only number the rows. {advice}")
    return ""


def label_column(table: pd.DataFrame, columns: list[int]) -> int | None:
    """The column that a heading or its text marks as the labels, if only one can be meant."""
    cells = {j: table.iloc[:, j].tolist() for j in columns}
    names, last = [name.lower() for name in table.columns], columns[-1]
    texts = [j for j in columns if is_text(cells[j])]
    words = [j for j in texts if cells[j][0].lower() not in ("true", "false")]
    # A column called y is a coordinate, unless it has as few values as labels do.
    found = [j for j in columns if names[j] in LABELS]
    found = found or [
        j for j in columns if names[j] == "y" and len(set(cells[j])) == 2 and not words
    ]
    found = found or [last] * (
        table.attrs.get("last is label") or (names[last] == "" and _has_classes(cells[last]))
    )
    found = found or (words or texts)[-1:] * (len(words) < 2)
    if (
        found
        and names[found[0]] not in (*LABELS, "y")
        and found != [last]
        and len(set(cells[last])) <= 3 < len(table)
    ):
        found.append(last)
    if len(found) > 1:
        both = " or ".join(f"column {j + 1} ({table.columns[j]!r})" for j in found)
        raise InputError(
            f"The labels could be in {both}. Choose with --label, and --ignore any other."
        )
    return found[0] if found else None


def labels(cells: list[str], exact: bool) -> Array:
    """Each class in its commonest spelling."""
    spelled: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        usual = spelled.setdefault(key := canonical(cell), key if NUMBER.fullmatch(cell) else cell)
        if len(key) == 1 and usual.swapcase() == cell != usual and not exact:
            raise InputError(
                f"{usual!r} and {cell!r} may be one class or two. For two, pass --exact-labels."
            )
    names = {cell: cell if exact else spelled[canonical(cell)] for cell in set(cells)}
    return np.array([names[cell] for cell in cells])


def _has_classes(cells: list[str]) -> bool:
    return len(set(cells)) ** 2 <= len(cells)
