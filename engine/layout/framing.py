"""The largest scale at which scenes, with their labels and axes, fit a frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from naraview.engine.layout import notes
from naraview.engine.layout.compact import is_low
from naraview.engine.layout.extents import Box, outline, text_height
from naraview.engine.layout.notes import Note
from naraview.engine.layout.overlays import Style
from naraview.engine.layout.projection import Projection, Rect, basis_of
from naraview.scenes.layers import Array
from naraview.scenes.model import Camera, Scene

SOLID_ASPECT = 0.75  # the height that a 3D view needs beside others, over its width
_LARGEST_TEXT = 1.25  # in font sizes: a small flat view is not blown up to fill its frame
_SOLID_ROOM, _LEAST_ROOM = (54.0, 42.0), (36.0, 10.0)
_LEAST_SHARE = 0.3  # of its frame that a scene keeps, however large its labels


class Fit(NamedTuple):
    """The view at zoom 1."""

    basis: Array
    box: Box
    focus: Array
    scale: float
    hangs: bool
    """Whether the labels below the front row are turned upright."""

    def projection(self, camera: Camera, frame: Rect) -> Projection:
        focus = self.focus if camera.focus is None else np.array(camera.focus)
        return Projection(self.basis, focus, self.scale * camera.zoom, frame.centre)


def labels_in(scene: Scene, basis: Array, frame: Rect, style: Style, hangs: bool) -> list[Note]:
    labels = notes.labels_of(scene, basis, style, frame.width * 0.45)
    return notes.hung(labels) if hangs else labels


def room_for(scene: Scene) -> tuple[float, float]:
    """The width and height, in font sizes, at which a scene reads well beside others."""
    if not (height := text_height(scene)):
        return _SOLID_ROOM
    across, down = np.maximum(np.ptp(outline(scene), axis=0)[:2] / height + 3, _LEAST_ROOM)
    return float(across), float(down)


def tallest(scene: Scene, width: float, style: Style) -> float:
    """The most pixels of height that a scene has use for, in a frame of this width."""
    if not (height := text_height(scene)):
        return width * SOLID_ASPECT
    extent = np.ptp(outline(scene)[:, 1]) * _LARGEST_TEXT * style.font / height
    return float(extent + style.font * (4 if any(scene.axes) else 1))


def fit(scenes: Sequence[Scene], camera: Camera, frame: Rect, style: Style) -> Fit:
    """One view that holds each of the scenes."""
    basis = basis_of(camera)
    labels = [labels_in(scene, basis, frame, style, hangs=False) for scene in scenes]
    level = _fit(scenes, labels, basis, frame, style)
    if is_low(scenes[0], frame, style.font) or not any(
        notes.crowd(own, basis, level.scale) for own in labels
    ):
        return level
    return _fit(scenes, list(map(notes.hung, labels)), basis, frame, style)._replace(hangs=True)


def _fit(
    scenes: Sequence[Scene], labels: list[list[Note]], basis: Array, frame: Rect, style: Style
) -> Fit:
    points = np.concatenate([outline(scene) for scene in scenes])
    box = Box.around(points)
    pad = np.array([-1, -1, 1, 1]) * style.pen * 4  # for the width of lines and arrowheads
    anchors, reach = [points], [np.broadcast_to(pad, (len(points), 4))]
    for scene, own in zip(scenes, labels, strict=True):
        axes = notes.axes_of(scene, own, box, basis, style, frame)
        for note in own + [axis.name for axis in axes]:
            anchors.append(note.anchor[None])
            reach.append(np.array([note.rect]))
        for axis in axes:
            anchors.append(axis.ends)
            reach.append(np.tile(axis.offset, (2, 2)) + pad)
    seen = (np.concatenate(anchors) - box.centre) @ basis[:2].T
    before, after = np.hsplit(np.concatenate(reach), 2)
    room = (frame.width, frame.height)
    scale = min(_largest_scale(seen[:, i], before[:, i], after[:, i], room[i]) for i in (0, 1))
    for height in filter(None, map(text_height, scenes)):
        scale = min(scale, _LARGEST_TEXT * style.font / height)
    if np.isinf(scale):
        scale = min(room)
    middle = ((seen * scale + before).min(axis=0) + (seen * scale + after).max(axis=0)) / 2
    slack = np.maximum(0, (room - np.ptp(seen, axis=0) * scale) / 2)
    bare_middle = (seen.min(axis=0) + seen.max(axis=0)) / 2 * scale
    middle = middle.clip(bare_middle - slack, bare_middle + slack)
    return Fit(basis, box, box.centre + middle @ basis[:2] / scale, scale, hangs=False)


def _largest_scale(place: Array, before: Array, after: Array, room: float) -> float:
    """The largest s for which all spans from `s * place + before` to `s * place + after` fit."""
    if (extent := np.ptp(place)) < 1e-9:
        return np.inf
    scale = bare = room / extent
    # The room needed is convex and piecewise linear in s, so Newton's method ends exactly.
    while scale > bare * _LEAST_SHARE:
        first, last = (scale * place + before).argmin(), (scale * place + after).argmax()
        slope = place[last] - place[first]
        excess = scale * slope + after[last] - before[first] - room
        if excess < 1e-6 or slope <= 0:
            break
        scale -= excess / slope
    return float(max(scale, bare * _LEAST_SHARE))
