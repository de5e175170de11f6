"""A selection: its things keep their colours and get an outline, and the rest grow faint."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from naraview.engine.layout.extents import Box, boxes_of
from naraview.engine.layout.projection import CORNERS, corners_of
from naraview.scenes import layers
from naraview.scenes.layers import NO_NODE, Array, Layer
from naraview.scenes.model import Scene

OVERLAY = "selected:"
"""Starts the names of these layers."""

_MOST_OUTLINED = 200
"""More outlines would hide the colours."""
_DIMMED = ("boxes", "lines", "rings")
_EDGES = np.array([e for e in combinations(range(8), 2) if np.ptp(CORNERS[list(e)], 0).sum() == 1])


def highlighted(scene: Scene, htg: int | None) -> Scene:
    if htg is None:
        return scene
    chosen = {n: part for n, part in selected(scene, htg).items() if part.kind != "labels"}
    own = {
        name: part.take(rows) for name, part in chosen.items() if (rows := part.htg == htg).any()
    }
    marks = {
        OVERLAY + name: _outline(part)
        for name, part in (own if "boxes" in {p.kind for p in own.values()} else chosen).items()
        if len(part) <= _MOST_OUTLINED or scene.flat
    }
    kept = [NO_NODE, *scene.subtree(_standing_for(scene, htg))]
    dimmed = {
        name: layer.changed(ghost=layer["ghost"] | rest)
        for name, layer in scene.layers.items()
        if chosen and layer.kind in _DIMMED and (rest := ~np.isin(layer.htg, kept)).any()
    }
    return replace(scene, layers=scene.layers | dimmed | marks)


def box_around(scene: Scene, htg: int) -> Box | None:
    """The room that a node's subtree takes. None if nothing of it is drawn."""
    parts = (boxes_of(part) for part in selected(scene, htg).values())
    corners = [Box.around(*part).corners() for part in parts if len(part[0])]
    return Box.around(np.concatenate(corners)) if corners else None


def selected(scene: Scene, htg: int) -> dict[str, Layer]:
    subtree = scene.subtree(_standing_for(scene, htg))
    chosen = ((name, layer, np.isin(layer.htg, subtree)) for name, layer in scene.layers.items())
    return {
        name: layer if rows.all() else layer.take(np.flatnonzero(rows))
        for name, layer, rows in chosen
        if rows.any()
    }


def _standing_for(scene: Scene, htg: int) -> int:
    """The node itself or, if it is folded away, the one whose box holds it."""
    drawn = np.concatenate([np.empty(0, int), *(layer.htg for layer in scene.layers.values())])
    node, below = scene.node(htg), scene.subtree(htg)
    while node and not np.isin(below, drawn).any():
        node = scene.node(node.parent)
        below = scene.subtree(node.id) if node else []
    is_folded = node is not None and not np.isin(below[1:], drawn).any()
    return node.id if node and is_folded else htg


def _outline(part: Layer) -> Layer:
    """Many things share one."""
    position, size = boxes_of(part)
    if len(part) > _MOST_OUTLINED:
        box = Box.around(position, size)
        return _cages(box.centre[None], box.size[None])
    match part.kind:
        case "boxes":
            return _cages(position, size)
        case "lines":
            return part.changed(width=part["width"] + 1)
        case "planes":
            corner = part["corner"]
            return layers.planes(position, size, "selection", opacity=0, outline=2, corner=corner)
        case "text":
            return layers.planes(position, size, "selection", opacity=0.18)
    return part.changed(size=size * 1.15)


def _cages(position: Array, size: Array) -> Layer:
    corners = corners_of(position, size + size.min(axis=1, keepdims=True) * 0.14)
    return layers.lines(corners[:, _EDGES[:, 0]], corners[:, _EDGES[:, 1]], "selection", width=1.2)
