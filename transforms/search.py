"""Looks for a short chain of steps after which a loop is parallel."""

from collections import deque
from collections.abc import Iterator

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.frontends import ir
from naraview.transforms.chains import apply_step, apply_steps
from naraview.transforms.edits import Refusal
from naraview.transforms.steps.induction import inductions
from naraview.transforms.steps.renaming import overwritten_inputs, reassigned
from naraview.transforms.steps.temporaries import temporaries
from naraview.transforms.subject import Subject
from naraview.transforms.subtrees import references_in

Chain = tuple[str, ...]
_MOST_STEPS = 6
_MOST_TRIALS = 24
_SKEWS = (1, 2)


def suggest(analysis: Analysis, loop: Node) -> Chain:
    """One chain, or none. The verdict on the rewritten text has confirmed it."""
    verdict = analysis.report(loop).verdict
    try:
        if verdict is Verdict.FIXABLE:
            return _remedies_as_steps(Subject(analysis, loop))
        return _search(Subject(analysis, loop)) if verdict is Verdict.SERIAL else ()
    except Refusal:
        return ()


def _remedies_as_steps(loop: Subject) -> Chain:
    chain = _unsharing(loop)
    if len(chain) > _MOST_STEPS or any(
        r.kind in ("reduction", "guard") for r in loop.report.remedies
    ):
        return ()
    _, analysis, node = apply_steps(loop.analysis, loop.node, chain)
    return chain if analysis.report(node).verdict is Verdict.PARALLEL else ()


def _unsharing(loop: Subject) -> Chain:
    return (
        *(f"substitute({name})" for name in inductions(loop)),
        *(f"expand({name})" for name in temporaries(loop)),
    )


def _search(start: Subject) -> Chain:
    """Breadth first, so that the shortest chain wins."""
    waiting: deque[tuple[Subject, Chain, Chain]] = deque(
        [(start, (), move) for move in _moves(start, ())]
    )
    arrays = {ref.symbol.name for ref in start.all_references if ref.subscripts}
    for _ in range(_MOST_TRIALS):
        if not waiting:
            break
        loop, done, move = waiting.popleft()
        analysis, nodes, chain = loop.analysis, [loop.node], (*done, *move)
        try:
            for step in move:
                analysis, nodes = apply_step(analysis, nodes[0], step)
            if any(_is_a_gain(analysis, node, arrays, len(nodes) > 1) for node in nodes):
                return chain
            if len(nodes) == 1:
                after = Subject(analysis, nodes[0])
                waiting += [(after, chain, each) for each in _moves(after, chain)]
        except Refusal:
            continue
    return ()


def _moves(loop: Subject, done: Chain) -> Iterator[Chain]:
    moves: list[Chain] = [(f"copy({name})",) for name in overwritten_inputs(loop)]
    children = loop.node.children
    if len(children) > 1:
        moves += [("distribute",), (*_unsharing(loop), "distribute")]
        moves += [(f"rename({name})",) for name in reassigned(loop)]
    elif children and (index := children[0].index) and not done:
        inner = loop.analysis.report(children[0])
        if not inner.verdict.approved:
            swap = f"interchange({index})"
            skews = (f"skew({index})" if by == 1 else f"skew({index}, {by})" for by in _SKEWS)
            moves += [(swap,), *((skew, swap) for skew in skews)]
    if not done:
        moves += [("peel(1)",), ("peel(-1)",)] if _meets_at_one_element(loop) else []
    for move in dict.fromkeys(moves):
        if len(done) + len(move) <= _MOST_STEPS and not set(move) & set(done):
            yield move


def _meets_at_one_element(loop: Subject) -> bool:
    """As `a(i) = a(i) + a(1)` does, where only an end of the range is in the way."""
    blocking = {each.variable for each in loop.report.dependences if not each.removable}
    return any(
        ref.symbol.name in blocking
        and ref.subscripts
        and all(getattr(each, "symbol", None) is not loop.index for each in ir.subexpressions(ref))
        for ref in loop.all_references
    )


def _is_a_gain(analysis: Analysis, loop: Node, arrays: set[str], is_piece: bool) -> bool:
    """A piece that is split off must work on the user's arrays, and not already in parallel."""
    report = analysis.report(loop)
    if not report.verdict.approved or any(each.reorders_floats for each in report.remedies):
        return False
    freed = (c for c in loop.children if not (c.counter and analysis.report(c).verdict.approved))
    working = [node for node in freed if not _only_fills_a_new_array(node, arrays)]
    return not is_piece or any(ref.symbol.name in arrays for ref in references_in(working))


def _only_fills_a_new_array(node: Node, arrays: set[str]) -> bool:
    statement = node.statement
    is_copy = isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Ref) and statement
    return bool(is_copy and is_copy.target.symbol.name not in arrays)
