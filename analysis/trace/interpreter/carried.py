"""What the iterations of a loop hand to each other, for iterations that run side by side."""

from functools import cached_property

import numpy as np

from naraview.analysis.trace.arithmetic import UNKNOWN, Column, choose, same, spread, take, uniform
from naraview.analysis.trace.interpreter.state import Batch

UNSET = uniform(-np.inf)
"""What a variable holds in an iteration that has not assigned it and will not read it first."""


class Segments:
    """Consecutive lanes are the iterations of one run of a loop, `counts[i]` for outer lane `i`.

    In each method `before` has a value for each outer lane, and `ends` one for each iteration.
    """

    def __init__(self, counts: Column) -> None:
        self.counts = counts
        self._stops = np.cumsum(counts)
        self._starts = self._stops - counts
        self._width = int(self._stops[-1])

    def shifted(self, ends: Column, before: Column) -> Column:
        """What each iteration really starts with, if those before it ended like this."""
        starts = np.roll(spread(ends, self._width), 1)
        ran = self.counts > 0
        starts[self._starts[ran]] = take(before, ran)
        return starts

    def summed(self, guess: Column, ends: Column, before: Column) -> Column:
        """A better guess for a variable to which each iteration adds something."""
        added = spread(ends - guess, self._width)
        unknown = ~np.isfinite(added)
        total = self._each(before) + self._running(np.where(unknown, 0, added))
        return choose(self._running(unknown) > 0, UNKNOWN, total)

    def handed_on(self, guess: Column, ends: Column, before: Column) -> Column:
        """A better guess for a variable that some iterations replace."""
        return self.shifted(self._latest(ends, ~same(guess, ends), before), before)

    def final(self, ends: Column, before: Column) -> Column:
        """The value after each run of the loop."""
        if np.any(ends == UNSET):
            ends = self._latest(ends, ends != UNSET, before)
        last = choose(self.counts > 0, take(ends, self._stops - 1), before)
        return last.reshape(()) if len(self.counts) == 1 else last

    def after(self, marked: Column) -> Column:
        """Which iterations follow a marked one in the same run."""
        return self._running(spread(marked, self._width)) > 0

    def any(self, marked: Column) -> Column:
        """Which runs have a marked iteration."""
        totals = np.concatenate([[0], np.cumsum(spread(marked, self._width))])
        return np.asarray(totals[self._stops] > totals[self._starts])

    def join_clocks(self, batch: Batch, parent: Batch) -> None:
        """Put the iterations' ticks one after another on the clocks of the outer lanes."""
        totals = np.concatenate([[0], np.cumsum(spread(batch.clock, self._width))])
        batch.start = totals[:-1] + self._each(parent.clock - totals[self._starts])
        parent.clock = parent.clock + totals[self._stops] - totals[self._starts]

    @cached_property
    def _first(self) -> Column:
        return self._each(self._starts)

    def _each(self, outer: Column) -> Column:
        return np.repeat(outer, self.counts) if outer.ndim else outer

    def _running(self, column: Column) -> Column:
        """The sum over the earlier iterations of the same run."""
        sums = np.cumsum(column) - column
        return np.asarray(sums - sums[self._first])

    def _latest(self, ends: Column, changed: Column, before: Column) -> Column:
        """For each iteration, the value from the last one up to it that changed the variable."""
        source = np.maximum.accumulate(np.where(changed, np.arange(self._width), -1))
        return choose(source >= self._first, take(ends, source), self._each(before))
