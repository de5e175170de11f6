"""What a part of a routine holds."""

from collections.abc import Iterable, Iterator

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.source import Span


def references_in(nodes: Iterable[Node]) -> list[ir.Ref]:
    return [each for each in expressions_in(nodes) if isinstance(each, ir.Ref)]


def expressions_in(nodes: Iterable[Node]) -> Iterator[ir.Expr]:
    for top in nodes:
        for node in top.walk():
            yield from ir.subexpressions(*node.expressions)


def arguments_in(nodes: Iterable[Node]) -> set[ir.Expr]:
    """What is passed to routines."""
    calls = (each for each in expressions_in(nodes) if isinstance(each, ir.Call))
    return {argument for call in calls for argument in call.arguments}


def is_declared_in(span: Span, symbol: ir.Symbol) -> bool:
    place = symbol.declared
    return place is not None and place.file is span.file and span.start <= place.start < span.end
