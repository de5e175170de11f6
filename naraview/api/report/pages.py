"""The page of one source file, with a section for each of its loops."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from naraview.analysis import explanation, sentences
from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.symbolic.memos import clear_memos
from naraview.analysis.verdict import LoopReport
from naraview.api.report.excerpts import Excerpt, Excerpts
from naraview.api.report.patches import Patch, patches_for
from naraview.api.report.templates import write
from naraview.errors import NaraViewError
from naraview.frontends.source import encode
from naraview.scenes.model import Figure
from naraview.scenes.views.comparison import comparison
from naraview.scenes.views.figures import figure_of, suited_view

_VIEWS = {"dependence": "Data dependences", "cfg": "Control flow", "structure": "Structure"}


class Style(NamedTuple):
    title: str
    theme: str
    folder: Path
    """Where the pages are written."""
    drawn: frozenset[int]
    """The HTG ids of the loops that get views."""
    search: int
    sources: list[str]
    """What the suggested commands must read besides a loop's own file."""


class Page(NamedTuple):
    name: str
    ranks: dict[int, int]
    """For the HTG id of each loop, its place by work in the whole program, from 1."""
    routines: list[int]
    """Places in the project's list."""


class Row(NamedTuple):
    """A loop in the index."""

    rank: int
    htg: int
    page: str
    name: str
    file: str
    line: int
    verdict: str
    work: float
    summary: str
    obstacles: str
    """Every variable and cause in its way, to be searched."""
    audit: str
    model: str
    has_views: bool
    has_patch: bool


class View(NamedTuple):
    kind: str
    title: str
    file: str = ""
    fault: str = ""
    """Why there is no file."""


class Section(NamedTuple):
    rank: int
    loop: Node
    report: LoopReport
    leads: list[str]
    excerpts: list[Excerpt]
    patches: list[Patch]
    views: list[View]


def write_page(style: Style, analysis: Analysis, page: Page) -> list[Row]:
    routines = (analysis.project.routines[place] for place in page.routines)
    loops = [loop for one in routines for loop in analysis.loops(one)]
    excerpts, sections = Excerpts(analysis), []
    for loop in loops:
        sections.append(section := _section(style, analysis, loop, page.ranks[loop.id], excerpts))
        if section.views or section.rank <= style.search:
            clear_memos()
            gc.collect(1)  # the programs that were tried, and the scenes
        analysis.summaries.collect()
    write("file.html", style.folder / page.name, style=style, sections=sections, ranks=page.ranks)
    return [_row(page, section) for section in sections]


def _section(
    style: Style, analysis: Analysis, loop: Node, rank: int, excerpts: Excerpts
) -> Section:
    report = analysis.full_report(loop)
    # An approved loop has its directive in any case.
    search = loop.id in style.drawn if report.verdict.approved else rank <= style.search
    patches, after = patches_for(analysis, loop, search=search)
    for number, patch in enumerate(patches, 1):
        if patch.diff and rank <= style.search:
            (style.folder / f"{rank}-{number}.patch").write_bytes(encode(patch.diff))
    views = []
    if loop.id in style.drawn:
        suited = suited_view(analysis, loop)
        for kind, title in (_VIEWS | {suited: suited.capitalize()}).items():
            views.append(_view(style, rank, kind, title, partial(figure_of, analysis, loop, kind)))
        if after:
            sides = (analysis, loop), (after.analysis, after.loop)
            draw = partial(comparison, *sides, ", ".join(patches[-1].steps))
            views.append(_view(style, rank, "compare", "Before and after", draw))
    leads, lines = explanation.leads(analysis, loop, report), excerpts.of(loop, report)
    return Section(rank, loop, report, leads, lines, patches, views)


def write_overview(style: Style, analysis: Analysis) -> View:
    return _view(style, 0, "overview", "Overview", partial(figure_of, analysis, None, "overview"))


def _view(style: Style, rank: int, kind: str, title: str, draw: Callable[[], Figure]) -> View:
    name = f"{rank}-{kind}.html"
    try:
        draw().save(style.folder / name, theme=style.theme, font_size=9.5)
    except NaraViewError as fault:
        if isinstance(fault.__cause__, OSError):
            raise
        return View(kind, title, fault=str(fault))
    return View(kind, title, name)


def _row(page: Page, section: Section) -> Row:
    report = section.report
    obstacles = [one.dependence.variable for one in explanation.carried(report)]
    obstacles += [word for reason in report.reasons for word in reason.message.split()]
    return Row(
        section.rank,
        section.loop.id,
        page.name,
        report.name,
        report.file,
        report.line,
        str(report.verdict),
        report.work,
        sentences.summary(report),
        "" if report.verdict.approved else " ".join(dict.fromkeys(obstacles)),
        report.audit.status if report.audit else "",
        report.audit.model if report.audit else "",
        has_views=any(view.file for view in section.views),
        has_patch=any(patch.diff for patch in section.patches),
    )
