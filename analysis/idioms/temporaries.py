"""Reductions that go by way of temporaries, as in `t = top; top = max(t, v(i))`."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from naraview.analysis.idioms.updates import updates_in
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait

Definitions = dict[ir.Ref, ir.Assign]
"""For a read of a temporary: the assignment just before it that gives its value."""


def updates_through_temporaries(
    routine: ir.Routine, statements: Sequence[ir.Statement], shared: Set[Symbol]
) -> dict[ir.Ref, str]:
    """As `updates_in`. Other routines can read what is `shared`."""
    bodies = [routine.body, *(body for each in statements for body in ir.bodies_of(each))]
    found = [each for body in bodies for each in _candidates(body)]
    if not found:
        return {}
    defined = {ref: source for body in bodies for ref, source in _definitions(body)}
    parts = ir.subexpressions(*(e for each in statements for e in ir.expressions_of(each)))
    # One node may stand in several statements, as the old value of `k++` does.
    reads = Counter(part for part in parts if isinstance(part, ir.Ref))
    reads -= Counter(each.target for each in statements if isinstance(each, ir.Assign))
    uses = Counter(defined[ref] for ref in reads.elements() if ref in defined)
    # Any other use of a temporary would see a partial result.
    spoilt = {ref.symbol for ref in reads if ref not in defined or uses[defined[ref]] > 1}
    return {
        ref: operator
        for updates, temporaries in found
        if temporaries.isdisjoint(spoilt) and temporaries.isdisjoint(shared)
        for ref, operator in updates.items()
    }


def _candidates(body: Sequence[ir.Statement]) -> Iterator[tuple[dict[ir.Ref, str], set[Symbol]]]:
    """Each update, and the temporaries that the accumulator's value goes through."""
    carriers: dict[Symbol, set[Symbol]] = {}
    for statement in body:
        if isinstance(statement, ir.Assign) and not statement.target.subscripts:
            own, read = statement.target.symbol, {ref.symbol for ref in _refs(statement.value)}
            carried = {each for symbol in read for each in carriers.get(symbol, ())}
            if own in carried and own not in read and own.parent is None:
                yield from _update(statement, dict(_definitions(body, own)))
            carriers[own] = read | carried


def _update(
    statement: ir.Assign, defined: Definitions
) -> Iterator[tuple[dict[ir.Ref, str], set[Symbol]]]:
    own, through = statement.target.symbol, set[Symbol]()

    def inlined(value: ir.Expr) -> ir.Expr:
        if isinstance(value, ir.Operation):
            return replace(value, operands=tuple(map(inlined, value.operands)))
        if isinstance(value, ir.Intrinsic):
            return replace(value, arguments=tuple(map(inlined, value.arguments)))
        if isinstance(value, ir.Ref) and value in defined:
            meant, symbol = inlined(defined[value].value), value.symbol
            is_alike = meant.type is symbol.type and symbol.element_bytes == own.element_bytes
            if is_alike and any(ref.symbol is own for ref in _refs(meant)):
                through.add(symbol)
                return meant
        return value

    yield updates_in(replace(statement, value=inlined(statement.value))), through


def _definitions(
    body: Sequence[ir.Statement], steady: Symbol | None = None
) -> Iterator[tuple[ir.Ref, ir.Assign]]:
    """Within runs of plain assignments, between which `steady` is not set."""
    latest: dict[Symbol, ir.Assign] = {}
    for statement in body:
        parts = ir.subexpressions(*ir.expressions_of(statement))
        is_plain = isinstance(statement, ir.Assign | ir.Declare) and not statement.label
        if not is_plain or any(isinstance(each, ir.Call) for each in parts):
            latest = {}
        if isinstance(statement, ir.Assign):
            reads = (ref for ref in _refs(statement.value) if ref.symbol in latest)
            yield from [(ref, latest[ref.symbol]) for ref in reads]
            symbol = statement.target.symbol
            if symbol is steady:
                latest = {}
            elif _is_temporary(symbol):
                latest[symbol] = statement


def _is_temporary(symbol: Symbol) -> bool:
    is_plain = symbol.traits in (Trait.NONE, Trait.SYNTHETIC) and not symbol.placement
    return is_plain and symbol.storage is Storage.LOCAL and not (symbol.dimensions or symbol.parent)


def _refs(value: ir.Expr) -> list[ir.Ref]:
    return [each for each in ir.subexpressions(value) if isinstance(each, ir.Ref)]
