"""One row for each submission, as text or as a CSV file."""

import csv
from collections import Counter
from pathlib import Path

from ..checking.results import Checked
from ..errors import InputError
from ..support.display import printable

COLUMNS = ("file", "verdict", "differences", "counterexample", "remarks")


def row_of(checked: Checked) -> dict[str, str]:
    finding = next((step.finding for step in checked.steps.values()), None)
    if finding is None:
        return dict(zip(COLUMNS, (checked.path, "error", "", "", checked.error), strict=True))
    remarks = [finding.headline] * (finding.verdict == "inconclusive")
    remarks += ["only the value is off: the solution is the same"] * any(
        d.same_solution for d in finding.differences
    )
    remarks += [f"assuming {', '.join(finding.assumptions)}"] * bool(finding.assumptions)
    verdict = "proved" if finding.proved else finding.verdict
    example = finding.example if verdict == "refuted" else ""
    cells = (
        checked.path,
        verdict,
        "; ".join(map(str, finding.differences)),
        example,
        "; ".join(remarks),
    )
    return dict(zip(COLUMNS, cells, strict=True))


def marks_text(results: list[Checked]) -> str:
    rows, lines = [*map(row_of, results)], []
    width = max((len(row["file"]) for row in rows), default=0)
    for row in rows:
        why = row["remarks"] if row["verdict"] in ("error", "inconclusive") else ""
        details = [
            row["differences"],
            row["counterexample"] and f"for example {row['counterexample']}",
            why.removeprefix(row["file"]).lstrip(":, "),
        ]
        text = f"\n{'':<{width + 16}}".join(" ".join(line.split()) for line in details if line)
        lines.append(f"{row['file']:<{width}}  {row['verdict']:<12}  {text}".rstrip())
    tally = ", ".join(
        f"{verdict}: {n}" for verdict, n in Counter(row["verdict"] for row in rows).items()
    )
    return "\n".join(
        [*lines, "", f"{len(rows)} {'file' if len(rows) == 1 else 'files'}. {tally.capitalize()}."]
    )


def require_writable(path: Path) -> None:
    """Only our own marks may be replaced. A gradebook of the same name must not be lost."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write to {path}. Name a CSV file in a folder that exists.")
    if (
        path.exists()
        and (first := path.read_text("utf-8-sig", "replace").partition("\n")[0])
        and first != ",".join(COLUMNS)
    ):
        raise InputError(
            f"{path} exists and holds something else, so it is left as it is. Name another."
        )


def write_csv(results: list[Checked], path: Path) -> None:
    """With a byte order mark, without which Excel garbles Σ and α."""
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        writer.writerows(map(_as_text, row_of(checked).values()) for checked in results)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
