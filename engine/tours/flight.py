"""A move of the camera that looks steady.

A camera's zoom counts from whatever just fills the frame, and that changes as it turns. A flight
therefore works in pixels a scene unit, or the scene would swell and shrink at each corner.
"""

from collections.abc import Callable

import numpy as np

from naraview.engine import cameras
from naraview.engine.layout.framing import Fit
from naraview.engine.layout.projection import basis_of
from naraview.scenes.layers import Array
from naraview.scenes.model import Camera

_SOUNDINGS = np.linspace(0, 1, 26)[1:-1].tolist()
_BACKING_OFF = 0.15  # the share of a flight in which it draws back far enough to turn


class Flight:
    def __init__(self, start: Camera, end: Camera, fit_for: Callable[[Camera], Fit]) -> None:
        self._cameras, self._fit_for = (start, end), fit_for
        self._fits = fit_for(start), fit_for(end)
        self._scales = self._fits[0].scale * start.zoom, self._fits[1].scale * end.zoom
        self._shows_all = all(c.focus is None and c.zoom <= 1 for c in self._cameras)
        self._retreat = max(0, *map(self._retreat_needed, _SOUNDINGS)) if self._shows_all else 0

    def at(self, share: float) -> Camera:
        if not 0 < share < 1:
            return self._cameras[share >= 1]
        turned = self._direction(share)
        scale = self._scale(share) * (1 - self._retreat * _plateau(share))
        focus = cameras.point(self._focus(share, turned))
        return turned._replace(zoom=scale / self._fit_for(turned).scale, focus=focus)

    def _direction(self, share: float) -> Camera:
        start, end = (np.array(camera[:2]) for camera in self._cameras)
        return Camera(*(start + (end - start) * share).tolist())

    def _scale(self, share: float) -> float:
        return float(self._scales[0] * (self._scales[1] / self._scales[0]) ** share)

    def _retreat_needed(self, share: float) -> float:
        excess = 1 - self._fit_for(self._direction(share)).scale / self._scale(share)
        return min(0.8, excess / max(_plateau(share), 0.7))

    def _focus(self, share: float, turned: Camera) -> Array:
        ends = [self._focus_of(*end, turned) for end in zip(self._cameras, self._fits, strict=True)]
        first, last = self._scales
        if abs(last / first - 1) > 1e-3:
            # The focus moves in step with the width of the view, so the target never leaves it.
            share = (1 / self._scale(share) - 1 / first) / (1 / last - 1 / first)
        return np.asarray(ends[0] + (ends[1] - ends[0]) * share)

    @staticmethod
    def _focus_of(camera: Camera, fit: Fit, turned: Camera) -> Array:
        """With no focus of its own, a camera keeps the middle of the scene at one pixel."""
        if camera.focus is not None:
            return np.array(camera.focus)
        return np.asarray(
            fit.box.centre + fit.basis @ (fit.focus - fit.box.centre) @ basis_of(turned)
        )


def _plateau(share: float) -> float:
    rise = min(1, min(share, 1 - share) / _BACKING_OFF)
    return rise * (2 - rise)
