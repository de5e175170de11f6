"""Fewer accesses that say the same: neighbouring elements become ranges."""

from dataclasses import replace
from itertools import groupby

from naraview.analysis.accesses.records import Access
from naraview.analysis.symbolic.arithmetic import at_least, at_most
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.polynomials import number

FEW = 4
Box = tuple[tuple[int, int], ...]


def coalesced(accesses: list[Access]) -> list[Access]:
    """Those that differ only by constants in their subscripts; each takes the first one's place."""
    groups: dict[object, list[Access]] = {}
    for access in accesses:
        pattern = tuple([subscript.varying for subscript in access.subscripts])
        flags = (
            access.must,
            access.shown,
            access.spills,
            access.by_callee,
            access.echo,
            access.within,
        )
        groups.setdefault((access.symbol, pattern, access.condition, flags), []).append(access)
    return [
        _spread(group[0], box)
        for group in groups.values()
        for box in _boxes({tuple([(s.offset, s.offset) for s in a.subscripts]) for a in group})
    ]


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
