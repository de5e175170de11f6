"""Replacing atoms by polynomials, or by numbers."""

from collections.abc import Callable, Mapping
from math import prod

from naraview.analysis.symbolic.arithmetic import BUILDERS, MEANINGS, choice, relate
from naraview.analysis.symbolic.atoms import Term, term
from naraview.analysis.symbolic.formulas import Condition, Formula, all_of, any_of
from naraview.analysis.symbolic.polynomials import ZERO, Atom, Monomial, Poly, number


class Substitution:
    """Replaces independent atoms all at once, inside terms too, and remembers its results."""

    def __init__(self, replacements: Mapping[Atom, Poly]) -> None:
        self._replaced = frozenset(replacements)
        self._atoms = dict(replacements)
        self._formulas: dict[Formula, Formula] = {}

    def poly(self, poly: Poly) -> Poly:
        if not poly.depends_on(self._replaced):
            return poly
        total = ZERO
        for monomial, coefficient in poly:
            if not monomial:
                total = number(coefficient)
                continue
            product = self._atom(monomial[0]) * coefficient
            for atom in monomial[1:]:
                product *= self._atom(atom)
            total += product
        return total

    def _atom(self, atom: Atom) -> Poly:
        if atom in self._atoms:
            return self._atoms[atom]
        if not isinstance(atom, Term) or atom.support.isdisjoint(self._replaced):
            return atom.poly
        arguments = map(self.poly, atom.arguments)
        if atom.operator == "choice":
            result = choice(self.formula(atom.test), *arguments)
        elif atom.operator in BUILDERS:
            result = BUILDERS[atom.operator](*arguments)
        else:
            result = term(atom.operator, *arguments)
        self._atoms[atom] = result
        return result

    def formula(self, formula: Formula) -> Formula:
        if formula.support.isdisjoint(self._replaced):
            return formula
        result = self._formulas.get(formula)
        if result is None:
            if formula.poly:
                result = relate(self.poly(formula.poly), formula.relation)
            else:
                combine = all_of if formula.relation == "and" else any_of
                result = combine(map(self.formula, formula.parts))
            self._formulas[formula] = result
        return result

    def condition(self, condition: Condition) -> Condition:
        return tuple([part for formula in condition for part in self.formula(formula).conjuncts])


class Point:
    """A number for every atom: given, worked out from its definition, or else a default.

    A product or a defined term may be given a number of its own, which is how the solver
    sees them until it has checked them.
    """

    def __init__(self, given: dict[Monomial, int], default: Callable[[Atom], int]) -> None:
        self.given = given
        self._values = {(): 1, **given}
        self._default = default

    def value(self, poly: Poly) -> int:
        total = 0
        values = self._values
        for monomial, coefficient in poly:
            if monomial not in values:
                values[monomial] = self.worked_out(monomial)
            total += coefficient * values[monomial]
        return total

    def worked_out(self, monomial: Monomial) -> int:
        if len(monomial) > 1:
            return prod(self.value(atom.poly) for atom in monomial)
        atom = monomial[0]
        if isinstance(atom, Term):
            if atom.operator == "choice":
                return self.value(atom.arguments[0 if self.holds(atom.test) else 1])
            if atom.operator in MEANINGS:
                return MEANINGS[atom.operator](*map(self.value, atom.arguments))
        return self._default(atom)

    def holds(self, formula: Formula) -> bool:
        relation = formula.relation
        if relation == ">=":
            return self.value(formula.poly) >= 0
        if relation == "and":
            return all(map(self.holds, formula.parts))
        if relation == "or":
            return any(map(self.holds, formula.parts))
        return (self.value(formula.poly) == 0) == (relation == "==")
