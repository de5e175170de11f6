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


def side_by_side(figure: Figure, apart: float = 0.25, like: Figure | None = None) -> list[Scene]:
    """The scenes, moved along x so that they do not meet. The first stays where it is.

    A part of a figure moves as far as the whole, which is `like`, would.
    """
    if len(figure.scenes) == 1:
        return list(figure.scenes)
    boxes = [Box.around(outline(scene)) for scene in (like or figure).scenes]
    gap = apart * max(box.size[0] for box in boxes)
    scenes, left = [], boxes[0].low[0]
    for scene, box in zip(figure.scenes, boxes, strict=True):
        shift = (left - box.low[0], 0, 0)
        moved = {n: la.changed(position=la.position + shift) for n, la in scene.layers.items()}
        scenes.append(replace(scene, layers=moved, bounds=None))
        left += box.size[0] + gap
    return scenes


def lift_of(box: Box) -> float:
    """The height between level layers that a depth buffer can tell apart."""
    return 4e-4 * (float(box.size.max()) or 1.0)


def lifted(scene: Scene, like: Scene) -> Scene:
    """Other programs test depth, so level things that share a height are lifted apart."""
    lift, layers = lift_of(Box.around(outline(like))), dict(scene.layers)
    for order, (name, layer) in enumerate(scene.layers.items()):
        if layer.kind in ("planes", "text") or (scene.flat and layer.kind == "lines"):
            layers[name] = layer.changed(position=np.add(layer.position, (0, 0, lift * order)))
    return replace(scene, layers=layers)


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
