"""A nest whose two loops both carry dependences, run by fronts of tiles that are independent."""

from dataclasses import replace
from math import sqrt

from naraview.frontends import ir
from naraview.transforms.dialect import Code
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.parallel.cost import (
    THRESHOLD,
    TooSmall,
    has_constant_range,
    most_trips,
    sweeps,
)
from naraview.transforms.parallel.directive_code import DirectiveCode, construct
from naraview.transforms.steps.legality import check_same_kind, refusal, scratch, violation
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Range, Term, is_harmless, symbols_in

_SKEWS = (0, 1, 2)
_SIDES = (4, 8, 16, 32)
_LARGEST_SIDE = 256
_ENOUGH_TILES = 20
"""Along one side of the nest."""


class Wavefront:
    def __init__(self, outer: TargetLoop) -> None:
        inner = outer.only_child()
        if inner is None or inner.report.verdict.approved or not sweeps(outer.node):
            raise Refusal("it is not a wavefront")
        self.outer, self.inner = outer, inner
        check_same_kind(outer, inner)
        bounds = ir.counter_expressions(inner.counter)[1:]
        for each in (outer, inner):
            each.check_one_build()
            each.check_no_exit()
            each.check_room(4 * (outer.reach + inner.reach + _LARGEST_SIDE))
            if not each.range.unit or each.index.traits & ir.Trait.UNSIGNED:
                raise Refusal(
                    f"the index at line {each.node.line} is unsigned, or its step is not 1 or -1"
                )
        if any(outer.analysis.ordering.may_change([outer.node], each) for each in bounds):
            raise Refusal(f"the range at line {inner.node.line} is not the same in each row")
        if not all(is_harmless(each, outer.range.symbols) for each in bounds):
            raise Refusal(
                f"the bounds at line {inner.node.line} may not be defined before the nest"
            )
        if any(
            map(
                outer.is_live_after,
                (n.counter.index.symbol for n in inner.node.loops() if n.counter),
            )
        ):
            raise Refusal("an inner index is read after the nest")
        for doubt in outer.analysis.doubts_on_threads(outer.node):
            raise Refusal(doubt.message)
        self.scratch = scratch(inner)
        self.skew = self._least_skew()

    def _least_skew(self) -> int:
        """So that no distance vector points backward along a row of tiles."""
        outer, inner, body = self.outer, self.inner, self.inner.node.children
        obstacle = violation(outer, body, body, {outer.node: "<"}, kinds=())
        for factor in () if obstacle else _SKEWS:
            ordering = outer.analysis.ordering
            if not (
                obstacle := ordering.skew_violation(outer.node, inner.node, factor, self.scratch)
            ):
                return factor
        assert obstacle is not None
        raise refusal(obstacle)

    def side(self, is_sized: bool) -> int:
        """Of a tile that repays one wait for the other threads."""
        work, routine = self.outer.analysis.work, self.outer.node.routine
        picks = (each for ref in self.inner.all_references for each in ir.operands_of(ref))
        index = self.inner.index
        if is_sized and not any(index in symbols_in(*ir.operands_of(each)) for each in picks):
            raise TooSmall  # no element waits for its neighbour, so whole rows run as vector code
        cost = sum(work.cost(each, routine) for each in self.inner.statement.body)
        side = next((n for n in _SIDES if n >= sqrt(THRESHOLD / max(cost, 1))), _SIDES[-1])
        for each in (self.outer.statement, self.inner.statement):
            if has_constant_range(each) and work.trips(each) < 3 * side:
                if is_sized:
                    raise TooSmall
                side = _SIDES[0]
        trips = min(
            most_trips(each) or work.trips(each.statement) for each in (self.outer, self.inner)
        )
        while side < _LARGEST_SIDE and trips >= 2 * side * _ENOUGH_TILES:
            side *= 2  # long rows of a tile stream through the caches
        return side

    def written(
        self, code: DirectiveCode, names: list[str], side: int, is_sized: bool
    ) -> list[Edit]:
        """Tile (band, column) lies in front `lag*band + column`."""
        outer, inner, dialect, lag = self.outer, self.inner, self.outer.dialect, self.skew + 1
        rows, columns = outer.range, inner.range
        front, band = map(Term.named, names)
        last_band = (rows.trips - 1) // side
        last_column = (columns.trips - 1 + self.skew * (side - 1)) // side
        first = dialect.extreme("max", [Term(0), (front - last_column + self.skew) // lag])
        fronts = dialect.repeat(Range(front, Term(0), last_band * lag + last_column))
        bands = dialect.repeat(
            Range(band, first, dialect.extreme("min", [last_band, front // lag]))
        )
        row = (rows.index - rows.start) * rows.step - band * side
        corner = (front - band * lag) * side - row * self.skew
        outer.check_visible(front, band)
        edits = [*code.edits, *(dialect.scalar(name, outer.index) for name in names)]
        edits += dialect.set_range(outer.node, _tile(outer, band * side, side, is_cut=False))
        edits += dialect.set_range(inner.node, _tile(inner, corner, side, is_cut=bool(self.skew)))
        clauses = replace(code.clauses, conditions=list(code.clauses.conditions))
        if not outer.declares(outer.index):
            clauses.private = [dialect.name_of(outer.index), *clauses.private]
        for each in (outer, inner) if is_sized else ():
            if not has_constant_range(each.statement):
                clauses.conditions.append(dialect.compare(each.range.trips, ">", Term(2 * side)))
        clauses.conditions = list(dict.fromkeys(clauses.conditions))
        dialect.check_directive(clauses)
        opening, closing = construct(
            outer, "parallel do", clauses.listed(dialect.all_of, dialect.keyword)
        )
        before: Code = [*code.before, fronts[0], *opening, bands[0]]
        after = [bands[1], *closing, fronts[1], *outer.final_index(), *code.after]
        return edits + dialect.around(outer.node, before, after)


def _tile(loop: TargetLoop, skipped: Term, side: int, is_cut: bool) -> Range:
    """So many iterations, after those that are skipped, which may be fewer than none."""
    over, extreme = loop.range, loop.dialect.extreme
    is_rising = over.step.value == 1
    start = over.start + skipped * over.step
    stop = extreme("min" if is_rising else "max", [start + over.step * (side - 1), over.stop])
    if is_cut:
        start = extreme("max" if is_rising else "min", [start, over.start])
    return replace(over, start=start, stop=stop)
