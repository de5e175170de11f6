"""Variables and their parts, with those that the source never names."""

from collections.abc import Iterator
from dataclasses import replace

from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait, Type

OUTSIDE = Symbol("global data", storage=Storage.MODULE)
"""All that a routine which is not seen could reach without being handed it."""
EVERYTHING = Symbol("any variable", storage=Storage.MODULE)

UNLISTED = Symbol("other global data", storage=Storage.MODULE, traits=Trait.UNSEEN)
"""The variables that a summary had no room to name."""

REACHABLE = Trait.POINTER | Trait.TARGET | Trait.HOLDS_POINTERS | Trait.UNSEEN
"""A variable with none of these has no part that a pointer leads to."""
SHAPE, _TARGETS = "(shape)", "(targets)"


def lineage(symbol: Symbol) -> Iterator[Symbol]:
    """The symbol, then each structure that it is a part of."""
    yield symbol
    while symbol.parent is not None:
        symbol = symbol.parent
        if symbol.type is Type.DERIVED:
            yield symbol


def is_part(part: Symbol, whole: Symbol) -> bool:
    holder = part.parent if whole.type is Type.DERIVED else None
    while holder is not None and holder is not whole:
        holder = holder.parent
    return part is whole or holder is not None


def are_nested(first: Symbol, second: Symbol) -> bool:
    return is_part(first, second) or is_part(second, first)


def family(symbol: Symbol) -> Iterator[Symbol]:
    """The symbol, and each part of it that the program names somewhere."""
    yield symbol
    for component in symbol.components.values():
        yield from family(component)


def inherited_rank(symbol: Symbol) -> int:
    return len(symbol.parent.dimensions) if symbol.parent else 0


def is_shape(symbol: Symbol) -> bool:
    return symbol.parent is not None and symbol.name.endswith(SHAPE)


def can_reshape(symbol: Symbol) -> bool:
    return Trait.ALLOCATABLE in symbol.traits or Trait.POINTER in symbol.traits


class Parts:
    """Names the parts of variables that the analysis needs, where the source does not."""

    def __init__(self) -> None:
        self._named: dict[tuple[Symbol, str], Symbol] = {}

    def shape_of(self, symbol: Symbol) -> Symbol:
        """The bounds of an allocatable or a pointer, which change apart from its elements."""
        return self._named.get((symbol, SHAPE)) or self._add(
            symbol, SHAPE, symbol.dimensions[: inherited_rank(symbol)], Trait.NONE
        )

    def targets_of(self, symbol: Symbol) -> Symbol:
        """Whatever the pointers in a structure lead to."""
        return self._named.get((symbol, _TARGETS)) or self._add(
            symbol, _TARGETS, symbol.dimensions, Trait.POINTER
        )

    def _add(
        self, parent: Symbol, key: str, dimensions: tuple[ir.Dimension, ...], traits: Trait
    ) -> Symbol:
        name, kind = f"{parent.name}%{key}", (Type.UNKNOWN, parent.storage, parent.owner)
        self._named[parent, key] = Symbol(name, *kind, dimensions, traits, parent=parent)
        return self._named[parent, key]

    def rebase(self, symbol: Symbol, root: Symbol, whole: Symbol | None = None) -> Symbol:
        """The part of `root` that `symbol` is of `whole`, or else of its own root."""
        if symbol.parent is None or symbol is whole:
            return root
        parent = self.rebase(symbol.parent, root, whole)
        if is_shape(symbol):
            return self.shape_of(parent)
        name = symbol.name[len(symbol.parent.name) :]
        key = name.lstrip("%.->")
        known = self._named.get((parent, key)) or parent.components.get(key)
        if known and not symbol.is_c and _make(known) != _make(symbol):
            key += str(_make(symbol))  # two extensions of one type use the same name
        if (parent, key) not in self._named:
            self._named[parent, key] = parent.components.get(key) or replace(
                symbol,
                name=parent.name + name,
                storage=parent.storage,
                owner=parent.owner,
                dimensions=parent.dimensions + symbol.dimensions[inherited_rank(symbol) :],
                placement=None,
                parent=parent,
                components={},
            )
        return self._named[parent, key]


def _make(part: Symbol) -> object:
    kept = Trait.POINTER | Trait.ALLOCATABLE | Trait.HOLDS_POINTERS
    own = len(part.dimensions) - inherited_rank(part)
    return part.type, part.element_bytes, own, part.traits & kept


def nearest_with(traits: int, symbol: Symbol) -> Symbol | None:
    """This runs for each pair of a structure's parts, and `Trait`'s own operators are slow."""
    holder: Symbol | None = symbol
    while holder is not None:
        if int.__and__(holder.traits, traits) and (holder is symbol or holder.type is Type.DERIVED):
            return holder
        holder = holder.parent
    return None


def pointer_of(symbol: Symbol) -> Symbol | None:
    """The last pointer followed on the way to it."""
    return nearest_with(Trait.POINTER, symbol)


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


def constant_element(symbol: Symbol, subscript: int | None) -> ir.Constant | None:
    """Of a named constant that is a plain list of integers or logicals."""
    shape, given = constant_shape(symbol), symbol.initial
    is_list = isinstance(given, ir.Intrinsic) and given.name == "construct" and not symbol.parent
    if not (shape and given and is_list and symbol.type in (Type.INTEGER, Type.LOGICAL)):
        return None
    items = [each for each in ir.operands_of(given) if isinstance(each, ir.Constant)]
    places = range(shape[0][0], shape[0][1] + 1)
    if subscript is None or subscript not in places or len(items) != len(places):
        return None
    item = items[subscript - places.start]
    return item if item.type is symbol.type else None


def outlives(symbol: Symbol, routine: ir.Routine) -> bool:
    """Whether a caller could see what happens to it."""
    root = symbol.root
    if pointer_of(symbol) or Trait.CRAY_POINTEE in root.traits or Trait.UNSEEN in root.traits:
        return True
    if root.storage in (Storage.LOCAL, Storage.RESULT) or Trait.BY_VALUE in root.traits:
        return root.owner != routine.key
    return True
