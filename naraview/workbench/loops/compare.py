"""The loop as it is, beside what each preview makes of it: views above, diffs below."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QPushButton, QSplitter, QTextBrowser, QWidget

from naraview.analysis.sentences import audit_sentence
from naraview.analysis.verdict import LoopReport
from naraview.api.document.document import Document
from naraview.api.document.previews import Preview
from naraview.scenes.theme import Theme, hexadecimal, mix
from naraview.scenes.views.wording import title_of, verdict_line
from naraview.workbench.loops.transform_menu import TransformMenu
from naraview.workbench.widgets.actions import action, column, empty, row
from naraview.workbench.widgets.banner import Banner
from naraview.workbench.widgets.scene_view import SceneView
from naraview.workbench.widgets.style import as_html, fixed_font, paper_of, plain_label, printable

_VIEWS = {"Data dependences": "dependence", "Structure": "structure", "Control flow": "cfg"}
_VIEWS |= {"Iterations": "iterations", "Statements": "statements"}
_DIFF_TINTS = {"+": "parallel", "-": "serial"}


class Card(QWidget):
    def __init__(
        self, report: LoopReport | None, html: str, theme: Theme, *buttons: QWidget
    ) -> None:
        super().__init__()
        words = [verdict_line(report)] if report else []
        words += [audit_sentence(report.audit)] if report and report.audit else []
        self.verdict = plain_label(printable(". ".join(words)), wrap=True)
        ink = hexadecimal(theme.ink(report.verdict if report else "text"))
        self.verdict.setStyleSheet(f"color: {ink}; font-weight: bold")
        self.verdict.setMinimumHeight(QPushButton().sizeHint().height())
        self.text = QTextBrowser()
        self.text.setLineWrapMode(QTextBrowser.LineWrapMode.NoWrap)
        self.text.setFont(fixed_font())
        self.text.setHtml(html)
        head = row(self.verdict, *buttons)
        head.setStretch(0, 1)
        self.setLayout(column(head, self.text, margin=4, spacing=4))


class ComparePage(QWidget):
    def __init__(
        self, document: Document, view: SceneView, theme: Theme, accept: Callable[[Preview], None]
    ) -> None:
        super().__init__()
        self.view, self.theme, self.banner = view, theme, Banner()
        self.cards: list[Card] = []
        self._document, self._accept = document, accept
        self._title = plain_label()
        self._cards = row()
        self.view_choice = QComboBox()
        self.view_choice.addItems(list(_VIEWS))
        self.view_choice.currentTextChanged.connect(self._choose_view)
        self.another = QPushButton("Add an alternative")
        self.another.setMenu(TransformMenu("", self.another, document))
        back = _button("Back to the source", document.previews.clear)
        self.addAction(action(self, "", document.previews.clear, "Escape"))
        below = QWidget()
        below.setLayout(self._cards)
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        halves.addWidget(view)
        halves.addWidget(below)
        halves.setSizes([620, 330])
        head = row(back, self._title, None, self.view_choice, self.another, margin=4)
        self.setLayout(layout := column(head, self.banner, halves))
        layout.setStretch(2, 1)
        self._shown = ""

    def show_trials(self) -> None:
        document, previews = self._document, self._document.previews
        empty(self._cards)
        self.cards = []
        if (
            not previews.tried
            or document.location is None
            or (loop := document.location.loop) is None
        ):
            self.view.show_message("")
            return
        self._title.setText(printable(f"  Trying transformations on {title_of(loop)}"))
        self.banner.say(previews.message)
        if previews.sheet:
            same = self.view.has_figure and self._shown == previews.view
            self.view.show_figure(previews.sheet, keep_camera=same)
            self._shown = previews.view
        else:
            self.view.show_message("")
        file, judged = loop.span.file, document.shows_verdicts
        lines = map(file.shown_line, range(loop.line, loop.span.end_line + 1))
        now = self._html([f" {line}" for line in lines])
        self.cards = [Card(document.location.report if judged else None, now, self.theme)]
        self.cards += [self._card(preview, judged) for preview in previews.tried]
        for card in self.cards:
            self._cards.addWidget(card, 1)

    def _card(self, preview: Preview, judged: bool) -> Card:
        accept = _button("Accept", partial(self._accept, preview))
        discard = _button("Discard", partial(self._document.previews.discard, preview))
        then = QPushButton("Then")
        then.setToolTip("Add a step to this alternative")
        then.setMenu(TransformMenu("", then, self._document, preview))
        return Card(
            preview.report if judged else None,
            self._html(preview.diff),
            self.theme,
            accept,
            then,
            discard,
        )

    def _html(self, lines: list[str]) -> str:
        theme, rows = self.theme, []
        for line in lines:
            is_heading = line.startswith("@@")
            style = f"color: {hexadecimal(theme.ink('comment'))}" if is_heading else ""
            if not is_heading and (tint := _DIFF_TINTS.get(line[:1])):
                style = f"background: {hexadecimal(mix(paper_of(theme), theme.colour(tint), 0.22))}"
            rows.append(f'<div style="{style}">{as_html(line or " ")}</div>')
        return "".join(rows)

    def _choose_view(self, name: str) -> None:
        self._document.previews.set_view(_VIEWS[name])


def _button(text: str, do: Callable[[], None]) -> QPushButton:
    made = QPushButton(text)
    made.clicked.connect(lambda: do())
    return made
