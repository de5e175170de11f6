"""Subscripts against declared bounds, and elements as offsets in storage."""

from naraview.analysis.accesses.places import trusted
from naraview.analysis.accesses.records import Access, Bounds
from naraview.analysis.symbolic.arithmetic import at_least, at_most
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.memos import memo
from naraview.analysis.symbolic.polynomials import ONE, ZERO, Poly
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.analysis.variables import inherited_rank
from naraview.frontends.ir import Symbol


def storage_axes(symbol: Symbol) -> range:
    """Its own dimensions, the one whose neighbours are adjacent in storage first."""
    if not symbol.rules.is_row_major:
        return range(inherited_rank(symbol), len(symbol.dimensions))
    first = len(symbol.holder.dimensions) if symbol.holder else inherited_rank(symbol)
    return range(len(symbol.dimensions) - 1, first - 1, -1)


def inner_axes(access: Access) -> range:
    """Those along which a subscript that is out of bounds reaches other elements."""
    is_whole = len(access.subscripts) < len(access.symbol.dimensions)
    return range(0) if is_whole else storage_axes(access.symbol)[:-1]


def strides(symbol: Symbol, bounds: tuple[Bounds, ...]) -> dict[int, Poly]:
    found, stride = {}, ONE
    for axis in storage_axes(symbol):
        found[axis] = stride
        stride *= bounds[axis].extent or ZERO
    return found


def offset_of(access: Access) -> Poly:
    """In elements, from the start of the array's own dimensions."""
    offset = ZERO
    for axis, stride in strides(access.symbol, access.bounds).items():
        offset += (access.subscripts[axis] - access.bounds[axis].lower) * stride
    return offset


def inside(subscript: Poly, bounds: Bounds) -> Condition:
    above = at_least(subscript, bounds.lower).conjuncts
    return above if bounds.upper is None else above + at_most(subscript, bounds.upper).conjuncts


def overruns(access: Access, axis: int) -> bool:
    """Whether the source suggests that this subscript leaves its bounds."""
    return _overruns(access.subscripts[axis], access.bounds[axis], access.counts)


@memo(4096)
def _overruns(subscript: Poly, bounds: Bounds, counts: tuple[Count, ...]) -> bool:
    lowest, highest, extent = least(subscript, counts), greatest(subscript, counts), bounds.extent
    if lowest is not None and _is_excess(bounds.lower - lowest, bounds):
        return True
    if bounds.upper is None:
        return False
    if extent == ONE:
        return subscript != bounds.lower
    return highest is not None and _is_excess(highest - bounds.upper, bounds)


def _is_excess(excess: Poly, bounds: Bounds) -> bool:
    """Positive, or growing with the extent itself, as `n*m - n` does."""
    if excess.constant is not None:
        return excess.offset > 0
    monomial, scale = max(excess, key=lambda part: len(part[0]))
    sizes = set((bounds.upper or ZERO).atoms()) - set(bounds.lower.atoms())
    return scale > 0 and not sizes.isdisjoint(monomial)


def sealed_from(access: Access) -> int:
    """The first axis from which its subscripts are the true ones, though it spills."""
    within, rank = access.within, len(access.subscripts)
    if within is None or any(
        overruns(access, axis) for axis in inner_axes(access) if axis >= within
    ):
        return rank
    return within


def in_bounds(access: Access) -> Condition:
    """What the language promises of the subscripts, where the source shows nothing else."""
    axes = range(len(access.subscripts))
    suspects = [axis for axis in axes if overruns(access, axis)]
    if access.spills or not set(suspects).isdisjoint(inner_axes(access)):
        return ()
    return tuple(
        formula
        for axis in axes
        if axis not in suspects
        for formula in inside(access.subscripts[axis], trusted(access.bounds[axis]))
    )
