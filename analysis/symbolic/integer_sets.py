"""The least integer point of a conjunction of linear constraints, by isl."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import islpy

from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.symbolic.polynomials import Atom, Monomial
from naraview.analysis.symbolic.substitution import plainest

MAX_OPERATIONS = 100_000
"""Of isl's own steps for one conjunction; ordinary ones take under a hundred."""

CONTEXT = islpy.Context()
CONTEXT.set_max_operations(MAX_OPERATIONS)
_SET = islpy.dim_type.set


class TooHard(Exception):
    """The work allowed for a question ran out."""


@contextmanager
def limited_work() -> Iterator[None]:
    CONTEXT.reset_operations()
    try:
        yield
    except islpy.Error as error:
        raise TooHard from error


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
    # no `down`.
    lowered = {row[2][0] for row in rows if len(row) == 3 and row[1] < 0 > row[2][1]}
    with limited_work():
        if _set_of(size, list(rows)).is_empty():
            return None
        return _lexmin(size, rows, sorted(lowered)) or _lexmin(size, rows, list(range(size)))


def _lexmin(size: int, rows: frozenset[Row], lowered: list[int]) -> list[int] | None:
    downs, skip = {place: column for column, place in enumerate(lowered)}, len(lowered)
    split: list[Row] = [(">", 0, (column, 1)) for column in range(skip + size)]
    for relation, offset, *terms in rows:
        ups = [(skip + place, scale) for place, scale in terms]
        split.append((relation, offset, *ups, *[(downs[p], -s) for p, s in terms if p in downs]))
    least = _set_of(skip + size, split).lexmin()
    if least.is_empty():
        return None
    point = least.sample_point()
    values = [int(str(point.get_coordinate_val(_SET, column))) for column in range(skip + size)]
    return [values[skip + p] - (values[downs[p]] if p in downs else 0) for p in range(size)]


def _set_of(size: int, rows: list[Row]) -> islpy.BasicSet:
    """By matrices, which isl takes in far less time than it needs to read text."""
    matrices = []
    for relation in "=>":
        own = [row for row in rows if row[0] == relation]
        matrix = islpy.Mat.alloc(CONTEXT, 0, size + 1).add_zero_rows(len(own))
        for line, (_, offset, *terms) in enumerate(own):
            for column, scale in ((size, offset), *terms):
                matrix = matrix.set_element_val(line, column, _value(scale))
        matrices.append(matrix)
    space, kinds = islpy.Space.set_alloc(CONTEXT, 0, size), islpy.dim_type
    order = (_SET, kinds.div, kinds.param, kinds.cst)
    return islpy.BasicSet.from_constraint_matrices(space, matrices[0], matrices[1], *order)


@lru_cache(maxsize=1000)
def _value(number: int) -> islpy.Val:
    return islpy.Val.read_from_str(CONTEXT, str(number))
