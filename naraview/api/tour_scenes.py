"""The keys of a tour's `[scene]` tables, and the figures that they ask for."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from naraview.api.fleng.extensions import is_replayable
from naraview.api.fleng.tours import FLENG_KEYS, FlengScenes
from naraview.api.program import Program, load
from naraview.engine.tours.director import Request
from naraview.engine.tours.steps import (
    Reader,
    choice,
    flag,
    integer,
    number,
    numbers,
    read_table,
    several,
    table,
    table_of,
    text,
    texts,
)
from naraview.errors import UsageError
from naraview.frontends.options import DebugLines, Form
from naraview.scenes.json_format import load_scene
from naraview.scenes.model import Figure, Sheet
from naraview.scenes.views.options import Place

_PATHS = ("file", "include", "compile_commands", "observed")
_whole = integer()


def _paths(value: Any) -> tuple[str, ...]:
    paths = several(lambda one: text(os.fspath(one) if isinstance(one, os.PathLike) else one))(
        value
    )
    if any("\0" in path for path in paths):
        raise UsageError("a path holds no null character")
    return tuple(paths)


def _place(value: Any) -> Place:
    if isinstance(value, Place):
        return value
    keys = {"x": number(), "y": number(), "turn": flag, "axes": several(_whole)}
    return Place(**read_table(table(value), keys))


def _range_or_all(value: Any) -> Any:
    return None if value in ("all", None) else numbers(2, _whole)(value)


_READING: dict[str, Reader] = {
    "file": _paths,
    "include": _paths,
    "define": texts,
    "assume": texts,
    "form": choice(get_args(Form)),
    "line_length": integer(0),
    "debug_lines": choice(get_args(DebugLines)),
    "compile_commands": _paths,
    "observed": _paths,
    "flags": text,
    "encoding": text,
}
_DRAWING: dict[str, Reader] = {
    "view": text,
    "apply": texts,
    "compare": flag,
    "values": table_of(lambda value: int(value) if isinstance(value, bool) else _whole(value)),
    "time": lambda value: value if isinstance(value, str) else table_of(text)(value),
    "grids": table_of(several(_whole)),
    "variables": texts,
    "place": table_of(_place),
    "fold": table_of(
        lambda value: (integer(1) if type(value) is int else several(integer(1)))(value)
    ),
    "window": numbers(2, _whole),
    "iterations": table_of(_range_or_all),
    "calls": integer(0),
    "full": flag,
    "carried_only": flag,
    "hide": texts,
    "verdicts": flag,
    "dim_branching": flag,
    "whole_file": flag,
}
SCENE_KEYS: dict[str, Reader] = {
    **_READING,
    **_DRAWING,
    **FLENG_KEYS,
    "loop": lambda value: value if isinstance(value, str) else integer(1)(value),
    "title": text,
    "beside": text,
}


_BESIDE = {key: each for key, each in SCENE_KEYS.items() if key not in ("title", "hide")}


def moved_to(folder: Path, scene: Mapping[str, Any]) -> dict[str, Any]:
    """The same keys, for a tour in `folder`."""
    moved = {
        key: [
            os.path.relpath(os.path.realpath(path), folder.resolve()) for path in _paths(scene[key])
        ]
        for key in _PATHS
        if key in scene
    }
    return {**scene, **moved}


class Scenes:
    """Makes figures on request. It keeps only the sources that it read last."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._fleng = folder, FlengScenes()
        self._read: tuple[Request, Program] | None = None

    def __call__(self, request: Request) -> Figure:
        if not request.get("file"):
            raise UsageError("a scene needs a file")
        request = request | {
            key: [self._folder / path for path in request[key]] for key in _PATHS if key in request
        }
        beside = request.pop("beside", "")
        figure = self._figure(request)
        figure = replace(figure, title=request["title"]) if "title" in request else figure
        if not beside:
            return figure
        if len(figure.scenes) > 1:
            raise UsageError("beside needs a scene of one view")
        other = self._figure(_part(request, _BESIDE) | {"view": beside})
        return Sheet((*figure.scenes, *other.scenes), columns=2)

    def _figure(self, request: Request) -> Figure:
        first = request["file"][0]
        if is_replayable(first):
            return self._fleng(request)
        if "at" in request:
            raise UsageError("only the replay of a run can play")
        if first.suffix.lower() == ".json":
            _only(request, {"file", "title"}, "a saved scene")
            return load_scene(first)
        _only(request, SCENE_KEYS.keys() - FLENG_KEYS.keys(), "a Fortran or C source")
        loop = request.get("loop")
        target = f"{first}:{loop}" if isinstance(loop, int) else loop
        return self._program(request).figure(target, **_part(request, _DRAWING))

    def _program(self, request: Request) -> Program:
        reading = _part(request, _READING)
        if self._read is None or self._read[0] != reading:
            options = dict(reading)
            for key in ("compile_commands", "observed"):
                (options[key], *_) = options.get(key) or [None]
            self._read = reading, load(options.pop("file"), **options)
        return self._read[1]


def _part(request: Request, keys: Mapping[str, Reader]) -> Request:
    return {key: value for key, value in request.items() if key in keys}


def _only(request: Request, keys: set[str], what: str) -> None:
    if others := request.keys() - keys:
        raise UsageError(f"{what} takes no {min(others)}")
