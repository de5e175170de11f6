"""Tokens to terms, by operator precedence."""

import math
from itertools import count

from naraview.frontends.fleng.operators import ARGUMENT_PRIORITY, INFIX, PREFIX, TERM_PRIORITY
from naraview.frontends.fleng.terms import (
    LARGEST_INTEGER,
    NIL,
    SMALLEST_INTEGER,
    List,
    Number,
    SourceError,
    String,
    Structure,
    Term,
    Variable,
    error_at,
)
from naraview.frontends.fleng.tokens import Token, is_variable, unescape
from naraview.frontends.source import Span

MAX_DEPTH = 120
MAX_ARITY = 255
_NUMBERS = ("integer", "float", "code", "radix")
_SURPRISES = {
    "eof": "the text ends inside a clause; a clause ends with a full stop",
    "unclosed": "this comment is never closed",
    "'": "this quote is not closed on its line",
    '"': "this string is not closed on its line",
    "{": "vectors ({...}) are not supported; use a list or a structure",
}


def parse(tokens: list[Token]) -> Term:
    """The term of one sentence. `a, b, c` is one structure of three arguments."""
    parser = _Parser(tokens)
    term = parser.term(TERM_PRIORITY, depth=0)
    if parser.next.kind != "end":
        raise parser.unexpected("an operator, a comma or a full stop")
    return term


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.position = 0
        taken = {token.text for token in tokens}
        self.anonymous = (name for number in count(1) if (name := f"_{number}") not in taken)

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, mark: str) -> bool:
        found = self.next.text == mark
        self.position += found
        return found

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.unexpected(f"'{mark}'")

    def unexpected(self, wanted: str) -> SourceError:
        kind, text, span = self.next
        message = _SURPRISES.get(kind) or _SURPRISES.get(text)
        return error_at(span, f"syntax error: {message or f'expected {wanted}, not {text[:40]!r}'}")

    def since(self, first: Token) -> Span:
        return first.span._replace(end=self.tokens[self.position - 1].span.end)

    def touches_previous(self) -> bool:
        return self.tokens[self.position - 1].span.end == self.next.span.start

    def term(self, loosest: int, depth: int) -> Term:
        first = self.next
        self.check_depth(depth)
        left, priority = self.primary(loosest, depth + 1), 0
        while (operator := INFIX.get(self.next.text)) and operator.priority <= loosest:
            if priority > operator.left:
                raise self.unexpected("brackets around one of these operators")
            depth += 1
            name = self.take().text
            rest = self.arguments(depth) if name == "," else (self.term(operator.right, depth),)
            left = Structure(name, (left, *rest), span=self.since(first))
            priority = operator.priority
        return left

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            message = f"a term is nested more than {MAX_DEPTH} deep; name a part with a variable"
            raise error_at(self.next.span, message)

    def arguments(self, depth: int) -> tuple[Term, ...]:
        terms = [self.term(ARGUMENT_PRIORITY, depth)]
        while self.accept(","):
            terms.append(self.term(ARGUMENT_PRIORITY, depth))
        return tuple(terms)

    def primary(self, loosest: int, depth: int) -> Term:
        token = self.next
        if token.kind in _NUMBERS:
            return _number(self.take(), sign=1)
        if token.kind == "string":
            return String(unescape(self.take().text[1:-1], '"'), span=token.span)
        if token.kind == "word" and is_variable(token.text):
            name = self.take().text
            return Variable(next(self.anonymous) if name == "_" else name, span=token.span)
        if token.kind in ("word", "symbol", "quoted"):
            return self.named(loosest, depth)
        if self.accept("("):
            inner = self.term(TERM_PRIORITY, depth)
            self.expect(")")
            return inner
        if self.accept("["):
            return self.list(token, depth)
        raise self.unexpected("a term")

    def list(self, first: Token, depth: int) -> Term:
        if self.accept("]"):
            return NIL
        items = self.arguments(depth)
        tail = self.term(ARGUMENT_PRIORITY, depth) if self.accept("|") else NIL
        self.expect("]")
        return List(items, tail, span=self.since(first))

    def named(self, loosest: int, depth: int) -> Term:
        token = self.take()
        name = unescape(token.text[1:-1], "'") if token.kind == "quoted" else token.text
        if self.touches_previous() and self.accept("("):
            arguments = self.arguments(depth)
            self.expect(")")
            if len(arguments) > MAX_ARITY:
                raise error_at(token.span, f"more than {MAX_ARITY} arguments; use a list")
            return Structure(name, arguments, span=self.since(token))
        if token.text == "-" and self.next.kind in _NUMBERS and self.touches_previous():
            return _number(self.take(), sign=-1)
        if token.text == "#" and self.next.kind == "string" and len(self.next.text) > 2:
            return Number(ord(unescape(self.take().text[1:-1], '"')[0]), span=token.span)
        operator = PREFIX.get(token.text)
        if operator and operator.priority <= loosest and self.starts_term():
            operand = self.term(operator.right, depth)
            return Structure(name, (operand,), span=self.since(token))
        return Structure(name, span=token.span)

    def starts_term(self) -> bool:
        kind, text, _ = self.next
        if kind == "mark":
            return text in "([{"
        return kind not in ("end", "eof") and (text not in INFIX or text in PREFIX)


def _number(token: Token, sign: int) -> Number:
    try:
        value = sign * _magnitude(token)
    except ValueError:
        raise error_at(token.span, f"syntax error: bad number {token.text[:40]}") from None
    if isinstance(value, float) and math.isinf(value):
        raise error_at(token.span, f"{token.text[:40]} is too large for a float")
    if isinstance(value, int) and not SMALLEST_INTEGER <= value <= LARGEST_INTEGER:
        raise error_at(token.span, f"integer overflow: {token.text[:40]} does not fit in 64 bits")
    return Number(value, span=token.span)


def _magnitude(token: Token) -> int | float:
    kind, text, _ = token
    if kind == "float":
        return float(text)
    if kind == "code":
        return ord(unescape(text[2:], "'"))
    if kind == "radix":
        base, digits = text.split("'")
        return int(digits, int(base))
    return int(text, 16 if text.startswith("0x") else 10)
