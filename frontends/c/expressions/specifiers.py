"""Types, from specifiers and declarators."""

import re
from dataclasses import replace

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.source.syntax import LAYOUT, PACKED, TYPEOF, child
from naraview.frontends.c.values import numbers, types
from naraview.frontends.c.values.context import Context
from naraview.frontends.c.values.numbers import Value
from naraview.frontends.c.values.types import CType, Extent, Member, Record
from naraview.frontends.reading import Unreadable

_SUM = re.compile(r"(0|[1-9]\d{0,8})( *\+ *(0|[1-9]\d{0,8}))?")

_CONSTANT = re.compile(r"\bconst\b[^*,]*[,;]")


def base_type(context: Context, declaration: Node) -> CType:
    """What the specifiers of a declaration, a parameter or a cast give."""
    if declaration.type != "function_definition":
        context.syntax.check_attributes(declaration)
    specifier = child(declaration, "type")
    type = _qualified(context, specified(context, specifier), specifier)
    return _qualified(context, type, declaration)


def described_type(context: Context, descriptor: Node) -> CType:
    declarator = descriptor.child_by_field_name("declarator")
    return declared(context, base_type(context, descriptor), declarator)[0]


def declared(context: Context, type: CType, node: Node | None) -> tuple[CType, Node | None]:
    """The type that a declarator gives its name, and the name."""
    while node is not None and node.type.endswith("declarator"):
        kind = node.type.removeprefix("abstract_")
        if kind == "parenthesized_declarator":
            node = node.named_children[-1]
            continue
        if kind == "pointer_declarator":
            type = _qualified(context, type.pointer, node)
        elif kind == "array_declarator":
            extent = _extent(context, node.child_by_field_name("size"))
            is_restricted = _qualified(context, types.INT, node).restrict
            type = CType("array", target=type, extent=extent, restrict=is_restricted)
        elif kind == "function_declarator":
            type = CType("function", target=type, parameters=_parameter_types(context, node))
        node = node.child_by_field_name("declarator")
    return type, node


def as_parameter(type: CType) -> CType:
    if type.kind == "array":
        return replace(type.inner.pointer, restrict=type.restrict)
    return type.pointer if type.kind == "function" else type


def parameter(context: Context, node: Node) -> tuple[CType, Node | None]:
    type, name = declared(context, base_type(context, node), node.child_by_field_name("declarator"))
    return as_parameter(type), name


def _parameter_types(context: Context, declarator: Node) -> tuple[CType, ...] | None:
    nodes = child(declarator, "parameters").named_children
    found = []
    with context.scope(), context.unevaluated():
        for node in nodes:
            if node.type == "parameter_declaration":
                type, name = parameter(context, node)
                found.append(type)
                if name and type.is_integer:
                    size = numbers.unknown(type, context.syntax.span(name))
                    context.scopes[-1][context.syntax.text(name)] = size
    return tuple(found) or None


def _qualified(context: Context, type: CType, node: Node) -> CType:
    for part in node.named_children:
        if part.type == "type_qualifier":
            type = type.qualified(context.syntax.text(part))
    return type


def _extent(context: Context, size: Node | None) -> Extent | None:
    if size is None or size.type == "*":
        return None
    text = context.syntax.text(size)
    if _SUM.fullmatch(text):  # as most are, and they need no place in the source
        count = sum(map(int, text.split("+")))
        written = numbers.constant(count, types.LONG).expr
        return Extent(count, written, written)
    span, calls = context.syntax.span(size), len(context.calls)
    value = context.evaluate(size)
    if not isinstance(value, Value):
        raise Unreadable("an array's size is not an integer", span)
    value = numbers.settled(value, span) if value.type.is_integer else value
    if value.constant is not None:
        return Extent(value.constant, value.expr, value.expr)
    written, kept = value.expr, None
    if len(context.calls) > calls:
        written = kept = context.kept(written, types.LONG, span)
    elif context.knows("kept", size.start_byte):
        kept = context.kept(written, types.LONG, span)
    return Extent("".join(text.split()), written, kept, size.start_byte)


def specified(context: Context, node: Node) -> CType:
    if node.type in ("struct_specifier", "union_specifier"):
        return _record(context, node)
    if node.type == "enum_specifier":
        return _enumeration(context, node)
    text = context.syntax.text(node)
    words = [word for word in text.split() if word not in ("const", "volatile")]
    if types.TYPE_WORDS.issuperset(words):
        is_unsigned = words == ["char"] and "-funsigned-char" in context.syntax.dialect
        return types.basic_type(*["unsigned"] * is_unsigned, *words)
    if text.rstrip("_") in ("__real", "__imag"):  # the grammar takes these operators for types
        raise Unreadable(f"'{text}' is not understood", context.syntax.span(node))
    if len(words) > 1 or "(" in text:
        raise Unreadable(f"the type '{text[:40]}' is not understood", context.syntax.span(node))
    entity = context.find(text) if text not in types.BUILT_IN or text == "bool" else None
    if entity is None:
        return types.BUILT_IN.get(text) or replace(types.UNKNOWN, name=text)
    if not isinstance(entity, CType):
        raise Unreadable(f"'{text}' is not a type", context.syntax.span(node))
    return entity


def _record(context: Context, node: Node) -> CType:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    word = node.type.partition("_")[0]
    tag = f"{word} {context.syntax.text(name)}" if name else ""
    known = context.scopes[-1].get(tag) if body else context.find(tag)
    is_new = not isinstance(known, CType) or (body and known.record and known.record.members)
    if isinstance(known, CType) and not is_new:
        type = known
    else:
        type = CType("record", tag, record=Record(word == "union", is_systems=context.is_systems))
        if tag:
            context.scopes[-1][tag] = type
    if body and type.record:
        _lay_out(context, type.record, node)
    return type


def _lay_out(context: Context, record: Record, node: Node) -> None:
    """No place, size or alignment is claimed that the compiler might choose otherwise."""
    syntax, body = context.syntax, child(node, "body")
    is_natural = not (syntax.packs or syntax.is_marked(node, PACKED) or LAYOUT in syntax.text(body))
    members: dict[str, Member] = {}
    end, alignment, is_sized = 0, 1, True
    for field in body.named_children:
        base, declarators = base_type(context, field), field.children_by_field_name("declarator")
        has_bits = any(part.type == "bitfield_clause" for part in field.named_children)
        is_anonymous = has_bits or (base.record and not base.name)
        is_sized &= bool(declarators or is_anonymous)  # it declares a tag, or is an extension
        for type, name in [declared(context, base, each) for each in declarators] or [(base, None)]:
            if type.element.record is record:
                raise Unreadable("a structure contains itself", context.syntax.span(field))
            is_constant = _CONSTANT.search(syntax.text(field)) is not None
            record.has_constants |= is_constant or getattr(
                type.element.record, "has_constants", False
            )
            own_alignment = type.alignment or 1
            is_natural &= type.alignment is not None
            start = 0 if record.is_union else -(-end // own_alignment) * own_alignment
            offset = start if is_natural and is_sized else None
            if name:
                members[context.syntax.text(name)] = Member(type, offset, has_bits)
            elif inner := type.record:
                is_shared = inner.is_union or record.is_union
                for key, (own, at, is_packed) in inner.members.items():
                    place = None if offset is None or at is None else offset + at
                    members[key] = Member(own, place, is_packed or is_shared)
            is_sized &= type.size is not None and not has_bits
            end, alignment = max(end, start + (type.size or 0)), max(alignment, own_alignment)
    is_natural &= not syntax.is_marked(node, LAYOUT)  # which moves no member
    record.members, record.alignment = members, alignment if is_natural else None
    record.size = -(-end // alignment) * alignment if is_natural and is_sized else None


def _enumeration(context: Context, node: Node) -> CType:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    tag = f"enum {context.syntax.text(name)}" if name else ""
    if body and tag == f"enum {TYPEOF}":
        return context.measured_type(child(body.named_children[0], "value"))
    if body is None:
        known = context.find(tag)
        return known if isinstance(known, CType) else replace(types.UNKNOWN, name=tag)
    following, values = numbers.constant(0), []
    for item in body.named_children:
        span, given = context.syntax.span(item), item.child_by_field_name("value")
        value = context.evaluate(given) if given else following
        if not isinstance(value, Value):
            raise Unreadable("an enumerator's value is not an integer", span)
        if value.constant is None or not isinstance(value.expr, ir.Constant):
            value = numbers.function(context.syntax.text(child(item, "name")), types.INT, span)
        elif types.INT.limits[0] <= value.constant <= types.INT.limits[1]:
            value = numbers.converted(value, types.INT, span)
        context.scopes[-1][context.syntax.text(child(item, "name"))] = value
        following = numbers.binary("+", value, numbers.constant(1), span)
        values.append(value)
    type = replace(_enumerated_type(context, node, values), is_enumeration=True)
    if tag:
        context.scopes[-1][tag] = type = replace(type, name=tag)
    return type


def _enumerated_type(context: Context, node: Node, values: list[Value]) -> CType:
    """The narrowest that holds the values, from `int` up unless it is packed."""
    if underlying := node.child_by_field_name("underlying_type"):
        return specified(context, underlying)
    is_packed = context.syntax.is_marked(node, PACKED) or "-fshort-enums" in context.syntax.dialect
    if context.syntax.is_marked(node) or (is_packed and None in (v.constant for v in values)):
        raise Unreadable("it has an attribute that is not supported", context.syntax.span(node))
    is_unsigned = all(value.low >= 0 for value in values)
    for size in (1, 2, 4) if is_packed else (4,):
        type = types.integer(size, is_unsigned)
        if all(type.limits[0] <= value.low and value.high <= type.limits[1] for value in values):
            return type
    return types.integer(8, is_unsigned)


def selected(context: Context, generic: Node) -> Node:
    """The expression that a `_Generic` chooses."""
    with context.unevaluated():
        given = context.evaluate(generic.named_children[0]).type
    default, fitting = None, list[Node]()
    for label, value in zip(
        generic.named_children[1::2], generic.named_children[2::2], strict=False
    ):
        if context.syntax.text(label) == "default":
            default = value
        elif (type := described_type(context, label)).kind == "unknown":
            fitting += (value, value)
        elif type == given:
            fitting.append(value)
    # Equal types may yet differ, as `long` and `long long` do, or in a pointer's `const`.
    is_sure = given.kind in ("real", "record", "bool") or (
        given.is_integer and given.bytes in (2, 4)
    )
    if given.kind != "unknown" and len(fitting) <= 1:
        if chosen := default if not fitting else fitting[0] if is_sure or not default else None:
            return chosen
    raise Unreadable(
        "it is not clear which case its _Generic chooses", context.syntax.span(generic)
    )
