"""Takes flattened subscripts apart: `(i*m + j)*n + k` is three, where each stays in its range."""

from collections.abc import Callable

from naraview.analysis.symbolic.arithmetic import at_least, at_most, equal
from naraview.analysis.symbolic.atoms import Count, Term
from naraview.analysis.symbolic.formulas import Condition, Formula, all_of, any_of
from naraview.analysis.symbolic.polynomials import Poly

Never = Callable[[Condition], bool]


def delinearized(condition: Condition, never: Never) -> Condition:
    """The same condition, given what `never` rules out, with fewer products in its equations."""
    return tuple(part for formula in condition for part in _split(formula, never).conjuncts)


def _split(formula: Formula, never: Never) -> Formula:
    if formula.parts:
        combine = all_of if formula.relation == "and" else any_of
        return combine(_split(part, never) for part in formula.parts)
    for stride in _shortest_strides(formula.poly) if formula.relation == "==" else ():
        rows, rest = formula.poly.divide(stride)
        # A multiple of the stride and something smaller cancel only if both are zero.
        if rows and (_is_smaller(rest, stride, never) or _is_in_parts(rest, stride, never)):
            return all_of([equal(rest), _split(equal(rows), never)])
    return formula


def _is_smaller(value: Poly, size: Poly, never: Never) -> bool:
    return never(at_least(value, size).conjuncts) and never(at_most(value, -size).conjuncts)


def _is_in_parts(rest: Poly, row: Poly, never: Never) -> bool:
    """Whether it stays within `p` parts of `row/p` each, which together are at most the row."""
    for atom in sorted(set(rest.atoms())):
        if isinstance(atom, Term) and atom.operator == "quotient" and atom.arguments[0] == row:
            part, place = rest.divide(atom.poly)
            if _is_smaller(part, atom.arguments[1], never) and _is_smaller(place, atom.poly, never):
                return True
    return False


def _shortest_strides(poly: Poly) -> list[Poly]:
    """The size of a block may seem as short as the length of a row."""
    counts = {atom for atom in poly.atoms() if isinstance(atom, Count)}
    strides = (poly.split(count)[0] for count in sorted(counts))
    steady = [s for s in strides if s.constant is None and not s.depends_on(counts)]
    if counts and not steady:  # rows that no loop strides over, as in `(m - 1)*n + j`
        factors = (atom.poly for monomial, _ in poly if len(monomial) > 1 for atom in monomial)
        steady = [each for each in factors if not each.depends_on(counts)]
    degrees = {s if s[-1][1] > 0 else -s: max(len(m) for m, _ in s) for s in steady}
    return [stride for stride in degrees if degrees[stride] == min(degrees.values())][:2]
