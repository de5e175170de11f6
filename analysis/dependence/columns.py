"""Whether subscripts stay within their columns, as comparing them one by one needs."""

from collections.abc import Sequence

from naraview.analysis.accesses.extents import inner_axes, inside, overruns
from naraview.analysis.accesses.records import Access
from naraview.analysis.symbolic.arithmetic import at_least, at_most
from naraview.analysis.symbolic.formulas import TRUE, Condition, all_of, known_from
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.analysis.symbolic.solver import Solver
from naraview.analysis.symbolic.substitution import Point


class Columns:
    def __init__(self, solver: Solver, context: Condition, floor: int) -> None:
        self._solver = solver
        self._context = context
        self._floor = floor
        self._fits: dict[Access, bool] = {}
        self._overrun: dict[Access, bool] = {}
        self._guards: dict[Access, Condition | None] = {}

    def fit(self, access: Access) -> bool:
        if access not in self._fits:
            axes = [axis for axis in inner_axes(access) if access.spills or overruns(access, axis)]
            self._fits[access] = all(self.stays(access, axis) for axis in axes)
        return self._fits[access]

    def may_fit(self, access: Access) -> bool:
        """Taking it that a callee goes no further than the column that it is given."""
        if access not in self._overrun:
            self._overrun[access] = any(overruns(access, axis) for axis in inner_axes(access))
        return not self._overrun[access] or self.fit(access)

    def guard_for(self, accesses: Sequence[Access]) -> Condition | None:
        """One guard for all. That of the longest often serves those that are harder to bound."""
        guard: Condition = ()
        for access in sorted(accesses, key=lambda access: len(repr(self._plainest(access)))):
            axes = () if self.fit(access) else inner_axes(access)
            if not all(guard and self.stays(access, axis, guard) for axis in axes):
                if (more := self.guard(access)) is None:
                    return None
                guard += more
        return guard

    def _plainest(self, access: Access) -> list[Condition | None]:
        return [self._extremes(access, axis) for axis in inner_axes(access) if access.spills]

    def guard(self, access: Access) -> Condition | None:
        """What must hold before the loop for the access to fit; None if nothing ordinary does."""
        if access not in self._guards:
            self._guards[access] = self._work_out(access)
        return self._guards[access]

    def _work_out(self, access: Access) -> Condition | None:
        guard: Condition = ()
        for axis in inner_axes(access):
            is_suspect = overruns(access, axis)
            if (is_suspect or access.spills) and not self.stays(access, axis):
                needed = None if is_suspect else self._extremes(access, axis)
                if needed is None or not self.stays(access, axis, needed):
                    return None
                guard += needed
        is_possible = not guard or isinstance(
            self._solver.solve(guard + access.condition, self._context), Point
        )
        return guard if is_possible else None

    def stays(self, access: Access, axis: int, guard: Condition = ()) -> bool:
        facts = access.condition + self._context + guard
        known = known_from(facts)
        limits = all_of(map(known.settle, inside(access.subscripts[axis], access.bounds[axis])))
        return limits is TRUE or self._solver.refutes(limits.negation.conjuncts, facts)

    def _extremes(self, access: Access, axis: int) -> Condition | None:
        subscript, (lower, upper) = access.subscripts[axis], access.bounds[axis]
        counts = access.counts[self._floor :]
        lowest, highest = least(subscript, counts), greatest(subscript, counts)
        if lowest is None or highest is None or upper is None:
            return None
        return at_least(lowest, lower).conjuncts + at_most(highest, upper).conjuncts
