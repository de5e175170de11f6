"""The annotated program and the user's own file, with each clause's traffic in the gutter."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pygments.lexers.prolog import PrologLexer
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabBar, QWidget

from naraview.api.document.buffers import Buffer, Buffers
from naraview.api.fleng.attempts import LISTING_NAME, Attempt
from naraview.errors import NaraViewError
from naraview.frontends.fleng.program import Program
from naraview.frontends.source import Span
from naraview.scenes.theme import Theme
from naraview.simulator.events import counters
from naraview.workbench.widgets.actions import column
from naraview.workbench.widgets.editor import Look, Mark
from naraview.workbench.widgets.editor_pane import EditorPane
from naraview.workbench.widgets.gutter import Badge


class ListingBuffers(Buffers):
    """Files, and an annotated listing that can be edited but has no file behind it."""

    def __init__(self) -> None:
        super().__init__()
        self.listing = self._by_path[LISTING_NAME] = Buffer(LISTING_NAME, "", "")
        self.edited: str | None = None
        """The listing as the user last left it, even while another strategy's is on show."""

    def check(self, buffer: Buffer, *, thoroughly: bool = False) -> None:
        if buffer is not self.listing:
            super().check(buffer, thoroughly=thoroughly)

    @property
    def unsaved(self) -> list[Buffer]:
        own = [] if self.edited is None else [Buffer(LISTING_NAME, self.edited, "")]
        return super().unsaved + own

    def save(self, buffer: Buffer) -> None:
        if buffer.path == LISTING_NAME:
            raise NaraViewError("The annotated program has no file of its own")
        super().save(buffer)

    def replace_listing(self, text: str) -> None:
        """This is no edit of the user's, so it cannot be undone."""
        if text != self.listing.text:
            self.listing.text = text
            self._forget(self.listing)
            self._tell(self.listing)


class Sources(QWidget):
    clauses_clicked = Signal(object)
    """With the numbers of the clauses on a line."""

    def __init__(self, buffers: ListingBuffers, source: Buffer | None, theme: Theme) -> None:
        super().__init__()
        self.tabs, self.pane = QTabBar(documentMode=True), EditorPane(buffers, theme)
        self._buffers = {"Annotated": buffers.listing} | ({"Source": source} if source else {})
        self._trial: Attempt | None = None
        self._marked: tuple[Sequence[int], int | None] = (), None
        for title in self._buffers:
            self.tabs.addTab(title)
        self.tabs.currentChanged.connect(self._show_tab)
        self.pane.editor.line_clicked.connect(self._clicked)
        self.pane.editor.gutter.clicked.connect(self._clicked)
        self.setLayout(column(self.tabs, self.pane))
        self._show_tab()

    def show_trial(self, trial: Attempt) -> None:
        self._trial = trial
        self._show_tab()

    def mark(
        self, clauses: Sequence[int], site: int | None = None, *, reveal: bool = False
    ) -> None:
        """Mark some clauses, and the goal at a site."""
        self._marked = clauses, site
        spans = dict(self._clauses())
        marks = [_mark(spans[number], "lines") for number in clauses if number in spans]
        program = self._program
        goals = [goal for clause in program.clauses for goal in clause.body] if program else []
        span = goals[site - 1].span if site and site <= len(goals) else None
        if span and program and span.file is program.files[0]:
            marks.append(_mark(span, "box"))
        self.pane.editor.set_marks("selection", marks)
        if reveal and marks:
            self.pane.editor.reveal(marks[0].start[0], marks[0].end[0])

    @property
    def _program(self) -> Program | None:
        """The one that was read from the text on show."""
        if self._trial is None:
            return None
        return self._trial.written if self.tabs.currentIndex() else self._trial.listed.core

    def _clauses(self) -> Iterator[tuple[int, Span]]:
        if program := self._program:
            for number, clause in enumerate(program.clauses):
                if clause.span and clause.span.file is program.files[0]:
                    yield number, clause.span

    def _show_tab(self) -> None:
        buffer = self._buffers[self.tabs.tabText(self.tabs.currentIndex())]
        self.pane.editor.show_buffer(buffer, PrologLexer(stripnl=False))
        self.pane.show_standing(buffer)
        self.pane.editor.gutter.set_badges(self._badges())
        self.mark(*self._marked)

    def _badges(self) -> dict[int, Badge]:
        lines: dict[int, Counter[str]] = {}
        if self._trial is None:
            return {}
        rows = self._trial.replay.runs[-1].clauses
        for number, span in self._clauses():
            for row in rows[number : number + 1]:
                lines.setdefault(span.line, Counter()).update(counters(row))
        return {
            line: Badge(
                f"{counted['remote_references']:,}",
                "remote" if counted["remote_references"] else "local",
                "\n".join(f"{name.replace('_', ' ')}: {n:,}" for name, n in counted.items()),
            )
            for line, counted in lines.items()
            if counted["goals"]
        }

    def _clicked(self, line: int) -> None:
        found = [number for number, span in self._clauses() if span.line <= line <= span.end_line]
        self.clauses_clicked.emit(found)


def _mark(span: Span, look: Look) -> Mark:
    starts = span.file.line_starts
    start = span.line, span.start - starts[span.line - 1]
    return Mark(start, (span.end_line, span.end - starts[span.end_line - 1]), "selection", look)
