"""Works the window through the X server, with the real pointer and keyboard."""

import os
import subprocess
import time
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu

from naraview.workbench.application import start_qt

PATIENCE = 60


def start_display():
    """Qt on an X server of its own, so that no other test takes its pointer. Both end together."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-terminate"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    with server.stdout:
        os.environ["DISPLAY"] = f":{server.stdout.readline().strip()}"
    # The server ends when its last client goes, and the OpenGL probe would be the first.
    keeper = subprocess.Popen(["xdotool", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    keeper.stdin.write(b"getmouselocation\n")
    keeper.stdin.flush()
    keeper.stdout.readline()
    application = start_qt()
    application.setQuitOnLastWindowClosed(False)
    application.server = server
    keeper.communicate()
    return application


class Driver:
    def __init__(self, shell):
        self.shell = shell

    def until(self, condition):
        """Run the event loop until something is true, and return it."""
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert time.monotonic() < deadline, (
                f"line {condition.__code__.co_firstlineno} never held"
            )
            self.pause(10)
        return found

    def settle(self):
        """Until the document has followed every edit, and its worker has nothing to do."""
        document = self.shell.workspace.document
        self.pause(20)
        self.until(lambda: document.worker.idle and (document.faults or not document.is_behind))
        self.pause(20)

    @contextmanager
    def answering(self, answer):
        """Expect a dialog. `answer` is the text of its button, or a function that works it."""
        seen, timer = [], QTimer(interval=20)

        def respond():
            if (dialog := QApplication.activeModalWidget()) is None:
                return
            timer.stop()
            try:
                answer(dialog) if callable(answer) else self.press(dialog, answer)
                self.until(dialog.isHidden)
            finally:
                seen.append(dialog.text() if hasattr(dialog, "text") else dialog.windowTitle())
                dialog.hide()

        timer.timeout.connect(respond)
        timer.start()
        yield seen
        self.until(lambda: seen)

    def pause(self, milliseconds):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def x(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], check=True, timeout=PATIENCE)
        QApplication.sync()
        self.pause(5)

    def move(self, widget, place=None):
        at = widget.mapToGlobal(widget.rect().center() if place is None else place)
        self.x("mousemove", at.x(), at.y())

    def click(self, widget, place=None, button=1):
        self.move(widget, place)
        self.x("mousedown", button, "mouseup", button)

    def drag(self, widget, start, by, key=None):
        self.move(widget, start)
        self.x(*(["keydown", key] if key else []), "mousedown", 1)
        for share in (0.5, 1):
            self.move(widget, start + QPoint(*by) * share)
        self.x("mouseup", 1, *(["keyup", key] if key else []))

    def keys(self, *keys):
        self.focus()
        self.x("key", *keys)

    def type(self, text):
        self.focus()
        self.x("type", "--delay", 1, "--", text.replace("\n", "\r"))

    def focus(self):
        """There is no window manager to do it."""
        if QApplication.activePopupWidget() is None:
            window = QApplication.activeModalWidget() or self.shell
            window.activateWindow()
            self.until(window.isActiveWindow)

    def press(self, owner, text):
        """Click the button with this text."""

        def found():
            buttons = owner.findChildren(QAbstractButton)
            return next(
                (b for b in buttons if b.text().replace("&", "") == text and b.isVisible()), None
            )

        button = self.until(found)
        self.pause(10)
        self.click(button)

    def choose(self, start):
        """Click the item of the open menu that starts with this text."""

        def found():
            menu = QApplication.activePopupWidget()
            items = menu.actions() if isinstance(menu, QMenu) else []
            return next(((menu, i) for i in items if i.iconText().startswith(start)), None)

        menu, item = self.until(found)
        self.click(menu, menu.actionGeometry(item).center())

    def place_of(self, view, layer, wanted):
        """A pixel at which a thing of a layer is seen whose pick passes a test."""
        self.until(lambda: view.has_figure)
        self.pause(20)
        panel = view.viewer.picture().panels[0]
        things = panel.scene.layers[layer]
        for lift in (0, 0.2, -0.2, 0.35, -0.35):
            points = things.position + things.size * np.array([0, 0, lift])
            for x, y in panel.projection.pixels(points).astype(int).tolist():
                picks = [view.viewer.pick(x + dx, y) for dx in (0, -1, 1)]
                if all(pick and wanted(pick) for pick in picks):
                    return QPoint(x, y)
        raise AssertionError(f"no such thing of {layer} can be seen")

    def click_thing(self, view, layer, wanted, button=1):
        place = self.place_of(view, layer, wanted)
        self.click(view.canvas, place, button)

    def click_line(self, editor, line, end=False):
        editor.reveal(line)
        cursor = QTextCursor(editor.document().findBlockByNumber(line - 1))
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        place = editor.cursorRect(cursor).center()
        self.click(editor.viewport(), place + QPoint(12 if end else -12, 0))

    def click_link(self, browser, text):
        cursor = self.until(lambda: None if (c := browser.document().find(text)).isNull() else c)
        cursor.setPosition(cursor.selectionStart() + 1)
        browser.setTextCursor(cursor)
        self.click(browser.viewport(), browser.cursorRect(cursor).center())

    def screenshot(self, path):
        self.pause(100)
        QApplication.primaryScreen().grabWindow(0).save(str(path))
