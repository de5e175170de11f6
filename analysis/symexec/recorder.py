"""Runs simple statements: sets the values that they set, and records what they touch."""

from __future__ import annotations

from functools import partial
from operator import attrgetter

from naraview.analysis.accesses.places import Place, Range
from naraview.analysis.accesses.records import Event, EventKind, State
from naraview.analysis.accesses.shapes import every_element, shape_at
from naraview.analysis.htg import Node
from naraview.analysis.idioms.ranks import is_array
from naraview.analysis.idioms.reallocation import reshapes
from naraview.analysis.symbolic.atoms import Received, Term, is_tracked, term
from naraview.analysis.symbolic.polynomials import ONE, Poly, next_rank
from naraview.analysis.symexec.association import onwards
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.symexec.callee_summaries import CalleeSummaries
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.analysis.symexec.operators import stored_literal
from naraview.analysis.symexec.return_values import outcome_of
from naraview.analysis.symexec.runs import Run
from naraview.analysis.symexec.scope import hidden
from naraview.analysis.variables import (
    EVERYTHING,
    can_reshape,
    inherited_rank,
    is_shape,
    lineage,
    outlives,
    pointer_of,
)
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait
from naraview.frontends.source import Span


class Recorder(Evaluator):
    def __init__(self, summaries: CalleeSummaries, run: Run) -> None:
        super().__init__(run.scope, State())
        self.summaries = summaries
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
        must: bool = True,
        shown: bool = True,
    ) -> None:
        if not self.recording:
            return
        self.order += 1
        symbol, access = place.symbol, place.accessed(write, self.state, self.order, self.node)
        access.update = update
        access.must &= must
        access.shown &= shown
        self.run.accesses.setdefault(symbol.root, []).append(access)
        self.run.in_order.append(access)
        if symbol.traits and Trait.VOLATILE in symbol.traits:
            self.event("order", f"{symbol.name} is volatile", place.span)

    def event(self, kind: EventKind, what: str, span: Span) -> None:
        if self.recording:
            self.order += 1
            self.run.events.append(Event(kind, what, span, self.state.condition, self.order))

    def note_read(self, place: Place, update: str | None = None) -> None:
        self.note(place, False, update)

    def note_shape_read(self, place: Place) -> None:
        if can_reshape(place.symbol):
            self.note(shape_at(place, self.scope.parts), False)

    def write(
        self, place: Place, value: Poly | None = None, update: str | None = None, must: bool = True
    ) -> None:
        if place.symbol in self.state.values:
            self.event("doubt", f"the loop index '{place.symbol.name}' is assigned", place.span)
        if place.partial and place.subscripts and Trait.UNSEEN in place.symbol.traits:
            why = f"the type of '{place.symbol.name}' is missing, so this part may be a pointer"
            self.event("doubt", why, place.span)
        self.note(place, True, update, must)
        is_set = must and not place.partial
        self.scope.store(self.state, place.symbol, value if is_set else None, place.span.line)

    def enter(self) -> None:
        """The bounds of the routine's own arrays are read before its first statement."""
        routine = self.scope.routine
        for symbol in routine.symbols.values():
            for dimension in symbol.dimensions if symbol.owner == routine.key else ():
                for end in filter(None, dimension):
                    self.visit(end)

    def leave(self, state: State) -> None:
        """A caller may go by the bounds that a loop has left, even where it sets each element."""
        self.state, routine = state, self.scope.routine
        changed = [
            s for loop in self.run.loops.values() for s in loop.modified if self.run.reshaped
        ]
        named = [access.symbol for root in self.run.reshaped for access in self.run.own(root)]
        wholes = {s.parent if s.parent and is_shape(s) else s for s in changed + named}
        parts = {part for whole in wholes for part in lineage(whole) if can_reshape(part)}
        for part in sorted(parts, key=attrgetter("name", "owner")):
            if part.root in self.run.reshaped and routine.kind != "program":
                if outlives(part.root, routine):
                    self.note_shape_read(Place(part, (), (), routine.header))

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
                why = f"a statement could not be read: {statement.reason}"
                self.event("unreadable", why, statement.span)
                for write in (False, True):
                    self.note(Place(EVERYTHING, (), (), statement.span), write, None, False, False)
                self.scope.store(self.state, EVERYTHING)
            case _:
                for expression in ir.expressions_of(statement):
                    self.visit(expression)
                if isinstance(statement, ir.Stop):
                    hint = " at an assert, which -D NDEBUG removes" * statement.is_assertion
                    self.event("order", f"the program may stop{hint}", statement.span)

    def _assign(self, statement: ir.Assign, ranges: tuple[ir.Counter, ...]) -> None:
        if ranges:
            self.over(ranges[0], partial(self._assign, statement, ranges[1:]))
            return
        target, value = statement.target, None
        if statement.mask:
            self.visit(statement.mask)
        if is_tracked(target.symbol):
            value = self.converted(statement.value, target.symbol)
        elif isinstance(statement.value, ir.Constant):
            value = stored_literal(statement.value, target.symbol)
        else:
            self.visit(statement.value)
        place = self.place(target)
        if target.symbol.traits:
            if Trait.HOLDS_POINTERS in target.symbol.traits:
                why = f"the pointer components of '{target.symbol.name}' are set"
                self.event("doubt", why, target.span)
            if reshapes(statement) and not self._fits(place, statement.value):
                if target.whole and not is_array(statement.value, self._gives_array):
                    self.note_shape_read(place)  # a scalar leaves the bounds as they are
                self.write(shape_at(place, self.scope.parts))
                place = every_element(place)
        self.write(place, value, self.scope.updates.get(target), must=statement.mask is None)

    def _fits(self, place: Place, value: ir.Expr) -> bool:
        """Whether an array of numbers has been allocated with the shape of what it is given."""
        if not (isinstance(value, ir.Ref) and value.whole) or value.symbol.parent:
            return False
        made = self.scope.value(self.state, self.scope.parts.shape_of(place.symbol)).atom
        lengths = [[axis.last for axis in each.ranges] for each in (place, self.place(value))]
        is_made = isinstance(made, Term) and made.operator == "shape" and not place.symbol.parent
        is_plain = value.type in (ir.Type.INTEGER, ir.Type.REAL) and value.type is place.symbol.type
        return is_made and is_plain and None not in lengths[0] and lengths[0] == lengths[1]

    def _gives_array(self, call: ir.Call) -> bool:
        callees = self.summaries.callees.of(call, self.scope.routine)
        return bool(callees) and all(each.result and each.result.dimensions for each in callees)

    def _transfer(self, statement: ir.Transfer) -> None:
        for expression in statement.reads:
            self.visit(expression)
        self._receive(statement.writes, statement)
        for inner in ir.subexpressions(*statement.reads, *statement.writes):
            if isinstance(inner, ir.ImpliedDo):
                self.write(self.place(inner.counter.index))
        if statement.ordered:
            self.event("order", "the program does input or output", statement.span)

    def _receive(self, items: tuple[ir.Expr, ...], statement: ir.Transfer) -> None:
        for item in items:
            if isinstance(item, ir.ImpliedDo):
                self.over(item.counter, partial(self._receive, item.items, statement))
            elif isinstance(item, ir.Ref):
                self.write(self.place(item), must=statement.overwrites)
                if statement.ordered and is_tracked(item.symbol) and not self.state.counts:
                    value = Received(item.symbol.name, item.span.line).poly
                    self.scope.store(self.state, item.symbol, value)

    def _rebind(self, statement: ir.Rebind) -> None:
        for expression in statement.reads:
            if statement.action != "point" or not isinstance(expression, ir.Ref):
                self.visit(expression)
            elif expression.symbol not in self.state.values:
                self._name(statement, self.place(expression))
        for target in statement.targets:
            place = self.place(target)
            name = target.symbol.name
            is_copied = any(source.type is ir.Type.DERIVED for source in statement.reads)
            is_copied &= Trait.POINTER not in target.symbol.traits  # that is a doubt of its own
            if is_copied and Trait.HOLDS_POINTERS in target.symbol.traits:
                self.event("doubt", f"the pointer components of '{name}' are set", target.span)
            if Trait.POINTER in target.symbol.traits:
                self.event("doubt", f"the pointer '{name}' is given another target", target.span)
                self.note(every_element(place), True, must=False, shown=False)
                self.write(shape_at(place, self.scope.parts))
                self.scope.store(self.state, target.symbol)
            else:
                # DEALLOCATE needs it allocated, and STAT= tells whether it was.
                if (statement.action == "release" and statement.span.exact) or statement.writes:
                    self.note_shape_read(place)
                self.write(shape_at(place, self.scope.parts))
                self.write(every_element(place), must=not statement.writes)
            is_given = place.ranges and not (
                target.whole or statement.writes or inherited_rank(target.symbol)
            )
            if statement.action == "allocate" and is_given:
                shape = self.scope.parts.shape_of(target.symbol)
                axes = map(self._allocated, target.subscripts, place.ranges)
                ends = [end for axis in axes for end in axis if end is not None]
                self.scope.stamp(self.state, [shape], {shape: term("shape", *ends)})
        for ref in statement.writes:
            self.write(self.place(ref), must=ref.type is ir.Type.INTEGER)

    def _allocated(self, axis: ir.Expr | ir.Triplet, given: Range) -> tuple[Poly, Poly | None]:
        """Bounds that are asked of another array may as well be its own: if empty, both are."""
        lower, upper = (axis.start, axis.stop) if isinstance(axis, ir.Triplet) else (None, None)
        if isinstance(upper, ir.Intrinsic) and upper.name == "max" and len(upper.arguments) == 2:
            if not any(isinstance(each, ir.Call) for each in ir.subexpressions(upper)):
                wanted, least = map(self.integer, upper.arguments)
                if least == given.start - 1:
                    return given.start, wanted
        asked = self._axis_asked(upper, "size")
        if asked and asked.stop is not None and given.start == ONE:
            return ONE, asked.stop - asked.start + 1
        asked = self._axis_asked(upper, "ubound")
        return (asked if asked and asked == self._axis_asked(lower, "lbound") else given)[:2]

    def _axis_asked(self, bound: ir.Expr | None, inquiry: str) -> Range | None:
        match bound:
            case ir.Intrinsic(name, (ir.Ref(whole=True) as array, ir.Constant(int(number)))):
                if name == inquiry and not (any(bound.keywords) or array.symbol.parent):
                    return next(iter(self.place(array).ranges[number - 1 : number]), None)
        return None

    def _name(self, statement: ir.Rebind, target: Place) -> None:
        """To a caller, all that is done through a short name is done at its `=>`."""
        unshared = self.summaries.modrefs.of(self.scope.routine).unshared
        self.note(target, False, shown=False)
        if any(unshared.get(ref.symbol) for ref in statement.targets):
            self.note(target, True, must=False, shown=False)

    def _declare(self, statement: ir.Declare) -> None:
        for expression in statement.reads:
            self.visit(expression)
        for symbol in statement.symbols:
            if not can_reshape(symbol):
                self.scope.declared_bounds[symbol] = Evaluator(self.scope, self.state).declared(
                    symbol
                )
            if not pointer_of(symbol) and Trait.POINTEE not in symbol.traits:
                self.write(Place(symbol, (), (), statement.span))

    def call(self, call: ir.Call) -> Poly:
        for selector in call.selectors:
            self.visit(selector)
        arguments = {argument: self._argument(argument) for argument in call.arguments}
        self._read_variadic(call, arguments)
        self.order += 2  # the callee's reads, then its writes
        state, order = self.state.fork(), self.order - 1
        site = CallSite(
            self.summaries,
            self.scope,
            call,
            arguments,
            state,
            self.node,
            order,
            self.certain,
            next_rank(),
        )
        result, settings = outcome_of(site)
        if self.recording:
            self.run.calls.append(site)
        if doubt := self.summaries.modrefs.doubt_on(call, self.scope.routine, site.written):
            self.event("doubt", doubt, call.span)
        for index in self.state.values if site.callees else ():
            if index in site.written:
                self.event("doubt", f"'{call.name}' may assign the index '{index.name}'", call.span)
        self.scope.store_all(self.state, site.written, settings, call.span.line)
        return hidden(self.state, call.name, call.span.line) if result is None else result

    def _read_variadic(self, call: ir.Call, arguments: dict[ir.Expr, Place | Poly]) -> None:
        """No parameter names what C passes for `...`, but `vsprintf` may read it."""
        callees = self.summaries.callees.of(call, self.scope.routine)
        counts = [len(each.parameters) for each in callees if each.span.file.language == "c"]
        for extra in call.arguments[min(counts) :] if counts else ():
            if isinstance(place := arguments[extra], Place):
                self.note(onwards(place), False, shown=False)

    def _argument(self, argument: ir.Expr) -> Place | Poly:
        if isinstance(argument, ir.Ref) and argument.symbol not in self.state.values:
            return self.place(argument)
        return self.value(argument)

    def note_index(self, index: Symbol, span: Span) -> None:
        self.note(Place(index, (), (), span), True)
