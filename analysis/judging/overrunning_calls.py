"""Sizes, given by calls or by the program's constants, that take a subscript out of its bounds."""

from collections.abc import Iterator
from functools import cache

from naraview.analysis.accesses.extents import inner_axes, storage_axes
from naraview.analysis.accesses.records import Access, State
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.dependence.conflicts import distinct
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.judging.given_sizes import GivenSizes, Way
from naraview.analysis.symbolic.arithmetic import at_least, equal
from naraview.analysis.symbolic.atoms import Count, Hidden
from naraview.analysis.symbolic.polynomials import ZERO, Poly
from naraview.analysis.symbolic.ranges import greatest
from naraview.analysis.symbolic.substitution import Point, Substitution
from naraview.analysis.variables import constant_shape
from naraview.analysis.verdict import Reason
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Trait

_VAST = 2**31


class OverrunningCalls:
    def __init__(self, graph: CallGraph) -> None:
        self.given = GivenSizes(graph)

    def doubts(self, query: LoopQuery) -> Iterator[Reason]:
        loop = query.loop
        written = list(dict.fromkeys(s.root for s in loop.modified if s.dimensions))
        if not written:
            return
        yield from _overflowing(query, written)
        yield from _by_offsets(query, written)
        accesses = [a for root in written for a in query.accesses(root)]
        steps = [
            (access, beyond)
            for access in distinct([a for a in accesses if len(a.subscripts) > 1])
            if query.columns.fit(access)
            for axis in inner_axes(access)
            for beyond in _beyond_ends(access, axis)
        ]
        roots = query.run.roots_within(loop.first, loop.last)
        into_members = [step for root in roots for step in _into_other_members(query, root)]
        if reason := _overrun(query, Way(None, {}), into_members):
            yield reason
            return
        steps += into_members
        vectors = [r for r in roots if len(r.dimensions) == 1 and r.storage is Storage.DUMMY]
        may_be_common = len(vectors) > 1 and loop.node.span.file.rules.has_common_blocks
        is_asked = steps or may_be_common or written[0].is_c
        for way in self.given.ways_to(loop.node.routine) if is_asked else ():
            # Past its end lies another member of the COMMON, which may be passed too.
            placed = [root for root in vectors if root in way.sizes]
            ends = [
                (access, access.subscripts[0] - access.bounds[0].lower + 1 - way.sizes[root].number)
                for root in (placed if len(placed) > 1 else ())
                for access in distinct(query.accesses(root))
                if access.subscripts
            ]
            if reason := _overrun(query, way, steps + ends) or _wrapping(query, way, accesses):
                yield reason
                return

    def outline(self, routine: ir.Routine) -> object:
        """All that its loops learn of other routines here, to compare across an edit."""
        symbols = routine.symbols.values()
        has_members = any(symbol.type is ir.Type.DERIVED for symbol in symbols)
        is_asked = has_members or any(symbol.dimensions for symbol in symbols)
        is_flat = not has_members and all(len(symbol.dimensions) < 2 for symbol in symbols)
        return [
            {symbol.name: size for symbol, size in way.sizes.items()}
            for way in (self.given.ways_to(routine) if is_asked else [])
            if not is_flat or any(s.dimensions or n.number >= _VAST for s, n in way.sizes.items())
        ]


def _into_other_members(query: LoopQuery, root: ir.Symbol) -> Iterator[tuple[Access, Poly]]:
    """Past an array in a structure lies the next member. One of length 1 may be meant to go on."""
    if root.type is not ir.Type.DERIVED or all(s.root is not root for s in query.loop.modified):
        return
    members = [a for a in distinct(query.accesses(root)) if a.symbol.parent and a.subscripts]
    has_neighbour = len({access.symbol for access in members}) > 1
    for access in members:
        for axis in storage_axes(access.symbol)[-1:]:
            extent = access.bounds[axis].extent if axis < len(access.subscripts) else None
            if extent and (extent.constant or 0) > (not has_neighbour):
                yield from ((access, beyond) for beyond in _beyond_ends(access, axis))


def _wrapping(query: LoopQuery, way: Way, accesses: list[Access]) -> Reason | None:
    """No array is that long, so a product with such a size is meant to wrap around."""
    sizes = (s for s, size in way.sizes.items() if size.number >= _VAST and s.is_c)
    vast = {query.run.scope.value(State(), symbol).atom for symbol in sizes}
    for access in accesses if vast else ():
        if any(len(m) > 1 and vast.intersection(m) for each in access.subscripts for m, _ in each):
            name = query.naming.name(access.symbol)
            return Reason.at(access.span, f"the program's sizes overflow a subscript of '{name}'")
    return None


def _beyond_ends(access: Access, axis: int) -> list[Poly]:
    """How far a subscript lies below its bounds, and above them."""
    subscript, (lower, upper) = access.subscripts[axis], access.bounds[axis]
    return [lower - subscript] + ([] if upper is None else [subscript - upper])


def _overrun(query: LoopQuery, way: Way, steps: list[tuple[Access, Poly]]) -> Reason | None:
    unknown = cache(lambda name: Hidden(name, 0).poly if name else ZERO)
    values = {
        query.run.scope.value(State(), symbol): unknown(size.plus) + size.number
        for symbol, size in (way.sizes.items() if steps else ())
        if not symbol.dimensions
    }
    given = Substitution({held.atom: value for held, value in values.items() if held.atom})
    for access, beyond in steps:
        most = greatest(beyond, access.counts)
        if most is None or (given.poly(most).constant or 0) <= 0:
            continue
        goals = (*access.condition, *(equal(*pair) for pair in values.items()), at_least(beyond, 1))
        if isinstance(query.solver.solve(goals, query.context), Point):
            at = way.call and way.call.span
            cause = (
                f"the call at {at.file.path}:{at.line} puts" if at else "the program's sizes put"
            )
            name = query.naming.name(access.symbol)
            return Reason.at(access.span, f"{cause} a subscript of '{name}' out of bounds")
    return None


def _overflowing(query: LoopQuery, written: list[ir.Symbol]) -> Iterator[Reason]:
    """The array is not that long, so the program counts on an overflow to bring it back."""
    for root in written:
        is_open = root.storage is Storage.DUMMY or (root.placement and not root.is_c)
        shape = None if is_open else constant_shape(root)
        axis = storage_axes(root)[-1] if shape else 0
        is_sized = shape and shape[axis][0] < shape[axis][1]
        for access in query.accesses(root) if is_sized or root.is_c else ():
            is_vast = any(abs(scale) >= _VAST for each in access.subscripts for _, scale in each)
            if (is_vast and root.is_c) or (is_sized and _surely_leaves(query, access, axis)):
                name = query.naming.name(access.symbol)
                yield Reason.at(
                    access.span, f"a subscript of '{name}' overflows or is out of bounds"
                )
                return


def _surely_leaves(query: LoopQuery, access: Access, axis: int) -> bool:
    if not access.must or axis >= len(access.subscripts):
        return False
    return any(
        ((greatest(beyond, access.counts) or ZERO).constant or 0) > 0
        and all(isinstance(atom, Count) for each in access.condition for atom in each.support)
        and isinstance(query.solver.solve((*access.condition, at_least(beyond, 1))), Point)
        for beyond in _beyond_ends(access, axis)
    )


def _by_offsets(query: LoopQuery, written: list[ir.Symbol]) -> Iterator[Reason]:
    """Old Fortran reaches any array as `base(offset + i)`, with an offset worked out by LOC."""
    roots = query.run.roots_within(query.loop.first, query.loop.last)
    located = [root for root in roots if Trait.TARGET in root.traits and not root.is_c]
    for base in located if len(located) > 1 and set(located) & set(written) else ():
        shape = constant_shape(base)
        if base.storage is not Storage.DUMMY and shape and shape[-1][0] == shape[-1][1]:
            for access in query.accesses(base):
                is_single = (
                    len(shape) == len(access.subscripts) and not access.counts[access.depth :]
                )
                if is_single and access.subscripts[-1].constant is None:
                    name = query.naming.name(base)
                    yield Reason.at(
                        access.span,
                        f"'{name}' has one element, so its subscript may reach other arrays",
                    )
                    return
