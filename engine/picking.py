"""What is seen at a pixel, worked out from the scene's arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from naraview.engine.layout import shapes
from naraview.engine.layout.extents import Box
from naraview.engine.layout.picture import Panel
from naraview.engine.layout.selection import OVERLAY
from naraview.engine.layout.writing import writing_of
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Node, Point, Scene

_CHUNK = 256
_NEAR_MISS = 4  # pixels beside a line that still count, where nothing solid is under them
_SOLID, _NEAR, _SEE_THROUGH, _DECORATION = range(4)


@dataclass(frozen=True)
class Pick:
    """The thing that is seen at a pixel, as `Viewer.pick` gives it."""

    htg: int
    """The id of the thing's HTG node, or -1."""
    layer: str
    row: int
    """In the figure's own layer, whatever is hidden."""
    category: str
    position: Point
    details: dict[str, Any]
    node: Node | None
    text: str
    """What a tooltip says."""
    scene: int = 0
    """Which scene of a sheet."""


class _Hit(NamedTuple):
    rank: int
    distance: float
    row: int


def pick(panel: Panel, x: float, y: float) -> tuple[str, int] | None:
    """The layer and row of the nearest solid thing; else a line close by, or a faint plane."""
    for note, rect in panel.notes:
        if note.source and rect.contains(x, y):
            return note.source
    hits = [
        (hit.rank, round(hit.distance, 4), -order, name, hit.row)
        for order, (name, layer) in enumerate(panel.scene.layers.items())
        if len(layer) and not name.startswith(OVERLAY)
        for hit in _hits(layer, panel, x, y)
    ]
    return min(hits)[3:] if hits else None


def describe(scene: Scene, name: str, row: int, index: int = 0) -> Pick:
    layer = scene.layers[name]
    htg, category = layer.value("htg", row), layer.value("category", row)
    details = layer.details(row)
    meanings = {entry.category: entry.label for entry in scene.legend if not entry.ghost}
    lines = [meanings.get(category, ""), details_text(layer, row)]
    if node := scene.node(htg):
        said = any(node.label in line for line in lines)
        lines.append("" if said else node.label)
        lines.append(f"line: {node.line}" if node.line and "line" not in details else "")
    written = layer.value("text", row) if "text" in layer.columns else category
    text = "\n".join(filter(None, lines)) or written
    position = tuple(layer.value("position", row))
    return Pick(htg, name, row, category, position, details, node, text, index)


def details_text(layer: Layer, row: int) -> str:
    return "\n".join(f"{key}: {value}" for key, value in layer.details(row).items())


def _hits(layer: Layer, panel: Panel, x: float, y: float) -> Iterator[_Hit]:
    """The layer's best hit, if it has one."""
    view = panel.projection
    origin, direction = view.point_at(x, y), -view.toward
    if layer.kind == "labels":
        return
    if layer.kind in ("lines", "rings"):
        rows, distance, ranks = _stroke_hits(layer, panel, x, y)
    else:
        rows, distance = _index_of(layer).hits(origin, direction)
        ranks = np.full(len(rows), _SOLID)
        if layer.kind == "planes":
            ranks[layer["opacity"][rows] < 0.5] = _SEE_THROUGH
    if layer.kind != "boxes" and len(rows) and not layer.details(rows[0]):
        ranks[layer.htg[rows] < 0] = _DECORATION
    if len(rows):
        best = np.lexsort((-rows, distance.round(4), ranks))[0]
        yield _Hit(int(ranks[best]), float(distance[best]), int(rows[best]))


def _stroke_hits(layer: Layer, panel: Panel, x: float, y: float) -> tuple[Array, Array, Array]:
    view, pen = panel.projection, panel.style.pen
    radius = np.linalg.norm(layer.size, axis=1) / 2 * view.scale + 20 * pen
    rows = np.flatnonzero(np.hypot(*(view.pixels(layer.position) - (x, y)).T) <= radius)
    near = layer.take(rows)
    if layer.kind == "lines":
        (start, end), width = shapes.ends_of(near), near["width"]
    else:
        loops = shapes.loops_of(near)
        start, end = loops.reshape(-1, 3), np.roll(loops, -1, axis=1).reshape(-1, 3)
        rows, width = rows.repeat(loops.shape[1]), np.full(len(start), shapes.RING_WIDTH)
    first = view.pixels(start) - (x, y)
    along = view.pixels(end) - view.pixels(start)
    share = (-(first * along).sum(axis=1) / (along**2).sum(axis=1).clip(1e-12)).clip(0, 1)[:, None]
    miss = np.hypot(*(first + along * share).T) - width * pen / 2
    distance = (view.focus - start - (end - start) * share) @ view.toward
    close = miss <= _NEAR_MISS
    return rows[close], distance[close], np.where(miss[close] <= 0, _SOLID, _NEAR)


class BoxIndex:
    """Boxes sorted by place into chunks, so that a ray is tested against few of them."""

    def __init__(self, position: Array, size: Array, rows: Array) -> None:
        keys = np.zeros(len(position), dtype=np.uint16)
        if len(position) > _CHUNK:
            box, cells = Box.around(position), min(40, int(np.cbrt(len(position) / _CHUNK)) + 1)
            for axis in range(3):
                share = (position[:, axis] - box.low[axis]) / (box.size[axis] * 1.001 + 1e-9)
                keys = keys * cells + (share * cells).astype(np.uint16)
        order = np.argsort(keys, kind="stable")
        position, half = position.take(order, axis=0), size.take(order, axis=0) / 2
        self._rows, self._low, self._high = rows[order], position - half, position + half
        starts = np.arange(0, len(order), _CHUNK)
        self._chunks = (
            np.minimum.reduceat(self._low, starts),
            np.maximum.reduceat(self._high, starts),
        )

    def hits(self, origin: Array, direction: Array) -> tuple[Array, Array]:
        """The rows that a line pierces, and how far along it each is entered."""
        chunks, _ = _pierced(*self._chunks, origin, direction)
        members = (chunks[:, None] * _CHUNK + np.arange(_CHUNK)).ravel()
        members = members[members < len(self._rows)]
        low, high = self._low.take(members, axis=0), self._high.take(members, axis=0)
        found, distance = _pierced(low, high, origin, direction)
        return self._rows[members[found]], distance


_INDICES: WeakKeyDictionary[Layer, BoxIndex] = WeakKeyDictionary()


def _index_of(layer: Layer) -> BoxIndex:
    if layer not in _INDICES:
        if layer.kind == "text":
            rows, position, size, *_ = writing_of(layer)
            _INDICES[layer] = BoxIndex(position, size * (1, 1.3, 1), rows)
        else:
            rows = np.arange(len(layer), dtype=np.int32)
            _INDICES[layer] = BoxIndex(layer.position, layer.size, rows)
    return _INDICES[layer]


def _pierced(low: Array, high: Array, origin: Array, direction: Array) -> tuple[Array, Array]:
    enter, leave = np.full(len(low), -np.inf), np.full(len(low), np.inf)
    for axis in range(3):
        step = direction[axis] or 1e-30
        near, far = (low, high) if step > 0 else (high, low)
        np.maximum(enter, (near[:, axis] - origin[axis]) / step, out=enter)
        np.minimum(leave, (far[:, axis] - origin[axis]) / step, out=leave)
    found = np.flatnonzero(enter <= leave)
    return found, enter[found]
