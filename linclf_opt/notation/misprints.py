"""The small changes that could mend a misprinted problem, such as a lost square or index.

They only search. A change counts if algebra then proves that the problem and another are a pair.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .clauses import INDICES, codes
from .symbols import symbol
from .tokens import Token, is_goal

Tokens = Sequence[Token]
OPPOSITES = {"le": "ge", "ge": "le", "plus": "minus", "minus": "plus", "min": "max", "max": "min"}
SPELLED = {
    "NORM": r"\|", "MRON": r"\|", "ABS": "|", "SBA": "|", "GROUP": "{", "PUORG": "}",
    "ANGLE": r"\langle", "ELGNA": r"\rangle", "FRAC": r"\frac", "SQRT": r"\sqrt", "OVER": "/",
    "PRIME": "'", "COMMA": ",", "GAP": "", "BREAK": "", "OPEN": "(", "CLOSE": ")", "IN": r"\in",
    "plus": "+", "minus": "-", "eq": "=", "le": r"\le", "ge": r"\ge", "lt": "<", "gt": ">",
    "dot": r"\cdot", "times": r"\times", "over": "/", "T": r"\top",
}  # fmt: skip


class Change(NamedTuple):
    """Put `new` in place of tokens[start:end]."""

    start: int
    end: int
    new: tuple[Token, ...]

    def applied(self, tokens: Tokens) -> list[Token]:
        return [*tokens[: self.start], *self.new, *tokens[self.end :]]

    def shown(self, tokens: Tokens) -> tuple[str, str]:
        """The term or the constraint that it changes, before and after, in LaTeX."""
        if self.new and is_goal(self.new[0]):
            return _latex(tokens[self.start : self.end]), _latex(self.new)
        shape = codes(tokens)
        stated = (shape + "S").index("S") < self.start
        marks = [found.start() for found in re.finditer("[S,;\n]" if stated else "[S+=\n]", shape)]
        last_before = self.start - (self.start == self.end)  # a new script belongs to its left
        first = max((k + (shape[k] != "+") for k in marks if k <= last_before), default=0)
        if not stated and is_goal(tokens[first]):
            first += len(re.match(r"\.[_ ]*", shape[first:])[0])  # type: ignore[index]
        last = min((k for k in marks if k >= max(self.end, first + 1)), default=len(tokens))
        mended = [*tokens[first : self.start], *self.new, *tokens[self.end : last]]
        return _latex(tokens[first:last]), _latex(mended)


def _latex(tokens: Tokens) -> str:
    def one(t: Token) -> str:
        if t.kind in ("SUB", "SUP"):
            inner = _latex(t.inner).replace(" ", "").replace(r"\times", "*")
            return f"_{{{inner}}}" if t.kind == "SUB" else f"^{{{inner}}}"
        if t.kind == "NAME" and t.text != "T":
            return " " + symbol(t.text)
        if t.kind == "FUNC":
            return r" \sum" if t.text == "sum" else rf" \operatorname{{{t.text}}}"
        spelled = SPELLED.get(t.kind, SPELLED.get(t.text, t.text if t.kind == "NUM" else ""))
        return f" {spelled} " if t.kind in ("SIGN", "REL", "OP") else spelled

    return re.sub(r"(?<=[({]) +|(?<=\\\|) (?=\w)| (?= )", "", "".join(map(one, tokens))).strip()


def _name(letter: str) -> Token:
    return Token("NAME", letter, letter)


def _below(index: str) -> Token:
    return Token("SUB", "", f"_{index}", (_name(index),))


SQUARE = Token("SUP", "", "^2", (Token("NUM", "2", "2"),))
TRANSPOSE = Token("SUP", "", "^T", (_name("T"),))
SUM = Token("FUNC", "sum", r"\sum")


def _scripts_end(tokens: Tokens, k: int) -> int:
    """Where the subscripts and superscripts of tokens[k] end."""
    ends = (end for end in range(k + 1, len(tokens)) if tokens[end].kind not in ("SUB", "SUP"))
    return next(ends, len(tokens))


def _indices(tokens: Tokens) -> list[str]:
    return [u.text for t in tokens for u in t.inner if u.kind == "NAME" and u.text in INDICES]


def lost_sums(tokens: Tokens) -> Iterator[Change]:
    """For an index that no sum binds: one more sum, or the second of two equal sums renamed."""
    sums = [k for k, t in enumerate(tokens) if t.kind == "FUNC" and t.text == "sum"]
    for index in sorted({*_indices(tokens)}, reverse=True):
        for k in sums:
            end = _scripts_end(tokens, k)
            if any(_scripts_end(tokens, other) == k for other in sums):
                yield Change(k + 1, end, (_below(index),))
            elif end not in sums and index not in _indices(tokens[k:end]):
                yield Change(end, end, (SUM, _below(index)))


def lost_powers(tokens: Tokens) -> Iterator[Change]:
    """A norm or a radius that is not squared."""
    for k, t in enumerate(tokens):
        end = _scripts_end(tokens, k)
        below = tuple(s for s in tokens[k + 1 : end] if s.kind == "SUB")
        marks = ["".join(u.text for u in s.inner) for s in tokens[k + 1 : end]]
        unsquared = marks[len(below) :] != ["2"] and (not below or "2" in marks)
        if (t.kind == "MRON" and unsquared) or (t.kind == "NAME" and t.text == "R" and not marks):
            yield Change(k + 1, end, (*below, SQUARE))


def lost_letters(tokens: Tokens, others: Collection[str]) -> Iterator[Change]:
    """A factor that only the other problem has, weights before the points, or a point's index."""
    letters, index = [t.text for t in tokens if t.kind == "NAME"], [*_indices(tokens), "i"][0]
    missing = [name for name in others if name not in letters]
    weights = next((name for name in letters if name in ("w", "omega", "theta", "beta")), None)
    for k, t in enumerate(tokens):
        if t.kind == "FUNC" and t.text == "sum":
            yield from (Change(k, k, (_name(name),)) for name in missing if name == "C")
        elif t.kind == "OPEN" and "y" in missing and tokens[k - 1].kind != "NAME":
            yield Change(k, k, (_name("y"), _below(index)))
        elif t.text == "x" and weights and tokens[k - 1].kind in ("OPEN", "SIGN"):
            yield Change(k, k, (_name(weights), TRANSPOSE))
    bare = [k for k, t in enumerate(tokens) if t.text == "x" and _scripts_end(tokens, k) == k + 1]
    if bare:
        span = range(bare[0], bare[-1] + 1)
        new = (t for k in span for t in (tokens[k], _below(index))[: 1 + (k in bare)])
        yield Change(span.start, span.stop, tuple(new))


def wrong_letters(tokens: Tokens) -> Iterator[Change]:
    """a for alpha throughout, or y_i for the x_j in an inner product."""
    letters = [t.text if t.kind == "NAME" else "" for t in tokens]
    if "a" in letters and "alpha" in letters:
        places = [k for k, letter in enumerate(letters) if letter == "a"]
        span = range(places[0], places[-1] + 1)
        new = (_name("alpha") if k in places else tokens[k] for k in span)
        yield Change(span.start, span.stop, tuple(new))
    for k, letter in enumerate(letters):
        if letter == "y" and letters.count("x") == 1 and "x" in letters[max(k - 4, 0) : k]:
            yield Change(k, _scripts_end(tokens, k), (_name("x"), _below("j")))


def lost_transposes(tokens: Tokens) -> Iterator[Change]:
    for k, t in enumerate(tokens):
        if t.kind == "NAME" and t.text in ("A", "G", "X") and _scripts_end(tokens, k) == k + 1:
            yield Change(k + 1, k + 1, (TRANSPOSE,))


def reversals(tokens: Tokens) -> Iterator[Change]:
    """min for max, one inequality turned round, or one sign of the objective."""
    shape = codes(tokens)
    for k, t in enumerate(tokens):
        in_objective = "S" not in shape[:k] and shape[k] == "+"
        if t.text in OPPOSITES and (t.kind == "REL" or in_objective or (is_goal(t) and not k)):
            yield Change(k, k + 1, (t._replace(text=OPPOSITES[t.text]),))
