"""A tour: its settings and steps, and the ways to watch it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any, Self

from PIL import Image

from naraview.engine import video
from naraview.engine.layout import paper
from naraview.engine.tours.director import Director, SceneSource
from naraview.engine.tours.steps import Step, frame_rate, read_step, read_table
from naraview.engine.viewer import Viewer
from naraview.errors import NaraViewError
from naraview.scenes.model import Figure, Scene, Sheet

Progress = Callable[[int, int], None]
"""Told how many frames are done, and how many there are."""


class Tour:
    """Starts from a figure, or from the keys that `source` makes one of."""

    def __init__(
        self,
        scene: Figure | Mapping[str, Any],
        *,
        source: SceneSource | None = None,
        size: paper.Size | str = (1280, 720),
        fps: float = 25,
        theme: str | None = None,
        font_size: float | None = None,
        place: str = "the tour's first scene",
    ) -> None:
        self.scene, self.source = scene, source
        self.size, self.fps = (
            paper.pixels(size),
            read_table({"fps": fps}, {"fps": frame_rate})["fps"],
        )
        self.theme, self.font_size = theme, font_size
        self.steps: list[Step] = []
        self._place = place

    def step(self, **keys: Any) -> Self:
        """Add a step, with the keys of a `[[step]]` table."""
        self.steps.append(read_step(keys, f"step {len(self.steps) + 1}"))
        return self

    @property
    def frame_count(self) -> int:
        return sum(self._frame_counts())

    def check(self) -> None:
        """Go through every step without drawing, so that a fault shows before the long wait."""
        with self._viewer(off_screen=True) as viewer:
            for _ in self._act(viewer, [1] * len(self.steps)):
                pass

    def frames(self, progress: Progress | None = None) -> Iterator[Image.Image]:
        self.check()
        with self._viewer(off_screen=True) as viewer:
            image, total = None, self.frame_count
            for done, changed in enumerate(self._act(viewer, self._frame_counts()), 1):
                if image is None or changed:
                    image = viewer.image()
                yield image
                if progress:
                    progress(done, total)

    def save(self, path: str | PathLike[str], progress: Progress | None = None) -> None:
        """Write an MP4, a GIF or numbered PNGs."""
        video.write_frames(path, self.frames(progress), self.fps)

    def play(self, progress: Progress | None = None, *, stay: bool = True) -> None:
        """Play in a window in real time, leaving frames out where drawing is too slow.

        With `stay`, the last scene remains to be explored until the window is closed.
        """
        self.check()
        with self._viewer(off_screen=False) as viewer:
            started, total = time.monotonic(), self.frame_count
            for done, changed in enumerate(self._act(viewer, self._frame_counts()), 1):
                due = started + done / self.fps
                if time.monotonic() < due or not changed or done == total:
                    if not viewer.present(moving=changed and done < total):
                        return
                    time.sleep(max(0, due - time.monotonic()))
                if progress:
                    progress(done, total)
            if stay:
                viewer.show()

    def _frame_counts(self) -> list[int]:
        counts, elapsed = [], 0.0
        for step in self.steps:
            before, elapsed = elapsed, elapsed + step.seconds
            counts.append(round(elapsed * self.fps) - round(before * self.fps))
        return counts

    def _viewer(self, *, off_screen: bool) -> Viewer:
        if not self.frame_count:
            raise NaraViewError("the tour has no frames: add a step that takes some seconds")
        if isinstance(self.scene, Scene | Sheet):
            figure = self.scene
        elif self.source is None:
            raise NaraViewError("a tour that starts from keys needs a source of scenes")
        else:
            with _faults_at(self._place):
                figure = self.source(dict(self.scene))
        look: dict[str, Any] = {"theme": self.theme, "font_size": self.font_size}
        viewer = Viewer(figure, size=self.size, off_screen=off_screen, **look)
        if any(step.caption for step in self.steps):
            viewer.state.caption = ""
        return viewer

    def _act(self, viewer: Viewer, counts: list[int]) -> Iterator[bool]:
        """Put the viewer through each frame, undrawn, and say whether the picture changed."""
        request = dict(self.scene) if isinstance(self.scene, Mapping) else {}
        director = Director(viewer, self.source, request)
        for step, count in zip(self.steps, counts, strict=True):
            with _faults_at(step.place), viewer.changing(draw=False):
                director.begin(step)
                director.advance(0 if count else 1)
            for frame in range(1, count + 1):
                with _faults_at(step.place), viewer.changing(draw=False):
                    director.advance(frame / count)
                yield frame == 1 or not director.is_still


@contextmanager
def _faults_at(place: str) -> Iterator[None]:
    try:
        yield
    except NaraViewError as error:
        raise NaraViewError(f"{place}: {error}") from error
