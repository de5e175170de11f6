"""Labels and axes: marks of a fixed size on the page that are tied to points of the scene."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from naraview.engine.layout.extents import Box
from naraview.engine.layout.overlays import (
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
from naraview.scenes.theme import GHOST_INK

_SIDES = {"centre": (0, 0), "left": (-1, 0), "right": (1, 0), "above": (0, -1), "below": (0, 1)}
_FEWEST_HUNG = 5
_LONGEST_HUNG = 13  # font sizes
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
    depth: float = 0.0
    """The y of a label's thing."""
    brief: "Note | None" = None
    """Its first line alone, for where the whole has no room."""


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


def crowd(labels: list[Note], basis: Array, scale: float) -> bool:
    """Whether the labels below the front row of things run into each other."""
    row = _front_row(labels)
    starts = [(note.anchor @ basis[0] * scale + note.rect.left, note.rect.width) for note in row]
    return any(
        start + width > following for (start, width), (following, _) in pairwise(sorted(starts))
    )


def hung(labels: list[Note]) -> list[Note]:
    """The same, with those below the front row turned upright, so that each stays by its thing."""
    row = {note.source for note in _front_row(labels)}
    return [_hung(note) if note.source in row else note for note in labels]


def axes_of(
    scene: Scene, labels: list[Note], box: Box, basis: Array, style: Style, room: Rect
) -> list[Axis]:
    """An arrow along an outer edge of the scene's box for each axis that has a name."""
    axes, hanging = [], max((note.rect.height for note in labels if note.turned), default=0)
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
        under = (0, hanging if index == 0 and outward[1] > 0.7 else 0)
        note = note._replace(rect=note.rect.moved(*under))
        axes.append(Axis(ends, outward * style.font * 0.8 + under, note))
    return axes


def draw_axes(
    axes: list[Axis], projection: Projection, style: Style, labels: Sequence[Rect] = ()
) -> list[Mark]:
    """An upright arrow stops short of the labels that lie on its upper half."""
    marks = []
    for axis in axes:
        start, end = projection.pixels(axis.ends) + axis.offset
        for rect in (one.inset(-0.5 * style.font, -0.3 * style.font) for one in labels):
            is_near_tip = end[1] < rect.bottom < (start[1] + end[1]) / 2
            if axis.name.turned and is_near_tip and rect.left < end[0] < rect.right:
                end = start + (end - start) * (rect.bottom - start[1]) / (end[1] - start[1])
        marks += arrow(start, end, style.pen * 1.1, style.theme.colour("line"))
    return marks


def draw_notes(
    placed: list[tuple[Note, Rect]], projection: Projection, style: Style, page: Rect
) -> list[Mark]:
    """The lines to labels that stepped aside pass behind all the others."""
    leaders: list[Mark] = []
    marks: list[Mark] = []
    for note, rect in placed:
        ink = style.theme.ink(GHOST_INK if note.ghost else note.category)
        x, y = projection.pixels(note.anchor)
        if note.source and abs(rect.top - y - note.rect.top) > note.size:
            end = min(max(x, rect.left), rect.right), rect.bottom if rect.bottom < y else rect.top
            leaders.append(stroke((x, y), end, style.pen * 0.8, ink)._replace(opacity=0.6))
        if note.source and not style.transparent:
            behind = style.background(rect.centre[1] / page.height)
            wider = rect if note.turned else rect.inset(-0.15 * note.size, 0)
            marks.append(Patch(wider.corners(), behind, 0.75))
        if note.turned:
            start = rect.centre[0], rect.bottom
            marks.append(Words(note.lines[0], *start, note.size, note.face, ink, turned=True))
        else:
            align = (1 - note.side[0]) / 2
            marks += paragraph(note.lines, rect, note.size, note.face, ink, align=align)
    return leaders + marks


def _front_row(labels: list[Note]) -> list[Note]:
    front = min((note.depth for note in labels if note.side == _SIDES["below"]), default=0)
    row = [note for note in labels if note.side == _SIDES["below"] and note.depth == front]
    return row if len(row) >= _FEWEST_HUNG else []


def _hung(note: Note) -> Note:
    text = fonts.shorten(" ".join(note.lines), _LONGEST_HUNG, note.face)
    length, half = fonts.width(text, note.face) * note.size, 0.55 * note.size
    rect = Rect(-half, half, half, half + length)
    return note._replace(lines=[text], rect=rect, turned=True, brief=None)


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
            # Text over a scene that is broken into lines already may take the frame's width.
            is_broken = "\n" in text and not side[0]
            lines, rect = _measured(text, face, size, side, room * 2.1 if is_broken else room)
            anchor = beside[row] if side[0] else over[row]
            note = Note(anchor, rect, lines, size, face, category, side, ghost)
            note = note._replace(source=(name, row), depth=float(layer.position[row, 1]))
            if "\n" in text.strip():
                lines, rect = _measured(text.strip().partition("\n")[0], face, size, side, room)
                note = note._replace(brief=note._replace(lines=lines, rect=rect))
            yield note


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
