"""Changes to the user's text, and the two ways in which making one can stop."""

import re
from collections.abc import Iterable
from difflib import unified_diff
from enum import IntEnum
from typing import NamedTuple

from naraview.errors import NaraViewError
from naraview.frontends.source import SourceFile, Span

_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Order(IntEnum):
    """Of edits that start at one offset. All but the last hold whole lines."""

    HEADER = 0
    """An include, which is written once however many edits ask for it."""
    DECLARATION = 1
    ATTRIBUTE = 2
    AFTER = 3
    BEFORE = 4
    LINES = 5
    WITHIN = 6
    """Part of a statement; the dialect breaks the line if it grows too long."""


class Edit(NamedTuple):
    span: Span
    text: str
    order: Order = Order.WITHIN


class Refusal(NaraViewError):
    """A change would be wrong, or cannot be shown to be right."""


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


class _Context(str):
    """A line that matches only itself, so that no change can slide into it."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other


def diff(path: str, old: str, new: str) -> str:
    """A unified diff that `patch -p0` accepts."""
    # Matching is slow, so it gets only the lines from the first change to the last.
    before, after = _LINE.findall(old), _LINE.findall(new)
    first = _alike(before, after)
    spare = _alike(before[first:][::-1], after[first:][::-1])
    skipped = max(first - _CONTEXT, 0)
    head = list(map(_Context, before[skipped:first]))
    tail = list(map(_Context, before[len(before) - spare :][:_CONTEXT]))
    before, after = (head + lines[first : len(lines) - spare] + tail for lines in (before, after))
    written = []
    for line in unified_diff(before, after, path, path, n=_CONTEXT):
        if line.startswith("@@"):
            line = re.sub(r"(?<=[-+])\d+", lambda start: str(int(start[0]) + skipped), line)
        written.append(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")
    return "".join(written)


def _alike(first: list[str], second: list[str]) -> int:
    """How many lines they start with in common."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(first), len(second)))
