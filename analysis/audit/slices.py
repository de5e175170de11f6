"""Recognises a test, before a parallel loop, that the slices which it writes ascend."""

from collections.abc import Set

from naraview.analysis.accesses.records import LoopRun
from naraview.analysis.audit.repeats import is_asked, passed_before, range_of
from naraview.analysis.guards.slices import slices_of
from naraview.analysis.idioms.updates import same_value
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.symbolic.substitution import Substitution
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.analysis.symexec.runs import Run
from naraview.analysis.variables import constant_value
from naraview.frontends import ir


def has_tested_slices(run: Run, loop: LoopRun, tests: Set[str]) -> bool:
    earlier, tested = passed_before(loop.node), set[tuple[Poly, Poly]]()
    for check in (each for each in run.loops.values() if each.node in earlier):
        if (found := _climbs(check)) and range_of(check) == range_of(loop):
            flag, *ends = found
            if is_asked(run, flag, tests, check, loop):
                same = Substitution({check.count: loop.count.poly})
                start, end = (same.poly(Evaluator(run.scope, check.head).integer(e)) for e in ends)
                tested.add((start, end))
    needed = {(each.start, each.end) for each in slices_of(run, loop)} if tested else set()
    return bool(needed) and needed <= tested


def _climbs(check: LoopRun) -> tuple[ir.Symbol, ir.Expr, ir.Expr] | None:
    """Of a loop that is only `if (start < top) flag = 1; if (end > top) top = end`."""
    body = check.node.statement.body if isinstance(check.node.statement, ir.Loop) else ()
    match [_simple_if(each) for each in body if not isinstance(each, ir.Nothing)]:
        case [
            (ir.Operation("<", (start, ir.Ref(top))), raised),
            (ir.Operation(">", (end, ir.Ref(again))), moved),
        ] if (
            top is again is moved.target.symbol is not raised.target.symbol
            and (top.type, top.element_bytes) == (ir.Type.INTEGER, 8)
            and not (top.traits or top.dimensions)
            and same_value(end, moved.value)
            and constant_value(raised.value) == 1
        ):
            return raised.target.symbol, start, end
    return None


def _simple_if(statement: ir.Statement) -> tuple[ir.Expr, ir.Assign] | None:
    match statement:
        case ir.If(arms=(ir.Arm(test, (ir.Assign() as assignment,)),), otherwise=()):
            return test, assignment
    return None
