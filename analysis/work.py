"""Estimates how much of a program's work each loop does, from its text alone."""

from math import prod

from naraview.analysis.dependence.callers import Callers
from naraview.analysis.effects.callees import Callees
from naraview.analysis.effects.storage import constant_value
from naraview.frontends import ir

USUAL_TRIPS = 100
UNSEEN_CALL = 100
"""Operations."""
MAX_WORK = 1e30


class Work:
    def __init__(self, callees: Callees, callers: Callers) -> None:
        self._callees = callees
        self._callers = callers
        self._costs: dict[ir.Statement | ir.Routine, float] = {}
        self._trips: dict[ir.Loop, int] = {}
        self._repeats: dict[ir.Routine, dict[object, float]] = {}
        self._entries: dict[ir.Routine, float] = {}

    def trips(self, loop: ir.Loop) -> int:
        """Exact for constant bounds; else the least constant extent that the index runs along."""
        if loop not in self._trips:
            self._trips[loop] = _trips(loop)
        return self._trips[loop]

    def cost(self, statement: ir.Statement, routine: ir.Routine) -> float:
        """The operations of one execution."""
        if statement not in self._costs:
            cost = 0.0
            for part in ir.subexpressions(*ir.expressions_of(statement)):
                if isinstance(part, ir.Call):
                    callees = self._callees.of(part, routine)
                    cost += max(map(self._routine_cost, callees), default=UNSEEN_CALL)
                elif isinstance(part, ir.Ref) and part.subscripts:
                    cost += _elements(part)
                elif not isinstance(part, ir.Constant | ir.Ref):
                    cost += 1
            bodies = [self._body_cost(body, routine) for body in ir.bodies_of(statement)]
            repeats = self.trips(statement) if isinstance(statement, ir.Loop) else 1
            self._costs[statement] = min(MAX_WORK, cost + repeats * max(bodies, default=0))
        return self._costs[statement]

    def total(self, statement: ir.Statement, routine: ir.Routine) -> float:
        """Over the whole program."""
        times = self._entries_of(routine) * self._repeats_in(routine).get(statement, 1)
        return min(MAX_WORK, times * self.cost(statement, routine))

    def _body_cost(self, body: tuple[ir.Statement, ...], routine: ir.Routine) -> float:
        return sum([self.cost(statement, routine) for statement in body])

    def _routine_cost(self, routine: ir.Routine) -> float:
        if routine not in self._costs:
            self._costs[routine] = UNSEEN_CALL  # for a recursive call
            self._costs[routine] = self._body_cost(routine.body, routine)
        return self._costs[routine]

    def _entries_of(self, routine: ir.Routine) -> float:
        if routine not in self._entries:
            self._entries[routine] = 0  # for a recursive call
            calls = self._callers.calls_to(routine)
            times = (self._entries_of(c) * self._repeats_in(c).get(call, 1) for c, call in calls)
            self._entries[routine] = min(MAX_WORK, max(1, sum(times)))
        return self._entries[routine]

    def _repeats_in(self, routine: ir.Routine) -> dict[object, float]:
        """How often each loop and call inside a loop runs for one call of the routine."""
        if routine not in self._repeats:
            repeats = self._repeats.setdefault(routine, {})
            pending = [(statement, 1.0) for statement in routine.body]
            for statement, times in pending:
                if times != 1 and routine.calls:
                    parts = ir.subexpressions(*ir.expressions_of(statement))
                    repeats |= {part: times for part in parts if isinstance(part, ir.Call)}
                if isinstance(statement, ir.Loop):
                    repeats[statement] = times
                    times = min(MAX_WORK, times * self.trips(statement))
                pending += [(inner, times) for body in ir.bodies_of(statement) for inner in body]
        return self._repeats[routine]


def _extent(dimension: ir.Dimension) -> int | None:
    lower, upper = constant_value(dimension.lower), constant_value(dimension.upper)
    return upper - lower + 1 if lower is not None and upper is not None and upper > lower else None


def _elements(ref: ir.Ref) -> int:
    pairs = zip(ref.subscripts, ref.symbol.dimensions, strict=False)
    return prod([_extent(d) or USUAL_TRIPS for s, d in pairs if isinstance(s, ir.Triplet)])


def _trips(loop: ir.Loop) -> int:
    counter = loop.counter
    if counter is None:
        return USUAL_TRIPS
    start, stop = constant_value(counter.start), constant_value(counter.stop)
    step = constant_value(counter.step) if counter.step else 1
    if start is not None and stop is not None and step:
        return max(0, (stop - start) // step + 1)
    targets = (s.target for s in ir.walk(loop.body) if isinstance(s, ir.Assign))
    extents = [
        extent
        for ref in targets
        for subscript, dimension in zip(ref.subscripts, ref.symbol.dimensions, strict=False)
        if isinstance(subscript, ir.Ref) and subscript.symbol is counter.index.symbol
        if (extent := _extent(dimension))
    ]
    return max(1, min(extents, default=USUAL_TRIPS) // abs(step or 1))
