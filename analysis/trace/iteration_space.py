"""The iterations of a traced nest, which must wait for which, and the shortest schedule."""

from collections.abc import Collection
from typing import NamedTuple
from zlib import crc32

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.arithmetic import Column
from naraview.analysis.trace.cubes import is_inside
from naraview.analysis.trace.dependences import FLOW, KINDS, Pairs, dependences_of
from naraview.analysis.trace.model import Event, Trace


class IterationSpace(NamedTuple):
    """A point is an iteration of the innermost loop. Points are numbered as they run."""

    indices: Column
    """A row for each point, and a column for each loop."""
    arrows: Pairs
    """Between points, once for each pair and kind."""
    variable: Column
    """Of each arrow: a position in the trace's variables."""
    may: Column
    step: Column
    """The earliest at which each point can run, from 0."""
    critical_path: list[int]
    indirect: bool
    """Whether statements outside the innermost loop pass a dependence on from point to point."""
    key: Column
    """The same for a point before and after a transformation; -1 if it writes no array."""


def iteration_space(
    trace: Trace, loops: list[Node], renamed: Collection[str] = ()
) -> IterationSpace:
    """`loops` lie one inside the other. Only the flows of `renamed` variables count."""
    starts, accesses = trace.iterations[loops[-1]][0], trace.accesses
    count = len(starts)
    inside = np.array([is_inside(site, loops[-1]) for site in trace.sites])[trace.site]
    begins = np.array([site.event is not Event.CONTINUED for site in trace.sites])[trace.site]
    # Each run of a statement outside the innermost loop is a task too, which takes no time.
    point = trace.iteration_at(loops[-1], accesses.tick)
    task = np.where(inside[accesses.tick], point, count + np.cumsum(begins)[accesses.tick])
    pairs = dependences_of(accesses)
    owner = trace.elements.variable[accesses.target]
    is_renamed = np.array([one.name in renamed for one in trace.variables], dtype=bool)
    counts = (pairs.kind == FLOW) | ~is_renamed[owner[pairs.sink]]
    pairs = pairs.take(counts & (task[pairs.source] != task[pairs.sink]))
    may = accesses.may[pairs.source] | accesses.may[pairs.sink]
    source, sink = task[pairs.source].astype(np.int64), task[pairs.sink].astype(np.int64)
    code = (source * (task.max(initial=0) + 1) + sink) * len(KINDS) + pairs.kind
    order = np.lexsort((may, code))
    rows = order[np.diff(code[order], prepend=-1) != 0]
    rows = rows[np.argsort(accesses.tick[pairs.sink[rows]], kind="stable")]
    step, path, indirect = _schedule(count, source[rows], sink[rows])
    rows = rows[(source[rows] < count) & (sink[rows] < count)]
    return IterationSpace(
        np.column_stack([_indices(trace, loop, starts) for loop in loops]),
        Pairs(source[rows], sink[rows], pairs.kind[rows]),
        owner[pairs.sink[rows]],
        may[rows],
        step,
        path,
        indirect,
        _keys(trace, task, count),
    )


def _indices(trace: Trace, loop: Node, ticks: Column) -> Column:
    """Where data decides an index, the iterations of each run are counted from 1."""
    starts, values = trace.iterations[loop]
    if np.isnan(values).any():
        run = np.searchsorted(trace.runs_of(loop), starts)
        values = np.arange(len(starts)) - np.searchsorted(run, run) + 1
    return np.asarray(values[trace.iteration_at(loop, ticks)], dtype=np.int64)


def _schedule(count: int, sources: Column, sinks: Column) -> tuple[Column, list[int], bool]:
    """Tasks below `count` are points. The edges come in the order in which their sinks run."""
    ready: dict[int, int] = {}
    waits_for: dict[int, int] = {}
    indirect = False
    for source, sink in zip(sources.tolist(), sinks.tolist(), strict=True):
        done = ready.get(source, 0) + (source < count)
        indirect |= source >= count and sink < count and done > 0
        if done > ready.get(sink, 0):
            ready[sink], waits_for[sink] = done, source
    step = np.array([ready.get(point, 0) for point in range(count)], dtype=np.int64)
    path = [int(step.argmax())]
    while path[-1] in waits_for:
        path.append(waits_for[path[-1]])
    return step, [task for task in reversed(path) if task < count], indirect


def _keys(trace: Trace, task: Column, count: int) -> Column:
    """A legal transformation keeps the order of the writes to one element, so these name points."""
    accesses, elements = trace.accesses, trace.elements
    writes = np.flatnonzero(accesses.write)
    target = accesses.target[writes]
    turn = np.arange(len(writes)) - np.searchsorted(target, target)
    names = np.array([crc32(ascii(one.name).encode()) for one in trace.variables], dtype=np.int64)
    is_array = np.array([bool(one.axes) for one in trace.variables], dtype=bool)
    owner = elements.variable[target]
    code = ((elements.offset[target] * 1_000_003 + turn) * 1_000_003 + names[owner]) % (2**31 - 1)
    own = is_array[owner] & (task[writes] < count)
    keys = np.full(count, -1, dtype=np.int64)
    np.maximum.at(keys, task[writes][own], code[own])
    return keys
