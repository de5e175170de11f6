"""The nodes and edges of a task graph."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import NamedTuple

from naraview.frontends import ir
from naraview.frontends.source import Span

ROUTINE_ID_BITS = 20
"""An id is the routine's number above these bits, and the node's preorder number in them."""


class Kind(StrEnum):
    ROOT = "root"
    LOOP = "loop"
    BRANCH = "branch"
    CALL = "call"
    STATEMENT = "statement"


class End(Enum):
    """The ways out of a level."""

    NEXT = "next"
    """On to the next iteration; at the root, the return."""
    OUT = "out"
    """Out of the loop early. The loop's own node has the edge that goes on from there."""
    STOP = "stop"


class Edge(NamedTuple):
    target: Node | End
    """A sibling, or an end of the level."""
    label: str = ""
    onward: int = -1
    """For `End.OUT`: which of the loop's own edges goes on from there."""


@dataclass(eq=False, slots=True)
class Node:
    """A statement, one test of an IF, a loop, or a whole routine."""

    kind: Kind
    routine: ir.Routine
    span: Span
    text: str
    statement: ir.Statement | None = None
    """None for the root, and for a loop made of jumps."""
    condition: ir.Expr | None = None
    """For a test of an IF: its first edge is taken when this holds, and its second otherwise."""
    parent: Node | None = None
    children: list[Node] = field(default_factory=list)
    """The level below, without cycles: each edge leads to a later child or to an end."""
    entries: list[Node] = field(default_factory=list)
    """The children at which control enters: the first, and any reached by a jump or an ENTRY."""
    edges: list[Edge] = field(default_factory=list)
    """The ordinary way on comes first, where there is one."""
    id: int = -1
    last_id: int = -1
    """The subtree holds exactly the ids from `id` to this."""
    loop_name: str = ""
    entered_by_jump: bool = False
    """Of a DO loop whose body is reached from outside, past its first line."""

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def counter(self) -> ir.Counter | None:
        return self.statement.counter if isinstance(self.statement, ir.Loop) else None

    @property
    def index(self) -> str | None:
        return self.counter.index.symbol.name if self.counter else None

    @property
    def name(self) -> str:
        """Stays the same under edits elsewhere: `elim/k/j`, or `elim/k:2` for a statement."""
        if self.parent is None:
            return self.routine.name
        return self.loop_name or f"{self.parent.name}:{self.parent.children.index(self) + 1}"

    @property
    def expressions(self) -> tuple[ir.Expr, ...]:
        """What this node itself evaluates and assigns."""
        if self.condition is not None:
            return (self.condition,)
        return ir.expressions_of(self.statement) if self.statement else ()

    @property
    def enclosing_loops(self) -> list[Node]:
        """Outermost first, and without this node."""
        loops = []
        node = self.parent
        while node is not None and node.kind is Kind.LOOP:
            loops.append(node)
            node = node.parent
        return loops[::-1]

    def holds(self, other: Node) -> bool:
        return self.id <= other.id <= self.last_id

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in the order of their ids."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def loops(self) -> list[Node]:
        return [node for node in self.walk() if node.kind is Kind.LOOP]

    def __repr__(self) -> str:
        return f"Node({self.id}, {self.text!r})"
