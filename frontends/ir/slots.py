"""Slots: the places that hold a routine, such as procedure pointers and type-bound procedures.

A slot is a text that starts with `*`. A front end notes a `Link` wherever a routine, or what
another slot holds, may get into one. The analysis follows the links to a call's targets.
"""

from typing import NamedTuple

from naraview.frontends.ir.attributes import Storage
from naraview.frontends.ir.expressions import Symbol

ANY_ROUTINE = "*?"
"""A source that is not followed."""
OTHER_FILES = "*other files"
"""A source that is empty if the given files are the whole program."""
OTHER_TYPES = "*other types"
"""The same, for what only the extension of a type can supply."""
ADDRESSES = "*addresses"
"""The slot of each C function whose address is taken."""
UNSEEN_CODE = "*unseen code"
"""The slot of the functions that a library may get hold of, other than as arguments."""
ANY_MEMBER = "*any member"
"""In C, a member that is set by way of a cast."""
HOOKS = "final"
"""The name of a call that stands for finalizers. Its slots are empty if there are none."""


class Link(NamedTuple):
    slot: str
    source: str
    """A slot, or the key of a routine."""


def of_variable(symbol: Symbol) -> str:
    """All the components of one name share a slot."""
    if symbol.parent:
        return of_component(symbol.name[len(symbol.parent.name) :].lstrip("%.->"))
    if symbol.storage is Storage.COMMON:
        return ANY_ROUTINE
    return f"*{symbol.owner}::{symbol.name}"


def of_component(name: str) -> str:
    return f"*%{name}"


def of_argument(key: str, place: int | str) -> str:
    """What the callers of a routine pass at a position, or under a keyword."""
    return f"*{key}#{place}"


def of_result(key: str) -> str:
    return f"*{key}()"


def is_slot(source: str) -> bool:
    return source.startswith("*")


def routine_with(slot: str) -> str | None:
    """The key of the routine whose argument or result it is."""
    key, mark, _ = slot[1:].rpartition("#")
    return key if mark else slot[1:-2] if slot.endswith("()") else None
