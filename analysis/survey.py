"""The reports of all a project's loops."""

from collections.abc import Generator, Sequence
from contextlib import closing

from naraview.analysis.program import Analysis
from naraview.analysis.verdict import LoopReport
from naraview.analysis.workers import Workers, spread
from naraview.frontends.ir import Routine
from naraview.frontends.project import Progress

ROUTINES_A_TASK = 40
"""Neighbours in a folder tend to share callees, whose summaries each process makes for itself."""


def survey(
    analysis: Analysis, workers: Workers = None, progress: Progress | None = None
) -> list[LoopReport]:
    routines = analysis.project.routines
    reports: list[LoopReport] = []
    with closing(batches(analysis, routines, workers)) as results:
        for done, some in enumerate(results, 1):
            reports += some
            if progress:
                progress(min(done * ROUTINES_A_TASK, len(routines)), len(routines))
    return reports


def batches(
    analysis: Analysis, routines: Sequence[Routine], workers: Workers = None
) -> Generator[list[LoopReport], None, None]:
    """The reports of ROUTINES_A_TASK routines at a time, in order."""
    place_of = {routine: place for place, routine in enumerate(analysis.project.routines)}
    places = [place_of[routine] for routine in routines]
    tasks = [places[at : at + ROUTINES_A_TASK] for at in range(0, len(places), ROUTINES_A_TASK)]
    return spread(analysis, _reports, tasks, workers)


def _reports(analysis: Analysis, places: list[int]) -> list[LoopReport]:
    routines = [analysis.project.routines[place] for place in places]
    reports = []
    for loop in (loop for routine in routines for loop in analysis.loops(routine)):
        reports.append(analysis.report(loop))
        analysis.summaries.collect()
    return reports
