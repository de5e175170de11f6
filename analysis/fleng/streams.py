"""The `stream` strategy: only goals that can reach a recursion move."""

from collections.abc import Iterator, Sequence

import networkx as nx

from naraview.analysis.fleng.flow import Flow, Item
from naraview.analysis.fleng.placement import Group, Placement
from naraview.frontends.fleng.program import Signature
from naraview.frontends.fleng.terms import List, Structure, Variable, variables

_MANY_BRANCHES = 3


class _Recursions:
    def __init__(self, flows: Sequence[Flow]) -> None:
        calls: nx.DiGraph[Signature] = nx.DiGraph()
        for flow in flows:
            calls.add_node(head := flow.clause.head.signature)
            calls.add_edges_from((head, flow.clause.body[call].signature) for call in flow.calls)
        parts = list(nx.strongly_connected_components(calls))
        self._part = {each: number for number, part in enumerate(parts) for each in part}
        cyclic = {flow.clause.head.signature for flow in flows if self.recursive_calls(flow)}
        self._heavy = _reached(calls.reverse(copy=False), cyclic)
        trees = {flow.clause.head.signature for flow in flows if self.recursive_calls(flow)[1:]}
        self.under_trees = _reached(calls, trees)
        """The predicates that a recursion with several branches calls, and so calls very often."""
        self.launched = {
            flow.clause.body[call].signature
            for flow in flows
            if len(own := self.recursive_calls(flow)) == 1
            for call in set(self.heavy_calls(flow)).difference(own)
        }
        """The heavy predicates of which a loop starts one at each step."""

    def heavy_calls(self, flow: Flow) -> list[int]:
        return [call for call in flow.calls if flow.clause.body[call].signature in self._heavy]

    def recursive_calls(self, flow: Flow) -> list[int]:
        own = self._part[flow.clause.head.signature]
        return [call for call in flow.calls if self._part[flow.clause.body[call].signature] == own]


def _reached(graph: "nx.DiGraph[Signature]", starts: set[Signature]) -> set[Signature]:
    return {each for layer in nx.bfs_layers(graph, list(starts)) for each in layer}


def stream(flows: Sequence[Flow]) -> list[Placement]:
    recursions = _Recursions(flows)
    heavy = list(map(recursions.heavy_calls, flows))
    shared = {
        flow.kinds[name]
        for flow, goals in zip(flows, heavy, strict=True)
        for name in flow.streams
        if len(set(goals).intersection(flow.graph[name])) > 1
    }
    return [
        (_step if len(goals) == 1 else _fork)(flow, goals, shared, recursions)
        for flow, goals in zip(flows, heavy, strict=True)
    ]


def _step(flow: Flow, heavy: list[int], shared: set[int], recursions: _Recursions) -> Placement:
    """A lone heavy goal stays, unless it walks or builds a list that many goals read.

    The IU that held all of such a list would be a hot spot, so its builder moves at each cell.
    Its readers go from cell to cell, which spreads them too, and makes their reads local.
    A loop that another launches many of moves too: once every IU is busy, the rest all start on
    one, and would otherwise stay there.
    """
    (goal,), pin, is_loop = heavy, None, bool(recursions.recursive_calls(flow))
    if is_loop and flow.clause.head.signature not in recursions.under_trees:
        pin = next((name for name in _walked(flow, goal) if flow.kinds[name] in shared), None)
    goes_on = flow.streams.intersection(flow.graph[goal]) - flow.given
    builds = goes_on and any(flow.kinds[name] in shared for name in flow.outputs & flow.streams)
    is_one_of_many = is_loop and flow.clause.body[goal].signature in recursions.launched
    if not (pin or builds or (is_one_of_many and not flow.streams)):
        return ()
    along = set(_companions(flow, goal, set(flow.goals) - {goal}, streams=True)) - flow.given
    return (Group(frozenset({goal, *along}), pin),)


def _walked(flow: Flow, goal: int) -> list[str]:
    """The lists of the head that a goal goes on to read: the tails, if the head opens any."""
    lists = (term for term in flow.clause.head.arguments if isinstance(term, List))
    tails = [term.tail.name for term in lists if isinstance(term.tail, Variable)]
    read = flow.inputs & flow.streams & {*flow.graph.predecessors(goal)}
    return [name for name in tails or flow.head_names if name in read]


def _fork(flow: Flow, heavy: list[int], shared: set[int], recursions: _Recursions) -> Placement:
    free: set[Item] = {*flow.graph} - flow.given - {*heavy}
    groups, light, subtrees = [], set(flow.goals).difference(heavy), _subtrees(flow, shared)
    chains = _chains(flow, heavy)
    for chain in chains:
        pin = next((str(n) for n in flow.graph.predecessors(chain[0]) if n in subtrees), None)
        is_bushy = len(chains) > 1 and len(recursions.recursive_calls(flow)) >= _MANY_BRANCHES
        if chain is chains[-1] and is_bushy and not pin:
            break
        written = flow.streams & {name for goal in chain for name in flow.graph[goal]}
        is_own = not any(flow.kinds[name] in shared for name in written)
        wanted = (item for goal in chain for item in _companions(flow, goal, light, streams=is_own))
        free -= (along := free.intersection(wanted))
        groups.append(Group(frozenset({*chain, *along}), pin))
    return tuple(groups)


def _subtrees(flow: Flow, shared: set[int]) -> set[str]:
    """The parts of a structure in the head that one goal each goes on to read, if it forks."""
    matched = (term for term in flow.clause.head.arguments if isinstance(term, Structure))
    parts = flow.inputs & flow.streams & {variable.name for variable in variables(matched)}
    found = {n for n in parts if len(flow.graph[n]) == 1 and flow.kinds[n] not in shared}
    return found if len({goal for name in found for goal in flow.graph[name]}) > 1 else set()


def _companions(flow: Flow, goal: Item, light: set[int], *, streams: bool) -> Iterator[Item]:
    """The light goals that work out a goal's arguments, and perhaps the streams that it writes."""
    graph = flow.graph
    yield from (name for name in graph[goal] if streams and name in flow.streams)
    for name in graph.predecessors(goal):
        if len(graph[name]) == 1 and (producers := light.intersection(graph.predecessors(name))):
            yield from (name, *producers)


def _chains(flow: Flow, heavy: list[int]) -> list[list[Item]]:
    """Chains of heavy goals, each of which waits for a scalar from the one before."""
    chains: dict[Item, list[Item]] = {goal: [goal] for goal in heavy}
    for producer in reversed(heavy):
        for consumer in _scalar_consumers(flow, producer, chains):
            ours, theirs = chains[producer], chains[consumer]
            if ours is not theirs and ours[-1] == producer and theirs[0] == consumer:
                ours += theirs
                chains.update(dict.fromkeys(theirs, ours))
    return sorted({id(chain): chain for chain in chains.values()}.values(), key=max)


def _scalar_consumers(flow: Flow, producer: int, heavy: dict[Item, list[Item]]) -> list[Item]:
    """The heavy goals that get a scalar from `producer`, directly or through light goals."""
    reached: list[Item] = [producer]
    known = set(reached)
    for item in reached:
        if item == producer or not (item in heavy or item in flow.streams):
            new = [each for each in flow.graph[item] if each not in known]
            reached += new
            known.update(new)
    return [item for item in reached[1:] if item in heavy]
