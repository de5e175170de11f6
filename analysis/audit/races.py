"""Searches a region for two touches of one element that may come at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product, starmap
from typing import NamedTuple

from naraview.analysis.accesses.coalescing import FEW, coalesced
from naraview.analysis.accesses.exposed_uses import may_meet
from naraview.analysis.accesses.records import Access
from naraview.analysis.accesses.shapes import with_shape_reads
from naraview.analysis.audit.concurrency import Concurrency, Occasion, Point
from naraview.analysis.audit.copies import is_read_after
from naraview.analysis.audit.exclusion import Exclusion
from naraview.analysis.audit.region import Region
from naraview.analysis.audit.tasks import Tasks
from naraview.analysis.audit.threads.blocks import ASSUMED, CONCURRENT
from naraview.analysis.audit.threads.records import Frame, Sync, Touch
from naraview.analysis.dependence.conflicts import distinct
from naraview.analysis.dependence.tester import Meeting, may_overlap
from naraview.analysis.judging.aliased import Sharing, belongs
from naraview.analysis.symbolic.arithmetic import at_least, at_most, free_atoms, unequal
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.memos import memo
from naraview.analysis.symbolic.polynomials import Atom
from naraview.analysis.variables import is_shape, pointer_of
from naraview.frontends.ir import Symbol, Trait

MAX_VAGUE = 12
"""Meetings on one variable that are tried in vain for a witness, between two constructs."""


class Clash(NamedTuple):
    """Two touches that may meet. With no point in the meeting, that is not shown."""

    first: Touch
    second: Touch
    occasion: Occasion
    meeting: Meeting


class Clashes(NamedTuple):
    """A search, not yet made, between two kinds of touch."""

    first: Touch
    second: Touch
    search: Callable[[Callable[[], bool]], Iterator[Clash]]
    """It may ask whether a doubt is known already, so that only a witness would be news."""


class _Group(NamedTuple):
    """Touches of one kind, at one point."""

    point: Point
    sample: Touch
    touches: list[Touch]
    symbols: frozenset[Symbol]


class Races:
    def __init__(self, region: Region, has_callers: bool) -> None:
        """`has_callers`: the regions of seen callers stand in for an assumed one."""
        self._region = region
        self._has_callers = has_callers
        self._aliasing = region.run.scope.alias_classes.aliasing
        self.concurrency = Concurrency(region)
        self.exclusion = Exclusion(self.concurrency)
        self._tasks = Tasks(self.concurrency)
        self._occasions: dict[tuple[Point, Point, int], list[Occasion]] = {}

    def occasions(self, first: Point, second: Point, inside: int = 0) -> list[Occasion]:
        if (first, second, inside) not in self._occasions:
            found = [*self.concurrency.occasions(first, second, inside)]
            found += self._tasks.occasions(first, second, inside)
            own = (o for o in found if not (self._has_callers and o.fork.block.has(ASSUMED)))
            narrowed = (self.exclusion.narrowed(occasion, first, second) for occasion in own)
            self._occasions[first, second, inside] = list(filter(None, narrowed))
        return self._occasions[first, second, inside]

    def on(self, root: Symbol) -> Iterator[Clashes]:
        """The clashes on one variable, apart for each two groups of touches."""
        touches = self._region.touches(root)
        parts = self._region.run.scope.parts
        if any(t.access.write and is_shape(t.access.symbol) for t in touches):
            touches = [
                t._replace(access=a) for t in touches for a in with_shape_reads([t.access], parts)
            ]
        copies: dict[Frame | None, list[Touch]] = {}
        for touch in touches:
            copies.setdefault(touch.owner, []).append(touch)
        for owner, some in copies.items():
            inner = (f for t in some for f in t.frames[len(owner.path) :]) if owner else ()
            if not owner or any(f.block.is_parallel or f.block.is_task for f in inner):
                groups = self._groups(some)
                yield from self._between(groups, groups, owner, None, some)

    def outlasting(self, touch: Touch) -> Frame | None:
        """The task in which a touch may still be made when the whole region has been left."""
        frame = self._region.frame
        counts = (*frame.counts, *filter(None, [frame.thread]))
        end = Sync("flush", frame.end, frame.condition, counts, frame.path, frame.block.header)
        found = self._tasks.occasions(self.concurrency.point(touch), self.concurrency.point(end), 0)
        return next((occasion.fork for occasion in found), None)

    def among(self, touches: list[Touch]) -> Iterator[Clashes]:
        """Of some that stand for something else than a variable."""
        groups = self._groups(touches)
        return self._between(groups, groups, None, None, [])

    def across(self, sharing: Sharing) -> Iterator[Clashes]:
        """Between two names for the same storage."""
        ours, theirs = (
            self._groups(
                [t for t in self._region.touches(s.root) if belongs(t.access, s) and not t.owner]
            )
            for s in (sharing.ours, sharing.theirs)
        )
        ours = [group for group in ours if group.sample.access.write]
        yield from self._between(ours, theirs, None, sharing, [])
        yield from self._between(theirs, ours, None, sharing, [])

    def _groups(self, touches: Sequence[Touch]) -> list[_Group]:
        groups: dict[tuple[Point, object], list[Touch]] = {}
        for touch in touches:
            if not touch.access.echo:
                kind = touch.access.write, touch.is_atomic, touch.implied_by
                groups.setdefault((self.concurrency.point(touch), kind), []).append(touch)
        return [
            _Group(point, some[0], _fewer(some), frozenset(t.access.symbol for t in some))
            for (point, _), some in groups.items()
        ]

    def _between(
        self,
        sources: list[_Group],
        sinks: list[_Group],
        owner: Frame | None,
        sharing: Sharing | None,
        touches: list[Touch],
    ) -> Iterator[Clashes]:
        pairs = [(a, b) for a in sources for b in sinks if _may_conflict(a.sample, b.sample)]
        # A value that one thread writes and another reads shows a race best.
        pairs.sort(key=lambda pair: (pair[1].sample.access.write, pair[0].sample.access.write))
        are_related = cache(lambda ours, theirs: any(starmap(may_overlap, product(ours, theirs))))

        def search(
            first: _Group, second: _Group, is_doubted: Callable[[], bool]
        ) -> Iterator[Clash]:
            symbol = first.sample.access.symbol
            is_own = Trait.THREADPRIVATE in symbol.root.traits and (
                not pointer_of(symbol) or self._aliasing.is_lone_pointer(symbol)
            )
            for occasion in self.occasions(
                first.point, second.point, len(owner.path) if owner else 0
            ):
                if not is_own or occasion.agents == "lanes":
                    yield from self._clashes(first, second, occasion, sharing, touches, is_doubted)

        for first, second in pairs:
            if sharing or are_related(first.symbols, second.symbols):
                yield Clashes(first.sample, second.sample, partial(search, first, second))

    def _clashes(
        self,
        first: _Group,
        second: _Group,
        occasion: Occasion,
        sharing: Sharing | None,
        touches: list[Touch],
        is_doubted: Callable[[], bool],
    ) -> Iterator[Clash]:
        region, vague = self._region, 0
        for source, sink, narrowed, is_sure in self._pairs(first, second, occasion, touches):
            if is_doubted() and (occasion.doubt or vague >= MAX_VAGUE):
                return
            if is_doubted() and not (source.access.shown and sink.access.shown):
                continue
            tester = occasion.tester.witnessing if is_doubted() else occasion.tester
            ours, theirs, fit = source.access, sink.access, region.columns.fit
            if not sharing and not may_meet(ours, theirs):
                is_pointed = ours.symbol.parent and pointer_of(ours.symbol)
                if not may_overlap(ours.symbol, theirs.symbol) or (
                    not is_pointed and fit(ours) and fit(theirs)
                ):
                    continue
            if sharing is None:
                meet_under = partial(tester.meet, ours, theirs, fit)
            else:
                touch = sharing.touch(ours, theirs, tester, fit)
                meet_under = partial(tester.meet_at, ours, theirs, touch)
            goals = occasion.goals + _two_agents(occasion, ours, theirs) + narrowed[0]
            if meeting := meet_under((goals, narrowed[1])):
                yield Clash(
                    source, sink, occasion, meeting if is_sure else meeting._replace(point=None)
                )
                vague += 1

    def _pairs(
        self, first: _Group, second: _Group, occasion: Occasion, touches: list[Touch]
    ) -> Iterator[tuple[Touch, Touch, tuple[Condition, Condition], bool]]:
        """With what else must hold of each, and whether that is exact."""
        block = occasion.fork.block
        pairs = ((a, b) for a in first.touches for b in second.touches)
        if occasion.agents == "lanes" and block.has("simd") and not block.has("taskloop"):
            # Lanes keep a dependence that runs forward in the text.
            pairs = ((a, b) for a, b in pairs if a.position >= b.position)
        if not (block.has(CONCURRENT) and touches) or _stays_shared(
            self._region, occasion, touches
        ):
            yield from ((a, b, ((), ()), True) for a, b in pairs)
            return
        # What each iteration of DO CONCURRENT sets before it reads it is its own.
        inside = [touch for touch in touches if occasion.fork in touch.frames]
        exposed = {
            each.touch.position: each for each in self._region.exposed(inside, occasion.fork)
        }
        for source, sink in pairs:
            read = sink if source.access.write else source
            if read.access.write and not read.access.sets_index:
                is_read = is_read_after(self._region, occasion.fork, read.access.symbol.root)
                yield from [(source, sink, ((), ()), bool(is_read))] * (is_read is not False)
            elif gap := exposed.get(read.position):
                narrowed = ((), gap.condition) if read is sink else (gap.condition, ())
                yield source, sink, narrowed, gap.is_sure


def _stays_shared(region: Region, occasion: Occasion, touches: list[Touch]) -> bool:
    access = touches[0].access
    is_named = any(region.sharing.naming(occasion.fork.block.construct, access.symbol.root))
    return is_named or (bool(access.symbol.dimensions) and all(t.access.write for t in touches))


def _may_conflict(first: Touch, second: Touch) -> bool:
    if not (first.access.write or second.access.write) or (first.is_atomic and second.is_atomic):
        return False
    if first.implied_by and second.implied_by:
        are_combining = first.access.update and second.access.update
        return not (first.implied_by is second.implied_by or are_combining)
    return True


def _fewer(touches: list[Touch]) -> list[Touch]:
    """Of touches that are alike, the first. Among lanes, the last matters too."""
    if any(frame.block.has_lanes for frame in touches[0].frames):
        return touches
    of_access = {touch.access: touch for touch in touches}
    accesses = distinct(list(of_access))
    if len(accesses) <= 4 * FEW:
        return [of_access[access] for access in accesses]
    of_span = {(access.order, access.span): of_access[access] for access in accesses}
    return [of_span[a.order, a.span]._replace(access=replace(a)) for a in coalesced(accesses)]


def _two_agents(occasion: Occasion, source: Access, sink: Access) -> Condition:
    """That the numbers of the threads differ, where either access goes by its own."""
    fork, later = occasion.fork, occasion.tester.later
    used = _atoms_of(source) | _atoms_of(sink)
    used |= free_atoms(*(poly for goal in occasion.goals for poly in goal.polys()))
    goals: Condition = ()
    for frame in dict.fromkeys((*fork.path, fork)):
        for count in filter(None, (frame.team, frame.thread)):
            if count in used:
                numbers = (count.poly, later.poly(count.poly))
                goals += tuple(at_least(number) for number in numbers)
                if count is frame.thread and frame.size:
                    goals += tuple(at_most(number, frame.size - 1) for number in numbers)
                if frame is fork and occasion.agents == (
                    "teams" if count is fork.team else "threads"
                ):
                    goals += (unequal(*numbers),)
    return goals


@memo(4096)
def _atoms_of(access: Access) -> frozenset[Atom]:
    tested = (poly for formula in access.condition for poly in formula.polys())
    return frozenset(free_atoms(*access.subscripts, *tested))
