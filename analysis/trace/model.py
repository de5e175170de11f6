"""A trace: every access of one run of a loop nest, at sample values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.arithmetic import Column
from naraview.analysis.trace.memory import Variable
from naraview.errors import NaraViewError

LONG_LOOP, CUT_TRIPS = 32, 8
FOCUS_TRIPS = 5
"""What a picture wants of its own loop."""
DEEPEST_CALL = 6
MOST_ACCESSES = 16_000_000
MOST_VISITS = 100_000
"""How often the tracer evaluates a statement, for all the lanes that are there."""


class TooLarge(NaraViewError):
    """A trace or its scene would pass a limit."""


@dataclass(frozen=True)
class Run:
    """What to trace."""

    values: Mapping[str, int] = field(default_factory=dict)
    """On entry to the loop, by name."""
    size: int = 6
    """The extent of an array whose declaration does not give it, nor a value like `size(a,1)`."""
    window: Mapping[Node, tuple[float, float]] = field(default_factory=dict)
    """For some loops, the least and greatest index to trace."""
    cut: frozenset[Node] | None = frozenset()
    """Loops to stop after their first few iterations if they are long; None for all."""
    brief: int = 0
    """If not 0, shorter loops and array sections are cut too, to so many."""
    keep: Mapping[Node, tuple[int, ...]] = field(default_factory=dict)
    """Values of a loop's index that are traced even if it is cut."""
    depth: int = DEEPEST_CALL
    """How many calls deep to trace. A routine below that may touch any element of what it names."""
    most_accesses: int = MOST_ACCESSES
    most_visits: int = MOST_VISITS


class Event(IntEnum):
    STATEMENT = 0
    """A statement of the nest begins. A loop's header is one."""
    ITERATION = 1
    CONTINUED = 2
    """More of the same statement: inside a callee, or back from one."""


class Site(NamedTuple):
    event: Event
    node: Node
    """In the nest."""
    inner: Node | None = None
    """The statement of a callee."""


class Accesses(NamedTuple):
    """Sorted by `target`, and then in the exact order of execution."""

    target: Column
    tick: Column
    write: Column
    may: Column


class Elements(NamedTuple):
    variable: Column
    """A position in `Trace.variables`."""
    offset: Column


@dataclass(frozen=True, eq=False)
class Trace:
    """Time passes in ticks. Within one, all reads come before all writes."""

    loop: Node
    variables: list[Variable]
    elements: Elements
    accesses: Accesses
    """Their targets are positions in `elements`."""
    vague: Accesses
    """Those to unknown elements. Their targets are positions in `variables`."""
    sites: list[Site]
    site: Column
    """For each tick, a position in `sites`."""
    iterations: dict[Node, tuple[Column, Column]]
    """For each loop that ran: the first tick of each iteration, and its index (NaN if unknown)."""
    sizes: dict[str, int]
    """The extents that had to be sampled."""
    cut: frozenset[Node]
    """The loops that were stopped early."""
    clipped: list[str]
    """The arrays of which some section was cut."""
    presumed: list[str]
    """The integers that are taken to outlast a call to an unseen routine."""
    skimmed: list[str]
    """The routines that could be seen but were not entered."""
    strays: int
    """How many references went outside their declared bounds."""
    visits: int
    lookups: int
    """Of names. With the visits, they measure what tracing cost."""
    threads: Column | None = None
    """For each iteration of the loop, the thread that runs it; None if one runs them all."""
    entry: int = 0
    """If it comes from an observed run: which entry of the loop that was, from 1."""

    def runs_of(self, loop: Node) -> Column:
        """The ticks at which a loop is entered."""
        return np.flatnonzero(self.site == self.sites.index(Site(Event.STATEMENT, loop)))

    def most_trips(self, loop: Node) -> int:
        if loop not in self.iterations:
            return 0
        return int(np.bincount(np.searchsorted(self.runs_of(loop), self.iterations[loop][0])).max())

    def iteration_at(self, loop: Node, ticks: Column) -> Column:
        """Counted from 0 over the whole trace: the last one that began at or before each tick."""
        return np.searchsorted(self.iterations[loop][0], ticks, side="right") - 1
