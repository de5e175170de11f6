"""Recorded runs, side by side on one clock."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from naraview.api.players import MachinePlayer, Source, players_of, runs_in
from naraview.errors import UsageError
from naraview.names import unknown
from naraview.runs.model import MOST_RUNS
from naraview.runs.perfetto import save_trace
from naraview.scenes.model import Figure, Scene, Sheet
from naraview.scenes.views.runs.lattice import MOST_MESSAGES
from naraview.simulator.chrome_trace import save_chrome_trace

if TYPE_CHECKING:
    from PIL import Image

    from naraview.engine.viewer import Viewer

FILMS = (".mp4", ".gif")
SECONDS, FPS = 10.0, 20.0
_HELD_SHARE = 0.1
VIEWS = ("lattice", "timeline")
PERFETTO = ".trace.json"
Window = tuple[float, float]


class Replay:
    """One run, or a race of several: each a recorded `Run`, or the path of a recording or trace.

    Times are cycles for Fleng, nanoseconds for MPI, and steps for a model of threads.

    >>> naraview.Replay(fleng.simulate("fib(5,R)", record=True)).save("run.svg", time=100)
    """

    def __init__(self, *runs: Source) -> None:
        self.runs: list[Any] = [run for each in runs[: MOST_RUNS + 1] for run in runs_in(each)]
        if not 0 < len(self.runs) <= MOST_RUNS:
            raise UsageError(f"a replay shows from 1 to {MOST_RUNS} runs")
        self.players = players_of(self.runs)
        self.kind = self.players[0].kind
        self.makespan: int = max(run.makespan for run in self.runs)
        names = {player.name for player in self.players}
        self._name = names.pop() if len(names) == 1 else ""
        self._titles = [p.variant if self._name else f"{p.name}, {p.variant}" for p in self.players]

    @property
    def size(self) -> tuple[int, int]:
        """Pixels that suit the number of runs."""
        return {1: (1280, 800), 2: (1440, 680), 3: (1800, 640)}.get(len(self.runs), (1600, 1100))

    def size_of(self, view: str) -> tuple[int, int]:
        """The pixels that a view gets unless you give a size.

        >>> width, height = replay.size_of("lattice")
        """
        if view == "lattice":
            return self.size
        each = 330 + min(self.players[0].trace.units, 7) * 70
        return 1400, min(each * len(self.runs), 2400)

    def clauses_at(self, line: int, file: str | None = None) -> list[int]:
        """The clauses, or the sites, of the first run that start on a line.

        >>> clauses = replay.clauses_at(4)
        """
        return self.players[0].sites_at(line, file)

    def figure(
        self,
        time: float | None = None,
        *,
        view: str = "lattice",
        window: Window | None = None,
        step: float = 0,
        clauses: Sequence[int] = (),
        most_messages: int = MOST_MESSAGES,
    ) -> Figure:
        """The lattice at a time, by default half way through the shortest run; or the timeline.

        `window` is the time that a timeline covers, and `step` that from frame to frame.
        `clauses` shows only their traffic.

        >>> replay.figure(view="timeline").save("timeline.svg")
        """
        if view not in VIEWS:
            raise UsageError(unknown("view of a run", view, VIEWS))
        parts = list(zip(self.players, self._titles, self.in_each_run(clauses), strict=True))
        if view == "timeline":
            first, last = self._within(window)
            span = first, max(last, first + 1)
            scenes = [p.timeline.scene(title, time, span, own) for p, title, own in parts]
            return self._together(scenes, columns=1, linked=False)
        time = min(run.makespan for run in self.runs) / 2 if time is None else time
        time = min(max(time, 0), self.makespan)
        scenes = [p.lattice.scene(title, time, step, own, most_messages) for p, title, own in parts]
        return self._together(scenes, len(scenes) if len(scenes) < 4 else 0, linked=True)

    def in_each_run(self, clauses: Sequence[int]) -> list[Sequence[int]]:
        """Each trace numbers its sites, so in the others of a race they go by their places.

        >>> replay.in_each_run([0])
        [[0]]
        """
        if self.kind == "fleng":
            return [clauses] * len(self.runs)
        wanted = {self.runs[0].sites[number] for number in clauses}
        return [[n for n, site in enumerate(run.sites) if site in wanted] for run in self.runs]

    def _together(self, scenes: list[Scene], columns: int, *, linked: bool) -> Figure:
        if len(scenes) == 1:
            return replace(scenes[0], title=f"{self._name} ({scenes[0].title})")
        return Sheet(tuple(scenes), columns, self._name, linked=linked)

    def _within(self, window: Window | None) -> Window:
        first, last = (min(max(end, 0), self.makespan) for end in window or (0, self.makespan))
        return first, last

    def frames(
        self,
        viewer: "Viewer",
        count: int,
        *,
        view: str = "lattice",
        window: Window | None = None,
        orbit: float = 0,
        clauses: Sequence[int] = (),
        dress: Callable[[Figure], Figure] = lambda figure: figure,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Iterator["Image.Image"]:
        """Pictures at even times, of which the last is held for a while.

        >>> pictures = replay.frames(viewer, 10)
        """
        moving, camera = max(2, round(count * (1 - _HELD_SHARE))), viewer.camera
        for index, (_, figure) in enumerate(self.moments(moving, window, clauses, view)):
            with viewer.changing(draw=False):
                viewer.set_scene(dress(figure))
                if orbit:
                    viewer.aim(camera._replace(azimuth=camera.azimuth + orbit * index / moving))
            yield (image := viewer.image())
            progress(index + 1, moving)
        yield from [image] * (count - moving)

    def moments(
        self,
        count: int,
        window: Window | None = None,
        clauses: Sequence[int] = (),
        view: str = "lattice",
    ) -> Iterator[tuple[float, Figure]]:
        """Even times through the run or a part of it, each with its picture.

        >>> times = [time for time, figure in replay.moments(3)]
        """
        first, last = self._within(window)
        step = (last - first) / (count - 1)
        for time in np.linspace(first, last, count).tolist():
            yield time, self.figure(time, view=view, window=window, step=step, clauses=clauses)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        view: str = "lattice",
        window: Window | None = None,
        seconds: float = SECONDS,
        fps: float = FPS,
        time: float | None = None,
        **viewing: Any,
    ) -> None:
        """Write a film, ParaView's time steps, a still at `time`, or Perfetto's NAME.trace.json.

        `viewing` is the Viewer's.

        >>> replay.save("still.svg", time=100)
        """
        if os.fspath(path).lower().endswith(PERFETTO):
            self._save_for_perfetto(path)
            return
        from naraview.engine.video import write_frames
        from naraview.engine.viewer import Viewer

        count, figure = frame_count(seconds, fps), self.figure(time, view=view, window=window)
        viewing.setdefault("size", self.size_of(view))
        with Viewer(figure, off_screen=True, **viewing) as viewer:
            if Path(path).suffix.lower() in FILMS:
                write_frames(path, self.frames(viewer, count, view=view, window=window), fps)
            else:
                viewer.save(path, moments=self.moments(count, window, view=view))

    def _save_for_perfetto(self, path: str | os.PathLike[str]) -> None:
        """Of a race, its last run."""
        if isinstance(player := self.players[-1], MachinePlayer):
            save_chrome_trace(player.run, path)
        else:
            save_trace(player.trace, path)


def frame_count(seconds: float, fps: float) -> int:
    if not (0 < seconds <= 3600 and 1 <= fps <= 120):
        raise UsageError("a film lasts up to 3600 seconds, at 1 to 120 frames a second")
    return max(2, round(seconds * fps))
