"""One clause to the instructions of core/layout.py."""

from collections import Counter
from collections.abc import Hashable

from naraview.frontends.fleng.builtins import COMPARISONS, FUNCTIONS, GUARDS
from naraview.frontends.fleng.program import Clause
from naraview.frontends.fleng.terms import List, Number, Place, Structure, Term, Variable, variables
from naraview.simulator.compiler.image import Image
from naraview.simulator.core import layout as op

_WHOLE = (op.INTEGER, op.LARGE)
_TAGS = {
    "integer": _WHOLE,
    "float": (op.FLOAT,),
    "number": (*_WHOLE, op.FLOAT),
    "atom": (op.ATOM,),
    "atomic": (*_WHOLE, op.FLOAT, op.ATOM, op.STRING),
    "list": (op.LIST,),
    "compound": (op.LIST, op.STRUCTURE),
    "wait": tuple(range(op.STRING + 1)),
}


class PredicateBits:
    """A goal remembers what it has read in one word: a bit for each place in its arguments."""

    def __init__(self, key: int | None) -> None:
        self.key = key
        """The argument that is read before any clause is tried."""
        self.places: dict[Hashable, int] = {}
        self.bits: dict[Hashable, int] = {"key": op.KEY_BIT.bit_length() - 1}

    def place(self, *key: Hashable) -> int:
        return self.places.setdefault(key, len(self.places))

    def bit(self, *key: Hashable) -> int:
        index = self.bits.setdefault(key, len(self.bits))
        return 1 << index if index < 63 else 0


class ClauseCode:
    def __init__(self, image: Image, bits: PredicateBits, given: dict[str, int]) -> None:
        self.image, self.bits = image, bits
        self.tests: list[int] = []
        self.guard_terms: list[int] = []
        self.actions: list[int] = []
        self.named = {name: image.register(word) for name, word in given.items()}
        self.places: dict[int, int] = {}
        self.read: set[int] = set()
        self.homes: dict[str, Place] = {}
        self.units: dict[str, int] = {}
        self.goals_to: set[str] = set()
        self.reserved: set[str] = set()
        self.in_guard = True

    def append(self, number: int, first_site: int) -> None:
        clause, code = self.image.clauses[number], self.image.code
        for index, argument in enumerate(clause.head.arguments):
            register = op.KEY if index == self.bits.key else op.FIRST_ARGUMENT + 2 * index
            self.places[register] = self.bits.place(index)
            self.match(argument, register)
        for test in clause.guard:
            self.guard(test)
        self.in_guard = False
        self.body(clause, first_site)
        terms_at = len(code) + op.CLAUSE_WORDS + len(self.tests) + 2
        for at in range(0, len(self.tests), op.TEST_WORDS):
            self.tests[at + 1] += terms_at if self.tests[at] == op.GUARD_TERM else 0
        body_at = terms_at + len(self.guard_terms)
        code += [number, body_at + len(self.actions), clause.otherwise, *self.tests]
        code += [op.COMMIT, body_at, *self.guard_terms, *self.actions]

    def test(self, *words: int) -> None:
        self.tests += [*words, *[0] * (op.TEST_WORDS - len(words))]

    def bit(self, register: int, what: str) -> int:
        place = self.places.get(register)
        return self.bits.bit(what, ("register", register) if place is None else place)

    def inspect(self, operation: int, register: int, *operands: int) -> None:
        self.test(operation, register, self.bit(register, "variable"), *operands)
        self.read.add(register)

    def compare(self, operation: int, left: int, right: int) -> None:
        pair = self.places.get(left, -left), self.places.get(right, -right)
        self.test(operation, left, self.bits.bit("pair", frozenset(pair)), right)

    def open(self, operation: int, register: int, count: int, functor: int = 0) -> range:
        first = self.image.register(count=count)
        self.inspect(operation, register, self.bit(register, "cell"), first, functor)
        parts = range(first, first + 2 * count, 2)
        if register in self.places and operation in (op.IS_LIST, op.IS_STRUCTURE):
            for index, part in enumerate(parts):
                self.places[part] = self.bits.place(self.places[register], functor, index)
        return parts

    def match(self, pattern: Term, register: int) -> None:
        if isinstance(pattern, Variable):
            if pattern.awaited:
                self.inspect(op.READ, register)
            if self.named.setdefault(pattern.name, register) != register:
                self.compare(op.SAME, self.named[pattern.name], register)
        elif isinstance(pattern, List):
            for item in pattern.items:
                head, register = self.open(op.IS_LIST, register, 2)
                self.match(item, head)
            self.match(pattern.tail, register)
        elif isinstance(pattern, Structure) and pattern.arguments:
            count, functor = len(pattern.arguments), self.image.functor(pattern)
            parts = self.open(op.IS_STRUCTURE, register, count, functor)
            for argument, part in zip(pattern.arguments, parts, strict=True):
                self.match(argument, part)
        elif (word := self.image.constant(pattern)) & op.TAG_MASK <= op.ATOM:
            self.inspect(op.IS_CONSTANT, register, word)
        else:
            self.compare(op.SAME, register, self.image.register(word))

    def known(self, term: Term) -> bool:
        return all(variable.name in self.named for variable in variables([term]))

    def guard(self, test: Structure) -> None:
        name, given = test.name, test.arguments
        if name == "=" and len(given) == 2 and not isinstance(given[0], Variable):
            given = given[::-1]
        if name == "=" and len(given) == 2 and not self.known(given[0]):
            given = given[::-1]
        if test.signature not in GUARDS:
            self.undefined(test)
        elif name == "fail":
            self.inspect(op.IS_CONSTANT, self.image.register(op.FALSE), op.TRUE)
        elif name in ("\\=", "\\=="):
            self.compare(op.DIFFERENT, *map(self.term, given))
        elif name in (*COMPARISONS, ":=") and not all(map(self.known, given[name == ":=" :])):
            self.undefined(test)
        elif name in COMPARISONS:
            self.calculate(op.HOLDS, COMPARISONS[name], given)
        elif name == ":=":
            self.match(given[0], self.calculate(op.CALCULATE, "plus", given[1:]))
        elif not self.known(given[name == "arg"]):
            self.undefined(test)
        elif name in _TAGS:
            self.inspect(op.IS_TYPE, self.term(given[0]), sum(1 << tag for tag in _TAGS[name]))
        elif name == "arg":
            index = self.number(given[0])
            self.match(given[2], self.open(op.ARGUMENT, self.term(given[1]), 1, index)[0])
        elif name in ("functor", "arity"):
            shape = self.open(op.SHAPE, self.term(given[0]), 2)[name == "arity" :]
            for pattern, register in zip(given[1:], shape, strict=True):
                self.match(pattern, register)
        else:
            self.match(given[1], self.term(given[0]))

    def undefined(self, test: Structure) -> None:
        self.test(op.UNDEFINED, len(self.image.undefined_guards))
        self.image.undefined_guards.append(test)

    def number(self, term: Term) -> int:
        """The register that holds the value of a guard's expression."""
        if isinstance(term, Structure) and term.signature in FUNCTIONS:
            return self.calculate(op.CALCULATE, FUNCTIONS[term.signature], term.arguments)
        if isinstance(term, Structure) and term.arguments:
            self.undefined(term)
        register = self.term(term)
        if register not in self.read and not isinstance(term, Number):
            self.inspect(op.READ, register)
        return register + 1

    def calculate(self, operation: int, function: str, operands: tuple[Term, ...]) -> int:
        values = [self.number(operand) for operand in operands]
        result = self.image.register()
        self.test(operation, result, op.FUNCTIONS.index(function), values[0], values[-1])
        return result

    def term(self, term: Term) -> int:
        """The register that holds a term, which is built if need be."""
        if isinstance(term, Variable):
            return self.variable(term.name)
        if isinstance(term, List):
            items, rest = [self.term(item) for item in term.items], self.term(term.tail)
            for item in reversed(items):
                rest = self.build(op.NEW_LIST, item, rest)
            return rest
        if isinstance(term, Structure) and term.arguments:
            parts = map(self.term, term.arguments)
            return self.build(op.NEW_STRUCTURE, self.image.functor(term), *parts)
        return self.image.register(self.image.constant(term))

    def variable(self, name: str) -> int:
        if name in self.named:
            # A value that the head has read is passed on as a value.
            return self.named[name] + (self.named[name] in self.read and not self.in_guard)
        if self.in_guard:
            return self.image.register(op.WILDCARD)
        self.named[name] = self.build(op.NEW_VARIABLE, self.unit(self.homes.get(name)))
        return self.named[name]

    def build(self, action: int, *operands: int) -> int:
        register = self.image.register()
        if self.in_guard:
            self.test(op.GUARD_TERM, len(self.guard_terms))
        (self.guard_terms if self.in_guard else self.actions).extend((action, register, *operands))
        return register

    def unit(self, place: Place | None) -> int:
        if place is None or place.kind == "local":
            return op.HERE
        if place.unit not in self.units:
            self.units[place.unit] = self.build(op.LEAST_LOADED, place.unit in self.goals_to)
            self.reserved.add(place.unit)
        return self.units[place.unit]

    def body(self, clause: Clause, first_site: int) -> None:
        for variable in clause.given_variables():
            if variable.place and variable.name in self.named:
                self.units[variable.place.unit] = self.build(op.HOME_OF, self.named[variable.name])
        self.homes = {v.name: v.place for v in list(clause.body_variables())[::-1] if v.place}
        self.goals_to = {goal.place.unit for goal in clause.body if goal.place}
        uses = Counter(place.unit for place in clause.places())
        for site, goal in enumerate(clause.body, first_site):
            arguments = [self.term(argument) for argument in goal.arguments]
            if goal.inline:
                self.actions += [op.UNIFY, *arguments, site]
                continue
            place, where, counted = goal.place, op.ANYWHERE, False
            if place and not (place.kind == "any" and uses[place.unit] == 1):
                where, counted = self.unit(place), place.unit in self.reserved
                self.reserved.discard(place.unit)
            self.actions += [op.SPAWN, site, where, counted, len(arguments), *arguments]
            self.actions += [op.NO_KEY] * (op.padded(len(arguments)) - len(arguments))
        self.actions.append(op.END)
