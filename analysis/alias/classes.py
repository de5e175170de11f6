"""The variables that one routine can touch, and which of them may share storage."""

from collections.abc import Hashable, Iterable, Iterator, Set
from functools import cached_property, reduce
from operator import or_

from naraview.analysis.alias.index import (
    ANYTHING,
    REACHED_UNSEEN,
    AliasIndex,
    Role,
    block_role,
    class_of,
    roles_of,
)
from naraview.analysis.alias.queries import AliasAnalysis
from naraview.analysis.alias.storage import TARGETS
from naraview.analysis.variables import OUTSIDE, REACHABLE, constant_shape, lineage, nearest_with
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait

MAX_CLASSES = 32
"""That one value is compared with. More than this that are alike count as one class."""


class AliasClasses:
    def __init__(self, routine: ir.Routine, aliasing: AliasAnalysis, lent: Set[Symbol]) -> None:
        """Unseen code can reach what is `lent`, by way of an internal routine."""
        self._routine = routine
        self.aliasing = aliasing
        self._lent = lent
        self.parts = aliasing.parts
        self.roots = {s.root: None for s in (*routine.symbols.values(), *routine.parameters)}
        """Its own, and those that its callees reach."""
        self._neighbours: dict[Symbol, bool] = {}

    def inherit(self, roots: Iterable[Symbol]) -> None:
        """Take in what a callee reaches."""
        for root in roots:
            own = self._by_layout.setdefault(_layout(root), root) if root.placement else root
            self.roots[own] = None

    def adopt(self, symbol: Symbol) -> Symbol:
        """This routine's name for a callee's global: its own if COMMON is laid out the same."""
        root = symbol.root
        if root.placement is None or root in self.roots:
            return symbol
        return self.parts.rebase(symbol, self._by_layout.get(_layout(root), root))

    def shares(self, first: Symbol, second: Symbol) -> bool:
        """Whether two names, neither a part of the other, may cover a byte in common."""
        if first is OUTSIDE or second is OUTSIDE:
            other = (second if first is OUTSIDE else first).root
            if other in self._lent or (self._routine.recursive and other.storage is Storage.SAVED):
                return True
        return self.aliasing.relation(self._routine, first, second).may_share

    def index_of(self, symbols: Iterable[Symbol]) -> AliasIndex:
        return AliasIndex(symbols, self.roles)

    def roles(self, symbol: Symbol) -> list[Role]:
        known = self.aliasing.roles
        if symbol not in known:
            known[symbol] = roles_of(symbol, self.aliasing)
        return [*known[symbol], REACHED_UNSEEN] if symbol.root in self._lent else known[symbol]

    def aliases(self, symbol: Symbol, among: AliasIndex | None = None) -> Iterator[Symbol]:
        """The variables of which some part may share storage with it; its own, if another does."""
        for other in (among or self._index).near(symbol):
            is_held = Trait.HOLDS_POINTERS in other.traits and not symbol.is_c
            if other is symbol.root and symbol.is_c:
                is_held = any(Trait.UNION in whole.traits for whole in lineage(symbol))
            elif is_held:
                is_held = bool(nearest_with(TARGETS | Trait.HOLDS_POINTERS, symbol))
            if is_held or (other is not symbol.root and self.shares(symbol, other)):
                yield other

    def has_aliases(self, symbol: Symbol) -> bool:
        if symbol not in self._neighbours:
            self._neighbours[symbol] = next(self.aliases(symbol), None) is not None
        return self._neighbours[symbol]

    @cached_property
    def _index(self) -> AliasIndex:
        return self.index_of(self.roots)

    @cached_property
    def _by_layout(self) -> dict[object, Symbol]:
        return {_layout(root): root for root in reversed(self.roots) if root.placement}


class Clobbers:
    """Which of a routine's writes may change which values.

    A write stamps a few keys, and a value looks at a few, however many variables share storage.
    """

    def __init__(self, classes: AliasClasses, written: Iterable[Symbol]) -> None:
        self._classes = classes
        members = {symbol: class_of(symbol) for symbol in written}
        self._index = classes.index_of({key: symbol for symbol, key in members.items()}.values())
        self.stamped: dict[Symbol, tuple[Hashable, ...]] = {
            symbol: (symbol,) if key is symbol else (symbol, key) for symbol, key in members.items()
        }
        """The keys of each write."""
        self._watched: dict[Symbol, tuple[Hashable, ...]] = {}
        self._objects: dict[Role, int] = {}
        if len(members) > MAX_CLASSES:
            for symbol in members:
                blocks = [block_role(at.block)] if (at := symbol.root.placement) else []
                self.stamped[symbol] += (ANYTHING, *classes.roles(symbol), *blocks)

    def watched(self, symbol: Symbol) -> tuple[Hashable, ...]:
        """The keys of the writes that may change it."""
        if symbol not in self._watched:
            keys: list[Hashable] = list(lineage(symbol))
            for role, some in self._index.groups(symbol):
                if len(some) > MAX_CLASSES:
                    keys += [role] * (role[0] != "objects" or self._may_lead_to(symbol, role, some))
                else:
                    keys += [class_of(s) for s in some if self._classes.shares(s, symbol)]
            self._watched[symbol] = tuple(dict.fromkeys(keys))
        return self._watched[symbol]

    def _may_lead_to(self, symbol: Symbol, role: Role, some: list[Symbol]) -> bool:
        """Whether any of C's pointers in a role has an object in common with it."""
        objects = self._classes.aliasing.objects
        if role not in self._objects:
            self._objects[role] = reduce(or_, (objects(each.root) for each in some))
        return bool(self._objects[role] & objects(symbol.root))


def _layout(root: Symbol) -> object:
    shape = constant_shape(root)
    if root.placement is None or root.placement.offset is None or shape is None:
        return root
    return root.placement, root.type, root.element_bytes, shape, root.traits & REACHABLE
