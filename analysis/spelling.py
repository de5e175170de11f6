"""Expressions that the analysis makes for new code, and their text in each language."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

Operator = Literal[
    "name", "number", "call", "+", "-", "*", "neg", "quotient", "<", ">", "<=", ">=", "==", "/=",
    "and", "or", "not", "choice", "max", "min", "nonzero", "wide", "address", "bytes",
]  # fmt: skip
_SUM, _PRODUCT, _PREFIX, _PRIMARY = range(3, 7)
_BINDING: dict[Operator, int] = {
    "and": 1, "or": 1, "<": 2, ">": 2, "<=": 2, ">=": 2, "==": 2, "/=": 2,
    "+": _SUM, "-": _SUM, "*": _PRODUCT, "neg": _PRODUCT,
}  # fmt: skip
"""`and` and `or` count as equals, so that either is bracketed inside the other."""


@dataclass(frozen=True, slots=True)
class Expression:
    """`choice` is `(value, other value, test)`. `nonzero` is its operand, or 1 in place of 0.
    `wide` has 64 bits and a sign. `bytes` is an address that compares with any other."""

    operator: Operator
    operands: tuple[Expression, ...] = ()
    text: str = ""
    """Of a variable or an element, a number, or the intrinsic function that is called."""
    follows: tuple[str, ...] = ()
    """The C pointers through which a name is read, in the order in which they are followed."""

    def leaves(self) -> Iterator[Expression]:
        yield from [self] * (self.operator == "name")
        for operand in self.operands:
            yield from operand.leaves()

    def substituted(self, values: Mapping[str, Expression]) -> Expression:
        if self.operator == "name":
            return values.get(self.text, self)
        return replace(self, operands=tuple(each.substituted(values) for each in self.operands))


def apply(operator: Operator, *operands: Expression, text: str = "") -> Expression:
    return Expression(operator, operands, text)


def variable(text: str) -> Expression:
    return Expression("name", text=text)


def literal(value: int) -> Expression:
    return Expression("number", text=str(value))


class Syntax:
    forms: ClassVar[dict[Operator, str]] = {
        "+": "{} + {}", "-": "{} - {}", "*": "{}*{}", "neg": "-{}", "quotient": "({}/{})"
    }  # fmt: skip
    prefixes: ClassVar[tuple[Operator, ...]] = ("not",)

    def text(self, expression: Expression, binding: int = 0) -> str:
        """In brackets, unless it holds together at least as tightly as `binding`."""
        operator, operands = expression.operator, expression.operands
        own = _PREFIX if operator in self.prefixes else _BINDING.get(operator, _PRIMARY)
        first = _PRODUCT if operator == "quotient" else own % _PRIMARY
        later = first + (operator in ("-", "quotient"))
        texts = [
            self.text(each, (later if place else first) + (own == 1 and each.operator != operator))
            for place, each in enumerate(operands)
        ]
        if operator in ("+", "-", "*"):  # Fortran allows no sign after an operator
            texts[1] = f"({texts[1]})" if texts[1][0] == "-" else texts[1]
        text = self.joined(expression, texts)
        return text if own >= binding else f"({text})"

    def joined(self, expression: Expression, texts: list[str]) -> str:
        if expression.operator in self.forms:
            return self.forms[expression.operator].format(*texts)
        return f" {self.word(expression.operator)} ".join(texts) or expression.text

    def word(self, operator: Operator) -> str:
        return operator


class CSyntax(Syntax):
    forms = Syntax.forms | {
        "max": "({0} > {1} ? {0} : {1})",
        "min": "({0} < {1} ? {0} : {1})",
        "choice": "({2} ? {0} : {1})",
        "nonzero": "({0} ? {0} : 1)",
        "not": "!{}",
        "wide": "(long){}",
        "address": "&{}",
        "bytes": "(char *){}",
    }
    prefixes = ("not", "wide", "address", "bytes")

    def word(self, operator: Operator) -> str:
        return {"and": "&&", "or": "||", "/=": "!=", "not": "!"}.get(operator, operator)


class FortranSyntax(Syntax):
    """A file's own style overrides `word`, `name` and `call`."""

    def joined(self, expression: Expression, texts: list[str]) -> str:
        match expression.operator:
            case "name":
                return self.name(expression.text)
            case "number":
                return expression.text + "_8" * (int(expression.text) >= 2**31)
            case "wide" if expression.operands[0].operator == "number":
                return f"{expression.operands[0].text}_8"
            case "wide":
                return self.call("int", *texts, "8")
            case "not":
                return self.word("not") + texts[0]
            case "nonzero":
                is_zero = f"{texts[0]} {self.word('==')} 0"
                return f"({texts[0]} + {self.call('merge', '1', '0', is_zero)})"
            case "call" if expression.text == "size":
                return self.call("size", *texts, self.name("kind=8"))
            case "call" | "choice" | "address" | "max" | "min" as operator:
                names = {"call": expression.text, "choice": "merge", "address": "loc"}
                return self.call(names.get(operator, operator), *texts)
        return super().joined(expression, texts)

    def word(self, operator: Operator) -> str:
        return {"and": ".and.", "or": ".or.", "not": ".not. "}.get(operator, operator)

    def name(self, text: str) -> str:
        return text

    def call(self, function: str, *arguments: str) -> str:
        return f"{function}({', '.join(arguments)})"


SYNTAXES = {"fortran": FortranSyntax(), "c": CSyntax()}
