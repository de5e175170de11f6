"""Variables and their storage."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, IntFlag, auto
from typing import TYPE_CHECKING, NamedTuple

from naraview.frontends.source import Span

if TYPE_CHECKING:
    from naraview.frontends.ir.expressions import Expr


class Type(Enum):
    INTEGER = auto()
    REAL = auto()
    COMPLEX = auto()
    LOGICAL = auto()
    CHARACTER = auto()
    DERIVED = auto()
    UNKNOWN = auto()


class Storage(Enum):
    LOCAL = auto()
    DUMMY = auto()
    RESULT = auto()
    SAVED = auto()
    """A local that outlives the call: SAVE, DATA, an initialiser, C's `static`."""
    COMMON = auto()
    MODULE = auto()
    """A module variable, or one at file scope in C."""


class Trait(IntFlag):
    NONE = 0
    POINTER = auto()
    TARGET = auto()
    ALLOCATABLE = auto()
    CRAY_POINTEE = auto()
    VOLATILE = auto()
    OPTIONAL = auto()
    BY_VALUE = auto()
    INTENT_IN = auto()
    INTENT_OUT = auto()
    """INTENT(INOUT) sets both intents."""
    ASSUMED_SIZE = auto()
    ASSUMED_SHAPE = auto()
    NAMELIST = auto()
    THREADPRIVATE = auto()
    HOLDS_POINTERS = auto()
    """Of a derived type with a pointer component at any depth."""
    SYNTHETIC = auto()
    """Made by the front end; the source has no such name."""
    UNSEEN = auto()
    """It may be declared in a module or an include that is missing."""
    CONSTANT = auto()
    """A named constant that is an array or could not be folded: nothing can write it."""
    POINTEE = auto()
    """The memory that a C pointer leads to. Its first subscript may be negative."""
    ADDRESS = auto()
    """A C pointer, as the integer that it adds to a subscript of its `memory`."""
    RESTRICT = auto()
    POINTED_AT = auto()
    """Some of its references are written with a pointer, which no clause would redirect."""
    UNSIGNED = auto()
    UNION = auto()
    CONTIGUOUS = auto()
    BEHIND_POINTER = auto()
    """A component, at any depth, of a Fortran pointer or allocatable: it may not exist."""


class Dimension(NamedTuple):
    """Declared bounds; None where they are assumed or deferred."""

    lower: Expr | None
    upper: Expr | None


class Placement(NamedTuple):
    """Where a variable lies in storage that other names share."""

    block: str
    """`/name/` for COMMON; a name unique in the program for any other EQUIVALENCE group."""
    offset: int | None
    """In bytes; None where it cannot be worked out."""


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
    """The components that the program mentions, and those that the analysis has had to name."""
    initial: Expr | None = None
    type_text: str = ""
    """How to declare another of its type, such as `real(kind=wp)`."""
    declared: Span | None = None
    """The statement that gives its type; None if it is typed implicitly."""
    memory: Symbol | None = None
    """Of a C pointer: what it leads to, if each of its steps is one along the first own axis."""
    holder: Symbol | None = None
    """Of C memory that may lie anywhere: the pointer. Its dimensions are the memory's first."""
    slot: int | None = None
    """Of a member of a C structure: where it lies in that structure, in bytes, if that is sure."""

    @property
    def root(self) -> Symbol:
        return self if self.parent is None else self.parent.root

    @property
    def is_c(self) -> bool:
        declared = self.root.declared
        return declared is not None and declared.file.language == "c"

    def __repr__(self) -> str:
        return f"Symbol({self.name!r})"
