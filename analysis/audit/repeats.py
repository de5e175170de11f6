"""Recognises a test, before a parallel loop, that an array of indices holds no value twice."""

from collections.abc import Iterator, Sequence, Set

from naraview.analysis.accesses.records import LoopRun
from naraview.analysis.audit.conditions import only_loop_of, tests_before
from naraview.analysis.audit.threads.records import Frame
from naraview.analysis.htg import Node
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.symexec.runs import Run
from naraview.analysis.variables import constant_value
from naraview.frontends import ir


def tested_for_repeats(run: Run, frame: Frame, frames: Sequence[Frame]) -> Iterator[Fact]:
    """If `owner(idx(i))` is `i` for each `i`, no two `idx(i)` are equal."""
    team, routine = frame.block.construct, run.scope.routine
    shared = only_loop_of(team)
    loops = [loop for each in frames if each.block.construct is shared for loop in each.loops]
    if len(loops) != 1 or not (tests := tests_before(team, routine)):
        return
    assert frame.run is not None
    loop, earlier = loops[0], passed_before(frame.run.node)
    for check in (each for each in run.loops.values() if each.node in earlier):
        if (found := _looks_for_signatures(check)) and range_of(check) == range_of(loop):
            array, flag = found
            if is_asked(run, flag, tests, check, loop) and _uses_tested_elements(
                run, array, check, loop
            ):
                name = run.names[array]
                yield Fact(name, "unique", (name,))


def is_asked(run: Run, flag: ir.Symbol, tests: Set[str], check: LoopRun, loop: LoopRun) -> bool:
    """Whether the loop has threads only if the check has left a flag at 0."""
    is_local = flag.storage is ir.Storage.LOCAL and not (flag.traits or flag.dimensions)
    is_kept = not any(each.write for each in run.touching(flag, check.last, loop.first))
    return is_local and is_kept and f"{flag.name}==0" in tests


def passed_before(node: Node) -> set[Node]:
    """The nodes of its level that control must pass on its way to it."""
    level = node.parent
    assert level is not None
    ways = {each: set[Node]() for each in level.entries}
    for each in level.children:
        for target in (edge.target for edge in each.edges if isinstance(edge.target, Node)):
            if each in ways:
                ways[target] = ways.get(target, ways[each] | {each}) & (ways[each] | {each})
    return ways.get(node, set())


def _looks_for_signatures(check: LoopRun) -> tuple[ir.Symbol, ir.Symbol] | None:
    """The `idx` and the `flag` of a loop that is only `if (owner(idx(i)) /= i) flag = 1`."""
    assert isinstance(check.node.statement, ir.Loop)
    match [each for each in check.node.statement.body if not isinstance(each, ir.Nothing)]:
        case [ir.If(arms=(ir.Arm(test, (ir.Assign() as raised,)),), otherwise=())]:
            parts, flag = ir.subexpressions(test), raised.target.symbol
        case _:
            return None
    refs = [each for each in parts if isinstance(each, ir.Ref)]
    indexed = [
        r for r in refs if [getattr(s, "symbol", None) for s in r.subscripts] == [check.index]
    ]
    match test:
        case ir.Operation("/=", (ir.Ref(subscripts=(_,)) as owner, ir.Ref(symbol=check.index))) if (
            len(indexed) == 1
            and indexed[0] is not owner
            and sum(ref.symbol is check.index for ref in refs) == 2
            and not any(isinstance(each, ir.Call) for each in parts)
            and all(ref.symbol is not flag for ref in refs)
            and constant_value(raised.value) == 1
        ):
            return indexed[0].symbol, flag
    return None


def range_of(loop: LoopRun) -> object:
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
