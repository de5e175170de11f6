"""The actors of one layer, or of the marks on the page, rebuilt only when they are out of date."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np
from vtkmodules.vtkRenderingCore import vtkActor

from naraview.engine import atlas
from naraview.engine.detail import coarse
from naraview.engine.gl.boxes import BoxMeshes, edge_width
from naraview.engine.gl.mesh import Mesh
from naraview.engine.layout import shapes, writing
from naraview.engine.layout.overlays import Mark, Patch, Words
from naraview.engine.layout.picture import Panel
from naraview.scenes.layers import Array, Layer

_FEW_LETTERS = 3000

NewActor = Callable[[str], vtkActor]
"""Makes an actor of this name."""


class Drawing(ABC):
    """One layer, at one level of detail."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self._built: dict[object, Hashable] = {}

    @staticmethod
    def of(layer: Layer) -> "Drawing":
        return _Boxes(layer) if layer.kind == "boxes" else _Shapes(layer)

    def take(self, layer: Layer) -> None:
        """Draw another layer of the same kind with the same meshes."""
        self.layer = layer
        self._built.clear()

    @abstractmethod
    def meshes(self, panel: Panel, oversampling: int) -> list[Mesh]: ...

    def _outdated(self, part: object, *inputs: Hashable) -> bool:
        was, self._built[part] = self._built.get(part), inputs
        return was != inputs


class _Boxes(Drawing):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        self._parts = BoxMeshes(opaque=True), BoxMeshes(opaque=False)

    def meshes(self, panel: Panel, oversampling: int) -> list[Mesh]:
        theme, octant = panel.style.theme, panel.projection.octant
        for part in self._parts:
            if self._outdated(part, theme, octant):
                part.set(self.layer, theme, octant)
            for mesh in part.meshes:
                mesh.set_edge_width(edge_width(panel.style.pen, oversampling))
        return [mesh for part in self._parts for mesh in part.meshes]


class _Shapes(Drawing):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        self._meshes = [Mesh(), Mesh(), Mesh()]

    def take(self, layer: Layer) -> None:
        super().take(layer)
        vars(self).pop("_writing", None)

    def meshes(self, panel: Panel, oversampling: int) -> list[Mesh]:
        fills, strokes, letters = self._meshes
        if self.layer.kind == "planes":
            self._update_fills(fills, panel)
        if self.layer.kind in ("planes", "lines", "rings"):
            self._update_strokes(strokes, panel)
        if not writing.has_writing(self.layer) or panel.scene.flat:
            return [fills, strokes]
        self._update_writing(letters, panel)
        return self._meshes

    def _update_fills(self, mesh: Mesh, panel: Panel) -> None:
        theme, upward = panel.style.theme, panel.projection.octant[2]
        if self._outdated(mesh, theme, upward):
            far_first = np.argsort(self.layer.position[:, 2] * upward, kind="stable")
            mesh.set_polygons([shapes.fills(self.layer.take(far_first), theme)])

    def _update_strokes(self, mesh: Mesh, panel: Panel) -> None:
        has_none = self.layer.kind == "planes" and not self.layer["outline"].any()
        view = None if has_none else (panel.style, panel.camera[:2], panel.projection.scale)
        if self._outdated(mesh, view):
            strokes = shapes.quick_rings if self.layer.kind == "rings" else shapes.strokes
            mesh.set_polygons(strokes(self.layer, panel.style, panel.projection))

    def _update_writing(self, mesh: Mesh, panel: Panel) -> None:
        many = len(self.layer) > _FEW_LETTERS
        view = (panel.camera, panel.projection.scale, panel.cell) if many else None
        lines = writing.legible(self._writing, self.layer, panel.projection, panel.style.font)
        if self._outdated(mesh, panel.style.theme, view, len(lines.rows)):
            lines = lines.seen(panel.projection, panel.cell) if many else lines
            sheet, points, uv = atlas.lying(lines)
            colours = writing.inks(self.layer, lines.rows, panel.style.theme)
            mesh.set(*shapes.triangles([shapes.Polygons(points, colours)]), uv)
            mesh.set_texture(sheet.image, mipmapped=True)

    @cached_property
    def _writing(self) -> writing.Writing:
        return writing.writing_of(self.layer)


class Actors:
    """One that bears a name and is the user's to change, and as many more as its meshes need."""

    def __init__(self, name: str, new: NewActor) -> None:
        self.named, self._name, self._new = new(name), name, new
        self._more: list[vtkActor] = []
        self._nothing = Mesh()

    @property
    def is_plain(self) -> bool:
        """Whether it is neither moved nor faded."""
        return bool(self.named.GetIsIdentity()) and self.named.GetProperty().GetOpacity() == 1

    def carry(self, meshes: list[Mesh]) -> list[vtkActor]:
        first, *rest = meshes or [self._nothing]
        while len(self._more) < len(rest):
            self._more.append(self._new(f"{self._name}: part {len(self._more) + 2}"))
        first.give_to(self.named)
        for actor, mesh in zip(self._more, rest, strict=False):
            actor.SetProperty(self.named.GetProperty())
            actor.SetUserMatrix(self.named.GetMatrix())
            mesh.give_to(actor)
        return [self.named, *self._more[: len(rest)]]


class LayerActors(Actors):
    """A layer drawn exactly at rest, and coarsely in motion if it is large."""

    def __init__(self, name: str, layer: Layer, new: NewActor) -> None:
        super().__init__(name, new)
        self._exact, self._coarse = Drawing.of(layer), Drawing.of(layer)
        self._coarse_of: Layer | None = None

    def drawing(self, layer: Layer, budget: int | None) -> Drawing:
        if layer is not self._exact.layer:
            self._exact.take(layer)
        if budget and layer is not self._coarse_of:
            self._coarse_of = layer
            self._coarse.take(coarse(layer, budget))
        return self._coarse if budget else self._exact


class MarkMesh(Mesh):
    """Words and patches, in page coordinates."""

    def __init__(self) -> None:
        super().__init__()
        self._atlas: atlas.Atlas | None = None

    def set_marks(self, marks: list[Mark], oversampling: int) -> None:
        sprites = {_sprite(mark, oversampling) for mark in marks if isinstance(mark, Words)}
        if self._atlas is None or not sprites <= self._atlas.placed.keys():
            self._atlas = atlas.Atlas(sprites)
            self.set_texture(self._atlas.image)
        points, uv = np.zeros((len(marks), 4, 3)), np.empty((len(marks), 4, 2))
        for row, mark in enumerate(marks):
            if isinstance(mark, Patch):
                points[row, :, :2] = mark.points[[0, 1, 2, -1]]
                uv[row] = self._atlas.solid
            else:
                uv[row], corners = self._atlas.placed[_sprite(mark, oversampling)]
                points[row, :, :2] = _on_whole_pixels(mark, corners, oversampling)
        colours = [(*mark.colour, round(mark.opacity * 255)) for mark in marks]
        quads = shapes.Polygons(points, np.array(colours, dtype=np.uint8).reshape(-1, 4))
        self.set(*shapes.triangles([quads]), uv)


def _sprite(words: Words, oversampling: int) -> atlas.Sprite:
    return words.text, words.face, round(words.size * oversampling, 2)


def _on_whole_pixels(words: Words, corners: Array, oversampling: int) -> Array:
    if words.turned:
        corners = corners[:, ::-1] * (1, -1)
    start = round(words.x * oversampling), round(words.y * oversampling)
    return np.asarray((corners + start) / oversampling)
