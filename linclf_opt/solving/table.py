"""The table of solves that `compare` returns, as text, HTML, a data frame or JSON."""

from dataclasses import dataclass, field
from html import escape
from io import StringIO
from itertools import groupby
from math import isnan, nan
from typing import Any

from ..solution import Solution
from ..support.display import for_json, number, printable

HEADINGS = ("formulation", "solver", "claims", "verdict", "value", "distance", "time")
COLOURS = {"verified": "green", "wrong": "red", "unverified": "yellow", "failed": "red"}


@dataclass(frozen=True)
class Row:
    formulation: str
    solver: str
    status: str  # what the solver claims
    verdict: str  # verified, wrong, unverified, failed, or "not applicable"
    value: float = nan
    distance: float = nan  # relative, from the best verified value of the same quantity
    seconds: float = nan
    reason: str = ""
    solution: Solution | None = field(default=None, repr=False, compare=False)

    @property
    def verified(self) -> bool:
        return self.verdict == "verified"

    def cells(self) -> list[str]:
        time = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1e3:.1f} ms"
        time = "" if isnan(self.seconds) else time
        status = self.status.replace("_inaccurate", "?").replace("_", " ")
        verdict = "n/a" if self.verdict == "not applicable" else self.verdict
        numbers = number(self.value, ".8g"), number(self.distance, ".0e").replace("0e+00", "0")
        return [self.formulation, self.solver, status, verdict, *numbers, time]


@dataclass(frozen=True, repr=False)
class Comparison:
    """Every solve, and whether the formulations' verified answers agree."""

    rows: list[Row]
    agree: bool
    summary: str

    def __bool__(self) -> bool:
        return self.agree

    def records(self) -> list[dict[str, Any]]:
        names = [name for name in Row.__dataclass_fields__ if name != "solution"]
        return [{n: getattr(row, n) for n in (*names, "verified")} for row in self.rows]

    def to_frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.records())

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for `json.dumps`."""
        return {"agree": self.agree, "summary": self.summary, "rows": for_json(self.records())}

    def _layout(self) -> tuple[list[list[list[str]]], list[str]]:
        """The cells, by formulation, and the numbered reasons that they point to."""
        notes: list[str] = []
        sections = []
        for _, group in groupby(self.rows, lambda row: row.formulation):
            lines: list[list[str]] = []
            for row in group:
                cells = row.cells()
                if row.reason:
                    notes += [] if row.reason in notes else [row.reason]
                    cells[3] += f" [{notes.index(row.reason) + 1}]"
                lines.append(["" if lines else cells[0], *cells[1:]])
            sections.append(lines)
        return sections, [f"[{i}] {note}" for i, note in enumerate(notes, 1)]

    def __rich__(self) -> Any:
        from rich import box
        from rich.console import Group
        from rich.table import Table
        from rich.text import Text

        sections, notes = self._layout()
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0), show_edge=False)
        for i, heading in enumerate(HEADINGS[1:]):
            table.add_column(heading, justify="right" if i > 2 else "left", overflow="fold")
        names = [printable(lines[0][0]) for lines in sections]
        table.columns[0].header = "formulation, solver"
        for name, lines in zip(names, sections, strict=True):
            table.add_row(Text(name.partition(".")[2] if self._one_method else name, "bold"))
            for _, solver, *cells in lines:
                texts = [Text(printable(cell)) for cell in (f"  {solver}", *cells)]
                texts[2].stylize(COLOURS.get(cells[1].split()[0], "dim"))
                table.add_row(*texts)
        summary = Text(printable(self.summary), "green" if self.agree else "bold red")
        return Group(table, Text(), *(Text(printable(note), "dim") for note in notes), summary)

    @property
    def _one_method(self) -> bool:
        names = [row.formulation.partition(".") for row in self.rows]
        return all(dot and method == names[0][0] for method, dot, _ in names)

    def __repr__(self) -> str:
        from rich.console import Console

        out = StringIO()
        Console(file=out, width=100, color_system=None, force_jupyter=False).print(self)
        return "\n".join(line.rstrip() for line in out.getvalue().splitlines())

    def _repr_html_(self) -> str:
        sections, notes = self._layout()
        head = "".join(f"<th>{heading}</th>" for heading in HEADINGS)
        body = "".join(
            f'<tr class="{cells[3].split()[0]}">'
            + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
            + "</tr>"
            for lines in sections
            for cells in lines
        )
        footnotes = "".join(f"<small>{escape(note)}</small><br>" for note in notes)
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        return f"<div>{table}</div><p>{footnotes}<b>{escape(self.summary)}</b></p>"
