"""Turns the addresses in a run's records into the sites of a trace."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.frontends.source import SourceFile, readable
from naraview.runs.model import Array, Site
from naraview.transforms.observe.building import Instrumented
from naraview.transforms.observe.lines import Lines, Place

_LONGEST_TEXT = 60


class Sites:
    """An address is one that a call returns to."""

    def __init__(self, analysis: Analysis, build: Instrumented) -> None:
        self._lines = Lines(analysis, build)
        self._numbers: dict[Site, int] = {}
        self._files: dict[str, SourceFile] = {}

    @property
    def sites(self) -> tuple[Site, ...]:
        return tuple(self._numbers)

    @property
    def sources(self) -> dict[str, str]:
        return {path: readable(file.text, file.encoding) for path, file in self._files.items()}

    def number(self, site: Site) -> int:
        return self._numbers.setdefault(site, len(self._numbers))

    def of_calls(self, process: Path, addresses: Array, name: str) -> Array:
        return self._numbered(
            process, addresses, lambda at: self._site(name, at.root, at.line), name
        )

    def of_statements(self, process: Path, addresses: Array) -> Array:
        def site(at: Place) -> Site:
            return self._site(" ".join(at.node.text.split())[:_LONGEST_TEXT], at.root, at.line)

        return self._numbered(process, addresses, site, "a library")

    def of_work(self, process: Path, addresses: Array) -> Array:
        """The innermost loop around each, or else its routine."""

        def site(at: Place) -> Site:
            loops = [node for node in (*at.node.enclosing_loops, at.node) if node.loop_name]
            level = [at.root, *loops][-1]
            return self._site(level.name, level, level.line)

        return self._numbered(process, addresses, site, "a library")

    def _site(self, text: str, node: Node, line: int) -> Site:
        self._files[node.span.file.path] = node.span.file
        return Site(text, node.span.file.path, line)

    def _numbered(
        self, process: Path, addresses: Array, site_of: Callable[[Place], Site], otherwise: str
    ) -> Array:
        distinct, index = np.unique(addresses, return_inverse=True)
        places = self._lines.places(process, [address - 1 for address in distinct.tolist()])
        sites = (site_of(found[0]) if found else Site(otherwise) for found in places.values())
        return np.array(list(map(self.number, sites)), dtype=np.intp)[index]
