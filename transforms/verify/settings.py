"""What a user may set about a verification."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from naraview.errors import UsageError

REORDERED_TOLERANCE = 1e-5
MOST_THREADS = 1024


def usable_cores() -> int:
    """A batch job may have only some of a node's."""
    return len(os.sched_getaffinity(0))


@dataclass(frozen=True, slots=True)
class VerifyOptions:
    build: str | None = None
    """A shell command. For the result, its compilers get `-fopenmp`, unless it uses `$OPENMP`."""
    run: str | None = None
    root: str | None = None
    """The folder in whose copy the commands run."""
    against: str | None = None
    """That folder as it was before some edits, whose program then counts as the original."""
    threads: Sequence[int] = ()
    time_limit: float = 600.0
    """Seconds, for each build and each run."""
    tolerance: float | None = None
    """Relative. By default none, unless floating-point sums are reordered."""
    absolute_tolerance: float = 0.0
    """For results near zero, such as residuals."""
    binary_reals: int | None = None
    """The bytes of a real in binary files, which must otherwise be equal."""
    ignore: Sequence[str] = ()
    """Regular expressions for lines that may differ."""
    ignore_file: Sequence[str] = ()
    """Patterns, such as `*.log`, for written files that may differ."""
    pause: Callable[[], None] = field(default=lambda: None, repr=False)
    """Called again and again during each build and run, which it may end by raising."""

    def __post_init__(self) -> None:
        if self.build and not self.run:
            raise UsageError("--build needs --run, the command that runs what it builds")
        if not all(1 <= count <= MOST_THREADS for count in self.threads):
            raise UsageError(f"--threads must lie between 1 and {MOST_THREADS}")
        if not 0 < self.time_limit < 1e6:
            raise UsageError("--time-limit must be a positive number of seconds, below a million")
        if not 0 <= (self.tolerance or 0) < 1:
            raise UsageError("--tolerance must be at least 0, and below 1")
        if not 0 <= self.absolute_tolerance < 1e300:
            raise UsageError("--absolute-tolerance must be a number, and at least 0")
        if self.binary_reals not in (None, 4, 8):
            raise UsageError("--binary-reals must be 4 or 8")
        if not all(PurePath(pattern).parts for pattern in self.ignore_file):
            raise UsageError("--ignore-file takes a file's name, or a pattern such as '*.log'")
        for pattern in self.ignore:
            try:
                re.compile(pattern)
            except re.error as error:
                raise UsageError(
                    f"--ignore '{pattern}' is not a regular expression: {error}"
                ) from None

    @property
    def thread_counts(self) -> list[int]:
        """Five divides few loops evenly."""
        return sorted(set(self.threads or (1, 2, 5, usable_cores())))
