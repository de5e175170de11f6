"""What fills the window once something is open. Each kind of file has its own kind of workspace."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from PySide6.QtCore import QByteArray, QPoint, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QApplication,
    QDockWidget,
    QMainWindow,
    QMenu,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from naraview.api.document.buffers import Buffers
from naraview.engine.picking import Pick
from naraview.scenes.model import Figure
from naraview.scenes.theme import Theme
from naraview.workbench.exporting import export_figure
from naraview.workbench.widgets.actions import action, toggle
from naraview.workbench.widgets.editor_pane import EditorPane
from naraview.workbench.widgets.scene_view import SceneView

_LAYOUT_VERSION = 2


class Workspace(QStackedWidget):
    """The shell gives it saving, undo, find, export, themes and a remembered layout."""

    kind: ClassVar[str]
    """Its layout is remembered under this name."""
    said = Signal(str)
    """A passing message for the status bar."""

    def __init__(self, title: str, theme: Theme, buffers: Buffers | None = None) -> None:
        super().__init__()
        self.title, self.theme = title, theme
        self.buffers = buffers or Buffers()
        self.editor_pane: EditorPane | None = None
        self.menus: list[QMenu] = []
        """They stand in the menu bar before Help."""
        self.reset_cameras = action(self, "Reset &cameras", self._reset_cameras, "Ctrl+0")
        self.alone = toggle(self, "Only this &panel", self._show_alone, "F11")
        self.view_actions: list[QAction] = [self.reset_cameras, self.alone]
        self._layout_before = QByteArray()
        self.file_actions: list[QAction] = []
        self.status_widgets: list[QWidget] = []
        self.scene_views: list[SceneView] = []
        self.main_view: SceneView | None = None
        self.docks: list[QDockWidget] = []
        self.area = QMainWindow()
        """The first page, which holds the docks and any tool bars."""
        self.area.setWindowFlags(Qt.WindowType.Widget)
        self.area.setDockNestingEnabled(True)
        self.area.setAnimated(False)
        self.addWidget(self.area)

    # For a subclass to fill in

    def arrange(self) -> None:
        """Put the docks in their default places. The workspace has its size by now."""

    def extend_view_menu(self, menu: QMenu, view: SceneView, pick: Pick | None) -> None:
        """Add to the menu of a right click in a view."""

    def undo(self) -> None:
        self.buffers.undo()

    def redo(self) -> None:
        self.buffers.redo()

    def exports(self) -> dict[str, Callable[[], None]]:
        """What File > Export offers."""
        shown = (view for view in self.scene_views if view.has_figure)
        return {view.title: partial(self._export, view) for view in shown}

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        for view in self.scene_views:
            view.set_theme(theme)
        if self.editor_pane:
            self.editor_pane.editor.set_theme(theme)

    def remember(self, settings: QSettings) -> None:
        self.alone.setChecked(False)
        settings.setValue(f"{self.kind}/layout", self.area.saveState(_LAYOUT_VERSION))

    def recall(self, settings: QSettings) -> None:
        self.arrange()
        if state := settings.value(f"{self.kind}/layout"):
            self.area.restoreState(state, _LAYOUT_VERSION)
        QTimer.singleShot(0, self, self._hide_spare_tab_bars)

    def _hide_spare_tab_bars(self) -> None:
        """Qt 6.8 leaves them over the panels, where they take clicks. It shows the others again."""
        for bar in self.area.children():
            if isinstance(bar, QTabBar):
                bar.hide()
        if layout := self.area.layout():
            layout.invalidate()

    def shut_down(self) -> None:
        """Stop every thread and timer. Nothing is asked of the user here."""
        self.buffers.listeners.clear()
        for view in self.scene_views:
            view.shut_down()

    # For a subclass to call

    def add_dock(self, title: str, widget: QWidget) -> QDockWidget:
        dock = QDockWidget(title, self.area)
        dock.setObjectName(title)
        dock.setWidget(widget)
        self.docks.append(dock)
        return dock

    def add_scene_view(self, title: str, *, left_out: tuple[str, ...] = ()) -> SceneView:
        view = SceneView(title, self.theme, left_out=left_out)
        view.menu_wanted.connect(self._show_view_menu, Qt.ConnectionType.QueuedConnection)
        view.fill_wanted.connect(self._fill_with)
        self.scene_views.append(view)
        return view

    @property
    def current_view(self) -> SceneView | None:
        """The view that was clicked last, else the main one, else the first that is on show."""
        shown = [view for view in self.scene_views if view.has_figure and view.isVisible()]
        shown.sort(key=lambda view: view is not self.main_view)
        focused = (view for view in shown if view.canvas is QApplication.focusWidget())
        return next(focused, shown[0] if shown else None)

    def export_current(self) -> None:
        if view := self.current_view:
            self._export(view)

    def export(self, figure: Figure, name: str) -> None:
        if path := export_figure(self, figure, name):
            self.said.emit(f"Wrote {path}")

    def reset_layout(self) -> None:
        self.alone.setChecked(False)
        for dock in self.docks:
            dock.setFloating(False)
            dock.show()
        self.arrange()
        self._hide_spare_tab_bars()

    def _show_alone(self, alone: bool) -> None:
        """The panel that has the keyboard gets the whole window."""
        if not alone:
            self.area.restoreState(self._layout_before)
            return
        self._layout_before = self.area.saveState()
        kept = QApplication.focusWidget() or self.current_view
        for dock in self.docks:
            if kept and not dock.isAncestorOf(kept):
                dock.hide()

    def _fill_with(self) -> None:
        view = self.sender()
        assert isinstance(view, SceneView)
        view.setFocus()
        self.alone.toggle()

    def _reset_cameras(self) -> None:
        for view in self.scene_views:
            view.reset_camera()

    def _export(self, view: SceneView) -> None:
        self.export(view.figure_to_export(), view.title)

    def _show_view_menu(self, pick: Pick | None, place: QPoint) -> None:
        view = self.sender()
        assert isinstance(view, SceneView)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(action(menu, "Reset camera", view.reset_camera))
        menu.addAction(self.alone)
        menu.addAction(action(menu, "Export…", lambda: self._export(view)))
        self.extend_view_menu(menu, view, pick)
        menu.popup(place)
