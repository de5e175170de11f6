"""A place in an expression, with all that the parts of the parser share."""

from abc import ABC, abstractmethod
from dataclasses import replace

from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.lines import Fragment
from naraview.frontends.fortran.source.tokens import Tokens
from naraview.frontends.ir import Constant, Expr, Intrinsic, Operation, Ref, Trait, Triplet
from naraview.frontends.reading import MAX_NESTING, MAX_OPERATORS, Unreadable
from naraview.frontends.source import Span

_ENDS_OF_TRIPLET = (":", ",", ")")

Arguments = tuple[list[Expr | Triplet], tuple[str | None, ...]]


class Cursor(Tokens, ABC):
    __slots__ = ("depth", "scope", "size")

    def __init__(self, fragment: Fragment, scope: Scope, fixed_span: Span | None = None) -> None:
        super().__init__(fragment, fixed_span)
        self.scope = scope
        self.depth = 0
        self.size = 0

    @abstractmethod
    def expression(self) -> Expr: ...

    def grow(self, size: int) -> None:
        self.size += size
        if self.size > MAX_OPERATORS:
            raise Unreadable(f"it has more than {MAX_OPERATORS} operators; split it")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable(f"parentheses nest more than {MAX_NESTING} deep; split it")

    def arguments(self, to_routine: bool = False) -> Arguments:
        """A parenthesised list, and its keywords if it has any."""
        self.expect("(")
        self.descend()
        tokens = self.tokens
        values: list[Expr | Triplet] = []
        keywords: dict[int, str] = {}
        while tokens[self.position] != ")":
            if tokens[self.position + 1] == "=":
                keywords[len(values)] = self.take_name()
                self.position += 1
            if to_routine and tokens[self.position] in ("*", "&"):
                self.position += 2 * tokens[self.position + 1].isdigit()  # an alternate return
            else:
                values.append(self._actual() if to_routine else self._subscript())
            if tokens[self.position] != ",":
                break
            self.position += 1
        self.expect(")")
        self.depth -= 1
        return values, tuple(map(keywords.get, range(len(values)))) if keywords else ()

    def _subscript(self) -> Expr | Triplet:
        start = None if self.tokens[self.position] == ":" else self.expression()
        if start is not None and self.tokens[self.position] != ":":
            return start
        self.position += 1
        stop = None if self.tokens[self.position] in _ENDS_OF_TRIPLET else self.expression()
        return Triplet(start, stop, self.expression() if self.take(":") else None)

    def _actual(self) -> Expr:
        """An argument that a routine might write, unless it is made a value."""
        first = self.position
        by_value = self.tokens[first] in ("(", "+")
        passing = self.take_name() if self.take("%") else "ref"
        value = self.expression()
        if passing != "ref":
            if passing != "val" and isinstance(value, Ref):
                value.symbol.root.traits |= Trait.TARGET
            return Intrinsic("%val", (value,), value.type, self.span(first))
        if isinstance(value, Ref) and (by_value or value.symbol.traits & Trait.CONSTANT):
            return Operation("paren", (value,), value.type, self.span(first))
        return value

    def at_use(self, constant: Expr, first: int) -> Expr:
        """A named constant's value, standing where its name does."""
        if isinstance(constant, Constant):
            return Constant(constant.value, constant.type, self.span(first))
        value = replace(constant, span=self.span(first))
        self.scope.home.shapes[value] = (None, 0)
        return value
