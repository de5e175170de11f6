"""The variables that one routine can touch, and which of them a write may change besides."""

from collections.abc import Callable, Iterable, Set
from functools import cached_property

from naraview.analysis.variables import (
    EVERYTHING,
    OUTSIDE,
    REACHABLE,
    constant_shape,
    family,
    is_global,
    may_share,
    rebase,
)
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait


class AliasClasses:
    def __init__(
        self, routine: ir.Routine, shares: Callable[[Symbol, Symbol], bool], lent: Set[Symbol]
    ) -> None:
        """`shares` is `may_share`, with what the whole project tells of C's pointers.

        Unseen code can reach what is `lent`, by way of an internal routine.
        """
        self._routine = routine
        self._shares = shares
        self._lent = lent
        self.roots: dict[Symbol, None] = {}
        self._by_layout: dict[object, Symbol] = {}
        self._adopted: dict[Symbol, Symbol] = {}
        self._aliases: dict[Symbol, list[Symbol]] = {}
        self._neighbours: dict[Symbol, list[Symbol]] = {}
        for symbol in (*routine.symbols.values(), *routine.parameters):
            self.roots[symbol.root] = None
            self._adopted[symbol.root] = symbol.root
            if symbol.placement is not None:
                self._by_layout.setdefault(_layout(symbol), symbol)

    def adopt(self, symbol: Symbol) -> Symbol:
        """This routine's name for a callee's global: its own if COMMON is laid out the same."""
        root = symbol.root
        own = self._adopted.get(root)
        if own is None:
            own = self._by_layout.setdefault(_layout(root), root) if root.placement else root
            self._adopted[root] = own
            if own not in self.roots:
                self.roots[own] = None
                self.forget()
        return symbol if own is root else rebase(symbol, own)

    def forget(self) -> None:
        """Drop what was worked out before some variable or component became known."""
        self._aliases.clear()
        self._neighbours.clear()
        for name in ("_reachable", "_far_reaching", "_blocks", "_pointees", "_globals"):
            vars(self).pop(name, None)

    def has_pointers(self) -> bool:
        return any(root.traits & (REACHABLE | Trait.CRAY_POINTEE) for root in self.roots)

    def shares(self, first: Symbol, second: Symbol) -> bool:
        if OUTSIDE in (first, second) and not self._lent.isdisjoint((first.root, second.root)):
            return True
        return self._shares(first, second)

    def _near(self, root: Symbol) -> list[Symbol]:
        """The other variables that some part of this one may share storage with."""
        if root not in self._neighbours:
            if root is EVERYTHING or Trait.CRAY_POINTEE in root.traits:
                near: Iterable[Symbol] = self.roots
            elif Trait.POINTEE in root.traits:
                near = [*self._reachable, *self._globals[True], *self._globals[False]]
            elif root is OUTSIDE or root.traits & REACHABLE:
                near = [*self._reachable, *filter(is_global, self.roots), *self._far_reaching]
            else:
                block = self._blocks.get(root.placement.block, []) if root.placement else []
                near = [other for other in (*block, *self._far_reaching) if may_share(root, other)]
            if root.traits or is_global(root):
                near = [*near, *self._pointees, *self._globals[not root.is_c]]
            if root is OUTSIDE or root in self._lent:
                near = [*near, *filter({OUTSIDE, *self._lent}.__contains__, self.roots)]
            self._neighbours[root] = [other for other in dict.fromkeys(near) if other is not root]
        return self._neighbours[root]

    def aliases(self, symbol: Symbol) -> list[Symbol]:
        """What a write to `symbol` may change besides."""
        if symbol not in self._aliases:
            near = [symbol.root, *self._near(symbol.root)]
            found = [other for root in near for other in family(root) if self.shares(symbol, other)]
            if symbol is OUTSIDE and self._routine.recursive:
                found += [root for root in self.roots if root.storage is Storage.SAVED]
            self._aliases[symbol] = found
        return self._aliases[symbol]

    @cached_property
    def _reachable(self) -> list[Symbol]:
        return [root for root in self.roots if root.traits & REACHABLE]

    @cached_property
    def _pointees(self) -> list[Symbol]:
        return [root for root in self.roots if Trait.POINTEE in root.traits]

    @cached_property
    def _globals(self) -> dict[bool, list[Symbol]]:
        """By whether they are C's."""
        shared = list(filter(is_global, self.roots))
        return {is_c: [root for root in shared if root.is_c == is_c] for is_c in (False, True)}

    @cached_property
    def _far_reaching(self) -> list[Symbol]:
        wild = Trait.CRAY_POINTEE | Trait.UNSEEN
        return [root for root in self.roots if root in (OUTSIDE, EVERYTHING) or root.traits & wild]

    @cached_property
    def _blocks(self) -> dict[str, list[Symbol]]:
        blocks: dict[str, list[Symbol]] = {}
        for root in self.roots:
            if root.placement is not None:
                blocks.setdefault(root.placement.block, []).append(root)
        return blocks


def _layout(root: Symbol) -> object:
    shape = constant_shape(root)
    if root.placement is None or root.placement.offset is None or shape is None:
        return root
    return root.placement, root.type, root.element_bytes, shape, root.traits & REACHABLE
