"""Reads the specification part of a unit or a BLOCK into its scope."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

from naraview.frontends.fortran.declarations import common_blocks, modules, records
from naraview.frontends.fortran.declarations.variables import Variables, save, varies
from naraview.frontends.fortran.names.entities import (
    INTEGER,
    UNKNOWN,
    Entity,
    Generic,
    Namelist,
    Record,
    StatementFunction,
    Subprogram,
    Variable,
    merged,
)
from naraview.frontends.fortran.names.known_modules import KNOWN_INCLUDES
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.classify import ATTRIBUTES, SPECIFICATIONS
from naraview.frontends.fortran.source.lines import NAME, Fragment, Line, Unit
from naraview.frontends.ir import Constant, Storage, Trait, Type
from naraview.frontends.reading import Unreadable, unreadable

ANYWHERE = frozenset({"data", "namelist"})
"""Specifications that may also stand among executable statements."""
DECLARATIONS = SPECIFICATIONS - ANYWHERE
_NEUTRAL = frozenset({"format", "entry", "include", "missingheader"})
_STATEMENT_FUNCTION = re.compile(rf"({NAME})\(((?:{NAME}(?:,{NAME})*)?)\)=")
_LETTERS = re.compile(r"([a-z$_])(?:-([a-z$_]))?")
_THREADPRIVATE = re.compile(r"threadprivate ?\((.*)\)")
_DESCRIPTOR_BYTES = 400
"""The most that an allocatable or a pointer itself takes."""
_NEVER_SHARED = Trait.CONSTANT | Trait.ALLOCATABLE

Announce = Callable[[Unit, Scope], None]
"""Makes an interface body known, without reading it."""


class Specification:
    def __init__(self, scope: Scope, announce: Announce) -> None:
        self.scope = scope
        self.announce = announce
        self.variables = Variables(scope)
        self.public_by_default = True
        self.commons: dict[str, list[Variable]] = {}
        self.equivalences: list[list[Fragment]] = []
        self.has_gap = False
        self.enumerator: int | None = 0

    def read(self, lines: Sequence[Line], start: int = 0) -> int:
        """Read up to the first executable statement, and give its index."""
        end = last = start
        while end < len(lines) and self._may_specify(lines[end]):
            end += 1
            last = end if lines[end - 1].kind in DECLARATIONS else last
        for line in lines[start:end]:
            try:
                if line.nested:
                    self._foresee(line, line.nested)
                elif line.kind == "use" and "=>" in line.code:
                    use = modules.read_use(line.rest)
                    renamed = self.scope.renamed.setdefault(use.module, set())
                    renamed.update(old for new, old in use.listed if new != old)
            except Unreadable as fault:
                self._doubt(line, fault)
        for position in range(start, end):
            line = lines[position]
            if position >= last and self._is_executable(line):
                return position
            self.read_line(line)
        return end

    def read_line(self, line: Line) -> None:
        try:
            if line.kind not in ("missinginclude", "missingheader", "format"):
                line.check()
            if line.kind in ATTRIBUTES:
                self._attribute_statement(line)
            elif line.kind not in ("format", "entry", "import", "endenum"):
                getattr(self, "_" + line.kind.replace("=", "statement_function"))(line)
        except Exception as error:
            fault = unreadable(error)
            self._doubt(line, fault)

    def _doubt(self, line: Line, fault: Unreadable) -> None:
        self.scope.doubt(line.span, f"cannot read this declaration: {fault.reason}")

    def _may_specify(self, line: Line) -> bool:
        if line.kind == "=":
            return _STATEMENT_FUNCTION.match(line.code) is not None
        return line.kind in SPECIFICATIONS or line.kind in _NEUTRAL or line.kind == "unknown"

    def _is_executable(self, line: Line) -> bool:
        """Of a line that no declaration follows: `f(i) = ...` assigns if `f` may be an array."""
        if line.kind != "=":
            return line.kind == "unknown"
        name = line.whole.name()[0]
        entity = self.scope.declared.get(name)
        if self.scope.kind == "block" or (entity is None and self.scope.unseen_origin()):
            return True
        entity = entity or self.scope.search(name)
        if not isinstance(entity, Variable):
            return isinstance(entity, Subprogram | Generic)  # a function may return a pointer
        return bool(entity.rank or entity.traits & Trait.UNSEEN or self.has_gap)

    def _foresee(self, line: Line, nested: Unit) -> None:
        """Types and interfaces may be named before their definitions."""
        if nested.end is None:
            raise Unreadable(f"END {line.kind.upper()} is missing")
        if line.kind == "type":
            name, _ = records.record_header(line)
            self.scope.declare(name, Record(name, self.scope.key))
        for body in nested.units:
            self.announce(body, self.scope)

    def _unknown(self, line: Line) -> None:
        raise Unreadable("it is not a Fortran statement")

    def _use(self, line: Line) -> None:
        modules.apply_use(modules.read_use(line.rest), self.scope, line.span)

    def _include(self, line: Line) -> None:
        modules.use_known(modules.Use(KNOWN_INCLUDES[str(line.name).lower()]), self.scope)

    def _missinginclude(self, line: Line) -> None:
        self.has_gap = True
        self.scope.missing.append(f"./{line.name}" if "." not in str(line.name) else str(line.name))

    def _missingheader(self, line: Line) -> None:
        """It stands before the unit, so it can only supply macros: it counts as a module does."""
        self.scope.missing.append(PurePath(str(line.name)).name.partition(".")[0])
        said = f"no macro in the missing '{line.name}' has the name of a variable or a routine"
        self.scope.assumptions[said] = None

    def _declaration(self, line: Line) -> None:
        self.variables.declaration(line.whole)

    def _procedure(self, line: Line) -> None:
        self.variables.procedure(line.rest)

    def _implicit(self, line: Line) -> None:
        if line.rest.code.startswith(("none", "undefined")):
            if line.rest.code != "none(external)":
                self.scope.implicit = {}
            return
        self.scope.implicit = implicit = dict(self.scope.implicit)
        for item in line.rest.split():
            opening = max(item.code.rfind("("), 0)
            spec = self.variables.read_whole_type(item.cut(0, opening))
            for letters in item.cut(opening).inside().split():
                if not (found := _LETTERS.fullmatch(letters.code)):
                    raise letters.unexpected("a range of letters")
                codes = range(ord(found[1]), ord(found[2] or found[1]) + 1)
                implicit |= dict.fromkeys(map(chr, codes), spec)

    def _parameter(self, line: Line) -> None:
        rest = line.rest
        for item in (rest.inside() if rest.code.startswith("(") else rest).split():
            name, value = item.keyword()
            if name is None:
                raise item.unexpected("name = value")
            variable = self.scope.local(name)
            if variable.spec == UNKNOWN and not rest.code.startswith("("):
                self.variables.take_type_of(variable, value)
            self.variables.constant(variable, value)

    def _enum(self, line: Line) -> None:
        self.enumerator = 0

    def _enumerator(self, line: Line) -> None:
        for item in line.rest.without("::").split():
            name, value = item.keyword()
            variable = self.scope.local(name or item.only_name())
            variable.set_type(INTEGER)
            variable.traits |= Trait.CONSTANT
            number = self.variables.evaluate(value) if name else self.enumerator
            if number is not None:
                variable.role, variable.initial = "constant", Constant(number, Type.INTEGER)
            self.enumerator = None if number is None else number + 1

    def _attribute_statement(self, line: Line) -> None:
        word, rest = line.kind, line.rest
        if word == "pointer" and rest.code.startswith("("):
            self._cray_pointers(rest)
            return
        if word in ("intent", "bind"):
            rest = rest.group()[1]
        attribute = line.whole.cut(0, rest.start - line.start)
        entities = rest.without("::").split()
        if word in ("public", "private"):
            self.variables.access |= {modules.entity_name(e): word == "public" for e in entities}
            self.public_by_default = self.public_by_default if entities else word == "public"
            return
        self.scope.saves_all |= word == "save" and not entities
        for entity in entities:
            known = self.scope.declared.get(entity.code)
            if entity.code.startswith("/") or isinstance(known, Subprogram | Generic):
                continue
            if word in ("volatile", "asynchronous") and known is None:
                known = self.scope.search(entity.code)
            variable = known if isinstance(known, Variable) else self.variables.shaped(entity)
            if word != "dimension":
                self.variables.attribute(variable, attribute)

    def _cray_pointers(self, text: Fragment) -> None:
        for pair in text.split():
            address, pointee = pair.inside().partition(",")
            if pointee is None:
                raise pair.unexpected("(pointer, pointee)")
            pointer = self.scope.local(address.only_name())
            # Each use of the pointee reads it, though the source does not name it there.
            pointer.traits |= Trait.VOLATILE
            if pointer.spec == UNKNOWN:
                pointer.set_type(INTEGER._replace(text="integer*8", kind=8))
            self.variables.shaped(pointee).traits |= Trait.CRAY_POINTEE

    def _common(self, line: Line) -> None:
        for block, entities in _groups(line.rest):
            members = self.commons.setdefault(f"/{block}/", [])
            members += map(self.variables.shaped, entities)

    def _namelist(self, line: Line) -> None:
        for group, entities in _groups(line.rest):
            earlier = self.scope.declared.get(group)
            members = list(earlier.members) if isinstance(earlier, Namelist) else []
            for entity in entities:
                member = self._mentioned(entity.only_name())
                member.traits |= Trait.NAMELIST
                members.append(member)
            self.scope.declare(group, Namelist(tuple(members)))

    def _mentioned(self, name: str) -> Variable:
        entity = self.scope.find(name)
        if entity is None and self.scope.unseen_origin():
            return self.scope.variable(name)
        return entity if isinstance(entity, Variable) else self.scope.local(name)

    def _equivalence(self, line: Line) -> None:
        for group in line.rest.split():
            items = group.inside().split()
            for item in items or [group]:
                self.scope.local(item.name()[0])
            self.equivalences.append(items)

    def _data(self, line: Line) -> None:
        parts = line.rest.split("/")
        if len(parts) % 2 == 0 or parts[-1].code:
            raise Unreadable("its values are not between slashes")
        for objects, values in zip(parts[::2], parts[1::2], strict=False):
            items = objects.without(",").split()
            for variable in [self.scope.local(name) for name in _data_names(items)]:
                save(variable)
            self.variables.data(items, values.split())

    def _type(self, line: Line) -> None:
        name, attributes = records.record_header(line)
        for attribute in attributes:
            if attribute.code in ("public", "private"):
                self.variables.access[name] = attribute.code == "public"
        if record := self.scope.record(name):
            records.define_record(record, line, self.scope)

    def _interface(self, line: Line) -> None:
        assert line.nested is not None
        names = [body.name for body in line.nested.units]
        for member in line.nested.lines:
            if member.kind not in ("moduleprocedure", "procedure"):
                raise Unreadable(f"'{member.text[:30]}' does not belong in an interface block")
            names += [each.only_name() for each in member.rest.without("::").split()]
        if line.rest.code:
            self._extend_generic(line.rest, names)

    def _generic(self, line: Line) -> None:
        name, specifics = (line.rest.partition("::")[1] or line.rest).partition("=>")
        self._extend_generic(name, [each.only_name() for each in (specifics or name).split()])

    def _extend_generic(self, text: Fragment, specifics: list[str]) -> None:
        name, scope = modules.entity_name(text), self.scope
        old: Entity | None = scope.declared.get(name) or scope.imported.get(name)
        scope.declare(name, merged(old, Generic(tuple(map(scope.subprogram, specifics)))))
        scope.may_define_operators = True
        del scope.visible[name]  # the host's routines of this name count too

    def _statement_function(self, line: Line) -> None:
        found = _STATEMENT_FUNCTION.match(line.code)
        assert found is not None
        typed = self.scope.local(found[1])
        if typed.rank or typed.storage is not Storage.LOCAL:
            raise Unreadable("an assignment comes before the end of the declarations")
        typed.role = "procedure"
        parameters = tuple(filter(None, found[2].split(",")))
        result = self.scope.spec_of(typed).type
        self.scope.declare(found[1], StatementFunction(parameters, line.rest, result))

    def finish(self, directives: Sequence[Line]) -> None:
        """Work out all that needs every declaration."""
        for variable in self._declared():
            self._complete(variable)
        for variable, bounds in self.variables.shapes.items():
            try:
                self.variables.settle_bounds(variable, bounds)
            except Unreadable as fault:
                self._doubt(bounds.line, fault)
        repacks = "-frepack-arrays" in self.scope.reading.options.dialect
        for variable in self._declared() if repacks else ():
            is_packed = not variable.traits & (Trait.TARGET | Trait.POINTER | Trait.ALLOCATABLE)
            if is_packed and Trait.ASSUMED_SHAPE in variable.traits:
                variable.traits |= Trait.CONTIGUOUS
        if (limit := self.scope.stack_bytes) is not None:
            for variable in self._declared():
                if self._is_static(variable, limit):
                    save(variable)
        self._mark_threadprivate(directives)
        for block, members in self.commons.items():
            common_blocks.lay_out_common(block, members, complete=not self.has_gap)
        if self.equivalences:
            try:
                common_blocks.lay_out_equivalences(self.equivalences, self.scope)
            except Unreadable as fault:
                self._doubt(self.equivalences[0][0].line, fault)

    def _declared(self) -> list[Variable]:
        return [each for each in self.scope.declared.values() if isinstance(each, Variable)]

    def _complete(self, variable: Variable) -> None:
        untyped = variable.spec == UNKNOWN
        if untyped:
            variable.set_type(self.scope.spec_of(variable))
        elif variable.type is Type.DERIVED or variable.spec.polymorphic:
            variable.traits |= records.traits_of_type(variable.spec)
        if self.scope.saves_all and variable.role == "data":
            save(variable)
        # The include might give its type, or put it in COMMON or EQUIVALENCE.
        if self.has_gap and variable.role == "data":
            shareable = variable.storage not in (Storage.DUMMY, Storage.RESULT)
            if untyped or (shareable and not variable.traits & _NEVER_SHARED):
                variable.traits = variable.traits & ~Trait.UNSEEN_TYPE | Trait.UNSEEN

    def _is_static(self, variable: Variable, limit: int) -> bool:
        """What is sized at the call, or declared AUTOMATIC, stays on the stack."""
        is_sized = any(varies(end) for pair in variable.dimensions for end in pair if end)
        if variable.role != "data" or is_sized or variable in self.variables.automatic:
            return False
        if variable.traits & (Trait.POINTER | Trait.ALLOCATABLE):
            return limit < _DESCRIPTOR_BYTES
        return (common_blocks.size_of(variable) or limit + 1) > limit

    def _mark_threadprivate(self, directives: Sequence[Line]) -> None:
        for directive in directives:
            if found := _THREADPRIVATE.fullmatch(directive.code):
                for name in found[1].replace(" ", "").split(","):
                    for entity in (*self.commons.get(name, ()), self.scope.declared.get(name)):
                        if isinstance(entity, Variable):
                            entity.traits |= Trait.THREADPRIVATE


def _groups(text: Fragment) -> Iterator[tuple[str, list[Fragment]]]:
    """The lists of `a, b /name/ c // d`, each after its name."""
    parts = text.split("/")
    if len(parts) % 2 == 0:
        raise Unreadable("a slash is missing")
    for name, members in zip([None, *parts[1::2]], parts[::2], strict=True):
        if entities := [each for each in members.split() if each.code]:
            yield (name.code if name else ""), entities


def _data_names(items: list[Fragment]) -> Iterator[str]:
    """The variables that the objects of a DATA statement initialise."""
    pending = list(items)
    while pending:
        item = pending.pop()
        if not item.code.startswith("("):
            yield item.name()[0]
            continue
        for inner in item.inside().split():
            if inner.keyword()[0]:
                break
            pending.append(inner)
