"""Ranks the loops, has their pages written, and puts the finished site in place."""

import os
import re
from collections import Counter
from contextlib import closing
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.analysis.workers import spread
from naraview.api.program import Program
from naraview.api.report.pages import Page, Row, Style, write_overview, write_page
from naraview.api.report.templates import write
from naraview.errors import UsageError
from naraview.files import replacing
from naraview.frontends.project import PathLike, Progress
from naraview.scenes.theme import hexadecimal, theme_named

PAGES = "naraview-pages"
"""The folder beside index.html that holds all the rest."""

_SIGNATURE = b'<meta name="generator" content="NaraView'
_LOOPS_A_PAGE = 150
_PAGES_A_TASK = 8
_FILES_NAMED = 4


def save_report(
    program: Program,
    folder: PathLike,
    *,
    title: str | None = None,
    theme: str = "dark",
    figures: int = 20,
    search: int = 100,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Path:
    """Write a static site, and give the path of its index.

    The `figures` loops with the most work get their views. For the serial loops among the
    first `search`, steps are sought that would make them parallel.

    >>> naraview.save_report(program, "report", figures=0, search=0).name
    'index.html'
    """
    if min(figures, search, jobs or 0) < 0:
        raise UsageError("the numbers of figures, searches and jobs cannot be negative")
    analysis, colours, index = program.analysis, theme_named(theme), Path(folder, "index.html")
    ranked = sorted(analysis.loops(), key=lambda loop: -analysis.work_of(loop))
    pages, drawn = _pages(analysis, ranked), _drawn(analysis, ranked, figures)
    title = title or _title(analysis)
    with replacing(index) as new_index:
        _check_replaceable(index)
        style = Style(title, theme, new_index.with_name(PAGES), drawn, search, _sources(analysis))
        style.folder.mkdir()
        rows = _write_pages(analysis, style, pages, jobs, progress)
        write(
            "site.css",
            style.folder / "site.css",
            dark=colours.is_dark,
            colour=lambda category: hexadecimal(colours.colour(category)),
            ink=lambda category: hexadecimal(colours.ink(category)),
        )
        overview = write_overview(style, analysis) if drawn else None
        write("site.js", style.folder / "site.js")
        counts = Counter(row.verdict for row in rows)
        write(
            "index.html",
            new_index,
            style=style,
            pages=PAGES,
            rows=sorted(rows),
            overview=overview,
            counts={str(verdict): counts[verdict] for verdict in Verdict},
            project=analysis.project,
            problems=analysis.problems,
            regions=analysis.regions(),
            version=version("naraview"),
        )
        if (old := index.with_name(PAGES)).exists():
            old.rename(new_index.with_name("old"))  # it goes with the scratch folder
        style.folder.rename(old)
    return index


def _check_replaceable(index: Path) -> None:
    if index.exists() and _SIGNATURE in index.read_bytes()[:1000]:
        return
    for path in filter(Path.exists, (index, index.with_name(PAGES))):
        raise UsageError(f"{path} is not part of an earlier report; give another folder")


def _title(analysis: Analysis) -> str:
    paths = [os.path.abspath(file.path) for file in analysis.project.sources]
    return os.path.basename(os.path.commonpath(paths)) or "Loops"


def _sources(analysis: Analysis) -> list[str]:
    paths = [file.path for file in analysis.project.sources]
    if len(paths) <= _FILES_NAMED:
        return paths
    folders = dict.fromkeys(Path(path).parent for path in paths)
    return [str(folder) for folder in folders if not folders.keys() & folder.parents]


def _drawn(analysis: Analysis, ranked: list[Node], count: int) -> frozenset[int]:
    """A loop comes last if the one around it tells the same story, or is approved."""

    def tells_more(loop: Node) -> bool:
        around = [analysis.report(outer).verdict for outer in loop.enclosing_loops[-1:]]
        return not any(each.approved or each is analysis.report(loop).verdict for each in around)

    chosen = {loop.id for loop in islice(filter(tells_more, ranked), count)}
    others = (loop.id for loop in ranked if loop.id not in chosen)
    return frozenset((*chosen, *islice(others, count - len(chosen))))


def _pages(analysis: Analysis, ranked: list[Node]) -> list[Page]:
    """One for each file, and more for a file of very many loops. A routine is never split."""
    ranks = {loop: rank for rank, loop in enumerate(ranked, 1)}
    pages: list[Page] = []
    last = None
    for place, routine in enumerate(analysis.project.routines):
        if loops := analysis.loops(routine):
            file = routine.span.file
            if file is not last or len(pages[-1].ranks) >= _LOOPS_A_PAGE:
                stem = re.sub(r"[^a-z0-9]+", "-", os.path.basename(file.path).lower())[:60]
                pages.append(Page(f"file-{len(pages) + 1}-{stem}.html", {}, []))
            pages[-1].ranks.update((loop.id, ranks[loop]) for loop in loops)
            pages[-1].routines.append(place)
            last = file
    return pages


def _write_pages(
    analysis: Analysis, style: Style, pages: list[Page], jobs: int | None, progress: Progress | None
) -> list[Row]:
    tasks = [pages[at : at + _PAGES_A_TASK] for at in range(0, len(pages), _PAGES_A_TASK)]
    total = sum(len(page.ranks) for page in pages)
    rows: list[Row] = []
    with closing(spread(analysis, partial(_write_some, style), tasks, jobs)) as results:
        for some in results:
            rows += some
            if progress:
                progress(len(rows), total)
    return rows


def _write_some(style: Style, analysis: Analysis, pages: list[Page]) -> list[Row]:
    return [row for page in pages for row in write_page(style, analysis, page)]
