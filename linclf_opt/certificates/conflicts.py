"""Why a problem is infeasible: a minimal set of its constraints that cannot hold together."""

from dataclasses import dataclass, field, replace
from html import escape
from itertools import groupby
from math import inf
from typing import Any

import numpy as np

from ..inputs import Array
from ..support.display import printable
from .core.program import Program
from .script import write_script
from .search.prover import Prover
from .search.solvers import highs_guess


@dataclass(frozen=True, eq=False)
class Member:
    """One row or one cone of a constraint, or a domain."""

    name: str
    label: str | None
    row: int | tuple[int, ...] | None  # None if the constraint has only one
    own: Array = field(repr=False)  # its rows in the program
    support: Array | None = field(default=None, repr=False)  # the rows that define its atoms
    position: int | None = None  # in the problem's list of constraints
    weight: float | None = None  # of a single row, in the sum that is absurd


@dataclass(frozen=True, eq=False, repr=False)
class Conflict:
    """Constraints that cannot all hold. If it is `minimal`, they can once any one is dropped."""

    members: list[Member]
    minimal: bool
    prover: Prover

    @property
    def labels(self) -> list[str]:
        """Each constraint's label, or its description if it has none."""
        return list(dict.fromkeys(member.label or member.name for member in self.members))

    @property
    def proved(self) -> bool:
        """For exactly the data. Otherwise they may have moved by a few units in the last place."""
        return self.prover.lower.proved

    def script(self) -> str:
        """For linear constraints: a program that rechecks it with the standard library alone."""
        with np.errstate(all="ignore"):
            return write_script(self.prover, 1, inf, {})

    def __iter__(self) -> Any:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    @property
    def summary(self) -> str:
        return "; ".join(self._lines(weights=False))

    def _lines(self, weights: bool) -> list[str]:
        lines = []
        for (name, _), group in groupby(self.members, lambda m: (m.name, m.position)):
            members = list(group)
            rows = [member.row for member in members if member.row is not None]
            listed = ", ".join(map(str, rows if weights else _runs(rows)))
            line = name + (f", row{'s' * (len(rows) > 1)} {listed}" if rows else "")
            if weights:
                line += f"  (times {', '.join(f'{member.weight:.4g}' for member in members)})"
            lines.append(line)
        return lines

    def __repr__(self) -> str:
        linear = all(member.weight is not None for member in self.members)
        lines = ["These cannot hold together:", *(f"  {line}" for line in self._lines(linear))]
        proof = "Added up with these weights, they say 0 >= 1." if linear else "A ray shows it."
        basis = "proved" if self.proved else "verified, to a few units in the data's last place"
        lines.append(f"{proof} That is {basis}.")
        if len(self.members) > 1:
            unsure = "It could not be shown that each one is needed."
            lines.append(
                "Without any one of them, the others can hold." if self.minimal else unsure
            )
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def find_conflict(program: Program, members: list[Member]) -> Conflict | None:
    """Drop ever smaller groups of members for as long as the rest stay infeasible."""

    def rows_of(chosen: list[Member]) -> Array:
        kept = np.zeros(program.constraints.matrix.height, bool)
        for rows in {
            id(r): r for m in chosen for r in (m.own, m.support) if r is not None
        }.values():
            kept[rows] = True
        return kept

    def trial(chosen: list[Member]) -> Prover:
        prover = Prover(program.with_constraints_only(rows_of(chosen)))
        prover.search(lambda bounds: bounds.tight)
        return prover

    proof, sure = None, True
    if program.is_polyhedral:  # the simplex method's ray usually has no spare row
        ray = highs_guess(program.with_constraints_only()).y
        few = [member for member in members if ray is not None and ray[member.own].any()]
        if few and (found := trial(few)).lower.value == inf:
            members, proof = few, found
    size = 1 if proof else max(len(members) // 2, 1)
    if (proof := proof or trial(members)).lower.value < inf:
        return None
    while size := min(size, len(members) - 1):
        start = 0
        while start < len(members) > size:
            rest = members[:start] + members[start + size :]
            if (found := trial(rest)).lower.value == inf:
                members, proof = rest, found
            else:
                start += size
                sure &= size > 1 or found.upper.value < inf
        size //= 2
    return Conflict(_weighted(members, proof, rows_of(members)), sure, proof)


def _weighted(members: list[Member], proof: Prover, kept: Array) -> list[Member]:
    if any(len(member.own) > 1 or member.support is not None for member in members):
        return members
    ray, weights = proof.lower.witnesses[0].floats, np.zeros(len(kept))
    weights[kept] = ray[1:] / proof.program.lagrangian.estimate(ray)[0]
    return [replace(member, weight=float(weights[member.own[0]])) for member in members]


def _runs(rows: list[Any]) -> list[str]:
    """Such as "0 to 17" for rows that follow each other."""
    groups = groupby(enumerate(rows), lambda at: at[1] - at[0] if isinstance(at[1], int) else at)
    runs = ([str(row) for _, row in group] for _, group in groups)
    return [f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs]
