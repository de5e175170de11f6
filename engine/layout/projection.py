"""From scene coordinates to pixels. Pixels count from the top left corner, as in an image."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from naraview.scenes.layers import Array
from naraview.scenes.model import Camera

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)), dtype=np.float32)


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def inset(self, x: float, y: float) -> "Rect":
        return Rect(self.left + x, self.top + y, self.right - x, self.bottom - y)

    def moved(self, x: float, y: float) -> "Rect":
        return Rect(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def corners(self) -> Array:
        left, top, right, bottom = self
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def basis_of(camera: Camera) -> Array:
    """Unit vectors, as rows: to the right, down the picture, and toward the viewer."""
    turn, tilt = np.radians([camera.azimuth, camera.elevation])
    right = np.array([np.cos(turn), np.sin(turn), 0.0])
    toward = np.array([np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), np.sin(tilt)])
    down = np.array([np.sin(turn) * np.sin(tilt), -np.cos(turn) * np.sin(tilt), -np.cos(tilt)])
    return np.array([right, down, toward]).round(12)


@dataclass(frozen=True, eq=False)
class Projection:
    basis: Array
    focus: Array
    scale: float
    """Pixels a scene unit."""
    centre: tuple[float, float]
    """The pixel at which the focus is seen."""

    @property
    def toward(self) -> Array:
        return np.asarray(self.basis[2])

    @cached_property
    def octant(self) -> tuple[int, ...]:
        """For each axis, the sign of the faces that look at the viewer."""
        return tuple(1 if part > 0 else -1 for part in self.toward)

    def pixels(self, points: Array) -> Array:
        return np.asarray((points - self.focus) @ self.basis[:2].T * self.scale + self.centre)

    def point_at(self, x: float, y: float) -> Array:
        """The point seen at a pixel that is as far away as the focus."""
        return np.asarray(self.focus + self.shift(np.subtract((x, y), self.centre)))

    def shift(self, pixels: ArrayLike) -> Array:
        """The moves in the scene that are seen as these moves in the picture."""
        return np.asarray(np.asarray(pixels) @ self.basis[:2] / self.scale)


def corners_of(position: Array, size: Array) -> Array:
    """The corners of boxes, as an (N, 8, 3) array."""
    return np.asarray(position[:, None] + size[:, None] * CORNERS)
