"""Maps the preprocessor's output back to the user's files."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import groupby
from operator import itemgetter

from naraview.frontends.source import SourceFile, Span

_MARKER = re.compile(r'# (\d+) "((?:[^"\\]|\\.)*)"[ \d]*')
_TOKEN = re.compile(r"\w+|\S")
_COLUMN, _LINE = itemgetter(0), itemgetter(1)
_MAX_ALIGNED_TOKENS = 500
_NOWHERE = Span(SourceFile("", ""), 0, 0)
_new = tuple.__new__  # skips a named tuple's constructor, which is written in Python
_Stretch = tuple[int, int, Span]
"""Two offsets in the output, and the source of what lies between them."""


class Expansion:
    """The preprocessed `text`, without line markers."""

    def __init__(
        self,
        output: str,
        file_named: Callable[[str], SourceFile | None],
        is_stand_in: Callable[[str], bool],
        code_of: Callable[[SourceFile], str],
    ) -> None:
        self._code_of = cache(code_of)
        self._recent: _Stretch = (0, 0, _NOWHERE)
        self._starts: list[int] = []
        self._lines: list[tuple[str, SourceFile, int, bool]] = []
        self._alignments: dict[int, list[tuple[int, Span]]] = {}
        length = 0
        numbered = _numbered(output, cache(file_named), cache(is_stand_in))
        # One line of source may come out as several.
        for (file, number, own), group in groupby(numbered, itemgetter(0)):
            text = "\n".join(map(_LINE, group)) + "\n"
            self._starts.append(length)
            self._lines.append((text, file, min(max(number, 1), len(file.line_starts)), own))
            length += len(text)
        self.text = "".join(line[0] for line in self._lines)

    def span(self, start: int, end: int) -> Span:
        """Where `text[start:end]` came from; exact if neither end lies inside a macro."""
        begin, limit, source = self._recent  # most spans lie in one stretch, near the last
        if not begin <= start < limit:
            begin, limit, source = self._recent = self._stretch_at(start)
        file, low, high, is_exact = source
        if is_exact and begin <= start < end <= begin + high - low and end <= limit:
            return _new(Span, (file, low + start - begin, low + end - begin, True))
        first = _within(self._recent, start)
        closing = self._recent if end <= limit else self._stretch_at(end - 1)
        last = _within(closing, max(start, end - 1))
        if file is not last.file or last.end < first.start:
            return first._replace(exact=False)
        return _new(Span, (file, first.start, last.end, is_exact and last.exact))

    def _stretch_at(self, offset: int) -> _Stretch:
        index = bisect_right(self._starts, offset) - 1
        base, (text, file, number, own) = self._starts[index], self._lines[index]
        if index not in self._alignments:
            self._alignments[index] = _align(text, file, self._code_of(file), number, own)
        stretches = self._alignments[index]
        place = bisect_right(stretches, offset - base, lo=1, key=_COLUMN)
        limit = stretches[place][0] if place < len(stretches) else len(text)
        return base + stretches[place - 1][0], base + limit, stretches[place - 1][1]


def _within(stretch: _Stretch, offset: int) -> Span:
    """The source of one character."""
    begin, _, span = stretch
    if not span.exact:
        return span
    start = min(span.start + offset - begin, span.end - 1) if offset > begin else span.start
    return _new(Span, (span.file, start, start + 1, True))


def _numbered(
    output: str, file_named: Callable[[str], SourceFile | None], is_stand_in: Callable[[str], bool]
) -> Iterator[tuple[tuple[SourceFile, int, bool], str]]:
    """Each line under its file, its number, and whether it is that file's own text."""
    file, name, number, own = None, "", 0, True
    standing_in: list[str] = []
    for line in output.split("\n"):
        if line[:1] == "#" and (marker := _MARKER.fullmatch(line)):
            name = re.sub(r"\\(.)", r"\1", marker[2])
            # After `#line` the numbers are those of some generator's input, which is not here.
            named = None if is_stand_in(name) else file_named(name)
            own = named is not None
            if named:
                file, number = named, int(marker[1])
                # This marker names the line after the `#include`.
                yield from (((file, number - 1, False), text) for text in standing_in)
                standing_in.clear()
        elif own:
            if file and line:
                yield (file, number, True), line
            number += 1
        elif file and line and is_stand_in(name):
            standing_in.append(line)
        elif file and line:
            yield (file, number, False), line


def _align(
    text: str, file: SourceFile, code: str, number: int, own: bool
) -> list[tuple[int, Span]]:
    """The columns of an output line at which stretches begin, and the source of each."""
    base = file.line_starts[number - 1]
    source = code[base : base + len(file.line_text(number))]
    if own and source.rstrip() == text.rstrip():
        return [(0, Span(file, base, base + len(source)))]
    if own and source.strip() == text.strip():  # only the margin differs
        ours, theirs = (len(line) - len(line.lstrip()) for line in (text, source))
        return [(ours, Span(file, base + theirs, base + len(source)))]
    before, after = list(_TOKEN.finditer(source)), list(_TOKEN.finditer(text))
    if not (own and before and after) or len(before) + len(after) > _MAX_ALIGNED_TOKENS:
        return [(0, Span(file, base, base + len(source), exact=False))]
    words, output = [token[0] for token in before], [token[0] for token in after]
    changes: Sequence[tuple[str, int, int, int, int]] = [("equal", 0, len(words), 0, len(words))]
    if words != output:
        shown = _with_macros_hidden(words, after)
        if shown[-1] == output[-1] == ";":  # and not with one inside the macro
            shown[-1] = output[-1] = "the end"
        changes = SequenceMatcher(None, shown, output, False).get_opcodes()
    stretches = []
    for tag, low, high, first, last in changes:
        if tag == "equal":
            stretches += [
                (new.start(), Span(file, base + old.start(), base + old.end()))
                for old, new in zip(before[low:high], after[first:last], strict=True)
            ]
        elif first < last:
            ends = before[low:high] or before
            span = Span(file, base + ends[0].start(), base + ends[-1].end(), exact=False)
            stretches.append((after[first].start(), span))
    return stretches or [(0, Span(file, base, base + len(source), exact=False))]


def _with_macros_hidden(words: list[str], after: list[re.Match[str]]) -> list[str]:
    """Blank each name that the output lacks, and its arguments, so that they match nothing."""
    survivors = {token[0] for token in after}
    hidden, depth, in_name = [], 0, False
    for word in words:
        inside = depth > 0 or (in_name and word == "(")
        if inside:
            depth += (word == "(") - (word == ")")
        in_name = not inside and word not in survivors
        hidden.append("" if inside or in_name else word)
    return hidden
