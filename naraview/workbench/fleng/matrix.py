"""Messages from each IU to each other, as a heat map."""

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from naraview.scenes.layers import Array
from naraview.scenes.theme import Theme
from naraview.workbench.widgets.style import colour, shade

_Align = Qt.AlignmentFlag


class TrafficMatrix(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.counts: Array = np.zeros((64, 64), np.int64)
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

    def paintEvent(self, event: QPaintEvent) -> None:
        count, most, square = len(self.counts), int(self.counts.max()), self._square
        ramp = np.array([shade(self.theme, 0.04), *map(self.theme.colour, ("read", "text"))])
        heat = np.log1p(self.counts) / np.log1p(max(most, 4)) * 2
        pixels = np.dstack([np.interp(heat, (0, 1, 2), channel) for channel in ramp.T])
        content = pixels.astype(np.uint8).tobytes()
        image = QImage(content, count, count, 3 * count, QImage.Format.Format_RGB888)
        line = square.top()
        above, beside = square.translated(0, -line), square.translated(-square.width() - 4, 0)
        with QPainter(self) as painter:
            painter.drawImage(square, image)
            painter.setPen(colour(self.theme.ink("muted")))
            for area, align, text in [
                (above, _Align.AlignLeft, "0"),
                (above, _Align.AlignHCenter, "to IU"),
                (above, _Align.AlignRight, str(count - 1)),
                (beside, _Align.AlignRight, "0"),
                (beside, _Align.AlignRight | _Align.AlignVCenter, "from"),
                (beside, _Align.AlignRight | _Align.AlignBottom, str(count - 1)),
            ]:
                painter.drawText(area, align, text)
            below = QRect(0, square.bottom() + 2, self.width(), line)
            total = f"{int(self.counts.sum()):,} messages, at most {most:,} a pair"
            painter.drawText(below, _Align.AlignHCenter, total)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place, square, text = event.position().toPoint(), self._square, ""
        if square.contains(place):
            inside = place - square.topLeft()
            row, column = (n * len(self.counts) // square.width() for n in (inside.y(), inside.x()))
            text = f"IU {row} to IU {column}: {self.counts[row, column]:,} messages"
        QToolTip.showText(event.globalPosition().toPoint(), text, self)
