"""glTF 2.0, as `.gltf` or `.glb`: a node for each layer. Needs no OpenGL."""

from pathlib import Path

import numpy as np

from naraview.engine import atlas
from naraview.engine.exports import Job
from naraview.engine.exports.gltf_document import Document, Entry
from naraview.engine.layout import shapes, solids, writing
from naraview.engine.layout.extents import Box, outline
from naraview.scenes import fonts, layers
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Scene
from naraview.scenes.theme import Theme


def write(job: Job, path: Path) -> None:
    job.refuse_above(solids.MOST_THINGS)
    document = Document()
    for scene in solids.side_by_side(job.state.as_figure()):
        _add_scene(document, scene, job.state.theme)
    path.write_bytes(document.binary() if path.suffix.lower() == ".glb" else document.text())


def _add_scene(document: Document, scene: Scene, theme: Theme) -> None:
    box = Box.around(outline(scene))
    extent = float(box.size.max()) or 1.0
    drawn = solids.lifted(scene, scene).layers | {"heading": _heading(scene, box)}
    for name, layer in drawn.items():
        if layer.kind == "labels":
            primitives = _labels(document, layer, theme, extent / 45, upright=not scene.flat)
        else:
            primitives = _geometry(document, layer, theme)
            if writing.has_writing(layer):
                sheet, points, uv = atlas.lying(lines := writing.writing_of(layer))
                letters = shapes.Polygons(
                    np.add(points, (0, 0, solids.lift_of(box) / 2)),
                    writing.inks(layer, lines.rows, theme),
                )
                primitives += document.triangles([letters], sheet, uv)
        if primitives:
            extras = {"htg": layer.htg.tolist(), "category": layer.category.tolist()}
            mesh = document.add("meshes", {"name": name, "primitives": primitives})
            document.add("nodes", {"name": name, "mesh": mesh, "extras": extras})


def _geometry(document: Document, layer: Layer, theme: Theme) -> list[Entry]:
    parts = (layer.take(layer["ghost"] == ghost) for ghost in (False, True))
    primitives = [
        p for part in parts for p in document.triangles(list(solids.surfaces(part, theme)))
    ]
    if layer.kind == "planes":
        layer = layer.take(layer["outline"] > 0)
    if layer.kind in ("planes", "lines", "rings") and len(layer):
        primitives += document.lines(solids.curves(layer), shapes.colours_of(layer, theme))
    if layer.kind == "lines" and len(arrows := layer.take(layer["arrow"])):
        primitives += document.lines(_arrowheads(arrows), shapes.colours_of(arrows, theme))
    return primitives


def _arrowheads(arrows: Layer) -> Array:
    back = -arrows["vector"] / np.linalg.norm(arrows["vector"], axis=1, keepdims=True).clip(1e-9)
    across = np.cross(back, (0, 0.01, 1))
    across /= np.linalg.norm(across, axis=1, keepdims=True).clip(1e-9)
    tips = shapes.ends_of(arrows)[1]
    return np.stack([tips + back / 2 + across / 5, tips, tips + back / 2 - across / 5], axis=1)


def _heading(scene: Scene, box: Box) -> Layer:
    """The title, the axes' names and the legend in its colours, as labels over the scene."""
    named = [f"{axis}: {name}" for axis, name in scene.axes._asdict().items() if name]
    lines = [(scene.title, "text"), (scene.subtitle, scene.tone)]
    lines += [(text, "muted") for text in (*scene.notes, ", ".join(named))]
    lines += [(f"■ {entry.label}", entry.category) for entry in scene.legend]
    texts, categories = zip(*([line for line in lines if line[0]] or [("", "text")]), strict=True)
    position = np.tile((box.low[0], box.high[1], box.high[2]), (len(texts), 1))
    position[:, 1 if scene.flat else 2] += np.arange(len(texts), 0, -1) * box.size.max() / 30
    return layers.labels(position, texts, categories, side="right")


def _labels(
    document: Document, layer: Layer, theme: Theme, size: float, *, upright: bool
) -> list[Entry]:
    """Labels have no screen to face, so they stand in the x-z plane, or lie in a flat view."""
    sides = layer["side"]
    across = (sides == "right").astype(float) - (sides == "left")
    up = (sides == "above").astype(float) - (sides == "below")
    axis = 2 if upright else 1
    anchors = layer.position.copy()
    anchors[:, 0] += across * (layer.size[:, 0] + size) / 2
    on_floor = (up < 0) & (layer.size[:, 2] == 0) & upright  # below would be under it
    anchors[on_floor, 1] -= layer.size[on_floor, 1] / 2 + size
    anchors[:, axis] += np.where(on_floor, 1, up) * (layer.size[:, axis] / 2 + size)
    texts = [" ".join(fonts.drawable(text).split()) for text in layer["text"]]
    look = {"height": layer["scale"] * size, "align": (1 - across) / 2, "face": layer["face"]}
    lying = layers.text(np.zeros_like(anchors), texts, layer.coded("category"), **look)
    sheet, points, uv = atlas.lying(lines := writing.writing_of(lying))
    points = (points[..., [0, 2, 1]] if upright else points) + anchors[lines.rows, None]
    quads = shapes.Polygons(points, writing.inks(lying, lines.rows, theme))
    return document.triangles([quads], sheet, uv)
