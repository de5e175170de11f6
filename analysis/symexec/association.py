"""Turns subscripts of a dummy array into subscripts of the argument that it was given."""

import re
from functools import reduce
from typing import NamedTuple

from naraview.analysis.accesses.extents import storage_axes, strides
from naraview.analysis.accesses.places import Place, Range, whole_place
from naraview.analysis.accesses.records import Bounds
from naraview.analysis.symbolic.arithmetic import at_most
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.polynomials import ONE, ZERO, Poly
from naraview.analysis.symbolic.ranges import greatest
from naraview.analysis.variables import can_reshape, inherited_rank
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait, Type


class Element(NamedTuple):
    subscripts: tuple[Poly, ...]
    spills: bool = False
    within: int | None = None
    limits: Condition = ()
    """What keeps it inside a section that moves from call to call."""


def keeps_shape(dummy: Symbol) -> bool:
    """Whether it takes its shape from the argument, and not just a place to start."""
    return can_reshape(dummy) or Trait.ASSUMED_SHAPE in dummy.traits


def takes_size(dummy: Symbol) -> bool:
    """Whether the caller works out its bounds, or its length, and passes them along."""
    is_sized = dummy.traits & (Trait.ASSUMED_SHAPE | Trait.OPTIONAL) or dummy.type is Type.CHARACTER
    return bool(is_sized) and not can_reshape(dummy)


def is_sized_alike(dummy: Symbol, given: Symbol) -> bool:
    """Whether an element of the one is a whole element of the other."""
    sizes = (dummy.element_bytes, given.element_bytes)
    if None not in sizes:
        return sizes[0] == sizes[1]
    is_text = dummy.type is Type.CHARACTER and dummy.rules.passes_by_reference
    return not is_text or bool(re.search(r"[(=,][*:][,)]", dummy.type_text))


def is_relayed(dummy: Symbol, given: Symbol) -> bool:
    """Old code passes a scalar dummy, or a member of COMMON, for all that follows it."""
    is_scalar = not (given.dimensions or given.parent or given.type is Type.CHARACTER)
    is_followed = given.storage in (Storage.DUMMY, Storage.COMMON)
    return bool(dummy.dimensions) and is_scalar and is_followed


def is_contiguous(place: Place) -> bool:
    """Whether the elements of a section follow each other in storage."""
    axes, is_full = storage_axes(place.symbol), True
    if any(isinstance(s, Range) for s in place.subscripts[: inherited_rank(place.symbol)]):
        return False
    for axis in axes:
        subscript = place.subscripts[axis]
        if isinstance(subscript, Range) and not (is_full and subscript.step == ONE):
            return False
        is_full = is_full and subscript == Range(*place.bounds[axis])
    return True


def _points_at_components(place: Place, routine: ir.Routine) -> bool:
    """As after `y => z%p`."""
    for each in ir.walk(routine.body) if Trait.POINTER in place.symbol.traits else ():
        match each:
            case ir.Rebind(action="point", targets=(pointer,), reads=(ir.Ref() as target, *_)):
                outer = target.subscripts[: inherited_rank(target.symbol)]
                if pointer.symbol is place.symbol and any(isinstance(s, ir.Triplet) for s in outer):
                    return True
    return False


def may_be_copied(dummy: Symbol, place: Place, caller: ir.Routine) -> bool:
    """Whether the compiler may pass a copy of a section, and copy all of it back."""
    takes_strides = keeps_shape(dummy) and (
        can_reshape(dummy) or Trait.CONTIGUOUS not in dummy.traits
    )
    if not (place.ranges and dummy.dimensions):
        return False
    if takes_strides:  # gfortran's strides cannot step from one structure's component to the next
        outer = place.subscripts[: inherited_rank(place.symbol)]
        is_component = any(isinstance(each, Range) for each in outer)
        return not can_reshape(dummy) and (is_component or _points_at_components(place, caller))
    if place.symbol.type_text.startswith("class") and not dummy.type_text.startswith("class"):
        return True
    traits = place.symbol.traits
    may_be_strided = (
        traits & (Trait.ASSUMED_SHAPE | Trait.POINTER) and Trait.CONTIGUOUS not in traits
    )
    return bool(may_be_strided) or not is_contiguous(place)


def onwards(place: Place) -> Place:
    """All that a routine could reach from an argument, if nothing is known of its dummy."""
    axes = storage_axes(place.symbol)
    if place.ranges or not axes:
        return place
    subscripts = list(whole_place(place.symbol, place.bounds, place.span).subscripts)
    subscripts[: inherited_rank(place.symbol)] = place.subscripts[: inherited_rank(place.symbol)]
    if place.symbol.rules.passes_by_reference:
        subscripts[axes[-1]] = Range(place.starts[axes[-1]], None)
    return place._replace(subscripts=tuple(subscripts), partial=False, part=None)


def element_of(
    place: Place,
    dummy: Symbol,
    subscripts: tuple[Poly, ...],
    bounds: tuple[Bounds, ...],
    counts: tuple[Count, ...],
) -> Element | None:
    """None where the two do not line up. The `counts` run within the call."""
    steps = [subscript - bound.lower for subscript, bound in zip(subscripts, bounds, strict=True)]
    ranges = place.ranges
    if keeps_shape(dummy) or (len(ranges) == 1 == len(steps) and not is_contiguous(place)):
        if len(ranges) != len(steps):
            return None
        along = iter(steps)
        picked = (
            s.start + s.step * next(along) if isinstance(s, Range) else s for s in place.subscripts
        )
        return Element(tuple(picked))
    if not storage_axes(place.symbol) or not is_contiguous(place):
        return None
    axes = list(storage_axes(place.symbol))
    offset = sum([steps[axis] * stride for axis, stride in strides(dummy, bounds).items()], ZERO)
    if not _keeps_to_section(place, offset, counts):
        return _in_sequence(place, axes, dummy, steps, bounds)
    axes = axes[: len(ranges)]
    element, (start, stop, _) = _in_sequence(place, axes, dummy, steps, bounds), ranges[-1]
    moves = stop is not None and any(isinstance(atom, Count) for atom in start.support)
    limits = at_most(element.subscripts[axes[-1]], stop or ZERO).conjuncts if moves else ()
    return element._replace(within=axes[-1] + 1, limits=limits)


def within_ranges(place: Place, how_many: int) -> int:
    """The number of leading axes that hold a section's first few ranges."""
    return [axis for axis, s in enumerate(place.subscripts, 1) if isinstance(s, Range)][
        how_many - 1
    ]


def _keeps_to_section(place: Place, offset: Poly, counts: tuple[Count, ...]) -> bool:
    """The language promises it, and it is believed unless the source suggests otherwise."""
    lasts = [last for section in place.ranges if (last := section.last) is not None]
    if not place.symbol.rules.passes_by_reference or not lasts or len(lasts) < len(place.ranges):
        return False
    size = reduce(Poly.__mul__, [last + 1 for last in lasts])
    needed = (greatest(offset, counts) or offset) + 1
    excess = (needed - size).constant
    return needed.support.isdisjoint(size.support) if excess is None else excess <= 0


def _in_sequence(
    place: Place, axes: list[int], dummy: Symbol, steps: list[Poly], bounds: tuple[Bounds, ...]
) -> Element:
    ours = strides(place.symbol, place.bounds)
    subscripts, spills = list(place.starts), False
    for inner, stride in strides(dummy, bounds).items():
        axis = next((axis for axis in reversed(axes) if ours[axis] == stride), axes[0])
        if ours[axis] == stride and axis != axes[-1]:
            is_aligned = subscripts[axis] == place.bounds[axis].lower
            if is_aligned and bounds[inner].extent == place.bounds[axis].extent:
                subscripts[axis] += steps[inner]
                continue
        rest = steps[inner] if ours[axis] == stride else steps[inner] * stride
        for outer in reversed(axes[axes.index(axis) + 1 :]):
            columns, rest = _columns(rest, ours[outer].divide(ours[axis])[0])
            subscripts[outer] += columns
            spills |= bool(columns) and outer != axes[-1]
        subscripts[axis] += rest
        spills |= bool(rest) and axis != axes[-1]
    return Element(tuple(subscripts), spills)


def _columns(offset: Poly, length: Poly) -> tuple[Poly, Poly]:
    """The whole columns in an offset, and what is left."""
    if not length:
        return ZERO, offset
    columns, rest = offset.divide(length)
    # In `n - 1 - count`, the n is no step to the next column.
    is_counted_back = any(isinstance(a, Count) for m, scale in rest if scale < 0 for a in m)
    if (is_counted_back or rest.offset < 0) and columns.offset > 0:
        return columns - 1, rest + length
    return columns, rest
