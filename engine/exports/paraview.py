"""Files for ParaView: one mesh, blocks, time steps, or a state that shows them as we do."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
import pyvista
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter, vtkXMLUnstructuredGridWriter

from naraview.engine import meshes
from naraview.engine.exports import Job, lettering, paraview_state
from naraview.engine.layout import solids
from naraview.engine.layout.picture import Page, Picture, Shot, compose, grid_of
from naraview.scenes.model import Figure, Scene, with_scenes
from naraview.scenes.theme import Colour

_MOST_IN_ONE_MESH = 600_000  # things; there a box is six cells, each with all its data
_MOST_STEPS, _MOST_IN_ALL_STEPS = 100, 2_000_000
_FOLDERS = {".vtm": "blocks", ".pvd": "steps", ".pvsm": "data"}
_APART = 1.0  # of a scene's width, for the words around it


def write(job: Job, path: Path) -> None:
    kind, figure = path.suffix.lower(), job.state.as_figure()
    job.refuse_above(_MOST_IN_ONE_MESH if kind == ".vtp" else solids.MOST_THINGS)
    if kind == ".vtp":
        blocks = _blocks(figure, figure, job).values()
        path.write_bytes(_xml(meshes.mesh_of([p for b in blocks for p in b], figure.scenes)))
        return
    # The bare name may be the user's program.
    folder = _Folder(job.target.resolve().with_name(f"{path.stem}_{_FOLDERS[kind]}"), path.parent)
    if kind == ".vtm":
        listing = Element("vtkMultiBlockDataSet")
        for number, (name, file) in enumerate(folder.add(figure, figure, job)):
            SubElement(listing, "DataSet", index=str(number), name=name, file=folder.way_to(file))
        _write_listing(listing, path)
    elif kind == ".pvd":
        listing = Element("Collection")
        for time, shown, whole in _moments(job):
            _add_step(
                listing, time, ((n, folder.way_to(f)) for n, f in folder.add(shown, whole, job))
            )
        _write_listing(listing, path)
    else:
        _write_state(job, folder, path)
    folder.put_in_place()


class _Folder:
    """The files that a listing names. They wait beside it until all are written."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self._scratch = path, scratch
        self._files: dict[bytes, Path] = {}

    def add(self, shown: Figure, whole: Figure, job: Job) -> Iterator[tuple[str, str]]:
        """Each block's name and file. A block that an earlier step has is not written again."""
        for name, parts in _blocks(shown, whole, job).items():
            content = _xml(mesh := meshes.mesh_of(parts, shown.scenes))
            if (key := hashlib.sha256(content).digest()) not in self._files:
                self.new(key, "vtp" if isinstance(mesh, pyvista.PolyData) else "vtu").write_bytes(
                    content
                )
            yield name, self._files[key].name

    def new(self, key: bytes, ending: str) -> Path:
        self._files[key] = self._scratch / f"{self.path.name}_{len(self._files)}.{ending}"
        return self._files[key]

    def way_to(self, file: str) -> str:
        return f"{self.path.name}/{file}"

    def put_in_place(self) -> None:
        self.path.mkdir(exist_ok=True)
        names = {file.replace(self.path / file.name).name for file in self._files.values()}
        ours = re.compile(rf"{re.escape(self.path.name)}_\d+\.(vtp|vtu|pvd)")
        for file in self.path.iterdir():
            if ours.fullmatch(file.name) and file.name not in names:
                file.unlink()


def _write_state(job: Job, folder: _Folder, path: Path) -> None:
    """Each scene gets a view of its own, and so a series of its own."""
    figure, times = job.state.as_figure(), []
    listings = [Element("Collection") for _ in figure.scenes]
    for time, shown, whole in _moments(job):
        times.append(time)
        for listing, scene, framed in zip(listings, shown.scenes, whole.scenes, strict=True):
            _add_step(listing, time, folder.add(scene, framed, job))
    views = []
    for number, (listing, scene) in enumerate(zip(listings, figure.scenes, strict=True)):
        _write_listing(listing, file := folder.new(b"%d" % number, "pvd"))
        (panel,) = _alone(scene, scene, job).panels
        views.append((folder.path / file.name, replace(panel, camera=scene.camera)))
    # Access time opens with all of it, and a replay in the middle.
    now = times[-1] if any(scene.timeline for scene in figure.scenes) else times[len(times) // 2]
    state = paraview_state.state_of(figure, views, times, now)
    ElementTree(state).write(path, "utf-8", xml_declaration=True)


def _moments(job: Job) -> Iterator[tuple[float, Figure, Figure]]:
    """Each time, what is shown then, and the figure that sets its framing."""
    given = False
    for time, figure in job.moments:
        given = True
        yield time, figure, figure
    if given:
        return
    figure = job.state.as_figure()
    if not (lines := [scene.timeline for scene in figure.scenes if scene.timeline]):
        yield 0, figure, figure
        return
    first, last = min(t.first for t in lines), max(t.first + max(t.steps, 1) - 1 for t in lines)
    if window := job.state.window:
        first, last = (int(min(max(end, first), last)) for end in window)
    count = min(last - first + 1, _MOST_STEPS, _MOST_IN_ALL_STEPS // (job.things + 1) + 1)
    for step in np.linspace(last, first, count).round()[::-1].tolist():
        cut = (scene if step == last else scene.during(first, step) for scene in figure.scenes)
        yield step, with_scenes(figure, cut), figure


def _blocks(shown: Figure, whole: Figure, job: Job) -> dict[str, list[meshes.Part]]:
    """A block for each layer that has things at any time, and one for the words."""
    kind = job.target.suffix.lower()
    wholes = solids.side_by_side(whole, _APART)
    scenes = solids.side_by_side(shown, _APART, like=whole)
    scenes = [solids.lifted(scene, like) for scene, like in zip(scenes, wholes, strict=True)]
    parts = meshes.parts_of(scenes, job.state.theme, solid=kind != ".vtp").items()
    used = (len(layer) for scene in wholes for layer in scene.layers.values())
    blocks = {name: [part] for (name, part), count in zip(parts, used, strict=False) if count}
    pictures = (_alone(scene, like, job) for scene, like in zip(scenes, wholes, strict=True))
    words = [part for picture in pictures for part in lettering.lettering(picture)]
    if words:
        blocks.setdefault(lettering.NAME, []).extend(words)
    if kind == ".pvsm":
        return blocks
    behind, flat = job.state.theme.colour("sky"), all(scene.flat for scene in scenes)
    return {name: [_opaque(p, behind, flat=flat) for p in block] for name, block in blocks.items()}


def _opaque(part: meshes.Part, behind: Colour, *, flat: bool) -> meshes.Part:
    """ParaView loses a whole block with any see-through cell when Map Scalars is turned off.

    So colours are mixed with the background's, and a layer of faint planes keeps only its edges.
    """
    colours = np.asarray(part.data["colour"])
    share = colours[:, 3:] / 255
    is_level = part.cell_type == "faces" and not np.ptp(part.points[part.cells, 2], axis=1).any()
    if is_level and not flat and share.max(initial=0) < 0.5:
        loops = np.concatenate([part.cells, part.cells[:, :1]], axis=1)
        part, share = part._replace(cell_type="lines", cells=loops), np.full_like(share, 0.5)
    mixed = np.insert(colours[:, :3] * share + np.multiply(behind, 1 - share), 3, 255, axis=1)
    return part._replace(data=part.data | {"colour": mixed.round().astype(np.uint8)})


def _alone(shown: Scene, whole: Scene, job: Job) -> Picture:
    """One scene on its share of the page, all of it in sight."""
    (columns, rows), page = grid_of(job.state.figure), job.page
    share = Page(
        max(page.width // columns, 16), max(page.height // rows, 16), page.font, False, page.dpi
    )
    camera = whole.camera._replace(zoom=1.0, focus=None)
    return compose(Shot(replace(whole, camera=camera), (shown,), (camera,), job.state.theme), share)


def _add_step(listing: Element, time: float, files: Iterable[Sequence[str]]) -> None:
    for part, (name, file) in enumerate(files):
        SubElement(listing, "DataSet", timestep=repr(time), part=str(part), name=name, file=file)


def _write_listing(listing: Element, path: Path) -> None:
    root = Element("VTKFile", type=listing.tag, version="1.0")
    root.append(listing)
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _xml(mesh: pyvista.DataSet) -> bytes:
    """On a full disk, VTK's own writing leaves part of a file without a word, or crashes."""
    is_surface = isinstance(mesh, pyvista.PolyData)
    writer = vtkXMLPolyDataWriter() if is_surface else vtkXMLUnstructuredGridWriter()
    writer.SetInputData(mesh)
    writer.SetDataModeToBinary()
    writer.WriteToOutputStringOn()
    writer.Write()
    return writer.GetOutputString().encode()
