"""What a declaration says of a variable: its type, its storage and its traits."""

import copyreg
from enum import Enum, IntFlag, auto
from functools import cache
from typing import NamedTuple


class Type(Enum):
    INTEGER = auto()
    REAL = auto()
    COMPLEX = auto()
    LOGICAL = auto()
    CHARACTER = auto()
    DERIVED = auto()
    UNKNOWN = auto()

    __hash__ = object.__hash__  # an enum's own runs Python code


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
    UNSEEN_TYPE = auto()
    """It is UNSEEN only in that its type is missing: no other name is the same variable."""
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
    STARTS_POINTED = auto()
    """A Fortran pointer whose declaration gives it a target."""


def stored_by_value(*kinds: type[Enum]) -> None:
    """Early releases of Python 3.11 pickle a member as a function call, which the cache refuses."""
    for kind in kinds:
        copyreg.pickle(kind, lambda member: (type(member), (member.value,)))


stored_by_value(Type, Storage, Trait)
for _operator in ("__and__", "__or__", "__contains__"):  # each would run several Python functions
    setattr(Trait, _operator, cache(getattr(Trait, _operator)))


class Placement(NamedTuple):
    """Where a variable lies in storage that other names share."""

    block: str
    """`/name/` for COMMON; a name unique in the program for any other EQUIVALENCE group."""
    offset: int | None
    """In bytes; None where it cannot be worked out."""
