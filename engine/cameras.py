"""Moves of the camera, and cameras as users write them."""

import math

import numpy as np

from naraview.engine.layout.extents import Box
from naraview.engine.layout.picture import Panel
from naraview.errors import UsageError
from naraview.scenes.layers import Array
from naraview.scenes.model import Camera, Point

NAMED = {"front": (0, 0), "side": (90, 0), "top": (0, 90), "iso": (-45, 35.264)}
_ZOOMS = 0.05, 5000.0
_CLOSEST = 9.0  # scene units across the frame after a flight, so that one cube keeps its setting


def parse(text: str) -> Camera:
    """Read a name, or `AZIMUTH,ELEVATION[,ZOOM[,X,Y,Z]]`."""
    if text in NAMED:
        return Camera(*NAMED[text])
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3, 6):
        raise UsageError(
            f"'{text}' is not a camera: write AZIMUTH,ELEVATION[,ZOOM[,X,Y,Z]], such as 30,20, "
            f"or one of {', '.join(NAMED)}"
        )
    focus = _point(np.array(numbers[3:])) if numbers[3:] else None
    return checked(Camera(numbers[0], numbers[1], numbers[2] if numbers[2:] else 1.0, focus))


def spell(camera: Camera) -> str:
    """The text that `parse` reads back."""
    return ",".join(f"{number:.6g}" for number in (*camera[:3], *(camera.focus or ())))


def checked(camera: Camera) -> Camera:
    if not all(map(math.isfinite, (*camera[:3], *(camera.focus or ())))):
        raise UsageError("a camera takes finite numbers")
    if abs(camera.elevation) > 90:
        raise UsageError("a camera's elevation lies between -90 and 90 degrees")
    if not _ZOOMS[0] <= camera.zoom <= _ZOOMS[1]:
        raise UsageError(f"a camera's zoom lies between {_ZOOMS[0]:g} and {_ZOOMS[1]:g}")
    return camera


def turned(camera: Camera, azimuth: float, elevation: float = 0) -> Camera:
    tilt = min(90, max(-90, camera.elevation + elevation))
    return camera._replace(azimuth=camera.azimuth + azimuth, elevation=tilt)


def panned(panel: Panel, x: float, y: float) -> Camera:
    """The scene follows a drag of so many pixels."""
    view = panel.projection
    return panel.camera._replace(focus=_point(view.focus - view.shift((x, y))))


def zoomed(panel: Panel, factor: float, x: float, y: float) -> Camera:
    """What is at this pixel stays there."""
    zoom = min(max(panel.camera.zoom * factor, _ZOOMS[0]), _ZOOMS[1])
    fixed, focus = panel.projection.point_at(x, y), panel.projection.focus
    focus = fixed + (focus - fixed) * panel.camera.zoom / zoom
    return panel.camera._replace(zoom=zoom, focus=_point(focus))


def looking_at(panel: Panel, box: Box) -> Camera:
    """From the same direction, with the box in the middle of the frame and room around it."""
    seen = np.maximum(np.abs(panel.fit.basis[:2]) @ box.size * 1.5, _CLOSEST)
    scale = min(panel.frame.width / seen[0], panel.frame.height / seen[1])
    if (zoom := float(scale / panel.fit.scale)) <= 1:
        return panel.camera._replace(zoom=1.0, focus=None)
    return panel.camera._replace(zoom=min(zoom, _ZOOMS[1]), focus=_point(box.centre))


def between(start: Camera, end: Camera, share: float, middle: Array) -> Camera:
    """Part of the way from one camera to another. `middle` is where no focus looks."""
    if share >= 1:
        return end
    azimuth, elevation = (a + (b - a) * share for a, b in zip(start[:2], end[:2], strict=True))
    zoom = start.zoom * (end.zoom / start.zoom) ** share
    if start.focus is None and end.focus is None:
        return Camera(azimuth, elevation, zoom)
    first, last = (np.array(camera.focus or middle) for camera in (start, end))
    if abs(end.zoom / start.zoom - 1) > 1e-3:
        # The focus moves in step with the width of the view, so the target never leaves it.
        share = (1 / zoom - 1 / start.zoom) / (1 / end.zoom - 1 / start.zoom)
    return Camera(azimuth, elevation, zoom, _point(first + (last - first) * share))


def _point(values: Array) -> Point:
    x, y, z = values.tolist()
    return x, y, z
