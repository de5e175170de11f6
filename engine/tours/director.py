"""Acts out a tour's steps on a viewer."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from naraview.engine import cameras
from naraview.engine.layout.framing import Fit
from naraview.engine.layout.picture import Callout, is_linked
from naraview.engine.layout.selection import box_around, selected
from naraview.engine.state import check_hideable
from naraview.engine.tours.flight import Flight
from naraview.engine.tours.morph import Morph, can_morph
from naraview.engine.tours.steps import EASINGS, Step, continued
from naraview.engine.viewer import Viewer
from naraview.errors import UsageError
from naraview.names import unknown
from naraview.scenes.layers import KINDS, Layer
from naraview.scenes.model import Camera, Figure, Node, Scene, Sheet

Request = dict[str, Any]
SceneSource = Callable[[Request], Figure]
"""Gets the keys of all `scene` tables so far, with `apply` (the steps applied) and, during a
`play`, with `at` (the share of the run that has passed)."""

_MORPH_SECONDS = 2.0  # at most, so that a long step has time to show the result
_FINISHED = "a finished scene cannot be built again: give the scene as keys, with its file"


class Director:
    def __init__(self, viewer: Viewer, source: SceneSource | None, request: Request) -> None:
        self._viewer, self._source, self._request = viewer, source, request
        self._selected: int | str = ""
        self._step = Step()
        self._flights: dict[int, Flight] = {}
        self._morph: Morph | None = None
        self._callout: Callout | None = None

    def begin(self, step: Step) -> None:
        """Make the step's sudden changes, and plan its moves."""
        viewer, self._step, self._morph = self._viewer, step, None
        if step.sweep == () or step.scene is not None or step.apply:
            viewer.set_window(None)
        if step.scene is not None or step.apply:
            self._change_scene(step)
        check_hideable(viewer.figure, step.show)
        viewer.unhide(*step.show)
        viewer.hide(*step.hide)
        if step.caption is not None:
            viewer.state.caption = step.caption
        if step.select is not None:
            self._selected = step.select
            viewer.highlight(self._find(step.select).id if step.select != "" else None)
        if step.callout is not None:
            self._callout = self._point_out(**step.callout) if step.callout else None
        self._plan_flights(step)

    def advance(self, share: float) -> None:
        """Go to this share of the current step."""
        viewer, step = self._viewer, self._step
        steady = EASINGS[step.ease or "linear"](share)
        moved = min(1, share * max(1, step.seconds / _MORPH_SECONDS)) if self._morph else 1
        if self._morph:
            viewer.set_scene(self._morph.at(EASINGS[step.ease or "smooth"](moved)))
        viewer.state.callout = self._callout if moved == 1 else None
        if step.play:
            self._request = self._request | {"at": _part_way(*step.play, steady)}
            viewer.set_scene(self._build())
        if step.sweep:
            first, last = self._steps_swept(*step.sweep)
            viewer.set_window((first, _part_way(first - 1, max(first, last), steady)))
        for index, flight in self._flights.items():
            viewer.aim(flight.at(EASINGS[step.ease or "smooth"](share)), index)

    @property
    def is_still(self) -> bool:
        return not (self._flights or self._morph or self._step.play or self._step.sweep)

    def _change_scene(self, step: Step) -> None:
        viewer, given = self._viewer, isinstance(step.scene, Scene | Sheet)
        self._request = continued({} if given else self._request, step)
        figure = step.scene if isinstance(step.scene, Scene | Sheet) else self._build()
        if given and step.apply:
            raise UsageError(_FINISHED)
        # One view keeps most of its layers, though a change may take away those of a blocker.
        new, old = (each.scenes[0].layers.keys() for each in (figure, viewer.figure))
        same_view = len(new & old) > len(new ^ old)
        if same_view and step.apply and step.seconds and can_morph(viewer.figure, figure):
            self._morph = Morph(viewer.figure, figure)
        viewer.set_scene(figure, keep_camera=same_view)
        self._callout = viewer.state.callout = None
        # Ids change with the text, so the selection is found again by what the tour called it.
        node = self._lookup(self._selected)
        viewer.highlight(node and node.id)

    def _build(self) -> Figure:
        if self._source is None or "file" not in self._request:
            raise UsageError(_FINISHED)
        return self._source(self._request)

    def _plan_flights(self, step: Step) -> None:
        viewer = self._viewer
        starts = [panel.camera for panel in viewer.picture().panels]
        # A view beside the main one stays whole, whatever the camera does.
        beside = viewer.state.cameras[-1] if self._request.get("beside") else None
        for index, start in enumerate(starts):
            end = start if step.fly_to is None else start._replace(zoom=1.0, focus=None)
            viewer.aim(cameras.turned(end._replace(**step.camera), step.orbit), index)
        target = "" if step.fly_to is None else step.fly_to
        if target != "" and not viewer.fly_to(self._find(target).id):
            raise UsageError(f"nothing of '{target}' is drawn in this scene")
        if target != "" and "zoom" in step.camera:
            self._close_in(self._find(target).id, step.camera["zoom"])
        if beside:
            viewer.aim(beside, len(starts) - 1)
            starts[-1] = beside
        self._flights = {
            index: Flight(start, end, partial(self._fit_for, index))
            for index, (start, end) in enumerate(zip(starts, viewer.state.cameras, strict=True))
            if start != end and not (index and is_linked(viewer.figure))
        }

    def _close_in(self, htg: int, zoom: float) -> None:
        for index, panel in enumerate(self._viewer.picture().panels):
            if box := box_around(panel.scene, htg):
                focus = cameras.point(box.centre)
                self._viewer.aim(panel.camera._replace(zoom=zoom, focus=focus), index)

    def _point_out(self, text: str, at: int | str | Mapping[str, Any]) -> Callout:
        """At the middle one of the things that fit, in the first view that has any."""
        htg = None if isinstance(at, Mapping) else self._find(at).id
        for index, panel in enumerate(self._viewer.picture().panels):
            parts = selected(panel.scene, htg) if htg is not None else _fitting(panel.scene, at)
            if parts:
                solid_first = sorted(parts.values(), key=lambda part: KINDS.index(part.kind))
                part = max(
                    solid_first, key=lambda part: (part.kind == solid_first[0].kind, len(part))
                )
                return Callout(text, index, cameras.point(part.position[len(part) // 2]))
        raise UsageError(f"callout: nothing in this scene is {at!r}")

    def _fit_for(self, index: int, camera: Camera) -> Fit:
        self._viewer.aim(camera, index)
        return self._viewer.picture().panels[index].fit

    def _steps_swept(self, first: float, last: float) -> tuple[float, float]:
        lines = [scene.timeline for scene in self._viewer.figure.scenes if scene.timeline]
        if not lines:
            raise UsageError("this scene has no access time to sweep through")
        end = max(line.first + line.steps - 1 for line in lines)
        return max(first, min(line.first for line in lines)), min(last, end)

    def _nodes(self) -> list[Node]:
        return [node for scene in self._viewer.figure.scenes for node in scene.nodes]

    def _lookup(self, target: int | str) -> Node | None:
        if isinstance(target, int):
            found = (node for node in self._nodes() if node.id == target)
        elif line := re.fullmatch(r"(?:line |.*:)(\d+)", target):
            found = (node for node in self._nodes() if node.line == int(line[1]))
        else:
            found = (node for node in self._nodes() if target and node.name == target)
        return next(found, None)

    def _find(self, target: int | str) -> Node:
        if node := self._lookup(target):
            return node
        names = {name for n in self._nodes() for name in (n.name, f"line {n.line}") if name}
        raise UsageError(unknown("node", str(target), names - {"line 0"}))


def _fitting(scene: Scene, wanted: Any) -> dict[str, Layer]:
    """The things of which a pick says all this."""
    parts = {}
    for name, layer in scene.layers.items():
        columns = {"layer": np.full(len(layer), name)}
        columns |= {key: layer[key].astype(str) for key in layer.columns.keys() & wanted}
        rows = np.ones(len(layer), dtype=bool)
        for key, value in wanted.items():
            rows &= columns[key] == str(value) if key in columns else False
        if rows.any():
            parts[name] = layer.take(rows)
    return parts


def _part_way(start: float, end: float, share: float) -> float:
    return start + (end - start) * share
