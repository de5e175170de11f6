"""Constants, in calls or in the loop, that take a subscript out of its bounds."""

from collections.abc import Iterator
from functools import lru_cache

from naraview.analysis.accesses.extents import inner_axes, inside
from naraview.analysis.accesses.records import State
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.dependence.conflicts import distinct
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.symbolic.arithmetic import equal
from naraview.analysis.symbolic.formulas import all_of
from naraview.analysis.symbolic.polynomials import number
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.analysis.symbolic.substitution import Point, Substitution
from naraview.analysis.variables import is_dummy_of
from naraview.analysis.verdict import Reason
from naraview.frontends import ir

MAX_WAYS = 16
MAX_DEPTH = 3

Way = tuple[ir.Call, dict[ir.Symbol, int]]
"""A call, and the dummies to which it gives constants."""


class OverrunningCalls:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._ways: dict[tuple[ir.Routine, int], list[Way]] = {}

    def doubts(self, query: LoopQuery) -> Iterator[Reason]:
        loop, scope = query.loop, query.run.scope
        yield from _overflowing(query)
        written = dict.fromkeys(s.root for s in loop.modified if len(s.dimensions) > 1)
        ways = self._ways_to(scope.routine, MAX_DEPTH) if written else []
        accesses = distinct([a for root in written for a in query.accesses(root)]) if ways else []
        limits = [
            (access, axis, excess)
            for access in accesses
            if query.columns.fit(access)
            for axis in inner_axes(access)
            for subscript, (lower, upper) in [(access.subscripts[axis], access.bounds[axis])]
            for low, high in [(least(subscript, access.counts), greatest(subscript, access.counts))]
            for excess in (low is not None and lower - low, high and upper and high - upper)
            if excess and excess.constant is None
        ]
        for call, constants in ways if limits else ():
            values = {scope.value(State(), s): number(n) for s, n in constants.items()}
            given = Substitution({held.atom: n for held, n in values.items() if held.atom})
            for access, axis, excess in limits:
                if (given.poly(excess).constant or 0) <= 0:
                    continue
                outside = all_of(inside(access.subscripts[axis], access.bounds[axis])).negation
                goals = (*access.condition, *(equal(*pair) for pair in values.items()))
                if isinstance(query.solver.solve(goals + outside.conjuncts, query.context), Point):
                    place = f"{call.span.file.path}:{call.span.line}"
                    name = query.naming.name(access.symbol)
                    message = f"the call at {place} puts a subscript of '{name}' out of bounds"
                    yield Reason.at(access.span, message)
                    return

    def outline(self, routine: ir.Routine) -> object:
        """All that its loops learn of its callers here, to compare across an edit."""
        is_asked = any(len(symbol.dimensions) > 1 for symbol in routine.symbols.values())
        ways = self._ways_to(routine, MAX_DEPTH) if is_asked else []
        return [{dummy.name: value for dummy, value in given.items()} for _, given in ways]

    def _ways_to(self, routine: ir.Routine, depth: int) -> list[Way]:
        if (routine, depth) not in self._ways:
            found: dict[object, Way] = {}
            for caller, call in self._graph.calls_to(routine) if depth else ():
                for _, outer in self._ways_to(caller, depth - 1) or [(call, {})]:
                    values = {
                        dummy: value
                        for dummy, actual in bind(call, routine).items()
                        if dummy.type is ir.Type.INTEGER and not dummy.dimensions
                        if (value := _constant(actual, caller, outer)) is not None
                    }
                    found.setdefault(frozenset(values.items()), (call, values))
                if len(found) >= MAX_WAYS:
                    break
            self._ways[routine, depth] = [way for way in found.values() if way[1]]
        return self._ways[routine, depth]


def _overflowing(query: LoopQuery) -> Iterator[Reason]:
    """No array is that long, so the program counts on `-fwrapv` to bring the subscript back."""
    for root in dict.fromkeys(s.root for s in query.loop.modified if s.is_c and s.dimensions):
        for access in query.accesses(root):
            if any(abs(scale) >= 2**31 for each in access.subscripts for _, scale in each):
                name = query.naming.name(access.symbol)
                yield Reason(access.span.line, f"a subscript of {name} may overflow")
                return


def _constant(actual: ir.Expr, caller: ir.Routine, outer: dict[ir.Symbol, int]) -> int | None:
    """A constant, a dummy that is given one, or a variable that is set once, to one."""
    if isinstance(actual, ir.Ref) and not actual.subscripts:
        if is_dummy_of(caller, actual.symbol):
            return outer.get(actual.symbol)
        values = _assigned(caller).get(actual.symbol) or [actual.symbol.initial or actual]
        actual = values[0] if len(values) == 1 else actual
    return actual.value if isinstance(actual, ir.Constant) and type(actual.value) is int else None


@lru_cache(maxsize=64)
def _assigned(routine: ir.Routine) -> dict[ir.Symbol, list[ir.Expr]]:
    found: dict[ir.Symbol, list[ir.Expr]] = {}
    for statement in ir.walk(routine.body):
        if isinstance(statement, ir.Assign):
            found.setdefault(statement.target.symbol, []).append(statement.value)
    return found
