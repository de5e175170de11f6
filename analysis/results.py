"""What an analysis has found so far. Plain data, which processes exchange and the cache stores."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from naraview.analysis.verdict import LoopReport, RoutineAudit
from naraview.frontends.source import Problem

Mark = list[int]


@dataclass
class Results:
    """A loop goes by its HTG id, and a routine by its number. Each table only grows."""

    reports: dict[int, LoopReport] = field(default_factory=dict)
    carried: dict[int, LoopReport] = field(default_factory=dict)
    """From before an edit. The verdict holds; the work and the audit must be renewed."""
    audits: dict[int, RoutineAudit] = field(default_factory=dict)
    consulted: dict[int, int] = field(default_factory=dict)
    """The other routines that a report or an audit rests on, by the id of its loop or routine."""
    faults: dict[int, Problem] = field(default_factory=dict)
    """NaraView's own."""

    def mark(self) -> Mark:
        return list(map(len, self._tables))

    def since(self, mark: Mark) -> "Results":
        pairs = zip(self._tables, mark, strict=True)
        return Results(*(dict(islice(table.items(), size, None)) for table, size in pairs))

    def add(self, other: "Results") -> None:
        # Backwards, so that an interruption leaves no report without what it rests on.
        for table, more in zip(self._tables[::-1], other._tables[::-1], strict=True):
            table |= {key: value for key, value in more.items() if key not in table}

    @property
    def _tables(self) -> list[dict[int, Any]]:
        return list(vars(self).values())
