"""C's variables, their members and the memory behind pointers as symbols; addresses in them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from naraview.frontends import ir
from naraview.frontends.c.values.types import UNKNOWN, CType, Extent
from naraview.frontends.ir import Storage, Trait
from naraview.frontends.source import Span

ZERO = ir.Constant(0, ir.Type.INTEGER)
_OPEN = ir.Dimension(ZERO, None)
_MOST_MEMBERS = 64


@dataclass(eq=False, slots=True, repr=False)
class Variable(ir.Symbol):
    ctype: CType = UNKNOWN
    """With its own dimensions; for memory, that of the first is open."""
    position: int = -1
    """Of its declarator in the preprocessed text, which names it across passes."""
    interval: tuple[int, int] | None = None
    """Of an index, within its loop."""
    reach: Variable | None = None
    """Of a pointer that may lead anywhere: its memory, even where that is not in its own steps."""

    def pointer_components(self) -> set[str] | None:
        return None if self.ctype.holds_pointers else set()

    @property
    def first_axis(self) -> int:
        """Of its own, after those of a structure around it or of its pointer."""
        return len(self.dimensions) - len(self.ctype.extents)


def variable(
    name: str,
    type: CType,
    storage: Storage,
    owner: str,
    declared: Span,
    outer: tuple[ir.Dimension, ...] = (),
    traits: Trait = Trait.NONE,
) -> Variable:
    element, extents = type.element, type.extents
    for trait, applies in (
        (Trait.VOLATILE, element.volatile),
        (Trait.ADDRESS, element.kind == "pointer"),
        (Trait.UNSIGNED, element.unsigned),
        (Trait.UNION, element.record and element.record.is_union),
        (Trait.ASSUMED_SIZE, None in extents),
    ):
        if applies:
            traits |= trait
    return Variable(
        name,
        element.ir_type,
        storage,
        owner,
        outer + tuple(_dimension(extent) for extent in extents),
        traits,
        element.size,
        type_text=element.text,
        declared=declared,
        ctype=type,
    )


def member_of(parent: Variable, name: str) -> Variable:
    add_members(parent)
    return _member(parent, name)


def memory_of(holder: Variable, flat: bool = False) -> Variable:
    """What a pointer leads to, wherever that is: its value is part of each subscript."""
    if holder.reach is None:
        target, root = holder.ctype.element.inner, holder.root
        assert holder.declared is not None
        holder.reach = memory = variable(
            holder.name,
            (target.element if flat else target).array,
            Storage.MODULE,
            holder.owner,
            holder.declared,
            (_OPEN,) * len(holder.dimensions),
            Trait.POINTEE,
        )
        memory.holder = holder
        holder.memory = None if flat and target.extents else memory
        if root.placement:
            memory.placement = ir.Placement(f"*{root.placement.block} {holder.name}", 0)
    return holder.reach


def _dimension(extent: Extent | None) -> ir.Dimension:
    if extent is None:
        return _OPEN
    if isinstance(extent.key, int):
        return ir.Dimension(ZERO, ir.Constant(extent.key - 1, ir.Type.INTEGER))
    written, one = extent.written, ir.Constant(1, ir.Type.INTEGER)
    assert written.span is not None
    span = written.span._replace(exact=False)
    return ir.Dimension(ZERO, ir.Operation("-", (written, one), ir.Type.INTEGER, span))


def add_members(parent: Variable) -> None:
    """The analysis follows the values of only those members that exist from the start."""
    record = parent.ctype.element.record
    if record and not record.is_union and not parent.components:
        for name, member in list(record.members.items())[:_MOST_MEMBERS]:
            if member.type.ir_type is ir.Type.INTEGER and not member.is_packed:
                _member(parent, name)


def _member(parent: Variable, name: str) -> Variable:
    found = parent.components.get(name)
    if not isinstance(found, Variable):
        record = parent.ctype.element.record
        assert record is not None
        assert parent.declared is not None
        member = record.members[name]
        is_pointed = Trait.POINTEE in parent.traits and (parent.holder or not parent.dimensions)
        joint = "->" if is_pointed else "."
        parent.components[name] = found = variable(
            parent.name + joint + name,
            member.type,
            parent.storage,
            parent.owner,
            parent.declared,
            parent.dimensions,
            parent.traits & Trait.VOLATILE,
        )
        found.parent = parent
        found.slot = None if member.offset is None else (next(iter(record.members)), member.offset)
    return found


class Address(NamedTuple):
    symbol: Variable
    subscripts: tuple[ir.Expr, ...]
    target: CType
    loose: bool = False
    """It has forgotten the row that it lies in, so that moving it may reach the next."""
    spills: bool = False
    vague: bool = False
    """It lies somewhere in the element."""
    lost: bool = False
    """It lies anywhere in the symbol."""
    fresh: bool = False
    """It comes straight from an allocation."""

    @property
    def type(self) -> CType:
        return self.target.pointer

    @property
    def is_plain(self) -> bool:
        """Whether it leads to elements of its symbol, as they are declared."""
        ours, theirs = self.target.element, self.symbol.ctype.element
        is_alike = ours is theirs or ours == theirs
        return is_alike and not (self.vague or self.lost)

    @property
    def axis(self) -> int | None:
        """The one that a step of 1 moves by 1."""
        ours, theirs = self.target.extents, self.symbol.ctype.extents
        if len(ours) >= len(theirs) or theirs[len(theirs) - len(ours) :] != ours:
            return None
        return len(self.subscripts) - len(ours) - 1
