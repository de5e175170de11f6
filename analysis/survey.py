"""The reports of all a project's loops."""

import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager

from naraview.analysis.program import Analysis
from naraview.analysis.verdict import LoopReport
from naraview.analysis.workers import Workers, spread
from naraview.frontends.project import Progress

ROUTINES_A_TASK = 40
"""Neighbours in a folder tend to share callees, whose summaries each process makes for itself."""


def survey(
    analysis: Analysis, workers: Workers = None, progress: Progress | None = None
) -> list[LoopReport]:
    total = len(analysis.project.routines)
    tasks = [range(at, min(at + ROUTINES_A_TASK, total)) for at in range(0, total, ROUTINES_A_TASK)]
    reports: list[LoopReport] = []
    with _few_collections(), closing(spread(analysis, _reports, tasks, workers)) as results:
        for task, some in zip(tasks, results, strict=True):
            reports += some
            if progress:
                progress(task.stop, total)
    return reports


def _reports(analysis: Analysis, task: range) -> list[LoopReport]:
    routines = analysis.project.routines[task.start : task.stop]
    return [analysis.report(loop) for routine in routines for loop in analysis.loops(routine)]


@contextmanager
def _few_collections() -> Iterator[None]:
    # Most of what the analysis makes stays in use until it trims its caches, and collects then.
    was_collecting = gc.isenabled()
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        gc.freeze()  # or the next collection would look through all that was made
        if was_collecting:
            gc.enable()
