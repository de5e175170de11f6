"""`naraview replay`"""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from naraview.cli.figures import FigureOptions
from naraview.cli.fleng_options import RunOptions, Strategies, goal_meter, read_fleng
from naraview.cli.sources import progress_meter
from naraview.cli.terminal import say
from naraview.errors import NaraViewError, UsageError

if TYPE_CHECKING:
    from naraview.api.replay import Replay


def replay(
    file: str,
    /,
    *more: str,
    strategy: Strategies = (),
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    view: Literal["lattice", "timeline"] = "lattice",
    at: str | None = None,
    window: str | None = None,
    clause: Annotated[str | None, Parameter(name=["--clause", "--line"])] = None,
    seconds: float = 10,
    fps: float = 20,
    orbit: Annotated[float, Parameter(allow_leading_hyphen=True)] = 0,
    figure: FigureOptions | None = None,
    run: RunOptions | None = None,
) -> int:
    """Watch a run of a Fleng, MPI or OpenMP program, on a lattice or a timeline.

    Parameters
    ----------
    file
        A Fleng program, a recording of one, a run that observe stored, or an .otf2 trace.
    more
        More modules of the program, or more runs to race.
    output
        An .mp4 or .gif film, time steps for ParaView (.pvsm or .pvd), NAME.trace.json for
        Perfetto, or any other type that render writes for a still. Without it, a window.
    view
        The units at one moment, or a row for each through time.
    at
        The time of a still: cycles, steps, or for MPI as 1.5s or 20ms. By default, half way.
    window
        The time that a film or a timeline covers, as 0:500 or 1s:1.2s.
    clause
        Write only the traffic of the clause or the call at this LINE or FILE:LINE.
    seconds
        The length of a film.
    fps
        Frames a second.
    orbit
        Degrees that the camera turns during a film.
    """
    from naraview.api.fleng.extensions import is_stored_run
    from naraview.api.fleng.reports import fault_lines
    from naraview.api.replay import FILMS, PERFETTO, Replay, frame_count
    from naraview.engine.exports import TIMED

    figure, run, paths = figure or FigureOptions(), run or RunOptions(), (file, *more)
    if is_stored_run(file) and (strategy or run != RunOptions()):
        raise UsageError(f"{file} is a recording, so it takes no strategy, goal or machine setting")
    if output is None:
        if (at, window, clause) != (None, None, None):
            raise UsageError(
                "--at, --window and --clause need -o; in the window, use its own controls"
            )
        _open_window(paths, strategy, view, figure, run)
        return 0
    count, is_film = frame_count(seconds, fps), output.suffix.lower() in FILMS
    is_timed = is_film or output.suffix.lower() in TIMED
    if at is not None if is_timed else window and view == "lattice":
        raise UsageError("--at is for a still, and --window for a film or a timeline")
    if is_stored_run(file):
        played = Replay(*paths)
    else:
        with goal_meter() as progress:
            program = read_fleng(*paths)
            played = program.replay(run.goal, strategy, progress=progress, **run.settings())
    figure = replace(figure, size=figure.size or "x".join(map(str, played.size_of(view))))
    shown: dict[str, Any] = {"view": view, "window": _window(played, window) if window else None}
    shown["clauses"] = [] if clause is None else played.clauses_at(*_place(clause))
    if output.name.lower().endswith(PERFETTO):
        played.save(output)
    elif is_film:
        _film(played, output, count, fps, figure, orbit, shown)
    else:
        still = played.figure(None if at is None else _time(played, at), **shown)
        figure.save(still, output, played.moments(count, **shown))
    faults = [line for each in played.runs if played.kind == "fleng" for line in fault_lines(each)]
    for line in faults:
        say(line)
    return NaraViewError.exit_status if faults else 0


def _time(played: "Replay", text: str) -> float:
    from naraview.runs.model import SECONDS

    sizes = {"": SECONDS["s"], "us": SECONDS["µs"], **SECONDS} if played.kind == "mpi" else {"": 1}
    found = re.fullmatch(r"(-?\d*\.?\d+\.?(?:e[-+]?\d{1,2})?)(\D*)", text.replace(" ", ""))
    if not found or found[2] not in sizes:
        example = "1.5s or 20ms" if played.kind == "mpi" else "500"
        raise UsageError(f"cannot read the time '{text}': write it as {example}")
    return float(found[1]) * sizes[found[2]]


def _window(played: "Replay", text: str) -> tuple[float, float]:
    times = [_time(played, end) for end in text.split(":")]
    if len(times) != 2 or times[0] >= times[1]:
        raise UsageError(
            f"cannot read --window {text}: write the first time and the last, as 0:500"
        )
    return times[0], times[1]


def _place(text: str) -> tuple[int, str | None]:
    file, _, line = text.rpartition(":")
    if not re.fullmatch(r"\d{1,9}", line):
        raise UsageError(f"cannot read '{text}': write LINE or FILE:LINE")
    return int(line), file or None


def _film(
    played: "Replay",
    path: Path,
    count: int,
    fps: float,
    figure: FigureOptions,
    orbit: float,
    shown: dict[str, Any],
) -> None:
    from naraview.engine.video import write_frames

    with figure.viewer(played.figure(0, **shown)) as viewer:
        progress = progress_meter("Drawing frames")
        frames = played.frames(
            viewer, count, dress=figure.apply, progress=progress, orbit=orbit, **shown
        )
        write_frames(path, frames, fps)
    say(f"Wrote {path}: {count} frames")


def _open_window(
    paths: tuple[str, ...],
    strategies: tuple[str, ...],
    view: str,
    figure: FigureOptions,
    run: RunOptions,
) -> None:
    from naraview.runs.formats import is_trace
    from naraview.workbench import application
    from naraview.workbench.fleng.workspace import FlengWorkspace
    from naraview.workbench.replay.traces import TraceWorkspace

    shown: dict[str, Any] = {"view": view, "dress": figure.apply}
    goal = "" if run.goal == RunOptions.goal else run.goal
    running: dict[str, Any] = {"goal": goal, "strategies": strategies, "settings": run.settings()}
    kind, options = (TraceWorkspace, {}) if is_trace(paths[0]) else (FlengWorkspace, running)
    make = partial(kind, paths, **shown, **options)
    application.run(lambda shell: shell.adopt(make, paths), theme=figure.theme)
