"""Planes, lines and rings as coloured polygons in the scene."""

from typing import NamedTuple

import numpy as np

from naraview.engine.layout.overlays import Style
from naraview.engine.layout.projection import Projection
from naraview.scenes.layers import Array, Layer
from naraview.scenes.theme import FACE_BRIGHTNESS, GHOST_OPACITY, Theme

RING_WIDTH = 2.4
_MANY = 20_000
_SMALL_RADIUS = 6  # pixels
_SQUARE = np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)], dtype=np.float32)


class Polygons(NamedTuple):
    """Convex polygons with the same number of corners."""

    points: Array
    """(N, corners, 3)"""
    colours: Array
    """(N, 4) bytes"""


def colours_of(layer: Layer, theme: Theme, *, inside: bool = False) -> Array:
    """Each row's colour and opacity, as bytes: of a plane, its outline's or its inside's."""
    codes, names = layer.coded("category")
    colour = theme.colour if inside or layer.kind == "boxes" else theme.stroke
    palette = np.array([(*colour(name), 255) for name in names], np.uint8).reshape(-1, 4)
    colours = palette.take(codes, axis=0)
    colours[layer["ghost"], 3] = round(255 * GHOST_OPACITY)
    return colours


def loops_of(layer: Layer, scale: float = np.inf) -> Array:
    """The way round each plane or ring, as an (N, corners, 3) array. `scale` is pixels a unit."""
    position, half = layer.position[:, None], layer.size[:, None] / 2
    if layer.kind == "rings":
        small = len(layer) > _MANY or half.max(initial=1e-9) * scale < _SMALL_RADIUS
        return np.asarray(position + half * _arc(360, 8 if small else 32, False))
    if not layer["corner"].any():
        return np.asarray(position + half * _SQUARE)
    radius = np.minimum(layer["corner"], half[:, 0, :2].min(axis=1))[:, None, None]
    quarter = _arc(90, 7, True)
    turns = [quarter, (quarter * (-1, 1, 0))[::-1], -quarter, (quarter * (1, -1, 0))[::-1]]
    centres = (half - radius) * _SQUARE.repeat(len(quarter), axis=0)
    return np.asarray(position + centres + radius * np.concatenate(turns))


def fills(layer: Layer, theme: Theme) -> Polygons:
    colours = colours_of(layer, theme, inside=True)
    colours[:, 3] = colours[:, 3] * layer["opacity"]
    return Polygons(loops_of(layer), colours)


def ends_of(layer: Layer) -> tuple[Array, Array]:
    return layer.position - layer["vector"] / 2, layer.position + layer["vector"] / 2


def strokes(layer: Layer, style: Style, projection: Projection) -> list[Polygons]:
    """Lines, rings and the outlines of planes, as ribbons that face the camera."""
    if layer.kind == "lines":
        return _lines(layer, style, projection)
    if layer.kind == "planes":
        layer = layer.take(layer["outline"] > 0)
    width = layer["outline"] if layer.kind == "planes" else np.full(len(layer), RING_WIDTH)
    loops = loops_of(layer, projection.scale)
    start, end = loops.reshape(-1, 3), np.roll(loops, -1, axis=1).reshape(-1, 3)
    sides = loops.shape[1]
    points = ribbons(start, end, width.repeat(sides) * style.pen, projection)
    return [Polygons(points, colours_of(layer, style.theme).repeat(sides, axis=0))]


def quick_rings(layer: Layer, style: Style, projection: Projection) -> list[Polygons]:
    """As `strokes`, with no more sides than each ring's size shows. One with no hole is a dot."""
    radius = layer.size[:, 0] / 2 * projection.scale
    sizes = np.digitize(radius, (RING_WIDTH * style.pen * 0.8, _SMALL_RADIUS))
    dots, small, large = (layer.take(np.flatnonzero(sizes == size)) for size in range(3))
    seen = radius[sizes == 0, None] * (1, abs(projection.toward[2]))
    half = (seen + RING_WIDTH * style.pen / 2)[:, None] * 0.9 * _SQUARE[:, :2]
    quads = Polygons(dots.position[:, None] + projection.shift(half), colours_of(dots, style.theme))
    return [quads, *(strokes(part, style, projection)[0] for part in (small, large) if len(part))]


def _lines(layer: Layer, style: Style, projection: Projection) -> list[Polygons]:
    start, end = ends_of(layer)
    colours, width = colours_of(layer, style.theme), layer["width"] * style.pen
    pointed = layer["arrow"]
    tips = end[pointed]
    along, across, length = _directions(layer["vector"][pointed], projection)
    head = (width[pointed, None] * 2.5 + 5.5 * style.pen).clip(max=projection.scale * 0.9)
    necks = tips - along * head
    heads = np.stack([tips, necks + across * head * 0.4, necks - across * head * 0.4], axis=1)
    # The shaft stops inside the head, or it would blunt the tip.
    end[pointed] -= layer["vector"][pointed] * np.minimum(1, head * 0.8 / length)
    shafts = Polygons(ribbons(start, end, width, projection), colours)
    return [shafts, Polygons(heads, colours[pointed])]


def ribbons(start: Array, end: Array, width: Array, projection: Projection) -> Array:
    along, across, _ = _directions(end - start, projection)
    # A little overhang closes the gaps where the pieces of a curve meet.
    along, across = along * width[:, None] * 0.2, across * width[:, None] / 2
    first, last = start - along, end + along
    return np.stack([first + across, last + across, last - across, first - across], axis=1)


def _directions(vectors: Array, projection: Projection) -> tuple[Array, Array, Array]:
    """Steps of one pixel along and across each vector, and its length in pixels."""
    seen = vectors @ projection.basis[:2].T * projection.scale
    length = np.hypot(seen[:, :1], seen[:, 1:]).clip(1e-9)
    unit = seen / length
    return projection.shift(unit), projection.shift(unit[:, ::-1] * (-1, 1)), length


def _arc(degrees: float, count: int, closed: bool) -> Array:
    angles = np.radians(np.linspace(0, degrees, count, endpoint=closed))
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)]).astype(np.float32)


def painting_order(layers: dict[str, Layer], projection: Projection) -> list[str]:
    """Layers by their lowest point, from the far side to the near, and otherwise as they come."""

    def key(name: str) -> float:
        heights = layers[name].position[:, 2]
        return float(heights.min()) * projection.octant[2] if len(heights) else 0.0

    return sorted(layers, key=key)


def triangles(batches: list[Polygons]) -> tuple[Array, Array, Array]:
    """Vertices, their colours, and three indices for each triangle, in the polygons' order."""
    points, colours, indices, first = [], [], [], 0
    for batch in batches:
        count, corners, _ = batch.points.shape
        fan = np.array([(0, corner, corner + 1) for corner in range(1, corners - 1)]).ravel()
        indices.append(repeated(fan + first, count, corners))
        points.append(batch.points.reshape(-1, 3))
        colours.append(batch.colours.repeat(corners, axis=0))
        first += count * corners
    return np.concatenate(points), np.concatenate(colours), np.concatenate(indices)


def repeated(pattern: Array, count: int, stride: int) -> Array:
    """The indices of one thing's vertices, repeated for `count` things."""
    firsts = np.arange(count, dtype=np.int32) * stride
    return (firsts[:, None] + pattern.astype(np.int32)).ravel()


def box_faces(layer: Layer, theme: Theme, axis: int, sign: int) -> Polygons:
    """Each box's face on one side, anticlockwise from outside, with its shading baked in."""
    corners = np.roll(_SQUARE[::sign] + np.array([0, 0, sign]), axis + 1, axis=1) / 2
    colours = colours_of(layer, theme)
    colours[:, :3] = (colours[:, :3] * FACE_BRIGHTNESS[axis]).round().clip(max=255)
    return Polygons(layer.position[:, None] + layer.size[:, None] * corners, colours)
