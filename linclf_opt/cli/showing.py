"""The text of `linclf-opt show`."""

from pathlib import Path
from typing import Any

from .. import printing
from ..duality import dual_steps, dualize
from ..errors import InputError
from ..methods.catalogue import formulation_named


def shown(
    name: str, dual: bool, steps: bool, latex: bool, data: dict[str, Any], leads_to: str | None
) -> str:
    from ..checking.files import explain, read, run_file
    from ..checking.routes import route

    if leads_to:
        chain = route(formulation_named(name), formulation_named(leads_to))
        return "\n".join(f"{' ~ '.join(s.links or ())}\n  {s.words}\n  {s.summary}" for s in chain)
    file, colon, attribute = name.rpartition(":")
    if name.endswith(".py"):
        raise InputError(f"Say which formulation or problem to show: {name}:name.")
    if colon:
        thing = getattr(run_file(Path(file), read(Path(file))), attribute, None)
        if thing is None:
            raise InputError(f"{file} defines no {attribute!r}.")
    else:
        thing = formulation_named(name)
    try:
        if steps:
            derivation = dual_steps(dualize(thing), **data)
            return derivation.latex() if latex else repr(derivation)
        return (printing.latex if latex else printing.as_text)(
            dualize(thing) if dual else thing, **data
        )
    except InputError as error:
        where = f"\n{explain(error.__cause__, Path(file))}" if colon and error.__cause__ else ""
        raise InputError(f"{error}{where}") from None
