"""Tours of programs: the engine's tours, with scenes that are built from source files."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from naraview.api.tour_scenes import SCENE_KEYS, Scenes, moved_to
from naraview.data import example
from naraview.engine.tours import toml_format, tour
from naraview.engine.tours.steps import read_table
from naraview.scenes.model import Figure


class Tour(tour.Tour):
    """A film of a figure, step by step.

    It starts from a figure, or from the keys of a `[scene]` table with paths from `folder`.

    >>> tour = naraview.Tour(loop.dependence_scene()).step(caption="A turn", orbit=30, seconds=2)
    >>> len(tour.steps)
    1
    """

    def __init__(
        self,
        scene: Figure | Mapping[str, Any],
        *,
        folder: str | PathLike[str] = ".",
        **settings: Any,
    ) -> None:
        super().__init__(_checked(scene), source=Scenes(Path(folder)), **settings)

    @classmethod
    def load(cls, path: str | PathLike[str], **settings: Any) -> Self:
        """Read a TOML file, or a shipped tour by its name. `settings` replace the file's own.

        >>> tour = naraview.Tour.load("gauss")
        """
        file, shipped = Path(path), example(f"{path}.toml")
        if file.name == str(path) and not file.is_file() and shipped.is_file():
            file = shipped
        script = toml_format.read_script(file, SCENE_KEYS)
        loaded = cls(
            script.scene, folder=file.parent, place=script.place, **script.settings | settings
        )
        loaded.steps = script.steps
        return loaded

    def step(self, **keys: Any) -> Self:
        """Add a step, with the keys of a `[[step]]` table.

        >>> tour = naraview.Tour(scene).step(caption="A turn", orbit=30)
        """
        return super().step(
            **keys | ({"scene": _checked(keys["scene"])} if "scene" in keys else {})
        )


def append_step(path: str | PathLike[str], scene: Mapping[str, Any], **keys: Any) -> None:
    """Add a step to a tour file, which is made if need be. `scene` says what is on show in it."""
    toml_format.append_step(Path(path), moved_to(Path(path).parent, scene), keys, SCENE_KEYS)


def _checked(scene: Any) -> Any:
    return read_table(scene, SCENE_KEYS) if isinstance(scene, Mapping) else scene
