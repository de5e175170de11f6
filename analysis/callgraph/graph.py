"""The call graph, with its cycles of recursion folded into components."""

from collections.abc import Callable, Iterable
from functools import cached_property

from naraview.analysis.callgraph.callees import Callees, place_of
from naraview.analysis.graphs import reachable, strong_components
from naraview.frontends import ir
from naraview.frontends.ir import Routine

MAX_CHAIN = 300
"""Of calls. Facts are passed no further up or down, and the worst is taken in their place."""

Component = tuple[Routine, ...]
"""Routines that all call each other, or a single one."""
Calls = list[tuple[Routine, ir.Call]]


class CallGraph:
    def __init__(self, callees: Callees) -> None:
        self.callees = callees
        self.routines = sorted(callees.project.routines, key=place_of)
        self._called: dict[Routine, list[Routine]] = {}

    def targets(self, call: ir.Call, caller: Routine) -> tuple[Routine, ...]:
        return self.callees.of(call, caller)

    def called_by(self, routine: Routine) -> list[Routine]:
        if routine not in self._called:
            found = (each for call in routine.calls for each in self.targets(call, routine))
            self._called[routine] = list(dict.fromkeys(found))
        return self._called[routine]

    def run_by(self, call: ir.Call, caller: Routine) -> list[Routine]:
        """The project's routines that a call names or passes along, as those may be called too."""
        passed = (each for each in call.arguments if isinstance(each, ir.Procedure))
        keys = [*call.targets, *(key for procedure in passed for key in procedure.targets)]
        return [each for key in keys for each in self.callees.project.definitions(key, caller)]

    def calls_to(self, routine: Routine) -> Calls:
        return self._calls.get(routine, [])

    def callers_of(self, routine: Routine) -> list[Routine]:
        return list(dict.fromkeys(caller for caller, _ in self.calls_to(routine)))

    def below(self, start: Iterable[Routine]) -> dict[Routine, None]:
        """These routines and all that they call, at any depth."""
        return reachable(start, self.called_by)

    def above(self, start: Iterable[Routine]) -> dict[Routine, None]:
        return reachable(start, self.callers_of)

    def component_of(self, routine: Routine) -> Component:
        return self._components.get(routine) or (routine,)

    def is_recursive(self, caller: Routine, callee: Routine) -> bool:
        """Whether a call between these two may lead back to the caller."""
        return caller is callee or self.component_of(caller) is self.component_of(callee)

    def is_cyclic(self, routine: Routine) -> bool:
        return len(self.component_of(routine)) > 1 or routine in self.called_by(routine)

    def bottom_up(self, routines: Iterable[Routine]) -> list[Component]:
        """Their components, each after those that it calls."""
        ordered = sorted(routines, key=lambda routine: self.heights.get(routine, 0))
        return list({each[0]: each for each in map(self.component_of, ordered)}.values())

    @cached_property
    def heights(self) -> dict[Routine, int]:
        """The longest chain of calls below each routine."""
        return self._levels(self._components, self.called_by)

    @cached_property
    def depths(self) -> dict[Routine, int]:
        """The longest chain of calls that leads to each routine."""
        return self._levels(reversed(self._components), self.callers_of)

    @cached_property
    def passed(self) -> set[str]:
        """The keys of the routines that are given as arguments."""
        calls = (call for routine in self.routines for call in routine.calls)
        given = (argument for call in calls for argument in call.arguments)
        return {key for one in given if type(one) is ir.Procedure for key in one.targets}

    @cached_property
    def _calls(self) -> dict[Routine, Calls]:
        calls: dict[Routine, Calls] = {}
        for caller in self.routines:
            for call in caller.calls:
                for callee in self.targets(call, caller):
                    calls.setdefault(callee, []).append((caller, call))
        return calls

    @cached_property
    def _components(self) -> dict[Routine, Component]:
        """Callees come first."""
        edges = {routine: self.called_by(routine) for routine in self.below(self.routines)}
        components = (tuple(sorted(each, key=place_of)) for each in strong_components(edges))
        return {routine: each for each in reversed(list(components)) for routine in each}

    def _levels(
        self, routines: Iterable[Routine], neighbours: Callable[[Routine], list[Routine]]
    ) -> dict[Routine, int]:
        levels: dict[Routine, int] = {}
        for component in (self._components[each] for each in routines if each not in levels):
            beyond = [levels.get(each, -1) for member in component for each in neighbours(member)]
            levels |= dict.fromkeys(component, max(beyond, default=-1) + 1)
        return levels
