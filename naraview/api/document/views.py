"""Keeps the drawn views in step with the location and with the user's settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.api.document import drawings
from naraview.api.document.background.computing import compute
from naraview.api.document.background.worker import Task, Urgency, Worker
from naraview.api.document.changes import Change
from naraview.api.document.drawings import Detail, Drawing, Scope
from naraview.api.document.location import Location
from naraview.errors import NaraViewError
from naraview.scenes.model import things_in
from naraview.scenes.views.options import DEFAULTS, ViewOptions

VIEWS = {"structure": Change.STRUCTURE, "cfg": Change.CFG, "dependence": Change.DEPENDENCE}
VIEWS |= {"overview": Change.OVERVIEW, "detail": Change.DETAIL}
_URGENCIES = {"structure": Urgency.NEXT, "detail": Urgency.NEXT, "overview": Urgency.SPARE}
"""These wait for many verdicts or a second trace, and must not hold up the others."""

_MOST_KEPT, _LARGEST_KEPT = 96, 20_000
"""Drawings, and things in one."""
_MOST_FORESEEN = 24
"""Loops of the open routine that are drawn ahead of a click."""

_Key = tuple[str, tuple[Node, ...], str]


class Views:
    def __init__(self, worker: Worker, tell: Callable[[Change], None]) -> None:
        self.drawings = dict.fromkeys(VIEWS, Drawing())
        self.scope: Scope = "automatic"
        self.detail: Detail = "automatic"
        self.dim_branching = False
        self.is_whole = False
        """Whether every file is read, as the overview needs."""
        self.verdicts = True
        self._worker, self._tell = worker, tell
        self._location: Location | None = None
        self._chosen: dict[tuple[str, str], ViewOptions] = {}
        self._kept: dict[_Key, Drawing] = {}
        self._overviewed: tuple[Analysis, ViewOptions] | None = None

    @property
    def options(self) -> ViewOptions:
        """Those of the open loop's dependence view."""
        return self._options_of(self._location.loop if self._location else None)

    @property
    def structure_options(self) -> ViewOptions:
        return ViewOptions(verdicts=self.verdicts, dim_branching=self.dim_branching)

    def set_options(self, **changes: Any) -> None:
        """Change fields of `options`. A setting that does not fit is taken back, with a message."""
        if self._location and (loop := self._location.loop):
            earlier = self.options
            self._chosen[_name(loop)] = replace(earlier, **changes)
            self._draw_dependence(self._location, earlier)
            if earlier.full != self.options.full:
                self._draw(self._location, "cfg", *self._cfg_job(self._location, loop))
            self._draw_detail(self._location)

    def options_for(self, view: str) -> ViewOptions:
        """The sample values, and whether all is drawn alike, hold for each view of the loop."""
        own = self.options
        if view in ("dependence", "structure"):
            return own if view == "dependence" else self.structure_options
        values = own.values if view == "detail" else {}
        return ViewOptions(values, verdicts=self.verdicts, full=own.full and view != "overview")

    def set_detail(self, detail: Detail) -> None:
        self.detail = detail
        if self._location:
            self._draw_detail(self._location)

    def reset_options(self) -> None:
        self.set_options(**vars(DEFAULTS))

    def set_structure(self, scope: Scope, *, dim_branching: bool) -> None:
        self.scope, self.dim_branching = scope, dim_branching
        if self._location and self._location.level:
            self._draw_structure(self._location)

    def follow(self, location: Location, *, same_level: bool) -> None:
        before, self._location = self._location, location
        if before and before.analysis is not location.analysis:
            self._kept.clear()
        if same_level and before and before.loop and location.loop:
            self._chosen[_name(location.loop)] = self._options_of(before.loop)
        if location.level is None:
            for view in VIEWS.keys() - {"overview"}:
                self._worker.cancel(view)
                self._show(view, Drawing(message="This file holds no routine."))
            self._draw_overview(location)
            return
        self._draw(location, "cfg", *self._cfg_job(location, location.level))
        self._draw_structure(location)
        self._draw_dependence(location, self.options)
        self._draw_detail(location)
        self._draw_overview(location)
        self._foresee(location)

    def blank_outdated(self, message: str) -> None:
        """Show a message in place of each view that still shows something else than is open."""
        if self._location and (level := self._location.level):
            for view, drawing in self.drawings.items():
                tops, is_whole = drawing.tops, view == "structure"
                fits = any(
                    top.name == level.name or (is_whole and top.holds(level)) for top in tops
                )
                if self._worker.is_running(view) and not fits and view != "overview":
                    self._show(view, Drawing(message=message))

    def _options_of(self, loop: Node | None) -> ViewOptions:
        chosen = self._chosen.get(_name(loop), DEFAULTS) if loop else DEFAULTS
        return replace(chosen, verdicts=self.verdicts)

    def _cfg_job(self, location: Location, level: Node) -> tuple[_Key, Callable[[], Drawing]]:
        options = ViewOptions(verdicts=self.verdicts, full=self._options_of(level).full)
        build = partial(drawings.draw_cfg, location.analysis, level, options)
        return ("cfg", (level,), repr(options)), build

    def _dependence_job(
        self, location: Location, loop: Node, earlier: ViewOptions | None = None
    ) -> tuple[_Key, Callable[[], Drawing]]:
        options = self._options_of(loop)
        build = partial(
            drawings.draw_dependence, location.analysis, loop, options, earlier or options
        )
        return ("dependence", (loop,), repr(options)), build

    def _draw_dependence(self, location: Location, earlier: ViewOptions) -> None:
        if location.loop:
            self._draw(
                location, "dependence", *self._dependence_job(location, location.loop, earlier)
            )
        else:
            self._worker.cancel("dependence")
            self._show("dependence", Drawing(message="Click a loop to see its data dependences."))

    def _draw_detail(self, location: Location) -> None:
        if loop := location.loop:
            options = self.options_for("detail")
            build = partial(drawings.draw_detail, location.analysis, loop, self.detail, options)
            self._draw(location, "detail", (self.detail, (loop,), repr(options)), build)
        else:
            self._worker.cancel("detail")
            self._show(
                "detail", Drawing(message="Click a loop to see its iterations or statements.")
            )

    def _draw_overview(self, location: Location) -> None:
        """It is the same wherever the user is, so a move does not start it again."""
        options = self.options_for("overview")
        if self.is_whole and self._overviewed != (location.analysis, options):
            self._overviewed = location.analysis, options
            build = partial(drawings.draw_overview, location.analysis, options)
            self._draw(location, "overview", ("overview", (), repr(options)), build)

    def forget_overview(self) -> None:
        """For when the job that draws it may have been cancelled."""
        self._overviewed = None

    def _draw_structure(self, location: Location) -> None:
        scope, options = self.scope, self.structure_options

        def draw(tops: tuple[Node, ...]) -> None:
            build = partial(drawings.draw_structure, location.analysis, tops, options)
            self._draw(location, "structure", ("structure", tops, repr(options)), build)

        def choose(task: Task) -> None:
            try:
                task.send(draw, drawings.tops_in(location, scope))
            except NaraViewError as error:
                task.send(self._show, "structure", Drawing(message=str(error)))

        self._worker.start("structure", choose, Urgency.NOW)

    def _draw(self, location: Location, view: str, key: _Key, build: Callable[[], Drawing]) -> None:
        def receive(drawing: Drawing) -> None:
            self._keep(key, drawing)
            self._show(view, drawing)

        def draw(task: Task) -> None:
            task.send(receive, compute(task, build, location.analysis))

        if key in self._kept:
            self._worker.cancel(view)
            self._show(view, self._kept[key])
        else:
            self._worker.start(view, draw, _URGENCIES.get(view, Urgency.SOON), "Drawing")

    def _foresee(self, location: Location) -> None:
        assert location.level is not None
        root = next(root for root in location.roots if root.holds(location.level))
        here, plain = location.level.id, self._options_of(None)
        loops = sorted(root.loops(), key=lambda loop: abs(loop.id - here))[:_MOST_FORESEEN]
        loops = [
            loop for loop in loops if loop is not location.level and self._options_of(loop) == plain
        ]
        jobs = [
            job(location, loop) for loop in loops for job in (self._cfg_job, self._dependence_job)
        ]
        missing = [(key, build) for key, build in jobs if key not in self._kept]

        def foresee(task: Task) -> None:
            for key, build in missing:
                task.send(self._keep, key, compute(task, build, location.analysis))

        self._worker.start("foresee", foresee, Urgency.SPARE)

    def _keep(self, key: _Key, drawing: Drawing) -> None:
        if drawing.scene and not drawing.message and things_in(drawing.scene) <= _LARGEST_KEPT:
            self._kept[key] = drawing
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]

    def _show(self, view: str, drawing: Drawing) -> None:
        if drawing.dependence:
            self._chosen[_name(drawing.dependence.loop)] = drawing.dependence.options
        if drawing is not self.drawings[view]:
            self.drawings[view] = drawing
            self._tell(VIEWS[view])


def _name(loop: Node) -> tuple[str, str]:
    return loop.routine.span.file.path, loop.name
