"""The source view: a subtree's own lines, with the references that block it marked."""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate, groupby, pairwise
from math import ceil, sqrt
from operator import itemgetter
from os.path import basename
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers.c_cpp import CLexer
from pygments.lexers.fortran import FortranFixedLexer, FortranLexer
from pygments.token import Token

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Dependence, Site
from naraview.frontends.source import SourceFile
from naraview.scenes import fonts
from naraview.scenes.layers import NO_NODE, Layer, planes, text
from naraview.scenes.model import LegendEntry, Scene
from naraview.scenes.views.blocker import Blocker, blocker_of
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.wording import (
    BAR_OF,
    listed,
    node_table,
    squeezed,
    title_of,
    verdict_line,
    verdict_word,
)

_INK = {Token.Keyword: "keyword", Token.Comment: "comment", Token.Number: "number"}
_INK |= {Token.String: "string", Token.Name.Label: "number", Token.Operator.Word: "keyword"}
_ENDS = {"flow": ("written", "read"), "anti": ("read", "written"), "output": ("written",) * 2}
_WIDEST = 132
_SHORT_COLUMN = 48
_NOTE_HEIGHT = 0.85
_LONGEST_NOTE = 90  # letters
_CONTEXT = 5  # lines


class _Mark(NamedTuple):
    site: Site
    category: str
    note: str


class _Page:
    """Where each line lies. A long text runs in several columns."""

    def __init__(self, file: SourceFile, numbers: list[int], notes: float) -> None:
        self.file = file
        self.numbers = numbers
        self.gaps = [(a + 1, b - 1) for a, b in pairwise(numbers) if b > a + 1]
        """The first and last line of each stretch that is left out, which takes one row."""
        starts = sorted([*numbers, *(first for first, _ in self.gaps)])
        self._row_of = {line: row for row, line in enumerate(starts)}
        self._raw = {n: file.shown_line(n)[:_WIDEST].rstrip() for n in self.numbers}
        self.lines = {n: fonts.drawable(line).lstrip("\ufeff") for n, line in self._raw.items()}
        self.gutter = fonts.width(f"{numbers[-1]}  ", "mono")
        self.text_width = max(fonts.width(line, "mono") for line in self.lines.values())
        self.width = self.gutter + self.text_width + 1.5 + notes
        columns = round(sqrt(1.5 * len(self.numbers) * fonts.LINE_HEIGHT / self.width))
        self._rows = max(ceil(len(starts) / max(columns, 1)), _SHORT_COLUMN)

    def at(self, line: int, x: float = 0.0) -> tuple[float, float]:
        column, row = divmod(self._row_of[line], self._rows)
        return column * (self.width + 2) + self.gutter + x, -row * fonts.LINE_HEIGHT

    def x_of(self, line: int, offset: int) -> float:
        before = self._raw[line][: self.file.shown_column(line, offset)]
        return fonts.width(before.lstrip("\ufeff"), "mono")


def source_scene(
    analysis: Analysis, subject: Node | SourceFile, options: ViewOptions = DEFAULTS
) -> Scene:
    node = subject if isinstance(subject, Node) else None
    file = subject.span.file if isinstance(subject, Node) else subject
    if node is None or options.whole_file:
        first, last = 1, file.line_of(max(len(file.text.rstrip()) - 1, 0))
        routines = [routine for routine in analysis.project.routines if routine.span.file is file]
        tops = [*map(analysis.htg, routines), *filter(None, [node])]
    else:
        first, last, tops = node.line, node.span.end_line, [node]
    nodes = [member for top in tops for member in top.walk() if member.span.file is file]
    owners = {line: owner.id for line, owner in owners_of_lines(nodes).items()}

    report = analysis.report(node) if node and node.kind is Kind.LOOP and options.verdicts else None
    blocker = blocker_of(analysis, node) if node and report else None
    dependences = list(report.dependences) if report else []
    if report and not options.full and not report.verdict.approved:
        dependences = [one for one in dependences if not one.removable]
    if blocker and blocker.dependence:
        dependences.insert(0, blocker.dependence)
    marks = [mark for one in dependences for mark in _marks(one)]
    marks = [m for m in marks if m.site.file == file.path and first <= m.site.line <= last]
    # A reference that takes part in several dependences shows the first, which blocks most.
    marks = [m for n, m in enumerate(marks) if all(m.site != other.site for other in marks[:n])]
    notes = _notes(analysis, nodes if options.verdicts else [], marks)
    told = _blocker_notes(blocker, file) if blocker else {}
    numbers = list(range(first, last + 1))
    if node and node.loop_name and not (options.full or options.whole_file):
        numbers = _telling_lines(numbers, list(told))
    notes = {line: note for line, note in (notes | told).items() if line in numbers}
    marks = [mark for mark in marks if mark.site.line in numbers]
    if blocker and node and node.line in notes:
        verdict = f"← {blocker.headline}"
        words = (
            f"{verdict}; {told[node.line][0][2:]}"
            if node.line in told and blocker.dependence
            else verdict
        )
        notes[node.line] = squeezed(words, _LONGEST_NOTE), blocker.tone
    room = max((fonts.width(words) * _NOTE_HEIGHT for words, _ in notes.values()), default=0)
    page = _Page(file, numbers, room)
    lit = [line for line in told if line in numbers]
    layers = {
        "rows": _rows(page, owners, node if options.whole_file else None),
        "blocker": planes(
            [page.at(line, page.width / 2 - page.gutter) for line in lit],
            (page.width + 1, fonts.LINE_HEIGHT),
            blocker.tone if blocker else "text",
            opacity=0.12,
            outline=1.5,
            htg=[owners.get(line, NO_NODE) for line in lit],
        ),
        "marks": _mark_layer(page, marks),
        **_text_layers(page, owners, notes),
    }
    kinds = {kind: bar for kind, bar in BAR_OF.items() if any(m.category == bar for m in marks)}
    return Scene(
        layers,
        node_table(nodes),
        title=f"Source of {title_of(node) if node else basename(file.path)}",
        subtitle=verdict_line(report) if report else "",
        tone=str(report.verdict) if report else "muted",
        notes=(f"{basename(file.path)}, lines {first} to {last}",),
        legend=(
            *([LegendEntry("cell", "selected", "plane")] if node and options.whole_file else []),
            *(
                LegendEntry(bar, f"carries {kind} dependence", "plane")
                for kind, bar in kinds.items()
            ),
        ),
        flat=True,
    ).without(options.hide)


def owners_of_lines(nodes: list[Node]) -> dict[int, Node]:
    """For each line, the first statement that begins on it, else the innermost that holds it."""
    owners = {line: node for node in nodes for line in range(node.line, node.span.end_line + 1)}
    return owners | {node.line: node for node in reversed(nodes) if node.parent}


def _marks(dependence: Dependence) -> Iterator[_Mark]:
    for site, verb in zip(
        (dependence.source, dependence.sink), _ENDS[dependence.kind], strict=True
    ):
        yield _Mark(site, BAR_OF[dependence.kind], f"{dependence.variable} {verb}")


def _notes(analysis: Analysis, nodes: list[Node], marks: list[_Mark]) -> dict[int, tuple[str, str]]:
    """What stands in the margin of some lines, and its category."""
    verdicts = {node.line: analysis.report(node).verdict for node in nodes if node.loop_name}
    notes = {
        line: (f"← {verdict_word(verdict)}", str(verdict)) for line, verdict in verdicts.items()
    }
    for line in {mark.site.line for mark in marks} - notes.keys():
        here = [mark for mark in marks if mark.site.line == line]
        notes[line] = (f"← {listed((mark.note for mark in here), 2)}", here[0].category)
    return notes


def _blocker_notes(blocker: Blocker, file: SourceFile) -> dict[int, tuple[str, str]]:
    said: dict[int, list[str]] = {}
    for end in blocker.ends:
        if end.node.span.file is file:
            said.setdefault(end.line, []).append(
                end.action if blocker.dependence else blocker.cause
            )
    return {
        line: (squeezed(f"← {'; '.join(parts)}", _LONGEST_NOTE), blocker.tone)
        for line, parts in said.items()
    }


def _telling_lines(numbers: list[int], blamed: list[int]) -> list[int]:
    """Of a long loop with a blocker: its ends, and the lines around the blocker's."""
    if len(numbers) <= _SHORT_COLUMN or not blamed:
        return numbers
    ends = (numbers[0], numbers[-1] + _CONTEXT - 1, *blamed)
    return [line for line in numbers if any(abs(line - end) <= _CONTEXT for end in ends)]


def _rows(page: _Page, owners: dict[int, int], selected: Node | None) -> Layer:
    chosen = range(selected.line, selected.span.end_line + 1) if selected else ()
    return planes(
        [page.at(line, page.width / 2 - page.gutter) for line in page.numbers],
        (page.width + 1, fonts.LINE_HEIGHT),
        ["cell" if line in chosen else "floor" for line in page.numbers],
        htg=[owners.get(line, NO_NODE) for line in page.numbers],
        line=list(page.numbers),
    )


def _mark_layer(page: _Page, shown: list[_Mark]) -> Layer:
    ends = [[page.x_of(m.site.line, at) for at in (m.site.start, m.site.end)] for m in shown]
    return planes(
        [page.at(m.site.line, (a + b) / 2) for m, (a, b) in zip(shown, ends, strict=True)],
        [(b - a + 0.25, fonts.LINE_HEIGHT - 0.1) for a, b in ends],
        [mark.category for mark in shown],
        opacity=0.28,
        outline=1.2,
        corner=0.2,
        htg=[mark.site.htg for mark in shown],
        reference=[mark.note for mark in shown],
    )


def _text_layers(
    page: _Page, owners: dict[int, int], notes: dict[int, tuple[str, str]]
) -> dict[str, Layer]:
    runs = list(_coloured_runs(page))
    return {
        "numbers": text(
            [page.at(line, -1.2) for line in page.numbers],
            [str(line) for line in page.numbers],
            "comment",
            align=1.0,
            face="mono",
            htg=[owners.get(line, NO_NODE) for line in page.numbers],
        ),
        "text": text(
            [page.at(line, x) for line, x, _, _ in runs],
            [words for _, _, words, _ in runs],
            [category for *_, category in runs],
            face="mono",
            htg=[owners.get(line, NO_NODE) for line, *_ in runs],
        ),
        "gaps": text(
            [page.at(first) for first, _ in page.gaps],
            [f"\N{VERTICAL ELLIPSIS} lines {first} to {last}" for first, last in page.gaps],
            "comment",
            height=_NOTE_HEIGHT,
        ),
        "notes": text(
            [page.at(line, page.text_width + 1.5) for line in notes],
            [words for words, _ in notes.values()],
            [category for _, category in notes.values()],
            height=_NOTE_HEIGHT,
            htg=[owners.get(line, NO_NODE) for line in notes],
        ),
    }


def _coloured_runs(page: _Page) -> Iterator[tuple[int, float, str, str]]:
    """The line, x, text and category of each stretch of one colour."""
    inks = inks_of(page.file, list(page.lines.values()))
    for (number, line), own in zip(page.lines.items(), inks, strict=True):
        x = 0.0
        for ink, characters in groupby(zip(own, line, strict=True), itemgetter(0)):
            piece = "".join(character for _, character in characters)
            if words := piece.strip():
                yield number, x + fonts.width(piece[: piece.index(words)], "mono"), words, ink
            x += fonts.width(piece, "mono")


def inks_of(file: SourceFile, lines: list[str]) -> list[list[str]]:
    """For some consecutive lines, the category that colours each character."""
    joined = "".join(f"{line}\n" for line in lines)
    inks = ["text"] * len(joined)
    offset = 0
    for token, piece in lexer_for(file).get_tokens(joined):
        inks[offset : offset + len(piece)] = [ink_of(token)] * len(piece)
        offset += len(piece)
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    return [inks[start : start + len(line)] for start, line in zip(starts, lines, strict=False)]


@cache
def ink_of(token: tuple[str, ...]) -> str:
    """The category that colours a Pygments token."""
    return next((ink for kind, ink in _INK.items() if token[: len(kind)] == kind), "text")


def lexer_for(file: SourceFile) -> Lexer:
    kind = (
        CLexer if file.language == "c" else FortranFixedLexer if file.fixed_form else FortranLexer
    )
    return kind(stripnl=False)
