"""One call. What it does to each variable is worked out when that is first asked."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from naraview.analysis.accesses.places import Place
from naraview.analysis.accesses.records import Access, Event, by_order
from naraview.analysis.accesses.shapes import shape_at
from naraview.analysis.callgraph.callees import Callees, bind
from naraview.analysis.idioms.reallocation import may_be_reshaped
from naraview.analysis.modref.arguments import passes_internal_routine
from naraview.analysis.symbolic.polynomials import ranked
from naraview.analysis.symexec import association
from naraview.analysis.symexec.bindings import Binding, CallPoint
from naraview.analysis.variables import EVERYTHING, OUTSIDE, can_reshape
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait


@dataclass(eq=False)
class CallSite(CallPoint):
    _accesses: dict[Symbol, list[Access]] = field(default_factory=dict)
    _bindings: dict[ir.Routine, Binding] = field(default_factory=dict)

    @cached_property
    def written(self) -> list[Symbol]:
        return self.summaries.modrefs.written_by(self.call, self.scope.routine)

    def binding(self, callee: ir.Routine) -> Binding:
        if callee not in self._bindings:
            self._bindings[callee] = Binding(self, callee)
        return self._bindings[callee]

    def is_followed(self, callee: ir.Routine) -> bool:
        return self.summaries.is_followed(self.scope.routine, callee)

    def roots(self) -> list[Symbol]:
        return [*self._passed, *(root for shared in self._shared.values() for root in shared)]

    def reaches(self, root: Symbol) -> bool:
        return root in self._passed or root in self._reached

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
        return {each: self.summaries.modrefs.shared_with(each, caller) for each in self.callees}

    @cached_property
    def _reached(self) -> Container[Symbol]:
        each = list(self._shared.values())
        return each[0] if len(each) == 1 else {root for shared in each for root in shared}

    def accesses(self, root: Symbol) -> list[Access]:
        if root not in self._accesses:
            with ranked(self.order, root, root.owner):
                found = [a for callee in self.callees for a in self._through(callee, root)]
                if not self.callees:
                    found += self._through_unseen(root)
                if root in (OUTSIDE, EVERYTHING) and root in self._passed:
                    found += self._possibly(
                        Place(root, (), (), self.call.span), root in self.written
                    )
            self._accesses[root] = sorted(found, key=by_order)
        return self._accesses[root]

    def through(self, callee: ir.Routine, theirs: Symbol) -> list[Access]:
        """What the call does by way of one of the callee's names."""
        regions = self.summaries.regions(callee, theirs, roughly=not self.is_followed(callee))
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
                    yield replace(
                        self._rough(shape_at(place, self.scope.parts), write=False), shown=True
                    )
                if association.may_be_copied(dummy, place, self.scope.routine):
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
                    yield from self._possibly(shape_at(place, self.scope.parts), written)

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
                yield Event("doubt", _unseen(self.call, self.summaries.callees), *here)
        for callee in self.callees:
            if not self.summaries.modrefs.of(callee).eventful:
                continue
            if not self.is_followed(callee):
                is_recursive = self.summaries.graph.is_recursive(self.scope.routine, callee)
                why = "is recursive" if is_recursive else "starts too long a chain of calls"
                yield Event("doubt", f"'{name}' {why}, and may have side effects", *here)
            else:
                yield from filter(
                    None, map(self.binding(callee).event, self.summaries.events(callee))
                )


def _unseen(call: ir.Call, callees: Callees) -> str:
    name = call.name
    is_hook = name == ir.slots.HOOKS and not call.targets
    if callees.needs_other_files(call):
        what = "add a finalizer" if is_hook else f"supply another routine for '{name}'"
        return (
            f"a file that is not given could {what}; give the whole program, "
            "or if no file does, --assume 'seen(*)'"
        )
    if is_hook:
        return "a finalizer may run here; if none has side effects, --assume 'pure(final)'"
    if not call.targets:
        return (
            f"'{name}' is picked at run time, and may call a routine that is not known; "
            f"if it never has side effects, --assume 'pure({name})'"
        )
    if call.targets[0].startswith("::"):
        return (
            f"the type that declares '{name}' is not among the sources; "
            f"if '{name}' is an array, --assume 'pure({name})'"
        )
    example = f"'{name}(...) reads ... writes ...'"
    if call.interface and call.span.file.rules.has_system_headers:
        return f"it is not known what the library function '{name}' does; --assume {example}"
    return f"'{name}' is not among the sources; add its file, or --assume {example}"
