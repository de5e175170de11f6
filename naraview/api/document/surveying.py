"""Fills the listing in the background, always beginning with the file that the user looks at."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial

from naraview.analysis.program import Analysis
from naraview.analysis.survey import ROUTINES_A_TASK, is_judged
from naraview.analysis.workers import WORTH_FORKING
from naraview.api.document.background.computing import compute
from naraview.api.document.background.judges import Judges
from naraview.api.document.background.worker import Task
from naraview.api.document.listing import Row
from naraview.frontends.ir import Routine

_BATCH_SECONDS = 1.0


def survey(
    task: Task,
    analysis: Analysis,
    paths: Iterable[str],
    wanted: Callable[[], str | None],
    receive: Callable[[dict[str, list[Row]], set[str]], None],
) -> None:
    """`receive` gets the rows of some files, and the paths of those that are not finished."""
    left = {path: deque[Routine]() for path in sorted(paths, key=lambda path: path != wanted())}
    for routine in analysis.project.routines:
        left.get(routine.span.file.path, deque()).append(routine)
    rows: dict[str, list[Row]] = {path: [] for path in left}
    grown, due = set[str](), time.monotonic() + _BATCH_SECONDS
    judges, asked = None, False
    with ExitStack() as stack:
        while left:
            task.pause(len(rows) - len(left), len(rows))
            here = wanted() or ""
            is_urgent = here in left and len(left[here]) <= ROUTINES_A_TASK
            path = here if is_urgent else next(iter(left))
            if not (is_urgent or asked):
                unjudged, asked = list(_unjudged(task, analysis, left.values())), True
                if len(unjudged) >= WORTH_FORKING:
                    stack.callback((judges := Judges(task, analysis, unjudged)).dismiss)
            elif judges and not is_urgent and left[path] and judges.owe(left[path][0]):
                judges.receive()
            else:
                rows[path] += _rows(task, analysis, left[path].popleft()) if left[path] else []
                grown.add(path)
                if not left[path]:
                    del left[path]
            if grown and (
                time.monotonic() > due or not left or (here in grown and here not in left)
            ):
                task.send(receive, {one: rows[one].copy() for one in grown}, left.keys() & grown)
                grown, due = set(), time.monotonic() + _BATCH_SECONDS
    analysis.store()


def _unjudged(task: Task, analysis: Analysis, files: Iterable[deque[Routine]]) -> Iterator[Routine]:
    for routine in (routine for routines in files for routine in routines):
        task.pause()
        if not compute(task, partial(is_judged, analysis, routine), analysis):
            yield routine


def _rows(task: Task, analysis: Analysis, routine: Routine) -> list[Row]:
    path, root = routine.span.file.path, analysis.htg(routine)
    rows = [Row(path, root)]
    compute(task, partial(is_judged, analysis, routine), analysis)  # takes over what an edit left
    for loop in root.loops():
        try:
            rows.append(Row(path, loop, compute(task, partial(analysis.report, loop), analysis)))
        except Exception as fault:  # one loop must not keep the rest from the list
            task.complain(fault)
    return rows
