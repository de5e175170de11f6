"""Estimates how much of a program's work each loop does, from its text or a run's counts."""

from collections.abc import Callable, Container, Sequence
from functools import partial
from math import prod

from naraview.analysis.callgraph.graph import CallGraph, reachable
from naraview.analysis.cost.gcov import Counts
from naraview.analysis.symbolic.formulas import TRUE
from naraview.analysis.symbolic.polynomials import number
from naraview.analysis.symexec.operators import COMPARISONS
from naraview.analysis.variables import constant_value
from naraview.frontends import ir
from naraview.frontends.source import Span

USUAL_TRIPS = 100
UNSEEN_CALL = 100
"""Operations."""
MAX_WORK = 1e30


class Work:
    def __init__(self, graph: CallGraph, counts: Counts | None = None) -> None:
        self._counted = counts and _Counted(self, counts)
        self._graph, self._callees = graph, graph.callees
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
        if routine not in self._costs and self._graph.is_cyclic(routine):
            self.routine_cost(routine)  # so that a cycle is costed in one order
        if statement not in self._costs:
            cost = self.operations(ir.expressions_of(statement), routine, self.routine_cost)
            bodies = [self._body_cost(body, routine) for body in _live_bodies(statement)]
            repeats = self.trips(statement) if isinstance(statement, ir.Loop) else 1
            self._costs[statement] = min(MAX_WORK, cost + repeats * max(bodies, default=0))
        return self._costs[statement]

    def operations(
        self,
        expressions: Sequence[ir.Expr],
        routine: ir.Routine,
        of_call: Callable[[ir.Routine], float],
    ) -> float:
        cost, passed = 0.0, set[ir.Expr]()
        for part in ir.subexpressions(*expressions):
            if isinstance(part, ir.Call):
                cost += max(map(of_call, self._callees.of(part, routine)), default=UNSEEN_CALL)
                passed.update(part.arguments)
            elif isinstance(part, ir.Ref) and part.subscripts:
                cost += 1 if part in passed else _elements(part)
            elif not isinstance(part, ir.Constant | ir.Ref):
                cost += 1
        return cost

    def total(self, statement: ir.Statement, routine: ir.Routine) -> float:
        """Over the whole program."""
        if self._counted:
            return self._counted.total(statement, routine)
        times = self._entries_of(routine) * self._repeats_in(routine).get(statement, 1)
        return min(MAX_WORK, times * self.cost(statement, routine))

    def routine_total(self, routine: ir.Routine) -> float:
        return sum([self.total(statement, routine) for statement in routine.body])

    def call_total(self, call: ir.Call, callee: ir.Routine, at: Span, caller: ir.Routine) -> float:
        """What one call costs over the whole program, if it always reaches this callee."""
        if self._counted:
            return self._counted.call_total(callee, at)
        times = self._entries_of(caller) * self._repeats_in(caller).get(call, 1)
        return min(MAX_WORK, times * self.routine_cost(callee))

    def _body_cost(self, body: tuple[ir.Statement, ...], routine: ir.Routine) -> float:
        return sum([self.cost(statement, routine) for statement in body])

    def routine_cost(self, routine: ir.Routine) -> float:
        if routine not in self._costs:
            for component in self._unsolved(routine, self._graph.called_by, self._costs):
                self._costs |= dict.fromkeys(component, UNSEEN_CALL)  # for a recursive call
                self._costs |= {each: self._body_cost(each.body, each) for each in component}
        return self._costs[routine]

    def _entries_of(self, routine: ir.Routine) -> float:
        if routine not in self._entries:
            for component in self._unsolved(routine, self._graph.callers_of, self._entries)[::-1]:
                self._entries |= dict.fromkeys(component, 0)  # for a recursive call
                for each in component:
                    calls = self._graph.calls_to(each)
                    repeats = [(c, self._repeats_in(c).get(call, 1)) for c, call in calls]
                    is_dead = bool(calls) and not any(times for _, times in repeats)
                    total = sum(self._entries[caller] * times for caller, times in repeats)
                    self._entries[each] = min(MAX_WORK, max(not is_dead, total))
        return self._entries[routine]

    def _unsolved(
        self,
        routine: ir.Routine,
        neighbours: Callable[[ir.Routine], list[ir.Routine]],
        solved: Container[object],
    ) -> list[tuple[ir.Routine, ...]]:
        needed = reachable([routine], lambda r: [n for n in neighbours(r) if n not in solved])
        return self._graph.bottom_up(needed)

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
                live = _live_bodies(statement)
                for body in ir.bodies_of(statement):
                    pending += [(inner, times if body in live else 0) for inner in body]
        return self._repeats[routine]


class _Counted:
    """Each line's operations, times how often it ran. A call costs its callee's mean."""

    def __init__(self, estimate: Work, counts: Counts) -> None:
        self._estimate = estimate
        self._counts = counts
        self._totals: dict[ir.Statement, float] = {}
        self._means: dict[ir.Routine, float] = {}

    def total(self, statement: ir.Statement, routine: ir.Routine) -> float:
        if statement not in self._totals:
            inner = [one for body in ir.bodies_of(statement) for one in body]
            if isinstance(statement, ir.If):
                parts = [(arm.span, [arm.condition]) for arm in statement.arms]
            else:
                span = statement.span
                own = span._replace(end=span.start) if isinstance(statement, ir.Loop) else span
                parts = [(own, list(ir.expressions_of(statement)))]
            total = sum([self.total(one, routine) for one in inner], 0.0)
            for span, expressions in parts:
                times = max(self._counts.of(span.file, span.line, span.end_line), default=0)
                of_call = partial(self._mean_of, times)
                total += times and times * self._estimate.operations(expressions, routine, of_call)
            self._totals[statement] = min(MAX_WORK, total)
        return self._totals[statement]

    def call_total(self, callee: ir.Routine, at: Span) -> float:
        times = max(self._counts.of(at.file, at.line, at.end_line), default=0)
        return times and times * self._mean_of(times, callee)

    def _mean_of(self, times: int, callee: ir.Routine) -> float:
        """A line may run more often than a call under a test on it."""
        is_counted = self._counts.cover(callee.span.file)
        return self._mean(callee) * min(1, self._entries(callee) / times if is_counted else 1)

    def _entries(self, routine: ir.Routine) -> int:
        span = routine.span
        return next(filter(None, self._counts.of(span.file, span.line, span.end_line)), 1)

    def _mean(self, routine: ir.Routine) -> float:
        if not self._counts.cover(routine.span.file):
            return self._estimate.routine_cost(routine)
        if routine not in self._means:
            self._means[routine] = 0  # a recursive call's lines are counted already
            total = sum([self.total(one, routine) for one in routine.body])
            self._means[routine] = total / self._entries(routine)
        return self._means[routine]


def _live_bodies(statement: ir.Statement) -> list[tuple[ir.Statement, ...]]:
    """Without those that a test of constants rules out."""
    if not isinstance(statement, ir.If):
        return list(ir.bodies_of(statement))
    live = []
    for arm in statement.arms:
        if (outcome := _outcome(arm.condition)) is not False:
            live.append(arm.body)
        if outcome:
            return live
    return [*live, statement.otherwise]


def _outcome(test: ir.Expr) -> bool | None:
    match test:
        case ir.Constant(value=int(value)):
            return bool(value)
        case ir.Operation(operator="not" | "paren" as name, operands=(inner,)):
            return None if (outcome := _outcome(inner)) is None else outcome == (name == "paren")
        case ir.Operation(operator="and" | "or" as name):
            outcomes, decisive = list(map(_outcome, test.operands)), name == "or"
            return decisive if decisive in outcomes else None if None in outcomes else not decisive
        case ir.Operation(operands=(ir.Constant(value=int(left)), ir.Constant(value=int(right)))):
            compare = COMPARISONS.get(test.operator)
            return compare and compare(number(left), number(right)) is TRUE
    return None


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
