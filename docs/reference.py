"""Prints reference.md from the docstrings. `make reference` runs it."""

import inspect
import re

import linclf_opt as lo
from linclf_opt.methods.catalogue import METHODS

SECTIONS = {
    "checking": "Checking",
    "running": "Files",
    "formulations": "Formulations and duals",
    "solving": "Solving",
    "typed": "Solving",
    "solution": "Solving",
    "methods": "Solving",
    "estimators": "Estimators",
    "errors": "Errors",
}
MEMBERS = {
    "Derivation": ("step", "mistake", "check"),
    "Finding": ("as_test", "to_dict"),
    "Certificate": ("script",),
}
MADE_BY_US = ("Certificate", "Finding", "Formulation", "Solution")  # so no signature is of use


def signature(name, thing):
    if name in MADE_BY_US or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return name
    own = inspect.signature(thing).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in own if p.name != "self"]
    return name + re.sub(r"<factory>", "...", str(inspect.Signature(plain)))


def entry(name, thing):
    text = inspect.getdoc(thing)
    if name.startswith("check_"):  # the rest repeats the claim's own entry
        text = text.partition("\n")[0]
    return f"### `{signature(name, thing)}`\n\n{text}\n"


def page():
    sections = {title: [] for title in SECTIONS.values()}
    for name in sorted(lo.__all__, key=str.lower):
        if not inspect.ismodule(thing := getattr(lo, name)):
            entries = sections[SECTIONS[thing.__module__.split(".")[1]]]
            entries.append(entry(name, thing))
            entries += [entry(f"{name}.{m}", getattr(thing, m)) for m in MEMBERS.get(name, ())]
    rows = (f"| `{signature(f.name, f)}` | {f.summary} |" for m in METHODS for f in m.formulations)
    sections["Built-in formulations"] = ["| Formulation | What it does |\n|---|---|", *rows, ""]
    head = "# Reference\n\nEach name is in `linclf_opt`. `make reference` writes this page.\n"
    return "\n".join([head, *(f"## {t}\n\n" + "\n".join(e) for t, e in sections.items())])


if __name__ == "__main__":
    print(page(), end="")
