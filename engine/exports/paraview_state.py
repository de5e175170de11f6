"""A ParaView state: our camera, colours and light, which no file of data can set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from naraview.engine.layout.picture import Panel, grid_of
from naraview.scenes import fonts
from naraview.scenes.model import Figure
from naraview.scenes.theme import FACE_BRIGHTNESS

_VERSION = "5.11.0"  # later ones convert it as they load it
_CELLS, _GRADIENT, _SNAP_TO_STEPS = 1, 1, 2
_STACKED, _SIDE_BY_SIDE = 1, 2


class _Proxy(NamedTuple):
    id: str
    element: Element


class _State:
    def __init__(self) -> None:
        self.root = Element("ParaView")
        self._all = SubElement(self.root, "ServerManagerState", version=_VERSION)
        self._collections: dict[str, Element] = {}

    def add(self, group: str, kind: str, collection: str, name: str, **values: Any) -> _Proxy:
        """A property's value is a number, a text or a proxy, or a list of them."""
        number = str(1000 + len(self._all))
        proxy = SubElement(self._all, "Proxy", group=group, type=kind, id=number)
        for key, value in values.items():
            items = value if isinstance(value, list) else [value]
            own = SubElement(proxy, "Property", name=key, id=f"{number}.{key}")
            own.set("number_of_elements", str(len(items)))
            for index, item in enumerate(items):
                if isinstance(item, _Proxy):
                    SubElement(own, "Proxy", value=item.id)
                else:
                    SubElement(own, "Element", index=str(index), value=str(item))
        if collection not in self._collections:
            self._collections[collection] = SubElement(
                self._all, "ProxyCollection", name=collection
            )
        SubElement(self._collections[collection], "Item", id=number, name=fonts.drawable(name))
        return _Proxy(number, proxy)


def state_of(
    figure: Figure, scenes: Sequence[tuple[Path, Panel]], times: Sequence[float], now: float
) -> Element:
    """Each scene comes as its series of time steps, and its layout."""
    state, readers, views = _State(), [], []
    for number, (file, panel) in enumerate(scenes, 1):
        name = panel.scene.title or f"Scene {number}"
        readers.append(state.add("sources", "PVDReader", "sources", name, FileName=file))
        views.append(_view(state, number, readers[-1], panel, now))
    layout = state.add("misc", "ViewLayout", "layouts", figure.title or "NaraView")
    columns, _ = grid_of(figure)
    rows = [views[start : start + columns] for start in range(0, len(views), columns)]
    cells = _split(rows, _STACKED, 0)
    listed = SubElement(layout.element, "Layout", number_of_elements=str(max(cells) + 1))
    for place in range(max(cells) + 1):
        direction, share, view = map(str, cells.get(place, (0, 0.5, 0)))
        SubElement(listed, "Item", direction=direction, fraction=share, view=view)
    clock = state.add(
        "misc",
        "TimeKeeper",
        "timekeeper",
        "TimeKeeper1",
        TimeSources=readers,
        Views=views,
        Time=now,
    )
    cue = state.add(
        *("animation", "TimeAnimationCue", "animation", "TimeAnimationCue1"),
        AnimatedProxy=clock,
        AnimatedPropertyName="Time",
        UseAnimationTime=1,
    )
    state.add(
        *("animation", "AnimationScene", "animation", "AnimationScene1"),
        AnimationTime=now,
        Cues=cue,
        StartTime=times[0],
        EndTime=times[-1],
        PlayMode=_SNAP_TO_STEPS,
        TimeKeeper=clock,
        ViewModules=views,
    )
    return state.root


def _view(state: _State, number: int, reader: _Proxy, panel: Panel, now: float) -> _Proxy:
    view, page = panel.projection, panel.page
    # An even light and one lamp give each face of a box the brightness that we do.
    ambient = min(FACE_BRIGHTNESS)
    lamp = np.subtract(FACE_BRIGHTNESS, ambient) * view.octant
    light = state.add(
        *("additional_lights", "Light", "additional_lights", f"Light{number}"),
        LightType=3,
        LightPosition=lamp.tolist(),
        FocalPoint=[0, 0, 0],
    )
    colours = state.add("lookup_tables", "PVLookupTable", "lookup_tables", f"colour{number}")
    shown = state.add(
        *("representations", "GeometryRepresentation", "representations", f"Shown{number}"),
        Input=reader,
        Representation="Surface",
        ColorArrayName=["", "", "", _CELLS, "colour"],
        LookupTable=colours,
        MapScalars=0,
        Ambient=1 if panel.scene.flat else ambient,
        Diffuse=0 if panel.scene.flat else float(np.linalg.norm(lamp)),
        LineWidth=1.5,
    )
    middle = view.point_at(*page.centre)
    distance = 4 * float(np.linalg.norm(panel.fit.box.size)) + page.height / view.scale
    top, bottom = (np.divide(panel.style.background(share), 255).tolist() for share in (0, 1))
    return state.add(
        *("views", "RenderView", "views", f"RenderView{number}"),
        Representations=shown,
        AdditionalLights=light,
        UseLight=0,
        ViewSize=[int(page.width), int(page.height)],
        ViewTime=now,
        InteractionMode=int(panel.scene.flat),
        OrientationAxesVisibility=0,
        UseColorPaletteForBackground=0,
        BackgroundColorMode=_GRADIENT,
        Background=bottom,
        Background2=top,
        CameraParallelProjection=1,
        CameraParallelScale=page.height / 2 / view.scale,
        CameraFocalPoint=middle.tolist(),
        CameraPosition=(middle + view.toward * distance).tolist(),
        CameraViewUp=(-view.basis[1]).tolist(),
        CenterOfRotation=panel.fit.box.centre.tolist(),
    )


def _split(parts: Any, direction: int, place: int) -> dict[int, tuple[int, float, str]]:
    """Rows of views as ParaView's tree of halves, in which those of n are at 2n+1 and 2n+2."""
    if isinstance(parts, _Proxy):
        return {place: (0, 0.5, parts.id)}
    if len(parts) == 1:
        return _split(parts[0], _SIDE_BY_SIDE, place)
    half = len(parts) // 2
    cells = {place: (direction, half / len(parts), "0")}
    cells |= _split(parts[:half], direction, 2 * place + 1)
    return cells | _split(parts[half:], direction, 2 * place + 2)
