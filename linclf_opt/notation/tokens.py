"""Turn LaTeX into tokens that have one spelling each, and none of its layout."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from keyword import iskeyword
from typing import NamedTuple

from ..errors import UnreadableError
from .macros import Macros, argument, expanded
from .spellings import ACCENTS, BOLD, FRACTIONS, LOOKS, MARKS, TEXT, WORDS, WRAPPERS

OPENING = ("OPEN", "GROUP", "ANGLE", "NORM", "ABS")
CLOSING = ("CLOSE", "PUORG", "ELGNA", "MRON", "SBA")
ENDS_OPERAND = ("NAME", "NUM", "SUB", "SUP", "PRIME", *CLOSING)
SPACES = (r"\,", r"\;", r"\:", "\\ ", "~", r"\space", r"\enspace")


class Token(NamedTuple):
    kind: str
    text: str = ""  # its meaning, where its kind has several
    source: str = ""
    inner: tuple["Token", ...] = ()  # of a subscript or a superscript
    bold: bool = False


def source_of(tokens: Sequence[Token]) -> str:
    return " ".join(t.source for t in tokens if t.source.strip())


def tokens_of(latex: str, macros: Macros) -> list[Token]:
    tokens = takewhile(lambda t: t.kind != "END", _read(expanded(latex, macros)))
    return _with_lists_below(
        _unnumbered(_paired(_without_sets(_with_commas(_merged(list(tokens))))))
    )


def _shape(tokens: list[Token], marks: dict[str, str]) -> str:
    """One character a token, by its spelling or its kind, for a regular expression to search."""
    return "".join(
        "m" if is_goal(t) else marks.get(t.source) or marks.get(t.kind, "x") for t in tokens
    )


def _with_commas(tokens: list[Token]) -> list[Token]:
    """In f(x; w), the semicolon is a comma."""
    depths = accumulate((t.source == "(") - (t.source == ")") for t in tokens)
    pairs = zip(tokens, depths, strict=True)
    return [t._replace(kind="COMMA") if t.source == ";" and depth > 0 else t for t, depth in pairs]


def _without_sets(tokens: list[Token]) -> list[Token]:
    """min {f : g <= 0} becomes min f s.t. g <= 0, unless it is part of a larger formula."""
    marks = dict.fromkeys(("GAP", "BREAK", "STOP", "COMMA"), " ")
    marks |= {"COLON": ":", "REL": "=", "IN": "=", "SUB": "_"}
    spelled = {"(": "{", ")": "}"} if r"\mid" in (t.source for t in tokens) else {}
    spelled |= {r"\{": "{", r"\lbrace": "{", r"\}": "}", r"\rbrace": "}", r"\mid": ":", "|": "|"}
    shape = _shape(tokens, marks | spelled)
    whole = r"m_?(\{)[^{}:=]+?(:|\|(?=[^:]*\}))(?:[^{}]|\{[^{}=]*\})+(\})(?= *$| *(=) *m)"
    for found in reversed(list(re.finditer(whole, shape))):
        if "=" in shape[found.end(2) : found.end(3)] and (
            ":" in found[2] or found[0].count("|") == 1
        ):
            if found[4]:
                tokens[found.start(4)] = Token("BREAK")
            tokens[found.start(2)] = Token("ST", "", ":")
            del tokens[found.start(3)], tokens[found.start(1)]
    return tokens


def is_goal(token: Token) -> bool:
    return token.kind == "FUNC" and token.text in ("min", "max")


def _with_lists_below(tokens: list[Token]) -> list[Token]:
    """A leading max(a, b) that a formula follows lists its variables, as max_{a, b} does."""
    marks = {
        "OPEN": "(",
        "CLOSE": ")",
        "NAME": "a",
        "COMMA": ",",
        "SUB": "_",
        "SUP": "_",
        "GAP": " ",
    }
    marks |= dict.fromkeys(("BREAK", "ST", "REL", "STOP"), ";")
    shape = _shape(tokens, marks)
    if found := re.match(r" *m(\(a_*(?: *, *a_*)*\)) *[ax(]", shape):
        start, end = found.span(1)
        tokens[start:end] = [Token("SUB", "", "", tuple(tokens[start + 1 : end - 1]))]
    return tokens


def _unnumbered(tokens: list[Token]) -> list[Token]:
    """Without an equation's number, such as (2.7) at the end of a line."""
    marks = {
        "OPEN": "(",
        "CLOSE": ")",
        "NUM": "1",
        "GAP": " ",
        "BREAK": "\n",
        "STOP": ".",
        "SIGN": ".",
    }
    shape = _shape(tokens, marks)
    for found in reversed(list(re.finditer(r"\(1(\.?1)*\)(?=[ .]*(\n|$))", shape))):
        if found.start() and tokens[found.start() - 1].kind not in ("REL", "SIGN", "OP", "FUNC"):
            tokens[found.start() : found.end()] = [Token("GAP")]
    return tokens


def _read(pieces: list[str]) -> Iterator[Token]:
    waiting, spaces = pieces[::-1], 0
    while waiting:
        piece = waiting.pop()
        spaces = spaces + 1 if piece in SPACES else spaces if piece.isspace() else 0
        if piece in ("\n", "\\\n") or (spaces == 2 and not piece.isspace()):
            yield Token("GAP")
        elif piece in ("_", "^"):
            inner = _whole_argument(waiting)
            mark = f"{piece}{{{''.join(inner)}}}"
            if found := tuple(t for t in _paired(_merged(list(_read(inner)))) if t.kind != "GAP"):
                yield Token("SUB" if piece == "_" else "SUP", "", mark, found)
        elif piece in FRACTIONS or piece == r"\sqrt":
            yield Token("FRAC" if piece in FRACTIONS else "SQRT", "", piece)
            for _ in range(1 + (piece in FRACTIONS)):
                yield from _read(["{", *_whole_argument(waiting), "}"])
        elif piece in (r"\underset", r"\overset", r"\stackrel"):
            side, base = argument(waiting), argument(waiting)
            hat = [p for p in side if not p.isspace()] in ([r"\wedge"], [r"\land"])
            yield from _read([r"\hat", "{", *base, "}"] if hat else [*base, "_", "{", *side, "}"])
        elif piece in (*ACCENTS, *BOLD, *WRAPPERS):
            inner = _whole_argument(waiting)
            word = "".join(inner).strip()
            yield from (
                [_token(word)] if _word(word) in WORDS else _styled(piece, list(_read(inner)))
            )
        elif piece in (r"\argmin", r"\argmax") and waiting[-1:] == ["{"]:
            listed = argument(waiting)  # a usual macro, whose argument goes below it
            below = all(t.kind in ("NAME", "COMMA", "GROUP", "PUORG") for t in _read(listed))
            below &= any(not rest.isspace() for rest in waiting)
            yield from _read([piece, "_" if below else " ", "{", *listed, "}"])
        elif piece in TEXT:
            yield from _text(argument(_without_star(waiting)), piece)
        elif piece == r"\underbrace":
            yield from _read(["{", *argument(waiting), "}"])
            if waiting and waiting[-1] == "_":
                waiting.pop()
                argument(waiting)
        elif piece == r"\begin":
            name = "".join(argument(waiting))
            if name.rstrip("*") in ("array", "alignat", "alignedat"):
                argument(waiting)
            yield Token(
                "OTHER" if re.fullmatch("[pbv]matrix", name) else "GAP",
                "",
                rf"\begin{{{name}}}" * name.endswith("matrix"),
            )
        elif piece in LOOKS or piece.isspace() or piece == "\\ ":
            for _ in range(LOOKS.get(piece, 0)):
                argument(_without_star(waiting))
            if piece in (r"\left", r"\right") and (fence := argument(waiting)) != ["."]:
                angle = {"<": r"\langle", ">": r"\rangle"}.get("".join(fence))
                waiting += [angle] if angle else fence[::-1]
        elif piece == "\\\\" and re.match(
            r"\[[-\d.]+(pt|ex|em|mm|cm)\]", "".join(waiting[:-12:-1])
        ):
            del waiting[len(waiting) - 1 - waiting[::-1].index("]") :]
            yield Token("BREAK")
        else:
            yield _token(piece)


def _without_star(waiting: list[str]) -> list[str]:
    if waiting and waiting[-1] == "*":
        waiting.pop()
    return waiting


def _whole_argument(waiting: list[str]) -> list[str]:
    """As in x^\\mathrm{T}, a command that stands for an argument brings its own."""
    found = argument(waiting)
    if len(found) == 1 and found[0] in (*TEXT, *BOLD, *WRAPPERS, *ACCENTS) and waiting:
        return [found[0], "{", *argument(waiting), "}"]
    return found


def _token(piece: str) -> Token:
    if piece in ("{", "}"):
        return Token("GROUP" if piece == "{" else "PUORG", "", piece)
    if piece in MARKS:
        return Token(*MARKS[piece], piece)
    if (word := _word(piece)) in WORDS and len(piece) > 1 or piece in WORDS:
        return Token(*WORDS[word], piece)
    kind = (
        "NUM" if piece in "0123456789" else "NAME" if re.fullmatch("[A-Za-z]", piece) else "OTHER"
    )
    return Token(kind, piece, piece)


def _word(words: str) -> str:
    return re.sub(r"\\q?quad|\\[ ,;:!]|[\s.~:：]", "", words).lower()


def _styled(command: str, tokens: list[Token]) -> Iterator[Token]:
    if command in ACCENTS and tokens and tokens[0].kind == "NAME":
        first = tokens[0]
        yield first._replace(
            text=f"{first.text}_{ACCENTS[command]}", source=f"{command} {first.source}"
        )
        yield from tokens[1:]
    elif command in ACCENTS:  # as in i = \overline{1, n}
        yield from (Token("DOTS", "", t.source) if t.kind == "COMMA" else t for t in tokens)
    else:
        yield from (t._replace(bold=t.bold or command in BOLD) for t in tokens)


def _text(pieces: list[str], command: str) -> Iterator[Token]:
    """Known words, a name such as \\text{supply}, a remark in brackets, or mathematics."""
    words = "".join(pieces)
    if (word := _word(words)) in WORDS:
        yield Token(*WORDS[word], words.strip())
    elif "$" in pieces:
        for k, part in enumerate(words.split("$")):
            yield from _read(expanded(part, {})) if k % 2 else _text([part], command)
    elif re.fullmatch(r"[(（].*[)）]|.*[:：]", words.strip()) or not word:  # a remark, or a heading
        yield Token("GAP")
    elif (
        re.fullmatch(r"[A-Za-z](\w|\\_)+", words.strip())
        and command != r"\mathrm"
        and not (command == r"\textbf" and len(word) == 2)
        and not iskeyword(word)
    ):
        yield Token(
            "OTHER" if command == r"\operatorname" else "NAME",
            words.strip().replace("\\_", "_"),
            words,
        )
    elif len(parts := re.findall(r"[^\s,]+|,", words)) > 1 and all(
        _word(p) in WORDS or len(p) == 1 for p in parts
    ):
        yield from (t for part in parts for t in _text([part], command))
    elif re.search(r"[A-Za-z]{3}", re.sub(r"\\[A-Za-z]+", "", words)):
        yield Token("OTHER", words, words)
    else:
        yield from (t._replace(bold=command == r"\textbf") for t in _read(expanded(words, {})))


def _merged(tokens: list[Token]) -> list[Token]:
    """Digits become numbers, two bars a norm, and braces around a keyword go."""
    done: list[Token] = []
    for k, t in enumerate(tokens):
        last = done[-1] if done else Token("")
        after = tokens[k + 1] if k + 1 < len(tokens) else Token("")
        point = (
            t.source == "." and after.kind == "NUM" and last.kind == "NUM" and "." not in last.text
        )
        if last.kind == "NUM" and (t.kind == "NUM" or point):
            done[-1] = last._replace(text=last.text + t.source, source=last.source + t.source)
        elif last.kind == t.kind == "BAR":
            done[-1] = Token("BARS", "", "||")
        elif t.kind == "PUORG" and (start := _idle_brace(done, after)) is not None:
            del done[start]
        elif t.kind == "OTHER" and last.kind == "IFF" and not t.text.isascii():
            pass  # words on an arrow, which name the next problem
        elif last.kind == "COMMA" and t.kind == "REL":  # a stray comma
            done[-1] = t
        elif t.kind != "NOTHING":
            done.append(t)
    return done


def _idle_brace(done: list[Token], after: Token) -> int | None:
    """Where the group that ends here starts, if its braces only served LaTeX."""
    depth = 0
    for start in range(len(done) - 1, -1, -1):
        depth += (done[start].kind == "PUORG") - (done[start].kind == "GROUP")
        if depth < 0:
            break
    else:
        return None
    before = [t.kind for t in done[:start]]
    if before[-1:] in (["FRAC"], ["SQRT"]) or _follows_numerator(before):
        return None
    kinds = [t.kind for t in done[start + 1 :] if t.kind not in ("SUB", "SUP", "PRIME", "GAP")]
    plain = (
        "NAME",
        "NUM",
        "SIGN",
        "OP",
        "OVER",
        "FRAC",
        "SQRT",
        "BAR",
        "BARS",
        "FUNC",
        *OPENING,
        *CLOSING,
    )
    keyword = kinds[:1] == ["FUNC"] and is_goal(done[start + 1])
    # Braces do not show, so they end no sum. They matter around several terms, or before a script.
    unseen = {"SIGN", "OVER"}.isdisjoint(kinds) and after.kind not in ("SUB", "SUP", "PRIME")
    odd = any(kind not in (*plain, "COMMA") for kind in kinds)
    return start if len(kinds) < 2 or keyword or odd or (unseen and "FUNC" in kinds) else None


def _follows_numerator(kinds: list[str]) -> bool:
    depth = 0
    for k in range(len(kinds) - 1, 0, -1) if kinds[-1:] == ["PUORG"] else ():
        depth += (kinds[k] == "PUORG") - (kinds[k] == "GROUP")
        if not depth:
            return kinds[k - 1] == "FRAC"
    return False


def _paired(tokens: list[Token]) -> list[Token]:
    """Tell the bars that open from those that close, and find <a, b>. A lone { of cases goes."""
    done, unclosed = list[Token](), list[int]()
    kinds = "".join(
        {"REL": "=", "COMMA": ",", "BREAK": "=", "ST": "="}.get(t.kind, ".") for t in tokens
    )
    signs = "".join(
        {"lt": "<", "gt": ">"}.get(t.text, c) if c == "=" else c
        for t, c in zip(tokens, kinds, strict=True)
    )
    angles = {
        k: kind
        for found in re.finditer(r"<\.+,\.+>", signs)
        for k, kind in ((found.start(), "ANGLE"), (found.end() - 1, "ELGNA"))
    }
    for k, t in enumerate(tokens):
        t = t._replace(kind=angles.get(k, t.kind))
        if t.kind in ("BAR", "BARS"):
            start, end = ("ABS", "SBA") if t.kind == "BAR" else ("NORM", "MRON")
            last = next((u for u in reversed(done) if u.kind != "GAP"), t)
            closes = unclosed and done[unclosed[-1]].kind == start and last.kind in ENDS_OPERAND
            t = t._replace(kind=end if closes else start)
        if t.kind in OPENING:
            unclosed.append(len(done))
        elif t.kind in CLOSING and unclosed:
            unclosed.pop()
        done.append(t)
    return [
        t for k, t in enumerate(done) if k not in unclosed or t.source not in (r"\{", r"\lbrace")
    ]


def unreadable(reason: str, tokens: Sequence[Token], remedy: str = "") -> UnreadableError:
    return UnreadableError(reason, source_of(tokens), remedy)
