"""Constructs with names of their own: ASSOCIATE, SELECT TYPE, SELECT RANK and BLOCK."""

from dataclasses import replace

from naraview.frontends.fortran.declarations.declaring import announce_interface
from naraview.frontends.fortran.declarations.specification import Specification
from naraview.frontends.fortran.expressions.aliases import EVERYTHING
from naraview.frontends.fortran.expressions.shapes import rank_of, spec_of
from naraview.frontends.fortran.expressions.type_specs import named_type
from naraview.frontends.fortran.lowering.blocks import Walker
from naraview.frontends.fortran.lowering.branches import branching
from naraview.frontends.fortran.lowering.context import At, Context, at_line, finalizable
from naraview.frontends.fortran.names.entities import Alias, Variable
from naraview.frontends.fortran.source.lines import Fragment, Line
from naraview.frontends.ir import (
    Arm,
    Assign,
    Call,
    Declare,
    Expr,
    Intrinsic,
    Rebind,
    Ref,
    Statement,
    Storage,
    Symbol,
    Trait,
    Transfer,
    Triplet,
    Type,
    walk,
)
from naraview.frontends.reading import Unreadable


def lower_associate(walker: Walker, line: Line) -> list[Statement]:
    context = walker.context
    statements: list[Statement] = []
    with walker.inside(line) as construct:
        aliases = _aliases(context, line, statements)
        _enter(context, aliases)
        body = walker.block()
        _check_unmoved(context, line, aliases, body)
        return statements + body + walker.close(construct)


def lower_select_type(walker: Walker, line: Line) -> list[Statement]:
    context, outer = walker.context, walker.context.scope
    before: list[Statement] = []
    arms: list[Arm] = []
    otherwise: list[Statement] = []
    with walker.inside(line) as construct:
        aliases = _aliases(context, line, before)
        before += walker.block()
        while branch := walker.divider(construct):
            context.scope = outer
            _enter(
                context, {name: _guarded(context, each, branch) for name, each in aliases.items()}
            )
            body = walker.block()
            _check_unmoved(context, line, aliases, body)
            if branch.kind == "classdefault" or branch.rest.code.startswith("default"):
                otherwise += body
                continue
            span, subjects = branch.span, tuple(alias.ref for alias in aliases.values())
            test = Intrinsic("same_type_as", subjects, Type.LOGICAL, span._replace(exact=False))
            arms.append(Arm(test, tuple(body), span, branch.text))
        after = walker.close(construct)
    return [*before, *([branching(walker, line, arms, otherwise)] if arms else otherwise), *after]


def _guarded(context: Context, alias: Alias, guard: Line) -> Alias:
    """The name as the guard's branch sees it."""
    if guard.kind not in ("typeis", "classis"):
        return alias
    try:
        text = guard.rest.group()[0]
        spec = named_type(text, context.scope, lambda _: None, guard.kind == "classis")
    except Unreadable as fault:
        context.scope.doubt(guard.span, f"cannot read this statement: {fault.reason}")
        return alias
    return Alias(alias.ref, spec)


def _enter(context: Context, aliases: dict[str, Alias]) -> None:
    context.scope = context.scope.nested()
    for name, alias in aliases.items():
        context.scope.declare(name, alias)


def _aliases(context: Context, line: Line, before: list[Statement]) -> dict[str, Alias]:
    aliases = {}
    try:
        line.check()
        for item in line.rest.inside().split():
            name, selector = item.partition("=>")
            aliases[name.only_name()] = _alias(context, selector or name, at_line(line), before)
    except Unreadable as fault:
        before.append(opaque := context.opaque(line, fault.reason))
        context.scope.home.doubts.append((opaque.span, opaque.reason))
    return aliases


def _alias(context: Context, selector: Fragment, at: At, before: list[Statement]) -> Alias:
    """A variable stays itself, with its subscripts as they are now; anything else is copied."""
    scope = context.scope
    value = context.expression(selector)
    spec = spec_of(value, scope)

    def now(part: Expr | None) -> Expr | None:
        return part and context.capture(part, at, before)

    def fixed(subscript: Expr | Triplet) -> Expr | Triplet:
        if subscript is EVERYTHING:
            return subscript
        if isinstance(subscript, Triplet):
            return Triplet(now(subscript.start), now(subscript.stop), now(subscript.step))
        return context.capture(subscript, at, before)

    if isinstance(value, Ref) and not selector.code.startswith(("(", "+")):
        picks = [each for each in value.subscripts if not isinstance(each, Triplet)]
        if all(rank_of(pick, scope) in (0, None) for pick in picks):
            part = value.part and tuple(context.capture(each, at, before) for each in value.part)
            ref = replace(value, subscripts=tuple(map(fixed, value.subscripts)), part=part)
            return Alias(ref, spec)
    kept = context.copy(value, at, before)
    if isinstance(value, Call):
        kept.symbol.traits |= Trait.POINTER  # a function may return a pointer
    return Alias(kept, spec)


def _check_unmoved(
    context: Context, line: Line, aliases: dict[str, Alias], body: list[Statement]
) -> None:
    """A name keeps its storage even if the pointer that it was taken from moves."""
    holders, containers = set(), set()
    for alias in aliases.values():
        symbol: Symbol | None = alias.ref.symbol
        pointed_to = False
        while symbol:
            holders.add(symbol)
            if pointed_to:
                containers.add(symbol)
            pointed_to |= Trait.POINTER in symbol.traits
            symbol = symbol.parent
    for statement in walk(tuple(body)):
        moved = statement.targets if isinstance(statement, Rebind) else ()
        if isinstance(statement, Assign) and statement.target.symbol in containers:
            moved = (statement.target,)
        if any(target.symbol in holders for target in moved):
            message = f"this changes a pointer that line {line.span.line} has associated"
            context.scope.home.doubts.append((statement.span, message))


def lower_block(walker: Walker, line: Line) -> list[Statement]:
    context, at = walker.context, at_line(line)
    with walker.inside(line) as construct:
        context.scope = scope = context.scope.nested()
        specification = Specification(scope, announce_interface)
        walker.position = specification.read(walker.lines, walker.position)
        specification.finish(())
        fresh = tuple(
            each
            for each in scope.declared.values()
            if isinstance(each, Variable) and each.role == "data" and each.storage is Storage.LOCAL
        )
        bounds = (end for each in fresh for pair in each.dimensions for end in pair if end)
        reads = (*specification.variables.lengths, *bounds)
        body = [Declare(**at, symbols=fresh, reads=reads), *walker.block()]
        after = walker.close(construct)
    return [*body, *after, *context.freeing(finalizable(fresh), at_line(walker.last))]


def lower_critical(walker: Walker, line: Line) -> list[Statement]:
    with walker.inside(line) as construct:
        body = [Transfer(**at_line(line)), *walker.block(), *walker.close(construct)]
    return [*body, Transfer(**at_line(walker.last))]
