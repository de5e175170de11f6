"""The clock of a replay: play, pause, step, speed and the scrubber."""

import math

from PySide6.QtCore import QElapsedTimer, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QSizePolicy, QToolButton, QWidget

from naraview.api.replay import SECONDS, Replay
from naraview.runs.model import Kind, duration
from naraview.scenes.theme import Theme
from naraview.workbench.replay.scrubber import Scrubber
from naraview.workbench.widgets.actions import action, column, row, toggle
from naraview.workbench.widgets.style import as_html, plain_label, printable

_FRAME_MS = 33
_SPEEDS = [lead * 10**power for power in range(13) for lead in (1, 3)][1:]


class Transport(QWidget):
    moved = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.time, self._end, self._least_step = 0.0, 0, 1
        self.scrubber, self.clock, self.speed = Scrubber(theme), plain_label(), QComboBox()
        self._kind: Kind = "fleng"
        self.answer = plain_label()
        self.answer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.play = toggle(self, "Play", self._set_playing, "Space")
        self.commands = [
            action(self, "Start", lambda: self.seek(0), "Ctrl+Shift+Home"),
            action(self, "Step back", lambda: self.seek(int(self.time) - self._least_step), ","),
            self.play,
            action(self, "Step", lambda: self.seek(int(self.time) + self._least_step), "."),
        ]
        buttons = [QToolButton() for _ in self.commands]
        for button, command in zip(buttons, self.commands, strict=True):
            button.setDefaultAction(command)
            button.setMinimumWidth(56)
        self.scrubber.scrubbed.connect(self.seek)
        self._watch, self._timer = QElapsedTimer(), QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)
        controls = row(*buttons, self.speed, self.answer, self.clock)
        controls.setStretchFactor(self.answer, 1)
        self.setLayout(column(self.scrubber, controls, margin=4, spacing=4))
        self.speed.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setEnabled(False)

    @property
    def step(self) -> float:
        """The time from one frame to the next."""
        return float(self.speed.currentData() or 0) * _FRAME_MS / 1000 * self.play.isChecked()

    def show_replay(self, replay: Replay) -> None:
        """A new run keeps the share of the run that has passed, and the speed if it is as long."""
        end, self._kind = replay.makespan, replay.kind
        if not self._end / 3 < end < self._end * 3:
            speeds = [
                each for each in _SPEEDS if end / 1e6 < each <= max(end * 3, _SPEEDS[0])
            ] or _SPEEDS[-1:]
            self.speed.clear()
            for speed in speeds:
                self.speed.addItem(f"{duration(replay.kind, speed, speed)} a second", float(speed))
            misfits = [abs(math.log(speed * SECONDS / max(end, 1))) for speed in speeds]
            self.speed.setCurrentIndex(misfits.index(min(misfits)))
        time, self._end = self.time / max(self._end, 1) * end, end
        self._least_step = max(player.least_step for player in replay.players)
        self.scrubber.show_replay(replay)
        self.setEnabled(True)
        self._go(time)

    def seek(self, time: float) -> None:
        self.play.setChecked(False)
        self._go(round(time))

    def shut_down(self) -> None:
        self._timer.stop()

    def show_answer(self, answer: str) -> None:
        self.answer.setText(printable("  " + " ".join(answer.split())))
        self.answer.setToolTip(as_html(answer))

    def _go(self, time: float) -> None:
        self.time = min(max(time, 0), self._end)
        self.scrubber.show_time(self.time)
        now, end = (duration(self._kind, each, self._least_step) for each in (self.time, self._end))
        self.clock.setText(f"{now} of {end}")
        self.moved.emit()

    def _set_playing(self, playing: bool) -> None:
        self.play.setText("Pause" if playing else "Play")
        self._watch.start()
        (self._timer.start if playing else self._timer.stop)()
        self._go(0 if playing and self.time >= self._end else self.time)

    def _tick(self) -> None:
        self._go(self.time + self.speed.currentData() * min(self._watch.restart(), 250) / 1000)
        if self.time >= self._end:
            self.play.setChecked(False)
