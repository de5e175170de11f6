"""Powers of two, by which transforms and trees stride.

To the solver they are unknown functions. So it concludes nothing about a mask that is doubled
until it overflows.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from naraview.analysis.symbolic.arithmetic import (
    at_least,
    at_most,
    free_atoms,
    maximum,
    quotient,
)
from naraview.analysis.symbolic.atoms import Count, Term, term
from naraview.analysis.symbolic.formulas import Condition, Formula, any_of
from naraview.analysis.symbolic.polynomials import ZERO, Poly, number

_BITS = 31


def power(exponent: Poly) -> Poly:
    """Fortran's `2**exponent`, which is 0 for a negative one."""
    if exponent.constant is None or exponent.offset >= _BITS:
        return term(power, exponent)
    return number(1 << exponent.offset) if exponent.offset >= 0 else ZERO


def logarithm(size: Poly) -> Poly:
    """The least exponent, from 0 on, whose power reaches the size."""
    if size.constant is None:
        return term(logarithm, size)
    return number(max(size.offset - 1, 0).bit_length())


def bits_of(value: int | None) -> int | None:
    """The exponent, if it is a power of two."""
    return value.bit_length() - 1 if value and value > 0 and value.bit_count() == 1 else None


class Exponent(NamedTuple):
    value: Poly
    limits: Condition
    """When the number is two to that power. Otherwise it is 0."""


def exponent_of(poly: Poly) -> Exponent | None:
    if len(poly) != 1 or (bits := bits_of(poly[0][1])) is None:
        return None
    match poly[0][0]:
        case ():
            return Exponent(number(bits), ())
        case (Term(arguments=(exponent,)) as atom,) if atom.operator is power:
            return Exponent(exponent + bits, at_least(exponent).conjuncts)
        case (Term(operator="quotient", arguments=(dividend, divisor)),):
            if (whole := exponent_of(dividend)) and (lost := bits_of(divisor.constant)):
                rest = whole.value - lost
                return Exponent(rest + bits, whole.limits + at_least(rest).conjuncts)
    return None


def plain_power(exponent: Poly) -> Poly:
    """As a part of a larger one where it can be, so that the solver can compare the two."""
    if exponent.varying and -_BITS < exponent.offset < 0:
        return quotient(power(exponent.varying), number(1 << -exponent.offset))
    return power(exponent)


def doublings(test: Formula, count: Count) -> Poly | None:
    """The trips of a loop that goes on while a power of two, which each doubles, is too small."""
    moving = Poly([part for part in test.poly if Poly([part]).depends_on({count})])
    found = exponent_of(-moving) if test.relation == ">=" else None
    if found is None or (start := (found.value - count.poly).constant) is None:
        return None
    if any(limit.poly.offset < 0 for limit in found.limits):
        return None
    return maximum(logarithm(test.poly - moving + 1) - start, ZERO)


def what_logarithms_promise(condition: Condition) -> Iterator[Formula]:
    """For each power in the condition, that it reaches the sizes that its exponent comes from."""
    for atom in powers_in(*(poly for formula in condition for poly in formula.polys())):
        (exponent,) = atom.arguments
        for least in _calls(logarithm, [exponent]):
            (size,) = least.arguments
            yield any_of([at_most(exponent, least.poly - 1), at_least(atom.poly, size)])
            yield any_of([at_least(size, 2), at_most(least.poly)])


def powers_in(*polys: Poly) -> list[Term]:
    return _calls(power, polys)


def _calls(function: object, polys: Iterable[Poly]) -> list[Term]:
    return [a for a in free_atoms(*polys) if isinstance(a, Term) and a.operator is function]
