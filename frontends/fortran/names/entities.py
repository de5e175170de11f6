"""What a Fortran name can stand for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from naraview.frontends.fortran.source.lines import Fragment
from naraview.frontends.ir import Expr, Ref, Symbol, Trait, Type


class TypeSpec(NamedTuple):
    type: Type
    text: str
    kind: int | None = None
    """The bytes of one number or letter, as gfortran counts kinds."""
    length: int | None = 1
    record: Record | None = None
    polymorphic: bool = False

    @property
    def bytes(self) -> int | None:
        if self.kind is None or self.length is None:
            return None
        padded = 16 if self.kind == 10 else self.kind
        return padded * self.length * (2 if self.type is Type.COMPLEX else 1)


UNKNOWN = TypeSpec(Type.UNKNOWN, "")
INTEGER = TypeSpec(Type.INTEGER, "integer", 4)
REAL = TypeSpec(Type.REAL, "real", 4)
DOUBLE = TypeSpec(Type.REAL, "double precision", 8)
LOGICAL = TypeSpec(Type.LOGICAL, "logical", 4)


@dataclass(eq=False, slots=True, repr=False)
class Variable(Symbol):
    """A declared name. It is a variable unless its `role` turns out to be another."""

    spec: TypeSpec = UNKNOWN
    role: Literal["data", "constant", "procedure", "intrinsic"] = "data"
    """A `constant` is replaced by its `initial` wherever it is used."""
    rank: int = 0
    """Without that of the variable whose component it is."""
    any_rank: bool = False
    interface: Subprogram | None = None
    is_called: bool = False
    """Of a dummy that nothing declares to be a procedure."""
    passed_as: str | None = ""
    """Of a procedure pointer in a type, as of a `Binding`."""

    def pointer_components(self) -> set[str] | None:
        names, parts = set(), [self]
        for part in parts:
            if part.spec.record is None or part.spec.polymorphic or Trait.UNSEEN in part.traits:
                return None
            for each in part.spec.record.fields.values():
                if Trait.POINTER in each.traits:
                    names.add(each.name)
                elif each.traits & (Trait.HOLDS_POINTERS | Trait.UNSEEN) and each not in parts:
                    parts.append(each)
        return names

    def set_type(self, spec: TypeSpec) -> None:
        self.spec, self.type = spec, spec.type
        self.element_bytes, self.type_text = spec.bytes, spec.text


class Signature(NamedTuple):
    parameters: tuple[Variable, ...]
    result: Variable | None
    pure: bool = False
    elemental: bool = False


@dataclass(eq=False)
class Subprogram:
    name: str
    key: str
    known: Signature | Callable[[], Signature] | None = None
    """It may use names that are declared later, so a function stands for it until it is needed."""
    promised: bool = False
    """It is known from an interface block, not from its body."""

    def signature(self) -> Signature | None:
        return self.known() if callable(self.known) else self.known


@dataclass(frozen=True, eq=False)
class Generic:
    specifics: tuple[Subprogram, ...]
    record: Record | None = None
    """The derived type of the same name."""


@dataclass(frozen=True, eq=False)
class Binding:
    """A type-bound procedure."""

    target: Subprogram | None
    passed_as: str | None
    """The dummy that receives the object: '' for the first, None for NOPASS."""
    overridable: bool
    deferred: bool = False


@dataclass(eq=False)
class Record:
    """A derived type, with all that it inherits."""

    name: str
    owner: str = ""
    parent: Record | None = None
    fields: dict[str, Variable] = field(default_factory=dict)
    bindings: dict[str, Binding] = field(default_factory=dict)
    generics: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The names of the bindings behind each generic name or operator."""
    traits: Trait = Trait.NONE
    """What each variable of the type gets."""
    hooked: bool = False
    """Assigning or freeing one runs a finalizer or a component's defined assignment."""
    initialised: bool = False
    """Some component starts with a value, or unallocated."""
    has_own_io: bool = False
    """READ or WRITE runs a routine for it, or for a component."""

    def lineage(self) -> list[Record]:
        return [self, *(self.parent.lineage() if self.parent else ())]


@dataclass(frozen=True, eq=False)
class Alias:
    """A name given by ASSOCIATE or SELECT TYPE."""

    ref: Ref
    spec: TypeSpec


@dataclass(frozen=True, eq=False)
class Argument:
    """A statement function's dummy, while its body is inlined."""

    value: Expr
    size: int


@dataclass(frozen=True, eq=False)
class StatementFunction:
    parameters: tuple[str, ...]
    body: Fragment
    type: Type


@dataclass(frozen=True, eq=False)
class Namelist:
    members: tuple[Variable, ...]


@dataclass(frozen=True, eq=False)
class Builtin:
    """An intrinsic procedure that a module exports, perhaps under another name."""

    name: str


Entity = (
    Variable
    | Subprogram
    | Generic
    | Record
    | Alias
    | Argument
    | StatementFunction
    | Namelist
    | Builtin
)


def merged(old: Entity | None, new: Entity) -> Entity:
    """What a name means once it gains a meaning: generics add up, and the rest replace."""
    if old is new:
        return new
    if isinstance(old, Generic) and isinstance(new, Generic):
        specifics = tuple(dict.fromkeys(old.specifics + new.specifics))
        return Generic(specifics, new.record or old.record)
    if isinstance(old, Record) and isinstance(new, Generic):
        return Generic(new.specifics, old)
    if isinstance(old, Generic) and isinstance(new, Record):
        return Generic(old.specifics, new)
    return new
