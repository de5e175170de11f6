"""Storage: each variable is a row of elements, and each name is a view of one."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from naraview.analysis.trace.arithmetic import ZERO, Column, take, uniform
from naraview.frontends import ir

Item = TypeVar("Item")

OWN_STORAGE = (ir.Storage.LOCAL, ir.Storage.DUMMY, ir.Storage.RESULT)
MOVABLE = ir.Trait.POINTER | ir.Trait.ALLOCATABLE
_ADDRESS_BITS = 44
_MOST_BITS_AN_AXIS = 21


class Axis(NamedTuple):
    lower: int
    extent: int | None
    """None where the declaration does not say."""
    stride: int
    margin: int = 0
    """Room below `lower`, on an axis whose true bounds are unknown."""
    floating: bool = False
    """Whether `lower` is only the usual one, as for an allocatable array."""


@dataclass(eq=False, slots=True)
class Variable:
    name: str
    symbol: ir.Symbol
    axes: tuple[Axis, ...] = ()
    span: int = 1
    """How many offsets it takes up."""
    shown: bool = True
    copies: int = 0
    """If not 0, so many threads have their own, and the last axis counts them."""

    def element_text(self, subscripts: Sequence[str]) -> str:
        """As the source would write it."""
        if self.copies:
            element = replace(self, copies=0).element_text(subscripts[:-1])
            return f"{element} of thread {subscripts[-1]}"
        if self.symbol.rules.is_row_major:
            holder = self.symbol.holder
            outer = len(holder.parent.dimensions) if holder and holder.parent else 0
            if set(subscripts[:outer]) == {"0"}:  # the structures that `->` leads to
                subscripts = subscripts[outer:]
            return self.name + "".join(f"[{subscript}]" for subscript in subscripts)
        return f"{self.name}({','.join(subscripts)})" if subscripts else self.name

    def subscripts(self, offsets: Column) -> Column:
        """A row of subscripts for each offset."""
        rest = offsets + sum(axis.margin * axis.stride for axis in self.axes)
        found = np.empty((len(offsets), len(self.axes)), dtype=np.int64)
        slowest = sorted(enumerate(self.axes), key=lambda a: (-a[1].stride, a[1].extent == 1))
        for position, axis in slowest:
            steps, rest = np.divmod(rest, axis.stride)
            found[:, position] = steps + (axis.lower - axis.margin)
        return found


def size_name(array: str, rank: int, axis: int) -> str:
    """What `--set` calls an extent that the declaration leaves open."""
    return f"size({array},{axis + 1})" if rank > 1 else f"size({array})"


class Reach(NamedTuple):
    """One dimension of a view."""

    lower: Column
    extent: Column
    stride: Column
    size_name: str = ""
    """Set where the extent is a sample value."""
    floating: bool = False


@dataclass(frozen=True, slots=True)
class View:
    """Element `s` lies at the offset `base + sum((s - lower) * stride)` of the variable."""

    variable: Variable
    base: Column
    reaches: tuple[Reach, ...] = ()

    def take(self, rows: Column) -> Self:
        reaches = tuple(
            Reach(take(lower, rows), take(extent, rows), take(stride, rows), name, floating)
            for lower, extent, stride, name, floating in self.reaches
        )
        return replace(self, base=take(self.base, rows), reaches=reaches)


class Memory:
    """The variables that a trace meets, laid out as the sample values say."""

    def __init__(
        self,
        routine: ir.Routine,
        declared: Callable[[ir.Expr], Column],
        values: Mapping[str, int],
        size: int,
    ) -> None:
        self.empty_axes = 0
        """How many declared bounds hold no element at these values."""
        self._routine = routine
        self._declared = declared
        self._values = values
        self._size = size
        self._variables: dict[Hashable, Variable] = {}
        self._views: dict[Hashable, View] = {}

    def view(self, symbol: ir.Symbol) -> View:
        """Of a whole variable that is no component."""
        if symbol not in self._views:
            key = _storage_key(symbol)
            if key not in self._variables:
                axes, span = self._lay_out(symbol.dimensions, symbol)
                self._variables[key] = Variable(
                    symbol.name, symbol, axes, span, self._lasts(symbol)
                )
            variable = self._variables[key]
            self._views[symbol] = View(variable, ZERO, self._reaches(variable, 0))
        return self._views[symbol]

    def temporary(self, dummy: ir.Symbol) -> View:
        """Storage without a cell, for an argument that is a value."""
        if (dummy, "") not in self._views:
            self._views[dummy, ""] = View(Variable(dummy.name, dummy, shown=False), ZERO)
        return self._views[dummy, ""]

    def component(self, holder: View, symbol: ir.Symbol) -> View:
        """A component's own subscripts vary fastest, as they do in storage."""
        parent, name = (
            holder.variable,
            symbol.name.removeprefix(symbol.parent.name if symbol.parent else ""),
        )
        if (parent, name) not in self._variables:
            own = symbol.dimensions[len(symbol.parent.dimensions) if symbol.parent else 0 :]
            axes, span = self._lay_out(own, symbol)
            outer = tuple(axis._replace(stride=axis.stride * span) for axis in parent.axes)
            self._variables[parent, name] = Variable(
                parent.name + name, symbol, outer + axes, span * parent.span, parent.shown
            )
        variable = self._variables[parent, name]
        span = variable.span // parent.span
        outer_reaches = (reach._replace(stride=reach.stride * span) for reach in holder.reaches)
        reaches = (*outer_reaches, *self._reaches(variable, len(parent.axes)))
        return View(variable, holder.base * span, reaches)

    def _lasts(self, symbol: ir.Symbol) -> bool:
        """A callee's locals are new at each call, so they carry nothing and get no cell."""
        if symbol.traits & ir.Trait.SYNTHETIC:
            return False
        in_scope = f"{self._routine.key}::".startswith(f"{symbol.owner}::")
        return in_scope or symbol.storage not in OWN_STORAGE

    def _lay_out(
        self, dimensions: tuple[ir.Dimension, ...], symbol: ir.Symbol
    ) -> tuple[tuple[Axis, ...], int]:
        room = 1 << min(_ADDRESS_BITS // max(len(symbol.dimensions), 1), _MOST_BITS_AN_AXIS)
        axes, stride = [], 1
        for position, dimension in enumerate(fastest_first(symbol, dimensions), 1):
            lower, upper = (self._bound(bound) for bound in dimension)
            floating = lower is None and bool(symbol.traits & MOVABLE or dimension.lower)
            lower = first_index(symbol) if lower is None else lower
            self.empty_axes += upper is not None and upper < lower
            placeholder = upper == lower == 1 and position == len(dimensions)
            if floating or upper is None or upper < lower or (placeholder and _is_dummy(symbol)):
                axes.append(Axis(lower, None, stride, room // 2, floating))
            else:
                axes.append(Axis(lower, upper - lower + 1, stride))
            stride *= axes[-1].extent or room
        return tuple(fastest_first(symbol, axes)), stride

    def _bound(self, bound: ir.Expr | None) -> int | None:
        value = np.nan if bound is None else float(self._declared(bound))
        return int(value) if np.isfinite(value) else None

    def _reaches(self, variable: Variable, first: int) -> tuple[Reach, ...]:
        reaches = []
        for position, axis in list(enumerate(variable.axes))[first:]:
            name = "" if axis.extent else size_name(variable.name, len(variable.axes), position)
            extent = axis.extent or self._values.get(name, self._size)
            lower, stride = uniform(axis.lower), uniform(axis.stride)
            reaches.append(Reach(lower, uniform(extent), stride, name, axis.floating))
        return tuple(reaches)


def fastest_first(symbol: ir.Symbol, dimensions: Sequence[Item]) -> list[Item]:
    """From the order of the source to that of storage, or back: C's last subscript is fastest."""
    return list(reversed(dimensions) if symbol.rules.is_row_major else dimensions)


def first_index(symbol: ir.Symbol) -> int:
    return symbol.rules.first_index


def _is_dummy(symbol: ir.Symbol) -> bool:
    return symbol.storage is ir.Storage.DUMMY and symbol.parent is None


def _storage_key(symbol: ir.Symbol) -> Hashable:
    """Scalars that lie in the same bytes are one variable. Arrays are matched after the trace."""
    place = symbol.placement
    if place is None or place.offset is None or symbol.dimensions:
        return symbol
    return place, symbol.element_bytes, symbol.type


def byte_range(variable: Variable) -> range | None:
    """Where a variable lies in its COMMON block or EQUIVALENCE group."""
    place, size = variable.symbol.placement, variable.symbol.element_bytes
    if place is None or place.offset is None or size is None or variable.symbol.parent:
        return None
    return range(place.offset, place.offset + variable.span * size)


def sharing(variable: Variable, others: Iterable[Variable]) -> list[Variable]:
    """The other variables that lie in some of the same bytes."""
    own, place = byte_range(variable), variable.symbol.placement
    if own is None or place is None:
        return []
    return [
        other
        for other in others
        if other is not variable
        and other.symbol.placement is not None
        and other.symbol.placement.block == place.block
        and (theirs := byte_range(other)) is not None
        and max(own.start, theirs.start) < min(own.stop, theirs.stop)
    ]
