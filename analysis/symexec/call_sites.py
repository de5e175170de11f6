"""One call. What it does to each variable is worked out when that is first asked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from naraview.analysis.accesses.places import Place
from naraview.analysis.accesses.records import Access, Event, State
from naraview.analysis.accesses.shapes import may_be_reshaped, shape_at
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.htg import Node
from naraview.analysis.idioms.ranks import may_be_array
from naraview.analysis.modref.arguments import passes_internal_routine
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.symexec import association
from naraview.analysis.symexec.bindings import Binding
from naraview.analysis.symexec.runs import by_order
from naraview.analysis.symexec.scope import Scope
from naraview.analysis.variables import EVERYTHING, OUTSIDE, can_reshape
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait

if TYPE_CHECKING:
    from naraview.analysis.summaries.store import Summaries


@dataclass(eq=False)
class CallSite:
    summaries: Summaries
    scope: Scope
    call: ir.Call
    arguments: dict[ir.Expr, Place | Poly]
    state: State
    node: Node
    order: int
    """Of its reads; its writes have the next."""
    certain: bool
    """False where the compiler may leave the call out."""
    _accesses: dict[Symbol, list[Access]] = field(default_factory=dict)
    _bindings: dict[ir.Routine, Binding] = field(default_factory=dict)

    @cached_property
    def callees(self) -> tuple[ir.Routine, ...]:
        return self.summaries.callees.of(self.call, self.scope.routine)

    @cached_property
    def written(self) -> list[Symbol]:
        return self.summaries.modrefs.written_by(self.call, self.scope.routine)

    def is_repeated(self, callee: ir.Routine) -> bool:
        """Whether it runs the callee once for each element of an array, which may be never."""
        return callee.elemental and not callee.pure and may_be_array(*self.call.arguments)

    def binding(self, callee: ir.Routine) -> Binding:
        if callee not in self._bindings:
            self._bindings[callee] = Binding(self, callee)
        return self._bindings[callee]

    def is_recursive(self, callee: ir.Routine) -> bool:
        return self.scope.routine in self.summaries.modrefs.of(callee).descendants

    def roots(self) -> list[Symbol]:
        return [*self._passed, *(root for shared in self._shared.values() for root in shared)]

    def reaches(self, root: Symbol) -> bool:
        return root in self._passed or any(root in shared for shared in self._shared.values())

    def passes(self, root: Symbol) -> bool:
        return root in self._passed

    @cached_property
    def _passed(self) -> dict[Symbol, None]:
        roots = [place.symbol.root for place in self.arguments.values() if isinstance(place, Place)]
        if self.summaries.modrefs.reads_outside(self.call, self.scope.routine):
            roots.append(OUTSIDE)
        if passes_internal_routine(self.call, self.scope.routine):
            roots.append(EVERYTHING)
        return dict.fromkeys(roots)

    @cached_property
    def _shared(self) -> dict[ir.Routine, dict[Symbol, list[Symbol]]]:
        caller = self.scope.routine
        return {callee: self.summaries.shared_with(callee, caller) for callee in self.callees}

    def accesses(self, root: Symbol) -> list[Access]:
        if root not in self._accesses:
            found = [a for callee in self.callees for a in self._through(callee, root)]
            if not self.callees:
                found += self._through_unseen(root)
            if root in (OUTSIDE, EVERYTHING) and root in self._passed:
                found += self._possibly(Place(root, (), (), self.call.span), root in self.written)
            self._accesses[root] = sorted(found, key=by_order)
        return self._accesses[root]

    def through(self, callee: ir.Routine, theirs: Symbol) -> list[Access]:
        """What the call does by way of one of the callee's names."""
        regions = self.summaries.regions(callee, theirs, roughly=self.is_recursive(callee))
        return list(self.binding(callee).accesses(regions))

    def _through(self, callee: ir.Routine, root: Symbol) -> Iterator[Access]:
        for theirs in self._shared[callee].get(root, ()):
            yield from self.through(callee, theirs)
        if root not in self._passed:
            return
        for dummy, actual in bind(self.call, callee).items():
            place = self.arguments[actual]
            if isinstance(place, Place) and place.symbol.root is root:
                accesses = self.through(callee, dummy)
                yield from accesses
                if can_reshape(place.symbol) and association.takes_size(dummy):
                    yield replace(self._rough(shape_at(place), write=False), shown=True)
                if association.may_be_copied(dummy, place):
                    if any(access.write for access in accesses):
                        yield self._rough(place, write=True)
                    elif Trait.INTENT_IN not in dummy.traits:
                        yield self._rough(place, write=False)

    def _through_unseen(self, root: Symbol) -> Iterator[Access]:
        for actual, written in self.summaries.callees.exposed_by(self.call):
            place = self.arguments[actual]
            if isinstance(place, Place) and place.symbol.root is root:
                yield from self._possibly(association.onwards(place), written)
                if may_be_reshaped(actual, self.call):
                    yield from self._possibly(shape_at(place), written)

    def _possibly(self, place: Place, written: bool) -> list[Access]:
        return [self._rough(place, write) for write in (False, True)[: 1 + written]]

    def _rough(self, place: Place, write: bool) -> Access:
        access = place.accessed(write, self.state, self.order + write, self.node)
        access.must = access.shown = False
        return access

    def events(self) -> Iterator[Event]:
        name, here = self.call.name, (self.call.span, self.state.condition, self.order)
        if not self.callees:
            unseen_routine = self.summaries.callees.unseen_routine(self.call)
            if unseen_routine.ordered:
                yield Event("order", f"calls of {name} must keep their order", *here)
            elif unseen_routine.writes_globals:
                yield Event("doubt", _unseen(self.call), *here)
        for callee in self.callees:
            if not self.summaries.modrefs.of(callee).eventful:
                continue
            if self.is_recursive(callee):
                yield Event("doubt", f"{name} is recursive, and does more than compute", *here)
            else:
                yield from filter(
                    None, map(self.binding(callee).event, self.summaries.events(callee))
                )


def _unseen(call: ir.Call) -> str:
    name = call.name
    if not call.targets:
        return (
            f"which routine {name} is depends on the run; if all are pure, --assume 'pure({name})'"
        )
    example = f"'{name}(...) reads ... writes ...'"
    if call.interface and call.span.file.language == "c":
        return f"what the library's {name} does is not built in; --assume {example}"
    return f"{name} is not among the sources; add its file, or --assume {example}"
