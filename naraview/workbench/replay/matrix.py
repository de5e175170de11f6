"""The traffic from each unit to each other, as a heat map."""

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from naraview.runs.model import UNIT_NAMES, Kind, amount
from naraview.scenes.layers import Array
from naraview.scenes.theme import Theme
from naraview.workbench.widgets.style import colour, shade

_Align = Qt.AlignmentFlag


class TrafficMatrix(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.counts: Array = np.zeros((64, 64), np.int64)
        self.kind: Kind = "fleng"
        self.setMouseTracking(True)
        self.setMinimumSize(170, 170)

    def sizeHint(self) -> QSize:
        return QSize(320, 300)

    def show_counts(self, counts: Array) -> None:
        self.counts = counts
        self.update()

    @property
    def _square(self) -> QRect:
        line = self.fontMetrics().height() + 4
        side = min(self.width() - 3 * line, self.height() - 2 * line)
        return QRect(max(2 * line, (self.width() - side) // 2), line, side, side)

    def _amount(self, count: int, *, brief: bool = False) -> str:
        return f"{count:,}{' messages' * (not brief)}" if self.kind == "fleng" else amount(count)

    def paintEvent(self, event: QPaintEvent) -> None:
        count, most, square = len(self.counts), int(self.counts.max()), self._square
        ramp = np.array([shade(self.theme, 0.04), *map(self.theme.colour, ("read", "text"))])
        shades = np.column_stack([np.interp(np.linspace(0, 2, 256), (0, 1, 2), c) for c in ramp.T])
        pixels, busy = np.full((count, count, 3), ramp[0], np.uint8), np.nonzero(self.counts)
        heat = np.log1p(self.counts[busy]) / np.log1p(max(most, 4))
        pixels[busy] = shades[(heat * 255).astype(int)]
        content = pixels.tobytes()
        image = QImage(content, count, count, 3 * count, QImage.Format.Format_RGB888)
        line = square.top()
        above, beside = square.translated(0, -line), square.translated(-square.width() - 4, 0)
        with QPainter(self) as painter:
            painter.drawImage(square, image)
            painter.setPen(colour(self.theme.ink("muted")))
            for area, align, text in [
                (above, _Align.AlignLeft, "0"),
                (above, _Align.AlignHCenter, f"to {UNIT_NAMES[self.kind]}"),
                (above, _Align.AlignRight, str(count - 1)),
                (beside, _Align.AlignRight, "0"),
                (beside, _Align.AlignRight | _Align.AlignVCenter, "from"),
                (beside, _Align.AlignRight | _Align.AlignBottom, str(count - 1)),
            ]:
                painter.drawText(area, align, text)
            below = QRect(0, square.bottom() + 2, self.width(), line)
            total = f"{self._amount(self.counts.sum())}, at most {self._amount(most, brief=True)}"
            painter.drawText(below, _Align.AlignHCenter, f"{total} a pair")

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place, square, text = event.position().toPoint(), self._square, ""
        if square.contains(place):
            inside = place - square.topLeft()
            row, column = (n * len(self.counts) // square.width() for n in (inside.y(), inside.x()))
            unit = UNIT_NAMES[self.kind]
            text = f"{unit} {row} to {unit} {column}: {self._amount(self.counts[row, column])}"
        QToolTip.showText(event.globalPosition().toPoint(), text, self)
