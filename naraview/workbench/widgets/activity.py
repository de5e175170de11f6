"""Ties a worker to Qt's event loop, and shows its progress."""

from collections.abc import Callable

from PySide6.QtCore import QAbstractEventDispatcher, Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from naraview.api.document.worker import Worker
from naraview.workbench.widgets.actions import button, row
from naraview.workbench.widgets.style import plain_label

_TICK_MS = 200


class Activity(QWidget):
    """It appears once work has lasted two ticks, so that quick jobs do not flicker."""

    _woken = Signal()

    def __init__(self, worker: Worker, cancel: Callable[[], None]) -> None:
        super().__init__()
        self._worker, self._was_busy = worker, False
        self.label, self.bar = plain_label(), QProgressBar()
        self.cancel = button("Cancel", cancel)
        self.bar.setTextVisible(False)
        self.bar.setFixedSize(140, 10)
        self.setLayout(row(None, self.label, self.bar, self.cancel))
        self.hide()
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._show_progress)
        self._timer.start()
        self._woken.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        worker.wake = self._woken.emit
        worker.wake()
        self._loop = QAbstractEventDispatcher.instance()
        self._loop.awake.connect(self._hold)
        self._loop.aboutToBlock.connect(self._release)

    def detach(self) -> None:
        self._timer.stop()
        self._loop.awake.disconnect(self._hold)
        self._loop.aboutToBlock.disconnect(self._release)

    def _hold(self) -> None:
        self._worker.hold(True)

    def _release(self) -> None:
        self._worker.hold(False)

    def _receive(self) -> None:
        self._worker.poll()

    def _show_progress(self) -> None:
        progress = self._worker.progress
        self.setVisible(progress is not None and self._was_busy)
        self._was_busy = progress is not None
        if progress:
            activity, done, total = progress
            self.label.setText(f"{activity}: {100 * done // total}%" if total else f"{activity}…")
            self.bar.setRange(0, total or 1)
            self.bar.setValue(done)
