"""The values of constant expressions. Whatever is in doubt is left unfolded."""

import math
import operator
from collections.abc import Callable

from naraview.frontends.ir import Constant, Expr, Intrinsic, Operation, Type

Value = int | float | bool | str
_LARGEST = 2**127
_EXACT_IN_SINGLE = 2**24
_INTEGER_KINDS = ((1, 2), (2, 4), (4, 9), (8, 18), (16, 38))
_REAL_KINDS = ((4, 6, 37), (8, 15, 307), (10, 18, 4931), (16, 33, 4931))


def _divide(left: float, right: float) -> float:
    if isinstance(left, int) and isinstance(right, int):
        quotient = abs(left) // abs(right)
        return quotient if (left < 0) == (right < 0) else -quotient
    return left / right


def _power(base: float, exponent: float) -> float:
    if isinstance(base, int) and isinstance(exponent, int):
        if abs(exponent) > 127:
            raise OverflowError
        return int(base**exponent if exponent >= 0 else _divide(1, base**-exponent))
    return math.pow(base, exponent)


def _selected_real_kind(p: int = 0, r: int = 0) -> int | None:
    return next((kind for kind, digits, power in _REAL_KINDS if p <= digits and r <= power), None)


def _selected_int_kind(r: int) -> int | None:
    return next((kind for kind, power in _INTEGER_KINDS if r <= power), None)


_ARITHMETIC: dict[str, Callable[..., Value | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "**": _power,
    "neg": operator.neg,
    "abs": abs,
    "max": max,
    "min": min,
    "dble": float,
    "real": lambda value, kind=None: float(value),
}
_ON_INTEGERS: dict[str, Callable[..., Value | None]] = {
    "==": operator.eq,
    "/=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "and": operator.and_,
    "or": operator.or_,
    "eqv": operator.eq,
    "neqv": operator.ne,
    "not": operator.not_,
    "int": lambda value, kind=None: value,
    "mod": lambda left, right: left - right * _divide(left, right),
    "modulo": operator.mod,
    "merge": lambda chosen, other, mask: chosen if mask else other,
    "selected_real_kind": _selected_real_kind,
    "ieee_selected_real_kind": _selected_real_kind,
    "selected_int_kind": _selected_int_kind,
}


def fold(expression: Expr) -> Value | None:
    if isinstance(expression, Constant):
        return expression.value
    name: str
    if isinstance(expression, Operation):
        name, operands, keywords = expression.operator, expression.operands, None
    elif isinstance(expression, Intrinsic) and expression.name not in ("not", "and", "or"):
        name, operands, keywords = expression.name, expression.arguments, expression.keywords
    else:
        return None
    values = [fold(operand) for operand in operands]
    if all(isinstance(value, str) for value in values):
        return "".join(map(str, values)) if name == "//" else None
    function = _ARITHMETIC.get(name)
    if function is None and all(isinstance(value, int) for value in values):
        function = _ON_INTEGERS.get(name)
    if function is None or not all(isinstance(value, int | float) for value in values):
        return None
    named = {key: value for key, value in zip(keywords or (), values, strict=False) if key}
    try:
        result = function(*values[: len(values) - len(named)], **named)
    except (ArithmeticError, TypeError, ValueError):
        return None
    return None if isinstance(result, int) and abs(result) > _LARGEST else result


def integer_value(expression: Expr) -> int | None:
    value = fold(expression)
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def folded(expression: Expr) -> Expr:
    """An integer expression as a constant, if it is one."""
    if isinstance(expression, Constant) or (value := integer_value(expression)) is None:
        return expression
    return Constant(value, Type.INTEGER, expression.span)


def converted(expression: Expr, to: Type, length: int | None) -> Constant | None:
    """The constant that a variable of a type holds once it is given the expression's value."""
    value = fold(expression)
    if isinstance(value, str):
        fitted = value if length is None or length > 10_000 else value[:length].ljust(length)
        return Constant(fitted, to) if to is Type.CHARACTER else None
    if value is None or isinstance(value, bool):
        return Constant(value, to) if value is not None and to is Type.LOGICAL else None
    if to is Type.REAL:
        return Constant(float(value), to)
    # Precision decides how a computed real is truncated, so only a small literal is trusted.
    exact = isinstance(value, int) or (
        isinstance(expression, Constant) and abs(value) < _EXACT_IN_SINGLE and value.is_integer()
    )
    return Constant(int(value), to) if to is Type.INTEGER and exact else None
