"""Roll up what a loop wrote: constraints and terms of one form, and lists of variables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import cvxpy as cp
import numpy as np

from ..expressions.graphs import OPAQUE
from ..expressions.tree import (
    EQUALITIES,
    INEQUALITIES,
    Node,
    given_name,
    kind,
    options,
    unbroadcast,
    with_args,
)
from .batching import REARRANGING, Batch, Stacks, Unbatchable, batch

FAMILY = 8  # members. Fewer were probably written out one by one, and read better so
STACKED = ("nonneg", "nonpos")  # the attributes that a stack of variables can have for them all


class Loops:
    """`objective` and `constraints` say what the problem says, with each family in one piece.

    Each constraint comes with the positions of those that it stands for.
    """

    def __init__(self, problem: cp.Problem, roll: bool = True) -> None:
        self.variables, uses, longest = _census(problem)
        uses = uses if roll else None
        self.stacks = _stacks(self.variables, uses) if uses else {}
        self.objective = problem.objective
        self.constraints = [(constraint, [i]) for i, constraint in enumerate(problem.constraints)]
        self._done: dict[int, tuple[Node, Node]] = {}
        if uses and (self.stacks or max(longest, len(problem.constraints)) >= FAMILY):
            self.objective = self._rolled(problem.objective)
            self.constraints = list(self._families(problem.constraints))

    def _families(self, constraints: list[Node]) -> Iterator[tuple[Node, list[int]]]:
        forms = [(self._form(c), _stem(c.label or "")) for c in constraints]
        for positions in _grouped(forms):
            family = [constraints[i] for i in positions]
            if (whole := self._whole(family)) is None:
                yield from ((self._rolled(constraints[i]), [i]) for i in positions)
            else:
                yield whole, positions

    def _whole(self, family: list[Node]) -> Node | None:
        """One constraint whose rows are these."""
        first, shape = family[0], (len(family), *family[0].shape)
        if len(family) < FAMILY or kind(first) not in (*INEQUALITIES, *EQUALITIES):
            return None
        try:
            sides = [
                batch(side, self.stacks) for side in zip(*(c.args for c in family), strict=True)
            ]
        except Unbatchable:
            return None
        whole = type(first)(*(self._rolled(side.aligned(len(first.shape))) for side in sides))
        if whole.shape != shape:  # nothing varies
            return None
        label = first.label if first.label == family[-1].label else _stem(first.label or "")
        return whole.set_label(label or None)

    def _rolled(self, node: Node) -> Node:
        """With its long sums as sums over an axis, and its stacked variables as rows."""
        if not node.args:
            row = self.stacks.get(getattr(node, "id", -1))
            return node if row is None else row[0][row[1]]
        if id(node) not in self._done:
            if kind(node) == "AddExpression" and len(node.args) >= FAMILY:
                terms = list(self._sums(node.args))
                same = len(terms) == len(node.args) and all(
                    a is b for a, b in zip(terms, node.args, strict=True)
                )
                rolled = node if same else sum(terms[1:], terms[0])
            elif (
                kind(node) in ("Hstack", "Vstack") and (stacked := self._stacked(node)) is not None
            ):
                rolled = stacked
            else:
                rolled = with_args(node, [*map(self._rolled, node.args)])
            self._done[id(node)] = node, rolled  # holding the node keeps its id its own
        return self._done[id(node)][1]

    def _sums(self, terms: Sequence[Node]) -> Iterator[Node]:
        for positions in _grouped([*map(self._form, terms)]):
            family = [terms[i] for i in positions]
            found = self._batch(family)
            yield from map(self._rolled, family) if found is None else [_total(found)]

    def _stacked(self, node: Node) -> Node | None:
        """A list comprehension, as cp.hstack and cp.sum receive it."""
        if len(node.args) < FAMILY or node.ndim - (kind(node) == "Vstack") != 1:
            return None
        found = self._batch(node.args) if len({*map(self._form, node.args)}) == 1 else None
        return (
            found
            if found is None or found.shape == node.shape
            else found.reshape(node.shape, order="C")
        )

    def _batch(self, family: Sequence[Node]) -> Node | None:
        try:
            found = batch(family, self.stacks) if len(family) >= FAMILY else Batch(None, False)
        except Unbatchable:
            return None
        return self._rolled(found.full(len(family), family[0].shape)) if found.varies else None

    def _form(self, node: Node) -> Any:
        """Equal for trees that differ only in their numbers, their indices and a stack's rows."""
        if not node.args:
            if type(node) is cp.Constant and node._name is None:
                return node.shape
            return id(self.stacks.get(getattr(node, "id", -1), (node,))[0])
        name = kind(node)
        plain = name in REARRANGING or name == "AddExpression" or isinstance(node, cp.Constraint)
        return type(node), node.shape, plain or options(node), *map(self._form, node.args)


def _census(problem: cp.Problem) -> tuple[list[cp.Variable], Counter[int] | None, int]:
    """The variables, how often each is used, and the most arguments that a node has."""
    found: dict[int, cp.Variable] = {}
    uses, longest, waiting = Counter[int](), 0, [*reversed(problem.constraints), problem.objective]
    while waiting:
        node = waiting.pop()
        if node.args:
            longest = max(longest, len(node.args))
            if kind(node) in (*OPAQUE, "PerspectiveAtom"):  # it has variables outside its args
                return problem.variables(), None, 0
            waiting += reversed(node.args)
        elif isinstance(node, cp.Variable):
            found.setdefault(node.id, node)
            uses[node.id] += 1
    return list(found.values()), uses, longest


def _stacks(variables: list[cp.Variable], uses: Counter[int]) -> Stacks:
    """One new variable for each list of like ones."""
    if len(variables) < FAMILY:
        return {}
    lists: dict[tuple, list[cp.Variable]] = defaultdict(list)
    for v in sorted(variables, key=lambda variable: variable.id):
        marks = tuple(k for k, on in v.attributes.items() if on is not None and on is not False)
        shared = uses[v.id] >= len(variables) / 2  # as an offset is, beside a list of slacks
        if v.ndim < 2 and set(marks) <= set(STACKED):
            lists[v.shape, marks, _stem(given_name(v) or ""), shared].append(v)
    stacks: Stacks = {}
    taken = {*map(given_name, variables)}
    for (shape, marks, stem, _), members in lists.items():
        if len(members) >= FAMILY:
            name = None if stem in taken else stem or None
            stack = cp.Variable((len(members), *shape), name, **dict.fromkeys(marks, True))
            stacks |= {member.id: (stack, row) for row, member in enumerate(members)}
            taken.add(stem)
    return stacks


def _stem(name: str) -> str:
    """xi for xi_3, xi[3] or xi3."""
    return re.sub(r"[ _]?[\[(]?\d+([ ,_]+\d+)*[\])]?", "", name)


def _grouped(forms: Sequence[Any]) -> list[list[int]]:
    """The positions of each family, and of each loner, in the order in which they start."""
    groups: dict[Any, list[int]] = defaultdict(list)
    for position, form in enumerate(forms):
        groups[form].append(position)
    families = [
        g
        for group in groups.values()
        for g in ([group] if len(group) >= FAMILY else np.array(group)[:, None].tolist())
    ]
    return sorted(families)


def _total(terms: Node) -> Node:
    """The sum over the front axis: a product with the data, if the terms are data times numbers."""
    if kind(terms) == "multiply" and terms.ndim <= 2:
        for data, weights in (terms.args, terms.args[::-1]):
            weights, count = unbroadcast(weights), terms.shape[0]
            column = weights.size == count == weights.shape[0] if weights.ndim else False
            if (
                data.is_constant()
                and data is unbroadcast(data)
                and data.shape == terms.shape
                and column
            ):
                vector = Batch(weights, True).expression
                while kind(vector) == "reshape" and vector.ndim > 1:
                    vector = vector.args[0]
                if vector.ndim == 1:
                    return (
                        data @ vector
                        if data.ndim == 1
                        else cp.Constant(data.value.T) @ vector
                        if kind(data) == "Constant"
                        else data.T @ vector
                    )
    return cp.sum(terms, axis=0 if terms.ndim > 1 else None)
