"""Messages between the towers of the lattice, one by one or merged into flows."""

from collections.abc import Callable

import numpy as np

from naraview.scenes.layers import Array, Coded, Layer, Values, boxes, lines
from naraview.simulator.events import KINDS, Kind
from naraview.simulator.history import starts

MESSAGE_KINDS = {
    "transfer": ("goal transfer", (Kind.TRANSFER,)),
    "read": ("remote read", (Kind.REMOTE_READ,)),
    "write": ("remote write", (Kind.REMOTE_WRITE,)),
    "allocation": ("allocation", (Kind.ALLOCATION,)),
    "activation": ("activation", (Kind.ACTIVATION,)),
    "miss": ("failed read, hook", (Kind.FAILED_READ, Kind.HOOK)),
}
MOST_FLOWS = 500
MOST_TRAILS = 400
_HIGHEST_ARC = 0.9
_CATEGORIES = list(MESSAGE_KINDS)
_CATEGORY_OF = np.zeros(KINDS, np.intp)
for _index, (_, _kinds) in enumerate(MESSAGE_KINDS.values()):
    _CATEGORY_OF[list(_kinds)] = _index
_ROUND_TRIPS = [Kind.REMOTE_READ, Kind.REMOTE_WRITE, Kind.FAILED_READ]
_SEGMENTS = 8
_FEW_FLOWS = 60
_PIXELS_A_MESSAGE_A_CYCLE = 70

Describe = Callable[[Array], dict[str, Values]]
"""The columns that say which goal and clause are behind some events."""


def on_arcs(tops: Array, source: Array, target: Array, share: Array) -> Array:
    """Points part of the way from one tower's top to another's. Each arc bends to its right."""
    start = tops[source]
    span = tops[target] - start
    length = np.hypot(span[:, 0], span[:, 1])
    rise = _HIGHEST_ARC * length / (length + 2.5)
    bend = np.column_stack([span[:, 1] * 0.05, span[:, 0] * -0.05, rise])
    share = share[..., None]
    return np.asarray(start + span * share + bend * (4 * share * (1 - share)))


def messages(
    events: Array, time: float, tops: Array, blocking_allocation: bool, describe: Describe
) -> dict[str, Layer]:
    """A message that is answered flies there and back."""
    share = (time - starts(events)) / np.maximum(events["duration"], 1)
    answered = np.isin(events["kind"], _ROUND_TRIPS + [Kind.ALLOCATION] * blocking_allocation)
    share = np.where(answered, 1 - np.abs(2 * share - 1), share).astype(np.float32)
    category = Coded(_CATEGORY_OF[events["kind"]], _CATEGORIES)
    position = on_arcs(tops, events["source"], events["target"], share)
    few = len(events) <= MOST_TRAILS
    trailed = events if few else events[:0]
    columns = {"from": events["source"], "to": events["target"], **describe(events)}
    return {
        "arcs": _arcs(trailed, tops, describe, _CATEGORY_OF[trailed["kind"]], ghost=True),
        "messages": boxes(position, 0.13 if few else 0.07, category, keep=True, **columns),
    }


def flows(
    events: Array, cycles: float, stride: int, tops: Array, describe: Describe
) -> tuple[dict[str, Layer], int]:
    """A flow for each pair of IUs, in the colour of its commonest kind; and the number of pairs."""
    kinds = len(_CATEGORIES)
    pairs = events["source"].astype(np.intp) * len(tops) + events["target"]
    keys, first, counts = np.unique(
        pairs * kinds + _CATEGORY_OF[events["kind"]], return_index=True, return_counts=True
    )
    order = np.lexsort((-counts, keys // kinds))
    _, leaders = np.unique(keys[order] // kinds, return_index=True)
    totals = np.add.reduceat(counts[order], leaders) * stride if len(leaders) else counts
    # Ties are many, and must not all go to the first IUs.
    scatter = keys[order[leaders]] // kinds * 2654435761 % 65521
    busiest = np.lexsort((scatter, -totals))[:MOST_FLOWS]
    typical, totals = events[first[order[leaders[busiest]]]], totals[busiest]
    width = totals / cycles * _PIXELS_A_MESSAGE_A_CYCLE
    faint = (width < 0.6) & (len(width) > _FEW_FLOWS)
    categories = _CATEGORY_OF[typical["kind"]]
    look = {"width": width.clip(1, 9), "ghost": faint, "messages": totals}
    layer = _arcs(typical, tops, describe, categories, **look)
    return {"flows": layer}, len(leaders)


def _arcs(
    events: Array, tops: Array, describe: Describe, categories: Array, **more: Values
) -> Layer:
    steps = np.linspace(0, 1, _SEGMENTS + 1, dtype=np.float32)[:, None]
    points = on_arcs(tops, events["source"], events["target"], steps)
    columns = {"from": events["source"], "to": events["target"], **more, **describe(events)}
    whole = lines(points[0], points[-1], Coded(categories, _CATEGORIES), **columns)
    pieces = whole.take(np.tile(np.arange(len(events)), _SEGMENTS))
    start, end = points[:-1].reshape(-1, 3), points[1:].reshape(-1, 3)
    return pieces.changed(position=(start + end) / 2, vector=end - start)
