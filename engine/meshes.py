"""Scenes as PyVista meshes: a cell for each thing, with all that a pick says as cell data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyvista
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray

from naraview.engine.layout import solids
from naraview.engine.layout.projection import corners_of
from naraview.engine.layout.shapes import colours_of, fills, loops_of
from naraview.scenes import fonts
from naraview.scenes.layers import DRAWN, Array, Coded, Column, Layer
from naraview.scenes.model import Figure, Scene
from naraview.scenes.theme import Theme

_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_HEXAHEDRON = [(0, 4, 6, 2, 1, 5, 7, 3)]
_CELL_TYPES = {"labels": "verts", "text": "verts", "lines": "lines", "rings": "lines"}
_CELL_ORDER = ("verts", "lines", "faces")  # as VTK numbers the cells of a mesh
_DRAWN_AND_KEPT = {"htg", "category", "ghost", "text", "letter"}


class Part(NamedTuple):
    cell_type: str
    points: Array
    cells: Array
    data: dict[str, Column]
    """A row for each cell."""


def to_pyvista(figure: Figure, theme: Theme) -> pyvista.MultiBlock:
    scenes, blocks = solids.side_by_side(figure), pyvista.MultiBlock()
    for name, part in parts_of(scenes, theme).items():
        blocks.append(mesh_of([part], scenes), name)
    return blocks


def parts_of(scenes: Sequence[Scene], theme: Theme, *, solid: bool = True) -> dict[str, Part]:
    """Each layer under its name, after its scene's number if there are several.

    A box is one hexahedron if `solid`, and otherwise six faces.
    """
    return {
        fonts.drawable(name if len(scenes) == 1 else f"{number} {name}"): _part(
            name, layer, scene, theme, solid=solid
        )
        for number, scene in enumerate(scenes, 1)
        for name, layer in scene.layers.items()
    }


def _part(name: str, layer: Layer, scene: Scene, theme: Theme, *, solid: bool) -> Part:
    cell_type = _CELL_TYPES.get(layer.kind, "faces")
    pattern: Sequence[Sequence[int]]
    if layer.kind == "boxes":
        points = corners_of(layer.position, layer.size)
        cell_type, pattern = ("solids", _HEXAHEDRON) if solid else ("faces", _FACES)
    else:
        points = _points(layer)
        pattern = [range(points.shape[1])]
    count, corners, _ = points.shape
    cells = np.arange(count)[:, None, None] * corners + np.array(pattern)
    data = _columns(name, layer.take(np.arange(count).repeat(len(pattern))), scene, theme)
    return Part(cell_type, points.reshape(-1, 3), cells.reshape(-1, cells.shape[2]), data)


def _points(layer: Layer) -> Array:
    if layer.kind == "planes":
        return loops_of(layer)
    return solids.curves(layer) if layer.kind in ("lines", "rings") else layer.position[:, None]


def _columns(name: str, layer: Layer, scene: Scene, theme: Theme) -> dict[str, Column]:
    lines = {node.id: node.line for node in scene.nodes}
    ids, index = np.unique(layer.htg, return_inverse=True)
    colours = fills(layer, theme).colours if layer.kind == "planes" else colours_of(layer, theme)
    if layer.kind in ("labels", "text"):
        colours[:, 3] = 0  # a point only marks where the words stand
    looks = DRAWN[layer.kind].keys() - _DRAWN_AND_KEPT | {"position"}
    return {
        "line": np.array([lines.get(htg, 0) for htg in ids.tolist()], dtype=np.int64)[index],
        **{key: column for key, column in layer.columns.items() if key not in looks},
        **_steps(name, layer, scene),
        "layer": Coded(np.zeros(len(layer), dtype=np.int32), [name]),
        "colour": colours,
    }


def _steps(name: str, layer: Layer, scene: Scene) -> dict[str, Column]:
    """The step of access time in which each thing begins, or -1 for what stands outside time."""
    if (time := scene.timeline) is None or not time.pitch or "step" in layer.columns:
        return {}
    feet = layer.position[:, 2] - layer.size[:, 2] / 2 * (layer.kind == "boxes")
    steps = np.floor((feet - time.base) / time.pitch + 1e-3).astype(np.int64)
    return {"step": steps if name in time.layers else np.full(len(layer), -1)}


def mesh_of(parts: list[Part], scenes: Sequence[Scene]) -> pyvista.DataSet:
    """One mesh of these parts, with the scenes' titles."""
    mesh: pyvista.DataSet
    if not any(len(part.cells) for part in parts):
        mesh = pyvista.PolyData()
        mesh.SetPoints(vtkPoints())  # ParaView reads no file without them
    elif parts[0].cell_type == "solids":
        mesh = pyvista.UnstructuredGrid(
            {pyvista.CellType.HEXAHEDRON: parts[0].cells}, parts[0].points
        )
    else:
        parts = sorted(parts, key=lambda part: _CELL_ORDER.index(part.cell_type))
        mesh = _surface(parts)
    for key in dict.fromkeys(key for part in parts for key in part.data):
        column = _joined([part.data.get(key) for part in parts], [len(p.cells) for p in parts])
        name = fonts.drawable(key) or "unnamed"
        if isinstance(column, Coded):
            mesh.GetCellData().AddArray(_strings(name, column))
        elif len(column) or column.ndim == 1:  # PyVista takes no empty table
            mesh.cell_data[name] = np.array(column)
    mesh.GetCellData().SetActiveScalars("colour")
    mesh.GetFieldData().AddArray(_strings("title", Coded.of(scene.title for scene in scenes)))
    return mesh


def _surface(parts: list[Part]) -> pyvista.PolyData:
    mesh = pyvista.PolyData()
    mesh.points = np.concatenate([part.points for part in parts]).astype(np.float32)
    cells: dict[str, list[Array]] = {}
    first = 0
    for part in parts:
        padded = np.insert(part.cells + first, 0, part.cells.shape[1], axis=1)
        cells.setdefault(part.cell_type, []).append(padded.ravel())
        first += len(part.points)
    for cell_type, arrays in cells.items():
        setattr(mesh, cell_type, np.concatenate(arrays))
    return mesh


def _joined(columns: list[Column | None], counts: list[int]) -> Column:
    """One column of several layers. It is blank where one lacks it, and text if they disagree."""
    given = [column for column in columns if column is not None]
    shapes = {None if isinstance(column, Coded) else column.shape[1:] for column in given}
    if len(shapes) == 1 and not isinstance(sample := given[0], Coded) and sample.ndim <= 2:
        blanks = (np.zeros((count, *sample.shape[1:]), sample.dtype) for count in counts)
        return np.concatenate([b if c is None else c for c, b in zip(columns, blanks, strict=True)])
    codes, names = [], [""]
    for column, count in zip(columns, counts, strict=True):
        if column is None:
            codes.append(np.zeros(count, dtype=np.int64))
            continue
        own = column.compact() if isinstance(column, Coded) else Coded.of(map(str, column.tolist()))
        codes.append(own.codes + len(names))
        names += own.names
    return Coded(np.concatenate(codes), names)


def _strings(name: str, column: Coded) -> vtkStringArray:
    """PyVista would take only ASCII."""
    rows, texts = vtkStringArray(), [fonts.drawable(text) for text in column.names]
    rows.SetName(name)
    for code in column.codes.tolist():
        rows.InsertNextValue(texts[code])
    return rows
