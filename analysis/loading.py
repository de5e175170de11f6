"""Reads and analyses files and folders, going on from where the last run over them left off."""

import os
import pickle
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from hashlib import sha256

from naraview.analysis.cache.folder import CacheFolder, data_from
from naraview.analysis.cache.stamps import Stamps, stamps_of, still_hold, version
from naraview.analysis.program import Analysis
from naraview.analysis.progress import Phases, silently
from naraview.analysis.results import Results
from naraview.analysis.workers import few_collections
from naraview.frontends.library import read_text
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import (
    PathLike,
    Progress,
    Project,
    inputs_of,
    load_project,
    room_to_read,
)
from naraview.frontends.reading import Unreadable

MAX_EDITED = 0.05
"""The share of a project's text that an entry keeps as edits, before it stores the IR anew."""


@dataclass
class _Entry:
    inputs: object
    stamps: Stamps
    ir: bytes
    """The project, pickled."""
    edits: dict[str, str] = field(default_factory=dict)
    """The texts that have changed since."""
    results: Results = field(default_factory=Results)


def load_analysis(
    paths: Iterable[PathLike],
    options: ReadOptions,
    progress: Progress | None = None,
    phases: Phases = silently,
) -> Analysis:
    """What it finds is stored when `store` is called, and at the end of its life."""
    if options.observed:
        from naraview.analysis.observed.files import read

        observation = read(options.observed)
        analysis = load_analysis(paths, replace(options, observed=None), progress, phases)
        analysis.use(observation)
        return analysis
    given = [os.fspath(path) for path in paths]
    try:
        folder = CacheFolder() if options.cache else None
        name = sha256(ascii((os.getcwd(), given, options, version())).encode()).hexdigest()
    except OSError:
        folder = None
    if folder is None:
        return Analysis(load_project(given, options, progress), phases=phases)
    inputs = inputs_of(given, options)
    with few_collections():
        entry, old = _stored(folder, name)
    edits = _edits(old) if entry and old and entry.inputs == inputs else None
    if entry and old and edits is not None and still_hold(entry.stamps, old):
        project = old.with_texts(edits) if edits else old
    else:
        project, edits = load_project(given, options, progress), None
    analysis = Analysis(project, phases=phases)
    if entry and old and (project is not old or analysis.counts):
        earlier = Analysis(old, analysis.counts, phases)
        earlier.results.add(entry.results)
        with few_collections():
            analysis.carry_over(earlier)
    elif entry:
        analysis.results.add(entry.results)
    if project is not old:
        entry = _entry_for(project, given, inputs, entry, edits)
    if entry:
        saver = _Saver(folder, name, entry, analysis.results, is_stored=project is old)
        analysis.store = saver
        weakref.finalize(analysis, saver)
    return analysis


def _stored(folder: CacheFolder, name: str) -> tuple[_Entry | None, Project | None]:
    try:
        with room_to_read():
            entry = _Entry(**folder.read(name))
            project: Project = data_from(entry.ir)
        return entry, project.with_texts(entry.edits) if entry.edits else project
    except Exception:  # there is none, or it is not ours
        return None, None


def _edits(project: Project) -> dict[str, str] | None:
    """None if a file is gone."""
    try:
        texts = {path: read_text(path) for path in project.files}
    except Unreadable:
        return None
    return {path: text for path, text in texts.items() if text != project.files[path].text}


def _entry_for(
    project: Project,
    given: list[str],
    inputs: object,
    earlier: _Entry | None,
    edits: dict[str, str] | None,
) -> _Entry | None:
    stamps = stamps_of(project, given)
    if earlier and edits is not None:
        size = sum(len(file.text) for file in project.files.values())
        if sum(map(len, (edits := earlier.edits | edits).values())) <= MAX_EDITED * size:
            return _Entry(inputs, stamps, earlier.ir, edits)
    try:
        with room_to_read():
            return _Entry(inputs, stamps, pickle.dumps(project))
    except RecursionError:
        return None


class _Saver:
    """Writes an entry again whenever its results have grown."""

    def __init__(
        self, folder: CacheFolder, name: str, entry: _Entry, results: Results, is_stored: bool
    ) -> None:
        self._folder, self._name, self._entry, self._results = folder, name, entry, results
        self._mark = results.mark() if is_stored else None

    def __call__(self) -> None:
        results = self._results.since(Results().mark())  # another thread may be adding to them
        if results.mark() != self._mark and not results.faults:
            self._mark = results.mark()
            self._folder.write(self._name, vars(self._entry) | {"results": results})
