"""An editor's margin: line numbers, and a badge on some lines."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetrics,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextBlock,
)
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QToolTip, QWidget

from naraview.scenes.theme import Theme
from naraview.workbench.widgets.style import as_html, colour, shade

_PADDING = 5


class Badge(NamedTuple):
    text: str
    category: str
    tip: str = ""
    faint: bool = False
    """For one that may be out of date."""


class Gutter(QWidget):
    clicked = Signal(int)
    """With the line."""
    widened = Signal()

    def __init__(
        self,
        editor: QPlainTextEdit,
        theme: Theme,
        rows: Callable[[], Iterator[tuple[QTextBlock, QRectF]]],
    ) -> None:
        super().__init__(editor)
        self.badges: Mapping[int, Badge] = {}
        self.theme, self._editor, self._rows = theme, editor, rows
        self._badge_width = 0

    def set_badges(self, badges: Mapping[int, Badge]) -> None:
        """The room for them never shrinks, so that the text does not jump."""
        self.badges = badges
        widths = map(
            QFontMetrics(self._small_font).horizontalAdvance, {b.text for b in badges.values()}
        )
        self._badge_width = max([self._badge_width, *(width + 2 * _PADDING for width in widths)])
        self.widened.emit()
        self.update()

    @property
    def needed_width(self) -> int:
        digits = max(len(str(self._editor.blockCount())), 2)
        return self._badge_width + self.fontMetrics().horizontalAdvance("9" * digits) + 3 * _PADDING

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, here = self.theme, self._editor.textCursor().blockNumber()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(event.rect(), colour(shade(theme, 0.07)))
            for block, area in self._rows():
                number = block.blockNumber()
                painter.setFont(self.font())
                painter.setPen(colour(theme.ink("text" if number == here else "comment")))
                box = QRectF(0, area.top(), self.width() - _PADDING, area.height())
                painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(number + 1))
                if badge := self.badges.get(number + 1):
                    self._paint_badge(painter, badge, area)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if line := self._line_at(event.position().y()):
            self.clicked.emit(line)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            badge = self.badges.get(self._line_at(event.y()))
            QToolTip.showText(
                event.globalPos(), as_html(badge.tip) if badge and badge.tip else "", self
            )
            return True
        return super().event(event)

    @property
    def _small_font(self) -> QFont:
        font = QFont(QApplication.font().family())
        font.setPointSizeF(self.font().pointSizeF() * 0.85)
        return font

    def _paint_badge(self, painter: QPainter, badge: Badge, area: QRectF) -> None:
        ink = self.theme.ink("comment" if badge.faint else badge.category)
        box = QRectF(_PADDING - 1, area.top() + 1, self._badge_width, area.height() - 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(ink, 0.08 if badge.faint else 0.17))
        painter.drawRoundedRect(box, 4, 4)
        painter.setFont(self._small_font)
        painter.setPen(colour(ink, 0.6 if badge.faint else 1))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, badge.text)

    def _line_at(self, y: float) -> int:
        rows = self._rows()
        return next((b.blockNumber() + 1 for b, area in rows if area.top() <= y < area.bottom()), 0)
