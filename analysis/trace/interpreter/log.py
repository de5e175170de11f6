"""Collects what the lanes do, and puts it into one order of execution at the end."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.arithmetic import UNKNOWN, Column, spread, take
from naraview.analysis.trace.interpreter.sorting import Touches, order_accesses
from naraview.analysis.trace.interpreter.state import Batch, State
from naraview.analysis.trace.memory import Variable
from naraview.analysis.trace.model import Event, Run, Site, TooLarge, Trace


class Moment(NamedTuple):
    """One tick of some lanes of a batch."""

    batch: Batch
    clock: Column
    lanes: Column
    site: Site
    value: Column = UNKNOWN
    """Of the index, where an iteration begins."""


class _Touch(NamedTuple):
    moment: int
    rows: Column | None
    variable: Variable
    offset: Column
    write: bool
    may: Column


class Mark(NamedTuple):
    moments: int
    touches: int
    spent: int
    strays: int


class Log:
    def __init__(self, run: Run) -> None:
        self.sizes: dict[str, int] = {}
        self.cut: set[Node] = set()
        self.presumed: set[str] = set()
        self.skimmed: set[str] = set()
        self.clipped: set[str] = set()
        self.strays = 0
        self.visits = 0
        self.lookups = 0
        self._run = run
        self._moments: list[Moment] = []
        self._touches: list[_Touch] = []
        self._spent = 0

    def tick(self, state: State, site: Site, index: Column = UNKNOWN) -> Moment:
        """Begin the next tick of the state's lanes. Accesses go to the latest one."""
        self.visits += 1
        if self.visits > self._run.most_visits:
            raise TooLarge("it takes too many steps that cannot be traced side by side")
        batch, lanes = state.batch, state.active & state.shown
        self._moments.append(Moment(batch, batch.clock, lanes, site, index))
        batch.clock = batch.clock + lanes
        return self._moments[-1]

    def amend(self, moment: Moment) -> None:
        """Say more exactly what an earlier tick was, for some of its lanes."""
        self._moments.append(moment)

    def touch(self, state: State, variable: Variable, offset: Column, write: bool) -> None:
        lanes, rows, may = state.active & state.shown, state.rows, state.may
        if lanes.ndim:
            chosen = np.flatnonzero(lanes)
            rows = chosen if rows is None else rows[chosen]
            offset, may = take(offset, chosen), take(may, chosen)
        elif not lanes:
            return
        count = state.batch.width if rows is None else len(rows)
        self.afford(count)
        self._spent += count
        self._touches.append(_Touch(len(self._moments) - 1, rows, variable, offset, write, may))

    def afford(self, accesses: float) -> None:
        """Refuse work before its arrays are made."""
        if self._spent + accesses > self._run.most_accesses:
            raise TooLarge(f"it makes more than {self._run.most_accesses:,} accesses")

    def mark(self) -> Mark:
        return Mark(len(self._moments), len(self._touches), self._spent, self.strays)

    def undo(self, mark: Mark) -> None:
        del self._moments[mark.moments :], self._touches[mark.touches :]
        self._spent, self.strays = mark.spent, mark.strays

    def finish(self, loop: Node, top: Batch) -> Trace:
        origins = {top: np.zeros(1, dtype=np.int64)}
        ticks = [_origin(moment.batch, origins) + moment.clock for moment in self._moments]
        sites = list(dict.fromkeys(moment.site for moment in self._moments))
        numbers = {site: number for number, site in enumerate(sites)}
        site = np.zeros(int(top.clock.sum()), dtype=np.int32)
        begun = defaultdict(list)
        for moment, tick in zip(self._moments, ticks, strict=True):
            lanes = moment.lanes if moment.lanes.ndim else slice(None if moment.lanes else 0)
            site[tick[lanes]] = numbers[moment.site]
            if moment.site.event is Event.ITERATION and moment.lanes.any():
                begun[moment.site.node].append(
                    (tick[lanes], spread(moment.value, len(tick))[lanes])
                )
        iterations = {node: _in_order(parts) for node, parts in begun.items()}
        ordered = order_accesses(self._resolved(ticks), loop.routine)
        return Trace(
            loop,
            *ordered,
            sites=sites,
            site=site,
            iterations=iterations,
            sizes=self.sizes,
            cut=frozenset(self.cut),
            clipped=sorted(self.clipped),
            presumed=sorted(self.presumed),
            skimmed=sorted(self.skimmed),
            strays=self.strays,
            visits=self.visits,
            lookups=self.lookups,
        )

    def _resolved(self, ticks: list[Column]) -> Iterator[Touches]:
        for moment, rows, variable, offset, write, may in self._touches:
            tick = ticks[moment] if rows is None else ticks[moment][rows]
            if len(tick):
                yield Touches.of(variable, spread(offset, len(tick)), tick, write, may)


def _origin(batch: Batch, origins: dict[Batch, Column]) -> Column:
    """The tick at which each lane's own clock is zero."""
    if batch not in origins:
        assert batch.parent is not None
        origins[batch] = _origin(batch.parent, origins)[batch.rows] + batch.start
    return origins[batch]


def _in_order(parts: list[tuple[Column, Column]]) -> tuple[Column, Column]:
    if len(parts) == 1:
        return parts[0]
    ticks, indices = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(ticks)
    return ticks[order], indices[order]
