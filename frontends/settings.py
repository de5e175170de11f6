"""`naraview.toml`: the options that a project keeps."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

from naraview.errors import NaraViewError
from naraview.frontends.compile_commands import options_in
from naraview.frontends.options import (
    ENCODINGS,
    DebugLines,
    Form,
    ReadOptions,
    is_define,
    is_encoding,
    is_line_length,
)
from naraview.names import unknown

FILE_NAME = "naraview.toml"
VERSION = 1
MAX_BYTES = 2**20

_Rule = tuple[str, Callable[[object], bool]]


def _one_of(*choices: str) -> _Rule:
    return " or ".join(f'"{choice}"' for choice in choices), lambda value: value in choices


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _list_of(items: str, accepts: Callable[[str], bool] = _is_text) -> _Rule:
    return (
        f"a list of {items}",
        lambda value: isinstance(value, list) and all(_is_text(v) and accepts(v) for v in value),
    )


_TEXTS = _list_of("strings")
_RULES: dict[str, _Rule] = {
    "version": (
        f"the number {VERSION}; a later version needs a newer NaraView",
        lambda value: type(value) is int and value == VERSION,
    ),
    "include_dirs": _TEXTS,
    "defines": _list_of('macros, each "NAME" or "NAME=VALUE"', is_define),
    "compile_commands": ("a path", _is_text),
    "flags": ("a string", _is_text),
    "form": _one_of(*get_args(Form)),
    "line_length": (
        "a column from 72 up, or 0 for no limit",
        lambda value: type(value) is int and is_line_length(value),
    ),
    "assume": _TEXTS,
    "debug_lines": _one_of(*get_args(DebugLines)),
    "encoding": (ENCODINGS, is_encoding),
    "exclude": _TEXTS,
    "preprocess": ("true or false", lambda value: isinstance(value, bool)),
}


def find_settings(paths: Sequence[str], probes: set[str]) -> Path | None:
    """The nearest settings file in or above the folder that holds all the paths."""
    common = Path(os.path.commonpath([os.path.abspath(path) for path in paths or ["."]]))
    for folder in (common, *common.parents):
        probes.add(str(path := folder / FILE_NAME))
        if os.path.isfile(path):
            return path
    return None


def read_settings(path: Path, probes: set[str] | None = None) -> ReadOptions:
    table = _checked_table(path)

    def resolved(name: str) -> str:
        return os.path.normpath(path.parent / name)

    commands = table.get("compile_commands")
    return ReadOptions(
        include_dirs=tuple(map(resolved, table.get("include_dirs", ()))),
        defines=tuple(table.get("defines", ())),
        compile_commands=commands if commands in (None, "none") else resolved(commands),
        form=table.get("form"),
        line_length=table.get("line_length"),
        assumptions=tuple(table.get("assume", ())),
        debug_lines=table.get("debug_lines"),
        encoding=table.get("encoding"),
        exclude=tuple(map(resolved, table.get("exclude", ()))),
        preprocess=table.get("preprocess", False),
    ).over(options_in(table.get("flags", ""), str(path.parent), probes))


def _checked_table(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        if path.stat().st_size > MAX_BYTES:
            raise NaraViewError(f"{path}: the file is larger than {MAX_BYTES >> 20} MiB")
        text = path.read_text("utf-8-sig", "replace")
        table = tomllib.loads(text)
    except OSError as error:
        raise NaraViewError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise NaraViewError(f"{path}: not valid TOML: {error}") from error
    # A later version may have keys that this one lacks, so its number is judged first.
    for key in sorted(table, key=lambda key: key != "version"):
        if fault := _fault(key, table[key]):
            found = re.search(rf"(?m)^[ \t\[\"']*{re.escape(key)}", text)
            line = text.count("\n", 0, found.start()) + 1 if found else 1
            raise NaraViewError(f"{path}:{line}: {fault}")
    return table


def _fault(key: str, value: object) -> str | None:
    if key not in _RULES:
        return unknown("key", key, _RULES)
    expected, accepts = _RULES[key]
    return None if accepts(value) else f"'{key}' must be {expected}"
