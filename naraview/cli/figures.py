"""The options of every command that draws a figure."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from naraview.engine.viewer import Viewer
    from naraview.scenes.model import Figure


@Parameter(name="*", group="Figure")
@dataclass(frozen=True, kw_only=True)
class FigureOptions:
    camera: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    "AZIMUTH,ELEVATION[,ZOOM[,X,Y,Z]] in degrees, or front, side, top or iso."
    theme: str | None = None
    "dark (the default), paper or greyscale."
    size: str | None = None
    "Pixels (1600x1000), a size on paper (8.5x6cm, 3.5x2.5in), or a width alone (8.5cm)."
    dpi: float | None = None
    "Dots an inch; by default 300 for a size on paper, and otherwise 96."
    font_size: float | None = None
    "Of plain text, in points. By default it suits the size."
    title: str | None = None
    "Replaces the title."
    hide: tuple[str, ...] = ()
    "A layer or a category to leave out, or legend, axes, title or remarks."
    transparent: bool = False
    "Leave out the background."

    def apply(self, figure: "Figure") -> "Figure":
        """The figure with this camera and title, less what is hidden."""
        from naraview.engine import cameras
        from naraview.engine.state import check_hideable
        from naraview.scenes.model import with_scenes

        hidden = [name.strip() for names in self.hide for name in names.split(",")]
        check_hideable(figure, hidden)
        scenes = [scene.without(hidden) if hidden else scene for scene in figure.scenes]
        if self.camera is not None:
            scenes = [replace(scene, camera=cameras.parse(self.camera)) for scene in scenes]
        figure = with_scenes(figure, scenes)
        if "title" in hidden:
            return replace(figure, title="", subtitle="")
        return figure if self.title is None else replace(figure, title=self.title)

    def viewer(self, figure: "Figure", *, off_screen: bool = True) -> "Viewer":
        """A viewer of the figure, with every option applied."""
        from naraview.engine.layout import paper
        from naraview.engine.layout.picture import SCREEN_DPI
        from naraview.engine.viewer import Viewer

        page = paper.page(self.size, paper.natural_size(figure), self.dpi, self.font_size, False)
        return Viewer(
            self.apply(figure),
            size=(page.width, page.height) if self.size or self.dpi else None,
            theme=self.theme,
            font_size=page.font and page.font * 72 / SCREEN_DPI,
            off_screen=off_screen,
        )

    def save(
        self, figure: "Figure", path: Path, moments: "Iterable[tuple[float, Figure]]" = ()
    ) -> None:
        self.apply(figure).save(
            path,
            size=self.size,
            dpi=self.dpi,
            font_size=self.font_size,
            theme=self.theme,
            transparent=self.transparent,
            moments=((time, self.apply(each)) for time, each in moments),
        )
