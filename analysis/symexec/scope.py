"""The values of variables, as one routine sees them."""

from collections.abc import Hashable, Iterable

from naraview.analysis.accesses.records import Bounds, State
from naraview.analysis.accesses.versions import Version
from naraview.analysis.alias.classes import Clobbers
from naraview.analysis.modref.sets import ModRef
from naraview.analysis.symbolic.arithmetic import choice, truth
from naraview.analysis.symbolic.atoms import Aspect, Hidden, Input, Term, is_tracked, term, unknown
from naraview.analysis.symbolic.formulas import TRUE, Condition, Formula, all_of, any_of
from naraview.analysis.symbolic.polynomials import Poly, fingerprint, next_rank
from naraview.analysis.symexec.operators import is_real_literal
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait

MAX_CONDITION_SIZE = 24
MAX_VALUE_SIZE = 120


def hidden(state: State, origin: str, line: int = 0) -> Poly:
    """A new value of which nothing is known, and which may differ in each iteration."""
    return unknown(origin, line, state.counts)


def hidden_test(state: State) -> Formula:
    return truth(hidden(state, "a branch"))


NEVER = Hidden("a constant test", 0, rank=2)
DEAD = truth(NEVER.poly)
"""The condition of code that cannot run. Its loops are judged as if it could."""
ENTRANCE = Hidden("the entry point", 0, rank=3)
"""Counts through the ENTRY statements; 0 for the routine's own start."""


class Scope:
    def __init__(self, routine: ir.Routine, modref: ModRef, written: Iterable[Symbol]) -> None:
        """`written` is all that the routine and its calls may change."""
        self.routine = routine
        self.alias_classes = modref.alias_classes
        self.parts = modref.alias_classes.parts
        self.declared_bounds: dict[Symbol, tuple[Bounds, ...]] = {}
        self.updates: dict[ir.Ref, str] = {}
        self.unfollowed: set[Symbol] = set()
        """Floating-point variables that change, and on which no branch depends."""
        self.is_running = True
        self._mentioned = modref.mentioned
        self._inputs: dict[tuple[Symbol, Aspect], Poly] = {}
        self._clobbers = Clobbers(modref.alias_classes, written)

    def input(self, symbol: Symbol, aspect: Aspect = None) -> Poly:
        poly = self._inputs.get((symbol, aspect))
        if poly is None:
            rank = 0 if self.is_running else fingerprint((symbol, symbol.owner, *(aspect or ())))
            poly = self._inputs[symbol, aspect] = Input(symbol, aspect, rank=rank).poly
        return poly

    def value(self, state: State, symbol: Symbol) -> Poly:
        """An integer or logical scalar's value; for anything else, a name for its contents."""
        if symbol in state.values:
            return state.values[symbol]
        last = None
        for key in self._clobbers.watched(symbol):
            version = state.versions.get(key)
            if version is not None and (last is None or version.rank > last.rank):
                last = version
        if last is None:
            return self.input(symbol)
        if symbol not in last.values:
            rank = last.rank + fingerprint((symbol, symbol.owner))
            last.values[symbol] = unknown(symbol.name, last.line, last.counts, rank)
        return last.values[symbol]

    def load(self, state: State, symbol: Symbol, subscripts: tuple[Poly, ...]) -> Poly:
        if symbol in self.unfollowed or (symbol.traits and Trait.VOLATILE in symbol.traits):
            return hidden(state, symbol.name)
        contents = self.value(state, symbol)
        return term("element", contents, *subscripts) if subscripts else contents

    def store(self, state: State, symbol: Symbol, value: Poly | None = None, line: int = 0) -> None:
        """Set a variable, to something unknown by default, and forget what shares its storage."""
        self.store_all(state, (symbol,), {} if value is None else {symbol: value}, line)

    def store_all(
        self, state: State, symbols: Iterable[Symbol], values: dict[Symbol, Poly], line: int
    ) -> None:
        kept = {s: value for s, value in values.items() if _is_kept(s, value)}
        stamped = self._clobbers.stamped
        keys = [key for symbol in symbols for key in stamped[symbol]]
        self.stamp(state, keys, kept, line)

    def stamp(
        self, state: State, keys: Iterable[Hashable], values: dict[Symbol, Poly], line: int = 0
    ) -> None:
        state.versions.set(keys, Version(next_rank(), state.counts, line, values))

    def join(self, states: list[State]) -> State:
        """The state where paths meet. Those that parted last are joined first."""
        if len(states) == 1:
            return states[0]
        least = min(state.deaths for state in states)
        states = [state for state in states if state.deaths == least]
        if len(states) > 2:
            seen: dict[Formula, int] = {}
            states.sort(key=lambda s: [seen.setdefault(f, len(seen)) for f in s.condition])
        stack = states[:1]
        for state in states[1:]:
            while len(stack) > 1 and _shared(stack[-2], stack[-1]) >= _shared(stack[-1], state):
                stack[-2:] = [self._join_two(*stack[-2:])]
            stack.append(state)
        while len(stack) > 1:
            stack[-2:] = [self._join_two(*stack[-2:])]
        return stack[0]

    def _join_two(self, first: State, second: State) -> State:
        shared = _shared(first, second)
        if len(first.condition) > len(second.condition):
            first, second = second, first
        test = all_of(first.condition[shared:])
        joined = first.fork()
        either = _either(test, second.condition[shared:])
        if either.size > MAX_CONDITION_SIZE:
            either = hidden_test(first)
        joined.condition = first.condition[:shared] + either.conjuncts
        changed, values = first.versions.differences(second.versions), {}
        for key in changed:
            if isinstance(key, Symbol) and is_tracked(key) and self._is_wanted(key, first, second):
                if _is_handy(
                    value := choice(test, self.value(first, key), self.value(second, key))
                ):
                    values[key] = value
        self.stamp(joined, changed, values)
        return joined

    def _is_wanted(self, symbol: Symbol, *states: State) -> bool:
        versions = filter(None, (state.versions.get(symbol) for state in states))
        return symbol.root in self._mentioned or any(symbol in each.values for each in versions)


def _is_kept(symbol: Symbol, value: Poly) -> bool:
    return _is_handy(value) if is_tracked(symbol) else is_real_literal(value)


def _is_handy(value: Poly) -> bool:
    sizes = [a.size if type(a) is Term else 1 for monomial, _ in value for a in monomial]
    return sum(sizes) <= MAX_VALUE_SIZE


def _shared(first: State, second: State) -> int:
    length = 0
    for ours, theirs in zip(first.condition, second.condition, strict=False):
        if ours is not theirs and ours != theirs:
            break
        length += 1
    return length


def _either(test: Formula, other: Condition) -> Formula:
    if test is TRUE:
        return TRUE
    contrary = test.negation.conjuncts
    return any_of([test, all_of(formula for formula in other if formula not in contrary)])
