"""A plain integer point of a conjunction of linear constraints."""

from collections.abc import Sequence

from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.symbolic.memos import memo
from naraview.analysis.symbolic.polynomials import Atom, Monomial
from naraview.analysis.symbolic.presolve import Row, System, Unsolvable
from naraview.analysis.symbolic.substitution import plainest


def least_point(literals: Sequence[Formula], first: Atom | None) -> dict[Monomial, int] | None:
    """A point close to the plainest one, `first` closest of all; each product is a variable."""
    monomials = {monomial for literal in literals for monomial, _ in literal.poly if monomial}
    variables = sorted(monomials, key=lambda m: (m != (first,), len(m), m))
    places = {monomial: place for place, monomial in enumerate(variables)}
    floors = [min(map(plainest, monomial)) for monomial in variables]
    # Shifted and numbered alike, the many loops that ask the same question share one answer.
    equations: list[Row] = []
    bounds: list[Row] = []
    for literal in literals:
        offset, terms = 0, []
        for monomial, scale in literal.poly:
            if monomial:
                terms.append((place := places[monomial], scale))
                offset += floors[place] * scale
            else:
                offset += scale
        terms.sort()
        (bounds if literal.relation == ">=" else equations).append((offset, tuple(terms)))
    shifts = _least_shifts(len(variables), tuple(sorted(equations)), tuple(sorted(bounds)))
    if shifts is None:
        return None
    return {m: floor + shift for m, floor, shift in zip(variables, floors, shifts, strict=True)}


@memo(20_000)
def _least_shifts(
    size: int, equations: tuple[Row, ...], bounds: tuple[Row, ...]
) -> list[int] | None:
    try:
        system = System(list(equations), list(bounds))
    except Unsolvable:
        return None
    values = [0] * size
    if system.equations or system.bounds:
        from naraview.analysis.symbolic.isl import nearest_zero  # slow to import

        found = nearest_zero(system.equations, [(o, terms) for terms, o in system.bounds.items()])
        if found is None:
            return None
        for variable, value in found.items():
            values[variable] = value
    return system.complete(values)
