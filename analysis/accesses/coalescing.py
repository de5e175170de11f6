"""Fewer accesses that say the same: neighbouring elements become ranges."""

from dataclasses import replace
from itertools import groupby

from naraview.analysis.accesses.records import Access
from naraview.analysis.symbolic.arithmetic import at_least, at_most
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.polynomials import ZERO, Atom, Poly, number
from naraview.analysis.symbolic.substitution import Substitution

FEW = 4
Box = tuple[tuple[int, int], ...]


def coalesced(accesses: list[Access]) -> list[Access]:
    """Those that differ only by constants in their subscripts; each takes the first one's place."""
    groups: dict[object, list[Access]] = {}
    for access in accesses:
        pattern = tuple([subscript.varying for subscript in access.subscripts])
        groups.setdefault((access.symbol, pattern, access.condition, _flags(access)), []).append(
            access
        )
    return [
        _spread(group[0], box)
        for group in groups.values()
        for box in _boxes({tuple([(s.offset, s.offset) for s in a.subscripts]) for a in group})
    ]


def unrepeated(accesses: list[Access]) -> list[Access]:
    """Calls that do the same differ only in their counts, and would double with each level."""
    kinds: dict[object, Access] = {}
    for access in map(_without_single_trips, accesses):
        names: dict[Atom, int] = {count: -place for place, count in enumerate(access.counts)}
        subscripts = tuple([_renamed(each, names) for each in access.subscripts])
        tests = [(f.relation, _renamed(f.poly, names), f.parts) for f in access.condition]
        lasts = tuple([count.last and _renamed(count.last, names) for count in access.counts])
        alike = _flags(access), access.update, access.position, access.bounds, access.depth
        kinds.setdefault((subscripts, frozenset(tests), lasts, alike), access)
    return list(kinds.values())


def _renamed(poly: Poly, names: dict[Atom, int]) -> object:
    return frozenset([(tuple([names.get(a, a) for a in atoms]), scale) for atoms, scale in poly])


def _without_single_trips(access: Access) -> Access:
    single: dict[Atom, Poly] = {c: ZERO for c in access.counts[access.depth :] if c.last == ZERO}
    if not single:
        return access
    ends = [end for bounds in access.bounds for end in bounds]
    others = (*ends, access.position, *(count.last for count in access.counts))
    if any(poly.depends_on(single.keys()) for poly in others if poly):
        return access
    first = Substitution(single)
    return replace(
        access,
        subscripts=tuple(map(first.poly, access.subscripts)),
        condition=first.condition(access.condition),
        counts=tuple(count for count in access.counts if count not in single),
        view=None,
    )


def _flags(access: Access) -> object:
    return access.must, access.shown, access.spills, access.by_callee, access.echo, access.within


def suppliers(accesses: list[Access]) -> list[Access]:
    """The writes, in order, as far as the reads among these accesses need them.

    One that puts back what its statement has just read supplies nothing that was not there.
    """
    writes: list[Access] = []
    reads: list[Access] = []
    for are_writes, some in groupby(accesses, lambda access: access.write):
        if not are_writes:
            reads = list(some)
            continue
        fresh = [write for write in some if not any(_is_same(read, write) for read in reads)]
        is_many = len(fresh) > FEW and fresh[0].subscripts
        writes += sorted(coalesced(fresh), key=lambda a: a.order) if is_many else fresh
    return writes


def _is_same(read: Access, write: Access) -> bool:
    return (
        read.node is write.node
        and read.symbol is write.symbol
        and read.shown
        and read.subscripts == write.subscripts
        and read.condition == write.condition
    )


def _boxes(points: set[Box]) -> list[Box]:
    boxes = list(points)
    for axis in range(len(boxes[0])):
        runs: list[Box] = []
        for box in sorted(boxes, key=lambda box: (box[:axis], box[axis + 1 :], box[axis])):
            low = runs[-1][axis][0] if runs else 0
            if runs and runs[-1] == (*box[:axis], (low, box[axis][0] - 1), *box[axis + 1 :]):
                runs[-1] = (*box[:axis], (low, box[axis][1]), *box[axis + 1 :])
            else:
                runs.append(box)
        boxes = runs
    return boxes


def _spread(access: Access, box: Box) -> Access:
    subscripts, counts, condition = [], access.counts, access.condition
    for subscript, (low, high) in zip(access.subscripts, box, strict=True):
        subscripts.append(subscript.varying + low)
        if high > low:
            count = Count(number(high - low))
            subscripts[-1] += count.poly
            counts += (count,)
            condition += (at_least(count.poly), at_most(count.poly, high - low))
    return replace(
        access, subscripts=tuple(subscripts), counts=counts, condition=condition, view=None
    )
