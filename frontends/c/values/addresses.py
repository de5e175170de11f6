"""Operations on addresses, which are symbols with subscripts. Pointer arithmetic moves one."""

from naraview.frontends import ir
from naraview.frontends.c.values import numbers
from naraview.frontends.c.values.context import Context
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import LONG, CType, Extent
from naraview.frontends.c.values.variables import ZERO, Address, Variable, member_of, memory_of
from naraview.frontends.ir import Storage, Trait, Type
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

Operand = Value | Address


def address_of(symbol: Variable, outer: tuple[ir.Expr, ...] = ()) -> Address:
    return Address(symbol, outer + (ZERO,) * len(symbol.ctype.extents), symbol.ctype)


def is_zero(expr: ir.Expr) -> bool:
    return isinstance(expr, ir.Constant) and expr.value == 0


def is_scalar_parameter(symbol: ir.Symbol) -> bool:
    return symbol.storage is Storage.DUMMY and not symbol.dimensions and symbol.parent is None


def lost(address: Address, span: Span, *reads: ir.Expr) -> Address:
    """Anywhere in the whole variable."""
    root = address.symbol.root
    assert isinstance(root, Variable)
    vague = [numbers.unknown(LONG, span).expr for _ in root.dimensions]
    reads = tuple(each for each in (*address.subscripts, *reads) if not is_zero(each))
    # The last subscripts may be more than it has dimensions: they are only there to be read.
    return Address(root, (*vague, *reads), address.target, lost=True)


def reference(context: Context, address: Address, span: Span) -> ir.Ref:
    """To the value at an address, or to as much as may hold it."""
    if not (address.is_plain or address.vague or address.lost):
        if address.target.size != address.symbol.element_bytes or address.target.size is None:
            address = widened(context, address, span)
    symbol, rank = address.symbol, len(address.symbol.dimensions)
    assert isinstance(symbol.root, Variable)
    context.symbols[symbol.root] = None
    if address.target.volatile:
        symbol.traits |= Trait.VOLATILE
    if address.is_plain:
        return ir.Ref(symbol, address.subscripts, span, spills=address.spills)
    subscripts, reads = address.subscripts[:rank], address.subscripts[rank:]
    return ir.Ref(symbol, subscripts, span, part=reads, spills=address.spills, vague=True)


def widened(context: Context, address: Address, span: Span, *reads: ir.Expr) -> Address:
    root = address.symbol.root
    if isinstance(root, Variable) and is_scalar_parameter(root):
        context.learn("array", root.position)
    return lost(address, span, *reads)


def repeatable(context: Context, address: Address, span: Span) -> Address:
    """With its calls made, so that it can be used twice."""
    if not context.calls:
        return address
    subscripts = tuple(
        context.kept(each, LONG, span)
        if any(isinstance(part, ir.Call) for part in ir.subexpressions(each))
        else each
        for each in address.subscripts
    )
    return address._replace(subscripts=subscripts)


def moved(context: Context, address: Address, by: Value, span: Span, back: bool = False) -> Address:
    if by.constant == 0:
        return address
    step = numbers.as_offset(by, span).expr
    if not address.is_plain or not address.symbol.ctype.extents:
        return widened(context, address, span, step)
    axis, spills = address.axis, address.spills
    if axis is None:
        axis, address = len(address.subscripts) - 1, address._replace(loose=True)
        for extent in address.target.extents:
            step = _operate("*", step, length(context, extent, span), span)
    spills |= address.loose and axis > address.symbol.first_axis
    subscripts = list(address.subscripts)
    subscripts[axis] = _operate("-" if back else "+", subscripts[axis], step, span)
    return address._replace(subscripts=tuple(subscripts), spills=spills, fresh=False)


def length(context: Context, extent: Extent | None, span: Span) -> ir.Expr:
    if extent and extent.kept is None:
        context.learn("kept", extent.position)
    return (extent and extent.kept) or numbers.unknown(LONG, span).expr


def member(context: Context, address: Address, name: str, span: Span) -> Address:
    record = address.target.record
    if record is None or name not in record.members:
        raise Unreadable(f"no declaration of the member '{name}' was found", span)
    type, _, is_packed = record.members[name]
    if address.target.volatile:
        type = type.qualified("volatile")
    if address.lost or address.vague:
        return address._replace(target=type)
    if not address.is_plain or address.spills:
        return widened(context, address, span)._replace(target=type)
    if is_packed or (record.is_union and type.kind not in ("array", "record")):
        return address._replace(target=type, vague=True, fresh=False)
    part = member_of(address.symbol, name)
    return address_of(part, address.subscripts)._replace(target=type)


def held_at(context: Context, place: Address, span: Span, flat: bool = False) -> Address:
    """The address in a pointer that may lead anywhere."""
    place = repeatable(context, place, span)
    ref = reference(context, place, span)
    if ref.vague:
        return stray(context, place.target, span, ref)
    memory = memory_of(place.symbol, flat)
    rows = tuple(row(each, span) for each in place.subscripts)
    inner = (ZERO,) * (len(memory.ctype.extents) - 1)
    return Address(memory, (*rows, ref, *inner), place.target.inner)


def stray(context: Context, type: CType, span: Span, *reads: ir.Expr) -> Address:
    """An address that comes from where it cannot be followed."""
    holder = context.temporary(type, span)
    context.flows.append(ir.Flow(holder, None))
    context.assign(
        ir.Ref(holder, (), implied(span)), numbers.unknown(LONG, span, *reads).expr, span
    )
    return held_at(context, address_of(holder), implied(span))


def row(subscript: ir.Expr, span: Span) -> ir.Expr:
    if is_zero(subscript) or (isinstance(subscript, ir.Intrinsic) and subscript.name == "row"):
        return subscript
    return ir.Intrinsic("row", (subscript,), Type.INTEGER, implied(span))


def offset_of(address: Address) -> ir.Expr | None:
    """The one number that tells it from other addresses in its symbol, if there is one."""
    axis, first = address.axis, address.symbol.first_axis
    is_row = address.symbol.holder is not None or not first
    if axis != first or not (address.is_plain and is_row):
        return None
    return address.subscripts[first] if all(map(is_zero, address.subscripts[first + 1 :])) else None


def offsets(first: Address, second: Address) -> tuple[ir.Expr, ir.Expr] | None:
    """Numbers that compare, and differ, as two addresses do."""
    ours, theirs = offset_of(first), offset_of(second)
    if ours is None or theirs is None or first.symbol is not second.symbol:
        return None
    return ours, theirs


def _operate(symbol: ir.Operator, left: ir.Expr, right: ir.Expr, span: Span) -> ir.Expr:
    if symbol == "+" and is_zero(left):
        return right
    return ir.Operation(symbol, (left, right), Type.INTEGER, implied(span))
