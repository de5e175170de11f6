"""VTK files for ParaView: a block for each layer in a `.vtm`, or one mesh in a `.vtp`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyvista

from naraview.engine.exports import Job, solids
from naraview.engine.layout.projection import corners_of
from naraview.engine.layout.shapes import colours_of, loops_of
from naraview.scenes import fonts
from naraview.scenes.layers import DRAWN, Array, Coded, Layer
from naraview.scenes.model import Scene
from naraview.scenes.theme import Theme

MOST_THINGS = 1_000_000

_FACES = np.array([0, 1, 3, 2, 4, 6, 7, 5, 0, 4, 5, 1, 2, 3, 7, 6, 0, 2, 6, 4, 1, 5, 7, 3])
_CELL_ORDER = ("verts", "lines", "faces")  # as VTK numbers the cells of a mesh


class _Part(NamedTuple):
    cell_type: str
    points: Array
    cells: Array
    data: dict[str, Array]


def write(job: Job, path: Path) -> None:
    job.refuse_above(MOST_THINGS)
    scenes = solids.side_by_side(job.state.as_figure())
    parts = {
        fonts.drawable(name if len(scenes) == 1 else f"{number} {name}"): part
        for number, scene in enumerate(scenes, 1)
        for name, layer in scene.layers.items()
        if len((part := _part(name, layer, scene, job.state.theme)).cells)
    }
    single = path.suffix.lower() == ".vtp"
    data: pyvista.DataObject = (
        _mesh(list(parts.values()))
        if single
        else pyvista.MultiBlock({name: _mesh([part]) for name, part in parts.items()})
    )
    if titles := [fonts.drawable(scene.title) for scene in scenes if scene.title]:
        data.field_data["title"] = titles
    # VTK names the folder of blocks after the index, and the bare name may be the user's program.
    written = path.with_name(path.stem + (".vtp" if single else "_blocks.vtm"))
    data.save(written)
    if not single:
        folder = job.target.resolve().with_name(written.stem)
        folder.mkdir(exist_ok=True)
        for block in written.with_suffix("").glob("*"):
            block.replace(folder / block.name)
    written.replace(path)


def _part(name: str, layer: Layer, scene: Scene, theme: Theme) -> _Part:
    if layer.kind == "boxes":
        cell_type, points = "faces", corners_of(layer.position, layer.size)
    elif layer.kind == "planes":
        cell_type, points = "faces", loops_of(layer)
    elif layer.kind in ("lines", "rings"):
        cell_type, points = "lines", solids.curves(layer)
    else:
        cell_type, points = "verts", layer.position[:, None]
    count, corners, _ = points.shape
    pattern = _FACES.reshape(6, 4) if layer.kind == "boxes" else np.arange(corners)[None]
    cells = (np.arange(count)[:, None, None] * corners + pattern).reshape(-1, pattern.shape[1])
    data = _columns(name, layer, scene, theme)
    repeated = {key: values.repeat(len(pattern), axis=0) for key, values in data.items()}
    return _Part(cell_type, points.reshape(-1, 3), cells, repeated)


def _columns(name: str, layer: Layer, scene: Scene, theme: Theme) -> dict[str, Array]:
    lines = {node.id: node.line for node in scene.nodes}
    ids, index = np.unique(layer.htg, return_inverse=True)
    colours = colours_of(layer, theme)
    if layer.kind == "planes":
        colours[:, 3] = colours[:, 3] * layer["opacity"]
    columns = {
        "colour": colours,
        "layer": np.full(len(layer), fonts.drawable(name)),
        "line": np.array([lines.get(htg, 0) for htg in ids.tolist()], dtype=np.int64)[index],
    }
    looks = DRAWN[layer.kind].keys() - {"htg", "category", "ghost", "text", "letter"}
    for key in layer.columns.keys() - looks - {"position"}:
        if isinstance(values := layer.columns[key], Coded):
            codes, names = values.compact()
            values = np.array([fonts.drawable(text) for text in names], dtype=str)[codes]
        columns[key] = values
    return dict(sorted(columns.items()))


def _mesh(parts: list[_Part]) -> pyvista.PolyData:
    mesh = pyvista.PolyData()
    if not parts:
        return mesh
    parts = sorted(parts, key=lambda part: _CELL_ORDER.index(part.cell_type))
    mesh.points = np.concatenate([part.points for part in parts]).astype(np.float32)
    cells: dict[str, list[Array]] = {}
    first = 0
    for part in parts:
        padded = np.insert(part.cells + first, 0, part.cells.shape[1], axis=1)
        cells.setdefault(part.cell_type, []).append(padded.ravel())
        first += len(part.points)
    for cell_type, arrays in cells.items():
        setattr(mesh, cell_type, np.concatenate(arrays))
    for key, sample in {k: values for part in parts for k, values in part.data.items()}.items():
        blank = np.zeros((1, *sample.shape[1:]), dtype=sample.dtype)
        filled = [part.data.get(key, blank.repeat(len(part.cells), axis=0)) for part in parts]
        mesh.cell_data[key] = np.concatenate(filled)
    mesh.set_active_scalars("colour")
    return mesh
