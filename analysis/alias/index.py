"""Finds the variables that one may share storage with, without comparing it with each."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate
from operator import itemgetter

from naraview.analysis.alias.points_to import UNSEEN, members
from naraview.analysis.alias.queries import AliasAnalysis, is_pointed, type_of
from naraview.analysis.alias.storage import TARGETS, byte_range
from naraview.analysis.variables import (
    EVERYTHING,
    OUTSIDE,
    UNLISTED,
    is_global,
    is_shape,
    lineage,
    nearest_with,
    pointer_of,
)
from naraview.frontends.ir import Storage, Symbol, Trait, Type

MAX_OBJECTS = 8
"""A pointer with more is compared with every other."""

Role = tuple[Hashable, bool, Hashable]
"""A way to share storage, which side of it a variable is on, and its type, or None for any.
Two variables can share storage only if they are on opposite sides of some way."""

ANYTHING: Role = ("any way", False, None)
REACHED_UNSEEN: Role = ("unseen code", False, None)
_ALL_BYTES = (float("-inf"), float("inf"))


def roles_of(symbol: Symbol, aliasing: AliasAnalysis) -> list[Role]:
    """Besides ANYTHING, and a place in a block."""
    root, roles = symbol.root, list[Role]()
    if root is EVERYTHING or root is UNLISTED or Trait.CRAY_POINTEE in root.traits:
        return [("any way", True, None)]
    if root is OUTSIDE or Trait.UNSEEN in root.traits:
        return [("unseen code", True, None), REACHED_UNSEEN]
    if root.is_c:
        roles += _roles_in_c(symbol, aliasing)
    elif nearest_with(TARGETS, symbol) or Trait.HOLDS_POINTERS in symbol.traits:
        kind = None if symbol.type in aliasing.pointers.punned else _fortran_type(symbol)
        roles += [("pointer", False, kind), ("exposed", False, None)]
        is_roving = root.storage is Storage.DUMMY or Trait.HOLDS_POINTERS in symbol.traits
        roles += [("pointer", True, kind)] if is_roving or pointer_of(symbol) else []
    if is_global(root) and (root.placement or not root.is_c):
        roles += [("linker", root.is_c, None)] + [("exposed", False, None)] * (not root.is_c)
    is_lasting = is_global(root) or root.storage is Storage.SAVED
    return [*roles, REACHED_UNSEEN] if roles or is_lasting else roles


def _roles_in_c(symbol: Symbol, aliasing: AliasAnalysis) -> Iterator[Role]:
    root, kind = symbol.root, None if aliasing.may_pun else type_of(symbol)
    if any(Trait.UNION in whole.traits for whole in lineage(symbol)):
        yield from ((root, side, None) for side in (False, True))
    elif symbol.type in (Type.REAL, Type.COMPLEX) and not aliasing.may_pun:
        kind = Type.REAL  # a complex number's parts are reals, and never pointers
    if not is_pointed(root):
        return
    objects = aliasing.objects(root)
    sides = (False, True) if Trait.POINTEE in root.traits else (False,)
    if objects & UNSEEN:
        yield "exposed", True, kind
    if aliasing.is_exposed(root):
        yield "exposed", False, kind
    if objects.bit_count() > MAX_OBJECTS:
        yield from (("objects", side, None) for side in (False, True))
    elif objects > UNSEEN:
        yield "objects", False, None
        yield from ((each, side, None) for each in members(objects) if each for side in sides)


def _fortran_type(symbol: Symbol) -> Hashable:
    if symbol.type in (Type.DERIVED, Type.UNKNOWN):
        return "shape" if is_shape(symbol) else None
    return Type.REAL if symbol.type is Type.COMPLEX else symbol.type


def class_of(symbol: Symbol) -> Hashable:
    """The same for the parts of one structure that no alias query can tell apart."""
    if symbol.parent is None:
        return symbol
    if symbol.is_c:
        kind = type_of(symbol)
        return (symbol.root, kind) if kind else symbol
    kind, holder = _fortran_type(symbol), pointer_of(symbol) or symbol.root
    return (holder, kind, nearest_with(TARGETS, symbol)) if kind else symbol


class AliasIndex:
    def __init__(self, symbols: Iterable[Symbol], roles: Callable[[Symbol], list[Role]]) -> None:
        self._symbols, self._roles = list(symbols), roles
        self._filed: dict[tuple[Hashable, bool], dict[Hashable, list[Symbol]]] = {}
        self._blocks: dict[str, list[tuple[float, float, Symbol]]] = {}
        for symbol in self._symbols:
            for way, side, kind in roles(symbol):
                self._filed.setdefault((way, side), {}).setdefault(kind, []).append(symbol)
            if placement := symbol.root.placement:
                self._blocks.setdefault(placement.block, []).append((*_bytes(symbol), symbol))
        self._furthest: dict[str, list[float]] = {}
        for name, block in self._blocks.items():
            block.sort(key=itemgetter(0))
            self._furthest[name] = list(accumulate([end for _, end, _ in block], max))

    def groups(self, symbol: Symbol) -> Iterator[tuple[Role, list[Symbol]]]:
        """All that may share storage with it, and more, each under the role that it has."""
        for way, side, kind in (ANYTHING, *self._roles(symbol)):
            if (way, not side, None) == ANYTHING:
                yield ANYTHING, self._symbols
            elif filed := self._filed.get((way, not side)):
                for theirs, some in filed.items():
                    if kind is None or theirs is None or kind == theirs:
                        yield (way, not side, theirs), some
        if (placement := symbol.root.placement) and (block := self._blocks.get(placement.block)):
            start, end = _bytes(symbol)
            near = slice(
                bisect_left(self._furthest[placement.block], start + 1),
                bisect_left(block, end, key=itemgetter(0)),
            )
            yield block_role(placement.block), [s for _, last, s in block[near] if last > start]

    def near(self, symbol: Symbol) -> Iterator[Symbol]:
        """The same, each once."""
        seen = set()
        for _, some in self.groups(symbol):
            for other in some:
                if other not in seen:
                    seen.add(other)
                    yield other


def block_role(block: str) -> Role:
    return ("block", block), False, None


def _bytes(symbol: Symbol) -> tuple[float, float]:
    return _ALL_BYTES if symbol.is_c else byte_range(symbol.root)
