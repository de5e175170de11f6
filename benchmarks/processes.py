"""What a whole process costs."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import NamedTuple

NARAVIEW = (sys.executable, "-m", "naraview")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode


class Cost(NamedTuple):
    seconds: float
    """Of CPU time, with that of its children."""
    wall_seconds: float
    megabytes: int
    status: int
    out: str
    err: str


def measure(command: Sequence[str], folder: str) -> Cost:
    with (
        tempfile.TemporaryFile("w+", errors="replace") as out,
        tempfile.TemporaryFile("w+", errors="replace") as err,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024
        return Cost(seconds, wall, megabytes, process.returncode, out.read(), err.read())
