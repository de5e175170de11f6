"""Recorded runs, side by side on one clock."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from naraview.errors import UsageError
from naraview.scenes.model import Figure, Sheet
from naraview.scenes.views.fleng.lattice import MOST_MESSAGES, Lattice
from naraview.simulator.events import LOAD, SUSPENDED
from naraview.simulator.history import History
from naraview.simulator.recordings import load_recording
from naraview.simulator.results import Run

if TYPE_CHECKING:
    from PIL import Image

    from naraview.engine.viewer import Viewer

FILMS = (".mp4", ".gif")
SECONDS, FPS = 10.0, 20.0
MOST_RUNS = 9
_HELD_SHARE = 0.1
_RULES = {
    "naive": ": any goal goes anywhere",
    "naive-local": ": built-ins stay",
    "paper": ": a branch to an IU",
    "stream": ": only heavy goals move",
}


class Replay:
    """One run, or a race of several. A run is a recorded `Run` or the path of a recording."""

    def __init__(self, *runs: Run | str | os.PathLike[str]) -> None:
        if not 0 < len(runs) <= MOST_RUNS:
            raise UsageError(f"a replay shows from 1 to {MOST_RUNS} runs")
        self.runs = [each if isinstance(each, Run) else load_recording(each) for each in runs]
        self.histories = [History(run) for run in self.runs]
        self.makespan = max(run.makespan for run in self.runs)
        peak = max(int(h.log.samples[:, :, [LOAD, SUSPENDED]].max()) for h in self.histories)
        self._lattices = [Lattice(history, peak) for history in self.histories]
        self._names = [f"{Path(run.file).name}: {run.goal}" for run in self.runs]
        self._titles = [self._title(run) for run in self.runs]

    def _title(self, run: Run) -> str:
        """The strategy, and whatever else tells this run from the others."""
        settings = vars(run.machine)
        differing = [k for k in settings if len({vars(r.machine)[k] for r in self.runs}) > 1]
        name = [self._names[self.runs.index(run)]] * (len(set(self._names)) > 1)
        strategy = run.strategy + (_RULES.get(run.strategy, "") if len(self.runs) > 1 else "")
        return ", ".join([*name, strategy, *(f"{k} {settings[k]}" for k in differing)])

    @property
    def size(self) -> tuple[int, int]:
        """Pixels that suit the number of runs."""
        return {1: (1280, 800), 2: (1440, 680), 3: (1800, 640)}.get(len(self.runs), (1600, 1100))

    def clauses_at(self, line: int) -> list[int]:
        """The numbers of the clauses that start on a line of the first run's file."""
        run = self.runs[0]
        if found := [h.clause for h in run.heads if (h.file, h.line) == (run.file, line)]:
            return found
        raise UsageError(f"no clause starts at {run.file}:{line}")

    def figure(
        self,
        time: float | None = None,
        *,
        step: float = 0,
        clauses: Sequence[int] = (),
        most_messages: int = MOST_MESSAGES,
    ) -> Figure:
        """The picture at a cycle; by default, half way through the shortest run.

        `step` is the cycles from frame to frame, and `clauses` shows only their traffic.
        """
        time = min(run.makespan for run in self.runs) / 2 if time is None else time
        time = min(max(time, 0), self.makespan)
        scenes = [
            lattice.scene(title, time, step, clauses, most_messages)
            for lattice, title in zip(self._lattices, self._titles, strict=True)
        ]
        name = self._names[0] if len(set(self._names)) == 1 else ""
        if len(scenes) == 1:
            return replace(scenes[0], title=f"{name} ({scenes[0].title})")
        return Sheet(tuple(scenes), len(scenes) if len(scenes) < 4 else 0, name, linked=True)

    def frames(
        self,
        viewer: "Viewer",
        count: int,
        *,
        window: tuple[float, float] | None = None,
        orbit: float = 0,
        clauses: Sequence[int] = (),
        dress: Callable[[Figure], Figure] = lambda figure: figure,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Iterator["Image.Image"]:
        """Pictures at even times, of which the last is held for a while."""
        moving, camera = max(2, round(count * (1 - _HELD_SHARE))), viewer.camera
        for index, (_, figure) in enumerate(self.moments(moving, window, clauses)):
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
        window: tuple[float, float] | None = None,
        clauses: Sequence[int] = (),
    ) -> Iterator[tuple[float, Figure]]:
        """Even times through the run or a part of it, each with its picture."""
        first, last = (min(max(end, 0), self.makespan) for end in window or (0, self.makespan))
        for time in np.linspace(first, last, count).tolist():
            yield time, self.figure(time, step=(last - first) / (count - 1), clauses=clauses)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        seconds: float = SECONDS,
        fps: float = FPS,
        time: float | None = None,
        **viewing: Any,
    ) -> None:
        """Write a film, ParaView's time steps, or a still at `time`. `viewing` is the Viewer's."""
        from naraview.engine.video import write_frames
        from naraview.engine.viewer import Viewer

        count = frame_count(seconds, fps)
        viewing.setdefault("size", self.size)
        with Viewer(self.figure(time), off_screen=True, **viewing) as viewer:
            if Path(path).suffix.lower() in FILMS:
                write_frames(path, self.frames(viewer, count), fps)
            else:
                viewer.save(path, moments=self.moments(count))


def frame_count(seconds: float, fps: float) -> int:
    if not (0 < seconds <= 3600 and 1 <= fps <= 120):
        raise UsageError("a film lasts up to 3600 seconds, at 1 to 120 frames a second")
    return max(2, round(seconds * fps))
