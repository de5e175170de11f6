"""Scenes and sheets as JSON."""

import json
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np

from naraview.errors import NaraViewError
from naraview.scenes.layers import DRAWN, KINDS, Array, Face, Layer, Side
from naraview.scenes.model import Axes, Camera, Figure, LegendEntry, Node, Scene, Sheet, Timeline

VERSION = 1

_CHOICES = {"face": get_args(Face), "side": get_args(Side)}
_WORDS = ("title", "subtitle", "tone", "theme")


def dumps(figure: Figure) -> str:
    return json.dumps({"version": VERSION, **_figure_data(figure)}, separators=(",", ":"))


def load_scene(path: str | PathLike[str]) -> Figure:
    """Read a scene or a sheet that was saved as `.json`."""
    try:
        data = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise NaraViewError(f"cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise NaraViewError(f"{path}:{error.lineno}: not whole JSON: {error.msg}") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise NaraViewError(f"{path} is not a scene file") from error
    if not isinstance(data, dict) or "version" not in data or not {"layers", "scenes"} & set(data):
        raise NaraViewError(f"{path} is not a scene file: it needs a version and layers")
    if data["version"] != VERSION:
        raise NaraViewError(
            f"{path} is a scene of version {data['version']}, and this NaraView reads version "
            f"{VERSION}: upgrade NaraView"
        )
    try:
        return _sheet(data) if "scenes" in data else _scene(data)
    except KeyError as error:
        raise NaraViewError(f"{path} is a damaged scene: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise NaraViewError(f"{path} is a damaged scene: {error}") from error


def _figure_data(figure: Figure) -> dict[str, Any]:
    if isinstance(figure, Sheet):
        return {**vars(figure), "scenes": [_figure_data(scene) for scene in figure.scenes]}
    return {
        **vars(figure),
        "legend": [entry._asdict() for entry in figure.legend],
        "axes": figure.axes._asdict(),
        "camera": figure.camera._asdict(),
        "timeline": figure.timeline and figure.timeline._asdict(),
        "nodes": {name: [getattr(node, name) for node in figure.nodes] for name in Node._fields},
        "kinds": {name: layer.kind for name, layer in figure.layers.items()},
        "layers": {
            name: {column: _listed(layer[column]) for column in layer.columns}
            for name, layer in figure.layers.items()
        },
    }


def _listed(values: Array) -> Any:
    if values.dtype == np.float32:  # as 0.46, not 0.46000000834465027
        distinct, index = np.unique(values, return_inverse=True)
        values = distinct.astype(str).astype(float)[index].reshape(values.shape)
    return values.tolist()


def _sheet(data: dict[str, Any]) -> Sheet:
    scenes = tuple(_scene(scene) for scene in data["scenes"])
    words = str(data["title"]), str(data["subtitle"])
    return Sheet(scenes, max(0, int(data["columns"])), *words, bool(data["linked"]))


def _scene(data: dict[str, Any]) -> Scene:
    kinds, timeline, bounds = data["kinds"], data["timeline"], data["bounds"]
    nodes = zip(*(data["nodes"][name] for name in Node._fields), strict=True)
    camera = Camera(**data["camera"])
    azimuth, elevation, zoom = _finite(camera[:3], (3,))
    if zoom <= 0:
        raise ValueError("its zoom is not positive")
    words: dict[str, Any] = {name: str(data[name]) for name in _WORDS}
    return Scene(
        {name: _layer(name, kinds[name], columns) for name, columns in data["layers"].items()},
        [_typed(Node(*row)) for row in nodes],
        notes=tuple(map(str, data["notes"])),
        legend=tuple(_typed(LegendEntry(**entry)) for entry in data["legend"]),
        axes=_typed(Axes(**data["axes"])),
        camera=Camera(azimuth, elevation, zoom, camera.focus and _finite(camera.focus, (3,))),
        flat=bool(data["flat"]),
        timeline=timeline and _typed(Timeline(**timeline | {"layers": tuple(timeline["layers"])})),
        bounds=bounds and tuple(map(tuple, _finite(bounds, (2, 3)))),
        **words,
    )


def _layer(name: str, kind: Any, columns: dict[str, Any]) -> Layer:
    if kind not in KINDS:
        raise ValueError(f"the layer {name} is of the unknown kind {kind}")
    for column, values in columns.items():
        if len(values) != len(columns["position"]):
            raise ValueError(f"in the layer {name}, {column} and position differ in length")
    layer = Layer.of(kind, **columns)
    for column, item in (DRAWN[kind] | {"position": np.float32}).items():
        if item is np.float32 and not np.isfinite(layer[column]).all():
            raise ValueError(f"in the layer {name}, {column} is not all numbers")
        if column in _CHOICES and not layer.among(column, _CHOICES[column]).all():
            raise ValueError(f"in the layer {name}, {column} is one of {_CHOICES[column]}")
    return layer


def _typed(record: Any) -> Any:
    """The same named tuple, with each plain field of its declared type."""
    types = type(record).__annotations__.items()
    plain = {name: kind for name, kind in types if kind in (int, float, str, bool)}
    return record._replace(**{name: kind(getattr(record, name)) for name, kind in plain.items()})


def _finite(values: Any, shape: tuple[int, ...]) -> Any:
    numbers = np.array(values, dtype=float).reshape(shape)
    if not np.isfinite(numbers).all():
        raise ValueError(f"{values} is not all numbers")
    return tuple(numbers.tolist())
