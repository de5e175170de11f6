"""C tests a loop's bound before each iteration, so its counter holds only while that stays put."""

from __future__ import annotations

from collections.abc import Iterable

from naraview.analysis.symexec.callee_summaries import CalleeSummaries
from naraview.analysis.symexec.scope import Scope
from naraview.analysis.variables import EVERYTHING, OUTSIDE, are_nested
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait


def doubt_on_counter(
    loop: ir.Loop, written: Iterable[Symbol], scope: Scope, summaries: CalleeSummaries
) -> str:
    """Empty if the counter holds. `written` is all that the body may write."""
    counter = loop.counter
    if loop.doubt or counter is None:
        return loop.doubt
    used = [counter.index.symbol]
    for part in ir.subexpressions(counter.stop, *filter(None, [counter.step])):
        if isinstance(part, ir.Ref):
            used.append(part.symbol)
        elif isinstance(part, ir.Call):
            callees = summaries.callees.of(part, scope.routine)
            modrefs = [summaries.modrefs.of(callee) for callee in callees]
            if not callees or any(each.writes or each.eventful for each in modrefs):
                return f"the loop's test calls '{part.name}', whose result may differ each time"
            used += [scope.alias_classes.adopt(root) for each in modrefs for root in each.shared]
    for symbol in dict.fromkeys(used):
        if Trait.VOLATILE in symbol.traits:
            return f"the loop's test reads '{symbol.name}', which is volatile"
        for other in written:
            if are_nested(symbol, other):
                return f"the body may change '{symbol.name}', which the loop's test reads"
            if other is EVERYTHING:
                return "a statement in the loop could not be read"
            if other is OUTSIDE and scope.alias_classes.shares(symbol, other):
                return (
                    f"a function that is not among the sources may change '{symbol.name}', "
                    "which the loop's test reads"
                )
            if scope.alias_classes.shares(symbol, other):
                return (
                    f"writing '{other.name}' may change '{symbol.name}', "
                    "which the loop's test reads; if it does not, test a local copy"
                )
    return ""
