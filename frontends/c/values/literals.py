"""Numbers and characters as the source writes them."""

import re

from naraview.frontends import ir
from naraview.frontends.c.values import numbers
from naraview.frontends.c.values.numbers import Value
from naraview.frontends.c.values.types import CHAR, DOUBLE, FLOAT, INT, basic_type, integer
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

_WHOLE = re.compile(r"(0x[\da-f]{1,32}|0b[01]{1,64}|\d{1,40})([ul]*)")
_REALS = {"f": FLOAT, "l": basic_type("long", "double")}
_ESCAPES = dict(zip("abfnrtve", (7, 8, 12, 10, 13, 9, 11, 27), strict=True))
_CHARACTER = re.compile(r"'(?:([ -\[\]-~])|\\([0-7]{1,3})|\\x([\da-fA-F]{1,2})|\\(.))'")


def number(text: str, span: Span) -> Value:
    if len(text) < 10 and text.isdecimal() and (text[0] != "0" or len(text) == 1):  # as most are
        return Value(ir.Constant(value := int(text), ir.Type.INTEGER, span), INT, value, value)
    text = text.lower().replace("'", "")
    if text[0] in "+-":
        return numbers.unary(text[0], number(text[1:], span), span)
    try:
        if whole := _WHOLE.fullmatch(text):
            return _integer(whole[1], whole[2], span)
        digits = text.rstrip("fl")
        real = float.fromhex(digits) if digits.startswith("0x") else float(digits)
    except (ValueError, OverflowError):
        raise Unreadable(f"'{text[:40]}' is not a number", span) from None
    return Value(ir.Constant(real, ir.Type.REAL, span), _REALS.get(text[-1], DOUBLE))


def _integer(digits: str, suffix: str, span: Span) -> Value:
    is_decimal = digits[0] != "0"
    value = int(digits, 8) if digits.isdecimal() and not is_decimal else int(digits, 0)
    signs = (True,) if "u" in suffix else (False,) if is_decimal else (False, True)
    types = [integer(size, sign) for size in (4, 8)["l" in suffix :] for sign in signs]
    fitting = (type for type in types if value <= type.limits[1])
    return numbers.constant(value, next(fitting, integer(8, unsigned=True)), span)


def character(text: str, span: Span, is_unsigned: bool) -> Value:
    found = _CHARACTER.fullmatch(text)
    if found is None:
        return numbers.function(text, INT, span)
    plain, octal, hexadecimal, escape = found.groups()
    if octal or hexadecimal:
        code = int(octal, 8) if octal else int(hexadecimal, 16)
    else:
        code = ord(plain) if plain else _ESCAPES.get(escape, ord(escape))
    return numbers.constant(code, integer(1, is_unsigned), span)._replace(type=INT)


def string(text: str, span: Span) -> Value:
    """Nothing may write it, so it needs no storage."""
    return Value(ir.Constant(text, ir.Type.CHARACTER, span), CHAR.pointer)
