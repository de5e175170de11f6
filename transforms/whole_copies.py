"""Clauses and steps copy all of a variable, even where the loop touches none of it."""

from collections.abc import Iterator, Sequence

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.graphs import reachable
from naraview.analysis.variables import is_dummy_of
from naraview.frontends import ir
from naraview.transforms.edits import Refusal
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import element_count

Dummy = tuple[ir.Routine, ir.Symbol]


def check_whole(loop: TargetLoop, symbol: ir.Symbol, is_written: bool = True) -> None:
    """Refuse if a call passes less storage than it declares, or a constant to be written."""
    routine, graph = loop.node.routine, loop.analysis.call_graph
    if symbol.is_c or not is_dummy_of(routine, symbol) or ir.Trait.BY_VALUE in symbol.traits:
        return

    def passed_on(dummy: Dummy) -> Iterator[Dummy]:
        for caller, _, actual in _actuals(graph, dummy):
            if isinstance(actual, ir.Ref) and is_dummy_of(caller, actual.symbol):
                yield caller, actual.symbol

    size = element_count(symbol) if symbol.dimensions else None
    for dummy in reachable([(routine, symbol)], passed_on):
        for caller, call, actual in _actuals(graph, dummy):
            place = f"the call at {call.span.file.path}:{call.span.line}"
            if is_written and all(map(_is_constant, ir.subexpressions(actual))):
                raise Refusal(f"it would write '{symbol.name}', but {place} passes a constant")
            if size and isinstance(actual, ir.Ref) and _is_short(caller, call, actual, size):
                raise Refusal(f"it would copy all of '{symbol.name}', but {place} may pass less")


def may_be_unallocated(loop: TargetLoop, symbol: ir.Symbol) -> bool:
    """False if the last statement that names it on the way to the loop sets or allocates it."""
    if ir.Trait.ALLOCATABLE not in symbol.traits:
        return False
    for each in _on_the_way(loop.node.routine.body, loop.statement):
        if _names(each, symbol):
            is_made = isinstance(each, ir.Rebind) and each.action == "allocate"
            return not (is_made or isinstance(each, ir.Assign))
    return True


def _on_the_way(body: Sequence[ir.Statement], goal: ir.Statement) -> Iterator[ir.Statement]:
    """The statements before it in its own block and in those around it, the nearest first."""
    for place, each in enumerate(body):
        if goal in ir.walk((each,)):
            blocks = [each.body] if isinstance(each, ir.Loop) else []
            if isinstance(each, ir.If):
                blocks = [*(arm.body for arm in each.arms), each.otherwise]
            yield from (found for block in blocks for found in _on_the_way(block, goal))
            yield from reversed(body[:place])


def _names(statement: ir.Statement, symbol: ir.Symbol) -> bool:
    parts = ir.subexpressions(*ir.expressions_of(statement))
    return any(isinstance(each, ir.Ref) and each.symbol is symbol for each in parts)


def _actuals(graph: CallGraph, dummy: Dummy) -> Iterator[tuple[ir.Routine, ir.Call, ir.Expr]]:
    routine, symbol = dummy
    for caller, call in graph.calls_to(routine):
        if actual := bind(call, routine).get(symbol):
            yield caller, call, actual


def _is_constant(part: ir.Expr) -> bool:
    if isinstance(part, ir.Ref):
        return ir.Trait.CONSTANT in part.symbol.traits
    return not isinstance(part, ir.Call)


def _is_short(caller: ir.Routine, call: ir.Call, actual: ir.Ref, size: int) -> bool:
    array = actual.symbol
    others = (each for each in call.arguments if isinstance(each, ir.Ref) and each is not actual)
    if any(each.symbol is array and not each.whole for each in others):
        return True
    # A whole array whose size only the run decides may be the reason for a generous declaration.
    unknown = 0 if actual.whole else size
    return not is_dummy_of(caller, array) and (element_count(array) or unknown) < size
