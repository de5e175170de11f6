"""Which routines call which, and which of them already run in threads."""

from collections.abc import Container, Iterable
from functools import cache, cached_property

from naraview.analysis.graphs import reachable
from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.dialect import Dialect, dialect_for
from naraview.transforms.target_loop import TargetLoop


class Program:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.project = analysis, analysis.project
        self.dialect = cache(self._dialect)
        self.callees = cache(self._callees)
        self.subject = cache(lambda loop: TargetLoop(analysis, loop, self.dialect(loop.routine)))
        self.unpiped: set[Node] = set()
        """Loops that must not run as pipelines."""

    def called_at(self, node: Node, but: Container[ir.Call] = ()) -> list[ir.Routine]:
        """By the node itself, not by those below it."""
        calls = (e for e in ir.subexpressions(*node.expressions) if isinstance(e, ir.Call))
        return [
            r for call in calls if call not in but for r in self._reached_by(call, node.routine)
        ]

    def reached_from(self, nodes: Iterable[Node], but: Container[ir.Call] = ()) -> set[ir.Routine]:
        """Every routine that these subtrees may run."""
        called = (
            routine for top in nodes for n in top.walk() for routine in self.called_at(n, but)
        )
        return set(reachable(called, self.callees))

    def check_threaded(self, routine: ir.Routine, parts: Iterable[ir.Expr]) -> None:
        """Refuse if threads cannot make the calls among these."""
        for call in parts:
            if isinstance(call, ir.Call):
                self.dialect(routine).check_threaded(call, self.analysis.callees(call, routine))

    def callers_first(self) -> list[ir.Routine]:
        """One that is passed as an argument counts as called there."""
        depths, graph = self.analysis.call_graph.depths, self.analysis.call_graph
        passed = reachable(
            (r for r in self.project.routines if r.key in graph.passed), self.callees
        )
        return sorted(self.project.routines, key=lambda each: (each in passed, depths[each]))

    @cached_property
    def regions(self) -> dict[ir.Routine, list[Span]]:
        """The text that the source's own directives govern."""
        marked = (routine for routine in self.project.routines if routine.directives)
        return {routine: spans for routine in marked if (spans := self.dialect(routine).regions())}

    @cached_property
    def threaded_nodes(self) -> list[Node]:
        return [
            node
            for routine, spans in self.regions.items()
            for node in self.analysis.htg(routine).walk()
            if node.parent and any(span.start <= node.span.start < span.end for span in spans)
        ]

    @cached_property
    def threaded(self) -> set[ir.Routine]:
        """The routines that those directives' threads call."""
        return self.reached_from(self.threaded_nodes)

    @cached_property
    def is_whole(self) -> bool:
        return any(each.kind == "program" for each in self.project.routines)

    def _dialect(self, routine: ir.Routine) -> Dialect:
        return dialect_for(self.project, routine)

    def _callees(self, routine: ir.Routine) -> list[ir.Routine]:
        found = (each for call in routine.calls for each in self._reached_by(call, routine))
        return list(dict.fromkeys(found))

    def _reached_by(self, call: ir.Call, caller: ir.Routine) -> list[ir.Routine]:
        known = (each for each in self.analysis.callees(call, caller) if each.key[0] != "$")
        return [*known, *self.analysis.call_graph.run_by(call, caller)]
