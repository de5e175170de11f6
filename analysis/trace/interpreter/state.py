"""Where the tracer stands. Iterations run side by side as lanes, with a column for each value."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.trace.arithmetic import NO, ONE, UNKNOWN, YES, ZERO, Column, choose, take
from naraview.analysis.trace.memory import Variable, View
from naraview.frontends import ir

Slot = Variable | ir.Call
"""What holds a value: a scalar, or a call whose result its statement is about to use."""


@dataclass(eq=False, slots=True)
class Batch:
    """Lanes, each with its own clock. A lane's ticks all follow those of the lane before it."""

    width: int
    parent: Batch | None = None
    rows: Column = field(default_factory=lambda: np.zeros(1, dtype=np.int64))
    """Which of the parent's lanes each one belongs to."""
    start: Column = field(default_factory=lambda: np.zeros(1, dtype=np.int64))
    """The parent's clock where each lane's own clock is zero."""
    clock: Column = field(default_factory=lambda: np.asarray(0))


@dataclass(frozen=True, slots=True)
class State:
    """The lanes that reach one point by some set of paths, and what they hold there."""

    batch: Batch
    values: dict[Slot, Column]
    """A missing one is unknown."""
    views: dict[ir.Symbol, View]
    """Of the dummies of the routines that have been entered."""
    calls: tuple[Node, ...] = ()
    """The statements whose calls are under way, outermost first."""
    weight: Column = field(default_factory=lambda: ONE)
    """A lane's share of its paths through this level: 0 if it is absent, 1 if it surely comes."""
    doubt: Column = field(default_factory=lambda: NO)
    """Whether the level itself only may run."""
    shown: Column = field(default_factory=lambda: YES)
    """False before the window, where values move on but nothing is recorded."""
    rows: Column | None = None
    """Inside an array section or an implied loop: the lane of the batch for each item."""

    @property
    def width(self) -> int:
        return self.batch.width if self.rows is None else len(self.rows)

    @property
    def active(self) -> Column:
        return self.weight > 0

    @property
    def may(self) -> Column:
        return self.doubt | (self.weight < 1)

    def entering(self) -> State:
        """The same lanes at the top of a level below."""
        return replace(self, weight=self.active * 1.0, doubt=self.may)

    def assign(self, changes: dict[Slot, Column]) -> State:
        return replace(self, values=self.values | changes)

    def forget(self, slots: Iterable[Slot], lanes: Column = YES) -> State:
        kept = {slot: self.values[slot] for slot in slots if slot in self.values}
        return self.assign({slot: choose(lanes, UNKNOWN, old) for slot, old in kept.items()})

    def take(self, rows: Column) -> State:
        """These lanes, repeated as `rows` says, within the same tick."""
        return State(
            self.batch,
            {slot: take(value, rows) for slot, value in self.values.items()},
            {symbol: view.take(rows) for symbol, view in self.views.items()},
            self.calls,
            ONE,
            take(self.may, rows),
            take(self.shown, rows),
            rows if self.rows is None else self.rows[rows],
        )

    def split(self, ways: Sequence[Column]) -> list[State | None]:
        """Share each lane's weight among the ways that it may take; None for a way without any."""
        left = sum((way * 1 for way in ways), np.asarray(0))
        rest, states = self.weight, list[State | None]()
        for way in ways:
            left = left - way
            # Halves add up to exactly 1 again where the ways meet.
            share = choose(way, choose(left > 0, rest / 2, rest), ZERO)
            rest = rest - share
            states.append(replace(self, weight=share) if share.any() else None)
        return states


def merge(one: State | None, other: State) -> State:
    """Where paths meet, a value stays known if they agree on it."""
    if one is None:
        return other
    here, there = one.active, other.active
    values = {}
    for slot in one.values.keys() | other.values.keys():
        a, b = one.values.get(slot, UNKNOWN), other.values.get(slot, UNKNOWN)
        values[slot] = a if a is b else choose(here, choose(there & (a != b), UNKNOWN, a), b)
    return replace(one, values=values, weight=one.weight + other.weight)


def unroll(counts: Column) -> tuple[Column, Column]:
    """Repeat lane `i` `counts[i]` times: the lane of each copy, and its number from 0."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows), dtype=np.float64) - (np.cumsum(counts) - counts)[rows]
