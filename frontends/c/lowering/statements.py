"""Statements. One that cannot be read becomes an `Opaque`, and the rest goes on."""

import re
from collections.abc import Callable

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.expressions import evaluation
from naraview.frontends.c.lowering import declarations, loops
from naraview.frontends.c.source.syntax import RANGE, child, first_error, unwrapped
from naraview.frontends.c.source.unit import display
from naraview.frontends.c.values import assignments, numbers, pointers
from naraview.frontends.c.values.addresses import address_of
from naraview.frontends.c.values.context import Context, Function
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import INT, promoted
from naraview.frontends.c.values.variables import Variable
from naraview.frontends.reading import TooDeep, Unreadable, unreadable
from naraview.frontends.source import Span

_HOLDERS = ("compound_statement", "labeled_statement", "case_statement")
_LOOPS = ("for_statement", "while_statement", "do_statement")
_DECLARING = ("declaration", "type_definition", "ERROR")
_WORD = re.compile(r"[A-Za-z_$][\w$]*")


def lower(context: Context, node: Node) -> None:
    mark = context.out, len(context.out), len(context.calls), len(context.scopes), context.targets
    depth, handler = context.loops, _HANDLERS.get(node.type)
    try:
        if fault := _fault_in(node):
            raise Unreadable("it is not valid C", context.syntax.span(fault))
        if handler is None:
            raise Unreadable("it is not understood")
        handler(context, node)
    except Exception as error:
        context.out, context.targets, context.loops = mark[0], mark[4], depth
        del context.out[mark[1] :], context.calls[mark[2] :], context.scopes[mark[3] :]
        context.deferred, context.eager = None, False
        _give_up(context, node, unreadable(error))


def lose_track(context: Context, text: str) -> None:
    """Whatever an unreadable text names may have been handed anywhere."""
    for name in dict.fromkeys(_WORD.findall(text)):
        entity = context.find(name)
        context.note_unread(name)
        if isinstance(entity, Variable):
            pointers.free(context, entity)
            pointers.escape(context, address_of(entity))
            context.symbols[entity] = None
        else:
            key = entity.key if isinstance(entity, Function) else f"c:{name}"
            span = context.syntax.span(context.syntax.root)
            context.flows.append(ir.Flow(None, ir.Procedure(name, (key,), span)))


def _fault_in(node: Node) -> Node | None:
    """Outside the statements that it holds, which are judged by themselves."""
    if not node.has_error or node.type in _HOLDERS:
        return None
    if node.type not in (*_LOOPS, "if_statement", "switch_statement"):
        return first_error(node)
    own = (part for part in node.children if not part.type.endswith(("_statement", "_clause")))
    return next((first_error(part) for part in own if part.has_error), None)


def _give_up(context: Context, node: Node, fault: Unreadable) -> None:
    span, text = context.syntax.span(node), context.syntax.text(node)
    context.problems.append((fault.span or span, f"cannot read this statement: {fault.reason}"))
    if node.type in _DECLARING or re.search(r"\b(case|default)\b|[;{]\s*\w+\s*:", text):
        context.doubts.append((span, fault.reason))
    lose_track(context, text)
    words = {"break": context.targets.leave, "continue": context.targets.again, "return": "$end"}
    jumps = [label for word, label in words.items() if label and word in text]
    jumps += re.findall(r"\bgoto\s+(\w+)", text)
    opaque = ir.Opaque(span=span, text=display(span)[:200], reason=fault.reason, jumps=(*jumps,))
    body = node.child_by_field_name("body") if node.type in _LOOPS else None
    if body is None or isinstance(fault, TooDeep):
        context.out.append(opaque)
    else:
        loops.unreadable(context, node, opaque)


def _block(context: Context, node: Node) -> None:
    outer = context.region
    with context.scope():
        for statement in node.named_children:
            is_entered_once = context.targets.cases is None
            context.region = range(statement.start_byte, node.end_byte) if is_entered_once else None
            context.lower(statement)
    context.region = outer


def _expression(context: Context, node: Node) -> None:
    for expression in node.named_children:
        evaluation.discard(context, expression, context.syntax.span(node))


def _if(context: Context, node: Node) -> None:
    syntax, arms = context.syntax, list[ir.Arm]()
    whole, otherwise = syntax.span(node), list[ir.Statement]()
    while True:
        condition, alternative = child(node, "condition"), node.child_by_field_name("alternative")
        header = syntax.span(node, condition)
        first, *more = _conjuncts(condition) if not alternative else [condition]
        region = context.region
        with context.apart() as before:
            context.region = None if arms else region
            test = evaluation.test(context, first)
        if arms and before:
            with context.apart() as otherwise:
                context.out += before
                _rest_of_if(context, node, test, more)
            break
        context.out += before
        arms.append(ir.Arm(test, tuple(_taken(context, node, more)), header, display(header)))
        if alternative is None:
            break
        node = alternative.named_children[0]
        if node.type != "if_statement" or node.has_error:
            with context.apart() as otherwise:
                context.lower(node)
            break
    statement = ir.If(span=whole, text=arms[0].text, arms=tuple(arms), otherwise=tuple(otherwise))
    context.out.append(statement)


def _rest_of_if(context: Context, node: Node, test: ir.Expr, more: list[Node]) -> None:
    body, alternative = _taken(context, node, more), node.child_by_field_name("alternative")
    with context.apart() as otherwise:
        if alternative:
            context.lower(alternative.named_children[0])
    header = context.syntax.span(node, child(node, "condition"))
    context.out.append(context.branch(test, body, otherwise, header, context.syntax.span(node)))


def _conjuncts(condition: Node) -> list[Node]:
    """`if (a && b[i])` is one test inside another, which needs no temporary."""
    node = unwrapped(condition)
    if node.type == "binary_expression" and child(node, "operator").type == "&&":
        right = child(node, "right")
        if re.search(rb"[\[(*]|->|\+\+|--", right.text or b""):
            return [child(node, "left"), right]
    return [condition]


def _taken(context: Context, node: Node, tests: list[Node]) -> list[ir.Statement]:
    with context.apart() as body:
        if not tests:
            context.lower(child(node, "consequence"))
        else:
            test, header = evaluation.test(context, tests[0]), context.syntax.span(tests[0])
            span = context.syntax.span(tests[0], node)
            context.out.append(context.branch(test, _taken(context, node, []), [], header, span))
    return body


def _switch(context: Context, node: Node) -> None:
    condition, outer, leave = child(node, "condition"), context.targets, context.label()
    header, made = context.syntax.span(node, condition), len(context.calls)
    value = assignments.as_number(context.evaluate(condition), INT, header)
    value = numbers.converted(value, promoted(value.type), header)
    if len(context.calls) > made:
        value = value._replace(expr=context.kept(value.expr, value.type, header))
    cases: list[tuple[list[Value], str, Span]] = []
    context.targets = outer._replace(leave=leave, cases=cases)
    with context.apart() as body:
        context.lower(child(node, "body"))
    context.targets = outer
    arms = []
    for given, label, span in cases:
        tests = [
            numbers.test_of(
                numbers.binary(sign, value, numbers.cast(end, value.type, span), implied(span)),
                span,
            )
            for sign, end in zip((">=", "<=") if given[1:] else ("==",), given, strict=False)
        ]
        if tests:
            test = ir.Operation("and", (*tests,), ir.Type.LOGICAL, span) if tests[1:] else tests[0]
            arms.append(ir.Arm(test, (context.jump(label, implied(span)),), span, display(span)))
    default = next((label for given, label, _ in cases if not given), leave)
    otherwise = (context.jump(default, implied(header)),)
    if arms:
        span = context.syntax.span(node)
        context.out.append(
            ir.If(span=span, text=display(header), arms=(*arms,), otherwise=otherwise)
        )
    context.out += body if arms else [*otherwise, *body]
    context.mark(leave, context.syntax.span(node.children[-1].children[-1]))


def _case(context: Context, node: Node) -> None:
    given, label = node.child_by_field_name("value"), context.label()
    colon = next((part for part in node.children if part.type == ":"), None)
    is_range = given and given.type == "binary_expression" and RANGE in context.syntax.text(given)
    ends = [child(given, "left"), child(given, "right")] if given and is_range else [given]
    operands = [context.evaluate(end) for end in ends if end]
    values = [each for each in operands if isinstance(each, Value)]
    if context.targets.cases is None or colon is None or len(values) < len(operands):
        raise Unreadable("this case is not inside a switch")
    span = context.syntax.span(node, colon)
    context.targets.cases.append((values, label, span))
    context.mark(label, span)
    for statement in node.named_children:
        if statement != given:
            context.lower(statement)


def _labelled(context: Context, node: Node) -> None:
    label = child(node, "label")
    context.labels.add(name := context.syntax.text(label))
    context.mark(name, context.syntax.span(label))
    for statement in node.named_children[1:]:
        context.lower(statement)


def _jump(context: Context, node: Node) -> None:
    span = context.syntax.span(node)
    if node.type == "goto_statement":
        label: str | None = context.syntax.text(child(node, "label"))
        context.jumps.setdefault(label or "", span)
    else:
        label = context.targets.leave if node.type == "break_statement" else context.targets.again
    if label is None:
        raise Unreadable("it is not inside a loop")
    context.out.append(context.jump(label, span))


def _return(context: Context, node: Node) -> None:
    span = context.syntax.span(node)
    for given in node.named_children:
        if context.result:
            value = context.evaluate(given)
            assignments.put(context, address_of(context.result), value, implied(span), span)
        else:
            evaluation.discard(context, given)
    context.out.append(ir.Return(span=span, text="return"))


_HANDLERS: dict[str, Callable[[Context, Node], None]] = {
    "compound_statement": _block,
    "expression_statement": _expression,
    "declaration": declarations.declare,
    "type_definition": declarations.define_types,
    **dict.fromkeys(
        ("struct_specifier", "union_specifier", "enum_specifier"), declarations.define_tag
    ),
    "if_statement": _if,
    "switch_statement": _switch,
    "case_statement": _case,
    "labeled_statement": _labelled,
    **dict.fromkeys(("goto_statement", "break_statement", "continue_statement"), _jump),
    "return_statement": _return,
    "for_statement": loops.lower_for,
    "while_statement": loops.lower_while,
    "do_statement": loops.lower_do,
}
