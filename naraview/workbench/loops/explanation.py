"""The verdict in plain words. Its links lead to bars, lines, loops and transformations."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QFrame, QTextBrowser

from naraview.analysis import sentences
from naraview.analysis.htg import Node
from naraview.analysis.verdict import Dependence, LoopReport, Reason
from naraview.api.document.document import Document
from naraview.scenes.theme import Theme, hexadecimal
from naraview.scenes.views.wording import BAR_OF, place_of, squeezed
from naraview.workbench.widgets.style import accent_of, as_html


class Explanation(QTextBrowser):
    dependence_chosen = Signal(Dependence)
    line_chosen = Signal(int)

    def __init__(self, document: Document, theme: Theme) -> None:
        super().__init__(openLinks=False)
        self.theme = theme
        self._document = document
        self._links: list[Callable[[], object]] = []
        self._html, self._visit = "", -1
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(9)
        self.anchorClicked.connect(self._follow)

    def renew(self) -> None:
        document, location, self._links = self._document, self._document.location, []
        if location is None or (level := location.level) is None:
            parts = []
        elif location.report and document.shows_verdicts:
            parts = self._verdict(level, location.report)
        else:
            parts = self._overview(level)
        if document.faults:
            parts.insert(
                0, _paragraph(self._tinted("This is of the text before the error.", "fixable"))
            )
        if (html := "".join(parts)) != self._html:
            top = self.verticalScrollBar().value() if document.visit == self._visit else 0
            self._html, self._visit = html, document.visit
            self.setHtml(html)
            self.verticalScrollBar().setValue(top)

    def _verdict(self, loop: Node, report: LoopReport) -> list[str]:
        previews = self._document.previews
        menu = previews.menus.get(None)
        chains: list[tuple[str, ...]] = [(step,) for step in report.suggestions]
        chains += [menu.suggested] if menu and menu.suggested else []
        directive = []
        if audit := report.audit:
            directive = [
                as_html(sentences.audit_sentence(audit)),
                *(self._reason(each, report.file) for each in audit.findings),
            ]
        told = {(sentences.dependence_sentence(d), d.removable): d for d in report.dependences}
        blocking = [one for one in told.values() if not one.removable]
        removable = [one for one in told.values() if one.removable]
        approved, inner = report.verdict.approved, [one for one in loop.children if one.loop_name]
        evidence = self._document.location and self._document.location.analysis.observed
        observed = [*(evidence.notes if evidence else ()), *sentences.observed_sentences(report)]
        aside = "What they remove" if approved else "Not in the way, since a remedy would do"
        return [
            self._heading(loop, self._tinted(report.verdict, report.verdict)),
            _paragraph(as_html(sentences.headline(report))),
            *self._section("What blocks it", list(map(self._dependence, blocking))),
            *self._section("Why", [self._reason(each, report.file) for each in report.reasons]),
            *self._section(
                "Remedies", list(map(as_html, sentences.remedy_sentences(report.remedies)))
            ),
            *self._section("Observed", list(map(as_html, observed))),
            *self._section("Inside it", [] if approved else self._loop_links(inner)),
            *self._section(aside, list(map(self._dependence, removable))),
            *self._section(
                "Try",
                [
                    self._link(", ".join(c), partial(previews.attempt, c))
                    for c in dict.fromkeys(chains)
                ],
            ),
            *self._section(audit.model if audit else "", directive),
            *self._section("Assumed", list(map(as_html, report.assumptions))),
        ]

    def _loop_links(self, loops: list[Node]) -> list[str]:
        """One paragraph, with a line and a verdict for each."""
        if not loops:
            return []
        document, lines = self._document, []
        rows = document.listing.loops_in(loops[0].routine.span.file.path)
        reports = {row.node: row.report for row in rows if document.shows_verdicts}
        for loop in loops:
            indent = "&nbsp;" * 4 * (len(loop.enclosing_loops) - len(loops[0].enclosing_loops))
            text = f"{loop.line}: {squeezed(loop.text, 48)}"
            link = self._link(text, partial(document.open, loop))
            verdict = report.verdict if (report := reports.get(loop)) else ""
            lines.append(f"{indent}{link}&nbsp; {self._tinted(verdict, verdict)}")
        return ["<br>".join(lines)]

    def _overview(self, level: Node) -> list[str]:
        document, loops = self._document, self._loop_links(level.loops()[bool(level.parent) :])
        if document.analysis is None:
            words = "Verdicts come when every file is read, since a call may decide one."
        elif level.parent:
            words = "Verdicts are hidden. Does a bar cross a grid?"
        else:
            words = "Click a loop, here or in any view." if loops else "It holds no loop."
        return [self._heading(level, ""), _paragraph(words), *map(_paragraph, loops)]

    def _heading(self, node: Node, verdict: str) -> str:
        where = self._tinted(f"{node.name}, {place_of(node)}", "comment")
        text = as_html(squeezed(node.text, 120))
        return f"<h3 style='margin: 0'>{text}&nbsp; {verdict}</h3><div>{where}</div>"

    def _dependence(self, dependence: Dependence) -> str:
        swatch = self._tinted("■", BAR_OF[dependence.kind])
        show = partial(self.dependence_chosen.emit, dependence)
        witness = sentences.witness_sentence(dependence) or "Show both references"
        witness = witness.replace(" = ", "\xa0=\xa0")
        sentence = as_html(sentences.dependence_sentence(dependence))
        return f"{swatch} {sentence}<br>{self._link(witness, show)}"

    def _reason(self, reason: Reason, file: str) -> str:
        if reason.file not in ("", file):
            return as_html(sentences.reason_sentence(reason, file))
        link = self._link(f"Line {reason.line}", partial(self.line_chosen.emit, reason.line))
        return f"{link}: {as_html(reason.message)}"

    def _section(self, title: str, items: list[str]) -> list[str]:
        heading = f"<p style='margin: 10px 0 0 0'><b>{title}</b></p>"
        return [heading, *map(_paragraph, items)] if items else []

    def _link(self, text: str, do: Callable[[], object]) -> str:
        self._links.append(do)
        style = f"color: {hexadecimal(accent_of(self.theme))}; text-decoration: none"
        return f"<a href='#{len(self._links) - 1}' style='{style}'>{as_html(text)}</a>"

    def _tinted(self, text: str, category: str) -> str:
        return (
            f"<span style='color: {hexadecimal(self.theme.ink(category))}'>{as_html(text)}</span>"
        )

    def _follow(self, link: QUrl) -> None:
        self._links[int(link.fragment())]()


def _paragraph(html: str) -> str:
    return f"<p style='margin: 5px 0 0 0'>{html}</p>"
