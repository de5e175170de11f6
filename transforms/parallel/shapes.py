"""How a loop's iterations are dealt out: `collapse`, the schedule, and the order of a nest."""

from contextlib import suppress
from enum import StrEnum
from math import log2, prod
from statistics import fmean

from naraview.analysis.accesses.extents import storage_axes
from naraview.analysis.htg import Node
from naraview.analysis.verdict import Verdict
from naraview.frontends import ir
from naraview.transforms.builds import confined
from naraview.transforms.dialect import Code, Verbatim, nested
from naraview.transforms.edits import Edit, Order, Refusal
from naraview.transforms.magnitudes import magnitudes_of
from naraview.transforms.parallel.cost import (
    ENOUGH_TRIPS,
    THRESHOLD,
    has_constant_range,
    most_trips,
)
from naraview.transforms.steps.legality import directed, scratch, violation
from naraview.transforms.steps.nests import interchange
from naraview.transforms.subtrees import expressions_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import is_harmless, symbols_in

INTERCHANGES = "interchanges the nest, for unit stride inside a parallel loop"
_BEYOND_CACHE = 2**17
"""Elements. A smaller array is quick to leap through."""
_CHUNKS = (8, 256)
"""The least and the most iterations that a thread takes at once, unless each is a long one."""


class Shortness(StrEnum):
    SINGLE = "it may have only one iteration"
    FEW = "it has few iterations"


def schedule_of(loop: TargetLoop, callees: set[ir.Routine]) -> tuple[str, ...]:
    """Where iterations differ in size, each thread takes more when it has done."""
    work, inner = loop.analysis.work, loop.node.loops()[1:]
    called = [node for routine in callees for node in loop.analysis.htg(routine).loops()]
    is_open = any(not node.counter for node in inner + called) or any(map(_is_left_early, inner))
    if not (is_open or any(_varies(loop, node) for node in inner)):
        return ()
    cost = work.cost(loop.statement, loop.node.routine) / max(1, work.trips(loop.statement))
    chunk = 2 ** int(log2(max(1, THRESHOLD / max(1, cost))))
    is_few = has_constant_range(loop.statement) and work.trips(loop.statement) < ENOUGH_TRIPS**2
    is_long = cost > 10 * THRESHOLD
    return "dynamic", str(1 if is_few or is_long else min(max(chunk, _CHUNKS[0]), _CHUNKS[1]))


def _is_left_early(inner: Node) -> bool:
    jumps = (node.statement for node in inner.walk() if isinstance(node.statement, ir.Jump))
    label = getattr(inner.statement, "exit_label", None)
    return any(label in jump.targets for jump in jumps)


def _varies(loop: TargetLoop, inner: Node) -> bool:
    """Whether its length follows the index, as in a triangle, or data.

    Plain sparse rows even out in a block, and gain more from staying with one thread's cache.
    """
    assert inner.counter is not None
    ends = (inner.counter.start, inner.counter.stop)
    is_moving = [loop.index in symbols_in(end) for end in ends]
    if any(is_moving) and any(each.dimensions for each in symbols_in(*ends)):
        calls = (each for each in expressions_in([inner]) if isinstance(each, ir.Call))
        return bool(inner.loops()[1:]) or any(calls)
    return any(is_moving) and not all(is_moving)


def collapses(loop: TargetLoop, is_sized: bool) -> bool:
    """Whether a loop that is short, or may be, can share out the iterations of the next too."""
    work, is_fixed = loop.analysis.work, has_constant_range(loop.statement)
    if not (work.trips(loop.statement) < ENOUGH_TRIPS if is_fixed else may_have_one_trip(loop)):
        return False
    try:
        inner = None if loop.fixed_text else loop.only_child()
        if inner is None or not inner.report.verdict.approved:
            return False
        for each in (loop, inner):
            each.check_one_build()
            each.check_no_exit(stop=False)
            if not (each.range.step.value and loop.dialect.can_count(each.index)):
                return False
    except Refusal:
        return False
    if loop.extent * inner.extent >= 256 ** (loop.index.element_bytes or 4):
        return False  # gcc counts the iterations of both in that type
    if is_sized and len(inner.node.loops()) == 1:
        return False  # the innermost loop would lose its vector code
    bounds = ir.counter_expressions(inner.counter)[1:]
    is_steady = not any(loop.analysis.ordering.may_change([loop.node], each) for each in bounds)
    own = loop.analysis.findings(inner.node)
    remedies = {remedy for remedy, _ in own.remedies}
    return (
        is_steady
        and all(is_harmless(each, loop.range.symbols) for each in bounds)
        and remedies == {remedy for remedy, _ in loop.each_remedy}
        and all(each.kind in ("private", "reduction", "guard") for each in remedies)
        and not (own.is_conditional or loop.is_live_after(inner.index))
    )


def may_have_one_trip(loop: TargetLoop) -> bool:
    """As a loop over tiles may: it picks structures, or its bound is 1 unless input changes it."""
    if has_constant_range(loop.statement) or not loop.node.counter or loop.counter.step:
        return False
    sources = magnitudes_of(loop.analysis.project).sources
    bounds = [each.symbol for each in [loop.counter.stop] if isinstance(each, ir.Ref)]
    return any(
        _may_be_tile(ref.symbol) and loop.index in symbols_in(*_picks(ref))
        for ref in loop.all_references
    ) or any(
        isinstance(value, ir.Constant) and value.value == 1 for s in bounds for value in sources(s)
    )


def shortness_of(loop: TargetLoop) -> Shortness | None:
    """Why it may leave threads idle. An observed run knows best."""
    level = loop.analysis.observed and loop.analysis.observed.level(loop.node)
    if level and level.entries and level.iterations:
        trips = level.iterations / level.entries
        is_single = trips < 2
    else:
        trips, is_single = loop.analysis.work.trips(loop.statement), may_have_one_trip(loop)
    return Shortness.SINGLE if is_single else Shortness.FEW if trips < ENOUGH_TRIPS else None


def _may_be_tile(part: ir.Symbol) -> bool:
    """A particle or a cell holds only numbers, and short arrays of them."""
    own = part.dimensions[len(part.parent.dimensions) :] if part.parent else ()
    is_open = any(not isinstance(each.upper, ir.Constant) for each in own)
    is_large = part.type is ir.Type.DERIVED or ir.Trait.ADDRESS in part.traits or is_open
    return part.root.type is ir.Type.DERIVED and is_large


def _picks(ref: ir.Ref) -> list[ir.Expr]:
    """The subscripts that choose among structures."""
    holder = ref.symbol.parent if ref.symbol.type is not ir.Type.DERIVED else ref.symbol
    own = ref.subscripts[: len(holder.dimensions) if holder else 0]
    return [each for each in own if not isinstance(each, ir.Triplet)]


def better_order(outer: TargetLoop) -> list[Edit]:
    """An interchange that gives the inner loop unit stride, and leaves a parallel loop outside."""
    work, node = outer.analysis.work, outer.node
    if work.cost(outer.statement, node.routine) < THRESHOLD / 2 or any(
        isinstance(e, ir.Call) for e in expressions_in([node])
    ):
        return []
    try:
        inner = None if outer.fixed_text else outer.only_child()
        if (
            inner is None
            or inner.node.loops()[1:]
            or unit_strides(outer, inner) <= unit_strides(inner, inner)
        ):
            return []
        is_short = work.trips(inner.statement) < ENOUGH_TRIPS
        if is_short or not inner.report.verdict.approved or outer.index in inner.range.symbols:
            return []
        if any(remedy.kind != "private" for remedy in inner.report.remedies):
            return []
        outer.check_one_build()
        body = inner.node.children
        for way in "<>":
            ways = directed(outer.node, "<") | {inner.node: way}
            if violation(outer, body, body, ways, scratch(inner)):
                return []
        edits = interchange(outer, inner.node.index).edits
        return [] if confined([outer], set(), edits)[1] else edits
    except Refusal:
        return []


def in_storage_order(loop: TargetLoop) -> list[Edit]:
    """DO CONCURRENT leaves the order of its indices open, so the slowest goes outside."""
    levels = [node for node in loop.node.loops() if node.span == loop.node.span and node.counter]
    if not (loop.statement.concurrent and levels[1:]):
        return []
    for report in map(loop.analysis.report, levels):
        if not report.verdict.approved or any(r.kind != "private" for r in report.remedies):
            return []
    indices = [node.counter.index.symbol for node in levels if node.counter]
    if any({*indices} & symbols_in(*node.expressions[1:]) for node in levels):
        return []
    slowness = [_slowness(index, loop) for index in indices]
    return loop.dialect.as_nest(loop.node, sorted(range(len(levels)), key=lambda n: -slowness[n]))


def _slowness(index: ir.Symbol, loop: TargetLoop) -> float:
    """From 0 if it is always the subscript with unit stride, to 1 if it is always the last."""
    places = [
        place / (len(axes) - 1)
        for ref in loop.all_references
        if len(axes := [a for a in storage_axes(ref.symbol) if a < len(ref.subscripts)]) > 1
        for place, pick in enumerate(ref.subscripts[axis] for axis in axes)
        if not isinstance(pick, ir.Triplet) and index in symbols_in(pick)
    ]
    return fmean(places) if places else 1


def better_order_inside(loop: TargetLoop) -> list[Edit]:
    """The same for a pair of loops further in, as in a product of matrices.

    The outer of the two is parallel as it stands, so only the order within one of its iterations
    matters. The assignments beside the inner get loops of their own.
    """
    for node in loop.node.loops()[1:]:
        nested_loops = node.loops()[1:]
        if not (node.counter and len(nested_loops) == 1 and nested_loops[0].counter):
            continue
        with suppress(Refusal):
            if edits := _swapped(loop.of(node), loop.of(nested_loops[0]), loop):
                return edits
    return []


def _swapped(outer: TargetLoop, inner: TargetLoop, top: TargetLoop) -> list[Edit]:
    analysis, dialect, node = outer.analysis, outer.dialect, outer.node
    if unit_strides(outer, inner) < unit_strides(inner, inner) + 2:
        return []
    sizes = (most_trips(each) or analysis.work.trips(each.statement) for each in (outer, inner))
    others = (each.statement for each in node.walk() if each not in (node, inner.node))
    if prod(sizes) < _BEYOND_CACHE or not all(isinstance(each, ir.Assign) for each in others):
        return []
    bounds = ir.counter_expressions(inner.counter)[1:]
    if (
        outer.report.verdict is not Verdict.PARALLEL
        or any(isinstance(each, ir.Call) for each in expressions_in([node]))
        or any(each.label for each in ir.walk(outer.statement.body))
        or any(analysis.ordering.may_change([node], each) for each in bounds)
        or not all(is_harmless(each, outer.range.symbols) for each in bounds)
        or any(each.is_live_after(each.index) for each in (outer, inner))
        or outer.is_live_after(inner.index)
        or outer.hidden_names(*outer.range.terms)
        or any(isinstance(each, ir.Declare) for each in ir.walk(outer.statement.body))
    ):
        return []
    top.check_one_build()
    parts = [part for part in dialect.parts(node) if part.nodes != [inner.node]]
    if any(inner.node in part.nodes for part in parts) or len(parts) < len(node.children) - 1:
        return []
    if any(inner.index in symbols_in(*expressions_in(part.nodes)) for part in parts):
        return []
    sides: list[Code] = [
        [
            Verbatim(p.lines.text)
            for p in parts
            if (p.lines.start < inner.node.span.start) == is_first
        ]
        for is_first in (True, False)
    ]
    before, after = (side and nested(dialect.repeat(outer.range), side) for side in sides)
    return [
        *(Edit(part.lines, "", Order.LINES) for part in parts),
        *dialect.set_range(node, inner.range),
        *dialect.set_range(inner.node, outer.range),
        *dialect.around(node, before, after),
    ]


def unit_strides(loop: TargetLoop, body: TargetLoop) -> int:
    """How many references it walks along in storage, less those that it leaps through."""
    score = 0
    for ref in body.all_references:
        axes = [axis for axis in storage_axes(ref.symbol) if axis < len(ref.subscripts)]
        picks = [ref.subscripts[axis] for axis in axes]
        moves = [not isinstance(p, ir.Triplet) and loop.index in symbols_in(p) for p in picks]
        score += -1 if any(moves[1:]) else any(moves) and len(axes) > 1
    return score
