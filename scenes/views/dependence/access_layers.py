"""The layers above the floor: cubes, slabs, bars, planes and rings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from naraview.analysis.trace.cubes import BAR_KINDS, CUBE_KINDS, Bars, Cubes
from naraview.analysis.trace.model import Trace
from naraview.analysis.trace.steps import Steps
from naraview.scenes.layers import Array, Coded, Layer, boxes, labels, lines, planes, rings
from naraview.scenes.views.dependence.floor import Floor
from naraview.scenes.views.dependence.grids import Grid, piercings
from naraview.scenes.views.dependence.picks import Texts, callee_text, iterations_at

CUBE, BAR, RING, SLAB = 0.46, 0.22, 0.46, 0.16
MOST_STEMS, MOST_SLABS = 500, 40
_QUIET = 0.6
"""The size of a quiet variable's marks."""
_FEW = 50_000
"""More cubes than this share one size, which then takes no memory."""


@dataclass
class Stage:
    """Puts accesses in space."""

    trace: Trace
    steps: Steps
    floor: Floor
    window: range
    base: float
    """The height of the window's first step above the floor."""
    pitch: float
    lit: Array
    quiet: Array
    """With `lit`: for each variable, how it stands out."""
    headroom: float = 0.0
    """What the callout leaves free under itself, for a second note."""

    @property
    def top(self) -> float:
        return float(self.height(np.asarray(self.window.stop)))

    def height(self, step: Array) -> Array:
        """Of the bottom of a step."""
        return np.asarray((step - self.window.start) * self.pitch + self.base)

    def cubes(self, cubes: Cubes) -> Layer:
        element, tick = (
            self.trace.accesses.target[cubes.access],
            self.trace.accesses.tick[cubes.access],
        )
        side = CUBE * (self._sides(element) if len(tick) <= _FEW else np.float32(1))
        return boxes(
            self._above(self.floor.position[element], self.steps.of_tick[tick] + 0.5),
            np.stack([side, side, np.minimum(side, 0.75 * self.pitch)], axis=-1),
            Coded(cubes.kind, CUBE_KINDS),
            ghost=self._faint(element, cubes.may),
            element=self._elements(element),
            **self._origin(tick),
        )

    def slabs(self, slabs: Cubes) -> Layer:
        """A stack of them would hide all else, so one faint box stands for it."""
        number, tick = self.trace.vague.target[slabs.access], self.trace.vague.tick[slabs.access]
        step = self.steps.of_tick[tick]
        apart = np.diff(step, prepend=-2) > 1
        if self.trace.loop in self.trace.iterations:
            apart |= np.diff(self.trace.iteration_at(self.trace.loop, tick), prepend=-2) != 0
        apart &= np.bincount(number, apart)[number] <= MOST_SLABS
        first = np.flatnonzero(apart | (np.diff(number, prepend=-1) != 0))
        kind = np.bitwise_or.reduceat(slabs.kind + 1, first) - 1
        last = np.maximum.reduceat(step, first)
        number, tick, step = number[first], tick[first], step[first]
        shapes = np.zeros((len(self.trace.variables), 4))
        for own, block in self.floor.blocks.items():
            shapes[own] = (*block.centre, *np.subtract(block.size, 0.1))
        names = [f"some element of {v.name}" if v.axes else v.name for v in self.trace.variables]
        thickness = (last - step) * self.pitch + min(SLAB, self.pitch / 4)
        shapes[self.quiet, 2:] *= _QUIET
        return boxes(
            self._above(shapes[number, :2], (step + last) / 2 + 0.5),
            np.column_stack([shapes[number, 2:], thickness]),
            Coded(kind, CUBE_KINDS),
            ghost=True,
            element=Coded(number, names),
            **self._origin(tick),
        )

    def bars(self, bars: Bars, carried: Array) -> Layer:
        accesses = self.trace.accesses
        element, ticks = (
            accesses.target[bars.sink],
            (accesses.tick[bars.source], accesses.tick[bars.sink]),
        )
        low, high = (
            np.clip(self.steps.of_tick[tick] + 0.5, self.window.start, self.window.stop)
            for tick in ticks
        )
        size = np.repeat(BAR * self._sides(element)[:, None], 3, axis=1)
        size[:, 2] = (high - low) * self.pitch

        def ends(row: int) -> str:
            source, sink = (self._moment(int(tick[row])) for tick in ticks)
            return f"{source} → {sink}"

        return boxes(
            self._above(self.floor.position[element], (low + high) / 2),
            size,
            Coded(bars.kind, BAR_KINDS),
            keep=carried,
            ghost=self._faint(element, accesses.may[bars.source] | accesses.may[bars.sink]),
            htg=self._node_ids[self.trace.site[ticks[1]]],
            element=self._elements(element),
            iteration=Coded(np.arange(len(low), dtype=np.int32), Texts(len(low), ends)),
        )

    def grids(self, grids: list[Grid]) -> dict[str, Layer]:
        step = np.concatenate([np.zeros(0), *(grid.step for grid in grids)])
        texts = [text for grid in grids for text in grid.texts]
        htg = np.array([grid.loop.id for grid in grids for _ in grid.texts], dtype=np.int64)
        own = htg == self.trace.loop.id
        position = self._above((self.floor.low + self.floor.high) / 2, step)
        size = self.floor.high - self.floor.low
        opacity = np.where(own, 0.09, 0.04) * min(1, 8 / max(len(step), 1))
        look = {"opacity": opacity, "outline": np.where(own, 1.0, 0.5), "htg": htg}
        sides = np.where(own, "right", "left")
        return {
            "grids": planes(position, size, "grid", iteration=texts, **look),
            "iterations": labels(position, texts, "grid", side=sides, size=size, htg=htg),
        }

    def rings(self, pierced: list[tuple[Grid, Bars]]) -> Layer:
        accesses, found = self.trace.accesses, []
        for grid, bars in pierced:
            low, high = (self.steps.of_tick[accesses.tick[end]] for end in (bars.source, bars.sink))
            bar, plane = piercings(grid, low, high, accesses.target[bars.sink])
            found.append((bars.sink[bar], bars.kind[bar], grid.step[plane]))
        sink, kind, step = (
            np.concatenate([np.zeros(0, int), *(f[n] for f in found)]) for n in range(3)
        )
        element = accesses.target[sink]
        return rings(
            self._above(self.floor.position[element], step),
            RING * self._sides(element),
            Coded(kind, BAR_KINDS),
            ghost=self.quiet[self.trace.elements.variable[element]],
            htg=self._node_ids[self.trace.site[accesses.tick[sink]]],
            element=self._elements(element),
        )

    def stems(self, cubes: Layer, levels: Array) -> dict[str, Layer]:
        """From the highest cube over each cell down to the plane under it, where they are few."""
        if self.quiet.any():
            cubes = cubes.take(~cubes["ghost"])
        cubes = cubes.take(slice(None if len(cubes) <= MOST_STEMS else 0))
        cubes = cubes.take(np.argsort(-cubes.position[:, 2], kind="stable"))
        heights = np.union1d([0], levels)
        feet = cubes.position.copy()
        feet[:, 2] = heights[np.searchsorted(heights, feet[:, 2]) - 1]
        feet, top = np.unique(feet, axis=0, return_index=True)
        cubes = cubes.take(top)
        marks: dict[str, Array | Coded] = {"htg": cubes.htg, "element": cubes.coded("element")}
        return {
            "footprints": planes(feet, cubes.size, cubes.coded("category"), opacity=0.3, **marks),
            "stems": lines(feet, cubes.position, "line", width=0.7, ghost=cubes["ghost"], **marks),
        }

    def posts(self, top: float) -> Layer:
        """Two uprights that tie the planes to the floor."""
        (left, front), (_, back) = self.floor.low, self.floor.high
        feet = np.array([(left, front, 0), (left, back, 0)])
        return lines(feet, feet + np.array([0, 0, top]), "line", width=0.7, ghost=True)

    def _sides(self, element: Array) -> Array:
        if not self.quiet.any():
            return np.asarray(self.floor.side[element])
        scale = np.where(self.quiet, _QUIET, 1).astype(np.float32)
        return np.asarray(self.floor.side[element] * scale[self.trace.elements.variable[element]])

    def _faint(self, element: Array, may: Array) -> Array:
        if not (self.lit.any() or self.quiet.any()):
            return may
        owner = self.trace.elements.variable[element]
        return np.asarray(self.quiet[owner] | (may & ~self.lit[owner]))

    def _above(self, spots: Array, step: Array) -> Array:
        position = np.empty((len(step), 3), dtype=np.float32)
        position[:, :2], position[:, 2] = spots, self.height(step)
        return position

    def _elements(self, element: Array) -> Coded:
        owner = self.trace.elements.variable
        return Coded(element, Texts(len(owner), lambda e: self.floor.cell_text(int(owner[e]), e)))

    def _origin(self, tick: Array) -> dict[str, Array | Coded]:
        trace, site = self.trace, self.trace.site[tick]
        return {
            "htg": self._node_ids[site],
            "iteration": Coded(tick, Texts(len(trace.site), lambda t: iterations_at(trace, t))),
            "inside": Coded(site, [callee_text(one) for one in trace.sites]),
        }

    def _moment(self, tick: int) -> str:
        line = self.trace.sites[self.trace.site[tick]].node.line
        return f"line {line} at {iterations_at(self.trace, tick)}"

    @cached_property
    def _node_ids(self) -> Array:
        return np.array([site.node.id for site in self.trace.sites], dtype=np.int64)
