"""Integer and logical arithmetic on columns, one item a lane, in which NaN means unknown.

Floats hold integers exactly up to 2**53, and carry "unknown" through every operation for free.
A column with no dimensions has one value for all lanes.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]
LARGEST = 2.0**53


def uniform(value: float) -> Column:
    return np.asarray(value, dtype=np.float64)


UNKNOWN, ZERO, ONE = uniform(np.nan), uniform(0), uniform(1)
NO, YES = np.asarray(False), np.asarray(True)


def take(column: Column, rows: Column) -> Column:
    return column[rows] if column.ndim else column


def spread(column: Column, width: int) -> Column:
    return column if column.ndim else np.broadcast_to(column, width)


def choose(mask: Column, chosen: Column, other: Column) -> Column:
    """`np.where` that keeps a uniform column uniform."""
    if mask.ndim == 0:
        return chosen if mask else other
    return np.where(mask, chosen, other)


def exact(column: Column) -> Column:
    """Overflow and division by zero give unknown values."""
    return choose(np.abs(column) < LARGEST, column, UNKNOWN)


def same(left: Column, right: Column) -> Column:
    return np.asarray((left == right) | (np.isnan(left) & np.isnan(right)))


def trip_count(start: Column, stop: Column, step: Column) -> Column:
    """No program may have a step of zero, so that gives no trip."""
    return choose(step == 0, ZERO, np.maximum(exact(np.floor((stop - start) / step)) + 1, 0))


def _strict(operation: Callable[..., Column]) -> Callable[..., Column]:
    """An operation that would lose a NaN, made to keep it."""
    return lambda *operands: choose(np.isnan(sum(operands)), UNKNOWN, 1.0 * operation(*operands))


def _bitwise(operation: Callable[..., Column]) -> Callable[..., Column]:
    return _strict(lambda *operands: operation(*(o.astype(np.int64) for o in operands)))


def _merge(chosen: Column, other: Column, mask: Column) -> Column:
    return choose((mask == 1) | (chosen == other), chosen, choose(mask == 0, other, UNKNOWN))


OPERATIONS: dict[str, Callable[..., Column]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: exact(np.trunc(a / b)),
    "**": _strict(lambda a, b: exact(np.trunc(a**b))),
    "neg": np.negative,
    "paren": np.positive,
    "==": _strict(np.equal),
    "/=": _strict(np.not_equal),
    "<": _strict(np.less),
    "<=": _strict(np.less_equal),
    ">": _strict(np.greater),
    ">=": _strict(np.greater_equal),
    "eqv": _strict(np.equal),
    "neqv": _strict(np.not_equal),
    "not": _strict(lambda a: a == 0),
    "and": lambda a, b: choose((a == 0) | (b == 0), ZERO, a * b * 0 + 1),
    "or": lambda a, b: choose((abs(a) > 0) | (abs(b) > 0), ONE, a * b * 0),
}

# Each with the number of arguments that it uses: a `kind` after those is dropped.
INTRINSICS: dict[str, tuple[int | None, Callable[..., Column]]] = {
    "row": (1, np.positive),
    "wrap": (3, lambda a, low, modulus: exact(a - modulus * np.floor((a - low) / modulus))),
    "borrow": (2, lambda a, modulus: exact(a + modulus * (a < 0))),
    "abs": (1, np.abs),
    "int": (1, np.trunc),
    "ichar": (1, np.positive),
    "iachar": (1, np.positive),
    "min": (None, lambda *operands: reduce(np.minimum, operands)),
    "max": (None, lambda *operands: reduce(np.maximum, operands)),
    "mod": (2, np.fmod),
    "modulo": (2, np.mod),
    "dim": (2, lambda a, b: np.maximum(a - b, 0)),
    "sign": (2, _strict(lambda a, b: np.where(b < 0, -abs(a), abs(a)))),
    "merge": (3, _merge),
    "iand": (2, _bitwise(np.bitwise_and)),
    "ior": (2, _bitwise(np.bitwise_or)),
    "ieor": (2, _bitwise(np.bitwise_xor)),
    "ishft": (2, lambda a, b: choose(a >= 0, exact(np.floor(a * 2**b)), UNKNOWN)),
    "shiftl": (2, lambda a, b: exact(a * 2**b)),
    "shifta": (2, lambda a, b: np.floor(a / 2**b)),
    "btest": (2, lambda a, b: np.floor(a / 2**b) % 2),
}
INQUIRIES = frozenset(
    {"size", "shape", "lbound", "ubound", "len", "kind", "present", "allocated", "associated"}
    | {"epsilon", "huge", "tiny", "digits", "radix", "minexponent", "maxexponent", "precision"}
)
"""Intrinsics that ask about their first argument without reading it."""
