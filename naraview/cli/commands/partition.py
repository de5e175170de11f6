"""`naraview partition`"""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from naraview.cli.fleng_options import (
    LinkedFile,
    OneStrategy,
    ProgramFile,
    RunOptions,
    goal_meter,
    read_fleng,
)
from naraview.cli.terminal import say, show
from naraview.errors import UsageError
from naraview.files import write_bytes
from naraview.frontends.source import encode


def partition(
    file: ProgramFile,
    /,
    *linked: LinkedFile,
    strategy: OneStrategy = None,
    modes: bool = False,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    run: RunOptions | None = None,
) -> None:
    """Annotate a Fleng program with where its goals and variables go.

    Parameters
    ----------
    modes
        Put each predicate's modes in a comment at the top.
    output
        A file to write in place of standard output.
    """
    run, program = run or RunOptions(), read_fleng(file, *linked)
    if output and output.exists() and any(output.samefile(f.path) for f in program.core.files):
        raise UsageError(f"{output} is a source, and would lose its comments: name another file")
    for conflict in program.mode_conflicts:
        say(f"warning: {conflict}")
    with goal_meter() as progress:
        text = program.partition(strategy, run.goal, progress=progress, **run.settings())
    if modes:
        text = "".join(f"% mode {each}\n" for each in program.modes.values()) + "\n" + text
    if output:
        write_bytes(output, encode(text))
    elif sys.stdout.isatty():
        show(text.rstrip())
    else:
        sys.stdout.buffer.write(encode(text))
