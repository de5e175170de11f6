"""The AVD map (array-variable disposition): where each element lies on the floor."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod, sqrt
from typing import Any

import numpy as np

from naraview.analysis.trace.model import Trace
from naraview.scenes import fonts
from naraview.scenes.layers import Array, Coded, Layer, labels, planes
from naraview.scenes.views.dependence.blocks import Block, shape_block
from naraview.scenes.views.dependence.choices import variable_named
from naraview.scenes.views.options import Place, ViewOptions

MOST_TILES = 10_000
"""An array with more cells is drawn as one tile."""
_MARGIN, _GAP, _SHELF_GAP = 0.35, 1.0, 2.6
_WIDEST_SHELF = 30
_LETTER = 0.36
"""About how many cells a label's font size takes in a small scene."""


class Floor:
    def __init__(self, trace: Trace, shown: Array, step: Array, options: ViewOptions) -> None:
        """`shown` says which variables get a block, and `step` gives that of each access."""
        names = [variable.name for variable in trace.variables]
        places = {variable_named(name, names): _place(at) for name, at in options.place.items()}
        folds = {variable_named(name, [*names, "*"]): by for name, by in options.fold.items()}
        edges = np.searchsorted(trace.elements.variable, np.arange(len(names) + 1))
        near = _used_together(trace, step)
        self.blocks: dict[int, Block] = {}
        self._cells: dict[int, Array] = {}
        self._elements = {n: slice(edges[n], edges[n + 1]) for n in np.flatnonzero(shown).tolist()}
        for number, own in self._elements.items():
            variable = trace.variables[number]
            subscripts = variable.subscripts(trace.elements.offset[own])
            together = [subscripts[e[(e >= own.start) & (e < own.stop)] - own.start] for e in near]
            fold = folds.get(variable.name, folds.get("*", 1)) if variable.axes else 1
            vague, place = (
                bool((trace.vague.target == number).any()),
                places.get(variable.name, Place()),
            )
            self.blocks[number] = shape_block(variable, subscripts, together, vague, place, fold)
            self._cells[number] = self.blocks[number].cells_of(subscripts)
        _pack(list(self.blocks.values()), places)

        self.position = np.zeros((len(trace.elements.offset), 2), dtype=np.float32)
        """Of each element's cell."""
        for number, block in self.blocks.items():
            self.position[self._elements[number]] = block.positions(self._cells[number])
        corners = [(b.x + w, b.y + d) for b in self.blocks.values() for w, d in ((0, 0), b.size)]
        self.low = np.min(corners or [(0, 0)], axis=0) - _MARGIN
        self.high = np.max(corners or [(4, 2)], axis=0) + _MARGIN

    def cells(self) -> Array | None:
        """For each element, the first element of its cell; None if nothing is folded."""
        if all(ruler.fold == 1 for block in self.blocks.values() for ruler in block.rulers):
            return None
        first = np.arange(len(self.position))
        for number, own in self._elements.items():
            numbers = self.blocks[number].numbers(self._cells[number])
            _, leader, cell = np.unique(numbers, return_index=True, return_inverse=True)
            first[own] = own.start + leader[cell]
        return first

    def cell_text(self, number: int, element: int) -> str:
        return self.blocks[number].cell_text(
            self._cells[number][element - self._elements[number].start]
        )

    def layers(self, blocking: Array, htg: int) -> dict[str, Layer]:
        """`blocking` says which elements carry a dependence."""
        blocks = list(self.blocks.values())
        tiles = [self._tiles(number, blocking) for number in self.blocks]
        position, size, kind, letter, element, variable = (
            [item for tile in tiles for item in tile[column]] for column in range(6)
        )
        kinds = Coded(np.array(kind, dtype=np.uint8), ("unused", "cell", "blocking"))
        about = {"element": element, "variable": variable, "htg": htg}
        return {
            "floor": planes(
                [(self.low + self.high) / 2], [self.high - self.low], "floor", outline=1
            ),
            "avd": planes(position, size, kinds, letter=letter, **about),
            "names": labels(
                [(block.centre[0], block.y - _MARGIN) for block in blocks],
                [block.caption() for block in blocks],
                side="below",
                size=(0.6, 0, 0.3),
                scale=0.85,
            ),
        }

    def _tiles(self, number: int, blocking: Array) -> tuple[list[object], ...]:
        block, cells = self.blocks[number], self._cells[number]
        name, carries = block.variable.name, blocking[self._elements[number]]
        letter = name.rpartition("%")[2][0]
        if (count := prod(block.shape)) > MOST_TILES:
            kind = 1 + carries.any()
            return [block.centre], [block.size], [kind], [letter], [block.caption()], [name]
        every = list(product(*map(range, block.shape)))
        kinds = np.zeros(count, dtype=np.uint8)
        kinds[block.numbers(cells)] = 1
        kinds[block.numbers(cells[carries])] = 2
        position = block.positions(np.array(every, dtype=np.int64).reshape(count, -1)).tolist()
        texts: list[object] = [block.cell_text(cell) for cell in every]
        return (
            position,
            [(0.92, 0.92)] * count,
            kinds.tolist(),
            [letter] * count,
            texts,
            [name] * count,
        )


def _place(given: Sequence[Any] | Mapping[str, Any]) -> Place:
    return Place(**given) if isinstance(given, Mapping) else Place(*given)


def _used_together(trace: Trace, step: Array) -> list[Array]:
    """The elements of the busiest step of a middle iteration, and those of that iteration."""
    starts = trace.iterations[trace.loop][0] if trace.loop in trace.iterations else np.zeros(1)
    begin, end = np.append(starts, np.inf)[(len(starts) - 1) // 2 :][:2]
    inside = np.flatnonzero((trace.accesses.tick >= begin) & (trace.accesses.tick < end))
    if not len(inside):
        return []
    busiest = inside[step[inside] == np.bincount(step[inside]).argmax()]
    return [trace.accesses.target[rows] for rows in (busiest, inside)]


def _pack(blocks: list[Block], places: Mapping[str, Place]) -> None:
    """Shelves from the front, scalars first. Blocks that the user placed are kept clear."""
    fixed, loose = [], []
    for block in sorted(blocks, key=lambda block: len(block.rulers)):
        place = places.get(block.variable.name, Place())
        if place.x is None and place.y is None:
            loose.append(block)
        else:
            block.x, block.y = place.x or 0.0, place.y or 0.0
            fixed.append(block)
    rooms = [max(b.size[0], fonts.width(b.caption()) * _LETTER - _GAP / 2) for b in loose]
    area = sum((r + _GAP) * (b.size[1] + _SHELF_GAP) for r, b in zip(rooms, loose, strict=True))
    limit = max(_WIDEST_SHELF, sqrt(area * 2.5))
    x = y = depth = 0.0
    for block, room in zip(loose, rooms, strict=True):
        if x and x + room > limit:
            x, y, depth = 0.0, y + depth + _SHELF_GAP, 0.0
        block.x, block.y = x + (room - block.size[0]) / 2, y
        while other := next((other for other in fixed if _overlap(block, other)), None):
            x = other.x + other.size[0] + _GAP
            block.x = x + (room - block.size[0]) / 2
        x, depth = x + room + _GAP, max(depth, block.size[1])


def _overlap(one: Block, other: Block) -> bool:
    apart = np.abs(np.subtract(one.centre, other.centre))
    return bool((apart < np.add(one.size, other.size) / 2 + _GAP / 2).all())
