"""C's types, with the sizes of a 64-bit Unix."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple

from naraview.frontends import ir

Kind = Literal[
    "integer",
    "bool",
    "real",
    "complex",
    "void",
    "pointer",
    "array",
    "record",
    "function",
    "unknown",
]
LARGEST_SIZE = 2**63 - 1
"""A 64-bit unsigned value is taken to stay within this, unless a large constant feeds it."""

_IR_TYPES = {
    "integer": ir.Type.INTEGER,
    "pointer": ir.Type.INTEGER,
    "void": ir.Type.INTEGER,
    "bool": ir.Type.LOGICAL,
    "real": ir.Type.REAL,
    "complex": ir.Type.COMPLEX,
    "record": ir.Type.DERIVED,
}


@dataclass(frozen=True, slots=True)
class Extent:
    key: int | str
    """The number, or the text that gives it."""
    written: ir.Expr = field(compare=False)
    kept: ir.Expr | None = field(default=None, compare=False)
    """Its value from the declaration on, whatever becomes of its variables."""
    position: int = field(default=0, compare=False)


class Member(NamedTuple):
    type: CType
    offset: int | None
    is_packed: bool = False
    """A bit-field, or a member of an unnamed union: it shares bytes with its neighbours."""


@dataclass(eq=False)
class Record:
    is_union: bool
    members: dict[str, Member] = field(default_factory=dict)
    size: int | None = None
    alignment: int | None = None
    is_systems: bool = False
    has_constants: bool = False
    """Some member is `const`, so C cannot assign the whole."""


@dataclass(frozen=True)
class CType:
    kind: Kind
    name: str = field(default="", compare=False)
    """As a declaration would write it; empty for one that is built from its target."""
    bytes: int | None = None
    unsigned: bool = False
    target: CType | None = None
    """What it points to, holds or returns."""
    extent: Extent | None = None
    record: Record | None = None
    parameters: tuple[CType, ...] | None = field(default=None, compare=False)
    volatile: bool = field(default=False, compare=False)
    restrict: bool = field(default=False, compare=False)
    is_realigned: bool = field(default=False, compare=False)
    is_enumeration: bool = field(default=False, compare=False)

    @cached_property
    def inner(self) -> CType:
        return self.target or UNKNOWN

    @cached_property
    def element(self) -> CType:
        return self.inner.element if self.kind == "array" else self

    @cached_property
    def extents(self) -> tuple[Extent | None, ...]:
        return (self.extent, *self.inner.extents) if self.kind == "array" else ()

    @cached_property
    def pointer(self) -> CType:
        return CType("pointer", bytes=8, target=self)

    @cached_property
    def array(self) -> CType:
        """Of any length."""
        return CType("array", target=self)

    @cached_property
    def text(self) -> str:
        return self.declaration("")

    @cached_property
    def is_varying(self) -> bool:
        return any(extent and isinstance(extent.key, str) for extent in self.extents)

    @property
    def size(self) -> int | None:
        if self.kind != "array":
            return self.record.size if self.record else self.bytes
        count, each = self.extent and self.extent.key, self.inner.size
        return count * each if isinstance(count, int) and each is not None else None

    @property
    def alignment(self) -> int | None:
        """None where an attribute or a pragma has a say."""
        if self.is_realigned:
            return None
        if self.kind == "array":
            return self.inner.alignment
        if self.record:
            return self.record.alignment
        return self.bytes and self.bytes // (1 + (self.kind == "complex"))

    @cached_property
    def ir_type(self) -> ir.Type:
        return _IR_TYPES.get(self.kind, ir.Type.UNKNOWN)

    @cached_property
    def is_integer(self) -> bool:
        return self.kind in ("integer", "bool")

    @cached_property
    def leads_to_data(self) -> bool:
        return self.kind == "pointer" and self.inner.kind != "function"

    @property
    def holds_pointers(self) -> bool:
        record = self.element.record
        if record is None:
            return self.element.kind in ("pointer", "unknown")
        members = record.members.values()
        return not record.is_systems and any(member.type.holds_pointers for member in members)

    @cached_property
    def limits(self) -> tuple[int, int]:
        if self.kind == "bool":
            return 0, 1
        span = 1 << 8 * (self.bytes or 8)
        return (0, min(span - 1, LARGEST_SIZE)) if self.unsigned else (-span // 2, span // 2 - 1)

    def declaration(self, name: str) -> str:
        """Empty where the type has no name that is sure to mean the same elsewhere."""
        if self.name:
            return f"{self.name} {name}".rstrip()
        if self.kind == "pointer":
            is_bracketed = self.inner.kind == "array" and not self.inner.name
            return self.inner.declaration(f"(*{name})" if is_bracketed else f"*{name}")
        if self.extent and isinstance(self.extent.key, int):
            return self.inner.declaration(f"{name}[{self.extent.key}]")
        return ""

    def qualified(self, word: str) -> CType:
        if word in ("volatile", "_Atomic"):
            if self.kind == "array":
                return replace(self, target=self.inner.qualified(word))
            return replace(self, volatile=True)
        return replace(self, restrict=True) if word == "restrict" else self


@cache
def integer(size: int, unsigned: bool = False) -> CType:
    name = {1: "char", 2: "short", 4: "int", 8: "long"}[size]
    return CType("integer", "unsigned " * unsigned + name, size, unsigned)


UNKNOWN = CType("unknown")
VOID = CType("void", "void", 1)
BOOL = CType("bool", "_Bool", 1)
CHAR, INT, LONG, SIZE = integer(1), integer(4), integer(8), integer(8, unsigned=True)
FLOAT, DOUBLE = CType("real", "float", 4), CType("real", "double", 8)

BUILT_IN = {
    "void": VOID,
    **dict.fromkeys(("_Bool", "bool"), BOOL),
    **{name: replace(SIZE, name=name) for name in ("size_t", "uintptr_t")},
    **{name: replace(LONG, name=name) for name in ("ssize_t", "ptrdiff_t", "intptr_t")},
    **{f"_Float{bits}": CType("real", f"_Float{bits}", bits // 8) for bits in (32, 64, 128)},
    **{
        f"{sign}int{8 * size}_t": CType("integer", f"{sign}int{8 * size}_t", size, bool(sign))
        for sign in ("", "u")
        for size in (1, 2, 4, 8)
    },
}
"""The names that mean something even where their header is missing."""
TYPE_WORDS = frozenset(("char", "short", "int", "long", "signed", "unsigned", "float", "double"))


@lru_cache(maxsize=64)
def basic_type(*words: str) -> CType:
    unsigned, name = "unsigned" in words, " ".join(words)
    if "float" in words or "double" in words:
        size = 4 if "float" in words else 16 if "long" in words else 8
        if unsigned:
            return CType("complex", name.replace("unsigned", "_Complex"), 2 * size)
        return CType("real", name, size)
    if words.count("long") == 3:
        return CType("integer", "unsigned " * unsigned + "__int128", 16, unsigned)
    size = 1 if "char" in words else 2 if "short" in words else 8 if "long" in words else 4
    return CType("integer", name, size, unsigned)


def promoted(type: CType) -> CType:
    return INT if type.is_integer and (type.bytes or 0) < 4 else type


def common_type(first: CType, second: CType) -> CType:
    """The usual arithmetic conversions."""
    if first is second:
        return promoted(first)
    order = {"integer": 0, "real": 1, "complex": 2}
    pair = (promoted(first), promoted(second))
    return max(pair, key=lambda type: (order.get(type.kind, 3), type.bytes or 0, type.unsigned))
