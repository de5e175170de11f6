"""Garbage is collected on the window's thread alone: a Qt object that dies on another crashes."""

import gc
import time

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

_TICK_MS = 1000
_LONGEST_PAUSE = 0.015  # seconds
_AWAY_TICKS = 120


class Collector(QObject):
    """A large project would make each collection a pause of seconds, so survivors are set aside.

    They are looked at again when the project is closed, or the user has been away for a while.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._away = 0
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()
        gc.freeze()

    def thaw(self) -> None:
        gc.unfreeze()

    def stop(self) -> None:
        self._timer.stop()
        gc.unfreeze()
        gc.enable()

    def _collect(self) -> None:
        self._away = 0 if QApplication.activeWindow() else self._away + 1
        if self._away == _AWAY_TICKS:
            self.thaw()
        start = time.thread_time()
        gc.collect()
        if time.thread_time() - start > _LONGEST_PAUSE:
            gc.freeze()
