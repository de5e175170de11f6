"""Tours as TOML files."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from naraview.engine import cameras
from naraview.engine.layout import paper
from naraview.engine.tours import steps
from naraview.engine.tours.steps import BadKey, Reader, Step, continued, read_step, read_table
from naraview.errors import NaraViewError
from naraview.files import write_bytes
from naraview.scenes.model import Camera
from naraview.scenes.theme import theme_named

VERSION = 1
MOST_BYTES = 1_000_000


class Script(NamedTuple):
    scene: dict[str, Any]
    settings: dict[str, Any]
    steps: list[Step]
    place: str
    """Where the first scene was written."""


def _size(value: Any) -> paper.Size:
    sides = steps.numbers(2, steps.integer())
    return paper.pixels(value if isinstance(value, str) else sides(value))


def read_script(path: Path, scene_keys: Mapping[str, Reader]) -> Script:
    """`scene_keys` are those that the tour's source of scenes understands."""
    return _script(path, _text_of(path), scene_keys)


def append_step(
    path: Path, scene: Mapping[str, Any], keys: Mapping[str, Any], scene_keys: Mapping[str, Reader]
) -> None:
    """The step changes the scene only if the tour does not end with it. Earlier text stays."""
    if isinstance(camera := keys.get("camera"), Camera):
        keys = {**keys, "camera": cameras.spell(camera)}
    new = f"version = {VERSION}\n\n[scene]\n{_assignments(scene)}"
    text = _text_of(path) if path.exists() else new
    script = _script(path, text, scene_keys)
    last = script.scene
    for step in script.steps:
        last = continued(last, step)
    if last != read_table(scene, scene_keys):
        keys = {"scene": scene, **keys}
    added = ("" if text.endswith("\n") else "\n") + f"\n[[step]]\n{_assignments(keys)}"
    text += added.replace("\n", "\r\n") if "\r\n" in text else added
    _script(path, text, scene_keys)
    write_bytes(path, text.encode())


def _script(path: Path, text: str, scene_keys: Mapping[str, Reader]) -> Script:
    data = _parse(path, text)
    if type(version := data.get("version")) is int and version > VERSION:
        raise NaraViewError(
            f"{path} is a tour of version {version}, and this NaraView reads version {VERSION}: "
            "upgrade NaraView"
        )
    lines = text.split("\n")
    readers: dict[str, Reader] = {
        "version": steps.integer(VERSION),
        "size": _size,
        "fps": steps.frame_rate,
        "theme": lambda name: theme_named(steps.text(name)).name,
        "font_size": steps.number(1, 400),
        "scene": lambda keys: read_table(steps.table(keys), scene_keys),
        "step": steps.instance(list, "[[step]] tables"),
    }
    with _placed(path, lines, 0):
        settings = read_table(data, readers)
    settings.pop("version", None)
    if "file" not in settings.get("scene", {}):
        raise NaraViewError(f"{path}: a tour starts with a [scene] table that names a file")
    headers = [n for n, line in enumerate(lines) if re.match(r"\s*\[\[\s*step\s*]]", line)]
    script = Script(settings.pop("scene"), settings, [], f"{path}:{_line_of('scene', lines, 0)}")
    for index, keys in enumerate(settings.pop("step", [])):
        start = headers[index] if index < len(headers) else 0
        with _placed(path, lines, start):
            (keys,) = read_table({"step": keys}, {"step": steps.table}).values()
            if "scene" in keys:
                keys |= read_table({"scene": keys["scene"]}, readers)
            script.steps.append(read_step(keys, f"{path}:{start + 1}"))
    return script


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise NaraViewError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > MOST_BYTES:
        raise NaraViewError(f"{path} is longer than the {MOST_BYTES:,} bytes that a tour may take")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise NaraViewError(f"{path}:{line}: this is not UTF-8 text: save it as UTF-8") from error


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\N{BOM}"))
    except RecursionError as error:
        raise NaraViewError(f"{path}: its brackets nest too deeply") from error
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise NaraViewError(
            f"{path}:{line[1] if line else text.count(chr(10)) + 1}: {error}"
        ) from error


def _assignments(keys: Mapping[str, Any]) -> str:
    return "".join(f"{key} = {_spelled(value)}\n" for key, value in keys.items())


def _spelled(value: Any) -> str:
    """A value in TOML, on one line."""
    if hasattr(value, "_asdict"):
        value = {key: part for key, part in value._asdict().items() if part is not None}
    if isinstance(value, Mapping):
        pairs = (f"{_spelled(key)} = {_spelled(part)}" for key, part in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return json.dumps("all" if value is None else value, ensure_ascii=False)


@contextmanager
def _placed(path: Path, lines: list[str], start: int) -> Iterator[None]:
    try:
        yield
    except BadKey as error:
        raise NaraViewError(f"{path}:{_line_of(error.key, lines, start)}: {error}") from error


def _line_of(key: str, lines: list[str], start: int) -> int:
    """The number of the first line from `start` that sets a key."""
    sets = re.compile(rf"^[^#]*?(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]")
    return next((n for n in range(start, len(lines)) if sets.match(lines[n])), start) + 1
