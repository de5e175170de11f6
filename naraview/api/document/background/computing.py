"""Work on an analysis that the user can cancel or overtake, however long one loop takes."""

from collections.abc import Callable
from typing import TypeVar

from naraview.analysis.program import Analysis
from naraview.api.document.background.worker import Task
from naraview.errors import NaraViewError

Result = TypeVar("Result")


def compute(task: Task, work: Callable[[], Result], *analyses: Analysis) -> Result:
    """`analyses` are those that the work asks."""

    def forget_unfinished_work() -> None:
        for analysis in analyses:
            analysis.forget_work()

    try:
        return task.compute(work, forget_unfinished_work)
    except Exception as fault:
        if not isinstance(fault, NaraViewError):
            forget_unfinished_work()
        raise
