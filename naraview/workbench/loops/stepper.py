"""Steps through access time, by hand or by itself."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QSlider, QWidget

from naraview.scenes.model import Timeline
from naraview.workbench.widgets.actions import action, button, row, toggle
from naraview.workbench.widgets.style import plain_label

_STEP_MS = 550


class Stepper(QWidget):
    """The slider has one place more than there are steps: the last, which shows them all."""

    stepped = Signal(object)
    """The step, or None."""

    def __init__(self) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.label = plain_label()
        self.label.setMinimumWidth(self.fontMetrics().horizontalAdvance("step 99 of 0:99"))
        self.earlier = action(self, "Step &back", lambda: self._move(-1), "F7")
        self.later = action(self, "&Step forward", lambda: self._move(1), "F8")
        self.playing = toggle(self, "&Play", self._play, "F9")
        self._timer = QTimer(self, interval=_STEP_MS)
        self._timer.timeout.connect(self.later.trigger)
        play = button("", lambda: None)
        play.setDefaultAction(self.playing)
        back = button("◂", self.earlier.trigger, "Step back (F7)")
        on = button("▸", self.later.trigger, "Step forward (F8)")
        self.setLayout(row(play, back, on, self.slider, self.label, margin=3))
        self.slider.valueChanged.connect(self._moved)

    @property
    def step(self) -> int | None:
        return None if self.slider.value() == self.slider.maximum() else self.slider.value()

    def set_timeline(self, time: Timeline | None, *, keep_step: bool) -> None:
        step = self.step if keep_step else None
        first, stop = (time.first, time.first + time.steps) if time else (0, 0)
        self.slider.blockSignals(True)
        self.slider.setRange(first, stop)
        self.slider.setValue(stop if step is None else step)
        self.slider.blockSignals(False)
        self.setEnabled(stop > first)
        self._moved()

    def _move(self, by: int) -> None:
        """Forward from the whole picture is the first step."""
        wraps = self.step is None and by > 0
        self.slider.setValue(self.slider.minimum() if wraps else self.slider.value() + by)

    def _play(self, playing: bool) -> None:
        self._timer.stop()
        if playing:
            self._timer.start()
            self._move(1)

    def _moved(self) -> None:
        steps = f"{self.slider.minimum()}:{self.slider.maximum() - 1}"
        text = f"steps {steps}" if self.step is None else f"step {self.step} of {steps}"
        self.label.setText(text if self.isEnabled() else "")
        if self.step is None:
            self.playing.setChecked(False)
        self.stepped.emit(self.step)
