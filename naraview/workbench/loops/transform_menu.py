"""A loop's menu: the transformations that apply, and why the others do not."""

from collections.abc import Callable
from functools import partial
from textwrap import shorten

from PySide6.QtWidgets import QInputDialog, QLineEdit, QMenu, QWidget

from naraview.api.document.document import Document
from naraview.api.document.previews import Preview
from naraview.workbench.widgets.actions import action
from naraview.workbench.widgets.style import as_caption, as_html

_WIDEST = 96


class TransformMenu(QMenu):
    """It opens at once and fills when the checks are done. A choice is only tried, not applied."""

    def __init__(
        self, title: str, parent: QWidget, document: Document, after: Preview | None = None
    ) -> None:
        super().__init__(title, parent)
        self._document, self._after = document, after
        self.setToolTipsVisible(True)
        self.aboutToShow.connect(self.fill)
        self._note("Open a loop first")

    def fill(self) -> None:
        document = self._document
        self.clear()
        document.previews.ask_menu(self._after)
        if document.location is None or document.location.loop is None:
            self._note("Open a loop first")
        elif document.analysis is None:
            self._note("Not before every file is read")
        elif document.faults:
            self._note("Mend the error in the source first")
        elif (menu := document.previews.menus.get(self._after)) is None:
            self._note("Checking what applies…")
        else:
            if document.shows_verdicts:
                self._suggest(menu.suggested)
                self.addSeparator()
            for offer in menu.offers:
                if offer.refusal is None:
                    self._item(offer.step, offer.summary, partial(self._try, offer.step))
            self._item("Type a step…", "", self._type_step)
            self.addSeparator()
            for offer in menu.offers:
                if offer.refusal is not None:
                    self._item(offer.step, offer.refusal, None)
        if self.isVisible():
            self._stay_on_screen()

    def _stay_on_screen(self) -> None:
        """Qt placed the menu while it held one line."""
        room = self.screen().availableGeometry()
        self.resize(self.sizeHint().boundedTo(room.size()))
        corner = room.bottomRight() - self.rect().bottomRight()
        self.move(min(self.x(), corner.x()), min(self.y(), corner.y()))

    def _suggest(self, steps: tuple[str, ...] | None) -> None:
        """Always one item, so that the others do not move when the search ends."""
        if steps:
            self._item(f"Suggested: {', '.join(steps)}", "", partial(self._try, *steps))
        else:
            self._note("Seeking a suggestion…" if steps is None else "No chain of steps to suggest")

    def _note(self, text: str) -> None:
        self.addAction(text).setEnabled(False)

    def _item(self, step: str, words: str, do: Callable[[], None] | None) -> None:
        text = f"{step}  —  {shorten(words, _WIDEST, placeholder='…')}" if words else step
        item = action(self, as_caption(text), do or (lambda: None))
        item.setToolTip(as_html(words or step))
        item.setEnabled(do is not None)
        self.addAction(item)

    def _try(self, *steps: str) -> None:
        earlier = self._after.steps if self._after else ()
        self._document.previews.attempt((*earlier, *steps), replacing=self._after)

    def _type_step(self) -> None:
        owner, hint = self.parentWidget(), "A step, such as tile(32) or interchange(j):"
        assert owner is not None
        step, given = QInputDialog.getText(owner, "Try a step", hint, QLineEdit.EchoMode.Normal)
        if given and step.strip():
            self._try(step.strip())
