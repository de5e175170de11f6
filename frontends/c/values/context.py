"""The state of lowering one function, or the declarations between functions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.source.syntax import Syntax
from naraview.frontends.c.source.unit import display
from naraview.frontends.c.values.numbers import Value, implied
from naraview.frontends.c.values.types import CType
from naraview.frontends.c.values.variables import Address, Variable, variable
from naraview.frontends.reading import MAX_NESTING, TooDeep
from naraview.frontends.source import Span


@dataclass
class Function:
    name: str
    key: str
    type: CType
    is_systems: bool = False
    definition: Node | None = None
    is_hook: bool = False


Entity = Variable | Function | CType | Value
"""A type is a typedef, or a tag under `struct name`. A value is an enumerator."""
Lesson = tuple[str, int]
"""Something that holds of the declarator or the loop at a position."""


@dataclass
class Pointer:
    """A function's own pointer. Its symbol holds the offset along the axis that it steps on."""

    base: Variable | None = None
    outer: tuple[Variable, ...] = ()
    """The offsets along the axes before that one."""
    owns: bool = False
    """The base is what it was passed, or what it allocated."""
    region: range | None = None
    """For an allocation in a loop: the text that sees the present iteration's."""


class Targets(NamedTuple):
    leave: str | None = None
    again: str | None = None
    cases: list[tuple[list[Value], str, Span]] | None = None
    """Each has one value, the two ends of a range, or none for the default."""


@dataclass
class Context(ABC):
    """A function is lowered on hopeful guesses, and again after any of them has failed."""

    syntax: Syntax
    key: str
    lessons: set[Lesson]
    scopes: list[dict[str, Entity]]
    out: list[ir.Statement] = field(default_factory=list)
    deferred: list[ir.Statement] | None = None
    """Where `i++` may wait for the end of its statement."""
    calls: list[ir.Call] = field(default_factory=list)
    flows: list[ir.Flow] = field(default_factory=list)
    symbols: dict[Variable, None] = field(default_factory=dict)
    pointers: dict[ir.Symbol, Pointer] = field(default_factory=dict)
    births: dict[ir.Symbol, tuple[int, range | None]] = field(default_factory=dict)
    """For the memory of a local pointer: `loops` and `region` where the pointer was set."""
    problems: list[tuple[Span, str]] = field(default_factory=list)
    doubts: list[tuple[Span, str]] = field(default_factory=list)
    intervals: dict[ir.Expr, tuple[int, int]] = field(default_factory=dict)
    """Of the integers that have been assigned."""
    result: Variable | None = None
    targets: Targets = field(default_factory=Targets)
    labels: set[str] = field(default_factory=set)
    jumps: dict[str, Span] = field(default_factory=dict)
    loops: int = 0
    """How many are open."""
    region: range | None = None
    """The text that only ever runs after the present statement, in the same iteration."""
    elements_read: int = 0
    eager: bool = False
    """In a loop's test, an operand is read even where C would skip it."""
    is_systems: bool = False
    _depth: int = 0
    _made: int = 0

    @abstractmethod
    def evaluate(self, node: Node) -> Value | Address: ...

    @abstractmethod
    def measured_type(self, size: Node) -> CType:
        """The type of what a `sizeof` measures."""

    @abstractmethod
    def undeclared(self, name: str, span: Span) -> Variable | Value: ...

    @abstractmethod
    def is_in_library(self, name: str) -> bool:
        """Whether it belongs to a known library whose header is missing."""

    @abstractmethod
    def link(self, slot: str, *sources: str) -> None: ...

    @abstractmethod
    def note_unread(self, name: str) -> None: ...

    @abstractmethod
    def lower(self, statement: Node) -> None: ...

    @abstractmethod
    def declared_elsewhere(self, name: str) -> Entity | None: ...

    @abstractmethod
    def is_programs(self, function: Function) -> bool:
        """Whether the sources define it, be its name that of a standard function."""

    @abstractmethod
    def routine_of(self, function: Function) -> ir.Routine | None:
        """If this file defines it, and it is not being lowered."""

    def find(self, name: str) -> Entity | None:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        return self.declared_elsewhere(name)

    @property
    def activity(self) -> tuple[int, int]:
        """Changes with whatever must not be evaluated where C would skip it."""
        return len(self.calls), 0 if self.eager else self.elements_read

    def knows(self, kind: str, position: int) -> bool:
        return (kind, position) in self.lessons

    def learn(self, kind: str, position: int) -> None:
        self.lessons.add((kind, position))

    def label(self) -> str:
        self._made += 1
        return f"${self._made}"

    def temporary(self, type: CType, span: Span) -> Variable:
        name, traits = f"({display(span)[:30]})", ir.Trait.SYNTHETIC
        made = variable(name, type, ir.Storage.LOCAL, self.key, span, traits=traits)
        made.traits &= ~ir.Trait.VOLATILE
        self.symbols[made] = None
        return made

    def assign(self, target: ir.Ref, value: ir.Expr, span: Span) -> None:
        self.out.append(ir.Assign(span=span, text=display(span), target=target, value=value))

    def kept(self, expr: ir.Expr, type: CType, span: Span) -> ir.Expr:
        """The value that it has now."""
        if isinstance(expr, ir.Constant):
            return expr
        made, span = self.temporary(type, span), implied(span)
        made.type = expr.type
        self.assign(ir.Ref(made, (), span), expr, span)
        return ir.Ref(made, (), span)

    def mark(self, label: str, span: Span) -> None:
        self.out.append(ir.Nothing(span=implied(span), text="", label=label))

    def jump(self, label: str, span: Span) -> ir.Jump:
        return ir.Jump(span=span, text=display(span), targets=(label,))

    def branch(
        self,
        test: ir.Expr,
        body: list[ir.Statement],
        otherwise: list[ir.Statement],
        header: Span,
        span: Span | None = None,
    ) -> ir.If:
        text = display(header)
        arms = (ir.Arm(test, tuple(body), header, text),)
        return ir.If(span=span or header, text=text, arms=arms, otherwise=tuple(otherwise))

    @contextmanager
    def apart(self) -> Iterator[list[ir.Statement]]:
        """Collects statements that may not run."""
        outer = self.out, self.deferred, self.region
        self.out, self.deferred, self.region = [], None, None
        self._depth += 1
        try:
            if self._depth > MAX_NESTING:
                raise TooDeep(MAX_NESTING)
            yield self.out
        finally:
            self._depth -= 1
            self.out, self.deferred, self.region = outer

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.scopes.append({})
        try:
            yield
        finally:
            self.scopes.pop()

    @contextmanager
    def unevaluated(self) -> Iterator[None]:
        calls, flows, lessons = len(self.calls), len(self.flows), self.lessons
        self.lessons = set(lessons)
        try:
            with self.apart():
                yield
        finally:
            self.lessons = lessons
        del self.calls[calls:], self.flows[flows:]
