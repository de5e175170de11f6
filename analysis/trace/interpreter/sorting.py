"""Sorts accesses by element and time, with names that share storage made one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from naraview.analysis.trace.arithmetic import Column
from naraview.analysis.trace.memory import Variable, byte_range, sharing
from naraview.analysis.trace.model import Accesses, Elements
from naraview.frontends import ir

# An access is packed into one integer, so that one plain sort orders them all:
# its element, then its tick, then whether it writes, then whether it only may happen.
_WHEN_BITS = 32
_WHEN = (1 << _WHEN_BITS) - 1
_ELEMENT_BITS = 62 - _WHEN_BITS


class Touches(NamedTuple):
    variable: Variable
    offset: Column
    """NaN where the element is unknown."""
    when: Column

    @classmethod
    def of(cls, variable: Variable, offset: Column, tick: Column, write: bool, may: Column) -> Self:
        return cls(variable, offset, (tick << 2) + (may + 2 * write))


def order_accesses(
    touches: Iterable[Touches], routine: ir.Routine
) -> tuple[list[Variable], Elements, Accesses, Accesses]:
    """The variables and elements, the accesses to these, and the accesses to unknown elements."""
    groups = defaultdict(list)
    for part in _by_storage(list(touches), routine):
        groups[part.variable].append(part)
    keys, vague, offsets, first = [], [], [], 0
    for number, parts in enumerate(groups.values()):
        offset = np.concatenate([part.offset for part in parts])
        when = np.concatenate([part.when for part in parts])
        if not (known := np.isfinite(offset)).all():
            vague.append(np.unique(when[~known]) | number << _WHEN_BITS)
            offset, when = offset[known], when[known]
        key, distinct = _sorted(offset.astype(np.int64), when, first)
        keys.append(key)
        offsets.append(distinct)
        first += len(distinct)
    owners = np.repeat(np.arange(len(groups)), [len(distinct) for distinct in offsets])
    variables = _named_apart(list(groups), routine)
    return variables, Elements(owners, _joined(offsets)), _unpacked(keys), _unpacked(vague)


def _named_apart(variables: list[Variable], routine: ir.Routine) -> list[Variable]:
    """Of several with one name, all but the routine's own say whose they are: `enorm::zero`."""
    owned = {(variable.name, variable.symbol.owner) for variable in variables}
    names = Counter(name for name, _ in owned)
    return [
        replace(one, name=f"{one.symbol.owner.rpartition('::')[2]}::{one.name}")
        if names[one.name] > 1 and routine.symbols.get(one.symbol.root.name) is not one.symbol.root
        else one
        for one in variables
    ]


def _sorted(offset: Column, when: Column, first: int) -> tuple[Column, Column]:
    """One variable's packed accesses, its elements numbered from `first`, and their offsets."""
    if not len(offset):
        return offset, offset
    least, sparse = offset.min(), None
    if (offset.max() - least) >> _ELEMENT_BITS:
        sparse, offset = np.unique(offset, return_inverse=True)
        least = 0
    key = (offset - least) << _WHEN_BITS | when
    key.sort()
    place = key >> _WHEN_BITS
    starts = np.flatnonzero(np.diff(place, prepend=-1))
    numbers = np.arange(first, first + len(starts)) << _WHEN_BITS
    key &= _WHEN
    key |= np.repeat(numbers, np.diff(starts, append=len(key)))
    return key, place[starts] + least if sparse is None else sparse


def _joined(parts: list[Column]) -> Column:
    return np.concatenate(parts) if parts else np.zeros(0, dtype=np.int64)


def _unpacked(parts: list[Column]) -> Accesses:
    keys = _joined(parts)
    when, target = keys.astype(np.uint32), (keys >> _WHEN_BITS).astype(np.int32)
    return Accesses(target, (when >> 2).view(np.int32), (when & 2) > 0, (when & 1) > 0)


def _by_storage(touches: list[Touches], routine: ir.Routine) -> Iterator[Touches]:
    """Give each byte of COMMON or EQUIVALENCE one home: small elements first, then known names."""
    placed = dict.fromkeys(part.variable for part in touches if byte_range(part.variable))
    homes = sorted(
        placed, key=lambda v: (v.symbol.element_bytes, v.symbol.owner != routine.key, -v.span)
    )
    for part in touches:
        if part.variable in placed:
            for home in sharing(part.variable, homes[: homes.index(part.variable)]):
                moved, part = _move(part, home)
                yield from moved
        if len(part.offset):
            yield part


def _move(part: Touches, home: Variable) -> tuple[list[Touches], Touches]:
    """The accesses to the elements of `home` that these overlap, and those that lie outside it."""
    own, theirs = byte_range(part.variable), byte_range(home)
    size, unit = part.variable.symbol.element_bytes, home.symbol.element_bytes
    assert own and theirs and size and unit  # noqa: PT018
    first = own.start + part.offset * size - theirs.start
    moved = []
    for byte in sorted({*range(0, size, unit), size - 1}):
        inside = ~((first + byte < 0) | (first + byte >= len(theirs)))
        if inside.any():
            moved.append(Touches(home, (first[inside] + byte) // unit, part.when[inside]))
    within = own.start >= theirs.start and own.stop <= theirs.stop
    held = within | ((first >= 0) & (first + size <= len(theirs)))
    return moved, Touches(part.variable, part.offset[~held], part.when[~held])
