"""Calls of the standard library, as what they do."""

import re

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.expressions import library
from naraview.frontends.c.source.syntax import child, unwrapped
from naraview.frontends.c.source.unit import display
from naraview.frontends.c.values import addresses, assignments, numbers, places, pointers
from naraview.frontends.c.values.addresses import Operand, address_of, is_zero
from naraview.frontends.c.values.context import Context, Function
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import INT, LONG, SIZE, VOID
from naraview.frontends.c.values.variables import Address, Variable
from naraview.frontends.source import Span

_COUNTING = re.compile(r'".*%[hlzjt]*n')
"""A format that writes through an argument."""


def call(
    context: Context, function: Function, nodes: list[Node], span: Span, statement: Span
) -> Operand | None:
    """None for a function that is not among those known here."""
    name = function.name.removeprefix("__builtin_")
    is_built_in = name != function.name
    if is_built_in and name in ("expect", "assume_aligned") and nodes:
        first, *_ = map(context.evaluate, nodes)  # the others may have side effects
        return first
    if name in ("va_start", "va_end") and not context.loops:  # the caller reads what it passes
        return numbers.constant(0, VOID)
    if name == "posix_memalign" and nodes:
        return _allocate_into(context, nodes, span, statement)
    is_pure = library.PURE.fullmatch(name) or (
        is_built_in and library.PURE_BUILT_IN.fullmatch(name)
    )
    is_stop = name in library.STOPPERS and (is_built_in or name not in ("trap", "unreachable"))
    roles = library.WRITERS.get(name, "")
    if name.endswith("printf") and counts(context, nodes):
        return None
    if not (
        is_pure or is_stop or name in library.ALLOCATORS or (roles and len(nodes) >= len(roles))
    ):
        return None
    operands = [context.evaluate(node) for node in nodes]
    spans = [context.syntax.span(node) for node in nodes]
    if roles:
        return write(context, function, roles, list(zip(operands, spans, strict=True)), statement)
    declared = function.type.parameters or ()
    for place, (operand, type) in enumerate(zip(operands, declared, strict=False)):
        if isinstance(operand, Value) and type.is_integer:
            operands[place] = numbers.converted(operand, type, span)
    reads = tuple(_read(context, *each) for each in zip(operands, spans, strict=True))
    if is_stop:
        text, is_assertion = display(statement), name == "__assert_fail"
        context.out.append(
            ir.Stop(span=statement, text=text, reads=reads, is_assertion=is_assertion)
        )
        return numbers.constant(0, VOID)
    if is_pure:
        generic = library.GENERIC.get(name, f"c {name}")
        return numbers.function(generic, function.type.inner, span, *reads)
    block = _allocation(context, reads, span)
    if name == "realloc" and operands and isinstance(old := operands[0], Address):
        context.flows.append(ir.Flow(block.symbol, old.symbol.root, copies=True))
        write(context, function, "f", [(old, spans[0])], implied(span))
    return block


def counts(context: Context, arguments: list[Node]) -> bool:
    return any(_COUNTING.search(context.syntax.text(each)) for each in arguments)


def onwards(context: Context, address: Address, span: Span) -> ir.Ref:
    """Some of what lies from an address on, as a text does."""
    if not (address.is_plain and address.symbol.ctype.extents):
        return addresses.reference(context, addresses.widened(context, address, span), span)
    ref = addresses.reference(context, address, span)
    rest = ir.Triplet(address.subscripts[-1])
    context.elements_read += 1
    if address.target.size != 1 or (address.spills and len(address.symbol.ctype.extents) > 1):
        return addresses.reference(context, addresses.widened(context, address, span), span)
    return ir.Ref(ref.symbol, (*address.subscripts[:-1], rest), span, vague=True)


def _read(context: Context, operand: Operand, span: Span) -> ir.Expr:
    if isinstance(operand, Address):
        return onwards(context, operand, span)
    return numbers.settled(operand, span).expr


def _allocation(context: Context, reads: tuple[ir.Expr, ...], span: Span) -> Address:
    size = numbers.unknown(SIZE, span, *reads).expr
    if any(isinstance(each, ir.Ref | ir.Call) for each in ir.subexpressions(size)):
        context.kept(size, SIZE, span)
    block = context.temporary(VOID.array, span)
    return address_of(block)._replace(target=VOID, fresh=True)


def _allocate_into(context: Context, nodes: list[Node], span: Span, statement: Span) -> Value:
    reads = tuple(_read(context, context.evaluate(node), span) for node in nodes[1:])
    block, holder = _allocation(context, reads, span), unwrapped(nodes[0])
    while holder.type == "cast_expression":
        holder = unwrapped(child(holder, "value"))
    is_named = holder.type == "pointer_expression" and child(holder, "operator").type == "&"
    inner = unwrapped(child(holder, "argument")) if is_named else holder
    entity = places.entity_of(context, inner) if inner.type == "identifier" and is_named else None
    if isinstance(entity, Variable) and entity in context.pointers:
        pointers.point(context, entity, block._replace(target=entity.ctype.inner), statement)
    else:
        place = places.as_address(context, context.evaluate(holder), span)
        if not place.target.leads_to_data:
            place = place._replace(target=VOID.pointer)
        assignments.put(context, place, block, implied(span), statement)
    return numbers.unknown(INT, span)


def write(
    context: Context,
    function: Function,
    roles: str,
    given: list[tuple[Operand, Span]],
    statement: Span,
) -> Operand:
    given = [
        (addresses.repeatable(context, each, span) if isinstance(each, Address) else each, span)
        for each, span in given
    ]
    size = None
    if "#" in roles:
        count, span = given[roles.index("#")]
        size = numbers.as_offset(assignments.as_number(count, SIZE, span), span).expr
        if any(isinstance(each, ir.Call) for each in ir.subexpressions(size)):
            size = context.kept(size, SIZE, span)
    reads: list[ir.Expr] = []
    writes: list[ir.Ref] = []
    for role, (operand, span) in zip(roles.ljust(len(given), "-"), given, strict=True):
        if role == "#":
            continue
        if isinstance(operand, Value) or role == "-":
            reads.append(_read(context, operand, span))
            continue
        if role in "Ru":
            reads.append(_touched(context, operand, role, size, span))
        if role != "R":
            writes.append(_touched(context, operand, role, size, span))
    first, second = given[0][0], given[1][0] if len(given) > 1 else None
    if "R" in roles and isinstance(first, Address) and isinstance(second, Address):
        context.flows.append(ir.Flow(first.symbol.root, second.symbol.root, copies=True))
    is_sure = not any(ref.vague for ref in writes)
    reads += [size] if size and not (is_sure and writes) else []
    context.out.append(
        ir.Transfer(
            span=statement,
            text=display(statement),
            reads=tuple(reads),
            writes=tuple(writes),
            ordered=False,
            overwrites=is_sure,
        )
    )
    type = function.type.inner
    return first if type.kind == "pointer" else numbers.unknown(type, statement)


def _touched(
    context: Context, address: Address, role: str, size: ir.Expr | None, span: Span
) -> ir.Ref:
    own = address._replace(target=address.symbol.ctype.element)
    if role == "s":
        return addresses.reference(context, address, span)
    if role in "wu":
        return onwards(context, address, span)
    if role == "f":  # a pointer to one value can only be the start of its object
        return addresses.reference(context, addresses.lost(address, span), span)
    section = _section(context, own, size, span) if size and own.is_plain else None
    return section or addresses.reference(context, addresses.widened(context, own, span), span)


def _section(context: Context, address: Address, size: ir.Expr, span: Span) -> ir.Ref | None:
    """The whole elements, or whole rows, that so many bytes are."""
    symbol, subscripts, type = address.symbol, address.subscripts, address.symbol.ctype
    ref = addresses.reference(context, address, span)
    if isinstance(size, ir.Constant) and size.value == symbol.element_bytes:
        return ref
    for axis in range(symbol.first_axis, len(subscripts)):
        type, rest = type.inner, subscripts[axis + 1 :]
        count = _divided(size, type.size) if type.size and all(map(is_zero, rest)) else None
        if count is not None:
            start, within = numbers.anything(subscripts[axis], LONG), implied(span)
            end = numbers.binary("+", start, numbers.anything(count, LONG), within)
            last = numbers.binary("-", end, numbers.constant(1), within).expr
            picked = (*subscripts[:axis], ir.Triplet(start.expr, last), *[ir.Triplet()] * len(rest))
            return ir.Ref(symbol, picked, span, spills=axis > symbol.first_axis or address.spills)
    return None


def _divided(size: ir.Expr, unit: int) -> ir.Expr | None:
    if unit == 1:
        return size
    match size:
        case ir.Constant(value=int(value)) if value % unit == 0:
            return numbers.constant(value // unit, LONG).expr
        case ir.Operation("*", (left, right)):
            for factor, other in ((left, right), (right, left)):
                if (part := _divided(factor, unit)) is not None:
                    return ir.Operation("*", (part, other), size.type, implied(size.span))
    return None
