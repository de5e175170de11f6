"""Conditions on polynomials, with negation pushed down to the comparisons."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from math import gcd
from typing import Literal

from naraview.analysis.symbolic.memos import memo
from naraview.analysis.symbolic.polynomials import ZERO, Atom, Poly

Relation = Literal[">=", "==", "!=", "and", "or"]


class Formula:
    """`poly >= 0`, `poly == 0`, `poly != 0`, or a conjunction or disjunction of parts."""

    __slots__ = ("_hash", "_key", "_negation", "_support", "parts", "poly", "relation", "size")

    def __init__(self, relation: Relation, poly: Poly = ZERO, parts: Condition = ()) -> None:
        self.relation = relation
        self.poly = poly
        self.parts = parts
        self.size: int = sum([part.size for part in parts]) if parts else 1
        self._key = (relation, parts or poly)
        self._hash = hash(self._key)
        self._support: frozenset[Atom] | None = None
        self._negation: Formula | None = None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self._key == other._key

    @property
    def support(self) -> frozenset[Atom]:
        if self._support is None:
            self._support = self.poly.support.union(*[part.support for part in self.parts])
        return self._support

    @property
    def negation(self) -> Formula:
        if self._negation is None:
            if self.relation == ">=":
                self._negation = Formula(">=", -self.poly + -1)
            elif self.relation in ("==", "!="):
                self._negation = Formula("!=" if self.relation == "==" else "==", self.poly)
            else:
                combine = any_of if self.relation == "and" else all_of
                self._negation = combine([part.negation for part in self.parts])
        return self._negation

    @property
    def conjuncts(self) -> Condition:
        return self.parts if self.relation == "and" else (self,)

    def polys(self) -> Iterator[Poly]:
        if self.poly:
            yield self.poly
        for part in self.parts:
            yield from part.polys()

    def __repr__(self) -> str:
        if self.poly:
            return f"{self.poly!r} {self.relation} 0"
        return f"{self.relation}{list(self.parts)}"


Condition = tuple[Formula, ...]
"""Formulas that all hold."""

TRUE = Formula("and")
FALSE = Formula("or")


@memo(8192)
def compare_with_zero(poly: Poly, relation: Relation) -> Formula:
    """The comparison in lowest terms, which makes this the GCD test too."""
    offset, varying = poly.offset, poly.varying
    if not varying:
        holds = offset >= 0 if relation == ">=" else (offset == 0) == (relation == "==")
        return TRUE if holds else FALSE
    divisor = gcd(*[coefficient for _, coefficient in varying])
    if relation != ">=":
        if offset % divisor:
            return FALSE if relation == "==" else TRUE
        if varying[0][1] < 0:
            divisor = -divisor
    if divisor != 1:
        poly = Poly([(monomial, c // divisor) for monomial, c in varying]) + offset // divisor
    return Formula(relation, poly)


def all_of(formulas: Iterable[Formula]) -> Formula:
    return _combine("and", formulas, TRUE, FALSE)


def any_of(formulas: Iterable[Formula]) -> Formula:
    return _combine("or", formulas, FALSE, TRUE)


def _combine(
    relation: Relation, formulas: Iterable[Formula], neutral: Formula, decisive: Formula
) -> Formula:
    parts: dict[Formula, None] = {}
    for formula in formulas:
        if formula is decisive:
            return decisive
        for part in formula.parts if formula.relation == relation else (formula,):
            if parts and part.poly and part.negation in parts:
                return decisive
            parts[part] = None
    if len(parts) > 1:
        return Formula(relation, ZERO, tuple(parts))
    return next(iter(parts), neutral)


class Known:
    """What follows from a condition at a glance, with no solver."""

    def __init__(self, condition: Condition) -> None:
        self._formulas = set(condition)
        self._least: dict[Poly, int] = {}
        for formula in condition:
            if formula.relation == ">=":
                self._bound(formula.poly)
            elif formula.relation == "==":
                self._bound(formula.poly)
                self._bound(-formula.poly)

    def _bound(self, poly: Poly) -> None:
        varying, least = poly.varying, -poly.offset
        self._least[varying] = max(least, self._least.get(varying, least))

    def implies(self, formula: Formula) -> bool:
        if formula in self._formulas:
            return True
        if formula.relation == ">=":
            return self._reaches(formula.poly)
        if formula.relation == "!=":
            return self._reaches(formula.poly - 1) or self._reaches(-formula.poly - 1)
        if formula.relation == "==":
            return self._reaches(formula.poly) and self._reaches(-formula.poly)
        return (all if formula.relation == "and" else any)(map(self.implies, formula.parts))

    def settle(self, formula: Formula) -> Formula:
        if self.implies(formula):
            return TRUE
        return FALSE if self.implies(formula.negation) else formula

    def _reaches(self, poly: Poly) -> bool:
        least = self._least.get(poly.varying)
        return least is not None and least + poly.offset >= 0


@memo(256)
def known_from(condition: Condition) -> Known:
    return Known(condition)
