"""The machine at any moment of a recorded run."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from naraview.runs.model import matrix, taken
from naraview.simulator.events import (
    BUSY_CYCLES,
    CONTEXTS,
    EVENT,
    KINDS,
    LOAD,
    PROCESSOR_FREE,
    SUSPENDED,
    Array,
    Kind,
)
from naraview.simulator.recordings import damaged
from naraview.simulator.results import Run

_PAGE = 2048
_PAGES_A_READ = 64
_STARTS = [Kind.REDUCTION, Kind.BUILTIN, Kind.SUSPENSION]
_WAKINGS = [Kind.LOCAL_ACTIVATION, Kind.ACTIVATION]
ARRIVALS = [Kind.LOCAL_GOAL, Kind.TRANSFER, *_WAKINGS]


class Moment(NamedTuple):
    """Each array has a row an IU."""

    time: int
    counts: Array
    load: Array
    suspended: Array
    running: Array
    """Its processor is at work."""
    waiting: Array
    """It has goals under way, and all of them wait for the network."""


def starts(events: Array) -> Array:
    return np.asarray(events["time"] + events["delay"])


def ends(events: Array) -> Array:
    return np.asarray(starts(events) + events["duration"])


class History:
    """Seeks from the nearest sample, so that the cost does not depend on where it was before."""

    def __init__(self, run: Run) -> None:
        self.run, self.log, self.units = run, run.recorded(), run.machine.units
        firsts, lasts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for start in range(0, len(self.log.events), _PAGE * _PAGES_A_READ):
            events = self.log.events[start : start + _PAGE * _PAGES_A_READ]
            self._check(events)
            firsts.append(events["time"][::_PAGE].copy())
            lasts.append(np.maximum.reduceat(ends(events), np.arange(0, len(events), _PAGE)))
        self._firsts, self._lasts = np.concatenate(firsts), np.concatenate(lasts)

    def _check(self, events: Array) -> None:
        sizes = {"source": self.units, "target": self.units, "kind": KINDS}
        sizes |= {"site": len(self.run.sites), "clause": len(self.run.heads)}
        times = events["time"]
        disordered = times[0] < 0 or times[-1] > self.run.makespan or np.any(times[1:] < times[:-1])
        if disordered or any(events[name].max() >= size for name, size in sizes.items()):
            raise damaged(f"of {self.run.file}")

    def _pages_to(self, time: float) -> int:
        return int(np.searchsorted(self._firsts, time, "right"))

    def begun(self, after: float, until: float) -> Array:
        """The events of the goals that began in this time."""
        first = max(0, self._pages_to(after) - 1)
        events = self.log.events[first * _PAGE : self._pages_to(until) * _PAGE]
        low, high = np.searchsorted(events["time"], np.floor([after, until]).astype(int), "right")
        return events[low:high]

    def under_way(self, time: float, since: float) -> Array:
        """The events that have started by `time`, and had not ended by `since`."""
        pages = np.flatnonzero(self._lasts[: self._pages_to(time)] > since)
        found = [np.zeros(0, np.uint8)]
        for run in np.split(pages, np.flatnonzero(np.diff(pages) > 1) + 1) if len(pages) else ():
            events = self.log.events[run[0] * _PAGE : (run[-1] + 1) * _PAGE]
            found.append(taken(events, (starts(events) <= time) & (ends(events) > since)))
        return np.concatenate([each.view(np.uint8) for each in found]).view(EVENT)

    def at(self, time: float) -> Moment:
        """Exact, unless the log is only a sample: then it is the last sample before `time`."""
        time = min(max(0, int(time)), self.run.makespan)
        index = min(time // self.log.interval, len(self.log.samples) - 1)
        table, sampled = self.log.samples[index], index * self.log.interval
        if time == self.run.makespan:
            table, sampled = self.run.units, time
        if self.log.stride > 1 or sampled == time:
            running = table[:, PROCESSOR_FREE] > sampled
            waiting = (table[:, CONTEXTS] > 0) & ~running
            counts = table[:, :KINDS]
            return Moment(sampled, counts, table[:, LOAD], table[:, SUSPENDED], running, waiting)
        since = self.begun(sampled, time)
        done, received = self._tally(since, "source"), self._tally(since, "target")
        active = self.under_way(time, time)
        active = taken(active, active["kind"] <= Kind.SUSPENSION)
        contexts = np.bincount(active["source"], minlength=self.units)
        finished = table[:, CONTEXTS] + done[:, _STARTS].sum(1) - contexts
        machine = self.run.machine
        cycles = np.array(
            [machine.reduction_cycles, machine.builtin_cycles, machine.suspension_cycles]
        )
        running = np.zeros(self.units, bool)
        running[active["source"][active["time"] + cycles[active["kind"]] > time]] = True
        return Moment(
            time,
            table[:, :KINDS] + done,
            table[:, LOAD] + received[:, ARRIVALS].sum(1) - finished,
            table[:, SUSPENDED] + done[:, Kind.SUSPENSION] - received[:, _WAKINGS].sum(1),
            running,
            (contexts > 0) & ~running,
        )

    def _tally(self, events: Array, end: str) -> Array:
        cells = events[end].astype(np.intp) * KINDS + events["kind"]
        return np.bincount(cells, minlength=self.units * KINDS).reshape(-1, KINDS)

    def utilisation(self) -> tuple[Array, Array]:
        """The edges of some spans of time, and the share of the processors at work in each."""
        times = np.arange(len(self.log.samples)) * self.log.interval
        tables = self.log.samples
        unspent = np.maximum(tables[:, :, PROCESSOR_FREE] - times[:, None], 0)
        busy = (tables[:, :, BUSY_CYCLES] - unspent).sum(1)
        times = np.append(times, self.run.makespan)
        busy = np.append(busy, self.run.units[:, BUSY_CYCLES].sum())
        return times, np.clip(np.diff(busy) / np.maximum(np.diff(times), 1) / self.units, 0, 1)

    def traffic(self, events: Array) -> Array:
        """The messages among these events, by source and target."""
        sent = events["kind"] >= Kind.TRANSFER
        return matrix(events["source"], events["target"], sent, self.units) * self.log.stride

    def whole_traffic(self, clauses: Sequence[int] = ()) -> Array:
        total = np.zeros((self.units, self.units), np.int64)
        for start in range(0, len(self.log.events), _PAGE * _PAGES_A_READ):
            events = self.log.events[start : start + _PAGE * _PAGES_A_READ]
            total += self.traffic(of_clauses(events, clauses))
        return total


def of_clauses(events: Array, clauses: Sequence[int]) -> Array:
    """All the events, if no clause is named."""
    return taken(events, np.isin(events["clause"], clauses)) if clauses else events
