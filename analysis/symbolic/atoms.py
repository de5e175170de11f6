"""The kinds of unknown that polynomials are made of."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

from naraview.analysis.symbolic.formulas import TRUE, Formula
from naraview.analysis.symbolic.polynomials import LATE, SERIAL_BITS, STEP, Atom, Poly, fingerprint
from naraview.frontends import ir

Aspect = tuple[str, int] | None
"""None for a variable's value, or `lower` or `upper` and the number of a dimension."""

_INTEGRAL = (ir.Type.INTEGER, ir.Type.LOGICAL)
_CHARACTER = ir.Type.CHARACTER


class Input(Atom):
    """What a variable holds when its routine is entered."""

    def __init__(self, symbol: ir.Symbol, aspect: Aspect = None, *, rank: int = 0) -> None:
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

    def __init__(self, last: Poly | None = None, *, rank: int = 0) -> None:
        self.last = last

    @cached_property
    def twin(self) -> Count:
        """The same count at another moment. Its range comes from a condition, not from `last`."""
        return Count(rank=self.rank + (LATE << 40))


class Hidden(Atom):
    """Names a value that the analysis cannot follow; a term adds the counts it may vary with."""

    def __init__(self, origin: str, line: int, *, rank: int = 0) -> None:
        self.origin = origin
        self.line = line


class Received(Hidden):
    """What a READ gave. Like an input, it may really be anything."""


class Term(Atom):
    """A function of other values. Equal arguments give equal results, whatever the operator."""

    free: dict[Atom, None] | None = None
    """Its `free_atoms`, once they have been asked for."""

    def __init__(
        self, operator: Hashable, arguments: tuple[Poly, ...], test: Formula, *, rank: int
    ) -> None:
        self.operator = operator
        self.arguments = arguments
        self.test = test
        """What a `choice` between its two arguments tests."""
        atoms = [atom for argument in arguments for monomial, _ in argument for atom in monomial]
        self.support = test.support.union(*[atom.support for atom in atoms])
        self.size: int = test.size + sum([a.size for a in atoms if type(a) is Term])

    def __repr__(self) -> str:
        test = "" if self.test is TRUE else f"[{self.test}]"
        return f"{self.operator}{test}{list(self.arguments)}"


_NO_ARGUMENTS = Atom(rank=1)


def term(operator: Hashable, *arguments: Poly, test: Formula = TRUE) -> Poly:
    """The one atom for this function of these arguments."""
    polys = arguments if test is TRUE else (*arguments, *test.polys())
    tops = [monomial[-1] for poly in polys for monomial, _ in poly if monomial]
    # Kept on an argument, so that it is freed with the routine that it belongs to.
    highest = max(tops) if tops else _NO_ARGUMENTS
    key = (operator, arguments, test)
    found = highest.terms.get(key)
    if found is None:
        scales = [2 * scale for poly in polys for _, scale in poly]  # hash(-1) is hash(-2)
        shape = hash((fingerprint(operator), *[atom >> SERIAL_BITS for atom in tops], *scales))
        rank = highest.rank + 1 + shape % (STEP >> 8)
        found = highest.terms[key] = Term(operator, arguments, test, rank=rank)
    return found.poly


def unknown(origin: str, line: int, counts: tuple[Count, ...], rank: int = 0) -> Poly:
    """A new value of which nothing is known, and which may differ with each of the counts."""
    name = Hidden(origin, line, rank=rank)
    if not counts:
        return name.poly
    arguments = (name.poly, *[count.poly for count in counts])
    atom = max(name, *counts).terms["hidden", arguments, TRUE] = Term(
        "hidden", arguments, TRUE, rank=name.rank + 1
    )
    return atom.poly
