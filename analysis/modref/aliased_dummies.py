"""Which dummies a visible call may make overlap, with each other or with a global variable.

The text alone tells. The pairs are solved top-down over the call graph, to a fixpoint.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from naraview.analysis.callgraph.callees import bind, handed_on
from naraview.analysis.callgraph.graph import Calls, reachable
from naraview.analysis.modref.sets import ModRefSets
from naraview.analysis.variables import UNLISTED, are_nested, is_dummy_of, is_part, outlives
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait

Pair = tuple[Symbol, Symbol]


class Cause(NamedTuple):
    """A call that may give two names to one piece of storage."""

    caller: ir.Routine
    call: ir.Call
    inherited: Pair | None
    """The caller's own two names for it, if it only passes them on."""


Suspects = dict[Pair, list[Cause]]
Passed = list[Pair]
"""A callee's names, each with what the caller calls it."""


class AliasedDummies:
    def __init__(self, modrefs: ModRefSets) -> None:
        self._modrefs, self._graph = modrefs, modrefs.graph
        self._known: dict[ir.Routine, dict[Symbol, Suspects]] = {}

    def of(self, routine: ir.Routine) -> dict[Symbol, Suspects]:
        if routine not in self._known:
            self._solve(routine)
        return self._known[routine]

    def calls_to(self, routine: ir.Routine) -> Calls:
        """With the calls through a dummy procedure or a pointer that may reach it."""
        unnamed = self._unnamed_calls.get(len(routine.parameters))
        if unnamed and (routine.key in self._handed_on or _is_bound(routine)):
            return self._graph.calls_to(routine) + unnamed
        return self._graph.calls_to(routine)

    @cached_property
    def _unnamed_calls(self) -> dict[int, Calls]:
        """By how many dummies their callee has, some of which may be optional."""
        found: dict[int, Calls] = {}
        for caller in self._graph.routines:
            for call in (call for call in caller.calls if not call.targets):
                most = len(call.interface.parameters) if call.interface else 0
                found.setdefault(max(most, len(call.arguments)), []).append((caller, call))
        return found

    @cached_property
    def _handed_on(self) -> set[str]:
        return {key for routine in self._graph.routines for key in handed_on(routine)}

    def _solve(self, routine: ir.Routine) -> None:
        callers: dict[ir.Routine, dict[ir.Routine, None]] = {}

        def unsolved_callers(callee: ir.Routine) -> dict[ir.Routine, None]:
            calls = self.calls_to(callee) if callee.parameters else []
            callers[callee] = {each: None for each, _ in calls if each not in self._known}
            return callers[callee]

        todo = sorted(reachable([routine], unsolved_callers), key=self._graph.depths.__getitem__)
        self._known |= {each: {} for each in todo}
        callees: dict[ir.Routine, list[ir.Routine]] = {each: [] for each in todo}
        for callee in todo:
            for caller in callers[callee]:
                callees[caller].append(callee)
        pending = dict.fromkeys(todo)
        while pending:
            del pending[callee := next(iter(pending))]
            found: dict[Symbol, Suspects] = {}
            for caller, call in self.calls_to(callee) if callee.parameters else ():
                pairs = dict.fromkeys(self._pairs(callee, caller, call))
                pairs |= {((b, a), outer and (outer[1], outer[0])): None for (a, b), outer in pairs}
                for pair, outer in pairs:
                    causes = found.setdefault(pair[0].root, {}).setdefault(pair, [])
                    causes.append(Cause(caller, call, outer))
            if found != self._known[callee]:
                self._known[callee] = found
                pending |= dict.fromkeys(callees[callee])

    def _pairs(
        self, callee: ir.Routine, caller: ir.Routine, call: ir.Call
    ) -> Iterator[tuple[Pair, Pair | None]]:
        given: dict[Symbol, Passed] = {}
        for dummy, actual in bind(call, callee).items():
            if type(actual) is ir.Ref and Trait.BY_VALUE not in dummy.traits:
                given.setdefault(actual.symbol.root, []).append((dummy, actual.symbol))
        inherited, earlier = self._known[caller], list[Pair]()
        for root, passed in given.items():
            is_plain = root.is_c or not (root.placement or root.traits & _MAY_BE_POINTED)
            others = inherited.get(root, {})
            is_own = is_dummy_of(caller, root) or not outlives(root, caller)
            is_closed = is_own and is_plain and not callee.host
            if is_closed and not others and len(passed) == 1:
                continue
            for place, (dummy, ours) in enumerate(passed):
                near = passed[:place] + ([] if is_plain else earlier)
                near += [] if is_closed else self._globals(callee, caller, ours)
                for other, theirs in near:
                    if are_nested(ours, theirs):
                        yield (
                            (self._seen(theirs, ours, dummy), self._seen(ours, theirs, other)),
                            None,
                        )
                    elif theirs is UNLISTED or self._may_share(caller, ours, theirs):
                        yield (dummy, other), None
                for first, second in (pair for pair in others if are_nested(pair[0], ours)):
                    near = given.get(second.root, [])
                    if not is_dummy_of(caller, second):
                        near = near + self._globals(callee, caller, second)
                    for other, theirs in near:
                        if are_nested(second, theirs) and other is not dummy:
                            pair = self._seen(first, ours, dummy), self._seen(second, theirs, other)
                            yield pair, (first, second)
            earlier += [] if is_plain else passed

    def _seen(self, storage: Symbol, given: Symbol, name: Symbol) -> Symbol:
        """What a callee calls some storage, if `name` is its name for `given`."""
        is_inside = storage is not given and is_part(storage, given)
        return self._modrefs.parts.rebase(storage, name, given) if is_inside else name

    def _globals(self, callee: ir.Routine, caller: ir.Routine, symbol: Symbol) -> Passed:
        """Those that the callee reaches by itself, and that may share storage with a variable."""
        names = self._modrefs.shared_with(callee, caller)
        classes = self._modrefs.of(caller).alias_classes
        near = [symbol.root, *(classes.aliases(symbol) if names and not symbol.is_c else ())]
        return [(theirs, own) for own in dict.fromkeys(near) for theirs in names.get(own, ())]

    def _may_share(self, caller: ir.Routine, ours: Symbol, theirs: Symbol) -> bool:
        """In a block, or by a pointer that the program points at something."""
        aliasing = self._modrefs.aliasing
        is_joined = ours.root.placement and theirs.root.placement
        if ours.is_c or not (is_joined or any(map(aliasing.pointers.is_pointed, (ours, theirs)))):
            return False
        return aliasing.relation(caller, ours, theirs).may_share


_MAY_BE_POINTED = Trait.POINTER | Trait.TARGET | Trait.HOLDS_POINTERS | Trait.CRAY_POINTEE


def _is_bound(routine: ir.Routine) -> bool:
    return any(dummy.type_text.lower().startswith("class") for dummy in routine.parameters)
