"""Calls. A pointer is passed as the element that it leads to, and anything else as a value."""

from dataclasses import replace

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.expressions import library, standard
from naraview.frontends.c.expressions.specifiers import selected
from naraview.frontends.c.source import known_headers
from naraview.frontends.c.source.syntax import child, unwrapped
from naraview.frontends.c.source.unit import display
from naraview.frontends.c.values import addresses, assignments, links, numbers, places, pointers
from naraview.frontends.c.values.addresses import Operand, address_of
from naraview.frontends.c.values.context import Context, Function
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import DOUBLE, INT, LONG, UNKNOWN, VOID, CType, promoted
from naraview.frontends.c.values.variables import Address, Variable, add_members
from naraview.frontends.source import Span

_SYSTEMS = ir.Interface(pure=False, parameters=())


def key_of(name: str) -> str:
    return f"c:{name}"


def call(context: Context, node: Node, statement: Span | None = None) -> Operand:
    """`statement` is given where the value is not used."""
    span, callee = context.syntax.span(node), unwrapped(child(node, "function"))
    while callee.type == "generic_expression":
        callee = unwrapped(selected(context, callee))
    nodes = child(node, "arguments").named_children
    function, held = _named(context, callee), tuple[str, ...]()
    if function is None:
        pointer = assignments.as_number(operand := context.evaluate(callee), INT, span)
        context.kept(pointer.expr, INT, span)
        held = tuple(links.sources_of(context, operand))
        function = Function(display(context.syntax.span(callee)), "", operand.type.inner)
    elif library.knows(function.name) and not context.is_programs(function):
        if function.name == "qsort" and _sort(context, function, nodes, statement or span):
            return numbers.constant(0, VOID)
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
        slots=held,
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


def _sort(context: Context, qsort: Function, nodes: list[Node], span: Span) -> bool:
    """Where its comparator only reads, one call on any element stands for all of them."""
    comparator = _named(context, unwrapped(nodes[3])) if len(nodes) == 4 else None
    routine = comparator and context.routine_of(comparator)
    if not (comparator and routine and _only_reads(routine)):
        return False
    base = places.as_address(context, context.evaluate(nodes[0]), span)
    base, inside = addresses.repeatable(context, base, span), implied(span)
    count, size = (_size(context, node, inside) for node in nodes[1:3])
    element = addresses.widened(context, base, inside)
    with context.apart() as comparing:
        pair = tuple(_by_address(context, element, comparator, place, inside) for place in (0, 1))
        made = ir.Call(comparator.name, pair, ir.Type.INTEGER, inside, (comparator.key,))
        context.calls.append(made)
        context.out.append(ir.Invoke(span=inside, text=comparator.name, call=made))
    is_compared = numbers.test_of(numbers.unknown(INT, inside), inside)
    context.out.append(context.branch(is_compared, comparing, [], inside))
    extent = numbers.binary("*", count, size, inside)
    standard.write(context, qsort, "SR#", [(base, inside), (base, inside), (extent, inside)], span)
    return True


def _size(context: Context, node: Node, span: Span) -> Value:
    size = numbers.as_offset(assignments.as_number(context.evaluate(node), LONG, span), span).expr
    is_made = any(isinstance(each, ir.Call) for each in ir.subexpressions(size))
    if isinstance(size, ir.Constant) and isinstance(size.value, int):
        return numbers.constant(size.value, LONG)
    return numbers.anything(context.kept(size, LONG, span) if is_made else size, LONG)


def _only_reads(routine: ir.Routine) -> bool:
    for statement in ir.walk(routine.body):
        if isinstance(statement, ir.Opaque | ir.Transfer):
            return False
        if isinstance(statement, ir.Assign):
            if statement.target.symbol.storage not in (ir.Storage.LOCAL, ir.Storage.RESULT):
                return False
    return not (routine.calls or routine.doubts)


def _named(context: Context, callee: Node) -> Function | None:
    if callee.type != "identifier":
        return None
    name = context.syntax.text(callee)
    entity = context.find(name)
    if entity is None and context.is_in_library(name):
        result = (
            VOID.pointer if "alloc" in name else DOUBLE if known_headers.is_real(name) else LONG
        )
        return Function(name, key_of(name), CType("function", target=result), is_systems=True)
    if entity is None:
        is_real = library.PURE.fullmatch(name) and not name.startswith(("is", "str", "ato", "to"))
        result = INT if name.endswith("abs") and name[0] in "al" else DOUBLE if is_real else UNKNOWN
        return Function(
            name, key_of(name), CType("function", target=result), name.startswith("__builtin_")
        )
    return entity if isinstance(entity, Function) else None


def _argument(context: Context, function: Function, place: int, node: Node) -> ir.Expr:
    is_taken = node.type == "pointer_expression" and child(node, "operator").type == "&"
    span = context.syntax.span(child(node, "argument") if is_taken else node)
    operand = context.evaluate(node)
    declared = function.type.parameters or ()
    type = declared[place] if place < len(declared) else operand.type
    type = promoted(type) if place >= len(declared) else type
    if links.leads_to_function(type) or type.kind == "function":
        slot = ir.slots.of_argument(function.key, place) if function.key else ir.slots.UNSEEN_CODE
        context.link(slot, *links.sources_of(context, operand))
    if type.leads_to_data:
        operand = pointers.converted(context, operand, type, span)
    elif not isinstance(operand, Value) or not isinstance(operand.expr, ir.Procedure):
        operand = assignments.as_stored(context, operand, type, span)
    if isinstance(operand, Value):
        expr = operand.expr
        if isinstance(expr, ir.Constant) and isinstance(expr.value, str):
            return replace(
                expr, value=expr.value[1:-1] if expr.value[1:-1].isalnum() else expr.value
            )
        return _by_value(expr, span)
    record = operand.target.record
    if record and record.is_systems and operand.symbol.holder:  # such as a stream
        return assignments.as_number(operand, INT, span).expr
    if library.PRINTERS.fullmatch(function.name) and not context.is_programs(function):
        return _by_value(standard.onwards(context, operand, span), span)
    if place >= len(declared) and node.parent and standard.counts(context, node.parent.children):
        standard.write(context, function, "w", [(operand, span)], implied(span))  # by `vsprintf`
    return _by_address(context, operand, function, place, span)


def _by_value(expr: ir.Expr, span: Span) -> ir.Expr:
    if isinstance(expr, ir.Ref):
        if isinstance(expr.symbol, Variable):
            add_members(expr.symbol)
        return ir.Operation("paren", (expr,), expr.type, span)
    return replace(expr) if isinstance(expr, ir.Constant) else expr


def _by_address(
    context: Context, address: Address, function: Function, place: int, span: Span
) -> ir.Ref:
    symbol, routine = address.symbol, context.routine_of(function)
    parameters = routine.parameters[place : place + 1] if routine else ()
    is_scalar = any(map(addresses.is_scalar_parameter, parameters))
    symbol.root.traits |= ir.Trait.TARGET
    if not address.is_plain:
        address = addresses.widened(context, address, span)
    elif not is_scalar and addresses.is_scalar_parameter(symbol):
        context.learn("array", symbol.position)
    add_members(symbol)
    context.elements_read += 1
    return addresses.reference(context, address, span)
