"""Writes rewritten sources: all of them, or none."""

import os
import signal
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from naraview.errors import NaraViewError, UsageError
from naraview.files import replacing
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, encode


def save(project: Project, texts: Mapping[str, str]) -> None:
    """A file of the project is replaced only if it still holds what was read."""
    read = {os.path.realpath(path): file for path, file in project.files.items()}
    with ExitStack() as held, ExitStack() as staged:
        for path, text in texts.items():
            scratch = staged.enter_context(replacing(path))
            scratch.write_bytes(encode(text))
        for path in texts:
            if file := read.get(os.path.realpath(path)):
                _check_unchanged(file)
        held.enter_context(_uninterrupted())  # the renames follow


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A signal to stop takes effect once the block has ended."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()  # only it gets signals
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    old = {stop: signal.signal(stop, lambda number, _: caught.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in old.items():
            signal.signal(stop, handler)
        for number in caught[:1]:
            signal.raise_signal(number)


def destinations(
    project: Project, given: Sequence[str], folder: str | os.PathLike[str]
) -> dict[str, str]:
    """Where each source, and each include beside or below one, goes in a copy of the program."""
    roots = [Path(os.path.abspath(path)) for path in given if os.path.isdir(path)]
    if not given:  # the compile commands list the files
        roots = [
            Path(os.path.commonpath([Path(f.path).absolute().parent for f in project.sources]))
        ]
    named = set(map(os.path.abspath, given))
    read = set(map(os.path.realpath, project.files))
    places: dict[str, str] = {}
    for path, file in project.files.items():
        whole = Path(os.path.abspath(path))
        inside = _within(roots, path)
        if str(whole) not in named and not inside and file not in project.sources:
            continue
        place = os.path.join(folder, whole.name if str(whole) in named or not inside else inside[0])
        if place in places:
            raise UsageError(f"{places[place]} and {path} would both be written to {place}")
        if os.path.realpath(place) in read:
            raise UsageError(f"{place} is one of the sources; give another folder, or --in-place")
        places[place] = path
    homes = sorted({Path(path).parent for path in named if not os.path.isdir(path)})
    includes = sorted(project.files.keys() - places.values())
    beside = [(os.path.join(folder, at), path) for path in includes for at in _within(homes, path)]
    wanted = Counter(place for place, _ in beside)
    for place, path in beside:  # nobody named these, so they replace nothing
        if wanted[place] == 1 and place not in places and not os.path.lexists(place):
            places[place] = path
    return {path: place for place, path in places.items()}


def _within(folders: Sequence[Path], path: str) -> list[Path]:
    whole = Path(os.path.abspath(path))
    return [whole.relative_to(folder) for folder in folders if whole.is_relative_to(folder)]


def _check_unchanged(file: SourceFile) -> None:
    try:
        same = Path(file.path).read_bytes() == encode(file.text)
    except OSError:
        same = False
    if not same:
        raise NaraViewError(f"{file.path} has changed since it was read; nothing was written")
    if not os.access(file.path, os.W_OK):
        raise NaraViewError(f"{file.path} is read-only; nothing was written")
    if os.stat(file.path).st_nlink > 1:
        raise NaraViewError(
            f"{file.path} has hard links, which would keep the old text; nothing was written. "
            "Make it a plain copy, or write the result elsewhere"
        )
