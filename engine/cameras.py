"""Moves of the camera, and cameras as users write them."""

import numpy as np

from naraview.engine.layout.extents import Box
from naraview.engine.layout.picture import Panel
from naraview.errors import UsageError
from naraview.scenes.layers import Array
from naraview.scenes.model import LEAST_ZOOM, MOST_ZOOM, Camera, Point

NAMED = {"front": (0, 0), "side": (90, 0), "top": (0, 90), "iso": (-45, 35.264)}
_WORTH_ZOOMING = 1.2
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
    focus = point(np.array(numbers[3:])) if numbers[3:] else None
    return Camera(numbers[0], numbers[1], numbers[2] if numbers[2:] else 1.0, focus).checked()


def spell(camera: Camera) -> str:
    """The text that `parse` reads back."""
    return ",".join(f"{number:.6g}" for number in (*camera[:3], *(camera.focus or ())))


def turned(camera: Camera, azimuth: float, elevation: float = 0) -> Camera:
    tilt = min(90, max(-90, camera.elevation + elevation))
    return camera._replace(azimuth=camera.azimuth + azimuth, elevation=tilt)


def panned(panel: Panel, x: float, y: float) -> Camera:
    """The scene follows a drag of so many pixels."""
    view = panel.projection
    return panel.camera._replace(focus=point(view.focus - view.shift((x, y))))


def zoomed(panel: Panel, factor: float, x: float, y: float) -> Camera:
    """What is at this pixel stays there."""
    zoom = min(max(panel.camera.zoom * factor, LEAST_ZOOM), MOST_ZOOM)
    fixed, focus = panel.projection.point_at(x, y), panel.projection.focus
    focus = fixed + (focus - fixed) * panel.camera.zoom / zoom
    return panel.camera._replace(zoom=zoom, focus=point(focus))


def looking_at(panel: Panel, box: Box) -> Camera:
    """From the same direction, with the box in the middle of the frame and room around it."""
    seen = np.maximum(np.abs(panel.fit.basis[:2]) @ box.size * 1.5, _CLOSEST)
    scale = min(panel.frame.width / seen[0], panel.frame.height / seen[1])
    if (zoom := float(scale / panel.fit.scale)) < _WORTH_ZOOMING:
        return panel.camera._replace(zoom=1.0, focus=None)
    return panel.camera._replace(zoom=min(zoom, MOST_ZOOM), focus=point(box.centre))


def point(values: Array) -> Point:
    x, y, z = values.tolist()
    return x, y, z
