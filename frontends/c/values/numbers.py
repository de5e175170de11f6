"""Arithmetic as C does it. An integer wraps around only where its range shows that it can."""

import operator
import typing
from collections.abc import Callable
from typing import NamedTuple

from naraview.frontends import ir
from naraview.frontends.c.values.types import INT, LARGEST_SIZE, CType, common_type, promoted
from naraview.frontends.ir import Type
from naraview.frontends.source import Span

_LARGE_FACTOR = 2**31
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_RING: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
_BITWISE: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "&": ("iand", operator.and_),
    "|": ("ior", operator.or_),
    "^": ("ieor", operator.xor),
}


class Value(NamedTuple):
    """An unsigned value may lie outside its type's range until it is `settled`."""

    expr: ir.Expr
    type: CType
    low: int = 0
    high: int = 0

    @property
    def constant(self) -> int | None:
        expr = self.expr
        return int(expr.value) if isinstance(expr, ir.Constant) and _is_whole(expr) else None


def implied(span: Span) -> Span:
    """For a node that the source does not spell out."""
    return Span(span.file, span.start, span.end, False) if span.exact else span


def anything(expr: ir.Expr, type: CType) -> Value:
    if isinstance(expr, ir.Constant) and _is_whole(expr):
        return Value(expr, type, int(expr.value), int(expr.value))
    return Value(expr, type, *type.limits)


def constant(number: int, type: CType = INT, span: Span | None = None) -> Value:
    if type.kind == "integer":
        low = type.limits[0]
        number = (number - low) % _modulus(type) + low
    return Value(ir.Constant(number, Type.INTEGER, span), type, number, number)


def unknown(type: CType, span: Span, *reads: ir.Expr) -> Value:
    return anything(ir.Intrinsic("unknown", reads, type.ir_type, implied(span)), type)


def function(name: str, type: CType, span: Span, *operands: ir.Expr) -> Value:
    return anything(ir.Intrinsic(name, operands, type.ir_type, span), type)


def truth(test: ir.Expr) -> Value:
    return Value(test, INT, 0, 1)


def test_of(value: Value, span: Span) -> ir.Expr:
    if value.expr.type is Type.LOGICAL:
        return value.expr
    if value.constant is not None:
        return ir.Constant(bool(value.constant), Type.LOGICAL, span)
    return ir.Operation("/=", (settled(value, span).expr, constant(0).expr), Type.LOGICAL, span)


def negation(test: ir.Expr, span: Span) -> ir.Expr:
    if isinstance(test, ir.Constant):
        return ir.Constant(not test.value, Type.LOGICAL, span)
    return ir.Operation("not", (test,), Type.LOGICAL, span)


def numeric(value: Value, span: Span) -> Value:
    """A truth value as 1 or 0."""
    if value.expr.type is not Type.LOGICAL:
        return value
    if isinstance(value.expr, ir.Constant):
        return constant(int(value.expr.value), INT, span)
    cases = (constant(1).expr, constant(0).expr, value.expr)
    return Value(ir.Intrinsic("merge", cases, Type.INTEGER, implied(span)), INT, 0, 1)


def settled(value: Value, span: Span) -> Value:
    value = numeric(value, span)
    expr, type, low, high = value
    least, most = type.limits
    if type.kind != "integer" or least <= low <= high <= most or value.constant is not None:
        return value
    modulus = _modulus(type)
    wrapping = ir.Constant(modulus, Type.INTEGER)
    if type.unsigned and high <= most and low >= -modulus:
        return function("borrow", type, implied(span), expr, wrapping)
    return function("wrap", type, implied(span), expr, ir.Constant(least, Type.INTEGER), wrapping)


def as_offset(value: Value, span: Span) -> Value:
    """Addresses wrap as 64-bit integers do, so such a one needs no settling."""
    if value.type.bytes != 8:
        return settled(value, span)
    if (number := value.constant) is not None and number > LARGEST_SIZE:
        return constant(number, CType("integer", bytes=8))
    return value


def cast(value: Value, type: CType, span: Span) -> Value:
    if type.kind == "integer" and value.type.is_integer:
        return _as(value, type, span)
    if type.kind == "unknown" or (type.kind == "real" and type != value.type):
        return function(f"as {type.name}", type, span, settled(value, span).expr)
    return converted(value, type, span)


def converted(value: Value, type: CType, span: Span) -> Value:
    """As an assignment converts it."""
    if type.kind == "bool":
        return Value(test_of(value, span), type, 0, 1)
    if type.kind != "integer":
        return anything(settled(value, span).expr, type)
    if not value.type.is_integer:
        return function("int", type, implied(span), value.expr)
    value = settled(_as(value, type, span), span)
    return function("large", type, implied(span), value.expr) if _is_huge(value) else value


def binary(symbol: str, left: Value, right: Value, span: Span) -> Value:
    if symbol in ("<<", ">>"):
        return _shifted(symbol, left, settled(right, span), span)
    type = common_type(left.type, right.type)
    if type.kind != "integer":
        operands = (settled(left, span).expr, settled(right, span).expr)
        if symbol in _COMPARISONS:
            return _comparison(symbol, *operands, span)
        return anything(ir.Operation(_operator(symbol), operands, type.ir_type, span), type)
    left, right = _as(left, type, span), _as(right, type, span)
    if symbol in _RING:
        return _ring(symbol, left, right, span)
    left, right = settled(left, span), settled(right, span)
    first, second = left.constant, right.constant
    if symbol in _COMPARISONS:
        if first is not None and second is not None:
            return constant(int(_COMPARISONS[symbol](first, second)), INT, span)
        return _comparison(symbol, left.expr, right.expr, span)
    if symbol not in _BITWISE:
        return _divided(symbol, left, right, span)
    name, fold = _BITWISE[symbol]
    if first is not None and second is not None:
        return constant(fold(first, second), type, span)
    result = function(name, type, span, left.expr, right.expr)
    naturals = [each.high for each in (left, right) if each.low >= 0]
    if symbol == "&" and naturals:
        return result._replace(low=0, high=min(*naturals, result.high))
    if len(naturals) == 2:
        return result._replace(low=0, high=min((1 << max(naturals).bit_length()) - 1, result.high))
    return result


def unary(symbol: str, value: Value, span: Span) -> Value:
    if symbol == "!":
        return truth(negation(test_of(value, span), span))
    type = promoted(value.type)
    if type.kind != "integer":
        if symbol == "~":
            return anything(ir.Intrinsic("conjg", (value.expr,), type.ir_type, span), type)
        negated = ir.Operation("neg", (value.expr,), type.ir_type, span)
        return value if symbol == "+" else anything(negated, type)
    value = _as(value, type, span)
    if symbol == "+":
        return value
    if symbol == "~":
        return _ring("-", unary("-", value, implied(span)), constant(1, type), implied(span))
    if value.constant is not None:
        return constant(-value.constant, type, span)
    negated = ir.Operation("neg", (value.expr,), Type.INTEGER, span)
    return _bounded(negated, type, -value.high, -value.low)


def _is_whole(expr: ir.Constant) -> bool:
    return isinstance(expr.value, int)


def _modulus(type: CType) -> int:
    return 1 << 8 * (type.bytes or 8)


def _is_huge(value: Value) -> bool:
    return value.constant is not None and value.constant > LARGEST_SIZE // 2


def _as(value: Value, type: CType, span: Span) -> Value:
    """The same bits under an integer type."""
    if value.type is type and not type.unsigned and value.expr.type is Type.INTEGER:
        if type.limits[0] <= value.low <= value.high <= type.limits[1]:
            return value
    is_wider = (type.bytes or 0) > (value.type.bytes or 0)
    value = settled(value, span) if is_wider else numeric(value, span)
    if value.constant is not None:
        return constant(value.constant, type, value.expr.span)
    value = Value(value.expr, type, value.low, value.high)
    return value if type.unsigned else settled(value, span)


def _bounded(expr: ir.Expr, type: CType, low: int, high: int) -> Value:
    """A signed integer may not overflow, and a size is taken not to."""
    least, most = type.limits
    if not type.unsigned:
        low, high = min(max(low, least), most), max(min(high, most), least)
    elif type.bytes == 8:
        low, high = min(max(low, -most), most), min(high, most)
    return Value(expr, type, low, high)


def _ring(symbol: str, left: Value, right: Value, span: Span) -> Value:
    type, apply = left.type, _RING[symbol]
    if left.constant is not None and right.constant is not None:
        return constant(apply(left.constant, right.constant), type, span)
    if type.unsigned and type.bytes == 8:
        left, right = as_offset(left, span), as_offset(right, span)
        largest = max(abs(left.constant or 0), abs(right.constant or 0))
        if largest >= (_LARGE_FACTOR if symbol == "*" else LARGEST_SIZE // 4):
            return function(f"overflowing {symbol}", type, span, left.expr, right.expr)
    ends = [apply(a, b) for a in (left.low, left.high) for b in (right.low, right.high)]
    expr = ir.Operation(_operator(symbol), (left.expr, right.expr), Type.INTEGER, span)
    return _bounded(expr, type, min(ends), max(ends))


def _operator(symbol: str) -> ir.Operator:
    return typing.cast(ir.Operator, symbol.replace("!", "/"))


def _comparison(symbol: str, left: ir.Expr, right: ir.Expr, span: Span) -> Value:
    return truth(ir.Operation(_operator(symbol), (left, right), Type.LOGICAL, span))


def _divided(symbol: str, left: Value, right: Value, span: Span) -> Value:
    type, first, second = left.type, left.constant, right.constant
    if first is not None and second:
        whole = abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)
        return constant(whole if symbol == "/" else first - whole * second, type, span)
    operands, size = (left.expr, right.expr), max(left.high, -left.low)
    if symbol == "/":
        size //= max(right.low, 1)
        low = 0 if min(left.low, right.low) >= 0 else -size
        return _bounded(ir.Operation("/", operands, Type.INTEGER, span), type, low, size)
    size = min(size, max(right.high - 1, -right.low - 1, 0))
    rest = ir.Intrinsic("mod", operands, Type.INTEGER, span)
    return _bounded(rest, type, 0 if left.low >= 0 else -size, size)


def _shifted(symbol: str, value: Value, places: Value, span: Span) -> Value:
    type, count = promoted(value.type), places.constant
    if type.kind != "integer":
        return function(symbol, type, span, value.expr, places.expr)
    value = _as(value, type, span)
    if count is not None and 0 <= count < 8 * (type.bytes or 0):
        if value.constant is not None:
            number = value.constant
            return constant(number << count if symbol == "<<" else number >> count, type, span)
        factor = Value(ir.Constant(1 << count, Type.INTEGER), type, 1 << count, 1 << count)
        if symbol == "<<":
            return _ring("*", value, factor, implied(span))
        if type.unsigned or value.low >= 0:
            return _divided("/", settled(value, span), factor, implied(span))
    name = "shifta" if symbol == ">>" else f"shiftl {type.name}" if type.unsigned else "shiftl"
    return function(name, type, span, settled(value, span).expr, places.expr)
