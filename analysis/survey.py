"""The reports of all a project's loops."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import accumulate

from naraview.analysis.program import Analysis
from naraview.analysis.verdict import LoopReport
from naraview.analysis.workers import WORTH_FORKING, Workers, few_collections, spread
from naraview.frontends.ir import Routine
from naraview.frontends.project import Progress

ROUTINES_A_TASK = 40
"""Neighbours in a folder tend to share callees, whose summaries each process makes for itself."""


@few_collections()
def survey(
    analysis: Analysis, workers: Workers = None, progress: Progress | None = None
) -> list[LoopReport]:
    routines = [each for each in analysis.project.routines if not is_judged(analysis, each)]
    if workers is None:
        workers = 0 if len(routines) >= WORTH_FORKING else 1
    with closing(judge(analysis, routines, workers)) as counts:
        for done in accumulate(counts):
            if progress:
                progress(done, len(routines))
    reports = list(map(analysis.report, analysis.loops()))
    analysis.regions()
    analysis.store()
    return reports


def is_judged(analysis: Analysis, routine: Routine) -> bool:
    return all(map(analysis.is_judged, analysis.loops(routine)))


def judge(
    analysis: Analysis, routines: Sequence[Routine], workers: Workers = None
) -> Generator[int, None, None]:
    """Adds their reports to the analysis, in order, and tells how many routines each step does."""
    place_of = {routine: place for place, routine in enumerate(analysis.project.routines)}
    places = [place_of[routine] for routine in routines]
    tasks = [places[at : at + ROUTINES_A_TASK] for at in range(0, len(places), ROUTINES_A_TASK)]
    return spread(analysis, _judge, tasks, workers)


def _judge(analysis: Analysis, places: list[int]) -> int:
    for place in places:
        for loop in analysis.loops(analysis.project.routines[place]):
            analysis.report(loop)
            analysis.summaries.collect()
    return len(places)
