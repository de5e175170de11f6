"""Walks over directed graphs. Importing networkx would take longer than judging a small program."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from itertools import filterfalse
from typing import TypeVar

Item = TypeVar("Item")


def reachable(
    start: Iterable[Item], neighbours: Callable[[Item], Iterable[Item]]
) -> dict[Item, None]:
    reached = dict.fromkeys(start)
    pending = list(reached)
    for item in pending:
        fresh = {each: None for each in neighbours(item) if each not in reached}
        reached |= fresh
        pending += fresh
    return reached


def strong_components(edges: Mapping[Item, Iterable[Item]]) -> Iterator[list[Item]]:
    """Each after those that lead to it, and else in the order of the keys, as its members are."""
    sources: dict[Item, list[Item]] = {item: [] for item in edges}
    for item, targets in edges.items():
        for target in targets:
            sources[target].append(item)
    items, leaders = list(edges), dict[Item, int]()
    places = {item: place for place, item in enumerate(items)}
    is_placed = leaders.__contains__
    for start in reversed(list(postorder(edges))):  # Kosaraju's algorithm
        if start not in leaders:
            members = reachable([start], lambda item: filterfalse(is_placed, sources[item]))
            leaders |= dict.fromkeys(members, min(map(places.__getitem__, members)))
    order, components = TopologicalSorter[int](), dict[int, list[Item]]()
    for item in items:
        components.setdefault(leader := leaders[item], []).append(item)
        order.add(leader, *{leaders[source] for source in sources[item]} - {leader})
    order.prepare()
    ready: list[int] = []
    while order.is_active():
        for leader in order.get_ready():
            heappush(ready, leader)
        order.done(leader := heappop(ready))
        yield components[leader]


def postorder(edges: Mapping[Item, Iterable[Item]]) -> Iterator[Item]:
    path, seen, unvisited = list[Item](), set[Item](), [iter(edges)]
    while unvisited:
        for item in (each for each in unvisited[-1] if each not in seen):
            seen.add(item)
            path.append(item)
            unvisited.append(iter(edges[item]))
            break
        else:
            unvisited.pop()
            if path:
                yield path.pop()
