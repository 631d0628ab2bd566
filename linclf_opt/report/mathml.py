"""LaTeX as MathML that holds nothing but mathematics."""

import re
from html import escape, unescape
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
# A long statement may wrap before these, so that it fits a phone.
BREAKS = re.compile(r"\\[A-Za-z]+|\\.|[{}()]| [-+=] ")
BREAK_BEFORE = (r"\quad", r"\qquad", r"\Rightarrow", r"\iff")


def mathml(latex: str) -> Markup:
    """What cannot be converted is shown as the text that it is."""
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
    return Markup(re.sub(r"\b([A-Za-z])_(\w)\b", r"\1<sub>\2</sub>", escape(text)))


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
    if tag == "mtext":
        text = re.sub(r"\\([#$%&_{}])", r"\1", text)
    if tag == "mo" and text in ("(", ")", "‖", "|", "⟨", "⟩"):
        attributes |= {"stretchy": "false", "lspace": "0", "rspace": "0"}
    if text == "⪰":  # the converter takes it for a letter
        tag = "mo"
    listed = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{listed}>{escape(text)}{''.join(map(_serialised, element))}</{tag}>"
