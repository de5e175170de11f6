"""The scene description itself, as JSON."""

from pathlib import Path

from naraview.engine.exports import Job
from naraview.scenes.files import dumps


def write(job: Job, path: Path) -> None:
    path.write_text(dumps(job.state.as_figure()), encoding="ascii")
