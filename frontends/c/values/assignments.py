"""Assignments and steps, and the operators that may take pointers."""

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.source.syntax import child, unwrapped
from naraview.frontends.c.values import addresses, links, numbers, places, pointers
from naraview.frontends.c.values.addresses import Operand
from naraview.frontends.c.values.context import Context
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import INT, LONG, CType
from naraview.frontends.c.values.variables import Address, Variable
from naraview.frontends.source import Span


def as_number(operand: Operand, type: CType, span: Span) -> Value:
    """Nothing is known of a pointer's bits, not even whether it is null."""
    if isinstance(operand, Address):
        return numbers.unknown(type, span, *operand.subscripts)
    return numbers.unknown(type, span, operand.expr) if operand.type.kind == "pointer" else operand


def as_stored(context: Context, operand: Operand, type: CType, span: Span) -> Value:
    """Converted to a type that is no pointer to data."""
    if isinstance(operand, Address) and type.kind != "bool":
        pointers.escape(context, operand)
    if type.kind == "pointer":
        return as_number(operand, type, span)
    return numbers.converted(as_number(operand, LONG, span), type, span)


def combine(context: Context, symbol: str, left: Operand, right: Operand, span: Span) -> Operand:
    if symbol == "+" and right.type.leads_to_data:
        left, right = right, left
    if symbol in "+-" and left.type.leads_to_data and right.type.kind != "pointer":
        assert isinstance(right, Value)
        start = places.as_address(context, left, span)
        return addresses.moved(context, start, right, span, back=symbol == "-")
    if isinstance(left, Address) and isinstance(right, Address):
        if pair := addresses.offsets(left, right):
            left, right = (numbers.anything(each, LONG) for each in pair)
            span = implied(span)
    return numbers.binary(symbol, as_number(left, LONG, span), as_number(right, LONG, span), span)


def put(context: Context, place: Address, value: Operand, target: Span, span: Span) -> None:
    type = place.target
    links.link_store(context, place, value)
    if type.leads_to_data:
        pointers.store(context, place, pointers.converted(context, value, type, span), target, span)
    else:
        places.copy(context, place, as_stored(context, value, type, span), target, span)


def assignment(context: Context, node: Node, span: Span, is_used: bool) -> Operand:
    """Of `=`, `+=` and their like, `++` and `--`."""
    operator = child(node, "operator")
    is_step = node.type == "update_expression"
    target = unwrapped(child(node, "argument" if is_step else "left"))
    symbol = operator.type[:-1]
    wants_old = is_used and is_step and operator.start_byte > node.start_byte
    if wants_old and context.deferred is not None and target.type == "identifier":
        old, waiting = context.evaluate(target), context.deferred
        with context.apart() as step:
            assignment(context, node, span, is_used=False)
        waiting += step
        return old
    if not (symbol or is_used) and _accumulate_truth(context, target, child(node, "right"), span):
        return numbers.constant(0)
    value = numbers.constant(1) if is_step else context.evaluate(child(node, "right"))
    entity = places.entity_of(context, target) if target.type == "identifier" else None
    if isinstance(entity, Variable) and entity in context.pointers:
        old = context.evaluate(target) if symbol else value
        result = _kept(context, old, span) if wants_old else None
        value = combine(context, symbol, old, value, implied(span)) if symbol else value
        pointers.point(
            context, entity, pointers.converted(context, value, entity.ctype, span), span
        )
        if isinstance(value, Value) or not is_used:
            return value
        return result or context.evaluate(target)
    place, where = places.locate(context, target), context.syntax.span(target)
    is_watched = bool(place.subscripts) or place.target.volatile or not place.is_plain
    is_watched |= (
        place.symbol.storage is not ir.Storage.LOCAL or ir.Trait.TARGET in place.symbol.traits
    )
    result = None
    if symbol:
        place = addresses.repeatable(context, place, span)
        old = places.read(context, place, where)
        if wants_old:
            old = result = _kept(context, old, span)
        value = combine(context, symbol, old, value, implied(span))
    if is_used and is_watched and not wants_old:
        value = result = _kept(context, _as_type(context, value, place.target, span), span)
    put(context, place, value, where, span)
    return result or (places.read(context, place, implied(where)) if is_used else value)


def _as_type(context: Context, value: Operand, type: CType, span: Span) -> Operand:
    if type.leads_to_data:
        return pointers.converted(context, value, type, span)
    return as_stored(context, value, type, span)


def _kept(context: Context, operand: Operand, span: Span) -> Operand:
    if isinstance(operand, Address):
        kept = tuple(
            each
            if isinstance(each, ir.Intrinsic) and each.name == "row"
            else context.kept(each, operand.type, span)
            for each in operand.subscripts
        )
        return operand._replace(subscripts=kept)
    expr = context.kept(operand.expr, operand.type, span)
    if isinstance(expr, ir.Ref) and operand.type.holds_pointers:
        places.carry_pointers(context, expr.symbol, operand.expr)
        if isinstance(expr.symbol, Variable):
            links.link_store(context, addresses.address_of(expr.symbol), operand)
    return operand._replace(expr=expr)


def _accumulate_truth(context: Context, target: Node, value: Node, span: Span) -> bool:
    """`all = all && x` stays one statement, so that it reads as a reduction."""
    value, text = unwrapped(value), context.syntax.text
    symbol = child(value, "operator").type if value.type == "binary_expression" else ""
    if symbol not in ("&&", "||") or target.type != "identifier":
        return False
    sides = [unwrapped(child(value, name)) for name in ("left", "right")]
    if text(target) not in map(text, sides):
        return False
    other, made = sides[text(sides[0]) == text(target)], len(context.calls)
    with context.unevaluated():
        own = context.evaluate(target)
        context.evaluate(other)
        is_plain = not context.out and len(context.calls) == made and own.type.is_integer
    if not is_plain:
        return False
    first = sides[other == sides[0]]
    own, tested = context.evaluate(first), as_number(context.evaluate(other), INT, span)
    assert isinstance(own, Value)
    operands = (own.expr, numbers.test_of(tested, span))
    word: ir.Operator = "and" if symbol == "&&" else "or"
    ref = addresses.reference(context, places.locate(context, target), context.syntax.span(target))
    context.assign(ref, ir.Operation(word, operands, ref.type, implied(span)), span)
    return True
