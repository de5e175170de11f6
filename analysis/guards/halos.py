"""The test that a grid is wide enough for a halo to lie apart from the cells that fill it."""

from naraview.analysis.accesses.records import Access
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.symbolic.arithmetic import at_least
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.symbolic.polynomials import Atom
from naraview.analysis.symbolic.ranges import greatest, least


def wide_enough(query: LoopQuery, source: Access, sink: Access) -> Formula | None:
    """Only one that any large grid passes: it sets a size against the depth of the loop."""
    loop, floor = query.loop, query.loop.entry.depth
    if source.symbol is not sink.symbol or not (loop.count.last and loop.count.last.varying):
        return None
    depth = set(loop.count.last.atoms())
    for low, high in ((source, sink), (sink, source)):
        for axis, (below, above) in enumerate(zip(low.subscripts, high.subscripts, strict=False)):
            if not all(loop.count in each.support for each in (below, above)):
                continue
            top, bottom = greatest(below, low.counts[floor:]), least(above, high.counts[floor:])
            if top is None or bottom is None or any(len(m) > 1 for m, _ in bottom - top):
                continue
            gap = bottom - top
            rising, falling = ({m[0] for m, s in gap.varying if s * sign > 0} for sign in (1, -1))
            if rising and falling <= depth and not rising & depth:
                if rising <= _sizes(query, low, axis):
                    return at_least(gap, 1)
    return None


def _sizes(query: LoopQuery, access: Access, axis: int) -> set[Atom]:
    """What ends the array or, if it has several dimensions, another loop of the routine."""
    loops = query.run.loops.values() if access.subscripts[1:] else ()
    ends = [access.bounds[axis].upper, *(each.count.last for each in loops)]
    return {atom for end in ends if end for atom in end.atoms() if not isinstance(atom, Count)}
