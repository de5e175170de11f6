"""A program in core Fleng: `is` and conditionals are expanded, and names are resolved."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from naraview.frontends.fleng.builtins import UNIFY
from naraview.frontends.fleng.terms import (
    Located,
    Place,
    Structure,
    Term,
    Variable,
    substitute,
    variables,
)
from naraview.frontends.source import Problem, SourceFile

Signature = tuple[str, int]


@dataclass(frozen=True, slots=True)
class Goal(Located):
    name: str
    """Outside the program's main module, `module:name`."""
    arguments: tuple[Term, ...] = ()
    place: Place | None = None
    builtin: bool = False

    @property
    def signature(self) -> Signature:
        return self.name, len(self.arguments)

    def variables(self) -> Iterator[Variable]:
        return variables(self.arguments)

    def unannotated(self) -> "Goal":
        bare = substitute(self.arguments, lambda variable: replace(variable, place=None))
        return replace(self, arguments=bare, place=None)

    @property
    def inline(self) -> bool:
        """`=` runs where its clause is reduced, and is no goal of its own."""
        return self.builtin and self.name == UNIFY


@dataclass(frozen=True, slots=True)
class Clause(Located):
    head: Goal
    guard: tuple[Structure, ...]
    body: tuple[Goal, ...]
    otherwise: bool = False
    """Tried only once every clause above it has failed."""

    @property
    def line(self) -> int:
        return self.span.line if self.span else 0

    def given_variables(self) -> Iterator[Variable]:
        """The occurrences in the head and the guard."""
        return variables((*self.head.arguments, *self.guard))

    def body_variables(self) -> Iterator[Variable]:
        return variables(argument for goal in self.body for argument in goal.arguments)

    def map_variables(self, change: Callable[[Variable], Variable]) -> "Clause":
        """The clause with `change` applied to each occurrence of a variable, in written order."""
        head = replace(self.head, arguments=substitute(self.head.arguments, change))
        guard = [replace(t, arguments=substitute(t.arguments, change)) for t in self.guard]
        body = [replace(g, arguments=substitute(g.arguments, change)) for g in self.body]
        return replace(self, head=head, guard=tuple(guard), body=tuple(body))

    def unannotated(self) -> "Clause":
        if not self.places():
            return self
        bare = self.map_variables(lambda variable: replace(variable, place=None))
        return replace(bare, body=tuple(replace(goal, place=None) for goal in bare.body))

    def places(self) -> list[Place]:
        marked: list[Variable | Goal] = [*self.given_variables(), *self.body_variables()]
        return [item.place for item in (*marked, *self.body) if item.place]


@dataclass(frozen=True)
class Program:
    clauses: tuple[Clause, ...]
    files: tuple[SourceFile, ...] = field(default=(), compare=False)
    module: str = field(default="main", compare=False)
    warnings: tuple[Problem, ...] = field(default=(), compare=False)

    @cached_property
    def predicates(self) -> dict[Signature, list[Clause]]:
        grouped: dict[Signature, list[Clause]] = {}
        for clause in self.clauses:
            grouped.setdefault(clause.head.signature, []).append(clause)
        return grouped

    @property
    def annotated(self) -> bool:
        return any(clause.places() for clause in self.clauses)


def describe(signature: Signature) -> str:
    return f"{signature[0]}/{signature[1]}"
