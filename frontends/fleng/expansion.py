"""A clause as written, to core clauses: arithmetic becomes built-in goals, and a conditional
becomes a call of an auxiliary predicate."""

from collections import Counter
from dataclasses import replace
from itertools import count

from naraview.frontends.fleng import guards
from naraview.frontends.fleng.annotations import check_places, marked_variable, split_place
from naraview.frontends.fleng.builtins import (
    ASSIGNMENTS,
    BUILTIN_INPUTS,
    COMPARISONS,
    FUNCTIONS,
    UNIFY,
)
from naraview.frontends.fleng.conditionals import branches, inherited_places
from naraview.frontends.fleng.parser import MAX_ARITY, MAX_DEPTH
from naraview.frontends.fleng.printer import term_text
from naraview.frontends.fleng.program import Clause, Goal
from naraview.frontends.fleng.scope import BUILTIN_MODULE, Scope
from naraview.frontends.fleng.terms import (
    FALSE,
    TRUE,
    List,
    Number,
    Place,
    Structure,
    Term,
    Variable,
    chain,
    error_at,
    operands,
    variables,
)
from naraview.frontends.source import Span


def expand(head: Goal, guard: Term, body: Term, scope: Scope, otherwise: bool) -> list[Clause]:
    """The clauses for `head :- guard | body`, then those of its auxiliary predicates."""
    return _Expansion(head, guard, body, scope, head.name).clauses(otherwise)


class _Expansion:
    def __init__(self, head: Goal, guard: Term, body: Term, scope: Scope, root: str) -> None:
        self.head, self.guard, self.body, self.scope, self.root = head, guard, body, scope, root
        self.terms = (*head.arguments, guard, body)
        self.uses = Counter(variable.name for variable in variables(self.terms))
        self.fresh = (Variable(name) for n in count(1) if (name := f"T{n}") not in self.uses)
        self.goals: list[Goal] = []
        self.auxiliary: list[Clause] = []

    def clauses(self, otherwise: bool) -> list[Clause]:
        head = replace(self.head, arguments=tuple(map(self.data, self.head.arguments)))
        options = [
            tuple(replace(test, arguments=tuple(map(self.data, test.arguments))) for test in tests)
            for tests in guards.alternatives(self.guard, self.scope.kl1)
        ]
        if self.goals:
            raise error_at(head.span, "~(...) belongs in the body, or in a guard's arithmetic")
        self.conjunction(self.body)
        own = [
            Clause(head, tests, tuple(self.goals), otherwise and not index, span=head.span)
            for index, tests in enumerate(options)
        ]
        for clause in own:
            check_places(clause)
        return own + self.auxiliary

    def conjunction(self, body: Term) -> None:
        for written in chain(body, ","):
            term, place = split_place(written)
            start = len(self.goals)
            if len(chain(term, ",")) > 1:
                self.conjunction(term)
            elif operands(term, ";") or operands(term, "->"):
                self.conditional(term)
            elif term != TRUE:
                self.call(term)
            self.place_goals(start, place, written.span)

    def place_goals(self, start: int, place: Place | None, span: Span | None) -> None:
        """Send together all the goals that one written goal has become."""
        for index, goal in enumerate(self.goals[start:], start):
            if place and not goal.inline and not goal.place:
                self.goals[index] = replace(goal, place=place, span=goal.span or span)
                place = Place("to", place.unit) if place.kind == "any" else place
        if place and place.kind == "any":
            raise error_at(
                span,
                f"'=' is not a goal of its own, so it cannot take {place}; annotate a variable",
            )

    def call(self, term: Term) -> None:
        module, call = self.scope.split(term)
        name = self.scope.full_name(module, call.name)
        arity = len(call.arguments)
        maybe_builtin = module in (self.scope.module, BUILTIN_MODULE)
        if (name, arity) in self.scope.defined or not maybe_builtin:
            self.add(name, call.arguments, term.span, builtin=False)
        elif call.signature in BUILTIN_INPUTS or call.signature == (UNIFY, 2):
            self.add(call.name, call.arguments, term.span)
        elif call.name in ASSIGNMENTS and arity == 2:
            self.assign(call)
        elif assignment := guards.as_assignment(call):
            self.assign(assignment)
        else:
            _refuse_stray_operator(call)
            self.add(name, call.arguments, term.span, builtin=False)

    def add(
        self, name: str, arguments: tuple[Term, ...], span: Span | None, builtin: bool = True
    ) -> None:
        arguments = tuple(map(self.data, arguments))
        self.goals.append(Goal(name, arguments, builtin=builtin, span=span))

    def data(self, term: Term) -> Term:
        if operands(term, "@") or operands(term, "#", 1):
            return marked_variable(term)
        if self.scope.kl1 and operands(term, "~", 1):
            return self.value(guards.expression(term, kl1=True))
        if isinstance(term, List):
            return replace(term, items=tuple(map(self.data, term.items)), tail=self.data(term.tail))
        if not isinstance(term, Structure):
            return term
        arguments = tuple(map(self.data, term.arguments))
        if term.name == "," and len(arguments) > MAX_DEPTH // 2:
            raise error_at(term.span, f"a tuple has more than {MAX_DEPTH // 2} members; use a list")
        while term.name == "," and len(arguments) > 2:
            arguments = (*arguments[:-2], Structure(",", arguments[-2:]))
        return replace(term, arguments=arguments)

    def assign(self, assignment: Structure) -> None:
        result, value = assignment.arguments
        value = guards.expression(value, self.scope.kl1)
        if isinstance(value, Number):
            self.add(UNIFY, (result, value), assignment.span)
        elif isinstance(value, Variable) or operands(value, "@"):
            self.add("plus", (value, result), assignment.span)
        else:
            self.calculate(value, result, assignment.span)

    def value(self, term: Term) -> Term:
        if isinstance(term, Number | Variable) or operands(term, "@"):
            return term
        return self.calculate(term, None, term.span)

    def calculate(self, term: Term, result: Term | None, span: Span | None) -> Term:
        if not isinstance(term, Structure) or term.signature not in FUNCTIONS:
            raise error_at(span, f"{term_text(term, limit=60)} is not arithmetic")
        inputs = tuple(map(self.value, term.arguments))
        result = result or next(self.fresh)
        self.add(FUNCTIONS[term.signature], (*inputs, result), span)
        return result

    def conditional(self, term: Term) -> None:
        selector, arms = self.selection(term)
        inside = Counter(v.name for _, guard, body, _ in arms for v in variables((guard, body)))
        shared = [name for name in inside if inside[name] < self.uses[name]]
        homes = inherited_places(self.terms, term)
        shared += [name for name in homes if name not in shared]
        if len(shared) >= MAX_ARITY:
            raise error_at(term.span, f"a conditional shares more than {MAX_ARITY - 1} variables")
        name = self.scope.auxiliary_name(self.root, len(selector) + len(shared))
        self.add(name, (*selector, *map(Variable, shared)), term.span, builtin=False)
        parameters = tuple(Variable(name, homes.get(name)) for name in shared)
        for key, guard, body, otherwise in arms:
            head = Goal(name, (*key, *parameters), span=body.span or term.span)
            arm = _Expansion(head, guard, body, self.scope, self.root)
            self.auxiliary += arm.clauses(otherwise)

    def selection(
        self, term: Term
    ) -> tuple[tuple[Term, ...], list[tuple[tuple[Term, ...], Term, Term, bool]]]:
        """The argument that selects an arm, if any; and each arm's value of it, guard and body."""
        arms = branches(term, self.scope.kl1)
        test = arms[0].guard
        compares = isinstance(test, Structure) and test.name in COMPARISONS
        if self.scope.kl1 or not (compares or isinstance(test, Variable)):
            return (), [((), *arm) for arm in arms]
        if isinstance(test, Structure) and len(test.arguments) == 2:
            sides = tuple(map(self.value, test.arguments))
            self.add(COMPARISONS[test.name], (*sides, test := next(self.fresh)), term.span)
        keyed = zip((TRUE, FALSE), arms, strict=True)
        return (test,), [((key,), TRUE, arm.body, False) for key, arm in keyed]


def _refuse_stray_operator(call: Structure) -> None:
    if len(call.arguments) != 2:
        return
    if call.name in COMPARISONS:
        message = "a comparison belongs in a guard (Test | Body) or a conditional (Test -> A ; B)"
        raise error_at(call.span, message)
    if call.name in ("-", "+", "<=", "=>", "<==", "+=", "-=", "*=", "/="):
        raise error_at(call.span, "KL1's argument pairs (Goal-Pair, S <= M) are not supported")
    if call.name in ("|", ":-"):
        raise error_at(call.span, f"syntax error: a second {call.name}; is a full stop missing?")
