"""Level of detail: fewer, larger things that look much the same, for a camera in motion."""

import math

import numpy as np

from naraview.engine.layout.extents import Box
from naraview.engine.layout.selection import OVERLAY
from naraview.errors import NaraViewError
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Scene

MOST_DRAWN = 5_000_000
MOST_UNMERGED = 20_000
"""A scene of no more things than this is drawn whole, even in motion."""
MOVING_BUDGET = 15_000
"""About how many boxes stand for a larger scene."""
MOST_CAST = 400_000
"""Where boxes are cast as rays, so many are all drawn even in motion."""

_BINS = 1 << 12  # along each axis, at the finest
_PROBE = 4096
_LEAST_BUDGET = 300
_DEEPEST = 6  # times that a layer's boxes may paint over the room they take
_RING_COST = 3  # in boxes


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


def budgets(scene: Scene) -> dict[str, int]:
    """How many things each layer may keep in motion. Those not named keep all."""
    counts = {
        name: len(layer)
        for name, layer in scene.layers.items()
        if layer.kind not in ("labels", "text") and len(layer) > _LEAST_BUDGET
    }
    if sum(counts.values()) <= MOST_UNMERGED:
        return {}
    # A selection has its share on top, so that what is under it need not be merged again.
    whole = sum(math.sqrt(n) for name, n in counts.items() if not name.startswith(OVERLAY)) or 1
    return {
        name: max(_LEAST_BUDGET, int(MOVING_BUDGET * min(1, math.sqrt(count) / whole)))
        for name, count in counts.items()
    }


def coarse(layer: Layer, budget: int) -> Layer:
    """About `budget` things, each standing for neighbours that look alike.

    Boxes to `keep` have a budget of their own, so the few stay exact, and where they are many,
    each lies whole inside a merged one. Lines and rings are thinned out.
    """
    if layer.kind in ("lines", "rings"):
        cost = _RING_COST if layer.kind == "rings" else 1
        return layer.take(slice(None, None, math.ceil(len(layer) * cost / budget)))
    keep = layer["keep"] if layer.kind == "boxes" else np.ones(len(layer), dtype=bool)
    parts = [
        _merge(layer, np.flatnonzero(keep == kept), budget, whole=kept) for kept in (True, False)
    ]
    rows, position, size = (np.concatenate(column) for column in zip(*parts, strict=True))
    return layer.take(rows).changed(position=position, size=size)


def _merge(layer: Layer, rows: Array, budget: int, *, whole: bool) -> tuple[Array, Array, Array]:
    """For each group, a row that stands for it and a box in place of its members."""
    position, size = layer.position.take(rows, axis=0), layer.size.take(rows, axis=0)
    if len(rows) <= _LEAST_BUDGET:
        return rows, position, size
    box, area = Box.around(position, size), _area(size)
    # Large boxes are slow by the pixels that they paint, however few they are.
    if (depth := area.sum() / (_area(box.size[None])[0] or 1)) > _DEEPEST:
        budget = min(budget, max(_LEAST_BUDGET, int(len(rows) * _DEEPEST / depth)))
    if len(rows) <= budget:
        return rows, position, size
    # Only boxes of about one length merge, so that a long bar does not grow fat.
    length = np.log2(size[:, 2] + 1).astype(np.int64)
    look = (layer.coded("category").codes[rows].astype(np.int64) * 2 + layer["ghost"][rows]) * 64
    keys = _bin_keys(position, box, look + length, budget)
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    position, half = position.take(order, axis=0), size.take(order, axis=0) / 2
    low = np.minimum.reduceat(position - half, starts)
    high = np.maximum.reduceat(position + half, starts)
    size = high - low
    if not whole:  # a merged box hides no more than its members did
        share = np.add.reduceat(area[order], starts) / _area(size).clip(1e-12)
        size *= np.sqrt(share.clip(max=1))[:, None]
    return rows[order[starts]], (low + high) / 2, size


def _area(size: Array) -> Array:
    """Of three faces of each box."""
    x, y, z = size.T
    return np.asarray(x * y + (x + y) * z)


def _bin_keys(position: Array, box: Box, look: Array, budget: int) -> Array:
    """A key for each row, from bins whose shortest side doubles until few enough are used."""
    keys = look << 36
    pitch = np.empty(3)
    for axis in range(3):
        values = position[:, axis]
        gaps = np.diff(np.unique(values[:: len(values) // _PROBE + 1]))
        pitch[axis] = max(np.median(gaps) if len(gaps) else 1, box.size[axis] / (_BINS - 2))
        keys |= ((values - values.min()) / pitch[axis] + 0.5).astype(np.int64) << 12 * axis
    mask, dropped = -1, [0, 0, 0]
    used = _distinct(keys)
    while len(used) > budget and min(dropped) < 12:
        axis = int(np.argmin(np.where(np.less(dropped, 12), pitch, np.inf)))
        mask &= ~(1 << 12 * axis + dropped[axis])
        dropped[axis] += 1
        pitch[axis] *= 2
        used = _distinct(used & mask)
    return np.asarray(keys & mask)


def _distinct(keys: Array) -> Array:
    ordered = np.sort(keys)  # far faster than np.unique, which hashes
    return np.asarray(ordered[np.diff(ordered, prepend=-1) != 0])
