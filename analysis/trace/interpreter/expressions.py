"""Evaluates integer and logical expressions, and records the accesses that expressions make."""

from dataclasses import replace

import numpy as np

from naraview.analysis.trace.arithmetic import (
    INQUIRIES,
    INTRINSICS,
    ONE,
    OPERATIONS,
    UNKNOWN,
    YES,
    ZERO,
    Column,
    choose,
    spread,
    take,
    trip_count,
    uniform,
)
from naraview.analysis.trace.def_use import parts_of
from naraview.analysis.trace.interpreter.log import Log
from naraview.analysis.trace.interpreter.state import State, unroll
from naraview.analysis.trace.memory import Memory, Reach, Variable, View
from naraview.analysis.trace.model import Run
from naraview.frontends import ir

TRACKED = (ir.Type.INTEGER, ir.Type.LOGICAL, ir.Type.CHARACTER)
"""A character has a value only if it stands alone, as the options of a library routine do."""


class Evaluator:
    def __init__(self, routine: ir.Routine, run: Run, log: Log, entry: State) -> None:
        self.memory = Memory(routine, lambda bound: self.value(bound, entry), run.values, run.size)
        self.samples: dict[ir.Ref, Column] = {}
        """Values for the array elements that stand in bounds."""
        self.lost: set[Variable] = set()
        """Variables that change under another name, and those that the nest allocates or points."""
        self._log = log
        self._brief = run.brief

    def view(self, symbol: ir.Symbol, state: State) -> View:
        self._log.lookups += 1
        if symbol.parent is not None:
            return self.memory.component(self.view(symbol.parent, state), symbol)
        return state.views.get(symbol) or self.memory.view(symbol)

    def slot(self, symbol: ir.Symbol, state: State) -> Variable | None:
        """The scalar that a name stands for, if its value can be followed."""
        variable = self.view(symbol, state).variable
        return None if variable.axes or symbol.dimensions or variable in self.lost else variable

    def value(self, expression: ir.Expr, state: State) -> Column:
        match expression:
            case ir.Ref(symbol=symbol) if ir.Trait.ADDRESS in symbol.traits:
                # A pointer leads to the start of its own memory until the nest moves it.
                slot = self.slot(symbol, state)
                return state.values.get(slot, ZERO) if slot else ZERO
            case ir.Ref(subscripts=(), part=None):
                slot = self.slot(expression.symbol, state)
                return state.values.get(slot, UNKNOWN) if slot else UNKNOWN
            case ir.Ref():
                return self.samples.get(expression, UNKNOWN)
            case ir.Constant(value=str() as text):
                return uniform(ord(text)) if len(text) == 1 else UNKNOWN
            case ir.Constant(value=int() | float() as number):
                return uniform(number)
            case ir.Call():
                return state.values.get(expression, UNKNOWN)
            case ir.Operation(operator=name) if expression.type in TRACKED and name in OPERATIONS:
                return OPERATIONS[name](*(self.value(o, state) for o in expression.operands))
            case ir.Intrinsic() if expression.type in TRACKED:
                return self._intrinsic(expression, state)
        return UNKNOWN

    def range_of(self, counter: ir.Counter, state: State) -> tuple[Column, Column, Column]:
        """The start, the step and the number of trips."""
        start, stop = self.value(counter.start, state), self.value(counter.stop, state)
        step = self.value(counter.step, state) if counter.step else ONE
        return start, step, trip_count(start, stop, step)

    def section(self, ref: ir.Ref, state: State) -> View:
        """What a reference names: a reach for each triplet, and none for an element."""
        view = self.view(ref.symbol, state)
        base, reaches = UNKNOWN if view.variable in self.lost else view.base, []
        for subscript, reach in zip(ref.subscripts, view.reaches, strict=False):
            if isinstance(subscript, ir.Triplet):
                first, part = self._triplet(subscript, reach, state)
                reaches.append(part if ref.whole else part._replace(lower=ONE))
            else:
                first = self.value(subscript, state) - reach.lower
                self._check(first, reach, state)
            base = base + first * reach.stride
        return View(view.variable, base if view.variable.axes else ZERO, tuple(reaches))

    def read(self, expression: ir.Expr, state: State) -> None:
        """Record what an expression reads. A call has made its own accesses by now."""
        match expression:
            case ir.Ref() | ir.ImpliedDo():
                self.access(expression, state, write=False)
            case ir.Intrinsic(name=name, arguments=(_, *rest)) if name in INQUIRIES:
                for argument in rest:
                    self.read(argument, state)
            case ir.Operation() | ir.Intrinsic():
                self.read_inside(expression, state)

    def read_inside(self, expression: ir.Expr, state: State) -> None:
        for operand in ir.operands_of(expression):
            self.read(operand, state)

    def access(self, target: ir.Expr, state: State, *, write: bool) -> None:
        if isinstance(target, ir.ImpliedDo):
            for inner in self.over(target.counter, state):
                for item in target.items:
                    self.access(item, inner, write=write)
        elif isinstance(target, ir.Ref):
            self.read_inside(target, state)
            if self.view(target.symbol, state).variable.shown:
                self.record(target.symbol, self.section(target, state), state, write=write)
        else:
            self.read(target, state)

    def record(self, symbol: ir.Symbol, view: View, state: State, *, write: bool) -> None:
        """An access to every element of a view. A structure's lie in its components."""
        parts = parts_of(symbol)
        for part in parts:
            self.record(part, self.memory.component(view, part), state, write=write)
        if parts or not view.variable.shown:
            return
        if view.variable in self.lost and view.reaches:
            view = View(view.variable, UNKNOWN)
        while view.reaches:
            *inner, last = view.reaches
            extent = self._use_size(last)
            if self._brief and (extent > self._brief).any():
                extent = np.minimum(extent, self._brief)
                self._log.clipped.add(view.variable.name)
            rows, number = self._repeat(extent, state)
            state = state.take(rows)
            view = replace(view, reaches=tuple(inner)).take(rows)
            view = replace(view, base=view.base + number * take(last.stride, rows))
        self._log.touch(state, view.variable, view.base, write)

    def over(self, counter: ir.Counter, state: State) -> list[State]:
        """The lanes of an implied loop, all in one tick; none if it has no trips."""
        for bound in (counter.start, counter.stop, counter.step):
            if bound is not None:
                self.read(bound, state)
        start, step, trips = self.range_of(counter, state)
        rows, number = self._repeat(trips, state)
        index = take(start, rows) + number * take(step, rows)
        slot = self.view(counter.index.symbol, state).variable
        return [state.take(rows).assign({slot: index})] if len(rows) else []

    def _repeat(self, counts: Column, state: State) -> tuple[Column, Column]:
        """As `unroll`, but an unknown count gives one copy whose number is unknown."""
        unknown = np.isnan(counts)
        counts = spread(choose(state.active, choose(unknown, ONE, counts), ZERO), state.width)
        counts = np.maximum(counts, 0)  # an upper bound may lie below the lower
        self._log.afford(counts.sum())
        rows, number = unroll(counts.astype(np.int64))
        return rows, choose(take(unknown, rows), UNKNOWN, number)

    def _triplet(self, triplet: ir.Triplet, reach: Reach, state: State) -> tuple[Column, Reach]:
        if not (triplet.start or triplet.stop or triplet.step):
            return ZERO, reach
        start = self.value(triplet.start, state) if triplet.start else reach.lower
        step = self.value(triplet.step, state) if triplet.step else ONE
        if triplet.stop:
            stop = self.value(triplet.stop, state)
        else:
            stop = reach.lower + self._use_size(reach) - 1
        count, first = trip_count(start, stop, step), start - reach.lower
        for end in (first, first + (count - 1) * step):
            self._check(end, reach, state, count > 0)
        return first, Reach(ONE, count, reach.stride * step)

    def _check(self, position: Column, reach: Reach, state: State, lanes: Column = YES) -> None:
        """Count the subscripts that leave their bounds, so that sample values can avoid them."""
        outside = (position < 0) & (not reach.floating)
        if not reach.size_name:
            outside = outside | (position >= reach.extent)
        if outside.any():
            self._log.strays += int(np.count_nonzero(outside & lanes & state.active))

    def _use_size(self, reach: Reach) -> Column:
        if reach.size_name and reach.extent.ndim == 0 and np.isfinite(reach.extent):
            self._log.sizes[reach.size_name] = int(reach.extent)
        return reach.extent

    def _intrinsic(self, intrinsic: ir.Intrinsic, state: State) -> Column:
        match intrinsic.name, intrinsic.arguments:
            case "size" | "lbound" | "ubound", (ir.Ref() as array, *rest):
                axis = self.value(rest[0], state) if rest else None
                return self._inquire(intrinsic.name, self.section(array, state).reaches, axis)
            case name, arguments if name in INTRINSICS:
                count, operation = INTRINSICS[name]
                if len(arguments) >= (count or 1):
                    return operation(*(self.value(a, state) for a in arguments[:count]))
        return UNKNOWN

    def _inquire(self, name: str, reaches: tuple[Reach, ...], axis: Column | None) -> Column:
        if axis is not None:
            if axis.ndim or not 1 <= axis <= len(reaches):
                return UNKNOWN
            reaches = (reaches[int(axis) - 1],)
        if name == "size":
            size = ONE
            for reach in reaches:
                size = size * self._use_size(reach)
            return size
        if axis is None:
            return UNKNOWN
        return reaches[0].lower + (self._use_size(reaches[0]) - 1 if name == "ubound" else 0)
