"""The sizes that calls, and the rest of the program, plainly give to a routine."""

import operator
from functools import cached_property, lru_cache
from math import prod
from typing import NamedTuple

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.variables import constant_shape, is_dummy_of, is_global
from naraview.frontends import ir

MAX_WAYS = 16
MAX_DEPTH = 3
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Size(NamedTuple):
    number: int
    plus: str = ""
    """The name of a caller's variable, whose value is not known."""


class Way(NamedTuple):
    """One way to come to a routine."""

    call: ir.Call | None
    sizes: dict[ir.Symbol, Size]
    """Of integers. For a vector that is passed from COMMON, the elements that are left in it."""


class GivenSizes:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._ways: dict[tuple[ir.Routine, int], list[Way]] = {}
        self.ways_to = lru_cache(maxsize=64)(self._ways_to)  # each loop of a routine asks

    def _ways_to(self, routine: ir.Routine) -> list[Way]:
        lasting = {
            symbol: Size(number)
            for symbol in routine.symbols.values()
            if (number := self._lasting(symbol))
        }
        ways = [Way(call, lasting | sizes) for call, sizes in self._by_calls(routine, MAX_DEPTH)]
        return [Way(None, lasting)] * bool(lasting) + ways

    def most_elements(self, array: ir.Symbol, routine: ir.Routine) -> int:
        """Of a local array whose bounds are variables; 0 if no way to the routine shows them."""

        def length(ends: ir.Dimension, way: Way) -> int:
            low, high = (end and self._size(end, routine, way.sizes) for end in ends)
            is_known = low and high and not (low.plus or high.plus)
            return max(0, high.number - low.number + 1) if low and high and is_known else 0

        ways = self.ways_to(routine) or [Way(None, {})]
        return max(prod(length(ends, way) for ends in array.dimensions) for way in ways)

    @cached_property
    def constants(self) -> dict[str, int]:
        """The global integers that are set once, to a positive constant."""
        found: dict[str, list[ir.Expr | None]] = {}
        for routine in self._graph.routines:
            for symbol, values in _assigned(routine).items():
                if is_global(symbol):
                    known = found.setdefault(_key(symbol), [])
                    known += (each for each in values if each not in known)
        numbers = {key: _number(values[0]) for key, values in found.items() if len(values) == 1}
        return {key: number for key, number in numbers.items() if number > 0}

    def _lasting(self, symbol: ir.Symbol) -> int:
        if symbol.type is not ir.Type.INTEGER or symbol.dimensions:
            return 0
        return self.constants.get(_key(symbol), 0) if is_global(symbol) else _number(symbol.initial)

    def _by_calls(self, routine: ir.Routine, depth: int) -> list[Way]:
        if (routine, depth) not in self._ways:
            found: dict[object, Way] = {}
            for caller, call in self._graph.calls_to(routine) if depth else ():
                for _, outer in self._by_calls(caller, depth - 1) or [Way(call, {})]:
                    sizes = {
                        dummy: size
                        for dummy, actual in bind(call, routine).items()
                        if (size := self._given(dummy, actual, caller, outer))
                    }
                    found.setdefault(frozenset(sizes.items()), Way(call, sizes))
                if len(found) >= MAX_WAYS:
                    break
            self._ways[routine, depth] = [way for way in found.values() if way.sizes]
        return self._ways[routine, depth]

    def _given(
        self, dummy: ir.Symbol, actual: ir.Expr, caller: ir.Routine, outer: dict[ir.Symbol, Size]
    ) -> Size | None:
        if dummy.dimensions:
            return _left_in(actual, dummy) if isinstance(actual, ir.Ref) else None
        return self._size(actual, caller, outer) if dummy.type is ir.Type.INTEGER else None

    def _size(
        self, value: ir.Expr, caller: ir.Routine, outer: dict[ir.Symbol, Size]
    ) -> Size | None:
        match value:
            case ir.Constant(value=int(number)):
                return Size(number)
            case ir.Intrinsic(name="large", arguments=(constant,)):
                return self._size(constant, caller, outer)
            case ir.Ref(symbol, ()):
                values = _assigned(caller).get(symbol, ())
                if is_dummy_of(caller, symbol) and symbol in outer and not values:
                    return outer[symbol]
                number = (len(values) == 1 and _number(values[0])) or self._lasting(symbol)
                return Size(number) if number else Size(0, f"{caller.key} {symbol.name}")
            case ir.Operation(name, (left, right)) if name in _ARITHMETIC:
                ours, theirs = (self._size(each, caller, outer) for each in (left, right))
                if theirs and theirs.plus and name == "+":
                    ours, theirs = theirs, ours
                if ours and theirs and not (theirs.plus or (ours.plus and name == "*")):
                    return Size(_ARITHMETIC[name](ours.number, theirs.number), ours.plus)
        return None


def _left_in(actual: ir.Ref, dummy: ir.Symbol) -> Size | None:
    array = actual.symbol
    if not (array.placement and array.rules.has_common_blocks):
        return None
    shape, is_alike = constant_shape(array), array.element_bytes == dummy.element_bytes
    if not (shape and is_alike and len(shape) == len(dummy.dimensions) == 1):
        return None
    (lower, upper), start = shape[0], actual.subscripts[0]
    first = lower if actual.whole else _number(start) if isinstance(start, ir.Constant) else None
    return None if first is None or lower == upper else Size(upper - first + 1)


def _number(value: ir.Expr | None) -> int:
    return value.value if isinstance(value, ir.Constant) and type(value.value) is int else 0


def _key(symbol: ir.Symbol) -> str:
    return str(symbol.placement or (symbol.owner, symbol.name))


@lru_cache(maxsize=64)
def _assigned(routine: ir.Routine) -> dict[ir.Symbol, list[ir.Expr | None]]:
    """What its integers start as, and are given. None stands for input."""
    found: dict[ir.Symbol, list[ir.Expr | None]] = {
        symbol: [symbol.initial] for symbol in routine.symbols.values() if _number(symbol.initial)
    }
    for statement in ir.walk(routine.body):
        if isinstance(statement, ir.Assign):
            if statement.target.type is ir.Type.INTEGER and not statement.target.subscripts:
                found.setdefault(statement.target.symbol, []).append(statement.value)
        elif isinstance(statement, ir.Transfer):
            for ref in (each for each in statement.writes if isinstance(each, ir.Ref)):
                found.setdefault(ref.symbol, []).append(None)
    return found
