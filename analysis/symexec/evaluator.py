"""Evaluates expressions symbolically, and notes what they read."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from naraview.analysis.accesses.places import Place, Range
from naraview.analysis.accesses.records import Bounds, State
from naraview.analysis.idioms.ranks import ARRAY_MAKERS, may_be_array
from naraview.analysis.symbolic import arithmetic
from naraview.analysis.symbolic.arithmetic import flag, maximum, truth
from naraview.analysis.symbolic.atoms import Term, is_tracked, term
from naraview.analysis.symbolic.formulas import Formula, all_of, any_of
from naraview.analysis.symbolic.polynomials import ONE, ZERO, Poly, number
from naraview.analysis.symbolic.powers import power
from naraview.analysis.symexec.operators import (
    COMPARISONS,
    are_equal,
    integer_function,
    integer_result,
    is_at_most,
    is_below,
    is_letter,
    modulo,
    stored_literal,
)
from naraview.analysis.symexec.scope import Scope, hidden
from naraview.analysis.symexec.wrapping import wrapped
from naraview.analysis.variables import (
    can_reshape,
    constant_element,
    constant_value,
    inherited_rank,
)
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait, Type

_ORDERED = (Type.INTEGER, Type.REAL)
_OF_C = frozenset(("unknown", "row", "wrap", "borrow"))
_INQUIRIES = frozenset(
    """allocated associated bit_size digits epsilon huge is_contiguous kind lbound len maxexponent
    minexponent new_line precision present radix range rank shape size sizeof storage_size tiny
    ubound""".split()  # noqa: SIM905
)


class Evaluator:
    """By itself it only gives values; a subclass records accesses and follows calls."""

    def __init__(self, scope: Scope, state: State) -> None:
        self.scope = scope
        self.state = state
        self.certain = True
        """False within an operand that the compiler is free to skip."""

    def note_read(self, place: Place, update: str | None = None) -> None:
        """Called for each variable that is read."""

    def note_shape_read(self, place: Place) -> None:
        """Called where the bounds of an allocatable or a pointer are used."""

    def call(self, call: ir.Call) -> Poly:
        return hidden(self.state, call.name, call.span.line)

    def visit(self, expression: ir.Expr) -> None:
        """Evaluate for the effects alone."""
        pending = [expression]
        while pending:
            expression = pending.pop()
            if isinstance(expression, ir.Ref):
                if expression.symbol not in self.state.values:
                    self.note_read(self.place(expression), self.scope.updates.get(expression))
            elif isinstance(expression, ir.Operation) and expression.type is not Type.LOGICAL:
                pending += expression.operands[::-1]
            elif not isinstance(expression, ir.Constant):
                self.value(expression)

    def value(self, expression: ir.Expr) -> Poly:
        """An integer's value. Of any other type, something equal only for equal values."""
        if isinstance(expression, ir.Ref):
            return self._read(expression)
        if isinstance(expression, ir.Constant):
            if isinstance(expression.value, int) and expression.type is not Type.REAL:
                return number(int(expression.value))
            if is_letter(expression):
                return self.letter(expression)
            if isinstance(expression.value, float) and expression.value % 1 and expression.span:
                return term(("rounded", expression.value, expression.span.text))  # 0.1 is not 0.1d0
            return term(("constant", expression.value))
        if isinstance(expression, ir.Operation):
            if expression.type is Type.LOGICAL:
                return flag(self.test(expression))
            return self._operate(expression)
        if isinstance(expression, ir.Intrinsic):
            return self._intrinsic(expression)
        if isinstance(expression, ir.Call):
            return self.call(expression)
        if isinstance(expression, ir.ImpliedDo):
            self.over(expression.counter, lambda: list(map(self.visit, expression.items)))
        return hidden(self.state, "a list")

    def integer(self, expression: ir.Expr) -> Poly:
        """The value as an integer, to which another type would be converted."""
        value = self.value(expression)
        return value if expression.type is Type.INTEGER else term("int", value)

    def letter(self, expression: ir.Expr) -> Poly:
        """The code of a text's first character."""
        if isinstance(expression, ir.Constant) and isinstance(expression.value, str):
            return number(ord(expression.value.ljust(1)[0]))
        value = self.value(expression)
        return value if is_letter(expression) else term("first letter", value)

    def converted(self, expression: ir.Expr, target: Symbol) -> Poly:
        """The value that a tracked variable takes from an expression."""
        if target.type is Type.CHARACTER:
            return self.letter(expression)
        if target.type is expression.type:
            return self.value(expression)
        return term(("as", target.type), self.value(expression))

    def test(self, expression: ir.Expr) -> Formula:
        if not isinstance(expression, ir.Operation):
            return truth(self.value(expression))
        operator, operands = expression.operator, expression.operands
        if operator in ("not", "paren"):
            inner = self.test(operands[0])
            return inner.negation if operator == "not" else inner
        if operator in ("and", "or"):
            certain, self.certain = self.certain, False
            tests = [self.test(operand) for operand in operands]
            self.certain = certain
            return all_of(tests) if operator == "and" else any_of(tests)
        values = [self.value(operand) for operand in operands]
        are_numbers = all(operand.type is Type.INTEGER for operand in operands)
        if operator in COMPARISONS and (are_numbers or all(map(is_letter, operands))):
            return COMPARISONS[operator](*values)
        if operator in ("==", "/="):
            texts = [each.value for each in operands if isinstance(each, ir.Constant)]
            if all(isinstance(each, str) and each.isascii() for each in texts) and len(texts) == 2:
                values = [ZERO, number(len({str(each).rstrip(" ") for each in texts}) - 1)]
            same = truth(are_equal(*values))
            return same if operator == "==" else same.negation
        if operator in COMPARISONS and all(each.type in _ORDERED for each in operands):
            compare = is_at_most if operator.endswith("=") else is_below
            return truth(compare(*(values if operator[0] == "<" else values[::-1])))
        return truth(term(operator, *values))

    def _read(self, ref: ir.Ref) -> Poly:
        symbol = ref.symbol
        if symbol in self.state.values:
            return self.state.values[symbol]
        place = self.place(ref)
        self.note_read(place, self.scope.updates.get(ref))
        return self.contents(place)

    def contents(self, place: Place) -> Poly:
        symbol = place.symbol
        if place.partial or symbol.type is Type.DERIVED or (place.subscripts and place.ranges):
            return hidden(self.state, symbol.name)
        if Trait.CONSTANT in symbol.traits and isinstance(given := symbol.initial, ir.Constant):
            held = self.value(given) if is_tracked(symbol) else stored_literal(given, symbol)
            if held is not None:
                return held
        if Trait.CONSTANT in symbol.traits and len(place.starts) == 1:
            if item := constant_element(symbol, place.starts[0].constant):
                return self.value(item)
        return self.scope.load(self.state, symbol, place.starts)

    def _operate(self, operation: ir.Operation) -> Poly:
        operator = operation.operator
        values = [self.value(operand) for operand in operation.operands]
        if operator == "paren":
            return values[0]
        result = integer_result(operator, *values) if operation.type is Type.INTEGER else None
        return term((operator, operation.type), *values) if result is None else result

    def _intrinsic(self, call: ir.Intrinsic) -> Poly:
        name, arguments = call.name, call.arguments
        if name in _OF_C:
            return self._of_c(call, [self.value(argument) for argument in arguments])
        is_in_order = call.keywords[:1] not in (("dim",), ("kind",))
        if name in _INQUIRIES and is_in_order and arguments and isinstance(arguments[0], ir.Ref):
            return self._inquire(call, arguments[0])
        certain, self.certain = self.certain, self.certain and name != "merge"
        values = [self.value(argument) for argument in arguments]
        self.certain = certain
        if call.type is Type.INTEGER and values and not any(call.keywords):
            if name == "merge":
                return arithmetic.choice(truth(values[2]), values[0], values[1])
            if name in ("ichar", "iachar") and is_letter(arguments[0]):
                return values[0]
            if name.startswith("shiftl") and values[0] == ONE and call.span.file.language == "c":
                return power(values[1])  # Fortran's may shift the bit out
            if all(argument.type is Type.INTEGER for argument in arguments):
                result = integer_function(name, values)
                if result is not None:
                    return result
        if name == "btest" and not any(call.keywords) and values[-1].constant in range(31):
            bit = 1 << values[-1].offset
            return flag(arithmetic.at_least(modulo(values[0], 2 * bit), bit))
        is_complex = call.type is Type.COMPLEX and all(a.type is not call.type for a in arguments)
        if (name in ARRAY_MAKERS and not is_complex) or call.type is Type.DERIVED:
            return hidden(self.state, "an array value")
        return term(("function", name, call.keywords), *values)

    def _of_c(self, call: ir.Intrinsic, values: list[Poly]) -> Poly:
        if call.name == "unknown":
            return hidden(self.state, " ".join(call.span.text.split())[:40], call.span.line)
        return ZERO if call.name == "row" else wrapped(self.state.condition, *values)

    def _inquire(self, call: ir.Intrinsic, subject: ir.Ref) -> Poly:
        """These look at a variable's shape or kind, never at its elements."""
        place = self.place(subject)
        self.note_shape_read(place)
        others = [self.value(argument) for argument in call.arguments[1:]]
        if call.name == "present":
            return self.scope.input(place.symbol, ("present", 0))
        symbol = place.symbol
        if call.name == "allocated":
            holder = place.starts[: inherited_rank(symbol)]
            return term(
                "allocated", self.scope.load(self.state, self.scope.parts.shape_of(symbol), holder)
            )
        if call.name == "len" and symbol.storage is ir.Storage.DUMMY:
            if not (place.partial or symbol.parent or can_reshape(symbol)):
                return self.scope.input(symbol, ("len", 0))
        if call.name not in ("size", "lbound", "ubound") or "kind" in call.keywords:
            return hidden(self.state, call.name)
        picks = (s for s in subject.subscripts if not isinstance(s, ir.Triplet))
        ranges = [] if may_be_array(*picks) else place.ranges
        if others:
            dimension = others[0].constant
            ranges = ranges[dimension - 1 : dimension] if dimension else []
        lasts = [last for chosen in ranges if (last := chosen.last) is not None]
        if not ranges or len(lasts) < len(ranges) or (call.name != "size" and not others):
            return hidden(self.state, call.name)
        size = reduce(Poly.__mul__, [maximum(last + 1, ZERO) for last in lasts])
        if call.name == "size":
            return size
        if not subject.whole:
            return ONE if call.name == "lbound" else size
        start, is_filled = ranges[0].start, arithmetic.at_least(lasts[0])
        if call.name == "lbound":
            return arithmetic.choice(is_filled, start, ONE)
        return arithmetic.choice(is_filled, start + lasts[0], ZERO)

    def over(self, counter: ir.Counter, action: Callable[[], object]) -> None:
        """Do something once for all the values of an implied loop's index."""
        outer, index = self.state, counter.index.symbol
        count, value, limits = self.range(counter).counted()
        self.state = outer.fork(limits)
        self.state.counts += (count,)
        self.state.values = outer.values | {index: value}
        action()
        inner, self.state = self.state, outer
        if changed := inner.versions.differences(outer.versions):
            self.scope.stamp(outer, changed, {})

    def range(self, counter: ir.Counter) -> Range:
        start, stop = self.integer(counter.start), self.integer(counter.stop)
        return Range(start, stop, self.integer(counter.step) if counter.step else ONE)

    def place(self, ref: ir.Ref) -> Place:
        if ref.part is None:
            return self._elements(ref)
        ends = [self.integer(expression) for expression in ref.part]
        # Through an associate name, the two may be ends of different substrings.
        is_known = len(ends) == 2 and ref.span.exact and not ref.vague
        is_known &= ref.symbol.type in (Type.CHARACTER, Type.COMPLEX)
        return self._elements(ref)._replace(partial=True, part=Range(*ends) if is_known else None)

    def _elements(self, ref: ir.Ref) -> Place:
        symbol = ref.symbol
        if not ref.subscripts:
            return Place(symbol, (), (), ref.span, vague=ref.vague)
        given = [None if isinstance(s, ir.Triplet) else self.integer(s) for s in ref.subscripts]
        bounds = self.bounds(symbol, given)
        subscripts = [
            self._section(written, bound) if isinstance(written, ir.Triplet) else value or ZERO
            for written, value, bound in zip(ref.subscripts, given, bounds, strict=True)
        ]
        return Place(symbol, tuple(subscripts), bounds, ref.span, False, ref.spills, ref.vague)

    def _section(self, triplet: ir.Triplet, bounds: Bounds) -> Range:
        return Range(
            self.integer(triplet.start) if triplet.start else bounds.lower,
            self.integer(triplet.stop) if triplet.stop else bounds.upper,
            self.integer(triplet.step) if triplet.step else ONE,
        )

    def bounds(
        self, symbol: Symbol, subscripts: list[Poly | None] | None = None
    ) -> tuple[Bounds, ...]:
        """`subscripts` pick the structure, where the array is a component of one of many."""
        if (known := self.scope.declared_bounds.get(symbol)) is not None:
            return known
        inherited = inherited_rank(symbol)
        outer = self.bounds(symbol.parent, subscripts) if symbol.parent else ()
        if len(symbol.dimensions) <= inherited:
            return outer[: len(symbol.dimensions)]
        if can_reshape(symbol):
            holder = (subscripts or [None] * inherited)[:inherited]
            picked = [hidden(self.state, symbol.name) if s is None else s for s in holder]
            return outer + self._current_bounds(symbol, picked)
        bounds = outer + Evaluator(self.scope, State()).declared(symbol)
        if symbol.parent is None:
            self.scope.declared_bounds[symbol] = bounds
        return bounds

    def declared(self, symbol: Symbol) -> tuple[Bounds, ...]:
        """The bounds of the symbol's own dimensions, if they are worked out in this state."""

        def evaluate(bound: ir.Expr | None, end: str, axis: int) -> Poly:
            is_own = symbol.owner == self.scope.routine.key and symbol.parent is None
            if bound is None or not (is_own or constant_value(bound) is not None):
                return self.scope.input(symbol, (end, axis))
            return self.integer(bound)

        bounds = []
        for axis, (lower, upper) in enumerate(symbol.dimensions):
            if axis >= inherited_rank(symbol):
                start = ONE if lower is None else evaluate(lower, "lower", axis)
                is_open = upper is None and Trait.ASSUMED_SIZE in symbol.traits
                bounds.append(Bounds(start, None if is_open else evaluate(upper, "upper", axis)))
        return tuple(bounds)

    def _current_bounds(self, symbol: Symbol, picked: list[Poly]) -> tuple[Bounds, ...]:
        shape = self.scope.value(self.state, self.scope.parts.shape_of(symbol))
        if isinstance(made := shape.atom, Term) and made.operator == "shape" and not picked:
            return tuple(map(Bounds, made.arguments[::2], made.arguments[1::2]))
        is_as_on_entry = not picked and shape == self.scope.input(self.scope.parts.shape_of(symbol))

        def bound(end: str, axis: int) -> Poly:
            if is_as_on_entry:
                return self.scope.input(symbol, (end, axis))
            return term(("bound", end, axis), shape, *picked)

        axes = range(inherited_rank(symbol), len(symbol.dimensions))
        return tuple(Bounds(bound("lower", axis), bound("upper", axis)) for axis in axes)
