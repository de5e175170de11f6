"""A clause as boxes and arrows, laid out in layers."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pygraphviz

from naraview.errors import NaraViewError
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Layer, paths, planes, text
from naraview.scenes.views.layered import add_box, point, route

Key = TypeVar("Key", bound=Hashable)
MOST_BOXES = 400
_WIDTH, _PADDING, _SMALL = 28.0, 0.7, 0.8


class Box(NamedTuple):
    text: str
    note: str
    """A smaller second line."""
    category: str
    htg: int
    round: bool = False
    frame: str = ""
    """The label of the frame that holds it."""

    @property
    def size(self) -> tuple[float, float]:
        width = max(fonts.width(self.text, "mono"), _SMALL * fonts.width(self.note, "mono"), 1)
        lines = 1 + _SMALL * bool(self.note)
        return width + 2 * _PADDING, lines * fonts.LINE_HEIGHT + _PADDING


class Arrow(NamedTuple):
    source: Hashable
    target: Hashable
    category: str
    htg: int
    directed: bool = True


def diagram(boxes: Mapping[Key, Box], arrows: Sequence[Arrow]) -> dict[str, Layer]:
    if len(boxes) > MOST_BOXES:
        raise NaraViewError(f"a clause with over {MOST_BOXES} goals and variables cannot be drawn")
    names: dict[Hashable, str] = {key: str(index) for index, key in enumerate(boxes)}
    shown = [box._replace(text=fonts.shorten(box.text, _WIDTH, "mono")) for box in boxes.values()]
    graph = pygraphviz.AGraph(directed=True, strict=False, nodesep=0.35, ranksep=0.4, newrank=True)
    for name, box in enumerate(shown):
        add_box(graph, name, box.size)
    frames = {}
    for index, label in enumerate(dict.fromkeys(box.frame for box in shown if box.frame)):
        members = [name for name, box in enumerate(shown) if box.frame == label]
        # A frame's name is a node beside its first member, so that arrows go around it.
        add_box(graph, tag := f"name{index}", (fonts.width(label, "bold"), 1.5))
        graph.add_edge(tag, members[0], minlen=0)
        frames[label] = graph.add_subgraph([tag, *members], f"cluster{index}", margin=9), tag
    ends = [(names[each.source], names[each.target], str(k)) for k, each in enumerate(arrows)]
    for edge in ends:
        graph.add_edge(*edge, dir="none")
    graph.layout("dot")
    routes = [route(graph.get_edge(*edge).attr["pos"]) for edge in ends]
    centres = np.array([point(graph.get_node(name).attr["pos"]) for name in names.values()])
    return {
        **_frames(graph, frames),
        "arrows": paths(
            routes,
            [each.category for each in arrows],
            width=2.0,
            arrow=[each.directed for each in arrows],
            htg=[each.htg for each in arrows],
        ),
        **_boxes(shown, centres),
    }


def _frames(
    graph: pygraphviz.AGraph, frames: Mapping[str, tuple[pygraphviz.AGraph, str]]
) -> dict[str, Layer]:
    if not frames:
        return {}
    low, high = np.hsplit(np.array([point(f.graph_attr["bb"]) for f, _ in frames.values()]), 2)
    places = [point(graph.get_node(tag).attr["pos"]) for _, tag in frames.values()]
    return {
        "units": planes((low + high) / 2, high - low, "grid", opacity=0.1, outline=1, corner=0.4),
        "unit names": text(places, list(frames), "muted", align=0.5, face="bold"),
    }


def _boxes(boxes: list[Box], centres: Array) -> dict[str, Layer]:
    ids, categories = [box.htg for box in boxes], [box.category for box in boxes]
    notes = [box.note for box in boxes]
    lift = np.outer([bool(note) for note in notes], (0, fonts.LINE_HEIGHT / 2))
    return {
        "nodes": planes(
            centres,
            [box.size for box in boxes],
            categories,
            opacity=0.22,
            outline=1.5,
            corner=[0.95 if box.round else 0.15 for box in boxes],
            htg=ids,
        ),
        "text": text(
            centres + lift * _SMALL, [box.text for box in boxes], face="mono", align=0.5, htg=ids
        ),
        "annotations": text(
            centres - lift, notes, categories, height=_SMALL, face="mono", align=0.5, htg=ids
        ),
    }
