"""The clauses of a loop's directive, which every language spells nearly alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_CHUNK = 8


class Spelling(NamedTuple):
    keyword: Callable[[str], str]
    listed: Callable[[Sequence[str]], str]
    operator: Callable[[str], str]
    """Takes that of a `Remedy`."""
    all_of: Callable[[Sequence[str]], str]


@dataclass(slots=True)
class Clauses:
    private: list[str] = field(default_factory=list)
    firstprivate: list[str] = field(default_factory=list)
    lastprivate: list[str] = field(default_factory=list)
    copyin: list[str] = field(default_factory=list)
    reductions: dict[str, list[str]] = field(default_factory=dict)
    """By the operators of `Remedy`."""
    linear: dict[str, str] = field(default_factory=dict)
    conditions: list[str] = field(default_factory=list)
    cyclic: bool = False
    """Iterations differ in size, so threads take turns."""

    @property
    def names(self) -> set[str]:
        reduced = (name for names in self.reductions.values() for name in names)
        return {*(name for names in self._lists.values() for name in names), *reduced, *self.linear}

    def spelled(self, how: Spelling) -> list[str]:
        clauses = [
            (kind, how.listed([*dict.fromkeys(names)])) for kind, names in self._lists.items()
        ]
        for operator, names in self.reductions.items():
            clauses.append(("reduction", f"{how.operator(operator)}:{how.listed(names)}"))
        clauses += [("linear", f"{name}:{step}") for name, step in self.linear.items()]
        if self.cyclic:
            clauses.append(("schedule", how.listed([how.keyword("static"), str(_CHUNK)])))
        clauses.append(("if", how.all_of(self.conditions)))
        return [f"{how.keyword(kind)}({inside})" for kind, inside in clauses if inside]

    @property
    def _lists(self) -> dict[str, list[str]]:
        return {
            "private": self.private,
            "firstprivate": self.firstprivate,
            "lastprivate": self.lastprivate,
            "copyin": self.copyin,
        }
