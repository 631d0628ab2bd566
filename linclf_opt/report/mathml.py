"""LaTeX as MathML that holds nothing but mathematics."""

import re
from collections.abc import Sequence
from html import escape, unescape
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

TAGS = re.compile(
    "math|m(row|i|n|o|text|space|sub|sup|subsup|frac|sqrt|root|over|under|underover|table|tr|td|"
    "style|padded|phantom)"
)
ATTRIBUTES = re.compile(
    "mathvariant|stretchy|fence|form|accent|width|minsize|maxsize|lspace|rspace|displaystyle|"
    "scriptlevel|linethickness|columnalign|movablelimits"
)
# What people write, and what the converter takes for it.
SPELLINGS = {
    "{aligned}": "{align*}",
    r"\arg\min": r"\operatorname{argmin}",
    r"\arg\max": r"\operatorname{argmax}",
}
# The converter ends a \text at its first }, so these go in as the characters that they are.
SPELLINGS |= {
    r"\textless{}": "<",
    r"\textgreater{}": ">",
    r"\textbar{}": "|",
    r"\^{}": "^",
    r"\~{}": "~",
    r"\textbackslash{}": "∖",
}
# A long statement may wrap before these, so that it fits a phone.
BREAKS = re.compile(r"\\[A-Za-z]+|\\.|[{}()]| [-+=] ")
BREAK_BEFORE = (r"\quad", r"\qquad", r"\Rightarrow", r"\iff")


def mathml(latex: str, differences: Sequence[Any] = ()) -> Markup:
    """With each wrong term marked. What cannot be converted is shown as the text that it is."""
    for wrong in filter(
        None, (difference.written_latex.removeprefix("-") for difference in differences)
    ):
        latex = latex.replace(wrong, rf"\boxed{{{wrong}}}", 1)
    if rows := re.fullmatch(
        r"\s*\\begin\{aligned\}\n(& .*)\n\\end\{aligned\}\s*", latex, re.S
    ):  # one of ours
        cells = (
            cell.lstrip("& ")
            for row in rows[1].split(" \\\\\n")
            for cell in row.partition("&&")[::2]
        )
        return Markup('<div class="problem">{}</div>').format(
            Markup("").join(Markup("<div>{}</div>").format(mathml(cell)) for cell in cells)
        )
    for spelling, known in SPELLINGS.items():
        latex = latex.replace(spelling, known)
    try:
        parts = [
            _serialised(convert_to_element(rf"\displaystyle {{}} {part}"))
            for part in _pieces(latex)
        ]
    except Exception:  # the converter raises a different class for each kind of bad input
        return Markup(f"<code>{escape(latex)}</code>")
    return Markup("<wbr>".join(parts))


def prose(text: str) -> Markup:
    """Plain text, in which a symbol such as S_W gets its subscript."""
    return Markup(re.sub(r"\b([^\W\d_])_(\w)\b", r"\1<sub>\2</sub>", escape(text)))


def _pieces(latex: str) -> list[str]:
    depth, cuts = 0, [0]
    for token in BREAKS.finditer(latex):
        depth += token[0] in ("{", "(", r"\left", r"\begin")
        depth -= token[0] in ("}", ")", r"\right", r"\end")
        overdue = token[0] in (" + ", " - ", " = ", r"\text") and token.start() - cuts[-1] > 35
        if depth == 0 and (token[0] in BREAK_BEFORE or overdue):
            cuts.append(token.start())
    pieces = (latex[a:b] for a, b in zip(cuts, [*cuts[1:], None], strict=True))
    pieces = (
        re.sub(r"\\[Bb]igg?(?![A-Za-z])", "", re.sub(r"^\\q?quad", r"\\ \\ ", piece))
        for piece in pieces
    )
    return [piece for piece in pieces if piece.strip()]


def _serialised(element: Element) -> str:
    """Only known tags and attributes survive, so a statement cannot carry a link or a script."""
    tag, text = element.tag if TAGS.fullmatch(element.tag) else "mrow", unescape(element.text or "")
    attributes = {name: v for name, v in element.attrib.items() if ATTRIBUTES.fullmatch(name)}
    if element.tag == "menclose":
        attributes["mathbackground"] = "#fbd5c0"
    if tag == "mtext":
        text = re.sub(r"\\([#$%&_{}])", r"\1", text)
    if tag == "mo" and text in ("(", ")", "‖", "|", "⟨", "⟩"):
        attributes |= {"stretchy": "false", "lspace": "0", "rspace": "0"}
    if text in ("⪰", "⟺"):  # the converter takes these for letters
        tag = "mo"
    listed = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{listed}>{escape(text)}{''.join(map(_serialised, element))}</{tag}>"
