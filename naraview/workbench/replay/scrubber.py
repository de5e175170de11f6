"""A scrubber over each run's utilisation."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from naraview.api.replay import Replay
from naraview.scenes.layers import Array
from naraview.scenes.theme import Theme
from naraview.workbench.widgets.style import colour, paper_of, printable


class Scrubber(QWidget):
    scrubbed = Signal(float)
    """With the time under the pointer."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme, self.time, self._end = theme, 0.0, 1
        self._curves: list[tuple[str, Array, Array]] = []
        self.setFixedHeight(76)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setAccessibleName("Utilisation over time")

    def show_replay(self, replay: Replay) -> None:
        self._end = max(replay.makespan, 1)
        self._curves = [(p.variant.partition(":")[0], *p.utilisation()) for p in replay.players]
        self.update()

    def show_time(self, time: float) -> None:
        self.time = time
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        share = event.position().x() / max(self.width() - 1, 1)
        self.scrubbed.emit(min(max(share, 0), 1) * self._end)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line = self.theme, self.fontMetrics().height()
        top = max((float(shares.max(initial=0)) for _, _, shares in self._curves), default=0) or 1
        x_scale, y_scale = (self.width() - 1) / self._end, (self.height() - line - 4) / top
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), colour(paper_of(theme)))
            words = [(f"Utilisation, up to {top:.0%}:", "muted")]
            for index, (name, edges, shares) in enumerate(self._curves):
                category = f"series{(len(self._curves) - 1 - index) % 8}"
                words.append((printable(name), category))
                xs = [0, *((edges[:-1] + edges[1:]) / 2 * x_scale), edges[-1] * x_scale]
                ys = [self.height(), *(self.height() - shares * y_scale), self.height()]
                painter.setPen(colour(theme.ink(category)))
                painter.setBrush(colour(theme.colour(category), 0.2))
                painter.drawPolygon(QPolygonF(list(map(QPointF, xs, ys))))
            left = 6
            for text, category in words:
                painter.setPen(colour(theme.ink(category)))
                painter.drawText(QRectF(left, 1, self.width(), line), text)
                left += self.fontMetrics().horizontalAdvance(f"{text}  ")
            painter.setPen(QPen(colour(theme.colour("selection")), 2))
            x = self.time * x_scale
            painter.drawLine(QPointF(x, line + 2), QPointF(x, self.height()))
