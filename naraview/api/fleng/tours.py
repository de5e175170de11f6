"""The scenes of a tour through a Fleng program, or a stored run of any kind."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from naraview.api.fleng.extensions import is_stored_run
from naraview.engine.tours.director import Request
from naraview.engine.tours.steps import Reader, flag, integer, number, numbers, text, texts
from naraview.errors import UsageError
from naraview.scenes.model import Figure
from naraview.simulator.machine import Machine

if TYPE_CHECKING:
    from naraview.api.replay import Replay

_RUNNING: dict[str, Reader] = {
    "goal": text,
    "strategy": texts,
    "train": text,
    **{each.name: flag if each.type is bool else integer(0) for each in fields(Machine)},
}
FLENG_KEYS: dict[str, Reader] = {
    **_RUNNING,
    "clause": integer(1),
    "at": number(0, 1),
    "part": numbers(2, number(0, 1)),
}
_LONGEST_STEP = 0.2


class FlengScenes:
    """Keeps the last replay, since each frame of a `play` asks for it again."""

    def __init__(self) -> None:
        self._played: tuple[Request, Replay] | None = None
        self._at = 0.0

    def __call__(self, request: Request) -> Figure:
        from naraview.api.fleng.program import load_fleng
        from naraview.api.replay import VIEWS

        if others := request.keys() - {*FLENG_KEYS, "file", "view", "title"}:
            raise UsageError(f"a replay takes no {min(others)}")
        files, line = request["file"], request.get("clause")
        running = {key: value for key, value in request.items() if key in _RUNNING}
        view = request.get("view", "lattice").replace("replay", "lattice")
        if view not in VIEWS and not is_stored_run(files[0]):
            strategy = (running.pop("strategy", ()) or [None])[-1]
            return load_fleng(*files).figure(view, line, strategy, **running)
        replay, at = self._replay(files, running), request.get("at", 0.0)
        step, self._at = at - self._at if 0 < at - self._at < _LONGEST_STEP else 0, at
        clauses = replay.clauses_at(line) if line else []
        time = None if view == "timeline" and "at" not in request else at * replay.makespan
        first, last = (end * replay.makespan for end in request.get("part", (0, 1)))
        step *= replay.makespan
        return replay.figure(time, view=view, window=(first, last), step=step, clauses=clauses)

    def _replay(self, files: Sequence[Path], running: Request) -> "Replay":
        from naraview.api.fleng.program import load_fleng
        from naraview.api.replay import Replay

        key = running | {"file": list(map(os.fspath, files))}
        if self._played is None or self._played[0] != key:
            if not is_stored_run(files[0]):
                strategies = running.pop("strategy", ())
                self._played = key, load_fleng(*files).replay(strategies=strategies, **running)
            elif running:
                raise UsageError(f"a recording takes no {min(running)}")
            else:
                self._played = key, Replay(*files)
        return self._played[1]
