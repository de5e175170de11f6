"""The cubes and bars of a trace. Both name accesses by their position in it."""

from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.arithmetic import Column
from naraview.analysis.trace.model import Accesses, Event, Site, Trace

CUBE_KINDS = ("read", "write", "both")
BAR_KINDS = ("lifetime", "anti", "output")
_READS, _WRITES, _SURELY = 1, 2, 4


class Cubes(NamedTuple):
    access: Column
    """The one that stands for each: its last write, or else its first read."""
    kind: Column
    """A position in `CUBE_KINDS`."""
    may: Column


class Bars(NamedTuple):
    source: Column
    sink: Column
    kind: Column
    """A position in `BAR_KINDS`."""

    def take(self, rows: Column) -> "Bars":
        return Bars(self.source[rows], self.sink[rows], self.kind[rows])


def cubes_of(accesses: Accesses, step: Column, cell: Column | None = None) -> Cubes:
    """One for each target and step, or for each cell and step where targets share cells."""
    flags = accesses.write.view(np.uint8) + np.uint8(_READS)
    flags |= (~accesses.may).view(np.uint8) * np.uint8(_SURELY)
    place = accesses.target
    number: Column = np.arange(len(step), dtype=np.int32)
    if cell is not None:
        number = np.argsort(cell[place].astype(np.int64) << 32 | step, kind="stable")
        place, step, flags = cell[place[number]], step[number], flags[number]
    starts = np.flatnonzero(_changes(place) | _changes(step))
    if not len(starts):
        return Cubes(starts, starts, starts > 0)
    seen = np.bitwise_or.reduceat(flags, starts)
    chosen = number[starts]
    writes = np.flatnonzero(flags & _WRITES)
    chosen[np.searchsorted(starts, writes, side="right") - 1] = number[writes]
    return Cubes(chosen, (seen & (_READS | _WRITES)) - np.uint8(1), seen < _SURELY)


def bars_of(accesses: Accesses, step: Column) -> Bars:
    """Those of some length. Each is found from the write at one of its ends."""
    starts = np.append(np.flatnonzero(_changes(accesses.target)), len(step))
    writes = np.flatnonzero(accesses.write)
    element = accesses.target[writes]
    first, end = starts[element], starts[element + 1]
    last_read = np.minimum(np.append(writes[1:], len(step)), end) - 1
    before = np.where(_changes(element), first, writes - 1)
    overwrites = accesses.write[before]
    kinds = np.concatenate([np.zeros(len(writes), np.uint8), overwrites + np.uint8(1)])
    bars = Bars(np.concatenate([writes, before]), np.concatenate([last_read, writes]), kinds)
    return bars.take(step[bars.source] < step[bars.sink])


def distinct_bars(
    bars: Bars, rows: Column, accesses: Accesses, step: Column, cell: Column
) -> Column:
    """Of these rows, one for each set of bars that coincide because their targets share a cell."""
    source, sink = bars.source[rows], bars.sink[rows]
    keys = (step[source], step[sink], bars.kind[rows], cell[accesses.target[sink]])
    order = np.lexsort((accesses.may[source] | accesses.may[sink], *keys))
    return np.asarray(rows[order[np.any([_changes(key[order]) for key in keys], axis=0)]])


def carried_by(loop: Node, trace: Trace, bars: Bars) -> Column:
    """Which bars join two iterations of one run of a loop, or else two of its threads."""
    if loop not in trace.iterations:
        return np.zeros(len(bars.kind), dtype=bool)
    source, sink = trace.accesses.tick[bars.source], trace.accesses.tick[bars.sink]
    earlier, later = trace.iteration_at(loop, source), trace.iteration_at(loop, sink)
    if loop is trace.loop and trace.threads is not None:
        earlier, later = trace.threads[earlier], trace.threads[later]
    carried = earlier != later
    if loop is not trace.loop:
        inside = np.array([is_inside(site, loop) for site in trace.sites])[trace.site]
        run = np.cumsum(~inside)
        carried &= inside[source] & (run[source] == run[sink])
    return np.asarray(carried)


def is_inside(site: Site, loop: Node) -> bool:
    if site.node is loop:
        return site.event is Event.ITERATION or (site.event is Event.CONTINUED and not loop.counter)
    return loop.holds(site.node)


def _changes(column: Column) -> Column:
    """True at the first item, and wherever an item differs from the one before it."""
    changes = np.ones(len(column), dtype=bool)
    np.not_equal(column[1:], column[:-1], out=changes[1:])
    return changes
