"""Lowers a declared unit, and those that it contains, to routines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from typing import Literal

from naraview.frontends import ir
from naraview.frontends.fortran.declarations.declaring import Declared, entry_header
from naraview.frontends.fortran.lowering import associations, branches, loops
from naraview.frontends.fortran.lowering.blocks import Lower, Walker, joined, landing
from naraview.frontends.fortran.lowering.context import Context, at_line, finalizable
from naraview.frontends.fortran.lowering.masks import Masking
from naraview.frontends.fortran.lowering.prologue import prologue
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.fortran.names.links import link_dummies
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.lines import Line
from naraview.frontends.ir import Directive, Opaque, Routine, Statement, Storage, Symbol, Trait
from naraview.frontends.ir.directives import TOOLS, parse_constructs
from naraview.frontends.reading import unreadable
from naraview.frontends.source import Span

_CONSTRUCTS: dict[str, Lower] = {
    "do": loops.lower_loop,
    "ifconstruct": branches.lower_if,
    "selectcase": branches.lower_select_case,
    "whereconstruct": partial(branches.lower_masked, masking=Masking()),
    "forallconstruct": partial(branches.lower_masked, masking=Masking()),
    "selecttype": associations.lower_select_type,
    "selectrank": associations.lower_select_type,
    "associate": associations.lower_associate,
    "block": associations.lower_block,
    "critical": associations.lower_critical,
}
_KINDS: dict[str, Literal["program", "subroutine", "function", "block data"]] = {
    "program": "program",
    "subroutine": "subroutine",
    "function": "function",
    "blockdata": "block data",
}
_STILL_DECLARING = re.compile(
    r"^[ \t]*(?:#[ \t]*(?:endif|include)|include[ \t]*['\"]).*\n", re.IGNORECASE | re.MULTILINE
)


def lower_unit(declared: Declared, inherited: tuple[Directive, ...] = ()) -> Iterator[Routine]:
    """A host comes first: its body may declare, implicitly, variables that the others share."""
    declared.complete()
    unit = declared.unit
    directives = tuple(
        Directive(TOOLS[line.name or ""], line.code, line.span) for line in unit.directives
    )
    if unit.kind in _KINDS:
        try:
            yield _routine(declared, inherited + directives)
        except Exception as error:
            declared.scope.doubt(unit.header.span, unreadable(error).reason)
    else:
        inherited = tuple(directive for directive in directives if directive.tool == "naraview")
    for inner in declared.inner:
        yield from lower_unit(inner, inherited)


def _routine(declared: Declared, directives: tuple[Directive, ...]) -> Routine:
    unit, scope = declared.unit, declared.scope
    signature = declared.signature()
    body = _body(declared)
    header = unit.header.span
    routine = Routine(
        name=unit.name,
        key=scope.key,
        kind=_KINDS[unit.kind],
        parameters=signature.parameters,
        result=signature.result,
        body=tuple(body),
        symbols=_symbols(scope),
        span=joined(header, (unit.last or unit.header).span),
        header=header if unit.headed else header._replace(end=header.start, exact=False),
        declarations_end=_declarations_end(declared),
        host=scope.host.key if scope.host and scope.host.kind != "module" else None,
        pure=signature.pure,
        elemental=signature.elemental,
        recursive="recursive" in unit.prefixes,
        directives=directives,
        constructs=_constructs(scope, directives, body) if directives else (),
        has_concurrent_loop=any(
            line.kind == "do" and "concurrent(" in line.code for line in unit.lines
        ),
        calls=tuple(scope.calls),
        assumptions=tuple({said: None for each in scope.chain() for said in each.assumptions}),
        doubts=tuple(dict.fromkeys(doubt for each in scope.chain() for doubt in each.doubts)),
    )
    prefix = f"{scope.host.key}::" if scope.host else ""
    names = [prefix + entry_header(line)[0] for line in unit.lines if line.kind == "entry"]
    if unit.binding and routine.host is None:
        names.append(unit.binding)
    scope.reading.entries |= dict.fromkeys(names, routine)
    dummies = [each for each in scope.declared.values() if isinstance(each, Variable)]
    link_dummies(scope.reading, scope.key, dummies if names else signature.parameters, bool(names))
    return routine


def _constructs(
    scope: Scope, directives: tuple[Directive, ...], body: list[Statement]
) -> tuple[ir.Construct, ...]:
    spans = sorted((statement.span for statement in ir.walk(tuple(body))), key=_place)

    def statement_after(directive: Span) -> Span | None:
        following = bisect_right(spans, _place(directive), key=_place)
        return spans[following] if following < len(spans) else None

    def constant(name: str) -> int | None:
        entity = scope.search(name)
        value = entity.initial if isinstance(entity, Variable) and entity.role == "constant" else 0
        return value.value if isinstance(value, ir.Constant) and type(value.value) is int else None

    return parse_constructs(directives, constant, statement_after)


def _place(span: Span) -> tuple[str, int, int]:
    return span.file.path, span.start, -span.end


def _body(declared: Declared) -> list[Statement]:
    unit, scope = declared.unit, declared.scope
    context = Context(scope, unit.lines, _labels(declared))
    if unit.kind != "program":
        context.finalized = finalizable(list(scope.declared.values()))
    early = [line for line in unit.lines[: declared.body_start] if line.kind == "entry"]
    context.lines = [*early, *unit.lines[declared.body_start :]]
    try:
        body = [*prologue(declared, context), *Walker(context, 0, _CONSTRUCTS).block()]
    except Exception as error:
        fault = unreadable(error)
        context.constructs.clear()
        scope.doubt(fault.span or unit.header.span, fault.reason)
        return [Opaque(**at_line(unit.header), reason=fault.reason)]
    if unit.end and unit.end.label:
        body.append(landing(unit.end))
    if context.finalized:
        body += context.freeing(context.finalized, at_line(unit.last or unit.header))
    return body


def _labels(declared: Declared) -> dict[str, Line]:
    unit, labelled = declared.unit, {}
    formats = (line for line in unit.lines[: declared.body_start] if line.kind == "format")
    for line in (*formats, *unit.lines[declared.body_start :], unit.end):
        if line and line.label in labelled:
            declared.scope.doubt(line.span, f"the label {line.label} is used twice")
            line.label = None
        elif line and line.label:
            labelled[line.label] = line
    return labelled


def is_variable(symbol: Symbol) -> bool:
    """Whether it is storage, and not a constant's or a procedure's name."""
    assert isinstance(symbol, Variable)
    if symbol.role == "procedure":
        return symbol.storage is Storage.DUMMY or bool(symbol.traits & Trait.POINTER)
    return symbol.role == "data"


def _symbols(scope: Scope) -> dict[str, Symbol]:
    symbols: dict[str, Symbol] = {}
    for symbol, name in scope.mentioned.items():
        if is_variable(symbol):
            # A BLOCK or a FORALL may use a name again, for another variable.
            hidden = name in symbols or scope.visible.get(name, symbol) is not symbol
            symbols[f"{name}#{len(symbols)}" if hidden else name] = symbol
    return symbols


def _declarations_end(declared: Declared) -> int:
    unit = declared.unit
    header = unit.header.span
    file, start = header.file, declared.body_start
    lines = unit.lines[:start]
    start = next((at for at, line in enumerate(lines) if line.kind in ("=", "entry")), start)
    start = (
        declared.body_start if any(line.kind == "declaration" for line in lines[start:]) else start
    )
    following = (line.span for line in (*unit.lines[start:], unit.last or unit.header))
    limit = next((span for span in following if span.file is file), header)
    limit_line = limit.line
    line = header.end_line if unit.headed else header.line - 1
    for span in (
        each.nested.last.span if each.nested and each.nested.last else each.span
        for each in reversed(unit.lines[:start])
    ):
        if span.file is file and header.start <= span.start and span.end_line < limit_line:
            line = span.end_line
            break
    offset = file.line_starts[min(line, len(file.line_starts) - 1)]
    if start < len(unit.lines) and unit.lines[start].span.file is not file:
        return offset  # an include holds executable statements
    for found in _STILL_DECLARING.finditer(file.text, offset, max(offset, limit.start)):
        offset = found.end()
    return offset
