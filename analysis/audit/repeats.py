"""Recognises a test, before a parallel loop, that an array of indices holds no value twice."""

from collections.abc import Iterator

from naraview.analysis.audit.guarded import conjuncts
from naraview.analysis.accesses.records import LoopRun
from naraview.analysis.audit.threads.records import Frame
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.symexec.runs import Run
from naraview.analysis.variables import constant_value
from naraview.frontends import ir


def tested_for_repeats(run: Run, frame: Frame) -> Iterator[Fact]:
    """If `owner(idx(i))` is `i` for each `i`, no two `idx(i)` are equal."""
    construct = frame.block.construct
    if len(frame.loops) != 1 or construct.children or frame.block.has_lanes:
        return
    loop, (earlier, tests) = frame.loops[0], _way_to(run.root.routine.body, frame.block)
    tests += [each.arguments[-1] for each in construct.named("if") if not each.modifiers]
    for check in (each for each in run.loops.values() if each.node.statement in earlier):
        if (found := _looks_for_signatures(check)) and _range_of(check) == _range_of(loop):
            array, flag = found
            is_asked = any(f"{flag.name.lower()}==0" in conjuncts(test) for test in tests)
            is_kept = not any(a.write for a in run.touching(flag, check.last, loop.first))
            if is_asked and is_kept and _uses_tested_elements(run, array, check, loop):
                name = run.names[array]
                yield Fact(name, "unique", (name,))


def _way_to(
    body: tuple[ir.Statement, ...], goal: ir.Statement
) -> tuple[list[ir.Statement], list[str]]:
    """The statements that surely run before one, and the text of the tests that lead to it."""
    place = next((n for n, each in enumerate(body) if goal in ir.walk((each,))), None)
    if place is None:
        return [], []
    holder, earlier, tests = body[place], list(body[:place]), list[str]()
    if holder is not goal:
        inner = next(each for each in ir.bodies_of(holder) if goal in ir.walk(each))
        within, tests = _way_to(inner, goal)
        if not isinstance(holder, ir.If):
            return within, tests
        tests += [a.condition.span.text for a in holder.arms if a.body is inner and a.condition.span]
        earlier += within
    has_jumps = any(isinstance(each, ir.Jump | ir.Entry) for each in ir.walk(body))
    entered = (n for n, each in enumerate([*earlier, holder]) if each.label and has_jumps)
    return earlier[max(entered, default=0) :], tests


def _looks_for_signatures(check: LoopRun) -> tuple[ir.Symbol, ir.Symbol] | None:
    """The `idx` and the `flag` of a loop that is only `if (owner(idx(i)) /= i) flag = 1`."""
    assert isinstance(check.node.statement, ir.Loop)
    match [each for each in check.node.statement.body if not isinstance(each, ir.Nothing)]:
        case [ir.If(arms=(ir.Arm(test, (ir.Assign() as raised,)),), otherwise=())]:
            parts, flag = ir.subexpressions(test), raised.target.symbol
        case _:
            return None
    refs = [each for each in parts if isinstance(each, ir.Ref)]
    indexed = [r for r in refs if [getattr(s, "symbol", None) for s in r.subscripts] == [check.index]]
    is_local = flag.storage is ir.Storage.LOCAL and not (flag.traits or flag.dimensions)
    match test:
        case ir.Operation("/=", (ir.Ref(subscripts=(_,)) as owner, ir.Ref(symbol=check.index))) if (
            len(indexed) == 1
            and indexed[0] is not owner
            and sum(ref.symbol is check.index for ref in refs) == 2
            and not any(isinstance(each, ir.Call) for each in parts)
            and all(ref.symbol is not flag for ref in refs)
            and is_local
            and constant_value(raised.value) == 1
        ):
            return indexed[0].symbol, flag
    return None


def _range_of(loop: LoopRun) -> object:
    if loop.index is None or loop.count.last is None:
        return loop
    return loop.head.values[loop.index].split(loop.count), loop.count.last


def _uses_tested_elements(run: Run, array: ir.Symbol, check: LoopRun, loop: LoopRun) -> bool:
    assert loop.index is not None
    own = (loop.head.values[loop.index],)
    return (
        array in run.names
        and run.scope.value(check.entry, array) == run.scope.value(loop.head, array)
        and all(each.subscripts == own for each in run.touching(array, loop.first, loop.last))
    )
