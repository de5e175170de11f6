"""A picture's words, outlines and arrows as cells in its scene, for programs that draw only data.

They are laid out for the scene's camera and face it, each as far away as the thing that it names.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pyvista
from matplotlib.transforms import Affine2D
from vtkmodules.vtkFiltersGeneral import vtkContourTriangulator

from naraview.engine.exports.painting import GLYPH_SIZE, outline_of
from naraview.engine.layout import notes, shapes, solids, writing
from naraview.engine.layout.overlays import Mark, Patch
from naraview.engine.layout.picture import Panel, Picture
from naraview.engine.meshes import Part
from naraview.scenes import fonts
from naraview.scenes.layers import NO_NODE, Array, Coded, Layer

NAME = "lettering"

_MOST_LYING = 20_000  # characters in a layer; more are specks
_FLOOR_LIFTS = 12  # the floor's layers are lifted apart, and words must clear them all
_CURVE_SIZE = 48  # pixels at which a letter's curves look smooth
_Cells = tuple[Array, Array]
"""Corners as an (N, corners, 3) array, and one colour or one for each."""


def lettering(picture: Picture) -> list[Part]:
    """Of a picture of one scene."""
    (panel,) = picture.panels
    view, style = panel.projection, panel.style._replace(transparent=True)
    found = [cells for layer in panel.scene.layers.values() for cells in _of_layer(layer, panel)]
    for note, rect in panel.notes:
        # Words below their thing come forward, or they would sink into the floor.
        name, row = note.source or ("", 0)
        thing = panel.scene.layers[name].position[row] if note.source else note.anchor
        sunk = max(0, rect.bottom - view.pixels(thing)[1]) / view.scale
        rise = sunk * -view.basis[1, 2] + _FLOOR_LIFTS * solids.lift_of(panel.fit.box)
        forward = view.toward * rise / max(view.toward[2], 0.2)
        marks = notes.draw_notes([(note, rect)], view, style, panel.page)
        found += _facing(marks, panel, thing[None] + forward)
    for axis in panel.axes:
        found += _facing(notes.draw_axes([axis], view, style), panel, axis.ends)
    found += _facing(picture.marks, panel, panel.fit.box.centre[None])
    groups = [
        (kind, [c for c in found if c[0].shape[1] == n]) for kind, n in (("lines", 2), ("faces", 3))
    ]
    return [_part(kind, group) for kind, group in groups if group]


def _part(cell_type: str, group: list[_Cells]) -> Part:
    corners = np.concatenate([points for points, _ in group])
    colours = np.concatenate([np.broadcast_to(colour, (len(at), 4)) for at, colour in group])
    points, index = np.unique(
        corners.reshape(-1, 3).astype(np.float32), axis=0, return_inverse=True
    )
    data = {"htg": np.full(len(corners), NO_NODE), "colour": colours.astype(np.uint8)}
    layer = Coded(np.zeros(len(corners), dtype=np.int32), [NAME])
    return Part(cell_type, points, index.reshape(corners.shape[:2]), {**data, "layer": layer})


def _of_layer(layer: Layer, panel: Panel) -> Iterator[_Cells]:
    theme, lift = panel.style.theme, (0, 0, solids.lift_of(panel.fit.box) / 2)
    if layer.kind == "planes" and len(edged := layer.take(layer["outline"] > 0)):
        loops = solids.curves(edged) + lift
        sides = np.stack([loops[:, :-1], loops[:, 1:]], axis=2)
        yield sides.reshape(-1, 2, 3), shapes.colours_of(edged, theme).repeat(sides.shape[1], 0)
    if layer.kind == "lines" and layer["arrow"].any():
        yield shapes.strokes(layer.take(layer["arrow"]), panel.style, panel.projection)[1]
    if not (len(layer) and writing.has_writing(layer)):
        return
    lines = writing.writing_of(layer)
    if np.array([len(text) for text, _ in lines.strings])[lines.codes].sum() <= _MOST_LYING:
        starts = lines.position - lines.size * (0.5, fonts.BASELINE, 0) + lift
        inks = writing.inks(layer, lines.rows, theme)
        for start, size, code, ink in zip(starts, lines.size, lines.codes, inks, strict=True):
            yield start + np.insert(_triangles(*lines.strings[code]) * size[1], 2, 0, axis=2), ink


def _facing(marks: list[Mark], panel: Panel, anchors: Array) -> Iterator[_Cells]:
    """As far away as one anchor, or as the line between two. Later marks stand a little nearer."""
    view = panel.projection
    ends, depths = view.pixels(anchors), (anchors - view.focus) @ view.toward
    along = (ends[-1] - ends[0]) / (np.sum((ends[-1] - ends[0]) ** 2) or 1)
    for order, mark in enumerate(marks, 1):
        pixels = _pixels(mark)
        depth = depths[0] + (pixels - ends[0]) @ along * (depths[-1] - depths[0])
        nearer = (depth + (2 + order / 10) / view.scale)[..., None] * view.toward
        points = view.focus + view.shift(pixels - view.centre) + nearer
        yield points, np.array([*mark.colour, mark.opacity * 255])


def _pixels(mark: Mark) -> Array:
    if isinstance(mark, Patch):
        return mark.points[[(0, at, at + 1) for at in range(1, len(mark.points) - 1)], :]
    level = (_triangles(mark.text, mark.face) * (1, -1) + (0, fonts.BASELINE)) * mark.size
    return np.asarray((level[..., ::-1] * (1, -1) if mark.turned else level) + (mark.x, mark.y))


def _triangles(text: str, face: str) -> Array:
    """A line of text as (N, 3, 2) corners, in font sizes from the start of its baseline."""
    starts = np.cumsum([0, *(fonts.advance(character, face) for character in text)])
    letters = (np.add(_letter(one, face), (x, 0)) for one, x in zip(text, starts, strict=False))
    return np.concatenate([np.empty((0, 3, 2)), *letters])


@cache
def _letter(character: str, face: str) -> Array:
    loops = outline_of(character, face).to_polygons(Affine2D().scale(_CURVE_SIZE / GLYPH_SIZE))
    if not loops:
        return np.empty((0, 3, 2))
    rings = (pyvista.lines_from_points(np.insert(loop, 2, 0, axis=1)) for loop in loops)
    filler = vtkContourTriangulator()
    filler.SetInputData(pyvista.merge(list(rings)).clean())
    filler.Update()
    filled = pyvista.wrap(filler.GetOutput())
    corners: Array = np.asarray(filled.points)[np.asarray(filled.regular_faces, dtype=np.intp)]
    return corners[..., :2] / _CURVE_SIZE
