"""Figures as files. A format's module, and what it depends on, loads only when it is used."""

from collections.abc import Callable
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from naraview.endings import ending_of
from naraview.engine.layout.picture import Page, Picture
from naraview.engine.state import ViewState
from naraview.errors import NaraViewError
from naraview.files import replacing
from naraview.scenes.model import things_in

_WRITERS = {
    ".png": "raster",
    ".jpg": "raster",
    ".jpeg": "raster",
    ".svg": "vector",
    ".pdf": "vector",
    ".html": "html",
    ".gltf": "gltf",
    ".glb": "gltf",
    ".vtm": "paraview",
    ".vtp": "paraview",
    ".json": "description",
}
FORMATS = tuple(_WRITERS)


class Job(NamedTuple):
    state: ViewState
    page: Page
    photograph: Callable[[Page], Image.Image]
    target: Path = Path()
    """Where the file will stand once it is whole."""

    @property
    def picture(self) -> Picture:
        return self.state.picture(self.page)

    @property
    def things(self) -> int:
        return things_in(self.state.as_figure())

    def refuse_above(self, limit: int) -> None:
        if (count := self.things) > limit:
            raise NaraViewError(
                f"a {self.target.suffix} file holds at most {limit:,} things and this figure has "
                f"{count:,}: choose a time window or smaller values, or write a PNG"
            )


def save(job: Job, path: str | PathLike[str]) -> None:
    writer = import_module(f"{__name__}.{_WRITERS[ending_of(path, FORMATS)]}")
    with replacing(path) as scratch:
        writer.write(job._replace(target=Path(path)), scratch)
