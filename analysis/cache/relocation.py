"""Moves a report to where its lines stand after an edit."""

import re
from collections.abc import Mapping
from dataclasses import replace

from naraview.analysis.cache.outlines import Outline
from naraview.analysis.htg import ROUTINE_ID_BITS
from naraview.analysis.verdict import Dependence, LoopReport, Site
from naraview.frontends.project import Project


class Lost(Exception):
    """Some place has no one counterpart."""


class Places:
    """Pairs the lines and the offsets of two texts, as far as equal outlines show them."""

    def __init__(self) -> None:
        self.lines: dict[tuple[str, int], set[int]] = {}
        self.offsets: dict[tuple[str, int], set[int]] = {}

    def pair(self, old: Outline, new: Outline) -> bool:
        """Whether the two are equal."""
        if old.tokens != new.tokens:
            return False
        for was, now in zip(old.spans, new.spans, strict=True):
            path = was.file.path
            self.lines.setdefault((path, was.line), set()).add(now.line)
            self.offsets.setdefault((path, was.start), set()).add(now.start)
            self.offsets.setdefault((path, was.end), set()).add(now.end)
        return True


class Relocation:
    def __init__(
        self, old: Project, new: Project, places: Places, numbers: Mapping[int, int]
    ) -> None:
        """`numbers` are the new ones of the routines whose task graphs are as they were."""
        self._places, self._numbers = places, numbers
        self.edited = {
            path
            for path, file in old.files.items()
            if path not in new.files or new.files[path].text != file.text
        }
        paths = "|".join(map(re.escape, sorted(self.edited, key=len, reverse=True))) or "(?!)"
        self._place = re.compile(rf"(?<![^\s(])(?:({paths}):|line )(\d+)")

    def id(self, old: int) -> int:
        number, within = divmod(old, 1 << ROUTINE_ID_BITS)
        if number not in self._numbers:
            raise Lost
        return self._numbers[number] << ROUTINE_ID_BITS | within

    def report(self, old: LoopReport, home: str) -> LoopReport:
        """A line without a file is one of `home`: the only edited file that holds the routine."""
        return replace(
            old,
            htg=self.id(old.htg),
            line=self._line(old.file, old.line),
            dependences=tuple(self._dependence(each, home) for each in old.dependences),
            reasons=tuple(
                replace(
                    each,
                    line=self._line(each.file or home, each.line),
                    message=self._text(each.message, home),
                )
                for each in old.reasons
            ),
            assumptions=tuple(self._text(each, home) for each in old.assumptions),
            audit=None,
        )

    def _dependence(self, old: Dependence, home: str) -> Dependence:
        witness = old.witness
        if witness and witness.data_tests:
            lines = tuple(self._line(home, line) for line in witness.data_tests)
            witness = replace(witness, data_tests=lines)
        return replace(
            old, source=self._site(old.source), sink=self._site(old.sink), witness=witness
        )

    def _site(self, old: Site) -> Site:
        start, end = (
            self._moved(self._places.offsets, old.file, at) for at in (old.start, old.end)
        )
        line, elsewhere = self._line(old.file, old.line), self._text(old.elsewhere, old.file)
        return Site(self.id(old.htg), old.file, line, start, end, elsewhere)

    def _text(self, old: str, home: str) -> str:
        def moved(place: re.Match[str]) -> str:
            return place[0].removesuffix(place[2]) + str(
                self._line(place[1] or home, int(place[2]))
            )

        return self._place.sub(moved, old)

    def _line(self, path: str, line: int) -> int:
        return self._moved(self._places.lines, path, line)

    def _moved(self, pairs: Mapping[tuple[str, int], set[int]], path: str, old: int) -> int:
        if path not in self.edited:
            return old
        if len(found := pairs.get((path, old), ())) != 1:
            raise Lost
        return min(found)
