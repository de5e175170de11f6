"""The references to mark in the source."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.verdict import Dependence, LoopReport
from naraview.engine.picking import Pick
from naraview.frontends.source import SourceFile, Span
from naraview.scenes.views.wording import BAR_OF

_ACCESSES = {"flow": ("write", "read"), "anti": ("read", "write"), "output": ("write", "write")}
_KINDS = {bar: kind for kind, bar in BAR_OF.items()}


class Reference(NamedTuple):
    span: Span
    access: str
    """`read` or `write`."""


def references_of(dependence: Dependence, files: Mapping[str, SourceFile]) -> list[Reference]:
    ends = zip((dependence.source, dependence.sink), _ACCESSES[dependence.kind], strict=True)
    return [Reference(Span(files[at.file], at.start, at.end), access) for at, access in ends]


def references_of_bar(
    category: str,
    variable: str,
    ends: tuple[Node, Node],
    report: LoopReport | None,
    files: Mapping[str, SourceFile],
) -> list[Reference]:
    """The references themselves where the verdict names them, else their statements."""
    kind = _KINDS[category]
    for known in report.dependences if report else ():
        same_ends = (known.source.htg, known.sink.htg) == (ends[0].id, ends[1].id)
        if same_ends and (known.kind, known.variable) == (kind, variable):
            return references_of(known, files)
    return [Reference(head_of(end), how) for end, how in zip(ends, _ACCESSES[kind], strict=True)]


def variable_of(pick: Pick) -> str:
    """Of a cube, a bar or a cell of the map."""
    return str(
        pick.details.get("variable") or re.split(r"[(\[]", pick.details.get("element", ""))[0]
    )


def head_of(node: Node) -> Span:
    """A statement, or the first line of something that holds others."""
    span = node.span
    if not node.children:
        return span
    return span._replace(
        end=span.file.line_starts[span.line - 1] + len(span.file.line_text(span.line))
    )
