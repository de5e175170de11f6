"""Points at a loop's blocker in the dependence view, and stands in for it where no bar can."""

from itertools import pairwise

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.cubes import Bars
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Layer, boxes, labels, paths
from naraview.scenes.views.blocker import Blocker, End
from naraview.scenes.views.dependence.access_layers import BAR, Stage
from naraview.scenes.views.dependence.blocks import Block
from naraview.scenes.views.dependence.spacing import LEFT_BY_DEPTH, UP_BY_WIDTH, above_all
from naraview.scenes.views.wording import BAR_OF, place_of

_MOST_MARKED = 8
"""Iterations that get a mark of their own."""
_DASHES, _MOST_JOINED = 5, 24
_FONT = 0.8
"""The callout's font size, as a share of what the map allows for a name."""


def witness_layers(stage: Stage, blocker: Blocker, bar: Layer, ends: Bars) -> dict[str, Layer]:
    """For a blocker that a bar shows. `bar` and `ends` hold that bar alone."""
    trace = stage.trace
    sites = (trace.sites[trace.site[trace.accesses.tick[end[0]]]] for end in ends[:2])
    told = tuple(
        _through(end, site.inner) if site.node is end.node else end
        for end, site in zip(blocker.ends, sites, strict=True)
    )
    return _callout(stage, bar.position[0], bar.size[0], blocker.callout(told), blocker)


def stand_in_layers(stage: Stage, blocker: Blocker) -> dict[str, Layer]:
    """Dashed bars over a variable whose elements are unknown, or else a mark for a statement."""
    dependence, floor = blocker.dependence, stage.floor
    blocks = {block.variable.name: block for block in floor.blocks.values()}
    first, last = (_heights(stage, end.node) for end in (blocker.ends[0], blocker.ends[-1]))
    htg, side = blocker.ends[-1].node.id, max(1.0, floor.font)
    if dependence and dependence.variable in blocks and len(first) > 1:
        block, kind = blocks[dependence.variable], BAR_OF[dependence.kind]
        bar = _dashed(stage, block, first[:-1], last[1:], kind, htg, blocker.cause)
        marks = {"may": bar}
        centre = np.array([*block.centre, (first[-2] + last[-1]) / 2])
        size = np.array([*bar.size[0, :2], last[-1] - first[-2]])
    else:
        spots = np.array([(*floor.corner, z) for z in last])
        centre, size = spots[-1], np.full(3, 0.6 * side)
        rise = np.array([0, 0, 0.4 * side])
        steps = [(a + rise, b - rise) for a, b in pairwise(spots) if b[2] - a[2] > side]
        marks = {
            "obstacles": boxes(spots, size, "text", keep=True, htg=htg, reason=blocker.cause),
            "order": paths(steps, "text", width=2, arrow=True, htg=htg),
        }
        if dependence:  # its variable has no place on the map
            foot, name = (*floor.corner, 0.7 * stage.base), dependence.variable
            marks["unmapped"] = labels(
                [foot], [name], side="right", face="bold", scale=0.85, htg=htg
            )
            marks["unmapped stem"] = paths([[foot, spots[0]]], "text", htg=htg)
    text = blocker.callout()
    if dependence and dependence.witness:
        text += "\n(the sample values do not show it)"
    return marks | _callout(stage, centre, size, text, blocker)


def call_layers(stage: Stage, name: str) -> dict[str, Layer]:
    """Dashed bars for an array that a call reads and writes, under the callee's name and line."""
    trace, floor = stage.trace, stage.floor
    found = ((n, block) for n, block in floor.blocks.items() if block.variable.name == name)
    if (drawn := next(found, None)) is None:
        return {}
    number, block = drawn
    site = trace.sites[trace.site[trace.vague.tick[trace.vague.target == number][0]]]
    heights, htg = _heights(stage, site.node), site.node.id
    reason = f"{name} may depend too, through line {site.node.line}"
    if len(heights) < 2:
        return {}
    text = _through(End(site.node, site.node.line, reason), site.inner).action
    spot = (*block.centre, stage.top + above_all(floor.high - block.centre, floor.font))
    return {
        "callee leader": paths([[(*block.centre, heights[-1]), spot]], "line", htg=htg),
        "through calls": _dashed(stage, block, heights[:-1], heights[1:], "lifetime", htg, reason),
        "callees": labels([spot], [text], side="right", scale=0.8, htg=htg),
    }


def _dashed(
    stage: Stage, block: Block, starts: Array, ends: Array, kind: str, htg: int, reason: str
) -> Layer:
    edges = np.linspace(starts, ends, 2 * _DASHES, axis=1)
    low, high = edges[:, ::2].ravel(), edges[:, 1::2].ravel()
    width = 1.5 * BAR * max(1.0, stage.floor.font)
    return boxes(
        [(*block.centre, z) for z in (low + high) / 2],
        [(width, width, length) for length in high - low],
        kind,
        keep=True,
        htg=htg,
        element=f"some element of {block.variable.name}",
        reason=reason,
    )


def join_layers(stage: Stage, sums: dict[str, str]) -> dict[str, Layer]:
    """The threads' partial results meet above the last plane. `sums` gives each one's operator."""
    floor, top, accesses = stage.floor, stage.top, stage.trace.accesses
    routes, meetings, texts = [], {}, []
    for number, block in floor.blocks.items():
        if (name := block.variable.name) in sums:
            meeting = meetings[number] = (*block.centre, top + 2 * max(1.0, floor.font))
            for element in np.flatnonzero(stage.trace.elements.variable == number)[:_MOST_JOINED]:
                last = accesses.tick[np.searchsorted(accesses.target, element, side="right") - 1]
                spot, height = (
                    floor.position[element],
                    stage.height(stage.steps.of_tick[last] + 0.5),
                )
                routes.append([(*spot, float(height)), (*spot, top), meeting])
            texts.append(f"{name}: {sums[name]} of\nthe partial results")
    htg, places = stage.trace.loop.id, list(meetings.values())
    return {
        "joins": paths(routes, "text", width=1.2, ghost=True, htg=htg),
        "totals": boxes(places, 0.6, "write", htg=htg),
        "total names": labels(places, texts, side="above", size=0.6, htg=htg),
    }


def _through(end: End, inner: Node | None) -> End:
    if inner is None or inner.routine.key.startswith("$"):
        return end
    return end._replace(action=f"{end.action}\n(in {inner.routine.name}, {place_of(inner)})")


def _heights(stage: Stage, node: Node) -> Array:
    """Where a statement first runs in each iteration in sight, or else that iteration's middle."""
    trace, window, step_of = stage.trace, stage.window, stage.steps.of_tick
    if trace.loop not in trace.iterations:
        return np.array([stage.base])
    starts = step_of[trace.iterations[trace.loop][0]]
    steps = (starts + np.append(starts[1:], stage.steps.total)) / 2
    ticks = np.flatnonzero(np.array([site.node is node for site in trace.sites])[trace.site])
    ticks = ticks[ticks >= trace.iterations[trace.loop][0][0]]
    iteration, first = np.unique(trace.iteration_at(trace.loop, ticks), return_index=True)
    ends = np.append(starts[1:], stage.steps.total)[iteration]
    steps[iteration] = np.minimum(step_of[ticks[first]] + 0.5, ends - 0.3)
    steps = steps[(steps >= window.start) & (steps <= window.stop)]
    return stage.height(steps[:_MOST_MARKED]) if len(steps) else np.array([stage.base])


def _callout(
    stage: Stage, centre: Array, size: Array, text: str, blocker: Blocker
) -> dict[str, Layer]:
    """A bracket beside the mark, and a line from it to words above everything else."""
    floor = stage.floor
    gap = 0.3 * max(1.0, floor.font)  # which ends halfway to the next cell's column
    x, y, z = centre
    inner, outer = x + size[0] / 2 + gap / 4, x + size[0] / 2 + gap
    low, high = z - size[2] / 2, z + size[2] / 2
    height = stage.top + stage.headroom + above_all(floor.high - (x, y), floor.font)
    bracket = [(inner, y, low), (outer, y, low), (outer, y, high), (inner, y, high)]
    # The words stand on a line of their own length, so that the time axis passes left of both.
    half = max(fonts.width(line, "bold") for line in text.split("\n")) * _FONT * floor.fine_font / 2
    left = max(min(floor.low[0] - LEFT_BY_DEPTH * (floor.high[1] - y) / 2, outer), outer - half)
    anchor, right = (left + half, y, height), left + 2 * half
    # The default camera sees this line level.
    start, joint, end = (
        (at, y, height + UP_BY_WIDTH * (right - at)) for at in (left, outer, right)
    )
    leader = [(outer, y, high), joint]
    htg = blocker.ends[-1].node.id
    return {
        "leader": paths([bracket, leader, [start, end]], "text", width=1.5, htg=htg),
        "callout": labels(
            [anchor],
            [text],
            blocker.tone,
            side="above",
            size=(2 * half, 0, 0),
            face="bold",
            scale=0.95,
            htg=htg,
        ),
    }
