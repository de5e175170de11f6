"""Parses expressions by precedence climbing, straight into typed IR."""

from typing import cast

from naraview.frontends.fortran.expressions import literals
from naraview.frontends.fortran.expressions.cursor import Cursor
from naraview.frontends.fortran.expressions.designators import Use, named
from naraview.frontends.fortran.expressions.operators import operation
from naraview.frontends.fortran.names.entities import INTEGER, Variable
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.lines import Fragment
from naraview.frontends.fortran.source.tokens import END, is_name
from naraview.frontends.ir import (
    Constant,
    Counter,
    Expr,
    ImpliedDo,
    Intrinsic,
    Ref,
    Trait,
    Type,
)
from naraview.frontends.reading import Unreadable

_DEFINED, _EQV, _OR, _AND, _NOT, _COMPARE, _CONCAT, _ADD, _MULTIPLY, _POWER, _UNARY = range(1, 12)
OPERATORS = {
    **{sign: (_COMPARE, sign) for sign in ("==", "/=", "<", "<=", ">", ">=")},
    ".eq.": (_COMPARE, "=="),
    ".ne.": (_COMPARE, "/="),
    ".lt.": (_COMPARE, "<"),
    ".le.": (_COMPARE, "<="),
    ".gt.": (_COMPARE, ">"),
    ".ge.": (_COMPARE, ">="),
    ".eqv.": (_EQV, "eqv"),
    ".neqv.": (_EQV, "neqv"),
    ".xor.": (_EQV, "neqv"),
    ".or.": (_OR, "or"),
    ".and.": (_AND, "and"),
    ".not.": (0, "not"),
    "//": (_CONCAT, "//"),
    "+": (_ADD, "+"),
    "-": (_ADD, "-"),
    "*": (_MULTIPLY, "*"),
    "/": (_MULTIPLY, "/"),
    "**": (_POWER, "**"),
}
"""The precedence of each binary operator, and its name in the IR."""
_SELECTORS = ("(", "%", "[", "''", "(/")


def read_expression(text: Fragment, scope: Scope) -> Expr:
    # A lone number or variable is most bounds and many right-hand sides.
    if text.code.isdigit() and len(text.code) < 10:
        return Constant(int(text.code), Type.INTEGER, text.span)
    if variable := _plain_scalar(text, scope):
        return Ref(variable, (), text.span)
    parser = Parser(text, scope)
    expression = parser.expression()
    parser.expect_end()
    return expression


def read_designator(text: Fragment, scope: Scope, use: Use) -> Expr:
    parser = Parser(text, scope)
    expression = named(parser, use)
    parser.expect_end()
    return expression


def read_target(text: Fragment, scope: Scope) -> Ref:
    """A variable that is written."""
    if (variable := _plain_scalar(text, scope)) and not variable.traits:
        return Ref(variable, (), text.span)
    return as_target(read_designator(text, scope, "target"), text)


def _plain_scalar(text: Fragment, scope: Scope) -> Variable | None:
    entity = scope.visible.get(text.code)
    plain = type(entity) is Variable and entity.role == "data" and not entity.rank
    return cast(Variable, entity) if plain else None


def as_target(expression: Expr, text: Fragment) -> Ref:
    if not isinstance(expression, Ref) or expression.symbol.traits & Trait.CONSTANT:
        raise Unreadable(f"'{text.text}' is not a variable")
    return expression


def read_items(text: Fragment, scope: Scope, use: Use) -> list[Expr]:
    """An input or output list."""
    parser = Parser(text, scope)
    items = parser.items(END, use)
    parser.expect_end()
    return items


def synthetic_index(name: str, scope: Scope) -> Variable:
    """An index whose scope is one statement."""
    index = Variable(name, owner=scope.key, traits=Trait.SYNTHETIC)
    index.set_type(INTEGER)
    scope.declare(name, index)
    return index


class Parser(Cursor):
    __slots__ = ()

    def expression(self, weakest: int = _DEFINED) -> Expr:
        """An expression whose operators bind at least as tightly as `weakest`."""
        tokens, first = self.tokens, self.position
        left = self._operand(weakest)
        while True:
            token = tokens[self.position]
            if token in OPERATORS:
                precedence, name = OPERATORS[token]
            elif token[0] == "." and token[-1] == "." and len(token) > 2:
                precedence, name = _DEFINED, token
            else:
                return left
            if precedence < weakest:
                return left
            self.position += 1
            self.grow(1)
            right = self.expression(precedence if name == "**" else precedence + 1)
            left = operation(name, (left, right), self.span(first), self.scope)

    def _operand(self, weakest: int) -> Expr:
        first = self.position
        token = self.tokens[first]
        variable = self.scope.visible.get(token)
        # Plain scalars are half of all operands, so they take a short cut.
        if (
            type(variable) is Variable
            and variable.role == "data"
            and not variable.rank
            and self.tokens[first + 1] not in _SELECTORS
        ):
            self.position += 1
            return Ref(variable, (), self.span(first))
        if token.isdecimal() and len(token) < 10:
            self.position += 1
            return Constant(int(token), Type.INTEGER, self.span(first))
        if variable and self.tokens[first + 1] != "''":
            return named(self, "value")
        if literal := literals.literal(self):
            return literal
        if is_name(token):
            return named(self, "value")
        if token in ("(", "(/", "["):
            self.descend()
            self.position += 1
            inner = self._parenthesised(first) if token == "(" else self._constructor(first)
            self.depth -= 1
            return inner
        return self._unary(weakest)

    def _unary(self, weakest: int) -> Expr:
        first = self.position
        token = self.tokens[first]
        if token in ("+", "-"):
            name, binding = ("neg" if token == "-" else "plus"), max(weakest, _MULTIPLY)
        elif token == ".not.":
            name, binding = "not", _NOT
        elif token[0] == "." and len(token) > 2 and token not in OPERATORS:
            name, binding = token, _UNARY
        else:
            raise self.unexpected("a value")
        self.position += 1
        self.grow(1)
        operand = self.expression(binding)
        return operation(name, (operand,), self.span(first), self.scope)

    def _parenthesised(self, first: int) -> Expr:
        inner = self.expression()
        if self.take(","):
            parts = (inner, self.expression())
            self.expect(")")
            pair = Intrinsic("construct", parts, Type.COMPLEX, self.span(first))
            self.scope.home.shapes[pair] = (None, 0)
            return pair
        self.expect(")")
        return inner

    def _constructor(self, first: int) -> Expr:
        closer = "]" if self.tokens[first] == "[" else "/)"
        declared, lengths = literals.constructor_type(self)
        items = self.items(closer, None)
        self.expect(closer)
        leaf = items[0] if items else None
        while isinstance(leaf, ImpliedDo):
            leaf = leaf.items[0]
        found = declared or (leaf.type if leaf else Type.UNKNOWN)
        array = Intrinsic("construct", tuple(items), found, self.span(first))
        if lengths:
            array = Intrinsic("first", (array, *lengths), found, array.span)
        self.scope.home.shapes[array] = (None, 1)
        return array

    def items(self, closer: str, use: Use | None) -> list[Expr]:
        """Values and implied DOs. Without a `use` they are a constructor's, as are the indices."""
        items: list[Expr] = []
        while self.tokens[self.position] != closer and not self._at_keyword():
            index = self._implied_index()
            if index:
                items.append(self._implied_do(index, use))
            else:
                items.append(named(self, use) if use == "target" else self.expression())
            if not self.take(","):
                break
        return items

    def _at_keyword(self) -> bool:
        return self.tokens[self.position + 1] == "=" and is_name(self.tokens[self.position])

    def _implied_index(self) -> str | None:
        """The index of the implied DO that starts here, if one does."""
        if self.tokens[self.position] != "(":
            return None
        depth = 0
        for position in range(self.position, len(self.tokens)):
            token = self.tokens[position]
            depth += (token in ("(", "(/", "[")) - (token in (")", "/)", "]"))
            if depth == 0:
                break
            if depth == 1 and token == "=":
                return self.tokens[position - 1]
        return None

    def _implied_do(self, index: str, use: Use | None) -> ImpliedDo:
        first, outer = self.position, self.scope
        self.descend()
        if use is None:
            self.scope = outer.nested()
            synthetic_index(index, self.scope)
        self.expect("(")
        items = self.items(")", use)
        if not items:
            raise self.unexpected("a value")
        counter = self.counter(",")
        self.expect(")")
        self.scope, self.depth = outer, self.depth - 1
        return ImpliedDo(tuple(items), counter, self.span(first))

    def counter(self, separator: str) -> Counter:
        """`i = 1, n, 2`, or with colons."""
        index = named(self, "target")
        if not isinstance(index, Ref) or index.subscripts or index.symbol.traits & Trait.CONSTANT:
            raise Unreadable("the index must be a scalar variable")
        self.expect("=")
        start = self.expression()
        self.expect(separator)
        stop = self.expression()
        return Counter(index, start, stop, self.expression() if self.take(separator) else None)
