"""Statements and routines."""

from __future__ import annotations

from typing import Literal, NamedTuple

from naraview.frontends.ir.directives import Construct, Directive
from naraview.frontends.ir.expressions import (
    Call,
    Counter,
    Expr,
    Procedure,
    Ref,
    Symbol,
    counter_expressions,
)
from naraview.frontends.ir.node import node
from naraview.frontends.source import Span


@node(kw_only=True)
class Statement:
    span: Span
    """From its first keyword, after any label, to its end; for a construct, its last line's."""
    text: str
    """One line for display, without comments or continuation marks; a construct's first line."""
    label: str | None = None
    """Unique in the routine. Labels that the front end invents start with `$`."""


@node(kw_only=True)
class Assign(Statement):
    """Everything on the right is read before anything is written."""

    target: Ref
    value: Expr
    mask: Expr | None = None
    """The condition of a WHERE or FORALL."""
    over: tuple[Counter, ...] = ()
    """The ranges of a FORALL, with synthetic indices."""


@node(kw_only=True)
class Invoke(Statement):
    call: Call
    jumps: tuple[str, ...] = ()
    """Alternate returns."""


@node()
class Arm:
    condition: Expr
    body: tuple[Statement, ...]
    span: Span
    """The IF, ELSE IF or CASE that tests the condition."""
    text: str


@node(kw_only=True)
class If(Statement):
    """Every kind of IF and SELECT: the first arm whose condition holds runs."""

    arms: tuple[Arm, ...]
    otherwise: tuple[Statement, ...] = ()


@node(kw_only=True)
class Loop(Statement):
    """A loop with a counter, a condition tested before each iteration, or neither (endless).

    A labelled terminal statement is the last of the innermost loop's body. A concurrent loop
    with several indices is a nest of these, with any mask as an `If` inside.
    """

    body: tuple[Statement, ...]
    header: Span
    end: Span
    """The END DO or the terminal statement, which several loops may share."""
    counter: Counter | None = None
    condition: Expr | None = None
    concurrent: bool = False
    exit_label: str
    """What a `Jump` names to leave the loop."""
    next_label: str
    """What a `Jump` names to start the next iteration."""
    terminal_label: str | None = None
    """The 10 of `DO 10`."""
    written: tuple[Span, ...] = ()
    """In C: the statements that stand directly in the body, as the source has them."""
    retested: bool = False
    """As in C: the counter holds only if no iteration changes its index, stop or step."""
    doubt: str = ""
    """Why the counter may not hold."""


@node(kw_only=True)
class Jump(Statement):
    """GOTO, EXIT or CYCLE. With a selector, any one of the targets, or the next statement."""

    targets: tuple[str, ...]
    selector: Expr | None = None
    computed: bool = False
    """The selector counts through the targets, from 1."""


@node(kw_only=True)
class Return(Statement):
    reads: tuple[Expr, ...] = ()


@node(kw_only=True)
class Stop(Statement):
    reads: tuple[Expr, ...] = ()
    is_assertion: bool = False
    """C's `assert`, which a build may leave out."""


@node(kw_only=True)
class Transfer(Statement):
    """Input, output or synchronisation. A write may leave the old value in place."""

    reads: tuple[Expr, ...] = ()
    writes: tuple[Expr, ...] = ()
    """Refs, and implied DOs of them."""
    jumps: tuple[str, ...] = ()
    ordered: bool = True
    """False where the unit is a character variable."""
    overwrites: bool = False
    """Whether `writes` are surely and wholly assigned, as an internal WRITE's one buffer is."""


@node(kw_only=True)
class Rebind(Statement):
    """Changes which storage names refer to: ALLOCATE, DEALLOCATE, NULLIFY or `=>`."""

    action: Literal["allocate", "release", "point"]
    targets: tuple[Ref, ...]
    """For `allocate`, the last subscripts are the new bounds, as triplets."""
    reads: tuple[Expr, ...] = ()
    """For `point`, the first is the new target."""
    writes: tuple[Ref, ...] = ()


@node(kw_only=True)
class Declare(Statement):
    """Gives block-scoped variables fresh, undefined storage each time it is reached."""

    symbols: tuple[Symbol, ...]
    reads: tuple[Expr, ...] = ()


@node(kw_only=True)
class Entry(Statement):
    """Another way into the routine."""

    name: str
    parameters: tuple[Symbol, ...]


@node(kw_only=True)
class Nothing(Statement):
    """CONTINUE, or a place for a label."""


@node(kw_only=True)
class Opaque(Statement):
    """Text that could not be read. It may do anything, and jump to any of `jumps`."""

    reason: str
    jumps: tuple[str, ...] = ()


class Flow(NamedTuple):
    """An address goes into a C pointer. None, on either side, is code that is not seen."""

    target: Symbol | None
    source: Symbol | Call | Procedure | None
    copies: bool = False
    """It is not the source's own address that goes, but those that it holds."""
    once: bool = False
    """The source is set anew before each time that this happens."""


@node(kw_only=True)
class Routine:
    name: str
    key: str
    """What `Call.targets` holds: `name`, `module::name` or `host_key::name`."""
    kind: Literal["program", "subroutine", "function", "block data"]
    parameters: tuple[Symbol, ...]
    """In the order of `Call.arguments`; neither holds alternate returns."""
    result: Symbol | None
    body: tuple[Statement, ...]
    symbols: dict[str, Symbol]
    """Each variable that it declares or mentions, under the name that it uses for it."""
    span: Span
    header: Span
    declarations_end: int
    """The offset of a line's start where one more type declaration is legal and sees the rest."""
    host: str | None = None
    """The key of the routine that contains it."""
    linkage: Literal["external", "internal"] = "external"
    """A `static` function of C is internal: no other file can call it by name."""
    pure: bool = False
    elemental: bool = False
    recursive: bool = False
    may_pun: bool = False
    """It is built to let pointers to different types overlap."""
    is_hook: bool = False
    """A constructor or destructor in C: the system calls it before or after the main program."""
    directives: tuple[Directive, ...] = ()
    constructs: tuple[Construct, ...] = ()
    """The tree of its executable OpenMP and OpenACC directives."""
    has_concurrent_loop: bool = False
    doubts: tuple[tuple[Span, str], ...] = ()
    """Declarations that could not be read, here or in a host: any variable may be misjudged."""
    assumptions: tuple[str, ...] = ()
    """What was taken for granted of pieces that are missing."""
    calls: tuple[Call, ...] = ()
    """Every call in the body."""
    flows: tuple[Flow, ...] = ()

    def __repr__(self) -> str:
        return f"Routine({self.key!r})"


def bodies_of(statement: Statement) -> tuple[tuple[Statement, ...], ...]:
    if isinstance(statement, Loop):
        return (statement.body,)
    if isinstance(statement, If):
        return (*(arm.body for arm in statement.arms), statement.otherwise)
    return ()


def walk(body: tuple[Statement, ...]) -> list[Statement]:
    """Every statement of a body, at any depth, in source order."""
    found, pending = [], list(body[::-1])
    while pending:
        found.append(statement := pending.pop())
        if type(statement) is Loop or type(statement) is If:
            for inner in bodies_of(statement)[::-1]:
                pending += inner[::-1]
    return found


def expressions_of(statement: Statement) -> tuple[Expr, ...]:
    """The expressions of the statement itself, targets included, but not those of its bodies."""
    if type(statement) is Assign and not (statement.over or statement.mask):  # as most are
        return statement.value, statement.target
    match statement:
        case Assign():
            ranges = (part for counter in statement.over for part in counter_expressions(counter))
            return (*ranges, *filter(None, [statement.mask]), statement.value, statement.target)
        case Invoke():
            return (statement.call,)
        case If():
            return tuple(arm.condition for arm in statement.arms)
        case Loop(counter=Counter() as counter):
            return counter_expressions(counter)
        case Loop(condition=expression) | Jump(selector=expression):
            return () if expression is None else (expression,)
        case Return() | Stop() | Declare():
            return statement.reads
        case Transfer():
            return (*statement.reads, *statement.writes)
        case Rebind():
            return (*statement.reads, *statement.targets, *statement.writes)
    return ()
