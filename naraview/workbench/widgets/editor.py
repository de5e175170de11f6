"""A text editor on a buffer. The buffer holds the bytes and the undo history."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, cast

from pygments.lexer import Lexer
from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTextEdit

from naraview.api.document.buffers import Buffer, Buffers
from naraview.api.document.texts import as_shown, moved_range, splice_between
from naraview.scenes.theme import Theme
from naraview.workbench.widgets.colouring import Colouring, width_of
from naraview.workbench.widgets.gutter import Gutter
from naraview.workbench.widgets.style import colour, fixed_font, shade

Look = Literal["lines", "faint lines", "box", "underline", "wave"]

_KEEP = QTextCursor.MoveMode.KeepAnchor
_Key = QKeySequence.StandardKey
_OPACITIES = {"lines": 0.13, "faint lines": 0.05, "box": 0.45}


class Mark(NamedTuple):
    """From a line and column to another. Lines count from 1, and columns from 0."""

    start: tuple[int, int]
    end: tuple[int, int]
    category: str
    look: Look = "lines"


class Editor(QPlainTextEdit):
    """Lines are the file's own, also while only some are shown."""

    line_clicked = Signal(int)

    def __init__(self, buffers: Buffers, theme: Theme) -> None:
        super().__init__()
        self.buffer: Buffer | None = None
        self.theme = theme
        self.marks: dict[str, Sequence[Mark]] = {}
        self.last_column = 0
        """Where a rule is drawn, if the language ignores what stands beyond."""
        self.last_change = (0, 0)
        """The lines of the last change that was not typed here, such as an undo."""
        self.gutter = Gutter(self, theme, self.blocks_in_view)
        self.gutter.widened.connect(self.fit_gutter)
        self._buffers = buffers
        self._text = ""
        self._busy = False
        self._bands: dict[str, list[tuple[QTextCursor, Mark]]] = {}
        self._first = 1
        self._part: QTextCursor | None = None
        """At the end of the last shown line, if some are hidden."""
        self._colouring = Colouring(self.document(), theme)
        self.setFont(fixed_font())
        self.enlarge(0)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setUndoRedoEnabled(False)
        self.setAcceptDrops(False)
        self.setReadOnly(True)
        self.textChanged.connect(self._typed)
        self.cursorPositionChanged.connect(self._keep_within_part)
        self.updateRequest.connect(self._scrolled)
        buffers.listeners.append(self._follow)

    def show_buffer(self, buffer: Buffer | None, lexer: Lexer | None = None) -> None:
        if lexer and type(lexer) is not type(self._colouring.lexer):
            self._colouring.lexer = lexer
        if buffer is not self.buffer:
            self.buffer, self._part, self._text = (
                buffer,
                None,
                as_shown(buffer.text if buffer else "", self._buffers.encoding),
            )
            self.marks, self._bands = {}, {}
            with self._quietly():
                self.setExtraSelections([])
                self.setPlainText(self._text)
            self.setReadOnly(buffer is None)
            self.gutter.set_badges({})
        self._colour()

    def set_theme(self, theme: Theme) -> None:
        self.theme = self.gutter.theme = self._colouring.theme = theme
        self._colour()
        self._show_marks()

    def enlarge(self, points: int) -> None:
        self.zoomIn(points)
        self.setTabStopDistance(8 * self.fontMetrics().horizontalAdvance(" "))
        self.gutter.setFont(self.font())
        self.gutter.set_badges(self.gutter.badges)

    def set_marks(self, group: str, marks: Sequence[Mark]) -> None:
        """Replace one group of marks. They move with the text as it is edited."""
        self.marks[group] = marks
        self._bands[group] = [(self._cursor(mark.start, mark.end), mark) for mark in marks]
        self._show_marks()

    @property
    def part(self) -> tuple[int, int]:
        """The first and last line that are shown."""
        return (self._first, self._part.blockNumber() + 1) if self._part else (1, self.blockCount())

    def show_part(self, lines: tuple[int, int] | None) -> None:
        """Hide all but some lines, or with None nothing."""
        if lines != (self.part if self._part else None):
            self._narrow(lines)

    def reveal(self, first: int, last: int | None = None) -> None:
        """Scroll no more than is needed to bring these lines into view."""
        bar, top = self.verticalScrollBar(), self.part[0]
        room = max(self.viewport().height() // self.fontMetrics().lineSpacing() - 1, 1)
        last = min(last or first, first + room - 1)
        if not bar.value() <= first - top <= last - top < bar.value() + room:
            bar.setValue(first - top - max(room - (last - first + 1), 0) // 3)

    def go_to(self, line: int) -> None:
        self.setTextCursor(self._cursor((line, 0), (line, 0)))
        self.reveal(line)

    def blocks_in_view(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block, last = self.firstVisibleBlock(), self.part[1]
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and block.blockNumber() < last and top < self.viewport().height():
            if block.isVisible():
                height = self.blockBoundingRect(block).height()
                yield block, QRectF(0, top, self.viewport().width(), height)
                top += height
            block = block.next()

    def fit_gutter(self) -> None:
        area, width = self.contentsRect(), self.gutter.needed_width
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
        self.gutter.setGeometry(area.left(), area.top(), width, area.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_gutter()
        self._colour()

    def paintEvent(self, event: QPaintEvent) -> None:
        rows = {block.blockNumber() + 1: area for block, area in self.blocks_in_view()}
        with QPainter(self.viewport()) as painter:
            for cursor, mark in (band for bands in self._bands.values() for band in bands):
                if mark.look.endswith("lines"):
                    first, last = self._lines_of(cursor)
                    tint = colour(self.theme.ink(mark.category), _OPACITIES[mark.look])
                    for line in rows.keys() & range(max(first, min(rows, default=0)), last + 1):
                        painter.fillRect(rows[line], tint)
            if self.last_column:
                x = self.fontMetrics().horizontalAdvance("x" * self.last_column)
                x += round(self.contentOffset().x() + self.document().documentMargin())
                painter.fillRect(x, 0, 1, self.viewport().height(), colour(shade(self.theme, 0.25)))
        super().paintEvent(event)

    def event(self, event: QEvent) -> bool:
        # The window's own Undo and Redo must get these keys.
        is_claim = event.type() == QEvent.Type.ShortcutOverride
        if is_claim and any(map(cast(QKeyEvent, event).matches, (_Key.Undo, _Key.Redo))):
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        if self._part and not cursor.hasSelection():
            low, high = self._edges
            backward = event.key() == Qt.Key.Key_Backspace
            forward = any(
                map(event.matches, (_Key.Delete, _Key.DeleteEndOfWord, _Key.DeleteEndOfLine))
            )
            if (backward and cursor.position() == low) or (forward and cursor.position() == high):
                return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.isReadOnly():
            before = cursor.block().text()[: cursor.positionInBlock()]
            self.insertPlainText("\n" + before[: len(before) - len(before.lstrip())])
        elif event.key() == Qt.Key.Key_Tab and "\t" not in self._text and not self.isReadOnly():
            self.insertPlainText(" " * (3 - cursor.positionInBlock() % 3))
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self.line_clicked.emit(self.textCursor().blockNumber() + 1)

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """For changes to the widget that are not the user's typing."""
        was_busy, self._busy = self._busy, True
        try:
            yield
        finally:
            self._busy = was_busy

    @property
    def _edges(self) -> tuple[int, int]:
        """The positions at which the shown part begins and ends."""
        first, last = (self.document().findBlockByNumber(line - 1) for line in self.part)
        return first.position(), last.position() + last.length() - 1

    def _typed(self) -> None:
        if self._busy or self.buffer is None:
            return
        # `toPlainText` would turn no-break spaces into plain ones.
        text = self.document().toRawText().replace("\u2029", "\n")
        if text != self._text:
            self._text = text
            self._buffers.typed(self.buffer, text)
            self._after_edit()

    def _follow(self, buffer: Buffer) -> None:
        if buffer is not self.buffer:
            return
        if (text := as_shown(buffer.text, self._buffers.encoding)) == self._text:
            return
        at, removed, inserted = splice_between(self._text, text)
        cursor = QTextCursor(self.document())
        cursor.setPosition(width_of(self._text[:at]))
        cursor.setPosition(cursor.position() + width_of(removed), _KEEP)
        caret, scroll = self.textCursor(), self.verticalScrollBar().value()
        line, column = caret.blockNumber() + 1, caret.positionInBlock()
        part, line = (
            moved_range(self._text, text, *self.part),
            moved_range(self._text, text, line, line)[0],
        )
        first = text.count("\n", 0, at) + 1
        self._text, self.last_change = text, (first, first + inserted.count("\n"))
        with self._quietly():
            cursor.insertText(inserted)
            is_small = (removed + inserted).count("\n") <= 1
            self.setTextCursor(cursor if is_small else self._cursor((line, column), (line, column)))
        if self._part:
            self._narrow(part)
        self.verticalScrollBar().setValue(scroll)
        self._after_edit()

    def _after_edit(self) -> None:
        self.fit_gutter()
        self._colour()

    def _narrow(self, lines: tuple[int, int] | None) -> None:
        # The lines before the part are counted, since a cursor at its start would move with typing.
        self._part = lines and self._cursor((lines[1], 1 << 30), (lines[1], 1 << 30))
        self._first = lines[0] if lines else 1
        (first, last), block, line = self.part, self.document().firstBlock(), 1
        while block.isValid():
            block.setVisible(first <= line <= last)
            block.setLineCount(int(first <= line <= last))
            block, line = block.next(), line + 1
        with self._quietly():
            self.document().markContentsDirty(0, self.document().characterCount())
        layout = self.document().documentLayout()
        layout.documentSizeChanged.emit(layout.documentSize())
        self.viewport().update()
        self._keep_within_part()
        self._colour()

    def _keep_within_part(self) -> None:
        """What cannot be seen cannot be selected, and so not be deleted."""
        if self._part is None or self._busy:
            return
        cursor = self.textCursor()
        low, high = self._edges
        ends = cursor.anchor(), cursor.position()
        anchor, position = (min(max(end, low), high) for end in ends)
        if (anchor, position) != ends:
            cursor.setPosition(anchor)
            cursor.setPosition(position, _KEEP)
            self.setTextCursor(cursor)

    def _scrolled(self, area: QRect, rows: int) -> None:
        self.gutter.update()
        if rows or area.contains(self.viewport().rect()):
            self._colour()

    def _colour(self) -> None:
        if not self._busy:
            with self._quietly():
                self._colouring.colour([block for block, _ in self.blocks_in_view()], self._text)

    def _cursor(self, start: tuple[int, int], end: tuple[int, int]) -> QTextCursor:
        cursor = QTextCursor(self.document())
        for (line, column), mode in ((start, QTextCursor.MoveMode.MoveAnchor), (end, _KEEP)):
            block = self.document().findBlockByNumber(min(max(line, 1), self.blockCount()) - 1)
            cursor.setPosition(block.position() + width_of(block.text()[:column]), mode)
        return cursor

    def _lines_of(self, cursor: QTextCursor) -> tuple[int, int]:
        ends = map(self.document().findBlock, (cursor.selectionStart(), cursor.selectionEnd()))
        first, last = (block.blockNumber() + 1 for block in ends)
        return first, last

    def _show_marks(self) -> None:
        selections = []
        for cursor, mark in (band for bands in self._bands.values() for band in bands):
            look = QTextCharFormat()
            if mark.look == "box":
                look.setBackground(colour(self.theme.colour(mark.category), _OPACITIES["box"]))
            elif not mark.look.endswith("lines"):
                styles = QTextCharFormat.UnderlineStyle
                look.setUnderlineStyle(
                    styles.WaveUnderline if mark.look == "wave" else styles.SingleUnderline
                )
                look.setUnderlineColor(colour(self.theme.ink(mark.category)))
            selections.append(selection := QTextEdit.ExtraSelection())
            selection.cursor, selection.format = cursor, look
        self.setExtraSelections(selections)
        self.viewport().update()
