"""Whether two of Fortran's names may cover one byte: in a block, or by way of a pointer."""

from collections.abc import Set
from functools import lru_cache

from naraview.analysis.variables import (
    EVERYTHING,
    OUTSIDE,
    are_nested,
    constant_shape,
    is_global,
    is_part,
    is_shape,
    nearest_with,
    pointer_of,
)
from naraview.frontends.ir import Storage, Symbol, Trait, Type

TARGETS = Trait.POINTER | Trait.TARGET


@lru_cache(maxsize=2048)
def byte_range(root: Symbol) -> tuple[float, float]:
    shape = constant_shape(root)
    if root.placement is None or root.placement.offset is None:
        return float("-inf"), float("inf")
    start = root.placement.offset
    # `A(1)` is the old way to say "and all that follows".
    if root.element_bytes is None or shape is None or shape[-1:] == ((1, 1),):
        return start, float("inf")
    size = root.element_bytes
    for lower, upper in shape:
        size *= max(0, upper - lower + 1)
    return start, start + size


def share_block(first: Symbol, second: Symbol) -> bool:
    ours, theirs = first.root.placement, second.root.placement
    return ours is not None and theirs is not None and ours.block == theirs.block


def bytes_between(first: Symbol, second: Symbol) -> int | None:
    """From the start of one variable to that of another, where they lie in one block."""
    ours, theirs = first.placement, second.placement
    if not (ours and theirs and ours.block == theirs.block):
        return None
    return None if ours.offset is None or theirs.offset is None else theirs.offset - ours.offset


def may_share(first: Symbol, second: Symbol, punned: Set[Type] = frozenset()) -> bool:
    """Whether two names, neither a part of the other, may cover a byte in common."""
    if are_nested(first, second):
        return False
    if first.root is not second.root and share_block(first, second):
        (start, end), (other_start, other_end) = byte_range(first.root), byte_range(second.root)
        if start < other_end and other_start < end:
            return True
    return _may_reach(first, second, punned) or _may_reach(second, first, punned)


def differ_in_type(first: Symbol, second: Symbol, punned: Set[Type]) -> bool:
    """Of Fortran's pointers and components, whose types no call can disguise."""
    is_typed = all(not s.is_c and (s.parent or pointer_of(s)) for s in (first, second))
    return is_typed and not _types_may_meet(first, second, punned)


def _may_reach(name: Symbol, other: Symbol, punned: Set[Type]) -> bool:
    root = name.root
    if name is EVERYTHING or Trait.CRAY_POINTEE in root.traits:
        return True
    if Trait.UNSEEN_TYPE in root.traits:  # which may hold pointers
        return Trait.UNSEEN in other.root.traits or bool(nearest_with(TARGETS, other))
    if name is OUTSIDE or Trait.UNSEEN in root.traits:
        return is_global(other) or bool(nearest_with(TARGETS, other))
    if not nearest_with(TARGETS, other) or not _types_may_meet(name, other, punned):
        return False
    if pointer := pointer_of(name):
        return not is_part(other, pointer) and other.parent is not name and name.parent is not other
    is_target_dummy = root.storage is Storage.DUMMY and Trait.TARGET in root.traits
    is_own = other.storage is Storage.LOCAL and other.owner == root.owner
    return is_target_dummy and other.root is not root and not is_own


def _types_may_meet(first: Symbol, second: Symbol, punned: Set[Type]) -> bool:
    if is_shape(first) or is_shape(second):
        return first.type is second.type or Type.DERIVED in (first.type, second.type)
    types = {first.type, second.type}
    # A real pointer may lead to the parts of a complex variable.
    is_alike = len(types) == 1 or types == {Type.REAL, Type.COMPLEX} or types <= punned
    return is_alike or not types.isdisjoint((Type.DERIVED, Type.UNKNOWN))
