"""The conditions under which a loop is reached, made ready for many questions."""

from collections import Counter
from functools import cached_property

from naraview.analysis.symbolic.atoms import Term
from naraview.analysis.symbolic.formulas import TRUE, Condition, Formula, Known, any_of
from naraview.analysis.symbolic.memos import memo
from naraview.analysis.symbolic.polynomials import Atom, Monomial
from naraview.analysis.symbolic.repair import repaired


class Context:
    def __init__(self, condition: Condition) -> None:
        self.known = Known(tuple(formula for formula in condition if formula.poly))
        settled = (self._pruned(formula).conjuncts for formula in condition)
        self.formulas: Condition = tuple(dict.fromkeys(f for some in settled for f in some))
        self._support = frozenset().union(*[formula.support for formula in self.formulas])
        self._related: dict[frozenset[Atom], list[Formula]] = {}

    def _pruned(self, formula: Formula) -> Formula:
        return (
            any_of(map(self.known.settle, formula.parts)) if formula.relation == "or" else formula
        )

    @cached_property
    def start(self) -> dict[Monomial, int]:
        """Values that meet as much of it as is easily met."""
        given: dict[Monomial, int] = {}
        if point := repaired(self.formulas, given, None):
            return point.given
        met: Condition = ()
        for formula in self.formulas:
            if point := repaired((formula, *met), given, None):
                given, met = point.given, (formula, *met)
        return given

    def related(self, goals: Condition) -> list[Formula]:
        """The formulas that can limit an unknown of the goals, directly or not."""
        atoms = self._support & frozenset().union(*[goal.support for goal in goals])
        if atoms not in self._related:
            # A function of no unknowns, such as the number of arguments, links to nothing.
            lone = [formula for formula in self.formulas if not formula.support]
            self._related[atoms] = lone + _linked(atoms, _binding(atoms, self.formulas))
        return self._related[atoms]


@memo(256)
def context_of(condition: Condition) -> Context:
    return Context(tuple(formula for formula in condition if formula is not TRUE))


def _binding(atoms: frozenset[Atom], formulas: Condition) -> list[Formula]:
    """Without those that an unknown of their own can always meet, as `lda` meets `lda >= n`."""
    uses = Counter(atom for formula in formulas for atom in formula.support)

    def is_free(formula: Formula) -> bool:
        if formula.relation == "or":
            return any(map(is_free, formula.parts))
        return formula.relation in (">=", "!=") and any(
            len(monomial) == 1
            and not isinstance(atom := monomial[0], Term)
            and uses[atom] == 1
            and atom not in atoms
            and not (formula.poly - atom.poly * scale).depends_on({atom})
            for monomial, scale in formula.poly
        )

    return [formula for formula in formulas if not is_free(formula)]


def _linked(atoms: frozenset[Atom], others: list[Formula]) -> list[Formula]:
    reached = set(atoms)
    related: list[Formula] = []
    while True:
        apart = []
        for formula in others:
            if reached.isdisjoint(formula.support):
                apart.append(formula)
            else:
                reached |= formula.support
                related.append(formula)
        if len(apart) == len(others):
            return related
        others = apart
