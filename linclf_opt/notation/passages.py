"""Gather the problems in a document, also where one spans several formulas."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

from ..errors import UnreadableError
from .clauses import Clause, Written, codes, goals, written
from .documents import Document, Formula
from .grammar import parse
from .tokens import Token, tokens_of

# The prose decides only what belongs together. It never decides what is the dual of what.
SUBJECT_TO = re.compile(
    r"(?i)subject(ed)? to|\bs\.\s?t\b|such that|constraints?|under the|"
    r"约束|满足|使得|限制|条件|ограничени|услови|contrainte|sujeto|제약|制約"
)
MINIMISE = re.compile(r"(?i)minimi[sz]|最小化|极小化|最小値")
MAXIMISE = re.compile(r"(?i)maximi[sz]|最大化|极大化")
LINKS = re.compile(
    r"(?i)\b(and|for|all|each|every|with|where)\b|"
    r"[且和及与]|其中|以及|<br ?/?>|&emsp;|&nbsp;|[\W\d_]"
)
REFERENCE = r"\(?\\(?:[Ee]q|[Cc])?ref\{([^{}]*)\}\)?|[(（]([\d.-]+)[)）]"
CITATION = re.compile(
    r"(?i)\W*(?:subject to|s\.t\.|under|约束|满足)[^.。\n(（\\]{0,40}"
    rf"(?P<numbers>(?:(?:{REFERENCE})(?:[\s,~和与、]|and)*)+)"
)
# f(x) = w..., W(a) = ... or Q = ..., after at most the start of an environment and a font.
MODEL = re.compile(
    r"(\\begin\S+)?\W*(\\[a-z]+\W*)?[fyhg]\b[^=()]{0,20}\([^=]{1,40}=[^=]{0,20}"
    r"(?<![a-z])(w|omega|theta|beta)\b|(\\begin\S+)?\W*W\W*(left)?\([^=]{1,40}="
    r"|\W*(\\[a-z]+\W*)?Q[^=]{0,12}="
)
LEAD_IN = re.compile(r"\s*(subject to|with the constraint|under the constraint)[^.]{0,200}:\s*$")
NEARBY = 14  # formulas on either side, in which a letter's definition is sought
SHORT = 60  # characters of prose that may stand between a goal and its constraints


@dataclass(eq=False)
class Passage:
    """A problem in a document, or else the reason why it cannot be read."""

    formula: Formula
    latex: str
    problem: Written | None = None
    error: UnreadableError | None = None
    tokens: tuple[Token, ...] = ()
    sense: int = 0  # that the prose gives it, if it has no min or max
    explicit: bool = True  # whether it has its own min or max, and is not only a named function
    definitions: list[Clause] = field(default_factory=list)  # the nearest first
    following: list[Clause] = field(default_factory=list)  # relations just after it
    preceding: list[Clause] = field(default_factory=list)

    @property
    def looks_concrete(self) -> bool:
        """Whether it has a norm or a product and one goal, unlike min f(x) or a Lagrangian's."""
        nested = self.error is not None and "inside another" in self.error.reason
        return not nested and bool(
            re.search(r"\||Vert|parallel|\^\W*(T|top|mathrm)|cdot", self.latex)
        )


class _Text:
    """A document's formulas, cut into tokens only if they are needed."""

    def __init__(self, document: Document) -> None:
        self.formulas, self.macros = document.formulas, document.macros
        self._tokens: dict[int, list[Token] | UnreadableError] = {}
        self._definitions: dict[int, list[Clause]] = {}
        self._models = [k for k, f in enumerate(self.formulas) if MODEL.match(f.latex)]

    def tokens(self, k: int) -> list[Token]:
        if k not in self._tokens:
            try:
                self._tokens[k] = tokens_of(self.formulas[k].latex, self.macros)
            except UnreadableError as error:
                self._tokens[k] = error
        found = self._tokens[k]
        return [] if isinstance(found, UnreadableError) else found

    def failure(self, k: int) -> UnreadableError | None:
        self.tokens(k)
        return found if isinstance(found := self._tokens[k], UnreadableError) else None

    def definitions(self, k: int) -> list[Clause]:
        if k not in self._definitions:
            self._definitions[k] = (
                list(_definitions(self.tokens(k)))
                if re.search("=|equiv", self.formulas[k].latex)
                else []
            )
        return self._definitions[k]

    def long_before(self, k: int) -> list[Clause]:
        """A model such as y(x) = w'x + b is defined once, however long before its use."""
        places = self._models[: bisect_left(self._models, k)][:-NEARBY:-1]
        return [clause for j in places for clause in self.definitions(j)]


def passages_in(document: Document) -> list[Passage]:
    text, found, k = _Text(document), list[Passage](), 0
    own = "|".join(
        re.escape(name) for name, (_, body) in document.macros.items() if re.search("min|max", body)
    )
    telling = re.compile(rf"(?i)min|max|\\inf\b|\\sup\b|最[大小]|find{'|' * bool(own)}{own}")
    while k < len(text.formulas):
        formula, end = text.formulas[k], k + 1
        explicit = bool(telling.search(formula.latex)) and bool(goals(text.tokens(k)))
        sense = 0 if explicit else _sense_in_prose(text, k)
        if telling.search(formula.latex) and (error := text.failure(k)):
            found.append(Passage(formula, formula.latex, error=error))
        elif explicit or sense:
            tokens, end = _with_constraints(text, k)
            latex = r" \\ ".join(f.latex for f in text.formulas[k:end])
            for passage in _problems(
                tokens, sense, Passage(formula, latex, explicit=explicit or _is_announced(text, k))
            ):
                near = sorted(
                    range(max(k - NEARBY, 0), min(end + NEARBY, len(text.formulas))),
                    key=lambda j: min(abs(j - k) * 2, abs(j - end + 1)),
                )  # noqa: B023
                passage.definitions = [
                    c for j in near if not k <= j < end for c in text.definitions(j)
                ]
                passage.definitions += text.long_before(k - NEARBY)
                passage.following = _relations(text, range(end, min(end + 6, len(text.formulas))))
                passage.preceding = _relations(text, range(k - 1, max(k - 9, -1), -1))
                found.append(passage)
            end = end if explicit or _is_announced(text, k) else k + 1
        k = end
    for passage in (p for p in found if p.error):
        passage.error.line = passage.formula.line  # type: ignore[union-attr]
    return found


def _is_announced(text: _Text, k: int) -> bool:
    """Whether the prose is the problem's min or max, as in "maximize $c^T x$ subject to ..."."""
    before, after = text.formulas[k].before[-14:], [f.before for f in text.formulas[k + 1 : k + 2]]
    goal = MINIMISE.search(before) or MAXIMISE.search(before)
    return bool(goal and after and len(after[0]) < SHORT and SUBJECT_TO.search(after[0]))


def _sense_in_prose(text: _Text, k: int) -> int:
    """For "maximise $W(a) = ...$", and for a function that is named like a dual function."""
    formula = text.formulas[k]
    if len(formula.latex) < 12 and not _is_announced(text, k):
        return 0
    prose = "".join(f.before[-200:] + "x" for f in text.formulas[max(k - 2, 0) : k + 1])[-200:]
    last = [
        max((found.end() for found in words.finditer(prose)), default=0)
        for words in (MINIMISE, MAXIMISE)
    ]
    named = formula.display and re.match(
        r"\W*(\\begin\S+\W*)?(\\\w+\W*)?(g|W|L|Q|D|q|\\theta|\\Theta)[^=]{0,40}=", formula.latex
    )
    if not (named or (max(last) and (formula.display or max(last) > len(prose) - 20))):
        return 0
    if re.search("[<∈]", re.split("[SW\n,;]", codes(text.tokens(k)))[0]):
        return 0
    return 1 if last[0] > last[1] else -1


def _with_constraints(text: _Text, k: int) -> tuple[list[Token], int]:
    """The formula and those that go on with it, and where they end."""
    tokens, end = list(text.tokens(k)), k + 1
    while end < len(text.formulas):
        formula, more = text.formulas[end], text.tokens(end)
        shape = codes(more).strip(" \n")
        prose = re.sub(r"<[^<>]*>|\\[a-z]+(\{\w+\})?", "", formula.before)
        silent, begun = (
            not LINKS.sub("", prose) and "#" not in prose,
            "S" in codes(tokens) or "<" in codes(tokens),
        )
        announced = (
            (len(prose.strip()) < SHORT or (formula.display and bool(LEAD_IN.match(prose))))
            and "#" not in prose
            and (shape.startswith("S") or (SUBJECT_TO.search(prose) and not begun))
        )
        relation = re.search("[<=∈∀S]", shape) and (
            silent and (begun or "<" in shape or re.search("=1$", shape)) or announced
        )
        unfinished = silent and (
            not re.search(
                "[a1)]", codes(tokens[goals(tokens)[-1] + 1 :] if goals(tokens) else tokens)
            )
            or shape[:1] == "="
            and not begun
        )
        if (
            goals(more)
            or not (relation or unfinished)
            or (begun and not announced and not _goes_on(more))
        ):
            break
        where = re.search(r"(?i)\b(where|with)\b|其中", prose) and not announced
        if where and ("dom" in _letters(more) or _letters(more).isdisjoint(_letters(tokens))):
            break
        tokens += [Token("WHERE" if where else "ST" if announced else "BREAK"), *more]
        end += 1
    return tokens + _cited(text, end, "S" in codes(tokens)), end


def _letters(tokens: Sequence[Token]) -> set[str]:
    return {t.text for t in tokens if t.kind == "NAME"}


def _cited(text: _Text, k: int, begun: bool) -> list[Token]:
    """The constraints that the prose before formula k gives by number: "subject to (3)"."""
    inline = list(takewhile(lambda f: not f.display, text.formulas[k : k + 4]))
    prose = "".join(f.before + f.latex for f in inline)
    prose += "".join(f.before for f in text.formulas[k + len(inline) :][:1])
    if not (found := CITATION.match(prose)):
        return []
    cited = {name or number for name, number in re.findall(REFERENCE, found["numbers"])}
    tokens: list[Token] = []
    for j in range(k - 1, max(k - 10 * NEARBY, -1), -1):  # the nearest, since numbers may recur
        labels = re.findall(r"\\label\{(.*?)\}", text.formulas[j].latex)
        tags = re.findall(r"\\tag\{(.*?)\}", text.formulas[j].latex)
        for names in (own for own in ({*labels}, {*tags}) if own and own <= cited):
            if not text.tokens(j) or goals(text.tokens(j)):
                return []
            cited -= names
            tokens += [Token("BREAK" if begun or tokens else "ST"), *text.tokens(j)]
    return [] if cited else tokens


def _goes_on(tokens: list[Token]) -> bool:
    """Whether a formula after some constraints is more of them, and not the next thought."""
    shape = codes(tokens).strip(" \n")
    return "⇔" not in shape and not re.match(r"a[_^]*(\(\.*\))? *=(?!1,|\(?1,?…)", shape)


def _problems(tokens: list[Token], sense: int, blank: Passage) -> Iterator[Passage]:
    """Problems that are joined by = or an arrow share the constraints that come after them."""
    starts = goals(tokens) or [0]
    if codes(tokens[: starts[0]]).rstrip().endswith("→") and re.search(
        "[a1)]", codes(tokens[: starts[0]])
    ):
        starts[0] = 0
    parts = [tokens[a:b] for a, b in zip(starts, [*starts[1:], len(tokens)], strict=True)]
    shared: list[Token] = []
    found = []
    for part in reversed(parts):
        part = part[: len(codes(part).rstrip(" \n=⇔→,;"))]
        shape = codes(part)
        shared = part[shape.index("S") :] if "S" in shape else shared
        passage = Passage(blank.formula, blank.latex, explicit=blank.explicit)
        passage.tokens, passage.sense = tuple(part if "S" in shape else part + shared), sense
        try:
            passage.problem = written(passage.tokens, sense)
        except UnreadableError as error:
            passage.error = error
        if (not blank.formula.place or _is_more_than_a_name(part)) and (
            passage.problem or passage.explicit
        ):
            found.append(passage)
    yield from reversed(found)


def _is_more_than_a_name(tokens: Sequence[Token]) -> bool:
    """Prose says "the $\\min$", or "$\\max_a W(a)$", without stating a problem."""
    return not re.fullmatch(r"\.?[\s_]*(a[_^]*(\(\.*\))?)?[\s;,]*", codes(tokens))


def _definitions(tokens: list[Token]) -> Iterator[Clause]:
    """Equations that give a matrix, a function, or the weights."""
    shape = codes(tokens)
    for found in re.finditer(r"(?:^|(?<=[,;W\n]))[ ]*(a[_^]*(?:\(\.*\))? *=[^=<,;W\n]+)", shape):
        part = tokens[found.start(1) : found.end(1)]
        head = codes(part, nested=True).split("=")[0]
        function = "(" in head
        if function and not re.fullmatch(
            r"a[_^]*\((a[_^]*[,; ]*)(?:(?<=[,; ])a[_^]*[,; ]*)*\) *", head
        ):
            continue  # y_i (w x_i + b) = 1 is a product
        if function and (
            chain := re.match(r"(?:[^,;W<\n]|\n *(?=[=+]))*", shape[found.start(1) :])
        ):
            # After several steps, the last is the one to use.
            first, last = (found.start(1) + find(chain[0], "=") for find in (str.index, str.rindex))
            part = tokens[found.start(1) : first] + tokens[last : found.start(1) + chain.end()]
        if function or re.fullmatch(r"[QHPGKZM]|Omega|[A-Z]_\w+|w", part[0].text):
            with suppress(UnreadableError):
                yield Clause(tuple(part), parse(part, "chain"))


def _relations(text: _Text, places: range) -> list[Clause]:
    """Those in the next few formulas, up to another problem."""
    found, prose = [], 0
    for k in places:
        prose += len(text.formulas[k].before)
        if prose > 10 * SHORT or goals(text.tokens(k)):
            break
        with suppress(UnreadableError):
            found += written([Token("NUM", "0", "0"), Token("ST"), *text.tokens(k)], 1).constraints
    return found
