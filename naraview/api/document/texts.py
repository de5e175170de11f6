"""Texts before and after an edit, and a file's text as an editor shows it."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from naraview.frontends.source import decode, readable

_AFTER_LINE = re.compile(r"(?<=[\r\n])")
_BEYOND_ASCII = re.compile("[^\x00-\x7f\udc80-\udcff]")
_LINE_END = re.compile(r"\r\n?|\n")
_BOM = "\ufeff"
# Bytes that are not UTF-8 are shown as private characters, so that they survive cut and paste.
_TO_SHOW = {0xDC00 + byte: 0xEF00 + byte for byte in range(0x80, 0x100)}
_TO_KEEP = {shown: kept for kept, shown in _TO_SHOW.items()}
_TO_SHOW |= dict.fromkeys((0x2028, 0x2029, 0xFDD0, 0xFDD1), 0xFFFD)  # editors break lines at these


class Splice(NamedTuple):
    start: int
    removed: str
    inserted: str

    def applied(self, text: str) -> str:
        return text[: self.start] + self.inserted + text[self.start + len(self.removed) :]

    def inverse(self) -> "Splice":
        return Splice(self.start, self.inserted, self.removed)


def splice_between(old: str, new: str) -> Splice:
    """The shortest single replacement that turns one text into the other."""
    start = _shared_start(old, new)
    kept = _shared_start(old[start:][::-1], new[start:][::-1])
    return Splice(start, old[start : len(old) - kept], new[start : len(new) - kept])


def as_shown(text: str, encoding: str | None = None) -> str:
    """With plain line ends and no byte-order mark. Every other character keeps its place."""
    plain = readable(text, encoding).removeprefix(_BOM).replace("\r\n", "\n").replace("\r", "\n")
    return plain if plain.isascii() else plain.translate(_TO_SHOW)


def as_edited(text: str, shown: str, encoding: str | None = None) -> str:
    """A file's text after an edit to what was shown of it. Untouched characters stay."""
    if encoding:
        return _encoded(text, as_edited(readable(text, encoding), shown), encoding)
    before = as_shown(text)
    at, removed, inserted = splice_between(before, shown)
    ends = list(_LINE_END.finditer(text))

    def offset(place: int) -> int:
        line, column = before.count("\n", 0, place), place - before.rfind("\n", 0, place) - 1
        return (ends[line - 1].end() if line else text.startswith(_BOM)) + column

    line_end = ends[min(before.count("\n", 0, max(at - 1, 0)), len(ends) - 1)][0] if ends else "\n"
    head, tail = text[: offset(at)], text[offset(at + len(removed)) :]
    for part in (inserted.translate(_TO_KEEP).replace("\n", line_end), tail):
        # A lone CR and an LF that meet would read as one line end.
        head += "\n" + part if head.endswith("\r") and part.startswith("\n") else part
    return head


def _encoded(text: str, edited: str, encoding: str) -> str:
    """Only the edited lines are encoded anew. A character that the encoding lacks becomes `?`."""

    def or_mark(found: re.Match[str]) -> str:
        return found[0] if found[0].encode(encoding, "ignore") else "?"

    kept, new = _AFTER_LINE.split(text), _AFTER_LINE.split(edited)
    old = _AFTER_LINE.split(readable(text, encoding))
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    middle = _BEYOND_ASCII.sub(or_mark, "".join(new[head : len(new) - tail]))
    changed = decode(middle.encode(encoding, "surrogateescape"))
    return "".join([*kept[:head], changed, *kept[len(kept) - tail :]])


@lru_cache(maxsize=8)
def moved_lines(old: str, new: str) -> dict[int, int]:
    """Where each line of one text stands in another. A line that was edited in place counts."""
    before, after = _LINE_END.split(old), _LINE_END.split(new)
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    moved = {line: line for line in range(1, head + 1)}
    for _, first, last, start, end in SequenceMatcher(None, *middles).get_opcodes():
        if last - first == end - start:
            moved |= {head + first + n: head + start + n for n in range(1, last - first + 1)}
    return moved | {len(before) - n: len(after) - n for n in range(tail)}


def moved_range(old: str, new: str, first: int, last: int) -> tuple[int, int]:
    """Where some lines stand in another text, with whatever has taken the place of their ends."""
    moved = moved_lines(old, new)
    start = (
        moved.get(first) or max((now for was, now in moved.items() if was < first), default=0) + 1
    )
    after = (now - 1 for was, now in moved.items() if was > last)
    return start, max(start, moved.get(last) or min(after, default=len(_LINE_END.split(new))))


def _shared_start(one: str | list[str], other: str | list[str]) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low
