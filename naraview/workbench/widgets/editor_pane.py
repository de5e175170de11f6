"""An editor with its find bar, and what to do when its file changes on disk."""

import os
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QTextCursor, QTextDocument
from PySide6.QtWidgets import QDockWidget, QLineEdit, QWidget

from naraview.api.document.buffers import Buffer, Buffers
from naraview.scenes.theme import Theme
from naraview.workbench.widgets.actions import action, button, column, row
from naraview.workbench.widgets.banner import Banner
from naraview.workbench.widgets.editor import Editor
from naraview.workbench.widgets.style import plain_label


class EditorPane(QWidget):
    whole_file_wanted = Signal()
    """What was sought lies in the hidden part of the file."""

    def __init__(self, buffers: Buffers, theme: Theme) -> None:
        super().__init__()
        self.editor = Editor(buffers, theme)
        self.disk_banner = Banner()
        self.sought = QLineEdit(placeholderText="Find, or :LINE to go to a line")
        self.found = plain_label()
        self._buffers = buffers
        self._find_bar = QWidget()
        self._find_bar.setLayout(
            row(
                self.sought,
                self.found,
                button("Previous", partial(self.find_next, backward=True), "Shift+F3"),
                button("Next", self.find_next, "F3"),
                button("✕", self._close_find_bar, "Escape", flat=True),
                margin=3,
            )
        )
        self._find_bar.hide()
        self._find_bar.addAction(close := action(self, "", self._close_find_bar, "Escape"))
        close.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.sought.textEdited.connect(lambda: self.find_next(from_here=True))
        self.sought.returnPressed.connect(self.find_next)
        self.setLayout(column(self.disk_banner, self.editor, self._find_bar))
        self.setFocusProxy(self.editor)
        buffers.listeners.append(self.show_standing)

    def start_finding(self, text: str = "") -> None:
        chosen = self.editor.textCursor().selectedText()
        self.sought.setText(text or chosen or self.sought.text())
        for dock in self.window().findChildren(QDockWidget):
            if dock.isAncestorOf(self):
                dock.show()
                dock.raise_()
        self._find_bar.show()
        self.sought.setFocus()
        if not text:
            self.sought.selectAll()

    def find_next(self, *, backward: bool = False, from_here: bool = False) -> None:
        editor, text = self.editor, self.sought.text()
        if text[:1] == ":" and text[1:].isdecimal():
            self._show(line := min(int(text[1:12]), editor.blockCount()))
            editor.go_to(line)
            self.found.clear()
            return
        flags = QTextDocument.FindFlag.FindBackward if backward else QTextDocument.FindFlag(0)
        start, around = editor.textCursor(), QTextCursor(editor.document())
        if from_here:
            start.setPosition(start.selectionStart())
        if backward:
            around.movePosition(QTextCursor.MoveOperation.End)
        matches = (editor.document().find(text, origin, flags) for origin in (start, around))
        match = next((one for one in matches if not one.isNull()), None)
        self.found.setText("not found" if match is None and text.strip(":") else "")
        if match is not None:
            self._show(match.blockNumber() + 1)
            editor.setTextCursor(match)

    def show_standing(self, _: Buffer | None = None) -> None:
        """Say whether the editor's file has changed on disk, or gone."""
        buffer = self.editor.buffer
        name = os.path.basename(buffer.path) if buffer else ""
        if buffer and buffer.rival is not None:
            settle = partial(self._buffers.resolve, buffer)
            choices = {"Keep my edits": partial(settle, keep_edits=True)}
            choices["Load it"] = partial(settle, keep_edits=False)
            self.disk_banner.say(
                f"{name} has changed on disk, and you have unsaved edits.", choices
            )
        elif buffer and buffer.missing:
            self.disk_banner.say(f"{name} can no longer be read. Saving writes this text there.")
        else:
            self.disk_banner.say("")

    def _show(self, line: int) -> None:
        first, last = self.editor.part
        if not first <= line <= last:
            self.whole_file_wanted.emit()

    def _close_find_bar(self) -> None:
        self._find_bar.hide()
        self.editor.setFocus()
