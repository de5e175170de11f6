"""The actors of one scene in its renderer, beside those that the user adds."""

from typing import NamedTuple

import numpy as np
from vtkmodules.vtkCommonCore import vtkCommand
from vtkmodules.vtkRenderingCore import vtkActor, vtkProp, vtkProp3D, vtkRenderer

from naraview.engine import detail
from naraview.engine.gl import casting
from naraview.engine.gl.actors import Actors, LayerActors, NewActor
from naraview.engine.gl.boxes import edge_width
from naraview.engine.layout.extents import Box
from naraview.engine.layout.picture import Panel
from naraview.engine.layout.selection import OVERLAY
from naraview.engine.layout.shapes import painting_order


class Quality(NamedTuple):
    oversampling: int
    """Pixels of the window along one of the page."""
    moving: bool
    smooth: bool
    """Whether the window takes several samples a pixel."""


class SceneActors:
    def __init__(self, renderer: vtkRenderer, new: NewActor) -> None:
        self.models: dict[str, vtkActor] = {}
        """Actors of another window, whose place and opacity these take on."""
        self._renderer, self._new = renderer, new
        self._layers: dict[tuple[str, str], LayerActors] = {}
        self._casting, self._cast = casting.Casting(), Actors("all boxes, cast as rays", new)
        self._shown: list[vtkActor] = []
        self._looks: object = None
        self._observer = renderer.AddObserver(
            vtkCommand.StartEvent, lambda *_: self._casting.draw(renderer)
        )

    @property
    def named(self) -> dict[str, vtkActor]:
        layers = self._layers.items()
        return {name: one.named for (name, _), one in layers if not name.startswith(OVERLAY)}

    @property
    def guests(self) -> list[vtkProp]:
        own = {*self._shown, getattr(self._renderer, "_border_actor", None)}
        props = self._renderer.GetViewProps()
        return [prop for prop in props if prop not in own and prop.GetVisibility()]  # type: ignore[attr-defined]

    def foreign_boxes(self) -> list[Box]:
        """Around what may lie outside the scene's own box."""
        moved = (actor for actor in self._shown if not actor.GetIsIdentity())
        solids = (prop for prop in (*self.guests, *moved) if isinstance(prop, vtkProp3D))
        ranges = (np.reshape(bounds, (3, 2)) for prop in solids if (bounds := prop.GetBounds()))
        return [Box(*each.T) for each in ranges if (np.abs(each) < 1e30).all()]

    def were_changed(self) -> bool:
        """Whether other code has moved or faded a layer since `set`."""
        return self._looks != _looks_of(self.models or self.named)

    def set(self, panel: Panel, quality: Quality) -> None:
        layers, previous = panel.scene.layers, self._layers
        self._layers = {}
        for name in painting_order(layers, panel.projection):
            key = name, layers[name].kind
            self._layers[key] = previous.get(key) or LayerActors(name, layers[name], self._new)
            if model := self.models.get(name):
                self._layers[key].named.SetUserMatrix(model.GetMatrix())
                self._layers[key].named.GetProperty().SetOpacity(model.GetProperty().GetOpacity())
        budgets = detail.budgets(panel.scene) if quality.moving else {}
        plain = (
            name for (name, kind), one in self._layers.items() if kind == "boxes" and one.is_plain
        )
        cast = [name for name in plain if len(layers[name])]
        count = sum(len(layers[name]) for name in cast)
        if count <= casting.FEWEST_CAST or not casting.is_software():
            cast = []
        if count <= detail.MOST_CAST:
            budgets = {name: most for name, most in budgets.items() if name not in cast}
        self._arrange(panel, quality, budgets, cast)
        self._looks = _looks_of(self.models or self.named)

    def remove(self) -> None:
        self._renderer.RemoveObserver(self._observer)
        self._show([])

    def _arrange(
        self, panel: Panel, quality: Quality, budgets: dict[str, int], cast: list[str]
    ) -> None:
        shown, boxes, place = [], [], 0
        for (name, _), actors in self._layers.items():
            drawing = actors.drawing(panel.scene.layers[name], budgets.get(name))
            is_idle = name in cast or not len(drawing.layer)
            meshes = [] if is_idle else drawing.meshes(panel, quality.oversampling)
            shown += actors.carry([mesh for mesh in meshes if not mesh.is_empty])
            if name in cast:
                boxes.append(drawing.layer)
                place = len(shown)
        style, octant = panel.style, panel.projection.octant
        edge = edge_width(style.pen, quality.oversampling)
        if images := self._casting.set(boxes, style.theme, octant, edge, 1 + quality.smooth):
            shown[place:place] = self._cast.carry(images)
        self._show(shown)

    def _show(self, actors: list[vtkActor]) -> None:
        props = self._renderer.GetViewProps()
        if actors == self._shown and all(map(self._renderer.HasViewProp, actors)):
            return
        for actor in self._shown:
            props.RemoveItem(actor)  # RemoveActor would also free its buffers
            actor.RemoveConsumer(self._renderer)
        for actor in actors:
            self._renderer.AddViewProp(actor)
        self._shown = actors


def _looks_of(actors: dict[str, vtkActor]) -> object:
    return [
        (one.GetIsIdentity() or one.GetMatrix().GetMTime(), one.GetProperty().GetOpacity())
        for one in actors.values()
    ]
