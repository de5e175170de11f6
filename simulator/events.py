"""What the machine counts and logs."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Kind(IntEnum):
    """Each is a counter, and a kind of row in the log. Recordings store these numbers."""

    REDUCTION = 0
    BUILTIN = 1
    SUSPENSION = 2
    LOCAL_READ = 3
    LOCAL_WRITE = 4
    LOCAL_GOAL = 5
    LOCAL_ACTIVATION = 6
    # The rest are messages.
    TRANSFER = 7
    REMOTE_READ = 8
    REMOTE_WRITE = 9
    ALLOCATION = 10
    ACTIVATION = 11
    FAILED_READ = 12
    HOOK = 13


KINDS = len(Kind)
# An IU's row holds a counter for each kind, then these.
BUSY_CYCLES, LOAD, SUSPENDED, CONTEXTS, PROCESSOR_FREE = range(KINDS, KINDS + 5)
UNIT_COLUMNS = KINDS + 5

EVENT = np.dtype(
    [
        ("time", "<i8"),  # when the goal behind it began
        ("delay", "<u4"),  # from then until the event starts
        ("duration", "<u4"),
        ("source", "<u2"),
        ("target", "<u2"),
        ("site", "<u2"),  # the goal, as written in the body of some clause
        ("clause", "<u2"),  # the clause at work
        ("kind", "u1"),
    ]
)

_REMOTE = (Kind.REMOTE_READ, Kind.REMOTE_WRITE)
COUNTERS = {
    "goals": (Kind.REDUCTION, Kind.BUILTIN),
    "reductions": (Kind.REDUCTION,),
    "local_references": (Kind.LOCAL_READ, Kind.LOCAL_WRITE),
    "remote_references": _REMOTE,
    "remote_operations": (*_REMOTE, Kind.ALLOCATION, Kind.FAILED_READ, Kind.HOOK),
    "transfers": (Kind.TRANSFER,),
    "suspensions": (Kind.SUSPENSION,),
}


def counters(counts: Array) -> dict[str, int]:
    """The named counters of one row of counts, or of a table's rows together."""
    totals = np.atleast_2d(counts).sum(axis=0).tolist()
    return {name: sum(totals[kind] for kind in kinds) for name, kinds in COUNTERS.items()}


def locality(named: dict[str, int]) -> float:
    """The share of references that are local."""
    references = named["local_references"] + named["remote_references"]
    return named["local_references"] / references if references else 1.0
