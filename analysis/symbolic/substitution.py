"""Replacing atoms by polynomials, or by numbers."""

from collections.abc import Callable, Mapping, Sequence
from math import prod

from naraview.analysis.symbolic.arithmetic import BUILDERS, MEANINGS, at_least, choice, relate
from naraview.analysis.symbolic.atoms import Count, Term, term
from naraview.analysis.symbolic.formulas import Condition, Formula, Known, all_of, any_of
from naraview.analysis.symbolic.polynomials import ONE, Atom, Monomial, Poly


class Substitution:
    """Replaces independent atoms all at once, inside terms too, and remembers its results."""

    def __init__(self, replacements: Mapping[Atom, Poly], known: Known | None = None) -> None:
        """What is `known` settles the comparisons that the replacing gives."""
        self.replaced = set(replacements)
        self._atoms = dict(replacements)
        self._known = known
        self._formulas: dict[Formula, Formula] = {}

    def add(self, atom: Atom, value: Poly) -> None:
        """Nothing that holds the atom may have been substituted yet."""
        self.replaced.add(atom)
        self._atoms[atom] = value

    def poly(self, poly: Poly) -> Poly:
        if not poly.depends_on(self.replaced):
            return poly
        sums: dict[Monomial, int] = {}
        for monomial, coefficient in poly:
            product = self._atom(monomial[0]) if monomial else ONE
            for atom in monomial[1:]:
                product *= self._atom(atom)
            for part, scale in product:
                sums[part] = sums.get(part, 0) + scale * coefficient
        return Poly.of(sums)

    def _atom(self, atom: Atom) -> Poly:
        if atom in self._atoms:
            return self._atoms[atom]
        if not isinstance(atom, Term) or atom.support.isdisjoint(self.replaced):
            return atom.poly
        arguments = [self.poly(argument) for argument in atom.arguments]
        result = rebuilt(atom, arguments, self.formula(atom.test))
        if self._known and atom.operator in ("max", "min"):
            for larger, smaller in (arguments, arguments[::-1]):
                if self._known.implies(at_least(larger, smaller)):
                    result = larger if atom.operator == "max" else smaller
        self._atoms[atom] = result
        return result

    def formula(self, formula: Formula) -> Formula:
        if formula.support.isdisjoint(self.replaced):
            return formula
        result = self._formulas.get(formula)
        if result is None:
            if not formula.poly:
                combine = all_of if formula.relation == "and" else any_of
                result = combine(map(self.formula, formula.parts))
            else:
                result = relate(self.poly(formula.poly), formula.relation)
                result = self._known.settle(result) if self._known else result
            self._formulas[formula] = result
        return result

    def condition(self, condition: Condition) -> Condition:
        return tuple([part for formula in condition for part in self.formula(formula).conjuncts])


def rebuilt(atom: Term, arguments: Sequence[Poly], test: Formula) -> Poly:
    """The same function of other arguments."""
    if atom.operator == "choice":
        return choice(test, *arguments)
    build = atom.operator if callable(atom.operator) else BUILDERS.get(atom.operator)
    return build(*arguments) if build else term(atom.operator, *arguments)


def plainest(atom: Atom) -> int:
    """The value that a reader would try first."""
    return 0 if isinstance(atom, Count) else 1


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
            if (value := values.get(monomial)) is None:
                value = values[monomial] = self.worked_out(monomial)
            total += coefficient * value
        return total

    def worked_out(self, monomial: Monomial) -> int:
        if len(monomial) > 1:
            return prod(self.value(atom.poly) for atom in monomial)
        atom = monomial[0]
        if type(atom) is Term:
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
