"""A name with arguments: an intrinsic, a statement function, a constructor or a call."""

from naraview.frontends.fortran.expressions.calls import (
    Actuals,
    Candidate,
    by_binding,
    call_to,
    fitting,
    with_object,
)
from naraview.frontends.fortran.expressions.cursor import Cursor
from naraview.frontends.fortran.expressions.literals import kind_of
from naraview.frontends.fortran.expressions.shapes import spec_of
from naraview.frontends.fortran.names import intrinsics, links
from naraview.frontends.fortran.names.entities import (
    UNKNOWN,
    Argument,
    Builtin,
    Entity,
    Generic,
    Record,
    StatementFunction,
    Subprogram,
    TypeSpec,
    Variable,
)
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.ir import (
    Call,
    Constant,
    Expr,
    Intrinsic,
    Operation,
    Ref,
    Storage,
    Trait,
    Triplet,
    Type,
    slots,
    subexpressions,
)
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

_CONVERSIONS = {Type.INTEGER: "int", Type.REAL: "real", Type.COMPLEX: "cmplx"}


def invoke(parser: Cursor, name: str, entity: Entity | None, first: int, subroutine: bool) -> Expr:
    scope = parser.scope
    if isinstance(entity, Builtin):
        return _intrinsic(parser, entity.name, _actuals(parser, to_routine=False), first)
    if isinstance(entity, StatementFunction) and not subroutine:
        return _inline(parser, name, entity, first)
    if not subroutine and name in intrinsics.FUNCTIONS and _is_intrinsic(name, entity, scope):
        if isinstance(entity, Variable) and entity.owner == scope.key:
            entity.role = "intrinsic"
        return _intrinsic(parser, name, _actuals(parser, to_routine=False), first)
    actuals = _actuals(parser)
    span = parser.span(first)
    if any(isinstance(value, Intrinsic) and value.name == "%val" for value in actuals.values):
        # The routine may take the value for an address, so its own text does not tell its effects.
        return scope.noted(Call(name, actuals.values, Type.UNKNOWN, span, (), actuals.keywords))
    match entity:
        case Subprogram():
            return call_to(name, [Candidate(entity, actuals)], actuals, span, scope)
        case Generic(specifics=specifics, record=record):
            candidates = fitting([Candidate(each, actuals) for each in specifics], scope)
            if not candidates and not scope.unseen_origin():
                if record:
                    return _structure(record, actuals, span, scope)
                if name in intrinsics.FUNCTIONS and not subroutine:
                    return _intrinsic(parser, name, actuals, first)
            return call_to(name, candidates, actuals, span, scope)
        case Record():
            return _structure(entity, actuals, span, scope)
        case Variable():
            return _through_variable(entity, actuals, span, scope)
        case None:
            return _undeclared(name, actuals, span, scope, subroutine)
    raise Unreadable(f"'{name}' cannot be called")


def invoke_bound(parser: Cursor, receiver: Ref, spec: TypeSpec, first: int) -> Call:
    """The rest of `object%binding(...)`."""
    assert spec.record is not None
    parser.expect("%")
    name = parser.take_name()
    actuals = _actuals(parser)
    specifics = spec.record.generics.get(name, (name,))
    candidates = []
    for specific in specifics:
        binding = spec.record.bindings[specific]
        placed = with_object(receiver, binding.passed_as, binding.target, actuals)
        candidates.append(by_binding(specific, receiver, spec, placed))
    if len(candidates) > 1:
        candidates = fitting(candidates, parser.scope)
    fallback = Actuals((receiver, *actuals.values))
    return call_to(name, candidates, fallback, parser.span(first), parser.scope)


def invoke_component(parser: Cursor, pointer: Ref, first: int) -> Call:
    """The rest of a call through a procedure pointer, which may get the object that holds it."""
    symbol = pointer.symbol
    assert isinstance(symbol, Variable)
    assert symbol.parent is not None
    holder = Ref(symbol.parent, pointer.subscripts, pointer.span._replace(exact=False))
    actuals = with_object(holder, symbol.passed_as, symbol.interface, _actuals(parser))
    return _through_pointer(pointer, actuals, parser.span(first), parser.scope)


def _through_pointer(pointer: Ref, actuals: Actuals, span: Span, scope: Scope) -> Call:
    """The call reads the pointer too, which no promise of its interface covers."""
    symbol = pointer.symbol
    assert isinstance(symbol, Variable)
    found, held = _result_spec(symbol).type, (slots.of_variable(symbol),)
    call = Call(
        symbol.name, actuals.values, found, span, (), actuals.keywords, None, held, (pointer,)
    )
    return scope.noted(call)


def _actuals(parser: Cursor, to_routine: bool = True) -> Actuals:
    if parser.tokens[parser.position] != "(":
        return Actuals(())
    given, keywords = parser.arguments(to_routine)
    values = tuple([value for value in given if not isinstance(value, Triplet)])
    if len(values) < len(given):
        raise Unreadable("a function cannot take a range")
    return Actuals(values, keywords)


def _is_intrinsic(name: str, entity: Entity | None, scope: Scope) -> bool:
    if isinstance(entity, Variable) and entity.role == "intrinsic":
        return True
    # Compilers differ on the rarer names, so the program's own GAMMA may be the one that runs.
    if name not in intrinsics.EVERYDAY:
        scope.reading.needs.add(name)
        if name in scope.modules.functions:
            return False
    if isinstance(entity, Variable):
        only_typed = entity.role == "data" and entity.storage in (Storage.LOCAL, Storage.SAVED)
        return only_typed and not entity.traits & Trait.UNSEEN
    return entity is None and (
        intrinsics.FUNCTIONS[name].generic in intrinsics.EVERYDAY or not scope.unseen_origin()
    )


def _intrinsic(parser: Cursor, name: str, actuals: Actuals, first: int) -> Expr:
    generic, values = intrinsics.FUNCTIONS[name].generic, actuals.values
    span = parser.span(first)
    asks_kind = generic == "kind" and parser.position == first + 4
    if asks_kind and (kind := kind_of(parser.tokens[first + 2], parser.scope)):
        return Constant(kind, Type.INTEGER, span)
    if generic == "loc":
        for value in values:
            if isinstance(value, Ref):
                value.symbol.root.traits |= Trait.TARGET
    if not values and generic in intrinsics.EVERYDAY - {"null"}:
        raise Unreadable(f"'{name}' needs an argument")
    found = intrinsics.result_type(name, values)
    if actuals.keywords and actuals.keywords[0] and not intrinsics.FUNCTIONS[name].result:
        # The arguments may be in any order, so the first need not give the type.
        found = found if len({value.type for value in values}) == 1 else Type.UNKNOWN
    return Intrinsic(generic, values, found, span, actuals.keywords)


def _structure(record: Record, actuals: Actuals, span: Span, scope: Scope) -> Expr:
    keywords = actuals.keywords or [None] * len(actuals.values)
    for name, keyword, given in zip(record.fields, keywords, actuals.values, strict=False):
        if (field := record.fields.get(keyword or name)) and field.role == "procedure":
            links.link_value(scope.reading, slots.of_component(field.name), given)
        elif field and not isinstance(given, Intrinsic):
            links.note_conversion(scope.reading, field.spec, spec_of(given, scope))
    value = Intrinsic("construct", actuals.values, Type.DERIVED, span, actuals.keywords)
    scope.home.shapes[value] = (TypeSpec(Type.DERIVED, f"type({record.name})", record=record), 0)
    return value


def _result_spec(procedure: Variable) -> TypeSpec:
    signature = procedure.interface.signature() if procedure.interface else None
    return signature.result.spec if signature and signature.result else procedure.spec


def _through_variable(variable: Variable, actuals: Actuals, span: Span, scope: Scope) -> Call:
    """A call to a name that declarations have spoken of."""
    name = variable.name
    if variable.role == "data" and variable.traits & Trait.UNSEEN:
        return _unseen_call(name, variable.owner, actuals, span, scope)
    indirect = variable.storage is Storage.DUMMY
    if variable.traits & Trait.POINTER:
        pointer = Ref(variable, (), span._replace(exact=False))
        return _through_pointer(pointer, actuals, span, scope)
    variable.is_called, slot = indirect, slots.of_variable(variable) if indirect else ""
    if variable.interface:
        routine = Subprogram(name, name, variable.interface.known, promised=True)
        return call_to(name, [Candidate(routine, actuals, slot)], actuals, span, scope)
    if variable.role == "data" and variable.storage is Storage.LOCAL:
        variable.role = "procedure"
    found = scope.spec_of(variable).type
    if variable.declared is None and variable.role == "intrinsic":
        found = intrinsics.STATEFUL_FUNCTIONS.get(name, found)
    targets, held = ((), (slot,)) if indirect else ((name,), ())
    return scope.noted(
        Call(name, actuals.values, found, span, targets, actuals.keywords, None, held)
    )


def _undeclared(name: str, actuals: Actuals, span: Span, scope: Scope, subroutine: bool) -> Call:
    origin = scope.unseen_origin()
    if origin and not scope.is_prefixed(name):
        # An include might make `f(i)` an array's element, but a CALL stays a call.
        only_includes = all("." in gap for each in scope.chain() for gap in each.missing)
        if not (subroutine and (only_includes or name in intrinsics.SUBROUTINES)):
            return _unseen_call(name, origin, actuals, span, scope)
    implicit = UNKNOWN if subroutine else scope.implicit.get(name[0], UNKNOWN)
    found = implicit.type if subroutine else intrinsics.STATEFUL_FUNCTIONS.get(name, implicit.type)
    return scope.noted(Call(name, actuals.values, found, span, (name,), actuals.keywords))


def _unseen_call(name: str, origin: str, actuals: Actuals, span: Span, scope: Scope) -> Call:
    """Its target is a key that no routine has."""
    target = f"{origin}::{name}"
    links.note_unseen_callee(scope.reading, actuals.values)
    if scope.home.declaring:  # where only pure functions may be called
        scope.reading.tables.add(name)
    return scope.noted(Call(name, actuals.values, Type.UNKNOWN, span, (target,), actuals.keywords))


def _inline(parser: Cursor, name: str, function: StatementFunction, first: int) -> Expr:
    values = _actuals(parser, to_routine=False).values
    if len(values) != len(function.parameters):
        raise Unreadable(f"the statement function takes {len(function.parameters)} arguments")
    home = next(each for each in parser.scope.chain() if each.declared.get(name) is function)
    scope = home.nested()
    scope.home = parser.scope.home
    for dummy, value in zip(function.parameters, values, strict=True):
        scope.declare(dummy, Argument(value, sum(1 for _ in subexpressions(value))))
    span = parser.span(first)._replace(exact=False)
    function.body.line.check()
    inner = type(parser)(function.body, scope, span)
    inner.depth, inner.size = parser.depth, parser.size
    inner.descend()
    body = inner.expression()
    inner.expect_end()
    parser.grow(inner.size - parser.size + 1)
    calls = [each for each in subexpressions(*values) if isinstance(each, Call)]
    if calls and not set(calls) <= set(subexpressions(body)):
        # An argument is evaluated even if the body ignores it.
        return Intrinsic("first", (body, *values), function.type, span)
    if body.type is not function.type and function.type in _CONVERSIONS:
        return Intrinsic(_CONVERSIONS[function.type], (body,), function.type, span)
    return Operation("paren", (body,), body.type, span) if isinstance(body, Ref) else body
