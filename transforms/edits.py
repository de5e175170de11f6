"""Changes to the user's text, and the two ways in which making one can stop."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from naraview.errors import NaraViewError
from naraview.frontends.source import SourceFile, Span


class Order(IntEnum):
    """Of edits that start at one offset. All but the last hold whole lines."""

    HEADER = 0
    """An include or a new routine, written once however many edits ask for it."""
    DECLARATION = 1
    ATTRIBUTE = 2
    RESUME = 3
    """The `#if` of what comes after a loop."""
    AFTER = 4
    ENDIF = 5
    IF = 6
    BEFORE = 7
    LINES = 8
    WITHIN = 9
    """Part of a statement; the dialect breaks the line if it grows too long."""


class Edit(NamedTuple):
    span: Span
    text: str
    order: Order = Order.WITHIN


class Refusal(NaraViewError):
    """A change would be wrong, or cannot be shown to be right."""


class FixedText(Refusal):
    """A directive may stand above the loop, but nothing else may change."""

    def __init__(self, why: str = "the loop's header comes from a macro or an #if") -> None:
        super().__init__(why)


class Untidy(Exception):
    """The layout is in the way. These edits, which change no meaning, clear it."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self.edits = list(edits)


def insertion(file: SourceFile, offset: int, text: str, order: Order = Order.WITHIN) -> Edit:
    return Edit(Span(file, offset, offset), text, order)


def spliced(span: Span, edits: Iterable[Edit]) -> str:
    """The text of a span, with edits that lie inside it."""
    pieces: list[str] = []
    position = span.start
    for edit in sorted(edits, key=lambda edit: (edit.span.start, edit.order, edit.span.end)):
        if edit.span.start < position:
            raise Refusal(f"two changes to line {edit.span.line} overlap")
        pieces += (span.file.text[position : edit.span.start], edit.text)
        position = edit.span.end
    return "".join(pieces) + span.file.text[position : span.end]


def lines_of(span: Span) -> Span:
    """The whole lines that a span touches, with their line ends."""
    file, starts = span.file, span.file.line_starts
    end = starts[span.end_line] if span.end_line < len(starts) else len(file.text)
    return Span(file, starts[span.line - 1], end)
