"""Which loops of a nest become axes, and where its points stand."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.def_use import refs_in
from naraview.analysis.trace.iteration_space import IterationSpace
from naraview.scenes.layers import Array
from naraview.scenes.views.blocker import blocker_of

MOST_AXES = 3
_TILE_GAP = 0.6
_STOREY = 0.55
"""Of a plane's depth: how far the next one lies above it, so that neither hides the other."""


class Nest(NamedTuple):
    loops: list[Node]
    """One inside the other, outermost first."""
    tiles: dict[Node, Node]
    """For a loop that runs through a block, the loop that steps from block to block."""

    @property
    def axes(self) -> list[Node]:
        return [loop for loop in self.loops if loop not in self.tiles.values()]

    def columns(self, space: IterationSpace, loops: list[Node]) -> Array:
        return np.asarray(space.indices[:, [self.loops.index(loop) for loop in loops]])

    def positions(self, space: IterationSpace) -> Array:
        """The innermost index runs along y. A lone loop has the schedule's steps there."""
        ways = []
        for loop in self.axes:
            parts = [(loop, 1.0), *([(self.tiles[loop], _TILE_GAP)] if loop in self.tiles else [])]
            ways.append(sum(_ranks(self.columns(space, [one])[:, 0]) * by for one, by in parts))
        flat = np.zeros(len(space.step))
        if len(ways) == 1:
            return np.column_stack([ways[0], space.step, flat])
        if len(ways) == 2:
            return np.column_stack([*ways, flat])
        storey = _STOREY * (np.max(ways[2]) + 1) + 0.15 * np.max(ways[1]) + 0.6
        return np.column_stack([ways[1], ways[2], ways[0] * storey])


def nest_of(analysis: Analysis, top: Node, ran: Container[Node] | None = None) -> Nest:
    """Of several inner loops, it follows the one that holds the blocker, or else the most work."""
    blocker, nest = blocker_of(analysis, top), Nest([top], {})
    blamed = blocker.nodes if blocker and not blocker.verdict.approved else []
    while inner := [
        node for node in nest.loops[-1].children if node.loop_name and (ran is None or node in ran)
    ]:
        loop = max(inner, key=lambda one: (sum(map(one.holds, blamed)), analysis.work_of(one)))
        if tile := next((outer for outer in nest.axes if _steps_over(outer, loop)), None):
            nest.tiles[loop] = tile
        elif len(nest.axes) == MOST_AXES:
            break
        nest.loops.append(loop)
    return nest


def _steps_over(outer: Node, inner: Node) -> bool:
    if not (outer.counter and inner.counter and outer.counter.step):
        return False
    index, bounds = outer.counter.index.symbol, (inner.counter.start, inner.counter.stop)
    return all(any(ref.symbol is index for ref in refs_in(bound)) for bound in bounds)


def _ranks(values: Array) -> Array:
    return np.asarray(np.unique(values, return_inverse=True)[1], dtype=float)
