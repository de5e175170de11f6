"""What one thread does in a construct: the frames that it enters, its waits and its touches."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from naraview.analysis.accesses.records import Access, Event, LoopRun
from naraview.analysis.audit.threads.blocks import Block
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.polynomials import Poly
from naraview.frontends.source import Span

Position = tuple[int, ...]
"""An order in a routine's run, after those of the calls that lead there."""


class Depend(NamedTuple):
    kind: str
    item: Access


@dataclass(eq=False)
class Frame:
    """A construct, as one chain of calls reaches it."""

    block: Block
    outer: tuple[Frame, ...]
    start: Position
    end: Position
    condition: Condition
    counts: tuple[Count, ...]
    """Of the loops and the threads around it."""
    team: Count | None = None
    """The number of the team, if it starts a league."""
    thread: Count | None = None
    """The number of the thread, if it starts a team."""
    size: Poly | None = None
    """How many threads that team has."""
    iterations: tuple[Count, ...] = ()
    """Of the loops that it shares out."""
    depends: tuple[Depend, ...] = ()
    run: LoopRun | None = None
    """None in a callee."""
    loops: list[LoopRun] = field(default_factory=list)
    is_dead: bool = False
    """It is audited as if it could run."""

    @property
    def path(self) -> tuple[Frame, ...]:
        return (*self.outer, self)

    @property
    def line(self) -> int:
        return self.block.construct.line

    @property
    def depth(self) -> int:
        """How many counts one thread or one iteration of it has."""
        return len(self.counts) + bool(self.team) + bool(self.thread) + len(self.iterations)


SyncKind = Literal[
    "barrier", "taskwait", "lock", "unlock", "trylock", "flush", "sink", "source", "unseen"
]


class Sync(NamedTuple):
    """A point at which a thread may wait for another. An `unseen` routine may hold any."""

    kind: SyncKind
    position: Position
    condition: Condition
    counts: tuple[Count, ...]
    frames: tuple[Frame, ...]
    span: Span
    lock: Access | None = None
    depends: tuple[Depend, ...] = ()
    distances: tuple[tuple[int, ...], ...] = ()
    """Of a `sink`: the earlier iterations that it waits for."""


class Touch(NamedTuple):
    access: Access
    position: Position
    frames: tuple[Frame, ...]
    owner: Frame | None = None
    """The construct whose copy it touches. None for the original."""
    kinds: tuple[str, ...] = ()
    """Of that copy."""
    is_atomic: bool = False
    implied_by: Frame | None = None
    """The construct whose clause makes it, as `firstprivate` reads the original."""


class Happening(NamedTuple):
    event: Event
    position: Position
    frames: tuple[Frame, ...]
    counts: tuple[Count, ...]
