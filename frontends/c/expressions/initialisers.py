"""What a declaration gives its variable."""

from collections.abc import Iterator

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.source.syntax import child
from naraview.frontends.c.values import addresses, assignments, numbers, places, pointers
from naraview.frontends.c.values.addresses import address_of
from naraview.frontends.c.values.context import Context
from naraview.frontends.c.values.numbers import implied
from naraview.frontends.c.values.variables import Address, Variable
from naraview.frontends.source import Span

_CONSTANTS = ("number_literal", "char_literal", "string_literal")


def initialise(context: Context, symbol: Variable, value: Node, span: Span) -> None:
    type = symbol.ctype
    is_list = value.type == "initializer_list"
    if type.kind == "array" or (is_list and (type.record or type.kind == "unknown")):
        _fill(context, symbol, value, span)
        return
    first = next(_leaves(value), None)
    operand = context.evaluate(first) if first else numbers.constant(0)
    if symbol in context.pointers:
        operand = pointers.converted(context, operand, type, span)
        pointers.point(context, symbol, operand, span, is_initial=True)
    else:
        assert symbol.declared is not None
        assignments.put(context, address_of(symbol), operand, implied(symbol.declared), span)


def count_of(value: Node) -> int | None:
    """How many elements a list gives an array whose size is left out, where that is plain."""
    kinds = {item.type == "initializer_list" for item in value.named_children}
    is_placed = any(item.type == "initializer_pair" for item in value.named_children)
    is_plain = value.type == "initializer_list" and len(kinds) == 1 and not is_placed
    return value.named_child_count if is_plain else None


def _leaves(value: Node) -> Iterator[Node]:
    pending = [value]
    while pending:
        node = pending.pop()
        if node.type == "initializer_list":
            pending += reversed(node.named_children)
        elif node.type == "initializer_pair":
            pending.append(child(node, "value"))
        else:
            yield node


def _fill(context: Context, symbol: Variable, value: Node, span: Span) -> None:
    """All of it is set; which part gets which value is not followed."""
    reads: list[ir.Expr] = []
    for leaf in _leaves(value):
        operand = None if leaf.type in _CONSTANTS else context.evaluate(leaf)
        if isinstance(operand, Address):
            operand.symbol.root.traits |= ir.Trait.TARGET | ir.Trait.POINTED_AT
            context.flows.append(ir.Flow(symbol, operand.symbol))
            reads += operand.subscripts
        elif operand is not None:
            if operand.type.holds_pointers:
                places.carry_pointers(context, symbol, operand.expr)
            reads.append(operand.expr)
    ref = addresses.reference(context, address_of(symbol), implied(span))
    whole = ir.Ref(symbol, (ir.Triplet(),) * len(ref.subscripts), ref.span, bool(ref.subscripts))
    context.assign(whole, numbers.unknown(symbol.ctype.element, span, *reads).expr, span)
