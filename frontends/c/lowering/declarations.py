"""Declarations of variables, functions and types, at any scope."""

import re
from contextlib import suppress
from dataclasses import replace

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.expressions.calls import key_of
from naraview.frontends.c.expressions.initialisers import count_of, initialise
from naraview.frontends.c.expressions.specifiers import base_type, declared, specified
from naraview.frontends.c.source.syntax import HOOK, LAYOUT
from naraview.frontends.c.source.unit import display
from naraview.frontends.c.values import numbers, pointers
from naraview.frontends.c.values.context import Context, Function
from naraview.frontends.c.values.types import CType, Extent
from naraview.frontends.c.values.variables import Variable, variable
from naraview.frontends.ir import Storage, Trait
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

_NUMBERS = (ir.Type.INTEGER, ir.Type.REAL, ir.Type.LOGICAL)
_LITERAL = re.compile(r"true|false|-?\.?\d[\w.]*")


def define_types(context: Context, node: Node) -> None:
    base, is_marked = base_type(context, node), context.syntax.is_marked(node, LAYOUT)
    for declarator in node.children_by_field_name("declarator"):
        type, name = declared(context, base, declarator)
        type = replace(type, is_realigned=True) if is_marked else type
        if name:
            text = context.syntax.text(name)
            context.scopes[-1][text] = replace(type, name=text)


def define_tag(context: Context, node: Node) -> None:
    specified(context, node)


def declare(context: Context, node: Node) -> None:
    base, words = base_type(context, node), _storage_words(context, node)
    declarators = node.children_by_field_name("declarator")
    for declarator in declarators:
        if declarator.type == "gnu_asm_expression":
            continue
        value = declarator.child_by_field_name("value")
        type, name = declared(context, base, declarator)
        if name is None:
            raise Unreadable("it declares no name")
        if type.kind == "function":
            declare_function(context, node, type, name)
            continue
        if value and type.kind == "array" and not type.extent:
            type = _sized(type, value)
        span = context.syntax.span(node if len(declarators) == 1 else declarator)
        if len(context.scopes) == 1 or words & {"static", "extern"}:
            _declare_lasting(context, type, name, words, value, span)
            continue
        symbol = local(context, type, name, Storage.LOCAL)
        if type.leads_to_data:
            pointers.declare_local(context, symbol)
        if type.is_varying or context.loops:
            shown = type.declaration(symbol.name) if value else ""
            statement = ir.Declare(span=span, text=shown or display(span), symbols=(symbol,))
            context.out.append(statement)
            context.symbols[symbol] = None
        if value:
            initialise(context, symbol, value, span)


def local(context: Context, type: CType, name: Node, storage: Storage) -> Variable:
    text = context.syntax.text(name)
    symbol = variable(text, type, storage, context.key, context.syntax.span(name))
    symbol.position = name.start_byte
    context.scopes[-1][text] = symbol
    return symbol


def declare_function(context: Context, node: Node, type: CType, name: Node) -> Function:
    text = context.syntax.text(name)
    # A block may declare again what the file has declared.
    function = context.find(text) if len(context.scopes) > 1 else context.scopes[0].get(text)
    if not isinstance(function, Function):
        is_own = "static" in _storage_words(context, node) and not context.is_systems
        key = f"{key_of(text)}@{context.syntax.span(name).file.path}" if is_own else key_of(text)
        function = Function(text, key, type, context.is_systems)
    elif type.parameters:
        function.type = type
    function.is_hook |= context.syntax.bears(node, HOOK)
    context.scopes[-1][text] = function
    return function


def _storage_words(context: Context, node: Node) -> set[str]:
    kinds = ("storage_class_specifier", "type_qualifier")
    parts = (each for each in node.named_children if each.type in kinds)
    return set(map(context.syntax.text, parts))


def _sized(type: CType, value: Node) -> CType:
    count = count_of(value)
    is_nested = value.named_children and value.named_children[0].type == "initializer_list"
    if count is None or bool(is_nested) != (type.inner.kind in ("array", "record")):
        return type
    size = numbers.constant(count).expr
    return replace(type, extent=Extent(count, size, size))


def _declare_lasting(
    context: Context, type: CType, name: Node, words: set[str], value: Node | None, span: Span
) -> None:
    text, is_outer = context.syntax.text(name), len(context.scopes) == 1
    symbol = context.scopes[0].get(text) if is_outer or "extern" in words else None
    is_sized_now = isinstance(symbol, Variable) and None in symbol.ctype.extents and type.extent
    if not isinstance(symbol, Variable) or Trait.UNSEEN in symbol.traits or is_sized_now:
        earlier = symbol
        is_saved = not is_outer and "static" in words
        symbol = local(context, type, name, Storage.SAVED if is_saved else Storage.MODULE)
        symbol.position = -1
        if not is_saved:
            symbol.owner = ""
        if "static" not in words:
            symbol.placement = ir.Placement(f"c:{text}", 0)
        if isinstance(earlier, Variable):  # an initialiser may have taken its address
            context.flows += (ir.Flow(None, earlier), ir.Flow(None, symbol))
        if context.is_systems:
            context.flows.append(ir.Flow(None, symbol))
    if "__thread" in words:
        symbol.traits |= Trait.THREADPRIVATE
    context.scopes[-1][text] = symbol
    if value and type.holds_pointers:
        with context.apart():
            initialise(context, symbol, value, span)
    elif value and symbol.type in _NUMBERS and not symbol.dimensions:
        with context.apart(), suppress(Unreadable):
            if isinstance(start := context.evaluate(value), numbers.Value):
                symbol.initial = numbers.converted(start, type, span).expr
                # What a macro gives may differ between builds.
                is_literal = _LITERAL.fullmatch(context.syntax.span(value).text)
                if (
                    is_literal
                    and {"static", "const"} <= words
                    and Trait.VOLATILE not in symbol.traits
                ):
                    symbol.traits |= Trait.CONSTANT
