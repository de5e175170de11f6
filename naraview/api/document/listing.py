"""The list of files, routines and loops: what is known of them, sorted and filtered."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.verdict import LoopReport, Verdict

Order = Literal["name", "line", "verdict", "work"]

_FEW_FILES = 8
_VERDICT_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}


class Row(NamedTuple):
    """A file, or a routine's root, or a loop with its report."""

    path: str
    node: Node | None = None
    report: LoopReport | None = None

    @property
    def depth(self) -> int:
        return 1 + self.report.depth if self.report else int(self.node is not None)


@dataclass
class Findings:
    """What is known of one file."""

    rows: list[Row] = field(default_factory=list)
    edition: int = -1
    """Of the sources when these were worked out."""
    whole: bool = False

    @cached_property
    def tally(self) -> Counter[Verdict]:
        return Counter(row.report.verdict for row in self.rows if row.report)


class Query(NamedTuple):
    words: str = ""
    """Each must be part of a row's file or name."""
    verdict: Verdict | None = None
    order: Order = "name"
    """By name the list is a tree; by anything else it ranks the loops of all files."""
    descending: bool = False


class Listing:
    def __init__(self) -> None:
        self.files: dict[str, Findings] = {}
        self.unfolded: set[str] = set()
        self.problems: Counter[str] = Counter()
        """How many each file has."""
        self.edition = 0
        self.names: dict[str, str] = {}
        """Each path without the folders that all share."""
        self._places: dict[str, tuple[str, str]] = {}

    def set_files(self, paths: Sequence[str]) -> None:
        self.files = {path: self.files.get(path) or Findings() for path in paths}
        folders = {os.path.dirname(os.path.abspath(path)) for path in paths}
        root = os.path.commonpath(folders) if folders else ""
        self.names = {path: os.path.relpath(path, root) for path in paths}
        self._places = {path: os.path.split(name) for path, name in self.names.items()}
        if len(paths) <= _FEW_FILES:
            self.unfolded.update(paths)

    def is_current(self, path: str) -> bool:
        findings = self.files.get(path, Findings())
        return findings.whole and findings.edition == self.edition

    def loops_in(self, path: str) -> list[Row]:
        return [row for row in self.files.get(path, Findings()).rows if row.report]

    @property
    def tally(self) -> Counter[Verdict]:
        total = Counter[Verdict]()
        for findings in self.files.values():
            total.update(findings.tally)
        return total

    def rows(self, query: Query) -> list[Row]:
        if query.order != "name":
            loops = [row for path in self.files for row in self._found(path, query) if row.report]
            return sorted(loops, key=_RANKINGS[query.order], reverse=query.descending)
        rows, filtering = [], bool(query.words.strip() or query.verdict)
        for path in sorted(self.files, key=self._places.__getitem__, reverse=query.descending):
            found = list(self._found(path, query)) if filtering or path in self.unfolded else []
            if found or (not query.verdict and _matches(query.words, self.names[path])):
                rows += [Row(path), *found]
        return rows

    def _found(self, path: str, query: Query) -> Iterator[Row]:
        """The rows that match, each loop after its routine."""
        routine: Row | None = None
        for row in self.files[path].rows:
            assert row.node is not None
            routine = routine if row.report else row
            if query.verdict and (row.report is None or row.report.verdict != query.verdict):
                continue
            if not query.words or _matches(query.words, f"{self.names[path]} {row.node.name}"):
                if routine and routine is not row:
                    yield routine
                routine = None
                yield row


def _matches(words: str, text: str) -> bool:
    return all(word in text.lower() for word in words.lower().split())


_RANKINGS: dict[Order, Callable[[Any], Any]] = {
    "line": lambda row: (row.path, row.report.line),
    "verdict": lambda row: (_VERDICT_RANKS[row.report.verdict], -row.report.work),
    "work": lambda row: row.report.work,
}
