"""Puts markers at the start, the iterations and the end of loops, in a copy of the sources."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile

_KEPT_DIRECTIVES = ("threadprivate", "declare", "requires", "routine", "end declare", "begin")
_SILENCED = {
    "c": re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+GCC[ \t]+(?:ivdep|unroll|novector).*", re.M),
    "fortran": re.compile(r"^[ \t]*[!c*]gcc\$[ \t]*(?:ivdep|unroll|(?:no)?vector).*", re.I | re.M),
}
"""They must stand directly before their loop."""


class Marked(NamedTuple):
    text: str
    lines: list[int]
    """The line of the user's file for each of its own, from 1."""


class Mark(NamedTuple):
    """What one loop reports."""

    number: int
    is_watched: bool = False
    """Otherwise it is counted."""
    variables: tuple[ir.Symbol, ...] = ()
    """Those whose place in memory it declares."""


class Insertion(NamedTuple):
    offset: int
    order: tuple[int, int]
    """At one offset: ends come first, the innermost first, and then starts."""
    text: str


class Marker(Protocol):
    def can_mark(self, loop: Node, is_watched: bool) -> bool: ...

    def variables(self, loop: Node) -> Iterable[ir.Symbol]:
        """Those that a marker before the loop can name, of all that the loop may touch."""

    def insertions(self, loop: Node, mark: Mark) -> Iterator[Insertion]: ...


def marked(
    project: Project, marks: Mapping[Node, Mark], markers: Mapping[SourceFile, Marker]
) -> dict[SourceFile, Marked]:
    """Every source, without its parallel constructs: the run is that of the serial program."""
    insertions: dict[SourceFile, list[Insertion]] = {file: [] for file in project.sources}
    for loop, mark in marks.items():
        insertions[loop.span.file] += markers[loop.span.file].insertions(loop, mark)
    blanks: dict[SourceFile, list[tuple[int, int]]] = {file: [] for file in project.sources}
    for directive in (each for routine in project.routines for each in routine.directives):
        span, is_kept = directive.span, directive.text.lower().strip().startswith(_KEPT_DIRECTIVES)
        if directive.tool != "naraview" and span.exact and span.file in blanks and not is_kept:
            blanks[span.file].append((span.start, span.end))
    return {file: _marked(file, blanks[file], sorted(insertions[file])) for file in project.sources}


def _marked(file: SourceFile, blanks: list[tuple[int, int]], insertions: list[Insertion]) -> Marked:
    letters = list(file.text)
    pragmas = _SILENCED[file.language].finditer(file.text)
    for start, end in (*blanks, *(found.span() for found in pragmas)):
        letters[start:end] = re.sub(r"[^\r\n]", " ", file.text[start:end])
    text, pieces, lines, position = "".join(letters), list[str](), [0, 1], 0
    for offset, _, inserted in [*insertions, Insertion(len(text), (0, 0), "")]:
        pieces += (text[position:offset], inserted)
        lines += range(file.line_of(position) + 1, file.line_of(offset) + 1)
        lines += [file.line_of(offset)] * inserted.count("\n")
        position = offset
    return Marked("".join(pieces), lines)
