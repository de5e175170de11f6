"""The levels from the routine down to the open loop, each a button."""

from functools import partial

from PySide6.QtWidgets import QMenu, QSizePolicy, QToolButton, QWidget

from naraview.analysis.htg import Node
from naraview.api.document.document import Document
from naraview.scenes.views.wording import short_name, squeezed
from naraview.workbench.widgets.actions import action, button, empty, row
from naraview.workbench.widgets.style import as_caption, as_html, plain_label


class Breadcrumb(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.crumbs: list[QToolButton] = []
        self._document = document
        self._level: Node | None = None
        self._row = row(margin=2)
        self.setLayout(self._row)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_level(self, level: Node | None) -> None:
        if level is self._level:
            return
        self._level, self.crumbs = level, []
        empty(self._row)
        path: list[Node] = []
        while level is not None:
            path, level = [level, *path], level.parent
        for node in path:
            text = as_caption(short_name(node) if node.parent else node.name)
            crumb = button(text, partial(self._document.open, node), as_html(node.text), flat=True)
            self.crumbs.append(crumb)
            self._row.addWidget(crumb)
            if node is not path[-1]:
                self._row.addWidget(plain_label("›"))  # noqa: RUF001
        if path and (inner := [node for node in path[-1].children if node.loop_name]):
            self._row.addWidget(self._way_down(inner))
        if path:
            font = self.crumbs[-1].font()
            font.setBold(True)
            self.crumbs[-1].setFont(font)
        self._row.addStretch(1)

    def _way_down(self, loops: list[Node]) -> QToolButton:
        chooser = QToolButton(autoRaise=True)
        chooser.setText("inner loops  ")
        chooser.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        chooser.setMenu(menu := QMenu(chooser))
        for loop in loops:
            text = as_caption(f"{loop.line}:  {squeezed(loop.text, 60)}")
            menu.addAction(action(menu, text, partial(self._document.open, loop)))
        return chooser
