"""Runs one shell command within limits, and leaves no process behind."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from naraview.errors import NaraViewError
from naraview.frontends.source import decode

MAX_OUTPUT_BYTES = 2**28
_FRAME = re.compile(r"#\d+ +0x|\tat ")
"""Of a backtrace, which would push the cause out of sight."""
_HINTS = {
    "Segmentation fault": "If it needs a larger stack, run `ulimit -s unlimited` and try again",
    "/dev/tty": "It has no terminal. To give it one, run it as: script -qec 'COMMAND' /dev/null",
    "between actual argument": "For such calls, gfortran needs -fallow-argument-mismatch",
}


class Finished(NamedTuple):
    status: int | None
    """None if it ran past the time limit."""
    seconds: float
    output: dict[str, bytes]
    complaint: str
    """The end of what it printed, errors last."""

    @property
    def failure(self) -> str:
        if self.status is None:
            return f"ran past the time limit of {self.seconds:.0f} s"
        killed = self.status < 0 and signal.strsignal(-self.status)
        return f"{f'died ({killed})' if killed else f'exited with {self.status}'}{self.complaint}"


def execute(
    command: str,
    folder: Path,
    variables: dict[str, str],
    time_limit: float,
    pause: Callable[[], None] = lambda: None,
) -> Finished:
    """`pause` is called while it runs, and may end it by raising."""
    with tempfile.TemporaryDirectory() as streams:
        out, err = Path(streams, "out"), Path(streams, "err")
        started, status = time.perf_counter(), None
        with out.open("wb") as stdout, err.open("wb") as stderr:
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=folder,
                env=os.environ | variables | {"PWD": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            status = _wait(process, started + time_limit, (out, err), pause)
        finally:
            seconds = time.perf_counter() - started
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        printed = read_output(out)
        last = decode(printed[-1000:] + read_output(err)[-8000:]).splitlines()
    telling = [line for line in last if line.strip() and not _FRAME.match(line)]
    complaint = "".join(f"\n  {line}" for line in telling[-12:])
    complaint += "".join(f"\n{hint}" for sign, hint in _HINTS.items() if sign in complaint)
    return Finished(status, seconds, {"standard output": printed}, complaint)


def _wait(
    process: "subprocess.Popen[bytes]",
    deadline: float,
    streams: tuple[Path, ...],
    pause: Callable[[], None],
) -> int | None:
    while process.poll() is None and time.perf_counter() < deadline:
        for path in streams:
            _check_size(path)
        pause()
        time.sleep(0.002)
    return process.returncode


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_OUTPUT_BYTES:
        raise NaraViewError(f"a run wrote over {MAX_OUTPUT_BYTES >> 20} MiB; try a smaller input")


def read_output(path: Path) -> bytes:
    _check_size(path)
    return path.read_bytes()
