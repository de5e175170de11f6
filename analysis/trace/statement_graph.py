"""The dependence graph of a loop's statements, from a trace, the verdict and the control flow."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import End, Node
from naraview.analysis.trace.arithmetic import Column
from naraview.analysis.trace.dependences import FLOW, KINDS, Pairs, dependences_of, write_before
from naraview.analysis.trace.model import Trace
from naraview.analysis.verdict import LoopReport

_MOST_PASSED_OVER = 8
"""Writes that only may happen, behind which a read still looks for one that does."""


class Arc(NamedTuple):
    source: Node
    sink: Node
    kind: str
    """`flow`, `anti`, `output` or `control`."""
    variable: str = ""
    carried: bool = False
    may: bool = False
    """The elements are unknown."""


class StatementGraph:
    """The reuse of a temporary is left out, unless the verdict names it."""

    def __init__(self, trace: Trace, report: LoopReport) -> None:
        self.loop = trace.loop
        nodes = {node.id: node for node in self.loop.walk()}
        judged = [
            Arc(nodes[d.source.htg], nodes[d.sink.htg], d.kind, d.variable, True, d.witness is None)
            for d in report.dependences
            if d.source.htg in nodes and d.sink.htg in nodes
        ]
        standing = {one.variable for one in report.dependences if not one.removable}
        self.removable = {one.variable for one in report.dependences} - standing
        """The variables whose carried dependences have a remedy."""
        traced = [
            arc
            for arc in _data_arcs(trace)
            if not (arc.carried and (arc.variable in self.removable or report.verdict.approved))
        ]
        arcs = {arc[:5]: arc for arc in (*traced, *judged, *_control_arcs(self.loop))}
        self.arcs = list(arcs.values())

    @cached_property
    def binding(self) -> list[Arc]:
        """Those that no remedy removes."""
        return [arc for arc in self.arcs if not (arc.carried and arc.variable in self.removable)]

    @cached_property
    def on_cycles(self) -> set[Node]:
        """The statements of each cycle that takes in a carried dependence."""
        onward, back = defaultdict(list), defaultdict(list)
        for arc in self.binding:
            onward[arc.source].append(arc.sink)
            back[arc.sink].append(arc.source)
        found: set[Node] = set()
        for arc in self.binding:
            if arc.carried and arc.sink not in found:
                members = _reached(arc.sink, onward) & _reached(arc.sink, back)
                found |= members if arc.source in members else set()
        return found

    def cycle_through(self, closing: Arc) -> list[Arc]:
        """The shortest, of values and tests within an iteration if there is one. Empty if none."""
        within = [arc for arc in self.binding if not arc.carried]
        for arcs in (
            [arc for arc in within if arc.kind == "flow"],
            [arc for arc in within if arc.kind in ("flow", "control")],
            within,
            self.binding,
        ):
            leaving = defaultdict(list)
            for arc in arcs:
                leaving[arc.source].append(arc)
            routes, pending = {closing.sink: [closing]}, [closing.sink]
            for node in pending:
                if node is closing.source:
                    return routes[node]
                for arc in leaving[node]:
                    if arc.sink not in routes:
                        routes[arc.sink] = [*routes[node], arc]
                        pending.append(arc.sink)
        return []


def _reached(start: Node, neighbours: dict[Node, list[Node]]) -> set[Node]:
    found, pending = {start}, [start]
    while pending:
        fresh = set(neighbours[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found


def _data_arcs(trace: Trace) -> Iterator[Arc]:
    if trace.loop not in trace.iterations:
        return
    accesses = trace.accesses
    owner = trace.elements.variable[accesses.target]
    is_array = np.array([bool(one.axes) for one in trace.variables], dtype=bool)
    pairs = dependences_of(accesses)
    found = [pairs.take((pairs.kind == FLOW) | is_array[owner[pairs.sink]])]
    flows = pairs.take(pairs.kind == FLOW)
    for _ in range(_MOST_PASSED_OVER):
        flows = flows.take(accesses.may[flows.source])
        flows = flows._replace(source=write_before(accesses, flows.source))
        flows = flows.take(flows.source >= 0)
        # Which branches go together is unknown here, so only the verdict may call these carried.
        source, sink = (trace.iteration_at(trace.loop, accesses.tick[end]) for end in flows[:2])
        found.append(flows := flows.take(source == sink))
    source, sink, kind = (np.concatenate(column) for column in zip(*found, strict=True))
    yield from _arcs(trace, Pairs(accesses.tick[source], accesses.tick[sink], kind), owner[sink])
    yield from _vague_arcs(trace, owner)


def _vague_arcs(trace: Trace, owner: Column) -> Iterator[Arc]:
    """Within an iteration, a write reaches each later read if either's element is unknown."""
    sides = ((trace.accesses, owner), (trace.vague, trace.vague.target))
    for number in np.unique(trace.vague.target).tolist():
        uses = sorted(
            {
                (trace.sites[site].node.id, write, accesses is trace.vague, site)
                for accesses, variable in sides
                for site, write in zip(
                    trace.site[accesses.tick[variable == number]].tolist(),
                    accesses.write[variable == number].tolist(),
                    strict=True,
                )
            }
        )
        distinct = {use[:3]: trace.sites[use[3]].node for use in uses}
        for (first, writes, is_vague), source in distinct.items():
            for (second, overwrites, is_also), sink in distinct.items():
                if first < second and writes and not overwrites and (is_vague or is_also):
                    yield Arc(source, sink, "flow", trace.variables[number].name, may=True)


def _arcs(trace: Trace, ticks: Pairs, variable: Column) -> Iterator[Arc]:
    earlier, later = (trace.iteration_at(trace.loop, end) for end in ticks[:2])
    columns = [
        trace.site[ticks.source],
        trace.site[ticks.sink],
        ticks.kind,
        variable,
        earlier != later,
    ]
    for source, sink, kind, number, carried in np.unique(np.column_stack(columns), axis=0).tolist():
        ends = trace.sites[source].node, trace.sites[sink].node
        if carried or ends[0] is not ends[1]:
            yield Arc(*ends, KINDS[kind], trace.variables[number].name, bool(carried))


def _control_arcs(top: Node) -> Iterator[Arc]:
    """From each test to what it decides, and from each way out to the next iteration."""
    for level in top.loops():
        after: dict[Node, set[Node]] = {}
        for node in reversed(level.children):
            ways = [
                {edge.target, *after[edge.target]} if isinstance(edge.target, Node) else set()
                for edge in node.edges
            ]
            after[node] = set.intersection(*ways) if ways else set()
            for decided in sorted(set().union(*ways) - after[node], key=lambda one: one.id):
                yield Arc(node, decided, "control")
            if level is top and any(edge.target in (End.OUT, End.STOP) for edge in node.edges):
                yield Arc(node, top, "control", carried=True)
        for entry in level.entries[:1]:
            for node in sorted({entry, *after[entry]}, key=lambda one: one.id):
                yield Arc(level, node, "control")
