"""What a symbolic run of a routine leaves behind."""

from __future__ import annotations

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, NamedTuple

from naraview.analysis.accesses.versions import Versions
from naraview.analysis.htg import Node
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Condition, Formula
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.frontends.ir import Symbol
from naraview.frontends.source import Span

by_order = attrgetter("order")


class Bounds(NamedTuple):
    lower: Poly
    upper: Poly | None
    """None for an assumed size."""

    @property
    def extent(self) -> Poly | None:
        return None if self.upper is None else self.upper - self.lower + 1


class View(NamedTuple):
    """An element as a callee sees it, where its dummy has another shape than the argument."""

    frame: tuple[Poly, ...]
    """The argument's start and the dummy's bounds. Views with one frame compare directly."""
    subscripts: tuple[Poly, ...]


@dataclass(eq=False, slots=True)
class Access:
    """A read or write of `symbol(subscripts)` for all counts that meet the condition."""

    symbol: Symbol
    subscripts: tuple[Poly, ...]
    bounds: tuple[Bounds, ...]
    write: bool
    condition: Condition
    counts: tuple[Count, ...]
    depth: int
    """How many of the counts are loops of this routine. The rest run within the access."""
    order: int
    node: Node
    span: Span
    must: bool = True
    """Each element is wholly accessed whenever the condition holds."""
    shown: bool = True
    """Each element is accessed for some data, so that it can serve as a witness."""
    spills: bool = False
    """A subscript may run on into the next column, as it may when a callee gets an element."""
    update: str | None = None
    """The operator, if this is the read or the write of `x = x op ...`."""
    by_callee: bool = False
    """A callee reaches the variable by itself, not as an argument."""
    echo: bool = False
    """It repeats a write, under the condition of a later exit from its loop, or of a STOP."""
    position: Poly | None = None
    """Within each element: which character, or which part of a complex number."""
    within: int | None = None
    """It spills among so many leading axes alone: those of the section that a callee was given."""
    view: View | None = None
    origin: Span | None = None
    """The reference in the innermost callee, if a call makes it."""

    @property
    def sets_index(self) -> bool:
        counter = self.node.counter
        return counter is not None and self.span is counter.index.span

    @property
    def support(self) -> frozenset[Atom]:
        limits = [end for bounds in self.bounds for end in bounds if end]
        parts: tuple[Poly | Formula, ...] = (
            *self.subscripts,
            *self.condition,
            *limits,
            *filter(None, [self.position]),
        )
        return frozenset(self.counts).union(*[part.support for part in parts])


EventKind = Literal["order", "unsure", "doubt", "unreadable"]
"""`unsure` is order whose condition was too large to keep."""


class Event(NamedTuple):
    """Something that is no access: observable order, or a cause for doubt."""

    kind: EventKind
    message: str
    span: Span
    condition: Condition = ()
    order: int = 0
    origin: Span | None = None
    """Where it really stands, if `span` is a call that leads there."""


class Test(NamedTuple):
    """What an IF tests."""

    order: int
    line: int
    formula: Formula


class Induction(NamedTuple):
    step: Poly
    growth: Poly
    """What the step itself gains in each iteration."""


@dataclass(slots=True)
class State:
    """What is known at one point: the writes since entry, and how control got here."""

    versions: Versions = field(default_factory=Versions)
    values: dict[Symbol, Poly] = field(default_factory=dict)
    """Of the indices of the loops around it."""
    condition: Condition = ()
    counts: tuple[Count, ...] = ()
    depth: int = 0
    deaths: int = 0
    """How many tests on the way here can never come out as they would have to."""

    def fork(self, condition: Condition = ()) -> State:
        versions, condition = self.versions.copy(), self.condition + condition
        return State(versions, self.values, condition, self.counts, self.depth, self.deaths)


@dataclass(slots=True, eq=False)
class LoopRun:
    node: Node
    count: Count
    entry: State
    head: State
    """At the start of an iteration."""
    index: Symbol | None
    """None unless the trips are counted by an integer."""
    modified: list[Symbol]
    inductions: dict[Symbol, Induction]
    first: int = 0
    last: int = 0
    """The body's accesses have orders from `first` up to, but without, this."""
    exits: list[tuple[Node, State]] = field(default_factory=list)
    """The children from which control leaves early."""
    doubt: str = ""
    """Why its counter may not hold."""
