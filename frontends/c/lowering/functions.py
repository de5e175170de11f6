"""One pass over one function."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.expressions import specifiers
from naraview.frontends.c.expressions.calls import key_of
from naraview.frontends.c.lowering import declarations
from naraview.frontends.c.source.syntax import child
from naraview.frontends.c.values import links, numbers, pointers
from naraview.frontends.c.values.context import Context, Function
from naraview.frontends.c.values.numbers import implied
from naraview.frontends.c.values.types import INT, CType, promoted
from naraview.frontends.c.values.variables import Variable, variable
from naraview.frontends.ir import Storage, Trait
from naraview.frontends.ir.directives import holds, parse_constructs
from naraview.frontends.source import Span

_INDEXED = re.compile(r"\b(\w++)\s*\[")


def lower_function(
    context: Context, function: Function, node: Node, directives: Sequence[ir.Directive]
) -> ir.Routine:
    syntax, body, returned = context.syntax, child(node, "body"), function.type.inner
    span, header = syntax.span(node), syntax.span(node, child(node, "declarator"))
    parameters = tuple(_parameters(context, node))
    is_main = function.name == "main"
    if returned.kind != "void" and not is_main:
        context.result = variable(function.name, returned, Storage.RESULT, function.key, header)
        context.result.traits |= Trait.SYNTHETIC
        context.symbols[context.result] = None
    for statement in body.named_children:
        context.region = range(statement.start_byte, body.end_byte)
        context.lower(statement)
    context.mark("$end", syntax.span(body.children[-1]))
    if body.children[-1].is_missing:
        context.doubts.append((span, "the function does not end"))
    for label in sorted(context.jumps.keys() - context.labels):
        context.doubts.append((context.jumps[label], f"there is no label '{label}'"))
    if len(context.problems) < len(context.doubts):
        context.problems += context.doubts[len(context.problems) :]
    own = tuple(directive for directive in directives if holds(span, directive.span))
    _mark_threadprivate(context, own)
    if function.is_hook:
        context.flows.append(ir.Flow(None, ir.Procedure(function.name, (function.key,), header)))
    return ir.Routine(
        name=function.name,
        key=function.key,
        kind="program" if is_main else "function",
        parameters=parameters,
        result=context.result,
        body=tuple(context.out),
        symbols=_by_name(context),
        span=span,
        header=header,
        declarations_end=syntax.span(body.children[0]).end,
        linkage="external" if function.key == key_of(function.name) else "internal",
        recursive=True,
        directives=own,
        constructs=parse_constructs(own, partial(_constant, context)),
        may_pun="-fno-strict-aliasing" in syntax.dialect,
        is_hook=function.is_hook,
        doubts=tuple(context.doubts),
        assumptions=tuple(
            f"the macro {each.name} stands for one constant"
            for each in context.symbols
            if Trait.CONSTANT in each.traits and not each.initial
        ),
        calls=tuple(context.calls),
        flows=tuple(context.flows),
    )


def _constant(context: Context, name: str) -> int | None:
    entity = context.find(name)
    value = entity.expr if isinstance(entity, numbers.Value) else None
    return value.value if isinstance(value, ir.Constant) and type(value.value) is int else None


def threadprivate_names(directive: ir.Directive) -> list[str]:
    listed = re.fullmatch(r"threadprivate\s*\((.*)\)", directive.text)
    return [name.strip() for name in listed[1].split(",")] if listed else []


def _mark_threadprivate(context: Context, directives: Sequence[ir.Directive]) -> None:
    for name in {name for each in directives for name in threadprivate_names(each)}:
        static = [s for s in context.symbols if s.name == name and s.storage is Storage.SAVED]
        if len(static) == 1:
            static[0].traits |= Trait.THREADPRIVATE


def _parameters(context: Context, node: Node) -> list[Variable]:
    declarator, found = child(node, "declarator"), list[Variable]()
    lists: list[Node] = []
    while declarator.type.endswith("declarator"):
        lists += filter(None, [declarator.child_by_field_name("parameters")])
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[-1]
    old_style = _old_style(context, node)
    indexed = set(_INDEXED.findall(context.syntax.text(node)))
    for each in lists[-1].named_children:
        if each.type == "parameter_declaration":
            type, name = specifiers.parameter(context, each)
        elif each.type == "identifier":
            type, name = old_style.get(context.syntax.text(each), INT), each
        else:
            continue
        if name is None and type.kind == "void":
            continue
        storage = Storage.LOCAL if type.leads_to_data else Storage.DUMMY
        symbol = declarations.local(context, type, name or each, storage)
        if type.leads_to_data:
            span = context.syntax.span(name or each)
            symbol = pointers.declare_parameter(context, symbol, symbol.name in indexed, span)
        else:
            symbol.traits |= Trait.BY_VALUE
            if links.leads_to_function(type):
                given = ir.slots.of_argument(context.key, len(found))
                context.link(links.slot_of(context, symbol), given)
            context.symbols[symbol] = None
            if each.type == "identifier" and promoted(type) != type:
                _narrow(context, symbol, implied(context.syntax.span(each)))
        found.append(symbol)
    return found


def _narrow(context: Context, parameter: Variable, span: Span) -> None:
    """Without a prototype, the caller passes a whole `int`."""
    passed = numbers.anything(ir.Ref(parameter, (), span), INT)
    value = numbers.converted(passed, parameter.ctype, span)
    context.assign(ir.Ref(parameter, (), span), value.expr, span)


def _old_style(context: Context, node: Node) -> dict[str, CType]:
    types = {}
    for declaration in node.named_children:
        if declaration.type == "declaration":
            base = specifiers.base_type(context, declaration)
            for declarator in declaration.children_by_field_name("declarator"):
                type, name = specifiers.declared(context, base, declarator)
                types[context.syntax.text(name or declarator)] = specifiers.as_parameter(type)
    return types


def _by_name(context: Context) -> dict[str, ir.Symbol]:
    """A pointer's memory comes before the pointer, whose name it shares."""
    named: dict[str, ir.Symbol] = {}
    seen: Counter[str] = Counter()
    for symbol in sorted(context.symbols, key=lambda each: not each.dimensions):
        seen[symbol.name] += 1
        named[symbol.name + f"#{seen[symbol.name]}" * (seen[symbol.name] > 1)] = symbol
    return named
