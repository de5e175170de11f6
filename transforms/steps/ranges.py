"""`reverse` and `peel`: changes to one loop's range."""

from dataclasses import replace

from naraview.transforms.dialect import nested
from naraview.transforms.edits import Refusal
from naraview.transforms.steps.legality import check_any_order
from naraview.transforms.target_loop import Change, TargetLoop
from naraview.transforms.terms import Range


def reverse(loop: TargetLoop) -> Change:
    check_any_order([loop], lambda _: True)
    over, dialect = loop.range, loop.dialect
    edits = dialect.set_range(loop.node, Range(over.index, over.last, over.start, over.step * -1))
    return Change(edits + dialect.around(loop.node, [], loop.final_index()))


def peel(loop: TargetLoop, count: int = 1) -> Change:
    """The first iterations, or for a negative count the last, leave the loop."""
    if not count:
        raise Refusal("a count of 0 changes nothing")
    loop.check_runs_through()
    over, dialect = loop.range, loop.dialect
    loop.check_room(abs(count) * loop.stride)
    body = dialect.body_copy(loop.node)
    if abs(count) == 1:
        start = dialect.assign(over.index, over.start if count > 0 else over.last)
        peeled = nested(dialect.when(loop.runs), start + body)
    else:
        peeled = nested(dialect.repeat(_end_of(loop, count)), body)
    if count < 0:
        edits = dialect.set_range(loop.node, replace(over, stop=over.stop + over.step * count))
        return Change(edits + dialect.around(loop.node, [], peeled + loop.final_index()))
    edits = dialect.set_range(loop.node, replace(over, start=over.start + over.step * count))
    copies = len(loop.node.loops()) - (count == 1)
    return Change(edits + dialect.around(loop.node, peeled, loop.final_index()), [copies])


def _end_of(loop: TargetLoop, count: int) -> Range:
    over, extreme = loop.range, loop.dialect.extreme
    if not over.step.value:
        raise Refusal("the step is not a constant; peel one iteration at a time")
    rising = over.step.value > 0
    if count > 0:
        limits = [over.start + over.step * (count - 1), over.stop]
        return replace(over, stop=extreme("min" if rising else "max", limits))
    limits = [over.start, over.last + over.step * (count + 1)]
    return replace(over, start=extreme("max" if rising else "min", limits))
