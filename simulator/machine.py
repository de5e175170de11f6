"""The settings of the simulated machine, and the limits of a run."""

from dataclasses import dataclass, field, fields
from typing import Any

from naraview.errors import UsageError

MAX_UNITS = 1024
_MAX_CYCLES = 100_000
_RANGES = {
    "units": (1, MAX_UNITS),
    "contexts": (1, 1024),
    "busy_load": (1, 255),
    "latency": (0, _MAX_CYCLES),
    "link_cycles": (0, _MAX_CYCLES),
    "reduction_cycles": (1, _MAX_CYCLES),
    "builtin_cycles": (1, _MAX_CYCLES),
    "suspension_cycles": (1, _MAX_CYCLES),
    "blocking_allocation": (0, 1),
    "seed": (0, 2**63 - 1),
    "max_goals": (1, 2**62),
    "max_cycles": (0, 10**14),
    "max_memory": (8, 2**20),
    "max_events": (1000, 10**9),
}


def _check(settings: Any) -> None:
    for each in fields(settings):
        value, (low, high) = getattr(settings, each.name), _RANGES[each.name]
        if not isinstance(value, int) or not low <= value <= high:
            name = each.name.replace("_", "-")
            raise UsageError(f"{name} must be a whole number from {low:,} to {high:,}, not {value}")


@dataclass(frozen=True, kw_only=True)
class Machine:
    units: int = 64
    "Inference units (IUs)."
    contexts: int = 4
    "Goals that an IU can have under way, to hide latency."
    latency: int = 10
    "Cycles that a message takes one way."
    link_cycles: int = 2
    "Cycles that a message holds each link on its path; 0 turns contention off."
    busy_load: int = 4
    "New goals stay local once every IU has this load."
    reduction_cycles: int = 11
    "Cycles of a reduction."
    builtin_cycles: int = 4
    "Cycles of a built-in goal."
    suspension_cycles: int = 4
    "Cycles of a try that ends in suspension."
    blocking_allocation: bool = True
    "Whether a goal waits for a variable that it allocates on another IU."
    seed: int = 0
    "Breaks ties between equally loaded IUs."

    def __post_init__(self) -> None:
        _check(self)


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_goals: int = 200_000_000
    "Stop after this many goals."
    max_cycles: int = 10**14
    "Stop at this simulated time."
    max_memory: int = 2048
    "Stop when goals and data need more megabytes than this."
    max_events: int = 2_000_000
    "A longer recording keeps an even sample of its events."

    def __post_init__(self) -> None:
        _check(self)


@dataclass(frozen=True)
class Job:
    """What to run."""

    goal: str = "main"
    input: str = ""
    """The text that the program's standard input holds."""
    train: str | None = None
    """The goal that `tuned` trains on, in place of `goal`."""
    limits: Limits = field(default_factory=Limits)
