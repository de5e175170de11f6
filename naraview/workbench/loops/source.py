"""The source view: the editor, with the selection, the verdicts and the faults marked in it."""

import re
from collections.abc import Iterable
from functools import partial
from os.path import basename

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QWidget

from naraview.analysis.htg import Node
from naraview.api.document.document import Document
from naraview.api.document.highlights import Reference, head_of, references_of
from naraview.api.document.location import Spot
from naraview.api.document.texts import moved_lines
from naraview.frontends.source import Problem, SourceFile, Span
from naraview.scenes.theme import Theme
from naraview.scenes.views.source import lexer_for
from naraview.scenes.views.wording import verdict_line
from naraview.workbench.loops.macros import ask_for_macros
from naraview.workbench.widgets.actions import button, column, row, toggle
from naraview.workbench.widgets.banner import Banner
from naraview.workbench.widgets.editor import Look, Mark
from naraview.workbench.widgets.editor_pane import EditorPane
from naraview.workbench.widgets.gutter import Badge
from naraview.workbench.widgets.style import as_html, plain_label, printable

_LINE_END = 1 << 30
_DIRECTIVE = re.compile(r"(?i)\s*(#\s*pragma|!\$(omp|acc))|[c*]\$(omp|acc)")


class SourcePanel(QWidget):
    menu_wanted = Signal(QPoint)

    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__()
        self._document, self._visit = document, -1
        self.pane = EditorPane(document.buffers, theme)
        self.editor = self.pane.editor
        self.name = plain_label()
        self.fault_banner = Banner()
        self.whole_file = toggle(
            self, "&Whole file", lambda _: self._show_part(moved=True), "Ctrl+L"
        )
        switch = button("", lambda: None)
        switch.setDefaultAction(self.whole_file)
        self.setLayout(column(row(self.name, None, switch, margin=3), self.pane, self.fault_banner))
        self.pane.whole_file_wanted.connect(partial(self.whole_file.setChecked, True))
        self.editor.line_clicked.connect(self._clicked)
        self.editor.gutter.clicked.connect(partial(self._clicked, opens=True))
        self.editor.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.editor.customContextMenuRequested.connect(self._ask_for_menu)

    def show_sight(self) -> None:
        document = self._document
        if (location := document.location) is None:
            return
        file = location.file
        buffer = document.buffers.open(location.path, file.text) if file else None
        moved = document.visit != self._visit or buffer is not self.editor.buffer
        self._visit = document.visit
        self.editor.last_column = file.line_length if file and file.fixed_form else 0
        self.editor.show_buffer(buffer, lexer_for(file) if file else None)
        self.pane.show_standing()
        self._show_part(moved=moved)
        carried = location.report.dependences if location.report and document.shows_verdicts else ()
        files = location.analysis.project.files
        ends = [end for dependence in carried for end in references_of(dependence, files)]
        self.editor.set_marks("carried", self._marks(ends, "underline"))
        blocker = location.blocker if document.shows_verdicts else None
        blamed = (
            [Reference(head_of(node), blocker.tone) for node in blocker.nodes] if blocker else []
        )
        self.editor.set_marks("blocker", marks := self._marks(blamed, "faint lines"))
        if moved and marks and location.selected in (None, location.level):
            self.editor.reveal(marks[-1].start[0])
        self._show_faults()

    def show_name(self) -> None:
        buffer = self.editor.buffer
        self.name.setText(printable(basename(buffer.path)) + " •" * buffer.dirty if buffer else "")
        self.name.setToolTip(as_html(buffer.path) if buffer else "")

    def show_selection(self) -> None:
        node, marked = self._document.selected, self._document.marked
        is_level = self._document.location and node is self._document.location.level
        chosen = [Reference(head_of(node), "selection")] if node else []
        around = [Reference(node.span, "selection")] if node and node.parent else []
        if is_level and not self.whole_file.isChecked():
            around = []
        self.editor.set_marks("subtree", self._marks(around, "faint lines"))
        self.editor.set_marks("selection", self._marks(chosen, "lines"))
        self.editor.set_marks("references", self._marks(marked, "box"))
        if marked or not (is_level and self.editor.marks.get("blocker")):
            self._reveal(self._marks(marked or chosen, "lines"))

    def show_running(self, nodes: list[Node]) -> None:
        marks = self._marks([Reference(head_of(node), "lifetime") for node in nodes], "lines")
        self.editor.set_marks("running", marks)
        self._reveal(marks)

    def show_badges(self) -> None:
        document, buffer = self._document, self.editor.buffer
        if buffer is None or document.location is None:
            return
        listing, path, badges = document.listing, document.location.path, {}
        home = document.location.home
        for _, node, report in reversed(listing.loops_in(home) if document.shows_verdicts else []):
            assert node is not None
            assert report is not None
            if node.span.file.path == path and (line := self._now(node.span.file, node.line)):
                stale = node.span.file.text != buffer.text or bool(document.faults)
                stale |= listing.files[home].edition != listing.edition
                badges[line] = Badge(report.verdict, report.verdict, verdict_line(report), stale)
        for line, problem in self._problems().items():
            badges[line] = Badge("error", "serial", problem.message)
        self.editor.gutter.set_badges(badges)

    def show_change(self) -> None:
        """An undo must not happen out of sight."""
        (first, last), (top, bottom) = self.editor.last_change, self.editor.part
        if first and (last < top or first > bottom):
            self.go_to(first)
        elif first and last - first <= 1:
            self.editor.reveal(first)

    def go_to(self, line: int) -> None:
        first, last = self.editor.part
        if not first <= line <= last:
            self.whole_file.setChecked(True)
        self.editor.go_to(line)
        self.editor.setFocus()

    def _problems(self) -> dict[int, Problem]:
        """By their lines in the editor."""
        location = self._document.location
        if location is None or location.file is None:
            return {}
        known = [problem for problem in location.analysis.problems if problem.file == location.path]
        found = {line: p for p in known if (line := self._now(location.file, max(p.line, 1)))}
        return found | {max(p.line, 1): p for p in self._document.faults if p.file == location.path}

    def _show_faults(self) -> None:
        document, location = self._document, self._document.location
        assert location is not None
        waves = [Mark((line, 0), (line, _LINE_END), "serial", "wave") for line in self._problems()]
        self.editor.set_marks("faults", waves)
        known = [problem for problem in location.analysis.problems if problem.file == location.path]
        if not (problems := document.faults or known):
            self.fault_banner.say(location.file.encoding_note if location.file else "")
            return
        here = self.editor.textCursor().blockNumber() + 1
        first = min(problems, key=lambda one: (one.file != location.path, abs(one.line - here)))
        more = f" (and {len(problems) - 1} more)" * (len(problems) > 1)
        text = f"{Problem(basename(first.file), first.line, first.message)}{more}."
        choices = {"Show": partial(self._show_problem, first)} if first.line else {}
        if location.analysis.project.macros:
            choices["Define macros…"] = partial(ask_for_macros, self, document)
        if document.faults:
            text += " The views show the last text that could be read."
            choices["Analyse anyway"] = partial(document.refresh, despite_faults=True)
        self.fault_banner.say(text, choices)

    def _show_problem(self, problem: Problem) -> None:
        if self._document.location and problem.file == self._document.location.path:
            self.go_to(problem.line)
        else:
            self._document.go(Spot(problem.file, line=problem.line))

    def _show_part(self, *, moved: bool) -> None:
        location = self._document.location
        level = location.level if location else None
        ends = self._marks([Reference(level.span, "")], "lines") if level else []
        if level and ends:
            ends = [ends[0]._replace(start=(ends[0].start[0] - _directive_lines(level), 0))]
        if self.whole_file.isChecked() or not ends:
            if moved or not self._document.faults:
                self.editor.show_part(None)
        elif moved:
            self.editor.show_part((ends[0].start[0], ends[0].end[0]))
        elif not self._document.faults:
            # What was being edited stays in view, even where it is no longer part of the loop.
            first, last = self.editor.part
            self.editor.show_part((min(first, ends[0].start[0]), max(last, ends[0].end[0])))
        if moved and ends:
            self.editor.go_to(ends[0].start[0] + (_directive_lines(level) if level else 0))
            self.editor.reveal(ends[0].start[0], ends[0].end[0])
            self.show_selection()

    def _reveal(self, marks: list[Mark]) -> None:
        """Not while the user is in the editor: the text would move under their hands."""
        if marks and not self.editor.hasFocus():
            self.editor.reveal(min(m.start[0] for m in marks), max(m.end[0] for m in marks))

    def _marks(self, references: Iterable[Reference], look: Look) -> list[Mark]:
        location = self._document.location
        own = [one for one in references if location and one.span.file.path == location.path]
        places = ((self._ends(span), category) for span, category in own)
        return [Mark(*ends, category, look) for ends, category in places if ends]

    def _ends(self, span: Span) -> tuple[tuple[int, int], tuple[int, int]] | None:
        file = span.file
        first, last = self._now(file, span.line), self._now(file, span.end_line)
        if first is None or last is None:
            return None
        start, end = (
            max(file.shown_column(line, at) - (line == 1 and file.text.startswith("\ufeff")), 0)
            for line, at in ((span.line, span.start), (span.end_line, span.end))
        )
        return (first, start), (last, end)

    def _now(self, file: SourceFile, line: int) -> int | None:
        """Where a line of an analysed text stands in the editor."""
        buffer = self.editor.buffer
        if buffer is None or buffer.text == file.text:
            return line if buffer else None
        return moved_lines(file.text, buffer.text).get(line)

    def _node_on(self, line: int) -> Node | None:
        location, buffer = self._document.location, self.editor.buffer
        if location is None or location.file is None or buffer is None:
            return None
        if buffer.text != location.file.text:
            line = moved_lines(buffer.text, location.file.text).get(line, 0)
        return location.node_on(line)

    def _clicked(self, line: int, *, opens: bool = False) -> None:
        if (node := self._node_on(line)) is None:
            return
        location, whole = self._document.location, self.whole_file.isChecked()
        is_head = bool(node.loop_name) and self._now(node.span.file, node.line) == line
        if is_head and (opens or whole):
            self._document.open(node)
        elif (
            location and node.parent is None and node is not location.level and not (opens or whole)
        ):
            self._document.select(None)
        else:
            self._document.select(node)

    def _ask_for_menu(self, place: QPoint) -> None:
        if not self.editor.textCursor().hasSelection():
            self._clicked(self.editor.cursorForPosition(place).blockNumber() + 1, opens=True)
        self.menu_wanted.emit(self.editor.viewport().mapToGlobal(place))


def _directive_lines(level: Node) -> int:
    """How many of the lines just above a loop belong to its directive."""
    file, first = level.span.file, level.line
    while level.loop_name and first > 1:
        above = file.line_text(first - 1)
        is_continued = first > 2 and file.line_text(first - 2).rstrip().endswith("\\")
        if not (is_continued or _DIRECTIVE.match(above)):
            break
        first -= 1
    return level.line - first
