"""The meshes and text that a user has added to the plotter, as shapes for a vector file."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyvista
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkRenderingAnnotation import vtkCornerAnnotation
from vtkmodules.vtkRenderingCore import vtkActor, vtkProp, vtkTextActor, vtkTextProperty

from naraview.engine.exports.painting import Added
from naraview.engine.layout.overlays import Mark, paragraph, text_size
from naraview.engine.layout.picture import Panel, Picture
from naraview.engine.layout.projection import Rect
from naraview.engine.layout.shapes import Polygons, ribbons
from naraview.scenes import fonts
from naraview.scenes.layers import Array

_MOST_CELLS = 100_000
_LONGEST_SIDE = 14  # pixels; a longer triangle is cut up, so that things can pass through it
_DARKEST = 0.35
# Where each of a corner annotation's texts stands, as shares across and down the page.
_CORNERS = ((0, 1), (1, 1), (0, 0), (1, 0), (0.5, 1), (1, 0.5), (0, 0.5), (0.5, 0))


def added_to(picture: Picture, guests: Sequence[vtkProp]) -> Added:
    added, panel = Added([], [], []), picture.panels[0]
    for guest in guests:
        if isinstance(guest, vtkCornerAnnotation):
            added.marks.extend(_corner_texts(guest, panel.cell))
        elif isinstance(guest, vtkTextActor):
            added.marks.extend(_text(guest, panel.cell))
        elif isinstance(guest, vtkActor) and (mesh := _surface(guest)) is not None:
            added.polygons.extend(_polygons(guest, mesh, panel))
        else:
            added.left_out.append(guest)
    return added


def _surface(actor: vtkActor) -> pyvista.PolyData | None:
    """Its cells where they stand, with a `colour` on each. None if that cannot be said."""
    mapper, look = actor.GetMapper(), actor.GetProperty()
    if actor.GetTexture() or not hasattr(mapper, "GetInput"):
        return None
    mapper.Update()
    if (data := mapper.GetInput()) is None or data.GetNumberOfCells() > _MOST_CELLS:
        return None
    mesh = pyvista.wrap(data).copy(deep=False)
    mesh.clear_data()
    interpolates = mapper.GetInterpolateScalarsBeforeMapping()
    mapper.InterpolateScalarsBeforeMappingOff()  # or it would map to a texture
    on_cells: Any = reference(0)
    mapped = mapper.MapScalars(1.0, on_cells)
    mapper.SetInterpolateScalarsBeforeMapping(interpolates)
    plain = np.tile(np.multiply((*look.GetColor(), 1), 255), (mesh.n_points, 1))
    colours = np.array(mapped, dtype=float) if mapped else plain
    if mapped and on_cells.get():
        mesh.cell_data["colour"] = colours
    else:
        mesh.point_data["blend"] = colours
        mesh.cell_data["colour"] = mesh.point_data_to_cell_data()["blend"]
    mesh = mesh.extract_surface(algorithm=None)
    return mesh.transform(actor.GetMatrix(), inplace=False)


def _polygons(actor: vtkActor, mesh: pyvista.PolyData, panel: Panel) -> Iterator[Polygons]:
    look, view = actor.GetProperty(), panel.projection
    sides = mesh.triangulate(pass_verts=True, pass_lines=True)
    counts = np.cumsum([sides.n_verts, sides.n_lines])
    colours = np.split(sides.cell_data["colour"] * (1, 1, 1, look.GetOpacity()), counts)
    points, style = np.asarray(sides.points), look.GetRepresentationAsString()

    def strokes(ends: Array, colour: Array, width: float) -> Polygons:
        quads = ribbons(ends[:, 0], ends[:, 1], np.full(len(ends), width), view)
        return Polygons(quads, np.broadcast_to(colour, (len(ends), 4)).astype(np.uint8))

    def dots(places: Array, colour: Array) -> Polygons:
        half = view.shift((look.GetPointSize() * 0.3, 0))
        return strokes(np.stack([places - half, places + half], 1), colour, look.GetPointSize())

    if style == "Points":
        yield dots(np.asarray(mesh.points), np.concatenate(colours).mean(axis=0))
        return
    yield dots(points[sides.verts[1::2]], colours[0])
    yield strokes(points[sides.lines.reshape(-1, 3)[:, 1:]], colours[1], look.GetLineWidth())
    if style == "Wireframe" or look.GetEdgeVisibility():
        edges = mesh.extract_all_edges()
        own = np.multiply((*look.GetEdgeColor(), 1), 255)
        ends = edges.points[edges.lines.reshape(-1, 3)[:, 1:]] + view.toward * 4 / view.scale
        yield strokes(ends, edges["colour"] if style == "Wireframe" else own, look.GetLineWidth())
    if style == "Surface" and len(colours[2]):
        faces = sides.faces.reshape(-1, 4)[:, 1:]
        corners, shades = points[faces], colours[2][:, None].repeat(3, axis=1)
        if "blend" in sides.point_data:
            shades[..., :3] = sides.point_data["blend"][faces][..., :3]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        facing = np.abs(normals @ view.toward) / np.linalg.norm(normals, axis=1).clip(1e-30)
        if look.GetLighting():
            shades[..., :3] *= (_DARKEST + (1 - _DARKEST) * facing)[:, None, None]
        small = _cut_up(np.concatenate([corners, shades], axis=2), _LONGEST_SIDE / view.scale)
        yield Polygons(small[..., :3], small[..., 3:].mean(axis=1).round().astype(np.uint8))


def _cut_up(corners: Array, longest: float) -> Array:
    """Halve each triangle across its longest side, until all are small or they are too many.

    A corner is its three coordinates, and then its colour.
    """
    while len(corners) < _MOST_CELLS:
        sides = np.linalg.norm((corners - np.roll(corners, -1, axis=1))[..., :3], axis=2)
        if not (long := sides.max(axis=1) > longest).any():
            break
        turned = (sides[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[long], turned[..., None], axis=1).swapaxes(0, 1)
        halves = [np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)]
        corners = np.concatenate([corners[~long], *halves])
    return corners


def _corner_texts(actor: vtkCornerAnnotation, cell: Rect) -> Iterator[Mark]:
    size = actor.GetLinearFontScaleFactor()  # VTK's rule, from a line that takes 9% of the height
    size *= (0.09 * cell.height) ** actor.GetNonlinearFontScaleFactor()
    room = cell.inset(5, 5)
    for corner, (across, down) in enumerate(_CORNERS):
        at = room.left + across * room.width, room.top + down * room.height
        yield from _words(actor.GetText(corner), actor.GetTextProperty(), size, at, (across, down))


def _text(actor: vtkTextActor, cell: Rect) -> list[Mark]:
    look, (x, y) = actor.GetTextProperty(), actor.GetPosition()
    if "Normalized" in actor.GetActualPositionCoordinate().GetCoordinateSystemAsString():
        x, y = x * cell.width, y * cell.height
    shares = look.GetJustification() / 2, 1 - look.GetVerticalJustification() / 2
    at = cell.left + x, cell.bottom - y
    return _words(actor.GetInput(), look, look.GetFontSize(), at, shares)


def _words(
    text: str | None,
    look: vtkTextProperty,
    size: float,
    at: tuple[float, float],
    shares: tuple[float, float],
) -> list[Mark]:
    """`shares` say which point of the text stands at the pixel."""
    lines, face = fonts.drawable(text or "").splitlines(), "bold" if look.GetBold() else "sans"
    extent = text_size(lines, size, face)
    left, top = np.subtract(at, np.multiply(extent, shares)).tolist()
    red, green, blue = (round(part * 255) for part in look.GetColor())
    rect = Rect(0, 0, *extent).moved(left, top)
    return paragraph(lines, rect, size, face, (red, green, blue), align=shares[0])
