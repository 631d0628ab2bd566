"""The command `linclf-opt`. Each subcommand imports what it needs, so that --help is quick."""

import sys
from collections import Counter
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..errors import InputError
from . import terminal
from .terminal import BAD_INPUT, FAILED, INTERRUPTED, plain_errors, progress_bar

app = typer.Typer(
    help="Linear classifiers and SVDD as certified optimisation problems.\n\n"
    "Exits 0 when all holds, 1 when something is refuted or disagrees, and 2 on bad input.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Files = Annotated[
    list[str] | None,
    Argument(help="Python files, folders, or bundled derivations by name. Default: all bundled."),
]
Settings = Annotated[
    list[str] | None, Option("--set", help="NAME=VALUE, such as C=0.1 or kernel=rbf.")
]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Trials = Annotated[int, Option(min=1, help="Instances to try for each step.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]
Jobs = Annotated[
    int, Option("--jobs", "--n-jobs", "-j", help="Processes to use; -1 for all cores.")
]


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the methods, their formulations, the installed solvers and the data sets."""
    from ..methods.catalogue import METHODS
    from ..solving.solvers import installed
    from .datasets import BUNDLED

    methods = {m.name: {f.name: f.summary for f in m.formulations} for m in METHODS}
    if as_json:
        return terminal.show_json({"methods": methods, "solvers": installed(), "data": BUNDLED})
    for method in METHODS:
        terminal.show(f"{method.name}: {method.title}")
        for name, summary in methods[method.name].items():
            terminal.show(f"  {name:<30} {summary.split('. ')[0].rstrip('.')}.")
    terminal.show(f"\nSolvers: {', '.join(installed())}\nData sets: {', '.join(BUNDLED)}")


@app.command()
def compare(
    method: Annotated[str, Argument(help="A method from `list`, such as svdd.")],
    data: Annotated[str, Argument(help="iris, wine, breast_cancer, digits, or a CSV file.")],
    label: Annotated[
        str | None, Option(help="The CSV's column of labels: heading or number.")
    ] = None,
    classes: Annotated[
        list[str] | None,
        Option(help="Use these classes: A,B. A classifier sets a single one against the rest."),
    ] = None,
    ignore: Annotated[list[str] | None, Option(help="Leave out this CSV column.")] = None,
    decimal_comma: Annotated[bool, Option("--decimal-comma", help="Read 1,234 as 1.234.")] = False,
    settings: Settings = None,
    solver: Annotated[list[str] | None, Option(help="Use only this solver. Repeatable.")] = None,
    tol: Annotated[float | None, Option(help="The accuracy to ask of every solver.")] = None,
    time_limit: Annotated[float, Option(help="Seconds allowed for each solve.")] = 10.0,
    as_written: Annotated[bool, Option("--as-written", help="Do not condition the data.")] = False,
    jobs: Jobs = 1,
    as_json: Json = False,
) -> None:
    """Solve every formulation of a method on every solver, and verify each answer."""
    with plain_errors():
        from ..jobs import Interrupted
        from ..methods.catalogue import method_named
        from ..solving.compare import compare
        from .datasets import load

        chosen = method_named(method)
        dataset = load(data, label, ignore, decimal_comma).select(classes or [], chosen.labelled)
        if not classes and not chosen.takes(dataset.y):
            dataset = dataset.select([min(dataset.class_counts())], labelled=True)
        used = chosen.settings(dataset.X, dict(map(_setting, settings or [])))
        arrays = {"X": dataset.X, "y": dataset.y} if chosen.labelled else {"X": dataset.X}
        options: dict[str, Any] = {"tol": tol, "time_limit": time_limit, "n_jobs": jobs}
        options |= {"solvers": solver and ",".join(solver).split(","), "condition": not as_written}
        for name in set(used).intersection([*options, "X", "y", "progress"]):
            raise InputError(f"{name} cannot be given with --set. See --help for the options.")
        try:
            with progress_bar("Solving") as progress:
                result = compare(
                    chosen.formulations, progress=progress, **options, **arrays, **used
                )
            code = 0 if result.agree else FAILED
        except Interrupted as stop:
            result, code = stop.finished, INTERRUPTED

        if as_json:
            described = {"source": dataset.source, "rows": len(dataset.X), "label": dataset.label}
            described |= {"columns": dataset.columns, "classes": dataset.class_counts()}
            shown = {name: str(v) if v == float("inf") else v for name, v in used.items()}
            head = {"method": chosen.name, "data": described | {"skipped": dataset.skipped}}
            terminal.show_json(head | {"settings": shown} | result.to_dict())
        else:
            terminal.show(dataset.describe())
            if used:
                terminal.show("Settings: " + ", ".join(f"{k} = {v}" for k, v in used.items()))
            terminal.show()
            terminal.show(result)
    raise typer.Exit(code)


@app.command()
def check(
    files: Files = None,
    seed: Seed = 0,
    trials: Trials = 60,
    step: Annotated[list[str] | None, Option(help="Check only this step. Repeatable.")] = None,
    jobs: Jobs = 1,
    as_json: Json = False,
) -> None:
    """Check derivations step by step, and show a small counterexample to any false step."""
    with plain_errors():
        from ..checking.files import check
        from ..jobs import Interrupted

        try:
            with progress_bar("Checking") as progress:
                options: dict[str, Any] = {"seed": seed, "trials": trials, "steps": step}
                results = check(*files or (), n_jobs=jobs, progress=progress, **options)
            code = _exit_code(results)
        except Interrupted as stop:
            results, code = stop.finished, INTERRUPTED

        if as_json:
            derivations = [result.to_dict() for result in results]
            terminal.show_json({"ok": code == 0, "seed": seed, "derivations": derivations})
            raise typer.Exit(code)
        steps = [step for result in results for step in result.steps.values()]
        for result in results:
            terminal.show(f"{result}\n")
        for blamed in [step for step in steps if step.status == "refuted"][:3]:
            terminal.show(f"As a test:\n\n{blamed.finding.as_test()}")  # type: ignore[union-attr]
        counts = Counter(step.status for step in steps)
        counts.update("unreadable file" for result in results if result.error)
        tally = ", ".join(f"{status}: {count}" for status, count in counts.items())
        terminal.show(
            "Interrupted. " * (code == INTERRUPTED) + f"{len(steps)} steps. {tally.capitalize()}."
        )
    raise typer.Exit(code)


@app.command()
def show(
    name: Annotated[str, Argument(help="A formulation such as svdd.primal, or my_file.py:name.")],
    dual: Annotated[bool, Option("--dual", help="Show its Lagrange dual.")] = False,
    steps: Annotated[bool, Option("--steps", help="Derive the dual step by step.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print LaTeX.")] = False,
    settings: Settings = None,
    leads_to: Annotated[
        str | None, Option(help="Show the checked steps from it to this other formulation.")
    ] = None,
) -> None:
    """Print a formulation, or derive its dual."""
    with plain_errors():
        from .showing import shown

        terminal.show(
            shown(name, dual, steps, latex, dict(map(_setting, settings or [])), leads_to)
        )


@app.command()
def report(
    files: Files = None,
    output: Annotated[
        str, Option("--output", "-o", help="The HTML file to write.")
    ] = "report.html",
    seed: Seed = 0,
    trials: Trials = 60,
    jobs: Jobs = 1,
) -> None:
    """Write one self-contained HTML page on every method, or on your derivations."""
    with plain_errors():
        from ..report import write_report

        with progress_bar("Building the report") as progress:
            results = write_report(output, files or (), seed, trials, jobs, progress)
        terminal.show(f"Wrote {output}." + ("" if all(results) else " Some steps fail."))
    raise typer.Exit(_exit_code(results))


def _exit_code(results: list[Any]) -> int:
    if any(r.error or any(step.error for step in r.steps.values()) for r in results):
        return BAD_INPUT
    return 0 if all(results) else FAILED


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise InputError(f"--set takes NAME=VALUE, such as C=0.1, not {text!r}.")
    try:
        return name, int(value) if value.isdecimal() else float(value)
    except ValueError:
        return name, None if value.lower() == "none" else value


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="linclf-opt")
