"""The dependences of a trace, access to access, for views that group accesses in their own way."""

from typing import NamedTuple

import numpy as np

from naraview.analysis.trace.arithmetic import Column
from naraview.analysis.trace.model import Accesses
from naraview.analysis.verdict import DependenceKind

KINDS: tuple[DependenceKind, ...] = ("flow", "anti", "output")
FLOW, ANTI, OUTPUT = range(3)


class Pairs(NamedTuple):
    source: Column
    sink: Column
    kind: Column
    """A position in `KINDS`."""

    def take(self, rows: Column) -> "Pairs":
        return Pairs(self.source[rows], self.sink[rows], self.kind[rows])


def dependences_of(accesses: Accesses) -> Pairs:
    """A flow to each read from the write it sees; to each write, from what it overwrites."""
    count = len(accesses.tick)
    number, target = np.arange(count), accesses.target
    last = np.maximum.accumulate(np.where(accesses.write, number, -1))
    coming = np.minimum.accumulate(np.where(accesses.write, number, count)[::-1])[::-1]
    coming = np.append(coming[1:], count)[:count]
    seeing = np.flatnonzero(~accesses.write & (last >= 0) & (target[last] == target))
    undone = np.flatnonzero((coming < count) & (target[coming.clip(max=count - 1)] == target))
    return Pairs(
        np.concatenate([last[seeing], undone]),
        np.concatenate([seeing, coming[undone]]),
        np.concatenate([np.full(len(seeing), FLOW), ANTI + accesses.write[undone]]),
    )


def write_before(accesses: Accesses, writes: Column) -> Column:
    """For some writes, the one before each to the same element; -1 where there is none."""
    every = np.flatnonzero(accesses.write)
    place = np.searchsorted(every, writes) - 1
    is_own = (place >= 0) & (accesses.target[every[place]] == accesses.target[writes])
    return np.where(is_own, every[place], -1)
