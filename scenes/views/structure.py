"""The program structure view: flow along x, parallelism along y, loop depth downward."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import sqrt
from os.path import basename
from statistics import fmean
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.frontends import ir
from naraview.scenes.layers import Layer, boxes, labels, lines, planes, rings
from naraview.scenes.model import Axes, Camera, LegendEntry, Point, Scene
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.trips import constant_trips, trips_text
from naraview.scenes.views.wording import listed, node_table, place_of

COPIES, COPIES_AMONG_MANY = (5, 3, 2), (3, 2)
"""The most copies of a body, for the outermost parallel loop of a nest and those inside it."""
_CAMERA = Camera(azimuth=-19.0, elevation=25.0)
_ASPECT = 1.6
_LOOP_ROOM = 3.6
"""The least x that a loop takes, so that its label has room."""
_SPREAD_ROOM, _NEST_ROOM = 0.5, 2.2
_LANE = 2.3
_WORDY_LOOPS, _CROWDED_LOOPS = 26, 60
_ROOMY_STATEMENTS, _THINNEST = 64, 0.15
"""The statements of a longer routine become slices, so that its loops stay large."""


class _Copy(NamedTuple):
    node: Node
    position: Point
    ghost: bool
    first: bool
    """The one nearest the viewer, which is labelled."""


class _Link(NamedTuple):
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
    x: dict[Node, float] = field(default_factory=dict)
    copies: dict[Node, int] = field(default_factory=dict)
    lanes: dict[Node, int] = field(default_factory=dict)
    """How many rows along y a subtree takes."""

    def __post_init__(self) -> None:
        self.length = self._measure(self.top, 0.0, 0)
        deepest = max(len(node.enclosing_loops) for node in self.top.walk())
        self.depth = deepest + (self.top.kind is Kind.ROOT)

    def _measure(self, node: Node, start: float, spread_loops: int) -> float:
        verdict = self.verdicts.get(node)
        spreads = verdict is not None and verdict.approved
        most = (*self.most_copies[spread_loops:], 1)[0] if spreads else 1
        self.copies[node] = max(1, min(most, constant_trips(node) or most))
        margin = (
            max(_LOOP_ROOM - (node.last_id - node.id) * self.pitch, 0.6) / 2 if node.children else 0
        )
        margin += _SPREAD_ROOM * (spreads and not spread_loops)
        end = start + margin
        for child in node.children:
            end = self._measure(child, end, spread_loops + spreads)
        self.x[node] = fmean(self.x[child] for child in node.children) if node.children else start
        widest = max((self.lanes[child] for child in node.children), default=1)
        self.lanes[node] = max(self.copies[node] * widest, 2 if node.children else 1)
        if spreads and not spread_loops and len(node.loops()) > 1:
            margin += _NEST_ROOM
        return end + margin if node.children else start + self.pitch


class _Drawing:
    def __init__(self, drop: float, dim_branching: bool) -> None:
        self.copies: list[_Copy] = []
        self.links: list[_Link] = []
        self._drop = drop
        self._dim_branching = dim_branching

    def add(self, tree: _Tree, node: Node, at: Point, ghost: bool, first: bool) -> None:
        """`at` holds the tree's own x, and this copy's y and z."""
        left, y, z = at
        dim = self._dim_branching and node.kind is Kind.LOOP and _holds_branch(node)
        here = (left + tree.x[node], y, z)
        self.copies.append(_Copy(node, here, ghost or dim, first))
        if not node.children:
            return
        count, verdict = tree.copies[node], tree.verdicts.get(node)
        pitch = _LANE * tree.lanes[node] / count * _lane_scale(tree.lanes[tree.top])
        colour = str(verdict) if verdict and count > 1 else "line"
        ends = [left + tree.x[node.children[end]] for end in (0, -1)]
        for number in range(count):
            row, below = y + (number - (count - 1) / 2) * pitch, z - self._drop
            faint = ghost or dim or (verdict is Verdict.FIXABLE and number != count // 2)
            self.links.append(_Link(here, (here[0], row, below), colour, node.id, faint))
            self.links.append(
                _Link((ends[0], row, below), (ends[1], row, below), "line", node.id, faint)
            )
            leading = first and number == (count // 2 if verdict is Verdict.FIXABLE else 0)
            for child in node.children:
                self.add(tree, child, (left, row, below), faint, leading)


def structure_scene(
    analysis: Analysis,
    tops: Sequence[Node],
    options: ViewOptions = DEFAULTS,
    selected: Node | None = None,
) -> Scene:
    """Routines or nests side by side, in as many rows as suit the picture."""
    loops = [loop for top in tops for loop in top.loops()]
    verdicts = {loop: analysis.report(loop).verdict for loop in loops if options.verdicts}
    longest = max(top.last_id - top.id for top in tops)
    pitch = float(np.clip(_ROOMY_STATEMENTS / max(longest, 1), _THINNEST, 1))
    copies = COPIES if len(loops) <= _WORDY_LOOPS else COPIES_AMONG_MANY
    trees = [_Tree(top, verdicts, pitch, copies) for top in tops]
    drawing, unit = _arrange(trees, options)
    layers = {
        "selection": _selection(drawing.copies, selected, unit),
        "links": _links(drawing.links),
        "nodes": _nodes(drawing.copies, unit, pitch),
        **_captions(drawing.copies, verdicts, unit, selected),
    }
    counts = Counter(verdicts.values())
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    files = listed(basename(top.span.file.path) for top in tops)
    return Scene(
        layers,
        node_table(node for top in tops for node in top.walk()),
        title=f"Program structure of {tops[0].name if len(tops) == 1 else files}",
        subtitle=f"{len(loops)} loop{'s' * (len(loops) != 1)}{f': {tally}' if tally else ''}",
        notes=(f"Selected: {place_of(selected)}",) if selected else (),
        legend=_legend(set(counts), options),
        axes=Axes("program flow", "parallelism", "loop nesting, root on top"),
        camera=_CAMERA if len(loops) <= _CROWDED_LOOPS else _CAMERA._replace(azimuth=-9.0),
    ).without(options.hide)


def _arrange(trees: list[_Tree], options: ViewOptions) -> tuple[_Drawing, float]:
    """The drawing, and the size of a loop's node, which grows with the picture."""
    gap, drop = 3.0, 6.0
    area = sum((tree.length + gap) * (tree.depth + 1.6) * drop for tree in trees)
    width = max([sqrt(area * _ASPECT) * 1.25, *(tree.length for tree in trees)])
    rows: list[list[_Tree]] = [[]]
    for tree in trees:
        if rows[-1] and sum(t.length + gap for t in rows[-1]) + tree.length > width:
            rows.append([])
        rows[-1].append(tree)
    width = max(sum(tree.length + gap for tree in row) for row in rows)
    levels = [max((tree.depth for tree in row), default=0) + 1.3 for row in rows]
    drop = max(drop, min(width / _ASPECT / 1.2 / sum(levels), width / 7))
    drawing, z = _Drawing(drop, options.dim_branching), 0.0
    for row, height in zip(rows, levels, strict=True):
        left = 0.0
        for tree in row:
            drawing.add(tree, tree.top, (left, 0.0, z), False, True)
            left += tree.length + gap
        z -= height * drop
    return drawing, float(np.clip(width / 65, 0.95, 1.9))


def _lane_scale(lanes: int) -> float:
    """Rows close up in a nest that has many."""
    return max(min(1.0, 8 / lanes), 0.5)


def _nodes(copies: list[_Copy], unit: float, pitch: float) -> Layer:
    sizes = {Kind.ROOT: 1.25 * unit, Kind.LOOP: unit}
    statement = (0.66 * pitch, 0.66 * max(unit, 1), 0.66 * max(unit, 1))
    return boxes(
        [copy.position for copy in copies],
        [(sizes[c.node.kind],) * 3 if c.node.kind in sizes else statement for c in copies],
        [_category(copy.node) for copy in copies],
        htg=[copy.node.id for copy in copies],
        ghost=[copy.ghost for copy in copies],
        keep=[bool(copy.node.children) for copy in copies],
    )


def _category(node: Node) -> str:
    """A statement that uses a function is a call too."""
    uses = (isinstance(part, ir.Call) for part in ir.subexpressions(*node.expressions))
    return str(Kind.CALL if node.kind is Kind.STATEMENT and any(uses) else node.kind)


def _links(links: list[_Link]) -> Layer:
    start, end, category, htg, ghost = zip(*links, strict=True) if links else [()] * 5
    return lines(start, end, category, htg=htg, ghost=ghost, width=1.2)


def _captions(
    copies: list[_Copy], verdicts: dict[Node, Verdict], unit: float, selected: Node | None
) -> dict[str, Layer]:
    shown = [copy for copy in copies if copy.first and copy.node.kind in (Kind.ROOT, Kind.LOOP)]
    shown.sort(key=lambda c: (c.node is not selected, c.node.kind is Kind.LOOP, -c.position[2]))
    judged = [copy for copy in copies if copy.node in verdicts]
    loops = sum(copy.node.kind is Kind.LOOP for copy in shown)
    crowded = loops > _CROWDED_LOOPS
    if crowded:
        shown = [copy for copy in shown if copy.node is selected or not copy.node.enclosing_loops]
    is_root = np.array([copy.node.kind is Kind.ROOT for copy in shown])
    return {
        "verdicts": rings(
            [copy.position for copy in judged],
            1.05 * unit,
            [str(verdicts[copy.node]) for copy in judged],
            htg=[copy.node.id for copy in judged],
            ghost=[copy.ghost for copy in judged],
        ),
        "labels": labels(
            [copy.position for copy in shown],
            [_caption(copy.node, verdicts.get(copy.node), loops) for copy in shown],
            [str(verdicts.get(copy.node, "text")) for copy in shown],
            side=[_side(copy.node, verdicts, crowded) for copy in shown],
            size=(1.6 * unit, 1.2 * unit, 1.2 * unit),
            scale=np.where(is_root, 1.1, 0.8),
            face=np.where(is_root, "bold", "sans"),
            htg=[copy.node.id for copy in shown],
            ghost=[copy.ghost for copy in shown],
        ),
    }


def _side(node: Node, verdicts: dict[Node, Verdict], crowded: bool) -> str:
    """Above a repeated loop stand its copies. In a crowd, labels at the side do not pile up."""
    if crowded and node.kind is Kind.LOOP:
        return "right"
    loop = node.parent
    if loop and loop in verdicts and verdicts[loop].approved and node is loop.children[-1]:
        return "right"
    return "above"


def _caption(node: Node, verdict: Verdict | None, loops: int) -> str:
    if node.kind is Kind.ROOT:
        return node.name
    place = f"{node.name.rpartition('/')[2].partition('.')[0]}:{node.line}"
    if verdict is None or loops > _WORDY_LOOPS:
        return place
    trips = f"\N{MULTIPLICATION SIGN}{trips_text(node)}" if verdict.approved else ""
    if loops > _WORDY_LOOPS / 2:
        return f"{place}\n{verdict}\n{trips}".rstrip()
    return f"{f'{place} {trips}'.rstrip()}\n{verdict}"


def _selection(copies: list[_Copy], selected: Node | None, unit: float) -> Layer:
    """A pad under the selected loop's body."""
    body = [copy.position for copy in copies if selected and copy.node.parent is selected]
    if selected is None or not body:
        return planes([], 0, "selection")
    low, high = np.min(body, axis=0), np.max(body, axis=0)
    centre, size = (low + high) / 2 - (0, 0, unit / 2), high - low + 2.2 * unit
    return planes([centre], [size], "selection", opacity=0.14, outline=1.5, htg=selected.id)


def _legend(verdicts: set[Verdict], options: ViewOptions) -> tuple[LegendEntry, ...]:
    meanings = {Verdict.PARALLEL: "parallel (spread)", Verdict.FIXABLE: "fixable (faint spread)"}
    return (
        LegendEntry("loop", "routine, loop (index:line)"),
        *(LegendEntry(kind, kind) for kind in ("branch", "call", "statement")),
        *(LegendEntry(str(v), meanings.get(v, str(v)), "ring") for v in Verdict if v in verdicts),
        *([LegendEntry("loop", "holds a branch", ghost=True)] if options.dim_branching else []),
    )


def _holds_branch(loop: Node) -> bool:
    return any(node.kind is Kind.BRANCH for node in loop.walk())
