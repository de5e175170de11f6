"""The actors of one layer, or of the marks on the page, rebuilt only when they are out of date."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property

import numpy as np

from naraview.engine import atlas
from naraview.engine.detail import coarse
from naraview.engine.gl.boxes import BoxMeshes
from naraview.engine.gl.mesh import Mesh
from naraview.engine.layout import shapes, writing
from naraview.engine.layout.overlays import Mark, Patch, Words
from naraview.engine.layout.picture import Panel
from naraview.scenes.layers import Array, Layer

_FEW_LETTERS = 3000


class Drawing(ABC):
    """One layer, at one level of detail."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.meshes: list[Mesh] = []
        self._built: dict[object, Hashable] = {}

    @staticmethod
    def of(layer: Layer) -> "Drawing":
        return _Boxes(layer) if layer.kind == "boxes" else _Shapes(layer)

    def take(self, layer: Layer) -> None:
        """Draw another layer of the same kind with the same actors."""
        self.layer = layer
        self._built.clear()

    def hide(self) -> None:
        for mesh in self.meshes:
            mesh.show(False)

    @abstractmethod
    def show(self, panel: Panel, oversampling: int) -> None: ...

    def _outdated(self, part: object, *inputs: Hashable) -> bool:
        was, self._built[part] = self._built.get(part), inputs
        return was != inputs


class _Boxes(Drawing):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        self._parts = BoxMeshes(opaque=True), BoxMeshes(opaque=False)

    def show(self, panel: Panel, oversampling: int) -> None:
        theme, octant = panel.style.theme, panel.projection.octant
        self.meshes = []
        for part in self._parts:
            if self._outdated(part, theme, octant):
                part.set(self.layer, theme, octant)
            for mesh in part.meshes:
                mesh.set_edge_width(max(0.5, panel.style.pen * oversampling * 0.55))
                mesh.show(True)
            self.meshes += part.meshes


class _Shapes(Drawing):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        self.meshes = [Mesh(), Mesh(), Mesh()]

    def take(self, layer: Layer) -> None:
        super().take(layer)
        vars(self).pop("_writing", None)

    def show(self, panel: Panel, oversampling: int) -> None:
        fills, strokes, letters = self.meshes
        if self.layer.kind == "planes":
            self._update_fills(fills, panel)
        if self.layer.kind != "text":
            self._update_strokes(strokes, panel)
        for mesh in (fills, strokes):
            mesh.show(mesh in self._built)
        if writing.has_writing(self.layer) and not panel.scene.flat:
            self._update_writing(letters, panel)
            letters.show(True)

    def _update_fills(self, mesh: Mesh, panel: Panel) -> None:
        theme, upward = panel.style.theme, panel.projection.octant[2]
        if self._outdated(mesh, theme, upward):
            far_first = np.argsort(self.layer.position[:, 2] * upward, kind="stable")
            mesh.set_polygons([shapes.fills(self.layer.take(far_first), theme)])

    def _update_strokes(self, mesh: Mesh, panel: Panel) -> None:
        if self._outdated(mesh, panel.style, panel.camera[:2], panel.projection.scale):
            mesh.set_polygons(shapes.strokes(self.layer, panel.style, panel.projection))

    def _update_writing(self, mesh: Mesh, panel: Panel) -> None:
        many = len(self.layer) > _FEW_LETTERS
        view = (panel.camera, panel.projection.scale, panel.cell) if many else None
        if self._outdated(mesh, panel.style.theme, view):
            lines = self._writing.seen(panel.projection, panel.cell) if many else self._writing
            sheet, points, uv = atlas.lying(lines)
            colours = writing.inks(self.layer, lines.rows, panel.style.theme)
            mesh.set(*shapes.triangles([shapes.Polygons(points, colours)]), uv)
            mesh.set_texture(sheet, mipmapped=True)

    @cached_property
    def _writing(self) -> writing.Writing:
        return writing.writing_of(self.layer)


class LayerActors:
    """A layer drawn exactly at rest, and coarsely in motion if it is large."""

    def __init__(self, layer: Layer) -> None:
        self.exact = Drawing.of(layer)
        self._coarse: Drawing | None = None
        self._coarse_of: Layer | None = None

    def update(
        self, layer: Layer, panel: Panel, oversampling: int, budget: int | None
    ) -> list[Mesh]:
        if layer is not self.exact.layer:
            self.exact.take(layer)
        drawing = self._coarsely(layer, budget) if budget else self.exact
        drawings = [self.exact, self._coarse] if self._coarse else [self.exact]
        for other in drawings:
            other.hide()
        drawing.show(panel, oversampling)
        return [mesh for each in drawings for mesh in each.meshes]

    def _coarsely(self, layer: Layer, budget: int) -> Drawing:
        if self._coarse is None:
            self._coarse = Drawing.of(layer)
        if self._coarse_of is not layer:
            self._coarse_of = layer
            self._coarse.take(coarse(layer, budget))
        return self._coarse


class MarkMesh(Mesh):
    """Words and patches, in page coordinates."""

    def __init__(self) -> None:
        super().__init__()
        self._atlas: atlas.Atlas | None = None

    def set_marks(self, marks: list[Mark], oversampling: int) -> None:
        sprites = {_sprite(mark, oversampling) for mark in marks if isinstance(mark, Words)}
        if self._atlas is None or not sprites <= self._atlas.placed.keys():
            self._atlas = atlas.Atlas(sprites)
            self.set_texture(self._atlas, mipmapped=False)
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
