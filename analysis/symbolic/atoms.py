"""The kinds of unknown that polynomials are made of."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

from naraview.analysis.symbolic.formulas import TRUE, Formula
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.frontends import ir

Aspect = tuple[str, int] | None
"""None for a variable's value, or `lower` or `upper` and the number of a dimension."""

_INTEGRAL = (ir.Type.INTEGER, ir.Type.LOGICAL)
_CHARACTER = ir.Type.CHARACTER


class Input(Atom):
    """What a variable holds when its routine is entered."""

    def __init__(self, symbol: ir.Symbol, aspect: Aspect = None) -> None:
        self.symbol = symbol
        self.aspect = aspect

    @property
    def is_handle(self) -> bool:
        """Whether it only names contents that are no single integer or logical value."""
        return self.aspect is None and not is_tracked(self.symbol)


def is_tracked(symbol: ir.Symbol) -> bool:
    """Whether it holds one integer: a number, a truth value or the code of a letter."""
    if symbol.dimensions:
        return False
    return symbol.type in _INTEGRAL or (symbol.element_bytes == 1 and symbol.type is _CHARACTER)


class Count(Atom):
    """Runs from 0 to `last` over the iterations of a loop or the elements of a section."""

    def __init__(self, last: Poly | None = None) -> None:
        self.last = last

    @cached_property
    def twin(self) -> Count:
        """The same count at another moment. Its range comes from a condition, not from `last`."""
        return Count()


class Hidden(Atom):
    """Names a value that the analysis cannot follow; a term adds the counts it may vary with."""

    def __init__(self, origin: str, line: int) -> None:
        self.origin = origin
        self.line = line


class Received(Hidden):
    """What a READ gave. Like an input, it may really be anything."""


class Term(Atom):
    """A function of other values. Equal arguments give equal results, whatever the operator."""

    def __init__(self, operator: Hashable, arguments: tuple[Poly, ...], test: Formula) -> None:
        self.operator = operator
        self.arguments = arguments
        self.test = test
        """What a `choice` between its two arguments tests."""
        atoms = [atom for argument in arguments for atom in argument.atoms()]
        self.support = test.support.union(*[atom.support for atom in atoms])
        self.size: int = test.size + sum([a.size for a in atoms if isinstance(a, Term)])

    def __repr__(self) -> str:
        test = "" if self.test is TRUE else f"[{self.test}]"
        return f"{self.operator}{test}{list(self.arguments)}"


_NO_ARGUMENTS = Atom()


def term(operator: Hashable, *arguments: Poly, test: Formula = TRUE) -> Poly:
    """The one atom for this function of these arguments."""
    atoms = [atom for poly in (*arguments, *test.polys()) for atom in poly.atoms()]
    # Kept on an argument, so that it is freed with the routine that it belongs to.
    table = max(atoms, default=_NO_ARGUMENTS).terms
    key = (operator, arguments, test)
    if key not in table:
        table[key] = Term(operator, arguments, test)
    return table[key].poly
