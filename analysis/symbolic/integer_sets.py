"""The least integer point of a conjunction of linear constraints, by isl."""

import re
from collections.abc import Sequence
from functools import lru_cache

import islpy

from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.symbolic.polynomials import Atom, Monomial

MAX_OPERATIONS = 100_000
"""Of isl's own steps for one conjunction; ordinary ones take under a hundred."""

_CONTEXT = islpy.Context()
_CONTEXT.set_max_operations(MAX_OPERATIONS)


class TooHard(Exception):
    """The work allowed for a question ran out."""


def plainest(atom: Atom) -> int:
    """The value that a reader would try first."""
    return 0 if isinstance(atom, Count) else 1


def least_point(literals: Sequence[Formula], first: Atom | None) -> dict[Monomial, int] | None:
    """A point close to the plainest one, `first` closest of all; each product is a variable."""
    monomials = {monomial for literal in literals for monomial, _ in literal.poly if monomial}
    variables = sorted(monomials, key=lambda m: (m != (first,), len(m), m))
    places = {monomial: place for place, monomial in enumerate(variables)}
    floors = [min(map(plainest, monomial)) for monomial in variables]
    # Shifted and numbered alike, the many loops that ask the same question share one answer.
    rows = []
    for literal in literals:
        row = [(places[monomial], scale) for monomial, scale in literal.poly.varying]
        offset = literal.poly.offset + sum([floors[place] * scale for place, scale in row])
        rows.append((literal.relation[0], offset, *sorted(row)))
    shifts = _least_shifts(len(variables), frozenset(rows))
    if shifts is None:
        return None
    return {m: floor + shift for m, floor, shift in zip(variables, floors, shifts, strict=True)}


Row = tuple[str, int, *tuple[tuple[int, int], ...]]


@lru_cache(maxsize=50_000)
def _least_shifts(size: int, rows: frozenset[Row]) -> list[int] | None:
    # Each variable is `up - down` with both natural, so that a least point exists. Most need
    # no `down`, and isl's time goes on reading the text.
    lowered = {row[2][0] for row in rows if len(row) == 3 and row[1] < 0 > row[2][1]}
    point = _lexmin(size, rows, sorted(lowered))
    if point is None and len(lowered) < size:
        point = _lexmin(size, rows, list(range(size)))
    return point


def _lexmin(size: int, rows: frozenset[Row], lowered: list[int]) -> list[int] | None:
    names = [f"d{place}" for place in lowered] + [f"u{place}" for place in range(size)]
    constraints = [f"{name}>=0" for name in names]
    for relation, offset, *terms in rows:
        ups = "".join([f"{scale:+}u{place}" for place, scale in terms])
        downs = "".join([f"{-scale:+}d{place}" for place, scale in terms if place in lowered])
        constraints.append(f"{offset}{ups}{downs}{'>=' if relation == '>' else '='}0")
    text = f"{{[{','.join(names)}]:{' and '.join(constraints)}}}"
    _CONTEXT.reset_operations()
    try:
        least = islpy.BasicSet.read_from_str(_CONTEXT, text).lexmin()
        if least.is_empty():
            return None
        values = [int(digits) for digits in re.findall(r"-?\d+", str(least.sample_point()))]
    except islpy.Error as error:
        raise TooHard from error
    shifts = values[len(lowered) :]
    for place, down in zip(lowered, values, strict=False):
        shifts[place] -= down
    return shifts
