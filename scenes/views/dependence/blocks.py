"""The shape of one variable on the map: which subscripts get cells, and along which axis."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, prod, sqrt
from typing import NamedTuple

import numpy as np

from naraview.analysis.trace.memory import Axis, Variable
from naraview.errors import UsageError
from naraview.scenes.layers import Array
from naraview.scenes.views.options import Place

_WHOLE_ARRAY = 160
"""An array of up to this many elements is drawn whole, used or not."""
_SHORT_AXIS, _LONGEST_ROW = 12, 40
_VAGUE_EXTENT = 4
_LONGEST_NAME = 18  # letters
_PAGE_GAP = 0.6
_ROWS_A_FONT = 3.8
"""Rows of the map that the default camera shows as tall as a small label."""


class Ruler(NamedTuple):
    """One dimension: the subscripts that have a place, of which `fold` in a row share a cell."""

    subscripts: Array
    fold: int

    @property
    def cells(self) -> int:
        return -(-len(self.subscripts) // self.fold)

    @property
    def gapless(self) -> bool:
        return bool(self.subscripts[-1] - self.subscripts[0] == len(self.subscripts) - 1)

    def cell_of(self, subscripts: Array) -> Array:
        if self.gapless:
            return np.asarray((subscripts - self.subscripts[0]) // self.fold)
        return np.searchsorted(self.subscripts, subscripts) // self.fold

    def text(self, first: int, last: int) -> str:
        """The subscripts from one cell to another."""
        held = self.subscripts[first * self.fold : (last + 1) * self.fold]
        return (
            str(held[0]) if len(held) == 1 else f"{held[0]}{':' if self.gapless else '…'}{held[-1]}"
        )


@dataclass(eq=False)
class Block:
    variable: Variable
    rulers: list[Ruler]
    order: list[int]
    """The dimensions along x, along y, and then those whose pages lie along x, y, x, ..."""
    turned: bool = False
    label: str = ""
    cell: float = 1.0
    """The side of a cell. A scalar's grows on a large map, where it would be lost."""
    x: float = 0.0
    y: float = 0.0
    """With `x`, the front left corner."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(ruler.cells for ruler in self.rulers)

    @cached_property
    def _unturned_size(self) -> tuple[float, float]:
        far = self._spots(np.array([self.shape], dtype=np.int64).reshape(1, -1) - 1)[0] + 1
        return float(self._row or far[0]), float(far[1])

    @property
    def size(self) -> tuple[float, float]:
        width, depth = (side * self.cell for side in self._unturned_size)
        return (depth, width) if self.turned else (width, depth)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.size[0] / 2, self.y + self.size[1] / 2

    @property
    def place(self) -> Place:
        return Place(self.x, self.y, self.turned, tuple(at + 1 for at in self.order[:2]))

    def cells_of(self, subscripts: Array) -> Array:
        cells = np.empty_like(subscripts)
        for dimension, ruler in enumerate(self.rulers):
            cells[:, dimension] = ruler.cell_of(subscripts[:, dimension])
        return cells

    def numbers(self, cells: Array) -> Array:
        if not self.rulers:
            return np.zeros(len(cells), dtype=np.int64)
        return np.asarray(np.ravel_multi_index(tuple(cells.T), self.shape))

    def positions(self, cells: Array) -> Array:
        """Rows run toward the viewer, as those of a matrix run down a page."""
        spots = self._spots(cells)[:, :: -1 if self.turned else 1]
        back_left = (self.x + self.cell / 2, self.y + self.size[1] - self.cell / 2)
        return np.asarray(spots * (1, -1) + back_left)

    def ticks(self, font: float) -> Iterator[tuple[Array, str]]:
        """Places beside its back and right edges, with the subscripts that lie there.

        An edge with room for only one has none.
        """
        if self._row or self.variable.copies:
            return
        for dimension, way in self._ways().items():
            ruler = self.rulers[dimension]
            room = font * (len(ruler.text(ruler.cells - 1, ruler.cells - 1)) * 0.5 + 0.5)
            stride = ceil(room if way == "x" else font * _ROWS_A_FONT)
            if ruler.cells > stride:
                for at in range(0, ruler.cells, stride):
                    cell = np.zeros((1, len(self.rulers)), dtype=np.int64)
                    cell[0, dimension] = at
                    x, y = self.positions(cell)[0]
                    back, right = self.y + self.size[1] + 1.8 * font, self.x + self.size[0]
                    spot = (x - 0.1 * font, back) if way == "x" else (right + 0.4 * font, y)
                    yield np.array(spot), ruler.text(at, at)

    def lies_under(self, tick: Array, text: str, font: float) -> bool:
        """Whether the default camera would show another block's tick on its tiles."""
        half = np.array([0.25 * len(text) + 0.5, _ROWS_A_FONT / 3]) * font
        apart = np.abs(np.add(tick, (half[0], 0)) - self.centre)
        return bool((apart < half + np.divide(self.size, 2)).all())

    def cell_text(self, cell: Sequence[int]) -> str:
        parts = [ruler.text(at, at) for ruler, at in zip(self.rulers, cell, strict=True)]
        return self.variable.element_text(parts)

    def labels(self) -> tuple[str, str, str]:
        """What may stand in front of it, the fullest first."""
        name, ways = self.variable.name, self._ways()
        if copies := self.variable.copies:
            brief = f"{name} \N{MULTIPLICATION SIGN}{copies}"
            return f"{name}: one for each thread", brief, brief
        lie = self.variable.element_text([ways.get(at, ":") for at in range(len(self.rulers))])
        # The components of one structure differ at their ends.
        brief = re.sub(r".+(\.|(?=%|->))", "…", name) if len(name) > _LONGEST_NAME else name
        return self.caption(), lie if len(self.rulers) > 1 else name, brief

    def caption(self) -> str:
        """As `a(y=1:6,x=1:7)`, which tells how the array lies."""
        long = [dimension for dimension in self.order[:2] if self.rulers[dimension].cells > 1]
        ways = self._ways()
        parts = [
            f"{ways.get(at)}=" * (at in long and len(self.rulers) > 1)
            + ruler.text(0, ruler.cells - 1)
            for at, ruler in enumerate(self.rulers)
        ]
        return self.variable.element_text(parts)

    def _ways(self) -> dict[int, str]:
        return dict(zip(self.order, "yx" if self.turned else "xy", strict=False))

    @property
    def _row(self) -> int:
        """The length of the rows into which a long vector is broken; 0 if it is not."""
        cells = self.shape[0] if len(self.shape) == 1 else 0
        return 10 * ceil(sqrt(cells * 2) / 10) if cells > _LONGEST_ROW else 0

    def _spots(self, cells: Array) -> Array:
        spots, pitch = np.zeros((len(cells), 2), dtype=np.float32), [1.0, 1.0]
        if self._row:
            spots[:, 1], spots[:, 0] = np.divmod(cells[:, 0], self._row)
            return spots
        for rank, dimension in enumerate(self.order):
            way = rank % 2
            spots[:, way] += cells[:, dimension] * pitch[way]
            if self.shape[dimension] > 1:
                pitch[way] = pitch[way] * self.shape[dimension] + _PAGE_GAP
        return spots


def shape_block(
    variable: Variable,
    subscripts: Array,
    together: Sequence[Array],
    vague: bool,
    place: Place,
    fold: int | Sequence[int],
) -> Block:
    """`together` holds rows of subscripts that are used at about one time: those spread along x."""
    rank, name = len(variable.axes), variable.name
    folds = [fold] * rank if isinstance(fold, int) else list(fold)
    if len(folds) != rank or min(folds, default=1) < 1:
        raise UsageError(
            f"to fold {name}, give one positive number, or one for each of its {rank} dimensions"
        )
    if len(set(place.axes)) < len(place.axes) or not set(place.axes) <= set(range(1, rank + 1)):
        raise UsageError(f"the axes of {name} must be different dimensions from 1 to {rank}")
    whole = prod(axis.extent or _WHOLE_ARRAY + 1 for axis in variable.axes) <= _WHOLE_ARRAY
    rulers = [
        Ruler(_subscripts(axis, subscripts[:, at], whole, vague and at < 2), folds[at])
        for at, axis in enumerate(variable.axes)
    ]

    def priority(at: int) -> tuple[int, ...]:
        counts = [len(np.unique(rows[:, at])) for rows in together]
        spread = (count > least for least in (2, 1) for count in counts)
        return (*spread, rulers[at].cells > 1, at == 1, -at)

    order = [axis - 1 for axis in place.axes] or [rank - 1] * bool(variable.copies)
    order += sorted(set(range(rank)) - set(order), key=priority, reverse=True)
    return Block(variable, rulers, order, place.turn)


def _subscripts(axis: Axis, used: Array, whole: bool, vague: bool) -> Array:
    """From the lower bound where that is near, and only those in use where they lie far apart."""
    low, high = (int(used.min()), int(used.max())) if len(used) else (axis.lower, axis.lower)
    if high - low > _SHORT_AXIS and len(distinct := _distinct(used, low, high)) * 3 < high - low:
        return distinct
    if whole or (axis.lower < low <= axis.lower + 3 and not axis.floating):
        low = min(low, axis.lower)
    if (
        whole
        and low == axis.lower
        and axis.extent
        and axis.extent <= max(_SHORT_AXIS, 2 * (high - low))
    ):
        high = max(high, axis.lower + axis.extent - 1)
    if vague:
        high = max(high, low + min(axis.extent or _VAGUE_EXTENT, _VAGUE_EXTENT) - 1)
    return np.arange(low, high + 1)


def _distinct(used: Array, low: int, high: int) -> Array:
    if high - low > 4 * len(used):
        return np.unique(used)
    return np.flatnonzero(np.bincount(used - low)) + low
