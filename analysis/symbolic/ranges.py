"""How far a value can go as its counts run."""

from collections.abc import Sequence

from naraview.analysis.symbolic.arithmetic import BUILDERS
from naraview.analysis.symbolic.atoms import Count, Term
from naraview.analysis.symbolic.polynomials import Poly


def greatest(poly: Poly, counts: Sequence[Count]) -> Poly | None:
    """An estimate free of `counts`, taking strides as positive. Prove whatever rests on it."""
    for count in reversed(counts):
        poly = _without_extrema(poly, count)
        poly = _at_ends_of_quotients(poly, count)
        stride, poly = poly.split(count)
        if stride and stride[-1][1] > 0:
            if count.last is None:
                return None
            poly += stride * count.last
    return None if poly.depends_on(frozenset(counts)) else poly


def least(poly: Poly, counts: Sequence[Count]) -> Poly | None:
    bound = greatest(-poly, counts)
    return None if bound is None else -bound


def _without_extrema(poly: Poly, count: Count) -> Poly:
    """Bound each `min` that varies with a count by a case, a steady one if it has one."""
    for monomial, scale in poly:
        match monomial:
            case (Term() as atom,) if count in atom.support:
                if atom.operator == ("min" if scale > 0 else "max"):
                    case = min(atom.arguments, key=lambda argument: count in argument.support)
                    return _without_extrema(poly + (case - atom.poly) * scale, count)
    return poly


def _at_ends_of_quotients(poly: Poly, count: Count) -> Poly:
    """Dividing by a positive constant keeps order."""
    for monomial, scale in poly:
        match monomial:
            case (Term(operator="floor" | "quotient", arguments=(dividend, divisor)) as atom,):
                if count in atom.support and (divisor.constant or 0) > 0:
                    end = (greatest if scale > 0 else least)(dividend, [count])
                    if end is not None:
                        poly += (BUILDERS[atom.operator](end, divisor) - atom.poly) * scale
    return poly
