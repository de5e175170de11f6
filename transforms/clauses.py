"""The clauses of a loop's directive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from naraview.frontends import ir

OF_THE_TEAM = ("shared", "copyin", "if")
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
    collapse: int = 1
    schedule: tuple[str, ...] = ()
    ordered: bool = False
    nowait: bool = False

    def listed(
        self, all_of: Callable[[Sequence[str]], str], keyword: Callable[[str], str] = str
    ) -> list[ir.Clause]:
        kinds = ("private", "firstprivate", "lastprivate", "copyin")
        found = [clause_of(kind, getattr(self, kind)) for kind in kinds]
        for operator, names in self.reductions.items():
            found.append(replace(clause_of("reduction", names), modifiers=(operator,)))
        found = [clause for clause in found if clause.items]
        if self.collapse > 1:
            found.append(ir.Clause("collapse", arguments=(str(self.collapse),)))
        if self.schedule:
            found.append(ir.Clause("schedule", arguments=tuple(map(keyword, self.schedule))))
        found += [ir.Clause(name) for name in ("ordered", "nowait") if getattr(self, name)]
        if self.conditions:
            found.append(ir.Clause("if", arguments=(all_of(self.conditions),)))
        return found


def clause_of(kind: str, names: Sequence[str]) -> ir.Clause:
    return ir.Clause(kind, tuple(map(ir.Item, dict.fromkeys(names))))
