"""Which files are Fleng programs, and which hold runs to replay."""

import os

from naraview.frontends.fleng.reader import SUFFIXES
from naraview.runs.formats import is_trace
from naraview.simulator.recordings import is_recording


def is_program(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(SUFFIXES)


def is_stored_run(path: str | os.PathLike[str]) -> bool:
    return is_recording(path) or is_trace(path)


def is_replayable(path: str | os.PathLike[str]) -> bool:
    return is_program(path) or is_stored_run(path)
