"""The likely value of a size that the program works out from constants. It proves nothing."""

from functools import cached_property
from operator import add, floordiv, mul, sub

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.variables import constant_value
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Type

MAX_DEPTH = 40
_OPERATORS = {"+": add, "-": sub, "*": mul, "/": floordiv}


class Sizes:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._known: dict[Symbol, int | None] = {}
        self._depth = 0

    def trips(self, loop: ir.Loop) -> int | None:
        counter = loop.counter
        if counter is None:
            return None
        start, stop = self._of(counter.start), self._of(counter.stop)
        step = self._of(counter.step) if counter.step else 1
        count = (stop - start) // step + 1 if step and not (start is None or stop is None) else 0
        return count if count > 1 else None  # a 0 or a 1 is a default, which input will change

    def _of(self, value: ir.Expr | None) -> int | None:
        match value:
            case ir.Ref(subscripts=(), type=Type.INTEGER, symbol=symbol) if not symbol.parent:
                return self._held(symbol)
            case ir.Operation("paren", (inner,)) | ir.Intrinsic("wrap" | "borrow", (inner, *_)):
                return self._of(inner)
            case ir.Operation(operator, (left, right), Type.INTEGER):
                first, second = self._of(left), self._of(right)
                if first is None or not second:
                    return first if second == 0 and operator in "+-" else None
                if operator == "**":
                    return first**second if 0 < second < 64 else None
                return _OPERATORS[operator](first, second) if operator in _OPERATORS else None
        return constant_value(value)

    def _held(self, symbol: Symbol) -> int | None:
        """The largest that it is given, if each is known."""
        if symbol not in self._known and self._depth < MAX_DEPTH:
            self._known[symbol] = None  # for a cycle
            self._depth += 1
            given = self._given.get(symbol) or [symbol.initial]
            values = [each for each in map(self._of, given) if each is not None]
            self._depth -= 1
            self._known[symbol] = min(max(values), 2**40) if len(values) == len(given) else None
        return self._known.get(symbol)

    @cached_property
    def _given(self) -> dict[Symbol, list[ir.Expr | None]]:
        """All that is assigned or passed to each integer. None is what it reads or counts."""
        given: dict[Symbol, list[ir.Expr | None]] = {}
        for routine in self._graph.routines:
            for statement in ir.walk(routine.body):
                if isinstance(statement, ir.Assign) and statement.target.type is Type.INTEGER:
                    given.setdefault(statement.target.symbol, []).append(statement.value)
                elif isinstance(statement, ir.Loop) and statement.counter:
                    given.setdefault(statement.counter.index.symbol, []).append(None)
                for read in statement.writes if isinstance(statement, ir.Transfer) else ():
                    if isinstance(read, ir.Ref):
                        given.setdefault(read.symbol, []).append(None)
            for _, call in self._graph.calls_to(routine):
                for dummy, actual in bind(call, routine).items():
                    if dummy.type is Type.INTEGER:
                        given.setdefault(dummy, []).append(actual)
        return given
