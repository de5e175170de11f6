"""Where the nodes of the structure view stand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Kind, Node
from naraview.analysis.verdict import Verdict
from naraview.scenes.model import Point
from naraview.scenes.views.structure.trips import constant_trips

_COPIES, _COPIES_AMONG_MANY, _FEW_LOOPS = (5, 3), (3, 3, 2), 13
"""The most copies of a body, for the outermost parallel loop of a nest and those inside it."""
SPREAD = (Verdict.PARALLEL, Verdict.FIXABLE)
_ASPECT = 1.6
_FONTS_ACROSS, _FONTS_DOWN = 70, 46
"""About how many font sizes the picture holds."""
_GAP, _LEAST_DROP, _LEVEL_FONTS = 3.0, 6.0, 2.2
_MOST_SHRINKING = 1.15
"""Beyond this, labels give way rather than make the things smaller."""
_DOWN_BY_DEPTH, _ASIDE_BY_DEPTH = 0.45, 0.3
"""How far the default camera shifts a point for each unit of y."""
_LOOP_ROOM = 3.6
"""The least x that a loop takes, so that its label has room."""
_SPREAD_ROOM, _NEST_ROOM = 0.5, 2.2
_LANE = 2.3
_ROOMY_STATEMENTS, _THINNEST = 64, 0.15
"""The statements of a longer routine become slices, so that its loops stay large."""


class Copy(NamedTuple):
    node: Node
    position: Point
    ghost: bool
    first: bool
    """The one nearest the viewer, which is labelled."""


class Link(NamedTuple):
    start: Point
    end: Point
    category: str
    htg: int
    ghost: bool


@dataclass
class _Tree:
    """One routine or nest, laid out from x = 0."""

    top: Node
    verdicts: dict[Node, Verdict]
    pitch: float
    """The x that a statement takes."""
    most_copies: tuple[int, ...]
    name: float
    """The width of its label, in font sizes."""
    x: dict[Node, float] = field(default_factory=dict)
    copies: dict[Node, int] = field(default_factory=dict)
    lanes: dict[Node, int] = field(default_factory=dict)
    """How many rows along y a subtree takes."""

    def __post_init__(self) -> None:
        self.length = self._measure(self.top, 0.0, 0)
        deepest = max(len(node.enclosing_loops) for node in self.top.walk())
        self.depth = deepest + (self.top.kind is Kind.ROOT)
        lanes = self.lanes[self.top]
        self.breadth = _LANE * lanes * _lane_scale(lanes) * (lanes > 2)

    def room(self, font: float) -> tuple[float, float]:
        """How far it reaches before its start, and its whole width, with its label."""
        middle, half, aside = self.x[self.top], self.name * font / 2, self.breadth * _ASIDE_BY_DEPTH
        before = max(half - middle, aside / 2)
        return before, before + max(self.length + aside / 2, middle + half)

    def _measure(self, node: Node, start: float, spread_loops: int) -> float:
        verdict = self.verdicts.get(node)
        spreads = verdict in SPREAD
        most = (*self.most_copies[spread_loops:], 1)[0] if spreads else 1
        self.copies[node] = max(1, min(most, constant_trips(node) or most))
        room = _LOOP_ROOM * max(self.pitch * 0.8, 1)
        margin = max(room - (node.last_id - node.id) * self.pitch, 0.6) / 2 if node.children else 0
        margin += _SPREAD_ROOM * (spreads and not spread_loops)
        end = start + margin
        for child in node.children:
            end = self._measure(child, end, spread_loops + spreads)
        self.x[node] = fmean(self.x[child] for child in node.children) if node.children else start
        widest = max((self.lanes[child] for child in node.children), default=1)
        if verdict is Verdict.FIXABLE:
            widest = min(widest, widest // 2 + 1)  # only one copy spreads further
        self.lanes[node] = max(self.copies[node] * widest, 2 if node.children else 1)
        if spreads and not spread_loops and len(node.loops()) > 1:
            margin += _NEST_ROOM
        return end + margin if node.children else start + self.pitch


class Drawing:
    def __init__(self, plan: "_Plan", pitch: float, dim_branching: bool) -> None:
        self.unit = float(np.clip(plan.width / 65, 0.95, 1.9))
        """The size of a loop's node, which grows with the picture."""
        self.pitch, self.rows = pitch, len(plan.rows)
        self.copies: list[Copy] = []
        self.links: list[Link] = []
        self._drop = plan.drop
        self._dim_branching = dim_branching

    def add(
        self, tree: _Tree, node: Node, at: Point, ghost: bool, first: bool, echo: bool = False
    ) -> None:
        """`at` holds the tree's x and this copy's y and z. An `echo` lies in a faint copy."""
        left, y, z = at
        dim = self._dim_branching and node.kind is Kind.LOOP and _holds_branch(node)
        ghost = echo if node.kind is Kind.LOOP else ghost  # a loop without a branch stands out
        here = (left + tree.x[node], y, z)
        self.copies.append(Copy(node, here, ghost or dim, first))
        if not node.children:
            return
        count, verdict = 1 if echo else tree.copies[node], tree.verdicts.get(node)
        pitch = _LANE * tree.lanes[node] / count * _lane_scale(tree.lanes[tree.top])
        colour = str(verdict) if verdict and count > 1 else "line"
        ends = [left + tree.x[node.children[end]] for end in (0, -1)]
        for number in range(count):
            row, below = y + (number - (count - 1) / 2) * pitch, z - self._drop
            aside = echo or (verdict is Verdict.FIXABLE and number != count // 2)
            faint = ghost or dim or aside
            self.links.append(Link(here, (here[0], row, below), colour, node.id, faint))
            self.links.append(
                Link((ends[0], row, below), (ends[1], row, below), "line", node.id, faint)
            )
            leading = first and number == (count // 2 if verdict is Verdict.FIXABLE else 0)
            for child in node.children:
                self.add(tree, child, (left, row, below), faint, leading, aside)


def lay_out(
    tops: Mapping[Node, float], verdicts: dict[Node, Verdict], dim_branching: bool
) -> Drawing:
    """Each top comes with the width of its label, in font sizes."""
    longest = max(top.last_id - top.id for top in tops)
    pitch = float(np.clip(_ROOMY_STATEMENTS / max(longest, 1), _THINNEST, 1 if longest > 20 else 2))
    deep = any(
        sum(verdicts.get(o) in SPREAD for o in (*loop.enclosing_loops, loop)) > 2
        for loop in verdicts
    )
    copies = _COPIES_AMONG_MANY if deep or len(verdicts) > _FEW_LOOPS else _COPIES
    trees = [_Tree(top, verdicts, pitch, copies, name) for top, name in tops.items()]
    # The size of labels follows from the picture's, which must leave room for them.
    plan = bare = _plan(trees, 0.0)
    for _ in range(3):
        plan = _plan(trees, min(plan.needed_font, bare.needed_font * _MOST_SHRINKING))
    drawing, z = Drawing(plan, pitch, dim_branching), 0.0
    for row, height in zip(plan.rows, plan.heights, strict=True):
        left = 0.0
        for tree in row:
            before, width = tree.room(plan.font)
            drawing.add(tree, tree.top, (left + before, 0.0, z), False, True)
            left += width + _GAP
        z -= height
    return drawing


class _Plan(NamedTuple):
    font: float
    """The scene units that a font size is taken to cover."""
    rows: list[list[_Tree]]
    heights: list[float]
    width: float
    drop: float
    """From one level to the next."""

    @property
    def needed_font(self) -> float:
        return max(self.width / _FONTS_ACROSS, sum(self.heights) / _FONTS_DOWN)


def _plan(trees: list[_Tree], font: float) -> _Plan:
    drop = max(_LEAST_DROP, _LEVEL_FONTS * font)
    widths = [tree.room(font)[1] + _GAP for tree in trees]
    area = sum(width * (t.depth + 1.6) * drop for t, width in zip(trees, widths, strict=True))
    limit = max([sqrt(area * _ASPECT) * 1.25, *widths])
    rows: list[list[_Tree]] = [[]]
    used = [0.0]
    for tree, width in zip(trees, widths, strict=True):
        if rows[-1] and used[-1] + width - _GAP > limit:
            rows.append([])
            used.append(0.0)
        rows[-1].append(tree)
        used[-1] += width
    levels = sum(max(tree.depth for tree in row) + 1.3 for row in rows)
    drop = max(drop, min(max(used) / _ASPECT / 1.2 / levels, max(used) / 7))
    heights = [
        max((tree.depth + 1.3) * drop + tree.breadth * _DOWN_BY_DEPTH / 2 for tree in row)
        for row in rows
    ]
    return _Plan(font, rows, heights, max(used), drop)


def _lane_scale(lanes: int) -> float:
    """Rows close up in a nest that has many."""
    return max(min(1.0, 8 / lanes), 0.5)


def _holds_branch(loop: Node) -> bool:
    return any(node.kind is Kind.BRANCH for node in loop.walk())
