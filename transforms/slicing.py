"""A program cut down to one routine and its callees, which is quick to read again and again."""

import re

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.edits import Edit, lines_of, spliced
from naraview.transforms.parallel.threaded_routines import Program

_CODE = re.compile(r"(?m)^(?![ \t]*#)[^\r\n]+")


def program_slice(analysis: Analysis, loop: Node) -> tuple[Analysis, Node]:
    """The loop as it is given, if the rest of the program has a part in its verdict."""
    small = _miniature(analysis, loop.routine)
    for twin in small.loops():
        is_twin = (twin.name, twin.line) == (loop.name, loop.line)
        if is_twin and twin.span.file.path == loop.span.file.path:
            if _gist(small, twin) == _gist(analysis, loop):
                return small, twin
    return analysis, loop


def _miniature(analysis: Analysis, routine: ir.Routine) -> Analysis:
    """Each line keeps its number."""
    kept = {routine, *Program(analysis).reached_from([analysis.htg(routine)])}
    project, file = analysis.project.narrowed(kept), routine.span.file
    spans = [each.span for each in kept if each.span.file is file]
    edits: list[Edit] = []
    for other in project.routines:
        lines = lines_of(other.span)
        if lines.file is file and lines.start >= (edits[-1].span.end if edits else 0):
            if not any(span.start < lines.end and lines.start < span.end for span in spans):
                edits.append(Edit(lines, _CODE.sub("", lines.text)))
    return Analysis(
        project.with_texts({file.path: spliced(Span(file, 0, len(file.text)), edits)}),
        analysis.counts,
    )


def _gist(analysis: Analysis, loop: Node) -> object:
    report = analysis.report(loop)
    blocking = {(d.variable, d.kind, d.sink_line) for d in report.dependences if not d.removable}
    return report.verdict, blocking
