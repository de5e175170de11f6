"""Estimates how much of a program's work each loop does, from its text or a run's counts."""

import re
from collections.abc import Callable, Container, Sequence
from functools import partial
from itertools import chain

from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.cost.amounts import MAX_WORK, Amount, capped, growing
from naraview.analysis.cost.gcov import Counts
from naraview.analysis.cost.likely_calls import LikelyCalls
from naraview.analysis.cost.sizes import Sizes
from naraview.analysis.cost.trips import (
    FEW_TRIPS,
    MAX_OPEN_AXES,
    USUAL_TRIPS,
    elements,
    live_bodies,
    open_axes,
    repeats_by_jumps,
    stated_trips,
)
from naraview.analysis.graphs import reachable
from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.source import Span

UNSEEN_CALL = 100
"""Operations."""
_SERIES = 20
"""Operations in a function that a library works out by a series."""
_BY_SERIES = re.compile(r"(c )?(a?(sin|cos|tan)h?|atan2|exp|log(10)?|pow|erfc?|t?gamma)")


class Work:
    def __init__(self, graph: CallGraph, counts: Counts | None = None) -> None:
        self._counted = counts and _Counted(self, counts)
        self._graph = LikelyCalls(graph)
        self._costs: dict[ir.Statement | ir.Routine, Amount] = {}
        self._trips: dict[ir.Loop, int | None] = {}
        self._sizes = Sizes(graph)
        self._axes: dict[ir.Statement, int] = {}
        self._repeats: dict[ir.Routine, dict[object, Amount]] = {}
        self._entries: dict[ir.Routine, Amount] = {}

    def trips(self, loop: ir.Loop) -> int:
        return USUAL_TRIPS if (stated := self._stated(loop)) is None else stated

    def _stated(self, loop: ir.Loop) -> int | None:
        if loop not in self._trips:
            self._trips[loop] = stated_trips(loop)
        return self._trips[loop]

    def _likely(self, loop: ir.Loop) -> int | None:
        return self._sizes.trips(loop) or self._stated(loop)

    def _open_axes(self, statement: ir.Statement) -> int:
        """How deep loops and sections of unknown length nest in it."""
        if statement not in self._axes:
            inner = [self._open_axes(each) for body in ir.bodies_of(statement) for each in body]
            inner += [open_axes(statement.target)] if isinstance(statement, ir.Assign) else []
            is_open = isinstance(statement, ir.Loop) and self._likely(statement) is None
            self._axes[statement] = max(inner, default=0) + is_open
        return self._axes[statement]

    def _bodies(self, statement: ir.Statement) -> list[tuple[Sequence[ir.Statement], Amount]]:
        """Each with how often it runs for one execution. The ways of a branch share that."""
        if isinstance(statement, ir.Loop):
            return [(statement.body, self._guess(statement))]
        if not isinstance(statement, ir.If):
            return []
        ways = live_bodies(statement)
        live = list(filter(None, ways))
        shares = len(ways if any(map(self._calls_loops, chain(*live))) else live)
        return [(body, 1 / shares if body in live else 0) for body in ir.bodies_of(statement)]

    def _calls_loops(self, statement: ir.Statement) -> bool:
        """Under a test, such a call is often for output or a restart, which most steps skip."""
        return not self._graph.looping.isdisjoint(self._graph.calls_in(statement))

    def _share(self, call: ir.Call, caller: ir.Routine) -> float:
        """Of each routine that it may reach. The loops of a decoder run over little data."""
        is_decoder = call in self._graph.decoding and not self._counted
        return 1 / len(self._graph.targets(call, caller)) / (FEW_TRIPS if is_decoder else 1)

    def _guess(self, loop: ir.Loop) -> Amount:
        if (trips := self._likely(loop)) is not None:
            return trips
        if not (loop.counter or self._graph.computes(loop)):
            return FEW_TRIPS  # it searches or decodes
        return FEW_TRIPS if self._open_axes(loop) > MAX_OPEN_AXES else growing(USUAL_TRIPS, 1)

    def cost(self, statement: ir.Statement, routine: ir.Routine) -> float:
        """The operations of one execution."""
        return float(self._cost(statement, routine))

    def _cost(self, statement: ir.Statement, routine: ir.Routine) -> Amount:
        if routine not in self._costs and self._graph.is_cyclic(routine):
            self.routine_cost(routine)  # so that a cycle is costed in one order
        if statement not in self._costs:
            cost = self.operations(ir.expressions_of(statement), routine, self.routine_cost)
            cost += sum([n * self._body_cost(b, routine) for b, n in self._bodies(statement) if n])
            self._costs[statement] = capped(cost)
        return self._costs[statement]

    def operations(
        self,
        expressions: Sequence[ir.Expr],
        routine: ir.Routine,
        of_call: Callable[[ir.Routine], Amount],
    ) -> Amount:
        cost: Amount = 0.0
        passed = set[ir.Expr]()
        for part in ir.subexpressions(*expressions):
            if isinstance(part, ir.Call):
                callees = self._graph.targets(part, routine)
                cost += (
                    sum(map(of_call, callees)) * self._share(part, routine)
                    if callees
                    else UNSEEN_CALL
                )
                passed.update(part.arguments)
            elif isinstance(part, ir.Ref):
                if ir.Triplet in map(type, part.subscripts) and part not in passed:
                    cost += growing(elements(part), open_axes(part))
                elif part.subscripts:
                    cost += 1
            elif not isinstance(part, ir.Constant):
                cost += _SERIES if _is_by_series(part) else 1
        return cost

    def total(self, statement: ir.Statement, routine: ir.Routine) -> float:
        """Over the whole program."""
        if self._counted:
            return self._counted.total(statement, routine)
        times = self._entries_of(routine) * self._repeats_in(routine).get(statement, 1)
        return float(capped(times * self._cost(statement, routine)))

    def routine_total(self, routine: ir.Routine) -> float:
        return sum([self.total(statement, routine) for statement in routine.body])

    def call_total(self, call: ir.Call, callee: ir.Routine, at: Span, caller: ir.Routine) -> float:
        """What one call costs over the whole program, if it always reaches this callee."""
        if self._counted:
            return self._counted.call_total(callee, at)
        times = self._entries_of(caller) * self._repeats_in(caller).get(call, 1)
        return float(capped(times * self.routine_cost(callee)))

    def of_loop(self, loop: Node) -> float:
        if loop.statement:
            return self.total(loop.statement, loop.routine)
        # It is made of jumps, and may hold only some of the ways of a branch.
        own = [node for node in loop.children if node.statement and node.condition is None]
        inner = [self.of_loop(node) for node in loop.children if not node.statement]
        return sum([self.total(n.statement, loop.routine) for n in own if n.statement] + inner)

    def _body_cost(self, body: Sequence[ir.Statement], routine: ir.Routine) -> Amount:
        pairs = zip(body, repeats_by_jumps(body), strict=True)
        return sum([times * self._cost(statement, routine) for statement, times in pairs])

    def routine_cost(self, routine: ir.Routine) -> Amount:
        if routine not in self._costs:
            for component in self._unsolved(routine, self._graph.called_by, self._costs):
                self._costs |= dict.fromkeys(component, UNSEEN_CALL)  # for a recursive call
                self._costs |= {each: self._body_cost(each.body, each) for each in component}
        return self._costs[routine]

    def _entries_of(self, routine: ir.Routine) -> Amount:
        if routine not in self._entries:
            for component in self._unsolved(routine, self._graph.callers_of, self._entries)[::-1]:
                self._entries |= dict.fromkeys(component, 0)  # for a recursive call
                for each in component:
                    calls = self._graph.calls_to(each)
                    total = sum(
                        self._entries[caller]
                        * self._repeats_in(caller).get(call, 1)
                        * self._share(call, caller)
                        for caller, call in calls
                    )
                    is_called = any(caller not in component for caller, _ in calls)
                    self._entries[each] = capped(total if is_called or float(total) > 1 else 1)
        return self._entries[routine]

    def _unsolved(
        self,
        routine: ir.Routine,
        neighbours: Callable[[ir.Routine], list[ir.Routine]],
        solved: Container[object],
    ) -> list[tuple[ir.Routine, ...]]:
        needed = reachable([routine], lambda r: [n for n in neighbours(r) if n not in solved])
        return self._graph.bottom_up(needed)

    def _repeats_in(self, routine: ir.Routine) -> dict[object, Amount]:
        """How often each statement and call runs for one call of the routine, if not once."""
        if routine not in self._repeats:
            repeats = self._repeats.setdefault(routine, {})
            pending: list[tuple[Sequence[ir.Statement], Amount]] = [(routine.body, 1)]
            for body, outer in pending:
                for statement, again in zip(body, repeats_by_jumps(body), strict=True):
                    if (times := capped(outer * again)) != 1:
                        calls = self._graph.calls_in(statement) if routine.calls else ()
                        repeats |= dict.fromkeys((statement, *calls), times)
                    pending += [(inner, times * n) for inner, n in self._bodies(statement)]
        return self._repeats[routine]


def _is_by_series(part: ir.Expr) -> bool:
    if isinstance(part, ir.Operation):
        return part.operator == "**" and part.operands[1].type is ir.Type.REAL
    return isinstance(part, ir.Intrinsic) and bool(_BY_SERIES.fullmatch(part.name))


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
                cost = times and self._estimate.operations(expressions, routine, of_call)
                total += times * float(cost)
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
            return float(self._estimate.routine_cost(routine))
        if routine not in self._means:
            self._means[routine] = 0  # a recursive call's lines are counted already
            total = sum([self.total(one, routine) for one in routine.body])
            self._means[routine] = total / self._entries(routine)
        return self._means[routine]
