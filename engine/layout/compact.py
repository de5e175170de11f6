"""In a low frame a 3D scene's text gives way, so that its things keep most of the room."""

from dataclasses import replace

import numpy as np

from naraview.engine.layout.projection import Rect
from naraview.scenes.layers import Layer
from naraview.scenes.model import Axes, Scene

_LOW_FRAME = 26  # font sizes
_WIDE_FRAME = 1.4  # of its height
_SMALL_PRINT, _SHRUNK = 0.7, 0.85  # scales of labels


def is_low(scene: Scene, frame: Rect, font: float) -> bool:
    return not scene.flat and frame.height < _LOW_FRAME * font


def fitted_to(scene: Scene, frame: Rect, font: float) -> Scene:
    """Without axes and small print, and with a callout beside the things where there is room."""
    if not is_low(scene, frame, font):
        return scene
    is_wide = frame.width > _WIDE_FRAME * frame.height
    labels = {
        name: _shrunk(layer, beside=is_wide and name == "callout")
        for name, layer in scene.layers.items()
        if layer.kind == "labels" and len(layer)
    }
    return replace(scene, layers=scene.layers | labels, axes=Axes())


def _shrunk(labels: Layer, *, beside: bool) -> Layer:
    text = np.where(labels["scale"] < _SMALL_PRINT, "", labels["text"])
    side = np.where(beside & labels.size.any(axis=1), "left", labels["side"])
    return labels.changed(text=text, side=side, scale=labels["scale"] * _SHRUNK)
