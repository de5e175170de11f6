"""The accesses that a run logged, as a trace for the views."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.observed.model import ENTRY, ITERATION, READ, WRITE, Picture, Seen, Storage
from naraview.analysis.program import Analysis
from naraview.analysis.trace.interpreter.sorting import Touches, order_accesses
from naraview.analysis.trace.memory import Axis, Variable, fastest_first
from naraview.analysis.trace.model import Event, Site, Trace
from naraview.frontends import ir

USUAL_TRIPS, USUAL_INNER_TRIPS = 8, 5
_WIDEST_AXIS = 32
"""Of a longer one, only the part that is touched is drawn."""
Row = tuple[int, int, int, int]
Windows = Mapping[Node, tuple[float, float]]


class ObservedTrace(NamedTuple):
    trace: Trace
    values: dict[str, int]
    """Of integers, on entry to the loop."""


def observed_trace(analysis: Analysis, loop: Node, windows: Windows) -> ObservedTrace | None:
    """The first iterations and those of the first dependence, or those in the `windows`."""
    evidence = analysis.observed
    picture, watch = (evidence.picture(loop), evidence.watch(loop)) if evidence else (None, None)
    if not (picture and watch):
        return None
    nodes = list(loop.walk())
    seen = next((each for each in watch.dependences[:1] if each.entry == picture.entry), None)
    cut = {nodes[at] for at in picture.cut}
    rows = list(_chosen(picture, nodes, windows, seen, cut))
    if not any(what >= READ for what, *_ in rows):
        return None
    variables = [_variable(storage, loop) for storage in picture.variables]
    sites, site = {Site(Event.STATEMENT, loop): 0}, [0]
    begun = defaultdict[Node, list[tuple[int, int]]](list)
    touches = defaultdict[tuple[int, bool], list[tuple[int, int]]](list)
    last = (ENTRY, 0)
    for what, at, number, value in rows:
        is_same = what >= READ and last[0] >= READ and last[1] == at
        if not is_same or (last[0] == WRITE and what == READ):
            event = Event.CONTINUED if is_same else Event.STATEMENT
            own = Site(Event.ITERATION if what == ITERATION else event, nodes[at])
            site.append(sites.setdefault(own, len(sites)))
        if what == ITERATION:
            begun[nodes[at]].append((len(site) - 1, value))
        elif what != ENTRY:
            touches[number, what == WRITE].append((value, len(site) - 1))
        last = (what, at)
    parts = (
        Touches.of(variables[number], offset.astype(float), tick, is_write, np.asarray(False))
        for (number, is_write), pairs in sorted(touches.items())
        for offset, tick in [np.array(pairs).T]
    )
    iterations = {
        node: (tick, index.astype(float) if node.counter else np.full(len(tick), np.nan))
        for node, pairs in begun.items()
        for tick, index in [np.array(pairs).T]
    }
    trace = Trace(
        loop,
        *order_accesses(parts, loop.routine),
        sites=list(sites),
        site=np.array(site, dtype=np.int32),
        iterations=iterations,
        sizes={},
        cut=frozenset(cut),
        clipped=[],
        presumed=[],
        skimmed=[],
        strays=0,
        visits=len(site),
        lookups=0,
        entry=picture.entry,
    )
    return ObservedTrace(trace, dict(picture.values))


def _chosen(
    picture: Picture, nodes: Sequence[Node], windows: Windows, seen: Seen | None, cut: set[Node]
) -> Iterator[Row]:
    """Adds to `cut` the loops of which it leaves iterations out."""
    trips, hidden = defaultdict[Node, int](int), set[Node]()
    witness = seen.iterations if seen else ()
    for row in picture.events:
        what, node, value = row[0], nodes[row[1]], row[3]
        if what == ENTRY:
            trips[node] = 0
        elif what == ITERATION:
            trips[node] += 1
            is_shown = trips[node] <= (USUAL_TRIPS if node is nodes[0] else USUAL_INNER_TRIPS)
            is_shown |= node is nodes[0] and trips[node] in witness
            if node in windows:
                is_shown = windows[node][0] <= value <= windows[node][1]
            hidden = hidden - {node} if is_shown else hidden | {node}
            cut |= hidden
        if hidden.isdisjoint([*node.enclosing_loops, *[node] * (what == ITERATION)]):
            yield row
    if seen and nodes[0] not in windows:
        yield from _late_witness(picture, seen, trips[nodes[0]], nodes[0])
        cut.update([nodes[0]] * (seen.iterations[1] > trips[nodes[0]]))


def _late_witness(picture: Picture, seen: Seen, logged: int, loop: Node) -> Iterator[Row]:
    """Of an iteration after those that were logged, only the one access is known."""
    names = [storage.name for storage in picture.variables]
    if seen.variable not in names:
        return
    number = names.index(seen.variable)
    axes = _variable(picture.variables[number], loop).axes
    if len(axes) == len(seen.element):
        offset = sum((s - a.lower) * a.stride for s, a in zip(seen.element, axes, strict=True))
        actions = (READ if seen.kind == "anti" else WRITE, READ if seen.kind == "flow" else WRITE)
        for end in (each for each in (0, 1) if seen.iterations[each] > logged):
            yield ITERATION, 0, 0, seen.indices[end]
            yield actions[end], seen.statements[end], number, offset


def _variable(storage: Storage, loop: Node) -> Variable:
    """Its symbol shares no storage: the run has given each address one name."""
    dimensions = (ir.Dimension(None, None),) * len(storage.axes)
    symbol = ir.Symbol(
        storage.name, owner=loop.routine.key, dimensions=dimensions, declared=loop.span
    )
    axes, stride = [], 1
    for lower, extent in storage.axes:
        axes.append(Axis(lower, extent if 0 < extent <= _WIDEST_AXIS else None, stride))
        stride *= extent or 1
    return Variable(storage.name, symbol, tuple(fastest_first(symbol, axes)), stride)
