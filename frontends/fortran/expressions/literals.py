"""Literal constants."""

import re

from naraview.frontends.fortran.expressions.cursor import Cursor
from naraview.frontends.fortran.expressions.folding import fold
from naraview.frontends.fortran.expressions.type_specs import named_type
from naraview.frontends.fortran.names.entities import DOUBLE, INTEGER, LOGICAL, REAL, Variable
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.lines import Fragment, closing
from naraview.frontends.ir import Constant, Expr, Intrinsic, Triplet, Type
from naraview.frontends.reading import Unreadable

_BASES = {"b": 2, "o": 8, "z": 16, "x": 16}
_MAX_DIGITS = 40
_TYPE = re.compile(r"[a-z][\w$]*(?:\*\d+)?")


def literal(parser: Cursor) -> Expr | None:
    """Take the literal at the cursor, if there is one."""
    first = parser.position
    token = parser.tokens[first]
    if token == "''" or parser.tokens[first + 1] == "''":
        return _quoted(parser)
    value: int | float
    if token[0].isdigit() or (token[0] == "." and token[1:2].isdigit()):
        digits = token.partition("_")[0]
        if digits.isdigit() and len(digits) > _MAX_DIGITS:
            raise Unreadable("an integer is too large")
        if digits.isdigit():
            value, found = int(digits), Type.INTEGER
        else:
            value, found = float(digits.replace("d", "e").replace("q", "e")), Type.REAL
    elif token.startswith((".true.", ".false.")):
        value, found = token[1] == "t", Type.LOGICAL
    else:
        return None
    parser.position += 1
    return Constant(value, found, parser.span(first))


def _quoted(parser: Cursor) -> Expr | None:
    first = parser.position
    prefix = parser.tokens[first]
    if prefix != "''" and prefix not in _BASES and not prefix.endswith("_"):
        return None
    parser.position += prefix != "''"
    text = parser.take_string()
    if prefix == "''" and parser.tokens[parser.position] in _BASES:
        prefix = parser.take_name()
    if prefix not in _BASES:
        return with_substring(parser, Constant(text, Type.CHARACTER, parser.span(first)), first)
    try:
        bits = int(text, _BASES[prefix])
    except ValueError as error:
        raise Unreadable(f"'{text}' is not a number in base {_BASES[prefix]}") from error
    span = parser.span(first)
    value = Constant(bits, Type.INTEGER, span)
    # The kind that takes it decides whether a high bit is a sign.
    return value if bits < 2**31 else Intrinsic("bits", (value,), Type.INTEGER, span)


def with_substring(parser: Cursor, string: Expr, first: int) -> Expr:
    """A character constant, or the part of it that follows."""
    if parser.tokens[parser.position] != "(" or string.type is not Type.CHARACTER:
        return string
    ends = expressions_in(parser.arguments()[0])
    return Intrinsic("substring", (string, *ends), Type.CHARACTER, parser.span(first))


def expressions_in(subscripts: list[Expr | Triplet]) -> list[Expr]:
    found: list[Expr] = []
    for each in subscripts:
        if isinstance(each, Triplet):
            found += filter(None, (each.start, each.stop, each.step))
        else:
            found.append(each)
    return found


def constructor_type(parser: Cursor) -> tuple[Type | None, list[Expr]]:
    """Take the `character(n) ::` that may open an array constructor: its type, and any length."""
    if "::" not in parser.fragment.code:
        return None, []
    rest = parser.remainder()
    found = _TYPE.match(rest.code)
    end = found.end() if found else 0
    end = closing(rest.code, end) + 1 if rest.code.startswith("(", end) else end
    if not (found and rest.code.startswith("::", end)):
        return None, []
    parser.skip_to(rest.cut(end + 2))
    texts: list[Fragment] = []
    spec = named_type(rest.cut(0, end), parser.scope, texts.append)
    values = (type(parser)(text, parser.scope).expression() for text in texts if text.code != "*")
    return spec.type, [
        value for value in values if fold(value) is None and spec.type is Type.CHARACTER
    ]


def kind_of(token: str, scope: Scope) -> int | None:
    """The kind of a literal or of a declared name."""
    if isinstance(variable := scope.search(token), Variable):
        return scope.spec_of(variable).kind
    if token != "''" and not re.match(r"\.?\d|\.true\.|\.false\.", token):
        return None
    digits, _, kind = token.partition("_")
    spec = LOGICAL if digits[1:2] in ("t", "f") else DOUBLE if "d" in digits else REAL
    spec = INTEGER if digits.isdigit() else spec
    if not kind:
        return 1 if token == "''" else 16 if "q" in digits else scope.kinds.of(spec).kind
    named = scope.search(kind)
    value = named.initial if isinstance(named, Variable) and named.role == "constant" else None
    number = str(value.value) if isinstance(value, Constant) else kind
    if not number.isdigit() or len(number) > 2:
        return None
    return scope.kinds.of(spec._replace(kind=int(number), text="")).kind
