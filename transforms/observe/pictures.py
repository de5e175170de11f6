"""The logged start of one entry of a loop, as variables and elements."""

from collections.abc import Sequence
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.observed.model import ENTRY, ITERATION, READ, WRITE, Picture, Seen, Storage
from naraview.transforms.observe.facts import integers_in
from naraview.transforms.observe.naming import Frame, Named, Site, named

EARLY_ENTRIES, EARLY_ITERATIONS, EVENTS_AN_ITERATION = 16, 64, 600


class Step(NamedTuple):
    loop: Node
    value: int
    """Of its index."""
    is_entry: bool


class Touch(NamedTuple):
    site: Site
    address: int
    size: int
    is_write: bool


Event = Frame | Step | Touch
"""A frame starts each entry."""
_MOST_ELEMENTS = 32
"""Of one block copy."""


def picture_of(loop: Node, events: Sequence[Event], seen: Sequence[Seen]) -> Picture | None:
    """Of the entry with the first dependence, or else of the longest."""
    entries: list[tuple[Frame, list[Step | Touch]]] = []
    for event in events:
        if isinstance(event, Frame):
            entries.append((event, []))
        elif entries:
            entries[-1][1].append(event)
    if not (logged := [entry for entry in entries if entry[1]]):
        return None
    wanted = [entry for entry in logged if seen and entry[0].entry == seen[0].entry]
    frame, own = wanted[0] if wanted else max(logged, key=lambda entry: len(entry[1]))
    names = _names(loop, frame, [event for event in own if isinstance(event, Touch)])
    starts: dict[Named, int] = {}
    for touch, name in names.items():
        start = name.declared.start if name.declared else touch.address
        starts[name] = min(start, starts.get(name, start))
    numbers = {name: number for number, name in enumerate(starts)}
    rows: list[tuple[int, int, int, int]] = []
    cut: set[int] = set()
    length = 0
    for event in own:
        length = 1 if isinstance(event, Step) and event.loop is loop else length + 1
        if isinstance(event, Step) and loop.holds(event.loop):
            what = ENTRY if event.is_entry else ITERATION
            rows.append((what, event.loop.id - loop.id, 0, event.value))
        elif isinstance(event, Touch) and event in names:
            name = names[event]
            assert event.site.top is not None
            node = event.site.top.node
            size = name.declared.size if name.declared else name.symbol.element_bytes or event.size
            first, what = (event.address - starts[name]) // size, WRITE if event.is_write else READ
            count = min(max(1, event.size // size), _MOST_ELEMENTS)
            offsets = range(first, first + count) if name.symbol.dimensions else [0]
            rows += ((what, node.id - loop.id, numbers[name], offset) for offset in offsets)
        if length == EVENTS_AN_ITERATION:
            cut.update(inner.id - loop.id for inner in loop.loops()[1:] or [loop])
    written = {name.symbol.name for touch, name in names.items() if touch.is_write}
    written.update(node.index for node in loop.loops() if node.index)
    values = (pair for pair in integers_in(frame).items() if pair[0] not in written)
    if sum(row[:2] == (ITERATION, 0) for row in rows) >= EARLY_ITERATIONS:
        cut.add(0)
    if not (variables := tuple(map(_storage, numbers))):
        return None
    return Picture(frame.entry, variables, tuple(values), tuple(rows), tuple(sorted(cut)))


def _names(loop: Node, frame: Frame, touches: list[Touch]) -> dict[Touch, Named]:
    """An address has the name that its first writer gives it, or else its first reader."""
    inside = [t for t in touches if t.site.top and loop.holds(t.site.top.node)]
    indices = {node.counter.index.symbol for node in loop.loops() if node.counter}
    by_address: dict[int, Named | None] = {}
    for touch in sorted(inside, key=lambda each: not each.is_write):
        if not by_address.get(touch.address):
            name = named(loop, frame, touch.address, touch.site, touch.is_write)
            is_part = name and name.symbol.components and not name.symbol.dimensions
            by_address[touch.address] = (
                name if name and name.symbol not in indices and not is_part else None
            )
    return {touch: name for touch in inside if (name := by_address[touch.address])}


def _storage(name: Named) -> Storage:
    flat = ((0, 0),) * bool(name.symbol.dimensions)
    return Storage(name.symbol.name, name.declared.axes if name.declared else flat)
