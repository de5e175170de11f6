"""The calls that a usual run makes. They prove nothing."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain

from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.summaries.error_paths import ErrorPaths
from naraview.frontends import ir

_REALS = (ir.Type.REAL, ir.Type.COMPLEX)
_READERS = ("fread", "fgets", "fgetc", "getc", "fscanf", "getline", "read")


class LikelyCalls(CallGraph):
    """None on the way to an error, and through a pointer or a binding those that are seen."""

    def __init__(self, graph: CallGraph) -> None:
        super().__init__(graph.callees)
        self._proved = graph
        self._own: dict[ir.Statement, list[ir.Call]] = {}

    def calls_in(self, statement: ir.Statement) -> list[ir.Call]:
        """Without those of its bodies."""
        if statement not in self._own:
            parts = ir.subexpressions(*ir.expressions_of(statement))
            self._own[statement] = [part for part in parts if type(part) is ir.Call]
        return self._own[statement]

    def targets(self, call: ir.Call, caller: ir.Routine) -> tuple[ir.Routine, ...]:
        if call in self._last_calls:
            return ()
        return self.callees.of(call, caller) or self.callees.seen_in_slots(call, caller)

    def computes(self, loop: ir.Loop) -> bool:
        """Whether it does arithmetic on reals, be it in a callee."""
        inner = ir.walk((loop,))
        calls = chain.from_iterable(map(self.calls_in, inner))
        return any(map(_computes, inner)) or not self._computing.isdisjoint(calls)

    @cached_property
    def looping(self) -> set[ir.Call]:
        return self._reaching(lambda statement: isinstance(statement, ir.Loop))

    @cached_property
    def decoding(self) -> set[ir.Call]:
        """Those that lead to input, and to no arithmetic on reals."""
        return self._reaching(self._reads) - self._computing

    @cached_property
    def _computing(self) -> set[ir.Call]:
        return self._reaching(_computes)

    def _reaching(self, wanted: Callable[[ir.Statement], bool]) -> set[ir.Call]:
        own = (each for each in self.routines if any(map(wanted, ir.walk(each.body))))
        return {call for each in self.above(own) for _, call in self.calls_to(each)}

    @cached_property
    def _last_calls(self) -> set[ir.Call]:
        return {
            call
            for routine, body, statement in ErrorPaths(self._proved).statements()
            if body is not routine.body and routine.kind != "program"
            for inner in ir.walk((statement,))
            for call in self.calls_in(inner)
        }

    def _reads(self, statement: ir.Statement) -> bool:
        if isinstance(statement, ir.Transfer):
            return bool(statement.writes)
        is_c = statement.span.file.language == "c"
        return is_c and any(call.name in _READERS for call in self.calls_in(statement))


def _computes(statement: ir.Statement) -> bool:
    value = statement.value if isinstance(statement, ir.Assign) else None
    return isinstance(value, ir.Operation | ir.Intrinsic) and value.type in _REALS
