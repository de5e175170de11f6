"""Whether subscripts stay within their columns, as comparing them one by one needs."""

from naraview.analysis.effects.extents import inner_axes, inside, overruns
from naraview.analysis.effects.records import Access
from naraview.analysis.symbolic.arithmetic import at_least, at_most
from naraview.analysis.symbolic.formulas import TRUE, Condition, Known, all_of
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.analysis.symbolic.solver import Solver
from naraview.analysis.symbolic.substitution import Point


class Columns:
    def __init__(self, solver: Solver, context: Condition, floor: int) -> None:
        self._solver = solver
        self._context = context
        self._floor = floor
        self._guards: dict[Access, Condition | None] = {}

    def fit(self, access: Access) -> bool:
        return self.guard(access) == ()

    def may_fit(self, access: Access) -> bool:
        return self.guard(access) is not None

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
        known = Known(facts)
        limits = all_of(map(known.settle, inside(access.subscripts[axis], access.bounds[axis])))
        return limits is TRUE or self._solver.refutes(limits.negation.conjuncts, facts)

    def _extremes(self, access: Access, axis: int) -> Condition | None:
        subscript, (lower, upper) = access.subscripts[axis], access.bounds[axis]
        counts = access.counts[self._floor :]
        lowest, highest = least(subscript, counts), greatest(subscript, counts)
        if lowest is None or highest is None or upper is None:
            return None
        return at_least(lowest, lower).conjuncts + at_most(highest, upper).conjuncts
