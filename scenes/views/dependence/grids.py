"""Loop grids: a plane where an iteration begins, and a ring where a carried bar pierces it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.model import Trace
from naraview.analysis.trace.steps import Steps
from naraview.scenes.layers import Array

MOST_PLANES = 32
MOST_RINGS = 4_000


class Grid(NamedTuple):
    """The planes of one loop."""

    loop: Node
    step: Array
    """Each lies just under this step."""
    texts: list[str]


def iteration_text(trace: Trace, loop: Node, iteration: int) -> str:
    index = trace.iterations[loop][1][iteration]
    if np.isnan(index):
        return f"iteration {iteration + 1}"
    return f"iteration {index:.0f}" if loop.index is None else f"{loop.index} = {index:.0f}"


def grid_of(
    loop: Node, at: Sequence[int], trace: Trace, steps: Steps, window: range, pierced: Array
) -> Grid:
    """Of many planes, evenly spaced ones stay, and one that a bar pierces, if `pierced` has any."""
    ticks, indices = trace.iterations[loop]
    step = steps.of_tick[ticks]
    if loop is trace.loop and trace.threads is not None:
        return _thread_grid(trace, trace.threads, step, window)
    wanted = (step >= window.start) & (step < window.stop) & (np.diff(step, append=-1) != 0)
    chosen = np.flatnonzero(wanted & np.isin(indices, at) if len(at) else wanted)
    if not len(at) and len(chosen) > MOST_PLANES:
        every = chosen
        chosen = every[:: -(-len(every) // (MOST_PLANES // 2))]
        if not np.isin(chosen, pierced).any():
            chosen = np.union1d(chosen, np.intersect1d(pierced, every)[:1])
    texts = [iteration_text(trace, loop, iteration) for iteration in chosen.tolist()]
    return Grid(loop, step[chosen], texts)


def _thread_grid(trace: Trace, threads: Array, step: Array, window: range) -> Grid:
    """A plane where each thread's block of iterations begins."""
    firsts = np.flatnonzero(np.diff(threads, prepend=-1))
    lasts = np.append(firsts[1:], len(threads)) - 1
    seen = (step[firsts] >= window.start) & (step[firsts] < window.stop)
    texts = [
        f"thread {threads[first]}\n{iteration_text(trace, trace.loop, first)}"
        + f" to {iteration_text(trace, trace.loop, last).split()[-1]}" * int(last > first)
        for first, last in zip(firsts[seen], lasts[seen], strict=True)
    ]
    return Grid(trace.loop, step[firsts[seen]], texts)


def piercings(grid: Grid, low: Array, high: Array, element: Array) -> tuple[Array, Array]:
    """For bars from step `low` to step `high`: the bar and the plane of each crossing.

    Of very many, only those of some elements are given, so that no plane looks unpierced.
    """
    first, stop = (np.searchsorted(grid.step, end, side="right") for end in (low, high))
    bars = np.flatnonzero(stop > first)
    if (stride := -(-int((stop - first).sum()) // MOST_RINGS)) > 1:
        bars = bars[np.unique(element[bars], return_inverse=True)[1] % stride == 0]
    counts = (stop - first)[bars]
    bar = np.repeat(bars, counts)
    return bar, first[bar] + np.arange(len(bar)) - np.repeat(np.cumsum(counts) - counts, counts)
