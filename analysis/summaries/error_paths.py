"""Statements from which the program goes straight on to stop."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from naraview.analysis.accesses.records import Event
from naraview.analysis.callgraph.graph import CallGraph
from naraview.frontends import ir
from naraview.frontends.source import SourceFile, Span

_ENDING = ("exit", "_exit", "abort", "mpi_abort")


class ErrorPaths:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph

    def hold(self, event: Event) -> bool:
        places = {"order": (event.span, event.origin), "unsure": (event.origin,)}
        return any(
            path.start <= span.start < path.end
            for span in filter(None, places.get(event.kind, ()))
            for path in self._paths.get(span.file, ())
        )

    @cached_property
    def _paths(self) -> dict[SourceFile, list[Span]]:
        found: dict[SourceFile, list[Span]] = {}
        for _, _, statement in self.statements():
            found.setdefault(statement.span.file, []).append(statement.span)
        return found

    def statements(self) -> Iterator[tuple[ir.Routine, Sequence[ir.Statement], ir.Statement]]:
        """Each with its routine, and the body that holds it."""
        stopping: set[ir.Routine] = set()
        for routine in sorted(self._graph.routines, key=self._graph.heights.__getitem__):
            inner = [body for each in ir.walk(routine.body) for body in ir.bodies_of(each)]
            for body in (routine.body, *inner):
                is_fatal = False
                for statement in reversed(body):
                    is_fatal = is_fatal and not any(map(_may_leave, ir.walk((statement,))))
                    if is_fatal := is_fatal or self._stops(statement, routine, stopping):
                        yield routine, body, statement
                if body is routine.body and is_fatal:
                    stopping.add(routine)

    def _stops(self, each: ir.Statement, routine: ir.Routine, stopping: set[ir.Routine]) -> bool:
        if not isinstance(each, ir.Invoke):
            return isinstance(each, ir.Stop)
        callees = self._graph.run_by(each.call, routine)
        return stopping.issuperset(callees) if callees else each.call.name.lower() in _ENDING


def _may_leave(statement: ir.Statement) -> bool:
    is_way_out = isinstance(statement, ir.Jump | ir.Return | ir.Loop | ir.Opaque)
    return is_way_out or bool(getattr(statement, "jumps", ()))
