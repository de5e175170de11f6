"""The timed run: where its samples fell, and how often each loop ran."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.transforms.observe.building import Instrumented, Probe, words_of
from naraview.transforms.observe.lines import Lines, Place

_STACKS, _FRAMES = 1 << 15, 47
_COUNTERS = 1 << 20
"""As in marks.f90."""
MOST_LOOPS = _COUNTERS // 2
PROBE = Probe(["timing.c"], {"COUNTERS": _COUNTERS, "STACKS": _STACKS, "FRAMES": _FRAMES})


class Timing(NamedTuple):
    seconds: float
    samples: int
    contexts: dict[tuple[Node, ...], float]
    """The routines and loops that some time was spent in, outermost first."""
    counts: dict[Node, tuple[int, int]]
    """Each marked loop's entries and iterations."""


def timing_of(build: Instrumented, lines: Lines, loops: Sequence[Node]) -> Timing:
    """`loops` are those that were marked, in the order of their numbers."""
    total, samples, contexts = 0.0, 0, dict[tuple[Node, ...], float]()
    counts = [0] * (2 * len(loops))
    for process in build.processes():
        words = words_of(process.with_suffix(".samples"))
        stacks = Counter(dict(_stacks(words)))
        seconds, own = words[0] / 1e9, stacks.total() + words[1]
        places = lines.places(process, {address for stack in stacks for address in stack})
        for stack, hits in stacks.items():
            levels = _levels([place for address in stack for place in places[address]])
            contexts[levels] = contexts.get(levels, 0.0) + seconds * hits / own
        total, samples = total + seconds, samples + own
        counts = [sum(pair) for pair in zip(counts, _counts(process), strict=False)]
    pairs = zip(counts[::2], counts[1::2], strict=True)
    return Timing(total, samples, contexts, dict(zip(loops, pairs, strict=True)))


def _counts(process: Path) -> Sequence[int]:
    return words_of(process.with_suffix(".counts"))


def _stacks(words: Sequence[int]) -> Iterator[tuple[tuple[int, ...], int]]:
    for at in range(2, len(words), _FRAMES + 1):
        if words[at]:
            yield tuple(filter(None, words[at + 1 : at + 1 + _FRAMES])), words[at]


def _levels(places: list[Place]) -> tuple[Node, ...]:
    """Given the innermost call first."""
    levels: list[Node] = []
    for place in reversed(places):
        node = max(place.nodes, key=lambda each: len(each.enclosing_loops), default=place.root)
        levels += (place.root, *node.enclosing_loops, *[node] * bool(node.loop_name))
    return tuple(dict.fromkeys(levels))
