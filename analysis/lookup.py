"""Finds the loop or routine that a user names."""

import os

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.errors import UsageError
from naraview.frontends.ir import Routine
from naraview.frontends.source import SourceFile
from naraview.names import unknown


def split_target(target: str) -> tuple[str, str]:
    """The file and the line or name in it; either may be empty."""
    if os.path.exists(target):
        return target, ""
    path, _, name = target.rpartition(":")
    return path, name


def find_node(analysis: Analysis, target: str) -> Node:
    """By `FILE:LINE`, or by the name of a routine or a loop, with or without `FILE:`."""
    path, _, name = target.rpartition(":")
    if path and name.isdecimal():
        return node_at(analysis, path, int(name))
    routines = _routines_in(analysis, path) if path else analysis.project.routines
    wanted = name.partition("/")[0]
    roots = [analysis.htg(one) for one in routines if one.name in (wanted, wanted.lower())]
    if not roots:
        raise UsageError(unknown("file or routine", wanted, {r.name for r in routines}))
    nodes = [node for root in roots for node in (root, *root.loops())]
    found = [node for node in nodes if node.name in (name, name.lower())]
    if len(found) > 1:
        places = ", ".join(f"{node.span.file.path}:{node.line}" for node in found)
        raise UsageError(f"{name} is in several places: {places}")
    if not found:
        raise UsageError(unknown("loop", name, {node.loop_name for node in nodes} - {""}))
    return found[0]


def find_loop(analysis: Analysis, target: str) -> Node:
    if files_at(analysis, target):
        raise UsageError(f"name a loop, as in {target}:LINE; `naraview loops` lists them")
    node = find_node(analysis, target)
    if node.kind is not Kind.LOOP:
        lines = ", ".join(str(loop.line) for loop in node.loops())
        hint = f"those of {node.name} begin at lines {lines}" if lines else f"{node.name} has none"
        raise UsageError(f"there is no loop at {target}; {hint}")
    return node


def node_at(analysis: Analysis, path: str, line: int) -> Node:
    """The loop that starts on a line, or else the innermost loop or routine that holds it."""
    roots = map(analysis.htg, _routines_in(analysis, path) or analysis.project.routines)
    files = files_at(analysis, path)
    holders = [
        node
        for root in roots
        for node in (root, *root.loops())
        if node.span.file in files and node.line <= line <= node.span.end_line
    ]
    if not holders:
        raise UsageError(f"line {line} of {path} is in no routine")
    starting = [node for node in holders if node.line == line and node.kind is Kind.LOOP]
    # A loop of jumps may begin at a DO statement's label. The line then means the DO.
    return min(starting, key=lambda node: node.statement is None, default=holders[-1])


def files_at(analysis: Analysis, path: str) -> list[SourceFile]:
    real, files = os.path.realpath(path), analysis.project.files
    return [file for name, file in files.items() if os.path.realpath(name) == real]


def _routines_in(analysis: Analysis, path: str) -> list[Routine]:
    if not (files := files_at(analysis, path)):
        raise UsageError(f"{path} is not among the sources")
    return [routine for routine in analysis.project.routines if routine.span.file in files]
