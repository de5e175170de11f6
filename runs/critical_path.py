"""The chain of work and waiting that sets the length of a run."""

import numpy as np

from naraview.runs.model import Array, taken


def chain(before: Array, last: int) -> Array:
    """The rows that lead to `last`, in order. Each row names the one that it had to wait for."""
    found, step = [], before.item
    while last >= 0:
        found.append(last)
        last = step(last)
    return np.array(found[::-1], dtype=np.intp)


def critical_path(spans: Array, waits: Array, causes: Array) -> Array:
    """Back from the end, along a unit until a wait, and then along the unit that ended it.

    `spans` are by unit and time. For each of the rows `waits`, `causes` has a row that ended what
    it waited for. The latest counts, if it ended during the wait.
    """
    if not len(spans):
        return spans
    start, end = spans["start"], spans["end"]
    before = np.arange(len(spans)) - 1
    before[np.flatnonzero(np.diff(spans["unit"].astype(int), prepend=-1))] = -1
    during = (causes >= 0) & (end[causes] > start[waits]) & (end[causes] < end[waits])
    order = np.argsort(end[causes[during]], kind="stable")
    before[waits[during][order]] = causes[during][order]
    path = taken(spans, chain(before, int(end.argmax())))
    path["start"][1:] = path["end"][:-1]
    return taken(path, path["end"] > path["start"])
