"""Notes how functions get into function pointers."""

from collections.abc import Iterator

from naraview.frontends import ir
from naraview.frontends.c.values.addresses import Operand
from naraview.frontends.c.values.context import Context
from naraview.frontends.c.values.numbers import Value
from naraview.frontends.c.values.types import CType
from naraview.frontends.c.values.variables import Address, Variable
from naraview.frontends.ir import Storage, Trait, slots


def leads_to_function(type: CType) -> bool:
    return type.kind == "pointer" and type.inner.kind == "function"


def slot_of(context: Context, symbol: ir.Symbol) -> str:
    if symbol.storage is Storage.RESULT and symbol.parent is None:
        return slots.of_result(symbol.owner)
    is_allocated = Trait.ASSUMED_SIZE in symbol.traits and symbol.storage is Storage.LOCAL
    if Trait.POINTEE in symbol.traits or is_allocated:
        return slots.ANY_ROUTINE
    slot = slots.of_variable(symbol)
    if isinstance(symbol.parent, Variable):
        note_member(context, symbol.parent.ctype, slot)
    if symbol.parent or symbol.placement:
        context.link(slot, slots.OTHER_FILES, *[slots.ANY_MEMBER] * bool(symbol.parent))
    elif symbol.storage is Storage.MODULE and symbol.declared:  # static
        slot += f"@{symbol.declared.file.path}"
    return slot


def note_member(context: Context, holder: CType, slot: str) -> None:
    if (record := holder.element.record) and record.is_systems:
        context.link(slots.UNSEEN_CODE, slot)
        context.link(slot, slots.ANY_ROUTINE)


def sources_of(context: Context, value: Operand | ir.Expr) -> Iterator[str]:
    match value:
        case ir.Procedure():
            yield from value.targets
        case ir.Ref(symbol=Variable() as symbol, vague=False) if leads_to_function(
            symbol.ctype.element
        ):
            yield slot_of(context, symbol)
        case ir.Call(targets=(key,)):
            yield slots.of_result(key)
        case ir.Intrinsic(name="unknown", arguments=(inner,)):
            yield from sources_of(context, inner)
        case ir.Constant(value=0):
            pass
        case Value():
            yield from sources_of(context, value.expr)
        case _:
            yield slots.ANY_ROUTINE


def link_store(context: Context, place: Address, value: Operand) -> None:
    if leads_to_function(place.target):
        slot = slot_of(context, place.symbol) if place.is_plain else slots.ANY_MEMBER
        context.link(slot, *sources_of(context, value))


def note_address(context: Context, address: Operand) -> None:
    """What is stored by way of the address of a function pointer is not followed."""
    if isinstance(address, Address) and leads_to_function(address.target.element):
        slot = slot_of(context, address.symbol) if address.is_plain else slots.ANY_MEMBER
        context.link(slot, slots.ANY_ROUTINE)
        context.link(slots.UNSEEN_CODE, slot)
