"""Looks for a solution by nudging the plainest values. Most questions need no more than this."""

from naraview.analysis.symbolic.arithmetic import free_atoms
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Condition, Formula
from naraview.analysis.symbolic.memos import memo
from naraview.analysis.symbolic.polynomials import Atom, Monomial, Poly
from naraview.analysis.symbolic.substitution import Point, plainest

MAX_MOVES = 16

Move = tuple[Atom, int]


def repaired(condition: Condition, start: dict[Monomial, int], fixed: Atom | None) -> Point | None:
    """Each atom moves in one direction only, and `fixed` not at all."""
    given = dict(start)
    directions: dict[Atom, int] = {} if fixed is None else {fixed: 0}
    for _ in range(MAX_MOVES):
        point = Point(given, plainest)
        for formula in condition:
            if not point.holds(formula):
                break
        else:
            return point
        if not (move := _move(formula, point, directions)):
            return None
        atom, shift = move
        given[(atom,)] = point.value(atom.poly) + shift
        directions[atom] = 1 if shift > 0 else -1
    return None


def _move(formula: Formula, point: Point, directions: dict[Atom, int]) -> Move | None:
    for part in formula.parts:
        if not point.holds(part):
            move = _move(part, point, directions)
            if move or formula.relation == "and":
                return move
    value, downward = point.value(formula.poly), None
    for atom, slope in _levers(formula.poly, formula.relation == ">="):
        if slope is None:
            nudged = point.given | {(atom,): point.value(atom.poly) + 1}
            slope = Point(nudged, plainest).value(formula.poly) - value
        if not slope or (formula.relation == "==" and value % slope):
            continue
        if formula.relation == "!=":
            shift = directions.get(atom, 1)
        else:
            shift = -(value // abs(slope)) * (1 if slope > 0 else -1)
        if shift > 0 and directions.get(atom, 1) > 0:
            return atom, shift
        if shift < 0 and directions.get(atom, -1) < 0 and not isinstance(atom, Count):
            downward = downward or (atom, shift)
    return downward


@memo(4096)
def _levers(poly: Poly, sizes_first: bool) -> list[tuple[Atom, int | None]]:
    """The atoms that decide a value, each with its slope where that is constant."""
    plain = {m[0]: scale for m, scale in poly if len(m) == 1}
    tangled = set(free_atoms(*[a.poly for m, _ in poly if len(m) > 1 for a in m]))
    for atom in plain:
        tangled |= free_atoms(atom.poly) - {atom}
    atoms = sorted(free_atoms(poly), key=lambda a: (isinstance(a, Count) == sizes_first, -a))
    return [(atom, None if atom in tangled else plain[atom]) for atom in atoms]
