"""Where an lvalue lies, and what reading it gives."""

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.source.syntax import child, unwrapped
from naraview.frontends.c.values import addresses, literals, numbers, pointers
from naraview.frontends.c.values.addresses import address_of
from naraview.frontends.c.values.context import Context, Function
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import CType
from naraview.frontends.c.values.variables import Address, Variable
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

_OWN_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


def entity_of(context: Context, identifier: Node) -> Variable | Function | Value:
    name = context.syntax.text(identifier)
    entity = context.find(name)
    if isinstance(entity, CType):
        raise Unreadable(f"'{name}' is a type", context.syntax.span(identifier))
    if entity is not None:
        return entity
    span = context.syntax.span(identifier)
    if name in _OWN_NAMES:
        return literals.string(name, span)
    if name in ("true", "false"):
        return numbers.constant(int(name == "true"))
    context.scopes[0][name] = entity = context.undeclared(name, span)
    return entity


def locate(context: Context, node: Node, span: Span | None = None) -> Address:
    node = unwrapped(node)
    span = span or context.syntax.span(node)
    if node.type == "identifier" and isinstance(entity := entity_of(context, node), Variable):
        pointers.free(context, entity)
        return address_of(entity)
    if node.type == "subscript_expression":
        base = context.evaluate(child(node, "argument"))
        index = context.evaluate(child(node, "index"))
        if isinstance(index, Address):
            base, index = index, base
        if isinstance(index, Value):
            return addresses.moved(context, as_address(context, base, span), index, span)
    elif node.type == "field_expression":
        by_arrow, holder = child(node, "operator").type == "->", child(node, "argument")
        if by_arrow:
            whole = as_address(context, context.evaluate(holder), span)
        else:
            whole = locate(context, holder)
        name = context.syntax.text(child(node, "field"))
        return addresses.member(context, whole, name, span)
    elif node.type == "pointer_expression" and child(node, "operator").type == "*":
        return as_address(context, context.evaluate(child(node, "argument")), span)
    elif isinstance(value := context.evaluate(node), Address):
        if node.type == "compound_literal_expression" and value.symbol.holder is None:
            return address_of(value.symbol)
    else:
        made = address_of(context.temporary(value.type, span))
        copy(context, made, value, implied(span), implied(span))
        return made
    raise Unreadable("it is not a variable", span)


def as_address(context: Context, operand: Value | Address, span: Span) -> Address:
    if isinstance(operand, Address):
        return operand
    if not operand.type.leads_to_data:
        raise Unreadable("it is used as a pointer, but no declaration of it as one was found", span)
    holder = address_of(context.temporary(operand.type, span))  # null, or a string
    return addresses.held_at(context, holder, implied(span))


def read(context: Context, place: Address, span: Span) -> Value | Address:
    type = place.target
    if type.kind == "array":
        is_row = place.axis is not None and not place.spills
        return place._replace(target=type.inner, fresh=False, loose=place.loose and not is_row)
    context.elements_read += bool(place.subscripts)
    if type.leads_to_data:
        return addresses.held_at(context, place, span, context.knows("flat", place.symbol.position))
    ref = addresses.reference(context, place, span)
    if ref.vague:
        return numbers.unknown(type, span, ref)
    return Value(ref, type, *(place.symbol.interval or type.limits))


def copy(context: Context, place: Address, value: Value, target: Span, span: Span) -> None:
    """Assign a value of the place's own type."""
    ref = addresses.reference(context, place, target)
    if place.target.holds_pointers:
        carry_pointers(context, None if ref.vague else place.symbol, value.expr)
        if ref.vague:
            context.flows.append(ir.Flow(None, place.symbol))
    context.intervals[value.expr] = value.low, value.high
    context.assign(ref, value.expr, span)


def carry_pointers(context: Context, holder: ir.Symbol | None, value: ir.Expr) -> None:
    if isinstance(value, ir.Call):
        context.flows.append(ir.Flow(holder, value, copies=True))
    elif isinstance(value, ir.Ref):
        context.flows.append(ir.Flow(holder, value.symbol, copies=True))
    else:
        for operand in ir.operands_of(value):
            carry_pointers(context, holder, operand)
