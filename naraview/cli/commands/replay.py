"""`naraview replay`"""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from naraview.cli.figures import FigureOptions
from naraview.cli.fleng_options import RunOptions, Strategies, goal_meter, read_fleng
from naraview.cli.sources import progress_meter
from naraview.cli.terminal import say
from naraview.errors import NaraViewError, UsageError

if TYPE_CHECKING:
    from naraview.api.fleng.replay import Replay


def replay(
    file: str,
    /,
    *more: str,
    strategy: Strategies = (),
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    at: float | None = None,
    window: str | None = None,
    clause: int | None = None,
    seconds: float = 10,
    fps: float = 20,
    orbit: Annotated[float, Parameter(allow_leading_hyphen=True)] = 0,
    figure: FigureOptions | None = None,
    run: RunOptions | None = None,
) -> int:
    """Watch a Fleng program run on the lattice of a PIE64.

    Parameters
    ----------
    file
        A program, or a recording that simulate --record wrote.
    more
        More modules of the program, or more recordings to race.
    output
        An .mp4 or .gif film, time steps for ParaView (.pvsm or .pvd), or any other type that
        render writes for a still. Without it, a window.
    at
        The cycle of a still; by default, half way through the shortest run.
    window
        The cycles that a film covers, as 0:500.
    clause
        Write only the traffic of the clause that starts on this line.
    seconds
        The length of a film.
    fps
        Frames a second.
    orbit
        Degrees that the camera turns during a film.
    """
    from naraview.api.fleng.replay import FILMS, Replay, frame_count
    from naraview.api.fleng.reports import fault_lines
    from naraview.engine.exports import TIMED
    from naraview.simulator.recordings import is_recording

    figure, run, paths = figure or FigureOptions(), run or RunOptions(), (file, *more)
    if is_recording(file) and (strategy or run != RunOptions()):
        raise UsageError(f"{file} is a recording, so it takes no strategy, goal or machine setting")
    if output is None:
        if (at, window, clause) != (None, None, None):
            raise UsageError("--at, --window and --clause go with -o; the window has its controls")
        _open_window(paths, strategy, figure, run)
        return 0
    count, span = frame_count(seconds, fps), _cycles(window) if window else None
    is_film = output.suffix.lower() in FILMS
    if at is not None if is_film or output.suffix.lower() in TIMED else span:
        raise UsageError("--at is for a still, and --window for a film")
    if is_recording(file):
        played = Replay(*paths)
    else:
        with goal_meter() as progress:
            program = read_fleng(*paths)
            played = program.replay(run.goal, strategy, progress=progress, **run.settings())
    figure = replace(figure, size=figure.size or "x".join(map(str, played.size)))
    clauses = [] if clause is None else played.clauses_at(clause)
    if is_film:
        _film(played, output, count, fps, figure, window=span, orbit=orbit, clauses=clauses)
    else:
        figure.save(
            played.figure(at, clauses=clauses), output, played.moments(count, span, clauses)
        )
    faults = [line for each in played.runs for line in fault_lines(each)]
    for line in faults:
        say(line)
    return NaraViewError.exit_status if faults else 0


def _cycles(text: str) -> tuple[int, int]:
    ends = re.fullmatch(r"(\d{1,15}):(\d{1,15})", text.replace(" ", ""))
    if not ends or int(ends[1]) >= int(ends[2]):
        raise UsageError(f"cannot read --window {text}: write it as 0:500")
    return int(ends[1]), int(ends[2])


def _film(
    played: "Replay", path: Path, count: int, fps: float, figure: FigureOptions, **film: Any
) -> None:
    from naraview.engine.video import write_frames

    with figure.viewer(played.figure(0)) as viewer:
        progress = progress_meter("Drawing frames")
        frames = played.frames(viewer, count, dress=figure.apply, progress=progress, **film)
        write_frames(path, frames, fps)
    say(f"Wrote {path}: {count} frames")


def _open_window(
    paths: tuple[str, ...], strategies: tuple[str, ...], figure: FigureOptions, run: RunOptions
) -> None:
    from naraview.workbench import application
    from naraview.workbench.fleng.workspace import ReplayWorkspace

    goal = "" if run.goal == RunOptions.goal else run.goal
    make = partial(
        ReplayWorkspace,
        paths,
        goal=goal,
        strategies=strategies,
        settings=run.settings(),
        dress=figure.apply,
    )
    application.run(lambda shell: shell.adopt(make, paths), theme=figure.theme)
