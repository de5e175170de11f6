"""Looks for a short chain of steps that makes a loop parallel, or puts it in one that is."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.frontends import ir
from naraview.transforms.chains import Applied, apply_step, apply_steps
from naraview.transforms.edits import Refusal
from naraview.transforms.parallel.threaded_routines import Program
from naraview.transforms.registry import TRANSFORMATIONS
from naraview.transforms.slicing import program_slice
from naraview.transforms.subtrees import references_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import symbols_in

Chain = tuple[str, ...]
_MOST_STEPS = 6
_MOST_CALLEES = 8
"""A loop that runs more routines drives the program: no step frees it, and each trial is slow."""
_FEWEST_TRIALS, _MOST_TRIALS = 3, 24
_MOST_REFERENCES = 2000
"""Over all the trials. Each judges the loop again, so a long one gets fewer."""


class Suggestion(NamedTuple):
    steps: Chain
    result: Applied


def suggest(analysis: Analysis, loop: Node) -> Chain:
    """The steps of `suggestion_for`, or none."""
    found = suggestion_for(analysis, loop)
    return found.steps if found else ()


def suggestion_for(analysis: Analysis, loop: Node) -> Suggestion | None:
    """The verdict on the whole rewritten program has confirmed it."""
    verdict = analysis.report(loop).verdict
    try:
        if verdict is Verdict.FIXABLE:
            return _remedies_as_steps(TargetLoop(analysis, loop))
        if verdict is Verdict.SERIAL:
            subject = TargetLoop(analysis, loop)
            return _freed(subject) or _turned_inside_out(subject)
    except Refusal:
        pass
    return None


def _remedies_as_steps(loop: TargetLoop) -> Suggestion | None:
    chain, kinds = _unsharing(loop), {remedy.kind for remedy in loop.report.remedies}
    if not 0 < len(chain) <= _MOST_STEPS or kinds & {"reduction", "guard"}:
        return None
    result = apply_steps(loop.analysis, loop.node, chain)
    is_parallel = result.analysis.report(result.loop).verdict is Verdict.PARALLEL
    return Suggestion(chain, result) if is_parallel else None


def _freed(loop: TargetLoop) -> Suggestion | None:
    loop.check_no_exit()
    if len(Program(loop.analysis).reached_from([loop.node])) > _MOST_CALLEES:
        return None
    if not any(_moves(loop, ())):
        return None
    if not (chain := _search(TargetLoop(*program_slice(loop.analysis, loop.node)))):
        return None
    result = apply_steps(loop.analysis, loop.node, chain)
    is_approved = result.analysis.report(result.loop).verdict.approved
    return Suggestion(chain, result) if is_approved else None


def _turned_inside_out(loop: TargetLoop) -> Suggestion | None:
    """A parallel loop moves out past the recurrence. The innermost stays, as memory likes it."""
    inner, *others = loop.node.children or [loop.node]
    if others or inner is loop.node or not inner.index or len(inner.loops()) < 2:
        return None
    if not loop.analysis.report(inner).verdict.approved:
        return None
    chain = (f"interchange({inner.index})", f"openmp({inner.index})")
    return Suggestion(chain, apply_steps(loop.analysis, loop.node, chain))


def _unsharing(loop: TargetLoop) -> Chain:
    return (*_steps("substitute", loop), *_steps("expand", loop))


def _steps(name: str, loop: TargetLoop) -> list[str]:
    return TRANSFORMATIONS[name].steps_for(loop)


def _search(start: TargetLoop) -> Chain:
    """Breadth first, so that the shortest chain wins."""
    waiting: deque[tuple[TargetLoop, Chain]] = deque([(start, ())])
    arrays = {ref.symbol.name for ref in start.all_references if ref.subscripts}
    size = len(start.all_references) + 1
    trials = min(_MOST_TRIALS, max(_FEWEST_TRIALS, _MOST_REFERENCES // size))
    tried: set[frozenset[str]] = set()
    hopeless: set[Chain] = set()
    while waiting:
        loop, done = waiting.popleft()
        for move in _moves(loop, done):
            chain = (*done, *move)
            if move in hopeless or frozenset(chain) in tried:
                continue
            tried.add(frozenset(chain))
            try:
                analysis, nodes = apply_step(loop, move[0])
                for step in move[1:]:
                    analysis, nodes = apply_step(TargetLoop(analysis, nodes[0]), step)
                if any(_is_a_gain(analysis, node, arrays, len(nodes) > 1) for node in nodes):
                    return chain
                if move in _more_storage(loop):
                    waiting.append((TargetLoop(analysis, nodes[0]), chain))
            except Refusal:
                hopeless.update({move}.intersection(_more_storage(loop)))
            if len(tried) >= trials:
                return ()
    return ()


def _moves(loop: TargetLoop, done: Chain) -> Iterator[Chain]:
    """Each is worked out when its turn comes, since that may take a verdict."""
    children = loop.node.children
    blocking = [each for each in loop.report.dependences if not each.removable]
    needs_storage_alone = all(each.kind != "flow" for each in blocking)
    if needs_storage_alone:
        yield from _more_storage(loop)
    if len(children) > 1 and not loop.crossing_jump():
        yield ("distribute",)
        if len(done) + len(unsharing := _unsharing(loop)) < _MOST_STEPS:
            yield (*unsharing, "distribute")
        yield from _more_storage(loop) if len(done) + 1 < _MOST_STEPS else ()
    if done or not all(each.witness is None or each.witness.element for each in blocking):
        return
    if len(children) == 1 and (index := children[0].index):
        if not loop.analysis.report(children[0]).verdict.approved:
            swap = f"interchange({index})"
            yield from ((swap,), (f"skew({index})", swap), (f"skew({index}, 2)", swap))
    if blocking and all(_meets_at_one_element(loop, each.variable) for each in blocking):
        yield from (("peel(1)",), ("peel(-1)",))


def _more_storage(loop: TargetLoop) -> list[Chain]:
    """The moves after which others are worth trying."""
    return [(step,) for name in ("copy", "rename") for step in _steps(name, loop)]


def _meets_at_one_element(loop: TargetLoop, array: str) -> bool:
    """As `a(i) = a(i) + a(1)` does, where only an end of the range is in the way."""
    refs = (ref for ref in loop.all_references if ref.symbol.name == array)
    return {loop.index in symbols_in(ref) for ref in refs} == {True, False}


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
