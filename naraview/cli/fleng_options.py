"""What the commands on Fleng programs share."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from naraview.cli.terminal import say
from naraview.errors import UsageError
from naraview.simulator.machine import Limits, Machine

if TYPE_CHECKING:
    from naraview.api.fleng.program import FlengProgram
    from naraview.simulator.results import Progress

Strategy = Literal["naive", "naive-local", "annotated", "paper", "paper-inputs", "stream", "tuned"]
_USUAL_STRATEGY = "By default the file's own annotations if it has any, and stream if not."
OneStrategy = Annotated[Strategy | None, Parameter(help=_USUAL_STRATEGY)]
Strategies = Annotated[
    tuple[Strategy, ...],
    Parameter(help=f"{_USUAL_STRATEGY} Repeat to set several side by side.", show_default=False),
]
ProgramFile = Annotated[
    Path, Parameter(help="A program in Fleng (.fleng), Flat GHC (.ghc) or KL1 (.kl1).")
]
LinkedFile = Annotated[Path, Parameter(help="More modules of the program.")]
_PATIENCE_SECONDS = 1.0


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RunOptions:
    goal: str = "main"
    "What to run, such as main(10,R)."
    train: str | None = None
    "A smaller goal for the tuned strategy to train on."
    input: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    "A file for the program to read as its standard input; - is this command's."
    machine: Annotated[Machine, Parameter(name="*", group="Machine")] = field(
        default_factory=Machine
    )
    limits: Annotated[Limits, Parameter(name="*", group="Limits")] = field(default_factory=Limits)

    def settings(self) -> dict[str, Any]:
        """Keywords for the methods of a `FlengProgram`."""
        from naraview.frontends.fleng.reader import read_input

        text = "" if self.input is None else read_input(self.input)
        return {**asdict(self.machine), **asdict(self.limits), "train": self.train, "input": text}


def read_fleng(path: str | Path, *linked: str | Path) -> "FlengProgram":
    from naraview.api.fleng.program import load_fleng
    from naraview.simulator.recordings import is_recording

    if is_recording(path):
        raise UsageError(f"{path} is a recording, not a program: watch it with naraview replay")
    program = load_fleng(path, *linked)
    for warning in program.warnings:
        say(f"warning: {warning}")
    return program


@contextmanager
def goal_meter() -> "Iterator[Progress]":
    """Counts goals on a terminal's last line, once a run has taken a while."""
    due = time.monotonic() + _PATIENCE_SECONDS if sys.stderr.isatty() else float("inf")

    def show(goals: int) -> None:
        if time.monotonic() >= due:
            print(f"\x1b[KSimulated {goals:,} goals", end="\r", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if time.monotonic() >= due:
            sys.stderr.write("\x1b[K")
