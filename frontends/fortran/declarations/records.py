"""Derived types: components, bindings and finalizers."""

from naraview.frontends.fortran.declarations.modules import entity_name
from naraview.frontends.fortran.declarations.variables import (
    Components,
    Variables,
    split_attributes,
)
from naraview.frontends.fortran.expressions.operators import generic_name
from naraview.frontends.fortran.names.entities import Binding, Record, TypeSpec, Variable
from naraview.frontends.fortran.names.links import admit_strangers, hook_slot, link_record
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.lines import Fragment, Line
from naraview.frontends.ir import Storage, Trait, Type, slots
from naraview.frontends.reading import Unreadable

DEFINED_IO = ("read(formatted)", "read(unformatted)", "write(formatted)", "write(unformatted)")


def record_header(line: Line) -> tuple[str, list[Fragment]]:
    """The name and the attributes in a TYPE statement."""
    attributes, names = split_attributes(line.rest)
    return (names[0] if names else line.rest).name()[0], attributes


def traits_of_type(spec: TypeSpec) -> Trait:
    """What every variable of a type gets."""
    if spec.type is Type.DERIVED and spec.record is None:
        return Trait.UNSEEN | Trait.UNSEEN_TYPE
    traits = spec.record.traits if spec.record else Trait.NONE
    return traits | Trait.HOLDS_POINTERS if spec.polymorphic else traits


def runs_hooks(variable: Variable) -> bool:
    """Whether assigning or freeing it may run the program's own code."""
    spec = variable.spec
    return spec.polymorphic or (spec.record is not None and spec.record.hooked)


def define_record(record: Record, line: Line, scope: Scope) -> None:
    assert line.nested is not None
    for attribute in record_header(line)[1]:
        if attribute.code.startswith("extends("):
            _inherit(record, scope.record(attribute.without("extends").inside().code))
    variables = Variables(Components(record, scope))
    try:
        for member in line.nested.lines:
            _read_member(record, member, variables)
        for field, bounds in variables.shapes.items():
            variables.settle_bounds(field, bounds)
    except Exception:
        _admit_strangers(record, scope)
        raise
    finally:
        _complete(record, scope)
        link_record(scope.reading, record)


def _inherit(record: Record, parent: Record | None) -> None:
    if parent is None or record in parent.lineage():
        record.traits |= Trait.UNSEEN
        return
    record.parent, record.traits, record.hooked = parent, parent.traits, parent.hooked
    record.fields |= parent.fields
    record.bindings |= parent.bindings
    record.generics |= parent.generics


def _admit_strangers(record: Record, scope: Scope) -> None:
    admit_strangers(scope.reading, TypeSpec(Type.DERIVED, "", record=record, polymorphic=True))


def _read_member(record: Record, line: Line, variables: Variables) -> None:
    """Components that cannot be read are as those of a parent type that is missing."""
    known = dict(record.fields)
    try:
        line.check()
        _member(record, line, variables)
    except Unreadable as fault:
        if line.kind != "declaration":
            raise
        variables.scope.reading.report(line.span, f"cannot read this declaration: {fault.reason}")
        record.fields, record.traits = known, record.traits | Trait.UNSEEN
        _admit_strangers(record, variables.scope)


def _member(record: Record, line: Line, variables: Variables) -> None:
    if line.kind == "declaration":
        variables.declaration(line.whole)
    elif line.kind == "procedure" and ",pointer" in line.code:
        variables.procedure(line.rest)
    elif line.kind == "procedure":
        _bind(record, line.rest, variables.scope)
    elif line.kind == "generic":
        before, specifics = (line.rest.partition("::")[1] or line.rest).partition("=>")
        names = tuple(each.only_name() for each in specifics.split()) if specifics else ()
        name = entity_name(before)
        record.generics[name] = record.generics.get(name, ()) + names
    elif line.kind == "final":
        _hook(record, variables.scope, slots.ANY_ROUTINE)
    elif line.kind not in ("private", "public", "sequence"):
        raise Unreadable(f"'{line.text[:30]}' does not belong in a type's definition")


def _bind(record: Record, text: Fragment, scope: Scope) -> None:
    interface = None
    if text.code.startswith("("):
        interface, text = text.group()
    attributes, entities = split_attributes(text)
    words = [attribute.code for attribute in attributes]
    passed = next((word[5:-1] for word in words if word.startswith("pass(")), "")
    for entity in entities:
        name, target = entity.partition("=>")
        routine = scope.subprogram((interface or target or name).only_name())
        record.bindings[name.only_name()] = Binding(
            routine,
            None if "nopass" in words else passed,
            "non_overridable" not in words,
            "deferred" in words,
        )


def _hook(record: Record, scope: Scope, source: str) -> None:
    record.hooked = True
    scope.reading.link(hook_slot(TypeSpec(Type.DERIVED, "", record=record)), source)


def _complete(record: Record, scope: Scope) -> None:
    record.has_own_io = not record.generics.keys().isdisjoint(DEFINED_IO)
    for names in record.generics.values():
        for name in names:
            record.bindings.setdefault(name, Binding(None, "", overridable=True))
    for field in record.fields.values():
        field.traits |= traits_of_type(field.spec)
        if field.traits & (Trait.POINTER | Trait.HOLDS_POINTERS | Trait.UNSEEN):
            record.traits |= Trait.HOLDS_POINTERS
        inner = field.spec.record
        # Only an initial value makes a component count as saved.
        if field.storage is Storage.SAVED or field.traits & Trait.ALLOCATABLE:
            record.initialised = True
        if inner and not field.traits & Trait.POINTER:
            record.initialised |= inner.initialised
            record.has_own_io |= inner.has_own_io
        if field.traits & Trait.POINTER:
            continue
        if field.traits & Trait.UNSEEN or (inner and generic_name("=") in inner.generics):
            _hook(record, scope, slots.ANY_ROUTINE)
        elif runs_hooks(field):
            _hook(record, scope, hook_slot(field.spec))
