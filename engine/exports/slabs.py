"""Cuts a scene into pieces that can be painted one over another, with no depth buffer.

The scene is sliced at the height of each plane and of each cube's ends. Slabs are painted from the
far one to the near one, and inside a slab things stand side by side, so they are painted by
their level distance. A bar that pierces planes and cubes thus comes out right from any angle.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from naraview.engine.layout.shapes import ends_of
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Scene

_TOLERANCE = 1e-3
_MOST_CUTS = 300_000


class Pieces(NamedTuple):
    layer: Layer
    rows: Array
    """Of the whole things that they come from."""
    slab: Array
    """Odd at a level, even between two."""
    lowest: Array
    highest: Array
    """Whether a piece holds the bottom of its thing, and the top."""


def cut(scene: Scene) -> dict[str, Pieces]:
    drawn = {name: layer for name, layer in scene.layers.items() if layer.kind != "labels"}
    levels = _levels(list(drawn.values()))
    return {name: _cut(layer, levels) for name, layer in drawn.items()}


def slabs_at(scene: Scene, heights: Array) -> Array:
    """The slab that each height lies in."""
    drawn = [layer for layer in scene.layers.values() if layer.kind != "labels"]
    return 2 * np.searchsorted(_levels(drawn), heights)


def depths(layer: Layer, toward: Array) -> Array:
    """The order inside a slab. Of boxes in one column the thinnest, a bar, is painted first."""
    if layer.kind not in ("boxes", "lines"):
        return np.zeros(len(layer))
    girth = layer.size[:, :2].min(axis=1) if layer.kind == "boxes" else 0
    return np.asarray(layer.position @ (toward * (1, 1, 1e-6)) + girth * 1e-3)


def _levels(layers: list[Layer]) -> Array:
    def heights(parts: Iterable[Layer]) -> Array:
        ends = [p.position[:, 2] + p.size[:, 2] * end for p in parts for end in (-0.5, 0.5)]
        return np.unique(np.concatenate([[], *ends]).round(3))

    def cuts(levels: Array) -> int:
        return sum(int((_span(layer, levels)[1] - 1).sum()) for layer in layers)

    boxes = (layer for layer in layers if layer.kind == "boxes")
    cubes = (layer.take(layer.size[:, 2] < 1.5 * layer.size[:, 0]) for layer in boxes)
    level = heights(layer for layer in layers if layer.kind in ("planes", "rings", "text"))
    levels = np.union1d(level, heights(cubes))
    if cuts(levels) > _MOST_CUTS:
        levels = level
    while cuts(levels) > _MOST_CUTS:  # by then things are specks, and their order hardly shows
        levels = levels[1::2]
    return levels


def _span(layer: Layer, levels: Array) -> tuple[Array, Array]:
    """The first slab that each thing is in, and how many it is in."""
    z, half = layer.position[:, 2], layer.size[:, 2] / 2
    first = np.searchsorted(levels, z - half + _TOLERANCE)
    return first, np.maximum(1, np.searchsorted(levels, z + half - _TOLERANCE) - first + 1)


def _cut(layer: Layer, levels: Array) -> Pieces:
    first, count = _span(layer, levels)
    rows = np.arange(len(layer)).repeat(count)
    slab = first[rows] + np.arange(len(rows)) - (np.cumsum(count) - count)[rows]
    pieces = layer.take(rows)
    z, half = pieces.position[:, 2], pieces.size[:, 2] / 2
    edges = np.concatenate([[-np.inf], levels, [np.inf]])
    whole = count[rows] == 1
    bottom = np.where(whole, z - half, np.maximum(z - half, edges[slab]))
    top = np.where(whole, z + half, np.minimum(z + half, edges[slab + 1]))
    at_level = (half < _TOLERANCE) & (np.abs(z - edges[slab]) < 2 * _TOLERANCE)
    if layer.kind == "boxes":
        position, size = pieces.position.copy(), pieces.size.copy()
        position[:, 2], size[:, 2] = (bottom + top) / 2, top - bottom
        pieces = pieces.changed(position=position, size=size)
    elif layer.kind == "lines":
        pieces = _cut_lines(pieces, bottom, top, whole)
    lowest, highest = slab == first[rows], slab == (first + count - 1)[rows]
    return Pieces(pieces, rows, 2 * slab - at_level, lowest, highest)


def _cut_lines(lines: Layer, bottom: Array, top: Array, whole: Array) -> Layer:
    start, vector = ends_of(lines)[0], lines["vector"]
    rise = np.where(whole, 1, vector[:, 2])
    shares = np.sort(np.stack([bottom - start[:, 2], top - start[:, 2]]) / rise, axis=0)
    begin, end = np.where(whole, [[0], [1]], shares)[..., None]
    return lines.changed(
        position=start + vector * (begin + end) / 2,
        vector=vector * (end - begin),
        arrow=lines["arrow"] & (end[:, 0] > 1 - 1e-4),
    )
