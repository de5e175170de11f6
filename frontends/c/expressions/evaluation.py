"""Expressions. Their side effects become statements that run before the value is used."""

import re
from collections.abc import Callable

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.expressions import calls
from naraview.frontends.c.expressions.initialisers import initialise
from naraview.frontends.c.expressions.specifiers import described_type, selected
from naraview.frontends.c.source.syntax import child, unwrapped
from naraview.frontends.c.values import (
    addresses,
    assignments,
    links,
    literals,
    numbers,
    places,
    pointers,
)
from naraview.frontends.c.values.addresses import Operand
from naraview.frontends.c.values.context import Context, Function
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import (
    BOOL,
    INT,
    LONG,
    SIZE,
    UNKNOWN,
    VOID,
    CType,
    common_type,
)
from naraview.frontends.c.values.variables import Address, Variable
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

_SEQUENCED = re.compile(r"[\w)\]]\s*\(|&&|\|\||[?,{]")
_CHANGES = re.compile(r"\+\+|--|(?<![<>=!])=(?!=)|[<>]{2}=|\{")
_LVALUES = ("subscript_expression", "field_expression", "compound_literal_expression")


def evaluate(context: Context, node: Node) -> Operand:
    handler = _HANDLERS.get(node.type)
    if handler is None:
        what = context.syntax.text(node).partition("(")[0].strip()[:30]
        raise Unreadable(f"'{what}' is not understood", context.syntax.span(node))
    return handler(context, node)


def test(context: Context, node: Node) -> ir.Expr:
    span = context.syntax.span(node)
    return numbers.test_of(assignments.as_number(context.evaluate(node), INT, span), span)


def discard(context: Context, node: Node, span: Span | None = None) -> None:
    """Evaluate for the effects alone. `span` is that of the statement, if this is all of it."""
    node, span = unwrapped(node), span or context.syntax.span(node)
    if node.type == "comma_expression":
        while node.type == "comma_expression":
            discard(context, child(node, "left"))
            node = child(node, "right")
        discard(context, node)
    elif node.type in ("assignment_expression", "update_expression"):
        is_simple = not _SEQUENCED.search(context.syntax.text(node))
        outer, context.deferred = context.deferred, [] if is_simple else None
        assignments.assignment(context, node, span, is_used=False)
        context.out += context.deferred or ()
        context.deferred = outer
    elif node.type == "call_expression":
        _drop(context, calls.call(context, node, span), span)
    elif node.type == "compound_statement":
        context.lower(node)
    else:
        _drop(context, context.evaluate(node), span)


def _drop(context: Context, operand: Operand, span: Span) -> None:
    expr = assignments.as_number(operand, INT, span).expr
    for part in ir.subexpressions(expr):
        is_volatile = isinstance(part, ir.Ref) and ir.Trait.VOLATILE in part.symbol.traits
        if is_volatile or isinstance(part, ir.Call):
            context.kept(expr, INT, span)
            return


def _identifier(context: Context, node: Node) -> Operand:
    span, entity = context.syntax.span(node), places.entity_of(context, node)
    if isinstance(entity, Variable):
        if entity in context.pointers:
            return pointers.load(context, entity, node.start_byte, span)
        return _read(context, node, addresses.address_of(entity), span)
    if isinstance(entity, Function):
        procedure = ir.Procedure(entity.name, (entity.key,), span)
        context.flows.append(ir.Flow(None, procedure))
        context.link(ir.slots.ADDRESSES, entity.key)
        return Value(procedure, entity.type.pointer)
    if entity.constant is None:
        return entity
    return numbers.constant(entity.constant, entity.type, span)


def _lvalue(context: Context, node: Node) -> Operand:
    span = context.syntax.span(node)
    return _read(context, node, places.locate(context, node, span), span)


def _read(context: Context, node: Node, place: Address, span: Span) -> Operand:
    if place.target.kind == "array" and links.leads_to_function(place.target.element):
        user = node.parent
        while user and user.type == "parenthesized_expression":
            user = user.parent
        if not (user and user.type in ("subscript_expression", "sizeof_expression")):
            links.note_address(context, place)
    return places.read(context, place, span)


def _compound_literal(context: Context, node: Node) -> Operand:
    type, span = described_type(context, child(node, "type")), context.syntax.span(node)
    made = context.temporary(type, span)
    pointers.declare(context, made, span)
    initialise(context, made, child(node, "value"), span)
    return places.read(context, addresses.address_of(made), implied(span))


def _indirection(context: Context, node: Node) -> Operand:
    argument = child(node, "argument")
    if context.syntax.text(child(node, "operator")) == "*":
        operand, span = context.evaluate(argument), context.syntax.span(node)
        if isinstance(operand, Value) and operand.type.inner.kind == "function":
            return operand
        return places.read(context, places.as_address(context, operand, span), span)
    inner = unwrapped(argument)
    if inner.type == "identifier" and isinstance(places.entity_of(context, inner), Function):
        return _identifier(context, inner)
    links.note_address(context, place := places.locate(context, argument))
    return place._replace(loose=True)


def _parenthesized(context: Context, node: Node) -> Operand:
    inner = node.named_children[0]
    if inner.type != "compound_statement":
        return context.evaluate(inner)
    *first, last = inner.named_children or [inner]
    with context.scope():
        for statement in first:
            context.lower(statement)
        if last.type == "expression_statement" and last.named_children:
            return context.evaluate(last.named_children[0])
        context.lower(last)
    return numbers.constant(0, VOID)


def _comma(context: Context, node: Node) -> Operand:
    discard(context, child(node, "left"))
    return context.evaluate(child(node, "right"))


def _unary(context: Context, node: Node) -> Operand:
    span, symbol = context.syntax.span(node), context.syntax.text(child(node, "operator"))
    operand = assignments.as_number(context.evaluate(child(node, "argument")), INT, span)
    return numbers.unary(symbol, operand, span)


def _binary(context: Context, node: Node) -> Operand:
    symbol = child(node, "operator").type
    if symbol in ("&&", "||"):
        return _logical(context, node, symbol)
    left, right = context.evaluate(child(node, "left")), context.evaluate(child(node, "right"))
    return assignments.combine(context, symbol, left, right, context.syntax.span(node))


def _logical(context: Context, node: Node, symbol: str) -> Value:
    span, first = context.syntax.span(node), test(context, child(node, "left"))
    if isinstance(first, ir.Constant):
        if bool(first.value) == (symbol == "||"):
            return numbers.truth(first)
        return numbers.truth(test(context, child(node, "right")))
    before = context.activity
    with context.apart() as effects:
        second = test(context, child(node, "right"))
    if not effects and context.activity == before:
        word: ir.Operator = "and" if symbol == "&&" else "or"
        return numbers.truth(ir.Operation(word, (first, second), ir.Type.LOGICAL, span))
    kept, span = context.kept(first, INT, span), implied(span)
    assert isinstance(kept, ir.Ref)
    with context.apart() as setting:
        context.assign(ir.Ref(kept.symbol, (), span), second, span)
    goes_on = kept if symbol == "&&" else numbers.negation(kept, span)
    context.out.append(context.branch(goes_on, effects + setting, [], span))
    return numbers.truth(ir.Ref(kept.symbol, (), span))


def _conditional(context: Context, node: Node) -> Operand:
    span, made = context.syntax.span(node), len(context.calls)
    tested, given = child(node, "condition"), node.child_by_field_name("consequence")
    if given is None and _CHANGES.search(context.syntax.text(tested)):
        raise Unreadable("'?:' without its middle is not understood here", span)
    nodes = (given or tested, child(node, "alternative"))
    condition = test(context, tested)
    if isinstance(condition, ir.Constant):
        return _chosen(context, nodes, bool(condition.value), span)
    if len(context.calls) == made and (name := _extreme(context, tested, nodes, condition)):
        return _as_extreme(context, name, condition, nodes, span)
    before, arms, bodies = context.activity, [], []
    for each in nodes:
        with context.apart() as body:
            arms.append(context.evaluate(each))
        bodies.append(body)
    type = _joint_type(*arms)
    if type.kind in ("integer", "real") and not any(bodies) and context.activity == before:
        values = [assignments.as_stored(context, arm, type, span) for arm in arms]
        merged = numbers.function("merge", type, span, *(v.expr for v in values), condition)
        return merged._replace(low=min(v.low for v in values), high=max(v.high for v in values))
    result, span = addresses.address_of(context.temporary(type, span)), implied(span)
    for arm, body in zip(arms, bodies, strict=True):
        with context.apart() as setting:
            if type.kind == "void":
                _drop(context, arm, span)
            else:
                assignments.put(context, result, arm, span, span)
        body += setting
    context.out.append(context.branch(condition, bodies[0], bodies[1], span))
    return numbers.constant(0, VOID) if type.kind == "void" else places.read(context, result, span)


def _chosen(context: Context, nodes: tuple[Node, Node], is_first: bool, span: Span) -> Operand:
    with context.unevaluated():
        other = context.evaluate(nodes[is_first])
    value = context.evaluate(nodes[not is_first])
    type = _joint_type(value, other)
    is_number = isinstance(value, Value) and type.kind in ("integer", "real")
    return numbers.cast(value, type, span) if isinstance(value, Value) and is_number else value


def _joint_type(first: Operand, second: Operand) -> CType:
    types = [first.type, second.type]
    others = [type for type in types if type.kind in ("pointer", "record", "void")]
    others.sort(key=lambda type: type.inner.kind == "void")
    return others[0] if others else common_type(*types)


def _extreme(context: Context, tested: Node, arms: tuple[Node, Node], test: ir.Expr) -> str | None:
    """`a > b ? a : b` is a maximum."""
    tested = unwrapped(tested)
    if not isinstance(test, ir.Operation) or test.operator[0] not in "<>":
        return None
    if tested.type != "binary_expression" or _CHANGES.search(context.syntax.text(tested)):
        return None
    nodes = (child(tested, "left"), child(tested, "right"), *arms)
    left, right, *given = ("".join(context.syntax.text(unwrapped(n)).split()) for n in nodes)
    if given not in ([left, right], [right, left]):
        return None
    with context.unevaluated():
        if any(isinstance(context.evaluate(arm), Address) for arm in arms):
            return None
    return "max" if (given[0] == left) == (test.operator[0] == ">") else "min"


def _as_extreme(
    context: Context, name: str, test: ir.Expr, arms: tuple[Node, Node], span: Span
) -> Value:
    with context.unevaluated():
        given = [context.evaluate(arm) for arm in arms]
        type = _joint_type(*given)
        values = [assignments.as_stored(context, each, type, span) for each in given]
    pick = max if name == "max" else min
    result = numbers.function(name, type, span, *ir.operands_of(test))
    if type.kind == "real" and isinstance(test, ir.Operation):
        # Beside a NaN the test fails, and the second arm is the result.
        is_right = (name == "max") == (test.operator[0] == ">")
        keywords = (None, "otherwise") if is_right else ("otherwise", None)
        result = result._replace(
            expr=ir.Intrinsic(name, test.operands, type.ir_type, span, keywords)
        )
    return result._replace(low=pick(v.low for v in values), high=pick(v.high for v in values))


def _cast(context: Context, node: Node) -> Operand:
    type, span = described_type(context, child(node, "type")), context.syntax.span(node)
    if type.kind == "void":
        discard(context, child(node, "value"))
        return numbers.constant(0, VOID)
    if type.kind in ("array", "function"):
        raise Unreadable("it is not valid C", span)
    operand = context.evaluate(child(node, "value"))
    if type.kind == "pointer":
        return pointers.converted(context, operand, type, span)
    if isinstance(operand, Address):
        return assignments.as_stored(context, operand, type, span)
    return numbers.cast(operand, type, span)


def _size(context: Context, node: Node) -> Operand:
    span = context.syntax.span(node)
    type = measured_type(context, node)
    if node.type == "alignof_expression":
        return numbers.constant(type.alignment, SIZE, span) if type.alignment else _vast(span)
    if type.size is not None:
        return numbers.constant(type.size, SIZE, span)
    if type.element.size is None or None in type.extents:
        return _vast(span)
    size = numbers.constant(type.element.size, SIZE)
    for extent in type.extents:
        factor = numbers.anything(addresses.length(context, extent, span), SIZE)
        size = numbers.binary("*", size, factor, implied(span))
    return size


def _vast(span: Span) -> Value:
    return numbers.unknown(SIZE, span)


def measured_type(context: Context, size: Node) -> CType:
    if described := size.child_by_field_name("type"):
        first = described.children[0]
        entity = first.type == "type_identifier" and context.find(context.syntax.text(first))
        if isinstance(entity, Variable | Value):
            found = entity.ctype if isinstance(entity, Variable) else entity.type
            return found if len(described.children) == 1 else UNKNOWN
        return described_type(context, described)
    node = unwrapped(child(size, "value"))
    if context.syntax.text(node) == "_Bool":  # the parser takes it for a variable
        return BOOL
    with context.unevaluated():
        is_pointed = node.type == "pointer_expression" and context.syntax.text(node)[0] == "*"
        entity = places.entity_of(context, node) if node.type == "identifier" else None
        if isinstance(entity, Variable):
            return entity.ctype
        if is_pointed or node.type in _LVALUES[:2]:
            return places.locate(context, node).target
        is_text = "string" in node.type or node.type == _LVALUES[2]
        return UNKNOWN if is_text else context.evaluate(node).type


def _literal(read: Callable[[str, Span], Value]) -> Callable[[Context, Node], Operand]:
    return lambda context, node: read(context.syntax.text(node), context.syntax.span(node))


def _character(context: Context, node: Node) -> Operand:
    syntax = context.syntax
    return literals.character(
        syntax.text(node), syntax.span(node), "-funsigned-char" in syntax.dialect
    )


def _assignment(context: Context, node: Node) -> Operand:
    return assignments.assignment(context, node, context.syntax.span(node), is_used=True)


_HANDLERS: dict[str, Callable[[Context, Node], Operand]] = {
    "identifier": _identifier,
    "number_literal": _literal(literals.number),
    "char_literal": _character,
    "string_literal": _literal(literals.string),
    "concatenated_string": _literal(literals.string),
    "null": _literal(lambda _, span: numbers.constant(0, LONG, span)),
    "true": _identifier,
    "false": _identifier,
    "subscript_expression": _lvalue,
    "field_expression": _lvalue,
    "compound_literal_expression": _compound_literal,
    "pointer_expression": _indirection,
    "parenthesized_expression": _parenthesized,
    "comma_expression": _comma,
    "unary_expression": _unary,
    "binary_expression": _binary,
    "conditional_expression": _conditional,
    "cast_expression": _cast,
    "sizeof_expression": _size,
    "alignof_expression": _size,
    "assignment_expression": _assignment,
    "update_expression": _assignment,
    "generic_expression": lambda context, node: context.evaluate(selected(context, node)),
    "call_expression": lambda context, node: calls.call(context, node),
}
