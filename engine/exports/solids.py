"""A figure as whole geometry in one space, for formats that have no camera of ours."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from naraview.engine.layout import shapes
from naraview.engine.layout.extents import Box, outline
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Figure, Scene
from naraview.scenes.theme import Theme

MOST_THINGS = 3_500_000


def side_by_side(figure: Figure) -> list[Scene]:
    """The scenes, moved along x so that they do not meet. The first stays where it is."""
    boxes = [Box.around(outline(scene)) for scene in figure.scenes]
    gap = 0.25 * max(box.size[0] for box in boxes)
    scenes, left = [], boxes[0].low[0]
    for scene, box in zip(figure.scenes, boxes, strict=True):
        shift = (left - box.low[0], 0, 0)
        moved = {n: la.changed(position=la.position + shift) for n, la in scene.layers.items()}
        scenes.append(replace(scene, layers=moved, bounds=None))
        left += box.size[0] + gap
    return scenes


def surfaces(layer: Layer, theme: Theme) -> Iterator[shapes.Polygons]:
    """Batches with one polygon for each row."""
    if layer.kind == "planes":
        yield shapes.fills(layer, theme)
    if layer.kind == "boxes":
        yield from (shapes.box_faces(layer, theme, a, sign) for a in range(3) for sign in (-1, 1))


def curves(layer: Layer) -> Array:
    """The points along each line, or round each ring or plane, as an (N, points, 3) array."""
    if layer.kind == "lines":
        return np.stack(shapes.ends_of(layer), axis=1)
    loops = shapes.loops_of(layer)
    return np.concatenate([loops, loops[:, :1]], axis=1)
