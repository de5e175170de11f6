"""The AVD map (array-variable disposition): where each element lies on the floor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from naraview.analysis.trace.model import Trace
from naraview.scenes.layers import Array, Coded, Layer, labels, planes
from naraview.scenes.views.dependence.blocks import Block, Ruler, shape_block
from naraview.scenes.views.dependence.choices import variable_named
from naraview.scenes.views.dependence.emphasis import Emphasis
from naraview.scenes.views.dependence.spacing import Tower, choose_labels, extent_of, pack
from naraview.scenes.views.options import Place, ViewOptions

MOST_TILES = 2_500
"""An array with more cells is drawn as one tile."""
_MARGIN = 0.55
_MOST_TICKS = 60
_TILE_KINDS = ("unused", "cell", "blocking")


class _Tile(NamedTuple):
    position: Sequence[float]
    size: Sequence[float]
    kind: int
    element: str
    variable: str


class Floor:
    low: Array
    high: Array
    _apron: float
    """The depth in front of the blocks that their names take."""

    def __init__(
        self,
        trace: Trace,
        shown: Array,
        step: Array,
        options: ViewOptions,
        tower: Tower,
        emphasis: Emphasis,
        model: "Floor | None" = None,
    ) -> None:
        """`shown` says which variables get a block, and `step` gives that of each access.

        The layout of a `model` is copied if everything fits in it.
        """
        names = [variable.name for variable in trace.variables]
        places = {variable_named(name, names): _place(at) for name, at in options.place.items()}
        folds = {variable_named(name, [*names, "*"]): by for name, by in options.fold.items()}
        edges = np.searchsorted(trace.elements.variable, np.arange(len(names) + 1))
        near = _used_together(trace, step)
        self.blocks: dict[int, Block] = {}
        self._cells: dict[int, Array] = {}
        self._elements = {n: slice(edges[n], edges[n + 1]) for n in np.flatnonzero(shown).tolist()}
        self._lit = emphasis.lit
        self._grouped = [name for name in emphasis.grouped if name not in places]
        self._group: Block | None = None
        lone = []
        for number, own in self._elements.items():
            variable = trace.variables[number]
            subscripts = variable.subscripts(trace.elements.offset[own])
            together = [subscripts[e[(e >= own.start) & (e < own.stop)] - own.start] for e in near]
            fold = folds.get(variable.name, folds.get("*", 1)) if variable.axes else 1
            vague = bool((trace.vague.target == number).any())
            place = places.get(variable.name, Place())
            self.blocks[number] = shape_block(variable, subscripts, together, vague, place, fold)
            self._cells[number] = self.blocks[number].cells_of(subscripts)
            if len(variable.axes) == 1 and variable.name not in places and not variable.copies:
                lone += [self.blocks[number]] * all(len(np.unique(rows)) <= 1 for rows in together)
        if model and self._copy(model):
            self.low, self.high, self._apron = model.low, model.high, model._apron
            self._group = model._group
            for block in self.blocks.values():
                block.label *= not self._group or block.variable.name not in model._grouped
        else:
            blocks = sorted(self.blocks.values(), key=lambda block: _rank(block, emphasis))
            _turn_beside_rows(lone, blocks)
            self._apron = self._pack(blocks, places, tower)
            low, high = extent_of(blocks)
            self.low = low - _MARGIN
            self.high = high + _MARGIN
        self.font = tower.font(*self.size)
        """About how many cells a name's font size takes."""
        self.fine_font = tower.font(*self.size, least=0)
        """The same, even where a small map is blown up."""

        self.position = np.zeros((len(trace.elements.offset), 2), dtype=np.float32)
        """Of each element's cell."""
        self.side = np.ones(len(self.position), dtype=np.float32)
        for number, block in self.blocks.items():
            self.position[self._elements[number]] = block.positions(self._cells[number])
            self.side[self._elements[number]] = block.cell

    @property
    def size(self) -> tuple[float, float]:
        width, depth = self.high - self.low
        return float(width), float(depth)

    @property
    def corner(self) -> Array:
        """A spot at the front left that no variable takes."""
        return np.asarray(self.low - (1.3 * max(1.0, self.font), 0))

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
        cell = self._cells[number][element - self._elements[number].start]
        return self.blocks[number].cell_text(cell)

    def layers(self, blocking: Array, htg: int) -> dict[str, Layer]:
        """`blocking` says which elements carry a dependence."""
        tiles = [tile for number in self.blocks for tile in self._tiles(number, blocking)]
        # Where names compete for room, those that block are placed first.
        order = sorted(self.blocks, key=lambda number: not blocking[self._elements[number]].any())
        blocks = [self.blocks[number] for number in order]
        blocks.sort(key=lambda block: block.variable.name not in self._lit)
        free = (
            tick
            for block in blocks
            for tick in block.ticks(self.font)
            if not any(other.lies_under(*tick, self.font) for other in blocks if other is not block)
        )
        ticks = list(islice(free, _MOST_TICKS))
        blocks = [block for block in (*blocks, self._group) if block and block.label]
        is_lit = [block.variable.name in self._lit and block is not self._group for block in blocks]
        low = self.low - (0, self._apron)
        return {
            "floor": planes([(low + self.high) / 2], [self.high - low], "floor", outline=1),
            "avd": planes(
                [tile.position for tile in tiles],
                [tile.size for tile in tiles],
                Coded(np.array([tile.kind for tile in tiles], dtype=np.uint8), _TILE_KINDS),
                letter=[_initial(tile.variable) for tile in tiles],
                element=[tile.element for tile in tiles],
                variable=[tile.variable for tile in tiles],
                htg=htg,
            ),
            "names": labels(
                [(block.centre[0], block.y - 0.2) for block in blocks],
                [block.label for block in blocks],
                ["text" if lit or not self._lit else "muted" for lit in is_lit],
                face=["bold" if lit else "sans" for lit in is_lit],
                side="below",
                size=[(min(block.size[0], 6) / 2, 0, 0.25) for block in blocks],
                scale=0.85,
                htg=htg,
            ),
            "ticks": labels(
                [spot for spot, _ in ticks],
                [text for _, text in ticks],
                "muted",
                side="right",
                scale=0.62,
                htg=htg,
            ),
        }

    def _pack(self, blocks: list[Block], places: Mapping[str, Place], tower: Tower) -> float:
        """The grouped scalars lie side by side, where a vector of their number would."""
        members = [block for block in blocks if block.variable.name in self._grouped]
        if len(members) < 2:
            return pack(blocks, places, tower)
        name = f"{len(members)} temporaries"
        row = [Ruler(np.arange(len(members)), 1)]
        self._group = group = Block(replace(members[0].variable, name=name), row, [0])
        apron = pack([*(b for b in blocks if b not in members), group], places, tower)
        group.label = name
        for at, member in enumerate(members):
            member.x, member.y = group.x + at, group.y
        return apron

    def _copy(self, model: "Floor") -> bool:
        """A variable that the model lacks may take the place of one that only the model has."""
        theirs = {block.variable.name: block for block in model.blocks.values()}
        names = {block.variable.name for block in self.blocks.values()}
        spare = [block for name, block in theirs.items() if name not in names]
        moved = {}
        for number, block in self.blocks.items():
            other = theirs.get(block.variable.name) or (spare.pop(0) if spare else None)
            if other is None:
                return False
            moved[number] = replace(block, x=other.x, y=other.y)
            if not block.rulers:
                moved[number].cell = other.cell
            if len(other.order) == len(block.order):
                moved[number] = replace(moved[number], order=other.order, turned=other.turned)
            if np.greater(moved[number].size, other.size).any():
                return False
        self.blocks = moved
        choose_labels(list(moved.values()))
        return True

    def _tiles(self, number: int, blocking: Array) -> list[_Tile]:
        block, cells = self.blocks[number], self._cells[number]
        name, carries = block.variable.name, blocking[self._elements[number]]
        if (count := prod(block.shape)) > MOST_TILES:
            return [_Tile(block.centre, block.size, 1 + bool(carries.any()), block.caption(), name)]
        every = list(product(*map(range, block.shape)))
        kinds = np.full(count, not len(cells), dtype=np.uint8)
        kinds[block.numbers(cells)] = 1
        kinds[block.numbers(cells[carries])] = 2
        spots = block.positions(np.array(every, dtype=np.int64).reshape(count, -1))
        return [
            _Tile(spot, (0.92 * block.cell,) * 2, kind, block.cell_text(cell), name)
            for spot, kind, cell in zip(spots.tolist(), kinds.tolist(), every, strict=True)
        ]


def _initial(name: str) -> str:
    """Of a component, its own."""
    return name.replace("%", ".").replace("->", ".").replace("::", ".").rpartition(".")[2][0]


def _rank(block: Block, emphasis: Emphasis) -> tuple[int, int]:
    """The lit come first, and else the small, which hide nothing behind them."""
    lit, name = emphasis.lit, block.variable.name
    return lit.index(name) if name in lit else len(lit), len(block.rulers)


def _place(given: Sequence[Any] | Mapping[str, Any]) -> Place:
    return Place(**given) if isinstance(given, Mapping) else Place(*given)


def _turn_beside_rows(vectors: list[Block], blocks: list[Block]) -> None:
    """A vector of which each iteration uses one element runs along y, as the rows beside it do."""
    depth = max((block.size[1] for block in blocks), default=0)
    for block in vectors:
        block.turned = block.size[0] <= depth + 1 and depth > 1


def _used_together(trace: Trace, step: Array) -> list[Array]:
    """The elements of the busiest step of a middle iteration, and those of that iteration."""
    starts = trace.iterations[trace.loop][0] if trace.loop in trace.iterations else np.zeros(1, int)
    begin, end = np.append(starts, len(trace.site))[(len(starts) - 1) // 2 :][:2].tolist()
    inside = np.flatnonzero((trace.accesses.tick >= begin) & (trace.accesses.tick < end))
    if not len(inside):
        return []
    busiest = inside[step[inside] == np.bincount(step[inside]).argmax()]
    return [trace.accesses.target[rows] for rows in (busiest, inside)]
