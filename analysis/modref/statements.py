"""What one statement does by itself, without its calls or its bodies."""

from collections.abc import Iterator

from naraview.analysis.idioms.reallocation import reshapes
from naraview.analysis.variables import EVERYTHING, Parts
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait


def assigned_by(statement: ir.Statement | None, parts: Parts) -> Iterator[Symbol]:
    """The variables that it may write."""
    match statement:
        case ir.Assign(target=target):
            yield target.symbol
            if target.symbol.traits and reshapes(statement):
                yield parts.shape_of(target.symbol)
        case ir.Loop(counter=ir.Counter(index=index)):
            yield index.symbol
        case ir.Transfer():
            pending = list(statement.writes)
            for item in pending:
                if isinstance(item, ir.ImpliedDo):
                    pending += item.items
                elif isinstance(item, ir.Ref):
                    yield item.symbol
            for inner in ir.subexpressions(*statement.reads, *statement.writes):
                if isinstance(inner, ir.ImpliedDo):
                    yield inner.counter.index.symbol
        case ir.Rebind():
            for target in statement.targets:
                yield from (target.symbol, parts.shape_of(target.symbol))
            yield from (ref.symbol for ref in statement.writes)
        case ir.Declare():
            yield from (each for each in statement.symbols if Trait.POINTEE not in each.traits)
        case ir.Opaque():
            yield EVERYTHING


def is_eventful(statement: ir.Statement) -> bool:
    """Whether it may do more than read and write variables."""
    if isinstance(statement, ir.Assign):
        return statement.target.type is ir.Type.DERIVED
    if isinstance(statement, ir.Transfer):
        return statement.ordered
    return isinstance(statement, ir.Stop | ir.Rebind | ir.Opaque)
