"""A real run of the open program, as a background job."""

from collections.abc import Callable
from dataclasses import replace

from naraview.analysis.observed.files import save
from naraview.analysis.program import Analysis
from naraview.api.document.background.worker import Progress, Task
from naraview.errors import NaraViewError
from naraview.transforms.verify.settings import VerifyOptions

_STAGES = 5


def observe_for(
    analysis: Analysis,
    commands: VerifyOptions,
    path: str,
    receive: Callable[[str], None],
    complain: Callable[[str], None],
    task: Task,
) -> None:
    """Cancelling the task ends the build or the program."""
    from naraview.transforms.observe import ObserveOptions, observe

    def say(stage: str) -> None:
        done = task.progress.done + bool(task.progress.total)
        task.progress = Progress(stage, done, max(done, _STAGES))

    try:
        observation = observe(analysis, ObserveOptions(replace(commands, pause=task.pause)), say)
        task.pause()
        save(observation, path)
        task.send(receive, path)
    except NaraViewError as error:
        task.send(complain, str(error))
