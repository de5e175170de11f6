"""A real run of a program, from Python."""

import os
from collections.abc import Sequence

from naraview.analysis.observed.files import save
from naraview.api.program import Loop, Program
from naraview.transforms.observe import observing
from naraview.transforms.verify import VerifyOptions


def observe(
    program: Program,
    output: str | os.PathLike[str] | None = None,
    *,
    build: str | None = None,
    run: str | None = None,
    root: str | None = None,
    time_limit: float = 600,
    loops: Sequence[Loop] = (),
    watch: observing.Watching = "unknown",
    threads: int = 0,
    schedules: Sequence[str] = (),
    apply: Sequence[str] = (),
) -> list[str]:
    """Build and run a copy of the program, as `naraview observe` does, and give its notes.

    From then on the program's reports and views go by that run. `output` also stores it,
    and `Replay(output)` then shows its MPI ranks or its `threads`.

    >>> program = naraview.load(naraview.example("gauss.f"))
    >>> notes = naraview.observe(program)
    >>> program.loops[0].report.observed.entries
    1
    """
    commands = VerifyOptions(build, run, root, time_limit=time_limit)
    options = observing.ObserveOptions(
        commands, watch, [loop.node for loop in loops], None, threads, schedules, apply
    )
    observation = observing.observe(program.analysis, options)
    if output is not None:
        save(observation, output)
    program.analysis.use(observation)
    return list(observation.notes)
