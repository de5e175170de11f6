"""What is found in one loop, and the verdict that follows."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from naraview.analysis.symbolic.formulas import Formula
from naraview.analysis.verdict import Dependence, Reason, Remedy, Verdict
from naraview.frontends.ir import Symbol


@dataclass
class Findings:
    remedies: list[tuple[Remedy, Symbol | None]] = field(default_factory=list)
    guards: list[Formula] = field(default_factory=list)
    apart: dict[str, None] = field(default_factory=dict)
    """Guards, in C, that two pointers' elements do not overlap."""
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

    def add(self, dependences: Iterable[Dependence]) -> None:
        for dependence in dependences:
            self.dependences.append(dependence)
            self.is_blocked |= dependence.blocks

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
