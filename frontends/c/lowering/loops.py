"""`for`, `while` and `do`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.expressions import evaluation
from naraview.frontends.c.lowering import counters, declarations
from naraview.frontends.c.source.syntax import child, unwrapped
from naraview.frontends.c.source.unit import display
from naraview.frontends.c.values.context import Context
from naraview.frontends.c.values.numbers import implied
from naraview.frontends.source import Span


def lower_for(context: Context, node: Node) -> None:
    start, update = (node.child_by_field_name(name) for name in ("initializer", "update"))
    steps = counters.operands_of_commas(update)
    with context.scope():
        first = len(context.out)
        region, context.region = context.region, None
        if start and start.type == "declaration":
            declarations.declare(context, start)
        elif start:
            evaluation.discard(context, start)
        context.region = region
        is_tried = not context.knows("uncounted", node.start_byte)
        counted = counters.counted(context, node, steps, first) if is_tried else None
        if counted is None:
            _tested(context, node, node.child_by_field_name("condition"), steps)
            return
        loop = _blank(context, node)
        index, outer = counted.index, counted.index.interval
        index.interval = counted.interval
        others = [step for step in steps if step != counted.step]
        try:
            with _iteration(context, loop) as body:
                _body(context, node, loop, others)
        finally:
            index.interval = outer
    if not counters.holds(counted, body, loop):
        context.learn("uncounted", node.start_byte)
    counter, doubt = counted.counter, counted.doubt
    context.out.append(replace(loop, body=(*body,), counter=counter, retested=True, doubt=doubt))


def lower_while(context: Context, node: Node) -> None:
    _tested(context, node, child(node, "condition"), [])


def lower_do(context: Context, node: Node) -> None:
    loop, condition = _blank(context, node), child(node, "condition")
    span = context.syntax.span(node.children[2], node)
    if context.syntax.text(unwrapped(condition)) == "0":  # the block of a macro, and no loop
        outer = context.targets
        context.targets = outer._replace(leave=loop.exit_label, again=loop.exit_label)
        context.lower(child(node, "body"))
        context.targets = outer
        context.mark(loop.exit_label, span)
        return
    with _iteration(context, loop) as body:
        _body(context, node, loop, [], is_followed=True)
        _leave_unless(context, evaluation.test(context, condition), loop, span)
    context.out.append(replace(loop, body=tuple(body)))


def unreadable(context: Context, node: Node, header: ir.Opaque) -> None:
    """Its body is still read, for the loops in it."""
    loop = _blank(context, node)
    with _iteration(context, loop) as body:
        jumps = (loop.exit_label,)
        context.out.append(replace(header, span=loop.header, text=loop.text, jumps=jumps))
        context.lower(child(node, "body"))
    context.out.append(replace(loop, body=tuple(body)))


def _blank(context: Context, node: Node) -> ir.Loop:
    syntax, body = context.syntax, child(node, "body")
    header, last = syntax.span(node, body.prev_sibling), node
    while last.children:
        last = last.children[-1]
    is_block = body.type == "compound_statement"
    return ir.Loop(
        span=syntax.span(node),
        text=display(header),
        body=(),
        header=header,
        written=tuple(map(syntax.span, body.named_children if is_block else [body])),
        end=syntax.span(last),
        exit_label=context.label(),
        next_label=context.label(),
    )


@contextmanager
def _iteration(context: Context, loop: ir.Loop) -> Iterator[list[ir.Statement]]:
    outer = context.targets
    context.targets = outer._replace(leave=loop.exit_label, again=loop.next_label)
    context.loops += 1
    with context.apart() as body:
        yield body
    context.loops -= 1
    context.targets = outer


def _body(
    context: Context, node: Node, loop: ir.Loop, steps: list[Node], is_followed: bool = False
) -> None:
    """`continue` goes to whatever follows the body in each iteration."""
    if steps or is_followed:
        context.targets = context.targets._replace(again=(label := context.label()))
    context.lower(child(node, "body"))
    if steps or is_followed:
        context.mark(label, loop.end)
    for step in steps:
        evaluation.discard(context, step)


def _tested(context: Context, node: Node, condition: Node | None, steps: list[Node]) -> None:
    loop, test = _blank(context, node), None
    with _iteration(context, loop) as body:
        if condition:
            test = evaluation.test(context, condition)
            if isinstance(test, ir.Constant) and test.value and not body:
                test = None
            elif body:
                _leave_unless(context, test, loop, loop.header)
                test = None
        _body(context, node, loop, steps)
    context.out.append(replace(loop, body=tuple(body), condition=test))


def _leave_unless(context: Context, test: ir.Expr, loop: ir.Loop, span: Span) -> None:
    leave = replace(context.jump(loop.exit_label, implied(span)), text="break")
    context.out.append(context.branch(test, [], [leave], implied(span)))
