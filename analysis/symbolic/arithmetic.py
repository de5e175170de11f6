"""Comparisons, and the integer functions whose meaning the solver knows."""

from collections.abc import Callable, Hashable, KeysView

from naraview.analysis.symbolic.atoms import Term, term
from naraview.analysis.symbolic.formulas import (
    FALSE,
    TRUE,
    Formula,
    Relation,
    all_of,
    any_of,
    compare_with_zero,
)
from naraview.analysis.symbolic.polynomials import ONE, ZERO, Atom, Poly, number

MAX_LIFTED_SIZE = 80


def at_least(left: Poly, right: Poly | int = 0) -> Formula:
    return relate(left - right, ">=")


def at_most(left: Poly, right: Poly | int = 0) -> Formula:
    return relate((number(right) if isinstance(right, int) else right) - left, ">=")


def equal(left: Poly, right: Poly | int = 0) -> Formula:
    return relate(left - right, "==")


def unequal(left: Poly, right: Poly | int = 0) -> Formula:
    return relate(left - right, "!=")


def truth(value: Poly) -> Formula:
    """A logical value is an integer, true when positive."""
    return at_least(value, 1)


def relate(poly: Poly, relation: Relation) -> Formula:
    """Compare with zero, opening any function whose cases make the condition plainer."""
    for monomial, scale in poly:
        if len(monomial) != 1 or type(atom := monomial[0]) is not Term:
            continue
        if relation == ">=" and atom.operator == ("max" if scale < 0 else "min"):
            rest = poly - atom.poly * scale
            return all_of(relate(rest + case * scale, ">=") for case in atom.arguments)
        if atom.operator == "choice" and len(poly.varying) == 1 and _is_table(atom):
            taken, refused = (
                relate(case * scale + poly.offset, relation) for case in atom.arguments
            )
            return _either(atom.test, taken, refused)
    if relation != ">=" and poly and poly[0][0] and max([len(m) for m, _ in poly]) > 1:
        for atom in poly[0][0]:
            factor, rest = poly.split(atom)
            if not rest:
                cases = [relate(atom.poly, relation), relate(factor, relation)]
                return any_of(cases) if relation == "==" else all_of(cases)
    return compare_with_zero(poly, relation)


def _is_table(choice: Term) -> bool:
    """Whether it picks a constant in some case, as flags and error codes do."""
    return choice.size <= MAX_LIFTED_SIZE and any(not case.varying for case in choice.arguments)


def _either(test: Formula, taken: Formula, refused: Formula) -> Formula:
    if taken == refused:
        return taken
    if taken is TRUE or refused is TRUE:
        return any_of([test, refused] if taken is TRUE else [test.negation, taken])
    return any_of([all_of([test, taken]), all_of([test.negation, refused])])


def choice(test: Formula, taken: Poly, refused: Poly) -> Poly:
    if test is TRUE or taken == refused:
        return taken
    if test is FALSE:
        return refused
    if test.relation == ">=" and test.poly.varying in (
        (lead := taken - refused).varying,
        -lead.varying,
    ):
        for extreme, margin in ((maximum, lead), (minimum, -lead)):
            if test.poly in (margin, margin - 1):
                return extreme(taken, refused)
    # What both share stays outside, so that `k + 1` or `k + 2` still reads as k plus a step.
    shared = Poly([part for part in taken.varying if part in refused])
    return shared + term("choice", taken - shared, refused - shared, test=test)


def flag(test: Formula) -> Poly:
    return choice(test, ONE, ZERO)


def maximum(left: Poly, right: Poly) -> Poly:
    lead = (left - right).constant
    if lead is None:
        return term("max", *sorted((left, right)))
    return left if lead >= 0 else right


def minimum(left: Poly, right: Poly) -> Poly:
    lead = (left - right).constant
    if lead is None:
        return term("min", *sorted((left, right)))
    return right if lead >= 0 else left


def quotient(dividend: Poly, divisor: Poly) -> Poly:
    """Division that truncates toward zero."""
    if (scale := divisor.constant) and (value := dividend.constant) is not None:
        return number(_truncated(value, scale))
    if divisor:  # a program does not divide by zero, so `k*w / w` is `k`
        exact, rest = dividend.divide(divisor)
        if not rest:
            return exact
    return term("quotient", dividend, divisor)


def floor(dividend: Poly, divisor: Poly) -> Poly:
    """Division by a positive constant that rounds down."""
    whole, rest = dividend.divide(divisor)
    if rest.constant is None:
        return whole + term("floor", rest, divisor)
    return whole + rest.offset // divisor.offset


def remainder(dividend: Poly, divisor: Poly) -> Poly:
    return dividend - divisor * quotient(dividend, divisor)


def triangle(count: Poly) -> Poly:
    """0 + 1 + ... + (count - 1)."""
    value = count.constant
    return term("triangle", count) if value is None else number(_triangle(value))


def _truncated(dividend: int, divisor: int) -> int:
    size = abs(dividend) // abs(divisor) if divisor else 0
    return size if (dividend < 0) == (divisor < 0) else -size


def _triangle(count: int) -> int:
    return count * (count - 1) // 2


BUILDERS: dict[Hashable, Callable[..., Poly]] = {
    "floor": floor,
    "max": maximum,
    "min": minimum,
    "quotient": quotient,
    "triangle": triangle,
}
MEANINGS: dict[Hashable, Callable[..., int]] = {
    "floor": int.__floordiv__,
    "max": max,
    "min": min,
    "quotient": _truncated,
    "triangle": _triangle,
}
_DEFINED = frozenset((*MEANINGS, "choice"))


def is_defined(atom: Atom) -> bool:
    """Whether its value follows from its arguments by a rule that is known."""
    return type(atom) is Term and atom.operator in _DEFINED


def free_atoms(*polys: Poly) -> KeysView[Atom]:
    """The atoms that decide these values, looking through the defined functions."""
    free: dict[Atom, None] = {}
    for poly in polys:
        for monomial, _ in poly:
            for atom in monomial:
                if type(atom) is Term and atom.operator in _DEFINED:
                    if atom.free is None:
                        atom.free = dict.fromkeys(free_atoms(*atom.arguments, *atom.test.polys()))
                    free |= atom.free
                else:
                    free[atom] = None
    return free.keys()
