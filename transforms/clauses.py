"""The clauses of a loop's directive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from naraview.frontends import ir

_CHUNK = "8"
OF_THE_TEAM = ("copyin", "if")
"""Where a directive is written as two, these go on its `parallel`."""


@dataclass(slots=True)
class Clauses:
    private: list[str] = field(default_factory=list)
    firstprivate: list[str] = field(default_factory=list)
    lastprivate: list[str] = field(default_factory=list)
    copyin: list[str] = field(default_factory=list)
    reductions: dict[str, list[str]] = field(default_factory=dict)
    """By the operators of `Remedy`."""
    conditions: list[str] = field(default_factory=list)
    cyclic: bool = False
    """Iterations differ in size, so threads take turns."""
    allocated: list[ir.Symbol] = field(default_factory=list)
    """Threadprivate arrays that each thread must allocate as the first has them."""

    def listed(
        self, all_of: Callable[[Sequence[str]], str], keyword: Callable[[str], str] = str
    ) -> list[ir.Clause]:
        kinds = ("private", "firstprivate", "lastprivate", "copyin")
        found = [ir.Clause(kind, _items(getattr(self, kind))) for kind in kinds]
        for operator, names in self.reductions.items():
            found.append(ir.Clause("reduction", _items(names), modifiers=(operator,)))
        found = [clause for clause in found if clause.items]
        if self.cyclic:
            found.append(ir.Clause("schedule", arguments=(keyword("static"), _CHUNK)))
        if self.conditions:
            found.append(ir.Clause("if", arguments=(all_of(self.conditions),)))
        return found


def _items(names: list[str]) -> tuple[ir.Item, ...]:
    return tuple(map(ir.Item, dict.fromkeys(names)))
