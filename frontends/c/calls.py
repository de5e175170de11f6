"""Calls. A pointer is passed as the element that it leads to, and anything else as a value."""

from dataclasses import replace

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c import (
    addresses,
    assignments,
    library,
    numbers,
    pointers,
    standard,
)
from naraview.frontends.c.addresses import Address, Operand, address_of
from naraview.frontends.c.context import Context, Function
from naraview.frontends.c.numbers import Value, implied
from naraview.frontends.c.syntax import child, unwrapped
from naraview.frontends.c.types import DOUBLE, INT, UNKNOWN, VOID, CType, promoted
from naraview.frontends.c.unit import display
from naraview.frontends.c.variables import Variable, add_members
from naraview.frontends.source import Span

_SYSTEMS = ir.Interface(pure=False, parameters=())


def key_of(name: str) -> str:
    return f"c:{name}"


def call(context: Context, node: Node, statement: Span | None = None) -> Operand:
    """`statement` is given where the value is not used."""
    span, callee = context.syntax.span(node), unwrapped(child(node, "function"))
    nodes = child(node, "arguments").named_children
    function = _named(context, callee)
    if function is None:
        pointer = assignments.as_number(operand := context.evaluate(callee), INT, span)
        context.kept(pointer.expr, INT, span)
        function = Function(display(context.syntax.span(callee)), "", operand.type.inner)
    elif library.knows(function.name) and not context.is_programs(function):
        known = standard.call(context, function, nodes, span, statement or span)
        if known is not None:
            return known
    arguments = tuple(_argument(context, function, *each) for each in enumerate(nodes))
    type = function.type.inner
    made = ir.Call(
        function.name,
        arguments,
        ir.Type.UNKNOWN if type.kind == "void" else type.ir_type,
        span,
        (function.key,) if function.key else (),
        interface=_SYSTEMS if function.is_systems else None,
    )
    context.calls.append(made)
    if statement or type.kind == "void":
        whole = statement or span
        context.out.append(ir.Invoke(span=whole, text=display(whole), call=made))
        return numbers.constant(0, VOID)
    if not type.leads_to_data:
        return numbers.anything(made, type)
    holder, span = context.temporary(type, span), implied(span)
    context.flows.append(ir.Flow(holder, made, copies=True))
    context.assign(ir.Ref(holder, (), span), made, span)
    return addresses.held_at(context, address_of(holder), span)


def _named(context: Context, callee: Node) -> Function | None:
    if callee.type != "identifier":
        return None
    name = context.syntax.text(callee)
    entity = context.find(name)
    if entity is None:
        is_real = library.PURE.fullmatch(name) and not name.startswith(("is", "str", "ato", "to"))
        result = INT if name.endswith("abs") and name[0] in "al" else DOUBLE if is_real else UNKNOWN
        return Function(name, key_of(name), CType("function", target=result))
    return entity if isinstance(entity, Function) else None


def _argument(context: Context, function: Function, place: int, node: Node) -> ir.Expr:
    is_taken = node.type == "pointer_expression" and child(node, "operator").type == "&"
    span = context.syntax.span(child(node, "argument") if is_taken else node)
    operand = context.evaluate(node)
    declared = function.type.parameters or ()
    type = declared[place] if place < len(declared) else operand.type
    type = promoted(type) if place >= len(declared) else type
    if type.leads_to_data:
        operand = pointers.converted(context, operand, type, span)
    elif not isinstance(operand, Value) or not isinstance(operand.expr, ir.Procedure):
        operand = assignments.as_stored(context, operand, type, span)
    if isinstance(operand, Value):
        return _by_value(operand.expr, span)
    record = operand.target.record
    if record and record.is_systems and operand.symbol.holder:  # such as a stream
        return assignments.as_number(operand, INT, span).expr
    if library.PRINTERS.fullmatch(function.name) and not context.is_programs(function):
        return _by_value(standard.onwards(context, operand, span), span)
    return _by_address(context, operand, context.takes_scalar(function, place), span)


def _by_value(expr: ir.Expr, span: Span) -> ir.Expr:
    if isinstance(expr, ir.Ref):
        if isinstance(expr.symbol, Variable):
            add_members(expr.symbol)
        return ir.Operation("paren", (expr,), expr.type, span)
    return replace(expr) if isinstance(expr, ir.Constant) else expr


def _by_address(context: Context, address: Address, is_scalar: bool, span: Span) -> ir.Ref:
    symbol = address.symbol
    symbol.root.traits |= ir.Trait.TARGET
    if not address.is_plain:
        address = addresses.widened(context, address, span)
    elif not is_scalar and addresses.is_scalar_parameter(symbol):
        context.learn("array", symbol.position)
    add_members(symbol)
    context.elements_read += 1
    return addresses.reference(context, address, span)
