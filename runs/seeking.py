"""A trace at any time, at a cost that does not grow with its length."""

import numpy as np
from numpy.typing import ArrayLike

from naraview.runs.model import RUNNING, WAITING, Array, Trace, taken

IDLE = 2
_PAGE = 1024


class Seeker:
    def __init__(self, trace: Trace) -> None:
        spans, messages = trace.spans, trace.messages
        self.trace, self._stride = trace, trace.makespan + 1
        # One number orders the spans of all units, so one search serves any units and times.
        origins = spans["unit"].astype(np.int64) * self._stride
        self._starts, self._ends = origins + spans["start"], origins + spans["end"]
        lengths = self._ends - self._starts
        self._totals = [
            np.concatenate([[0], np.cumsum(lengths * (spans["state"] == state))])
            for state in (RUNNING, WAITING)
        ]
        self._sent = np.ascontiguousarray(messages["sent"])
        pages = np.arange(0, len(messages), _PAGE)
        self._lasts = np.maximum.reduceat(messages["received"], pages) if len(pages) else pages

    def states(self, time: float) -> tuple[Array, Array]:
        """For each unit, its state and its site; `IDLE` and -1 outside a span."""
        keys = self._keys(np.arange(self.trace.units), time)
        rows = np.searchsorted(self._ends, keys, "right")
        inside = rows < np.searchsorted(self._starts, keys, "right")
        states, sites = np.full(len(keys), IDLE), np.full(len(keys), -1)
        spans = taken(self.trace.spans, rows[inside])
        states[inside], sites[inside] = spans["state"], spans["site"]
        return states, sites

    def time_in(self, state: int, edges: ArrayLike) -> Array:
        """For each unit, the ticks that it spent in a state between each time and the next."""
        keys = self._keys(np.arange(self.trace.units)[:, None], edges)
        if not len(self._starts):
            return np.diff(keys * 0)
        begun = np.searchsorted(self._starts, keys, "right")
        last = np.maximum(begun - 1, 0)
        unspent = np.maximum(self._ends[last] - keys, 0) * (begun > 0)
        is_so = self.trace.spans["state"][last] == state
        return np.asarray(np.diff(self._totals[state][begun] - unspent * is_so))

    def spans_in(self, first: float, last: float, most: int) -> Array | None:
        """Those that reach into this time; None if they are more than `most`."""
        units = np.arange(self.trace.units)
        low = np.searchsorted(self._ends, self._keys(units, first), "right")
        counts = np.maximum(np.searchsorted(self._starts, self._keys(units, last)) - low, 0)
        if counts.sum() > most:
            return None
        rows = np.repeat(low - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        return taken(self.trace.spans, rows)

    def sent(self, after: float, until: float) -> Array:
        low, high = np.searchsorted(self._sent, [int(after), int(until)], "right")
        return self.trace.messages[0 if after <= 0 else low : high]

    def in_flight(self, time: float) -> Array:
        count = int(np.searchsorted(self._sent, int(time), "right"))
        pages = np.flatnonzero(self._lasts[: -(-count // _PAGE)] > time)
        rows = (pages[:, None] * _PAGE + np.arange(_PAGE)).ravel()
        rows = rows[rows < count]
        return taken(self.trace.messages, rows[self.trace.messages["received"][rows] > time])

    def utilisation(self, count: int = 240) -> tuple[Array, Array]:
        """The edges of some spans of time, and the share of the units at work in each."""
        edges = np.unique(np.linspace(0, self.trace.makespan, count + 1).astype(np.int64))
        return edges, self.time_in(RUNNING, edges).mean(axis=0) / np.diff(edges)

    def _keys(self, units: Array, times: ArrayLike) -> Array:
        within = np.clip(times, 0, self.trace.makespan).astype(np.int64)
        return np.asarray(units * self._stride + within)
