"""One symbolic run of a routine: its accesses, calls and events, in order."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from heapq import merge
from typing import Protocol, TypeVar

from naraview.analysis.accesses.records import Access, Event, LoopRun, State, Test, by_order
from naraview.analysis.accesses.shapes import with_shape_reads
from naraview.analysis.alias.index import AliasIndex, class_of
from naraview.analysis.htg import Node
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symexec.call_sites import CallSite
from naraview.analysis.symexec.scope import Scope
from naraview.analysis.variables import REACHABLE, can_reshape, is_dummy_of, is_global, is_shape
from naraview.frontends.ir import Call, Ref, Symbol, Type, subexpressions

END = 1 << 60


class _Ordered(Protocol):
    @property
    def order(self) -> int: ...


_Item = TypeVar("_Item", bound=_Ordered)


def between(items: list[_Item], first: int, last: int) -> list[_Item]:
    return items[bisect_left(items, first, key=by_order) : bisect_left(items, last, key=by_order)]


@dataclass(eq=False)
class Run:
    root: Node
    scope: Scope
    accesses: dict[Symbol, list[Access]] = field(default_factory=dict)
    """Those that the routine makes itself, by the variable that each is a part of."""
    in_order: list[Access] = field(default_factory=list)
    """The same, in one list."""
    calls: list[CallSite] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    loops: dict[Node, LoopRun] = field(default_factory=dict)
    orders: dict[Node, range] = field(default_factory=dict)
    """Of all that happens in each node."""
    exit: State | None = None
    stops: list[State] = field(default_factory=list)
    """Where the program ends, outside the routine's loops."""
    has_dead_code: bool = False
    read_first: dict[tuple[LoopRun, Symbol, bool], bool] = field(default_factory=dict)
    """Whether an iteration may read what it has not written, as far as that was asked."""
    quiet: dict[tuple[LoopRun | None, Symbol], range] = field(default_factory=dict)
    """Orders at a level in which a variable's value is neither needed nor replaced."""
    _integers: dict[Node, list[Symbol]] = field(default_factory=dict)
    _touched: Touched | None = None
    _unread: dict[Symbol, bool] = field(default_factory=dict)

    @cached_property
    def loops_by_count(self) -> dict[Count, LoopRun]:
        return {loop.count: loop for loop in self.loops.values()}

    @cached_property
    def sites(self) -> dict[Call, list[CallSite]]:
        sites: dict[Call, list[CallSite]] = {}
        for site in self.calls:
            sites.setdefault(site.call, []).append(site)
        return sites

    @cached_property
    def reshaped(self) -> set[Symbol]:
        """The variables of which some loop may allocate a part anew, or point it away."""
        changed = (s for loop in self.loops.values() if not loop.entry.depth for s in loop.modified)
        return {
            s.root
            for s in changed
            if is_shape(s) or (s.type is Type.DERIVED and s.rules.has_array_descriptors)
        }

    @cached_property
    def names(self) -> dict[Symbol, str]:
        """What the routine calls each variable that it can see."""
        symbols = self.root.routine.symbols
        return {symbol: name.partition("#")[0] for name, symbol in symbols.items()}

    def called(self, name: str) -> list[Symbol]:
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Symbol]]:
        found: dict[str, list[Symbol]] = {}
        for symbol, name in self.names.items():
            found.setdefault(name, []).append(symbol)
        return found

    @cached_property
    def given_integers(self) -> list[Symbol]:
        """The scalar dummies and globals that no other variable hides."""
        routine = self.root.routine
        return [
            symbol
            for symbol, name in self.names.items()
            if symbol.type is Type.INTEGER and not symbol.dimensions
            if is_dummy_of(routine, symbol) or is_global(symbol)
            if routine.symbols.get(name) is symbol
        ]

    def integers_in(self, node: Node) -> list[Symbol]:
        """The integer scalars that a node's own text names."""
        if node not in self._integers:
            refs = (part for part in subexpressions(*node.expressions) if isinstance(part, Ref))
            scalars = (ref.symbol for ref in refs if not ref.symbol.dimensions)
            self._integers[node] = [symbol for symbol in scalars if symbol.type is Type.INTEGER]
        return self._integers[node]

    def own(self, root: Symbol, first: int = 0, last: int = END) -> list[Access]:
        return between(self.accesses.get(root, []), first, last)

    def touching(self, root: Symbol, first: int = 0, last: int = END) -> Iterator[Access]:
        """What is recorded, with the reads of bounds that matter to the routine's loops."""
        accesses = self.recorded(root, first, last)
        if root in self.reshaped:
            return with_shape_reads(accesses, self.scope.parts)
        has_shapes = root.rules.has_array_descriptors and (
            root.type is Type.DERIVED or can_reshape(root)
        )
        if not has_shapes or (self.reshaped and root.traits & REACHABLE):
            return accesses
        return (access for access in accesses if access.write or not is_shape(access.symbol))

    def recorded(self, root: Symbol, first: int = 0, last: int = END) -> Iterator[Access]:
        """In order, with those of callees, which are worked out only as they are reached."""
        own = self.own(root, first, last)
        sites = self.calls_reaching(root, first, last)
        if not sites:
            return iter(own)
        return merge(own, (a for site in sites for a in site.accesses(root)), key=by_order)

    def never_reads(self, root: Symbol) -> bool:
        """As with most loop indices, whose uses inside their own loops are no accesses."""
        if root not in self._unread:
            is_unread = all(access.write for access in self.accesses.get(root, ()))
            self._unread[root] = is_unread and not self.calls_reaching(root)
        return self._unread[root]

    def calls_reaching(self, root: Symbol, first: int = 0, last: int = END) -> list[CallSite]:
        if not self.calls:
            return []
        return [site for site in between(self.calls, first, last) if site.reaches(root)]

    def roots_within(self, first: int, last: int) -> list[Symbol]:
        roots = [access.symbol.root for access in between(self.in_order, first, last)]
        for site in between(self.calls, first, last):
            roots += site.roots()
        return list(dict.fromkeys(roots))

    def touched(self, first: int, last: int) -> Touched:
        if self._touched is None or self._touched.orders != (first, last):
            self._touched = Touched(self, first, last)
        return self._touched

    def happenings(self, first: int = 0, last: int = END) -> Iterator[Event]:
        """The routine's own events, and then those of its callees."""
        yield from between(self.events, first, last)
        for site in between(self.calls, first, last):
            yield from site.events()


class Touched:
    """The variables that are touched between two orders, ready for alias queries."""

    def __init__(self, run: Run, first: int, last: int) -> None:
        self._run, self.orders = run, (first, last)
        self._classes: dict[Symbol, list[list[Symbol]]] = {}

    @cached_property
    def index(self) -> AliasIndex:
        return self._run.scope.alias_classes.index_of(self._run.roots_within(*self.orders))

    def classes(self, root: Symbol) -> list[list[Symbol]]:
        """The parts of one, in groups that no alias query can tell apart."""
        if root not in self._classes:
            groups: dict[object, list[Symbol]] = {}
            for symbol in dict.fromkeys(a.symbol for a in self._run.touching(root, *self.orders)):
                groups.setdefault(class_of(symbol), []).append(symbol)
            self._classes[root] = list(groups.values())
        return self._classes[root]
