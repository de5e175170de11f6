"""The window with its menu bar: its own commands around those of the workspace."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QMessageBox

from naraview.scenes.theme import THEMES
from naraview.workbench import saving
from naraview.workbench.welcome import EXAMPLES, title_of
from naraview.workbench.widgets.actions import action
from naraview.workbench.widgets.editor_pane import EditorPane
from naraview.workbench.widgets.style import as_caption
from naraview.workbench.window import Window
from naraview.workbench.workspace import Workspace

_MOUSE = {
    "Click": "select in every view; on a loop, open it",
    "Drag": "turn a 3D view, pan a flat one",
    "Shift+drag, or the other buttons": "pan",
    "Wheel": "zoom",
    "Ctrl+drag on the map": "move an array",
    "Right click": "the view's menu",
    "R, in a view": "reset its camera",
}


class Shell(Window):
    _own: Sequence[QMenu] = ()

    def _show_workspace(self) -> None:
        super()._show_workspace()
        workspace = self.workspace
        self.menuBar().clear()
        for menu in self._own:
            menu.deleteLater()
        self._own = [QMenu(title, self) for title in ("&File", "&Edit", "&View", "&Help")]
        file, edit, view, about = self._own
        self._fill_file(file, workspace)
        if workspace and workspace.editor_pane:
            self._fill_edit(edit, workspace, workspace.editor_pane)
        self._fill_view(view, workspace)
        _add(about, "&Mouse and keys", self._show_keys, "F1")
        _add(about, "&About", self._show_about)
        for menu in (file, edit, view, *(workspace.menus if workspace else ()), about):
            if not menu.isEmpty():
                self.menuBar().addMenu(menu)

    def _fill_file(self, menu: QMenu, workspace: Workspace | None) -> None:
        _add(menu, "&Open files…", self.choose_files, "Ctrl+O")
        _add(menu, "Open a &folder…", self.choose_folder, "Ctrl+Shift+O")
        recent, examples = menu.addMenu("Open &recent"), menu.addMenu("Open an e&xample")
        for paths in self.recent:
            _add(
                recent,
                as_caption(f"{title_of(paths)}    {paths[0]}"),
                partial(self.open_or_say, paths),
            )
        recent.setEnabled(not recent.isEmpty())
        for name, words in EXAMPLES.items():
            _add(examples, words, partial(self.open_example, name))
        if workspace:
            menu.addSeparator()
            if pane := workspace.editor_pane:
                _add(menu, "&Save", self.save, "Ctrl+S")
                _add(menu, "Save a co&py…", partial(self._save_copy, pane), "Ctrl+Shift+S")
            exports = menu.addMenu("&Export")
            exports.aboutToShow.connect(partial(_fill_exports, exports, workspace))
            _add(menu, "Export the current &view…", workspace.export_current, "Ctrl+Shift+E")
            menu.addActions(workspace.file_actions)
            menu.addSeparator()
            _add(menu, "&Close", self.close_workspace, "Ctrl+W")
        _add(menu, "&Quit", self.close, "Ctrl+Q")

    def _fill_edit(self, menu: QMenu, workspace: Workspace, pane: EditorPane) -> None:
        undo = _add(menu, "&Undo", workspace.undo, "Ctrl+Z")
        redo = _add(menu, "&Redo", workspace.redo, "Ctrl+Shift+Z", "Ctrl+Y")

        def name_steps(_: object = None) -> None:
            steps = (
                (undo, "&Undo", workspace.buffers.to_undo),
                (redo, "&Redo", workspace.buffers.to_redo),
            )
            for item, verb, step in steps:
                item.setText(f"{verb} {as_caption(step or '')}".strip())
                item.setEnabled(step is not None)

        workspace.buffers.listeners.append(name_steps)
        name_steps()
        menu.addSeparator()
        _add(menu, "Cu&t\tCtrl+X", pane.editor.cut)
        _add(menu, "&Copy\tCtrl+C", pane.editor.copy)
        _add(menu, "&Paste\tCtrl+V", pane.editor.paste)
        menu.addSeparator()
        _add(menu, "&Find…", pane.start_finding, "Ctrl+F")
        _add(menu, "Find &next", pane.find_next, "F3")
        _add(menu, "Find pre&vious", partial(pane.find_next, backward=True), "Shift+F3")
        _add(menu, "&Go to line…", partial(pane.start_finding, ":"), "Ctrl+G")

    def _fill_view(self, menu: QMenu, workspace: Workspace | None) -> None:
        if workspace:
            menu.addActions(workspace.view_actions)
            menu.addSeparator()
            menu.addMenu("&Panels").addActions(
                [dock.toggleViewAction() for dock in workspace.docks]
            )
            _add(menu, "Reset the &layout", workspace.reset_layout)
        if workspace and (pane := workspace.editor_pane):
            _add(menu, "Larger source text", partial(pane.editor.enlarge, 1), "Ctrl++", "Ctrl+=")
            _add(menu, "Smaller source text", partial(pane.editor.enlarge, -1), "Ctrl+-")
        themes = menu.addMenu("&Theme")
        group = QActionGroup(themes)
        for name in THEMES:
            item = group.addAction(_add(themes, name.title(), partial(self.set_theme, name)))
            item.setCheckable(True)
            item.setChecked(name == self.theme.name)

    def _save_copy(self, pane: EditorPane) -> None:
        if pane.editor.buffer:
            saving.save_copy(self, pane.editor.buffer)

    def _show_keys(self) -> None:
        menus = self.menuBar().actions()
        items = [
            item
            for top in menus
            if isinstance(menu := top.menu(), QMenu)
            for item in menu.actions()
        ]
        keys = {item.shortcut().toString(): item.text().replace("&", "") for item in items}
        rows = "".join(
            f"<tr><td><b>{k}</b>&nbsp;&nbsp;<td>{v}" for k, v in (_MOUSE | keys).items() if k
        )
        QMessageBox.about(self, "Mouse and keys", f"<table>{rows}</table>")

    def _show_about(self) -> None:
        words = (
            f"NaraView {version('naraview')} shows why loops are not parallel, and helps fix them."
        )
        QMessageBox.about(self, "About NaraView", words)


def _add(menu: QMenu, text: str, do: Callable[[], object], *keys: str) -> QAction:
    menu.addAction(item := action(menu, text, do, *keys))
    return item


def _fill_exports(menu: QMenu, workspace: Workspace) -> None:
    menu.clear()
    for name, export in workspace.exports().items():
        _add(menu, f"{name}…", export)
