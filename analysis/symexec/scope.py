"""The values of variables, as one routine sees them."""

from naraview.analysis.accesses.records import Bounds, State
from naraview.analysis.alias.classes import AliasClasses
from naraview.analysis.symbolic.arithmetic import choice, truth
from naraview.analysis.symbolic.atoms import Aspect, Hidden, Input, Term, is_tracked, term
from naraview.analysis.symbolic.formulas import TRUE, Condition, Formula, all_of, any_of
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.variables import can_reshape, family, lineage, pointer_of, shape_of
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait, Type

MAX_CONDITION_SIZE = 24
MAX_VALUE_SIZE = 120


def hidden(state: State, origin: str, line: int = 0) -> Poly:
    """A new value of which nothing is known, and which may differ in each iteration."""
    name = Hidden(origin, line).poly
    return term("hidden", name, *[count.poly for count in state.counts]) if state.counts else name


def hidden_test(state: State) -> Formula:
    return truth(hidden(state, "a branch"))


NEVER = Hidden("a constant test", 0)
DEAD = truth(NEVER.poly)
"""The condition of code that cannot run. Its loops are judged as if it could."""
ENTRANCE = Hidden("the entry point", 0)
"""Counts through the ENTRY statements; 0 for the routine's own start."""


class Scope:
    def __init__(self, routine: ir.Routine, alias_classes: AliasClasses) -> None:
        self.routine = routine
        self.alias_classes = alias_classes
        self.declared_bounds: dict[Symbol, tuple[Bounds, ...]] = {}
        self.updates: dict[ir.Ref, str] = {}
        self.unfollowed: set[Symbol] = set()
        """Floating-point variables that change, and on which no branch depends."""
        self._inputs: dict[tuple[Symbol, Aspect], Poly] = {}
        for root in alias_classes.roots:
            if root.traits and can_reshape(root) and not root.is_c:
                shape_of(root)  # named now, so that an unseen routine may change it
        alias_classes.forget()
        # A component that becomes known later misses the writes made through other pointers.
        self._watched = {part for r in alias_classes.roots if r.components for part in family(r)}

    def input(self, symbol: Symbol, aspect: Aspect = None) -> Poly:
        poly = self._inputs.get((symbol, aspect))
        if poly is None:
            poly = self._inputs[symbol, aspect] = Input(symbol, aspect).poly
        return poly

    def value(self, state: State, symbol: Symbol) -> Poly:
        """An integer or logical scalar's value; for anything else, a name for its contents."""
        known = state.values.get(symbol)
        if known is not None:
            return known
        if symbol.parent is not None:
            for whole in lineage(symbol):
                if whole in state.values:
                    return term(("part", symbol), state.values[whole])
        return self.input(symbol)

    def load(self, state: State, symbol: Symbol, subscripts: tuple[Poly, ...]) -> Poly:
        if symbol in self.unfollowed or (symbol.traits and Trait.VOLATILE in symbol.traits):
            return hidden(state, symbol.name)
        if symbol.parent and symbol not in self._watched and (pointer_of(symbol) or symbol.is_c):
            return hidden(state, symbol.name)
        contents = self.value(state, symbol)
        return term("element", contents, *subscripts) if subscripts else contents

    def store(self, state: State, symbol: Symbol, value: Poly | None = None, line: int = 0) -> None:
        """Set a variable, to something unknown by default, and forget what shares its storage."""
        if symbol in state.indices:  # the language forbids it, and the verdict reports it
            return
        for alias in self.alias_classes.aliases(symbol):
            if alias.type is Type.DERIVED and alias.is_c:  # its members are aliases by themselves
                continue
            if alias not in state.indices and alias not in self.unfollowed:
                self._set(state, alias, hidden(state, alias.name, line))
        if symbol in self.unfollowed:
            return
        if value is None or not is_tracked(symbol) or _is_unwieldy(value):
            value = hidden(state, symbol.name, line)
        self._set(state, symbol, value)

    def _set(self, state: State, symbol: Symbol, value: Poly) -> None:
        if symbol.type is Type.DERIVED:
            for part in [part for part in state.values if symbol in lineage(part)]:
                del state.values[part]
        state.values[symbol] = value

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
        for symbol in first.values | second.values:
            ours, theirs = self.value(first, symbol), self.value(second, symbol)
            if ours is theirs or ours == theirs:
                joined.values[symbol] = ours
            elif not is_tracked(symbol) or _is_unwieldy(value := choice(test, ours, theirs)):
                joined.values[symbol] = hidden(first, symbol.name)
            else:
                joined.values[symbol] = value
        return joined


def _is_unwieldy(value: Poly) -> bool:
    return sum([a.size if isinstance(a, Term) else 1 for a in value.atoms()]) > MAX_VALUE_SIZE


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
