"""The static partitioners. Each gives a placement for every clause of a program."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import networkx as nx

from naraview.analysis.fleng.flow import Flow, Item
from naraview.analysis.fleng.placement import Group, Placement, apart
from naraview.frontends.fleng.program import Signature
from naraview.frontends.fleng.terms import Structure, variables

Partitioner = Callable[[Sequence[Flow]], list[Placement]]


def naive(flows: Sequence[Flow]) -> list[Placement]:
    return [apart(flow.goals) for flow in flows]


def naive_local(flows: Sequence[Flow]) -> list[Placement]:
    return [apart(flow.calls) for flow in flows]


def paper(flows: Sequence[Flow]) -> list[Placement]:
    return [_by_branch(flow, flow.outputs) for flow in flows]


def paper_inputs(flows: Sequence[Flow]) -> list[Placement]:
    return [_by_branch(flow, flow.outputs | flow.inputs) for flow in flows]


def head_names(flow: Flow) -> list[str]:
    return list(dict.fromkeys(v.name for v in variables(flow.clause.head.arguments)))


def _by_branch(flow: Flow, pinning: frozenset[str]) -> Placement:
    goals, pins, groups = set(flow.goals), pinning.intersection(head_names(flow)), []
    for branch in flow.branches if goals else ():
        new = (item for item in branch if isinstance(item, str) and item not in flow.given)
        pin = next((str(item) for item in branch if item in pins), None)
        if items := frozenset[Item]([*goals.intersection(branch), *new]):
            groups.append(Group(items, pin))
    return tuple(groups)


def recursive_reach(flows: Iterable[Flow]) -> set[Signature]:
    """The predicates from which a recursion can be reached."""
    calls: nx.DiGraph[Signature] = nx.DiGraph()
    for flow in flows:
        called = (goal.signature for goal in flow.clause.body if not goal.builtin)
        calls.add_edges_from((flow.clause.head.signature, each) for each in called)
    cycles = [each for each in nx.strongly_connected_components(calls) if len(each) > 1]
    found = list(set(nx.nodes_with_selfloops(calls)).union(*cycles))
    heavy = set(found)
    for signature in found:
        found += (callers := set(calls.predecessors(signature)) - heavy)
        heavy |= callers
    return heavy


def stream(flows: Sequence[Flow]) -> list[Placement]:
    recursive = recursive_reach(flows)
    heavy = [[i for i in f.calls if f.clause.body[i].signature in recursive] for f in flows]
    shared = {
        flow.kinds[name]
        for flow, goals in zip(flows, heavy, strict=True)
        for name in flow.streams
        if len(set(goals).intersection(flow.graph[name])) > 1
    }
    return [_by_stream(flow, goals, shared) for flow, goals in zip(flows, heavy, strict=True)]


def _by_stream(flow: Flow, heavy: list[int], shared: set[int]) -> Placement:
    # An IU that held all the cells of a list that many goals read would be a hot spot.
    builds_shared = any(flow.kinds[name] in shared for name in flow.outputs & flow.streams)
    if len(heavy) < 2 and not builds_shared:
        return ()
    free: set[Item] = {*flow.graph} - flow.given - {*heavy}
    groups, light, subtrees = [], set(flow.goals).difference(heavy), _subtrees(flow, shared)
    for chain in _chains(flow, heavy):
        along = free.intersection(item for goal in chain for item in _companions(flow, goal, light))
        free -= along
        walked = (name for name in flow.graph.predecessors(chain[0]) if name in subtrees)
        groups.append(Group(frozenset({*chain, *along}), next(map(str, walked), None)))
    return tuple(groups)


def _subtrees(flow: Flow, shared: set[int]) -> set[str]:
    """The parts of a structure in the head that one goal each goes on to read, if it forks."""
    matched = (term for term in flow.clause.head.arguments if isinstance(term, Structure))
    parts = flow.inputs & flow.streams & {variable.name for variable in variables(matched)}
    found = {n for n in parts if len(flow.graph[n]) == 1 and flow.kinds[n] not in shared}
    return found if len({goal for name in found for goal in flow.graph[name]}) > 1 else set()


def _companions(flow: Flow, goal: Item, light: set[int]) -> Iterator[Item]:
    """The streams that a goal writes, and the light goals that work out its arguments."""
    graph = flow.graph
    yield from (name for name in graph[goal] if name in flow.streams)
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


PARTITIONERS: dict[str, Partitioner] = {
    "naive": naive,
    "naive-local": naive_local,
    "paper": paper,
    "paper-inputs": paper_inputs,
    "stream": stream,
}
