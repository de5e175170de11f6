"""Linear facts about what is not linear. Each is true of all integers."""

from collections.abc import Iterable, Iterator, Set
from itertools import combinations

from naraview.analysis.symbolic.arithmetic import is_defined
from naraview.analysis.symbolic.atoms import Count, Hidden, Input, Term
from naraview.analysis.symbolic.formulas import Formula, all_of, any_of, compare_with_zero
from naraview.analysis.symbolic.polynomials import Atom, Monomial, Poly
from naraview.analysis.symbolic.substitution import Point


def _natural(poly: Poly) -> Formula:
    return compare_with_zero(poly, ">=")


def _negative(poly: Poly) -> Formula:
    return _natural(-poly - 1)


def _zero(poly: Poly) -> Formula:
    return compare_with_zero(poly, "==")


def _nonzero(poly: Poly) -> Formula:
    return compare_with_zero(poly, "!=")


def definition(atom: Term) -> list[Formula]:
    """What ties a defined term to its arguments."""
    if atom.operator == "triangle":
        return [_natural(atom.poly), _natural(atom.poly - atom.arguments[0] + 1)]
    first, second = atom.arguments
    if atom.operator == "floor":
        rest = first - second * atom.poly
        return [_natural(rest), _negative(rest - second)]
    if atom.operator == "quotient":
        return _quotient_definition(atom.poly, first, second)
    over_first, over_second = atom.poly - first, atom.poly - second
    if atom.operator == "choice":
        taken = all_of([atom.test, _zero(over_first)])
        return [any_of([taken, all_of([atom.test.negation, _zero(over_second)])])]
    sign = 1 if atom.operator == "max" else -1
    one_of_them = any_of([_zero(over_first), _zero(over_second)])
    return [_natural(over_first * sign), _natural(over_second * sign), one_of_them]


def _quotient_definition(result: Poly, dividend: Poly, divisor: Poly) -> list[Formula]:
    rest = dividend - divisor * result
    cases = [
        all_of(
            _natural(poly)
            for poly in (
                divisor * lower - 1,
                dividend * upper,
                result * (lower * upper),
                rest * upper,
                divisor * lower - 1 - rest * upper,
            )
        )
        for lower in (1, -1)
        for upper in (1, -1)
    ]
    return [any_of([*cases, all_of([_zero(divisor), _zero(result)])])]


def _outline(poly: Poly, leaves: list[Poly]) -> object:
    """The nest of unknown functions in a value, with the integers under them set aside."""
    atom = poly.atom
    if isinstance(atom, Term) and not is_defined(atom):
        return atom.operator, tuple([_outline(argument, leaves) for argument in atom.arguments])
    if isinstance(atom, Hidden) or (isinstance(atom, Input) and atom.is_handle):
        return atom
    leaves.append(poly)
    return None


def consistency(terms: Iterable[Term], one_to_one: Set[Atom]) -> Iterator[Formula]:
    """Equal arguments give equal values; for an array in `one_to_one`, only those do."""
    alike: dict[object, list[tuple[Term, list[Poly]]]] = {}
    for atom in terms:
        leaves: list[Poly] = []
        alike.setdefault(_outline(atom.poly, leaves), []).append((atom, leaves))
    for group in alike.values():
        for (first, ours), (second, theirs) in combinations(group, 2):
            apart = [_nonzero(a - b) for a, b in zip(ours, theirs, strict=True)]
            yield any_of([_zero(first.poly - second.poly), *apart])
            if first.operator == "element" and first.arguments[0].atom in one_to_one:
                pairs = zip(first.arguments, second.arguments, strict=True)
                same = all_of(_zero(a - b) for a, b in pairs)
                yield any_of([_nonzero(first.poly - second.poly), same])


def as_triangle(monomial: Monomial) -> Term | None:
    match monomial:
        case (Term(operator="triangle") as atom,):
            return atom
    return None


def broken_product_rule(literals: Iterable[Formula], point: Point) -> Formula | None:
    """A rule of signs or of growth that the point breaks, if one is found."""
    for left, right in _factor_pairs(literals):
        product = left * right
        for a in (1, -1):
            for b in (1, -1):
                x, y, xy = left * a, right * b, product * (a * b)
                if point.value(x) >= 0 and point.value(y) >= 0 and point.value(xy) < 0:
                    return any_of([_negative(x), _negative(y), _natural(xy)])
    triangles = [triangle for monomial in point.given if (triangle := as_triangle(monomial))]
    for first in triangles:
        for second in triangles:
            (low,), (high,) = first.arguments, second.arguments
            gain = second.poly - first.poly
            for rule in (
                any_of([_negative(low), _natural(low - high), _natural(gain - high + 1)]),
                any_of([_nonzero(low - high), _zero(gain)]),
            ):
                if not point.holds(rule):
                    return rule
    return None


def _factor_pairs(literals: Iterable[Formula]) -> Iterator[tuple[Poly, Poly]]:
    """Pairs whose product's sign says how a count times a stride compares with its neighbours."""
    counts_of: dict[Poly, dict[Atom, None]] = {}
    for literal in literals:
        for monomial, _ in literal.poly:
            if len(monomial) > 1:
                for atom in [a for a in monomial if isinstance(a, Count)] or monomial[-1:]:
                    stride, _ = literal.poly.split(atom)
                    stride = -stride if stride[-1][1] < 0 else stride
                    counts_of.setdefault(stride, {})[atom] = None
    for stride, counts in counts_of.items():
        distances = [a.poly - b.poly for a, b in combinations(counts, 2)]
        for distance in [*(count.poly for count in counts), *distances]:
            for shift in (0, 1, -1, 2):
                yield distance - shift, stride
        for count in counts:
            if isinstance(count, Count) and count.last is not None:
                yield count.last - count.poly, stride
