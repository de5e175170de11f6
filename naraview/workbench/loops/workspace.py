"""Lays out the panels around a document, and passes its changes on to them."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from PySide6.QtCore import QPoint, QSettings, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu, QWidget

from naraview.analysis.verdict import Dependence
from naraview.api.document.background.worker import Urgency
from naraview.api.document.changes import Change
from naraview.api.document.document import Document
from naraview.api.document.drawings import Detail, Scope
from naraview.api.document.previews import Preview
from naraview.api.document.tuning import Tuning
from naraview.api.document.views import VIEWS
from naraview.engine.picking import Pick
from naraview.errors import NaraViewError
from naraview.scenes.theme import Theme
from naraview.workbench.loops.breadcrumb import Breadcrumb
from naraview.workbench.loops.compare import ComparePage
from naraview.workbench.loops.controls import Controls
from naraview.workbench.loops.dependence import DependencePanel
from naraview.workbench.loops.explanation import Explanation
from naraview.workbench.loops.loop_list import LoopList
from naraview.workbench.loops.macros import ask_for_macros
from naraview.workbench.loops.observing import ask_for_run, ask_to_observe
from naraview.workbench.loops.repeating import Repeating
from naraview.workbench.loops.source import SourcePanel
from naraview.workbench.loops.transform_menu import TransformMenu
from naraview.workbench.welcome import title_of
from naraview.workbench.widgets.actions import action, button, column, row, toggle
from naraview.workbench.widgets.activity import Activity
from naraview.workbench.widgets.scene_view import SceneView, load_libraries
from naraview.workbench.widgets.style import plain_label
from naraview.workbench.workspace import Workspace

_TYPING_MS = 300
"""The pause in typing after which the views follow."""
_SLOW_MS = 400
"""How long a view may go on showing the loop before."""
_TITLES = {"structure": "Structure", "cfg": "Control flow", "dependence": "Data dependences"}
_TITLES |= {"overview": "Overview", "detail": "Iterations, statements"}
_LEFT_OUT = {"structure": ("title",), "cfg": ("title", "legend"), "detail": ("title",)}
_LEFT_OUT |= {"overview": ("legend", "remarks")}
_ROOMY_HEIGHT = 900
"""In a lower window, the dependence view gets a column to itself."""
_FEW_ROUTINES = 5
"""Sources with more open on the overview, and the rest on their structure."""
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_DETAILS: tuple[Detail, ...] = get_args(Detail)
_SCOPES: tuple[Scope, ...] = get_args(Scope)


class LoopWorkspace(Workspace):
    kind = "loops"

    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__(title_of(document.paths), theme, document.buffers)
        self.document = document
        self.views = {
            name: self.add_scene_view(title, left_out=_LEFT_OUT.get(name, ()))
            for name, title in _TITLES.items()
        }
        self.views["overview"].follows_selection = False
        self.main_view = self.views["dependence"]
        self.loop_list = LoopList(document, theme)
        self.explanation = Explanation(document, theme)
        self.source = SourcePanel(document, theme)
        self.editor_pane = self.source.pane
        self.dependence = DependencePanel(document, self.views["dependence"])
        self.controls = Controls(document.views)
        self.breadcrumb = Breadcrumb(document)
        self.compare = ComparePage(document, self.add_scene_view("Comparison"), theme, self._accept)
        self.addWidget(self.compare)
        self.compare.view.fill.hide()
        self.activity = Activity(document.worker, document.stop)
        self.resume = button("Stopped: resume", document.resume)
        self.resume.hide()
        self.status_widgets = [self.activity, self.resume]
        self.repeating = Repeating(self, document, self.views)
        self._has_opened = False
        self._subjects: dict[str, object] = {}
        self._sought: Dependence | None = None
        """To fly to, once the dependence view is drawn again."""
        self._typing = QTimer(self, interval=_TYPING_MS, singleShot=True)
        self._slow = QTimer(self, interval=_SLOW_MS, singleShot=True)
        self._make_docks()
        self._make_actions()
        self._connect()
        for view in self.views.values():
            view.show_message("Reading…")

    def arrange(self) -> None:
        loops, controls, explanation, structure, source, dependence, cfg, overview, detail = (
            self.docks
        )
        area, is_roomy = self.area, self.height() >= _ROOMY_HEIGHT
        area.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, loops)
        area.splitDockWidget(loops, structure, _ACROSS)
        area.splitDockWidget(structure, dependence, _ACROSS)
        pairs = [(loops, explanation, 46), (structure, source, 60)]
        pairs += [(dependence, cfg, 62)] * is_roomy
        for upper, lower, _ in pairs:
            area.splitDockWidget(upper, lower, _DOWN)
        tabs = [(loops, controls), (structure, overview)]
        tabs += [(overview, cfg)] * (not is_roomy) + [(cfg, detail)]
        for first, second in tabs:
            area.tabifyDockWidget(first, second)
        for dock in (cfg, structure, loops):
            dock.raise_()
        widths = [self.width() * share // 100 for share in (22, 42, 36)]
        area.resizeDocks([loops, structure, dependence], widths, _ACROSS)
        for upper, lower, share in pairs:
            heights = [self.height() * share // 100, self.height() * (100 - share) // 100]
            area.resizeDocks([upper, lower], heights, _DOWN)

    def extend_view_menu(self, menu: QMenu, view: SceneView, pick: Pick | None) -> None:
        name = next((name for name, own in self.views.items() if own is view), None)
        if name is None:
            return
        menu.addAction(
            action(menu, "Add this camera to a tour", partial(self.repeating.add_to_tour, view))
        )
        menu.addAction(
            action(menu, "Copy as a render command", partial(self.repeating.copy_command, view))
        )
        node = self.document.views.drawings[name].node(pick.htg) if pick else None
        if node and node.loop_name and name not in ("dependence", "detail"):
            self.document.open(node)
        menu.addSeparator()
        menu.addMenu(TransformMenu("Transform the loop", menu, self.document))

    def undo(self) -> None:
        self._reverse(self.document.undo)

    def redo(self) -> None:
        self._reverse(self.document.redo)

    def exports(self) -> dict[str, Callable[[], None]]:
        more = {"Source": "source", "All views": "all"}
        drawn = {
            title: partial(self.document.draw_figure, view, partial(self.export, name=title))
            for title, view in more.items()
            if self.document.location and self.document.location.level
        }
        return {**super().exports(), **drawn}

    def _export(self, view: SceneView) -> None:
        """What is on show may still be of the text before the last edit or undo."""
        name = next((name for name, own in self.views.items() if own is view), "compare")
        self.document.when_current(partial(super()._export, view), name)

    def set_theme(self, theme: Theme) -> None:
        super().set_theme(theme)
        self.loop_list.model.theme = self.explanation.theme = self.compare.theme = theme
        self._changed(Change.LISTING | Change.PREVIEWS)

    def remember(self, settings: QSettings) -> None:
        super().remember(settings)
        settings.setValue("loops/whole_file", self.source.whole_file.isChecked())

    def recall(self, settings: QSettings) -> None:
        super().recall(settings)
        self.source.whole_file.setChecked(settings.value("loops/whole_file") in (True, "true"))

    def shut_down(self) -> None:
        self._typing.stop()
        self._slow.stop()
        self.dependence.stepper.playing.setChecked(False)
        self.activity.detach()
        self.document.close()
        super().shut_down()

    def _make_docks(self) -> None:
        self.scope, self.dimming = QComboBox(), QCheckBox("Dim loops with a branch")
        self.scope.addItems(_SCOPES)
        self.detail = QComboBox()
        self.detail.addItems(_DETAILS)
        structure, cfg, detail = QWidget(), QWidget(), QWidget()
        choice = row(plain_label(" Show"), self.detail, None, margin=3)
        detail.setLayout(column(choice, self.views["detail"]))
        settings = row(plain_label(" Show"), self.scope, None, self.dimming, margin=3)
        structure.setLayout(column(settings, self.views["structure"]))
        cfg.setLayout(column(self.breadcrumb, self.views["cfg"]))
        panels = {"Loops": self.loop_list, "Dependence controls": self.controls}
        panels |= {"Explanation": self.explanation, _TITLES["structure"]: structure}
        panels |= {
            "Source": self.source,
            _TITLES["dependence"]: self.dependence,
            _TITLES["cfg"]: cfg,
            _TITLES["overview"]: self.views["overview"],
            _TITLES["detail"]: detail,
        }
        for number, (title, panel) in enumerate(panels.items(), 1):
            dock = self.add_dock(title, panel)
            self.addAction(action(self, "", partial(_bring_up, dock), f"Ctrl+{number}"))
        self._list_dock, self._controls_dock = self.docks[:2]
        self._overview_dock = self.docks[-2]

    def _make_actions(self) -> None:
        document, stepper = self.document, self.dependence.stepper
        self.back = action(self, "&Back", document.back, "Alt+Left", "Back")
        self.forward = action(self, "&Forward", document.forward, "Alt+Right", "Forward")
        self.up = action(self, "&Up a level", document.up, "Alt+Up")
        self.exercise = toggle(self, "&Hide verdicts", document.hide_verdicts, "Ctrl+H")
        self.transform_menu = TransformMenu("&Transform", self, document)
        go = QMenu("&Go", self)
        go.addActions([self.back, self.forward, self.up])
        go.addAction(action(self, "&Next loop", partial(document.next_loop, 1), "F6"))
        go.addAction(action(self, "P&revious loop", partial(document.next_loop, -1), "Shift+F6"))
        go.addAction(action(self, "Filter the &list", self._filter, "Ctrl+P"))
        go.addSeparator()
        go.addActions([stepper.earlier, stepper.later, stepper.playing])
        self.menus = [go, self.transform_menu]
        self.view_actions += [self.source.whole_file, self.exercise]
        self.file_actions = [
            action(self, "Add this camera to the &tour", self.repeating.add_to_tour, "Ctrl+T"),
            action(
                self, "Add it to &another tour…", partial(self.repeating.add_to_tour, another=True)
            ),
            action(self, "Copy the view as a co&mmand", self.repeating.copy_command),
            action(self, "&Define macros…", partial(ask_for_macros, self, document)),
            action(self, "O&bserve a run…", partial(ask_to_observe, self, document)),
            action(self, "Go by a stored r&un…", partial(ask_for_run, self, document)),
            action(self, "Read a&ll again", document.reload, "F5"),
        ]
        bar = self.area.addToolBar("Tools")
        bar.setObjectName("Tools")
        bar.setMovable(False)
        bar.toggleViewAction().setVisible(False)
        for item, sign in ((self.back, "←"), (self.forward, "→"), (self.up, "↑")):
            item.setIconText(f"{sign} {item.iconText()}")
            item.setEnabled(False)
            bar.addAction(item)
        bar.addSeparator()
        self.transform = button("Try a transformation ▾", self._drop_transform_menu, flat=True)
        bar.addWidget(self.transform)
        bar.addAction(action(self, "Dependence controls", partial(_bring_up, self._controls_dock)))
        bar.addActions([self.reset_cameras, self.exercise])

    def _connect(self) -> None:
        document = self.document
        document.listeners.append(self._changed)
        document.buffers.listeners.append(lambda _: self._typing.start())
        self._slow.timeout.connect(partial(document.views.blank_outdated, "Drawing…"))
        self._controls_dock.visibilityChanged.connect(self.controls.set_on_show)
        self._typing.timeout.connect(document.follow_edits)
        for name, view in self.views.items():
            document.linker.join(view)
            view.picked.connect(partial(document.picked, name))
        self.dependence.running.connect(self.source.show_running)
        self.explanation.dependence_chosen.connect(self._show_dependence)
        self.explanation.line_chosen.connect(self.source.go_to)
        self.loop_list.menu_wanted.connect(self.transform_menu.popup)
        self.source.menu_wanted.connect(self._show_source_menu)
        self.scope.currentIndexChanged.connect(self._choose_structure)
        self.detail.currentIndexChanged.connect(lambda at: document.views.set_detail(_DETAILS[at]))
        self.dimming.toggled.connect(self._choose_structure)

    def _changed(self, change: Change) -> None:
        document = self.document
        if document.analysis and not self._has_opened:
            self._has_opened, project = True, document.analysis.project
            if len(project.routines) > _FEW_ROUTINES or len(project.sources) > 1:
                self._overview_dock.raise_()
        if Change.LOCATION in change and document.location:
            if not any(view.viewer for view in self.views.values()):
                document.worker.start(
                    "libraries", lambda _: load_libraries(), Urgency.SOON, "Drawing"
                )
            self._slow.start()
            self._sought = None
            level = document.location.level
            self.source.show_sight()
            self.breadcrumb.show_level(level)
            self.back.setEnabled(bool(document.history.behind))
            self.forward.setEnabled(bool(document.history.ahead))
            self.up.setEnabled(bool(level and level.parent))
        if change & (Change.LISTING | Change.TEXT):
            self.source.show_name()
            self.source.show_badges()
        if Change.LISTING in change:
            self.loop_list.renew(scroll=Change.LOCATION in change)
            self.explanation.renew()
            self.resume.setVisible(document.stopped)
        if Change.SELECTION in change:
            self.source.show_selection()
        for name, flag in VIEWS.items():
            if flag in change:
                self._show_drawing(name)
        if change & (Change.OFFERS | Change.LOCATION):
            for menu in self.findChildren(TransformMenu):
                if menu.isVisible():
                    menu.fill()
        if Change.PREVIEWS in change:
            self._show_trials()
        if Change.NOTICE in change:
            again = {} if document.analysis else {"Read again": document.reload}
            self.source.fault_banner.say(document.notice, again, closable=True)
            for view in self.views.values():
                if not view.has_figure:
                    view.show_message("")

    def _show_drawing(self, name: str) -> None:
        drawing, view = self.document.views.drawings[name], self.views[name]
        subjects = {"structure": [top.name for top in drawing.tops], "overview": name}
        subject = subjects.get(name, (self.document.visit, drawing.view))
        same = subject == self._subjects.get(name)
        view.whole = drawing.tops[0].id if len(drawing.tops) == 1 and name != "overview" else None
        if drawing.scene:
            self._subjects[name] = subject
            view.show_figure(drawing.scene, keep_camera=same)
        else:
            view.show_message(drawing.message)
        if name == "dependence":
            self.dependence.show_drawing(same_loop=same)
            self.controls.show_view(drawing.dependence)
            sought, self._sought = self._sought, None
            if sought:
                self._show_dependence(sought, may_resample=False)

    def _show_trials(self) -> None:
        previews = self.document.previews
        self.compare.show_trials()
        self.setCurrentWidget(self.compare if previews.tried else self.area)
        if previews.message and not previews.tried:
            self.dependence.banner.say(previews.message, closable=True)

    def _show_dependence(self, dependence: Dependence, *, may_resample: bool = True) -> None:
        if (bar := self.document.show_dependence(dependence)) is not None:
            self.dependence.fly_to_bar(bar)
        elif may_resample and dependence.witness:
            self._sought = dependence
            self.said.emit("Drawing the loop at the witness's values")
            Tuning(self.document.views).show_witness(dependence.witness)
        else:
            self.said.emit("No bar shows this dependence at these settings")

    def _accept(self, preview: Preview) -> None:
        try:
            self.document.accept(preview)
            self.said.emit(f"Applied {preview.name}. Ctrl+Z undoes it, Ctrl+S saves it.")
        except NaraViewError as error:
            self.compare.banner.say(str(error))

    def _reverse(self, step: Callable[[], None]) -> None:
        self.source.editor.last_change = (0, 0)
        step()
        self.source.show_change()

    def _choose_structure(self) -> None:
        scope = _SCOPES[self.scope.currentIndex()]
        self.document.views.set_structure(scope, dim_branching=self.dimming.isChecked())

    def _filter(self) -> None:
        _bring_up(self._list_dock)
        self.loop_list.words.setFocus()
        self.loop_list.words.selectAll()

    def _drop_transform_menu(self) -> None:
        self.transform_menu.popup(self.transform.mapToGlobal(self.transform.rect().bottomLeft()))

    def _show_source_menu(self, place: QPoint) -> None:
        editor, menu = self.source.editor, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, do in (("Cut", editor.cut), ("Copy", editor.copy), ("Paste", editor.paste)):
            menu.addAction(action(menu, text, do))
        menu.addSeparator()
        menu.addMenu(TransformMenu("Transform the loop", menu, self.document))
        menu.popup(place)


def _bring_up(dock: QWidget) -> None:
    dock.show()
    dock.raise_()
