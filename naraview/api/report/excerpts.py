"""A loop's source, coloured, with the references that carry its dependences marked."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import LoopReport, Site
from naraview.frontends.source import SourceFile
from naraview.scenes.views.source import inks_of, owners_of_lines

_LONGEST_WHOLE = 60
"""Lines. Of a longer loop, only the ends and the surroundings of each marked line are shown."""
_AT_THE_START, _AROUND = 12, 3
_WIDEST = 400


class Run(NamedTuple):
    text: str
    style: str
    """The kind of dependence that this reference carries, or else the category of its colour."""


class Line(NamedTuple):
    number: int
    runs: list[Run]
    verdict: str
    """Of the loop that starts here."""
    named: bool
    """The explanation speaks of it."""
    after_gap: bool
    htg: int | None
    """Of its statement, by which the views know it."""


class Excerpt(NamedTuple):
    path: str
    lines: list[Line]


class Excerpts:
    """The loops of a nest share their lines, so each line is coloured once."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._inks: dict[tuple[SourceFile, int], list[str]] = {}

    def of(self, loop: Node, report: LoopReport) -> list[Excerpt]:
        """The loop's own lines, then those of any other file that holds a reference."""
        analysis, home = self._analysis, loop.span.file
        marks: dict[str, dict[Site, str]] = {home.path: {}}
        for dependence in (*report.dependences, *(report.audit.races if report.audit else ())):
            for site in (dependence.source, dependence.sink):
                marks.setdefault(site.file, {}).setdefault(site, dependence.kind)
        findings = report.audit.findings if report.audit else ()
        reasons = (each for each in (*report.reasons, *findings) if each.file in ("", home.path))
        named = {site.line for site in marks[home.path]} | {reason.line for reason in reasons}
        named |= {report.audit.line} if report.audit else set()
        first, last = loop.line, loop.span.end_line
        shown = set(range(first, last + 1))
        if len(shown) > _LONGEST_WHOLE:
            near = {line + step for line in (*named, last) for step in range(-_AROUND, _AROUND + 1)}
            shown &= near.union(range(first, first + _AT_THE_START))
        verdicts = {
            inner.line: str(analysis.report(inner).verdict)
            for inner in reversed(loop.loops())
            if inner.span.file is home and inner.line in shown
        }
        self._colour(home, first, last)
        owners = owners_of_lines([node for node in loop.walk() if node.span.file is home])
        own = self._lines(home, shown | named, marks.pop(home.path), named, verdicts, owners)
        found = [Excerpt(home.path, list(own))]
        for path, sites in marks.items():
            lines = {site.line for site in sites}
            file = analysis.project.files[path]
            found.append(Excerpt(path, list(self._lines(file, lines, sites, lines, {}, {}))))
        return found

    def _lines(
        self,
        file: SourceFile,
        shown: set[int],
        marks: dict[Site, str],
        named: set[int],
        verdicts: dict[int, str],
        owners: dict[int, Node],
    ) -> Iterator[Line]:
        numbers = sorted(line for line in shown if 1 <= line <= len(file.line_starts))
        for number in numbers:
            self._colour(file, number, number)
            text, styles = _text(file, number), list(self._inks[file, number])
            for site, kind in reversed(marks.items()):  # those that block come first, and win
                start, end = (file.shown_column(number, at) for at in (site.start, site.end))
                for column in range(start, min(end, len(text))):
                    styles[column] = kind
            runs, column = [], 0
            for style, same in groupby(styles):
                width = len(list(same))
                runs.append(Run(text[column : column + width], style))
                column += width
            after_gap = number != numbers[0] and number - 1 not in shown
            htg = owners[number].id if number in owners else None
            yield Line(number, runs, verdicts.get(number, ""), number in named, after_gap, htg)

    def _colour(self, file: SourceFile, first: int, last: int) -> None:
        numbers = range(first, last + 1)
        if any((file, number) not in self._inks for number in numbers):
            inks = inks_of(file, [_text(file, number) for number in numbers])
            self._inks |= {(file, n): own for n, own in zip(numbers, inks, strict=True)}


def _text(file: SourceFile, number: int) -> str:
    text = file.shown_line(number).replace("\ufeff", " ").rstrip()
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]}…"
