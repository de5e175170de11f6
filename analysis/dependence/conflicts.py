"""The dependences that a loop carries on one variable, before any remedy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from naraview.analysis.accesses.coalescing import FEW, coalesced, suppliers
from naraview.analysis.accesses.exposed_uses import Exposure, exposed_part, may_meet
from naraview.analysis.accesses.records import Access
from naraview.analysis.dependence.access_index import AccessIndex
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.dependence.strides import separates, stride_guards
from naraview.analysis.dependence.tester import DependenceTester, Fits, Meeting
from naraview.analysis.symbolic.formulas import FALSE, Condition
from naraview.analysis.symbolic.solver import Answer
from naraview.analysis.symbolic.substitution import Point
from naraview.analysis.variables import inherited_rank, pointer_of

Pair = tuple[Access, Access]


def distinct(accesses: Sequence[Access]) -> list[Access]:
    if len(accesses) < 2:
        return list(accesses)
    seen: dict[object, Access] = {}
    for access in accesses:
        key = (
            access.symbol,
            access.subscripts,
            access.condition,
            access.shown,
            access.must,
            access.spills,
            access.within,
        )
        seen.setdefault(key, access)
    return list(seen.values())


class Conflicts:
    def __init__(self, query: LoopQuery, accesses: list[Access]) -> None:
        self._query = query
        self.accesses = accesses
        self.floor = query.loop.entry.depth
        self.all_writes = [access for access in accesses if access.write]
        self._gaps: dict[Access, Exposure | None] = {}

    @cached_property
    def writes(self) -> list[Access]:
        return distinct([write for write in self.all_writes if not write.echo])

    @cached_property
    def reads(self) -> list[Access]:
        """The first of those that are alike, as it is the least likely to be covered."""
        return distinct([access for access in self.accesses if not access.write])

    @cached_property
    def write_boxes(self) -> list[Access]:
        """The same elements as `writes`, in fewer accesses where there are many."""
        return coalesced(self.writes) if len(self.writes) > FEW else self.writes

    @cached_property
    def suppliers(self) -> list[Access]:
        return suppliers(self.accesses)

    def candidates(self, some: list[Access], fits: Fits) -> Callable[[Access], Iterable[Access]]:
        """Gives those among `some` that an access may meet, in their order."""
        if len(some) <= FEW:
            return lambda _: some
        return AccessIndex(some, self.floor, None if self._is_pointed else fits).of

    def pairs(self, sources: list[Access], sinks: list[Access], fits: Fits) -> Iterator[Pair]:
        sinks_for = self.candidates(sinks, fits)
        yield from ((source, sink) for source in sources for sink in sinks_for(source))

    def first(
        self, tester: DependenceTester, fits: Fits, most: int | None = None
    ) -> Meeting | None:
        """Anti dependences come first, as they tell of a temporary best."""
        if self._are_separated(fits):
            return None
        pairs = chain(
            self.pairs(self.reads[::-1], self.writes, fits),
            self.pairs(self.writes, self.reads, fits),
            self.pairs(self.writes, self.writes, fits),
        )
        meetings = (self.meet(source, sink, tester, fits) for source, sink in islice(pairs, most))
        return next(filter(None, meetings), None)

    def touches_other_iterations(self, some: list[Access]) -> bool:
        tester, fits = self._query.tester, self._query.columns.may_fit
        pairs = ((a, b) for a, b in self.pairs(some, self.accesses, fits) if a.write or b.write)
        return any(self.meet(a, b, tester, fits) or self.meet(b, a, tester, fits) for a, b in pairs)

    def meet(
        self,
        source: Access,
        sink: Access,
        tester: DependenceTester,
        fits: Fits,
        narrowed: tuple[Condition, ...] = ((), ()),
    ) -> Meeting | None:
        if not may_meet(source, sink) and not self._is_pointed and fits(source) and fits(sink):
            return None
        return tester.meet(source, sink, fits, narrowed)

    @cached_property
    def _is_pointed(self) -> bool:
        return any(a.symbol.parent and pointer_of(a.symbol) for a in self.accesses)

    def _are_separated(self, fits: Fits) -> bool:
        accesses, loop = self.accesses, self._query.loop
        rank = min([len(access.subscripts) for access in accesses])
        axis = next((axis for axis in range(rank) if separates(loop, accesses, axis)), None)
        if axis is None or self._is_pointed:
            return False
        if any(axis >= inherited_rank(access.symbol) for access in accesses):
            return all(map(fits, self.writes)) and all(map(fits, self.reads))
        return True

    def guard(self, is_apart: bool) -> Condition | None:
        """A test before the loop under which no dependence is left.

        `is_apart` tells that there is none as long as each access stays within its columns.
        """
        query, accesses = self._query, self.writes + self.reads
        if not all(access.subscripts for access in accesses):
            return None
        for guard in [()] if is_apart else stride_guards(query.loop, accesses):
            if not self._is_testable(guard):
                continue
            if is_apart or not self.first(query.tester_under(guard), query.columns.may_fit):
                fitting = query.columns.guard_for([a for a in accesses if query.columns.may_fit(a)])
                if fitting is None or not self._is_testable(fitting):
                    return None
                return guard + fitting if self._leaves_two_iterations(guard + fitting) else None
        return None

    def _is_testable(self, guard: Condition) -> bool:
        return FALSE not in guard and all(map(self._query.naming.rewriting.formula, guard))

    def _leaves_two_iterations(self, guard: Condition) -> bool:
        loop, tester = self._query.loop, self._query.tester
        limits = loop.head.condition[len(loop.entry.condition) :]
        goals = guard + limits + tester.relation + tester.later.condition(limits)
        given = len(loop.entry.condition)
        answers = (tester.solve(guard + write.condition[given:]) for write in self.writes)
        is_used = any(
            answer is not Answer.NEVER for answer in answers
        )  # an inner loop may be empty
        return is_used and isinstance(tester.solve(goals), Point)

    def gap(self, read: Access) -> Exposure | None:
        """The part of a read that takes a value from before its iteration."""
        if read not in self._gaps:
            query = self._query
            floor = query.loop.head.depth
            self._gaps[read] = exposed_part(read, self.suppliers, floor, query.solver, query.stated)
        return self._gaps[read]

    def exposed_meeting(
        self, gap: Exposure, write: Access, read_first: bool, tester: DependenceTester, fits: Fits
    ) -> Meeting | None:
        """Of a write with the part of another iteration's read that is not covered."""
        read = gap.read
        if read_first:
            meeting = self.meet(read, write, tester, fits, (gap.condition, ()))
        else:
            meeting = self.meet(write, read, tester, fits, ((), gap.condition))
        return meeting._replace(point=None) if meeting and gap.doubtful else meeting
