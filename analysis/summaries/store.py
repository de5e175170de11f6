"""The summary of every routine of a project. Each part is worked out when it is first needed."""

import gc
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from naraview.analysis.accesses.records import Access, Event
from naraview.analysis.callgraph.graph import MAX_CHAIN, CallGraph
from naraview.analysis.htg import Node
from naraview.analysis.modref.sets import ModRefSets
from naraview.analysis.progress import Phases
from naraview.analysis.summaries import regions
from naraview.analysis.summaries.consulted import Consulted
from naraview.analysis.summaries.error_paths import ErrorPaths
from naraview.analysis.symbolic.atoms import Input, is_tracked
from naraview.analysis.symbolic.memos import clear_memos
from naraview.analysis.symbolic.polynomials import ranked
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.symexec.callee_summaries import Function
from naraview.analysis.symexec.execution import run_routine
from naraview.analysis.symexec.runs import Run
from naraview.analysis.symexec.scope import Scope
from naraview.analysis.variables import UNLISTED, is_dummy_of
from naraview.frontends import ir
from naraview.frontends.ir import Symbol

MAX_GROWTH = 4_000_000
"""Of Python's objects, about 350 MB, before runs are forgotten."""
KEPT_ROUTINES = 60
MAX_PLAIN_STATEMENTS = 60
MAX_PLAIN_CALLEES = 2
"""Of a routine whose results are followed."""


@dataclass
class _Known:
    run: Run | None = None
    regions: dict[tuple[Symbol, bool], list[Access]] = field(default_factory=dict)
    events: list[Event] | None = None
    exit_values: dict[Symbol, Function] | None = None


class Summaries:
    def __init__(
        self,
        graph: CallGraph,
        htg: Callable[[ir.Routine], Node],
        phases: Phases,
        consulted: Consulted,
    ) -> None:
        self.graph, self.callees = graph, graph.callees
        self.modrefs = ModRefSets(graph, phases)
        self.consulted, self.trims = consulted, 0
        self._has_dropped = False
        self._ceiling, self._checks = sys.getallocatedblocks() + MAX_GROWTH, 0
        self._first_ceiling = self._ceiling
        self.htg, self.error_paths = htg, ErrorPaths(graph)
        self._known: dict[ir.Routine, _Known] = {}

    def _of(self, routine: ir.Routine) -> _Known:
        known = self._known.pop(routine) if routine in self._known else _Known()
        self._known[routine] = known
        return known

    def trim(self, every: int = 16) -> None:
        """Forget the routines that were used longest ago. Counting objects is slow, so is rare."""
        self._checks += 1
        if self._checks % every == 0 and sys.getallocatedblocks() > self._ceiling:
            recent = list(self._known)[-KEPT_ROUTINES:]
            # A run names the atoms of its callees' runs, so it cannot outlive them.
            dropped = self.graph.above(self._known.keys() - recent)
            self._known = {each: self._known[each] for each in recent if each not in dropped}
            self.modrefs.trim()
            clear_memos()
            self.trims += 1
            self._has_dropped = True
            self._make_room()

    def collect(self) -> None:
        """For a caller that has turned the garbage collector off."""
        if self._has_dropped:
            gc.collect()
            self._has_dropped = False
            self._make_room()

    def _make_room(self) -> None:
        self._ceiling = max(self._first_ceiling, sys.getallocatedblocks() + MAX_GROWTH // 2)

    def run(self, routine: ir.Routine) -> Run:
        known = self._of(routine)
        if known.run is None:
            known.run = run_routine(self, self.htg(routine))
        return known.run

    def scope(self, routine: ir.Routine) -> Scope:
        return self.run(routine).scope

    def is_closed(self, routine: ir.Routine) -> bool:
        """Whether all its callers are seen. An answer from them must begin with this question."""
        self.consulted.add([routine])
        return self.modrefs.has_only_seen_callers(routine)

    def sites(self, caller: ir.Routine, call: ir.Call) -> Iterator[CallSite]:
        self.consulted.add([caller])
        return iter(self.run(caller).sites.get(call, ()))

    def is_followed(self, caller: ir.Routine, callee: ir.Routine) -> bool:
        """If not, only the callee's mod/ref sets tell what the call does."""
        graph = self.graph
        return not graph.is_recursive(caller, callee) and graph.heights.get(callee, 0) < MAX_CHAIN

    def regions(self, routine: ir.Routine, root: Symbol, roughly: bool = False) -> list[Access]:
        """`roughly` looks at none of its callees, and so ends any recursion."""
        modref, known = self.modrefs.of(routine), self._of(routine).regions
        if (root, roughly) not in known:
            find = regions.hulls if roughly or root is UNLISTED else regions.regions_of
            run = self.run(routine)
            with ranked(root, root.owner, roughly):
                known[root, roughly] = find(run, modref, root)
        return known[root, roughly]

    def events(self, routine: ir.Routine) -> list[Event]:
        known = self._of(routine)
        if known.events is None:
            run, modref = self.run(routine), self.modrefs.of(routine)
            known.events = regions.events_of(run, modref, self.error_paths)
        return known.events

    def exit_values(self, routine: ir.Routine) -> dict[Symbol, Function]:
        """Of the result and of the scalars that it sets, each that follows from its inputs."""
        known = self._of(routine)
        if known.exit_values is None:
            known.exit_values = self._exit_values(routine)
        return known.exit_values

    def _exit_values(self, routine: ir.Routine) -> dict[Symbol, Function]:
        modref = self.modrefs.of(routine)
        if modref.eventful or modref.statements > MAX_PLAIN_STATEMENTS:
            return {}
        if self.graph.heights.get(routine, 0) > MAX_PLAIN_CALLEES:
            return {}
        wanted = [s for s in (routine.result, *modref.writes) if s and is_tracked(s)]
        if not wanted or len(self.graph.below(self.graph.called_by(routine))) > MAX_PLAIN_CALLEES:
            return {}
        run = self.run(routine)
        values = {s: run.scope.value(run.exit, s) for s in wanted} if run.exit else {}
        return {
            symbol: Function(sorted(value.support), value)
            for symbol, value in values.items()
            if all(
                isinstance(atom, Input)
                and (is_dummy_of(routine, atom.symbol) or atom.symbol.root in modref.shared)
                for atom in value.support
            )
        }
