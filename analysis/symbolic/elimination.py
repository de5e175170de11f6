"""Removes unknowns from a linear condition, exactly, by isl."""

from collections.abc import Set

import islpy

from naraview.analysis.symbolic import lemmas
from naraview.analysis.symbolic.arithmetic import floor, is_defined
from naraview.analysis.symbolic.atoms import Term
from naraview.analysis.symbolic.formulas import Formula, all_of, any_of, compare_with_zero
from naraview.analysis.symbolic.isl import CONTEXT, limited_work
from naraview.analysis.symbolic.polynomials import Atom, Monomial, Poly, number
from naraview.analysis.symbolic.presolve import TooHard

MAX_SIZE = 60
_PARAM, _DIV = islpy.dim_type.param, islpy.dim_type.div


def for_some(unknowns: Set[Atom], formula: Formula) -> Formula | None:
    """Where some integers for the unknowns meet it. None if it is not linear in them."""
    parts, columns = [formula], dict[Monomial, bool]()
    for part in parts:
        for monomial in (m for poly in part.polys() for m, _ in poly if m and m not in columns):
            columns[monomial] = any(not atom.support.isdisjoint(unknowns) for atom in monomial)
            atom = monomial[0]
            if columns[monomial] and (len(monomial) > 1 or isinstance(atom, Term)):
                is_linear = (
                    len(monomial) == 1 and is_defined(atom) and not lemmas.as_triangle(monomial)
                )
                if not (is_linear and isinstance(atom, Term)):
                    return None
                parts += lemmas.definition(atom)
    if sum([part.size for part in parts]) > MAX_SIZE:
        return None
    names = {monomial: f"v{place}" for place, monomial in enumerate(columns)}
    kept = [monomial for monomial, is_unknown in columns.items() if not is_unknown]
    parameters = ",".join(names[monomial] for monomial in kept)
    variables = ",".join(names[monomial] for monomial in columns if columns[monomial])
    text = f"[{parameters}] -> {{[{variables}]: {_text(all_of(parts), names)}}}"
    try:
        with limited_work():
            shadow = islpy.Set.read_from_str(CONTEXT, text).params().compute_divs().coalesce()
            known = [Poly([(monomial, 1)]) for monomial in kept]
            result = any_of(_formula(piece, known) for piece in shadow.get_basic_sets())
    except TooHard:
        return None
    return result if result.size <= MAX_SIZE else None


def _text(formula: Formula, names: dict[Monomial, str]) -> str:
    if formula.poly:
        sides = "".join(f"{scale:+}{names[m] if m else ''}" for m, scale in formula.poly)
        return f"0{sides} {formula.relation.replace('==', '=')} 0"
    if not formula.parts:
        return "0 = 0" if formula.relation == "and" else "0 = 1"
    return "(" + f" {formula.relation} ".join(_text(part, names) for part in formula.parts) + ")"


def _formula(piece: islpy.BasicSet, parameters: list[Poly]) -> Formula:
    floors: list[Poly] = []

    def poly(affine: islpy.Aff | islpy.Constraint) -> Poly:
        total = number(int(str(affine.get_constant_val())))
        for kind, values in ((_PARAM, parameters), (_DIV, floors)):
            for place, value in enumerate(values):
                total += value * int(str(affine.get_coefficient_val(kind, place)))
        return total

    for place in range(piece.dim(_DIV)):
        fraction = piece.get_div(place)
        divisor = fraction.get_denominator_val()
        floors.append(floor(poly(fraction.scale_val(divisor)), number(int(str(divisor)))))
    return all_of(
        compare_with_zero(poly(constraint), "==" if constraint.is_equality() else ">=")
        for constraint in piece.get_constraints()
        if not constraint.is_div_constraint()
    )
