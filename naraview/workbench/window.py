"""The window: opening, closing, and what is remembered from one run to the next."""

import json
import os
from collections.abc import Callable, Sequence
from functools import partial

from platformdirs import user_config_path
from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QStackedWidget

from naraview.errors import NaraViewError
from naraview.frontends.options import DEFAULT_OPTIONS, ReadOptions
from naraview.scenes.theme import THEMES, Theme, theme_named
from naraview.workbench import saving
from naraview.workbench.memory import Collector
from naraview.workbench.openers import workspace_for
from naraview.workbench.welcome import Welcome, copy_of_example
from naraview.workbench.widgets.actions import ask
from naraview.workbench.widgets.style import apply_theme, printable
from naraview.workbench.workspace import Workspace

_MOST_RECENT = 10
_DISK_CHECK_MS, _MESSAGE_MS = 700, 8000


class Window(QMainWindow):
    """`options` hold for all sources that are opened in it."""

    def __init__(self, options: ReadOptions = DEFAULT_OPTIONS, theme: str | None = None) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self.settings = QSettings(
            str(user_config_path("naraview") / "workbench.ini"), QSettings.Format.IniFormat
        )
        remembered = self.settings.value("theme")
        self.theme = theme_named(theme or (remembered if remembered in THEMES else THEMES[0]))
        self.welcome = Welcome()
        self._options = options
        self._collector = Collector(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        # Qt would close and reopen a window that gets its first OpenGL widget after it is shown.
        self._pages.addWidget(QOpenGLWidget())
        self.setCentralWidget(self._pages)
        self.welcome.files_wanted.connect(self.choose_files)
        self.welcome.folder_wanted.connect(self.choose_folder)
        self.welcome.example_chosen.connect(self.open_example)
        self.welcome.recent_chosen.connect(self.open_or_say)
        self._disk_timer = QTimer(self, interval=_DISK_CHECK_MS)
        self._disk_timer.timeout.connect(self._check_disk)
        self.setAcceptDrops(True)
        self.statusBar().setSizeGripEnabled(False)
        self._apply(self.theme)
        if not ((geometry := self.settings.value("geometry")) and self.restoreGeometry(geometry)):
            room = QApplication.primaryScreen().availableSize()
            self.resize(min(room.width(), 1600), min(room.height(), 1000))
        self._show_workspace()

    # Opening

    def open(self, targets: Sequence[str]) -> None:
        """Raises, and leaves the window as it is, if they cannot be opened."""
        self.adopt(partial(workspace_for, targets, self._options), targets)

    def adopt(self, make: Callable[[Theme], Workspace], targets: Sequence[str] = ()) -> None:
        """Put another workspace in the window, unless the user keeps the present one."""
        if self.workspace and not saving.may_close(self, self.workspace.buffers):
            return
        workspace = make(self.theme)
        self._drop_workspace()
        self.workspace = workspace
        self._pages.addWidget(workspace)
        workspace.said.connect(self.say)
        workspace.buffers.listeners.append(lambda _: self._show_title())
        for widget in workspace.status_widgets:
            hidden = widget.isHidden() and widget.testAttribute(
                Qt.WidgetAttribute.WA_WState_ExplicitShowHide
            )
            self.statusBar().addPermanentWidget(widget)
            widget.setHidden(hidden)
        if paths := [os.path.abspath(target) for target in targets]:
            recent = [paths, *(other for other in self.recent if other != paths)]
            self.settings.setValue("recent", json.dumps(recent[:_MOST_RECENT]))
        self._show_workspace()
        workspace.resize(self.width(), self.height())
        workspace.recall(self.settings)
        self._disk_timer.start()

    def open_or_say(self, targets: Sequence[str]) -> None:
        try:
            self.open(targets)
        except NaraViewError as error:
            ask(self, str(error), "OK")

    def open_example(self, name: str) -> None:
        try:
            self.open_or_say([copy_of_example(name)])
        except OSError as error:
            ask(self, f"cannot copy the example to {error.filename}: {error.strerror}", "OK")

    def choose_files(self) -> None:
        if paths := QFileDialog.getOpenFileNames(self, "Open files", self._last_folder)[0]:
            self.open_or_say(paths)

    def choose_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Open a folder", self._last_folder):
            self.open_or_say([path])

    @property
    def recent(self) -> list[list[str]]:
        try:
            return [
                list(map(str, paths))
                for paths in json.loads(self.settings.value("recent"))
                if paths
            ]
        except (TypeError, ValueError):
            return []

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        event.acceptProposedAction()
        # Later, since a question about unsaved edits would hold up the other program.
        QTimer.singleShot(0, self, partial(self.open_or_say, paths))

    # Saving and closing

    def save(self) -> None:
        """Every file with edits, since one transformation may change several."""
        if self.workspace:
            buffers, pane = self.workspace.buffers, self.workspace.editor_pane
            here = pane.editor.buffer if pane else None
            wanted = [b for b in buffers if b.dirty or (b is here and b.missing)]
            if all(saving.save(self, buffers, buffer) for buffer in wanted):
                self.say(f"Saved {saving.names_of(wanted)}" if wanted else "Nothing to save")

    def close_workspace(self) -> bool:
        if self.workspace and not saving.may_close(self, self.workspace.buffers):
            return False
        self._drop_workspace()
        self._show_workspace()
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.close_workspace():
            event.ignore()
            return
        self.settings.setValue("geometry", self.saveGeometry())
        self.settings.sync()
        self._collector.stop()

    def set_theme(self, name: str) -> None:
        self.settings.setValue("theme", name)
        self._apply(theme_named(name))

    def say(self, message: str) -> None:
        self.statusBar().showMessage(printable(message), _MESSAGE_MS)

    @property
    def _last_folder(self) -> str:
        return os.path.dirname(self.recent[0][0]) if self.recent else ""

    def _apply(self, theme: Theme) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        self.theme = theme
        apply_theme(application, theme)
        if self.workspace:
            self.workspace.set_theme(theme)

    def _check_disk(self) -> None:
        if self.workspace:
            if (pane := self.workspace.editor_pane) and pane.editor.buffer:
                self.workspace.buffers.check(pane.editor.buffer)
            self.workspace.buffers.check_some()

    def _drop_workspace(self) -> None:
        if (workspace := self.workspace) is None:
            return
        self.workspace = None
        self._disk_timer.stop()
        workspace.remember(self.settings)
        workspace.shut_down()
        for widget in workspace.status_widgets:
            self.statusBar().removeWidget(widget)
            widget.deleteLater()
        self._pages.removeWidget(workspace)
        workspace.deleteLater()
        self._collector.thaw()

    def _show_workspace(self) -> None:
        self.welcome.set_recent(self.recent)
        self._pages.setCurrentWidget(self.workspace or self.welcome)
        self._show_title()

    def _show_title(self) -> None:
        workspace = self.workspace
        mark = " •" if workspace and workspace.buffers.unsaved else ""
        self.setWindowTitle(
            f"{printable(workspace.title)}{mark} — NaraView" if workspace else "NaraView"
        )
