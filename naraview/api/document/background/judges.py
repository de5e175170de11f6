"""Processes that judge loops on every core, so that the window's own thread stays free."""

import gc
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from naraview.analysis.program import Analysis
from naraview.analysis.survey import judge
from naraview.api.document.background.worker import Task
from naraview.frontends.ir import Routine

_WAIT_SECONDS = 0.02
_NICENESS = 10


class Judges:
    """Their reports go into the analysis. What they fail to judge is left to the caller."""

    def __init__(self, task: Task, analysis: Analysis, routines: Sequence[Routine]) -> None:
        self._analysis, self._owed = analysis, set(routines)
        self._waiting = deque(routines)
        context = multiprocessing.get_context("fork")
        self._results, outlet = context.Pipe(duplex=False)
        self._leader = context.Process(target=self._lead, args=(routines, outlet))
        # A fork copies locks and half-made summaries, so neither thread may be in mid-work.
        task.hand_over(self._leader.start)
        outlet.close()

    def owe(self, routine: Routine) -> bool:
        return routine in self._owed

    def receive(self) -> None:
        """Wait a moment for more reports."""
        try:
            if not self._results.poll(_WAIT_SECONDS):
                return
            count, results = self._results.recv()
        except (EOFError, OSError):
            self._owed.clear()
            return
        self._analysis.results.add(results)
        self._owed.difference_update(self._waiting.popleft() for _ in range(count))

    def dismiss(self) -> None:
        """The leader's own processes end with it."""
        if self._leader.pid:
            self._leader.kill()
            self._leader.join()
        self._results.close()

    def _lead(self, routines: Sequence[Routine], outlet: Connection) -> None:
        gc.freeze()  # the window's objects must not die here
        self._results.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        os.nice(_NICENESS)
        with suppress(Exception):  # the window meets the same fault, and reports it
            results = self._analysis.results
            mark = results.mark()
            for count in judge(self._analysis, routines):
                outlet.send((count, results.since(mark)))
                mark = results.mark()
