"""Builds the scope of each unit, when it is first needed."""

from __future__ import annotations

import re
from dataclasses import replace

from naraview.frontends.fortran.declarations.specification import ANYWHERE, Specification
from naraview.frontends.fortran.declarations.units import names_in, result_named
from naraview.frontends.fortran.expressions.type_specs import with_star
from naraview.frontends.fortran.names.entities import Signature, Subprogram, Variable
from naraview.frontends.fortran.names.scope import (
    Module,
    Modules,
    Scope,
    unseen_variable,
)
from naraview.frontends.fortran.source.lines import NAME, Line, Unit
from naraview.frontends.ir import Placement, Storage
from naraview.frontends.reading import MAX_NESTING, Reading, Unreadable, unreadable

_STATIC = re.compile(r"-fno-automatic|-fmax-stack-var-size=(\d+)")
_ENTRY = re.compile(rf"({NAME})(?:\(([\w$,*&]*)\))?")


class Declared:
    """A unit with its scope. Its declarations are read on the first call of `complete`."""

    def __init__(self, unit: Unit, scope: Scope) -> None:
        self.unit = unit
        self.scope = scope
        self.specification = Specification(scope, announce_interface)
        self.inner: list[Declared] = []
        self.parameters: tuple[Variable, ...] = ()
        self.result: Variable | None = None
        self.body_start = 0
        self.is_contained = self._begun = False

    def signature(self) -> Signature:
        self.complete()
        prefixes = self.unit.prefixes
        elemental = "elemental" in prefixes
        pure = bool({"pure", "simple"} & prefixes) or (elemental and "impure" not in prefixes)
        return Signature(self.parameters, self.result, pure, elemental)

    def complete(self) -> None:
        if self._begun:
            return
        self._begun = True
        try:
            self._read()
        except Exception as error:
            self.scope.doubt(self.unit.header.span, unreadable(error).reason)

    def _read(self) -> None:
        unit, scope = self.unit, self.scope
        scope.declaring = True
        if scope.host and self.is_contained:  # it was announced before the host's IMPLICIT
            scope.implicit = scope.host.implicit
        for flag in scope.reading.options.dialect if "recursive" not in unit.prefixes else ():
            if scope.stack_bytes != 0 and (found := _STATIC.fullmatch(flag)):
                scope.stack_bytes = int(found[1] or 0)
        self._declare_arguments()
        for inner in unit.units:
            self._announce_contained(inner)
        self.body_start = self.specification.read(unit.lines)
        blocks = 0
        for line in unit.lines[self.body_start :]:
            blocks += (line.kind == "block") - (line.kind == "endblock")
            if line.kind in ANYWHERE and not blocks:
                self.specification.read_line(line)
        self._declare_result_type()
        self.specification.finish(unit.directives)
        scope.declaring = False
        if unit.header.fault and unit.headed:
            scope.doubt(unit.header.span, f"cannot read this statement: {unit.header.fault}")
        if unit.end is None:
            scope.doubt(unit.header.span, f"the END of {unit.kind} '{unit.name}' is missing")

    def _declare_arguments(self) -> None:
        unit, scope = self.unit, self.scope
        self.parameters = self._dummies(unit.parameters)
        results = [unit.result or unit.name] if unit.kind == "function" else []
        for line in unit.lines:
            if line.kind == "entry":
                name, parameters = entry_header(line)
                self._dummies(parameters)
                if results:
                    results.append(result_named(line.code) or name)
        for name in results:
            result = scope.local(name)
            result.storage, self.result = Storage.RESULT, self.result or result
            if len(set(results)) > 1:
                result.placement = Placement(f"{scope.reading.path}:{scope.key}:result", 0)
        callable_by_name = unit.kind in ("function", "subroutine") and scope.host is None
        if callable_by_name and unit.name not in scope.declared:
            scope.imported[unit.name] = own = Subprogram(unit.name, scope.key, self.signature)
            scope.modules.announced[scope.reading].append(own)

    def _dummies(self, names: list[str]) -> tuple[Variable, ...]:
        dummies = tuple(map(self.scope.local, names))
        for dummy in dummies:
            dummy.storage = Storage.DUMMY
        return dummies

    def _declare_result_type(self) -> None:
        if self.result and self.unit.result_type:
            variables, (text, star) = self.specification.variables, self.unit.result_type
            try:
                spec = variables.read_type(text)
                self.result.set_type(with_star(spec, star, self.scope, variables.evaluate))
            except Unreadable as fault:
                self.scope.doubt(text.span, f"cannot read the function's type: {fault.reason}")
            self.result.declared = self.unit.header.span

    def _announce_contained(self, unit: Unit) -> None:
        scope = self.scope
        if unit.kind == "procedure":
            unit = _with_interface(unit, self)
        key = f"{scope.key}::{unit.name}"
        inner = Declared(unit, Scope(unit.kind, key, scope, scope.reading, scope.modules))
        inner.is_contained = True
        self.inner.append(inner)
        _make_known(routine := Subprogram(unit.name, key, inner.signature), scope)
        scope.modules.announced[scope.reading].append(routine)
        for line in unit.lines:
            if line.kind == "entry":
                name = entry_header(line)[0]
                _make_known(Subprogram(name, f"{scope.key}::{name}"), scope)


def entry_header(line: Line) -> tuple[str, list[str]]:
    found = _ENTRY.match(line.rest.code)
    return (found[1], names_in(found[2] or "")) if found else ("?", [])


def declare_routine(unit: Unit, reading: Reading, modules: Modules) -> Declared:
    return Declared(unit, Scope(unit.kind, unit.name, None, reading, modules))


def declare_module(module: Module, unit: Unit, reading: Reading, modules: Modules) -> Declared:
    name = (unit.parent or unit.name).partition(":")[0]
    module.scope = scope = Scope("module", name, None, reading, modules)
    if unit.parent:
        parent = modules.find(unit.parent, reading, unit.header.span)
        scope.host = parent.scope if parent else None
        scope.missing += [] if parent else [name]
    declared = Declared(unit, scope)
    declared.complete()
    for line in unit.lines[declared.body_start :]:
        scope.doubt(line.span, f"cannot read this declaration: {line.fault or 'it is not one'}")
    access, default = (
        declared.specification.variables.access,
        declared.specification.public_by_default,
    )
    names = {**scope.imported, **scope.declared}
    if origin := scope.unseen_origin():
        names = {name: unseen_variable(name, origin) for name in access} | names
    module.exports = {name: names[name] for name in names if access.get(name, default)}
    module.passes_on_unseen = default
    return declared


def _make_known(routine: Subprogram, scope: Scope) -> None:
    scope.procedures[routine.name] = routine
    scope.declare(routine.name, routine)


def announce_interface(body: Unit, host: Scope) -> None:
    separate = "module" in body.prefixes
    key = f"{host.key}::{body.name}" if separate else body.binding or body.name
    scope = Scope(body.kind, key, host, host.reading, host.modules)
    scope.implicit = host.implicit if separate else scope.kinds.implicit
    routine = Subprogram(body.name, key, Declared(body, scope).signature, promised=True)
    host.modules.announced[host.reading].append(routine)
    dummy = host.declared.get(body.name)
    if isinstance(dummy, Variable):
        dummy.role, dummy.interface = "procedure", routine
    elif dummy is None:
        _make_known(routine, host)


def separate_interfaces(module: Unit) -> dict[str, Unit]:
    bodies = (body for line in module.lines if line.nested for body in line.nested.units)
    return {body.name: body for body in bodies if "module" in body.prefixes}


def _with_interface(unit: Unit, host: Declared) -> Unit:
    """A MODULE PROCEDURE, with the header and the declarations that its interface gave."""
    own, parent = separate_interfaces(host.unit), host.unit.parent
    for _ in range(MAX_NESTING):
        found = host.scope.modules.by_name.get(parent or "", [])
        if unit.name not in own and len(found) == 1:
            own, parent = found[0].separate, found[0].parent
    if body := own.get(unit.name):
        uses = [line for line in unit.lines if line.kind in ("use", "implicit")]
        lines = [*uses, *body.lines, *(line for line in unit.lines if line not in uses)]
        return replace(
            unit,
            kind=body.kind,
            parameters=body.parameters,
            prefixes=body.prefixes,
            result=body.result,
            result_type=body.result_type,
            lines=lines,
        )
    unit.header.fault = f"the interface of '{unit.name}' is missing"
    return replace(unit, kind="subroutine")
