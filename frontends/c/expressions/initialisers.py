"""What a declaration gives its variable."""

from collections.abc import Iterator

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.source.syntax import child
from naraview.frontends.c.values import addresses, assignments, links, numbers, places, pointers
from naraview.frontends.c.values.addresses import address_of
from naraview.frontends.c.values.context import Context
from naraview.frontends.c.values.numbers import implied
from naraview.frontends.c.values.types import CType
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


def _members(context: Context, type: CType, value: Node) -> Iterator[tuple[Node, str]]:
    """The slot of each function pointer that a list fills, as far as its braces make that plain."""
    record = type.record
    names, position = list(record.members if record else ()), 0
    for item in value.named_children if value.type == "initializer_list" else ():
        if item.type == "initializer_pair":
            first, *deeper = item.children_by_field_name("designator")
            name, item = context.syntax.text(first).lstrip(". "), child(item, "value")
            if deeper or (record and name not in names):
                return
            position = names.index(name) if record else 0
        if record and (position >= len(names) or record.members[names[position]].is_packed):
            return
        inner = record.members[names[position]].type if record else type.inner
        if item.type == "initializer_list":
            yield from _members(context, inner, item)
        elif inner.kind in ("array", "record") and item.type != "string_literal":
            return
        elif record and links.leads_to_function(inner):
            links.note_member(context, type, slot := ir.slots.of_component(names[position]))
            yield item, slot
        position += 1


def _fill(context: Context, symbol: Variable, value: Node, span: Span) -> None:
    """All of it is set; which part gets which value is not followed."""
    reads: list[ir.Expr] = []
    members = dict(_members(context, symbol.ctype, value)) if symbol.ctype.holds_pointers else {}
    for leaf in _leaves(value):
        operand = None if leaf.type in _CONSTANTS else context.evaluate(leaf)
        if operand and links.leads_to_function(symbol.ctype.element):
            context.link(links.slot_of(context, symbol), *links.sources_of(context, operand))
        elif operand and (leaf in members or links.leads_to_function(operand.type)):
            context.link(
                members.get(leaf, ir.slots.ANY_MEMBER), *links.sources_of(context, operand)
            )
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
