"""Messages between the towers of the lattice, one by one or merged into flows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from naraview.scenes.layers import Array, Coded, Layer, Values, boxes, lines

MOST_FLOWS = 500
MOST_TRAILS = 400
_HIGHEST_ARC = 0.9
_SEGMENTS = 8
_FEW_FLOWS = 60


class Traffic(NamedTuple):
    """Each column has a row for a message."""

    source: Array
    target: Array
    category: Coded
    describe: Callable[[Array], dict[str, Values]]
    """For some rows, the columns that say what in the source is behind them."""


def on_arcs(tops: Array, source: Array, target: Array, share: Array) -> Array:
    """Points part of the way from one tower's top to another's. Each arc bends to its right."""
    start = tops[source]
    span = tops[target] - start
    length = np.hypot(span[:, 0], span[:, 1])
    rise = _HIGHEST_ARC * length / (length + 2.5)
    aside = 0.05 if len(tops) > 16 else 0.14
    bend = np.column_stack([span[:, 1] * aside, span[:, 0] * -aside, rise])
    share = share[..., None]
    return np.asarray(start + span * share + bend * (4 * share * (1 - share)))


def messages(traffic: Traffic, share: Array, tops: Array) -> dict[str, Layer]:
    """`share` is how far along its arc each one is."""
    rows = np.arange(len(share))
    position = on_arcs(tops, traffic.source, traffic.target, share.astype(np.float32))
    few = len(rows) <= MOST_TRAILS
    size = min(0.13 if few else 0.07, 0.035 * np.sqrt(len(tops)))
    columns = {"from": traffic.source, "to": traffic.target, **traffic.describe(rows)}
    return {
        "arcs": _arcs(traffic, rows if few else rows[:0], tops, ghost=True),
        "messages": boxes(position, size, traffic.category, keep=True, **columns),
    }


def flows(
    traffic: Traffic,
    weights: Array,
    tops: Array,
    width: Callable[[Array], Array],
    measure: str,
) -> tuple[dict[str, Layer], int]:
    """A flow for each pair of units, in the colour of its heaviest kind; and the number of pairs.

    `width` gives the pixels for the flows' weights, and `measure` is their name.
    """
    kinds = len(traffic.category.names)
    pairs = traffic.source.astype(np.intp) * len(tops) + traffic.target
    keys, first, index = np.unique(
        pairs * kinds + traffic.category.codes, return_index=True, return_inverse=True
    )
    sums = np.bincount(index, weights, len(keys)).astype(np.int64)
    order = np.lexsort((-sums, keys // kinds))
    _, leaders = np.unique(keys[order] // kinds, return_index=True)
    totals = np.add.reduceat(sums[order], leaders) if len(leaders) else sums
    # Ties are many, and must not all go to the first units.
    scatter = keys[order[leaders]] // kinds * 2654435761 % 65521
    busiest = np.lexsort((scatter, -totals))[:MOST_FLOWS]
    pixels = width(totals[busiest])
    faint = (pixels < 0.6) & (len(pixels) > _FEW_FLOWS)
    look = {"width": pixels.clip(1, 9), "ghost": faint, measure: totals[busiest]}
    return {"flows": _arcs(traffic, first[order[leaders[busiest]]], tops, **look)}, len(leaders)


def _arcs(traffic: Traffic, rows: Array, tops: Array, **more: Values) -> Layer:
    source, target = traffic.source[rows], traffic.target[rows]
    steps = np.linspace(0, 1, _SEGMENTS + 1, dtype=np.float32)[:, None]
    points = on_arcs(tops, source, target, steps)
    columns = {"from": source, "to": target, **more, **traffic.describe(rows)}
    category = traffic.category._replace(codes=traffic.category.codes[rows])
    whole = lines(points[0], points[-1], category, **columns)
    pieces = whole.take(np.tile(np.arange(len(rows)), _SEGMENTS))
    start, end = points[:-1].reshape(-1, 3), points[1:].reshape(-1, 3)
    # Among few flows, a head says which way each goes.
    headed = (np.arange(len(pieces)) // max(len(rows), 1) == _SEGMENTS - 2) & ~pieces["ghost"]
    arrow = headed & (len(rows) <= _FEW_FLOWS)
    return pieces.changed(position=(start + end) / 2, vector=end - start, arrow=arrow)
