"""A set of source files, read together."""

import gc
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatch
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Protocol

from naraview.frontends import languages, settings
from naraview.frontends.compile_commands import find_compile_commands, read_compile_commands
from naraview.frontends.ir import Routine, Symbol
from naraview.frontends.ir.slots import Link
from naraview.frontends.library import Library, files_under, nearest
from naraview.frontends.options import DEFAULT_OPTIONS, ReadOptions
from naraview.frontends.reading import MAX_OPERATORS, Reading
from naraview.frontends.source import Problem, SourceFile, Span

Progress = Callable[[int, int], None]
"""Told how many files are done, and how many there are."""
PathLike = str | os.PathLike[str]


NO_COMMANDS = "none"
_CHANGES_MACROS = re.compile(r"(?i)#(?![ \t]*(?:if|el|endif|pragma[ \t]+omp))|pop_macro")


class Reader(Protocol):
    def __call__(
        self, blanks: Sequence[Reading], library: Library, kept: Sequence[Reading], /
    ) -> Iterator[Reading | None]:
        """Yield a full reading for each blank one.

        `kept` holds those of the other files in this language, and in those before it `IN_ORDER`.
        A reader with two passes yields None for each file of the first, to show progress.
        """


class Project:
    def __init__(self, library: Library, readings: Iterable[Reading]) -> None:
        self._library = library
        self._macros_in: dict[tuple[SourceFile, int], dict[str, str]] = {}
        self._readings = {reading.path: reading for reading in readings}
        each = self._readings.values()
        self.options: ReadOptions = library.options
        self.files: dict[str, SourceFile] = {
            path: file for reading in each for path, file in reading.files.items()
        }
        """Every file that was read, includes too."""
        self.sources: list[SourceFile] = [
            next(iter(reading.files.values())) for reading in each if reading.files
        ]
        """The given files that could be opened, in order."""
        self.routines: list[Routine] = [routine for one in each for routine in one.routines]
        self.macros: list[str] = sorted({name for reading in each for name in reading.macros})
        """Those that the sources use, and nobody has defined."""
        self.tables: set[str] = {name for reading in each for name in reading.tables}
        self.links: set[Link] = {link for reading in each for link in reading.links}
        self.unread_names: set[str] = {name for reading in each for name in reading.unread_names}
        self.problems: list[Problem] = _problems(list(each), self.macros)
        self.module_variables: list[Symbol] = [
            symbol for reading in each for symbol in reading.module_variables
        ]

    def definitions(self, key: str, caller: Routine) -> tuple[Routine, ...]:
        """The routines that a call may reach. An ENTRY name gives the routine that holds it."""
        candidates = self._by_key.get(key, [])
        if len(candidates) > 1 and not any(_may_be_weak(each.span.file) for each in candidates):
            home = self._homes.get(caller, caller.span.file.path)
            candidates = nearest(candidates, self._homes.__getitem__, home)
        return tuple(candidates)

    def options_for(self, file: SourceFile) -> ReadOptions:
        """With those of its compile command."""
        return self._library.options_for(file.path)

    def macros_at(
        self, file: SourceFile, offset: int, likely: bool = False
    ) -> dict[str, str] | None:
        """Those defined there, with their bodies. None if the build may not preprocess the file.

        With `likely`, it is enough that another file with its extension needs the preprocessor.
        """
        from naraview.frontends.preprocess import macros_at

        if not self.is_preprocessed(file, likely):
            return None
        stretch = file, len(_CHANGES_MACROS.findall(file.text, 0, offset))
        if stretch not in self._macros_in:
            self._macros_in[stretch] = macros_at(file, self._library, offset, self.includer(file))
        return self._macros_in[stretch]

    def includer(self, file: SourceFile) -> SourceFile | None:
        """The C source as part of which the functions of another are read."""
        return self._includers.get(file)

    @cached_property
    def _includers(self) -> dict[SourceFile, SourceFile]:
        pairs = [(each.span.file, self.files[home]) for each, home in self._homes.items()]
        alone = {file for file, home in pairs if file is home}
        return {file: home for file, home in pairs if file.language == "c" and file not in alone}

    def is_read_twice(self, routine: Routine) -> bool:
        """As one is whose file two others include."""
        return self._starts[routine.span[:2]] > 1

    @cached_property
    def _starts(self) -> Counter[object]:
        return Counter(routine.span[:2] for routine in self.routines if routine.span.exact)

    def is_preprocessed(self, file: SourceFile, likely: bool = False) -> bool:
        extension = os.path.splitext(file.path)[1]
        is_plain = file.language == "fortran" and extension.islower() and extension != ".fpp"
        alike = [each for each in self.sources if likely and each.path.endswith(extension)]
        if is_plain and all("\n#" not in f"\n{each.text}" for each in (file, *alike)):
            return bool(self._library.options_for(file.path).preprocess)
        return True

    def may_use(self, routine: Routine, variable: Symbol, if_public: bool = False) -> bool:
        """Whether a USE in the routine could name a module's variable, in the same build order."""
        home, declared = self._readings[self._homes[routine]], variable.declared
        declared = declared and self.current(declared)
        if declared and declared.file is routine.span.file and declared.start > routine.span.start:
            return False
        pending, seen = [home], {home}
        for reading in pending:
            exports = getattr(reading.provides.get(variable.owner), "exports", None)
            if exports is not None and (if_public or exports.get(variable.name) is variable):
                return True
            used = [each for each in self._readings.values() if reading.needs & {*each.provides}]
            pending += (each for each in used if each not in seen)
            seen.update(used)
        return False

    def with_texts(self, texts: Mapping[str, str]) -> "Project":
        """The project with some files' texts replaced. Routines they do not affect are shared."""
        library = self._library.with_texts(texts)
        current = set(library.opened.values())
        named = set(map(os.path.realpath, texts))
        old = self._readings
        stale = {
            path
            for path, reading in old.items()
            if not current.issuperset(reading.files.values())
            or (not reading.files and os.path.realpath(path) in named)
        }
        while True:
            kept = [reading for path, reading in old.items() if path not in stale]
            fresh = _read([path for path in old if path in stale], library, kept, earlier=old)
            changed = {
                name
                for path, new in fresh.items()
                for name in (new.offers ^ old[path].offers) | (new.provides.keys() - new.unchanged)
            }
            size = len(stale)
            while users := [path for path in old.keys() - stale if old[path].needs & changed]:
                stale.update(users)
                changed.update(name for path in users for name in old[path].provides)
            if len(stale) == size:
                return Project(library, {**old, **fresh}.values())

    @property
    def note(self) -> str:
        """What the user may not know of how the files were chosen."""
        count, path = self._library.left_out, self.options.compile_commands
        leaving = f", and skipping {count} source{'s' * (count > 1)} that it does not list"
        return f"following {path}{leaving * bool(count)}" if self._library.commands else ""

    @property
    def encoding_note(self) -> str:
        return next(filter(None, (file.encoding_note for file in self.files.values())), "")

    def current(self, span: Span) -> Span:
        """A module's variables outlast an edit of its routines, with spans in the earlier text."""
        return span._replace(file=self.files.get(span.file.path, span.file))

    @property
    def probes(self) -> set[str]:
        """Each file that was opened or sought, and each folder whose listing counted."""
        return {*self._library.opened, *map(os.path.abspath, self._library.probes)}

    def narrowed(self, routines: Iterable[Routine]) -> "Project":
        """Only the files that hold some routines, and those that their reading needs."""
        readings = self._readings
        kept = {self._homes[routine] for routine in routines if routine in self._homes}
        while True:
            needs = {name for path in kept for name in readings[path].needs}
            more = {p for p in readings.keys() - kept if not needs.isdisjoint(readings[p].offers)}
            if not more:
                part = Project(self._library, (readings[path] for path in readings if path in kept))
                part.links, part.unread_names = self.links, self.unread_names
                return part
            kept |= more

    @cached_property
    def _homes(self) -> dict[Routine, str]:
        readings = self._readings.values()
        return {routine: reading.path for reading in readings for routine in reading.routines}

    @cached_property
    def _by_key(self) -> dict[str, list[Routine]]:
        index: dict[str, list[Routine]] = {}
        for reading in self._readings.values():
            for routine in reading.routines:
                if routine.kind != "program":
                    index.setdefault(routine.key, []).append(routine)
            for key, routine in reading.entries.items():
                index.setdefault(key, []).append(routine)
        return index


def load_project(
    paths: Iterable[PathLike],
    options: ReadOptions = DEFAULT_OPTIONS,
    progress: Progress | None = None,
) -> Project:
    """Read files and folders. With no path, read what the compile commands list."""
    library, sources = _survey(paths, options)
    readings = _read(sources, library, [], progress)
    return Project(library, [readings[path] for path in sources])


def source_paths(paths: Iterable[PathLike], options: ReadOptions = DEFAULT_OPTIONS) -> list[str]:
    """The files that `load_project` would read."""
    return _survey(paths, options)[1]


def inputs_of(paths: Iterable[PathLike], options: ReadOptions) -> object:
    """Differs if `load_project` would choose other files, or other options for any of them."""
    library, sources = _survey(paths, options)
    return sources, library.options, library.commands, library.left_out


def project_from_text(
    text: str, name: str = "test.f90", options: ReadOptions = DEFAULT_OPTIONS
) -> Project:
    library = Library(options).with_texts({name: text})
    return Project(library, _read([name], library, []).values())


def _survey(paths: Iterable[PathLike], options: ReadOptions) -> tuple[Library, list[str]]:
    given = [os.path.normpath(path) for path in paths]
    probes: set[str] = set()
    if found := settings.find_settings(given, probes):
        options = options.over(settings.read_settings(found, probes))
    sources, commands = _sources(given, options), {}
    if options.compile_commands is None:
        for path in find_compile_commands(given, probes):
            commands = read_compile_commands(path, probes)
            if not given or any(os.path.realpath(source) in commands for source in sources):
                options = replace(options, compile_commands=path)
                break
            commands = {}
    elif options.compile_commands != NO_COMMANDS:
        commands = read_compile_commands(options.compile_commands, probes)
    built = _built(sources, given, commands) if given else _sources(commands, options)
    folders = list(filter(os.path.isdir, given))
    left_out = max(len(sources) - len(built), 0)
    return Library(options, folders, commands, probes=probes, left_out=left_out), built


def _built(sources: list[str], named: Sequence[str], commands: Mapping[str, object]) -> list[str]:
    """Without those in folders that the build leaves out, in the languages that it compiles."""
    listed = {path for path in sources if os.path.realpath(path) in commands} if commands else set()
    compiled = set(map(languages.front_end_for, listed))
    stems = {os.path.basename(path).partition(".")[0] for path in listed}
    return [
        path
        for path in sources
        if path in listed
        or path in named
        or languages.front_end_for(path) not in compiled
        # The build lists what a template becomes.
        or (path.endswith(".fypp") and os.path.basename(path).partition(".")[0] not in stems)
    ]


def _sources(given: Iterable[str], options: ReadOptions) -> list[str]:
    """Each file once, under the first name that reaches it. A folder without any stays."""

    def wanted(path: str) -> bool:
        return bool(languages.front_end_for(path) or os.path.isdir(path)) and not any(
            fnmatch(os.path.abspath(path), os.path.abspath(pattern) + below)
            for pattern in options.exclude
            for below in ("", "/*")
        )

    sources: dict[str, str] = {}
    for path in given:
        for source in list(filter(wanted, files_under(path))) or [path]:
            sources.setdefault(os.path.realpath(source), source)
    return list(sources.values())


def _read(
    paths: Sequence[str],
    library: Library,
    kept: Sequence[Reading],
    progress: Progress | None = None,
    earlier: Mapping[str, Reading] | None = None,
) -> dict[str, Reading]:
    def front_end_for(path: str) -> str | None:
        if os.path.isdir(path):
            return None
        return languages.front_end_for(path) or (library.options.form and languages.FORTRAN)

    chosen = {path: front_end_for(path) for path in paths}
    readings = {path: _refusal(path) for path in paths if not chosen[path]}
    begun = 0
    with room_to_read() as collecting:
        others: list[Reading] = []
        for front_end in languages.IN_ORDER:
            own = [Reading(p, library.options_for(p)) for p in paths if chosen[p] == front_end]
            for blank in own if earlier else ():
                blank.provides = (earlier or {})[blank.path].provides
            others += (reading for reading in kept if front_end_for(reading.path) == front_end)
            read: Reader | None = import_module(front_end).read if own else None
            for reading in read(own, library, [*others]) if read else ():
                if reading:
                    others.append(reading)
                    reading.problems.sort(key=lambda problem: (problem.file, problem.line))
                    readings[reading.path] = reading
                else:
                    begun += 1
                if collecting:
                    gc.collect(0)
                if progress:
                    progress((max(begun, len(readings)) + len(readings)) // 2, len(paths))
    return readings


def _problems(readings: Sequence[Reading], macros: Sequence[str]) -> list[Problem]:
    """Each missing piece is named once."""
    problems: dict[object, Problem] = {}
    for problem in (problem for reading in readings for problem in reading.problems):
        is_of_module = problem.is_gap or problem.message.startswith("module '")
        problems.setdefault(problem.message if is_of_module else problem, problem)
    for reading in [reading for reading in readings if reading.macros][:1]:
        span = next(iter(reading.macros.values()))
        message = f"nothing declares {', '.join(macros)}; give each macro as -D NAME=VALUE"
        problems[message] = Problem(span.file.path, span.line, message, is_gap=True)
    return list(problems.values())


def _refusal(path: str) -> Reading:
    known = " ".join(languages.FRONT_ENDS)
    if os.path.isdir(path) and not os.access(path, os.R_OK | os.X_OK):
        message = "cannot read the folder: Permission denied"
    elif os.path.isdir(path):
        message = f"the folder has no source file ({known})"
    elif os.path.exists(path):
        unknown = f"the extension is none of {known}; if this is Fortran, give --form"
        message = languages.REFUSALS.get(languages.extension_of(path), unknown)
    else:
        message = "there is no such file or folder"
    return Reading(path, problems=[Problem(path, 0, message)])


@contextmanager
def room_to_read() -> Iterator[bool]:
    """Gives whether garbage may be collected; a caller with threads may have forbidden it."""
    # The limit stays raised: whoever walks the IR later recurses as deeply.
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 10 * MAX_OPERATORS))
    # Reading keeps millions of objects. Collecting once a file looks at each of them only once.
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield collecting
    finally:
        if collecting:
            gc.enable()


@lru_cache(maxsize=256)
def _may_be_weak(file: SourceFile) -> bool:
    """The linker prefers another file's definition to a weak one."""
    return file.language == "c" and bool(re.search(r"(?i)\b_*weak_*\b", file.text))
