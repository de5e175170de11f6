"""The timed run: where its samples fell, and how often each loop ran."""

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
    starts: dict[Node, float]
    """The share of its process's time that had passed when a level was first sampled."""


def timing_of(build: Instrumented, lines: Lines, loops: Sequence[Node]) -> Timing:
    """`loops` are those that were marked, in the order of their numbers."""
    total, samples, contexts = 0.0, 0, dict[tuple[Node, ...], float]()
    counts, starts = [0] * (2 * len(loops)), dict[Node, float]()
    for process in build.processes():
        words = words_of(process.with_suffix(".samples"))
        stacks = dict(_stacks(words))
        seconds, own = words[0] / 1e9, sum(hits for hits, _ in stacks.values()) + words[1]
        places = lines.places(process, {address for stack in stacks for address in stack})
        for stack, (hits, first) in stacks.items():
            levels = _levels([place for address in stack for place in places[address]])
            contexts[levels] = contexts.get(levels, 0.0) + seconds * hits / own
            starts |= {
                level: min(starts.get(level, 1), first / (words[0] or 1)) for level in levels
            }
        total, samples = total + seconds, samples + own
        counts = [sum(pair) for pair in zip(counts, _counts(process), strict=False)]
    pairs = zip(counts[::2], counts[1::2], strict=True)
    return Timing(total, samples, contexts, dict(zip(loops, pairs, strict=True)), starts)


def _counts(process: Path) -> Sequence[int]:
    return words_of(process.with_suffix(".counts"))


def _stacks(words: Sequence[int]) -> Iterator[tuple[tuple[int, ...], tuple[int, int]]]:
    """Each with its samples, and the time of the first."""
    for at in range(2, len(words), _FRAMES + 2):
        if words[at]:
            yield tuple(filter(None, words[at + 2 : at + 2 + _FRAMES])), (words[at], words[at + 1])


def _levels(places: list[Place]) -> tuple[Node, ...]:
    """Given the innermost call first."""
    levels: list[Node] = []
    for place in reversed(places):
        node = max(place.nodes, key=lambda each: len(each.enclosing_loops), default=place.root)
        levels += (place.root, *node.enclosing_loops, *[node] * bool(node.loop_name))
    return tuple(dict.fromkeys(levels))
