"""The data flow of a clause: its goals and variables, from producers to consumers."""

from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

import networkx as nx

from naraview.analysis.fleng.mode_graph import OUT, UNKNOWN
from naraview.analysis.fleng.modes import HEAD, Modes
from naraview.frontends.fleng.program import Clause
from naraview.frontends.fleng.terms import variables

Item = int | str
"""A goal, by its index in the body, or a variable, by its name."""


@dataclass(frozen=True, eq=False)
class Flow:
    clause: Clause
    graph: "nx.DiGraph[Item]"
    """Its items are in written order. A variable of unknown mode is not among them."""
    inputs: frozenset[str]
    outputs: frozenset[str]
    unknown: frozenset[str]
    streams: frozenset[str]
    """Variables that hold lists or structures, which are read while they are being written."""
    kinds: dict[str, int]
    """The same number for all the variables of a program that can hold the same term."""

    @property
    def goals(self) -> list[int]:
        """Those that can be placed: all but `=`."""
        return [index for index, goal in enumerate(self.clause.body) if not goal.inline]

    @property
    def calls(self) -> list[int]:
        """The goals that are not built in."""
        return [index for index, goal in enumerate(self.clause.body) if not goal.builtin]

    @property
    def head_names(self) -> list[str]:
        return list(dict.fromkeys(v.name for v in variables(self.clause.head.arguments)))

    @cached_property
    def given(self) -> frozenset[str]:
        return frozenset(variable.name for variable in self.clause.given_variables())

    @cached_property
    def branches(self) -> list[list[Item]]:
        """The longest path, then the longest of what is left, and so on. Cycles stay whole."""
        order = {item: index for index, item in enumerate(self.graph)}
        condensed = nx.condensation(self.graph)
        members = {
            n: sorted(condensed.nodes[n]["members"], key=order.__getitem__) for n in condensed
        }
        first = {node: order[each[0]] for node, each in members.items()}
        found, pending = [], [set(condensed)]
        while pending:
            for piece in list(nx.weakly_connected_components(condensed.subgraph(pending.pop()))):
                after = {node: [n for n in condensed[node] if n in piece] for node in piece}
                path = _longest_path(after, members, first)
                found.append([item for node in path for item in members[node]])
                pending.append(piece - set(path))
        return sorted(found, key=lambda branch: (-len(branch), order[branch[0]]))


def _longest_path(
    after: dict[int, list[int]], members: dict[int, list[Item]], first: dict[int, int]
) -> list[int]:
    lengths: dict[int, int] = {}

    def rank(node: int) -> tuple[int, int]:
        return lengths[node], -first[node]

    for node in TopologicalSorter(after).static_order():
        lengths[node] = len(members[node]) + max((lengths[n] for n in after[node]), default=0)
    path = [max(after, key=rank)]
    while after[path[-1]]:
        path.append(max(after[path[-1]], key=rank))
    return path


def data_flow(modes: Modes, number: int) -> Flow:
    clause, mode = modes.program.clauses[number], modes.graph.mode
    graph: nx.DiGraph[Item] = nx.DiGraph()
    used = {name: each for name, each in modes.occurrences[number].items() if each[-1].goal != HEAD}
    unknown = {name for name, each in used.items() if any(mode(o.path) == UNKNOWN for o in each)}
    known = {name: each for name, each in used.items() if name not in unknown}
    for index, goal in enumerate(clause.body):
        graph.add_node(index)
        graph.add_nodes_from(v.name for v in goal.variables() if v.name in known)
    given: dict[bool, set[str]] = {True: set(), False: set()}
    for name, each in known.items():
        for index, path in each:
            if index == HEAD:
                given[mode(path) == OUT].add(name)
            else:
                graph.add_edge(*((index, name) if mode(path) == OUT else (name, index)))
    streams = (name for name, each in known.items() if modes.graph.has_parts(each[-1].path))
    inputs, outputs = frozenset(given[True]), frozenset(given[False])
    kinds = {name: modes.graph.same(each[-1].path) for name, each in known.items()}
    return Flow(clause, graph, inputs, outputs, frozenset(unknown), frozenset(streams), kinds)


def data_flows(modes: Modes) -> list[Flow]:
    return [data_flow(modes, number) for number in range(len(modes.program.clauses))]
