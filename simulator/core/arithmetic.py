"""Arithmetic on 64-bit integers and floats. A result that does not fit is an error."""

import math

from naraview.simulator.core import layout as op
from naraview.simulator.core.jit import called, inlined
from naraview.simulator.core.layout import (
    FALSE,
    FLOAT,
    INTEGER,
    LARGE,
    NO_RESULT,
    NOT_A_NUMBER,
    OVERFLOW,
    SMALL,
    TAG_BITS,
    TRUE,
    ZERO_DIVISOR,
    State,
    Words,
)
from naraview.simulator.core.tagged_words import (
    boxed_bits,
    boxed_float,
    float_bits,
    halves,
    pointer,
    tag_of,
)

LARGEST = 2**63 - 1
SMALLEST = -(2**63)


@inlined
def calculate(s: State, heap: Words, function: int, left: int, right: int) -> int:
    """The result, or a word that says why there is none. One operand is given twice."""
    if tag_of(left | right) == INTEGER:
        return _on_integers(s, heap, function, left >> TAG_BITS, right >> TAG_BITS)
    return _on_boxes(s, heap, function, left, right)


@called
def _on_boxes(s: State, heap: Words, function: int, left: int, right: int) -> int:
    for word in (left, right):
        if tag_of(word) != INTEGER and tag_of(word) != LARGE and tag_of(word) != FLOAT:
            return NOT_A_NUMBER
    if tag_of(left) == FLOAT or tag_of(right) == FLOAT:
        return _on_floats(s, heap, function, _real(heap, left), _real(heap, right))
    return _on_integers(s, heap, function, _whole(heap, left), _whole(heap, right))


@inlined
def _whole(heap: Words, word: int) -> int:
    return word >> TAG_BITS if tag_of(word) == INTEGER else boxed_bits(heap, word)


@inlined
def _real(heap: Words, word: int) -> float:
    return boxed_float(heap, word) if tag_of(word) == FLOAT else float(_whole(heap, word))


@inlined
def _box(s: State, heap: Words, tag: int, bits: int) -> int:
    heap[s.heap_top], heap[s.heap_top + 1] = halves(bits)
    s.heap_top += 2
    return pointer(tag, s.unit, s.heap_top - 2)


@inlined
def _integer(s: State, heap: Words, value: int) -> int:
    return value << TAG_BITS if -SMALL <= value < SMALL else _box(s, heap, LARGE, value)


@inlined
def _comparison(function: int, below: bool, above: bool) -> int:
    # For lt, le, gt, ge, eq and ne, from the right: whether it holds above, at and below.
    table = 0b101_010_110_100_011_001
    return TRUE if table >> 3 * function + 1 - int(below) + int(above) & 1 else FALSE


@inlined
def _quotient(x: int, y: int) -> int:
    """Truncated towards zero."""
    return x // y + int((x < 0) != (y < 0) and x % y != 0)


@inlined
def _product_overflows(x: int, y: int) -> bool:
    if abs(float(x) * float(y)) < 9e18:
        return False
    if (x < 0) != (y < 0):
        return min(x, y) < _quotient(SMALLEST, max(x, y))
    return min(x, y) == SMALLEST or abs(x) > LARGEST // abs(y)


@inlined
def _on_integers(s: State, heap: Words, function: int, x: int, y: int) -> int:
    if function <= op.NE:
        return _comparison(function, x < y, x > y)
    if function == op.ADD:
        if x > LARGEST - max(y, 0) or x < SMALLEST - min(y, 0):
            return OVERFLOW
        value = x + y
    elif function == op.SUB:
        if x > LARGEST + min(y, 0) or x < SMALLEST + max(y, 0):
            return OVERFLOW
        value = x - y
    elif function == op.MUL:
        if _product_overflows(x, y):
            return OVERFLOW
        value = x * y
    elif function == op.MOD or function == op.REM:
        if y == 0:
            return ZERO_DIVISOR
        value = 0 if y == -1 else x % y
        if function == op.REM and value and (x < 0) != (y < 0):
            value -= y
    else:
        return _rarer(s, heap, function, x, y)
    return _integer(s, heap, value)


@called
def _rarer(s: State, heap: Words, function: int, x: int, y: int) -> int:
    if function == op.DIV or function == op.QUOT:
        if y == 0 or (x == SMALLEST and y == -1):
            return OVERFLOW if y else ZERO_DIVISOR
        x = _quotient(x, y)
    elif function == op.SHL or function == op.SHR:
        if y < 0:
            return NO_RESULT
        if function == op.SHL and x and (y > 63 or not SMALLEST >> y <= x <= LARGEST >> y):
            return OVERFLOW
        x = x << min(y, 63) if function == op.SHL else x >> min(y, 63)
    elif function == op.NEG or (function == op.ABS and x < 0):
        if x == SMALLEST:
            return OVERFLOW
        x = -x
    elif function == op.MIN or function == op.MAX:
        x = min(x, y) if function == op.MIN else max(x, y)
    elif function == op.AND or function == op.OR:
        x = x & y if function == op.AND else x | y
    elif function == op.XOR or function == op.COMPLEMENT:
        x = x ^ y if function == op.XOR else ~x
    elif function >= op.TO_FLOAT:
        return _on_floats(s, heap, function, float(x), float(y))
    return _integer(s, heap, x)


@called
def _on_floats(s: State, heap: Words, function: int, x: float, y: float) -> int:
    if function <= op.NE:
        return _comparison(function, x < y, x > y)
    if function == op.TO_INTEGER:
        return _integer(s, heap, int(x)) if -(2.0**63) <= x < 2.0**63 else OVERFLOW
    if op.QUOT <= function <= op.COMPLEMENT or (function == op.SQRT and x < 0):
        return NO_RESULT
    if function == op.DIV and y == 0:
        return ZERO_DIVISOR
    if function == op.ADD or function == op.SUB:
        x = x + y if function == op.ADD else x - y
    elif function == op.MUL or function == op.DIV:
        x = x * y if function == op.MUL else x / y
    elif function == op.MIN or function == op.MAX:
        x = min(x, y) if function == op.MIN else max(x, y)
    elif function == op.NEG or function == op.ABS:
        x = -x if function == op.NEG else abs(x)
    elif function == op.SQRT:
        x = math.sqrt(x)
    return OVERFLOW if math.isinf(x) else _box(s, heap, FLOAT, float_bits(x))
