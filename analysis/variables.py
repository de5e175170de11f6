"""Which names may stand for the same storage."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait, Type

OUTSIDE = Symbol("global data", storage=Storage.MODULE)
"""All that a routine which is not seen could reach without being handed it."""
EVERYTHING = Symbol("any variable", storage=Storage.MODULE)

REACHABLE = Trait.POINTER | Trait.TARGET | Trait.HOLDS_POINTERS | Trait.UNSEEN
"""A variable with none of these has no part that a pointer leads to."""
_TARGETS = Trait.POINTER | Trait.TARGET
SHAPE = "(shape)"


def lineage(symbol: Symbol) -> Iterator[Symbol]:
    """The symbol, then each structure that it is a part of."""
    yield symbol
    while symbol.parent is not None:
        symbol = symbol.parent
        if symbol.type is Type.DERIVED:
            yield symbol


def is_part(part: Symbol, whole: Symbol) -> bool:
    return part is whole or (part.parent is not None and whole in lineage(part))


def are_nested(first: Symbol, second: Symbol) -> bool:
    return is_part(first, second) or is_part(second, first)


def family(symbol: Symbol) -> Iterator[Symbol]:
    yield symbol
    for component in list(symbol.components.values()):
        yield from family(component)


def inherited_rank(symbol: Symbol) -> int:
    return len(symbol.parent.dimensions) if symbol.parent else 0


def shape_of(symbol: Symbol) -> Symbol:
    """The bounds of an allocatable or a pointer, which change apart from its elements."""
    if SHAPE not in symbol.components:
        symbol.components[SHAPE] = Symbol(
            f"{symbol.name}%{SHAPE}",
            storage=symbol.storage,
            owner=symbol.owner,
            dimensions=symbol.dimensions[: inherited_rank(symbol)],
            parent=symbol,
        )
    return symbol.components[SHAPE]


def is_shape(symbol: Symbol) -> bool:
    return symbol.parent is not None and symbol.name.endswith(SHAPE)


def can_reshape(symbol: Symbol) -> bool:
    return Trait.ALLOCATABLE in symbol.traits or Trait.POINTER in symbol.traits


def rebase(symbol: Symbol, root: Symbol) -> Symbol:
    """The part of `root` that `symbol` is of its own root."""
    if symbol.parent is None:
        return root
    parent = rebase(symbol.parent, root)
    if is_shape(symbol):
        return shape_of(parent)
    name = symbol.name[len(symbol.parent.name) :]
    key = name.lstrip("%.->")
    if key not in parent.components:
        parent.components[key] = replace(
            symbol,
            name=parent.name + name,
            storage=parent.storage,
            owner=parent.owner,
            dimensions=parent.dimensions + symbol.dimensions[inherited_rank(symbol) :],
            placement=None,
            parent=parent,
            components={},
        )
    return parent.components[key]


def _nearest_with(traits: int, symbol: Symbol) -> Symbol | None:
    """This runs for each pair of a structure's parts, and `Trait`'s own operators are slow."""
    holder: Symbol | None = symbol
    while holder is not None:
        if int.__and__(holder.traits, traits) and (holder is symbol or holder.type is Type.DERIVED):
            return holder
        holder = holder.parent
    return None


def pointer_of(symbol: Symbol) -> Symbol | None:
    """The last pointer followed on the way to it."""
    return _nearest_with(Trait.POINTER, symbol)


def is_global(symbol: Symbol) -> bool:
    root = symbol.root
    return root.storage in (Storage.COMMON, Storage.MODULE) or Trait.UNSEEN in root.traits


def is_dummy_of(routine: ir.Routine, symbol: Symbol) -> bool:
    return symbol.storage is Storage.DUMMY and symbol.owner == routine.key


def constant_value(expression: ir.Expr | None) -> int | None:
    if isinstance(expression, ir.Constant) and isinstance(expression.value, int):
        return expression.value
    return None


def constant_shape(symbol: Symbol) -> tuple[tuple[int, int], ...] | None:
    shape = []
    for dimension in symbol.dimensions:
        lower, upper = constant_value(dimension.lower), constant_value(dimension.upper)
        if lower is None or upper is None:
            return None
        shape.append((lower, upper))
    return tuple(shape)


@lru_cache(maxsize=2048)
def _byte_range(root: Symbol) -> tuple[float, float]:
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


def may_share(first: Symbol, second: Symbol) -> bool:
    """Whether two names, neither a part of the other, may cover a byte in common."""
    if are_nested(first, second):
        return False
    if first.root is not second.root and share_block(first, second):
        (start, end), (other_start, other_end) = _byte_range(first.root), _byte_range(second.root)
        if start < other_end and other_start < end:
            return True
    return _may_reach(first, second) or _may_reach(second, first)


def _may_reach(name: Symbol, other: Symbol) -> bool:
    root = name.root
    if name is EVERYTHING or Trait.CRAY_POINTEE in root.traits:
        return True
    if name is OUTSIDE or Trait.UNSEEN in root.traits:
        return is_global(other) or bool(_nearest_with(_TARGETS, other))
    if not _nearest_with(_TARGETS, other) or not _types_may_meet(name, other):
        return False
    if pointer := pointer_of(name):
        return not is_part(other, pointer) and other.parent is not name and name.parent is not other
    is_target_dummy = root.storage is Storage.DUMMY and Trait.TARGET in root.traits
    is_own = other.storage is Storage.LOCAL and other.owner == root.owner
    return is_target_dummy and other.root is not root and not is_own


def _types_may_meet(first: Symbol, second: Symbol) -> bool:
    if is_shape(first) or is_shape(second):
        return first.type is second.type or Type.DERIVED in (first.type, second.type)
    types = {first.type, second.type}
    # A real pointer may lead to the parts of a complex variable.
    is_alike = len(types) == 1 or types == {Type.REAL, Type.COMPLEX}
    return is_alike or not types.isdisjoint((Type.DERIVED, Type.UNKNOWN))
