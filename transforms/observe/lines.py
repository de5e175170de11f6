"""Turns the addresses in a process's records into lines of the user's files."""

import os
import subprocess
from bisect import bisect_right
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.frontends import ir
from naraview.frontends.source import SourceFile, Span, decode
from naraview.transforms.observe.building import Instrumented, preprocessed_names


class Place(NamedTuple):
    line: int
    root: Node
    """Of the routine."""
    nodes: tuple[Node, ...]
    """The statements on the line, in order. A loop is on its first and last lines."""

    @property
    def node(self) -> Node:
        plain = (node for node in self.nodes if not node.loop_name)
        return next(plain, None) or (self.nodes or [self.root])[-1]


class Lines:
    def __init__(self, analysis: Analysis, build: Instrumented) -> None:
        self._analysis, self._build = analysis, build
        self._files: dict[str, list[SourceFile]] = {}
        for file in analysis.project.files.values():
            self._files.setdefault(os.path.basename(file.path), []).append(file)
        for file in analysis.project.sources:
            for name in preprocessed_names(analysis.project, file):
                self._files.setdefault(name, []).append(file)
        self._original_lines = cache(self._match_lines)
        self._routines: dict[SourceFile, list[tuple[Span, ir.Routine]]] = {}
        for routine in analysis.project.routines:
            # A main program without a PROGRAM statement may start in an included file.
            body = routine.body if routine.kind == "program" else ()
            apart = (each.span for each in body if each.span.file is not routine.span.file)
            for span in (routine.span, *apart):
                self._routines.setdefault(span.file, []).append((span, routine))
        self._place = cache(self._find_place)

    def places(self, process: Path, addresses: Iterable[int]) -> dict[int, list[Place]]:
        """For each address: its own, then the calls by which it was inlined. None in a library."""
        rows = decode(process.with_suffix(".modules").read_bytes()).splitlines()
        modules = sorted((int(base), path) for base, _, path in (r.partition(" ") for r in rows))
        found: dict[int, list[Place]] = {address: [] for address in addresses}
        by_module: dict[tuple[int, str], list[int]] = {}
        for address in found:
            module = modules[bisect_right(modules, address, key=lambda each: each[0]) - 1]
            by_module.setdefault(module, []).append(address)
        folder, start = self._build.scratch.folder.resolve(), self._build.scratch.start
        for (base, path), some in by_module.items():
            if (start / path).resolve().is_relative_to(folder):
                words = "\n".join(f"{max(address - base, 0):x}" for address in some)
                command = ["addr2line", "--addresses", "--inlines", "-e", str(start / path)]
                done = subprocess.run(command, input=words.encode(), capture_output=True)
                remaining, own = iter(some), list[Place]()
                for row in decode(done.stdout).splitlines():
                    if row.startswith("0x"):
                        own = found[next(remaining)]
                    elif place := self._place(row.partition(" (discriminator")[0]):
                        own.append(place)
        return found

    def _match_lines(self, copy: str, file: SourceFile) -> dict[int, int]:
        """Of a copy that the build has preprocessed itself."""
        ours = self._build.marked.get(file, file).text
        theirs = decode(Path(copy).read_bytes()) if os.path.isfile(copy) else ""
        old, new = ([line.strip() for line in text.split("\n")] for text in (ours, theirs))
        return {
            at + 1: min(start + at - first, max(start, end - 1)) + 1
            for _, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
            for at in range(first, last)
        }

    def _find_place(self, row: str) -> Place | None:
        path, _, number = row.rpartition(":")
        files = self._files.get(os.path.basename(path))
        if not (files and number.isdecimal()):
            return None
        folders = Path(os.path.normpath(path)).parts[::-1]

        def likeness(file: SourceFile) -> list[bool]:
            own = Path(os.path.abspath(file.path)).parts[::-1]
            return [ours == theirs for ours, theirs in zip(own, folders, strict=False)]

        file, line = max(files, key=likeness), int(number)
        if os.path.basename(path) != os.path.basename(file.path):
            line = self._original_lines(path, file).get(line, 0)
        if marked := self._build.marked.get(file):
            line = marked.lines[min(line, len(marked.lines) - 1)]
        around = [r for s, r in self._routines.get(file, ()) if s.line <= line <= s.end_line]
        if not around:
            return None
        root = self._analysis.htg(min(around, key=lambda r: r.span.end - r.span.start))
        own = [node for node in root.walk() if node.parent and node.span.file is file]
        nodes = [node for node in own if _is_on(node, line)]
        loops = [n for n in own if n.loop_name and n.line <= line <= n.span.end_line]
        return Place(line, root, tuple(nodes or loops[-1:]))


def _is_on(node: Node, line: int) -> bool:
    spans = [node.span]
    if node.loop_name:
        statement = node.statement
        spans = [statement.header, statement.end] if isinstance(statement, ir.Loop) else []
    return any(span.line <= line <= span.end_line for span in spans)
