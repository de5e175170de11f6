"""What each thread has of its own, and a program may look at: errno and the floating-point unit."""

import re
from collections.abc import Iterator
from functools import cached_property

from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.htg import Node
from naraview.analysis.verdict import Reason
from naraview.frontends import ir

_FLOATING_POINT = {
    "sets the rounding mode": "fesetround|fesetenv|feupdateenv|_mm_setcsr|ieee_set_rounding_mode",
    "sets how underflow is handled": "ieee_set_underflow_mode",
    "reads the floating-point flags": "fetestexcept|fegetexceptflag|ieee_get_flag",
}
_ERRNO = re.compile(r"__errno_location|__error|perror|v?(warn|err)")
_SETS_ERRNO = re.compile(
    r"c (a?(sin|cos|tan)h?|atan2|exp.*|i?log.*|pow|sqrt|hypot|erfc?|tgamma|fmod|remainder|"
    r"ldexp|scalbl?n|ato.+)[fl]?"
)
_REPORTS_FAILURE = re.compile(r"\b(perror|strerror|v?warn|v?err)\s*\(")


class ThreadState:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph

    def doubts(self, loop: Node) -> Iterator[Reason]:
        for what, is_affected in ((self.floating_point, _is_floating), (self.errno, _sets_errno)):
            if what and any(map(is_affected, self._expressions(loop))):
                yield Reason(loop.line, f"{what}, which each thread has of its own")

    @cached_property
    def floating_point(self) -> str:
        """Where the program first looks at that state; empty if it never does."""
        calls = {call.name: call for each in self._graph.routines[::-1] for call in each.calls}
        for what, names in _FLOATING_POINT.items():
            for call in filter(None, map(calls.get, names.split("|"))):
                return f"{call.span.file.path}:{call.span.line} {what}"
        return ""

    @cached_property
    def errno(self) -> str:
        """Where the program reads an errno that a loop may have set."""
        for routine in self._graph.routines:
            if any(call.interface and _ERRNO.fullmatch(call.name) for call in routine.calls):
                for statement in self._stale_reads(routine):
                    return f"{statement.span.file.path}:{statement.span.line} reads errno"
        return ""

    def _stale_reads(self, routine: ir.Routine) -> Iterator[ir.Statement]:
        """All but those that follow a reset, or report on a call that has just failed."""
        statements = list(ir.walk(routine.body))
        resets = {s.span.line for s in statements if re.match(r"errno\s*=[^=]", s.text)}
        is_reset, is_after_call, loop_end = False, True, 0
        for statement in statements:
            span, parts = statement.span, ir.subexpressions(*ir.expressions_of(statement))
            calls = [part for part in parts if isinstance(part, ir.Call)]
            if 0 < loop_end <= span.start:
                is_reset, is_after_call, loop_end = False, False, 0
            if any(_ERRNO.fullmatch(call.name) for call in calls) and span.line not in resets:
                is_report = _REPORTS_FAILURE.search(span.file.line_text(span.line))
                if not (is_reset or (is_report and is_after_call)):
                    yield statement
            elif any(self._graph.callees.of(call, routine) for call in calls):
                is_reset = False
            is_reset |= span.line in resets and statement.text.startswith("errno")
            is_after_call |= bool(calls) or "alloc" in statement.text
            if isinstance(statement, ir.Loop):
                loop_end = max(loop_end, span.end)

    def _expressions(self, loop: Node) -> Iterator[ir.Expr]:
        """With those of its callees."""
        own = list(ir.subexpressions(*(each for node in loop.walk() for each in node.expressions)))
        yield from own
        calls = (part for part in own if isinstance(part, ir.Call))
        called = [each for call in calls for each in self._graph.callees.of(call, loop.routine)]
        for statement in (
            s for routine in self._graph.below(called) for s in ir.walk(routine.body)
        ):
            yield from ir.subexpressions(*ir.expressions_of(statement))


def _is_floating(expression: ir.Expr) -> bool:
    return expression.type in (ir.Type.REAL, ir.Type.COMPLEX)


def _sets_errno(expression: ir.Expr) -> bool:
    return isinstance(expression, ir.Intrinsic) and bool(_SETS_ERRNO.fullmatch(expression.name))
