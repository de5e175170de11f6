"""Reads Fortran files together, so that each finds the others' modules."""

from collections.abc import Iterator, Sequence

from naraview.frontends.fortran.declarations.declaring import (
    Declared,
    declare_module,
    declare_routine,
)
from naraview.frontends.fortran.declarations.outlines import keep_entities, new_module
from naraview.frontends.fortran.declarations.units import split_units
from naraview.frontends.fortran.lowering.routines import is_variable, lower_unit
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.fortran.names.scope import Module, Modules, Scope
from naraview.frontends.fortran.scanning import Scanned, scan
from naraview.frontends.fortran.source.lines import Unit
from naraview.frontends.library import Library
from naraview.frontends.reading import Reading, unreadable


def read(
    readings: Sequence[Reading], library: Library, kept: Sequence[Reading]
) -> Iterator[Reading | None]:
    units: dict[Reading, list[Unit]] = {}
    scanned: Scanned = {}
    for reading in readings:
        units[reading] = _units(reading, library, scanned)
        yield None
    fragments = _fragments([*kept, *readings])
    program = _Program()
    for reading in readings:
        if reading in fragments:
            units[reading], reading.problems = [], []
        program.add(reading, units[reading])
    for reading in kept:
        program.modules.functions.update(r.key for r in reading.routines if r.kind == "function")
    for reading in (*kept, *readings):
        for name, module in reading.provides.items():
            assert isinstance(module, Module)
            program.modules.by_name.setdefault(name, []).append(module)
    for reading in readings:
        for unit in units.pop(reading):
            try:
                program.lower(unit, reading)
            except Exception as error:
                reading.report(unit.header.span, unreadable(error).reason)
        for routine in program.modules.announced[reading]:  # which may announce more
            routine.known = routine.signature()
        del program.modules.announced[reading]
        yield reading
    for scope in program.scopes:
        scope.seal()


class _Program:
    def __init__(self) -> None:
        self.modules = Modules(self._declare)
        self.scopes: list[Scope] = []
        self._of: dict[Unit, Module] = {}
        self._waiting: dict[Module, tuple[Unit, Reading, object]] = {}
        self._declared: dict[Module, Declared] = {}

    def add(self, reading: Reading, units: list[Unit]) -> None:
        earlier, provides = reading.provides, {}
        self.modules.functions.update(unit.name for unit in units if unit.kind == "function")
        for unit in (unit for unit in units if unit.kind in ("module", "submodule")):
            name = _module_name(unit)
            if name in provides:
                reading.report(unit.header.span, f"module '{name}' is defined again in this file")
            provides[name] = self._of[unit] = module = new_module(unit, reading.path)
            self._waiting[module] = unit, reading, earlier.get(name)
        reading.provides = provides

    def lower(self, unit: Unit, reading: Reading) -> None:
        if module := self._of.pop(unit, None):
            self._declare(module)
            own = self._declared.pop(module)
            entities = (e for e in own.scope.declared.values() if isinstance(e, Variable))
            reading.module_variables += filter(is_variable, entities)
        else:
            own = declare_routine(unit, reading, self.modules)
        reading.routines += lower_unit(own)

    def _declare(self, module: Module) -> None:
        if module in self._waiting:
            unit, reading, earlier = self._waiting.pop(module)
            self._declared[module] = own = declare_module(module, unit, reading, self.modules)
            self.scopes.append(own.scope)
            if keep_entities(module, own, earlier if isinstance(earlier, Module) else None):
                reading.unchanged.add(_module_name(unit))


def _fragments(readings: Sequence[Reading]) -> set[Reading]:
    """The given files that another includes: they are read there, whatever their extension."""
    files = {reading: list(reading.files.values()) for reading in readings if reading.files}
    included = {file for _, *others in files.values() for file in others}
    # Files that only include each other stay, so that the cycle is reported.
    reached = {file for own, *others in files.values() if own not in included for file in others}
    return {reading for reading, (own, *_) in files.items() if own in reached}


def _units(reading: Reading, library: Library, scanned: Scanned) -> list[Unit]:
    try:
        return split_units(scan(library, reading, scanned))
    except Exception as error:
        fault = unreadable(error)
        reading.report(fault.span, fault.reason)
        return []


def _module_name(unit: Unit) -> str:
    return f"{unit.parent.partition(':')[0]}:{unit.name}" if unit.parent else unit.name
