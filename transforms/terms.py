"""Integer expressions for new code: sums of pieces of the user's own text."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from naraview.frontends import ir

_LONG = re.compile(r"\b\d+[_lL]")
"""A literal with a kind of its own."""


@dataclass(frozen=True, slots=True)
class Piece:
    """A name, or any text that is not taken apart."""

    text: str
    symbols: frozenset[ir.Symbol] = field(default=frozenset(), compare=False)
    value: int | None = field(default=None, compare=False)
    """Of a named constant."""
    product: bool = field(default=False, compare=False)
    """It needs parentheses as a factor."""
    function: str = field(default="", compare=False)
    arguments: tuple[Term, ...] = field(default=(), compare=False)


class Term:
    __slots__ = ("constant", "parts")

    def __init__(self, constant: int = 0, parts: Iterable[tuple[Piece, int]] = ()) -> None:
        self.constant = constant
        self.parts: dict[Piece, int] = {}
        for piece, factor in parts:
            self.parts[piece] = self.parts.get(piece, 0) + factor
            if not self.parts[piece]:
                del self.parts[piece]

    @staticmethod
    def named(text: str, *symbols: ir.Symbol) -> Term:
        return Term.of(Piece(text, frozenset(symbols)))

    @staticmethod
    def of(piece: Piece) -> Term:
        return Term(0, [(piece, 1)])

    @property
    def symbols(self) -> frozenset[ir.Symbol]:
        return frozenset().union(*(piece.symbols for piece in self.parts))

    @property
    def value(self) -> int | None:
        if any(piece.value is None for piece in self.parts):
            return None
        return self.constant + sum((p.value or 0) * factor for p, factor in self.parts.items())

    @property
    def operand(self) -> str:
        """Text that may stand beside any operator."""
        alone = [*self.parts.values()] == [1] and not self.constant
        if alone and not next(iter(self.parts)).product:
            return str(self)
        return str(self) if not self.parts and self.constant >= 0 else f"({self})"

    def split(self, index: Term) -> tuple[int, Term] | None:
        """`(a, b)` such that this is `a*index + b`, unless the index is inside a piece."""
        factor = self.parts.get(next(iter(index.parts)), 0)
        rest = self - index * factor
        return None if rest.symbols & index.symbols else (factor, rest)

    def choices(self, function: str) -> list[Term]:
        """The terms of which this is the `max`, or the `min`."""
        for piece, factor in self.parts.items():
            if piece.function and (piece.function == function) == (factor > 0):
                rest = self - Term.of(piece) * factor
                terms = (rest + argument * factor for argument in piece.arguments)
                return [choice for term in terms for choice in term.choices(function)]
        return [self]

    def __add__(self, other: Term | int) -> Term:
        other = Term(other) if isinstance(other, int) else other
        return Term(self.constant + other.constant, [*self.parts.items(), *other.parts.items()])

    def __sub__(self, other: Term | int) -> Term:
        return self + other * -1

    def __mul__(self, other: Term | int) -> Term:
        if isinstance(other, int):
            return Term(self.constant * other, [(p, f * other) for p, f in self.parts.items()])
        if not other.parts:
            return self * other.constant
        if not other.constant and [*other.parts.values()] == [-1]:
            return self * (other * -1) * -1
        return self._joined("*", other) if self.parts else other * self.constant

    def __floordiv__(self, other: Term | int) -> Term:
        """Rounds toward zero, as Fortran and C do."""
        other = Term(other) if isinstance(other, int) else other
        if (divisor := other.constant) and not other.parts:
            if not any(factor % divisor for factor in (self.constant, *self.parts.values())):
                parts = [(piece, factor // divisor) for piece, factor in self.parts.items()]
                return Term(self.constant // divisor, parts)
            if divisor < 0:
                return (self * -1) // -divisor
            if not self.parts:
                return Term(abs(self.constant) // divisor * (1 if self.constant > 0 else -1))
        return self._joined("/", other)

    def _joined(self, operator: str, other: Term) -> Term:
        text = self.operand + operator + other.operand
        return Term.of(Piece(text, self.symbols | other.symbols, product=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and str(self - other) == "0"

    def __hash__(self) -> int:
        return hash((self.constant, frozenset(self.parts.items())))

    def __str__(self) -> str:
        words = [
            f"{factor:+}*{Term.of(piece).operand}"
            if abs(factor) != 1
            else ("+" if factor > 0 else "-") + piece.text
            for piece, factor in self.parts.items()
        ]
        words += [f"{self.constant:+}"] if self.constant or not words else []
        if words[0].startswith("-"):
            words.sort(key=lambda word: word.startswith("-"))
        return "".join(words).removeprefix("+")


def symbols_in(*expressions: ir.Expr) -> frozenset[ir.Symbol]:
    inside = ir.subexpressions(*expressions)
    return frozenset(each.symbol.root for each in inside if isinstance(each, ir.Ref))


def element_count(symbol: ir.Symbol) -> int | None:
    """If the variable's bounds are constant."""
    count = 1
    for dimension in symbol.dimensions:
        match dimension:
            case ir.Constant(value=int(lower)), ir.Constant(value=int(upper)):
                count *= max(0, upper - lower + 1)
            case _:
                return None
    return count


def is_exact(expression: ir.Expr) -> bool:
    """Whether each part of it has text of its own, and none comes from a macro or an alias."""
    return all(each.span and each.span.exact for each in ir.subexpressions(expression))


def integer_kind(symbol: ir.Symbol) -> tuple[int | None, bool]:
    return symbol.element_bytes, ir.Trait.UNSIGNED in symbol.traits


def is_harmless(expression: ir.Expr, reached: Collection[ir.Symbol]) -> bool:
    """Whether it can be evaluated where the program would not have, and has `reached` these."""
    absent = ir.Trait.OPTIONAL | ir.Trait.POINTER | ir.Trait.ALLOCATABLE | ir.Trait.CRAY_POINTEE
    absent |= ir.Trait.BEHIND_POINTER
    for each in ir.subexpressions(expression):
        match each:
            case ir.Ref(symbol, subscripts, whole=whole):
                fixed = whole or all(map(_is_inside, subscripts, symbol.dimensions))
                may_be_null = ir.Trait.POINTEE in symbol.root.traits and symbol.root not in reached
                if symbol.traits & absent or may_be_null or not fixed:
                    return False
            case ir.Operation("/", (_, divisor)) | ir.Intrinsic("mod" | "modulo", (_, divisor)):
                if not isinstance(divisor, ir.Constant):
                    return False
            case ir.Call():
                return False
    return True


def _is_inside(subscript: ir.Expr | ir.Triplet, dimension: ir.Dimension) -> bool:
    match (subscript, *dimension):
        case ir.Constant(value=int(at)), ir.Constant(value=int(low)), ir.Constant(value=int(high)):
            return low <= at <= high
        case ir.Constant(value=0), ir.Constant(value=0), None:  # where a C pointer leads
            return True
    return False


def term_of(expression: ir.Expr, spell: Callable[[ir.Expr], str]) -> Term:
    """An exact integer expression, taken apart as far as it is linear."""

    def inner(*expressions: ir.Expr) -> list[Term]:
        return [term_of(each, spell) for each in expressions]

    text, symbols = spell(expression), symbols_in(expression)
    integers = all(each.type is ir.Type.INTEGER for each in ir.operands_of(expression))
    match expression:
        case ir.Constant(value=int(value)):
            if not re.search("[a-zA-Z_]", text):
                return Term(value)
            named = re.fullmatch(r"(\w+)([-+][1-9]\d*)", text)
            text, offset = (named[1], int(named[2])) if named else (text, 0)
            return Term.of(whole(text, symbols, value - offset)) + offset
        case ir.Ref():
            return Term.of(Piece(text, symbols))
        case ir.Operation("*") if len(set(map(integer_kind, symbols))) > 1 or _LONG.search(text):
            pass  # multiplied out, a part could overflow its own kind
        case ir.Operation("neg", (operand,)) if integers:
            return inner(operand)[0] * -1
        case ir.Operation("+" | "-" | "*" | "/" as operator, (_, _) as operands) if integers:
            left, right = inner(*operands)
            if operator in "+-":
                return left + right if operator == "+" else left - right
            return left * right if operator == "*" else left // right
        case ir.Intrinsic("max" | "min" as name, arguments) if integers:
            return Term.of(Piece(text, symbols, function=name, arguments=(*inner(*arguments),)))
        case ir.Intrinsic():
            return Term.of(Piece(text, symbols))
    return Term.of(whole(text, symbols))


def whole(text: str, symbols: Iterable[ir.Symbol] = (), value: int | None = None) -> Piece:
    """Any expression as one piece."""
    return Piece(text if re.fullmatch(r"\w+", text) else f"({text})", frozenset(symbols), value)


@dataclass(frozen=True, slots=True)
class Range:
    """`index` runs from `start` as far as `stop`, inclusive."""

    index: Term
    start: Term
    stop: Term
    step: Term = field(default_factory=lambda: Term(1))

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.index, self.start, self.stop, self.step

    @property
    def unit(self) -> bool:
        return self.step.value in (1, -1)

    @property
    def trips(self) -> Term:
        """Zero or less for a loop that does not run."""
        return (self.stop - self.start + self.step) // self.step

    @property
    def number(self) -> Term:
        """Of the running iteration, from zero."""
        return (self.index - self.start) // self.step

    @property
    def last(self) -> Term:
        """The last iteration's index; it lies before `start` if there is none."""
        return self.stop if self.unit else self.start + (self.trips - 1) * self.step

    @property
    def symbols(self) -> frozenset[ir.Symbol]:
        return self.start.symbols | self.stop.symbols | self.step.symbols
