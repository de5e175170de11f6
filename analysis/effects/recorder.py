"""Runs simple statements: sets the values that they set, and records what they touch."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

from naraview.analysis.effects.footprints import reshapes
from naraview.analysis.effects.places import Place, Range
from naraview.analysis.effects.reader import Reader
from naraview.analysis.effects.records import Access, Event, State
from naraview.analysis.effects.results import outcome_of
from naraview.analysis.effects.runs import Run
from naraview.analysis.effects.scope import hidden
from naraview.analysis.effects.sites import CallSite
from naraview.analysis.effects.storage import EVERYTHING, inherited_rank, pointer_of, shape_of
from naraview.analysis.htg import Node
from naraview.analysis.symbolic.atoms import Received, is_tracked, term
from naraview.analysis.symbolic.polynomials import Poly
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.source import Span

if TYPE_CHECKING:
    from naraview.analysis.effects.program import Effects


class Recorder(Reader):
    def __init__(self, effects: Effects, run: Run) -> None:
        super().__init__(run.scope, State())
        self.effects = effects
        self.run = run
        self.node: Node = run.root
        self.order = 0
        self.recording = True
        """False on a trial pass, which only wants values."""

    def note(
        self,
        place: Place,
        write: bool,
        update: str | None = None,
        sure: bool = True,
        shown: bool = True,
    ) -> None:
        if not self.recording:
            return
        state, symbol = self.state, place.symbol
        subscripts, counts, limits = place.counted() if place.subscripts else ((), (), ())
        self.order += 1
        access = Access(
            symbol,
            subscripts,
            place.bounds,
            write,
            state.condition + limits,
            state.counts + counts,
            state.depth,
            self.order,
            self.node,
            place.span,
            sure and not (place.partial or place.vague),
            shown and not place.vague,
            place.spills,
            update,
        )
        if place.partial:
            access.take_part(place.part)
            access.shown &= place.part is not None
        self.run.accesses.setdefault(symbol.root, []).append(access)
        if symbol.traits and Trait.VOLATILE in symbol.traits:
            self.event("order", f"{symbol.name} is volatile", place.span)

    def event(self, kind: Literal["order", "doubt", "unreadable"], what: str, span: Span) -> None:
        if self.recording:
            self.order += 1
            self.run.events.append(Event(kind, what, span, self.state.condition, self.order))

    def note_read(self, place: Place, update: str | None = None) -> None:
        self.note(place, False, update)

    def note_shape_read(self, place: Place) -> None:
        if place.symbol.traits & (Trait.ALLOCATABLE | Trait.POINTER):
            self.note(_shape_place(place), False)

    def write(
        self, place: Place, value: Poly | None = None, update: str | None = None, sure: bool = True
    ) -> None:
        if place.symbol in self.state.indices:
            self.event("doubt", f"the loop index {place.symbol.name} is assigned", place.span)
        self.note(place, True, update, sure)
        is_set = sure and not place.partial
        self.scope.store(self.state, place.symbol, value if is_set else None, place.span.line)

    def enter(self) -> None:
        """The bounds of the routine's own arrays are read before its first statement."""
        routine = self.scope.routine
        for symbol in routine.symbols.values():
            for dimension in symbol.dimensions if symbol.owner == routine.key else ():
                for end in filter(None, dimension):
                    self.visit(end)

    def execute(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Assign():
                self._assign(statement, statement.over)
            case ir.Invoke():
                self.call(statement.call)
            case ir.Transfer():
                self._transfer(statement)
            case ir.Rebind():
                self._rebind(statement)
            case ir.Declare():
                self._declare(statement)
            case ir.Opaque():
                self.event("unreadable", statement.reason, statement.span)
                for write in (False, True):
                    self.note(Place(EVERYTHING, (), (), statement.span), write, None, False, False)
                self.scope.store(self.state, EVERYTHING)
            case _:
                for expression in ir.expressions_of(statement):
                    self.visit(expression)
                if isinstance(statement, ir.Stop):
                    self.event("order", "the program may stop", statement.span)

    def _assign(self, statement: ir.Assign, ranges: tuple[ir.Counter, ...]) -> None:
        if ranges:
            self.over(ranges[0], partial(self._assign, statement, ranges[1:]))
            return
        target, value = statement.target, None
        if statement.mask:
            self.visit(statement.mask)
        if is_tracked(target.symbol):
            value = self.converted(statement.value, target.symbol)
        else:
            self.visit(statement.value)
        place = self.place(target)
        if target.symbol.traits:
            if Trait.HOLDS_POINTERS in target.symbol.traits:
                self.event("doubt", f"the pointers in {target.symbol.name} are set", target.span)
            if reshapes(statement):
                self.write(_shape_place(place))
                place = _all_of(place)
        self.write(place, value, self.scope.updates.get(target), sure=statement.mask is None)

    def _transfer(self, statement: ir.Transfer) -> None:
        for expression in statement.reads:
            self.visit(expression)
        self._receive(statement.writes, statement)
        for inner in ir.subexpressions(*statement.reads, *statement.writes):
            if isinstance(inner, ir.ImpliedDo):
                self.write(self.place(inner.counter.index))
        if statement.ordered:
            self.event("order", "it does input or output", statement.span)

    def _receive(self, items: tuple[ir.Expr, ...], statement: ir.Transfer) -> None:
        for item in items:
            if isinstance(item, ir.ImpliedDo):
                self.over(item.counter, partial(self._receive, item.items, statement))
            elif isinstance(item, ir.Ref):
                self.write(self.place(item), sure=statement.overwrites)
                if statement.ordered and is_tracked(item.symbol) and not self.state.counts:
                    self.state.values[item.symbol] = Received(item.symbol.name, item.span.line).poly

    def _rebind(self, statement: ir.Rebind) -> None:
        for expression in statement.reads:
            self.visit(expression)
        for target in statement.targets:
            place = self.place(target)
            if pointer_of(target.symbol):
                name = target.symbol.name
                self.event("doubt", f"the pointer {name} is given another target", target.span)
                self.note(_all_of(place), True, sure=False, shown=False)
                self.write(_shape_place(place))
                self.scope.store(self.state, target.symbol)
            else:
                # DEALLOCATE needs it allocated, and STAT= tells whether it was.
                if (statement.action == "release" and statement.span.exact) or statement.writes:
                    self.note_shape_read(place)
                self.write(_shape_place(place))
                self.write(_all_of(place))
            ends = [end for axis in place.ranges for end in axis[:2] if end is not None]
            is_given = ends and not (target.whole or statement.writes or _holder(place))
            if statement.action == "allocate" and is_given:
                self.state.values[shape_of(target.symbol)] = term("shape", *ends)
        for ref in statement.writes:
            self.write(self.place(ref), sure=ref.type is ir.Type.INTEGER)

    def _declare(self, statement: ir.Declare) -> None:
        for expression in statement.reads:
            self.visit(expression)
        for symbol in statement.symbols:
            if not symbol.traits & (Trait.ALLOCATABLE | Trait.POINTER):
                self.scope.declared_bounds[symbol] = Reader(self.scope, self.state).declared(symbol)
            if not pointer_of(symbol) and Trait.POINTEE not in symbol.traits:
                self.write(Place(symbol, (), (), statement.span))

    def call(self, call: ir.Call) -> Poly:
        arguments = {argument: self._argument(argument) for argument in call.arguments}
        self.order += 2  # the callee's reads, then its writes
        site = CallSite(
            self.effects, self.scope, call, arguments, self.state.fork(), self.node, self.order - 1
        )
        site.certain = self.certain
        result, settings = outcome_of(site)
        if self.recording:
            self.run.calls.append(site)
        for symbol in self.effects.footprints.written_by(call, self.scope.routine):
            if symbol in self.state.indices and site.callees:
                self.event("doubt", f"{call.name} may assign the index {symbol.name}", call.span)
            self.scope.store(self.state, symbol, settings.get(symbol), call.span.line)
        return hidden(self.state, call.name, call.span.line) if result is None else result

    def _argument(self, argument: ir.Expr) -> Place | Poly:
        if isinstance(argument, ir.Ref) and argument.symbol not in self.state.indices:
            return self.place(argument)
        return self.value(argument)

    def note_index(self, index: Symbol, span: Span) -> None:
        self.note(Place(index, (), (), span), True)


def _holder(place: Place) -> tuple[Poly | Range, ...]:
    return place.subscripts[: inherited_rank(place.symbol)]


def _all_of(place: Place) -> Place:
    """Without subscripts of its own, it stands for every element whatever the bounds."""
    return place._replace(subscripts=_holder(place))


def _shape_place(place: Place) -> Place:
    return Place(shape_of(place.symbol), _holder(place), place.bounds, place.span)
