"""Garbage is collected on the window's thread alone: a Qt object that dies on another crashes."""

import gc

from PySide6.QtCore import QObject, QTimer

_TICK_MS = 500
_TICKS_A_FULL_COLLECTION = 40
_BULK = 20_000  # new objects in one tick


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ticks = 0
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()
        gc.disable()

    def thaw(self) -> None:
        """What was set aside may be garbage now."""
        gc.unfreeze()

    def stop(self) -> None:
        self._timer.stop()
        gc.unfreeze()
        gc.enable()

    def _collect(self) -> None:
        self._ticks += 1
        growth = gc.get_count()[0]
        if self._ticks % _TICKS_A_FULL_COLLECTION == 0:
            gc.collect()
        elif growth:
            gc.collect(1)
        # What survives while a large project is read is there to stay, and would make each
        # full collection a pause of seconds.
        if growth > _BULK:
            gc.freeze()
