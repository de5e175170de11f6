"""A function's own pointers. One that stays within one variable is an offset into that variable.

Any other is *free*: it gets memory of its own, which the analysis holds against every other name.
"""

from naraview.frontends import ir
from naraview.frontends.c.source.unit import display
from naraview.frontends.c.values import addresses, links, numbers
from naraview.frontends.c.values.addresses import address_of, is_zero
from naraview.frontends.c.values.context import Context, Pointer
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import LONG, CType
from naraview.frontends.c.values.variables import (
    ZERO,
    Address,
    Variable,
    memory_of,
    variable,
)
from naraview.frontends.ir import Storage, Trait
from naraview.frontends.source import Span


def free(context: Context, holder: Variable) -> None:
    if holder in context.pointers:
        context.learn("free", holder.position)


def declare_parameter(context: Context, holder: Variable, is_array: bool, span: Span) -> Variable:
    """The dummy is the memory that it leads to."""
    target, position = holder.ctype.inner, holder.position
    is_array |= any(context.knows(kind, position) for kind in ("array", "free", "walks"))
    is_array |= target.kind in ("array", "void")
    name = holder.name if is_array or target.record else f"*{holder.name}"
    traits = Trait.POINTEE | Trait.ASSUMED_SIZE | (Trait.RESTRICT * holder.ctype.restrict)
    type = target.array if is_array else target
    memory = variable(name, type, Storage.DUMMY, context.key, span, traits=Trait(traits))
    memory.position = position
    context.symbols[memory] = None
    if context.knows("free", position):
        declare_local(context, holder)
        store(
            context,
            address_of(holder),
            address_of(memory)._replace(target=target),
            implied(span),
            implied(span),
        )
    else:
        context.pointers[holder] = Pointer(memory, owns=True)
        holder.memory = memory
        if context.knows("walks", position):
            context.assign(_ref(context, holder, span), ZERO, implied(span))
    return memory


def declare_local(context: Context, holder: Variable) -> None:
    if not context.knows("free", holder.position):
        context.pointers[holder] = Pointer()
        return
    memory = memory_of(holder, context.knows("flat", holder.position))
    if holder.ctype.restrict and len(context.scopes) == 2:
        memory.traits |= Trait.RESTRICT
    if memory.ctype.is_varying:
        assert holder.declared is not None
        declare(context, memory, holder.declared)


def declare(context: Context, symbol: Variable, span: Span) -> None:
    context.symbols[symbol] = None
    context.out.append(ir.Declare(span=span, text=display(span), symbols=(symbol,)))


def load(context: Context, holder: Variable, position: int, span: Span) -> Address:
    pointer, target = context.pointers[holder], holder.ctype.inner
    base = pointer.base
    if base is None or (pointer.region is not None and position not in pointer.region):
        free(context, holder)
        return addresses.stray(context, holder.ctype, span)
    start = address_of(base, (ZERO,) * base.first_axis)._replace(target=target, loose=True)
    if not base.dimensions or (pointer.owns and not context.knows("walks", holder.position)):
        return start
    offsets: list[ir.Expr] = [_ref(context, each, implied(span)) for each in pointer.outer]
    rows = len(base.root.holder.dimensions) if base.root.holder else 0
    offsets[:rows] = [addresses.row(each, span) for each in offsets[:rows]]
    offsets.append(_ref(context, holder, span))
    subscripts = (*offsets, *start.subscripts[len(offsets) :])
    return start._replace(subscripts=subscripts, spills=context.knows("spills", holder.position))


def point(
    context: Context, holder: Variable, value: Address | Value, span: Span, is_initial: bool = False
) -> None:
    """`value` has the pointer's type."""
    pointer = context.pointers[holder]
    if isinstance(value, Value):
        if value.constant is None:
            free(context, holder)
        context.assign(_ref(context, holder, span), numbers.unknown(LONG, span).expr, span)
    elif value.fresh and pointer.base is None:
        _own(context, holder, is_initial, span)
    elif value.is_plain and _may_follow(context, holder, value, is_initial):
        _follow(context, holder, value, span)
    elif pointer.base is None and not (holder.ctype.restrict or holder.ctype.inner.is_varying):
        del context.pointers[holder]  # nothing has rested on the guess yet
        memory_of(holder, context.knows("flat", holder.position))
        store(context, address_of(holder), value, implied(span), span)
    else:
        free(context, holder)


def store(
    context: Context, place: Address, value: Address | Value, where: Span, span: Span
) -> None:
    """Into a pointer that may lead anywhere."""
    target, number = addresses.reference(context, place, where), None
    if isinstance(value, Value):
        reads: tuple[ir.Expr, ...] = (value.expr,)
    else:
        reads = value.subscripts
        value.symbol.root.traits |= Trait.TARGET | Trait.POINTED_AT
        context.symbols[_root(value.symbol)] = None
        holder, once = None if target.vague else place.symbol, _is_just_set(context, value)
        context.flows.append(ir.Flow(holder, value.symbol, once=once))
        if target.vague:
            context.flows.append(ir.Flow(place.symbol.root, value.symbol))
        if place.symbol.reach:
            context.births[place.symbol.reach] = context.loops, context.region
        if value.symbol.holder and value.symbol.ctype.extents[1:] == value.target.extents:
            number = addresses.offset_of(value)
        if value.target.extents and not _is_new(value) and number is None:
            context.learn("flat", place.symbol.position)
        if value.target.is_varying and context.loops:
            context.learn("flat", place.symbol.position)
        if context.knows("flat", place.symbol.position):
            number = None
    context.assign(target, number or numbers.unknown(LONG, span, *reads).expr, span)


def converted(context: Context, value: Address | Value, type: CType, span: Span) -> Address | Value:
    """To a pointer type. What stays a value is null, a string or a function."""
    if isinstance(value, Value):
        if isinstance(value.expr, ir.Constant) and not value.constant:
            return value._replace(type=type)
        if not type.leads_to_data:
            return numbers.unknown(type, span, value.expr)
        if links.leads_to_function(value.type):
            context.link(ir.slots.UNSEEN_CODE, *links.sources_of(context, value))
        return addresses.stray(context, type, span, value.expr)
    old, new = value.target.element, type.inner.element
    if value.target == type.inner:
        return value._replace(target=type.inner)
    is_copyable = old.holds_pointers or (old.kind == "void" and new.size == 1)
    if is_copyable and old != new and new.kind != "void" and not _is_new(value):
        if not (old.kind == new.kind == "pointer" or _extends(old, new) or _extends(new, old)):
            escape(context, value)  # its pointers may move as other bytes
    return value._replace(target=type.inner, loose=True)


def _extends(derived: CType, base: CType) -> bool:
    """Whether one structure starts with another, or with members that are laid out alike."""
    if not (derived.record and base.record) or derived.record.is_union or base.record.is_union:
        return False
    ours, theirs = ([*each.members.values()] for each in (derived.record, base.record))
    if ours and (ours[0].type == base or _extends(ours[0].type, base)):
        return True
    starts_alike = [*derived.record.members][:1] == [*base.record.members][:1]
    return (
        starts_alike
        and len(ours) >= len(theirs) > 0
        and all(
            a.offset is not None and a.offset == b.offset and _is_alike(a.type, b.type)
            for a, b in zip(ours, theirs, strict=False)
        )
    )


def _is_alike(ours: CType, theirs: CType) -> bool:
    return ours == theirs or ours.kind == theirs.kind == "pointer"


def escape(context: Context, address: Address) -> None:
    address.symbol.root.traits |= Trait.TARGET
    context.flows.append(ir.Flow(None, address.symbol))


def _is_new(address: Address) -> bool:
    """Straight from an allocation, or from a call."""
    holder = address.symbol.holder
    return address.fresh or bool(holder and Trait.SYNTHETIC in holder.traits)


def _is_just_set(context: Context, value: Address) -> bool:
    """Whether the pointer that gives this address has been set since this text last ran."""
    if _is_new(value):
        return True
    loops, region = context.births.get(value.symbol, (None, None))
    is_after = region and context.region and context.region.start in region
    return loops == context.loops and not context.labels and bool(is_after)


def _root(symbol: Variable) -> Variable:
    assert isinstance(symbol.root, Variable)
    return symbol.root


def _ref(context: Context, symbol: Variable, span: Span) -> ir.Ref:
    context.symbols[symbol] = None
    return ir.Ref(symbol, (), span)


def _own(context: Context, holder: Variable, is_initial: bool, span: Span) -> None:
    is_bypassed = context.loops and (context.region is None or context.jumps)
    # A row's length is that of the declaration, and its variables may have changed since.
    if context.labels or is_bypassed or (holder.ctype.inner.is_varying and not is_initial):
        free(context, holder)
    type = holder.ctype.inner.array
    memory = variable(holder.name, type, Storage.LOCAL, context.key, implied(span))
    memory.traits |= Trait.TARGET
    memory.pointer_declared = holder.declared
    context.pointers[holder] = Pointer(
        memory, owns=True, region=context.region if context.loops else None
    )
    holder.memory, context.births[memory] = memory, (context.loops, context.region)
    declare(context, memory, span)
    if context.knows("walks", holder.position) or (context.loops and not is_initial):
        context.assign(_ref(context, holder, span), ZERO, implied(span))


def _may_follow(context: Context, holder: Variable, value: Address, is_initial: bool) -> bool:
    pointer, base = context.pointers[holder], value.symbol
    if _is_new(value) or pointer.base not in (None, base):  # the pointer's name is the better one
        return False
    if holder.ctype.restrict and base.root.holder and not pointer.owns:
        return False
    for other in context.pointers.values():
        if other.base is base.root and other.region and other is not pointer:
            if holder.position not in other.region:
                return False
    if value.axis is None and not is_initial:  # its steps are not those of its offset
        return False
    return all(map(is_zero, value.subscripts[_stepping_axis(value) + 1 :]))


def _stepping_axis(value: Address) -> int:
    return len(value.subscripts) - 1 if value.axis is None else value.axis


def _follow(context: Context, holder: Variable, value: Address, span: Span) -> None:
    pointer, base, axis = context.pointers[holder], value.symbol, _stepping_axis(value)
    if value.spills:
        context.learn("spills", holder.position)
    if pointer.owns:
        context.learn("walks", holder.position)
    elif pointer.base is None:
        pointer.base = base
        holder.memory = base if value.axis == base.first_axis and not base.parent else None
        pointer.outer = tuple(context.temporary(LONG, span) for _ in range(axis))
        for number, offset in enumerate(pointer.outer, 1):
            offset.name = f"subscript {number} of {holder.name}"
        base.root.traits |= Trait.POINTED_AT
    own = value.subscripts[axis] if value.subscripts else ZERO
    changed = [
        (offset, subscript)
        for offset, subscript in zip(pointer.outer, value.subscripts, strict=False)
        if not _is_just(subscript, offset)
    ]
    if changed and not _are_apart([own, *(each for _, each in changed)], holder, pointer):
        own = context.kept(own, LONG, span)
        changed = [(offset, context.kept(each, LONG, span)) for offset, each in changed]
    for offset, subscript in changed:
        context.assign(_ref(context, offset, implied(span)), subscript, implied(span))
    context.assign(_ref(context, holder, implied(span)), own, span)


def _is_just(subscript: ir.Expr, offset: Variable) -> bool:
    if isinstance(subscript, ir.Intrinsic) and subscript.name == "row":
        subscript = subscript.arguments[0]
    return isinstance(subscript, ir.Ref) and subscript.symbol is offset


def _are_apart(subscripts: list[ir.Expr], holder: Variable, pointer: Pointer) -> bool:
    """Whether none of the new offsets uses an old one."""
    refs = (each for each in ir.subexpressions(*subscripts) if isinstance(each, ir.Ref))
    return {holder, *pointer.outer}.isdisjoint(ref.symbol for ref in refs)
