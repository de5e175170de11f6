"""Which files are Fleng's business."""

import os

from naraview.frontends.fleng.reader import SUFFIXES
from naraview.simulator.recordings import is_recording


def is_program(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(SUFFIXES)


def is_replayable(path: str | os.PathLike[str]) -> bool:
    return is_program(path) or is_recording(path)
