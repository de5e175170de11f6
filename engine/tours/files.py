"""Tours as TOML files."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from naraview.engine.layout import paper
from naraview.engine.tours import steps
from naraview.engine.tours.steps import BadKey, Reader, Step, read_step, read_table
from naraview.errors import NaraViewError
from naraview.scenes.theme import theme_named

VERSION = 1


class Script(NamedTuple):
    scene: dict[str, Any]
    settings: dict[str, Any]
    steps: list[Step]


def _size(value: Any) -> paper.Size:
    sides = steps.numbers(2, steps.number())
    return paper.pixels(value if isinstance(value, str) else sides(value))


def read_script(path: Path, scene_keys: Mapping[str, Reader]) -> Script:
    """`scene_keys` are those that the tour's source of scenes understands."""
    text, data = _parse(path)
    if (version := data.pop("version", VERSION)) != VERSION:
        raise NaraViewError(
            f"{path} is a tour of version {version}, and this NaraView reads version {VERSION}: "
            "upgrade NaraView"
        )
    lines = text.split("\n")
    readers: dict[str, Reader] = {
        "size": _size,
        "fps": steps.number(1, 120),
        "theme": lambda name: theme_named(steps.text(name)).name,
        "font_size": steps.number(1, 400),
        "scene": lambda keys: read_table(steps.table(keys), scene_keys),
        "step": steps.instance(list, "[[step]] tables"),
    }
    with _placed(path, lines, 0):
        settings = read_table(data, readers)
    if "file" not in settings.get("scene", {}):
        raise NaraViewError(f"{path}: a tour starts with a [scene] table that names a file")
    headers = [n for n, line in enumerate(lines) if re.match(r"\s*\[\[\s*step\s*]]", line)]
    script = Script(settings.pop("scene"), settings, [])
    for index, keys in enumerate(settings.pop("step", [])):
        start = headers[index] if index < len(headers) else 0
        with _placed(path, lines, start):
            (keys,) = read_table({"step": keys}, {"step": steps.table}).values()
            if "scene" in keys:
                keys |= read_table({"scene": keys["scene"]}, readers)
            script.steps.append(read_step(keys, f"{path}:{start + 1}"))
    return script


def _parse(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        text = path.read_text("utf-8-sig")
        return text, tomllib.loads(text)
    except OSError as error:
        raise NaraViewError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise NaraViewError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise NaraViewError(f"{path}: {error}") from error


@contextmanager
def _placed(path: Path, lines: list[str], start: int) -> Iterator[None]:
    """Give a fault the first line from `start` that sets its key."""
    try:
        yield
    except BadKey as error:
        sets = re.compile(rf"(^|[\s{{,.\[\"']){re.escape(error.key)}[\"']?\s*[=.\]]")
        found = (n for n in range(start, len(lines)) if sets.search(lines[n]))
        raise NaraViewError(f"{path}:{next(found, start) + 1}: {error}") from error
