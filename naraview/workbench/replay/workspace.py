"""What every replay has: the lattice and the timeline, a clock, and the matrix of traffic."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu, QTabWidget, QWidget

from naraview.api.document.buffers import Buffers
from naraview.api.replay import VIEWS, Replay
from naraview.engine.linker import Linker
from naraview.engine.picking import Pick
from naraview.scenes.model import Figure, Node, Scene
from naraview.scenes.theme import Theme
from naraview.scenes.views.runs.naming import FIRST_UNIT
from naraview.workbench.replay.matrix import TrafficMatrix
from naraview.workbench.replay.transport import Transport
from naraview.workbench.widgets.actions import action, column, row
from naraview.workbench.widgets.banner import Banner
from naraview.workbench.workspace import Workspace

Dress = Callable[[Figure], Figure]
"""Adjusts each frame."""

_PAGES = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000)


class ReplayWorkspace(Workspace):
    def __init__(self, title: str, theme: Theme, buffers: Buffers, view: str, dress: Dress) -> None:
        super().__init__(title, theme, buffers)
        self.replay: Replay | None = None
        self.clauses: list[int] = []
        """Only the traffic of these clauses or sites is shown, if there are any."""
        self._dress = dress
        self.banner, self.transport, self.linker = Banner(), Transport(theme), Linker()
        self.view, self.timeline = map(self.add_scene_view, ("Replay", "Timeline"))
        self.tabs, self.pages = QTabWidget(documentMode=True), QComboBox()
        for name, scene_view in zip(VIEWS, (self.view, self.timeline), strict=True):
            self.tabs.addTab(scene_view, name.capitalize())
            self.linker.join(scene_view)
            scene_view.picked.connect(self._picked)
        for count in _PAGES:
            self.pages.addItem(f"1/{count:,} of the run" if count > 1 else "The whole run", count)
        self.tabs.setCornerWidget(self.pages)
        self.tabs.setCurrentIndex(VIEWS.index(view))
        self.matrix, self.whole_run = TrafficMatrix(theme), QCheckBox("Whole run")
        self.traffic_panel = QWidget()
        self.traffic_panel.setLayout(layout := column(self.matrix, row(self.whole_run, margin=4)))
        layout.setStretch(0, 1)
        self.menus = [menu := QMenu("&Replay", self)]
        menu.addActions(self.transport.commands)
        menu.addAction(action(self, "Show &all traffic", partial(self.choose, [])))
        for changed in (self.tabs.currentChanged, self.pages.currentIndexChanged):
            changed.connect(lambda _: self._show_frame())
        self.transport.moved.connect(self._show_frame)
        self.whole_run.toggled.connect(self._show_traffic)
        # Space must reach Play, and not a field that would take it as text.
        self.tabs.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(self.tabs)

    # For a subclass to fill in

    def mark(self, clauses: list[int], pick: Pick | None) -> None:
        """Mark in the source some clauses or sites, or else what is behind a thing."""

    # For a subclass to call

    def set_centre(self, *above: QWidget) -> None:
        centre = QWidget()
        centre.setLayout(layout := column(*above, self.banner, self.tabs, self.transport))
        layout.setStretchFactor(self.tabs, 1)
        self.area.setCentralWidget(centre)

    def show_replay(self, replay: Replay) -> None:
        is_first, self.replay = self.replay is None, replay
        self.matrix.kind = replay.kind
        self.choose([])
        self.transport.show_replay(replay)
        if is_first:
            self.transport.play.setChecked(True)

    def choose(self, clauses: list[int]) -> None:
        self.clauses = clauses
        self.linker.publish(None)
        self.mark(clauses, None)
        self._show_frame()
        self._show_traffic()

    def recall(self, settings: QSettings) -> None:
        super().recall(settings)
        self.tabs.setFocus()

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.matrix.theme = self.transport.scrubber.theme = theme
        self.update()

    def shut_down(self) -> None:
        self.transport.shut_down()
        super().shut_down()

    def _show_frame(self) -> None:
        name = VIEWS[self.tabs.currentIndex()]
        self.pages.setEnabled(name == "timeline")
        if self.replay is None:
            return
        time, step = self.transport.time, self.transport.step
        # The timeline turns a page when the cursor reaches its edge.
        length = max(self.replay.makespan / self.pages.currentData(), 1)
        start = min(time // length, self.pages.currentData() - 1) * length
        window = start, start + length
        figure = self.replay.figure(time, view=name, window=window, step=step, clauses=self.clauses)
        view = self.timeline if name == "timeline" else self.view
        view.show_figure(self._dress(figure))
        assert view.viewer is not None
        view.viewer.render(moving=step > 0)  # smoothing waits for a pause
        if not self.whole_run.isChecked():
            self._show_traffic()

    def _show_traffic(self) -> None:
        if self.replay:
            time, span = self.transport.time, self.replay.players[-1].recent
            window = None if self.whole_run.isChecked() else (time - span, time)
            clauses = self.replay.in_each_run(self.clauses)[-1]
            self.matrix.show_counts(self.replay.players[-1].traffic(window, clauses))

    def _picked(self, pick: Pick | None) -> None:
        self.said.emit(pick.text.replace("\n", " · ") if pick else "")
        if pick is None or pick.htg < 0:
            self.choose([])
            return
        self.linker.publish(pick.htg)
        self.mark([], pick)
        self.transport.play.setChecked(False)

    def scene_of(self, pick: Pick) -> Scene:
        """The scene that a pick came from."""
        viewer = (self.view, self.timeline)[self.tabs.currentIndex()].viewer
        assert viewer is not None
        return viewer.figure.scenes[pick.scene]

    def site_behind(self, pick: Pick) -> Node | None:
        """That of a message or a span, or that at which a tower is."""
        is_unit = pick.node and pick.htg >= FIRST_UNIT
        return self.scene_of(pick).node(pick.node.parent) if pick.node and is_unit else pick.node
