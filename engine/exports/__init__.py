"""Figures as files. A format's module, and what it depends on, loads only when it is used."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from naraview.endings import ending_of
from naraview.engine.layout.picture import Page, Picture
from naraview.engine.state import ViewState
from naraview.errors import NaraViewError
from naraview.files import replacing
from naraview.scenes.model import Figure, things_in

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
    ".pvd": "paraview",
    ".pvsm": "paraview",
    ".json": "description",
}
FORMATS = tuple(_WRITERS)
TIMED = (".pvd", ".pvsm")
"""The formats that hold time steps."""


class Job(NamedTuple):
    state: ViewState
    page: Page
    photograph: Callable[[Page], Image.Image]
    guests: Sequence[Any] = ()
    """The VTK props that the user has added to the plotter."""
    moments: Iterable[tuple[float, Figure]] = ()
    """Times with their figures. Without them, access time gives the steps."""
    target: Path = Path()
    """Where the file will stand once it is whole."""

    @property
    def picture(self) -> Picture:
        return self.state.picture(self.page)

    @property
    def things(self) -> int:
        return things_in(self.state.as_figure())

    def warn_of_leaving_out(self, guests: Sequence[Any]) -> None:
        if names := [getattr(guest, "name", type(guest).__name__) for guest in guests]:
            warnings.warn(
                f"{self.target.name} leaves out what you added to the plotter: "
                f"{', '.join(names)}. A PNG holds it all",
                stacklevel=4,
            )

    def refuse_above(self, limit: int) -> None:
        if (count := self.things) > limit:
            raise NaraViewError(
                f"a {self.target.suffix} file holds at most {limit:,} things and this figure has "
                f"{count:,}: choose a time window or smaller values, or write a PNG"
            )


def save(job: Job, path: str | PathLike[str]) -> None:
    kind, job = _WRITERS[ending_of(path, FORMATS)], job._replace(target=Path(path))
    if kind not in ("raster", "vector"):
        job.warn_of_leaving_out(job.guests)
    with replacing(path) as scratch:
        import_module(f"{__name__}.{kind}").write(job, scratch)
