"""Tells whether anything but the sources' own text has changed since they were read."""

import os
import shutil
import sys
from collections.abc import Iterator
from hashlib import file_digest
from importlib.util import find_spec

from naraview import analysis, frontends
from naraview.frontends.library import files_under
from naraview.frontends.project import Project

Stamps = dict[str, bytes | frozenset[str] | None]
"""A file's digest, or the names of a folder's files. None for what cannot be read."""
_HEADERS = (".h", ".inc")
_ENVIRONMENT = ("CPATH", "C_INCLUDE_PATH")
_BELOW = "**"
"""Ends the name of a folder whose files count at any depth."""


def version() -> list[object]:
    """Changes with NaraView's code, and with the programs that help it to read and to solve."""
    specs = map(find_spec, ("islpy", "tree_sitter_c", "fypp"))
    paths = [shutil.which("cpp"), *(spec.origin for spec in specs if spec)]
    for folder in (*analysis.__path__, *frontends.__path__):
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            paths += (os.path.join(parent, name) for name in sorted(names))
    times = [(status.st_size, status.st_mtime_ns) for status in map(os.stat, filter(None, paths))]
    return [sys.version, times, *map(os.environ.get, _ENVIRONMENT)]


def stamps_of(project: Project, given: list[str]) -> Stamps:
    sources = {*map(os.path.abspath, project.files), *map(os.path.realpath, project.files)}
    trees = [os.path.join(path, _BELOW) for path in given if os.path.isdir(path)]
    return {path: _stamp(path) for path in (*project.probes - sources, *trees)}


def still_hold(stamps: Stamps, project: Project) -> bool:
    """A new file that nothing could include, such as an object file or a report, is no change."""
    names = set[str]()
    for path, was in stamps.items():
        now = _stamp(path)
        if isinstance(was, frozenset) and isinstance(now, frozenset):
            names |= {os.path.basename(name).lower() for name in was ^ now}
        elif was != now:
            return False
    return not any(name.endswith(_HEADERS) for name in names) and not any(
        name in text for text in (_texts(project) if names else ()) for name in names
    )


def _texts(project: Project) -> Iterator[str]:
    yield str(project.options).lower()
    yield from (file.text.lower() for file in project.files.values())


def _stamp(path: str) -> bytes | frozenset[str] | None:
    try:
        if path.endswith(_BELOW):
            return frozenset(files_under(path.removesuffix(_BELOW)))
        if os.path.isdir(path):
            return frozenset(entry.name for entry in os.scandir(path) if not entry.is_dir())
        if os.path.isfile(path):
            with open(path, "rb") as stream:
                return file_digest(stream, "sha256").digest()
    except OSError:
        pass
    return None
