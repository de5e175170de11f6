"""Labels and axes: marks of a fixed size on the page that are tied to points of the scene."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from naraview.engine.layout.extents import Box
from naraview.engine.layout.marks import (
    Mark,
    Patch,
    Style,
    Words,
    arrow,
    paragraph,
    stroke,
    text_size,
)
from naraview.engine.layout.projection import Projection, Rect, corners_of
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Scene

_SIDES = {"centre": (0, 0), "left": (-1, 0), "right": (1, 0), "above": (0, -1), "below": (0, 1)}
_GRAIN = 2  # pixels in a cell of the map of room that is taken
_STEPS_ASIDE = 4
_SLIDES = (0, -0.2, 0.2, -0.4, 0.4)  # of its width, so that a label stays over its thing
_END_ON = 0.15  # an axis that is seen shorter than this share of its length is left out


class Note(NamedTuple):
    anchor: Array
    rect: Rect
    """Measured from the anchor's pixel."""
    lines: list[str]
    size: float
    face: str = "sans"
    category: str = "muted"
    side: tuple[int, int] = (0, 1)
    ghost: bool = False
    turned: bool = False
    source: tuple[str, int] | None = None
    """The layer and row of a label."""


class Axis(NamedTuple):
    ends: Array
    offset: Array
    """How far the arrow stands off the scene, in pixels."""
    name: Note


def labels_of(scene: Scene, basis: Array, style: Style, room: float) -> list[Note]:
    return [
        note
        for name, layer in scene.layers.items()
        if layer.kind == "labels"
        for note in _labels(name, layer, basis, style, room)
    ]


def axes_of(scene: Scene, box: Box, basis: Array, style: Style, room: Rect) -> list[Axis]:
    """An arrow along an outer edge of the scene's box for each axis that has a name."""
    axes = []
    for index, name in enumerate(scene.axes):
        along = basis[:2, index]
        if not name or np.hypot(*along) < _END_ON or box.size[index] == 0:
            continue
        outward = np.array([-along[1], along[0]]) / np.hypot(*along)
        upright = abs(outward[1]) < 0.1
        outward *= np.sign(-outward[0] if upright else outward[1])
        corners = box.corners()
        start = corners[np.argmax(corners @ (outward @ basis[:2]) + corners @ basis[1] * 1e-6)]
        ends = np.array([start, start])
        ends[:, index] = box.low[index], box.high[index]
        note = _axis_name(name, ends.mean(axis=0), outward, upright, style, room)
        axes.append(Axis(ends, outward * style.font * 0.8, note))
    return axes


def draw_axes(axes: list[Axis], projection: Projection, style: Style) -> list[Mark]:
    marks = []
    for axis in axes:
        start, end = projection.pixels(axis.ends) + axis.offset
        marks += arrow(start, end, style.pen * 1.1, style.theme.colour("line"))
    return marks


def place(notes: list[Note], projection: Projection, frame: Rect) -> list[tuple[Note, Rect]]:
    """A place in the frame for each note that has room. The first come are served first."""
    taken = np.zeros((int(frame.height) // _GRAIN + 2, int(frame.width) // _GRAIN + 2), dtype=bool)
    pixels = projection.pixels(np.array([note.anchor for note in notes]).reshape(-1, 3))
    placed, reach = [], frame.inset(-1, -1)
    for note, (x, y) in zip(notes, pixels.tolist(), strict=True):
        if not reach.contains(x, y):
            continue
        for rect in _candidates(note, _pushed_into(frame, note.rect.moved(x, y)), reach):
            inner = rect.moved(-frame.left, -frame.top)
            left, top, right, bottom = (max(0, int(edge) // _GRAIN) for edge in inner)
            if not (cells := taken[top : bottom + 1, left : right + 1])[1:-1].any():
                cells[:] = True
                placed.append((note, rect))
                break
    return placed


def draw_note(
    note: Note, rect: Rect, projection: Projection, style: Style, page: Rect
) -> list[Mark]:
    ink = style.theme.ink(note.category)
    if note.turned:
        return [Words(note.lines[0], rect.centre[0], rect.bottom, note.size, "sans", ink, 1, True)]
    marks: list[Mark] = []
    x, y = projection.pixels(note.anchor)
    if note.source and abs(rect.top - y - note.rect.top) > note.size:
        end = min(max(x, rect.left), rect.right), rect.bottom if rect.bottom < y else rect.top
        marks.append(stroke((x, y), end, style.pen * 0.8, ink)._replace(opacity=0.6))
    if note.source and not style.transparent:
        behind = style.background(rect.centre[1] / page.height)
        marks.append(Patch(rect.inset(-0.15 * note.size, 0).corners(), behind, 0.65))
    align, opacity = (1 - note.side[0]) / 2, 0.6 if note.ghost else 1
    return marks + paragraph(
        note.lines, rect, note.size, note.face, ink, align=align, opacity=opacity
    )


def _labels(name: str, layer: Layer, basis: Array, style: Style, room: float) -> Iterator[Note]:
    sides = [_SIDES[side] for side in layer["side"]]
    corners = corners_of(layer.position, layer.size)
    directions = np.array(sides).reshape(-1, 2) @ basis[:2]
    # Beside a box means by its outermost corner; above or below it, over its middle.
    reach = np.einsum("nck,nk->nc", corners - layer.position[:, None], directions)
    level = -np.abs((corners - layer.position[:, None]) @ basis[1]) * 1e-4
    beside = corners[np.arange(len(layer)), (reach + level).argmax(axis=1)]
    over = layer.position + directions * reach.max(axis=1)[:, None]
    columns = (layer[column].tolist() for column in ("text", "face", "category", "scale", "ghost"))
    for row, (text, face, category, scale, ghost) in enumerate(zip(*columns, strict=True)):
        if text.strip():
            size, side = style.font * scale, sides[row]
            lines, rect = _measured(text, face, size, side, room)
            anchor = beside[row] if side[0] else over[row]
            yield Note(anchor, rect, lines, size, face, category, side, ghost, source=(name, row))


@lru_cache(maxsize=1 << 13)
def _measured(
    text: str, face: str, size: float, side: tuple[int, int], room: float
) -> tuple[list[str], Rect]:
    lines = fonts.wrap(text, room / size, face, most_lines=12)
    width, height = text_size(lines, size, face)
    x, y = side[0] * (width / 2 + 0.55 * size), side[1] * (height / 2 + 0.15 * size)
    return lines, Rect(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _axis_name(
    name: str, middle: Array, outward: Array, upright: bool, style: Style, room: Rect
) -> Note:
    size = style.font * 0.92
    if upright:
        lines = [fonts.shorten(" ".join(fonts.drawable(name).split()), room.height * 0.9 / size)]
        height, width = text_size(lines, size, "sans")
    else:
        lines = fonts.wrap(name, min(12 + 18 * outward[1] ** 8, room.width * 0.4 / size))
        width, height = text_size(lines, size, "sans")
    x, y = outward * (style.font * 1.15 + np.abs(outward) @ (width / 2, height / 2))
    rect = Rect(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return Note(middle, rect, lines, size, turned=upright)


def _pushed_into(frame: Rect, rect: Rect) -> Rect:
    x = max(0, frame.left - rect.left) + min(0, frame.right - rect.right)
    return rect.moved(x, max(0, frame.top - rect.top) + min(0, frame.bottom - rect.bottom))


def _candidates(note: Note, rect: Rect, frame: Rect) -> Iterator[Rect]:
    """Where a note may stand. One beside a thing stays level with it, or would name another."""
    step = (rect.height + 2 * _GRAIN) * (note.side[1] or -1)
    for count, slide in [(0, 0)] if note.side[0] else product(range(_STEPS_ASIDE + 1), _SLIDES):
        moved = rect.moved(slide * rect.width, count * step)
        if frame.contains(*moved[:2]) and frame.contains(*moved[2:]):
            yield moved
