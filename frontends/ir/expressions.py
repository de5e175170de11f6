"""Variables and expressions, which hold each other. Only a `Call` can have a side effect."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from naraview.frontends.ir.attributes import Placement, Storage, Trait, Type
from naraview.frontends.ir.node import node
from naraview.frontends.rules import FORTRAN, C, Rules
from naraview.frontends.source import Span


class Dimension(NamedTuple):
    """Declared bounds; None where they are assumed or deferred."""

    lower: Expr | None
    upper: Expr | None


@dataclass(eq=False, slots=True)
class Symbol:
    """One variable. The front end fills it in while it reads declarations.

    A module or host variable is the same object in every routine that sees it. A component
    `a%b` is a symbol too, whose `parent` is `a`, whose `dimensions` are those of `a` followed by
    its own, and which has the storage and owner of `a`. Named constants have no symbol.
    """

    name: str
    type: Type = Type.UNKNOWN
    storage: Storage = Storage.LOCAL
    owner: str = ""
    """The key of the routine, or the name of the module, that declares it."""
    dimensions: tuple[Dimension, ...] = ()
    traits: Trait = Trait.NONE
    element_bytes: int | None = None
    placement: Placement | None = None
    parent: Symbol | None = None
    components: dict[str, Symbol] = field(default_factory=dict)
    """Those that the program mentions."""
    initial: Expr | None = None
    type_text: str = ""
    """How to declare another of its type, such as `real(kind=wp)`."""
    declared: Span | None = None
    """The statement that gives its type; None if it is typed implicitly."""
    memory: Symbol | None = None
    """Of a C pointer: what it leads to, if each of its steps is one along the first own axis."""
    pointer_declared: Span | None = None
    """Of a block that a C function allocates for a pointer of its own."""
    holder: Symbol | None = None
    """Of C memory that may lie anywhere: the pointer. Its dimensions are the memory's first."""
    slot: tuple[str, int] | None = None
    """Of a member of a C structure, if that is sure: the name of the structure's first member,
    which structures that may stand for each other share, and its own offset in bytes."""

    @property
    def root(self) -> Symbol:
        while self.parent is not None:
            self = self.parent
        return self

    @property
    def rules(self) -> Rules:
        """Only Fortran has variables without a declaration."""
        declared = self.declared if self.parent is None else self.root.declared
        return declared.file.rules if declared else FORTRAN

    @property
    def is_c(self) -> bool:
        return self.rules is C

    def pointer_components(self) -> set[str] | None:
        """The names of the pointers that a copy of it duplicates. None if they are not known."""
        return None

    def __repr__(self) -> str:
        return f"Symbol({self.name!r})"


@node()
class Constant:
    """A literal, or the value of a named constant."""

    value: int | float | bool | str
    type: Type
    span: Span | None = None


@node()
class Triplet:
    """`start:stop:step` in a subscript; a missing end is the array's own bound."""

    start: Expr | None = None
    stop: Expr | None = None
    step: Expr | None = None


@node()
class Ref:
    """A variable, an element or a section, with one subscript for each of its dimensions."""

    symbol: Symbol
    subscripts: tuple[Expr | Triplet, ...]
    span: Span
    whole: bool = False
    """Its last name is an array without subscripts, for which empty triplets stand."""
    part: tuple[Expr, ...] | None = None
    """For a substring or a complex part: the expressions, if any, that give its two ends."""
    spills: bool = False
    """A C pointer leads here, so a subscript may run on into the next row."""
    vague: bool = False
    """It touches some of these bytes, and which is not known."""

    @property
    def type(self) -> Type:
        found = self.symbol.type
        if self.part is None:
            return found
        if self.vague and Trait.UNSEEN in self.symbol.traits:
            return Type.UNKNOWN
        return Type.REAL if found is Type.COMPLEX else found


Operator = Literal[
    "+", "-", "*", "/", "**", "//", "==", "/=", "<", "<=", ">", ">=", "and", "or", "eqv", "neqv",
    "neg", "not", "paren",
]  # fmt: skip


@node()
class Operation:
    """`neg`, `not` and `paren` have one operand, and the others two.

    `paren` is kept only around a variable passed as an argument, which it turns into a value.
    """

    operator: Operator
    operands: tuple[Expr, ...]
    type: Type
    span: Span


@node()
class Intrinsic:
    """A function of the language with no side effect, under its generic name (`max` for `amax1`).

    Array and structure constructors and complex literals are the intrinsic `construct`. `first`
    is the value of its first argument, once all are evaluated.

    For C: `wrap(x, low, modulus)` and `borrow(x, modulus)` bring an integer into its type's range,
    the second only from just below zero. `unknown(...)` may be anything. `row(i)` is a subscript
    that picks a pointer: it places an element in a picture, and says nothing of its address.
    """

    name: str
    arguments: tuple[Expr, ...]
    type: Type
    span: Span
    keywords: tuple[str | None, ...] = ()
    """Empty, or one for each argument."""


@node()
class Interface:
    """What an interface block promises of a routine whose body may be unseen.

    In C, a function has one if the system's headers declare it.
    """

    pure: bool
    parameters: tuple[tuple[str, Trait], ...]


@node()
class Call:
    """A use of any other routine, defined operators and intrinsic subroutines included."""

    name: str
    arguments: tuple[Expr, ...]
    type: Type
    span: Span
    targets: tuple[str, ...] = ()
    """The keys of the routines that it may reach; none for a dummy or pointer procedure."""
    keywords: tuple[str | None, ...] = ()
    interface: Interface | None = None
    slots: tuple[str, ...] = ()
    """Where it has no targets: the slots that hold its routine, and the keys of any others."""
    selectors: tuple[Expr, ...] = ()
    """What is read to pick its routine."""


@node()
class Procedure:
    """A routine passed as an argument."""

    name: str
    targets: tuple[str, ...]
    span: Span
    type: Type = Type.UNKNOWN
    slot: str = ""
    """Of a dummy procedure, which has no targets."""


@node()
class Counter:
    """`index = start, stop, step`, evaluated once."""

    index: Ref
    start: Expr
    stop: Expr
    step: Expr | None = None


@node()
class ImpliedDo:
    """In I/O the index is the routine's variable; in a constructor it is a synthetic one."""

    items: tuple[Expr, ...]
    counter: Counter
    span: Span
    type: Type = Type.UNKNOWN


Expr = Constant | Ref | Operation | Intrinsic | Call | Procedure | ImpliedDo


def operands_of(expression: Expr) -> tuple[Expr, ...]:
    """The expressions directly inside one."""
    if type(expression) is Operation:
        return expression.operands
    if type(expression) is Ref:
        inner: list[Expr] = list(expression.part or ())
        for subscript in expression.subscripts:
            if isinstance(subscript, Triplet):
                inner += filter(None, (subscript.start, subscript.stop, subscript.step))
            else:
                inner.append(subscript)
        return tuple(inner)
    if type(expression) is Intrinsic:
        return expression.arguments
    if type(expression) is Call:
        return expression.arguments + expression.selectors
    if type(expression) is ImpliedDo:
        return (*counter_expressions(expression.counter), *expression.items)
    return ()


def counter_expressions(counter: Counter) -> tuple[Expr, ...]:
    return (counter.index, counter.start, counter.stop, *filter(None, [counter.step]))


def subexpressions(*expressions: Expr) -> list[Expr]:
    """The given expressions and all inside them, outermost first."""
    found, pending = [], list(expressions[::-1])
    while pending:
        found.append(expression := pending.pop())
        if type(expression) is Ref:  # most are constants and plain scalars
            if expression.subscripts or expression.part:
                pending += operands_of(expression)[::-1]
        elif type(expression) is not Constant:
            pending += operands_of(expression)[::-1]
    return found
