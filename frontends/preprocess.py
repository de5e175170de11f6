"""Runs the C preprocessor on a file of any language."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from naraview.frontends.library import Library
from naraview.frontends.options import ReadOptions, is_define
from naraview.frontends.origins import Expansion
from naraview.frontends.reading import MAX_FILE_BYTES, MAX_NESTING, Reading, Unreadable
from naraview.frontends.source import SourceFile, Span, decode, encode, with_lower_directives

MAX_SECONDS = 20
MAX_MEMORY_BYTES = 2**30
# The limits reach the programs that `cpp` starts, which a timeout alone would leave running.
_LIMITED = (
    f"ulimit -t {MAX_SECONDS + 1}; ulimit -f {2 * MAX_FILE_BYTES // 512}; ulimit -c 0; "
    f'ulimit -v {MAX_MEMORY_BYTES // 1024} 2>/dev/null; exec "$@"'
)
_ERROR = re.compile(r"^(.*?):(?:(\d+):(?:\d+:)?)? (?:fatal )?error: (.*)", re.MULTILINE)
_ENTERED = re.compile(r'\n# 1 "(/.*)" 1')
_SYSTEM_FOLDERS = ("/usr/local/include", "/usr/include")
_HERE = "naraview_here"
_TRADITIONAL = ("-traditional-cpp", "-undef", "-nostdinc", "-D__GFORTRAN__=1")
_DEFINITION = re.compile(r"^#(define|undef) ([\w$]+)(.*)", re.MULTILINE)
_DEFINING = re.compile(r"-(include|imacros|iquote|std=(c|gnu)\d|ansi|pthread|funsigned-char)")
_NOT_FOUND = re.compile(r"(.*): No such file or directory|no include path .* search for (.*)")


def preprocess(
    file: SourceFile,
    library: Library,
    reading: Reading,
    flags: Sequence[str],
    stand_in: Callable[[str], str],
    text: str | None = None,
    sift: Callable[[str], str] = str,
    code_of: Callable[[SourceFile], str] = lambda file: file.text,
) -> Expansion:
    """Expand a file, adding those that it includes to `reading.files`.

    `stand_in` gives the text to read in place of a missing include; its spans are those of the
    `#include` line. `text`, with the same lines and columns, is read in place of the file's own.
    `sift` edits the raw output. `code_of` gives a file's text, at its own length, with whatever
    must match no output blanked.
    """
    try:
        # Each missing include costs a run, unless another file has shown that it is missing.
        for foreseen in (sorted(library.lacking)[:MAX_NESTING], []):
            with tempfile.TemporaryDirectory(prefix="naraview-") as scratch:
                run = _Run(file, library, reading, Path(scratch).resolve(), stand_in)
                for name in foreseen:
                    run.supply(name)
                try:
                    output = run.output(flags, file.text if text is None else text)
                except Unreadable as fault:
                    if foreseen and fault.span:
                        continue
                    raise
                expansion = Expansion(sift(output), run.open, run.is_stand_in, code_of)
            if not (foreseen and any("__has_include" in f.text for f in reading.files.values())):
                break
    except OSError as error:
        raise Unreadable(f"cannot run the preprocessor: {error.strerror}") from error
    return expansion


def c_flags(options: ReadOptions) -> list[str]:
    """Those of a build that define macros in C, besides `-D`."""
    accelerated = ["-D_OPENACC=201711"] * ("-fopenacc" in options.dialect)
    return [*accelerated, *filter(_DEFINING.match, options.dialect)]


def run_limited(
    command: list[str], text: str, folder: str | Path
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["/bin/sh", "-c", _LIMITED, "sh", *command],
            input=encode(text),
            capture_output=True,
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            timeout=MAX_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise Unreadable(f"the preprocessor ran for more than {MAX_SECONDS} s") from error


class _Run:
    """A scratch folder that holds unsaved edits, and stand-ins for missing includes."""

    def __init__(
        self,
        file: SourceFile,
        library: Library,
        reading: Reading,
        scratch: Path,
        stand_in: Callable[[str], str],
    ) -> None:
        self.reading = reading
        self.stand_in = stand_in
        self.file = file
        self.library = library
        self.options = reading.options
        self.folders = [os.path.dirname(file.path), *self.options.include_dirs]
        self.scratch = scratch
        self.edits = f"{scratch}/edited"
        # It lies deep so that a name such as ../../x.h stays inside the scratch folder.
        self.stand_ins = scratch.joinpath("missing", *"deeply")
        self.stand_ins.mkdir(parents=True)
        self.unsaved = {p: text for p, text in library.edited.items() if not _is_saved(p, text)}
        for path, text in self.unsaved.items():
            _write(Path(self.edits + path), text)

    def output(self, flags: Sequence[str], text: str) -> str:
        text = with_lower_directives(text) if self.file.language == "fortran" else text
        command = ["cpp", "-w", *map(self.with_edits, flags), *self.search_flags(), "-"]
        for _ in range(MAX_NESTING):
            done, output = self.execute(command, text)
            if not done:
                self.supply_include(output)
            elif not self._copy_includers(output):
                self._note_files(output)
                return output
        raise Unreadable(f"more than {MAX_NESTING} includes are missing; give -I for them")

    def _copy_includers(self, output: str) -> bool:
        """A file finds its neighbours first, so one that includes an edited file must join it."""
        entered = [
            path for path in _ENTERED.findall(output) if not path.startswith(str(self.scratch))
        ]
        if self.unsaved.keys().isdisjoint(map(os.path.realpath, entered)):
            return False
        own = {os.path.realpath(path) for path in entered if not path.startswith("/usr/")}
        own = {path for path in own if not os.path.exists(self.edits + path)}
        for folder in map(os.path.realpath, self.folders):  # a name may lead up out of one
            os.makedirs(self.edits + folder, exist_ok=True)
        for path in own:
            _write(Path(self.edits + path), decode(Path(path).read_bytes()))
        return bool(own)

    def _note_files(self, output: str) -> None:
        opened = {path.removeprefix(self.edits) for path in _ENTERED.findall(output)}
        opened = {path for path in opened if not path.startswith(str(self.scratch))}
        self.library.probes |= opened
        # A header such as `sys/types.h` would be hidden by one in a searched folder's `sys`.
        names = {"/".join(path.split("/")[-depth:]) for path in opened for depth in (2, 3, 4)}
        folders = {*map(os.path.dirname, opened), *_SYSTEM_FOLDERS}
        quoted = [flag[7:] for flag in self.options.dialect if flag.startswith("-iquote")]
        self.library.note_search(names | self.library.lacking, [*self.folders, *quoted])
        self.library.note_search(self.library.lacking, folders)

    def search_flags(self) -> list[str]:
        # `cpp` takes options from a file named in a word such as @file, and options can run code.
        if stray := [define for define in self.options.defines if not is_define(define)]:
            raise Unreadable(f"the macro '{stray[0]}' is not NAME or NAME=VALUE")
        flags = [f"-D{define}" for define in self.options.defines]
        for place, folder in enumerate(map(os.path.realpath, self.folders)):
            flag = "-I" if place else "-iquote"  # a time.h beside the source is not <time.h>
            flags += [f"{flag}{self.edits}{folder}", f"{flag}{folder}"]
        # The copy of an unsaved header lies away from the headers that it names.
        headers = self.unsaved.keys() - {os.path.realpath(self.file.path)}
        flags += sorted({f"-idirafter{os.path.dirname(path)}" for path in headers})
        return [*flags, "-idirafter", str(self.stand_ins)]

    def with_edits(self, flag: str) -> str:
        return re.sub(r"^(-include|-imacros)(/.*)", lambda it: it[1] + self._visible(it[2]), flag)

    def execute(self, command: list[str], text: str) -> tuple[bool, str]:
        """Whether it worked, and its output or its errors."""
        output = self.scratch / "output"
        if shutil.which(command[0]) is None:
            raise Unreadable("it needs the C preprocessor: install `cpp`")
        result = run_limited([*command, "-o", str(output)], text, self.stand_ins)
        too_large = output.exists() and output.stat().st_size > MAX_FILE_BYTES
        if too_large or b"File size limit" in result.stderr:
            raise Unreadable(f"it expands to more than {MAX_FILE_BYTES >> 20} MiB; split it")
        if result.returncode:
            return False, decode(result.stderr)
        return True, decode(output.read_bytes())

    def supply_include(self, errors: str) -> None:
        """Provide the include whose lack stopped the run; any other error is final."""
        error = _ERROR.search(errors)
        if error is None:
            raise Unreadable(f"the preprocessor failed: {errors.strip()[:200]}")
        if (lack := _NOT_FOUND.fullmatch(error[3])) and self.supply(lack[1] or lack[2]):
            return
        span = None
        if error[2] and not self.is_stand_in(error[1]) and (file := self.open(error[1])):
            start = file.line_starts[max(0, min(int(error[2]), len(file.line_starts)) - 1)]
            span = Span(file, start, start)
        raise Unreadable(f"the preprocessor failed: {error[3]}", span)

    def supply(self, name: str) -> bool:
        target = Path(os.path.normpath(self.stand_ins / name))
        if not target.is_relative_to(self.scratch / "missing") or os.path.exists(target):
            return False
        found = self.library.find_include(name, self.folders)
        _write(target, f'#include "{self._visible(found)}"\n' if found else self.stand_in(name))
        self.library.lacking.add(name)
        return True

    def is_stand_in(self, name: str) -> bool:
        return os.path.normpath(self.stand_ins / name).startswith(f"{self.scratch}/missing/") and (
            os.path.isfile(self.stand_ins / name)
        )

    def open(self, name: str) -> SourceFile | None:
        """The file that the preprocessor calls `name`, if there is one."""
        if name == "<stdin>":
            return self.file
        if not (os.path.isabs(name) and os.path.isfile(name)):
            return None
        path = os.path.normpath(name.removeprefix(self.edits))
        if os.path.realpath(path) in self.unsaved and not name.startswith(self.edits):
            raise Unreadable(f"save {path}: the preprocessor cannot see its changes")
        if not os.path.isabs(self.file.path) and Path(path).is_relative_to(Path.cwd()):
            path = os.path.relpath(path)
        file = self.library.open(path, self.file)
        self.reading.files[file.path] = file
        return file

    def _visible(self, path: str) -> str:
        real = os.path.realpath(path)
        return self.edits + real if real in self.unsaved else real


def _is_saved(path: str, text: str) -> bool:
    try:
        return Path(path).read_bytes() == encode(text)
    except OSError:
        return False


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(text))


def macros_at(
    file: SourceFile, library: Library, offset: int, includer: SourceFile | None
) -> dict[str, str]:
    """The body of each macro that is defined where a line starts."""
    start = file.line_starts[file.line_of(offset) - 1]
    text = f"{file.text[:start]}#define {_HERE}\n{file.text[start:]}"
    has_openmp = file.language == "fortran" or "pragma omp" in (includer or file).text
    if includer:
        file, text, library = includer, includer.text, library.with_texts({file.path: text})
    reading = Reading(file.path, options=library.options_for(file.path))
    flags = ["-dD", *_TRADITIONAL] if file.language == "fortran" else ["-dD", "-xc"]
    flags += c_flags(reading.options) if file.language == "c" else []
    if has_openmp:
        flags.append("-D_OPENMP=201511")
    macros: dict[str, str] = {}

    def note(output: str) -> str:
        for action, name, body in _DEFINITION.findall(output.partition(_HERE)[0]):
            macros.pop(name, None)
            macros.update({name: body.strip()} if action == "define" else {})
        return ""

    preprocess(file, library, reading, flags, lambda _: "", text, note)
    return macros
