"""The control-flow view: one level of the task graph, with each inner loop folded to a node."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pygraphviz

from naraview.analysis.htg import End, Kind, Node
from naraview.analysis.program import Analysis
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Layer, paths, planes, text
from naraview.scenes.model import LegendEntry, Scene
from naraview.scenes.views.blocker import Blocker, blocker_of
from naraview.scenes.views.layered import POINTS, add_box, point, route
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.wording import (
    counted,
    node_table,
    place_of,
    span_text,
    squeezed,
    title_of,
    verdict_line,
    verdict_word,
)

MOST_BOXES = 300
"""Above this, statements that simply follow each other share a box, and the layout is rougher."""
_TEXT_WIDTH, _MOST_LINES, _PADDING = 27.0, 4, 0.7
_LABEL_HEIGHT = 0.85
_HEAD = "head"
_LONG_BODY, _KEPT_OF_LONG_BODY = 18, 10


class _Line(NamedTuple):
    number: str
    text: str
    category: str
    node: Node


@dataclass
class _Box:
    node: Node
    category: str
    lines: list[_Line]
    round: bool = False

    @cached_property
    def gutter(self) -> float:
        return max(
            fonts.width(f"{line.number} " * bool(line.number), "mono") for line in self.lines
        )

    @cached_property
    def size(self) -> tuple[float, float]:
        width = self.gutter + max(fonts.width(line.text, "mono") for line in self.lines)
        return width + 2 * _PADDING, len(self.lines) * fonts.LINE_HEIGHT + _PADDING


class _Arc(NamedTuple):
    source: str
    target: str
    label: str
    htg: int


def cfg_scene(analysis: Analysis, level: Node, options: ViewOptions = DEFAULTS) -> Scene:
    judged = options.verdicts and level.kind is Kind.LOOP
    blocker = blocker_of(analysis, level) if judged else None
    kept = _kept(level, blocker) if level.kind is Kind.LOOP and not options.full else None
    boxes, names = _boxes(analysis, level, options, kept)
    blamed = _blame(boxes, names, blocker) if blocker else []
    arcs = _arcs(level, names)
    again = "next iteration" if level.kind is Kind.LOOP else "return"
    for end, words in {End.NEXT: again, End.OUT: "leave the loop", End.STOP: "stop"}.items():
        if any(arc.target == end.value for arc in arcs):
            boxes[end.value] = _Box(level, "neutral", [_Line("", words, "muted", level)], True)
    graph = _laid_out(boxes, arcs)
    centres = {name: point(graph.get_node(name).attr["pos"]) for name in boxes}
    marks = _blocker_layers(boxes, centres, blamed, blocker) if blocker else {}
    kinds = {box.category for box in boxes.values()}
    meanings = {"loop": "loop (inner ones folded)", "branch": "branch", "call": "call"}
    return Scene(
        {**_arc_layers(graph, arcs), **_box_layers(boxes, centres), **marks},
        node_table(level.walk()),
        title=f"Control flow of {title_of(level)}",
        subtitle=verdict_line(analysis.report(level)) if judged else "",
        tone=str(analysis.report(level).verdict) if judged else "muted",
        notes=(place_of(level),),
        legend=(
            *(
                LegendEntry(kind, words, "plane")
                for kind, words in meanings.items()
                if kind in kinds
            ),
            LegendEntry("statement", "statement", "plane"),
            LegendEntry("line", "flow of control", "line"),
        ),
        flat=True,
    ).without(options.hide)


def _boxes(
    analysis: Analysis, level: Node, options: ViewOptions, kept: set[Node] | None
) -> tuple[dict[str, _Box], dict[Node, str]]:
    """The boxes by name, and the name of each child's box. Those not `kept` are folded."""
    boxes = {_HEAD: _Box(level, str(level.kind), _lines(level), True)}
    names: dict[Node, str] = {}
    joined = _runs_on(level) if len(level.children) > MOST_BOXES else set()
    name = _HEAD
    for is_kept, some in groupby(level.children, lambda node: kept is None or node in kept):
        if not is_kept and len(run := list(some)) > 1:
            boxes[str(run[0].id)] = _Box(
                run[0], "neutral", [_Line("", span_text(run), "muted", run[0])]
            )
            names |= dict.fromkeys(run, str(run[0].id))
    for node in level.children:
        if node in names:
            continue
        if node not in joined or kept is not None:
            name = str(node.id)
            boxes[name] = _Box(node, str(node.kind), [])
        names[node] = name
        boxes[name].lines += _lines(node)
        if node.kind is Kind.LOOP:
            count = node.last_id - node.id
            verdict = analysis.report(node).verdict if options.verdicts else None
            words = counted(count, "statement") + (f", {verdict_word(verdict)}" if verdict else "")
            boxes[name].lines.append(_Line("", words, str(verdict or "muted"), node))
    return boxes, names


def _kept(loop: Node, blocker: Blocker | None) -> set[Node] | None:
    """Of a long body: the blocker with its neighbours, then ways out, inner loops and the start."""
    body = loop.children
    if len(body) <= _LONG_BODY:
        return None
    ends = blocker.nodes if blocker else []
    blamed = [at for at, node in enumerate(body) if any(map(node.holds, ends))]
    near = [node for at in blamed for node in body[max(at - 1, 0) : at + 2]]
    leaving = [node for node in body if any(edge.target is End.OUT for edge in node.edges)]
    inner = [node for node in body if node.children]
    return set(list(dict.fromkeys([*near, *leaving[:2], *inner, *body]))[:_KEPT_OF_LONG_BODY])


def _blame(boxes: dict[str, _Box], names: dict[Node, str], blocker: Blocker) -> list[str]:
    """Write each end of the blocker into the folded loop that holds it. Returns the ends' boxes."""
    blamed = []
    for end in blocker.ends:
        name = next((name for node, name in names.items() if node.holds(end.node)), _HEAD)
        if end.node is not boxes[name].node:
            words = fonts.wrap(f"line {end.line}: {end.action}", _TEXT_WIDTH, "mono", 3)
            boxes[name].lines += [_Line("", part, blocker.tone, boxes[name].node) for part in words]
        blamed.append(name)
    return blamed


def _blocker_layers(
    boxes: dict[str, _Box], centres: dict[str, Array], blamed: list[str], blocker: Blocker
) -> dict[str, Layer]:
    """A frame around each box in the way, and the callout above the graph."""
    x, top = centres[_HEAD] + (0, boxes[_HEAD].size[1] / 2 + 0.6)
    lines = blocker.callout().split("\n")
    rows = [(x, top + (len(lines) - row) * fonts.LINE_HEIGHT) for row in range(len(lines))]
    return {
        "blocker": planes(
            [centres[name] for name in blamed],
            [np.add(boxes[name].size, 0.5) for name in blamed],
            blocker.tone,
            opacity=0,
            outline=3,
            corner=0.4,
            htg=[boxes[name].node.id for name in blamed],
        ),
        "callout": text(rows, lines, blocker.tone, align=0.5, face="bold"),
    }


def _runs_on(level: Node) -> set[Node]:
    """The plain statements that only the plain statement before them reaches."""
    ways_in = Counter([*level.entries, *(e.target for node in level.children for e in node.edges)])
    plain = (Kind.STATEMENT, Kind.CALL)
    return {
        node
        for before, node in pairwise(level.children)
        if before.kind in plain and node.kind in plain and ways_in[node] == 1
        if [edge.target for edge in before.edges] == [node]
    }


def _lines(node: Node) -> list[_Line]:
    words = squeezed(node.text)
    if fonts.width(words, "mono") > _TEXT_WIDTH and not {"'", '"'} & set(words):
        words = words.replace("( ", "(").replace(" )", ")")
    wrapped = fonts.wrap(words, _TEXT_WIDTH, "mono", _MOST_LINES) or [""]
    return [_Line("" if row else str(node.line), w, "text", node) for row, w in enumerate(wrapped)]


def _arcs(level: Node, names: dict[Node, str]) -> list[_Arc]:
    is_loop = level.kind is Kind.LOOP
    # Several arcs back to the head would tangle, so they meet in a box first.
    lone = sum(edge.target is End.NEXT for node in level.children for edge in node.edges) <= 1
    again = _HEAD if is_loop and lone else End.NEXT.value
    arcs = [_Arc(_HEAD, names[entry], "", level.id) for entry in level.entries]
    arcs = arcs or [_Arc(_HEAD, again, "", level.id)]
    for node in level.children:
        for target, label, _ in node.edges:
            name = names[target] if isinstance(target, Node) else target.value
            if name != names[node]:
                arcs.append(
                    _Arc(names[node], again if target is End.NEXT else name, label, node.id)
                )
    if is_loop and not lone:
        arcs.append(_Arc(again, _HEAD, "", level.id))
    if is_loop and level.expressions:
        arcs.append(_Arc(_HEAD, End.OUT.value, "done", level.id))
    return list({arc[:3]: arc for arc in reversed(arcs)}.values())[::-1]


def _laid_out(boxes: dict[str, _Box], arcs: list[_Arc]) -> pygraphviz.AGraph:
    graph = pygraphviz.AGraph(directed=True, strict=False, nodesep=0.3, ranksep=0.22)
    if len(boxes) > MOST_BOXES:
        graph.graph_attr.update(nslimit=2, mclimit=0.2, splines="polyline")
    for name, box in boxes.items():
        add_box(graph, name, box.size)
    for key, arc in enumerate(arcs):
        room = {"label": _blank(arc.label)} if arc.label else {}
        backward = arc.target == _HEAD
        ends = (arc.target, arc.source) if backward else (arc.source, arc.target)
        graph.add_edge(*ends, key=str(key), dir="none", weight=0 if backward else 4, **room)
    graph.layout("dot")
    return graph


def _blank(label: str) -> str:
    """An empty table of a label's size. To measure text, Graphviz would load its own fonts."""
    width, height = (fonts.width(label) * _LABEL_HEIGHT + 1) * POINTS, POINTS
    size = f'FIXEDSIZE="TRUE" WIDTH="{width:.0f}" HEIGHT="{height:.0f}"'
    return f'<<TABLE BORDER="0" CELLPADDING="0" CELLSPACING="0" {size}><TR><TD></TD></TR></TABLE>>'


def _box_layers(boxes: dict[str, _Box], centres: dict[str, Array]) -> dict[str, Layer]:
    places, numbers, rows = [], [], list[_Line]()
    for name, box in boxes.items():
        left, middle = centres[name][0] - box.size[0] / 2 + _PADDING, centres[name][1]
        for row in range(len(box.lines)):
            y = middle + ((len(box.lines) - 1) / 2 - row) * fonts.LINE_HEIGHT
            numbers.append((left, y))
            places.append((left + box.gutter, y))
        rows += box.lines
    ids = [line.node.id for line in rows]
    return {
        "nodes": planes(
            list(centres.values()),
            [box.size for box in boxes.values()],
            [box.category for box in boxes.values()],
            opacity=0.2,
            outline=1.5,
            corner=[0.9 if box.round else 0.25 for box in boxes.values()],
            htg=[box.node.id for box in boxes.values()],
        ),
        "numbers": text(numbers, [line.number for line in rows], "muted", face="mono", htg=ids),
        "text": text(
            places, [r.text for r in rows], [r.category for r in rows], face="mono", htg=ids
        ),
    }


def _arc_layers(graph: pygraphviz.AGraph, arcs: list[_Arc]) -> dict[str, Layer]:
    routes, places, labelled = [], [], []
    for key, arc in enumerate(arcs):
        backward = arc.target == _HEAD
        ends = (arc.target, arc.source) if backward else (arc.source, arc.target)
        drawn = graph.get_edge(*ends, key=str(key)).attr
        curve = route(drawn["pos"])
        routes.append(curve[::-1] if backward else curve)
        if arc.label:
            places.append(point(drawn["lp"]))
            labelled.append(arc)
    words, ids = [arc.label for arc in labelled], [arc.htg for arc in labelled]
    return {
        "arcs": paths(routes, "line", width=1.5, arrow=True, htg=[arc.htg for arc in arcs]),
        "labels": text(places, words, "branch", height=_LABEL_HEIGHT, align=0.5, htg=ids),
    }
