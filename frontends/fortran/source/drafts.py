"""Turns the physical lines of a statement, in either form, into squeezed `Line`s."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from string import ascii_lowercase, ascii_uppercase

from naraview.frontends.fortran.source.lines import Line
from naraview.frontends.source import Locate

SENTINELS = "omp|acc|naraview"
_BLANKS = b" \t\n\f"
_LOWER = bytes.maketrans(ascii_uppercase.encode() + b'"', ascii_lowercase.encode() + b"'")
_KEPT = bytes(byte not in _BLANKS for byte in range(256))
_COUNT = r"\s*([1-9]\d{0,3})\s*[hH]"
_HOLLERITH_HINT = re.compile(r"\d\s*[hH]")
# Atomic groups, since `*+` after a group can match wrongly before Python 3.11.5.
_STRING_OR_COMMENT = r"""'(?>(?:[^']|'\n?')*)'?|"(?>(?:[^"]|"\n?")*)"?|![^\n]*"""
_SPECIAL = re.compile(_STRING_OR_COMMENT)
_SPECIAL_OR_HOLLERITH = re.compile(rf"{_STRING_OR_COMMENT}|(?<=[(,/=.]){_COUNT}")
_SPECIAL_IN_DATA = re.compile(rf"{_STRING_OR_COMMENT}|(?<=[(,/=.*]){_COUNT}")
_DATA = re.compile(r"[\s\d]*d\s*a\s*t\s*a", re.IGNORECASE)
_LABEL = re.compile(r"[\s\d]+")
_BEFORE_COMMENT = re.compile(r"""(?>(?:[^'"!]+|'[^']*'|"[^"]*")*)""")


@dataclass(slots=True)
class Draft:
    """The text of one statement or directive, as pieces with their offsets."""

    pieces: list[tuple[int, str]]
    tool: str | None = None
    debug: bool = False
    conditional: bool = False
    """It follows OpenMP's `!$` sentinel."""
    fault: str | None = None
    width: int = 0
    """In fixed form, the length to which blanks fill each piece."""


def strip_comment(text: str, quote: str = "") -> tuple[str, str]:
    """A physical line without its comment, and the quote that it leaves open."""
    if not quote and "'" not in text and '"' not in text:
        return text.partition("!")[0], ""
    found = _BEFORE_COMMENT.match(quote + text)
    end = found.end() if found else 0
    stop = (quote + text)[end : end + 1]
    return (text[: end - len(quote)], "") if stop == "!" else (text, stop)


def directive(draft: Draft, locate: Locate, start: int) -> Line:
    text = " ".join("".join(piece for _, piece in draft.pieces).lower().split())
    offset, last = draft.pieces[-1]
    places = (start, offset + len(last.rstrip()) - 1)
    return Line(text, places, locate, text, b"", {}, kind="directive", name=draft.tool)


def assemble(draft: Draft, locate: Locate) -> Iterator[Line]:
    """The statements of a draft: several, if it has semicolons."""
    pieces = draft.pieces
    written = pieces[0][1] if len(pieces) == 1 else "\n".join([text for _, text in pieces])
    hollerith = ("H" in written or "h" in written) and _HOLLERITH_HINT.search(written)
    if hollerith:
        pieces = [(offset, text.ljust(draft.width)) for offset, text in pieces]
        written = "\n".join([text for _, text in pieces])
    offsets: range | list[int] = range(pieces[0][0], pieces[0][0] + len(written))
    if len(pieces) > 1:
        offsets = []
        for offset, text in pieces:
            offsets += range(offset, offset + len(text) + 1)
    masked, strings = written, {}
    if hollerith or "'" in written or '"' in written or "!" in written:
        written, masked, values = _mask(written, bool(hollerith))
        strings = {offsets[index]: value for index, value in values}
    position = 0
    for part in masked.split(";"):
        begin, end = position, position + len(part)
        position = end + 1
        label = None
        if part.lstrip()[:1].isdigit() and (found := _LABEL.match(part)):
            label = label_of("".join(found[0].split()))
            begin += found.end()
        content = masked[begin:end].encode("ascii", "replace")
        code = content.translate(_LOWER, _BLANKS).decode()
        if code:
            kept = content.translate(_KEPT)
            places = array("I", list(compress(offsets[begin:end], kept)))
            shown = written[begin:end]
            yield Line(code, places, locate, shown, kept, strings, label, draft.debug, draft.fault)


def label_of(digits: str) -> str:
    return digits.lstrip("0") or "0"


def _mask(text: str, hollerith: bool) -> tuple[str, str, list[tuple[int, str]]]:
    """At the same length: the text without comments, and without the insides of strings too."""
    pattern = _SPECIAL
    if hollerith:
        pattern = _SPECIAL_IN_DATA if _DATA.match(text) else _SPECIAL_OR_HOLLERITH
    written: list[str] = []
    masked: list[str] = []
    values = []
    position = 0
    while found := pattern.search(text, position):
        start, end = found.span()
        token = found[0]
        if token[0] == "!":
            token = mask = " " * len(token)
        elif token[0] in "'\"":
            quote = token[0]
            values.append((start, token[1:-1].replace("\n", "").replace(quote * 2, quote)))
            closed = token.count(quote) % 2 == 0
            mask = "'" + " " * (len(token) - 2) + "'" if closed else "'".ljust(len(token))
        else:
            start, end = found.start(1), _hollerith_end(text, end, int(found[1]))
            token = text[start:end]
            values.append((start, text[found.end() : end].replace("\n", "")))
            mask = ("'" + " " * (len(token.rstrip()) - 2) + "'").ljust(len(token))
        written += (text[position:start], token)
        masked += (text[position:start], mask)
        position = end
    return "".join(written) + text[position:], "".join(masked) + text[position:], values


def _hollerith_end(text: str, start: int, length: int) -> int:
    end = start
    while length and end < len(text):
        length -= text[end] != "\n"
        end += 1
    return end
