"""Alias queries: whether two names may cover one byte, and what a "no" rests on."""

from collections.abc import Hashable
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from naraview.analysis.alias.fortran_pointers import FortranPointers
from naraview.analysis.alias.origins import Origins
from naraview.analysis.alias.points_to import UNSEEN, Objects, PointsTo
from naraview.analysis.alias.storage import may_share, share_block
from naraview.analysis.callgraph.callees import WHOLE_PROGRAM, bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.idioms.updates import same_value
from naraview.analysis.progress import Phases
from naraview.analysis.variables import (
    EVERYTHING,
    OUTSIDE,
    REACHABLE,
    UNLISTED,
    Parts,
    are_nested,
    is_dummy_of,
    is_global,
    is_part,
    lineage,
    outlives,
    pointer_of,
)
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait, Type

TYPES_APART = "pointers to different types do not overlap"
RESTRICTED = "nothing overlaps what a restrict pointer writes"
MAX_SITES = 400
_LED_TO = REACHABLE | Trait.POINTEE


class Relation(NamedTuple):
    may_share: bool
    basis: str | None = None


_SHARE, _APART = Relation(True), Relation(False)


class AliasAnalysis:
    def __init__(self, graph: CallGraph, phases: Phases) -> None:
        self._graph, self._phases = graph, phases
        self._is_union_read = any(map(_reads_pointer_from_union, graph.routines))
        self.may_pun = self._is_union_read or any(routine.may_pun for routine in graph.routines)
        self.parts = Parts()
        self.pointers, self.origins = FortranPointers(graph), Origins(graph)
        self.roles: dict[Symbol, list[tuple[Hashable, bool, Hashable]]] = {}
        """Of each variable in an `AliasIndex`."""
        self._objects: dict[Symbol, Objects] = {}
        self._own_rows: dict[Symbol, bool] = {}
        self._relations: dict[tuple[ir.Routine, Symbol, Symbol], Relation] = {}

    @cached_property
    def points_to(self) -> PointsTo:
        return PointsTo(self._graph, self._phases)

    @property
    def is_whole_program(self) -> bool:
        return self._graph.callees.is_whole_program

    def relation(self, routine: ir.Routine, first: Symbol, second: Symbol) -> Relation:
        """Of two names, neither a part of the other, as one routine sees them."""
        if first is UNLISTED or second is UNLISTED:
            other = (second if first is UNLISTED else first).root
            is_own = is_dummy_of(routine, other) or not outlives(other, routine)
            return Relation(first is not second and bool(not is_own or other.traits & _LED_TO))
        if not (first.is_c or second.is_c):
            if not may_share(first, second, self.pointers.punned):
                return _APART
            return self._by_origins(first, second)
        ours, theirs = first.root, second.root
        if ours is theirs:
            is_nested = are_nested(first, second)
            return Relation(not is_nested and _are_in_one_union(first, second))
        if (routine, ours, theirs) not in self._relations:
            self._relations[routine, ours, theirs] = self._of_roots(routine, ours, theirs, set())
        found = self._relations[routine, ours, theirs]
        if found.may_share and not (routine.may_pun or _types_may_meet(first, second)):
            is_punned = Type.DERIVED not in (ours.type, theirs.type) and (
                self.objects(ours) & self.objects(theirs) > UNSEEN
            )
            is_punned |= self._is_union_read and bool(
                UNSEEN & (self.objects(ours) | self.objects(theirs))
            )
            return found if is_punned else Relation(False, TYPES_APART)
        return found

    def _by_origins(self, first: Symbol, second: Symbol) -> Relation:
        pair = first, second
        if not any(map(pointer_of, pair)) or any(map(_is_unfollowed, pair)):
            return _SHARE
        if self.origins.may_meet(first, second):
            is_own = first.root is not second.root and self.pointers.are_own(first, second)
            return Relation(False, WHOLE_PROGRAM) if is_own else _SHARE
        if self.origins.are_closed(first, second):
            return _APART
        return Relation(False, WHOLE_PROGRAM) if self.origins.is_complete else _SHARE

    def start_together(self, routine: ir.Routine, first: Symbol, second: Symbol) -> bool:
        """Whether each call that lets two parameters overlap passes one address for both."""
        if not (first.is_c and is_dummy_of(routine, first) and is_dummy_of(routine, second)):
            return False
        if first.parent or second.parent or routine in self.points_to.open:
            return False
        for caller, call in self._graph.calls_to(routine):
            ours, theirs = (bind(call, routine).get(dummy) for dummy in (first, second))
            if isinstance(ours, ir.Ref) and isinstance(theirs, ir.Ref):
                is_same = same_value(ours, theirs)
                if not is_same and self._of_actuals(caller, ours.symbol, theirs.symbol, set())[0]:
                    return False
        return True

    def is_lone_pointer(self, root: Symbol) -> bool:
        """Whether it is a module's pointer array that is used as an allocatable would be."""
        return (
            Trait.POINTER in root.traits
            and root.storage is Storage.MODULE
            and bool(root.dimensions)
            and root.type not in (Type.CHARACTER, Type.DERIVED, Type.UNKNOWN)
            and self.pointers.has_own_targets(root)
            and self.origins.is_alone(root)
        )

    def has_own_rows(self, memory: Symbol) -> bool:
        """Whether each pointer on the way to it, in an array of them, has its own allocation."""
        holder = memory.holder
        if not (holder and holder.dimensions):
            return False
        if memory not in self._own_rows:
            outer = holder.root.holder
            self._own_rows[memory] = self.points_to.holds_own_blocks(holder) and (
                not (outer and outer.dimensions) or self.has_own_rows(holder.root)
            )
        return self._own_rows[memory]

    def objects(self, root: Symbol) -> Objects:
        if root not in self._objects:
            self._objects[root] = self.points_to.objects(root)
        return self._objects[root]

    def is_stored(self, root: Symbol) -> bool:
        """Whether any function may put its address into a pointer, other than a parameter."""
        return bool(self.objects(root) & self._stored)

    @cached_property
    def _stored(self) -> Objects:
        flows = (flow for routine in self._graph.routines for flow in routine.flows)
        sources = {flow.source.root for flow in flows if isinstance(flow.source, Symbol)}
        return reduce(or_, map(self.objects, sources), 0)

    def is_exposed(self, root: Symbol, routine: ir.Routine | None = None) -> bool:
        """Whether an address from unseen code may lead to it, in this routine or else in any."""
        if not root.is_c:
            return is_global(root) or bool(root.traits & (Trait.TARGET | Trait.POINTER))
        points_to, objects = self.points_to, self.objects(root)
        if points_to.has_whole_program and (routine is None or points_to.is_dead(routine)):
            if root.placement or points_to.is_kept(objects) or points_to.is_global(objects):
                return True
        return points_to.is_exposed(objects)

    def _of_roots(
        self, routine: ir.Routine, ours: Symbol, theirs: Symbol, seen: set[object]
    ) -> Relation:
        if EVERYTHING in (ours, theirs) or share_block(ours, theirs):
            return _SHARE
        for one, other in ((ours, theirs), (theirs, ours)):
            if one is OUTSIDE or Trait.UNSEEN in one.traits:
                is_named = is_global(other) and Trait.POINTEE not in other.traits
                is_kept = other.is_c and self.points_to.is_kept(self.objects(other))
                is_reached = is_pointed(other) and (is_kept or self.is_exposed(other, routine))
                return Relation(is_named or is_reached)
        if Trait.POINTEE not in ours.traits | theirs.traits:
            # Fortran may bind its COMMON blocks and module variables to any of C's names.
            own, other = (ours, theirs) if ours.is_c else (theirs, ours)
            return Relation(bool(own.placement) and not other.is_c and is_global(other))
        if not (is_pointed(ours) and is_pointed(theirs)):
            return _APART
        for one, other in ((ours, theirs), (theirs, ours)):
            is_fresh = other.storage is Storage.LOCAL or Trait.BY_VALUE in other.traits
            if is_dummy_of(routine, one) and is_fresh and other.owner == routine.key:
                return _APART
        found = self._by_objects(routine, ours, theirs, seen)
        if found.may_share and (
            _excludes(routine, ours, theirs) or _excludes(routine, theirs, ours)
        ):
            return Relation(False, RESTRICTED)
        return found

    def _by_objects(
        self, routine: ir.Routine, ours: Symbol, theirs: Symbol, seen: set[object]
    ) -> Relation:
        # Only in a whole program are all the uses of a name with external linkage seen.
        is_linked = any(
            root.placement or (is_dummy_of(routine, root) and routine.linkage == "external")
            for root in (ours, theirs)
        )
        apart = Relation(False, WHOLE_PROGRAM if is_linked else None)
        first, second = self.objects(ours), self.objects(theirs)
        if not first & second and not (
            (UNSEEN & first and self.is_exposed(theirs, routine))
            or (UNSEEN & second and self.is_exposed(ours, routine))
        ):
            return apart
        is_passed = [is_dummy_of(routine, root) for root in (ours, theirs)]
        is_kept = [root.owner != routine.key for root in (ours, theirs)]
        if not any(is_passed) or not all(map(max, is_passed, is_kept)):
            return _SHARE
        if routine in self.points_to.open or len(seen) > MAX_SITES:
            return _SHARE
        if (routine, ours, theirs) in seen:
            return apart
        seen.add((routine, ours, theirs))
        for caller, call in self._graph.calls_to(routine):
            actuals = bind(call, routine)
            given = [
                getattr(actuals.get(root), "symbol", None) if passed else root
                for root, passed in zip((ours, theirs), is_passed, strict=True)
            ]
            if given[0] and given[1]:
                found = self._of_actuals(caller, given[0], given[1], seen)
                if found.may_share:
                    return found
                apart = found if found.basis else apart
        return apart

    def _of_actuals(
        self, caller: ir.Routine, ours: Symbol, theirs: Symbol, seen: set[object]
    ) -> Relation:
        if ours.root is not theirs.root:
            return self._of_roots(caller, ours.root, theirs.root, seen)
        are_arrays = all(
            len(s.dimensions) > len((s.parent or s).dimensions) for s in (ours, theirs)
        )
        is_nested = are_nested(ours, theirs)
        return Relation(is_nested or not are_arrays or _are_in_one_union(ours, theirs))


def is_pointed(root: Symbol) -> bool:
    """Another file may take the address of what has external linkage."""
    return bool(root.traits & (Trait.POINTEE | Trait.TARGET) or root.placement) or not root.is_c


def _is_unfollowed(symbol: Symbol) -> bool:
    """An array's bounds lie where its pointer does, which no origin tells."""
    root = symbol.root
    is_vague = root in (OUTSIDE, EVERYTHING) or root.traits & (Trait.UNSEEN | Trait.CRAY_POINTEE)
    return bool(is_vague) or (symbol.type is Type.UNKNOWN and symbol.parent is not None)


def _excludes(routine: ir.Routine, restricted: Symbol, other: Symbol) -> bool:
    """Unless the other pointer may have been made from the restricted one."""
    if Trait.RESTRICT not in restricted.traits or restricted.owner != routine.key:
        return False
    is_own = Trait.RESTRICT in other.traits and other.owner == routine.key
    return other.holder is None or is_own or Trait.TARGET not in restricted.traits


def _reads_pointer_from_union(routine: ir.Routine) -> bool:
    """It may have been stored as a pointer to another type."""
    loaded = [flow.target.name for flow in routine.flows if flow.target and not flow.source]
    unions = (s.name for s in routine.symbols.values() if Trait.UNION in s.traits)
    return bool(loaded) and any(f"{name}." in each for name in unions for each in loaded)


def _are_in_one_union(first: Symbol, second: Symbol) -> bool:
    common = next((whole for whole in lineage(first) if is_part(second, whole)), None)
    return common is not None and Trait.UNION in common.traits


def _types_may_meet(first: Symbol, second: Symbol) -> bool:
    ours, theirs = type_of(first), type_of(second)
    for one, other, kind in ((first, second, theirs), (second, first, ours)):
        is_plain = not any(Trait.UNION in whole.traits for whole in lineage(one))
        if one.type is Type.COMPLEX and is_plain and other.type is Type.INTEGER and kind:
            return False
    return ours is None or theirs is None or ours == theirs


def type_of(symbol: Symbol) -> Hashable:
    """None if it may overlap any other type: a character, a structure, or a part of a union."""
    if symbol.type in (Type.DERIVED, Type.UNKNOWN, Type.COMPLEX) or symbol.element_bytes == 1:
        return None
    if any(Trait.UNION in whole.traits for whole in lineage(symbol)):
        return None
    return symbol.type, symbol.element_bytes, Trait.ADDRESS in symbol.traits
