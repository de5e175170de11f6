"""The reports of all a project's loops."""

import gc
from contextlib import closing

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
    with closing(spread(analysis, _reports, tasks, workers)) as results:
        for task, some in zip(tasks, results, strict=True):
            reports += some
            if progress:
                progress(task.stop, total)
    return reports


def _reports(analysis: Analysis, task: range) -> list[LoopReport]:
    routines = analysis.project.routines[task.start : task.stop]
    reports = [analysis.report(loop) for routine in routines for loop in analysis.loops(routine)]
    if analysis.effects.has_dropped:
        analysis.effects.has_dropped = False
        gc.collect()
    return reports
