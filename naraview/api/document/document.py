"""Some sources, open for work: the selection, the views that follow it, and edits."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from naraview.analysis.htg import Node
from naraview.analysis.loading import load_analysis
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Dependence
from naraview.api.document.background.computing import compute
from naraview.api.document.background.worker import Task, Urgency, Worker
from naraview.api.document.buffers import Buffer, Buffers
from naraview.api.document.changes import Change
from naraview.api.document.drawings import first_loop
from naraview.api.document.highlights import (
    Reference,
    references_of,
    references_of_bar,
    variable_of,
)
from naraview.api.document.history import History
from naraview.api.document.listing import Findings, Listing, Row
from naraview.api.document.location import Location, Spot, level_of, location_of
from naraview.api.document.observing import observe_for
from naraview.api.document.previews import Preview, Previews
from naraview.api.document.surveying import survey
from naraview.api.document.views import Views
from naraview.engine.linker import Linker
from naraview.engine.picking import Pick
from naraview.errors import NaraViewError
from naraview.frontends.options import DEFAULT_OPTIONS, ReadOptions, checked
from naraview.frontends.project import Project, load_project, source_paths
from naraview.frontends.source import Problem
from naraview.scenes.model import Figure
from naraview.scenes.views.figures import figure_of
from naraview.transforms.verify.settings import VerifyOptions

_READ_AT_A_GLANCE = 20
"""With more files than this, the open one is drawn while the others are being read."""


class Document:
    """Every call returns at once. Results arrive in `worker.poll()` or `worker.wait()`."""

    def __init__(
        self,
        paths: Sequence[str],
        options: ReadOptions = DEFAULT_OPTIONS,
        start: Spot | None = None,
    ) -> None:
        self.paths, self.options = list(paths), options
        self.listeners: list[Callable[[Change], None]] = []
        self.worker = Worker()
        self.buffers = Buffers()
        self.listing = Listing()
        self.history = History(start)
        self.linker = Linker()
        self.views = Views(self.worker, self._tell)
        self.previews = Previews(self.worker, self.views, self._tell)
        self.analysis: Analysis | None = None
        """Of the last text that could be read. None until every file is read."""
        self.location: Location | None = None
        self.selected: Node | None = None
        self.marked: list[Reference] = []
        self.faults: list[Problem] = []
        """What edits have made unreadable. While there are any, the views show an earlier text."""
        self.visit = 0
        """Counts moves to another level; an edit is none."""
        self.notice = ""
        self.stopped = False
        self._hide_verdicts = False
        self._is_anywhere = False
        """The user has chosen no place yet, so the costliest blocked loop opens when found."""
        self._refused: Mapping[str, str] = {}
        self._sought: Mapping[str, str] = {}
        """The edits that the latest look was started for."""
        self.buffers.listeners.append(self._buffer_changed)
        self.reload()

    def close(self) -> None:
        self.listeners.clear()
        self.buffers.listeners.clear()
        self.worker.close()

    # Reading and analysing

    def reload(self) -> None:
        """Read everything again, as after files were added. Unsaved edits stay."""
        self.stopped = False

        def read(task: Task) -> None:
            try:
                task.send(self._listed, source_paths(self.paths, self.options))
                task.send(self._read, load_analysis(self.paths, self.options, task.pause))
            except NaraViewError as error:
                task.send(self._say, str(error))

        self.worker.cancel("survey")
        self.worker.start("read", read, Urgency.LAST, "Reading files")

    def define(self, macros: Sequence[str]) -> None:
        """Read everything again with these macros, each NAME or NAME=VALUE."""
        self.options = checked(replace(self.options, defines=tuple(macros)))
        self.reload()

    def observe(self, commands: VerifyOptions, path: str) -> None:
        """Build and run the text as it was last analysed, store the run, and then go by it."""
        if self.analysis is not None:
            job = partial(observe_for, self.analysis, commands, path, self.use_run, self._say)
            self.worker.start("observe", job, Urgency.SPARE, "Observing")

    def use_run(self, path: str) -> None:
        self.options = replace(self.options, observed=path)
        self.reload()

    def stop(self) -> None:
        """Cancel all work. Until `resume`, only the open file is analysed."""
        self.stopped = True
        self.views.blank_outdated("Stopped.")
        self.worker.cancel()
        self.views.forget_overview()
        self._tell(Change.LISTING)

    def resume(self) -> None:
        self.stopped = False
        if self.analysis is None:
            self.reload()
        self.refresh()

    def refresh(self, *, despite_faults: bool = False) -> None:
        """Bring the views up to date with the buffers and the spot."""
        if (spot := self.history.spot) is None:
            return
        known, options = self.analysis, self.options
        edits = (
            self._edits(known.project) if known else {b.path: b.text for b in self.buffers.unsaved}
        )
        refused, faults = edits == self._refused and not despite_faults, self.faults
        self._sought = edits

        def look(task: Task) -> None:
            analysis, found = known or Analysis(load_project([spot.path], options)), list[Problem]()
            if edits and refused:
                found = faults
            elif edits:
                edited = analysis.with_texts(edits)
                found = [] if despite_faults else _new_problems(analysis, edited)
                analysis = analysis if found else edited
            location = compute(task, partial(location_of, analysis, spot), analysis)
            task.send(self._see, location, edits if found else {}, found)

        self.worker.start("look", look, Urgency.NOW, "Analysing")

    def follow_edits(self) -> None:
        """As `refresh`, unless the views follow the buffers already, or are about to."""
        edits = self._edits(self.location.analysis.project) if self.location else {}
        if edits != self._sought if self.worker.is_running("look") else edits or self.faults:
            self.refresh()

    @property
    def shows_verdicts(self) -> bool:
        """A file is drawn before the rest are read, but no loop is judged without them."""
        return self.analysis is not None and not self._hide_verdicts

    def hide_verdicts(self, hidden: bool) -> None:
        self._hide_verdicts = hidden
        self.refresh()
        self._tell(Change.LISTING)

    # Moving about

    def open(self, node: Node) -> None:
        """Select a node and show the level that it is, or that it stands in."""
        self.go(Spot(node.span.file.path, level_of(node), node))

    def select(self, node: Node | None) -> None:
        """Highlight a node everywhere. One that the open level does not show opens its own."""
        location = self.location
        if location is None or location.level is None:
            return
        inside = node is None or (
            node.routine is location.level.routine
            and (location.level.holds(node) if location.loop else level_of(node) is location.level)
        )
        if node and not (inside and node.span.file is location.file):
            self.go(Spot(node.span.file.path, location.level if inside else level_of(node), node))
            return
        self.history.spot, self._is_anywhere = Spot(location.path, location.level, node), False
        self._select(node, [])
        if self.worker.is_running("look"):
            self.refresh()

    def go(self, spot: Spot) -> None:
        self._is_anywhere = False
        self.history.go(spot)
        self.refresh()

    def back(self) -> None:
        self.history.back()
        self.refresh()

    def forward(self) -> None:
        self.history.forward()
        self.refresh()

    def up(self) -> None:
        if self.location and self.location.level and self.location.level.parent:
            self.open(self.location.level.parent)

    def next_loop(self, by: int) -> None:
        """Open the file's next loop, or with -1 the one before."""
        if self.location and (level := self.location.level):
            roots = self.location.roots
            stops = [
                node for root in roots for node in root.walk() if node.loop_name or node is level
            ]
            self.open(stops[(stops.index(level) + by) % len(stops)])

    def picked(self, view: str, pick: Pick | None) -> None:
        """Answer a click in a drawn view."""
        drawing = self.views.drawings[view]
        node = drawing.node(pick.htg) if pick else None
        if node and node.children and view in ("structure", "cfg", "overview"):
            self.open(node)
        else:
            self.select(node)
        if pick and pick.layer == "bars" and drawing.dependence and self.location:
            report, files = self.location.report, self.location.analysis.project.files
            ends, name = drawing.dependence.ends(pick.row), variable_of(pick)
            self._select(self.selected, references_of_bar(pick.category, name, ends, report, files))

    def show_dependence(self, dependence: Dependence) -> int | None:
        """Mark both references of one of the open loop's dependences. Returns its bar's row."""
        assert self.location is not None
        drawing = self.views.drawings["dependence"]
        self.select(drawing.node(dependence.sink.htg))
        self._select(self.selected, references_of(dependence, self.location.analysis.project.files))
        return drawing.dependence.bar_of(dependence) if drawing.dependence else None

    def draw_figure(self, view: str, receive: Callable[[Figure], None]) -> None:
        """Any view that `naraview render` knows, of the open level."""
        self.when_current(partial(self._draw_figure, view, receive))

    def when_current(self, do: Callable[[], None], view: str = "look") -> None:
        """Make a call once the analysis, and one of the drawn views, follow every edit so far."""
        is_looking = self.worker.is_running("look")
        is_stale = self.is_behind and not self.faults
        if is_stale and not is_looking:
            self.refresh()
        if is_stale or is_looking or self.worker.is_running(view):
            again = partial(self.when_current, do, view)
            self.worker.start("waiting", lambda task: task.send(again), Urgency.SPARE, "Drawing")
        else:
            do()

    def _draw_figure(self, view: str, receive: Callable[[Figure], None]) -> None:
        if self.location is None:
            return
        analysis = self.location.analysis
        build = partial(figure_of, analysis, self.location.level, view, self.views.options)

        def draw(task: Task) -> None:
            try:
                task.send(receive, compute(task, build, analysis))
            except NaraViewError as error:
                task.send(self._say, str(error))

        self.worker.start("figure", draw, Urgency.SOON, "Drawing")

    # Editing

    def accept(self, preview: Preview) -> None:
        """Make a preview's edits, as one step to undo."""
        if preview.base is not self.analysis or self._edits(preview.base.project):
            raise NaraViewError("The source has changed since this was tried: try it again.")
        self.buffers.edit(preview.texts, preview.name)
        self.history.spot = Spot(preview.shown.span.file.path, preview.shown, preview.shown)
        self.previews.clear()
        self.refresh()

    def undo(self) -> None:
        self._show_edit(self.buffers.undo())

    def redo(self) -> None:
        self._show_edit(self.buffers.redo())

    @property
    def is_behind(self) -> bool:
        """Whether a buffer holds another text than the one that was analysed."""
        return self.location is not None and bool(self._edits(self.location.analysis.project))

    def _edits(self, project: Project) -> dict[str, str]:
        texts = (
            (path, self.buffers.open(path, f.text).text, f) for path, f in project.files.items()
        )
        return {path: text for path, text, file in texts if text != file.text}

    def _buffer_changed(self, _: Buffer) -> None:
        self._tell(Change.TEXT)

    def _show_edit(self, buffer: Buffer | None) -> None:
        if buffer and self.history.spot and not _same_file(buffer.path, self.history.spot.path):
            self.go(Spot(buffer.path, line=buffer.text.count("\n", 0, buffer.last_edit) + 1))
        elif buffer:
            self.refresh()

    def _listed(self, paths: list[str]) -> None:
        self.listing.set_files(paths)
        self._tell(Change.LISTING)
        if spot := self.history.spot:
            named = (path for path in paths if _same_file(path, spot.path))
            self.history.spot = spot._replace(path=next(named, spot.path))
        elif paths:
            self.history.spot = Spot(paths[0])
            self._is_anywhere = True
        if len(paths) > _READ_AT_A_GLANCE and self.analysis is None:
            self.refresh()

    def _read(self, analysis: Analysis) -> None:
        self.buffers.set_encoding(analysis.project.options.encoding)
        for path, file in analysis.project.files.items():
            if (buffer := self.buffers.open(path, file.text)).saved != file.text:
                self.buffers.check(buffer)
        if self._is_anywhere and not self.buffers.unsaved:
            self._go_to_main(analysis.project)
        self._refused = {}
        self._adopt(analysis)
        self.refresh()

        def seek(task: Task) -> None:
            task.send(
                self._open_first, analysis, compute(task, partial(first_loop, analysis), analysis)
            )

        if self._is_anywhere:
            self.worker.start("first loop", seek, Urgency.NEXT, "Ranking loops")

    def _open_first(self, analysis: Analysis, loop: Node | None) -> None:
        """Unless the user has gone somewhere, or begun to type, in the meantime."""
        if loop and self._is_anywhere and analysis is self.analysis and not self.buffers.unsaved:
            self.history.spot, self.history.has_moved = Spot(loop.span.file.path, loop, loop), True
            self.refresh()
        self._is_anywhere = False

    def _go_to_main(self, project: Project) -> None:
        homes = (r.span.file.path for r in project.routines if r.kind == "program")
        if (home := next(homes, None)) and self.history.spot and home != self.history.spot.path:
            self.history.spot, self.history.has_moved = Spot(home), True

    def _adopt(self, analysis: Analysis) -> None:
        self.analysis = analysis
        homes = (routine.span.file.path for routine in analysis.project.routines)
        if headers := sorted(set(homes) - self.listing.files.keys()):
            self.listing.set_files([*self.listing.files, *headers])
        self.listing.edition += 1
        self.listing.problems = Counter(problem.file for problem in analysis.problems)
        self.worker.cancel("survey", "foresee")

    def _see(self, location: Location, refused: Mapping[str, str], faults: list[Problem]) -> None:
        if self.analysis is not None and location.analysis is not self.analysis:
            self._adopt(location.analysis)
        moved, self.history.has_moved = self.history.has_moved, False
        unchanged = self.location and location.analysis is self.location.analysis and not moved
        self.location, self._refused, self.faults = location, refused, faults
        self.history.spot = Spot(location.path, location.level, location.selected)
        self.visit += moved
        if moved:
            self.listing.unfolded.add(location.home)
        self.views.verdicts, self.views.is_whole = self.shows_verdicts, self.analysis is not None
        self.previews.follow(location if self.analysis else None)
        self._tell(Change.LOCATION | Change.TEXT | Change.LISTING)
        self._select(location.selected, self.marked if unchanged else [])
        self.views.follow(location, same_level=not moved)
        self._survey(location.home)

    def _select(self, node: Node | None, marked: list[Reference]) -> None:
        self.selected, self.marked = node, marked
        self.linker.publish(node.id if node else None)
        self._tell(Change.SELECTION)

    def _survey(self, here: str) -> None:
        listing = self.listing
        if self.analysis is None or (self.worker.is_running("survey") and not self.stopped):
            return
        paths = [here] if self.stopped else listing.files
        if stale := [
            path for path in paths if path in listing.files and not listing.is_current(path)
        ]:
            job = partial(
                survey,
                analysis=self.analysis,
                paths=stale,
                wanted=lambda: self.location.home if self.location else None,
                receive=self._surveyed,
            )
            self.worker.start("survey", job, Urgency.LAST, "Judging loops")

    def _surveyed(self, found: dict[str, list[Row]], unfinished: set[str]) -> None:
        for path, rows in found.items():
            self.listing.files[path] = Findings(rows, self.listing.edition, path not in unfinished)
        self._tell(Change.LISTING)

    def _say(self, notice: str) -> None:
        self.notice = notice
        self._tell(Change.NOTICE)

    def _tell(self, change: Change) -> None:
        for listener in list(self.listeners):
            listener(change)


def _new_problems(before: Analysis, after: Analysis) -> list[Problem]:
    known = Counter((problem.file, problem.message) for problem in before.problems)
    grown = Counter((problem.file, problem.message) for problem in after.problems) - known
    return [problem for problem in after.problems if (problem.file, problem.message) in grown]


def _same_file(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
