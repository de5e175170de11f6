"""Ties a worker to Qt's event loop, and shows its progress."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from naraview.api.document.background.worker import Worker
from naraview.workbench.widgets.actions import button, row
from naraview.workbench.widgets.style import plain_label

_TICK_MS, _PULSE_MS = 200, 12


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
        self._pulse = QTimer(self, interval=_PULSE_MS, timerType=Qt.TimerType.PreciseTimer)
        self._pulse.timeout.connect(self._beat)

    def detach(self) -> None:
        self._timer.stop()
        self._pulse.stop()

    def _beat(self) -> None:
        """The pulse fails while Qt is at work, and background jobs then wait."""
        if self._worker.idle:
            self._pulse.stop()
        elif not self._pulse.isActive():
            self._pulse.start()
        self._worker.expect_owner(2 * _PULSE_MS / 1000)

    def _receive(self) -> None:
        self._worker.poll()
        self._beat()

    def _show_progress(self) -> None:
        self._beat()
        progress = self._worker.progress
        self.setVisible(progress is not None and self._was_busy)
        self._was_busy = progress is not None
        if progress:
            activity, done, total = progress
            # Whole percents, since each repaint of a window with OpenGL in it costs a frame.
            self.bar.setValue(percent := 100 * done // (total or 1))
            self.label.setText(f"{activity}: {percent}%" if total else f"{activity}…")
