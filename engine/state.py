"""What a viewer shows: its figure, cameras, hidden parts, time window and selection."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from naraview.engine.layout.picture import Callout, Page, Picture, Shot, compose, is_linked
from naraview.engine.layout.selection import highlighted
from naraview.errors import UsageError
from naraview.names import unknown
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Camera, Figure, Scene, Sheet, Steps, with_scenes
from naraview.scenes.theme import Theme


class _Shown(NamedTuple):
    inputs: tuple[Scene, frozenset[str], Steps | None]
    filtered: Scene
    selection: int | None
    scene: Scene
    rows: dict[str, Array]
    """For the layers that were picked from, the rows that are left."""


class ViewState:
    def __init__(self, figure: Figure, theme: Theme) -> None:
        self.figure, self.theme = figure, theme
        self.cameras = first_cameras(figure)
        self.hidden: frozenset[str] = frozenset()
        self.window: Steps | None = None
        self.selection: int | None = None
        self.caption: str | None = None
        self.callout: Callout | None = None
        self.tooltip: tuple[str, float, float] | None = None
        self._shown: dict[int, _Shown] = {}
        self._composed: tuple[Shot, Page, Picture] | None = None

    def set_figure(self, figure: Figure, *, keep_cameras: bool) -> None:
        before, self.figure = self.figure, figure
        was, kept = [scene.flat for scene in before.scenes], self.cameras
        self.cameras = first_cameras(figure)
        self._shown = {at: shown for at, shown in self._shown.items() if at < len(figure.scenes)}
        for index, scene in reversed(list(enumerate(figure.scenes[: len(kept)]))):
            if keep_cameras and scene.flat == was[index]:
                self.aim(kept[index], index)

    def aim(self, camera: Camera, index: int = 0) -> None:
        """Set one scene's camera, and with it those that are linked to it."""
        self.cameras = tuple(
            replace(scene, camera=camera).camera if at == index or is_linked(self.figure) else own
            for at, (scene, own) in enumerate(zip(self.figure.scenes, self.cameras, strict=True))
        )

    def renew(self, names: Iterable[str]) -> None:
        """Treat these layers as new, for their arrays were changed in place."""
        scenes = (
            replace(scene, layers=scene.layers | _copies(scene, names))
            for scene in self.figure.scenes
        )
        self.figure = with_scenes(self.figure, scenes)

    def picture(self, page: Page) -> Picture:
        shown = tuple(self._show(index).scene for index in range(len(self.figure.scenes)))
        words = self.caption, self.tooltip, self.callout
        shot = Shot(self._titled(), shown, self.cameras, self.theme, *words)
        if self._composed is None or self._composed[:2] != (shot, page):
            self._composed = shot, page, compose(shot, page)
        return self._composed[2]

    def as_figure(self) -> Figure:
        """The figure as it is seen now, without the selection."""
        scenes = (
            replace(self._show(index).filtered, camera=camera, theme=self.theme.name)
            for index, camera in enumerate(self.cameras)
        )
        return with_scenes(self._titled(), scenes)

    def row_in_figure(self, index: int, name: str, row: int) -> int:
        """Where a row of a layer as it is shown stands in the layer as it was given."""
        scene, shown = self.figure.scenes[index], self._show(index)
        if shown.filtered.layers[name] is scene.layers[name]:
            return row
        if name not in shown.rows:
            shown.rows[name] = scene.rows_left(name, self.hidden, self.window)
        return int(shown.rows[name][row])

    def _titled(self) -> Figure:
        untitled = "title" in self.hidden and isinstance(self.figure, Sheet)
        return replace(self.figure, title="", subtitle="") if untitled else self.figure

    def _show(self, index: int) -> _Shown:
        """Each stage is worked out again only if its inputs changed, so actors can be kept."""
        scene, known = self.figure.scenes[index], self._shown.get(index)
        inputs = scene, self.hidden, self.window
        if known and known.inputs == inputs:
            if known.selection == self.selection:
                return known
            scene = known.filtered
        else:
            scene = scene.without(self.hidden) if self.hidden else scene
            scene = scene.during(*self.window) if self.window else scene
        marked = highlighted(scene, self.selection)
        self._shown[index] = _Shown(inputs, scene, self.selection, marked, {})
        return self._shown[index]


def first_cameras(figure: Figure) -> tuple[Camera, ...]:
    scenes = figure.scenes
    return tuple((scenes[0] if is_linked(figure) else scene).camera for scene in scenes)


def check_hideable(figure: Figure, names: Iterable[str]) -> None:
    known = set().union(*(scene.hideable() for scene in figure.scenes))
    for name in names:
        if name not in known:
            raise UsageError(unknown("layer or category", name, known))


def _copies(scene: Scene, names: Iterable[str]) -> dict[str, Layer]:
    return {name: replace(scene.layers[name]) for name in names if name in scene.layers}
