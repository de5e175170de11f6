"""What the views say of nodes and verdicts."""

from collections.abc import Iterable, Sequence
from os.path import basename
from textwrap import shorten

from naraview.analysis.htg import Kind, Node
from naraview.analysis.sentences import clauses, summary
from naraview.analysis.verdict import LoopReport, Verdict
from naraview.scenes import model
from naraview.scenes.layers import NO_NODE

_LONGEST_CAUSE = 110
BAR_OF = {"flow": "lifetime", "anti": "anti", "output": "output"}
"""The category that draws each kind of dependence."""
_SHAPES = {
    Verdict.PARALLEL: "\N{BLACK CIRCLE}",
    Verdict.FIXABLE: "\N{BLACK UP-POINTING TRIANGLE}",
    Verdict.SERIAL: "\N{BLACK SQUARE}",
    Verdict.UNKNOWN: "\N{BLACK DIAMOND}",
}
MEANINGS = {"flow": "passes a value", "anti": "reads before", "output": "writes before"}


def node_table(nodes: Iterable[Node]) -> list[model.Node]:
    """The scene's rows for these nodes and their ancestors."""
    found: dict[int, Node] = {}
    for member in nodes:
        node: Node | None = member
        while node is not None and node.id not in found:
            found[node.id] = node
            node = node.parent
    return [_row(found[key]) for key in sorted(found)]


def title_of(node: Node) -> str:
    return node.text if node.kind is Kind.ROOT else f"{node.routine.name}: {squeezed(node.text)}"


def place_of(node: Node) -> str:
    return f"{basename(node.span.file.path)}:{node.line}"


def short_name(loop: Node) -> str:
    """As `k:54`."""
    return f"{loop.name.rpartition('/')[2].partition('.')[0]}:{loop.line}"


def squeezed(text: str, longest: int | None = None) -> str:
    line = " ".join(text.split())
    return line if longest is None or len(line) <= longest else f"{line[: longest - 1]}…"


def listed(names: Iterable[str], most: int = 4) -> str:
    items = list(dict.fromkeys(names))
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def verdict_word(verdict: Verdict) -> str:
    """With its shape, which tells it from the others without a colour."""
    return f"{_SHAPES[verdict]} {verdict}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def span_text(nodes: Sequence[Node], *, deep: bool = True) -> str:
    """What stands for some statements that are folded away."""
    members = [member for node in nodes for member in node.walk()] if deep else nodes
    first, last = min(node.line for node in members), max(node.line for node in members)
    count = len(members)
    lines = f"lines {first} to {last}" if last > first else f"line {first}"
    return f"\N{VERTICAL ELLIPSIS} {lines}: {counted(count, 'statement')}"


def remedies_in_brief(report: LoopReport) -> str:
    rest = len(report.remedies[3:])
    return ", ".join(clauses(report.remedies[:3])) + f" and {rest} more" * bool(rest)


def verdict_line(report: LoopReport) -> str:
    """The verdict with its cause or its cure, in a few words."""
    if report.verdict.approved:
        cause = remedies_in_brief(report)
    else:
        cause = shorten(summary(report), _LONGEST_CAUSE, placeholder="…")
    return f"{report.verdict}: {cause}" if cause else str(report.verdict)


def _row(node: Node) -> model.Node:
    span, parent = node.span, node.parent.id if node.parent else NO_NODE
    where = (span.file.path, span.line, span.end_line, span.start, span.end)
    return model.Node(node.id, parent, node.name, squeezed(node.text), *where)
