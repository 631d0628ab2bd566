"""The text that `show` and `check` print."""

from collections import Counter
from pathlib import Path
from typing import Any

from ..checking.results import Checked
from ..errors import InputError
from ..formulations import printing
from ..formulations.dualizing import dual_steps, dualize
from ..methods.catalogue import formulation_named
from ..notation.documents import SUFFIXES
from ..running.entries import problem_at
from ..running.loading import bundled, read
from ..running.routes import route
from ..running.scripts import Script


def route_text(start: str, end: str) -> str:
    chain = route(formulation_named(start), formulation_named(end))
    return "\n".join(f"{' ~ '.join(s.links or ())}\n  {s.words}\n  {s.summary}" for s in chain)


def formulation_text(name: str, dual: bool, steps: bool, latex: bool, data: dict[str, Any]) -> str:
    def text(thing: Any) -> str:
        if steps:
            derivation = dual_steps(dualize(thing), **data)
            return derivation.latex() if latex else repr(derivation)
        write = printing.latex if latex else printing.as_text
        return write(dualize(thing) if dual else thing, **data)

    file, colon, attribute = name.rpartition(":")
    if name.endswith(SUFFIXES):
        raise InputError(f"Say which line's problem to show, as in {name}:12.")
    if name.endswith(".py"):
        raise InputError(f"Say which formulation or problem to show: {name}:name.")
    if not colon:
        return text(formulation_named(name))
    if Path(file).suffix in SUFFIXES:
        if not attribute.isdecimal():
            raise InputError(f"Name a note's problem by its line, as in {file}:12.")
        return text(problem_at(Path(file), int(attribute)))
    script = Script(Path(file), read(Path(file)))
    with script.active():
        thing = getattr(script.run(), attribute, None)
        if thing is None:
            raise InputError(f"It defines no {attribute!r}.")
        return text(thing)


def verdicts_text(results: list[Checked], interrupted: bool) -> str:
    parts, ours = [], [*map(str, bundled())]
    for result in results:  # a class that shares a template shares its title too
        title, _, body = repr(result).partition("\n")
        unnamed = result.steps and result.path not in ours and not result.is_note
        parts.append(f"{title} ({result.path})\n{body}\n" if unnamed else f"{result}\n")
    steps = [step for result in results for step in result.steps.values()]
    coded = [step for result in results if not result.is_note for step in result.steps.values()]
    blamed = [step.finding for step in coded if step.status == "refuted"]
    parts += [f"As a test:\n\n{finding.as_test()}" for finding in blamed[:3] if finding is not None]

    counts = Counter(step.status for step in steps)
    counts.update(
        "unchecked file" if r.is_note else "unreadable file" for r in results if not r.steps
    )
    tally = ", ".join(f"{status}: {count}" for status, count in counts.items()).capitalize()
    total = "1 step" if len(steps) == 1 else f"{len(steps)} steps"
    sentences = ["Interrupted" if interrupted else "", total, tally]
    return "\n".join([*parts, ". ".join(filter(None, sentences)) + "."])
