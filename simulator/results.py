"""What a run gives."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Protocol

from naraview.errors import UsageError
from naraview.frontends.source import Problem
from naraview.simulator.events import BUSY_CYCLES, Array, counters, locality
from naraview.simulator.machine import Machine

Status = Literal["done", "deadlock", "failed", "limit"]


Progress = Callable[[int], None]
"""Told the goals run so far. It may raise, to stop the run."""


class Events(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Array: ...


class Log(NamedTuple):
    events: Events
    stride: int
    """The log holds about one event in this many."""
    samples: Array
    """Every IU's row at the times 0, `interval`, and so on."""
    interval: int


class Written(NamedTuple):
    """A clause, or a goal in its body, as the source has it."""

    text: str
    file: str
    line: int
    clause: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    status: Status
    message: str
    problems: tuple[Problem, ...]
    """The goal that failed, or the goals that are suspended."""
    bindings: dict[str, str]
    output: str
    makespan: int
    host_seconds: float
    megabytes: float = field(repr=False)
    units: Array = field(repr=False)
    clauses: Array = field(repr=False)
    log: Log | None = field(repr=False)

    @cached_property
    def counters(self) -> dict[str, int]:
        return counters(self.units)

    @property
    def locality(self) -> float:
        return locality(self.counters)

    @property
    def utilisation(self) -> float:
        """The share of all the processors' cycles in which they ran goals."""
        return min(1.0, float(self.units[:, BUSY_CYCLES].mean()) / (self.makespan or 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(Outcome):
    """An outcome with all that says what ran."""

    file: str
    goal: str
    strategy: str
    machine: Machine
    listing: str = field(repr=False)
    """The annotated program, whose clauses are the first of `heads`."""
    heads: tuple[Written, ...] = field(repr=False)
    sites: tuple[Written, ...] = field(repr=False)

    again: "Callable[[int], Run] | None" = field(default=None, repr=False)
    """Runs it once more, with room for so many events."""

    def recorded(self) -> Log:
        if self.log is None:
            raise UsageError("this run has no log; simulate it with record=True")
        return self.log

    def as_json(self) -> dict[str, Any]:
        return {
            "version": 1,
            "status": self.status,
            "message": self.message,
            "problems": [asdict(problem) for problem in self.problems],
            "goal": self.goal,
            "strategy": self.strategy,
            "bindings": self.bindings,
            "output": self.output,
            **self.counters,
            "makespan": self.makespan,
            "locality": self.locality,
            "utilisation": self.utilisation,
            "host_seconds": self.host_seconds,
            "machine": asdict(self.machine),
            "per_unit": self.per_unit(),
            "per_clause": self.per_clause(),
        }

    def per_unit(self) -> list[dict[str, int]]:
        return [
            {"unit": unit, **counters(row), "busy_cycles": int(row[BUSY_CYCLES])}
            for unit, row in enumerate(self.units)
        ]

    def per_clause(self) -> list[dict[str, Any]]:
        return [
            {"head": place.text, "file": place.file, "line": place.line, **counters(row)}
            for place, row in zip(self.heads, self.clauses, strict=True)
        ]
