"""The files that a project can see: on disk, or edited and not yet saved."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from naraview.frontends.compile_commands import options_in
from naraview.frontends.languages import FORTRAN, front_end_for
from naraview.frontends.options import ReadOptions
from naraview.frontends.reading import MAX_FILE_BYTES, Unreadable
from naraview.frontends.source import SourceFile, decode

Found = TypeVar("Found")


def nearest(candidates: Sequence[Found], path_of: Callable[[Found], str], user: str) -> list[Found]:
    """The definitions that count for a user: its file's, else its folder's, else all."""
    folder = os.path.dirname(os.path.abspath(user))
    return (
        [each for each in candidates if path_of(each) == user]
        or [
            each for each in candidates if os.path.dirname(os.path.abspath(path_of(each))) == folder
        ]
        or list(candidates)
    )


def files_under(folder: str) -> Iterator[str]:
    """In a fixed order, without hidden files and folders. Folders that cannot be read come last."""
    faults: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=faults.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith("."):
                yield os.path.normpath(os.path.join(parent, name))
    yield from (os.path.normpath(fault.filename) for fault in faults)


@dataclass(eq=False)
class Library:
    options: ReadOptions
    folders: Sequence[str] = ()
    """The given folders, where an include is sought last."""
    commands: Mapping[str, ReadOptions] = field(default_factory=dict)
    edited: Mapping[str, str] = field(default_factory=dict)
    """Texts that stand in for what is on disk. This and `opened` go by real path."""
    opened: dict[str, SourceFile] = field(default_factory=dict)
    left_out: int = 0
    """How many files in the folders the compile commands do not list."""
    lacking: set[str] = field(default_factory=set)
    """The includes that the preprocessor did not find by itself."""
    probes: set[str] = field(default_factory=set)
    """Beyond `opened`: the files and the folders that were looked at."""

    def __post_init__(self) -> None:
        self.options = self.options.over(options_in(self.options.flags, ".", self.probes))

    def with_texts(self, texts: Mapping[str, str]) -> "Library":
        edits = {os.path.realpath(path): text for path, text in texts.items()}
        opened = {
            real: replace(file, text=edits[real])
            if edits.get(real, file.text) != file.text
            else file
            for real, file in self.opened.items()
        }
        return replace(self, edited={**self.edited, **edits}, opened=opened)

    def options_for(self, path: str) -> ReadOptions:
        command = self.commands.get(os.path.realpath(path)) if self.commands else None
        return self.options.over(command) if command else self.options

    def open(self, path: str, like: SourceFile) -> SourceFile:
        """The file at a path, in the language and form of another."""
        real = os.path.realpath(path)
        self.probes.add(path)
        if real not in self.opened:
            text, encoding = self.text_of(path), self.options.encoding
            self.opened[real] = replace(like, path=path, text=text, encoding=encoding)
        return self.opened[real]

    def text_of(self, path: str) -> str:
        text = self.edited.get(os.path.realpath(path))
        return read_text(path) if text is None else text

    def find_include(self, name: str, folders: Iterable[str]) -> str | None:
        """Look in the folders; failing that, take the project's one such file, if it is shared."""
        folders = list(folders)
        self.note_search([name], folders)
        for folder in folders:
            path = os.path.normpath(os.path.join(folder, name))
            if os.path.isfile(path) or os.path.realpath(path) in self.edited:
                return path
        # Sources from systems that ignore letter case spell their includes freely.
        name = os.path.normpath(name).lower()
        for folder in filter(lambda folder: os.access(folder or ".", os.R_OK), folders):
            for entry in os.listdir(folder or ".") if os.path.isdir(folder or ".") else ():
                if entry.lower() == name:
                    return os.path.normpath(os.path.join(folder, entry))
        namesakes = self._by_name.get(os.path.basename(name), [])
        matches = [path for path in namesakes if f"/{path.lower()}".endswith(f"/{name}")]
        return matches[0] if len(matches) == 1 else None

    def note_search(self, names: Iterable[str], folders: Iterable[str]) -> None:
        below = {"", *map(os.path.dirname, names)}
        self.probes.update(os.path.join(folder, each) for folder in folders for each in below)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        paths = {path for folder in self.folders for path in files_under(folder)}
        # A file beside Fortran sources may be that program's own version, such as its sizes.
        private = {os.path.dirname(path) for path in paths if front_end_for(path) == FORTRAN}
        for path in paths:
            if os.path.dirname(path) not in private:
                index.setdefault(os.path.basename(path).lower(), []).append(path)
        return index


def read_text(path: str) -> str:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Unreadable("it is not a regular file")
    try:
        with open(path, "rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            if size > MAX_FILE_BYTES:
                raise Unreadable(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB; split it")
            content = stream.read()
    except OSError as error:
        raise Unreadable(f"cannot read the file: {error.strerror}") from error
    if b"\0" in content:
        raise Unreadable("the file is binary or UTF-16; save it as plain text, such as UTF-8")
    return decode(content)
