"""What is found in one loop, and the verdict that follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from naraview.analysis.spelling import Expression
from naraview.analysis.symbolic.formulas import Condition, Formula
from naraview.analysis.verdict import Dependence, Reason, Remedy, Verdict
from naraview.frontends.ir import Call, Symbol


class Blocker(NamedTuple):
    """Something in the way that a test before the loop may rule out."""

    condition: Condition
    work_array: Any = None
    """The `Conflicts` of an array that could be private if each iteration set all that it reads."""


@dataclass
class Findings:
    remedies: list[tuple[Remedy, Symbol | None]] = field(default_factory=list)
    guards: list[Formula] = field(default_factory=list)
    apart: dict[Expression, None] = field(default_factory=dict)
    """Guards that the elements of two pointers, or of two dummies, do not overlap."""
    dependences: list[Dependence] = field(default_factory=list)
    """Only `add` changes it."""
    obstacles: list[Reason] = field(default_factory=list)
    """Order that can be observed."""
    doubts: list[Reason] = field(default_factory=list)
    unlikely: set[Reason] = field(default_factory=set)
    """The doubts that are of order which may never come about."""
    notes: list[Reason] = field(default_factory=list)
    """Why a remedy that comes to mind does not work, or what would."""
    assumptions: list[str] = field(default_factory=list)
    is_unreadable: bool = False
    written: dict[str, Symbol] = field(default_factory=dict)
    """By the names that dependences and remedies use."""
    doubted: dict[Reason, Symbol] = field(default_factory=dict)
    """The doubts that concern one variable alone."""
    is_blocked: bool = False
    """By a dependence."""
    blockers: list[Blocker] = field(default_factory=list)
    is_beyond_guards: bool = False
    """A dependence is in the way that no such test rules out."""
    is_conditional: bool = False
    """The remedies hold only under the guards."""
    covers_dead_code: bool = False
    idle_calls: set[Call] = field(default_factory=set)
    """Those that are not made under the guards."""
    atomic: list[Symbol] = field(default_factory=list)
    """The arrays whose updates must be atomic."""
    own_blocks: dict[Symbol, Expression] = field(default_factory=dict)
    """Those that each thread must allocate for itself, with their lengths."""

    def add(self, dependences: Iterable[Dependence]) -> None:
        for dependence in dependences:
            self.dependences.append(dependence)
            self.is_blocked |= dependence.blocks

    @property
    def reasons(self) -> list[Reason]:
        return self.obstacles + self.doubts

    @property
    def is_serial(self) -> bool:
        return self.is_blocked or bool(self.obstacles)

    @property
    def verdict(self) -> Verdict:
        if self.is_unreadable:
            return Verdict.UNKNOWN
        if self.is_serial:
            return Verdict.SERIAL
        if self.doubts:
            return Verdict.UNKNOWN
        return Verdict.FIXABLE if self.remedies else Verdict.PARALLEL
