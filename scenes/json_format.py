"""Scenes and sheets as JSON. Whatever loads can be drawn."""

import json
from collections.abc import Sized
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import numpy as np

from naraview.errors import NaraViewError
from naraview.scenes.layers import DRAWN, KINDS, Array, Coded, Column, Face, Layer, Side
from naraview.scenes.model import (
    Axes,
    Camera,
    Figure,
    LegendEntry,
    Node,
    Scene,
    Sheet,
    Swatch,
    Timeline,
)
from naraview.scenes.theme import theme_named

VERSION = 1
MOST_BYTES = 600_000_000

_MOST_PARTS = 200  # scenes on a sheet; layers, legend entries and notes in a scene
_FARTHEST = 1e9
_CHOICES = {"face": get_args(Face), "side": get_args(Side)}
_RANGES = {
    "size": (0, _FARTHEST),
    "corner": (0, _FARTHEST),
    "height": (1e-6, _FARTHEST),
    "opacity": (0, 1),
    "align": (0, 1),
    "outline": (0, 1000),
    "width": (0, 1000),
    "scale": (0.01, 100),
}
_WORDS = ("title", "subtitle", "tone")


def dumps(figure: Figure) -> str:
    text = json.dumps({"version": VERSION, **_figure_data(figure)}, separators=(",", ":"))
    _check_length("this figure", len(text))
    return text


def load_scene(path: str | PathLike[str]) -> Figure:
    """Read a scene or a sheet that was saved as `.json`.

    >>> loop.cfg_scene().save("flow.json")
    >>> naraview.load_scene("flow.json").flat
    True
    """
    try:
        _check_length(str(path), Path(path).stat().st_size)
        data = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise NaraViewError(f"cannot read {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise NaraViewError(f"{path}:{error.lineno}: not whole JSON: {error.msg}") from error
    except (ValueError, RecursionError) as error:
        raise NaraViewError(f"{path} is not a scene file") from error
    if not isinstance(data, dict) or "version" not in data or not {"layers", "scenes"} & set(data):
        raise NaraViewError(f"{path} is not a scene file: it needs a version and layers")
    if data["version"] != VERSION:
        raise NaraViewError(
            f"{path} is a scene of version {data['version']!r}, and this NaraView reads version "
            f"{VERSION}: upgrade NaraView"
        )
    try:
        with np.errstate(over="ignore"):  # what overflows is refused as out of range
            return _sheet(data) if "scenes" in data else _scene(data)
    except KeyError as error:
        raise NaraViewError(f"{path} is a damaged scene: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError, NaraViewError) as error:
        raise NaraViewError(f"{path} is a damaged scene: {error}") from error


def _check_length(what: str, length: int) -> None:
    if length > MOST_BYTES:
        raise NaraViewError(
            f"a scene file holds at most {MOST_BYTES // 10**6} MB, and {what} takes "
            f"{length // 10**6} MB: save it with a time window or smaller values"
        )


def _figure_data(figure: Figure) -> dict[str, Any]:
    if isinstance(figure, Sheet):
        return {**vars(figure), "scenes": [_figure_data(scene) for scene in figure.scenes]}
    return {
        **vars(figure),
        "legend": [entry._asdict() for entry in figure.legend],
        "axes": figure.axes._asdict(),
        "camera": figure.camera._asdict(),
        "companions": dict(figure.companions),
        "timeline": figure.timeline and figure.timeline._asdict(),
        "bounds": None if figure.bounds is None else np.asarray(figure.bounds, float).tolist(),
        "nodes": {name: [getattr(node, name) for node in figure.nodes] for name in Node._fields},
        "kinds": {name: layer.kind for name, layer in figure.layers.items()},
        "layers": {
            name: {key: _listed(column) for key, column in layer.columns.items()}
            for name, layer in figure.layers.items()
        },
    }


def _listed(values: Column) -> Any:
    if isinstance(values, Coded):
        codes, names = values.compact()
        return np.array(names, dtype=object)[codes].tolist()
    if values.dtype == np.float32:  # as 0.46, not 0.46000000834465027
        distinct, index = np.unique(values, return_inverse=True)
        return distinct.astype(str).astype(float)[index].reshape(values.shape).tolist()
    return values.tolist()


def _sheet(data: dict[str, Any]) -> Sheet:
    scenes = tuple(_scene(scene) for scene in _few(data, "scenes"))
    words = str(data["title"]), str(data["subtitle"])
    return Sheet(scenes, max(0, int(data["columns"])), *words, bool(data["linked"]))


def _scene(data: dict[str, Any]) -> Scene:
    kinds, timeline, bounds = data["kinds"], data["timeline"], data["bounds"]
    nodes = zip(*(data["nodes"][name] for name in Node._fields), strict=True)
    words: dict[str, Any] = {name: str(data[name]) for name in _WORDS}
    return Scene(
        {name: _layer(name, kinds[name], table) for name, table in _few(data, "layers").items()},
        [_typed(Node(*row)) for row in nodes],
        notes=tuple(map(str, _few(data, "notes"))),
        legend=tuple(map(_legend_entry, _few(data, "legend"))),
        axes=_typed(Axes(**data["axes"])),
        camera=_camera(Camera(**data["camera"])),
        flat=bool(data["flat"]),
        timeline=None if timeline is None else _timeline(Timeline(**timeline)),
        bounds=None if bounds is None else (_point(bounds[:1]), _point(bounds[1:])),
        theme=theme_named(data["theme"]).name,
        companions={name: tuple(map(str, rest)) for name, rest in data["companions"].items()},
        **words,
    )


def _few(data: dict[str, Any], key: str) -> Any:
    parts: Sized = data[key]
    if len(parts) > _MOST_PARTS:
        raise ValueError(f"it has more than {_MOST_PARTS} {key}")
    return parts


def _camera(camera: Camera) -> Camera:
    azimuth, elevation, zoom = map(float, camera[:3])
    focus = None if camera.focus is None else _point(camera.focus)
    return Camera(azimuth, elevation, zoom, focus).checked()


def _timeline(timeline: Timeline) -> Timeline:
    typed: Timeline = _typed(timeline._replace(layers=tuple(map(str, timeline.layers))))
    _check_range("the timeline", np.array(typed[1:], dtype=float))
    return typed


def _legend_entry(keys: dict[str, Any]) -> LegendEntry:
    entry: LegendEntry = _typed(LegendEntry(**keys))
    if entry.swatch not in get_args(Swatch):
        raise ValueError(f"a swatch is one of {', '.join(get_args(Swatch))}")
    return entry


def _layer(name: str, kind: Any, columns: dict[str, Any]) -> Layer:
    if kind not in KINDS:
        raise ValueError(f"the layer {name} is of the unknown kind {kind}")
    drawn, count = DRAWN[kind] | {"position": np.float32}, len(columns["position"])
    for key, values in columns.items():
        if not isinstance(values, list) or len(values) != count:
            raise ValueError(f"in the layer {name}, {key} and position differ in length")
    layer = Layer.of(kind, **columns)
    for key, column in layer.columns.items():
        what = f"in the layer {name}, {key}"
        values = column.codes if isinstance(column, Coded) else column
        if key in drawn and values.ndim != 1 + (key in ("position", "size", "vector")):
            raise ValueError(f"{what} has the wrong shape")
        if drawn.get(key) is np.float32 or key in ("size", "vector"):
            _check_range(what, values, *_RANGES.get(key, ()))
        if key in drawn and key in _CHOICES and not layer.among(key, _CHOICES[key]).all():
            raise ValueError(f"{what} is one of {', '.join(_CHOICES[key])}")
    return layer


def _typed(record: Any) -> Any:
    """The same named tuple, with each plain field of its declared type."""
    types = type(record).__annotations__.items()
    plain = {name: kind for name, kind in types if kind in (int, float, str, bool)}
    fields = {name: kind(getattr(record, name)) for name, kind in plain.items()}
    if any(type(value) is int and abs(value) >= 2**63 for value in fields.values()):
        raise ValueError("a number is too large")
    return record._replace(**fields)


def _point(values: Any) -> tuple[float, float, float]:
    numbers = np.array(values, dtype=float).reshape(3)
    _check_range("a point", numbers)
    x, y, z = numbers.tolist()
    return x, y, z


def _check_range(
    what: str, values: Array, low: float = -_FARTHEST, high: float = _FARTHEST
) -> None:
    if not ((values >= low) & (values <= high)).all():
        raise ValueError(f"{what} takes numbers from {low:g} to {high:g}")
