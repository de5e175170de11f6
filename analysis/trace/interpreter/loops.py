"""Runs loops: all iterations side by side where that is exact, and else one after another."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import count
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.arithmetic import (
    NO,
    ONE,
    UNKNOWN,
    YES,
    ZERO,
    Column,
    choose,
    same,
    spread,
    take,
    uniform,
)
from naraview.analysis.trace.def_use import Survey
from naraview.analysis.trace.interpreter import carried
from naraview.analysis.trace.interpreter.expressions import TRACKED, Evaluator
from naraview.analysis.trace.interpreter.log import Log, Moment
from naraview.analysis.trace.interpreter.state import Batch, Slot, State, merge, unroll
from naraview.analysis.trace.memory import Variable
from naraview.analysis.trace.model import (
    CUT_TRIPS,
    FOCUS_TRIPS,
    LONG_LOOP,
    Event,
    Run,
    Site,
    TooLarge,
)
from naraview.frontends import ir

Exits = dict[int, State]
"""The states that leave by each of a node's edges; from a level, by each edge of its loop."""
NEXT = -1
"""From a level: on to the next iteration, or back to the caller."""

GUESSED_TRIPS = 3
"""How many iterations stand for a number that depends on data. The focused loop gets one more."""
_PASSES = 4


class _Range(NamedTuple):
    start: Column
    step: Column
    trips: Column
    """Those to run, which may be fewer than the loop has. NaN where data decides."""
    hidden: Column
    """How many of them lie before the window."""
    cut: Column
    """Where the loop has more."""
    keep: tuple[int, ...] = ()
    """If there are any, only the first few iterations and those with these indices are shown."""
    few: int = 0

    def shows(self, number: Column, index: Column, hidden: Column) -> Column:
        if self.keep:
            return np.asarray((number < self.few) | np.isin(index, self.keep))
        return np.asarray(number >= hidden)


@dataclass
class LoopRunner(ABC):
    focus: Node
    run: Run
    survey: Survey
    log: Log
    evaluator: Evaluator
    _stepwise: set[Node] = field(default_factory=set)

    @abstractmethod
    def level(self, level: Node, state: State, entries: list[Node]) -> Exits: ...

    @abstractmethod
    def make_calls(self, node: Node, state: State) -> State: ...

    def begin(
        self, node: Node, state: State, event: Event = Event.STATEMENT, index: Column = UNKNOWN
    ) -> Moment:
        site = Site(Event.CONTINUED, state.calls[0], node) if state.calls else Site(event, node)
        return self.log.tick(state, site, index)

    def slots(self, symbols: set[ir.Symbol], state: State) -> set[Variable]:
        """The integers and logicals among some names."""
        found = (self.evaluator.slot(s, state) for s in symbols if s.type in TRACKED)
        return {slot for slot in found if slot is not None}

    def run_loop(self, loop: Node, state: State) -> Exits:
        self.begin(loop, state)
        if loop.counter is None:
            return self._leave(state, self._in_turn(loop, state, None))
        # The focused loop's bounds are read before any iteration, so they carry nothing.
        header = replace(state, shown=NO) if loop is self.focus else state
        state = replace(self.make_calls(loop, header), shown=state.shown)
        for bound in loop.expressions[1:]:
            self.evaluator.read(bound, header)
        span = self._range(loop, loop.counter, state)
        exits = self._try_at_once(loop, state, span) or self._in_turn(loop, state, span)
        if 0 in exits:
            start, step, trips = self.evaluator.range_of(loop.counter, state)
            ended = exits[0].forget(self._assigned(loop, state), span.cut)
            exits[0] = self._with_index(loop, ended, start + trips * step)
        return self._leave(state, exits)

    def _range(self, loop: Node, counter: ir.Counter, state: State) -> _Range:
        run = self.run
        start, step, all_trips = self.evaluator.range_of(counter, state)
        trips = all_trips = choose(state.active, all_trips, ZERO)
        hidden, keep = ZERO, tuple[int, ...]()
        most = self._cut_length(loop)
        if loop in run.window:
            ends = [(end - start) / step for end in run.window[loop]]
            trips = np.clip(np.floor(np.maximum(*ends)) + 1, 0, trips)
            hidden = np.nan_to_num(np.clip(np.ceil(np.minimum(*ends)), 0, trips))
            if not self._carried(loop, state):
                start, trips, hidden = start + hidden * step, trips - hidden, ZERO
        elif (run.cut is None or loop in run.cut) and (
            trips > (most if run.brief else LONG_LOOP)
        ).any():
            last = reduce(np.fmax, ((at - start) / step for at in run.keep.get(loop, ())), ZERO)
            keep = run.keep[loop] if (last >= most).any() else ()
            trips = np.minimum(trips, np.maximum(np.floor(last) + 1, most))
            self.log.cut.add(loop)
        return _Range(start, step, trips, hidden, trips < all_trips, keep, most // 2)

    def _cut_length(self, loop: Node) -> int:
        most = self.run.brief or CUT_TRIPS
        return max(most, FOCUS_TRIPS) if loop is self.focus else most

    def _try_at_once(self, loop: Node, state: State, span: _Range) -> Exits | None:
        """Guess what each iteration starts with, run them all, and see whether the guess held."""
        if loop in self._stepwise or np.isnan(span.trips).any():
            return None
        log = self.log
        mark = log.mark()
        try:
            after = self._at_once(loop, state, span)
        except TooLarge:
            if len(loop.edges) == 1:
                raise
            after = None  # an early exit may keep it small
        if after is None:
            log.undo(mark)
            self._stepwise.add(loop)
        return after

    def _at_once(self, loop: Node, state: State, span: _Range) -> Exits | None:
        log = self.log
        trips = spread(span.trips, state.width)
        log.afford(trips.sum() * self.survey.references_in(loop))
        if not trips.any():
            return {0: state}
        lanes = carried.Segments(trips.astype(np.int64))
        rows, number = unroll(lanes.counts)
        index = take(span.start, rows) + number * take(span.step, rows)
        first = self._with_index(loop, replace(state.take(rows), rows=None), index)
        if span.keep or span.hidden.any():
            shown = span.shows(number, index, take(span.hidden, rows))
            first = replace(first, shown=first.shown & shown)
        assigned, moving = self._assigned(loop, state), self._carried(loop, state)
        counting = self.slots(self.survey.effects(loop).counting, state)
        before = {slot: state.values.get(slot, UNKNOWN) for slot in assigned}
        guess: dict[Slot, Column] = {slot: take(before[slot], rows) for slot in moving}
        first = first.assign(dict.fromkeys(assigned - moving, carried.UNSET))
        mark, late = log.mark(), NO
        for _ in range(_PASSES):
            log.undo(mark)
            batch = Batch(len(rows), state.batch, rows)
            top = replace(first, batch=batch, doubt=first.doubt | late).assign(guess)
            self.begin(loop, top, Event.ITERATION, index)
            exits = self.level(loop, top, loop.entries[:1])
            onward = exits.pop(NEXT, None)
            if onward is None or not onward.active.all():
                return None
            ends = {slot: onward.values.get(slot, UNKNOWN) for slot in assigned}
            guessed, late = late, NO
            if exits and loop is not self.focus:
                late = lanes.after(reduce(np.logical_or, (one.active for one in exits.values())))
            held = (same(guess[s], lanes.shifted(ends[s], before[s])).all() for s in moving)
            if all(held) and (guessed == late).all():
                lanes.join_clocks(batch, state.batch)
                finals: dict[Slot, Column] = {s: lanes.final(ends[s], before[s]) for s in assigned}
                early = self._with_index(loop, state.forget(assigned), UNKNOWN)
                ways = {
                    way: replace(early, weight=lanes.any(one.active) * 1.0)
                    for way, one in exits.items()
                }
                return ways | {0: state.entering().assign(finals)}
            for slot in moving:
                improve = lanes.summed if slot in counting else lanes.handed_on
                guess[slot] = improve(guess[slot], ends[slot], before[slot])
        return None

    def _in_turn(self, loop: Node, state: State, span: _Range | None) -> Exits:
        """Iteration by iteration, with the lanes of the loops around it in step."""
        exits: Exits = {}
        running, guessed = state.entering(), ZERO
        focused = loop is self.focus
        for number in count():
            stay, leave = self._test(loop, running, span, number)
            ways = self.level(loop, _afresh(stay, focused), _entries(loop, number)) if stay else {}
            for way, leaving in [(0, leave), *ways.items()]:
                if leaving and way != NEXT:
                    exits[way] = merge(exits.get(way), leaving)
            if stay is None or NEXT not in ways:
                break
            running = replace(ways[NEXT], shown=state.shown)
            if span is None or np.isnan(span.trips).any():
                endless = np.isnan(span.trips) if span else YES
                guessed = guessed + (endless & (stay.weight * running.weight < 1))
            enough = (guessed >= GUESSED_TRIPS + focused) | self._is_cut(loop, span, number + 1)
            rest, stopped = _afresh(running, focused).split([~enough, enough])
            if stopped:
                stopped = stopped.forget(self._assigned(loop, state))
                for way in [*exits] or range(len(loop.edges)):
                    exits[way] = merge(exits.get(way), stopped)
            if rest is None:
                break
            running = rest
        return exits

    def _test(
        self, loop: Node, state: State, span: _Range | None, number: int
    ) -> list[State | None]:
        """The lanes that begin one more iteration, and those that do not."""
        if span is not None:
            stay, leave = state.split([~(span.trips <= number), ~(span.trips > number)])
            if stay:
                index = span.start + number * span.step
                stay = self._with_index(loop, stay, index)
                shown = span.shows(uniform(number), index, span.hidden)
                stay = replace(stay, shown=stay.shown & shown)
                self.begin(loop, stay, Event.ITERATION, index)
            return [stay, leave]
        moment = self.begin(loop, state, Event.CONTINUED)
        holds = ONE
        for condition in loop.expressions:
            state = self.make_calls(loop, state)
            self.evaluator.read(condition, state)
            holds = self.evaluator.value(condition, state)
        stay, leave = state.split([holds != 0, ~(np.abs(holds) > 0)])
        if stay and not state.calls:
            lanes, site = moment.lanes & stay.active, Site(Event.ITERATION, loop)
            self.log.amend(moment._replace(lanes=lanes, site=site, value=uniform(number + 1)))
        return [stay, leave]

    def _is_cut(self, loop: Node, span: _Range | None, done: int) -> bool:
        """Whether a loop without a counter has run as far as it is wanted."""
        run = self.run
        if span is not None or not (run.cut is None or loop in run.cut):
            return False
        if done >= (LONG_LOOP if run.cut is None else self._cut_length(loop)):
            self.log.cut.add(loop)
            return True
        return False

    def _leave(self, state: State, exits: Exits) -> Exits:
        """Share the weight that entered a loop among the ways out of it."""
        shares = state.split([leaving.active for leaving in exits.values()])
        return {
            way: replace(share, values=leaving.values)
            for (way, leaving), share in zip(exits.items(), shares, strict=True)
            if share
        }

    def _assigned(self, loop: Node, state: State) -> set[Variable]:
        return self.slots(self.survey.effects(loop).assigned, state)

    def _carried(self, loop: Node, state: State) -> set[Variable]:
        exposed = self.slots(self.survey.effects(loop).exposed, state)
        return exposed & self._assigned(loop, state)

    def _with_index(self, loop: Node, state: State, value: Column) -> State:
        assert loop.counter is not None
        slot = self.evaluator.slot(loop.counter.index.symbol, state)
        return state.assign({slot: value}) if slot else state


def _afresh(state: State, focused: bool) -> State:
    """The top of an iteration. Those of the focused loop are drawn as if each is reached."""
    return replace(state.entering(), doubt=NO) if focused else state.entering()


def _entries(loop: Node, number: int) -> list[Node]:
    """Jumps may enter a loop of jumps at several places, but it repeats from one."""
    return loop.entries if number == 0 and loop.statement is None else loop.entries[:1]
