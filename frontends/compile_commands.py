"""`compile_commands.json`: each file's options, taken from a command that is never run."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from naraview.errors import NaraViewError
from naraview.frontends.options import DebugLines, Form, ReadOptions

_WITH_VALUE = re.compile(r"(-I|-isystem|-iquote|-idirafter|-D|-U)(.*)", re.DOTALL)
_LINE_LENGTH = re.compile(r"-ffixed-line-length[-=](\d{1,6}|none)")
_FORMS: dict[str, Form] = {
    **dict.fromkeys(("-ffixed-form", "-fixed", "-Mfixed"), "fixed"),
    **dict.fromkeys(("-ffree-form", "-free", "-Mfree"), "free"),
}
_DEBUG_LINES: dict[str, DebugLines] = {
    **dict.fromkeys(("-fd-lines-as-code", "-d-lines", "-Mdlines"), "code"),
    "-fd-lines-as-comments": "comments",
}


def read_compile_commands(path: str) -> dict[str, ReadOptions]:
    """The options of each listed file, by its real path."""
    try:
        entries = json.loads(Path(path).read_bytes())
        options = {}
        for entry in entries:
            folder = os.path.join(os.path.dirname(path), entry["directory"])
            words = entry.get("arguments") or entry["command"]
            words = shlex.split(words) if isinstance(words, str) else words
            options[os.path.realpath(os.path.join(folder, entry["file"]))] = _options(words, folder)
    except OSError as error:
        raise NaraViewError(f"{path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise NaraViewError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise NaraViewError(
            f"{path}: expected a list of entries with 'directory', 'file', "
            "and 'command' or 'arguments'"
        ) from error
    return options


def _options(command: Iterable[str], folder: str) -> ReadOptions:
    include_dirs: list[str] = []
    defines: dict[str, str] = {}
    form = line_length = debug_lines = None
    preprocess = False
    words = iter(command)
    for word in words:
        if flag := _WITH_VALUE.match(word):
            value = flag[2] or next(words, "")
            if flag[1] == "-D":
                defines[value.partition("=")[0]] = value
            elif flag[1] == "-U":
                defines.pop(value, None)
            else:
                include_dirs.append(os.path.realpath(os.path.join(folder, value)))
        elif length := _LINE_LENGTH.fullmatch(word):
            line_length = 0 if length[1] == "none" else int(length[1])
        elif word in ("-extend-source", "-132", "-Mextend"):
            line_length = 132
        elif word in ("-fopenmp", "-qopenmp", "-mp"):
            defines.setdefault("_OPENMP", "_OPENMP=201511")
        form = _FORMS.get(word, form)
        debug_lines = _DEBUG_LINES.get(word, debug_lines)
        preprocess |= word in ("-cpp", "-fpp", "-Mpreprocess")
    return ReadOptions(
        tuple(include_dirs),
        tuple(defines.values()),
        form=form,
        line_length=line_length,
        debug_lines=debug_lines,
        preprocess=preprocess,
    )
