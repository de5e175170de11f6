"""Finds integers that satisfy a condition, or proves that none do.

isl sees only conjunctions of linear comparisons. Everything else (disjunctions, the meaning
of `max` or `/`, products) is checked on the point that isl finds, and added when it is broken.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum
from math import prod

from naraview.analysis.symbolic import lemmas
from naraview.analysis.symbolic.arithmetic import free_atoms, is_defined
from naraview.analysis.symbolic.atoms import Count, Term
from naraview.analysis.symbolic.contexts import context_of
from naraview.analysis.symbolic.formulas import (
    FALSE,
    Condition,
    Formula,
    Known,
    any_of,
    compare_with_zero,
)
from naraview.analysis.symbolic.integer_sets import least_point
from naraview.analysis.symbolic.polynomials import Atom, Monomial, Poly
from naraview.analysis.symbolic.presolve import TooHard
from naraview.analysis.symbolic.repair import repaired
from naraview.analysis.symbolic.substitution import Point, Substitution, plainest

MAX_STEPS = 120
"""For one question. A step is a conjunction of ordinary size; a large one counts for more."""
MIN_STEPS = 10
USUAL_LITERALS = 24
USUAL_SIZE = 60
REPAIR_COST = 0.3


class Answer(Enum):
    NEVER = "never"
    UNSURE = "unsure"


class WorkLimit(Exception):
    """A solver has used up its steps."""


@dataclass
class Solver:
    steps_left: float
    one_to_one: Set[Atom] = frozenset()
    """Arrays whose elements all differ."""
    of_each: Sequence[tuple[Atom, Atom, Formula]] = ()
    """An array, an atom that stands for any of its elements, and what holds of that."""
    patience: float = MAX_STEPS
    """Falls with each question that proves too hard, since its neighbours tend to be as hard."""
    _refuted: dict[tuple[Condition, Condition], bool] = field(default_factory=dict)

    def solve(
        self,
        goals: Condition,
        context: Condition = (),
        first: Atom | None = None,
        briefly: bool = False,
    ) -> Point | Answer:
        """A plain point with `first` as small as may be. The context is met only as needed."""
        if FALSE in goals:
            return Answer.NEVER
        ready = context_of(context)
        goals += tuple(self._of_elements(goals + context)) if self.of_each else ()
        goals = tuple(dict.fromkeys(p for goal in goals for p in _settled(goal, ready.known)))
        related = ready.related(goals)
        if FALSE in goals or FALSE in ready.formulas:
            return Answer.NEVER
        everything = (*goals, *related)
        weight = max(1, sum([formula.size for formula in everything]) / USUAL_SIZE)
        self.spend(REPAIR_COST * weight)
        point = repaired(everything, ready.start, first)
        is_plain = point and not self.one_to_one and not any(_is_function(m) for m in point.given)
        if point and is_plain:
            return point
        rules = tuple(lemmas.consistency(_unknown_functions(everything), self.one_to_one))
        if point and all(map(point.holds, rules)):
            return point
        search = _Search(
            self, first, (*related, *rules), MIN_STEPS if briefly else self.patience, weight
        )
        literals = tuple(formula for formula in everything if _is_linear(formula))
        pending = [goal for goal in goals if not _is_linear(goal)]
        try:
            return search.run(literals, tuple(pending))
        except TooHard:
            self.patience = self.patience if briefly else max(MIN_STEPS, self.patience / 2)
            return Answer.UNSURE

    def _of_elements(self, condition: Condition) -> Iterator[Formula]:
        for element in _unknown_functions(condition):
            for array, any_element, formula in self.of_each:
                if element.operator == "element" and element.arguments[0].atom == array:
                    yield from Substitution({any_element: element.poly}).formula(formula).conjuncts

    def spend(self, steps: float) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise WorkLimit

    def refutes(self, goals: Condition, context: Condition = ()) -> bool:
        if (goals, context) not in self._refuted:
            self._refuted[goals, context] = self.solve(goals, context) is Answer.NEVER
        return self._refuted[goals, context]


def _is_linear(formula: Formula) -> bool:
    return formula.relation in (">=", "==")


def _is_function(monomial: Monomial) -> bool:
    return isinstance(monomial[0], Term)


def _settled(goal: Formula, known: Known) -> Condition:
    """Without the cases that the context rules out at a glance."""
    if goal.relation != "or":
        return (goal,)
    return any_of(case for case in goal.parts if not known.implies(case.negation)).conjuncts


def _unknown_functions(formulas: Iterable[Formula]) -> list[Term]:
    atoms = {atom for formula in formulas for poly in formula.polys() for atom in poly.atoms()}
    terms = [atom.poly for atom in atoms if isinstance(atom, Term)]
    return sorted(atom for atom in free_atoms(*terms) if isinstance(atom, Term))


class _Search:
    def __init__(
        self, solver: Solver, first: Atom | None, background: Condition, steps: float, weight: float
    ) -> None:
        self._solver = solver
        self._background = background
        self._first = first
        self._steps_left = steps
        self._weight = weight
        self._definitions: dict[Atom, list[Formula]] = {}

    def run(self, literals: Condition, pending: Condition, may_pin: bool = True) -> Point | Answer:
        while True:
            point = self._point(literals)
            if point is None:
                return Answer.NEVER
            broken = [
                f
                for f in (*pending, *self._defining(point), *self._background)
                if not point.holds(f)
            ]
            if not broken:
                return self._settle_products(literals, pending, point, may_pin)
            linear = tuple(dict.fromkeys(formula for formula in broken if _is_linear(formula)))
            if not linear:
                return self._branch(literals, pending, broken[0], may_pin)
            literals += linear

    def _point(self, literals: Condition) -> Point | None:
        cost = max(self._weight, (len(literals) / USUAL_LITERALS) ** 2)
        self._solver.spend(cost)
        self._steps_left -= cost
        if self._steps_left < 0:
            raise TooHard
        given = least_point(literals, self._first) if literals else {}
        return None if given is None else Point(given, plainest)

    def _defining(self, point: Point) -> list[Formula]:
        formulas = []
        for atom, *others in point.given:
            if not others and isinstance(atom, Term) and is_defined(atom):
                if atom not in self._definitions:
                    self._definitions[atom] = lemmas.definition(atom)
                formulas += self._definitions[atom]
        return formulas

    def _branch(
        self, literals: Condition, pending: Condition, broken: Formula, may_pin: bool
    ) -> Point | Answer:
        if broken.relation == "!=":
            cases = tuple(compare_with_zero(side - 1, ">=") for side in (broken.poly, -broken.poly))
        else:
            cases = broken.parts if broken.relation == "or" else (broken,)
        answer = Answer.NEVER
        for case in cases:
            linear = tuple(part for part in case.conjuncts if _is_linear(part))
            if any(part.negation in literals for part in linear):
                continue
            rest = tuple(part for part in case.conjuncts if not _is_linear(part))
            found = self.run(literals + linear, rest + pending, may_pin)
            if isinstance(found, Point):
                return found
            if found is Answer.UNSURE:
                answer = found
        return answer

    def _settle_products(
        self, literals: Condition, pending: Condition, point: Point, may_pin: bool
    ) -> Point | Answer:
        curved = [m for m in point.given if len(m) > 1 or lemmas.as_triangle(m)]
        if all(point.given[monomial] == point.worked_out(monomial) for monomial in curved):
            return point
        rule = lemmas.broken_product_rule(literals, point)
        if may_pin:
            for nudge in (0, 1) if rule is None else (0,):
                pins = tuple(pin for monomial in curved for pin in _pins(monomial, point, nudge))
                found = self.run(literals + pins, pending, may_pin=False)
                if isinstance(found, Point):
                    return found
        if rule is None or not may_pin:
            return Answer.UNSURE
        return self._branch(literals, pending, rule, may_pin)


def _pins(monomial: Monomial, point: Point, nudge: int) -> list[Formula]:
    """Equations that make a product linear by fixing all its factors but one."""
    whole = Poly([(monomial, 1)])
    if triangle := lemmas.as_triangle(monomial):
        (side,) = triangle.arguments
        equations = [side - point.value(side), whole - point.worked_out(monomial)]
    else:
        *fixed, kept = sorted(monomial, key=lambda atom: isinstance(atom, Count))
        values = [point.value(atom.poly) + nudge for atom in fixed]
        equations = [atom.poly - value for atom, value in zip(fixed, values, strict=True)]
        equations.append(whole - kept.poly * prod(values))
    return [compare_with_zero(equation, "==") for equation in equations]
