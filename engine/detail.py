"""Level of detail: fewer, larger things that cover the same room, for a camera in motion."""

import math

import numpy as np

from naraview.engine.layout.extents import Box
from naraview.engine.selection import OVERLAY
from naraview.errors import NaraViewError
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Scene

MOST_DRAWN = 5_000_000
MOVING_BUDGET = 12_000
"""How many things of one layer are drawn while the camera moves."""

_BINS = 1 << 12  # along each axis, at the finest
_PROBE = 4096


def check_drawable(scene: Scene) -> None:
    """Refuse a scene that would exhaust the memory, before any mesh is made of it."""
    own = [layer for name, layer in scene.layers.items() if not name.startswith(OVERLAY)]
    if (count := sum(map(len, own))) <= MOST_DRAWN:
        return
    advice = "hide a layer or choose smaller values"
    if steps := _steps_that_fit(scene, count - MOST_DRAWN):
        advice = f"the time window {steps[0]}:{steps[1]} would fit"
    raise NaraViewError(
        f"this scene has {count:,} things, and {MOST_DRAWN:,} can be drawn: {advice}"
    )


def _steps_that_fit(scene: Scene, excess: int) -> tuple[int, int] | None:
    if (time := scene.timeline) is None or time.pitch <= 0:
        return None
    timed = [layer for name, layer in scene.layers.items() if name in time.layers]
    feet = np.concatenate([[], *(one.position[:, 2] - one.size[:, 2] / 2 for one in timed)])
    if len(feet) <= excess:
        return None
    too_high = np.partition(feet, -excess)[-excess]
    last = math.floor((too_high - time.base) / time.pitch + 1e-3) - 1
    return (time.first, last) if last >= time.first else None


def coarse(layer: Layer, budget: int = MOVING_BUDGET) -> Layer:
    """About `budget` things at most, each covering neighbours that look alike.

    No box or tile is left uncovered, and boxes to `keep` get a budget of their own, so that the
    few stay exact. Lines and rings are thinned out.
    """
    if len(layer) <= budget or layer.kind in ("labels", "text"):
        return layer
    if layer.kind in ("lines", "rings"):
        return layer.take(slice(None, None, len(layer) // budget + 1))
    keep = layer["keep"] if layer.kind == "boxes" else np.zeros(len(layer), dtype=bool)
    parts = [_merge(layer, np.flatnonzero(rows), budget) for rows in (keep, ~keep)]
    rows, position, size = (np.concatenate(column) for column in zip(*parts, strict=True))
    return layer.take(rows).changed(position=position, size=size)


def _merge(layer: Layer, rows: Array, budget: int) -> tuple[Array, Array, Array]:
    """For each group, a row that stands for it and the box around its members."""
    position, size = layer.position.take(rows, axis=0), layer.size.take(rows, axis=0)
    if len(rows) <= budget:
        return rows, position, size
    # Only boxes of about one length merge, so that a long bar does not grow fat.
    length = np.log2(size[:, 2].clip(2**-8) + 1).astype(np.int64)
    look = (layer.coded("category").codes[rows].astype(np.int64) * 2 + layer["ghost"][rows]) * 64
    keys = _bin_keys(position, look + length, budget)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    position, half = position.take(order, axis=0), size.take(order, axis=0) / 2
    low = np.minimum.reduceat(position - half, starts)
    high = np.maximum.reduceat(position + half, starts)
    return rows[order[starts]], (low + high) / 2, high - low


def _bin_keys(position: Array, look: Array, budget: int) -> Array:
    """A key for each row, from bins that double, one axis at a time, until few enough are used."""
    box = Box.around(position)
    keys = look << 36
    pitch = np.empty(3)
    for axis in range(3):
        values = position[:, axis]
        gaps = np.diff(np.unique(values[:: len(values) // _PROBE + 1]))
        pitch[axis] = max(np.median(gaps) if len(gaps) else 1, box.size[axis] / (_BINS - 1))
        keys |= ((values - box.low[axis]) / pitch[axis] + 0.5).astype(np.int64) << 12 * axis
    mask, dropped = -1, [0, 0, 0]
    used = _distinct(keys)
    while len(used) > budget and min(dropped) < 12:
        # Runs in time merge first: rods keep the gaps between cells, which carry the pattern.
        axis = int(np.argmin(np.where(np.less(dropped, 12), pitch * (1, 1, 1 / 8), np.inf)))
        mask &= ~(1 << 12 * axis + dropped[axis])
        dropped[axis] += 1
        pitch[axis] *= 2
        used = _distinct(used & mask)
    return np.asarray(keys & mask)


def _distinct(keys: Array) -> Array:
    ordered = np.sort(keys)  # far faster than np.unique, which hashes
    return np.asarray(ordered[np.diff(ordered, prepend=-1) != 0])
