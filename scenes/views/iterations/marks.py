"""The layers of the iterations view."""

from itertools import pairwise

import numpy as np

from naraview.analysis.trace.dependences import FLOW, KINDS
from naraview.analysis.trace.iteration_space import IterationSpace
from naraview.scenes.layers import KEY, Array, Coded, Layer, boxes, labels, lines, planes, rings
from naraview.scenes.views.dependence.picks import Texts
from naraview.scenes.views.iterations.nest import Nest

FRONTS = [f"front{shade}" for shade in range(8)]
DOT, NUMBERED_DOT = 0.34, 0.5
_MOST_TICKS, _MOST_FRONTS, _MOST_TILES = 12, 40, 400
_FEW_ARROWS = 24
_SPARSE = 3.2
"""With more arrows than this to a point, those that are not bold are faint."""


def point_text(nest: Nest, space: IterationSpace, point: int) -> str:
    pairs = zip(nest.loops, space.indices[point].tolist(), strict=True)
    return ", ".join(f"{loop.index or 'iteration'} = {value}" for loop, value in pairs)


def points(nest: Nest, space: IterationSpace, position: Array, numbers: list[str]) -> Layer:
    """Shaded by their steps, so that those which can run together look alike."""
    count = len(position)
    shade = space.step * (len(FRONTS) - 1) // max(space.step.max(), 1)
    category = Coded(shade if space.step.any() else shade + len(FRONTS) // 2, FRONTS)
    texts = Texts(count, lambda point: point_text(nest, space, point))
    told: dict[str, Array | Coded] = {
        "htg": np.asarray(nest.loops[-1].id),
        "iteration": Coded(np.arange(count), texts),
        "step": space.step + 1,
        KEY: space.key,
    }
    if len(nest.axes) > 2:
        return boxes(position, 0.7 * DOT, category, keep=False, **told)
    size = NUMBERED_DOT if numbers else DOT
    letter = numbers or ""
    return planes(
        position, size, category, corner=size, opacity=1, outline=1, letter=letter, **told
    )


def arrows(
    nest: Nest, space: IterationSpace, position: Array, names: list[str], dot: float
) -> Layer:
    """Those into the point that has the most are bold: they show each distance once."""
    order = np.argsort(-space.arrows.kind, kind="stable")  # flows are painted last
    source, sink, kind = space.arrows.take(order)
    bold = np.ones(len(sink), dtype=bool)
    if len(sink) > _FEW_ARROWS:
        away = np.linalg.norm(position - position.mean(axis=0), axis=1)
        bold = sink == np.lexsort((away, -np.bincount(sink, 1 + (kind == FLOW), len(away))))[0]
    along = position[sink] - position[source]
    along *= 0.62 * dot / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-9)

    def ends(row: int) -> str:
        return " → ".join(point_text(nest, space, end[row]) for end in (source, sink))

    return lines(
        position[source] + along,
        position[sink] - along,
        Coded(kind, KINDS),
        width=np.where(
            bold,
            3.2 if len(sink) > _FEW_ARROWS else 2.2,
            min(1.2, 3 * len(position) / max(len(sink), 1)) if len(nest.axes) < 3 else 0.3,
        ),
        arrow=bold | (len(nest.axes) < 3),
        ghost=~bold & (space.may[order] | (len(sink) > _SPARSE * len(position))),
        htg=nest.loops[-1].id,
        variable=Coded(space.variable[order], names),
        iteration=Coded(np.arange(len(sink)), Texts(len(sink), ends)),
        source=source,
        sink=sink,
    )


def fronts(space: IterationSpace, position: Array) -> Layer:
    """A line through the points of each step, where they lie on one."""
    ends = []
    for step in range(space.step.max() + 1) if 0 < space.step.max() < _MOST_FRONTS else ():
        own = np.unique(position[space.step == step], axis=0)
        if len(own) > 1 and np.linalg.matrix_rank(own - own[0], tol=1e-4) == 1:
            beyond = 0.45 * (own[-1] - own[0]) / np.linalg.norm(own[-1] - own[0])
            ends.append((own[0] - beyond, own[-1] + beyond))
    return lines([a for a, _ in ends], [b for _, b in ends], "line", width=1.0)


def critical_path(space: IterationSpace, position: Array, dot: float) -> Layer:
    path = space.critical_path if 1 < len(space.critical_path) < len(position) else []
    return rings(position[path], 0.68 * dot, "text", ghost=True)


def detours(space: IterationSpace, position: Array) -> Layer:
    """The steps of the critical path that no arrow makes."""
    direct = (
        set(zip(space.arrows.source.tolist(), space.arrows.sink.tolist(), strict=True))
        if space.indirect
        else None
    )
    steps = (
        []
        if direct is None
        else [pair for pair in pairwise(space.critical_path) if pair not in direct]
    )
    start, end = position[np.array(steps, dtype=int).reshape(-1, 2).T]
    along = 0.62 * DOT * (end - start) / np.linalg.norm(end - start, axis=1, keepdims=True)
    return lines(start + along, end - along, "text", width=1.6, arrow=True, ghost=True)


def pads(nest: Nest, space: IterationSpace, position: Array) -> Layer:
    """One under each tile, or else under each iteration of the outermost of three loops."""
    loops = [*nest.tiles.values(), *nest.axes[: len(nest.axes) > 2]]
    group = np.unique(nest.columns(space, loops), axis=0, return_inverse=True)[1].ravel()
    count = group.max() + 1 if loops and group.max() < _MOST_TILES else 0
    members = [position[group == number] for number in range(count)]
    return planes(
        [(own.min(axis=0) + own.max(axis=0)) / 2 for own in members],
        [np.ptp(own, axis=0) + 0.9 for own in members],
        "grid",
        opacity=0.09,
        outline=1,
        htg=nest.loops[0].id,
    )


def ticks(nest: Nest, space: IterationSpace, position: Array) -> Layer:
    """Index values along the axes."""
    low, high = position.min(axis=0), position.max(axis=0)
    values = list(nest.columns(space, nest.axes).T)
    values = [*values, space.step + 1] if len(values) == 1 else [*values[-2:], *values[:-2]]
    homes = [(0, low[1] - 0.7, 0), (low[0] - 0.7, 0, 0), (high[0] + 0.5, low[1], 0)]
    spots, texts, sides = [], [], []
    for way, own in enumerate(values):
        places, first = np.unique(position[:, way], return_index=True)
        stride = -(-len(places) // _MOST_TICKS)
        for place, point in zip(places[::stride], first[::stride], strict=True):
            spots.append([place if at == way else homes[way][at] for at in range(3)])
            texts.append(f"{nest.axes[0].index or 'iteration'} = " * (way == 2) + str(own[point]))
            sides.append("right" if way == 2 else "centre")
    return labels(spots, texts, "muted", side=sides, scale=0.85)


def margin(position: Array) -> tuple[Array, Array]:
    """A box with room for the ticks."""
    return position.min(axis=0) - (1.1, 1.1, 0), position.max(axis=0) + np.array([0.6, 0.6, 0])
