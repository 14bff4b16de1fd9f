"""The text of a cell that an exam system wrote as HTML."""

import html
import re

# Only these are tags, so that a typed "a<b and c>d" or "<135" is left alone.
_TAG = re.compile(
    r"</?(p|div|br|li|tr|td|th|h\d|span|b|i|u|s|em|strong|font|a|ul|ol|table|tbody|thead|pre|code|blockquote|"
    r"sub|sup|img|o:p)(?:\s+[\w:-]+\s*=\s*(?:\"[^\"]*\"|'[^']*'|[^\s>\"']+))*\s*/?>",
    re.IGNORECASE,
)
_BREAKS = re.compile(r"p|div|br|li|tr|h\d|blockquote")
_HIDDEN = re.compile(r"<!--.{0,5000}?-->", re.DOTALL)
_ENTITY = re.compile(r"&#?\w{1,10};")
_SCRIPT = re.compile(r"<(sup|sub)>([^<]*)</\1>", re.IGNORECASE)
_ORDINARY = "0123456789+-"
_SMALL = {"sup": str.maketrans(_ORDINARY, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"), "sub": str.maketrans(_ORDINARY, "₀₁₂₃₄₅₆₇₈₉₊₋")}
_SOURCE = re.compile(r"src\s*=\s*[\"']?([^\"'\s>?]*)", re.IGNORECASE)


def html_as_text(cell: str) -> str:
    """Superscripts are kept, since 10⁹ is not 109, and so is an image's name, which tells questions apart."""
    text = _SCRIPT.sub(lambda found: _unescape(found[2]).translate(_SMALL[found[1].lower()]), cell)
    text = _TAG.sub(_in_place_of, _HIDDEN.sub("", text))
    text = re.sub(r"\0(?:[\r\n]*\0)*", "\n", text)
    text = _unescape(text.replace("&nbsp;", " "))
    return text if text == cell else text.strip()


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text)


def _in_place_of(tag: re.Match[str]) -> str:
    """A NUL stands for the edge of a block, until neighbouring edges have become one line break."""
    name = tag[1].lower()
    if name == "img" and (source := _SOURCE.search(tag[0])):
        return f"[image {source[1].rpartition('/')[2][-60:]}]"
    if name in ("br", "td", "th"):
        return "\n" if name == "br" else " "
    return "\0" if _BREAKS.fullmatch(name) else ""
