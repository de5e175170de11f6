"""Name lookup: declarations, USE, host association, implicit typing, and what is missing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from naraview.frontends.fortran.names.entities import (
    INTEGER,
    UNKNOWN,
    Entity,
    Generic,
    Record,
    Subprogram,
    TypeSpec,
    Variable,
    merged,
)
from naraview.frontends.fortran.names.kinds import Kinds, kinds_under
from naraview.frontends.fortran.names.known_modules import library_type
from naraview.frontends.fortran.names.links import link_arguments
from naraview.frontends.fortran.source.lines import NAME, Unit
from naraview.frontends.ir import Call, Expr, Storage, Symbol, Trait, Type
from naraview.frontends.library import nearest
from naraview.frontends.reading import Reading, Unreadable
from naraview.frontends.source import Span

MAX_MODULE_CHAIN = 500
_CHOOSE = "give one, or list the others under `exclude` in naraview.toml"
_WHOLE = re.compile(r"(?>(?:[-+*/=,:)]|\b\w+\b(?!\()|\()*)")


@dataclass(eq=False)
class Module:
    """A module or submodule, whose declarations are read when they are first needed."""

    path: str
    parent: str | None
    separate: dict[str, Unit]
    """The interfaces of the procedures that its submodules define."""
    scope: Scope | None = None
    exports: dict[str, Entity] | None = None
    """None until its declarations have been read."""
    passes_on_unseen: bool = True
    """Whether names from what it lacks are public."""
    outline: str = ""
    """A digest of all its own text that a user can tell."""
    basis: list[object] = field(default_factory=list)
    """The exports of the modules that it uses."""


@dataclass(eq=False)
class Modules:
    declare: Callable[[Module], None]
    by_name: dict[str, list[Module]] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)
    """The names of the program's external functions."""
    announced: dict[Reading, list[Subprogram]] = field(default_factory=lambda: defaultdict(list))
    """Each file's routines whose signatures are still to be fixed."""
    _depth: int = 0

    def find(self, name: str, user: Reading, span: Span) -> Module | None:
        """The module, declared; or None, with the reason reported."""
        user.needs.add(name)
        found = nearest(self.by_name.get(name, []), lambda each: each.path, user.path)
        if len(found) == 1:
            module = found[0]
            if module.scope is None:
                if self._depth >= MAX_MODULE_CHAIN:
                    user.report(span, f"modules use each other more than {MAX_MODULE_CHAIN} deep")
                    return None
                self._depth += 1
                self.declare(module)
                self._depth -= 1
            if module.exports is not None:
                return module
            user.report(span, f"module '{name}' uses itself")
        elif found:
            files = ", ".join(module.path for module in found[:3])
            user.report(span, f"module '{name}' is defined more than once ({files}); {_CHOOSE}")
        else:
            user.report(span, f"cannot find module '{name}'; give the file that defines it", True)
        return None


class Scope:
    def __init__(
        self, kind: str, key: str, host: Scope | None, reading: Reading, modules: Modules
    ) -> None:
        self.kind = kind
        self.key = key
        self.host = host
        self.reading = reading
        self.modules = modules
        self.home: Scope = host.home if host and kind == "block" else self
        """The routine or module that it is, or lies in."""
        self.declared: dict[str, Entity] = {}
        self.imported: dict[str, Entity] = {}
        self.renamed: dict[str, set[str]] = {}
        """For each module, the names that some USE here replaces, and so none brings in."""
        self.visible: dict[str, Entity] = {}
        """The names that have been declared or found so far."""
        self.procedures: dict[str, Subprogram] = {}
        """Those it contains or has an interface for, even if a generic hides their name."""
        self.kinds: Kinds = kinds_under(reading.options.dialect)
        self.implicit: dict[str, TypeSpec] = host.implicit if host else self.kinds.implicit
        self.missing: list[str] = []
        """Modules and includes that are not there, and might supply any name."""
        self.prefixes: set[str] = set()
        """Of the constants of the libraries that it uses, such as `mpi_`."""
        self.doubts: list[tuple[Span, str]] = []
        self.assumptions: dict[str, None] = {}
        self.mentioned: dict[Symbol, str] = {}
        self.shapes: dict[Expr, tuple[TypeSpec | None, int | None]] = {}
        """The full type and the rank of expressions whose nodes do not tell them."""
        self.calls: list[Call] = []
        self.saves_all = False
        self.stack_bytes: int | None = None
        """Under the build's flags, a larger local outlives the call."""
        self.declaring = False
        """Whether its declarations are being read."""
        self.unread_names: set[str] = set()
        """The names in its opaque statements, each of which may be a variable of its own."""
        self.may_define_operators = host is not None
        """Lets the oldest code skip the search for them."""

    def seal(self) -> None:
        """Of a module that has been read: keep only what its users and submodules look up."""
        del self.reading, self.modules, self.mentioned, self.shapes, self.calls, self.visible

    def nested(self) -> Scope:
        inner = Scope("block", self.key, self, self.reading, self.modules)
        inner.may_define_operators, inner.stack_bytes = self.may_define_operators, self.stack_bytes
        return inner

    def chain(self) -> list[Scope]:
        return [self, *(self.host.chain() if self.host else ())]

    def declare(self, name: str, entity: Entity) -> None:
        self.declared[name] = self.visible[name] = entity
        if isinstance(entity, Variable):
            self.home.mentioned[entity] = name

    def local(self, name: str) -> Variable:
        """The variable that a declaration here speaks of."""
        entity = self.declared.get(name)
        if isinstance(entity, Variable):
            return entity
        if entity is not None:
            raise Unreadable(f"'{name}' is used as a variable, but is declared as something else")
        storage = Storage.MODULE if self.kind == "module" else Storage.LOCAL
        variable = Variable(name, storage=storage, owner=self.key)
        self.declared[name] = self.visible[name] = variable
        self.home.mentioned[variable] = name
        return variable

    def find(self, name: str) -> Entity | None:
        entity = self.visible.get(name)
        if entity is None and (entity := self.search(name)) is not None:
            self.visible[name] = entity
            if isinstance(entity, Variable):
                self.home.mentioned.setdefault(entity, name)
        return entity

    def search(self, name: str) -> Entity | None:
        """Look a name up without counting it as mentioned."""
        entity = self.declared.get(name) or self.imported.get(name)
        if self.host is None or not (entity is None or isinstance(entity, Generic)):
            return entity
        outer = self.host.search(name)
        if entity is not None:
            return merged(outer, entity) if isinstance(outer, Generic) else entity
        if self.missing and isinstance(outer, Variable):
            return self._perhaps_hidden(name, outer)
        return outer

    def _perhaps_hidden(self, name: str, outer: Variable) -> Variable:
        """A host's variable, which a missing include might declare anew."""
        if (include := next((gap for gap in self.missing if "." in gap), None)) is None:
            said = f"the missing '{self.missing[0]}' does not redeclare a name of the host"
            self.home.assumptions[said] = None
        elif outer.storage is Storage.MODULE:
            self.imported[name] = unseen = unseen_variable(name, include)
            return unseen
        elif outer.declared and not outer.traits & Trait.UNSEEN:
            message = f"'{name}' may instead come from the missing '{include}'"
            self.home.doubts.append((outer.declared, message))
        return outer

    def variable(self, name: str) -> Variable:
        """What an undeclared name is when it is used as a variable."""
        home = next(scope for scope in self.chain() if scope.kind != "block")
        host = home.host
        if macro := self.macro(name):
            return macro
        # A declaration can only use a variable that exists already, which makes it the host's.
        shared = host and (home.declaring or name in host.unread_names) and not home.missing
        if host and shared and host.kind != "module" and name[0] in host.implicit:
            self.home.mentioned.setdefault(variable := host.variable(name), name)
            return variable
        if self.is_prefixed(name):
            variable = Variable(name, storage=Storage.SAVED, owner=self.key)
            variable.set_type(
                UNKNOWN
                if self.implicit.get(name[0], INTEGER).type is not Type.INTEGER
                else library_type(name)
            )
        elif origin := self.unseen_origin():
            variable = unseen_variable(name, origin)
        elif name[0] in self.implicit:
            variable = home.local(name)
            variable.set_type(self.implicit[name[0]])
            if (home.saves_all or home.stack_bytes == 0) and variable.storage is Storage.LOCAL:
                variable.storage = Storage.SAVED
        else:
            raise Unreadable(f"'{name}' is not declared")
        home.declare(name, variable)
        self.home.mentioned.setdefault(variable, name)
        return variable

    def macro(self, name: str, spec: TypeSpec = UNKNOWN) -> Variable | None:
        """An undeclared name that can only be a macro of the build, as a constant without value."""
        if name[0] != "_" and (
            name[0] in self.implicit or self.unseen_origin() or self.is_prefixed(name)
        ):
            return None
        if (found := _as_macro(name, self.reading)) is None:
            return None
        self.reading.macros.setdefault(found.text, found)
        self.home.assumptions[f"the macro {found.text} stands for one constant"] = None
        variable = Variable(
            found.text, storage=Storage.SAVED, owner=self.key, traits=Trait.CONSTANT
        )
        variable.set_type(spec)
        self.visible[name] = variable
        self.home.mentioned[variable] = name
        return variable

    def expect_integers(self, code: str) -> None:
        """In a bound without calls or reals, any macro is a whole number."""
        if not (self.implicit and "_" not in code) and _WHOLE.fullmatch(code):
            for name in re.findall(rf"(?<![\w%$]){NAME}", code):
                if self.visible.get(name) is self.search(name) is None:
                    self.macro(name, INTEGER)

    def is_prefixed(self, name: str) -> bool:
        """Whether it is named like the constants and routines of a library that is used here."""
        return any(name.startswith(prefix) for scope in self.chain() for prefix in scope.prefixes)

    def unseen_origin(self) -> str | None:
        """A missing module or include that an undeclared name might come from."""
        return next((scope.missing[0] for scope in self.chain() if scope.missing), None)

    def spec_of(self, variable: Variable) -> TypeSpec:
        """Its type, even before the declarations have ended."""
        if variable.spec == UNKNOWN and not variable.traits & Trait.UNSEEN:
            return self.implicit.get(variable.name[0], UNKNOWN)
        return variable.spec

    def record(self, name: str) -> Record | None:
        entity = self.search(name)
        if isinstance(entity, Generic):
            return entity.record
        return entity if isinstance(entity, Record) else None

    def subprogram(self, name: str) -> Subprogram:
        """The specific procedure of a name."""
        entity = self.procedures.get(name) or self.search(name)
        if isinstance(entity, Generic):
            entity = next((each for each in entity.specifics if each.name == name), None)
        if isinstance(entity, Subprogram):
            return entity
        if isinstance(entity, Variable) and entity.role == "procedure":
            external = entity.storage is not Storage.DUMMY and not entity.traits & Trait.POINTER
            return Subprogram(name, entity.name if external else f"{self.key}::{name}")
        if self.host and entity is None and not self.missing:
            return self.host.subprogram(name)
        return Subprogram(name, f"{self.unseen_origin() or self.key}::{name}")

    def noted(self, call: Call, may_set_pointers: bool = True) -> Call:
        self.home.calls.append(call)
        link_arguments(self.reading, call, may_set_pointers)
        return call

    def doubt(self, span: Span, message: str) -> None:
        self.home.doubts.append((span, message))
        self.reading.report(span, message)


def unseen_variable(name: str, origin: str) -> Variable:
    return Variable(name, storage=Storage.MODULE, owner=origin, traits=Trait.UNSEEN)


def _as_macro(name: str, reading: Reading) -> Span | None:
    """Where it is written as macros are, in capitals, in a file that the preprocessor reads."""
    for file in reading.files.values() if reading.is_preprocessed else ():
        spelling = f"(?i:{re.escape(name)})" if name[0] == "_" else re.escape(name.upper())
        if found := re.search(rf"(?m)^[^!\n]*?(?<![\w$])({spelling})(?![\w$])", file.text):
            return Span(file, *found.span(1))
    return None
