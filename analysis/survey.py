"""The reports of all a project's loops, worked out in one process or in several."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from naraview.analysis.program import Analysis
from naraview.analysis.verdict import LoopReport
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import Progress, load_project

ROUTINES_A_TASK = 40
"""Neighbours in a folder tend to share callees, whose summaries each process makes for itself."""
WORTH_FORKING = 200
"""Routines."""

Sources = tuple[tuple[str, ...], ReadOptions]
_loaded: dict[Sources, Analysis] = {}


def survey(
    analysis: Analysis,
    sources: Sources,
    jobs: int | None = None,
    progress: Progress | None = None,
    backend: str = "multiprocessing",
) -> list[LoopReport]:
    """`jobs` of 0 is one for each core; None decides by the project's size.

    A forked process inherits `analysis`. Any other joblib backend, such as `dask`, reads
    `sources` once in each worker.
    """
    total = len(analysis.project.routines)
    if jobs is None:
        jobs = 0 if total >= WORTH_FORKING or backend != "multiprocessing" else 1
    tasks = [range(at, min(at + ROUTINES_A_TASK, total)) for at in range(0, total, ROUTINES_A_TASK)]
    reports: list[LoopReport] = []
    _loaded[sources] = analysis
    try:
        with _few_collections():
            for task, some in zip(tasks, _results(sources, tasks, jobs, backend), strict=True):
                reports += some
                if progress:
                    progress(task.stop, total)
    finally:
        del _loaded[sources]
    return reports


def _results(
    sources: Sources, tasks: Sequence[range], jobs: int, backend: str
) -> Iterator[list[LoopReport]]:
    if jobs == 1:
        yield from (_reports(sources, task) for task in tasks)
    elif backend == "multiprocessing":
        import multiprocessing
        import signal
        from functools import partial

        quiet = (signal.SIGINT, signal.SIG_IGN)  # the parent ends the pool on Ctrl-C
        with multiprocessing.get_context("fork").Pool(jobs or None, signal.signal, quiet) as pool:
            yield from pool.imap(partial(_reports, sources), tasks)
    else:
        from joblib import Parallel, delayed

        parallel = Parallel(jobs or -1, backend, return_as="generator")
        yield from parallel(delayed(_reports)(sources, task) for task in tasks)


def _reports(sources: Sources, task: range) -> list[LoopReport]:
    if sources not in _loaded:
        _loaded.clear()
        _loaded[sources] = Analysis(load_project(*sources))
    analysis = _loaded[sources]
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
