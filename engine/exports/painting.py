"""A scene's geometry as filled outlines on the page, in the order in which to paint them."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from naraview.engine.exports import slabs
from naraview.engine.layout import shapes, writing
from naraview.engine.layout.overlays import Mark
from naraview.engine.layout.picture import Panel
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Layer
from naraview.scenes.theme import EDGE_BRIGHTNESS

_SMALLEST_EDGED = 6  # pixels across a box
GLYPH_SIZE = 100
# The true edges of a piece of a box: its three uprights, then the way round its foot.
_FOOT = [(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)]
_UPRIGHTS = np.array(
    [(*xy, z) for xy in _FOOT for z in (-0.5, 0.5)] + [(*xy, -0.5) for xy in _FOOT]
)
_UPRIGHT_CODES = [Path.MOVETO, Path.LINETO] * 4 + [Path.LINETO]


class Painted(NamedTuple):
    """Outlines, with the colours of their insides and of their edges as RGBA bytes."""

    paths: list[Path]
    fills: Array
    edges: Array


class Added(NamedTuple):
    """What a user has added to the first scene."""

    polygons: list[shapes.Polygons]
    marks: list[Mark]
    left_out: list[object]


class _Batch(NamedTuple):
    owners: Array
    """The piece that each outline belongs to."""
    painted: Painted


def paint(panel: Panel, added: list[shapes.Polygons]) -> Painted:
    view, keys, parts = panel.projection, [], []
    for order, pieces in enumerate(slabs.cut(panel.scene).values()):
        slab, depth = pieces.slab * view.octant[2], slabs.depths(pieces.layer, view.toward)
        depth[pieces.slab % 2 == 1] = 0  # level things keep the order of their layers
        for owners, painted in _batches(pieces, panel):
            keys.append([owners, np.full(len(owners), order), depth[owners], slab[owners]])
            parts.append(painted)
    for polygons in added:
        owners, middles = np.arange(len(polygons.points)), polygons.points.mean(axis=1)
        slab = slabs.slabs_at(panel.scene, middles[:, 2]) * view.octant[2]
        keys.append([owners, np.zeros(len(owners)), middles @ (view.toward * (1, 1, 1e-6)), slab])
        # An edge in a facet's own colour hides the hairlines between them.
        edges = polygons.colours * (polygons.colours[:, 3:] == 255)
        parts.append(_polygons(owners, polygons, panel).painted._replace(edges=edges))
    if not parts:
        return Painted([], np.empty((0, 4)), np.empty((0, 4)))
    ranking = np.lexsort(np.concatenate(keys, axis=1))
    paths = [path for part in parts for path in part.paths]
    fills, edges = (np.concatenate([part[i] for part in parts])[ranking] for i in (1, 2))
    return Painted([paths[index] for index in ranking], fills, edges)


def closed(points: Array) -> Path:
    return Path(np.concatenate([points, points[:1]]).round(2), closed=True)


def font_properties(font: fonts.FontFile, size: float) -> FontProperties:
    return FontProperties(fname=font.path, size=size)


def _batches(pieces: slabs.Pieces, panel: Panel) -> Iterator[_Batch]:
    layer, view, theme = pieces.layer, panel.projection, panel.style.theme
    everyone = np.arange(len(layer))
    if layer.kind == "boxes":
        yield from _boxes(pieces, panel)
    if layer.kind == "planes":
        yield _polygons(everyone, shapes.fills(layer, theme), panel)
    if layer.kind == "lines":
        shafts, heads = shapes.strokes(layer, panel.style, view)
        yield _polygons(everyone, shafts, panel)
        yield _polygons(everyone[layer["arrow"]], heads, panel)
    elif layer.kind in ("planes", "rings"):
        rows = everyone[layer["outline"] > 0] if layer.kind == "planes" else everyone
        (sides,) = shapes.strokes(layer, panel.style, view)
        # All sides of one outline make one path, so that they blend once where they overlap.
        outlines = np.split(view.pixels(sides.points), len(rows)) if len(rows) else []
        paths = [Path.make_compound_path_from_polys(quads.round(2)) for quads in outlines]
        colours = shapes.colours_of(layer, theme)[rows]
        yield _Batch(rows, Painted(paths, colours, np.zeros_like(colours)))
    if writing.has_writing(layer) and not panel.scene.flat:
        yield _letters(layer, panel)


def _polygons(owners: Array, polygons: shapes.Polygons, panel: Panel) -> _Batch:
    paths = [closed(points) for points in panel.projection.pixels(polygons.points)]
    return _Batch(owners, Painted(paths, polygons.colours, np.zeros_like(polygons.colours)))


def _boxes(pieces: slabs.Pieces, panel: Panel) -> Iterator[_Batch]:
    layer, view, theme = pieces.layer, panel.projection, panel.style.theme
    whole = pieces.lowest & pieces.highest
    foot, lid = (pieces.lowest, pieces.highest)[:: view.octant[2]]
    edged = layer.size[:, :2].min(axis=1) * view.scale >= _SMALLEST_EDGED
    dark = shapes.colours_of(layer, theme) * (*[EDGE_BRIGHTNESS] * 3, 1)
    for axis in range(3):
        rows = np.flatnonzero(lid if axis == 2 else np.ones_like(lid))
        faces = shapes.box_faces(layer.take(rows), theme, axis, view.octant[axis])
        # An edge in the face's own colour hides the hairline between the pieces of a bar.
        own = faces.colours * (~layer["ghost"] & ~whole)[rows, None]
        edges = np.where((edged & (whole | (axis == 2)))[rows, None], dark[rows], own)
        yield _Batch(rows, _polygons(rows, faces, panel).painted._replace(edges=edges))
    rows = np.flatnonzero(edged & ~whole)
    corners = layer.position[rows, None] + layer.size[rows, None] * _UPRIGHTS * view.octant
    paths = [
        Path(points, _UPRIGHT_CODES) if footed else Path(points[:6], _UPRIGHT_CODES[:6])
        for points, footed in zip(view.pixels(corners).round(2), foot[rows], strict=True)
    ]
    yield _Batch(rows, Painted(paths, np.zeros_like(dark[rows]), dark[rows]))


def _letters(layer: Layer, panel: Panel) -> _Batch:
    """Text on the floor is skewed, which real text cannot be, so it becomes outlines."""
    lines = writing.legible(writing.writing_of(layer), layer, panel.projection, panel.style.font)
    paths = []
    starts = lines.position - lines.size * (0.5, fonts.BASELINE, 0)
    for start, height, code in zip(starts, lines.size[:, 1], lines.codes, strict=True):
        outline = outline_of(*lines.strings[code])
        level = np.insert(np.asarray(outline.vertices), 2, 0, axis=1) * height / GLYPH_SIZE
        paths.append(Path(panel.projection.pixels(start + level).round(2), outline.codes))
    colours = writing.inks(layer, lines.rows, panel.style.theme)
    return _Batch(lines.rows, Painted(paths, colours, np.zeros_like(colours)))


@cache
def outline_of(text: str, face: str) -> Path:
    parts, x = [], 0.0
    for font, run in fonts.runs(text, face):
        if run.strip():
            properties = font_properties(font, GLYPH_SIZE)
            parts.append(TextPath((x, 0), run.replace("$", r"\$"), prop=properties))
        x += fonts.width(run, face) * GLYPH_SIZE
    return Path.make_compound_path(*parts)
