"""Where the user is in the sources, and how that place is found again after an edit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import LoopReport
from naraview.api.document.texts import moved_lines
from naraview.frontends.source import SourceFile
from naraview.scenes.views.blocker import Blocker, blocker_of
from naraview.scenes.views.source import owners_of_lines


class Spot(NamedTuple):
    """A place to go to. Its nodes may be those of an earlier text."""

    path: str
    level: Node | None = None
    """The open loop or routine."""
    selected: Node | None = None
    line: int = 0
    """Without a level: open what holds this line, or else the file's first routine."""


@dataclass(frozen=True, eq=False)
class Location:
    """A spot in one analysis. All but `analysis` may be read while the worker runs."""

    analysis: Analysis
    path: str
    file: SourceFile | None
    """None if it could not be opened."""
    roots: Sequence[Node] = ()
    """Of the routines that have statements in the file."""
    level: Node | None = None
    selected: Node | None = None
    report: LoopReport | None = None
    blocker: Blocker | None = None

    @property
    def loop(self) -> Node | None:
        return self.level if self.level and self.level.kind is Kind.LOOP else None

    @property
    def home(self) -> str:
        """The file of the open routine, which may include the one that is shown."""
        return self.level.routine.span.file.path if self.level else self.path

    def node_on(self, line: int) -> Node | None:
        return self._owners.get(line)

    @cached_property
    def _owners(self) -> dict[int, Node]:
        nodes = [node for root in self.roots for node in root.walk() if node.span.file is self.file]
        return owners_of_lines(nodes)


def level_of(node: Node) -> Node:
    return node if node.kind is Kind.LOOP or node.parent is None else node.parent


def location_of(analysis: Analysis, spot: Spot) -> Location:
    homes = {spot.path, spot.level.routine.span.file.path if spot.level else spot.path}
    routines = [routine for routine in analysis.project.routines if routine.span.file.path in homes]
    roots = [analysis.htg(routine) for routine in routines]
    file = analysis.project.files.get(spot.path)
    level = carried(spot.level, roots) if spot.level else None
    selected = carried(spot.selected, roots) if spot.selected and level else None
    if level is None and roots:
        selected = Location(analysis, spot.path, file, roots).node_on(spot.line)
        level = level_of(selected) if selected else next(filter(Node.loops, roots), roots[0])
    if level and selected and not level.holds(selected):
        selected = level
    report = analysis.report(level) if level and level.kind is Kind.LOOP else None
    blocker = blocker_of(analysis, level) if level and report else None
    return Location(analysis, spot.path, file, roots, level, selected, report, blocker)


def carried(node: Node, roots: Iterable[Node]) -> Node | None:
    """What has become of a node: found by its line, then by its name, else what is around it."""
    if node.parent is None:
        return _likest(node, list(roots))
    if (parent := carried(node.parent, roots)) is None:
        return None
    top = parent
    while top.parent:
        top = top.parent
    kin = [other for other in top.walk() if other.kind is node.kind]
    return _likest(node, kin) or parent


def _likest(node: Node, others: list[Node]) -> Node | None:
    if node in others:
        return node
    old = node.span.file
    others = [other for other in others if other.span.file.path == old.path]
    if not others:
        return None
    line = moved_lines(old.text, others[0].span.file.text).get(node.line)
    there = [other for other in others if other.line == line]
    return next((other for other in there or others if other.name == node.name), None) or next(
        iter(there), None
    )
