"""What starts with a name: a variable, an element, a component, a section or a call."""

from dataclasses import dataclass
from typing import Literal

from naraview.frontends.fortran.expressions import invocations
from naraview.frontends.fortran.expressions.aliases import EVERYTHING, through_alias
from naraview.frontends.fortran.expressions.cursor import Cursor
from naraview.frontends.fortran.expressions.literals import expressions_in, with_substring
from naraview.frontends.fortran.expressions.shapes import rank_of
from naraview.frontends.fortran.names.components import component_of
from naraview.frontends.fortran.names.entities import (
    UNKNOWN,
    Alias,
    Argument,
    Entity,
    Generic,
    Subprogram,
    TypeSpec,
    Variable,
)
from naraview.frontends.ir import (
    Call,
    Constant,
    Expr,
    Procedure,
    Ref,
    Storage,
    Trait,
    Triplet,
    Type,
    slots,
)
from naraview.frontends.reading import MAX_NESTING, Unreadable

Use = Literal["value", "target", "call"]
_SELECTORS = ("%", "(", "[")
_INTENTS = Trait.INTENT_IN | Trait.INTENT_OUT


@dataclass(slots=True)
class _Path:
    """A reference as far as it has been read."""

    symbol: Variable
    spec: TypeSpec
    subscripts: list[Expr | Triplet]
    whole: bool = False
    part: tuple[Expr, ...] | None = None
    exact: bool = True
    vague: bool = False

    def ref(self, parser: Cursor, first: int) -> Ref:
        span = parser.span(first)
        span = span if self.exact else span._replace(exact=False)
        ref = Ref(
            self.symbol, tuple(self.subscripts), span, self.whole, self.part, vague=self.vague
        )
        if self.spec is not self.symbol.spec:
            parser.scope.home.shapes[ref] = (self.spec, rank_of(ref, parser.scope))
        return ref


def named(parser: Cursor, use: Use) -> Expr:
    first = parser.position
    name = parser.take_name()
    entity = parser.scope.find(name)
    following = parser.tokens[parser.position]
    if isinstance(entity, Variable) and entity.rank and entity.role == "data":
        path = _start(parser, entity)
        if use != "call" and parser.tokens[parser.position] not in _SELECTORS:
            return Ref(entity, tuple(path.subscripts), parser.span(first), path.whole)
        return _selectors(parser, path, first, use)
    if isinstance(entity, Alias):
        return _selectors(parser, _start_at_alias(parser, entity), first, use)
    called = following == "(" or (use == "call" and following != "%")
    if called and use != "target" and not _is_part(parser, entity):
        return invocations.invoke(parser, name, entity, first, subroutine=use == "call")
    entity = entity or parser.scope.variable(name)
    if not isinstance(entity, Variable):
        return _not_a_variable(parser, name, entity, first)
    if entity.role == "constant" and entity.initial:
        return with_substring(parser, parser.at_use(entity.initial, first), first)
    if entity.role != "data" and not entity.traits & Trait.POINTER:
        external = entity.role == "procedure" and entity.storage is not Storage.DUMMY
        slot = slots.of_variable(entity) if entity.storage is Storage.DUMMY else ""
        return Procedure(name, (entity.name,) if external else (), parser.span(first), slot=slot)
    return _selectors(parser, _start(parser, entity), first, use)


def _not_a_variable(parser: Cursor, name: str, entity: Entity, first: int) -> Expr:
    if isinstance(entity, Argument):
        parser.grow(entity.size)
        return with_substring(parser, entity.value, first)
    if isinstance(entity, Subprogram | Generic):
        return Procedure(name, (parser.scope.subprogram(name).key,), parser.span(first))
    raise Unreadable(f"'{name}' is not a variable")


def _is_part(parser: Cursor, entity: Entity | None) -> bool:
    """Whether the parentheses after a scalar's name pick from it, rather than call it."""
    if isinstance(entity, Variable) and entity.role == "constant":
        return True
    if isinstance(entity, Variable) and entity.role != "data":
        return False
    if entity is not None and not isinstance(entity, Variable | Argument):
        return False
    depth = 0
    for position in range(parser.position, len(parser.tokens)):
        token = parser.tokens[position]
        depth += (token in ("(", "(/", "[")) - (token in (")", "/)", "]"))
        if depth <= 0:
            return parser.tokens[position + 1] in ("%", "(")
        if depth == 1 and token == ":":
            return True
    return False


def _start(parser: Cursor, variable: Variable) -> _Path:
    path = _Path(variable, variable.spec, [])
    _take_subscripts(parser, path)
    return path


def _start_at_alias(parser: Cursor, alias: Alias) -> _Path:
    ref = alias.ref
    assert isinstance(ref.symbol, Variable)
    path = _Path(
        ref.symbol, alias.spec, list(ref.subscripts), ref.whole, ref.part, False, ref.vague
    )
    if parser.tokens[parser.position] == "(" and any(
        isinstance(subscript, Triplet) for subscript in ref.subscripts
    ):
        first = parser.position
        given = parser.arguments()[0]
        path.subscripts = through_alias(ref, given, parser.span(first)._replace(exact=False))
        path.whole = False
    return path


def _take_subscripts(parser: Cursor, path: _Path) -> None:
    """Those of the path's last name."""
    rank = path.symbol.rank
    path.whole = rank > 0 and parser.tokens[parser.position] != "("
    if path.whole:
        path.subscripts += [EVERYTHING] * rank
    elif rank:
        given, keywords = parser.arguments()
        if len(given) != rank or keywords:
            raise Unreadable(f"'{path.symbol.name}' takes {rank} subscripts, not {len(given)}")
        path.subscripts += given


def _selectors(parser: Cursor, path: _Path, first: int, use: Use) -> Expr:
    while (token := parser.tokens[parser.position]) in _SELECTORS:
        record = path.spec.record
        if path.symbol.name.count("%") > MAX_NESTING:
            raise Unreadable(f"components nest more than {MAX_NESTING} deep")
        if token == "[":
            raise Unreadable("references to other images of a coarray are not supported")
        if token == "(" and path.spec.type is Type.CHARACTER:
            path.part = (*(path.part or ()), *expressions_in(parser.arguments()[0]))
            continue
        name = parser.tokens[parser.position + 1]
        if token == "%" and record and (name in record.bindings or name in record.generics):
            receiver = path.ref(parser, first)
            return invocations.invoke_bound(parser, receiver, path.spec, first)
        if token == "(" or not _take_component(parser, path, name):
            if path.symbol.traits & Trait.UNSEEN:
                return _unseen(parser, path, first, use)
            wanted = "subscripts" if token == "(" else f"component '{name}'"
            raise Unreadable(f"'{path.symbol.name}' has no {wanted}")
        if path.symbol.role == "procedure" and (
            use == "call" or parser.tokens[parser.position] == "("
        ):
            return invocations.invoke_component(parser, path.ref(parser, first), first)
    if use == "call":
        raise Unreadable(f"'{path.symbol.name}' is not a subroutine")
    return path.ref(parser, first)


def _take_component(parser: Cursor, path: _Path, name: str) -> bool:
    record = path.spec.record
    if record and name in record.fields:
        parser.position += 2
        path.symbol = component_of(path.symbol, record.fields[name])
        path.spec = path.symbol.spec
        _take_subscripts(parser, path)
        return True
    ancestor = (
        next((each for each in record.lineage() if each.name == name), None) if record else None
    )
    if ancestor:
        # The parent's components are the object's own, so they must stay the same symbols.
        path.spec, path.part = path.spec._replace(record=ancestor, polymorphic=False), ()
    elif name in ("re", "im") and path.spec.type is Type.COMPLEX:
        kind = path.spec.kind
        path.spec = TypeSpec(Type.REAL, f"real({kind})" if kind else "", kind)
        path.part = (Constant(1 if name == "re" else 2, Type.INTEGER),) * 2
    else:
        return False
    parser.position += 2
    if ancestor and parser.tokens[parser.position] == "%":
        path.part = None
    return True


def _unseen(parser: Cursor, path: _Path, first: int, use: Use) -> Expr:
    """The rest of a reference whose declarations are missing: some part of it, or a call."""
    scope, root, picked = parser.scope, path.symbol.root, list(path.part or ())
    name, last, called = path.symbol.name, path.symbol.name, use == "call"
    is_indexed = False
    while parser.tokens[parser.position] in ("%", "("):
        if parser.take("%"):
            last = f"%{parser.take_name()}"
            name += last
            is_indexed = True
        else:
            given, keywords = parser.arguments()
            picked += expressions_in(given)
            # What is sectioned, assigned or has components of its own is no function.
            is_data = use == "target" or parser.tokens[parser.position] == "%"
            if is_data or any(isinstance(one, Triplet) for one in given):
                scope.reading.tables.update([last] * last.startswith("%"))
            elif use == "value":
                called = True
                is_indexed &= bool(given) and not keywords and all(map(_may_index, given))
    if called and use == "value" and is_indexed and root.traits & _INTENTS == Trait.INTENT_IN:
        scope.home.assumptions[f"{name} is an array, or a function that only reads"] = None
        called = False
    path.part, path.spec, path.vague = (() if called else tuple(picked)), UNKNOWN, True
    ref = path.ref(parser, first)
    if not called:
        return ref
    if scope.home.declaring:  # where only pure functions may be called
        scope.reading.tables.add(last)
    targets = (f"::{last}",) if use == "value" and is_indexed else ()
    return scope.noted(Call(name, (ref, *picked), Type.UNKNOWN, ref.span, targets))


def _may_index(subscript: Expr | Triplet) -> bool:
    return isinstance(subscript, Triplet) or subscript.type in (Type.INTEGER, Type.UNKNOWN)
