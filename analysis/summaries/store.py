"""The effects of every routine of a project, each worked out when first needed."""

from collections.abc import Callable
from dataclasses import dataclass, field

from naraview.analysis.accesses.records import Access, Event
from naraview.analysis.callgraph.callees import Callees
from naraview.analysis.htg import Node
from naraview.analysis.modref.sets import ModRefSets
from naraview.analysis.summaries import regions
from naraview.analysis.symexec.execution import run_routine
from naraview.analysis.symexec.return_values import Function, exit_values
from naraview.analysis.symexec.runs import Run
from naraview.frontends import ir
from naraview.frontends.ir import Symbol

MAX_ROUTINES = 240


@dataclass
class _Known:
    run: Run | None = None
    regions: dict[Symbol, list[Access]] = field(default_factory=dict)
    events: list[Event] | None = None
    exit_values: dict[Symbol, Function] | None = None
    shared: dict[ir.Routine, dict[Symbol, list[Symbol]]] = field(default_factory=dict)


class Summaries:
    def __init__(self, callees: Callees, htg: Callable[[ir.Routine], Node]) -> None:
        self.callees = callees
        self.modrefs = ModRefSets(callees)
        self.has_dropped = False
        """It has left garbage, for a caller that has turned the collector off."""
        self._htg = htg
        self._known: dict[ir.Routine, _Known] = {}

    def _of(self, routine: ir.Routine) -> _Known:
        known = self._known.pop(routine) if routine in self._known else _Known()
        self._known[routine] = known
        return known

    def trim(self) -> None:
        """Forget the routines that were used longest ago, so that memory stays bounded."""
        if len(self._known) > MAX_ROUTINES:
            self._known = dict(list(self._known.items())[-MAX_ROUTINES // 3 :])
            self.has_dropped = True

    def run(self, routine: ir.Routine) -> Run:
        known = self._of(routine)
        if known.run is None:
            known.run = run_routine(self, self._htg(routine))
        return known.run

    def regions(self, routine: ir.Routine, root: Symbol, roughly: bool = False) -> list[Access]:
        """`roughly` looks at none of its callees, and so ends any recursion."""
        modref, known = self.modrefs.of(routine), self._of(routine)
        if roughly:
            return regions.hulls(self.run(routine), modref, root)
        if root not in known.regions:
            known.regions[root] = regions.regions_of(self.run(routine), modref, root)
        return known.regions[root]

    def events(self, routine: ir.Routine) -> list[Event]:
        known = self._of(routine)
        if known.events is None:
            known.events = regions.events_of(self.run(routine))
        return known.events

    def exit_values(self, routine: ir.Routine) -> dict[Symbol, Function]:
        known = self._of(routine)
        if known.exit_values is None:
            known.exit_values = exit_values(self, routine)
        return known.exit_values

    def shared_with(self, callee: ir.Routine, caller: ir.Routine) -> dict[Symbol, list[Symbol]]:
        """The callee's names for each of the caller's variables that it reaches by itself."""
        shared = self._of(caller).shared
        if callee not in shared:
            alias_classes, shared[callee] = self.modrefs.of(caller).alias_classes, {}
            for root in self.modrefs.of(callee).shared:
                shared[callee].setdefault(alias_classes.adopt(root), []).append(root)
        return shared[callee]
