"""The static partitioners. Each gives a placement for every clause of a program."""

from collections.abc import Callable, Sequence

from naraview.analysis.fleng.flow import Flow, Item
from naraview.analysis.fleng.placement import Group, Placement, apart
from naraview.analysis.fleng.streams import stream

Partitioner = Callable[[Sequence[Flow]], list[Placement]]


def naive(flows: Sequence[Flow]) -> list[Placement]:
    return [apart(flow.goals) for flow in flows]


def naive_local(flows: Sequence[Flow]) -> list[Placement]:
    return [apart(flow.calls) for flow in flows]


def paper(flows: Sequence[Flow]) -> list[Placement]:
    return [_by_branch(flow, flow.outputs) for flow in flows]


def paper_inputs(flows: Sequence[Flow]) -> list[Placement]:
    return [_by_branch(flow, flow.outputs | flow.inputs) for flow in flows]


def _by_branch(flow: Flow, pinning: frozenset[str]) -> Placement:
    goals, pins, groups = set(flow.goals), pinning.intersection(flow.head_names), []
    for branch in flow.branches if goals else ():
        new = (item for item in branch if isinstance(item, str) and item not in flow.given)
        pin = next((str(item) for item in branch if item in pins), None)
        if items := frozenset[Item]([*goals.intersection(branch), *new]):
            groups.append(Group(items, pin))
    return tuple(groups)


PARTITIONERS: dict[str, Partitioner] = {
    "naive": naive,
    "naive-local": naive_local,
    "paper": paper,
    "paper-inputs": paper_inputs,
    "stream": stream,
}
