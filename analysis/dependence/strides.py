"""Guesses at run-time tests on strides that would keep a loop's iterations apart."""

from collections.abc import Iterator, Sequence

from naraview.analysis.accesses.records import Access, LoopRun
from naraview.analysis.symbolic.arithmetic import at_least, unequal
from naraview.analysis.symbolic.formulas import FALSE, Condition
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.symbolic.ranges import greatest, least


def separates(loop: LoopRun, accesses: Sequence[Access], axis: int) -> bool:
    """Whether all have one subscript here, and it moves steadily with the loop alone."""
    subscript = accesses[0].subscripts[axis]
    stride, rest = subscript.split(loop.count)
    return (
        bool(stride.constant)
        and all(access.subscripts[axis] == subscript for access in accesses)
        and not rest.depends_on(frozenset(accesses[0].counts[loop.entry.depth :]))
    )


def stride_guards(loop: LoopRun, accesses: Sequence[Access]) -> Iterator[Condition]:
    """The plainest first. Each must still be proved sufficient."""
    floor = loop.entry.depth
    for axis in range(min(len(access.subscripts) for access in accesses)):
        own = {access.subscripts[axis].split(loop.count)[0] for access in accesses}
        if not all(own):
            continue
        strides = {
            stride if stride[-1][1] > 0 else -stride: None
            for access in accesses
            for count in access.counts[floor:]
            if (stride := access.subscripts[axis].split(count)[0]).constant is None
            and not stride.depends_on(frozenset(access.counts[floor:]))
        }
        moving = tuple(unequal(stride) for stride in strides if own & {stride, -stride})
        if moving:
            yield moving
        rooms = [room for stride in strides if (room := _room(stride, accesses, axis, floor))]
        yield from rooms
        if len(rooms) > 1:
            yield tuple(formula for room in rooms for formula in room)


def _room(stride: Poly, accesses: Sequence[Access], axis: int, floor: int) -> Condition:
    """That all else in a flattened subscript stays within one stride."""
    lows: dict[Poly, None] = {}
    highs: dict[Poly, None] = {}
    for access in accesses:
        counts = access.counts[floor:]
        strided, rest = access.subscripts[axis].divide(stride)
        low, high = least(rest, counts), greatest(rest, counts)
        if low is None or high is None or not strided.depends_on(frozenset(counts)):
            return ()
        lows[low] = highs[high] = None
    room = [part for a in highs for b in lows for part in at_least(stride, a - b + 1).conjuncts]
    # One that only caps sizes holds for tiny inputs alone.
    is_cap = any(f.poly and all(scale < 0 for _, scale in f.poly.varying) for f in room)
    return () if FALSE in room or is_cap else tuple(dict.fromkeys(room))
