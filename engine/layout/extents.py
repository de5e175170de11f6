"""How much room the things of a scene take."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from naraview.engine.layout.projection import corners_of
from naraview.engine.layout.writing import writing_of
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Scene

_FEW = 600
_OUTLINES: WeakKeyDictionary[Layer, Array] = WeakKeyDictionary()


class Box(NamedTuple):
    low: Array
    high: Array

    @classmethod
    def around(cls, position: Array, size: Array | None = None) -> "Box":
        # Column by column: NumPy reduces a tall (N, 3) array several times more slowly.
        halves = [0.0] * 3 if size is None else [size[:, axis] / 2 for axis in range(3)]
        low = [(position[:, axis] - halves[axis]).min() for axis in range(3)]
        high = [(position[:, axis] + halves[axis]).max() for axis in range(3)]
        return cls(np.array(low, dtype=float), np.array(high, dtype=float))

    @property
    def centre(self) -> Array:
        return np.asarray((self.low + self.high) / 2)

    @property
    def size(self) -> Array:
        return np.asarray(self.high - self.low)

    def corners(self) -> Array:
        return np.asarray(corners_of(self.centre[None], self.size[None])[0])


def boxes_of(layer: Layer) -> tuple[Array, Array]:
    """The centre and the size of a box around each thing."""
    if layer.kind == "text":
        writing = writing_of(layer)
        return writing.position, writing.size * (1, 1.25, 1)
    return layer.position, layer.size


def outline(scene: Scene) -> Array:
    """Points that, from any angle, reach as far as the scene does."""
    if scene.bounds is not None:
        return Box(*np.array(scene.bounds, dtype=float)).corners()
    points = np.concatenate([np.empty((0, 3)), *map(_layer_outline, scene.layers.values())])
    return points if len(points) else Box(np.zeros(3), np.ones(3)).corners()


def text_height(scene: Scene) -> float | None:
    """The usual size of a flat view's text, in scene units."""
    texts = [layer["height"] for layer in scene.layers.values() if layer.kind == "text"]
    heights = np.concatenate([[], *texts])
    return float(np.median(heights)) if scene.flat and len(heights) else None


def _layer_outline(layer: Layer) -> Array:
    if layer not in _OUTLINES:
        position, size = boxes_of(layer)
        if len(position) > _FEW:
            points = Box.around(position, size).corners()
        elif layer.kind == "lines":
            points = np.concatenate([position + layer["vector"] * end for end in (-0.5, 0.5)])
        else:
            points = corners_of(position, size).reshape(-1, 3)
        _OUTLINES[layer] = points
    return _OUTLINES[layer]
