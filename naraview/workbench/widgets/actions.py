"""Short ways to make actions, buttons, rows and questions."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLayout,
    QMessageBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from naraview.workbench.widgets.style import printable

Part = QWidget | QLayout | None
"""None is room that stretches."""


def action(owner: QWidget, text: str, do: Callable[[], object], *keys: str) -> QAction:
    made = QAction(text, owner)
    made.setShortcuts([QKeySequence(key) for key in keys])
    made.triggered.connect(lambda: do())
    return made


def toggle(owner: QWidget, text: str, do: Callable[[bool], object], *keys: str) -> QAction:
    made = QAction(text, owner, checkable=True)
    made.setShortcuts([QKeySequence(key) for key in keys])
    made.toggled.connect(do)
    return made


def button(
    text: str, do: Callable[[], object], tip: str = "", *, flat: bool = False
) -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.setToolTip(tip)
    made.setAutoRaise(flat)
    made.clicked.connect(lambda: do())
    return made


def row(*parts: Part, margin: int = 0) -> QHBoxLayout:
    _fill(layout := QHBoxLayout(), parts, margin, 4)
    return layout


def column(*parts: Part, margin: int = 0, spacing: int = 0) -> QVBoxLayout:
    _fill(layout := QVBoxLayout(), parts, margin, spacing)
    return layout


def empty(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            empty(inner)


def ask(parent: QWidget, text: str, *answers: str) -> str:
    """The answer that was chosen. The first is the default, and Escape gives the last."""
    box = QMessageBox(QMessageBox.Icon.Warning, "NaraView", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(printable(text))
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.ActionRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])
    box.exec()
    chosen = dict(zip(buttons, answers, strict=True))
    box.deleteLater()
    return next((chosen[one] for one in buttons if one is box.clickedButton()), answers[-1])


def _fill(layout: QBoxLayout, parts: Sequence[Part], margin: int, spacing: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
