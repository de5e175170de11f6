"""A Fleng program beside its replay. An edit, or another goal or strategy, runs it again."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog

from naraview.api.document.background.worker import Task, Urgency, Worker
from naraview.api.document.buffers import Buffer
from naraview.api.fleng.attempts import LISTING_NAME, Attempt, attempt, recorded_attempt
from naraview.api.fleng.reports import fault_lines, save_run
from naraview.api.replay import Replay
from naraview.engine.picking import Pick
from naraview.errors import NaraViewError
from naraview.frontends.fleng.reader import read_source
from naraview.frontends.source import SourceFile
from naraview.scenes.theme import Theme
from naraview.scenes.views.fleng.ids import FIRST_GOAL, FIRST_VARIABLE
from naraview.scenes.views.fleng.lattice import clause_behind
from naraview.simulator.recordings import is_recording
from naraview.workbench.fleng.run_bar import RunBar
from naraview.workbench.fleng.sources import ListingBuffers, Sources
from naraview.workbench.replay.workspace import Dress, ReplayWorkspace
from naraview.workbench.widgets.actions import action
from naraview.workbench.widgets.activity import Activity

_TYPING_MS = 500
_SHOWN_FAULT_LINES = 4
_SHOWN_ANSWER = 1000


class FlengWorkspace(ReplayWorkspace):
    kind = "fleng"

    def __init__(
        self,
        paths: Sequence[str],
        theme: Theme,
        goal: str = "",
        strategies: Sequence[str] = (),
        settings: Mapping[str, Any] | None = None,
        view: str = "lattice",
        dress: Dress = lambda figure: figure,
    ) -> None:
        """`paths` are a program's files, or recordings."""
        recorded = recorded_attempt(Replay(*paths)) if is_recording(paths[0]) else None
        self._files = [] if recorded else [read_source(path) for path in paths]
        self._buffers = ListingBuffers()
        super().__init__(Path(paths[0]).name, theme, self._buffers, view, dress)
        self.trial: Attempt | None = None
        self._settings = dict(settings or {})
        self._source = next((self.buffers.open(f.path, f.text) for f in self._files), None)
        self._texts = {buffer: buffer.text for buffer in self.buffers}
        """What each buffer held when it was last seen, to tell an edit from other news."""
        self._own_listing = recorded.listed.core.files[0].text if recorded else None
        """What `annotated` runs in place of the file: the listing as the user last left it."""
        self._build()
        if recorded:
            runs = recorded.replay.runs
            self._settings = asdict(runs[-1].machine)
            self._show_trial(recorded)
        else:
            self._run(goal, tuple(strategies))

    def _build(self) -> None:
        self.bar, self.worker = RunBar(), Worker()
        self.sources = Sources(self._buffers, self._source, self.theme)
        self.editor_pane = self.sources.pane
        self.flow = self.add_scene_view("Data flow", left_out=("title", "legend"))
        self.linker.join(self.flow)
        self.set_centre(self.bar)
        self.add_dock("Program, with remote references", self.sources)
        self.add_dock("Traffic", self.traffic_panel)
        self.add_dock("Data flow", self.flow)
        self.flow.show_message("Click a clause, an IU or a message.")
        self._activity = Activity(self.worker, self.worker.cancel)
        self.status_widgets = [self._activity]
        self.file_actions = [action(self, "Save the recording…", self._save_recording)]
        self._typing = QTimer(self, interval=_TYPING_MS, singleShot=True)
        for signal in (self._typing.timeout, self.bar.changed):
            signal.connect(self._run_chosen)
        self.flow.picked.connect(self._picked_in_flow)
        self.sources.clauses_clicked.connect(self.choose)
        self.buffers.listeners.append(self._edited)

    def arrange(self) -> None:
        program, traffic, flow = self.docks
        self.area.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, program)
        self.area.splitDockWidget(program, traffic, Qt.Orientation.Vertical)
        self.area.splitDockWidget(traffic, flow, Qt.Orientation.Horizontal)
        self.area.resizeDocks([traffic, flow], [self.width() // 5] * 2, Qt.Orientation.Horizontal)
        self.area.resizeDocks([program, traffic], [580, 420], Qt.Orientation.Vertical)

    def shut_down(self) -> None:
        self._typing.stop()
        self._activity.detach()
        self.worker.close()
        super().shut_down()

    # Running

    def _edited(self, buffer: Buffer) -> None:
        if self._texts.get(buffer, "") == buffer.text:
            return
        self._texts[buffer] = buffer.text
        self._own_listing = None if buffer is self._source else buffer.text
        self._buffers.edited = self._own_listing
        if self._own_listing is not None:
            self.bar.strategy.setCurrentText("annotated")
        self.worker.cancel()
        self._typing.start()

    def _run_chosen(self) -> None:
        self._settings["units"] = self.bar.units.value()
        self._run(self.bar.goal.text(), self.bar.strategies)

    def _run(self, goal: str, strategies: tuple[str, ...]) -> None:
        keep_text = self._own_listing is not None and strategies[-1:] == ("annotated",)
        files = [SourceFile(LISTING_NAME, self._own_listing or "", "fleng")]
        if self._source and not keep_text:
            files = [SourceFile(self._source.path, self._source.text, "fleng"), *self._files[1:]]
        if not self.trial:
            self.view.show_message("Simulating. The first run compiles the simulator.")
            self.bar.show_choice(goal, strategies or ("stream",), self._settings.get("units", 64))
        settings = dict(self._settings)

        def job(task: Task) -> None:
            try:
                trial = attempt(
                    files, goal, strategies, settings, keep_text, lambda _: task.pause()
                )
            except NaraViewError as error:
                task.send(self._refused, str(error))
            else:
                task.send(self._show_trial, trial)

        self.worker.start("run", job, Urgency.SOON, "Simulating")

    def _refused(self, message: str) -> None:
        self.banner.say("\n".join(message.splitlines()[:_SHOWN_FAULT_LINES]))
        if not self.trial:
            self.view.show_message("Nothing has run yet.")
            self.sources.tabs.setCurrentIndex(1)

    def _show_trial(self, trial: Attempt) -> None:
        first, self.trial = self.trial is None, trial
        runs, run = trial.replay.runs, trial.replay.runs[-1]
        if first:
            self.bar.show_choice(run.goal, tuple(r.strategy for r in runs), run.machine.units)
        text = self._texts[self._buffers.listing] = trial.listed.core.files[0].text
        self._buffers.replace_listing(text)
        self.sources.show_trial(trial)
        faults = fault_lines(run) or [f"warning: {each}" for each in trial.listed.warnings]
        self.banner.say("\n".join(faults[:_SHOWN_FAULT_LINES]))
        lines = [f"{name} = {value[:_SHOWN_ANSWER]}" for name, value in run.bindings.items()]
        self.transport.show_answer("\n".join([*lines, run.output[:_SHOWN_ANSWER]]).strip())
        self.show_replay(trial.replay)

    # Showing

    def _picked_in_flow(self, pick: Pick | None) -> None:
        self.linker.publish(pick.htg if pick and pick.htg >= 0 else None)
        if pick and pick.node and FIRST_GOAL <= pick.htg < FIRST_VARIABLE:
            self.sources.mark([pick.node.parent], pick.htg - FIRST_GOAL, reveal=True)

    def mark(self, clauses: list[int], pick: Pick | None) -> None:
        goal = None
        if pick and (site := self.site_behind(pick)):
            goal = site.id - FIRST_GOAL if site.id >= FIRST_GOAL else None
            at_work = clause_behind(self.scene_of(pick).layers[pick.layer], pick.row)
            clauses = [at_work if at_work >= 0 else site.id if goal is None else site.parent]
        self.sources.mark(clauses, goal, reveal=pick is not None)
        if not (self.trial and clauses):
            return
        try:
            self.flow.show_figure(self.trial.flow_of(clauses), keep_camera=False)
        except NaraViewError as error:
            self.flow.show_message(str(error))

    def _save_recording(self) -> None:
        name = f"{Path(self.title).stem}.pie64"
        if self.trial and (
            path := QFileDialog.getSaveFileName(self, "Save the recording", name)[0]
        ):
            try:
                save_run(self.trial.replay.runs[-1], path)
            except NaraViewError as error:
                self.banner.say(str(error))
            else:
                self.said.emit(f"Wrote {path}")
