"""A build's flags, and `compile_commands.json`: options taken from commands that are never run."""

import glob
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from naraview.errors import NaraViewError
from naraview.frontends.languages import front_end_for
from naraview.frontends.options import DebugLines, Form, ReadOptions

FILE_NAME = "compile_commands.json"
MAX_RESPONSE_FILES = 100
_LEVELS = 4
_TOPS = ("CMakeLists.txt", "meson.build")
_WITH_VALUE = re.compile(
    r"(-I|-isystem|-iquote|-idirafter|-D|-U|-include(?!-)|-imacros)(.*)", re.DOTALL
)
_LINE_LENGTH = re.compile(r"-ffixed-line-length[-=](\d{1,6}|none)")
_OPENMP = re.compile(r"-(fi?|q|x|K)?openmp(=(?!none|stubs).*)?|-mp(=.*)?|-qsmp=omp|-homp")
_FORMS: dict[str, Form] = {
    **dict.fromkeys(("-ffixed-form", "-fixed", "-Mfixed"), "fixed"),
    **dict.fromkeys(("-ffree-form", "-free", "-Mfree"), "free"),
}
_DEBUG_LINES: dict[str, DebugLines] = {
    **dict.fromkeys(("-fd-lines-as-code", "-d-lines", "-Mdlines"), "code"),
    "-fd-lines-as-comments": "comments",
}
# As gcc and gfortran spell them. No flag that names a program or a plugin may ever match.
_DIALECT = re.compile(
    r"-std=\w+|-ansi|-pthread|-f(no-)?("
    r"automatic|max-stack-var-size=\d{1,12}|default-(real|double|integer)-\d\d?|"
    r"(real|integer)-\d-(real|integer)-\d\d?|init-[a-z-]+(=[\w-]+)?|dec(-[a-z-]+)?|cray-pointer|"
    r"allow-(argument-mismatch|invalid-boz)|backslash|dollar-ok|range-check|convert=[a-z-]+|"
    r"repack-arrays|stack-arrays|"
    r"unsigned-char|short-enums|pack-struct(=\d+)?|strict-aliasing|wrapv|common|openacc)"
)
_SPELLINGS = {
    word: spelling.split()
    for spelling, words in {
        "-fno-automatic": "-save -qsave -Msave -noauto -noautomatic -fmax-stack-var-size=0",
        "-fautomatic": "-auto -automatic -Mnosave -qnosave",
        "-fdefault-real-8 -fdefault-double-8": "-r8 -Mr8 -autodouble -real-size=64 -sreal64",
        "-fdefault-real-16": "-r16 -real-size=128",
        "-fdefault-integer-8": "-i8 -Mi8 -integer-size=64 -sinteger64",
        "-fno-unsigned-char": "-fsigned-char",
        "-fno-openmp": "-qno-openmp -nomp",
        "-ffixed-line-length-132": "-extend-source -132 -Mextend",
        "-O3 -fstack-arrays": "-Ofast",
        "-cpp": "-fpp -Mpreprocess",
        "": "-Xclang -Xflang -Xpreprocessor",
    }.items()
    for word in words.split()
}
_SEPARATE = {"-real-size": "-real-size=", "-integer-size": "-integer-size="}
_LONG = {"--include": "-include", "--imacros": "-imacros", "--define-macro": "-D"}
_USUAL = {"-fautomatic", "-fno-unsigned-char", "-fstrict-aliasing", "-fno-short-enums"}


def find_compile_commands(paths: Sequence[str], probes: set[str]) -> Iterator[str]:
    """In and above the folder that holds all the paths, and in the build folders there."""
    common = Path(os.path.commonpath([os.path.abspath(path) for path in paths or ["."]]))
    common = common if common.is_dir() else common.parent
    for folder in (common, *common.parents)[:_LEVELS]:
        probes.update(marks := [str(folder / name) for name in _TOPS])
        builds = ["build"]
        if any(map(os.path.isfile, marks)):
            probes.add(str(folder))
            builds += sorted(glob.glob("*[bB]uild*", root_dir=folder), key=lambda it: (len(it), it))
        for place in (folder, *(folder / name for name in builds)):
            probes.add(path := str(place / FILE_NAME))
            if os.path.isfile(path):
                yield path
        if (folder / ".git").exists():
            break


def read_compile_commands(path: str, probes: set[str]) -> dict[str, ReadOptions]:
    """The options of each listed source, by its real path."""
    probes.add(path)
    try:
        entries = json.loads(Path(path).read_bytes())
        options = {}
        for entry in entries:
            folder = os.path.join(os.path.dirname(path), entry["directory"])
            file, words = entry["file"], entry.get("arguments") or entry["command"]
            if front_end_for(file):
                real = os.path.realpath(os.path.join(folder, file))
                options[real] = options_in(words, folder, probes)
    except OSError as error:
        raise NaraViewError(f"{path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        raise NaraViewError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
    except NaraViewError as error:
        raise NaraViewError(f"{path}: {error}") from error
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise NaraViewError(
            f"{path}: expected a list of entries with 'directory', 'file', "
            "and 'command' or 'arguments'"
        ) from error
    return options


def options_in(
    command: str | Iterable[str], folder: str, probes: set[str] | None = None
) -> ReadOptions:
    """What flags say to a compiler that runs in a folder. `probes` gains the files named."""
    include_dirs: list[str] = []
    defines: dict[str, str] = {}
    dialect: dict[str, str] = {}
    form = line_length = debug_lines = None
    preprocess = openmp = optimizes = False
    named: list[str] = []
    words = _plain_words(command, folder, named)
    for word in words:
        if flag := _WITH_VALUE.match(word):
            value = flag[2] or next(words, "")
            path = os.path.realpath(os.path.join(folder, value))
            if flag[1] == "-D":
                defines[value.partition("=")[0]] = value
            elif flag[1] == "-U":
                defines.pop(value, None)
            elif flag[1] in ("-include", "-imacros"):
                named.append(path)
                dialect[path] = flag[1] + (path if os.path.isfile(path) else value)
            elif flag[1] == "-iquote":
                dialect[flag[1] + path] = flag[1] + path
            else:
                include_dirs.append(path)
        elif length := _LINE_LENGTH.fullmatch(word):
            line_length = 0 if length[1] == "none" else int(length[1])
        elif _DIALECT.fullmatch(word):
            dialect[word.replace("-fno-", "-f").partition("=")[0]] = word
        form = _FORMS.get(word, form)
        debug_lines = _DEBUG_LINES.get(word, debug_lines)
        preprocess |= word == "-cpp"
        optimizes = word != "-O0" if word.startswith("-O") else optimizes
        openmp = word != "-fno-openmp" and (openmp or bool(_OPENMP.fullmatch(word)))
    if probes is not None:
        probes.update(named)
    if openmp:
        defines.setdefault("_OPENMP", "_OPENMP=201511")
    return ReadOptions(
        tuple(include_dirs),
        tuple(defines.values()),
        form=form,
        line_length=line_length,
        debug_lines=debug_lines,
        preprocess=preprocess,
        optimizes=optimizes,
        dialect=tuple(word for word in dialect.values() if word not in _USUAL),
    )


def _plain_words(command: str | Iterable[str], folder: str, opened: list[str]) -> Iterator[str]:
    """In gcc's spelling, with the words of each `@file` and `-Wp,` in its place."""
    try:
        words = iter(shlex.split(command) if isinstance(command, str) else command)
    except ValueError as error:
        raise NaraViewError(f"cannot read the flags: {str(error).lower()}") from error
    for word in words:
        name, _, value = word.partition("=")
        if word.startswith("@"):
            opened.append(path := os.path.normpath(os.path.join(folder, word[1:])))
            if not os.path.isfile(path):
                raise NaraViewError(f"cannot find the response file {path}")
            if len(opened) > MAX_RESPONSE_FILES:
                raise NaraViewError(
                    f"it names more than {MAX_RESPONSE_FILES} response files (@FILE)"
                )
            yield from _plain_words(Path(path).read_text("utf-8-sig", "replace"), folder, opened)
        elif word.startswith("-Wp,"):
            yield from word.split(",")[1:]
        elif name in _LONG:
            yield _LONG[name] + value
        else:
            word = _SEPARATE[word] + next(words, "") if word in _SEPARATE else word
            yield from _SPELLINGS.get(word, [word])
