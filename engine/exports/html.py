"""One interactive HTML file that needs no network, no server and no WebGL."""

import base64
import gzip
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, Template

from naraview.engine.exports import Job, slabs
from naraview.engine.layout import shapes, writing
from naraview.engine.layout.extents import Box, outline, text_height
from naraview.engine.layout.picture import SCREEN_DPI, grid_of, is_linked, shared_legend
from naraview.engine.picking import details_text
from naraview.scenes import fonts
from naraview.scenes import theme as themes
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import LEAST_ZOOM, MOST_ZOOM, Scene, Sheet

MOST_THINGS = 500_000

_SCRIPTS = ("paint.js", "notes.js", "placing.js", "panel.js", "input.js", "main.js")
_COLOURS = ("line", "muted", "selection", "sky", "ground")
_SENT = ("position", "size", "vector", "width", "arrow", "outline", "scale", "text", "face", "side")


def write(job: Job, path: Path) -> None:
    job.refuse_above(MOST_THINGS)
    path.write_text(page_of(job), encoding="utf-8")


def page_of(job: Job) -> str:
    figure, theme, selection = job.state.as_figure(), job.state.theme, job.state.selection
    linked = is_linked(figure)
    data = {
        "linked": linked,
        "selection": None if selection is None else str(selection),  # ids may not fit a number
        "colours": {name: theme.colour(name) for name in _COLOURS},
        "transparent": job.page.transparent,
        "brightness": [*themes.FACE_BRIGHTNESS, themes.EDGE_BRIGHTNESS],
        "zooms": [LEAST_ZOOM, MOST_ZOOM],
        "ringWidth": shapes.RING_WIDTH,
        "scenes": [
            _scene(scene, figure.scenes if linked else [scene], theme) for scene in figure.scenes
        ],
    }
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
    return _template().render(
        figure=figure,
        sheet=isinstance(figure, Sheet),
        legend=shared_legend(figure.scenes) if linked else None,
        grid=grid_of(figure),
        font=_font(job),
        transparent=job.page.transparent,
        colour=lambda category: themes.hexadecimal(theme.colour(category)),
        ink=lambda category: themes.hexadecimal(theme.ink(category)),
        data=base64.b64encode(packed).decode(),
    )


@cache
def _template() -> Template:
    folder = files(__package__) / "page"
    script = "\n".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
    environment = Environment(autoescape=True, trim_blocks=True, finalize=_drawable)
    return environment.from_string((folder / "page.html").read_text("utf-8"), {"script": script})


def _font(job: Job) -> float:
    usual = 15 if grid_of(job.state.figure)[1] == 1 else 13
    return round(job.page.font * SCREEN_DPI / job.page.dpi, 1) if job.page.font else usual


def _drawable(value: object) -> object:
    return fonts.drawable(value) if type(value) is str else value


def _scene(scene: Scene, framed: Sequence[Scene], theme: themes.Theme) -> dict[str, Any]:
    points = np.concatenate([outline(other) for other in framed])
    pieces = slabs.cut(scene)
    return {
        "flat": scene.flat,
        "camera": scene.camera._asdict(),
        "axes": list(scene.axes),
        "box": [_numbers(corner) for corner in Box.around(points)],
        "outline": _numbers(np.unique(points, axis=0)),
        "textHeight": text_height(scene),
        "meanings": {entry.category: entry.label for entry in scene.legend if not entry.ghost},
        "nodes": {str(n.id): [str(n.parent), n.label, n.line] for n in scene.nodes},
        "layers": [
            _layer(name, layer, pieces.get(name), theme)
            for name, layer in scene.layers.items()
            if len(layer)
        ],
    }


def _layer(name: str, whole: Layer, pieces: slabs.Pieces | None, theme: themes.Theme) -> Any:
    layer = pieces.layer if pieces else whole
    rows = pieces.rows if pieces else np.arange(len(layer))
    everyone = np.arange(len(layer))
    said = np.array([details_text(whole, row) for row in range(len(whole))])
    data: dict[str, Any] = {
        "name": name,
        "kind": layer.kind,
        "category": _coded(layer.category),
        "htg": _coded(layer.htg.astype(str)),
        "details": _coded(said[rows]),
        "colour": _colours(
            shapes.colours_of(layer, theme) if pieces else writing.inks(layer, everyone, theme)
        ),
    }
    for column in layer.columns.keys() & _SENT:
        values = layer[column]
        data[column] = _coded(values) if values.dtype.kind == "U" else _numbers(values)
    if pieces:
        data |= {
            "slab": pieces.slab.tolist(),
            "ends": (pieces.lowest + 2 * pieces.highest).tolist(),
        }
    if layer.kind == "boxes":
        data["keep"] = layer["keep"].astype(int).tolist()
    if layer.kind == "planes":
        data |= {"fill": _colours(shapes.fills(layer, theme).colours)}
        data |= {"corner": _numbers(layer["corner"]), "opacity": _numbers(layer["opacity"])}
    if writing.has_writing(layer):
        lines = writing.writing_of(layer)
        codes, boxes = np.full(len(layer), -1), np.zeros((len(layer), 3))
        codes[lines.rows] = lines.codes
        boxes[lines.rows] = np.column_stack([lines.position[:, 0], lines.size[:, :2]])
        data["writing"] = {"codes": codes.tolist(), "names": lines.strings}
        data |= {
            "writingBox": _numbers(boxes),
            "ink": _colours(writing.inks(layer, everyone, theme)),
        }
    return dict(sorted(data.items()))


def _numbers(values: Array) -> Any:
    return values.astype(float).round(3).ravel().tolist()


def _coded(values: Array) -> dict[str, Any]:
    names, codes = np.unique(values, return_inverse=True)
    return {"names": [fonts.drawable(name) for name in names.tolist()], "codes": codes.tolist()}


def _colours(colours: Array) -> dict[str, Any]:
    distinct, codes = np.unique(np.ascontiguousarray(colours).view("<u4"), return_inverse=True)
    return {
        "names": distinct.view(np.uint8).reshape(-1, 4).tolist(),
        "codes": codes.ravel().tolist(),
    }
