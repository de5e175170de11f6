"""Which dummies a visible call may make overlap, with each other or with a global variable.

The text alone tells. The pairs are solved top-down over the call graph, to a fixpoint.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from naraview.analysis.callgraph.callees import bind, handed_on, place_of
from naraview.analysis.callgraph.graph import Calls
from naraview.analysis.graphs import reachable
from naraview.analysis.modref.sets import ModRefSets
from naraview.analysis.variables import (
    UNLISTED,
    are_nested,
    is_dummy_of,
    is_global,
    is_part,
    outlives,
)
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait

Pair = tuple[Symbol, Symbol]


class Cause(NamedTuple):
    """A call that may give two names to one piece of storage."""

    caller: ir.Routine
    call: ir.Call
    inherited: Pair | None
    """The caller's own two names for it, if it only passes them on."""


Suspects = dict[Pair, dict[Cause, None]]
Passed = list[Pair]
"""A callee's names, each with what the caller calls it."""


class AliasedDummies:
    def __init__(self, modrefs: ModRefSets) -> None:
        self._modrefs, self._graph = modrefs, modrefs.graph
        self._known: dict[ir.Routine, dict[Symbol, Suspects]] = {}
        self._aliases: dict[tuple[ir.Routine, Symbol], list[Symbol]] = {}

    def of(self, routine: ir.Routine) -> dict[Symbol, Suspects]:
        if routine not in self._known:
            self._solve(routine)
        return self._known[routine]

    def calls_to(self, routine: ir.Routine) -> Calls:
        """With the calls through a dummy procedure or a pointer that may reach it."""
        if not routine.parameters:
            return []
        unnamed = self._unnamed_calls.get(len(routine.parameters))
        if unnamed and (routine.key in self._handed_on or _is_bound(routine)):
            return self._graph.calls_to(routine) + unnamed
        return self._graph.calls_to(routine)

    @cached_property
    def _unnamed_calls(self) -> dict[int, Calls]:
        """By how many dummies their callee has, some of which may be optional."""
        found: dict[int, Calls] = {}
        for caller in self._graph.routines:
            calls = (each for each in caller.calls if each.name != ir.slots.HOOKS)
            for call in (call for call in calls if call.arguments[1:] and not call.targets):
                most = len(call.interface.parameters) if call.interface else 0
                found.setdefault(max(most, len(call.arguments)), []).append((caller, call))
        return found

    @cached_property
    def _handed_on(self) -> set[str]:
        return {key for routine in self._graph.routines for key in handed_on(routine)}

    def _solve(self, routine: ir.Routine) -> None:
        def unsolved_callers(callee: ir.Routine) -> list[ir.Routine]:
            return [caller for caller, _ in self.calls_to(callee) if caller not in self._known]

        todo = reachable([routine], unsolved_callers)
        self._known |= {each: {} for each in todo}
        calls: dict[ir.Routine, list[tuple[ir.Routine, ir.Call]]] = {}
        for callee in todo:
            for caller, call in self.calls_to(callee):
                calls.setdefault(caller, []).append((callee, call))
        pending = dict.fromkeys(sorted(calls, key=self._graph.depths.__getitem__))
        while pending:
            del pending[caller := next(iter(pending))]
            for callee, call in calls.get(caller, ()):
                known = self._known[callee]
                for pair, outer in list(self._pairs(callee, caller, call)):
                    if pair not in known.get(pair[0].root, ()):
                        pending[callee] = None
                    for a, b, origin in ((*pair, outer), (*pair[::-1], outer and outer[::-1])):
                        causes = known.setdefault(a.root, {}).setdefault((a, b), {})
                        causes[Cause(caller, call, origin)] = None
        for callee in todo:  # the order of solving depends on what was asked first
            self._known[callee] = {
                root: {
                    pair: dict.fromkeys(sorted(causes, key=_place))
                    for pair, causes in sorted(pairs.items(), key=_names)
                }
                for root, pairs in sorted(
                    self._known[callee].items(), key=lambda item: item[0].name
                )
            }

    def _pairs(
        self, callee: ir.Routine, caller: ir.Routine, call: ir.Call
    ) -> Iterator[tuple[Pair, Pair | None]]:
        given: dict[Symbol, Passed] = {}
        for dummy, actual in bind(call, callee).items():
            if Trait.BY_VALUE not in dummy.traits and (symbol := self._storage(actual, caller)):
                given.setdefault(symbol.root, []).append((dummy, symbol))
        if callee not in self._graph.callees.of(call, caller) and not _fits(given):
            return
        inherited, earlier = self._known[caller], list[Pair]()
        for root, passed in given.items():
            is_plain = root.rules.has_free_pointers or not (
                root.placement or root.traits & _MAY_BE_POINTED
            )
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

    def _storage(self, actual: ir.Expr, caller: ir.Routine) -> Symbol | None:
        """A function's pointer result leads to a variable too."""
        if type(actual) is ir.Call:
            results = (each.result for each in self._graph.callees.of(actual, caller))
            return next((s for s in results if s and Trait.POINTER in s.traits), None)
        return actual.symbol if type(actual) is ir.Ref else None

    def _seen(self, storage: Symbol, given: Symbol, name: Symbol) -> Symbol:
        """What a callee calls some storage, if `name` is its name for `given`."""
        is_inside = storage is not given and is_part(storage, given)
        return self._modrefs.parts.rebase(storage, name, given) if is_inside else name

    def _globals(self, callee: ir.Routine, caller: ir.Routine, symbol: Symbol) -> Passed:
        """Those that the callee reaches by itself, and that may share storage with a variable."""
        names, root = self._modrefs.shared_with(callee, caller), symbol.root
        near = [root, UNLISTED] if is_global(root) else [root]
        if (
            names
            and not root.rules.has_free_pointers
            and (root.placement or root.traits & _MAY_BE_POINTED)
        ):
            if (caller, symbol) not in self._aliases:
                aliases = self._modrefs.of(caller).alias_classes.aliases(symbol)
                self._aliases[caller, symbol] = [
                    other
                    for other in aliases
                    if other.placement or other.traits & _MAY_BE_POINTED
                    if self._may_share(caller, symbol, other)
                ]
            near += self._aliases[caller, symbol]
        return [(theirs, own) for own in dict.fromkeys(near) for theirs in names.get(own, ())]

    def _may_share(self, caller: ir.Routine, ours: Symbol, theirs: Symbol) -> bool:
        """In a block, or by a pointer that the program points at something."""
        aliasing = self._modrefs.aliasing
        is_joined = ours.root.placement and theirs.root.placement
        if ours.rules.has_free_pointers or not (
            is_joined or any(map(aliasing.pointers.is_pointed, (ours, theirs)))
        ):
            return False
        may_share = aliasing.relation(caller, ours, theirs).may_share
        return may_share and aliasing.origins.may_meet(ours, theirs)


_MAY_BE_POINTED = Trait.POINTER | Trait.TARGET | Trait.HOLDS_POINTERS | Trait.CRAY_POINTEE


def _place(cause: Cause) -> tuple[object, ...]:
    names = [symbol.name for symbol in cause.inherited or ()]
    return place_of(cause.caller), cause.call.span.start, names


def _names(item: tuple[Pair, object]) -> list[tuple[str, str]]:
    return [(symbol.name, symbol.owner) for symbol in item[0]]


def _fits(given: dict[Symbol, Passed]) -> bool:
    """Whether a routine could be the one that an indirect call reaches."""
    pairs = (pair for passed in given.values() for pair in passed)
    return all(
        dummy.type is actual.type or ir.Type.UNKNOWN in (dummy.type, actual.type)
        for dummy, actual in pairs
    )


def _is_bound(routine: ir.Routine) -> bool:
    return any(dummy.type_text.lower().startswith("class") for dummy in routine.parameters)
