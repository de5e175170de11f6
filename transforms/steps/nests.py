"""`interchange`, `skew` and `tile`: new ways through a nest's iterations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Literal

from naraview.frontends import ir
from naraview.transforms.dialect import Code
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.steps.legality import check_any_order, check_same_kind, leading
from naraview.transforms.target_loop import Change, TargetLoop
from naraview.transforms.terms import Range, Term, is_harmless, symbols_in

DEFAULT_TILE = 32
_DEEPEST_BAND = 6


def interchange(loop: TargetLoop, index: str | None = None) -> Change:
    outer, inner = _pair(loop, index)
    band = _band(outer, len(inner.node.enclosing_loops) - len(outer.node.enclosing_loops) + 1)
    check_any_order(band, lambda ways: leading([ways[-1], *ways[1:-1], ways[0]]) == ">")
    indices = {each.index for each in band}
    for each, within in combinations(band, 2):
        if within.index.name in each.hidden_names(*each.range.terms):
            raise Refusal(f"the loop at line {within.node.line} hides a name in an outer range")
    if not any(each.range.symbols & indices for each in band):
        new_outer, new_inner = inner.range, outer.range
    elif len(band) == 2:
        new_outer, new_inner = _transposed(outer, inner)
    else:
        raise Refusal("the bounds depend on an outer index; interchange neighbours one at a time")
    dialect = loop.dialect
    edits = dialect.set_range(outer.node, new_outer) + dialect.set_range(inner.node, new_inner)
    moved = len(band) - 1
    return Change(edits + _kept_indices(band, [], []), [moved if loop is outer else -moved])


def skew(loop: TargetLoop, index: str | None = None, factor: int = 1) -> Change:
    """The inner index gains a multiple of the outer. Iterations keep their order."""
    outer, inner = _pair(loop, index)
    if not factor:
        raise Refusal("a factor of 0 changes nothing")
    check_same_kind(outer, inner)
    if factor < 0 and inner.index.traits & ir.Trait.UNSIGNED:
        raise Refusal(f"the index '{inner.index.name}' is unsigned, so it cannot go below zero")
    if inner.index.traits & ir.Trait.TARGET:
        raise Refusal(f"the address of '{inner.index.name}' may be taken")
    inner.check_no_exit(stop=False)
    dialect, over = loop.dialect, inner.range
    inner.check_room(2 * abs(factor) * outer.extent + inner.extent - inner.reach)
    shift = Term.named(dialect.name_of(outer.index), outer.index) * factor
    outer.check_visible(shift)
    restore = dialect.assign(over.index, over.index - shift)
    return Change(
        [
            *inner.replace(inner.references(inner.index), over.index - shift),
            *dialect.set_range(
                inner.node, replace(over, start=over.start + shift, stop=over.stop + shift)
            ),
            *dialect.around(inner.node, [], restore if inner.is_live_after(inner.index) else []),
        ]
    )


def tile(loop: TargetLoop, *sizes: int) -> Change:
    """One size for each loop of the nest, from this one inward."""
    sizes = sizes or (DEFAULT_TILE,) * (2 if loop.only_child() else 1)
    if min(sizes) < 2:
        raise Refusal("a tile is at least 2 iterations long")
    band, dialect = _band(loop, len(sizes)), loop.dialect
    check_any_order(band, lambda ways: ">" in ways)
    edits, boxes = [], list[Range]()
    ends: list[tuple[str, str]] = []
    for each, size in zip(band, sizes, strict=True):
        over = each.range
        if not over.step.value:
            raise Refusal(f"the step at line {each.node.line} is not a constant")
        each.check_room(size * each.stride)
        boxes.append(box := _bounding_box(each, boxes))
        name = dialect.fresh_name(str(over.index), "tile")
        corner = Term.named(name)
        ends.append(dialect.repeat(Range(corner, box.start, box.stop, over.step * size)))
        # The last tile ends past the range, which may itself end at the largest integer.
        is_wide = (each.index.element_bytes or 4) < 8 and not each.has_known_bounds
        first, last = (dialect.widened(end) if is_wide else end for end in (over.start, over.stop))
        start = corner if box == over else dialect.extreme("max", [corner, first])
        limits = [corner + over.step * (size - 1), last]
        stop = dialect.extreme("min" if over.step.value > 0 else "max", limits)
        edits += dialect.set_range(each.node, replace(over, start=start, stop=stop))
        edits.append(dialect.scalar(name, None if is_wide else each.index))
    before, after = [end[0] for end in ends], [end[1] for end in reversed(ends)]
    return Change(_kept_indices(band, before, after) + edits)


def neighbours(loop: TargetLoop) -> list[str]:
    """The indices of the loops directly inside and directly around this one."""
    nodes = [*loop.node.children, *loop.node.enclosing_loops[-1:]]
    return list(dict.fromkeys(node.index for node in nodes if node.index))


def _pair(loop: TargetLoop, index: str | None) -> tuple[TargetLoop, TargetLoop]:
    """The outer first."""
    if index is None and not neighbours(loop):
        raise Refusal("no counted loop lies in or around this one")
    other = loop.relative(index or neighbours(loop)[0])
    if other is loop:
        raise Refusal(f"'{index}' is this loop's own index; name another loop of the nest")
    return (loop, other) if loop.node.holds(other.node) else (other, loop)


def _band(outer: TargetLoop, depth: int) -> list[TargetLoop]:
    if depth > _DEEPEST_BAND:
        raise Refusal(f"at most {_DEEPEST_BAND} loops can be reordered at once")
    band = [outer]
    while len(band) < depth:
        inner = band[-1].only_child()
        if inner is None:
            raise Refusal(
                f"the body of the loop at line {band[-1].node.line} is not one loop and "
                "nothing else; distribute may make it so"
            )
        band.append(inner)
    return band


def _kept_indices(band: Sequence[TargetLoop], before: Code, after: Code) -> list[Edit]:
    """Code around a reordered nest, which leaves the indices as the old order did."""
    outer, dialect, needs_a_trip = band[0], band[0].dialect, False
    for loop in band[1:]:
        live = outer.is_live_after(loop.index)
        bounds = ir.counter_expressions(loop.counter)[1:]
        # An unsigned `n - 1` is huge just where an outer loop to `n` does not run.
        needs_a_trip |= ir.Trait.UNSIGNED in loop.index.traits and bool(symbols_in(*bounds))
        if not live and all(is_harmless(each, outer.range.symbols) for each in bounds):
            continue
        if len(band) > 2:
            fault = "index is read after" if live else "bounds may not be defined before"
            raise Refusal(
                f"only two loops can be reordered here: at line {loop.node.line}, "
                f"the {fault} the nest"
            )
        if live:
            moving = outer.index in loop.range.symbols
            after = after + (dialect.assign(outer.range.index, outer.range.last) if moving else [])
            after += loop.final_index()
        needs_a_trip = True
    if needs_a_trip:
        opening, closing = dialect.when(outer.runs)
        before, after = [opening, *before], [*after, closing]
    return dialect.around(outer.node, before, after + outer.final_index())


def _slopes(
    loop: TargetLoop, term: Term, side: Literal["max", "min"], index: Term
) -> list[tuple[int, Term]]:
    slopes = [choice.split(index) for choice in term.choices(side)]
    if loop.index.traits & ir.Trait.UNSIGNED:
        raise Refusal(f"the index '{loop.index.name}' is unsigned, and its range follows '{index}'")
    if None in slopes or loop.range.step.value != 1:
        raise Refusal(
            f"the range at line {loop.node.line} is not linear in '{index}' with a step of 1"
        )
    return [slope for slope in slopes if slope]


def _bounding_box(loop: TargetLoop, outer: Sequence[Range]) -> Range:
    """A range that holds the loop's for all values of the outer indices."""
    box, extreme = loop.range, loop.dialect.extreme
    for around in outer:
        if box.symbols & around.index.symbols:
            if not around.step.value:
                raise Refusal(f"the step of '{around.index}' is not a constant")
            low, high = (around.start, around.stop)[:: 1 if around.step.value > 0 else -1]
            lowers = _slopes(loop, box.start, "max", around.index)
            uppers = _slopes(loop, box.stop, "min", around.index)
            start = extreme("max", [(low if a > 0 else high) * a + b for a, b in lowers])
            stop = extreme("min", [(high if a > 0 else low) * a + b for a, b in uppers])
            box = replace(box, start=start, stop=stop)
    return box


def _transposed(outer: TargetLoop, inner: TargetLoop) -> tuple[Range, Range]:
    """Solve the inner bounds for the outer index."""
    old, index, dialect = outer.range, inner.range.index, outer.dialect
    if not old.unit:
        raise Refusal(f"the inner bounds depend on '{old.index}', whose step is not 1 or -1")
    for each in (outer, inner):
        each.check_room(2 * (outer.extent + inner.extent))
    low, high = (old.start, old.stop)[:: old.step.value]
    box = _bounding_box(inner, [old])
    # Each says: factor * outer index <= limit.
    limits = [(a, index - b) for a, b in _slopes(inner, inner.range.start, "max", old.index)]
    limits += [(-a, b - index) for a, b in _slopes(inner, inner.range.stop, "min", old.index)]
    # Division rounds toward zero, which is right wherever the old bound does not win.
    lows = [low + (low * a - c - a - 1) // -a for a, c in limits if a < 0]
    highs = [high - (high * a - c + a - 1) // a for a, c in limits if a > 0]
    lows += [] if any(_is_past(each, low, box, 1) for each in lows) else [low]
    highs += [] if any(_is_past(each, high, box, -1) for each in highs) else [high]
    ends = (dialect.extreme("max", lows[::-1]), dialect.extreme("min", highs[::-1]))
    start, stop = ends[:: old.step.value]
    return box, replace(old, start=start, stop=stop)


def _is_past(limit: Term, bound: Term, over: Range, sign: int) -> bool:
    """Whether a new limit is at least as tight as an old bound, all through a range."""
    slope = ((limit - bound) * sign).split(over.index)
    if slope is None:
        return False
    least = (over.start if slope[0] > 0 else over.stop) * slope[0] + slope[1]
    return not least.parts and least.constant >= 0
