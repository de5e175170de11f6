"""What a pick says. A scene may hold a million things, so each text is made on demand."""

from collections.abc import Callable, Sequence
from typing import overload

import numpy as np

from naraview.analysis.htg import Kind
from naraview.analysis.trace.model import Event, Site, Trace
from naraview.scenes.views.dependence.grids import iteration_text
from naraview.scenes.views.wording import place_of, squeezed


class Texts(Sequence[str]):
    def __init__(self, length: int, text: Callable[[int], str]) -> None:
        self._rows = range(length)
        self._text = text

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> list[str]: ...
    def __getitem__(self, row: int | slice) -> str | list[str]:
        if isinstance(row, slice):
            return [self._text(one) for one in self._rows[row]]
        return self._text(self._rows[row])


def iterations_at(trace: Trace, tick: int) -> str:
    """As `k = 3, j = 4`."""
    site = trace.sites[trace.site[tick]]
    loops = [loop for loop in site.node.enclosing_loops if trace.loop.holds(loop)]
    if site.node.kind is Kind.LOOP and (site.event is Event.ITERATION or not site.node.counter):
        loops.append(site.node)
    begun = (
        (loop, int(trace.iteration_at(loop, np.asarray(tick))))
        for loop in loops
        if loop in trace.iterations
    )
    return ", ".join(iteration_text(trace, loop, number) for loop, number in begun if number >= 0)


def callee_text(site: Site) -> str:
    if site.inner is None:
        return ""
    if site.inner.routine.key.startswith("$"):
        return f"{site.inner.routine.name}, as it is assumed to behave"
    return f"{site.inner.routine.name}, {place_of(site.inner)}: {squeezed(site.inner.text)}"
