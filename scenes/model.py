"""The scene description: plain data that says what a picture shows."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Literal, NamedTuple, Self, cast

import numpy as np

import naraview
from naraview.errors import UsageError
from naraview.scenes.layers import NO_NODE, Array, Layer

Point = tuple[float, float, float]
Steps = tuple[float, float]
"""The first and the last, both included."""
Swatch = Literal["box", "bar", "line", "ring", "plane"]

LEAST_ZOOM, MOST_ZOOM = 0.05, 5000.0
_HAIR = 1e-4  # heights are single precision


class Node(NamedTuple):
    """An HTG node. `start` and `end` are offsets into the file's text."""

    id: int
    parent: int = NO_NODE
    name: str = ""
    label: str = ""
    file: str = ""
    line: int = 0
    end_line: int = 0
    start: int = 0
    end: int = 0


class LegendEntry(NamedTuple):
    category: str
    label: str
    swatch: Swatch = "box"
    ghost: bool = False


class Axes(NamedTuple):
    """What each direction means. An axis without a name is not drawn."""

    x: str = ""
    y: str = ""
    z: str = ""


class Camera(NamedTuple):
    """A parallel projection. At zoom 1 and with no focus, the scene just fills its frame.

    >>> loop.dependence_scene().camera == naraview.Camera(azimuth=-22, elevation=17)
    True
    """

    azimuth: float = -22.0
    """Degrees anticlockwise about z. At 0, x runs to the right and y into the picture."""
    elevation: float = 17.0
    zoom: float = 1.0
    focus: Point | None = None
    """The point in the middle of the frame."""

    def checked(self) -> Self:
        """This camera, or an error if it cannot be used.

        >>> naraview.Camera(azimuth=30).checked().azimuth
        30
        """
        if not all(abs(number) <= 1e9 for number in (*self[:3], *(self.focus or ()))):
            raise UsageError("a camera takes numbers from -1e9 to 1e9")
        if abs(self.elevation) > 90:
            raise UsageError("a camera's elevation lies between -90 and 90 degrees")
        if not LEAST_ZOOM <= self.zoom <= MOST_ZOOM:
            raise UsageError(f"a camera's zoom lies between {LEAST_ZOOM:g} and {MOST_ZOOM:g}")
        return self


class Timeline(NamedTuple):
    """Time as height: step `s` takes up z from `base + s * pitch` to the next step's."""

    layers: tuple[str, ...]
    """Those that a time window cuts."""
    steps: int
    base: float = 0.0
    pitch: float = 1.0
    first: int = 0
    """The lowest step, where the scene holds only `steps` steps of a longer run."""

    def heights(self, first: float, last: float) -> tuple[float, float]:
        """Of the bottom of one step and the top of another."""
        return self.base + first * self.pitch, self.base + (last + 1) * self.pitch


class _Drawable:
    """What a scene and a sheet offer through the engine, which loads only when it is needed."""

    def save(self, path: str | PathLike[str], **options: Any) -> None:
        """Write a file of the type that its extension names, as `Viewer.save` does."""
        with naraview.Viewer(cast("Figure", self), off_screen=True) as viewer:
            viewer.save(path, **options)

    def show(self, **options: Any) -> None:
        """Open a window, with the options of a `Viewer`, and return when it is closed."""
        naraview.Viewer(cast("Figure", self), **options).show()

    def to_pyvista(self, theme: str | None = None) -> Any:
        """A `pyvista.MultiBlock`: each layer under its name, with a cell for each thing."""
        figure = cast("Figure", self)
        return naraview.Viewer(figure, theme=theme).to_pyvista()

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        with naraview.Viewer(cast("Figure", self), off_screen=True) as viewer:
            return dict(viewer._repr_mimebundle_())


@dataclass(frozen=True, eq=False)
class Scene(_Drawable):
    """One picture as data: named layers of NumPy columns, with a heading, a legend and a camera.

    Level things at one height are painted in the order of their layers.

    >>> scene = loop.dependence_scene()
    >>> sorted(set(scene.layers["bars"].category.tolist()))
    ['anti', 'lifetime']
    >>> scene.save("elim.svg", theme="paper", size="8.5cm")
    """

    layers: dict[str, Layer]
    nodes: Sequence[Node] = field(default=(), repr=False)
    """Every node that a layer names, and their ancestors, so that any selection finds them."""
    title: str = ""
    subtitle: str = ""
    tone: str = "muted"
    """The category that colours the subtitle."""
    notes: tuple[str, ...] = ()
    """Small lines under the subtitle: sample values, running counters."""
    legend: tuple[LegendEntry, ...] = ()
    axes: Axes = field(default_factory=Axes)
    camera: Camera = field(default_factory=Camera)
    flat: bool = False
    """A 2D view: seen from above with y upward, it pans and zooms but does not turn."""
    timeline: Timeline | None = None
    bounds: tuple[Point, Point] | None = None
    """A box to frame in place of the things themselves, so that an animation stands still."""
    theme: str = "dark"
    """Used unless a viewer is given another. A sheet takes that of its first scene."""
    companions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a layer, the others that make no sense without it, such as its labels."""

    def __post_init__(self) -> None:
        if self.flat:
            object.__setattr__(self, "camera", self.camera._replace(azimuth=0.0, elevation=90.0))

    @property
    def scenes(self) -> tuple["Scene", ...]:
        return (self,)

    def subtree(self, htg: int) -> list[int]:
        """This node's id and those of all below it.

        >>> loop.node.id in scene.subtree(loop.node.id)
        True
        """
        children = defaultdict(list)
        for node in self.nodes:
            children[node.parent].append(node.id)
        found = [htg] if htg != NO_NODE else []
        for member in found:
            found.extend(children.pop(member, ()))
        return found

    def node(self, htg: int) -> Node | None:
        """The statement or loop that an `htg` id stands for, with its line.

        >>> scene.node(loop.node.id).line
        5
        """
        return next((node for node in self.nodes if node.id == htg), None)

    def hideable(self) -> set[str]:
        """The names of the layers and of their categories, and of the parts around them.

        >>> "lifetime" in scene.hideable()
        True
        """
        categories = (layer.coded("category").names for layer in self.layers.values())
        listed = (entry.category for entry in self.legend)
        return {"axes", "legend", "title", "remarks", *self.layers, *listed}.union(*categories)

    def without(self, names: Iterable[str]) -> Self:
        """This scene less some of what `hideable` lists.

        >>> scene.without(["lifetime", "legend"]).save("anti.svg")
        """
        hidden = self._with_companions(names)
        layers, gone, left = {}, set(hidden), set()
        for name, layer in self.layers.items():
            rows = self._hidden_rows(name, hidden)
            layers[name] = layer.take(~rows) if rows.any() else layer
            if name in hidden:
                gone.update(layer.coded("category").names)
            else:
                left.update(set(layer.coded("category").names) - hidden)
        legend = tuple(entry for entry in self.legend if entry.category not in gone - left)
        scene = replace(self, layers=layers, legend=() if "legend" in hidden else legend)
        if "title" in hidden:
            scene = replace(scene, title="", subtitle="")
        if hidden & {"title", "remarks"}:
            scene = replace(scene, notes=())
        return replace(scene, axes=Axes()) if "axes" in hidden else scene

    def during(self, first: float, last: float) -> Self:
        """This scene cut to the steps from `first` to `last`, both included.

        >>> scene.during(0, 3).save("start.svg")
        """
        if (time := self.timeline) is None:
            return self
        cut = {
            name: _between(layer, *time.heights(first, last))
            for name, layer in self.layers.items()
            if name in time.layers
        }
        return replace(self, layers=self.layers | cut)

    def rows_left(self, name: str, hidden: Iterable[str], steps: Steps | None) -> Array:
        """The rows of a layer that `without` and `during` leave.

        >>> len(scene.rows_left("bars", ["anti", "lifetime"], None))
        0
        """
        left = ~self._hidden_rows(name, self._with_companions(hidden))
        if steps and self.timeline and name in self.timeline.layers:
            left &= _reaches(self.layers[name], *self.timeline.heights(*steps))
        return np.flatnonzero(left)

    def _with_companions(self, names: Iterable[str]) -> frozenset[str]:
        hidden = frozenset(names)
        return hidden.union(*(self.companions.get(name, ()) for name in hidden))

    def _hidden_rows(self, name: str, hidden: frozenset[str]) -> Array:
        return self.layers[name].among("category", hidden) | (name in hidden)


@dataclass(frozen=True, eq=False)
class Sheet(_Drawable):
    """Several scenes in one picture, in rows of `columns` (by default, the most nearly square).

    >>> naraview.Sheet((loop.cfg_scene(), loop.source_scene()), title="Two views").save("two.svg")
    """

    scenes: tuple[Scene, ...]
    columns: int = 0
    title: str = ""
    subtitle: str = ""
    linked: bool = False
    """One camera, one scale and one legend for all, as a comparison needs."""

    def __post_init__(self) -> None:
        if not self.scenes:
            raise ValueError("a sheet needs a scene")


Figure = Scene | Sheet


def with_scenes(figure: Figure, scenes: Iterable[Scene]) -> Figure:
    """A figure like this one, made of other scenes."""
    if isinstance(figure, Sheet):
        return replace(figure, scenes=tuple(scenes))
    (scene,) = scenes
    return scene


def things_in(figure: Figure) -> int:
    return sum(len(layer) for scene in figure.scenes for layer in scene.layers.values())


def _reaches(layer: Layer, low: float, high: float) -> Array:
    """Which rows lie between two heights: a box with any part, and the rest with their tops."""
    z, half = layer.position[:, 2], layer.size[:, 2] / 2
    if layer.kind != "boxes":
        return np.asarray((z + half >= low - _HAIR) & (z + half < high - _HAIR))
    return np.asarray((z + half > low + _HAIR) & (z - half < high - _HAIR) & (low < high))


def _between(layer: Layer, low: float, high: float) -> Layer:
    """What lies between two heights. A long box is cut short."""
    part = layer.take(np.flatnonzero(_reaches(layer, low, high)))
    if layer.kind != "boxes":
        return part
    position, size = part.position.copy(), part.size.copy()
    z, half = position[:, 2], size[:, 2] / 2
    bottom, top = np.maximum(z - half, low), np.minimum(z + half, high)
    position[:, 2], size[:, 2] = (bottom + top) / 2, top - bottom
    return part.changed(position=position, size=size)
